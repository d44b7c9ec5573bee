"""Hypothesis strategies of small, valid scenarios, dense in ties and contention.

Each scenario grows from one seed, so `plain_scenario(17)` or `mixed_scenario(17)` makes the same one again.
"""

import random
from datetime import date, datetime, timedelta

from hypothesis import strategies as st

from simsched import Scenario
from simsched.api.simulating import planned

SEEDS = st.integers(0, 2**32)
PLACES = [
    *[("UTC", date(2027, 1, 4))] * 3,
    ("Asia/Kolkata", date(2027, 1, 31)),
    ("Europe/Berlin", date(2027, 3, 27)),  # the clocks go forward on the 28th
    ("Europe/Berlin", date(2027, 3, 28)),
    ("Europe/Berlin", date(2027, 10, 31)),  # and back
    ("America/New_York", date(2027, 11, 6)),
]
ZONES = ["UTC", "Europe/Berlin", "Asia/Tokyo", "America/New_York"]
CLOCKS = ["00:00", "01:00", "01:00", "01:30", "02:00", "02:00", "02:30", "03:00", "04:00", "23:30"]
SPANS = ["30m", "30m", "1h", "1h", "90m", "2h", "3h"]
DURATIONS = [*SPANS, *SPANS, "0s", "0s", "10m", "26h"]
RANDOM_DURATIONS = [{"mean": "1h", "sd": "30m"}, {"min": "10m", "max": "2h"}, {"samples": ["0s", "30m", "1h"]}]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
MATCHES = ["latest", "whole_day", "one_to_one", "same_hour", "unclaimed"]
NEEDS = ["no_failure", "end", "end", "failure"]
SYNCS = {
    "lock": {
        "state": "free",
        "actions": {"take": {"if_state": "free", "state": "held"}, "give": {"state": "free"}},
    },
    "gate": {"state": "open", "value": 0, "actions": {"take": {"if_value": "< 2", "add": 1}, "give": {"add": -1}}},
}


def plain_scenarios(*, chance=True, events=True):
    """Cycles, cron, dependencies, pools, failures and the commands for them. Without `chance`, nothing is random."""
    return SEEDS.map(lambda seed: plain_scenario(seed, chance=chance, events=events))


def mixed_scenarios(*, chance=True, events=True):
    """Also workflows, syncs, limits, checks, Schedule objects, timetables and their commands."""
    return SEEDS.map(lambda seed: mixed_scenario(seed, chance=chance, events=events))


def plain_scenario(seed, *, chance=True, events=True):
    return PlainMaker(seed, chance).scenario(events)


def mixed_scenario(seed, *, chance=True, events=True):
    return MixedMaker(seed, chance).scenario(events)


def spelled(moment):
    return moment.isoformat(sep=" ")


class PlainMaker(random.Random):
    def __init__(self, seed, chance):
        super().__init__(seed)
        self.chance = chance
        self.zone, self.start = self.choice(PLACES)
        self.days = self.choice([1, 1, 2, 2, 3])
        self.names = list("abcdefg"[: self.randint(2, 7)])
        self.sizes = {name: self.choice([1, 1, 2, 2, 3]) for name in "pqr"[: self.choice([1, 1, 2, 2, 3])]}

    def scenario(self, with_events):
        data = self.estate()
        self.add_single_instances(data["tasks"], self.planned_times(data))
        for task in data["tasks"].values():
            task |= self.some(shift=(0.07, self.choice(["30m", "-1h", "2h", "-3h"])))
        if with_events and self.odds(0.8):
            times = self.planned_times(data)
            data["events"] = [event for _ in range(self.randint(1, 5)) for event in self.events(data, times)]
        return data

    def odds(self, probability):
        return self.random() < probability

    def some(self, **keys):
        """Each key is given as (probability, value)."""
        return {key: value for key, (probability, value) in keys.items() if self.odds(probability)}

    def day(self):
        return self.start + timedelta(days=self.randrange(self.days))

    def moment(self):
        return f"{self.day()} {self.choice(CLOCKS)}"

    def planned_times(self, data):
        table = planned(Scenario.from_dict(data))
        table = table[table["active"]]
        return [(task, time.to_pydatetime()) for task, time in zip(table["task"], table["scheduled"], strict=True)]

    def estate(self):
        tasks = [(name, self.task(name)) for name in self.names]
        self.shuffle(tasks)  # the file's order is not that of the dependencies
        return {
            "timezone": self.zone,
            "start": str(self.start),
            "days": self.days,
            "padding_days": self.choice([0, 0, 1]),
            "seed": self.randrange(100),
            "calendars": {"some_days": {"weekdays": self.sample(WEEKDAYS, 4)}},
            "pools": {name: self.pool(slots) for name, slots in self.sizes.items()},
            "tasks": dict(tasks),
        }

    def pool(self, slots):
        if self.odds(0.05):
            return {"slots": "unlimited"}
        windows = [self.window() for _ in range(self.randint(1, 2))]
        return {"slots": slots} | self.some(overtaking=(0.3, False), windows=(0.25, windows))

    def window(self):
        begin, end = self.sample(["00:00", "01:00", "01:30", "04:00", "05:00", "23:00"], 2)
        return {"from": begin, "to": end, "slots": self.randint(0, 3)} | self.some(calendar=(0.2, "some_days"))

    def task(self, name):
        earlier = self.names[: self.names.index(name)]
        upstream = self.sample(earlier, min(len(earlier), self.choice([0, 1, 1, 2])))
        task = self.run_keys(name)
        if upstream and self.odds(0.2):
            task["depends_on"] = [upstream[0], *map(self.dependency, upstream[1:])]
        else:
            links = [*map(self.dependency, upstream)]
            if self.odds(0.15):
                links.append({"task": self.choice(self.names), "cycle": "previous"})
            task |= self.due_keys() | ({"depends_on": links} if links else {})
        return task | self.some(
            self_dependent=(0.2, True),
            after_children=(0.07, True),
            catch_up=(0.25, self.choice(["all", "last", "none"])),
            suspend_limit=(0.2, self.choice(SPANS)),
            deadline=(0.3, self.choice(["04:00", "2h", {"at": "03:00", "day": 1}])),
            group=(0.3, self.choice(["finance", "sales"])),
        )

    def due_keys(self):
        schedule = self.schedule()
        return {"schedule": schedule} | self.some(
            timezone=(0.12 * (" at " in schedule and "hourly" not in schedule), self.choice(ZONES)),
            valid_from=(0.04, str(self.day())),
            external=(0.05, True),
        )

    def schedule(self):
        at, (first, second) = self.choice(CLOCKS), self.sample(WEEKDAYS, 2)
        return self.choice(
            [
                *[f"daily at {at}"] * 6,
                f"weekly on {first}, {second} at {at}",
                f"monthly on 1, 5, 28, last at {at}",
                f"once at {self.moment()}",
                f"every {self.choice([6, 8, 12])}h from {self.choice(['00:00', '01:00', '02:30'])}",
                f"every 1h from {self.choice(['00:00 to 03:00', '01:00 to 04:00', '01:30 to 03:30'])}",
                f"hourly at {self.choice(['01:00, 02:00', '00:00, 02:00, 23:00', '03:00, 04:00'])}",
                f"every 30m from {self.choice(['01:00 to 03:00', '01:30 to 03:30', '02:00 to 03:00'])}",
                f"every 45m from {self.choice(['00:00 to 03:00', '01:00 to 04:00'])}",
                self.choice(["0 2 * * *", "30 1 * * 0,1,6", "0 1,2,3 * * *", "0,30 2 * * *", "*/30 1,2 * * *"]),
            ]
        )

    def dependency(self, name):
        how = self.choice(
            [
                *[{}] * 6,
                {"cycle": "previous"},
                {"match": self.choice(MATCHES)},
                {"match": self.choice(MATCHES), "cycle": "previous"},
                {"offset": self.choice(["-2h", "-30m", "1h", "-1d"])},
            ]
        )
        return {"task": name} | how | self.some(needs=(0.3, self.choice(NEEDS)))

    def run_keys(self, name):
        return {"duration": self.duration()} | self.some(
            pool=(0.85, self.demand()),
            priority=(0.3, self.randint(-1, 2)),
            max_parallel=(0.15, self.randint(1, 2)),
            calendar=(0.1, self.choice(["some_days", {"none": ["some_days"]}])),
            mode=(0.05, self.choice(["dry_run", "frozen"])),
            retries=(0.35, self.randint(1, 2)),
            retry_delay=(0.3, self.choice(SPANS)),
            repair_after=(0.25, self.choice(SPANS)),
            failure_rate=(0.25 * self.chance, self.choice([0.2, 0.5])),
        )

    def duration(self):
        return self.choice(RANDOM_DURATIONS if self.odds(0.2 * self.chance) else DURATIONS)

    def demand(self):
        pools = self.sample(list(self.sizes), min(len(self.sizes), self.choice([1, 1, 2])))
        return {name: self.choice([1, self.randint(1, self.sizes[name])]) for name in pools}

    def add_single_instances(self, tasks, times):
        times = [(name, time) for name, time in dict.fromkeys(times) if "steps" not in tasks[name]]
        for name, time in self.sample(times, min(len(times), self.randint(0, 4))):
            single = {"scheduled": spelled(time), "fails": self.choice([1, 1, 2, "always"])}
            tasks[name].setdefault("instances", []).append(single | self.some(duration=(0.2, self.choice(SPANS))))

    def events(self, data, times):
        """One event, or a few that belong together."""
        return self.choice([self.outage, self.resize, self.command, self.command])(data, times)

    def soon_after(self, time):
        minutes = self.choice([-30, 0, 0, 30, 30, 60, 60, 90, 120, 180, 300])
        return spelled(datetime.fromtimestamp(time.timestamp() + minutes * 60, time.tzinfo))

    def busy_moment(self, times):
        return self.soon_after(self.choice(times)[1]) if times else self.moment()

    def outage(self, data, times):
        outage = {"at": self.busy_moment(times), "do": "outage", "for": self.choice([*SPANS, "5h", "25h"])}
        limited = [name for name, task in data["tasks"].items() if "suspend_limit" in task or "timetables" in task]
        if not limited or self.odds(0.3):
            return [outage]
        at = f"{outage['at'][:10]} {self.choice(['05:00', '08:00', '23:30'])}"
        return [outage, {"at": at, "do": self.choice(["resume", "resume", "cancel"]), "task": self.choice(limited)}]

    def resize(self, data, times):
        size = self.choice([{"slots": self.randint(0, 3)}, {"by": self.choice([-2, -1, -1, 1])}])
        event = {"at": self.busy_moment(times), "do": "resize", "pool": self.choice(list(self.sizes))} | size
        return [event | self.some(kill=(0.5, True), **{"for": (0.7, self.choice(SPANS))})]

    def command(self, data, times):
        if not times:
            return []
        tasks = data["tasks"]
        failing = [
            (name, time)
            for name, time in times
            if any(single["scheduled"] == spelled(time) for single in tasks[name].get("instances", []))
        ]
        name, time = self.choice(failing if failing and self.odds(0.6) else times)
        aim = {"task": self.target(name, tasks[name]), "scheduled": spelled(time)}
        if self.odds(0.15):
            return [{"at": self.soon_after(time), "do": "cancel", "task": aim["task"]}]
        verbs = self.choices(["cancel", "force_ok", "rerun", "resume"], [3, 3, 5, 1], k=self.randint(1, 2))
        return [{"at": self.soon_after(time), "do": verb} | aim for verb in verbs]

    def target(self, name, task):
        if "steps" not in task or self.odds(0.35):
            return name
        step = self.choice(list(task["steps"]))
        return self.target(f"{name}/{step}", task["steps"][step])


class MixedMaker(PlainMaker):
    def estate(self):
        data = super().estate() | {"syncs": SYNCS}
        data["tasks"]["alarm"] = {"duration": self.choice(DURATIONS)} | self.some(pool=(0.6, self.demand()))
        self.entered = [
            name
            for name, task in data["tasks"].items()
            if name != "alarm" and not task.keys() & {"schedule", "timetables"}
        ] or self.names[: self.randint(0, 1)]
        if self.entered:
            data["schedule_objects"] = {name: self.schedule_object() for name in ["S", "T"][: self.randint(1, 2)]}
        return data

    def due_keys(self):
        timetables = [self.timetable(name) for name in ["DEFAULT", "other"][: self.randint(1, 2)]]
        return self.choice([super().due_keys(), super().due_keys(), {"timetables": timetables}, {}])

    def run_keys(self, name, depth=0):
        keys = super().run_keys(name)
        if depth < 2 and self.odds(0.25):
            keys = {key: value for key, value in keys.items() if key not in ("duration", "failure_rate", "pool")}
            keys |= {"steps": self.steps(name, depth + 1)} | self.some(pool=(0.25, self.demand()))
        return keys | self.ending_keys(name, "steps" in keys)

    def task(self, name):
        task = super().task(name)
        return {key: value for key, value in task.items() if key != "external" or "steps" not in task}

    def steps(self, owner, depth):
        names, steps = "xyz"[: self.randint(1, 3)], {}
        for name in names:
            upstream = self.sample(list(steps), self.randint(0, len(steps)))
            links = [{"task": each} | self.some(needs=(0.3, self.choice(NEEDS))) for each in upstream]
            steps[name] = self.run_keys(owner, depth) | self.some(
                depends_on=(bool(links), links), not_before=(0.15, self.choice(CLOCKS))
            )
        return steps

    def ending_keys(self, name, is_workflow):
        run = {"run": self.choice(["alarm", "alarm", *self.names[self.names.index(name) + 1 :]])}
        limit = self.choice([*SPANS, {"at": "03:00", "day": self.randint(0, 1)}, *([] if is_workflow else ["+20%"])])
        return self.some(
            syncs=(0.3, [self.sync(each) for each in self.sample(list(SYNCS), self.choice([1, 1, 2]))]),
            max_runtime=(0.15, {"limit": limit} | self.choice([{}, run, run | {"kill": False}])),
            min_runtime=(0.07, {"limit": self.choice(SPANS)} | run),
            result_check=(0.15, run | self.some(each_attempt=(0.4, True))),
        )

    def sync(self, name):
        return {"sync": name, "start": "take", "end": "give"} | self.some(
            abend=(0.8, "give"), **{"else": (0.3, self.choice(["skip", "abort"]))}
        )

    def timetable(self, name):
        driver = self.choice([{"time_of_day": self.sample(sorted(set(CLOCKS)), 2)}, {"repeat": "5h"}])
        intervals = self.choice(
            [
                [driver],
                [driver, {"day_of_week": self.sample(WEEKDAYS, 2), "inverse": True}],
                [{"repeat": "30m"}, {"range_of_day": ["01:00-03:00"]}],
            ]
        )
        pause = [{"start": f"{self.day()} 02:00", "end": f"{self.start + timedelta(self.days)} 00:00", "active": False}]
        return {
            "name": name,
            "sub_schedules": [*(pause if self.odds(0.1) else []), {"intervals": intervals}],
        } | self.some(
            active=(0.1, False),
            catch_up=(0.4, self.choice(["all", "none"])),
            suspend_limit=(0.3, self.choice(SPANS)),
            timezone=(0.1, self.choice(ZONES)),
        )

    def schedule_object(self):
        return {"entries": self.entries()} | self.some(
            period_days=(0.2, 2),
            turnaround=(0.5, self.choice(CLOCKS)),
            activated=(0.3, self.moment()),
            at_turnaround=(0.4, "detach"),
            timezone=(0.1, self.choice(ZONES)),
        )

    def entries(self):
        return [
            {"task": self.choice(self.entered), "at": self.choice(CLOCKS)}
            | self.some(day=(0.25, 1), active=(0.07, False), calendar=(0.1, "some_days"), priority=(0.1, 3))
            for _ in range(self.randint(1, 4))
        ]

    def events(self, data, times):
        makers = [super().events, super().events, self.schedule_command, self.schedule_command, self.timetable_command]
        return self.choice(makers)(data, times)

    def schedule_command(self, data, times):
        if not self.entered:
            return self.command(data, times)
        name = self.choice(list(data["schedule_objects"]))
        task = self.choice(data["schedule_objects"][name]["entries"])["task"]
        change = self.choice([{"at": self.choice(CLOCKS)}, {"day": 1}, {"active": self.odds(0.3)}, {"priority": 5}])
        stop = {"do": "stop"} | self.some(recursive=(0.6, True))
        commands = self.choice(
            [
                [stop, {"do": "go"}],
                [stop, {"do": "start_now", "task": task}],
                [{"do": "quit"}, {"do": "activate"}][: self.randint(1, 2)],
                [{"do": "start_now", "task": task}],
                [{"do": "modify", "task": task, "set": change}],
                [{"do": "reload", "entries": self.entries()}],
            ]
        )
        return self.in_turn([command | {"schedule_object": name} for command in commands], times)

    def timetable_command(self, data, times):
        names = [name for name, task in data["tasks"].items() if "timetables" in task]
        if not names:
            return self.outage(data, times)
        aim = {"task": self.choice(names)}
        switch = aim | self.some(timetable=(0.6, "DEFAULT"))
        activate = {"do": "activate"} | switch
        commands = self.choice(
            [[{"do": "deactivate"} | switch, activate], [{"do": "break"} | aim, {"do": "repair"} | aim, activate]]
        )
        return self.in_turn(commands[: self.randint(1, 3)], times)

    def in_turn(self, commands, times):
        moments = sorted(self.busy_moment(times) for _ in commands)
        return [{"at": at} | command for at, command in zip(moments, commands, strict=True)]
