"""While the scheduler is down nothing falls due and nothing starts; afterwards it catches up."""

from collections.abc import Sequence

import simpy

from simsched.engine.clock import CAPACITY, CATCHING_UP, TURNAROUNDS, Process
from simsched.engine.controllers.due import AT_A_TIME
from simsched.engine.core import Core
from simsched.engine.states import MISSED, OUTAGE, OVERDUE, SUSPENDED, WAITING_UPSTREAM
from simsched.scenario import Outage


class Outages:
    def __init__(self, core: Core) -> None:
        self.spans: list[tuple[int, int]] = []  # overlapping outages count as one
        self.suspended: list[int] = []
        self._core = core
        self._under_way, self._since = 0, 0
        self._overdue: list[int] = []
        self._over = core.clock.event()
        core.admission.screens.append(self._keep_back)

    def schedule(self, outage: Outage) -> None:
        if outage.length:
            begin = self._core.plan.instant(outage.at)
            self._core.clock.call(begin, CAPACITY, self._begin)
            self._core.clock.call(begin + outage.length, CAPACITY, self._end)

    def wait_until_up(self) -> Process:
        """For what is to happen with the turnarounds, as soon as the scheduler is up."""
        while self._under_way:
            yield self._over
            yield self._core.clock.alarm(self._core.clock.time, TURNAROUNDS)

    def resume(self, instance: int) -> bool:
        if self._core.state[instance] != SUSPENDED:
            return False
        self._core.admission.fall_due([instance])
        return True

    def _begin(self) -> None:
        if not self._under_way:
            adjoins = self.spans and self.spans[-1][1] == self._core.clock.time
            self._since = self.spans.pop()[0] if adjoins else self._core.clock.time
        self._under_way += 1
        self._core.dispatcher.paused = True

    def _end(self) -> None:
        self._under_way -= 1
        if not self._under_way:
            self.spans.append((self._since, self._core.clock.time))
            self._core.dispatcher.resume()
            over: simpy.Event = self._over
            self._over = self._core.clock.event()
            over.succeed()
            self._core.clock.process(self._catch_up())

    def _keep_back(self, instances: Sequence[int]) -> Sequence[int]:
        if not self._under_way:
            return instances
        core, external = self._core, []
        for instance in instances:
            if core.roster.job(instance).task.external:
                external.append(instance)
            elif core.state[instance] < WAITING_UPSTREAM:
                core.journal.mark(instance, OVERDUE)
                self._overdue.append(instance)
        return external

    def _catch_up(self) -> Process:
        core = self._core
        yield core.clock.alarm(core.clock.time, CATCHING_UP)
        if self._under_way:
            return  # another outage began as this one ended
        overdue, self._overdue = self._overdue, []
        latest = {core.roster.routes[instance].number: instance for instance in overdue}
        for first in range(0, len(overdue), AT_A_TIME):
            for instance in overdue[first : first + AT_A_TIME]:
                if core.state[instance] == OVERDUE:
                    self._settle(instance, is_latest=latest[core.roster.routes[instance].number] == instance)
            yield core.clock.alarm(core.clock.time, CATCHING_UP)

    def _settle(self, instance: int, *, is_latest: bool) -> None:
        core = self._core
        origin = core.roster.job(instance).origin
        if origin.catch_up == "none" or (origin.catch_up == "last" and not is_latest):
            core.admission.end(instance, MISSED, OUTAGE)
        elif core.admission.screened([instance]):
            late_by = core.clock.time - core.roster.scheduled[instance]
            if origin.suspend_after is not None and late_by > origin.suspend_after:
                core.journal.mark(instance, SUSPENDED)
                self.suspended.append(instance)
            else:
                core.admission.fall_due([instance])
