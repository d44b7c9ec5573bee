"""Sums up each instance's rows: when it was ready and started, and how long it waited and ran."""

from typing import NamedTuple

import numpy as np

from simsched.engine import states
from simsched.engine.states import BLOCKED, DRY_RUN, RUNNING, SUCCEEDED, WAITING_SLOT, WAITING_SYNC
from simsched.plan.arrays import Flags, Ints, begins_group, ranges, slices
from simsched.results.history import NEVER, History

AT_A_TIME = 1 << 13


class Figures(NamedTuple):
    """NEVER stands for what an instance did not come to."""

    ready: Ints
    start: Ints
    end: Ints
    attempts: Ints
    upstream_wait: Ints
    resource_wait: Ints  # for syncs, `max_parallel` and slots, over all attempts
    run_time: Ints  # over all attempts
    telling_row: Ints  # its last delay, intervention or end other than a plain one


def figures_of(history: History, instances: Ints) -> Figures:
    figures = Figures._make(np.empty(len(instances), np.int64) for _ in Figures._fields)
    for some in slices(len(instances), AT_A_TIME):
        for column, values in zip(figures, _sum_up(history, instances[some]), strict=True):
            column[some] = values
    return figures


def _sum_up(history: History, instances: Ints) -> Figures:
    count, sizes = len(instances), history.starts[instances + 1] - history.starts[instances]
    rows, owner = ranges(history.starts[instances], sizes), np.repeat(np.arange(count), sizes)
    records = history.at(rows)
    time, state, cause = (records[field].copy() for field in ("time", "state", "cause"))
    is_last = np.roll(begins_group(owner), -1)
    lasted = np.where(is_last | np.roll(state == BLOCKED, -1), 0, np.roll(time, -1) - time)

    def pick(kind: Flags, values: Ints, *, last: bool = False) -> Ints:
        found = np.flatnonzero(kind)
        found = found[np.roll(begins_group(owner[found]), -last)]
        picked = np.full(count, NEVER)
        picked[owner[found]] = values[found]
        return picked

    def time_in(kind: Flags, known: Flags) -> Ints:
        return np.where(known, np.bincount(owner, lasted * kind, count).astype(np.int64), NEVER)

    queued, running, dry = (state >= WAITING_SYNC) & (state <= WAITING_SLOT), state == RUNNING, state == DRY_RUN
    ready, start = pick(queued | dry | (cause == states.FROZEN), time), pick(running | dry, time)
    end = pick(is_last & (state >= SUCCEEDED) & (state != BLOCKED), time)
    was_ready, started, ended = ready != NEVER, start != NEVER, end != NEVER

    telling = (lasted > 0) & (state > states.WAITING_TIME) & (state < RUNNING)
    telling |= (cause != states.NO_CAUSE) & (cause != states.RETRY) & ~running
    telling |= (state > states.INACTIVE) | (state == states.WAITING_RETRY) | (state == states.SUSPENDED)
    telling_row = pick(telling, rows, last=True)
    return Figures(
        ready=ready,
        start=start,
        end=end,
        attempts=np.bincount(owner[running & (cause != states.REOPENED)], minlength=count),
        upstream_wait=time_in(state == states.WAITING_UPSTREAM, was_ready | ended),
        resource_wait=time_in(queued, started | (was_ready & ended)),
        run_time=time_in(running, started & ended),
        telling_row=np.where(telling_row == NEVER, pick(dry, rows), telling_row),
    )
