"""Scenarios that each strain one part of the simulator. `size` multiplies the work: 1 is large, 0.01 is small."""

import random

import yaml
from estate import estate

SHAPES = {}


def shape(function):
    SHAPES[function.__doc__] = function
    return function


def scenario(tasks, days=1, **keys):
    return {"start": "2027-01-04", "days": days, "padding_days": 0, "tasks": tasks, **keys}


def times(count, size):
    return max(2, round(count * size))


def tasks_and_days(count, size):
    """Up to the large size the tasks grow, and past it the days."""
    return times(count, min(size, 1)), max(1, round(size))


def clock(rng, hours=24):
    return f"{rng.randrange(hours):02}:{rng.randrange(60):02}"


@shape
def warehouse(size):
    """A mixed warehouse"""
    return yaml.load(estate(*tasks_and_days(8000, size), seed=7), yaml.CBaseLoader)


@shape
def chain(size):
    """50,000 tasks in a chain"""
    count, days = tasks_and_days(50_000, size)
    tasks = {"t0": {"schedule": "daily"}} | {f"t{k}": {"depends_on": f"t{k - 1}"} for k in range(1, count)}
    return scenario(tasks, days, defaults={"duration": "1s"})


@shape
def fan(size):
    """One task with 20,000 children"""
    count, days = tasks_and_days(20_000, size)
    tasks = {"root": {"schedule": "every 12h"}} | {f"t{k}": {"depends_on": "root"} for k in range(count)}
    return scenario(tasks, days, defaults={"duration": "5m"})


@shape
def backlog(size):
    """200,000 instances queued on one slot"""
    tasks = {f"t{k}": {"priority": k % 7} for k in range(times(139, size))}
    return scenario(tasks, pools={"one": 1}, defaults={"schedule": "every 1m", "duration": "10m", "pool": "one"})


@shape
def pools(size):
    """A thousand pools"""
    rng, (count, days) = random.Random(1), tasks_and_days(1000, size)
    tasks = {
        f"t{k}": {
            "schedule": f"every 1h from {clock(rng, 1)}",
            "duration": f"{rng.randrange(60, 1500)}s",
            "pool": {f"p{k % count}": 1, "shared": 1} if k % 2 else f"p{k % count}",
        }
        for k in range(4 * count)
    }
    return scenario(tasks, days, pools={f"p{k}": 1 for k in range(count)} | {"shared": max(1, count * 2 // 5)})


@shape
def blocked_head(size):
    """Several pools at once, behind a head that does not fit"""
    demands = [{"a": 1, "b": 1}, {"b": 1, "c": 2}, {"a": 2, "c": 1}, {"a": 1}]
    tasks = {f"t{k}": {"pool": demands[k % 4], "duration": f"{50 + k % 40}s"} for k in range(times(70, size))}
    tasks["head"] = {
        "schedule": "every 1h from 00:30",
        "pool": {"a": 8, "b": 8, "c": 8},
        "priority": 9,
        "duration": "1m",
    }
    return scenario(tasks, pools=dict.fromkeys("abc", 8), defaults={"schedule": "every 1m"})


@shape
def minutes_under_days(size):
    """Minute tasks under daily ones"""
    rng, (count, days) = random.Random(2), tasks_and_days(60, size)
    tasks = {f"m{k}": {"schedule": "every 1m", "depends_on": "opening"} for k in range(count)}
    tasks["opening"] = {"schedule": "daily at 02:00"}
    for k in range(30 * count):
        tasks[f"d{k}"] = {"schedule": f"daily at {clock(rng)}", "depends_on": rng.sample(list(tasks)[:count], 2)}
    return scenario(tasks, days, defaults={"duration": "40s"})


@shape
def year(size):
    """A year with clock changes"""
    rng = random.Random(3)
    phrases = ["every 1h from 00:30", "daily at 02:30", "30 */2 * * *", "weekly on sun at 02:15", "every 45m"]
    tasks = {}
    for k in range(times(20, size)):
        tasks[f"t{k}"] = {"schedule": phrases[k % 5], "depends_on": [f"t{rng.randrange(k)}"] if k else []}
    return scenario(tasks, 365, timezone="Europe/Berlin", defaults={"duration": "3m"})


@shape
def chancy(size):
    """Random durations and retries everywhere"""
    data = warehouse(size * 0.75 if size < 1 else size)
    data["defaults"] |= {"failure_rate": 0.1, "retries": 3, "retry_delay": "1m", "repair_after": "30m"}
    for task in data["tasks"].values():
        task["duration"] = {"mean": task["duration"], "sd": "20s"}
    return data


DATABASE = {
    "state": "shared",
    "value": 0,
    "actions": {
        "use": {"if_state": "shared", "if_value": "< 3", "add": 1},
        "lock": {"if_state": "shared", "if_value": "= 0", "state": "exclusive"},
        "release": [{"if_state": "shared", "add": -1}, {"if_state": "exclusive", "state": "shared"}],
    },
}


def use(sync, action):
    return {"sync": sync, "start": action, "end": "release", "abend": "release"}


@shape
def syncs(size):
    """Crowded syncs"""
    tasks = {
        f"t{k}": {"syncs": [use(f"s{k % 2}", "use" if k % 5 else "lock"), use("all", "use")]}
        for k in range(times(200, size))
    }
    definitions = dict.fromkeys(["s0", "s1", "all"], DATABASE)
    return scenario(tasks, syncs=definitions, defaults={"schedule": "every 5m", "duration": "45s"})


@shape
def automic(size):
    """5,000 entries with syncs and workflows"""
    rng, (count, days) = random.Random(4), tasks_and_days(5000, size)
    tasks, entries = {}, {f"plan{k}": [] for k in range(10)}
    for k in range(count):
        task = {"syncs": [use(f"s{k % 200}", rng.choice(["use", "use", "lock"]))]} if k % 2 else {}
        if k % 4 == 0 or k % 8 == 1:
            waits = {"extract": [], "left": ["extract"], "right": ["extract"], "load": ["left", "right"]}
            task["steps"] = {
                step: {"depends_on": on, "duration": f"{rng.randrange(30, 300)}s"} for step, on in waits.items()
            }
        else:
            task["duration"] = f"{rng.randrange(60, 900)}s"
        tasks[f"t{k}"] = task
        entries[f"plan{k % 10}"].append({"task": f"t{k}", "at": clock(rng)})
    return scenario(
        tasks,
        7 * days,
        pools={"queue": max(2, count // 120)},
        defaults={"pool": "queue"},
        syncs={f"s{k}": DATABASE for k in range(200)},
        schedule_objects={name: {"entries": own} for name, own in entries.items() if own},
    )


@shape
def timetables(size):
    """Timetables, and an outage every day"""
    rng, (count, days) = random.Random(5), tasks_and_days(1000, size)
    tasks = {}
    for k in range(count):
        intervals = [
            {"repeat": f"{rng.randrange(5, 30)}m"},
            {"range_of_day": "02:00-22:00"},
            {"day_of_month": [30], "inverse": True},
        ]
        timetable = {"catch_up": rng.choice(["all", "last", "none"]), "sub_schedules": [{"intervals": intervals}]}
        tasks[f"t{k}"] = {"timetables": [timetable]}
    events = [{"at": f"2027-01-{4 + day:02} 11:00", "do": "outage", "for": "90m"} for day in range(days)]
    return scenario(tasks, days, defaults={"duration": "2m"}, events=events)
