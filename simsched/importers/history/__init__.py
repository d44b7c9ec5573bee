"""Run histories: when each task really started and ended."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from simsched.importers.draft import read_option
from simsched.importers.notes import Notes
from simsched.importers.sources import PathNames
from simsched.scenario.scalars import parse_zone

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class History:
    """`runs` has a row for each finished run, in the source's order: `task`, `scheduled` (NaT if unknown), `start`,
    `end`, `status` (succeeded, failed, killed or other) and, if the source counts them, `attempt`.
    A row that spans several attempts, as in the timing table, has `attempts` and their `run_time` in seconds.

    `left_out` has the other rows: `source`, `row`, `task` and `reason`.
    """

    runs: pd.DataFrame
    left_out: pd.DataFrame
    notes: tuple[str, ...]
    has_statuses: bool


def read_history(
    source: PathNames | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    timezone: str | ZoneInfo = "UTC",
    sheet: str | None = None,
    tasks: Collection[str] = (),
) -> History:
    """Read CSV, XLSX, DataWorks' ListTaskInstances replies, folders of these, or a DataFrame.

    `columns` maps a key to the heading that holds it. `timezone` is that of times with no offset, and of the result.
    Where a run can be named in several ways, such as `task` or `dag.task`, the one among `tasks` is taken.
    """
    from simsched.importers.history.runs import combine, read_runs
    from simsched.importers.history.tables import read_tables

    zone, notes = read_option("timezone", timezone, parse_zone), Notes()
    parts, has_statuses = [], False
    for table in read_tables(source, columns, sheet):
        parts.append(read_runs(table, zone, date_format, notes))
        has_statuses |= any(any(table.columns.get(key, ())) for key in ("status", "exit_code"))
    return History(*combine(parts, tasks), notes.lines(), has_statuses)
