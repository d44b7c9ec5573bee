import pytest

from tests.rules.harness import lines, run, story

UPSTREAM = {
    "succeeded": "schedule: daily",
    "dry_run": "schedule: daily, mode: dry_run",
    "inactive": "schedule: 0 0 * * *, calendar: never",
    "skipped": "schedule: daily, depends_on: [{task: fine, needs: failure}]",
    "missed": "schedule: daily at 02:10, catch_up: none",
    "failed": "schedule: daily, failure_rate: 1",
    "killed": "schedule: daily, max_runtime: 1m",
    "blocked": "schedule: daily, depends_on: [frozen]",
}


@pytest.mark.parametrize(
    ("upstream", "success_no_failure_end_failure"),
    [
        ("succeeded", "succeeded succeeded succeeded skipped"),
        ("dry_run", "succeeded succeeded succeeded skipped"),
        ("inactive", "succeeded succeeded succeeded skipped"),
        ("skipped", "skipped succeeded succeeded skipped"),
        ("missed", "blocked succeeded succeeded skipped"),
        ("failed", "blocked blocked succeeded succeeded"),
        ("killed", "blocked blocked succeeded succeeded"),
        ("blocked", "blocked blocked blocked blocked"),
    ],
)
def test_each_need_answers_each_end(upstream, success_no_failure_end_failure):
    text = f"""
    calendars: {{never: {{dates: [2026-01-01]}}}}
    events: [{{at: "02:00", do: outage, for: 30m}}]
    tasks:
      fine: {{schedule: daily}}
      frozen: {{schedule: daily, mode: frozen}}
      u: {{{UPSTREAM[upstream]}}}
      a: {{schedule: daily at 05:00, depends_on: [u]}}
      b: {{schedule: daily at 05:00, depends_on: [{{task: u, needs: no_failure}}]}}
      c: {{schedule: daily at 05:00, depends_on: [{{task: u, needs: end}}]}}
      d: {{schedule: daily at 05:00, depends_on: [{{task: u, needs: failure}}]}}"""
    assert story(text, "status")[2:] == [upstream, *success_no_failure_end_failure.split()]


def test_a_handler_with_no_upstream_instance_is_skipped():
    text = "tasks: {u: {schedule: 0 0 * * tue}, d: {schedule: daily at 05:00, depends_on: [{task: u, needs: failure}]}}"
    assert story(text, "task end status reason") == ["d 05:00 skipped it has no upstream instance that could fail"]


def test_an_edge_is_satisfied_once_though_its_upstream_ends_twice():
    text = """
    tasks:
      u: {schedule: daily, failure_rate: 1}
      slow: {schedule: daily, duration: 6h}
      d: {depends_on: [{task: u, needs: end}, slow]}
    events: [{at: "02:00", do: rerun, task: u, scheduled: "00:00"}]"""
    assert story(text, "start attempts", task="d") == ["06:00 1"]


def test_one_failure_stops_a_chain_on_later_days_too():
    text = """
    days: 2
    tasks: {a: {schedule: every 12h, self_dependent: true, instances: [{scheduled: "12:00", fails: always}]}}"""
    assert story(text, "status reason") == [
        *("succeeded -", "failed its last attempt failed"),
        *["blocked blocked by a (2027-01-04 12:00), which failed"] * 2,
    ]


def test_a_chain_passes_over_a_missed_instance_to_one_that_still_runs():
    text = """
    tasks: {a: {schedule: every 1h from 00:00 to 02:00, duration: 5h, self_dependent: true, catch_up: none}}
    events: [{at: "00:30", do: outage, for: 1h}]"""
    assert story(text, "start status") == ["00:00 succeeded", "- missed", "05:00 succeeded"]


def test_a_dry_run_waits_for_its_upstream_and_a_frozen_task_fails_when_ready():
    text = """
    tasks:
      u: {schedule: daily}
      dry: {depends_on: [u], mode: dry_run}
      frozen: {depends_on: [u], mode: frozen, retries: 3, repair_after: 1h}"""
    assert story(text, "ready start end status attempts")[1:] == [
        "01:00 01:00 01:00 dry_run 0",
        "01:00 - 01:00 failed 0",
    ]


def test_an_inactive_instance_does_not_wait_for_its_upstream():
    text = """
    calendars: {sundays: {weekdays: [sun]}}
    tasks: {u: {schedule: daily}, d: {schedule: 0 0 * * *, calendar: sundays, depends_on: [u]}}"""
    assert story(text, task="d") == ["d - 00:00 inactive"]


def test_a_follower_has_its_leaders_times_off_days_and_shift():
    text = """
    days: 3
    calendars: {not_wed: {except: [2027-01-06]}}
    tasks:
      u: {schedule: "weekly on mon, wed at 02:00", shift: 1h, calendar: not_wed}
      f: {depends_on: [u]}
      own: {depends_on: [f], shift: 5h}"""
    result = run(text)
    assert lines(result, "scheduled start status", task="f") == [
        *("03:00 04:00 succeeded", "03:00+1 03:00+1 dry_run", "03:00+2 03:00+2 dry_run")
    ]
    assert lines(result, "scheduled", task="own") == ["07:00", "07:00+1", "07:00+2"]


def test_a_follower_misses_what_its_leader_misses():
    text = """
    tasks: {u: {schedule: every 1h from 01:00 to 02:00, catch_up: last}, f: {depends_on: [u]}}
    events: [{at: "00:30", do: outage, for: 2h}]"""
    assert story(text, "start status", task="f") == ["- missed", "03:30 succeeded"]


def test_a_follower_of_two_instances_at_one_moment_waits_for_one_each():
    text = """
    pools: {p: 1}
    tasks: {u: {pool: p}, f: {depends_on: [u]}}
    schedule_objects: {s: {entries: [{task: u, at: "01:00"}, {task: u, at: "01:00"}]}}"""
    assert story(text, "start", task="f") == ["02:00", "03:00"]


def test_a_task_that_nothing_starts_gets_a_warning():
    idle, follower = run("tasks: {idle: {}, f: {depends_on: [idle]}}").warnings
    assert "nothing starts it" in idle
    assert "follows idle" in follower


def test_a_handler_needs_every_matched_instance_to_fail():
    text = """
    tasks:
      a: {schedule: every 12h, instances: [{scheduled: "12:00", fails: 1}]}
      handler: {schedule: daily, depends_on: [{task: a, needs: failure}]}"""
    assert story(text, "end status", task="handler") == ["01:00 skipped"]


@pytest.mark.parametrize(
    ("changes", "times"),
    [
        ("{tasks: '*', shift: -1h}", ["u 02:00", "f 02:00", "g 02:00"]),
        ("{tasks: [u, g], shift: -1h}", ["u 02:00", "f 02:00", "g 02:00"]),
        ("{tasks: f, shift: 1h}", ["u 03:00", "f 04:00", "g 04:00"]),
        ("{tasks: f, shift: 2h}", ["u 03:00", "f 05:00", "g 05:00"]),
        ("[{tasks: '*', shift: -1h}, {tasks: g, shift: 1h}]", ["u 02:00", "f 02:00", "g 03:00"]),
    ],
)
def test_a_change_moves_a_follower_by_its_amount_from_where_its_leader_puts_it(changes, times):
    tasks = "{u: {schedule: daily at 05:00, shift: -2h}, f: {depends_on: u}, g: {depends_on: f}}"
    assert story(f"tasks: {tasks}\nchanges: {changes}", "task scheduled") == times


@pytest.mark.parametrize(
    "due", ["schedule: every 12h from 08:00", "timetables: {sub_schedules: {intervals: {time_of_day: [8:00, 20:00]}}}"]
)
def test_a_follower_that_begins_within_a_day_waits_for_the_instance_of_its_own_time(due):
    text = f"tasks: {{u: {{timezone: America/New_York, {due}}}, f: {{depends_on: u, valid_from: 2027-01-04}}}}"
    assert story(text, "scheduled upstream_scheduled", "edges") == ["13:00 13:00"]
