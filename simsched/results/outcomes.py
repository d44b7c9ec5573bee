"""The figures of each instance, as arrays: what the timing table shows, and what studies read."""

from functools import cached_property

import numpy as np

from simsched.engine.states import INACTIVE, SUCCEEDED
from simsched.plan import instances as fates
from simsched.plan.arrays import Flags, Ints
from simsched.plan.deadlines import deadlines_of
from simsched.results.figures import Figures, figures_of
from simsched.results.history import NEVER, History

VERDICTS = (None, "met", "at_risk", "late", "unfinished")
NO_DEADLINE, MET, AT_RISK, LATE, UNFINISHED = range(len(VERDICTS))


class Outcomes:
    """Every array has an entry for each of the instances given; by default for each number, padding included.

    Times are milliseconds since the epoch, spans are milliseconds, and NEVER stands for a missing one.
    """

    def __init__(self, history: History, instances: Ints | None = None) -> None:
        self.history = history
        self._instances = np.arange(len(history.status), dtype=np.int32) if instances is None else instances
        self.status = history.status[self._instances]

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.history, self._instances)

    @property
    def ready(self) -> Ints:
        return self.figures.ready

    @property
    def start(self) -> Ints:
        return self.figures.start

    @property
    def attempts(self) -> Ints:
        return self.figures.attempts

    @property
    def upstream_wait(self) -> Ints:
        return self.figures.upstream_wait

    @property
    def resource_wait(self) -> Ints:
        return self.figures.resource_wait

    @property
    def run_time(self) -> Ints:
        return self.figures.run_time

    @property
    def end(self) -> Ints:
        return self.figures.end

    @cached_property
    def ended_well(self) -> Flags:
        return (self.status >= SUCCEEDED) & (self.status <= INACTIVE)

    @cached_property
    def deadline(self) -> Ints:
        """An instance that was not meant to run, such as a monthly task's on an off day, owes nothing."""
        history, instances = self.history, self._instances
        fate = history.instances.fate[instances]
        owing = np.array([job.task.deadline is not None for job in history.jobs], np.bool_)[self._job]
        owing &= ((fate != fates.DRY_RUN) & (fate != fates.INACTIVE)) | (self.attempts > 0)
        deadline = np.full(len(instances), NEVER)
        if owing.any():
            deadline[owing] = deadlines_of(
                history.jobs, history.instances.take(instances[owing]), history.scenario.timezone
            )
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
            margin = np.array([job.task.margin for job in self.history.jobs])[self._job[owing]]
            end, deadline = self.end[owing], self.deadline[owing]
            cases = [~self.ended_well[owing], end > deadline, end > deadline - margin]
            verdict[owing] = np.select(cases, [UNFINISHED, LATE, AT_RISK], MET)
        return verdict

    @property
    def _job(self) -> Ints:
        return self.history.instances.job[self._instances]
