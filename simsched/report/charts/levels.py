"""How many things are under way at each time, as steps that a chart can fill."""

from typing import Any, NamedTuple

import numpy as np

from simsched.plan.arrays import Floats, Ints, begins_group
from simsched.results.history import NEVER

FINEST = 1200  # steps across a chart; a screen or a printer shows no more


class Level(NamedTuple):
    """`values[k]` holds from `edges[k]` up to `edges[k + 1]`."""

    edges: Ints
    values: Ints

    @classmethod
    def of(cls, begins: Ints, ends: Ints, amounts: Ints | int, since: int, until: int) -> "Level":
        """The sum of some stays' amounts between two instants. A stay that ends NEVER lasts throughout."""
        ends = np.where(ends == NEVER, until, ends)
        inside = (ends > since) & (begins < until)
        amounts = np.broadcast_to(amounts, begins.shape)[inside]
        times = np.clip(np.concatenate([[since, until], begins[inside], ends[inside]]), since, until)
        order = np.argsort(times)
        times, totals = times[order], np.cumsum(np.concatenate([[0, 0], amounts, -amounts])[order])
        settled = np.roll(begins_group(times), -1)
        return cls(times[settled], totals[settled][:-1])

    @property
    def peak(self) -> int:
        return int(self.values.max(initial=0))

    def at(self, instants: Ints) -> Ints:
        return self.values[np.minimum(np.searchsorted(self.edges, instants, "right") - 1, len(self.values) - 1)]

    def totals(self, edges: Ints) -> Floats:
        """The level times its milliseconds, from each edge to the next."""
        so_far = np.concatenate([[0], np.cumsum(self.values * np.diff(self.edges).astype(np.float64))])
        return np.diff(np.interp(edges, self.edges, so_far))

    def thinned(self) -> "Level":
        """With no more steps than can be seen. Each has the highest value within it, so that no peak is lost."""
        if len(self.values) <= FINEST:
            return self
        edges = self._even_edges(FINEST)
        highest = self.at(edges[:-1])
        np.maximum.at(highest, np.searchsorted(edges, self.edges[:-1], "right") - 1, self.values)
        return Level(edges, highest)

    def averaged(self, steps: int) -> "Level":
        edges = self._even_edges(steps)
        return Level(edges, self.totals(edges) / np.diff(edges))

    def outline(self, base: float, scale: float) -> Any:
        """The corners of the area between the level and its base, as instants and heights."""
        level = self.thinned()
        heights = base + scale * np.concatenate([[0], np.repeat(level.values, 2), [0]])
        return np.column_stack([np.repeat(level.edges, 2), heights])

    def _even_edges(self, steps: int) -> Ints:
        return np.unique(np.linspace(self.edges[0], self.edges[-1], steps + 1).round().astype(np.int64))
