"""Sizes one pool or several, and says how sure that is."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle, groupby
from typing import Any, Unpack

import numpy as np
import pandas as pd

from simsched.plan import Plan
from simsched.plan.warnings import warnings_of
from simsched.results.columns import spans, times
from simsched.scenario import InputError, Scenario, format_duration
from simsched.scenario.errors import quote, suggest
from simsched.studies import words
from simsched.studies.driver import Runner, Running
from simsched.studies.size.obstacle import obstacle
from simsched.studies.size.search import FIRST_IMPRESSION, Search
from simsched.studies.size.trials import Goal, Trial, Trials, largest_demand
from simsched.studies.statistics import runs_to_show
from simsched.studies.study import CONFIDENCE, Study, check_confidence, count_of_runs, span_of, whole

FEWEST_RUNS, MOST_RUNS = 200, 10_000  # by default
BAD_DAYS_EXPECTED = 10  # at the confidence asked, from one day of each run


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Size(Study):
    """`table` has a row for each pool that was sized, and `tried` one for each size that was tried."""

    kind = "size"

    tried: pd.DataFrame
    slots: dict[str, int | None]  # by pool; None if no size will do
    safe_from: dict[str, int | None]
    confidence: float


async def size(
    scenario: Scenario,
    pool: str | Iterable[str],
    *,
    max_wait: str | timedelta | None = None,
    confidence: float = CONFIDENCE,
    runs: int | None = None,
    exhaustive: bool = False,
    **running: Unpack[Running],
) -> Size:
    """The fewest slots with which every deadline is met, or nothing waits longer than `max_wait`.

    If anything is random, that is to hold on the share `confidence` of days. Of several pools, the first gets fewest.
    """
    check_confidence(confidence)
    pools = tuple(dict.fromkeys([pool] if isinstance(pool, str) else pool))
    goal = Goal(pools, None if max_wait is None else span_of(max_wait, "max_wait"), confidence)
    async with Runner(**running) as runner:
        plans = await runner.plan(scenario)
        _check(plans.base, goal)
        trials = Trials(runner, plans, goal, count_of_runs(runs, _usual_runs(confidence), is_random=scenario.is_random))
        unlimited = dict.fromkeys(pools, None)
        await trials.passes(unlimited, min(FIRST_IMPRESSION, trials.runs), give_up=False)
        if goal.max_wait is None and not trials.of(unlimited).tally.has_deadlines:
            raise InputError(
                "no deadline falls due in these days, so any size would do; "
                "give tasks a `deadline`, or say how long they may wait with --max-wait"
            )
        searches = await _searches(trials, exhaustive)
        found = all(search.slots is not None for search in searches)
        sizes = {search.pool: search.slots for search in searches} if found else unlimited
        await trials.passes(sizes, give_up=False)
        chosen = trials.of(sizes)
        answer = _answer(trials, searches, chosen) if found else _no_answer(trials, chosen)
        return Size(
            scenario=scenario,
            runs=trials.runs,
            answer=answer if found else [*answer, *await runner.aside(obstacle, plans, goal, chosen)],
            notes=_notes(trials, searches, chosen),
            warnings=await runner.aside(warnings_of, plans.base),
            table=_table(goal, searches, chosen),
            ok=found,
            tried=_tried_table(searches, scenario),
            slots=dict(sizes),
            safe_from=dict.fromkeys(pools) | {search.pool: search.safe_from for search in searches if found},
            confidence=confidence,
        )


def _usual_runs(confidence: float) -> int:
    if confidence == 1:
        return FEWEST_RUNS
    return min(max(round(BAD_DAYS_EXPECTED / (1 - confidence)), FEWEST_RUNS), MOST_RUNS)


def _check(plan: Plan, goal: Goal) -> None:
    if not goal.pools:
        raise InputError("name the pool to size")
    for pool in goal.pools:
        if pool not in plan.scenario.pools:
            raise InputError(f"there is no pool {quote(str(pool))}; {suggest(str(pool), plan.scenario.pools)}")
        if not largest_demand(plan, pool):
            raise InputError(f"no task that is ever due uses the pool {quote(pool)}, so there is nothing to size")


async def _searches(trials: Trials, exhaustive: bool) -> list[Search]:
    """Each pool in turn, with those not yet sized unlimited, until each is the fewest given all the others."""
    pools = trials.goal.pools
    sizes: dict[str, int | None] = dict.fromkeys(pools)
    searches: dict[str, Search] = {}
    unchanged = 0
    for pool in cycle(pools):
        search = searches[pool] = Search(trials, pool, dict(sizes), exhaustive=exhaustive)
        if (known := sizes[pool]) is not None:
            await search.passes(known)  # so that a size only ever shrinks, and the turns come to an end
        await search.run()
        unchanged = unchanged + 1 if search.slots == known else 1
        sizes[pool] = search.slots
        if search.slots is None or unchanged == len(pools):
            break
    return list(searches.values())


def _aim(goal: Goal) -> str:
    return "every deadline is met" if goal.max_wait is None else f"nothing waits over {format_duration(goal.max_wait)}"


def _no_answer(trials: Trials, unlimited: Trial) -> list[str]:
    goal, tally = trials.goal, unlimited.tally
    hopeless = f"There is no size of {words.listed(goal.pools)} with which {_aim(goal)}"
    if tally.exact:
        return [f"{hopeless}."]
    best = words.share_with_interval(tally.clean_days, "days")
    answer = [f"{hopeless} on {words.percent(goal.confidence)} of days: with no limit at all, that holds on {best}."]
    is_close = tally.clean_days.high[0] > goal.confidence
    return [*answer, "That is a close call, and more runs might overturn it."] if is_close else answer


def _answer(trials: Trials, searches: list[Search], chosen: Trial) -> list[str]:
    goal, tally, pools = trials.goal, chosen.tally, chosen.tally.scenario.pools
    needs = [
        f"{search.pool} needs {words.counted(search.slots or 0, 'slot')} (it has {pools[search.pool].slots or 'no limit'})"
        for search in searches
    ]
    how_often = "" if tally.exact else f" on {words.share_with_interval(tally.clean_days, 'days')}"
    answer = [f"Pool {words.listed(needs)}: then {_aim(goal)}{how_often}."]
    for search in searches:
        at = list(pools).index(search.pool)
        provided, used = tally.slot_hours_provided[at], tally.slot_hours[at]
        if np.isfinite(provided):
            answer.append(
                f"That is {words.number(provided)} slot-hours of {search.pool} in these days, "
                f"of which {words.number(used)} are used."
            )
        if worse := [slots for slots, passed in search.passed.items() if not passed and slots > (search.slots or 0)]:
            safe = f"it is safe from {search.safe_from} on" if search.safe_from else "no larger size is safe"
            answer.append(f"More is not always better: {search.pool} fails again at {_ranges(worse)}; {safe}.")
    return answer + ([] if tally.exact else _doubts(trials, searches, chosen))


def _doubts(trials: Trials, searches: list[Search], chosen: Trial) -> list[str]:
    tally, confidence, doubts = chosen.tally, trials.goal.confidence, []
    if confidence < 1 and tally.clean_days.low[0] < confidence:
        needed = runs_to_show(confidence)
        if trials.runs < needed:
            doubt = f"{words.counted(trials.runs, 'run')} cannot prove {words.percent(confidence)}; that takes {needed:,} or more."
        else:
            doubt = f"That is a close call, since the interval reaches below {words.percent(confidence)}; more runs would narrow it."
        doubts.append(doubt)
    for search in searches:
        sure = [
            slots
            for slots, passed in search.passed.items()
            if passed and search.trial(slots).tally.clean_days.low[0] >= confidence
        ]
        if doubts and sure:
            doubts.append(f"With {min(sure)} slots of {search.pool} the whole interval lies above it.")
    for search in searches:
        fewer = (search.slots or 0) - 1
        if fewer in search.passed and (clean := search.trial(fewer).tally.clean_days).high[0] > confidence:
            doubts.append(
                f"One slot of {search.pool} fewer falls short, but not surely: {words.share_with_interval(clean, 'days')}."
            )
    by_day = tally.bad_days.estimate(exact=False)
    worst = int(by_day.value.argmax())
    if by_day.low[worst] > 1 - confidence and confidence < 1:
        day = tally.scenario.start + timedelta(worst)
        doubts.append(
            f"The bad days are not spread evenly: {day} is one in {words.percent(by_day.value[worst])} of runs."
        )
    return doubts


def _notes(trials: Trials, searches: list[Search], chosen: Trial) -> list[str]:
    tally, goal = chosen.tally, trials.goal
    notes = [f"Sizes tried for {search.pool}: {_ranges(search.passed)}." for search in searches]
    if len(goal.pools) > 1:
        notes.append("No pool can lose a slot while the others stay; another order of the pools may give another mix.")
    if goal.max_wait is not None and tally.mean.missed:
        notes.append(f"Deadlines were not the aim, and {words.number(tally.mean.missed)} are missed in a run.")
    notes += [
        f"The windows of {pool} keep their own sizes." for pool in goal.pools if tally.scenario.pools[pool].windows
    ]
    return notes + tally.notes(" a size")


def _ranges(numbers: Iterable[int]) -> str:
    """Such as `2 to 5 and 8`."""
    blocks = [
        [number for _, number in block] for _, block in groupby(enumerate(sorted(numbers)), lambda at: at[1] - at[0])
    ]
    told = [[f"{block[0]} to {block[-1]}"] if len(block) > 2 else block for block in blocks]
    return words.listed((part for block in told for part in block), most=40)


def _figures(trial: Trial, pool: str) -> dict[str, Any]:
    tally = trial.tally
    at = list(tally.scenario.pools).index(pool)
    return {
        **{name: column[0] for name, column in tally.clean_days.columns("clean_days", "clean").items()},
        "deadlines_missed": tally.mean.missed,
        "missed_by_failure": tally.mean.missed_by_failure,
        "max_wait": trial.longest_wait,
        "last_end": tally.last_end,
        "slot_hours_provided": tally.slot_hours_provided[at],
        "slot_hours": tally.slot_hours[at],
        "utilization": tally.utilization[at],
        "runs": tally.runs,
    }


def _typed(rows: list[dict[str, Any]], scenario: Scenario) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    counts = ["slots", "safe_from", "slots_now"] + (
        [] if scenario.is_random else ["deadlines_missed", "missed_by_failure"]
    )
    return table.astype({name: "Int64" for name in counts if name in table}).assign(
        max_wait=spans(whole(table["max_wait"].to_numpy())),
        last_end=times(whole(table["last_end"].to_numpy()), scenario.timezone),
    )


def _table(goal: Goal, searches: list[Search], chosen: Trial) -> pd.DataFrame:
    scenario, by_pool = chosen.tally.scenario, {search.pool: search for search in searches}
    rows = [
        {
            "pool": pool,
            "slots": chosen.sizes[pool],
            "safe_from": None if chosen.sizes[pool] is None else by_pool[pool].safe_from,
            "slots_now": scenario.pools[pool].slots,
            **_figures(chosen, pool),
            "sizes_tried": _ranges(by_pool[pool].passed) if pool in by_pool else None,
        }
        for pool in goal.pools
    ]
    return _typed(rows, scenario)


def _tried_table(searches: list[Search], scenario: Scenario) -> pd.DataFrame:
    rows = [
        {"pool": search.pool, "slots": slots, "holds": passed, **_figures(search.trial(slots), search.pool)}
        for search in searches
        for slots, passed in sorted(search.passed.items())
    ]
    return _typed(rows, scenario)
