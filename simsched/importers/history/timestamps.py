"""Columns of timestamps, in the spellings that exports use.

Texts are grouped by *shape*, which is the text with every digit as 0. A column has few shapes, so one pattern match
for each finds the fields, and numpy reads the digits of all its rows at once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simsched.importers.notes import Notes
from simsched.importers.tables import Table
from simsched.scenario.errors import InputError, quote
from simsched.scenario.values import DAY, HOUR, MINUTE, SECOND, parse_month

Numbers = NDArray[np.int64]

BLANKS = frozenset(("", "-", "na", "n/a", "nan", "nat", "null", "<null>", "none", "\\n", "never"))

_TIME_KEYS = ("scheduled", "start", "end")
_NEVER = np.iinfo(np.int64).min  # numpy's NaT
_YEARS = (1971, 2200)
_LONGEST = 64
_TO_SHAPE = str.maketrans("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", "000000000abcdefghijklmnopqrstuvwxyz")
_CLOCK = (
    r"(?:(?:,? +|[t_:-]| at )(?P<hour>00?)[:.](?P<minute>00)(?:[:.](?P<second>00)(?:[.,](?P<fraction>0{1,3})0*)?)?"
    r"(?:\s?(?P<half>[ap])m)?"
    r"(?: ?(?P<utc>z|utc|gmt))?(?: ?(?P<sign>[+-])(?P<offset_hours>00)(?::?(?P<offset_minutes>00))?)?"
    r"(?: (?P<abbreviation>[a-z]{2,4}t))?)?"
)
_YEAR, _NAME = r"(?P<year>0000)", r"(?P<name>[a-z]{3,9})\.?"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>00?)[-/.](?P<day>00?){_CLOCK}",
        rf"(?P<first>00?)[-/.](?P<other>00?)[-/.]{_YEAR}{_CLOCK}",
        rf"(?:[a-z]{{3,9}},? )?(?P<day>00?)[-/. ]{{1,2}}{_NAME}[-/ ]{_YEAR}{_CLOCK}",
        rf"(?:[a-z]{{3,9}},? )?{_NAME} (?P<day>00?),? {_YEAR}{_CLOCK}",
        rf"(?:[a-z]{{3}} )?{_NAME} +(?P<day>00?){_CLOCK} {_YEAR}",
        rf"{_YEAR}(?P<month>00)(?P<day>00)[t _]?(?P<hour>00)(?P<minute>00)(?P<second>00)(?P<utc>z)?",
        r"(?P<epoch>0{10})(?:\.(?P<fraction>0{1,3})0*)?",
        r"(?P<epoch>0{10})(?P<fraction>000)(?:\.0+)?",
    )
]
_ONE_COLUMN = "date and time belong in one column"
_EXAMPLE = "--date-format, such as --date-format '%d/%m/%Y %H:%M:%S'"


class Times(NamedTuple):
    """`moments` is NaT where no time is `given`, and where a clock change leaves a local time in doubt."""

    moments: pd.DatetimeIndex
    given: NDArray[np.bool_]


@dataclass(frozen=True)
class _Group:
    """The cells of one column that have one shape."""

    table: Table
    key: str
    rows: NDArray[np.intp]
    parts: dict[str, str]  # the shape's part for each field that it has
    numbers: dict[str, Numbers]

    def require(self, holds: NDArray[np.bool_], message: str) -> None:
        if not holds.all():
            raise self.table.refuse(int(self.rows[np.argmin(holds)]), self.key, message)


def read_times(table: Table, zone: ZoneInfo, date_format: str | None, notes: Notes) -> dict[str, Times]:
    """Each of the table's columns of times. They share one order of day and month."""
    keys = [key for key in _TIME_KEYS if key in table.columns]
    values = {key: np.full(len(table.rows), _NEVER) for key in keys}
    absolute = {key: np.zeros(len(table.rows), dtype=bool) for key in keys}
    groups: list[_Group] = []
    for key in keys:
        texts = np.array(table.columns[key], dtype=object)
        if date_format:
            values[key] = _by_format(texts, date_format)
            absolute[key][:] = "%z" in date_format.lower()
            texts[values[key] != _NEVER] = ""
        groups += _group_by_shape(table, key, texts, date_format)
    day_first = _is_day_first([group for group in groups if "first" in group.parts])
    written = {key: table.zone(key) or table.zone("start") or zone for key in keys}
    for group in groups:
        values[group.key][group.rows] = _milliseconds(group, day_first) - _named_offset(group, written[group.key])
        absolute[group.key][group.rows] = not group.parts.keys().isdisjoint(("epoch", "utc", "sign", "abbreviation"))
    for key in keys:
        own = [group for group in groups if group.key == key]
        if own and not date_format and all(group.parts.keys().isdisjoint(("hour", "epoch")) for group in own):
            if key != "scheduled":
                raise table.refuse(int(own[0].rows[0]), key, f"has no time of day; {_ONE_COLUMN}")
            # A business day, most likely. Taken for midnight, it would pair an evening's run with the day before.
            notes.leave_out("scheduled times that are only dates", table.place)
            values[key][:] = _NEVER
    return {key: _localize(values[key], absolute[key], written[key], zone) for key in keys}


def _by_format(texts: NDArray[np.object_], date_format: str) -> Numbers:
    if not re.search("%[Yy]", date_format):
        raise InputError(f"--date-format {quote(date_format)} has no year; write it with strftime's codes, like %Y")
    try:
        moments = pd.to_datetime(texts.tolist(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {quote(date_format)}: {error}") from None
    return moments.tz_localize(None).to_numpy("datetime64[ms]").astype(np.int64)


def _group_by_shape(table: Table, key: str, texts: NDArray[np.object_], date_format: str | None) -> Iterator[_Group]:
    shapes = "\n".join(texts).translate(_TO_SHAPE).split("\n")
    if len(shapes) > max(len(texts), 1):
        raise table.refuse(next(row for row, text in enumerate(texts) if "\n" in text), key, "holds a line break")
    codes, distinct = pd.factorize(np.array(shapes[: len(texts)], dtype=object))
    in_groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for shape, rows in zip(distinct, in_groups, strict=False):
        if shape in BLANKS or (shape == "0" and (texts[rows] == "0").all()):
            continue
        # Beside a given format, only what cannot contradict it is read: a date cell's own year-first spelling.
        patterns = _PATTERNS if not date_format else [] if re.match("%Y.?%d", date_format) else _PATTERNS[:1]
        match = (
            next(filter(None, (each.fullmatch(shape) for each in patterns)), None) if len(shape) < _LONGEST else None
        )
        if match is None:
            raise table.refuse(int(rows[0]), key, _why_unreadable(shape, date_format))
        characters = np.frombuffer("".join(texts[rows]).encode("ascii", "replace"), np.uint8).reshape(len(rows), -1)
        parts = {name: part for name, part in match.groupdict().items() if part}
        numbers = {name: _digits(characters, *match.span(name)) for name, part in parts.items() if part[0] == "0"}
        yield _Group(table, key, rows, parts, numbers)


def _digits(characters: NDArray[np.uint8], begin: int, end: int) -> Numbers:
    number = np.zeros(len(characters), dtype=np.int64)
    for position in range(begin, end):
        number = number * 10 + (characters[:, position] - ord("0"))
    return number


def _why_unreadable(shape: str, date_format: str | None) -> str:
    if date_format:
        return f"does not fit --date-format {quote(date_format)}"
    if re.fullmatch(r"00?:00(?::00)?(?: ?[ap]m)?", shape):
        return f"has no date; {_ONE_COLUMN}"
    if re.match(r"00?[-/.](?:00?|[a-z]{3})[-/.]00 ", shape):
        return "has a year of two digits, which could come first or last; give --date-format, such as '%d/%m/%y %H:%M'"
    if re.fullmatch(r"0{5}(?:[.,]0+)?", shape):
        return "looks like a spreadsheet's serial number; format the column as date and time, and save it again"
    return f"not a date and time that can be read; write it like 2027-01-31 02:00:00, or give {_EXAMPLE}"


def _is_day_first(groups: list[_Group]) -> bool:
    """Decided by any number above 12. Wherever dates have dots, the day comes first."""
    day_first = any((group.numbers["first"] > 12).any() for group in groups)
    month_first = any((group.numbers["other"] > 12).any() for group in groups)
    if day_first or month_first:
        return day_first
    for group in groups:
        if not re.match(r"\d+\.", group.table.columns[group.key][group.rows[0]]):
            same = group.numbers["first"] == group.numbers["other"]
            group.require(same, f"could be day-first or month-first; say which with {_EXAMPLE}")
    return True


def _milliseconds(group: _Group, day_first: bool) -> Numbers:
    """Since the epoch: in UTC if the text has an offset, and otherwise by the local clock."""
    parts, zeros = group.parts, np.zeros(len(group.rows), dtype=np.int64)
    hour, minute, second, fraction, offset_hours, offset_minutes = (
        group.numbers.get(name, zeros)
        for name in ("hour", "minute", "second", "fraction", "offset_hours", "offset_minutes")
    )
    fraction = fraction * 10 ** (3 - len(parts.get("fraction", "")))
    if "epoch" in parts:
        group.require(group.numbers["epoch"] < 2_020_000_000, f"could be seconds since 1970 or a date; give {_EXAMPLE}")
        return np.asarray(group.numbers["epoch"] * SECOND + fraction)
    if "half" in parts:
        group.require((hour >= 1) & (hour <= 12), "with am or pm the hour is 1 to 12")
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    group.require((hour < 24) & (minute < 60) & (second < 60), "no such time of day")
    group.require((offset_hours <= 18) & (offset_minutes < 60), "no such UTC offset")
    offset = (offset_hours * HOUR + offset_minutes * MINUTE) * (-1 if parts.get("sign") == "-" else 1)
    clock = hour * HOUR + minute * MINUTE + second * SECOND + fraction
    return np.asarray(_days(group, day_first) * DAY + clock - offset)


def _named_offset(group: _Group, zone: ZoneInfo) -> int:
    """A name such as CST means other things in other places, so only those of the history's own zone are taken."""
    name = group.parts.get("abbreviation", "").upper()
    if not name or "utc" in group.parts or "sign" in group.parts:
        return 0
    year = int(np.clip(group.numbers["year"].max(), *_YEARS))
    for season in (datetime(year, 1, 15), datetime(year, 7, 15)):
        if zone.tzname(season) == name:
            return (zone.utcoffset(season) or timedelta()) // timedelta(milliseconds=1)
    raise group.table.refuse(int(group.rows[0]), group.key, f"{zone.key} has no {name}; give the zone with --timezone")


def _days(group: _Group, day_first: bool) -> Numbers:
    numbers = group.numbers
    if "first" in numbers:
        day, month = (numbers["first"], numbers["other"]) if day_first else (numbers["other"], numbers["first"])
    elif "name" in group.parts:
        try:
            day, month = numbers["day"], np.full(len(group.rows), parse_month(group.parts["name"]))
        except ValueError as error:
            raise group.table.refuse(int(group.rows[0]), group.key, str(error)) from None
    else:
        day, month = numbers["day"], numbers["month"]
    months = ((numbers["year"] - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    order = f", reading the {'day' if day_first else 'month'} first as in other rows" if "first" in numbers else ""
    group.require((month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months), f"no such date{order}")
    return np.asarray(days, dtype=np.int64)


def _localize(values: Numbers, absolute: NDArray[np.bool_], written: ZoneInfo, zone: ZoneInfo) -> Times:
    # Databases write "not yet" as their first or last date, such as 1900-01-01, 1970-01-01 or 9999-12-31.
    first, last = (np.datetime64(str(year), "ms").astype(np.int64) for year in _YEARS)
    given = (values >= first) & (values < last)
    walls = pd.DatetimeIndex(np.where(given & ~absolute, values, _NEVER).astype("datetime64[ms]"))
    local = walls.tz_localize(written, ambiguous="NaT", nonexistent="NaT").tz_convert(None).to_numpy("datetime64[ms]")
    instants = np.where(given & absolute, values.astype("datetime64[ms]"), local)
    return Times(pd.DatetimeIndex(instants).tz_localize("UTC").tz_convert(zone), given)
