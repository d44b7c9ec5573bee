import pytest
from matplotlib.dates import num2date

from simsched import InputError
from simsched.report.charts import looks
from tests.charts.reading import bars, clock, daily, legend, marks, rows, shapes, simulated, words


@pytest.fixture(scope="module")
def three():
    tasks = {
        "extract": daily(pool="etl", group="in"),
        "other": daily("01:30", pool="etl", group="in"),
        "load": daily("01:15", "30m", pool="etl", group="out", depends_on=["extract"], deadline="03:15"),
    }
    return simulated(tasks, pools={"etl": 1})


def test_it_shows_when_each_was_due_what_it_waited_for_and_when_it_ran(three):
    chart = three.gantt()
    assert marks(chart, "due") == [("extract", "01:00"), ("load", "01:15"), ("other", "01:30")]
    assert bars(chart, "waiting for upstream") == [("load", "01:15", "02:00")]
    assert bars(chart, "waiting for a slot") == [("load", "02:00", "03:00"), ("other", "01:30", "02:00")]
    assert bars(chart, "running") == [
        ("extract", "01:00", "02:00"),
        ("load", "03:00", "03:30"),
        ("other", "02:00", "03:00"),
    ]


def test_the_legend_has_only_what_appears(three):
    assert legend(three.gantt(tasks="extract", pools=False)) == ["due", "running"]


def test_a_missed_deadline_is_marked_with_how_late(three):
    chart = three.gantt()
    assert marks(chart, "deadline missed") == [("load", "03:15")]
    assert "15m late" in words(chart)
    assert "1 of 1 deadline missed" in words(chart)


def test_a_deadline_that_was_met_is_another_mark():
    assert marks(simulated({"a": daily(deadline="02:30")}).gantt(), "deadline met") == [("a", "02:30")]


def test_each_attempt_has_its_own_bar():
    chart = simulated({"a": daily(failure_rate=1, retries=1, retry_delay="10m")}).gantt()
    assert bars(chart, "failed") == [("a", "01:00", "02:00"), ("a", "02:10", "03:10")]
    assert bars(chart, "waiting to retry") == [("a", "02:00", "02:10")]


def test_blocked_instances_wait_until_the_root_has_failed():
    tasks = {"a": daily(failure_rate=1), "b": daily(depends_on="a"), "c": daily(depends_on="b")}
    chart = simulated(tasks | {"later": daily("05:00", depends_on="c")}).gantt()
    assert bars(chart, "waiting for upstream") == [("b", "01:00", "02:00"), ("c", "01:00", "02:00")]
    assert marks(chart, "blocked") == [("b", "02:00"), ("c", "02:00"), ("later", "05:00")]
    assert all(line[0, 0] <= line[-1, 0] for line in shapes(chart.axes[0], "dependency"))


def test_a_deadlocked_workflow_has_a_bar_and_its_step_queues_to_the_edge():
    steps = {"x": {"duration": "2h"}, "y": {"duration": "1h", "depends_on": "x", "pool": "p"}}
    result = simulated({"flow": {"schedule": "daily at 01:00", "pool": "p", "steps": steps}}, pools={"p": 1})
    chart = result.gantt(begin="00:00", end="09:00")
    assert bars(chart, "workflow") == [("flow", "01:00", "03:00")]
    assert bars(chart, "waiting for a slot") == [("y", "03:00", "09:00")]
    assert marks(chart, "blocked") == [("flow", "03:00"), ("y", "03:00")]


def test_an_endless_wait_stops_short_of_the_next_instance():
    shut = {"at": "00:00", "do": "resize", "pool": "p", "by": -1}
    result = simulated({"a": {"schedule": "every 12h", "duration": "1h", "pool": "p"}}, pools={"p": 1}, events=[shut])
    chart = result.gantt(end="20:00")
    (_, began, cut_short), second = bars(chart, "waiting for a slot")
    assert (began, cut_short[:3], second) == ("00:00", "11:", ("a", "12:00", "20:00"))


def test_rows_by_pool_put_no_deadline_on_the_bar_of_another_task():
    tasks = {"a": daily(pool="p"), "b": daily(pool="p", deadline="01:30")}
    assert marks(simulated(tasks, pools={"p": 1}).gantt(by="pool"), "deadline missed") == []


def test_an_outage_is_not_drawn_as_a_wait_for_a_slot():
    tasks = {"a": daily(duration="3h", pool="p"), "b": daily(pool="p")}
    chart = simulated(tasks, pools={"p": 1}, events=[{"at": "02:00", "do": "outage", "for": "1h"}]).gantt()
    assert bars(chart, "waiting for a slot") == [("b", "01:00", "02:00"), ("b", "03:00", "04:00")]
    assert bars(chart, "held back") == [("b", "02:00", "03:00")]


def test_a_pool_that_is_full_from_first_to_last_is_all_used():
    assert "100% used here" in words(simulated({"a": daily(pool="p")}, pools={"p": 1}).gantt())


def test_kills_dry_runs_and_frozen_tasks_are_told_apart():
    chart = simulated({"k": daily(max_runtime="20m"), "d": daily(mode="dry_run"), "f": daily(mode="frozen")}).gantt()
    assert bars(chart, "killed") == [("k", "01:00", "01:20")]
    assert marks(chart, "dry run") == [("d", "01:00")]
    assert (marks(chart, "failed"), bars(chart, "failed")) == ([("f", "01:00")], [])


def test_a_run_of_no_length_can_be_seen():
    (corners,) = shapes(simulated({"a": daily(duration="0s")}).gantt().axes[0], "running")
    assert corners[:, 0].max() > corners[:, 0].min()


def test_no_two_things_differ_by_colour_alone():
    areas = [(look.hatch, look.thickness) for look in (*looks.BARS.values(), looks.WORKFLOW, looks.OUTAGE, looks.STOP)]
    points = [(str(look.shape), look.face == "white") for look in (*looks.MARKS.values(), *looks.DEADLINES.values())]
    assert len(set(areas)) == len(areas)
    assert len(set(points)) == len(points)


@pytest.mark.parametrize(("duration", "lanes"), [("6h", 1), ("7h", 2), ("13h", 3)])
def test_overlapping_instances_get_lanes(duration, lanes):
    axes = simulated({"a": {"schedule": "every 6h", "duration": duration}}).gantt().axes[0]
    assert len({corners[0, 1] for corners in shapes(axes, "running")}) == lanes


def test_steps_are_nested_under_their_workflow():
    steps = {"one": {"duration": "1h"}, "inner": {"depends_on": ["one"], "steps": {"two": {"duration": "1h"}}}}
    result = simulated({"flow": {"schedule": "daily at 01:00", "steps": steps}, "after": daily()})
    assert rows(result.gantt().axes[0]) == ["flow", "    one", "    inner", "        two", "after"]
    assert rows(result.gantt(tasks="flow/inner").axes[0]) == ["flow/inner", "    two"]
    assert bars(result.gantt(), "workflow") == [("flow", "01:00", "03:00"), ("inner", "02:00", "03:00")]


def test_an_outage_holds_back_one_task_and_makes_another_miss_its_time():
    tasks = {"late": daily(), "lost": daily(catch_up="none"), "paused": daily(suspend_limit="5m")}
    chart = simulated(tasks, events=[{"at": "00:30", "do": "outage", "for": "1h"}]).gantt()
    assert [bar[1:] for bar in bars(chart, "outage")] == [("00:30", "01:30")]
    assert bars(chart, "held back") == [("late", "01:00", "01:30"), ("paused", "01:00", "01:30")]
    assert marks(chart, "missed") == [("lost", "01:00")]
    assert marks(chart, "suspended") == [("paused", "01:30")]


def test_a_schedule_objects_turns_and_stops_cross_only_its_own_rows():
    plan = {"turnaround": "06:00", "activated": "07:00", "entries": [{"task": "job", "at": "08:00"}]}
    commands = {"07:30": "stop", "09:00": "go", "2027-01-05 10:00": "quit"}
    events = [{"at": at, "do": do, "schedule_object": "plan"} for at, do in commands.items()]
    result = simulated(
        {"job": {"duration": "1h"}, "free": daily()}, days=2, schedule_objects={"plan": plan}, events=events
    )
    chart = result.gantt(begin="00:00", end="2027-01-06")
    assert bars(chart, "activation") == [("job", "07:00", "07:00")]
    assert bars(chart, "stopped") == [("job", "07:30", "09:00")]
    assert bars(chart, "turnaround") == [("job", "06:00", "06:00")]
    assert bars(chart, "quit") == [("job", "10:00", "10:00")]


def test_an_arrow_leads_from_the_upstream_end_to_the_end_of_the_wait(three):
    (line,) = shapes(three.gantt().axes[0], "dependency")
    assert [clock(x) for x in line[:, 0]] == ["02:00", "02:00"]
    assert not shapes(three.gantt(arrows=False).axes[0], "dependency")


def test_of_many_dependencies_only_the_last_is_drawn_unless_all_are_asked_for():
    result = simulated({"a": {"schedule": "every 30m", "duration": "5m"}, "b": daily(depends_on=["a"])})
    assert len(shapes(result.gantt().axes[0], "dependency")) == 1
    assert "Of 48 dependencies" in words(result.gantt())
    assert len(shapes(result.gantt(arrows=True).axes[0], "dependency")) == 48


def test_the_critical_path_leads_to_the_missed_deadline_or_to_a_named_task(three):
    assert [bar[0] for bar in bars(three.gantt(critical_path=True), "critical path")] == ["extract", "load"]
    assert [bar[0] for bar in bars(three.gantt(critical_path="other"), "critical path")] == ["other"]


def test_a_critical_path_brings_its_tasks_along(three):
    assert rows(three.gantt(tasks="load", critical_path=True).axes[0]) == ["extract", "load"]


def test_rows_by_group_and_by_pool(three):
    assert rows(three.gantt(by="group").axes[0]) == ["in", "out"]
    by_pool = three.gantt(by="pool")
    assert bars(by_pool, "running") == [("etl", "01:00", "02:00"), ("etl", "02:00", "03:00"), ("etl", "03:00", "03:30")]
    assert {text.get_text() for text in by_pool.axes[0].texts} >= {"extract", "other", "load"}


def test_from_and_to_are_the_charts_edges(three):
    chart = three.gantt(begin="02:10", end="02:50")
    assert [clock(x) for x in chart.axes[0].get_xlim()] == ["02:10", "02:50"]
    assert rows(chart.axes[0]) == ["other", "load"]


def test_yesterdays_run_is_drawn_but_not_counted():
    chart = simulated({"a": daily("22:00", "5h"), "b": daily()}, padding_days=1).gantt()
    assert bars(chart, "running").count(("a", "22:00", "03:00")) == 2
    assert "2 instances of 2 tasks" in words(chart)


def test_the_footer_has_the_provenance_and_says_when_it_is_one_draw(three):
    assert f"input hash: {three.scenario.digest}" in words(three.gantt())
    assert "one draw" not in words(three.gantt())
    assert "one draw" in words(simulated({"a": daily(failure_rate=0.5)}).gantt())


def test_nothing_to_show_is_said(three):
    assert "No instance is due in the times asked for" in words(three.gantt(begin="12:00"))
    assert "No instance is due in these days" in words(simulated({"a": {"duration": "1h"}}).gantt(critical_path=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": "laod"}, "no task fits 'laod'; did you mean 'load'?"),
        ({"by": "grup"}, "did you mean 'group'?"),
        ({"begin": "03:00", "end": "02:00"}, "not after its beginning"),
        ({"begin": "soon"}, "not a moment"),
        ({"critical_path": "laod"}, "did you mean 'load'?"),
    ],
)
def test_a_wrong_choice_is_refused(three, options, message):
    with pytest.raises(InputError) as error:
        three.gantt(**options)
    assert message in str(error.value)


def test_a_long_horizon_shows_its_worst_night_in_one_piece():
    tasks = {f"t{k}": daily("22:00", "20m", pool="p") for k in range(12)} | {"last": daily("23:00", "5m", pool="p")}
    tasks["last"]["deadline"] = {"at": "02:30", "day": 1}
    outage = {"at": "2027-01-20 23:00", "do": "outage", "for": "1h"}
    chart = simulated(tasks, days=30, pools={"p": 1}, events=[outage]).gantt()
    assert [num2date(x).day for x in chart.axes[0].get_xlim()] == [20, 21]
    assert "Wed 20 Jan 2027 22:00 to Thu 21 Jan 03:05" in words(chart)
    assert "the most missed deadlines. Left out: 377 instances at other times" in words(chart)


def test_the_worst_day_is_trimmed_to_its_batch():
    tasks = {f"t{k}": daily(duration="20m") for k in range(9)} | {"tick": {"schedule": "every 1h", "duration": "1m"}}
    assert "01:00 to 01:20" in words(simulated(tasks, days=9).gantt())


def test_of_many_tasks_the_troubled_get_rows_and_all_are_summed_up():
    tasks = {f"t{k}": daily(group=f"g{k % 20}") for k in range(200)}
    tasks["t150"]["failure_rate"], tasks["t170"]["deadline"] = 1, "01:30"
    chart = simulated(tasks).gantt()
    assert {"t150", "t170"} < set(rows(chart.axes[0]))
    assert rows(chart.axes[1])[-1] == "8 other groups"
    assert "Only in the totals: 176 tasks" in words(chart)
    assert "80 running\n0 waiting" in words(chart)


def test_a_row_with_too_many_lanes_shows_totals_by_kind_of_wait():
    outage = {"at": "00:00", "do": "outage", "for": "10h"}
    chart = simulated({"a": {"schedule": "every 5m", "duration": "1m"}}, events=[outage]).gantt()
    assert "121 running\n120 waiting" in words(chart)
    assert "held back" in legend(chart)
    assert "waiting for upstream" not in legend(chart)


def test_a_wait_under_max_parallel_does_not_look_like_a_full_pool():
    chart = simulated({"a": {"schedule": "every 12h", "duration": "13h", "max_parallel": 1}}).gantt()
    assert bars(chart, "waiting under max_parallel") == [("a", "12:00", "13:00")]
    assert "waiting for a slot" not in legend(chart)
