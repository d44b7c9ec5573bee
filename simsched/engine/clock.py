"""SimPy's environment, with the order within an instant, and the gate at which processes wait."""

from collections.abc import Callable, Generator
from heapq import heappush
from typing import Any, TypeVarTuple

import simpy
from simpy.events import NORMAL

# The order within an instant. SimPy gives timeouts priority 1, so runs end first.
RUNS_END, OVERRUNS, CAPACITY, TURNAROUNDS, CATCHING_UP, COMMANDS, FALLING_DUE = range(1, 8)
DAWN = -(1 << 47)  # before any date that a scenario can name

Process = Generator[simpy.Event, Any, None]
Arguments = TypeVarTuple("Arguments")


class Clock(simpy.Environment):
    """Time is whole milliseconds since the Unix epoch."""

    def __init__(self) -> None:
        super().__init__(DAWN)
        self.time = DAWN  # `now`, without the cost of a property
        self.agenda: list[Any] = self._queue
        self.routine = 0  # how many events on the agenda are no reason to go on

    def alarm(self, time: int, phase: int, *, routine: bool = False) -> simpy.Event:
        """An event in that phase of that instant, or of this one if the time has passed.

        A routine alarm, such as for a window that opens every day for ever, does not keep the simulation going.
        """
        alarm = Gate(self)
        if routine:
            self.routine += 1
            alarm.callbacks.append(self._routine_done)
        heappush(self.agenda, (time if time > self.time else self.time, phase, next(self._eid), alarm))
        return alarm

    def call(self, time: int, phase: int, action: Callable[[*Arguments], object], *arguments: *Arguments) -> None:
        def act(_: simpy.Event) -> None:
            action(*arguments)

        self.alarm(time, phase).callbacks.append(act)

    def opening(self, gate: "Gate", delay: int, value: int) -> "Gate":
        """Set a gate to open by itself, as a timeout would."""
        gate._value = value
        heappush(self.agenda, (self.time + delay, NORMAL, next(self._eid), gate))
        return gate

    def _routine_done(self, _: simpy.Event) -> None:
        self.routine -= 1


class Gate(simpy.Event):
    """The event at which one process waits, again and again: for its next instance, and for each run to end.

    Making no new event for each wait, and sparing the agenda when a process's turn has come, is much of the
    engine's speed. Alarms are gates too: SimPy's loop is quicker when all events are of one class.
    """

    def __init__(self, clock: Clock) -> None:
        self.env, self.callbacks = clock, []
        self._ok, self._value = True, None

    def open(self, value: int) -> None:
        """Resume the process at once. A gate that was set to open later must not be used again."""
        self._value = value
        self.callbacks.pop()(self)
