"""Tries sizes of pools. Every size meets the same draws, and is given up once it cannot pass."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from simsched.engine import Variation
from simsched.engine.states import BLOCKED, WAITING_SLOT
from simsched.plan import Plan
from simsched.plan.arrays import Floats, Ints
from simsched.results.history import NEVER
from simsched.results.tables import Tables
from simsched.scenario import Resize
from simsched.studies.driver import Plans, Run, Runner
from simsched.studies.tally import Digest, Tally, days_of, digest_of, slot_waits

Sizes = Mapping[str, int | None]


class Goal(NamedTuple):
    pools: tuple[str, ...]
    max_wait: int | None  # None: every deadline is to be met
    confidence: float


class Verdict(NamedTuple):
    digest: Digest  # its bad days are those that fail the goal
    longest_wait: float  # in the goal's pools
    busiest: Ints  # each pool's highest use, in the padding too


class Judging(NamedTuple):
    plans: Plans
    goal: Goal

    @property
    def cost(self) -> int:
        return self.plans.cost

    def __call__(self, run: Run) -> Verdict:
        played = self.plans.play(run)
        digest, waits = digest_of(played), waits_in(played, self.goal.pools)
        if self.goal.max_wait is not None:
            digest = digest._replace(bad_days=days_of(played.history, np.flatnonzero(waits > self.goal.max_wait)))
        return Verdict(digest, float(waits.max(initial=0)), _busiest(played))


def waits_in(run: Tables, pools: tuple[str, ...]) -> Floats:
    """How long each reported instance that needs one of some pools waited for slots; endless if it got none."""
    history = run.history
    needs = np.array([any(pool in job.task.pool for pool in pools) for job in history.jobs], np.bool_)
    waits, blocked = slot_waits(history), np.flatnonzero(history.status == BLOCKED)
    waits[blocked[history.state[history.starts[blocked + 1] - 2] == WAITING_SLOT]] = np.inf
    return np.where(history.is_reported & needs[history.instances.job], waits, 0)


def _busiest(run: Tables) -> Ints:
    stays, busiest = run.pool_use.running, np.zeros(len(run.scenario.pools), np.int64)
    ends = np.where(stays.end == NEVER, np.iinfo(np.int64).max, stays.end)
    pool, change = np.tile(stays.pool, 2), np.concatenate([-stays.slots, stays.slots])
    order = np.lexsort((np.concatenate([ends, stays.begin]), pool))
    np.maximum.at(busiest, pool[order], np.cumsum(change[order]))
    return busiest


def largest_demand(plan: Plan, pool: str) -> int:
    return max((job.task.pool.get(pool, 0) for job in plan.jobs), default=0)


def least_slots(plan: Plan, pool: str) -> int:
    """With fewer, some task could never fit: not in a window, and not after a resize."""
    resizes, demand = _resizes(plan, pool), largest_demand(plan, pool)
    others = [window.slots for window in plan.scenario.pools[pool].windows]
    others += [event.slots for event in resizes if event.by is None]
    needed = demand - sum(max(event.by or 0, 0) for event in resizes)
    return 1 if any(slots is None or slots >= needed for slots in others) else max(needed, 1)


def _resizes(plan: Plan, pool: str) -> list[Resize]:
    return [event for event in plan.scenario.events if isinstance(event, Resize) and event.pool == pool]


class Trial:
    """What the runs so far have shown of one size of each pool."""

    def __init__(self, plan: Plan, sizes: Sizes) -> None:
        self.sizes, self.tally, self._plan = sizes, Tally(plan.scenario), plan
        self.longest_wait = 0.0
        self.first_miss: dict[int, int] = {}  # by task: the first run in which it missed
        self.first_lateness: dict[int, int] = {}  # the same, where no failure was the cause
        self.first_bad_run: int | None = None
        self._busiest = np.zeros(len(plan.scenario.pools), np.int64)

    def add(self, verdict: Verdict) -> None:
        for task in np.flatnonzero(verdict.digest.missed).tolist():
            self.first_miss.setdefault(task, self.tally.runs)
        for task in np.flatnonzero(verdict.digest.missed > verdict.digest.missed_by_failure).tolist():
            self.first_lateness.setdefault(task, self.tally.runs)
        if self.first_bad_run is None and verdict.digest.bad_days.any():
            self.first_bad_run = self.tally.runs
        self.tally.add(verdict.digest)
        self.longest_wait = max(self.longest_wait, verdict.longest_wait)
        self._busiest = np.maximum(self._busiest, verdict.busiest)

    def ample(self, pool: str) -> int:
        """A size that always had room for one more task. If this trial's is no less, more slots change nothing."""
        plan = self._plan
        taken_away = sum(max(-(event.by or 0), 0) for event in _resizes(plan, pool))
        return int(self._busiest[list(plan.scenario.pools).index(pool)]) + largest_demand(plan, pool) + taken_away


class Trials:
    def __init__(self, runner: Runner, plans: Plans, goal: Goal, runs: int) -> None:
        self.plans, self.goal, self.runs = plans, goal, runs
        self.spent = 0  # in instances
        self._runner, self._judging = runner, Judging(plans, goal)
        self._trials: dict[tuple[int | None, ...], Trial] = {}
        self._ahead: dict[Trial, Verdict] = {}

    def of(self, sizes: Sizes) -> Trial:
        key = tuple(sizes[pool] for pool in self.goal.pools)
        if key not in self._trials:
            self._trials[key] = Trial(self.plans.base, sizes)
        return self._trials[key]

    async def passes(
        self, sizes: Sizes, runs: int | None = None, *, give_up: bool = True, then: Iterable[Sizes] = ()
    ) -> bool:
        """Fewer `runs` than the study's give a first impression, and are not made again later.

        `then` are the sizes that may be asked for next, the likeliest first.
        """
        trial, runs = self.of(sizes), runs or self.runs
        tally, confidence = trial.tally, self.goal.confidence
        if self.runs == 1 and not tally.runs:
            if trial not in self._ahead:
                await self._play_ahead(trial, then)
            self._count(trial, self._ahead.pop(trial))
        if (numbers := range(tally.runs, runs)) and (not give_up or tally.allows(confidence, runs)):
            self._runner.expect(len(numbers) + 2 * self.runs)
            wanted = (Run(Variation(number, sizes)) for number in numbers)
            async with self._runner.map(self._judging, wanted, len(numbers)) as verdicts:
                async for verdict in verdicts:
                    self._count(trial, verdict)
                    if give_up and not tally.allows(confidence, runs):
                        break
        return tally.allows(confidence, max(runs, tally.runs))

    def _count(self, trial: Trial, verdict: Verdict) -> None:
        trial.add(verdict)
        self.spent += self.plans.cost

    async def _play_ahead(self, first: Trial, then: Iterable[Sizes]) -> None:
        """With one run a size, each worker takes a size. A verdict counts only once asked for, so the answer stays."""
        fresh = (trial for trial in map(self.of, then) if not trial.tally.runs and trial not in self._ahead)
        trials = [first, *islice(fresh, self._runner.width(self.plans.cost) - 1)]
        self._runner.expect(len(trials) + 2)
        wanted = (Run(Variation(0, trial.sizes)) for trial in trials)
        async with self._runner.map(self._judging, wanted, len(trials)) as verdicts:
            self._ahead |= {trial: await anext(verdicts) for trial in trials}
