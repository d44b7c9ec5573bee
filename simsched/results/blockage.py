"""Follows blocked instances back to what is really in their way."""

import numpy as np

from simsched.engine.states import BLOCKED, HELD, NOBODY, QUEUED, RUNNING, WAITING_SLOT, WAITING_SYNC
from simsched.results.history import History
from simsched.results.wording import CAUSES, awaited, ending

MOST_NAMED = 6


class Blockage:
    """A blocked instance's root ended badly, is stuck in a queue or a hold, or is part of a loop."""

    def __init__(self, history: History) -> None:
        self._history = history
        blocked = np.flatnonzero(history.status == BLOCKED)
        last_rows = history.starts[blocked + 1] - 1
        self.held_by: dict[int, int] = dict(zip(blocked.tolist(), history.by(last_rows).tolist(), strict=True))
        self.root: dict[int, int] = {}
        self._loops: dict[int, list[int]] = {}
        self._in_pool: dict[str, list[int]] = {}
        for instance in blocked[history.at(last_rows - 1)["state"] == RUNNING].tolist():
            for pool in history.job_of(instance).task.pool:
                self._in_pool.setdefault(pool, []).append(instance)
        for instance in self.held_by:
            self._trace_back(instance)

    def reason(self, instance: int, *, dated: bool = True) -> str:
        """Without `dated`, holders and the members of a loop go by their tasks' names, which is shorter."""
        root, history = self.root[instance], self._history
        if root in self._loops:
            return f"blocked by a loop: {self._listed([*self._loops[root], root], ' waits for ', dated)}"
        if root == instance:
            return self._stuck(root, dated)
        outcome = self._stuck(root, dated) if root in self.held_by else ending(history.status[root])
        return f"blocked by {history.label(root)}, which {outcome}"

    def holders(self, instance: int) -> list[int]:
        """Those that never gave back the slots or the sync for which a blocked instance queued."""
        history = self._history
        row = history.rows_of(instance)[-2]
        if history.state[row] == WAITING_SYNC:
            return list(history.trace.sync_holders[history.subject(row) or ""])
        pools = history.job_of(instance).task.pool if history.state[row] == WAITING_SLOT else ()
        return list(dict.fromkeys(one for pool in pools for one in self._in_pool.get(pool, ())))

    def _trace_back(self, instance: int) -> None:
        path: dict[int, None] = {}
        while instance not in self.root and instance not in path and self.held_by.get(instance, NOBODY) != NOBODY:
            path[instance] = None
            instance = self.held_by[instance]
        if instance in path:
            self._loops[instance] = list(path)[list(path).index(instance) :]
        root = self.root.setdefault(instance, instance)
        self.root.update(dict.fromkeys(path, root))

    def _stuck(self, instance: int, dated: bool) -> str:
        history = self._history
        row, job = history.rows_of(instance)[-2], history.job_of(instance)
        state, subject = int(history.state[row]), history.subject(row)
        if state not in QUEUED:
            return f"could not start: {CAUSES[int(history.cause[row])]}" if state == HELD else "could not start"
        holders = self.holders(instance)
        held = f", held by {self._listed(holders, ', ', dated)}" if holders else ""
        return f"waited in vain for {awaited(state, job, subject)}{held}"

    def _listed(self, instances: list[int], separator: str, dated: bool) -> str:
        more = f" and {len(instances) - MOST_NAMED:,} more" if len(instances) > MOST_NAMED else ""
        history, named = self._history, instances[:MOST_NAMED]
        return separator.join(history.label(one) if dated else history.job_of(one).name for one in named) + more
