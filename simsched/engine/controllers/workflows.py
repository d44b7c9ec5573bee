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
LIVE = frozenset(range(WAITING_UPSTREAM + 1, SUCCEEDED))  # past its upstream, and not yet ended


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
        route = core.roster.routes[instance]
        if route.job.size == 1:
            return
        if route.job.name not in self._steps:
            self._steps[route.job.name] = steps_of(core.roster.jobs, route.number)
        layout, state = self._steps[route.job.name], core.state
        steps = self._unfinished(instance)
        afresh = instance not in core.lifecycle.reopened
        for step in steps if state[instance + 1] != PLANNED else ():
            if afresh:
                core.admission.reset(step)
                core.lifecycle.renew_retries(step)
            core.admission.lift(step, WORKFLOW)
        if afresh:
            for step in steps:
                self._prepare(step, instance, layout[step - instance])
            core.admission.fall_due(steps)
        self.live[instance] = live = {step for step in steps if state[step] in LIVE}
        if not live:
            core.admission.ripples.append(partial(self._end_if_done, instance))

    def attempt_ended(self, instance: int, outcome: int) -> None:
        live = self.live.pop(instance, None)
        if live is None or outcome == SUCCEEDED:
            return
        for step in self._unfinished(instance):
            self._core.admission.hold(step, WORKFLOW)
        for step in sorted(live):
            self._core.lifecycle.terminate(step, KILLED, WORKFLOW)

    def ended(self, instance: int, status: int, cause: int) -> None:
        core = self._core
        job = core.roster.routes[instance].job
        if cause == FORCE_OK and job.name in self._steps:
            for step in self._unfinished(instance):
                core.admission.lift(step, WORKFLOW)  # no workflow will come for a step that is mended later
        if not job.workflow:
            return
        workflow = instance - job.workflow
        if (live := self.live.get(workflow)) is not None:
            live.discard(instance)
            for distance in self._layout(workflow)[job.workflow].dependants:
                if core.state[workflow + distance] in LIVE:
                    live.add(workflow + distance)
            if not live:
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
        return self._steps[self._core.roster.routes[workflow].job.name]

    def _unfinished(self, workflow: int) -> list[int]:
        state = self._core.state
        return [workflow + step for step in self._layout(workflow) if state[workflow + step] not in ENDED_WELL]

    def _prepare(self, instance: int, workflow: int, step: Step) -> None:
        core = self._core
        for distance, need in step.upstream:
            core.admission.dependencies.link(workflow + distance, instance, need)
        if step.not_before and (time := core.roster.time_on_its_day(instance, step.not_before)) > core.clock.time:
            core.admission.hold(instance, NOT_BEFORE)
            core.clock.call(time, FALLING_DUE, core.admission.lift, instance, NOT_BEFORE)

    def _end_if_done(self, workflow: int) -> None:
        if self.live.get(workflow) == set():
            state = self._core.state
            went_well = NO_FAULT.issuperset([state[workflow + step] for step in self._layout(workflow)])
            self._core.lifecycle.interrupt(workflow, SUCCEEDED if went_well else FAILED)

    def _reopen(self, workflow: int) -> None:
        if self._core.state[workflow] in ENDED_BADLY:
            self._core.lifecycle.revive(workflow, REOPENED)
