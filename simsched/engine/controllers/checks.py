"""Watches how runs go: runtime limits, result checks, and the tasks that these start."""

import numpy as np

from simsched.engine import states
from simsched.engine.clock import OVERRUNS
from simsched.engine.core import Core
from simsched.engine.route import Listener
from simsched.engine.states import FAILED, KILLED, MAX_RUNTIME, NO_CAUSE, SLOTS_LOST, STATE_NAMES
from simsched.plan.jobs import UNSCHEDULED, Job
from simsched.plan.timeline import is_valid
from simsched.plan.zones import day_of
from simsched.scenario import DayClock, MaxRuntime, Percent, Task

NEVER_CHECKED = frozenset({states.INACTIVE, states.DRY_RUN, states.WITHDRAWN})


class Checks(Listener):
    def __init__(self, core: Core) -> None:
        self._core = core
        self._began: dict[int, tuple[int, object]] = {}  # each running attempt's start, and a token to know it by
        self._jobs: dict[str, int] = {}

    def concerns(self, job: Job) -> bool:
        task = job.task
        return bool(task.max_runtime or task.min_runtime or task.result_check)

    def attempt_began(self, instance: int) -> None:
        core, token = self._core, object()
        self._began[instance] = core.clock.time, token
        if maximum := core.roster.job(instance).task.max_runtime:
            core.clock.call(self._limit(instance, maximum), OVERRUNS, self._overrun, instance, maximum, token)

    def attempt_ended(self, instance: int, outcome: int) -> None:
        core = self._core
        task, (began, _) = core.roster.job(instance).task, self._began.pop(instance)
        if task.min_runtime and core.clock.time - began < _length(task.min_runtime.limit, task):
            self._start(task.min_runtime.run, instance)
        check = task.result_check
        if check and check.each_attempt and outcome == FAILED and instance not in core.lifecycle.orphans:
            self._start(check.run, instance)

    def ended(self, instance: int, status: int, cause: int) -> None:
        core = self._core
        task = core.roster.job(instance).task
        if (check := task.result_check) and status not in NEVER_CHECKED and instance not in core.lifecycle.orphans:
            told_already = check.each_attempt and status == FAILED and cause in (NO_CAUSE, SLOTS_LOST)
            if STATE_NAMES[status] not in check.expect and not told_already:
                self._start(check.run, instance)

    def _limit(self, instance: int, maximum: MaxRuntime) -> int:
        core, limit = self._core, maximum.limit
        if isinstance(limit, DayClock):
            return core.roster.time_on_its_day(instance, limit)
        return core.clock.time + _length(limit, core.roster.job(instance).task)

    def _overrun(self, instance: int, maximum: MaxRuntime, token: object) -> None:
        if self._began.get(instance, (0, None))[1] is token:
            self._start(maximum.run, instance)
            if maximum.kill and instance not in self._core.lifecycle.assured:
                self._core.lifecycle.interrupt(instance, KILLED, MAX_RUNTIME)

    def _start(self, name: str | None, by: int) -> None:
        if name is None:
            return
        core = self._core
        task, date = core.scenario.tasks[name], day_of(core.clock.time, core.scenario.timezone)
        if not is_valid(np.array([date]), task)[0]:
            return
        if name not in self._jobs:
            self._jobs[name] = core.roster.new_job(name, task, UNSCHEDULED)
        instance = core.admission.add(self._jobs[name], core.clock.time, date)
        core.roster.started_by[instance] = by
        core.admission.fall_due([instance])


def _length(limit: int | Percent, task: Task) -> int:
    """A percentage is of the task's own mean duration, which `changes` do not scale."""
    if isinstance(limit, int):
        return limit
    assert task.duration is not None
    return round((task.duration if isinstance(task.duration, int) else task.duration.mean) * (1 + limit.fraction))
