import pytest

import simsched
from tests.rules.harness import lines, run, story

IN_P = "defaults: {duration: 1h, pool: p, schedule: daily}"


def test_the_queue_goes_by_priority_then_ready_time_then_scheduled_time_then_file_order():
    text = f"""
    {IN_P}
    pools: {{p: 1}}
    tasks:
      hog: {{duration: 5h}}
      gate: {{duration: 3h, pool: null}}
      second_in_file: {{schedule: daily at 02:00, depends_on: [gate]}}
      third_in_file: {{schedule: daily at 02:00, depends_on: [gate]}}
      scheduled_early: {{schedule: daily at 01:00, depends_on: [gate]}}
      ready_early: {{schedule: daily at 02:30}}
      urgent: {{schedule: daily at 04:00, priority: 1}}"""
    assert sorted(story(text, "start task"))[2:] == [
        *("05:00 urgent", "06:00 ready_early", "07:00 scheduled_early", "08:00 second_in_file", "09:00 third_in_file")
    ]


def test_a_retry_queues_behind_what_was_ready_before_its_delay_was_over():
    text = f"""
    {IN_P}
    pools: {{p: 1}}
    tasks: {{a: {{retries: 1, instances: [{{scheduled: "00:00", fails: 1}}]}}, b: {{schedule: daily at 00:30}}}}"""
    assert story(text, "task start end attempts resource_wait run_time") == [
        *("a 00:00 03:00 2 1h 2h", "b 01:00 02:00 1 30m 1h")
    ]


def test_several_pools_are_taken_all_at_once_or_not_at_all():
    text = f"""
    {IN_P}
    pools: {{p: 1, q: 1}}
    tasks: {{hog: {{pool: q, duration: 2h}}, both: {{pool: {{p: 1, q: 1}}}}, small: {{}}}}"""
    result = run(text)
    assert lines(result, "task start reason") == [
        "hog 00:00 -",
        "both 02:00 waited for a slot in pool q",
        "small 00:00 -",
    ]
    assert lines(result, "pool longest_queue total_wait", "pools") == ["p 0 0s", "q 1 2h"]


def test_without_overtaking_a_head_holds_back_only_the_pool_that_it_lacks():
    text = f"""
    {IN_P}
    pools: {{p: {{slots: 2, overtaking: false}}, q: 1}}
    tasks: {{hog: {{pool: q, duration: 2h}}, head: {{pool: {{p: 2, q: 1}}}}, small: {{}}}}"""
    assert story(text, "task start") == ["hog 00:00", "head 02:00", "small 00:00"]


def test_one_held_back_by_max_parallel_keeps_nobody_from_a_pool():
    text = f"""
    {IN_P}
    pools: {{p: {{slots: 3, overtaking: false}}}}
    tasks:
      wide: {{schedule: every 10m from 00:00 to 00:10, pool: {{p: 2}}, max_parallel: 1}}
      small: {{schedule: daily at 00:20}}"""
    assert story(text, "task start reason") == [
        *("wide 00:00 -", "wide 01:00 waited for another of its own runs to end (max_parallel 1)", "small 00:20 -")
    ]


def test_an_instance_between_retries_does_not_count_for_max_parallel():
    text = """
    tasks:
      a:
        {schedule: every 1h from 00:00 to 01:00, max_parallel: 1, retries: 1, retry_delay: 30m,
         instances: [{scheduled: "00:00", fails: 1}]}"""
    assert story(text, "scheduled attempt start status", "attempts") == [
        *("00:00 1 00:00 failed", "00:00 2 02:00 succeeded", "01:00 1 01:00 succeeded")
    ]


def test_runs_of_no_length_pass_a_slot_on_within_the_instant():
    text = f"""
    {IN_P}
    pools: {{p: 1}}
    tasks: {{a: {{duration: 0}}, b: {{duration: 0, depends_on: [a]}}, c: {{depends_on: [b], priority: 1}}}}"""
    assert story(text, "start end") == ["00:00 00:00", "00:00 00:00", "00:00 01:00"]


def test_a_dry_run_ripples_before_any_slot_is_handed_out():
    text = f"""
    {IN_P}
    pools: {{p: 1}}
    tasks: {{other: {{}}, dry: {{mode: dry_run}}, urgent: {{depends_on: [dry], priority: 1}}}}"""
    assert story(text, "start") == ["01:00", "00:00", "00:00"]


def test_the_first_window_that_fits_applies_and_may_cross_midnight():
    text = """
    pools:
      p: {slots: 5, windows: [{from: "01:00", to: "02:00", slots: 9}, {from: "22:00", to: "06:00", slots: 0}]}
    tasks: {a: {schedule: daily at 02:00, pool: p}}"""
    assert story(text, "time slots in_use waiting", "usage")[:6] == [
        *("00:00 0 0 0", "01:00 9 0 0", "02:00 0 0 1", "06:00 5 1 0", "07:00 5 0 0", "22:00 0 0 0")
    ]


@pytest.mark.parametrize(("day", "expected"), [("2027-12-31", "08:00+361 succeeded"), ("2028-12-31", "- blocked")])
def test_queued_work_waits_up_to_400_days_for_a_window(day, expected):
    text = f"""
    calendars: {{rare: {{dates: [{day}]}}}}
    pools: {{p: {{slots: 0, windows: [{{from: "08:00", to: "09:00", slots: 1, calendar: rare}}]}}}}
    tasks: {{a: {{schedule: daily, pool: p}}}}"""
    assert story(text, "start status") == [expected]


def test_slots_leaves_the_windows_alone_and_by_adds_to_whatever_applies():
    text = """
    pools: {p: {slots: 4, windows: [{from: "08:00", to: "10:00", slots: 1}]}}
    tasks: {a: {schedule: daily}}
    events:
      - {at: "06:00", do: resize, pool: p, slots: 6, for: 12h}
      - {at: "09:00", do: resize, pool: p, by: -2, for: 3h}"""
    assert story(text, "time slots", "usage") == [
        *("00:00 4", "06:00 6", "08:00 1", "09:00 0", "10:00 4", "12:00 6", "18:00 4")
    ]


def test_a_run_that_ends_as_the_host_dies_is_safe():
    text = f"""
    {IN_P}
    pools: {{p: 2}}
    tasks: {{short: {{}}, long: {{duration: 2h}}}}
    events: [{{at: "01:00", do: resize, pool: p, slots: 0, kill: true}}]"""
    assert story(text, "end status reason") == ["01:00 succeeded -", "01:00 failed its pool lost the slots it ran on"]


def test_a_pool_that_is_gone_for_good_blocks_and_is_named():
    text = f"""
    {IN_P}
    pools: {{p: 1}}
    tasks: {{a: {{}}}}
    events: [{{at: "00:00", do: resize, pool: p, slots: 0}}]"""
    assert story(text, "ready start end status reason") == ["00:00 - - blocked waited in vain for a slot in pool p"]


def test_asking_for_more_than_a_pool_ever_has_is_refused():
    with pytest.raises(simsched.ScenarioError, match="never has more than 2"):
        run("pools: {p: 2}\ntasks: {a: {schedule: daily, pool: {p: 3}}}")
