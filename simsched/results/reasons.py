"""The timing table's `reason`: what last held an instance up, or why it did not run."""

import numpy as np
import pandas as pd

from simsched.engine import Trace, states
from simsched.engine.states import BLOCKED, NOBODY, QUEUED, WAITING_UPSTREAM
from simsched.plan.arrays import Ints
from simsched.plan.jobs import Job
from simsched.results.blockage import Blockage
from simsched.results.columns import worded
from simsched.results.history import NEVER, History
from simsched.results.wording import CAUSES, awaited, detail

NOTHING, OWN_ROW, ABOUT_ANOTHER, AFTER_OUTAGE, STARTED, STUCK, BLOCKED_BY = range(7)


def reasons(history: History, telling_row: Ints, blockage: Blockage) -> pd.api.extensions.ExtensionArray:
    """For the reported instances. A sentence depends on few things, so those held up alike share one."""
    trace, jobs, instances = history.trace, history.jobs, history.reported
    kind, row = np.where(telling_row == NEVER, NOTHING, OWN_ROW).astype(np.uint8), np.maximum(telling_row, 0)
    record = history.record[row]
    state, cause = (trace.records[field][record] * (kind != NOTHING) for field in ("state", "cause"))
    by = history.by(row + (state == WAITING_UPSTREAM))
    kind[(by != NOBODY) & ((state == WAITING_UPSTREAM) | (cause == states.UPSTREAM))] = ABOUT_ANOTHER
    job = history.instances.job[np.where(kind == ABOUT_ANOTHER, by, instances)]
    about = np.where(kind == OWN_ROW, _first_alike(jobs)[job], job * (kind != NOTHING))

    if trace.outages:
        queued = np.flatnonzero(np.isin(state, list(QUEUED)))
        kind[queued[np.isin(history.until(row[queued]), [end for _, end in trace.outages])]] = AFTER_OUTAGE
    if trace.started_by:
        started = np.flatnonzero((kind == NOTHING) & np.isin(instances, list(trace.started_by)))
        starters = [trace.started_by[instance] for instance in instances[started].tolist()]
        kind[started], about[started] = STARTED, history.instances.job[starters]
    blocked = np.flatnonzero(state == BLOCKED)
    about[blocked] = [blockage.root[instance] for instance in instances[blocked].tolist()]
    kind[blocked] = np.where(about[blocked] == instances[blocked], STUCK, BLOCKED_BY)

    def words(kind: int, state: int, cause: int, about: int, record: int, instance: int) -> str | None:
        if kind in (OWN_ROW, ABOUT_ANOTHER):
            return _held_up(state, cause, jobs[about], trace.subjects.get(record), kind == ABOUT_ANOTHER)
        if kind == STARTED:
            return f"started by a check on {jobs[about].name}"
        if kind == AFTER_OUTAGE:
            return "the scheduler was down"
        return None if kind == NOTHING else blockage.reason(instance)

    return worded(
        wording_keys(trace, record, about, state, cause) << 3 | kind,
        words,
        kind,
        state,
        cause,
        about,
        record,
        instances,
    )


def wording_keys(trace: Trace, records: Ints, about: Ints, state: Ints, cause: Ints) -> Ints:
    """One number for a record's subject, what it is about, its state and its cause."""
    keys = trace.subjects.numbers(records).astype(np.int64)
    for part, bits in ((about, 31), (state, 5), (cause, 5)):
        keys <<= bits
        keys |= part
    return keys


def _first_alike(jobs: list[Job]) -> Ints:
    """For each job, the first of those whose waits and endings read the same."""
    first: dict[object, int] = {}
    alike = ((*job.task.pool.items(), job.task.max_parallel, job.size > 1) for job in jobs)
    return np.array([first.setdefault(key, number) for number, key in enumerate(alike)], np.int32)


def _held_up(state: int, cause: int, job: Job, subject: str | None, is_anothers: bool) -> str | None:
    if state == WAITING_UPSTREAM:
        return f"waited for {job.name if is_anothers else 'its upstream'}"
    if state in QUEUED:
        return CAUSES[cause] if cause else f"waited for {awaited(state, job, subject)}"
    if state == states.WAITING_RETRY:
        return CAUSES[states.RETRY]
    return detail(state, cause, job, subject, job if is_anothers else None)
