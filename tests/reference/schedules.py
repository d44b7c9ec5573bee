"""The times that a schedule phrase gives on one day."""

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

from tests.reference.values import DAY, WEEKDAYS, after_the_gap, first_reached, occurrences, span, written_moment


class Firing(NamedTuple):
    time: datetime
    is_off: bool = False


def is_cron(phrase):
    return phrase[0] in "*0123456789"


def cron_field(text, size):
    return range(0, size, int(text[2:] or 1)) if text.startswith("*") else [int(each) for each in text.split(",")]


def clock_times(phrase):
    """The times of a normal day."""
    if is_cron(phrase):
        minutes, hours, *_ = phrase.split()
        return [time(hour, minute) for hour in cron_field(hours, 24) for minute in cron_field(minutes, 60)]
    named = [time.fromisoformat(each) for each in re.findall(r"\d\d:\d\d", phrase)]
    if not phrase.startswith("every"):
        return named
    first, last = [each.hour * 60 + each.minute for each in [*named, time(23, 59)][:2]]
    step = span(phrase.split()[1]) // timedelta(minutes=1)
    return [time(*divmod(minutes, 60)) for minutes in range(first, last + 1, step)]


def cycle_of(phrase):
    """The cycle that it is matched as: minute, hour, daily or None."""
    kind, clocks = phrase.split()[0], clock_times(phrase)
    if kind == "once":
        return None
    if is_cron(phrase):
        return "daily" if len(clocks) == 1 else "hour" if len({clock.minute for clock in clocks}) == 1 else "minute"
    if kind == "every":
        return "hour" if phrase.split()[1].endswith("h") else "minute"
    return "hour" if kind == "hourly" else "daily"


def has_dry_runs(phrase):
    return not is_cron(phrase) and cycle_of(phrase) is not None


def firings(phrase, day, zone):
    if phrase.startswith("once"):
        due = written_moment(phrase.removeprefix("once at "), zone)
        return [Firing(due)] if due.astimezone(zone).date() == day else []
    if is_cron(phrase):
        return [Firing(each) for each in sorted(set(cron_times(phrase, day, zone)))]
    if cycle_of(phrase) != "daily":
        return [Firing(times[-1]) for clock in clock_times(phrase) if (times := occurrences(day, clock, zone))]
    [clock] = clock_times(phrase)
    if times := occurrences(day, clock, zone):
        return [Firing(times[-1], is_off=not is_due_on(phrase, day))]
    return [Firing(after_the_gap(day, clock, zone), is_off=True)]


def cron_times(phrase, day, zone):
    minutes, hours, _, _, weekdays = phrase.split()
    if day.isoweekday() % 7 in cron_field(weekdays, 7):
        for clock in clock_times(phrase):
            yield from occurrences(day, clock, zone) if "*" in minutes + hours else [first_reached(day, clock, zone)]


def is_due_on(phrase, day):
    if phrase.startswith("daily"):
        return True
    names = {WEEKDAYS[day.weekday()], str(day.day), *(["last"] if (day + DAY).day == 1 else [])}
    return bool(names & set(re.search("on (.*) at", phrase)[1].split(", ")))
