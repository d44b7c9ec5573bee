"""A history's sources as tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from simsched.importers.dataworks.records import looks_like_json, read_documents
from simsched.importers.sources import LARGEST_TABLE, PathNames, as_paths, find_files, read_bytes
from simsched.importers.tables import Layout, Table, parse_table, read_table
from simsched.scenario.errors import InputError

MOST_RUNS = 10_000_000

# Airflow's `execution_date` and `logical_date` are left alone: they name the start of a run's data, not its due time.
RUNS = Layout(
    "a history",
    {
        "task": ("task name", "job name", "job", "name", "task id"),
        "workflow": ("dag id", "workflow name"),
        "scheduled": ("scheduled time", "scheduled at", "trigger time", "run after", "data interval end"),
        "start": ("start time", "started", "started at", "started time", "start date", "actual start"),
        "end": ("end time", "ended", "ended at", "finished", "finished at", "finished time", "finish", "end date"),
        "status": ("state", "result"),
        "exit_code": ("return code",),
        "attempt": ("try number",),  # a `run number` mostly counts all of a job's runs
        "attempts": (),
        "run_time": (),
    },
    required=("task", "start", "end"),
    most_rows=MOST_RUNS,
)
_INSTANCE_FIELDS = {
    "task": "TaskName",
    "workflow": "WorkflowName",
    "scheduled": "TriggerTime",
    "start": "StartedTime",
    "end": "FinishedTime",
    "status": "Status",
    "attempt": "RunNumber",
}


def read_tables(
    source: PathNames | pd.DataFrame, columns: Mapping[str, str] | None, sheet: str | None
) -> Iterator[Table]:
    if isinstance(source, pd.DataFrame):
        yield read_table(source, RUNS, columns, sheet)
        return
    for file in find_files(as_paths(source), (".csv", ".tsv", ".xlsx", ".json")):
        content = read_bytes(file, LARGEST_TABLE)
        if looks_like_json(content):
            yield _instances(content, file)
        else:
            yield parse_table(content, file, RUNS, columns, sheet)


def _instances(content: bytes, file: Path) -> Table:
    """DataWorks' replies to ListTaskInstances, where a row is an instance's place in the file."""
    pages = [document.child("PagingInfo") for document in read_documents(content, file)]
    if not any("TaskInstances" in page for page in pages):
        raise InputError(f"{file}: not a reply to ListTaskInstances, which has PagingInfo.TaskInstances")
    cells: dict[str, list[str]] = {key: [] for key in _INSTANCE_FIELDS}
    for instance in (each for page in pages for each in page.children("TaskInstances")):
        row = {key: instance.text(field) for key, field in _INSTANCE_FIELDS.items()}
        # A dry run reports success and a frozen instance failure, though neither ran.
        if (mode := instance.text("TriggerRecurrence").lower()) in ("skip", "pause"):
            row["status"] = "dry_run" if mode == "skip" else "frozen"
        for key, text in row.items():
            cells[key].append(text)
    return Table(str(file), range(1, len(cells["task"]) + 1), cells, _INSTANCE_FIELDS)
