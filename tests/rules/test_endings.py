import pytest

import simsched
from tests.rules.harness import lines, run, story


def watched(keys, more=""):
    """A task at 01:00, and an alarm that only its checks start."""
    return run(f"tasks: {{a: {{schedule: daily at 01:00, {keys}}}, alarm: {{duration: 1m}}}}\n{more}")


def alarms(result):
    return lines(result, "scheduled", task="alarm")


def test_each_retry_comes_its_delay_after_a_failed_attempt_of_full_length():
    result = watched("failure_rate: 1, retries: 2, retry_delay: 30m")
    assert lines(result, "attempt start end status", "attempts") == [
        *("1 01:00 02:00 failed", "2 02:30 03:30 failed", "3 04:00 05:00 failed")
    ]
    assert lines(result, "start end attempts run_time resource_wait") == ["01:00 05:00 3 3h 0s"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("max_runtime: 20m, retries: 3", "01:20 killed 1"),
        ("max_runtime: 1h", "02:00 succeeded 1"),
        ("max_runtime: {limit: 20m, kill: false}", "02:00 succeeded 1"),
        ("max_runtime: {limit: {at: '01:45', day: 0}}", "01:45 killed 1"),
        ("max_runtime: {at: '00:30', day: 1}, duration: 30h", "00:30+1 killed 1"),
        ("max_runtime: {at: '00:30', day: 0}", "01:00 killed 1"),
        ("max_runtime: 90m, retries: 1, failure_rate: 1", "03:00 failed 2"),
        (
            "max_runtime: +20%, duration: {min: 1h, max: 3h}, instances: [{scheduled: '01:00', duration: 9h}]",
            "03:24 killed 1",
        ),
    ],
)
def test_max_runtime_kills_an_attempt_that_is_still_running_after_it(keys, expected):
    assert lines(watched(keys), "end status attempts") == [expected]


def test_scaling_leaves_a_percentage_limit_where_it_was():
    result = watched("max_runtime: +50%", "changes: [{tasks: a, scale_duration: 2}]")
    assert lines(result, "end reason") == ["02:30 it ran past its max_runtime"]


def test_a_limit_starts_its_task_at_the_limit():
    result = watched("max_runtime: {limit: 20m, kill: false, run: alarm}")
    assert lines(result, "scheduled ready start reason", task="alarm") == ["01:20 01:20 01:20 started by a check on a"]


@pytest.mark.parametrize(("duration", "expected"), [("47m", ["01:47"]), ("48m", [])])
def test_min_runtime_starts_its_task_only_after_a_shorter_attempt(duration, expected):
    result = watched(
        f"min_runtime: {{limit: -20%, run: alarm}}, instances: [{{scheduled: '01:00', duration: {duration}}}]"
    )
    assert (alarms(result), lines(result, "status", task="a")) == (expected, ["succeeded"])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("result_check: {run: alarm}", []),
        ("result_check: {run: alarm, expect: [failed]}", ["02:00"]),
        ("result_check: {run: alarm}, failure_rate: 1, retries: 1", ["03:00"]),
        ("result_check: {run: alarm, each_attempt: true}, failure_rate: 1, retries: 1", ["02:00", "03:00"]),
        ("result_check: {run: alarm, each_attempt: true}, max_runtime: 5m", ["01:05"]),
        ("result_check: {run: alarm, each_attempt: true}, mode: frozen", ["01:00"]),
        ("result_check: {run: alarm}, mode: dry_run", []),
        ("result_check: {run: alarm}, failure_rate: 1, repair_after: 1h", ["02:00"]),
    ],
)
def test_a_result_check_starts_its_task_once_for_each_unexpected_end(keys, expected):
    assert alarms(watched(keys)) == expected


def test_a_missed_instance_is_checked_too():
    result = watched("result_check: {run: alarm}, catch_up: none", "events: [{at: '00:30', do: outage, for: 1h}]")
    assert alarms(result) == ["01:30"]


def test_a_started_instance_has_no_edges():
    text = """
    tasks:
      a: {schedule: daily, failure_rate: 1, result_check: {run: b}}
      b: {schedule: daily at 12:00, depends_on: [a]}"""
    assert story(text, "scheduled status", task="b") == ["01:00 succeeded", "12:00 blocked"]


def test_a_started_instance_is_reported_if_its_starter_is_or_if_its_time_is_in_the_horizon():
    text = """
    padding_days: 1
    tasks: {a: {schedule: daily at 23:30, failure_rate: 1, result_check: {run: alarm}}, alarm: {}}"""
    assert story(text, "scheduled", task="alarm") == ["00:30", "00:30+1"]


def test_tasks_that_could_start_each_other_are_refused():
    with pytest.raises(simsched.ScenarioError, match="start each other"):
        run("tasks: {a: {schedule: daily, result_check: {run: b}}, b: {max_runtime: {limit: 1m, run: a}}}")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [("failure_rate: 1, retries: 1", "06:00 succeeded 3"), ("max_runtime: 30m", "04:30 succeeded 2")],
)
def test_a_repair_is_one_more_attempt_which_succeeds(keys, expected):
    assert lines(watched(f"repair_after: 2h, {keys}"), "end status attempts") == [expected]


def test_nobody_repairs_what_an_operator_cancelled():
    result = watched("repair_after: 1h, retries: 2", "events: [{at: '01:30', do: cancel, task: a}]")
    assert lines(result, "end status attempts reason") == ["01:30 killed 1 cancelled by an operator"]


def test_a_rerun_is_one_attempt_with_no_retries():
    result = watched("failure_rate: 1, retries: 1", "events: [{at: '05:00', do: rerun, task: a, scheduled: '01:00'}]")
    assert lines(result, "end status attempts") == ["06:00 failed 3"]


def test_a_rerun_that_succeeds_leaves_nothing_to_repair():
    keys = "repair_after: 5h, instances: [{scheduled: '01:00', fails: 1}]"
    result = watched(keys, "events: [{at: '03:00', do: rerun, task: a, scheduled: '01:00'}]")
    assert lines(result, "end attempts reason") == ["04:00 2 rerun by an operator"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("failure_rate: 1", "01:00 03:00 succeeded 1"),
        ("failure_rate: 1, retries: 1, retry_delay: 5h", "01:00 03:00 succeeded 1"),
        ("mode: frozen", "- 03:00 succeeded 0"),
        ("duration: 5h", "01:00 06:00 succeeded 1"),
    ],
)
def test_force_ok_ends_what_has_failed_or_is_waiting_but_not_what_runs(keys, expected):
    result = watched(keys, "events: [{at: '03:00', do: force_ok, task: a, scheduled: '01:00'}]")
    assert lines(result, "start end status attempts") == [expected]


def test_cancel_without_a_time_spares_what_is_waiting():
    text = """
    tasks: {a: {schedule: every 10m from 00:00 to 00:10, max_parallel: 1}}
    events: [{at: "00:30", do: cancel, task: a}]"""
    assert story(text) == ["a 00:00 00:30 killed", "a 00:30 01:30 succeeded"]


def test_a_run_ends_before_a_cancel_of_the_same_instant_which_then_gets_a_warning():
    result = watched("result_check: {run: alarm}", "events: [{at: '02:00', do: cancel, task: a}]")
    assert lines(result, "status") == ["succeeded"]
    assert ["`cancel` found nothing to act on" in warning for warning in result.warnings] == [True]


def test_an_event_aimed_at_no_instance_is_refused_with_the_nearest():
    with pytest.raises(simsched.ScenarioError, match="nearest is at 2027-01-04 01:00"):
        watched("", "events: [{at: '03:00', do: rerun, task: a, scheduled: '01:05'}]")
