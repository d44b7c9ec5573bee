"""Who held a pool's slots, a sync, or a task's places under `max_parallel`, while another waited."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from simsched.engine.states import BLOCKED, RUNNING, SUCCEEDED, WAITING_PARALLEL, WAITING_SYNC
from simsched.plan.arrays import Ints, ranges
from simsched.results.history import NEVER, History
from simsched.results.pool_use import PoolUse
from simsched.results.shortages import FOR_EVER


class Holdings:
    """Stretches in which instances held something, kept so that those within one wait are quick to find.

    They are shelved by order of magnitude, or one long holder would make every search begin at its start.
    """

    def __init__(self, instance: Ints, begin: Ints, end: Ints, amount: Ints | int = 1) -> None:
        end = np.where(end == NEVER, FOR_EVER, end)
        columns = np.array(np.broadcast_arrays(begin, end, instance, amount), np.int64)[:, np.argsort(begin)]
        magnitude = np.log10(np.maximum(columns[1] - columns[0], 1)).astype(np.int64)
        shelves = (np.ascontiguousarray(columns[:, magnitude == one]) for one in np.unique(magnitude))
        self._shelves = [(int((shelf[1] - shelf[0]).max()), shelf) for shelf in shelves]

    def within(self, begin: int, end: int) -> Counter[int]:
        """For each instance, how much it held times how long."""
        held: Counter[int] = Counter()
        for longest, shelf in self._shelves:
            first, last = shelf[0].searchsorted((begin - longest, end))
            for taken, freed, instance, amount in shelf[:, first:last].T.tolist():
                if (overlap := min(freed, end) - max(taken, begin)) > 0:
                    held[instance] += overlap * amount
        return held


class Holders:
    def __init__(self, history: History, pool_use: PoolUse) -> None:
        self._history, self._pool_use = history, pool_use
        self._holdings: dict[tuple[str, str], Holdings] = {}

    def during(self, kind: str, name: str, begin: int, end: int) -> Counter[int]:
        """`kind` is that of the wait, and `name` its pool, sync or task."""
        if (kind, name) not in self._holdings:
            gather = {"slot": self._of_pool, "sync": self._of_sync, "max_parallel": self._of_task}[kind]
            self._holdings[kind, name] = gather(name)
        return self._holdings[kind, name].within(begin, end)

    def _of_pool(self, name: str) -> Holdings:
        stays = self._pool_use.running
        own = stays.pool == self._pool_use.names.index(name)
        return Holdings(stays.instance[own], stays.begin[own], stays.end[own], stays.slots[own])

    def _of_task(self, name: str) -> Holdings:
        history = self._history
        instances = np.flatnonzero(history.task == history.plan.order[name])
        rows = ranges(history.starts[instances], history.starts[instances + 1] - history.starts[instances])
        rows = rows[history.state[rows] == RUNNING]
        return Holdings(history.instance[rows], history.time[rows], history.until(rows))

    def _of_sync(self, name: str) -> Holdings:
        history = self._history
        takes = np.array([any(use.sync == name and use.start for use in job.task.syncs) for job in history.jobs])
        users = np.flatnonzero(takes[history.instances.job]).tolist()
        stretches = [(user, begin, end) for user in users for begin, end in self._sync_stretches(user, name)]
        return Holdings(*np.array(stretches, np.int64).reshape(-1, 3).T)

    def _sync_stretches(self, instance: int, name: str) -> Iterator[tuple[int, int]]:
        """A sync is held from when the instance got past it to its end; or longer, if it abends with no `abend`."""
        history = self._history
        uses = history.job_of(instance).task.syncs
        place = [use.sync for use in uses].index(name)
        later = {use.sync for use in uses[place + 1 :]} - {name}
        taken, queued, ran = None, False, False
        for row in history.rows_of(instance):
            state, time = history.state.item(row), history.time.item(row)
            queued |= state == WAITING_SYNC  # one that an operator starts takes no syncs
            ran |= state == RUNNING
            is_past = WAITING_PARALLEL <= state <= RUNNING or (state == WAITING_SYNC and history.subject(row) in later)
            if taken is None and queued and is_past:
                taken = time
            elif SUCCEEDED <= state < BLOCKED:
                if taken is not None and (state == SUCCEEDED or not ran or uses[place].abend):
                    yield taken, time
                    taken = None
                queued = ran = False
        if taken is not None:
            yield taken, NEVER
