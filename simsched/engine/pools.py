"""The queues in which ready instances wait for slots. Each is a heap of places: see `route`."""

from dataclasses import dataclass, field
from heapq import heappop, heappush

from simsched.engine.states import NOBODY

UNLIMITED = 1 << 60


@dataclass(slots=True, eq=False)
class Pool:
    name: str
    slots: int = UNLIMITED
    free: int = UNLIMITED  # below 0 when it has shrunk under its running work
    freed_by: int = NOBODY
    lines: set["Line"] = field(default_factory=set)
    claims: dict[int, list[int]] | None = None  # where overtaking is forbidden: its waiters, by the slots they need

    def line_for(self, slots: int) -> "Line":
        line = next((line for line in self.lines if line.slots == slots), None)
        if line is None:
            self.lines.add(line := Line(self, slots))
        return line


@dataclass(slots=True, eq=False)
class Line:
    """Those who wait for the same number of one pool's slots: if the first does not fit, none does."""

    pool: Pool
    slots: int
    places: list[int] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Demand:
    """One combination of slots, with a line in each of its pools.

    Of the instances that were found not to fit, only the first, the scout, stands in the line of a pool that it
    lacks. The rest wait behind it, so a freed slot costs a look at one instance a demand, however many wait.
    """

    lines: tuple[Line, ...]
    scout: int | None = None
    behind: list[int] = field(default_factory=list)

    def send_back(self, place: int, lacking: Line) -> None:
        if self.scout is not None and self.scout < place:
            heappush(self.behind, place)
        else:
            self.scout = place
            heappush(lacking.places, place)

    def replace_scout(self, leaving: int, line: Line) -> None:
        if leaving == self.scout:
            self.scout = None
            if self.behind:
                self.send_back(heappop(self.behind), line)


@dataclass(slots=True, eq=False)
class Parallel:
    """A task's `max_parallel`. Those it holds back wait here, by job, and are in nobody's way."""

    free: int
    held: dict[int, list[int]] = field(default_factory=dict)
    strict_pools: set[Pool] = field(default_factory=set)  # the task's pools that forbid overtaking
