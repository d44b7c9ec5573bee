"""A job list's cells as scenario values. Readers raise ValueError with a remedy."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property

from simsched.importers.draft import read_value
from simsched.importers.tables import Table
from simsched.scenario.errors import quote
from simsched.scenario.phrases import parse_schedule
from simsched.scenario.scalars import parse_flag, parse_number, parse_zone
from simsched.scenario.values import format_clock, format_duration, parse_clock, parse_date, parse_duration

_FIGURES = re.compile(r"[+-]?[.,]?\d[\d.,' ]{0,30}(?:[eE][+-]?\d{1,3})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*")
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[aApP][mM])?")
_MAPPINGS = ("duration", "pool", "calendar", "max_runtime", "min_runtime", "result_check", "deadline")
_TICKS = {"x": True, "y": True, "n": False, "1.0": True, "0.0": False}


class Column:
    """Reads the cells of one column, knowing its unit and which decimal mark it uses."""

    def __init__(self, table: Table, key: str) -> None:
        self._cells = table.columns[key]
        self._semicolons = table.semicolons
        self._in_workbook = table.sheet is not None
        self._unit = table.unit(key).lower().removeprefix("in ").rstrip(".")
        self._reader = _READERS.get(key)
        self._takes_mappings = key in _MAPPINGS
        self._holds_names = key in ("pool", "calendar")

    def read(self, text: str) -> object:
        if self._reader is None:
            return text
        if self._takes_mappings and text.startswith("{"):
            return read_value(text)
        # Full-width digits and signs are read as plain ones; names stay as they are written.
        plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        return self._reader(self, text if self._holds_names else plain)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark that the column's other numbers show to be the decimal one."""
        plain = (cell for cell in set(self._cells) if _FIGURES.fullmatch(cell) and not _THOUSANDS.fullmatch(cell))
        marks = {mark for cell in plain for mark in re.findall("[.,]", cell)[-1:]}
        if not marks:
            return None if self._semicolons else "?"
        return marks.pop() if len(marks) == 1 else None

    def number(self, text: str) -> int | float:
        if _THOUSANDS.fullmatch(text) and len(marks := re.findall("[.,]", text)) == 1:
            if self._decimal_mark is None or (self._decimal_mark, marks[0]) == ("?", ","):
                raise ValueError(f"{quote(marks[0])} could mark decimals or thousands; write the number without it")
            is_decimal = self._decimal_mark in (marks[0], "?")
            text = text.replace(marks[0], "." if is_decimal else "")
        elif _THOUSANDS.fullmatch(text):
            text = re.sub("[.,' ]", "", text)
        elif parts := re.fullmatch(r"(.*)[.,](\d*(?:[eE][+-]?\d+)?)", text):
            whole = re.sub("[.,' ]", "", parts[1]) if _THOUSANDS.fullmatch(parts[1]) else parts[1]
            text = f"{whole}.{parts[2]}"
        value = parse_number(text)
        return int(value) if value.is_integer() else value

    def rate(self, text: str) -> float:
        if text.endswith("%"):
            return round(self.number(text.removesuffix("%").strip()) / 100, 12)
        if self._unit not in ("%", "percent"):
            return self.number(text)
        if self._in_workbook and 0 < self.number(text) < 1 and not self._has_whole_percents:
            raise ValueError(
                "could be a share or a percentage, since a cell that shows 5% holds 0.05; "
                "format the cells as percentages, and take the unit out of the heading"
            )
        return self.rate(f"{text}%")

    @cached_property
    def _has_whole_percents(self) -> bool:
        return any(re.fullmatch(r"[1-9][\d.,]*", cell) for cell in self._cells)

    def duration(self, text: str) -> str:
        if _FIGURES.fullmatch(text) and (amount := self.number(text)):
            text = f"{amount:.12f}{self._bare_unit()}"
        elif re.fullmatch(r"\d+:\d\d", text) and self._unit in ("h:mm", "hh:mm", "m:ss", "mm:ss"):
            text = f"{text.replace(':', 'h')}m" if self._unit.startswith("h") else f"{text.replace(':', 'm')}s"
        elif _FIGURES.fullmatch(text):
            return "0s"
        text = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", text)
        return format_duration(parse_duration(text, signed=True))

    def _bare_unit(self) -> str:
        try:
            if self._unit.isalpha() and parse_duration(f"1{self._unit}"):
                return self._unit
        except ValueError:
            pass
        raise ValueError("a bare number has no unit; write it like 10m, or end the heading with (s), (min) or (h)")

    def limit(self, text: str) -> str:
        return text if text.endswith("%") else self.duration(text)

    def deadline(self, text: str) -> str:
        return format_clock(parse_clock(text)) if _CLOCK.fullmatch(text) else self.duration(text)

    def schedule(self, text: str) -> str:
        phrase = f"daily at {format_clock(parse_clock(text))}" if _CLOCK.fullmatch(text) else text
        parse_schedule(phrase)
        return phrase


def _flag(_: Column, text: str) -> bool:
    return _TICKS[text.lower()] if text.lower() in _TICKS else parse_flag(text)


def _pools(_: Column, text: str) -> object:
    names = [name.strip() for name in re.split("[,;]", text) if name.strip()]
    return dict.fromkeys(names, 1) if len(names) > 1 else text


def _keyword(_: Column, text: str) -> str:
    return re.sub("[ -]", "_", text.lower())


_READERS: dict[str, Callable[[Column, str], object]] = {
    **dict.fromkeys(("duration", "retry_delay", "repair_after", "suspend_limit"), Column.duration),
    **dict.fromkeys(("shift", "margin", "offset"), Column.duration),
    **dict.fromkeys(("max_runtime", "min_runtime"), Column.limit),
    **dict.fromkeys(("priority", "retries", "max_parallel"), Column.number),
    **dict.fromkeys(("self_dependent", "after_children", "external"), _flag),
    **dict.fromkeys(("mode", "catch_up", "cycle", "match", "needs"), _keyword),
    **dict.fromkeys(("valid_from", "valid_until"), lambda _, text: parse_date(text).isoformat()),
    **dict.fromkeys(("calendar", "result_check"), lambda _, text: text),
    "timezone": lambda _, text: parse_zone(text).key,
    "pool": _pools,
    "failure_rate": Column.rate,
    "deadline": Column.deadline,
    "schedule": Column.schedule,
}
