"""Which of the pools that an instance needed all at once was short of slots, and when."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from simsched.plan.arrays import begins_group
from simsched.results.history import NEVER, History
from simsched.results.pool_use import PoolUse

FOR_EVER = 1 << 60
MOST_TURNS = 32  # pools may take turns at being full for as long as a whole queue waits; the rest is not divided


class Shortage(NamedTuple):
    pool: str
    begin: int
    end: int


class Shortages:
    def __init__(self, history: History) -> None:
        self._history, self._pool_use = history, PoolUse(history)
        self._known: dict[tuple[str, int], tuple[list[int], list[int]]] = {}

    def divide(self, demand: dict[str, int], last_lacked: str, begin: int, end: int) -> list[Shortage]:
        """A wait, pool by pool. When two are short together, it is put down to the one that has been so longer."""
        found: list[Shortage] = []
        for turn in range(MOST_TURNS):
            latest = (self._last_before(pool, slots, end) for pool, slots in demand.items())
            short = min(latest, key=lambda one: (-one.end, max(one.begin, begin), one.pool != last_lacked))
            if short.end < end:  # there was room everywhere, but it was not allowed to overtake
                short = Shortage(last_lacked, short.end, end)
            since = begin if turn == MOST_TURNS - 1 else max(short.begin, begin)
            until = found.pop().end if found and found[-1].pool == short.pool else end
            found.append(Shortage(short.pool, since, until))
            if (end := since) == begin:
                break
        return found[::-1]

    def _last_before(self, pool: str, slots: int, time: int) -> Shortage:
        if (pool, slots) not in self._known:
            self._known[pool, slots] = self._times_short(pool, slots)
        begins, ends = self._known[pool, slots]
        last = bisect_left(begins, time) - 1
        return Shortage(pool, NEVER, NEVER) if last < 0 else Shortage(pool, begins[last], min(ends[last], time))

    def _times_short(self, pool: str, slots: int) -> tuple[list[int], list[int]]:
        """From and until when it had fewer slots free than that."""
        stays, sizes = self._pool_use.running, self._history.trace.slots[pool]
        taken = stays.pool == self._pool_use.names.index(pool)
        freed = taken & (stays.end != NEVER)
        growth = np.diff([FOR_EVER if size is None else size for _, size in sizes], prepend=0)
        time = np.concatenate([[time for time, _ in sizes], stays.begin[taken], stays.end[freed]])
        order = np.argsort(time)
        free = np.cumsum(np.concatenate([growth, -stays.slots[taken], stays.slots[freed]])[order])
        settled = np.roll(begins_group(time[order]), -1)
        turns = time[order][settled][np.diff(free[settled] < slots, prepend=False)].tolist()
        return turns[::2], [*turns[1::2], FOR_EVER]
