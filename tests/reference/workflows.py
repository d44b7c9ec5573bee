"""Adds workflows, as far as their first end."""

from dataclasses import dataclass
from datetime import time, timedelta

from tests.reference.estate import Instance
from tests.reference.execution import BADLY, ENDS, Attempt, Execution, Life
from tests.reference.matching import Edge
from tests.reference.values import calendar_holds, first_reached


@dataclass(eq=False)
class Step:
    """Stands where a top-level instance has its task."""

    name: str
    keys: dict
    position: list
    zone: object
    shift: timedelta
    off_status: str = "inactive"


class ExecutionWithWorkflows(Execution):
    def __init__(self, data):
        super().__init__(data)
        self.step_tasks = {}
        self.steps = {}  # of each workflow that has started
        self.not_before = {}

    def alarms(self):
        return super().alarms() + list(self.not_before.values())

    def start(self, life):
        if "steps" not in life.keys:
            super().start(life)
            return
        self.leave_queue(life)
        life.state = "running"
        life.attempts.append(Attempt(self.now, None, "blocked", self.turns))
        steps = {name: self.make_step(life, name) for name in life.keys["steps"]}
        for step in steps.values():
            links = step.keys.get("depends_on", [])
            step.instance.edges = [Edge(steps[link["task"]].instance, link.get("needs", "success")) for link in links]
        self.steps[life] = list(steps.values())

    def make_step(self, workflow, name):
        owner = workflow.instance
        keys = {"priority": workflow.keys.get("priority", 0)} | workflow.keys["steps"][name]
        position = [*owner.task.position, list(workflow.keys["steps"]).index(name)]
        task = Step(f"{owner.task.name}/{name}", keys, position, owner.task.zone, owner.task.shift)
        task, day = self.step_tasks.setdefault(task.name, task), owner.time.astimezone(task.zone).date()
        instance = Instance(
            task, owner.time, owner.day, not calendar_holds(self.estate.data, keys.get("calendar"), day)
        )
        step = self.lives[instance] = Life(instance, keys, "due")
        if "not_before" in keys:
            self.not_before[step] = first_reached(owner.day, time.fromisoformat(keys["not_before"]), self.estate.zone)
        return step

    def may_become_ready(self, life):
        return self.now >= self.not_before.get(life, self.now)

    def ripple(self):
        return super().ripple() or self.end_a_workflow()

    def end_a_workflow(self):
        for workflow, steps in self.steps.items():
            if workflow.state == "running" and all(step.state in ENDS or self.is_stuck(step) for step in steps):
                went_badly = any(step.state in BADLY or step.state == "due" for step in steps)
                self.end_attempt(workflow, "failed" if went_badly else "succeeded")
                return True
        return False

    def is_stuck(self, step):
        return step.state == "due" and any(self.verdict(edge) == "wait" for edge in step.instance.edges)
