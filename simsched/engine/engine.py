"""Plays a plan, instant by instant."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from simsched.engine.blocking import mark_blocked
from simsched.engine.clock import COMMANDS, FALLING_DUE
from simsched.engine.controllers.capacity import Capacity
from simsched.engine.controllers.checks import Checks
from simsched.engine.controllers.due import fall_due_in_turn
from simsched.engine.controllers.operator import Operator
from simsched.engine.controllers.outages import Outages
from simsched.engine.controllers.repairs import Repairs
from simsched.engine.controllers.schedule_objects import ScheduleObjects
from simsched.engine.controllers.timetables import Timetables
from simsched.engine.controllers.workflows import Workflows
from simsched.engine.core import Core
from simsched.engine.journal import RECORD
from simsched.engine.trace import Trace
from simsched.engine.variation import Variation
from simsched.plan import Plan
from simsched.plan.aims import check_aims
from simsched.scenario import DAY, DefinitionCommand, Event, InstanceCommand, Outage, Resize, TimetableCommand
from simsched.scenario.collector import collector_paused

PATIENCE = 400 * DAY  # how long queued work waits for a pool's window, with nothing else happening


class Engine:
    @collector_paused()
    def __init__(self, plan: Plan, variation: Variation | None = None) -> None:
        check_aims(plan, plan.scenario.events)
        self.core = core = Core(plan, variation or Variation())
        self._timetables = Timetables(core)  # before outages: a time that is switched off is never caught up
        self._outages = Outages(core)
        self._capacity = Capacity(core)
        self._workflows = Workflows(core)
        self._schedule_objects = ScheduleObjects(core, self._outages)
        self.periods = self._schedule_objects.periods
        self._operator = Operator(core, self._outages)
        self._submitted = 0
        self._idle_events: dict[int, Event] = {}
        core.connect(Checks(core), Repairs(core), self._workflows, self._schedule_objects)
        self._schedule_objects.start()
        core.clock.process(fall_due_in_turn(core))
        core.clock.alarm(plan.simulated.end, FALLING_DUE)  # windows and periods are followed at least so far
        for event in plan.scenario.events:
            self.submit(event)

    def submit(self, event: Event) -> None:
        """Take an event from the file, or one sent between two instants."""
        if isinstance(event, Outage):
            self._outages.schedule(event)
        else:
            self.core.clock.call(self.core.plan.instant(event.at), COMMANDS, self._apply, event, self._submitted)
        self._submitted += 1

    def next_instant(self) -> int | None:
        """When the next thing happens; None if nothing more can."""
        clock = self.core.clock
        if len(clock.agenda) > clock.routine or (clock.agenda and self._hopes_for_window()):
            return int(clock.agenda[0][0])
        return None

    def play(self) -> Iterator[bool]:
        """Do a little at a time, and each time yield whether an instant has just been settled in full.

        All the events of an instant come first, then the ends that take no time, then syncs, and last slots.
        A run of no length ends in the same instant, and the round repeats.
        """
        core = self.core
        clock, dispatcher, syncs = core.clock, core.dispatcher, core.syncs
        agenda, ripples, turns = clock.agenda, core.admission.ripples, syncs.turns
        stirred, heads = dispatcher.stirred, dispatcher.heads
        while len(agenda) > clock.routine or self.next_instant() is not None:
            clock.time = now = agenda[0][0]
            clock.step()
            while agenda and agenda[0][0] == now:
                yield False
                clock.step()
            while True:
                if ripples:
                    ripples.popleft()()
                elif turns and not dispatcher.paused:
                    syncs.take_turn()
                elif stirred or heads:
                    dispatcher.hand_out()
                else:
                    break
                yield False
            yield not agenda or agenda[0][0] != now

    def close(self) -> Trace:
        trace = self.conclude()
        self.discard()
        return trace

    def conclude(self) -> Trace:
        """Call once nothing more can happen."""
        core = self.core
        if len(core.journal):
            core.clock.time = core.journal.record(len(core.journal) - 1)[0]
        mark_blocked(core, self._workflows.live)
        return Trace(
            plan=core.plan,
            variation=core.variation,
            jobs=core.roster.jobs,
            instances=core.roster.as_columns(),
            records=np.frombuffer(core.journal.records, RECORD),
            subjects=core.journal.subjects,
            started_by=core.roster.started_by,
            slots={name: size.history for name, size in self._capacity.sizes.items()},
            outages=self._outages.spans,
            periods=self.periods,
            timetables=self._timetables.at_horizons_end,
            sync_holders={name: list(sync.holders) for name, sync in core.syncs.syncs.items()},
            idle_events=self._idle_events,
        )

    def discard(self) -> None:
        """Free the engine's memory now. Its parts refer to each other, and the collector might come much later."""
        core = self.core
        core.lifecycle.close()
        core.clock.agenda.clear()
        parts = (core.roster, core.journal, core.draws, core.dispatcher, core.syncs, core.lifecycle)
        for part in (*parts, core.admission.dependencies, core.admission, core):
            vars(part).clear()

    def _hopes_for_window(self) -> bool:
        core = self.core
        return core.clock.time < core.journal.last_time + PATIENCE and self._capacity.awaits_window()

    def _apply(self, event: Event, number: int) -> None:
        assert not isinstance(event, Outage)
        if isinstance(event, Resize):
            acted = self._capacity.resize(event)
        elif isinstance(event, InstanceCommand):
            acted = self._operator.obey(event)
        elif isinstance(event, TimetableCommand):
            acted = self._timetables.switch(event)
        elif isinstance(event, DefinitionCommand):
            acted = self._timetables.break_or_repair(event)
        else:
            acted = self._schedule_objects.objects[event.schedule_object].obey(event)
        if not acted:
            self._idle_events[number] = event


def play(plan: Plan, variation: Variation | None = None) -> Trace:
    engine = Engine(plan, variation)
    with collector_paused():
        deque(engine.play(), maxlen=0)
    return engine.close()
