"""Which sizes of one pool to try. More slots can be worse, so a boundary is only where the looking begins."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count

from simsched.studies.size.trials import Sizes, Trial, Trials, least_slots

NEIGHBOURS = 3  # so many sizes in a row must agree on either side of the answer
ALLOWANCE = 300_000  # instances that may be played on either side for looking further
FIRST_IMPRESSION = 10  # runs


class Search:
    """For one pool, with the others' sizes given."""

    def __init__(self, trials: Trials, pool: str, others: Sizes, *, exhaustive: bool) -> None:
        self.pool, self.passed = pool, dict[int, bool]()
        self._trials, self._others, self._exhaustive = trials, others, exhaustive
        self.least = least_slots(trials.plans.base, pool)

    def sizes(self, slots: int | None) -> Sizes:
        return {**self._others, self.pool: slots}

    def trial(self, slots: int | None) -> Trial:
        return self._trials.of(self.sizes(slots))

    @property
    def slots(self) -> int | None:
        return min((slots for slots, passed in self.passed.items() if passed), default=None)

    @property
    def safe_from(self) -> int | None:
        """No larger size that was tried fails."""
        last_failure = max((slots for slots, passed in self.passed.items() if not passed), default=0)
        return min((slots for slots in self.passed if slots > last_failure), default=None)

    async def run(self) -> None:
        boundary = await self._boundary(await self._guess())
        await self._look_below(boundary)
        if self.slots is not None:
            await self._look_above(self.slots)

    async def passes(self, slots: int, then: Iterable[int] = (), runs: int | None = None) -> bool:
        """A first impression, from fewer `runs`, is not kept as a verdict."""
        passed = await self._trials.passes(self.sizes(slots), runs, then=map(self.sizes, then))
        if runs in (None, self._trials.runs):
            self.passed[slots] = passed
        return passed

    def _is_ample(self, slots: int) -> bool:
        return slots >= self.trial(slots).ample(self.pool)

    async def _guess(self) -> int:
        """Bisects on a few runs, since a size that passes takes all of them."""
        runs = min(FIRST_IMPRESSION, self._trials.runs)
        await self._trials.passes(self.sizes(None), runs, give_up=False)
        fails, holds = self.least - 1, max(self.trial(None).ample(self.pool), self.least)
        while holds - fails > 1:
            middles = _middles(fails, holds)
            middle = next(middles)
            fails, holds = (fails, middle) if await self.passes(middle, middles, runs) else (middle, holds)
        return holds

    async def _boundary(self, guess: int) -> int:
        """A size that passes while the one below fails; if none is found, one that more slots would not change."""
        fails, holds, stride = self.least - 1, guess, 1
        while not await self.passes(holds):
            if self._is_ample(holds):
                return holds
            fails, holds, stride = holds, holds + stride, stride * 2
        stride = 1
        while holds - fails > 1:
            slots = max(holds - stride, (fails + holds) // 2)
            fails, holds = (fails, slots) if await self.passes(slots) else (slots, holds)
            stride *= 2
        return holds

    async def _look_below(self, boundary: int) -> None:
        limit, in_a_row = self._trials.spent + ALLOWANCE, 0
        for slots in range(boundary - 1, self.least - 1, -1):
            in_a_row = 0 if await self.passes(slots, range(slots - 1, self.least - 1, -1)) else in_a_row + 1
            if self._has_seen_enough(in_a_row, limit):
                return

    async def _look_above(self, answer: int) -> None:
        limit, in_a_row = self._trials.spent + ALLOWANCE, 0
        for slots in count(answer):
            in_a_row = in_a_row + 1 if await self.passes(slots, count(slots + 1)) else 0
            if self._is_ample(slots) or self._has_seen_enough(in_a_row, limit):
                return

    def _has_seen_enough(self, in_a_row: int, limit: int) -> bool:
        return not self._exhaustive and in_a_row >= NEIGHBOURS and self._trials.spent >= limit


def _middles(low: int, high: int) -> Iterator[int]:
    """All that a bisection between the two could try, the soonest first."""
    gaps = deque([(low, high)])
    while gaps:
        low, high = gaps.popleft()
        if high - low > 1:
            yield (middle := (low + high) // 2)
            gaps += [(low, middle), (middle, high)]
