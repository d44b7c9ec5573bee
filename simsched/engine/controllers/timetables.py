"""Switches schedulix's timetables on and off, and breaks them when their task's definition is faulty."""

from collections.abc import Sequence
from typing import NamedTuple

from simsched.engine.clock import CAPACITY, FALLING_DUE, Process
from simsched.engine.core import Core
from simsched.engine.states import BROKEN, FAILED, WAITING_UPSTREAM
from simsched.plan.jobs import on_timetable
from simsched.plan.upcoming import times_between
from simsched.scenario import DefinitionCommand, Timetable, TimetableCommand

Key = tuple[str, str]  # a task and one of its timetables


class Switch(NamedTuple):
    active: bool
    broken: bool = False


class Timetables:
    def __init__(self, core: Core) -> None:
        self.at_horizons_end: dict[Key, Switch] = {}  # those that were ever switched
        self._core = core
        self._switches: dict[Key, Switch] = {}
        self._faulty: set[str] = set()
        self._woken: set[Key] = set()
        core.admission.screens.append(self._screen)
        core.clock.call(core.plan.horizon.end, CAPACITY, lambda: self.at_horizons_end.update(self._switches))

    def switch(self, command: TimetableCommand) -> bool:
        for timetable in self._core.scenario.tasks[command.task].timetables:
            if command.timetable not in (None, timetable.name):
                continue
            key = (command.task, timetable.name)
            if command.do == "deactivate":
                self._switches[key] = self._switches.get(key, Switch(False))._replace(active=False)
                continue
            self._switches[key] = Switch(active=True)
            if not timetable.active and key not in self._woken:
                self._woken.add(key)
                self._core.clock.process(self._fire_unplanned(command.task, timetable))
        return True

    def break_or_repair(self, command: DefinitionCommand) -> bool:
        (self._faulty.add if command.do == "break" else self._faulty.discard)(command.task)
        return True

    def _screen(self, instances: Sequence[int]) -> Sequence[int]:
        return list(filter(self._may_fire, instances)) if self._switches or self._faulty else instances

    def _may_fire(self, instance: int) -> bool:
        core = self._core
        job = core.roster.job(instance)
        if job.origin.timetable is None or core.state[instance] >= WAITING_UPSTREAM:
            return True
        key = (job.name, job.origin.timetable.name)
        if key in self._switches and not self._switches[key].active:
            core.admission.withdraw(instance)
            return False
        if job.name in self._faulty and not core.dispatcher.paused:  # a scheduler that is down notices nothing
            self._switches[key] = Switch(active=False, broken=True)
            core.admission.end(instance, FAILED, BROKEN)
            return False
        return True

    def _fire_unplanned(self, name: str, timetable: Timetable) -> Process:
        """A timetable that the file has inactive is not in the plan, so its instances are added one by one."""
        core, task = self._core, self._core.scenario.tasks[name]
        job = core.roster.new_job(name, task, on_timetable(core.scenario, task, timetable))
        times, dates = times_between(core.plan, task, timetable, core.plan.simulated.begin, core.plan.simulated.end)
        to_come = times + task.shift >= core.clock.time
        for time, date in zip(times[to_come].tolist(), dates[to_come].tolist(), strict=True):
            yield core.clock.alarm(time + task.shift, FALLING_DUE)
            if self._switches[name, timetable.name].active:
                core.admission.fall_due(core.admission.screened([core.admission.add(job, time, date)]))
