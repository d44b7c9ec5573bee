"""The figures of each instance, as arrays: what the timing table shows, and what studies read."""

from functools import cached_property

import numpy as np

from simsched.engine import states
from simsched.engine.states import BLOCKED, DRY_RUN, RUNNING, SUCCEEDED, WAITING_SLOT, WAITING_SYNC, WAITING_UPSTREAM
from simsched.plan import instances as fates
from simsched.plan.arrays import Flags, Ints, begins_group
from simsched.plan.deadlines import deadlines_of
from simsched.results.history import NEVER, History

VERDICTS = (None, "met", "at_risk", "late", "unfinished")
NO_DEADLINE, MET, AT_RISK, LATE, UNFINISHED = range(len(VERDICTS))


class Outcomes:
    """Every array has an entry for each instance number, padding included; `history.reported` picks the horizon's.

    Times are milliseconds since the epoch, spans are milliseconds, and NEVER stands for a missing one.
    """

    def __init__(self, history: History) -> None:
        self.history, self.status = history, history.status

    @cached_property
    def end(self) -> Ints:
        end = np.full(len(self.status), NEVER)
        ended = (self.status >= SUCCEEDED) & (self.status != BLOCKED)
        end[ended] = self.history.time[self.history.starts[1:][ended] - 1]
        return end

    @cached_property
    def start(self) -> Ints:
        return self._first(self.history.state == RUNNING, self.history.state == DRY_RUN)

    @cached_property
    def ready(self) -> Ints:
        history = self.history
        return self._first(self._queued, history.state == DRY_RUN, history.cause == states.FROZEN)

    @cached_property
    def attempts(self) -> Ints:
        history = self.history
        own_starts = (history.state == RUNNING) & (history.cause != states.REOPENED)
        return np.bincount(history.instance[own_starts], minlength=len(self.status))

    @cached_property
    def upstream_wait(self) -> Ints:
        known = (self.ready != NEVER) | (self.end != NEVER)
        return self._time_in(self.history.state == WAITING_UPSTREAM, known)

    @cached_property
    def resource_wait(self) -> Ints:
        """For syncs, `max_parallel` and slots, over all attempts."""
        return self._time_in(self._queued, (self.start != NEVER) | ((self.ready != NEVER) & (self.end != NEVER)))

    @cached_property
    def run_time(self) -> Ints:
        """Over all attempts."""
        return self._time_in(self.history.state == RUNNING, (self.start != NEVER) & (self.end != NEVER))

    @cached_property
    def ended_well(self) -> Flags:
        return (self.status >= SUCCEEDED) & (self.status <= states.INACTIVE)

    @cached_property
    def deadline(self) -> Ints:
        """An instance that was not meant to run, such as a monthly task's on an off day, owes nothing."""
        history = self.history
        meant_to_run = ~np.isin(history.instances.fate, [fates.DRY_RUN, fates.INACTIVE]) | (self.attempts > 0)
        owing, deadlines = deadlines_of(history.jobs, history.instances, meant_to_run, history.scenario.timezone)
        deadline = np.full(len(self.status), NEVER)
        deadline[owing] = deadlines
        return deadline

    @cached_property
    def late_by(self) -> Ints:
        """0 if it was in time."""
        late_by = np.full(len(self.status), NEVER)
        known = (self.deadline != NEVER) & self.ended_well
        late_by[known] = np.maximum(self.end[known] - self.deadline[known], 0)
        return late_by

    @cached_property
    def verdict(self) -> Ints:
        """On its deadline: LATE and UNFINISHED both miss it."""
        verdict = np.full(len(self.status), NO_DEADLINE, np.uint8)
        owing = np.flatnonzero(self.deadline != NEVER)
        if len(owing):
            margin = np.array([job.task.margin for job in self.history.jobs])[self.history.instances.job[owing]]
            end, deadline = self.end[owing], self.deadline[owing]
            cases = [~self.ended_well[owing], end > deadline, end > deadline - margin]
            verdict[owing] = np.select(cases, [UNFINISHED, LATE, AT_RISK], MET)
        return verdict

    @property
    def _queued(self) -> Flags:
        return (self.history.state >= WAITING_SYNC) & (self.history.state <= WAITING_SLOT)

    def _first(self, *kinds: Flags) -> Ints:
        """The time of each instance's first row of any of these kinds."""
        rows = np.flatnonzero(np.logical_or.reduce(kinds))
        rows = rows[begins_group(self.history.instance[rows])]
        first = np.full(len(self.status), NEVER)
        first[self.history.instance[rows]] = self.history.time[rows]
        return first

    def _time_in(self, kind: Flags, known: Flags) -> Ints:
        rows = np.flatnonzero(kind)
        total = np.bincount(self.history.instance[rows], self.history.lasted(rows), len(self.status))
        return np.where(known, total.astype(np.int64), NEVER)
