"""A size in sentences, with how sure it is."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from simsched.scenario import DAY, format_duration
from simsched.studies import words
from simsched.studies.size.search import Search
from simsched.studies.size.trials import Goal, Trial, Trials
from simsched.studies.statistics import runs_to_show


def answer(trials: Trials, searches: list[Search], chosen: Trial) -> list[str]:
    tally, pools = chosen.tally, chosen.tally.scenario.pools
    needs = []
    for search in searches:
        now = "no limit" if pools[search.pool].slots is None else pools[search.pool].slots
        needs.append(f"{search.pool} needs {words.counted(search.slots or 0, 'slot')} (it has {now})")
    how_often = "" if tally.exact else f" on {words.share_with_interval(tally.clean_days, 'days')}"
    told = [f"Pool {words.listed(needs)}: then {_aim(trials.goal)}{how_often}.", *_price(trials.goal, chosen)]
    for search in searches:
        at = list(pools).index(search.pool)
        if np.isfinite(tally.slot_hours_provided[at]):
            provided, used = words.number(tally.slot_hours_provided[at]), words.number(tally.slot_hours[at])
            told.append(f"That is {provided} slot-hours of {search.pool} in these days, with {used} used.")
        if search.slots == search.least > 1:
            told.append(f"With fewer slots of {search.pool}, its largest task would never fit.")
        if worse := [slots for slots, passed in search.passed.items() if not passed and slots > (search.slots or 0)]:
            safe = f"it is safe from {search.safe_from} on" if search.safe_from else "no larger size is safe"
            told.append(f"More is not always better: {search.pool} fails again at {ranges(worse)}; {safe}.")
    return told if tally.exact else [*told, *_doubts(trials, searches, chosen), *tally.worst_day()]


def no_answer(trials: Trials, unlimited: Trial) -> list[str]:
    goal, tally = trials.goal, unlimited.tally
    hopeless = f"There is no size of {words.listed(goal.pools)} with which {_aim(goal)}"
    if tally.exact:
        return [f"{hopeless}."]
    best = words.share_with_interval(tally.clean_days, "days")
    told = [f"{hopeless} on {words.percent(goal.confidence)} of days: with no limit at all, that holds on {best}."]
    if tally.clean_days.high[0] > goal.confidence:
        told.append("That is a close call, and more runs might overturn it.")
    return told + tally.worst_day()


def notes(trials: Trials, searches: list[Search], chosen: Trial) -> list[str]:
    tally, goal = chosen.tally, trials.goal
    told = tally.notes(" a size")
    told += [f"Sizes tried for {search.pool}: {ranges(search.passed)}." for search in searches]
    if len(searches) > 1:
        told.append("No pool can lose a slot while the others stay; another order of the pools may give another mix.")
    if goal.max_wait is not None and tally.mean.missed:
        told.append(f"Deadlines were not the aim, and a run misses {words.number(tally.mean.missed)}.")
    with_windows = [pool for pool in goal.pools if tally.scenario.pools[pool].windows]
    return told + [f"The windows of {pool} keep their own sizes." for pool in with_windows]


def ranges(numbers: Iterable[int]) -> str:
    """Such as `2 to 5 and 8`."""
    parts: list[object] = []
    for _, group in groupby(enumerate(sorted(numbers)), lambda at: at[1] - at[0]):
        block = [number for _, number in group]
        parts += [f"{block[0]} to {block[-1]}"] if len(block) > 2 else block
    return words.listed(parts, most=len(parts))


def _aim(goal: Goal) -> str:
    return "every deadline is met" if goal.max_wait is None else f"nothing waits over {format_duration(goal.max_wait)}"


def _price(goal: Goal, chosen: Trial) -> Iterator[str]:
    """What a size that meets the goal may still leave undone."""
    if goal.max_wait is not None:
        return
    if tasks := chosen.tally.sacrificed(goal.confidence):
        tally = chosen.tally
        share = words.percent(tally.missed.estimate(exact=tally.exact).value[tally.tasks.index(tasks[0])])
        others = f" Also missing too often: {words.listed(tasks[1:])}." if tasks[1:] else ""
        yield (
            f"But {tasks[0]}, which is due on too few days to count, misses {share} of its deadlines.{others} "
            "Size such days on their own, with --start and --days."
        )
    if chosen.longest_wait >= DAY:
        wait = words.span(chosen.longest_wait) if np.isfinite(chosen.longest_wait) else "for ever"
        yield f"But work may be piling up: an instance waits {wait} for slots. Size with --max-wait too."


def _doubts(trials: Trials, searches: list[Search], chosen: Trial) -> Iterator[str]:
    confidence = trials.goal.confidence
    asked = words.percent(confidence)
    if confidence == 1:
        yield "No number of runs can prove 100%."
    elif trials.runs < (needed := runs_to_show(confidence)) and chosen.tally.clean_days.low[0] < confidence:
        yield f"{words.counted(trials.runs, 'run')} cannot prove {asked}; that takes {needed:,} or more."
    elif chosen.tally.clean_days.low[0] < confidence:
        yield f"That is a close call, since the interval reaches below {asked}; more runs would narrow it."
        for search in searches:
            held = sorted(slots for slots, passed in search.passed.items() if passed)
            if sure := [slots for slots in held if search.trial(slots).tally.clean_days.low[0] >= confidence]:
                yield f"With {sure[0]} slots of {search.pool} the whole interval lies above it."
    for search in searches:
        fewer = (search.slots or 0) - 1
        if fewer in search.passed and (clean := search.trial(fewer).tally.clean_days).high[0] > confidence:
            share = words.share_with_interval(clean, "days")
            yield f"With one slot fewer {search.pool} falls short, but not surely: {share}."
