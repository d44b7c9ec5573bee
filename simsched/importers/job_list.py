"""A job list: a table with a row for each task, and perhaps a second with a row for each dependency."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from simsched.importers.cells import Column
from simsched.importers.draft import MOST_TASKS, Draft, DurationOption, StartOption, ZoneOption
from simsched.importers.imported import Imported
from simsched.importers.sources import PathName
from simsched.importers.tables import Layout, Table, read_table
from simsched.importers.tables.table import clean
from simsched.importers.tidy import Data
from simsched.scenario.errors import MOST_PRINTED, Problem, ScenarioError, suggest

if TYPE_CHECKING:
    import pandas as pd

_NAMES = ("job", "name", "task name", "job name")
_UPSTREAM = ("upstream", "dependencies", "predecessors", "predecessor")
_PLAIN_KEYS = (
    *("pool", "group", "priority", "max_parallel", "self_dependent", "after_children", "mode", "calendar"),
    *("timezone", "valid_from", "valid_until", "failure_rate", "retries", "retry_delay", "repair_after"),
    *("max_runtime", "min_runtime", "result_check", "catch_up", "suspend_limit", "shift", "external"),
    *("deadline", "margin", "description"),
)
JOBS = Layout(
    "a job list",
    {"task": _NAMES, "schedule": ("cron",), "duration": ("runtime",), "depends_on": _UPSTREAM}
    | dict.fromkeys(_PLAIN_KEYS, ()),
    required=("task",),
    most_rows=MOST_TASKS,
)
DEPENDENCIES = Layout(
    "a table of dependencies",
    {"task": (*_NAMES, "downstream", "successor"), "upstream": ("depends_on", *_UPSTREAM)}
    | dict.fromkeys(("cycle", "match", "offset", "needs"), ()),
    required=("task", "upstream"),
    most_rows=10 * MOST_TASKS,
    sheet_option="--dependencies-sheet",
)
_SHEET_ERROR = re.compile(r"#(?:N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
_USUAL = (("cycle", "same"), ("needs", "success"))
_NO_UPSTREAM = ("none", "n/a", "null")  # unless a task has such a name
_NOTHING = ("-", "\N{EN DASH}", "\N{EM DASH}")


def import_table(
    source: PathName | pd.DataFrame,
    *,
    dependencies: PathName | pd.DataFrame | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    dependencies_sheet: str | None = None,
    duration: DurationOption = None,
    start: StartOption = None,
    timezone: ZoneOption = None,
) -> Imported:
    """Read a job list from CSV, XLSX or a DataFrame.

    `columns` maps a key to the heading that holds it; `dependencies.KEY` does so for the second table.
    """
    prefix = "dependencies."
    chosen = columns or {}
    own = {key: heading for key, heading in chosen.items() if not key.lower().startswith(prefix)}
    draft = Draft([Path(each) for each in (source, dependencies) if isinstance(each, str | os.PathLike)])
    job_list = _JobList(read_table(source, JOBS, own, sheet), draft)
    links = None
    if dependencies is not None:
        theirs = {key[len(prefix) :]: heading for key, heading in chosen.items() if key not in own}
        links = read_table(dependencies, DEPENDENCIES, theirs, dependencies_sheet)
        job_list.add_dependencies(links)
    job_list.table.note_other_sheets(draft.notes, but=links.sheet if links else None)
    if job_list.problems:
        raise ScenarioError(job_list.problems)
    job_list.leave_out_totals()
    if not draft.tasks:
        raise ScenarioError([Problem("there is no task below the header", file=job_list.table.place)])
    return draft.finish(duration, start, timezone, job_list.locate)


class _JobList:
    """Fills a draft from the rows, and remembers where each task and dependency came from."""

    def __init__(self, table: Table, draft: Draft) -> None:
        self.table, self.draft = table, draft
        self.problems: list[Problem] = []
        self._rows: dict[str, int] = {}
        self._links: dict[str, list[tuple[Table, int]]] = {}
        self._seen: set[tuple[str, str, str]] = set()
        self._labels: dict[tuple[str, str], str] = {}
        upstream = [self._add_task(index, row) for index, row in self._read_rows(table)]
        if zone := table.zone("schedule"):
            draft.zones[zone.key] += 1
            for task in draft.tasks.values():
                if "schedule" in task:
                    task.setdefault("timezone", zone.key)
        self._folded: dict[str, list[str]] = {}
        for name in draft.tasks:
            self._folded.setdefault(name.casefold(), []).append(name)
        for name, cell in filter(None, upstream):
            self._link(name, cell, {}, table, self._rows[name])

    def _read_rows(self, table: Table) -> Iterator[tuple[int, Data]]:
        """The values of each row that has any. A cell that cannot be read is reported, and left out."""
        if table.unread:
            self.draft.notes.leave_out("columns that name no key (--column KEY=HEADING maps one)", *table.unread)
        readers = {key: Column(table, key) for key in table.columns}
        for index, cells in enumerate(zip(*table.columns.values(), strict=True)):
            row = {}
            for key, cell in zip(readers, cells, strict=True):
                if not cell or cell in _NOTHING or not (text := clean(cell)):
                    continue
                try:
                    if _SHEET_ERROR.fullmatch(text):
                        raise ValueError("the spreadsheet shows an error here; mend the formula")
                    row[key] = readers[key].read(text)
                except ValueError as error:
                    self._report(table, index, key, str(error), text)
            if "task" in row:
                yield index, row
            elif row:
                self._report(table, index, "task", "this row names no task; name one or delete the row")

    def _report(self, table: Table, index: int, key: str, message: str, value: str | None = None) -> None:
        self.problems.append(Problem(message, value=value, file=table.where(index, key)))

    def _add_task(self, index: int, row: Data) -> tuple[str, str] | None:
        """Returns the task's name and its cell of upstream tasks, which can be read once all names are known."""
        name, upstream = row.pop("task"), row.get("depends_on")
        if not row and not any(map(str.isalnum, name)):
            return None  # a rule or a code fence
        if name in self._rows:
            first = self.table.rows[self._rows[name]]
            self._report(self.table, index, "task", f"already named in row {first}; each task has one row", name)
            return None
        self._rows[name] = index
        self.draft.tasks[name] = row | ({"depends_on": []} if upstream else {})
        for key in row.keys() & {"pool", "calendar", "group"}:
            self.draft.tasks[name][key] = self._label(key, row[key])
        return (name, upstream) if upstream else None

    def _label(self, key: str, value: str | Data) -> str | Data:
        """Defines the pools and calendars that a cell names. Spellings that differ only in case are one name."""
        if isinstance(value, dict):
            if key == "pool":
                return {str(self._label(key, name)): slots for name, slots in value.items()}
            return {
                test: [self._label(key, str(name)) for name in (names if isinstance(names, list) else [names])]
                for test, names in value.items()
            }
        name = self._labels.setdefault((key, value.casefold()), value)
        if key == "pool":
            self.draft.use_pool(name)
        elif key == "calendar":
            self.draft.calendars[name] = {}
            self.draft.notes.assume("that calendars hold every day (give their days under `calendars`)", name)
        return name

    def add_dependencies(self, table: Table) -> None:
        for index, row in self._read_rows(table):
            name = self._find(row.pop("task"), table, index, "task")
            if "upstream" not in row:
                continue
            cell = row.pop("upstream")
            if name is not None:
                details = {key: value for key, value in row.items() if (key, value) not in _USUAL}
                self._link(name, cell, details, table, index)

    def _link(self, name: str, cell: str, details: Data, table: Table, index: int) -> None:
        if cell.casefold() in _NO_UPSTREAM and cell.casefold() not in self._folded:
            return
        key = "depends_on" if table is self.table else "upstream"
        parts = [cell] if cell in self._rows else [part.strip() for part in re.split("[,;]", cell)]
        if len(parts) == 1 and cell not in self._rows and all(word in self._rows for word in cell.split()):
            parts = cell.split()  # one to a line within the cell
        for part in filter(None, parts):
            upstream = self._find(part, table, index, key)
            if upstream is not None and (link := (name, upstream, str(details))) not in self._seen:
                self._seen.add(link)
                self.draft.tasks[name].setdefault("depends_on", []).append({"task": upstream, **details})
                self._links.setdefault(name, []).append((table, index))

    def _find(self, name: str, table: Table, index: int, key: str) -> str | None:
        if name in self._rows:
            return name
        if len(alike := self._folded.get(name.casefold(), [])) == 1:
            return alike[0]
        remedy = f"; {suggest(name, self._rows)}" if len(self.problems) < MOST_PRINTED else ""
        self._report(table, index, key, f"no such task in the job list{remedy}", name)
        return None

    def leave_out_totals(self) -> None:
        tasks = self.draft.tasks
        last = next(reversed(tasks), "")
        if _TOTAL.fullmatch(last) and not tasks[last].keys() & {"schedule", "depends_on"}:
            links = (each["task"] for task in tasks.values() for each in task.get("depends_on", ()))
            if last not in links:
                del tasks[last]
                self.draft.notes.leave_out("a row of totals", self.table.where(self._rows[last]))

    def locate(self, problem: Problem) -> Problem:
        """Point a problem that the scenario's checks found at its row and column."""
        match problem.path:
            case ("tasks", str(name), "depends_on", int(position), *rest) if name in self._links:
                table, index = self._links[name][position]
                key = rest[0] if rest and rest[0] != "task" else "upstream"
                place = table.where(index, "depends_on" if table is self.table else str(key))
            case ("tasks", str(name), "depends_on") if name in self._links:
                table, index = self._links[name][0]
                place = table.where(index, "depends_on" if table is self.table else "upstream")
            case ("tasks", str(name), *rest) if name in self._rows:
                place = self.table.where(self._rows[name], str(rest[0]) if rest else "task")
            case _:
                return problem
        return replace(problem, file=place, path=())
