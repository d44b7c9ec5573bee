"""Time every feature through every interface, and write the tables of docs/performance.md.

    python benchmarks/run.py            everything; about half an hour
    python benchmarks/run.py WORD...    only the rows whose names hold one of the words, printed and not written

Each measurement has a process of its own.
"""

import asyncio
import json
import os
import platform
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from features import FEATURES
from shapes import SHAPES

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
SMALL, LARGE, TENFOLD = 0.01, 1, 10


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


async def with_longest_stall(work):
    task, longest = asyncio.ensure_future(work), 0.0
    while not task.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    return task.result(), longest


def measure_shape(interface):
    import simsched

    scenario, stall = simsched.load("scenario.yaml"), None
    loaded, began = peak_bytes(), time.process_time()
    if interface == "async":
        result, stall = asyncio.run(with_longest_stall(simsched.simulate_async(scenario)))
    else:
        result = simsched.simulate(scenario)
    count = len(result.timing)
    return {"seconds": time.process_time() - began, "count": count, "stall": stall, "bytes": peak_bytes() - loaded}


def measure_feature(name, interface):
    import simsched

    simsched.load  # noqa: B018  (importing is the command line's cost)
    began = time.perf_counter()
    if interface == "async":
        asyncio.run(FEATURES[name].awaited(simsched))
    else:
        FEATURES[name].plain(simsched)
    return {"seconds": time.perf_counter() - began}


def in_own_process(folder, *arguments):
    command = [sys.executable, __file__, "--one", *arguments]
    return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def wall_seconds(folder, *arguments):
    began = time.perf_counter()
    outcome = subprocess.run(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if outcome.returncode > 1 or b"Traceback" in outcome.stderr:
        sys.exit(outcome.stderr.decode())
    return time.perf_counter() - began


def shape_row(name):
    command, plain, awaited = {}, {}, {}
    for size in (SMALL, LARGE, TENFOLD):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "scenario.yaml").write_text(json.dumps(SHAPES[name](size), indent=1))
            command[size] = wall_seconds(folder, "-m", "simsched", "run", "scenario.yaml", "--format", "csv")
            plain[size], awaited[size] = (in_own_process(folder, "shape", way) for way in ("plain", "async"))
    large, tenfold = plain[LARGE], plain[TENFOLD]
    async_cost = sum(run["seconds"] for run in awaited.values()) / sum(run["seconds"] for run in plain.values())
    return [
        name,
        f"{large['count']:,}",
        " / ".join(f"{command[size]:.1f}" for size in command),
        " / ".join(f"{plain[size]['seconds']:.2f}" for size in plain),
        f"{tenfold['seconds'] / large['seconds'] * 10 * large['count'] / tenfold['count']:.1f}x",
        f"{async_cost:.2f}x",
        " / ".join(f"{awaited[size]['stall'] * 1000:.0f}" for size in (LARGE, TENFOLD)),
        f"{tenfold['bytes'] / tenfold['count']:.0f}",
    ]


def feature_row(name):
    feature, seconds = FEATURES[name], {"command": [], "plain": [], "async": []}
    for size in (SMALL, LARGE, TENFOLD):
        with tempfile.TemporaryDirectory() as folder:
            feature.prepare(Path(folder), size)
            seconds["command"].append(wall_seconds(folder, "-m", "simsched", *feature.command.split()))
            for way in ("plain", "async") if feature.awaited else ("plain",):
                seconds[way].append(in_own_process(folder, "feature", name, way)["seconds"])
    cells = [" / ".join(f"{value:.2f}" for value in values) for values in seconds.values()]
    return [f"`{name}`", feature.prepare.__doc__, *cells, f"{seconds['plain'][2] / seconds['plain'][1]:.1f}x"]


def last_line_of(script, *arguments):
    return subprocess.check_output([sys.executable, HERE / script, *arguments], text=True).splitlines()[-1]


def race_row(arguments):
    return [
        f"`race.py {arguments}`",
        *(ratio.split()[0] for ratio in last_line_of("race.py", *arguments.split()).split(", ")),
    ]


def start_up_row(name):
    def best(*arguments):
        return min(wall_seconds(HERE, *arguments) for _ in range(15))

    ours, clicks = best("-m", "simsched", "--help"), best("-c", "import click")
    return [name, f"{ours * 1000:.0f} ms", f"{ours / clicks:.2f}x"]


SECTIONS = {
    "race": ("Estate | Against textbook SimPy | Against tuned salabim", race_row, ["10000 2", "3000 7 2", "30000 1 3"]),
    "shapes": (
        "Shape | Instances when large | Command, s | `simulate`, s | Ten times the instances | Async against plain "
        "| Longest stall, ms | Bytes an instance",
        shape_row,
        SHAPES,
    ),
    "features": (
        "Feature | Large input | Command, s | Plain, s | Async, s | Ten times the input",
        feature_row,
        FEATURES,
    ),
    "start-up": ("Command | Takes | Against importing click", start_up_row, ["`simsched --help`"]),
}


def main(words):
    written = {"machine": f"{os.cpu_count()} cores, {platform.system()}, Python {sys.version.split()[0]}."}
    for section, (heading, row, names) in SECTIONS.items():
        lines = [f"| {heading} |", "|---" * (heading.count("|") + 1) + "|"]
        for name in names:
            if not words or any(word.lower() in f"{section} {name}".lower() for word in words):
                lines.append(f"| {' | '.join(row(name))} |")
                print(lines[-1], flush=True)
        written[section] = "\n".join(lines)
    if not words:
        written["studies"] = subprocess.check_output([sys.executable, HERE / "studies.py"], text=True).strip()
        between_marks = re.compile(r"(?<=<!-- )([\w-]+) -->\n.*?(?=<!-- end -->)", re.S)
        page = between_marks.sub(lambda found: f"{found[1]} -->\n{written[found[1]]}\n", PAGE.read_text("utf-8"))
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps({"shape": measure_shape, "feature": measure_feature}[sys.argv[2]](*sys.argv[3:])))
    else:
        main(sys.argv[1:])
