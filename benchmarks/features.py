"""Each command, the Python calls that do the same, and its input. `size` multiplies the input: 1 is large."""

import csv
import json
from collections.abc import Callable
from typing import NamedTuple

import shapes

FILE = "scenario.yaml"
RUNS = 20


def write(folder, data):
    (folder / FILE).write_text(json.dumps(data, indent=1))


def with_deadlines(data):
    for task in list(data["tasks"].values())[::10]:
        task["deadline"] = "9h"
    return data


def many_tasks(folder, size):
    """20,000 tasks"""
    (folder / FILE).write_text(shapes.estate(shapes.times(20_000, size), 1, seed=7))


def one_run(folder, size):
    """100,000 instances"""
    data = with_deadlines(shapes.warehouse(size))
    write(folder, data | {"expect": [{"task": next(iter(data["tasks"])), "status": "failed", "count": 0}]})


def small_run(folder, size):
    """10,000 instances"""
    one_run(folder, size / 10)


def many_runs(folder, size):
    """20 runs of 2,000 instances"""
    write(folder, with_deadlines(shapes.chancy(size / 40)))


def timetable(folder, size):
    """A year of a one-minute repeat under three filters"""
    filters = [{"range_of_day": "08:00-18:00"}, {"day_of_week": ["sat", "sun"], "inverse": True}]
    intervals = [{"repeat": "1m"}, *filters, {"day_of_month": [1], "inverse": True}]
    tasks = {"poll": {"duration": "10s", "timetables": [{"sub_schedules": [{"intervals": intervals}]}]}}
    write(folder, shapes.scenario(tasks, shapes.times(365, size), timezone="Europe/Berlin"))


def job_list(folder, size):
    """20,000 rows"""
    with (folder / "jobs.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["job", "schedule", "duration (min)", "upstream", "pool"])
        for k in range(shapes.times(20_000, size)):
            writer.writerow(
                [f"job{k}", f"daily at {k % 24}:{k % 60:02}", 1 + k % 47, f"job{k // 2}" * (k > 0), f"p{k % 9}"]
            )


def history(folder, size):
    """100,000 rows"""
    import simsched

    tasks = {f"t{k}": {"schedule": f"every 1h from 00:{k % 60:02}"} for k in range(shapes.times(140, size))}
    defaults = {"duration": {"p50": "5m", "p95": "12m"}, "pool": "main"}
    write(folder, shapes.scenario(tasks, 30, defaults=defaults, pools={"main": 1 + len(tasks) // 8}))
    runs = simsched.simulate(simsched.load(folder / FILE)).timing[["task", "scheduled", "start", "end"]]
    for column in ("scheduled", "start", "end"):
        runs[column] = runs[column].dt.tz_localize(None)
    runs.to_csv(folder / "history.csv", index=False)


class Feature(NamedTuple):
    prepare: Callable
    command: str
    plain: Callable  # each is given the simsched module
    awaited: Callable | None = None


def result(simsched):
    return simsched.simulate(simsched.load(FILE))


def check(simsched):
    from simsched.testing import assert_expectations

    assert_expectations(FILE)


def study(name, options, arguments=lambda scenario: (), **keywords):
    def call(function, simsched):
        scenario = simsched.load(FILE)
        return getattr(simsched, function)(scenario, *arguments(scenario), runs=RUNS, **keywords)

    command = f"{name} {FILE} --runs {RUNS} {options}"
    return Feature(many_runs, command, lambda s: call(name, s), lambda s: call(f"{name}_async", s))


FEATURES = {
    "validate": Feature(many_tasks, f"validate {FILE}", lambda s: s.load(FILE)),
    "plan": Feature(one_run, f"plan {FILE} --format csv", lambda s: s.planned(s.load(FILE))),
    "plan (timetable)": Feature(timetable, f"plan {FILE} --format csv", lambda s: s.planned(s.load(FILE))),
    "run": Feature(one_run, f"run {FILE}", lambda s: (done := result(s), done.summary(), done.save("report"))),
    "run --xlsx": Feature(small_run, f"run {FILE} --xlsx", lambda s: result(s).save("report", xlsx=True)),
    "check": Feature(one_run, f"check {FILE}", check),
    "explain": Feature(one_run, f"explain {FILE} day_0", lambda s: str(result(s).explain("day_0"))),
    "gantt": Feature(one_run, f"gantt {FILE} -o chart.png", lambda s: result(s).gantt().savefig("chart.png")),
    "compare": study(
        "compare", "--set defaults.retries=1", lambda scenario: [scenario.changed(defaults={"retries": 1})]
    ),
    "risk": study("risk", ""),
    "sweep": study("sweep", "--vary scale=1..1.2:0.1", lambda scenario: [{"scale": "1..1.2:0.1"}]),
    "size": study("size", "--pool main --confidence 0.5", lambda scenario: ["main"], confidence=0.5),
    "stagger": study("stagger", "--within 1h --tries 5", within="1h", tries=5),
    "import table": Feature(
        job_list, "import table jobs.csv -o new.yaml", lambda s: s.import_table("jobs.csv").save("py.yaml")
    ),
    "fit": Feature(history, f"fit {FILE} history.csv -o new.yaml", lambda s: s.fit(s.load(FILE), "history.csv")),
    "backtest": Feature(history, f"backtest {FILE} history.csv", lambda s: s.backtest(s.load(FILE), "history.csv")),
}
