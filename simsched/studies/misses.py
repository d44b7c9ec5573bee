"""A run's missed deadlines: which of them a failure caused, and which tasks lie on their critical paths."""

from collections import Counter
from functools import cached_property

import numpy as np

from simsched.engine.states import ENDED_BADLY, RUNNING, WAITING_RETRY
from simsched.plan.arrays import Ints
from simsched.results.delays import NO_ROW, Delays
from simsched.results.outcomes import LATE
from simsched.results.tables import Tables

SETBACKS = ENDED_BADLY | {WAITING_RETRY}


class Misses:
    """Paths that meet run on together, so each is followed only as far as it is new. A set of tasks is a bit mask."""

    def __init__(self, run: Tables, instances: Ints, deadlines: Ints) -> None:
        self._run, self._history, self.instances, self._deadlines = run, run.history, instances, deadlines
        self._behind_row = {NO_ROW: (0, 0)}  # the tasks on the path to it, and the time lost there to failures
        self._behind_stuck: dict[int, int] = {}

    @classmethod
    def of(cls, run: Tables) -> "Misses":
        """By the run's own deadlines."""
        missed = run.history.reported[run.outcomes.verdict[run.history.reported] >= LATE]
        return cls(run, missed, run.outcomes.deadline[missed])

    @cached_property
    def by_failure(self) -> Ints:
        """A failed or killed instance stopped them, or failed attempts cost their path as much as they are late."""
        if not len(self.instances) or not np.isin(self._history.state, list(SETBACKS)).any():
            return self.instances[:0]
        return self.instances[list(map(self._is_by_failure, self.instances.tolist(), self._deadlines.tolist()))]

    def critical_tasks(self) -> Ints:
        """For each task, on how many of the misses' paths it lies, their own included."""
        size, ended_well = len(self._history.plan.order), self._run.outcomes.ended_well
        paths = Counter(self._path(one)[0] if ended_well[one] else self._stuck(one) for one in self.instances.tolist())
        counts = np.zeros(size, np.int32)
        for tasks, misses in paths.items():
            bits = np.frombuffer(tasks.to_bytes(size // 8 + 1, "little"), np.uint8)
            counts += np.unpackbits(bits, count=size, bitorder="little") * np.int32(misses)
        return counts

    @cached_property
    def _delays(self) -> Delays:
        return Delays(self._history)

    def _is_by_failure(self, instance: int, deadline: int) -> bool:
        outcomes = self._run.outcomes
        if outcomes.ended_well[instance]:
            return self._path(instance)[1] >= int(outcomes.end[instance]) - deadline
        return int(outcomes.status[self._delays.blockage.root.get(instance, instance)]) in ENDED_BADLY

    def _path(self, instance: int) -> tuple[int, int]:
        history, fresh, row = self._history, [], self._delays.last_row(instance)
        while row not in self._behind_row:
            fresh.append(row)
            row = self._delays.cause_of(row)
        tasks, lost = self._behind_row[row]
        for cause, effect in zip([row, *reversed(fresh)], reversed(fresh), strict=False):
            tasks = self._with(tasks, history.instance.item(effect))
            if cause != NO_ROW:
                was, became = history.state.item(cause), history.state.item(effect)
                if was in SETBACKS or (was == RUNNING and became in SETBACKS):
                    lost += history.time.item(effect) - history.time.item(cause)
            self._behind_row[effect] = tasks, lost
        return tasks, lost

    def _stuck(self, instance: int) -> int:
        """The path of one that never ended well goes back to the instance at the root of the trouble."""
        blockage, fresh = self._delays.blockage, []
        root = blockage.root.get(instance, instance)
        self._behind_stuck[root] = self._with(0, root)
        while instance not in self._behind_stuck:
            fresh.append(instance)
            instance = blockage.held_by[instance]
        tasks = self._behind_stuck[instance]
        for one in reversed(fresh):
            tasks = self._behind_stuck[one] = self._with(tasks, one)
        return tasks

    def _with(self, tasks: int, instance: int) -> int:
        bit = 1 << self._history.task.item(instance)
        return tasks if tasks & bit else tasks | bit
