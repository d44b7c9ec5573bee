"""Counts down each instance's upstream, and says what an end means for those who wait for it."""

from array import array
from collections.abc import Callable
from functools import cached_property

import numpy as np

from simsched.engine.states import (
    ENDED_BADLY,
    ENDED_WELL,
    INACTIVE,
    MISSED,
    NOBODY,
    PASSED_OVER,
    SUCCEEDED,
    WAITING_UPSTREAM,
)
from simsched.plan.graph import Graph
from simsched.plan.links import CHAIN, END, FAILURE, NO_FAILURE, SUCCESS

SATISFIED_BY = {
    SUCCESS: ENDED_WELL,
    CHAIN: ENDED_WELL,
    NO_FAILURE: ENDED_WELL | PASSED_OVER,
    END: ENDED_WELL | PASSED_OVER | ENDED_BADLY,
    FAILURE: ENDED_BADLY,
}
SKIPPED_BY = {SUCCESS: PASSED_OVER - {MISSED}, FAILURE: ENDED_WELL | PASSED_OVER}
Edge = tuple[int, int]  # a dependant and its need


class Dependencies:
    """Nearly always an instance ends well, once, and satisfies all its edges: that case reads the plan's arrays.

    Any other instance gets a list of the edges that it has yet to satisfy.
    """

    ready: Callable[[int, int], None]  # each is given a dependant, and the instance that decided it
    skip: Callable[[int, int], None]

    def __init__(self, graph: Graph, state: bytearray) -> None:
        self.waits: list[int] = graph.waits.tolist()
        self._graph, self._state = graph, state
        self._starts, self._dependants = array("i", graph.starts.tobytes()), array("i", graph.dependants.tobytes())
        self._needs = graph.needs.data
        handled = self._upstream_of_edges(FAILURE)[0].tolist()
        self._open: dict[int, list[Edge] | None] = dict.fromkeys(handled)

    def add_node(self) -> None:
        self.waits.append(0)
        self._starts.append(self._starts[-1])

    def notify(self, node: int, status: int, by: int) -> None:
        """A node has ended. `by` is the node itself, or for a join the instance that completed it."""
        if status > INACTIVE or node in self._open:
            edges, self._open[node] = self.open_edges(node), []
            for dependant, need in edges:
                self._judge(node, status, by, dependant, need)
            if status <= INACTIVE:
                del self._open[node]  # it will not end again
            return
        waits, ready = self.waits, self.ready
        for dependant in self._dependants[self._starts[node] : self._starts[node + 1]]:
            waits[dependant] = left = waits[dependant] - 1
            if not left and self._state[dependant] == WAITING_UPSTREAM:
                ready(dependant, by)

    def link(self, upstream: int, dependant: int, need: int) -> None:
        self.waits[dependant] += 1
        if self._state[upstream] < SUCCEEDED:
            self.open_edges(upstream).append((dependant, need))
        else:
            self._judge(upstream, self._state[upstream], upstream, dependant, need)

    def unlink(self, instance: int) -> None:
        self.waits[instance], self._open[instance] = 0, []

    def open_edges(self, node: int) -> list[Edge]:
        """The edges of a node that has not ended well."""
        edges = self._open.get(node)
        if edges is None:
            planned = range(self._starts[node], self._starts[node + 1])
            edges = self._open[node] = [(self._dependants[k], self._needs[k]) for k in planned] if planned else []
        return edges

    def _judge(self, node: int, status: int, by: int, dependant: int, need: int) -> None:
        if need == CHAIN and status in PASSED_OVER:
            node = self._before(node)
            status = INACTIVE if node == NOBODY else self._state[node]
        if status in SATISFIED_BY[need]:
            self.waits[dependant] -= 1
            if not self.waits[dependant] and self._state[dependant] == WAITING_UPSTREAM:
                self.ready(dependant, by)
        elif status in SKIPPED_BY.get(need, ()):
            self.skip(dependant, by)
        else:
            self.open_edges(node).append((dependant, need))

    def _before(self, instance: int) -> int:
        """The nearest earlier instance of a self-dependent chain that was not passed over."""
        earlier = int(self._previous[instance])
        while earlier != NOBODY and self._state[earlier] in PASSED_OVER:
            earlier = int(self._previous[earlier])
        self._previous[instance] = earlier  # so that a long outage is walked once
        return earlier

    @cached_property
    def _previous(self) -> np.ndarray:
        previous = np.full(len(self._graph.waits), NOBODY, np.int32)
        upstream, dependants = self._upstream_of_edges(CHAIN)
        previous[dependants] = upstream
        return previous

    def _upstream_of_edges(self, need: int) -> tuple[np.ndarray, np.ndarray]:
        """Both ends of the edges with that need."""
        edges = np.flatnonzero(self._graph.needs == need)
        return np.searchsorted(self._graph.starts, edges, side="right") - 1, self._graph.dependants[edges]
