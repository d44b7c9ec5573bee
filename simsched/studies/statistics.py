"""Estimates and their 95% intervals. The run is the unit of independence: days and instances within one are not."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simsched.plan.arrays import Floats, Ints, begins_group

Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = (math.nan, 12.7062, 4.3027, 3.1824, 2.7764)


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats

    def columns(self, name: str, prefix: str | None = None) -> dict[str, Floats]:
        return {name: self.value, f"{prefix or name}_low": self.low, f"{prefix or name}_high": self.high}


def t_quantile(freedom: Ints) -> Floats:
    """Student's t at 0.975: Abramowitz and Stegun 26.7.5, and a table where that is too coarse."""
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    expanded = Z + sum(term / np.maximum(freedom, 1.0) ** power for power, term in enumerate(terms, 1))
    return np.where(freedom < len(_T_FOR_FEW), np.take(_T_FOR_FEW, freedom, mode="clip"), expanded)


def runs_to_show(share: float) -> int:
    """How many runs without a miss it takes for the interval to lie above that share."""
    return math.ceil(Z**2 * share / (1 - share))


def stands_out(hits: Ints, runs: int) -> bool:
    """Whether the highest of several counts is more than chance, by Chernoff's bound at 5% for all of them together."""
    highest, usual = hits.max() / runs, hits.mean() / runs
    sides = ((highest, usual), (1 - highest, 1 - usual))
    return bool(runs * sum(seen * math.log(seen / due) for seen, due in sides if seen) > math.log(len(hits) / 0.05))


class Means:
    """The means of several figures over runs, by Welford's method. A run that lacks a figure gives NaN for it."""

    def __init__(self, size: int) -> None:
        self.count = np.zeros(size, np.int64)
        self._mean, self._squares = np.zeros(size), np.zeros(size)

    def add(self, values: ArrayLike) -> None:
        figures = np.asarray(values, np.float64)
        known = ~np.isnan(figures)
        self.count += known
        step = np.where(known, figures - self._mean, 0)
        self._mean += step / np.maximum(self.count, 1)
        self._squares += step * np.where(known, figures - self._mean, 0)

    @property
    def mean(self) -> Floats:
        return np.where(self.count > 0, self._mean, np.nan)

    def estimate(self, *, exact: bool) -> Estimate:
        """With a t interval, which one run does not give. `exact` says that nothing was random."""
        error = np.sqrt(self._squares / np.maximum(self.count * (self.count - 1), 1))
        margin = 0 if exact else t_quantile(self.count - 1) * error
        return Estimate(self.mean, self.mean - margin, self.mean + margin)


class Shares:
    """Several shares, each of some hits among some chances a run, such as bad days among a run's days."""

    def __init__(self, size: int) -> None:
        self.hits, self.chances, self._runs = (np.zeros(size, np.int64) for _ in range(3))
        self._products = np.zeros((3, size))

    def add(self, hits: ArrayLike, chances: ArrayLike) -> None:
        hit, chance = np.broadcast_arrays(np.atleast_1d(hits).astype(np.int64), np.asarray(chances, np.int64))
        self.hits += hit
        self.chances += chance
        self._runs += chance > 0
        self._products += np.stack([hit * hit, hit * chance, chance * chance])

    def estimate(self, *, exact: bool) -> Estimate:
        """Wilson's interval, for as many independent chances as would vary like the runs did."""
        with np.errstate(invalid="ignore", divide="ignore"):
            share = self.hits / self.chances
            if exact:
                return Estimate(share, share, share)
            size = self._effective_size()
            centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
            margin = Z * np.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
        return Estimate(share, np.where(share == 0, 0, centre - margin), np.where(share == 1, 1, centre + margin))

    def _effective_size(self) -> Floats:
        """A few hits say little about how they cluster, so half a run of all hits and half of none are imagined.

        With one chance a run, or no hit at all, that leaves the number of runs.
        """
        usual = self.chances / self._runs
        share = (self.hits + usual / 2) / (self.chances + usual)
        hits_squared, crossed, chances_squared = self._products + np.outer([0.5, 0.5, 1], usual**2)
        variance = (hits_squared - 2 * share * crossed + share**2 * chances_squared) / usual**2 / (self._runs + 1)
        return self._runs * share * (1 - share) / variance


class Samples:
    """For each of several things, all its values or a uniform sample of them (Vitter's reservoir), for percentiles."""

    MOST_IN_ALL, FEWEST_EACH = 4_000_000, 1000

    def __init__(self, size: int, most_each: int) -> None:
        self._room = min(most_each, max(self.MOST_IN_ALL // max(size, 1), self.FEWEST_EACH))
        self._kept = np.empty((size, self._room))
        self._seen = np.zeros(size, np.int64)
        self._chance = np.random.default_rng(0)

    def add(self, thing: Ints, values: Floats) -> None:
        order = np.argsort(thing, kind="stable")
        thing, values = thing[order], values[order]
        number = self._seen[thing] + np.arange(len(thing)) - np.searchsorted(thing, thing)
        slot = np.where(number < self._room, number, self._chance.integers(number + 1))
        # Of several values for one slot, the last stays.
        latest = np.lexsort((-number, slot, thing))
        latest = latest[begins_group(thing[latest], slot[latest]) & (slot[latest] < self._room)]
        self._kept[thing[latest], slot[latest]] = values[latest]
        self._seen += np.bincount(thing, minlength=len(self._seen))

    def percentiles(self, shares: Sequence[float]) -> Floats:
        """A row for each share: the least value that so large a share does not exceed."""
        found = np.full((len(shares), len(self._seen)), np.nan)
        for thing in np.flatnonzero(self._seen):
            found[:, thing] = np.quantile(self._kept[thing, : self._seen[thing]], shares, method="inverted_cdf")
        return found
