"""Adds runtime limits and result checks of plain tasks, and the instances that they start."""

from datetime import time

from tests.reference.estate import Instance
from tests.reference.execution import Life
from tests.reference.values import DAY, first_reached, span
from tests.reference.workflows import ExecutionWithWorkflows


class ExecutionWithLimits(ExecutionWithWorkflows):
    def __init__(self, data):
        super().__init__(data)
        self.limits = {}  # when each running instance overruns
        self.starters = {}

    def is_reported(self, instance):
        starter = self.starters.get(instance)
        return instance.day in self.estate.horizon or (starter is not None and self.is_reported(starter))

    def alarms(self):
        return super().alarms() + list(self.limits.values())

    def start(self, life):
        super().start(life)
        if "max_runtime" in life.keys:
            limit = max(self.now, self.limit_of(life, life.keys["max_runtime"]["limit"]))
            if limit < life.attempts[-1].end:
                self.limits[life] = limit

    def limit_of(self, life, limit):
        if isinstance(limit, dict):
            day = life.instance.day + limit.get("day", 0) * DAY
            return first_reached(day, time.fromisoformat(limit["at"]), self.estate.zone)
        return self.now + (span(life.keys["duration"]) * (1 + int(limit[:-1]) / 100) if "%" in limit else span(limit))

    def end_runs(self):
        overrunning = [life for life, limit in self.limits.items() if limit == self.now]
        for life in overrunning:
            del self.limits[life]
            self.start_for(life, life.keys["max_runtime"])
            if life.keys["max_runtime"].get("kill", True) and not life.is_repair:
                self.end_attempt(life, "killed")
                self.call_for_repair(life)
        return super().end_runs() or overrunning

    def end_attempt(self, life, status):
        self.limits.pop(life, None)
        attempt, least = life.attempts[-1], life.keys.get("min_runtime")
        if least and self.now - attempt.start < span(least["limit"]):
            self.start_for(life, least)
        endings = len(life.endings)
        super().end_attempt(life, status)
        if len(life.endings) == endings and life.keys.get("result_check", {}).get("each_attempt"):
            self.start_for(life, life.keys["result_check"])

    def settle(self, life, status):
        super().settle(life, status)
        if "result_check" in life.keys and status not in ("succeeded", "inactive", "dry_run"):
            self.start_for(life, life.keys["result_check"])

    def start_for(self, starter, rule):
        if "run" in rule:
            task = self.estate.task(rule["run"])
            instance = Instance(task, self.now, self.now.astimezone(self.estate.zone).date(), is_off=False)
            self.starters[instance], self.lives[instance] = starter.instance, Life(instance, task.keys)
            self.become_ready(self.lives[instance])
