"""A table's rows as runs, and the rows that are none."""

from collections import Counter
from collections.abc import Callable, Collection
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simsched.importers.history.statuses import UNFINISHED, status_of, status_of_exit_code
from simsched.importers.history.timestamps import BLANKS, read_times
from simsched.importers.notes import Notes
from simsched.importers.tables import Table
from simsched.importers.tables.table import clean
from simsched.scenario.errors import InputError, quote
from simsched.scenario.scalars import parse_whole

_RUN_COLUMNS = ["task", "scheduled", "start", "end", "status", "attempt", "attempts", "run_time"]


def read_runs(table: Table, zone: ZoneInfo, date_format: str | None, notes: Notes) -> pd.DataFrame:
    """A row for each of the table's that is not empty. Its `reason` is empty unless it is to be left out."""
    table.note_other_sheets(notes)
    times = read_times(table, zone, date_format, notes)
    start, end = times["start"], times["end"]
    rows = pd.DataFrame({"source": table.place, "row": np.asarray(table.rows, dtype=np.int64)})
    for key in ("task", "workflow"):
        rows[key] = _each_distinct(table, key, clean) if key in table.columns else ""
    for key in ("scheduled", "start", "end"):
        rows[key] = times[key].moments if key in times else pd.Series(pd.NaT, rows.index, start.moments.dtype)
    rows["status"] = _statuses(table, notes)
    for key in ("attempt", "attempts"):
        if key in table.columns:
            rows[key] = pd.Series(_each_distinct(table, key, _attempt), dtype="Int64")
    if {"attempts", "run_time"} <= table.columns.keys():
        # Only a row that spans several attempts needs it.
        several = pd.Series(table.columns["run_time"], dtype=object)[rows["attempts"].fillna(1) > 1]
        seconds = pd.to_numeric(several, errors="coerce")
        written = pd.to_timedelta(several[seconds.isna()], errors="coerce")
        rows["run_time"] = seconds.fillna(written.dt.total_seconds())

    nameless = (rows["task"] == "").to_numpy()
    reasons: dict[str, NDArray[np.bool_]] = {
        "names no task": nameless,
        "never started": ~start.given,
        "still running": ~end.given | (rows["status"] == UNFINISHED).to_numpy(),
        f"a time that clocks in {zone.key} skipped or repeated": rows[["start", "end"]].isna().any(axis=1).to_numpy(),
        "ends before it starts": end.moments < start.moments,
    }
    reason = np.full(len(rows), "", dtype=object)
    for text, applies in reversed(reasons.items()):
        reason[applies] = text
    rows["reason"] = reason
    # Dropping these could lose real runs: two timetables may start a task at once, and it may end at once too.
    twins = (
        rows.duplicated(["task", "workflow", "scheduled", "start", "end"]) & (reason == "") & (rows.end > rows.start)
    )
    if twins.any():
        what = "that rows which repeat an earlier one are further runs (delete them if exports overlap)"
        notes.assume(what, f"{twins.sum():,} from {table.where(int(twins.argmax()))}")
    return rows[~nameless | start.given | end.given]


def _each_distinct(table: Table, key: str, read: Callable[[str], object]) -> NDArray[np.object_]:
    """A column read with one call for each distinct text."""
    codes, texts = pd.factorize(np.array(table.columns[key], dtype=object))
    values = np.empty(len(texts), dtype=object)
    for code, text in enumerate(texts):
        try:
            values[code] = read(text)
        except ValueError as error:
            raise table.refuse(table.columns[key].index(text), key, str(error)) from None
    return values[codes]


def _attempt(text: str) -> int | None:
    return None if text.lower() in BLANKS else parse_whole(text, 0, 1_000_000)


def _statuses(table: Table, notes: Notes) -> NDArray[np.object_] | str:
    key = next((each for each in ("status", "exit_code") if each in table.columns), None)
    if key is None:
        notes.assume("that every run succeeded, as there is no column for status or exit_code", table.place)
        return "succeeded"
    translate = status_of if key == "status" else status_of_exit_code
    words = {text: translate(text) for text in dict.fromkeys(table.columns[key]) if text.lower() not in BLANKS}
    if words and not any(words.values()):
        remedy = "write succeeded, failed or killed, or name a column of return codes with --column exit_code=HEADING"
        raise table.refuse(table.columns[key].index(next(iter(words))), key, f"not a known status; {remedy}")
    if unknown := [quote(text) for text, status in words.items() if status is None]:
        notes.assume("`other`, neither success nor failure, for unknown statuses", *unknown)
    usual = "other" if words else "succeeded"
    return _each_distinct(table, key, lambda text: words.get(text) or usual)


def combine(parts: list[pd.DataFrame], tasks: Collection[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runs of all the tables, and the rows left out."""
    rows = pd.concat(parts, ignore_index=True)
    if len(parts) > 1:
        # Within one table, equal rows can be two runs. Across tables they come from exports that overlap.
        same = ["task", "workflow", "start", "end", "reason"]
        copy = pd.concat([part.groupby(same, dropna=False, sort=False).cumcount() for part in parts], ignore_index=True)
        repeated = rows[same].assign(copy=copy).duplicated() & (rows["reason"] == "")
        rows.loc[repeated, "reason"] = "already in an earlier file"
    rows["task"] = _task_names(rows, tasks)
    kept = rows["reason"] == ""
    left_out = rows.loc[~kept, ["source", "row", "task", "reason"]].reset_index(drop=True)
    if not kept.any():
        examples = [f"; {source}, row {row}: {reason}" for source, row, _, reason in left_out.head(1).to_numpy()]
        raise InputError(f"the history holds no finished run{''.join(examples)}")
    return rows.loc[kept, [key for key in _RUN_COLUMNS if key in rows]].reset_index(drop=True), left_out


def _task_names(rows: pd.DataFrame, tasks: Collection[str]) -> NDArray[np.object_]:
    """A task keeps its bare name unless several workflows use that name, or `tasks` spells it another way."""
    workflow_codes, workflows = pd.factorize(rows["workflow"])
    task_codes, names = pd.factorize(rows["task"])
    codes, pairs = pd.factorize(workflow_codes * len(names) + task_codes)
    distinct = list(zip(workflows[pairs // max(len(names), 1)], names[pairs % max(len(names), 1)], strict=True))
    uses = Counter(name for _, name in distinct)
    known = {name.casefold(): name for name in tasks} | {name: name for name in tasks}

    def name_of(workflow: str, name: str) -> str:
        qualified = [f"{workflow}.{name}", f"{workflow}/{name}"] if workflow and name else []
        bare = [name] if uses[name] == 1 or not qualified else []
        matches = (known.get(each) or known.get(each.casefold()) for each in (*qualified, *bare))
        return next(filter(None, matches), (bare or qualified)[0])

    return np.array([name_of(*pair) for pair in distinct], dtype=object)[codes]
