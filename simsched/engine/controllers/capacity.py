"""How many slots each pool has: its own number, its windows, and `resize` events."""

from dataclasses import dataclass, field

from simsched.engine.clock import CAPACITY, Process
from simsched.engine.core import Core
from simsched.engine.states import FAILED, SLOTS_LOST
from simsched.plan.windows import NO_WINDOW, window_changes
from simsched.plan.zones import day_of
from simsched.scenario import Resize

DAYS_AT_A_TIME = 32


@dataclass(slots=True)
class Size:
    own: int | None
    window: int = NO_WINDOW
    resizes: list[Resize] = field(default_factory=list)  # those in force, oldest first
    history: list[tuple[int, int | None]] = field(default_factory=list)  # when it changed, and to what


class Capacity:
    def __init__(self, core: Core) -> None:
        self._core = core
        pools = core.scenario.pools
        self.sizes = {name: Size(core.variation.slots.get(name, pool.slots)) for name, pool in pools.items()}
        self._windowed = {name for name, pool in pools.items() if pool.windows}
        for name, pool in pools.items():
            self._update(name)
            if pool.windows:
                core.clock.process(self._open_and_close_windows(name))

    def resize(self, event: Resize) -> bool:
        core = self._core
        self.sizes[event.pool].resizes.append(event)
        self._update(event.pool)
        if event.length is not None:
            core.clock.call(core.clock.time + event.length, CAPACITY, self._undo, event)
        if event.kill:
            self._fail_what_does_not_fit(event.pool)
        return True

    def awaits_window(self) -> bool:
        """Whether anything queues for a pool that a window may yet enlarge."""
        routes, tickets = self._core.roster.routes, self._core.dispatcher.tickets
        return any(not self._windowed.isdisjoint(routes[instance].job.task.pool) for instance in tickets)

    def _undo(self, event: Resize) -> None:
        self.sizes[event.pool].resizes.remove(event)
        self._update(event.pool)

    def _update(self, name: str) -> None:
        core, size = self._core, self.sizes[name]
        slots = next((resize.slots for resize in reversed(size.resizes) if resize.by is None), size.own)
        if size.window != NO_WINDOW:
            slots = core.scenario.pools[name].windows[size.window].slots
        if slots is not None:
            slots = max(slots + sum(resize.by or 0 for resize in size.resizes), 0)
        if not size.history or size.history[-1][1] != slots:
            size.history.append((core.clock.time, slots))
            core.dispatcher.resize(core.dispatcher.pools[name], slots)

    def _fail_what_does_not_fit(self, name: str) -> None:
        core = self._core
        for instance in reversed(list(core.lifecycle.running)):
            if core.dispatcher.pools[name].free >= 0:
                return
            if name in core.roster.job(instance).task.pool and instance in core.lifecycle.running:
                core.lifecycle.interrupt(instance, FAILED, SLOTS_LOST)

    def _open_and_close_windows(self, name: str) -> Process:
        core = self._core
        scenario, plan = core.scenario, core.plan
        day = day_of(plan.instances.scheduled[:1].min(initial=plan.simulated.begin).item(), scenario.timezone)
        while True:
            last_day = day + DAYS_AT_A_TIME - 1
            times, windows = window_changes(scenario.pools[name], scenario.timezone, plan.calendars, day, last_day)
            for time, window in zip(times.tolist(), windows.tolist(), strict=True):
                yield core.clock.alarm(time, CAPACITY, routine=True)
                self.sizes[name].window = window
                self._update(name)
            day = last_day + 1
