"""A workflow starts its steps, and ends when none of them can run any more."""

from functools import partial

from simsched.engine.clock import FALLING_DUE
from simsched.engine.core import Core
from simsched.engine.route import Listener
from simsched.engine.states import (
    ENDED_BADLY,
    ENDED_WELL,
    FAILED,
    FORCE_OK,
    KILLED,
    NOT_BEFORE,
    PLANNED,
    REOPENED,
    SKIPPED,
    SUCCEEDED,
    WAITING_UPSTREAM,
    WORKFLOW,
)
from simsched.plan.jobs import Job
from simsched.plan.steps import Step, steps_of

NO_FAULT = ENDED_WELL | {SKIPPED}


class Workflows(Listener):
    """While a workflow is not running its unfinished steps are held, so a step that is revived waits for it."""

    def __init__(self, core: Core) -> None:
        self.live: dict[int, set[int]] = {}  # for each running workflow, the steps that need no other to go on
        self._core = core
        self._steps: dict[str, dict[int, Step]] = {}

    def concerns(self, job: Job) -> bool:
        return job.size > 1 or job.workflow > 0

    def attempt_began(self, instance: int) -> None:
        core = self._core
        if core.roster.job(instance).size == 1:
            return
        steps = self._unfinished(instance)
        afresh = instance not in core.lifecycle.reopened
        if afresh:
            self._prepare(instance, steps)
        for step in steps:
            core.admission.lift(step, WORKFLOW)
        if afresh:
            core.admission.fall_due(steps)
        self.live[instance] = {step for step in steps if self._is_live(step)}
        if not self.live[instance]:
            core.admission.ripples.append(partial(self._end_if_done, instance))

    def attempt_ended(self, instance: int, outcome: int) -> None:
        core = self._core
        live = self.live.pop(instance, None)
        if live is None or outcome == SUCCEEDED:
            return
        for step in self._unfinished(instance):
            core.admission.hold(step, WORKFLOW)
        for step in sorted(live):
            core.lifecycle.terminate(step, KILLED, WORKFLOW)

    def ended(self, instance: int, status: int, cause: int) -> None:
        core = self._core
        job = core.roster.job(instance)
        if job.size > 1 and cause == FORCE_OK:
            for step in self._unfinished(instance):
                core.admission.lift(step, WORKFLOW)  # no workflow will come for a step that is mended later
        if not job.workflow:
            return
        workflow = instance - job.workflow
        if (live := self.live.get(workflow)) is not None:
            live.discard(instance)
            dependants = (workflow + distance for distance in self._layout(workflow)[job.workflow].dependants)
            live.update(filter(self._is_live, dependants))
            self._end_if_done(workflow)
        elif cause == FORCE_OK:
            self._reopen(workflow)

    def revived(self, instance: int) -> None:
        if distance := self._core.roster.job(instance).workflow:
            if (live := self.live.get(instance - distance)) is not None:
                live.add(instance)
            else:
                self._reopen(instance - distance)

    def _layout(self, workflow: int) -> dict[int, Step]:
        route = self._core.roster.routes[workflow]
        if route.job.name not in self._steps:
            self._steps[route.job.name] = steps_of(self._core.roster.jobs, route.number)
        return self._steps[route.job.name]

    def _unfinished(self, workflow: int) -> list[int]:
        state = self._core.state
        return [
            workflow + distance for distance in self._layout(workflow) if state[workflow + distance] not in ENDED_WELL
        ]

    def _is_live(self, step: int) -> bool:
        return WAITING_UPSTREAM < self._core.state[step] < SUCCEEDED

    def _prepare(self, workflow: int, steps: list[int]) -> None:
        core, layout = self._core, self._layout(workflow)
        for step in steps:
            if core.state[step] != PLANNED:
                core.admission.reset(step)
                core.lifecycle.renew_retries(step)
        for step in steps:
            for distance, need in layout[step - workflow].upstream:
                core.admission.dependencies.link(workflow + distance, step, need)
            if not_before := core.roster.job(step).task.not_before:
                self._hold_until(step, core.roster.time_on_its_day(step, not_before))

    def _hold_until(self, step: int, time: int) -> None:
        core = self._core
        if time > core.clock.time:
            core.admission.hold(step, NOT_BEFORE)
            core.clock.call(time, FALLING_DUE, core.admission.lift, step, NOT_BEFORE)

    def _end_if_done(self, workflow: int) -> None:
        if self.live.get(workflow) == set():
            went_well = all(self._core.state[workflow + distance] in NO_FAULT for distance in self._layout(workflow))
            self._core.lifecycle.interrupt(workflow, SUCCEEDED if went_well else FAILED)

    def _reopen(self, workflow: int) -> None:
        if self._core.state[workflow] in ENDED_BADLY:
            self._core.lifecycle.revive(workflow, REOPENED)
