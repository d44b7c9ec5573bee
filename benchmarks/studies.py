"""How studies scale: with workers, against `simulate`, and in memory.

    python benchmarks/studies.py FILE [--days 1] [--runs 200] [--jobs 2]

Every figure is a ratio of two measurements made now. The exit status is 1 if one misses its target.
"""

import argparse
import sys
import time
import tracemalloc
from collections.abc import Callable

from simsched import Scenario, load, risk, simulate

LEAST_EFFICIENCY = 0.85  # 1.7 times as fast on two cores
MOST_GROWTH = 1.1
SIMULATIONS = 20


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return time.perf_counter() - wall, time.process_time() - cpu


def peak_memory(scenario: Scenario, runs: int) -> float:
    tracemalloc.start()
    risk(scenario, runs=runs, jobs=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--days", type=int, default=1)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    scenario, runs, jobs = load(options.file, {"days": options.days}), options.runs, options.jobs
    if not scenario.is_random:
        parser.error("nothing in that scenario is random, so a study makes only one run of it")

    risk(scenario, runs=1)  # imports and caches
    _, simulating = timed(lambda: [len(simulate(scenario, replication=n).trace.records) for n in range(SIMULATIONS)])
    alone, studying = timed(lambda: risk(scenario, runs=runs, jobs=1))
    together, _ = timed(lambda: risk(scenario, runs=runs, jobs=jobs))
    few, many = max(runs // 40, 2), max(runs // 5, 10)  # tracing is slow
    small, large = peak_memory(scenario, few), peak_memory(scenario, many)
    a_run, a_simulation = studying / runs, simulating / SIMULATIONS

    results = [
        (
            f"{runs} runs: {alone:.1f} s in one process, {together:.1f} s in {jobs}, their start included",
            alone / together,
            alone / together >= LEAST_EFFICIENCY * jobs,
        ),
        (
            f"CPU for a run: {a_run * 1000:.0f} ms in a study, {a_simulation * 1000:.0f} ms by simulate",
            a_run / a_simulation,
            a_run <= a_simulation,
        ),
        (
            f"Peak memory: {large:.1f} MB for {many} runs, {small:.1f} MB for {few}",
            large / small,
            large <= MOST_GROWTH * small,
        ),
    ]
    for measured, ratio, is_met in results:
        print(f"{ratio:5.2f}x  {'ok  ' if is_met else 'MISS'}  {measured}")
    return 0 if all(is_met for _, _, is_met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
