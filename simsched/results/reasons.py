"""The timing table's `reason`: what last held an instance up, or why it did not run."""

import numpy as np
import pandas as pd

from simsched.engine import Trace, states
from simsched.engine.states import BLOCKED, NOBODY, RUNNING, WAITING_TIME, WAITING_UPSTREAM
from simsched.plan.arrays import Ints, begins_group
from simsched.plan.jobs import Job
from simsched.results.blockage import Blockage
from simsched.results.columns import worded
from simsched.results.history import History
from simsched.results.wording import CAUSES, awaited, detail

NOTHING, ROW, AFTER_OUTAGE, STARTED, OWN_BLOCKAGE, SHARED_BLOCKAGE = range(6)


def reasons(history: History, blockage: Blockage) -> pd.api.extensions.ExtensionArray:
    """For the reported instances. Those held up alike share one sentence, so few have to be written."""
    instances = history.reported
    row = _telling_rows(history)[instances]
    state, cause = history.state[row], history.cause[row]
    by = history.by(np.minimum(row + (state == WAITING_UPSTREAM), len(history.state) - 1))
    names_another = (by != NOBODY) & ((state == WAITING_UPSTREAM) | (cause == states.UPSTREAM))
    # A sentence depends on the row's state and cause, on its subject, and on one job or instance.
    kind = np.where(row < 0, NOTHING, ROW)
    about = np.where(names_another, history.instances.job[by] + len(history.jobs), history.instances.job[instances])

    if history.trace.outages:
        outage_ends = [end for _, end in history.trace.outages]
        kind[(kind == ROW) & np.isin(state, list(states.QUEUED)) & np.isin(history.until(row), outage_ends)] = (
            AFTER_OUTAGE
        )
    if started_by := history.trace.started_by:
        started = np.flatnonzero((kind == NOTHING) & np.isin(instances, list(started_by)))
        kind[started], about[started] = STARTED, history.instances.job[[started_by[one] for one in instances[started]]]
    blocked = np.flatnonzero(history.status[instances] == BLOCKED)
    about[blocked] = [blockage.root[instance] for instance in instances[blocked].tolist()]
    kind[blocked] = np.where(about[blocked] == instances[blocked], OWN_BLOCKAGE, SHARED_BLOCKAGE)

    def words_for(k: int) -> str | None:
        instance = int(instances[k])
        if kind[k] == ROW:
            other = history.job_of(by[k]) if names_another[k] else None
            return _held_up(int(state[k]), int(cause[k]), history.job_of(instance), history.subject(row[k]), other)
        if kind[k] == STARTED:
            return f"started by a check on {history.jobs[about[k]].name}"
        return "the scheduler was down" if kind[k] == AFTER_OUTAGE else blockage.reason(instance) if kind[k] else None

    keys = ((subject_codes(history.trace, history.record[row]) << 31 | about) << 10 | state_codes(state, cause)) << 3
    return worded(np.where(kind == NOTHING, 0, keys | kind), words_for)


def state_codes(state: Ints, cause: Ints) -> Ints:
    """A state and its cause as one number of ten bits."""
    return state.astype(np.int64) << 5 | cause


def subject_codes(trace: Trace, records: Ints) -> Ints:
    """A number for each record's subject, 0 if it has none."""
    if not trace.subjects:
        return np.zeros(len(records), np.int64)
    codes = np.zeros(len(trace.records), np.int32)
    codes[list(trace.subjects)] = pd.factorize(np.array(list(trace.subjects.values()), object))[0] + 1
    return codes[records].astype(np.int64)


def _telling_rows(history: History) -> Ints:
    """Each instance's last row that is a delay, an intervention or an end other than a plain one; else -1."""
    state, cause, instance = history.state, history.cause, history.instance
    telling = (cause != states.NO_CAUSE) & (cause != states.RETRY) & (state != RUNNING)
    telling |= (state > states.INACTIVE) | (state == states.WAITING_RETRY) | (state == states.SUSPENDED)
    waits = (state > WAITING_TIME) & (state < RUNNING)
    telling[:-1] |= waits[:-1] & (history.time[1:] > history.time[:-1])
    rows = np.flatnonzero(telling)
    rows = rows[np.roll(begins_group(instance[rows]), -1)]
    last = np.full(len(history.status), -1)
    last[instance[rows]] = rows
    dry = np.flatnonzero((last < 0) & (history.status == states.DRY_RUN))
    last[dry] = history.starts[dry + 1] - 1
    return last


def _held_up(state: int, cause: int, job: Job, subject: str | None, other: Job | None) -> str | None:
    if state == WAITING_UPSTREAM:
        return f"waited for {other.name if other else 'its upstream'}"
    if state in states.QUEUED:
        return CAUSES[cause] if cause else f"waited for {awaited(state, job, subject)}"
    return CAUSES[states.RETRY] if state == states.WAITING_RETRY else detail(state, cause, job, subject, other)
