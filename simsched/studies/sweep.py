"""What happens at each point of a grid of pool sizes, growth or any other keys."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from simsched.engine import Variation
from simsched.plan.warnings import warnings_of
from simsched.results.columns import spans, times
from simsched.scenario import Scenario
from simsched.studies import words
from simsched.studies.driver import Plans, Run, Runner, Running
from simsched.studies.grid import SCALE, UNLIMITED, Axis, axes_of
from simsched.studies.study import CONFIDENCE, Study, check_confidence, count_of_runs, whole
from simsched.studies.tally import Digest, Tally, digest_of

RUNS = 50
MOST_TOLD = 8
Point = dict[str, Any]  # a value for each key


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep(Study):
    """`table` has a row for each point of the grid."""

    kind = "sweep"

    keys: list[str]
    confidence: float


class Digesting(NamedTuple):
    plans: Plans

    @property
    def cost(self) -> int:
        return self.plans.cost

    def __call__(self, run: Run) -> Digest:
        return digest_of(self.plans.play(run))


async def sweep(
    scenario: Scenario,
    vary: Mapping[str, Any],
    *,
    runs: int | None = None,
    confidence: float = CONFIDENCE,
    **running: Unpack[Running],
) -> Sweep:
    """Simulate every combination of some values, as in `{"pools.etl": range(2, 13), "scale": "1..1.5:0.05"}`."""
    check_confidence(confidence)
    async with Runner(**running) as runner:
        plans = await runner.plan(scenario)
        grid = Grid(scenario, axes_of(scenario, vary))
        random = [(await runner.aside(grid.scenario_with, overrides)).is_random for overrides in grid.overrides]
        runs = count_of_runs(runs, RUNS, is_random=any(random))
        counts = [runs if is_random else 1 for is_random in random]
        rows: list[dict[str, Any]] = []
        overall: Tally | None = None
        sacrificed: list[list[str]] = []  # at each point that holds
        total = sum(counts) * len(grid.variations)
        async with runner.map(Digesting(plans), grid.runs(counts), total) as digests:
            for overrides, count in zip(grid.overrides, counts, strict=True):
                changed = await runner.aside(grid.scenario_with, overrides)
                for point in grid.variations:
                    tally = Tally(changed)
                    for _ in range(count):
                        tally.add(await anext(digests))
                    rows.append(overrides | point | _figures(tally, confidence))
                    sacrificed += [tally.sacrificed(confidence)] if rows[-1]["holds"] else []
                    overall = _merged(overall, tally)
        assert overall is not None
        table = _table(rows, grid.axes, scenario)
        shared = ["Every point meets the same draws."] if any(random) and "seed" not in vary else []
        return Sweep(
            scenario=scenario,
            runs=runs,
            answer=[*_answer(table, grid.axes, confidence if any(random) else None), *_sacrifices(sacrificed)],
            notes=[*overall.notes(" a point"), *shared, *_blocked_note(table)],
            never_ran=overall.never_ran,
            warnings=await runner.aside(warnings_of, plans.base),
            table=table,
            keys=[axis.key for axis in grid.axes],
            confidence=confidence,
        )


class Grid:
    """Its points, as those that need a plan of their own times those that only vary a run."""

    def __init__(self, scenario: Scenario, axes: list[Axis]) -> None:
        self._scenario, self.axes = scenario, axes
        self.overrides = _points([axis for axis in axes if axis.needs_plans])
        self.variations = _points([axis for axis in axes if not axis.needs_plans])

    def scenario_with(self, overrides: Point) -> Scenario:
        return self._scenario.changed(overrides) if overrides else self._scenario

    def runs(self, counts: list[int]) -> Iterator[Run]:
        for (overrides, count), point in product(zip(self.overrides, counts, strict=True), self.variations):
            sizes = {axis.pool: point[axis.key] for axis in self.axes if axis.pool is not None}
            slots = {pool: None if size == UNLIMITED else size for pool, size in sizes.items()}
            for number in range(count):
                yield Run(Variation(number, slots, point.get(SCALE, 1.0)), overrides)


def _points(axes: list[Axis]) -> list[Point]:
    keys = [axis.key for axis in axes]
    return [dict(zip(keys, values, strict=True)) for values in product(*(axis.values for axis in axes))]


def _merged(overall: Tally | None, tally: Tally) -> Tally:
    """For the notes: the point with most runs and least blocked, and the tasks that ran at any point."""
    if overall is None:
        return tally
    kept, other = sorted((overall, tally), key=lambda one: (-one.runs, one.mean.blocked))
    if kept.tasks == other.tasks:
        kept.ran |= other.ran
    return kept


def _figures(tally: Tally, confidence: float) -> dict[str, Any]:
    mean = tally.mean
    use = zip(tally.scenario.pools, tally.peak, tally.utilization, strict=True)
    return {
        "last_end": tally.last_end,
        **tally.miss_columns(),
        "holds": tally.allows(confidence, tally.runs) if tally.has_deadlines else None,
        "worst_task": next(iter(tally.worst_tasks), None),
        "blocked": mean.blocked,
        "total_wait": mean.total_wait,
        "max_wait": mean.max_wait,
        **{
            f"{pool}_{name}": value
            for pool, *values in use
            for name, value in zip(("peak", "utilization"), values, strict=True)
        },
        "runs": tally.runs,
    }


def _table(rows: list[dict[str, Any]], axes: list[Axis], scenario: Scenario) -> pd.DataFrame:
    rows.sort(key=lambda row: [axis.values.index(row[axis.key]) for axis in axes])
    keys = [axis.key for axis in axes]
    table = pd.DataFrame([{key: row[key] for key in keys} | row for row in rows])
    for axis in axes:
        if not all(isinstance(value, int | float) for value in axis.values):
            table[axis.key] = table[axis.key].map(str)
    if table["runs"].max() == 1:
        counts = ["deadlines_missed", "missed_by_failure", "blocked", *(f"{pool}_peak" for pool in scenario.pools)]
        table = table.astype({name: "Int64" for name in counts if name in table})
    return table.astype({"holds": "boolean", "worst_task": "str"}).assign(
        last_end=times(whole(table["last_end"].to_numpy()), scenario.timezone),
        **{name: spans(whole(table[name].to_numpy())) for name in ("total_wait", "max_wait")},
    )


def _blocked_note(table: pd.DataFrame) -> list[str]:
    if table["blocked"].max() == table["blocked"].min():
        return []
    return ["Some points leave more instances `blocked`, which flatters their `last_end` and waits."]


def _sacrifices(by_point: list[list[str]]) -> list[str]:
    if not any(by_point):
        return []
    tasks = words.listed(dict.fromkeys(task for tasks in by_point for task in tasks))
    points = f"{sum(map(bool, by_point)):,} of the points that hold"
    return [f"But at {points}, tasks that are due on too few days to count miss far more often: {tasks}."]


def _answer(table: pd.DataFrame, axes: list[Axis], confidence: float | None) -> list[str]:
    keys = [axis.key for axis in axes]
    if table["holds"].isna().all():
        return [_answer_without_deadlines(table, keys)]
    held = "Every deadline is met" + ("" if confidence is None else f" on {words.percent(confidence)} of days or more")
    holds = table["holds"].fillna(True)
    answer = [f"{held} at {holds.sum():,} of {words.counted(len(table), 'point')}."]
    if confidence is not None and (
        close := ((table["clean_low"] < confidence) & (table["clean_high"] > confidence)).sum()
    ):
        answer[0] += f" At {words.counted(close, 'point')} the 95% interval leaves that open."
    along = next((axis for axis in axes if axis.key == SCALE), None) or next((one for one in axes if one.pool), None)
    if along is None and holds.all():
        return answer
    if along is None and holds.any():
        held_at, broken_at = (
            words.listed(f"({_named(row, keys)})" if keys[1:] else _named(row, keys) for _, row in part.iterrows())
            for part in (table[holds], table[~holds])
        )
        return [*answer, f"It holds with {held_at}, and breaks with {broken_at}."]
    if along is None:
        best = table.iloc[int(table["deadlines_missed"].argmin())]
        return [*answer, f"The fewest are missed, {words.number(best['deadlines_missed'])}, with {_named(best, keys)}."]
    others = [key for key in keys if key != along.key]
    lines = [line for _, line in table.groupby(others, sort=False)] if others else [table]
    for line in lines[:MOST_TOLD]:
        verdict = (_growth_borne if along.key == SCALE else _slots_needed)(line, along.key)
        answer.append(
            f"With {_named(line.iloc[0], others)}, {verdict}." if others else f"{verdict[0].upper()}{verdict[1:]}."
        )
    if len(lines) > MOST_TOLD:
        answer.append(f"The column `holds` tells of the other {len(lines) - MOST_TOLD:,} combinations.")
    return answer


def _growth_borne(line: pd.DataFrame, key: str) -> str:
    holds, scales = line["holds"].fillna(True).to_numpy(np.bool_), line[key].tolist()
    if holds.all():
        return f"it bears every scale tried, up to {scales[-1]:g}"
    first = int(holds.argmin())
    breaks = f"{line['worst_task'].iloc[first]} misses most"
    again = f" (yet it holds at {words.listed(f'{scale:g}' for scale in line[key][holds] if scale > scales[first])})"
    borne = f"it bears a scale of {scales[first - 1]:g} and breaks at" if first else "it already breaks at a scale of"
    return f"{borne} {scales[first]:g}, where {breaks}{again if holds[first:].any() else ''}"


def _slots_needed(line: pd.DataFrame, key: str) -> str:
    holds, sizes = line["holds"].fillna(True).to_numpy(np.bool_), line[key].tolist()
    if not holds.any():
        return f"no size tried is enough, and at {key}={sizes[-1]} {line['worst_task'].iloc[-1]} misses most"
    first = int(holds.argmax())
    worse = [size for size, held in zip(sizes[first:], holds[first:], strict=True) if not held]
    told = f"the least that holds is {key}={sizes[first]}"
    if (blocked := line["blocked"].iloc[first] - line["blocked"].min()) > 0:
        told += f", which leaves {words.counted(blocked, 'more instance')} blocked"
    return told + (f", yet it fails at {words.listed(worse)}" if worse else "")


def _answer_without_deadlines(table: pd.DataFrame, keys: list[str]) -> str:
    done = table[table["last_end"].notna() & (table["blocked"] == table["blocked"].min())]
    if done.empty:
        return "No deadline falls due in these days, and nothing ends."
    first, last = (done.iloc[int(at)] for at in (done["last_end"].argmin(), done["last_end"].argmax()))
    earliest, latest = (row["last_end"].strftime("%Y-%m-%d %H:%M") for row in (first, last))
    ends = f"from {earliest} with {_named(first, keys)} to {latest} with {_named(last, keys)}"
    ends = ends if earliest != latest else f"{earliest} throughout"
    return f"No deadline falls due in these days. The last end is {ends}."


def _named(row: pd.Series, keys: list[str]) -> str:
    return words.listed(f"{key}={row[key]}" for key in keys)
