"""Follows an instance back along what held it, and cuts the time into parts."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from simsched.engine import states
from simsched.engine.states import BLOCKED, HELD, NOBODY, RUNNING, SUCCEEDED, WAITING_TIME, WAITING_UPSTREAM
from simsched.results.blockage import Blockage
from simsched.results.history import NEVER, History
from simsched.results.shortages import Shortages

NO_ROW = -1
KIND_OF_STATE = {
    states.OVERDUE: "outage",
    states.SUSPENDED: "suspended",
    states.WAITING_UPSTREAM: "upstream",
    states.WAITING_SYNC: "sync",
    states.WAITING_PARALLEL: "max_parallel",
    states.WAITING_SLOT: "slot",
    states.RUNNING: "run",
    states.WAITING_RETRY: "retry",
}
KIND_OF_HOLD = {states.NOT_BEFORE: "not_before", states.STOP: "stop", states.WORKFLOW: "workflow"}


class Part(NamedTuple):
    """What one instance did from `begin` to `end`. Only an `early` part ends before it begins."""

    instance: int
    kind: str
    begin: int
    end: int
    row: int  # the row of the history that tells of it
    subject: str | None = None  # the pool or sync that it waited for
    edge: tuple[int, int] | None = None  # a dependant and its upstream, if the path came here along an edge

    @property
    def length(self) -> int:
        return self.end - self.begin


class Delays:
    """Every row of the history has one earlier row as its *cause*, so the rows form trees and no path can loop.

    Mostly that is the same instance's row before. Where the path crosses to another instance, no time passes.
    """

    def __init__(self, history: History, blockage: Blockage | None = None) -> None:
        self.history, self._known_blockage = history, blockage
        # A memoryview gives plain numbers, several times quicker than an array does.
        self._time, self._state, self._cause = history.time.data, history.state.data, history.cause.data
        self._instance, self._record, self._starts = history.instance.data, history.record.data, history.starts.data
        self._job, self._by = history.instances.job.item, history.trace.records["by"].item
        self._scheduled = history.instances.scheduled.item

    def chain(self, instance: int, *, whole: bool = False) -> list[Part]:
        """The parts from an instance's scheduled time to its end, in order and without gaps.

        `whole` adds what upstream instances did before that time. For an instance that never ended, they are the
        parts of the one at the root of the trouble, and then a `blocked` part of no length for each that it holds up.
        """
        if SUCCEEDED <= self.history.status[instance] < BLOCKED:
            return self.parts_until(self.last_row(instance), whole=whole)
        stuck = self._stuck_behind(instance)
        root, row = stuck[-1], self.last_row(stuck[-1])
        parts = [] if row == NO_ROW else self.parts_until(row, whole=whole)
        if row != NO_ROW and self._state[row] >= SUCCEEDED:
            stuck.pop()
        time = parts[-1].end if parts else self._scheduled(root)
        for one in reversed(stuck):
            row, time = self.last_row(one), max(time, self._scheduled(one))
            waits = one != root and self._state[row] == WAITING_UPSTREAM
            edge = (one, self.blockage.held_by[one]) if waits else None
            parts.append(Part(one, "blocked", time, time, row, edge=edge))
        return parts

    def instances_on_path(self, instance: int) -> list[int]:
        """Those of its whole chain, in order: an upstream run counts even if it was over before this one was due."""
        parts = self.chain(instance, whole=True)
        return list(dict.fromkeys([*(part.instance for part in parts), instance]))

    def parts_until(self, row: int, *, whole: bool = False) -> list[Part]:
        """The parts from an instance's scheduled time to one of its rows."""
        instance = self._instance[row]
        scheduled = self._scheduled(instance)
        since = NEVER if whole or self._began_early(instance) else scheduled
        path = [row]
        while self._time[row] >= since and (row := self.cause_of(row)) != NO_ROW:
            path.append(row)
        path.reverse()
        parts = self.opening(path[0], instance) if row == NO_ROW else []
        edge = None
        for cause, row in zip([NO_ROW, *path], path, strict=False):
            if cause != NO_ROW and self._is_edge(cause, row):
                edge = self._instance[row], self._instance[cause]
            for part in self.parts_between(cause, row):
                parts.append(part._replace(edge=edge) if edge else part)
                edge = None
        return [
            part._replace(begin=since, edge=None) if part.begin < since else part
            for part in parts
            if part.end > since or part.begin >= since
        ]

    def last_row(self, instance: int) -> int:
        """The row of its end, or of the state that it never left."""
        first, row = self._starts[instance], self._starts[instance + 1] - 1
        return NO_ROW if row < first else row - (self._state[row] == BLOCKED)

    def cause_of(self, row: int) -> int:
        """NO_ROW if there is none but the clock or an operator."""
        instance, before = self._instance[row], self._before(row)
        job = self.history.jobs[self._job(instance)]
        if before != NO_ROW and self._state[before] == WAITING_UPSTREAM and self._time[before] < self._time[row]:
            by = self._by(self._record[row])
            if by != NOBODY and (end := self._latest_row(by, before, row)) != NO_ROW:
                return end
        if job.size > 1 and before != NO_ROW and (step := self._deciding_step(instance, job.size, row)) != NO_ROW:
            return step
        if job.workflow:
            start = self._latest_row(instance - job.workflow, before, row)
            if start != NO_ROW and self._state[start] == RUNNING:
                return start
        return before

    def parts_between(self, cause: int, row: int) -> Iterator[Part]:
        """What lies between a row and its cause. A wait of no length is no part; a run or an end of none is."""
        instance, time, state, before = self._instance[row], self._time[row], self._state[row], self._before(row)
        if cause != NO_ROW and cause == before and (self._time[cause] < time or self._state[cause] == RUNNING):
            part = Part(instance, self._kind(cause), self._time[cause], time, cause)
            yield from self._queueing(part) if part.kind in ("slot", "sync") else (part,)
        if state >= SUCCEEDED and (before == NO_ROW or RUNNING != self._state[before] < SUCCEEDED):
            yield Part(instance, "no_run", time, time, row)

    def opening(self, root: int, instance: int) -> list[Part]:
        """What lies between an instance's scheduled time and the row, having no cause, at which its path begins."""
        first, time = self._instance[root], self._time[root]
        scheduled, due = self._scheduled(instance), self._scheduled(first)
        if first in self.history.trace.started_by:
            return [Part(first, "trigger", time, time, root)]
        if time < due and first == self.top_level(instance):
            return [Part(first, "early", due, time, root)]
        parts = [Part(first, "not_due", scheduled, min(due, time), root)] if scheduled < min(due, time) else []
        return [*parts, *self._around_outages(Part(first, "period", due, time, root))] if due < time else parts

    def top_level(self, instance: int) -> int:
        while distance := self.history.jobs[self._job(instance)].workflow:
            instance -= distance
        return instance

    @cached_property
    def blockage(self) -> Blockage:
        return self._known_blockage or Blockage(self.history)

    def _before(self, row: int) -> int:
        """The same instance's row before, once its time has come."""
        is_first = row == self._starts[self._instance[row]] or self._state[row - 1] == WAITING_TIME
        return NO_ROW if is_first else row - 1

    def _is_edge(self, cause: int, row: int) -> bool:
        before = self._before(row)
        waited = before not in (NO_ROW, cause) and self._state[before] == WAITING_UPSTREAM
        return waited and self._by(self._record[row]) == self._instance[cause]

    def _latest_row(self, instance: int, after: int, until: int) -> int:
        """An instance's last row between two rows of another, if it lies in the same instant as the second."""
        first = self._starts[instance]
        row = bisect_left(self._record, self._record[until], first, self._starts[instance + 1]) - 1
        fits = row >= first and self._time[row] == self._time[until]
        return row if fits and (after == NO_ROW or self._record[row] > self._record[after]) else NO_ROW

    def _deciding_step(self, workflow: int, size: int, row: int) -> int:
        """The row of the step that ended a workflow's attempt, or for which it was reopened."""
        history, was = self.history, self._state[row - 1]
        if was != RUNNING and not (was >= SUCCEEDED and self._cause[row] in (states.REOPENED, states.WORKFLOW)):
            return NO_ROW
        rows = slice(self._starts[workflow + 1], self._starts[workflow + size])
        record = history.record[rows]
        fits = (history.time[rows] == self._time[row]) & (record > self._record[row - 1]) & (record < self._record[row])
        if was == RUNNING:
            fits &= history.state[rows] >= SUCCEEDED
        return rows.start + int(np.argmax(record * fits)) if fits.any() else NO_ROW

    def _kind(self, row: int) -> str:
        state = self._state[row]
        if state == HELD:
            return KIND_OF_HOLD[self._cause[row]]
        if state < SUCCEEDED:
            return KIND_OF_STATE[state]
        cause, task = self._cause[row + 1], self.history.job_of(self._instance[row]).task
        if self._state[row + 1] == HELD:  # a step that has to wait for its workflow does not record what revived it
            return "repair" if self._time[row + 1] - self._time[row] == task.repair_after else "operator"
        return "repair" if cause == states.REPAIR else "operator"

    def _queueing(self, wait: Part) -> Iterator[Part]:
        demand = self.history.job_of(wait.instance).task.pool
        subject = self.history.subject(wait.row) or next(iter(demand), "")
        for part in self._around_outages(wait):
            if part.kind == "slot" and len(demand) > 1:
                for pool, begin, end in self._shortages.divide(demand, subject, part.begin, part.end):
                    yield part._replace(begin=begin, end=end, subject=pool)
            else:
                yield part if part.kind == "outage" else part._replace(subject=subject)

    @cached_property
    def _shortages(self) -> Shortages:
        return Shortages(self.history)

    def _around_outages(self, part: Part) -> Iterator[Part]:
        """While the scheduler is down nothing is handed out, however much is free."""
        outages = self.history.trace.outages
        for number in range(bisect_right(outages, part.begin, key=itemgetter(1)), len(outages)):
            down, up = outages[number]
            if down >= part.end:
                break
            if down > part.begin:
                yield part._replace(end=down)
            yield part._replace(kind="outage", begin=max(down, part.begin), end=min(up, part.end))
            if up >= part.end:
                return
            part = part._replace(begin=up)
        yield part

    def _began_early(self, instance: int) -> bool:
        top = self.top_level(instance)
        rows = (row for row in self.history.rows_of(top) if self._state[row] != WAITING_TIME)
        return self._time[next(rows, self._starts[top])] < self._scheduled(top)

    def _stuck_behind(self, instance: int) -> list[int]:
        """An instance that never ended, what holds it, and so on to the root."""
        stuck, root = [instance], self.blockage.root.get(instance, instance)
        while stuck[-1] != root:
            stuck.append(self.blockage.held_by[stuck[-1]])
        return stuck
