"""Automic's objects as a scenario's tasks, pools, syncs and Schedule objects."""

from simsched.importers.automic.endings import (
    STATUSES,
    expected_seconds,
    read_limits,
    read_result_check,
    read_retries,
)
from simsched.importers.automic.export import Fields, Object
from simsched.importers.automic.omissions import omitted_from_object, omitted_from_task
from simsched.importers.automic.syncs import read_sync, read_sync_use
from simsched.importers.automic.workflows import read_steps
from simsched.importers.draft import Draft
from simsched.importers.names import plain_name
from simsched.importers.tidy import Data
from simsched.scenario.errors import shorten
from simsched.scenario.scalars import parse_zone
from simsched.scenario.values import SECOND, format_duration

RUNNABLE = ("JOBS", "JOBP", "SCRI", "JOBF", "CALL", "EVNT", "JOBG", "JOBQ", "JOBD")
DEEPEST_NESTING = 10
_USUAL_PRIORITY = 200  # Automic's 1 is the highest, and its 0 stands for this


class Estate:
    def __init__(self, objects: dict[str, Object], draft: Draft) -> None:
        self._objects, self._draft, self._notes = objects, draft, draft.notes
        self._steps = {name: read_steps(each, draft.notes) for name, each in objects.items() if each.kind == "JOBP"}
        self._own_keys: dict[str, Data] = {}
        self._sizes: dict[str, int] = {}
        self._wanted: dict[str, None] = {}  # the objects that need a task at the top level, not yet made
        self._size = 0

    def fill(self) -> None:
        for name in self._steps:
            self._measure(name, ())
        inner = {step.task.text("Object") for steps in self._steps.values() for step in steps}
        for name, found in self._objects.items():
            if found.kind == "JSCH":
                self._add_schedule(found)
            elif found.kind in RUNNABLE and name not in inner:
                self._start(name)
        while self._wanted:
            batch, self._wanted = self._wanted, {}
            for name in batch:
                if plain_name(name) not in self._draft.tasks:
                    self._size += self._sizes.get(name, 1)
                    self._draft.check_size(self._size)
                    self._draft.tasks[plain_name(name)] = self._task(name)

    def _measure(self, name: str, around: tuple[str, ...]) -> int:
        """How many tasks a workflow unfolds to, known before any is made."""
        if name in around:
            loop = " > ".join(map(shorten, (*around[around.index(name) :], name)))
            raise self._objects[name].refuse(f"this workflow contains itself: {loop}")
        if name in self._steps and name not in self._sizes:
            self._check_depth(name, len(around))
            inner = (self._measure(step.task.text("Object"), (*around, name)) for step in self._steps[name])
            self._sizes[name] = 1 + sum(inner)
        return self._sizes.get(name, 1)

    def _check_depth(self, name: str, depth: int) -> None:
        if depth >= DEEPEST_NESTING:
            raise self._objects[name].refuse(f"workflows are nested more than the limit of {DEEPEST_NESTING} deep")

    def _start(self, name: str) -> str:
        self._wanted[name] = None
        return plain_name(name)

    def _task(self, name: str, depth: int = 0) -> Data:
        found = self._objects.get(name)
        if found is None:
            self._notes.assume("plain tasks for objects that are used but not in the export", name)
            return {}
        if name not in self._own_keys:
            self._own_keys[name] = self._read_own_keys(found)
        task = dict(self._own_keys[name])
        if self._steps.get(name):
            self._check_depth(name, depth)
            task["steps"] = steps = {}
            for step in self._steps[name]:
                own = self._task(step.task.text("Object"), depth + 1)
                steps[step.name] = step.order | self._as_step(own, step.task, found, task)
        return task

    def _read_own_keys(self, found: Object) -> Data:
        attributes, task = found.attributes, Data()
        for what in omitted_from_object(found):
            self._notes.leave_out(what, found.name)
        if found.kind not in RUNNABLE:
            self._notes.assume("plain tasks for objects that cannot run inside another", found.name)
        if found.kind == "JOBP" and not self._steps[found.name]:
            task["duration"] = "0s"
            self._notes.assume("that empty workflows take no time", found.name)
        elif found.kind != "JOBP" and (seconds := expected_seconds(found.child("RUNTIME"))):
            task["duration"] = format_duration(seconds * SECOND)
        if not found.child("XHEADER").flag("Active", default=True):
            task["mode"] = "dry_run"
        if queue := attributes.text("Queue"):
            task["pool"] = self._pool(queue)
        if (priority := attributes.number("UC4Priority")) not in (0, _USUAL_PRIORITY):
            task["priority"] = _USUAL_PRIORITY - priority
        if limit := attributes.number("MaxParallel2"):
            task["max_parallel"] = limit
        if syncs := self._syncs(found):
            task["syncs"] = syncs
        return task | self._limits(found.child("RUNTIME"), found.name)

    def _as_step(self, step: Data, line: Fields, workflow: Object, parent: Data) -> Data:
        if self._overrides_limits(line):
            step = {key: value for key, value in step.items() if key not in ("max_runtime", "min_runtime")}
        step |= self._overrides(line, workflow)
        if not line.child("after").flag("ActFlg", default=True):
            step["mode"] = "dry_run"
        if (queue := workflow.attributes.text("ChildQueue")) not in ("", "*OWN"):
            step["pool"] = self._pool(queue)
        if workflow.attributes.flag("PassPriority"):
            step.pop("priority", None)
        elif "priority" in parent or "steps" in step:
            step.setdefault("priority", 0)
        if "max_parallel" in step:
            self._notes.assume("that a limit on parallel runs holds within each workflow only", line.text("Object"))
        return step

    def _overrides_limits(self, line: Fields) -> bool:
        """`MrtOn` means that the object's own settings apply."""
        return not line.child("runtime").flag("MrtOn", default=True)

    def _overrides(self, line: Fields, parent: Object) -> Data:
        """What a workflow or a Schedule object sets for one of its tasks."""
        name, result = line.text("Object"), line.child("result")
        keys = self._limits(line.child("runtime"), name) if self._overrides_limits(line) else {}
        keys |= read_retries(result)
        check = result if result.text("RWhen") else parent.attributes
        if (status := check.text("RWhen")) in STATUSES:
            keys |= read_result_check(check, self._start)
        elif status:
            self._notes.leave_out("checks for a result that has no counterpart", f"{parent.name}/{name} ({status})")
        return keys

    def _limits(self, runtime: Fields, name: str) -> Data:
        estimate = expected_seconds(self._objects[name].child("RUNTIME")) if self._steps.get(name) else None
        if runtime.flag("MrtMethodDate") and runtime.text("MrtTZ"):
            self._notes.leave_out("the own time zone of a maximum runtime", name)
        if estimate == 0 and runtime.flag("MrtMethodErt"):
            self._notes.leave_out("limits relative to a workflow's estimated runtime, which is unknown", name)
        if runtime.flag("MrtCancel") and (runtime.flag("SrtMethodFix") or runtime.flag("SrtMethodErt")):
            self._notes.leave_out("cancelling a run that is too short", name)
        return read_limits(runtime, estimate, self._start)

    def _pool(self, name: str) -> str:
        queue = self._objects.get(name)
        if queue is None or queue.element.find(".//MaxSlots") is None:
            return self._draft.use_pool(name)
        if name not in self._draft.pools:
            slots = queue.child(".//MaxSlots/..").number("MaxSlots", low=-1)
            self._draft.pools[name] = {"slots": "unlimited"} if slots < 0 else slots
            if queue.element.find(".//row") is not None:
                self._notes.leave_out("the exceptions of a queue (a pool's `windows` can stand for them)", name)
        return name

    def _syncs(self, found: Object) -> list[Data]:
        uses = []
        for row in found.children("SYNCREF/Syncs/row"):
            name = row.text("Name")
            if name in self._objects and self._objects[name].kind == "SYNC":
                if name not in self._draft.syncs:
                    self._draft.syncs[name] = read_sync(self._objects[name])
                if any(map(row.text, ("Start", "End", "Abend"))):
                    uses.append(read_sync_use(row))
            else:
                self._notes.leave_out("Sync objects that are not in the export", f"{name} of {found.name}")
        return uses

    def _add_schedule(self, found: Object) -> None:
        attributes = found.attributes
        entries = [self._entry(line, found) for line in found.children(".//JschStruct/task")]
        if not entries:
            self._notes.leave_out("Schedule objects with no tasks", found.name)
            return
        if found.element.find("SYNCREF/Syncs/row") is not None:
            self._notes.leave_out("the syncs of a Schedule object itself", found.name)
        usual = {"period_days": 1, "turnaround": "00:00", "timezone": None}
        keys = {
            "period_days": attributes.number("Period") or 1,
            "turnaround": attributes.clock("StartTime"),
            "timezone": self._zone(found),
        }
        if keys["period_days"] != 1:
            self._notes.assume("that a period begins on the first day (`activated` moves it)", found.name)
        unusual = {key: value for key, value in keys.items() if value != usual[key]}
        self._draft.schedule_objects[plain_name(found.name)] = unusual | {"entries": entries}

    def _entry(self, line: Fields, schedule: Object) -> Data:
        name, after = line.text("Object"), line.child("after")
        if not name:
            raise schedule.refuse("one of its tasks names no Object")
        for what in omitted_from_task(line):
            self._notes.leave_out(what, f"{schedule.name}/{name}")
        entry: Data = {"task": self._start(name), "at": after.clock("ErlstStTime")}
        if day := after.number("ErlstStDays"):
            entry["day"] = day
        if not after.flag("ActFlg", default=True) or not schedule.child("XHEADER").flag("Active", default=True):
            entry["active"] = False
        entry |= self._overrides(line, schedule)
        if self._overrides_limits(line) and name in self._objects:
            own = self._limits(self._objects[name].child("RUNTIME"), name)
            if own.keys() - entry.keys():
                self._notes.leave_out("an entry's lifting of its object's runtime limits", f"{schedule.name}/{name}")
        return entry

    def _zone(self, schedule: Object) -> str | None:
        """`TZ` names an object of Automic's own. Only a name that leaves no doubt is taken for an IANA zone."""
        name = schedule.attributes.text("TZ")
        if "/" in name or name in ("UTC", "GMT", "CET", "EET", "WET"):
            try:
                self._draft.zones[zone := parse_zone(name).key] += 1
                return zone
            except ValueError:
                pass
        if name:
            self._notes.assume("the scenario's time zone in place of a TimeZone object", f"{name} of {schedule.name}")
        return None
