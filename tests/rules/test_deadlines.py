import pytest

from tests.rules.harness import story

VERDICT = "deadline late_by deadline_status"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("deadline: '23:00'", "23:00 0s met"),
        ("deadline: '22:30'", "22:30 30m late"),
        ("deadline: '06:00'", "06:00+1 0s met"),
        ("deadline: '22:00'", "22:00+1 0s met"),
        ("deadline: {at: '23:00', day: 1}", "23:00+1 0s met"),
        ("deadline: 45m", "22:45 15m late"),
        ("deadline: '23:10', margin: 15m", "23:10 0s at_risk"),
        ("deadline: '23:15', margin: 15m", "23:15 0s met"),
        ("deadline: '23:00', failure_rate: 1", "23:00 - unfinished"),
        ("deadline: '23:30', shift: 2h", "23:30 1h30m late"),
        ("deadline: 2h, shift: -3h", "00:00+1 0s met"),
        ("deadline: '23:00', mode: dry_run", "- - -"),
    ],
)
def test_a_deadline_is_counted_from_the_unshifted_time(keys, expected):
    assert story(f"tasks: {{a: {{schedule: daily at 22:00, {keys}}}}}", VERDICT) == [expected]


def test_a_deadline_is_on_the_scenarios_clock_and_a_calendar_on_the_tasks_own_date():
    text = """
    calendars: {tuesdays: {weekdays: [tue]}}
    tasks: {a: {schedule: daily at 06:00, timezone: Asia/Tokyo, calendar: tuesdays, deadline: "23:00"}}"""
    assert story(text, "scheduled status deadline") == ["21:00 succeeded 23:00"]


def test_a_clock_deadline_follows_the_clocks_and_a_duration_does_not():
    text = """
    timezone: Europe/Berlin
    start: 2027-03-28
    defaults: {schedule: daily at 01:00, duration: 2h30m}
    tasks: {clock: {deadline: "04:00"}, span: {deadline: 3h}}"""
    assert story(text, f"end {VERDICT}") == ["04:30 04:00 30m late", "04:30 05:00 0s met"]


def test_valid_days_limit_the_instances():
    text = "days: 4\ntasks: {a: {schedule: daily, valid_from: 2027-01-05, valid_until: 2027-01-06}}"
    assert story(text, "scheduled") == ["00:00+1", "00:00+2"]
