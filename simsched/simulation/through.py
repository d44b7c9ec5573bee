"""Runs a scenario straight through to its end."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from simsched.engine import Engine, Trace, Variation
from simsched.plan import Limits, make_plan
from simsched.scenario import Scenario
from simsched.scenario.collector import collector_paused

Progress = Callable[[float], object]

SLICE = 0.01  # seconds of work between two breaths
STEPS_BETWEEN_LOOKS = 16  # at the time; a step takes microseconds, or a few milliseconds in a crowded instant


def run(scenario: Scenario, variation: Variation, limits: Limits | None, progress: Progress | None) -> Trace:
    with collector_paused():
        engine = prepare(scenario, variation, limits)
        deque(_in_slices(engine, progress) if progress else engine.play(), maxlen=0)
    return engine.close()


async def run_async(
    scenario: Scenario, variation: Variation, limits: Limits | None, progress: Progress | None
) -> Trace:
    engine = await asyncio.to_thread(prepare, scenario, variation, limits)
    try:
        for _ in _in_slices(engine, progress):
            await asyncio.sleep(0)
    except BaseException:
        engine.discard()
        raise
    return await asyncio.to_thread(engine.close)


def prepare(scenario: Scenario, variation: Variation, limits: Limits | None) -> Engine:
    if not isinstance(scenario, Scenario):
        raise TypeError(f"expected a Scenario, as `load` or `Scenario.from_dict` gives, not {type(scenario).__name__}")
    return Engine(make_plan(scenario, limits), variation)


def _in_slices(engine: Engine, progress: Progress | None) -> Iterator[None]:
    steps, span = engine.play(), engine.core.plan.simulated
    while _play_a_slice(steps):
        if progress:
            progress(min(max((engine.core.clock.time - span.begin) / (span.end - span.begin), 0.0), 1.0))
        yield
    if progress:
        progress(1.0)


@collector_paused()
def _play_a_slice(steps: Iterator[bool]) -> bool:
    """Play for a moment, and say whether there may be more."""
    until = time.perf_counter() + SLICE
    while deque(islice(steps, STEPS_BETWEEN_LOOKS), maxlen=1):
        if time.perf_counter() >= until:
            return True
    return False
