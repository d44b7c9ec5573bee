import io
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

import simsched
from simsched.report.terminal import print_summary
from simsched.results.provenance import provenance
from simsched.results.summary import summarize
from simsched.version import __version__

TROUBLE = """
    days: 2
    pools: {etl: 1}
    tasks:
      backup: {schedule: daily, duration: 1h, pool: etl}
      load: {schedule: daily, duration: 2h, pool: etl}
      report: {depends_on: load, duration: 1h, deadline: "03:00"}
      tight: {schedule: daily, duration: 55m, deadline: "01:00", margin: 10m}
      feed: {schedule: daily, duration: 1m, failure_rate: 1}
      billing: {depends_on: feed, duration: 1h, deadline: "09:00"}
"""


def rows(result, title):
    return next(one.table for one in summarize(result).sections if one.title == title).to_dict("records")


def printed(result, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    print_summary(summarize(result), stream)
    stream.seek(0)
    return stream.read()


def test_the_facts_lead_with_deadlines_and_keep_lateness_apart_from_failure(run):
    assert summarize(run(TROUBLE)).facts == [
        "4 of 6 deadlines missed (2 late, 2 never completed) and 2 more at risk.",
        "12 instances of 6 tasks: 8 succeeded, 2 failed and 2 blocked. Last end 2027-01-05 04:00.",
        "17% of the work (about 2 h of run time) was blocked and put no load on the pools. "
        "Set repair_after to have failures mended.",
    ]


def test_deadlines_are_listed_by_task(run):
    table = rows(run(TROUBLE), "Deadlines missed or at risk")
    counts = [(row["task"], row["late"], row["never completed"], row["at risk"]) for row in table]
    assert counts == [("report", 2, 0, 0), ("billing", 0, 2, 0), ("tight", 0, 0, 2)]
    assert (table[0]["late by"], table[2]["to spare"]) == (pd.Timedelta("1h"), pd.Timedelta("5min"))


def test_what_is_blocked_is_listed_by_its_root(run):
    [row] = rows(run(TROUBLE), "Blocked")
    assert (row["held up by"], row["instances"], row["deadlines"], row["why"]) == ("feed", 2, 2, "failed")


def test_lateness_is_shared_in_proportion_along_the_path(run):
    costs = [
        (row["cause"], row["misses"], row["lateness"]) for row in rows(run(TROUBLE), "What cost the deadlines most")
    ]
    assert costs == [
        ("run time of load", 2, pd.Timedelta("1h")),
        ("run time of report", 2, pd.Timedelta("30min")),
        ("slots in pool etl", 2, pd.Timedelta("30min")),
    ]


def test_the_longest_waits_name_their_main_cause(run):
    waits = [(row["task"], row["waited"], row["mostly for"]) for row in rows(run(TROUBLE), "Longest waits")]
    assert waits == [
        ("report", pd.Timedelta("3h"), "upstream runs (67%)"),
        ("load", pd.Timedelta("1h"), "slots in pool etl (100%)"),
    ]


def test_each_pool_has_its_peak_and_use(run):
    [row] = rows(run(TROUBLE), "Pools")
    assert (row["pool"], row["slots"], row["peak"], row["use"]) == ("etl", "1", 1, "12%")


def test_a_calm_run_has_no_sections(run):
    summary = summarize(run("tasks: {a: {schedule: daily, duration: 1m}}"))
    assert summary.sections == []
    assert summary.facts == ["1 instance of 1 task: 1 succeeded. Last end 2027-01-04 00:01."]


def test_a_run_with_no_instances_says_so(run):
    result = run("pools: {p: 1}\ntasks: {a: {schedule: once at 2028-01-01 00:00, duration: 1m}}")
    assert "No instance is scheduled on these days." in printed(result)


def test_chance_and_upstream_outside_the_days_are_mentioned(run):
    text = printed(run("tasks: {a: {schedule: daily, duration: {min: 1m, max: 2m}, self_dependent: true}}"))
    assert "one draw" in text
    assert "simsched risk" in text
    assert "1 upstream instance lay outside the simulated days" in text


def test_provenance_has_all_that_makes_the_run_again(run):
    scenario = simsched.load(run(TROUBLE).scenario.path, {"pools.etl": "2", "seed": "7"})
    assert provenance(scenario) == {
        "version": __version__,
        "seed": "7",
        "overrides": "pools.etl=2, seed=7",
        "input hash": scenario.digest,
        "file": "case.yaml",
    }


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "scenarios").glob("*.yaml")), ids=lambda p: p.stem)
def test_the_examples_fit_a_screen(path):
    lines = printed(simsched.simulate(simsched.load(path))).splitlines()
    assert len(lines) <= 40
    assert max(map(cell_len, lines)) <= 100


def test_a_run_with_much_of_everything_fits_a_screen_and_loses_the_middle_of_long_names():
    tasks = {}
    for n in range(30):
        name = f"head_{'数据' * 30}_tail{n}"
        tasks[name] = {"schedule": "daily", "duration": "1h", "deadline": "30m", "pool": f"p{n // 2}"}
        tasks[f"bad{n}"] = {"schedule": "daily", "duration": "1m", "failure_rate": 0.99}
        tasks[f"after{n}"] = {"depends_on": f"bad{n}", "duration": "1m"}
    data = {"start": "2027-01-04", "pools": {f"p{n}": 1 for n in range(15)}, "tasks": tasks}
    text = printed(simsched.simulate(simsched.Scenario.from_dict(data)))
    assert len(text.splitlines()) <= 40
    assert max(map(cell_len, text.splitlines())) <= 100
    assert "of 30 tasks" in text
    assert any(line.startswith("  head_") and "..." in line and "_tail1 " in line for line in text.splitlines())


def test_users_text_stays_text_on_any_terminal(run):
    result = run('name: "\\e[31m:smile:"\ntasks: {"[bold]数据[/]": {schedule: daily, duration: 2h, deadline: 1h}}')
    assert "[bold]数据[/]" in printed(result)
    assert printed(result).startswith("\\x1b[31m:smile:")
    assert "[bold]\\u6570\\u636e[/]" in printed(result, "ascii")


def test_shortened_names_stay_apart(run):
    names = [f"{'h' * 40}_{word}_{'t' * 80}" for word in ("north", "south")]
    tasks = ", ".join(f"{name}: {{schedule: daily, duration: 2h, deadline: 1h}}" for name in names)
    late = printed(run(f"tasks: {{{tasks}}}")).splitlines()[6:8]
    assert [line.split("...")[0][-3:] for line in late] == ["h_n", "h_s"]
