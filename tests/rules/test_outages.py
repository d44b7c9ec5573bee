import pytest

import simsched
from tests.rules.harness import lines, load, run, story, written


def timetable(times, keys=""):
    return f"{{sub_schedules: [{{intervals: [{{time_of_day: [{times}]}}]}}], {keys}}}"


THRICE = timetable("01:00, 02:00, 03:00")


def test_an_outage_includes_its_beginning_and_not_its_end():
    text = """
    tasks: {a: {schedule: every 1h from 01:00 to 03:00, catch_up: none}}
    events: [{at: "01:00", do: outage, for: 2h}]"""
    assert story(text, "end status reason") == [
        *["03:00 missed its time passed during an outage"] * 2,
        "04:00 succeeded -",
    ]


def test_running_work_ends_during_an_outage_but_nothing_starts():
    text = """
    tasks: {a: {schedule: daily}, b: {depends_on: [a]}, c: {schedule: daily, max_runtime: 45m}}
    events: [{at: "00:30", do: outage, for: 2h}]"""
    assert story(text, "ready start end reason") == [
        *("00:00 00:00 01:00 -", "01:00 02:30 03:30 the scheduler was down"),
        "00:00 00:00 00:45 it ran past its max_runtime",
    ]


def test_an_external_task_ignores_an_outage_unless_it_needs_a_pool():
    text = """
    pools: {p: 1}
    tasks:
      file: {schedule: daily at 01:00, external: true, duration: 1h}
      pooled: {schedule: daily at 01:00, external: true, duration: 1h, pool: p}
    events: [{at: "00:30", do: outage, for: 2h}]"""
    assert story(text, "start") == ["01:00", "02:30"]


@pytest.mark.parametrize("second", ["at: '02:00', for: 1h30m", "at: '02:30', for: 1h"])
def test_outages_that_overlap_or_adjoin_are_one(second):
    text = f"""
    tasks: {{a: {{schedule: every 1h from 01:00 to 03:00, catch_up: last}}}}
    events: [{{at: "00:30", do: outage, for: 2h}}, {{do: outage, {second}}}]"""
    assert story(text) == ["a - 03:30 missed", "a - 03:30 missed", "a 03:30 04:30 succeeded"]


def test_a_schedule_suspends_only_if_its_task_sets_a_limit():
    text = """
    suspend_limit: 1m
    defaults: {schedule: every 1h from 01:00 to 02:00, duration: 1h}
    tasks: {free: {}, limited: {suspend_limit: 30m}}
    events: [{at: "00:30", do: outage, for: 2h}]"""
    assert story(text) == [
        *("free 02:30 03:30 succeeded", "limited - - suspended"),
        *("free 02:30 03:30 succeeded", "limited 02:30 03:30 succeeded"),
    ]


def test_what_waits_for_a_suspended_instance_is_blocked_by_it():
    text = """
    tasks: {a: {schedule: daily at 01:00, suspend_limit: 1m}, b: {depends_on: [a]}}
    events: [{at: "00:30", do: outage, for: 2h}]"""
    assert story(text, "status reason", task="b") == ["blocked blocked by a (2027-01-04 01:00), which was suspended"]


def test_a_resume_at_the_outages_end_comes_after_catching_up():
    text = f"""
    tasks: {{a: {{timetables: [{timetable("01:00")}]}}}}
    events: [{{at: "02:00", do: resume, task: a}}, {{at: "00:30", do: outage, for: 90m}}]"""
    assert story(text) == ["a 02:00 03:00 succeeded"]


@pytest.mark.parametrize(("length", "status"), [("15m59s", "succeeded"), ("16m", "suspended")])
def test_a_timetables_lateness_is_compared_in_whole_minutes(length, status):
    text = f"""
    tasks: {{a: {{timetables: [{timetable("01:00")}]}}}}
    events: [{{at: "01:00", do: outage, for: {length}}}]"""
    assert story(text, "status") == [status]


def test_a_firing_at_the_outages_end_is_not_the_last_one():
    text = f"""
    suspend_limit: 2h
    tasks: {{a: {{timetables: [{THRICE}]}}}}
    events: [{{at: "00:30", do: outage, for: 2h30m}}]"""
    assert story(text, "start status") == ["- missed", "03:00 succeeded", "03:00 succeeded"]


def test_times_that_pass_while_a_timetable_is_off_are_never_caught_up():
    text = f"""
    tasks: {{a: {{timetables: [{timetable("01:00, 02:00, 03:00", "catch_up: all, suspend_limit: 9h")}]}}}}
    events:
      - {{at: "00:30", do: outage, for: 3h}}
      - {{at: "02:00", do: deactivate, task: a, timetable: DEFAULT}}
      - {{at: "03:00", do: activate, task: a, timetable: DEFAULT}}"""
    assert story(text, "scheduled start") == ["01:00 03:30", "03:00 03:30"]


def test_an_inactive_timetable_fires_once_it_is_activated():
    spare = timetable("01:00, 02:00, 03:00", "name: spare, active: false, group: own")
    result = run(f"""
    tasks: {{a: {{group: g, timetables: [{spare}]}}}}
    events: [{{at: "02:00", do: activate, task: a, timetable: spare}}]""")
    assert lines(result, "scheduled source group") == ["02:00 spare own", "03:00 spare own"]
    assert lines(result, "active last_execution next_execution", "timetables") == ["True 03:00 01:00+1"]


def test_what_depends_on_a_switched_off_time_is_skipped():
    text = f"""
    tasks: {{a: {{timetables: [{timetable("01:00")}]}}, b: {{schedule: daily, depends_on: [a]}}}}
    events: [{{at: "00:30", do: deactivate, task: a}}]"""
    assert story(text) == ["b - 01:00 skipped"]


def test_a_break_fails_each_timetables_next_firing_and_a_repair_does_not_activate():
    result = run(f"""
    padding_days: 1
    tasks: {{a: {{retries: 2, timetables: [{THRICE}, {timetable("12:00", "name: noon, suspend_limit: 1h")}]}}}}
    events: [{{at: "01:30", do: break, task: a}}, {{at: "02:30", do: repair, task: a}}]""")
    assert lines(result, "scheduled status attempts") == ["01:00 succeeded 1", "02:00 failed 0", "12:00 succeeded 1"]
    columns = "timetable timezone active broken effective_suspend_limit last_execution next_execution"
    assert lines(result, columns, "timetables") == [
        *("DEFAULT UTC False True 15m 02:00 -", "noon UTC True False 1h 12:00 12:00+1")
    ]


def test_plan_lists_the_horizon_and_upcoming_lists_each_calendar_horizon():
    scenario = load(f"""
    padding_days: 1
    tasks:
      a:
        timetables:
          - {timetable("01:00, 02:00", "name: next")}
          - {timetable("03:00", "name: far, calendar_horizon: 2d, active: false")}
      b: {{schedule: daily at 04:00, steps: {{s: {{}}}}}}""")
    columns = "task scheduled source active"
    assert written(simsched.planned(scenario), columns, scenario.start) == [
        *("a 01:00 next True", "a 02:00 next True", "a 03:00 far False", "b 04:00 - True")
    ]
    assert written(simsched.planned(scenario, upcoming=True), columns, scenario.start) == [
        *("a 01:00 next True", "a 03:00 far False", "a 03:00+1 far False")
    ]
