"""The graph inside a workflow."""

from dataclasses import dataclass

from simsched.importers.automic.endings import STATUSES
from simsched.importers.automic.export import Fields, Object
from simsched.importers.automic.omissions import omitted_from_task
from simsched.importers.names import Names
from simsched.importers.notes import Notes
from simsched.importers.tidy import Data
from simsched.scenario.errors import quote


@dataclass(frozen=True)
class Step:
    name: str
    task: Fields
    order: Data  # its `depends_on` and `not_before`


def read_steps(workflow: Object, notes: Notes) -> list[Step]:
    """The tasks of a workflow, without its START and END markers and its external dependencies."""
    lines: dict[int, Fields] = {}
    for task in workflow.children(".//JobpStruct/task"):
        if lines.setdefault(task.number("Lnr"), task) is not task:
            raise workflow.refuse(f"two tasks have the line number (Lnr) {task.number('Lnr')}")
    names = Names()
    real = {line: names.claim(_label(task)) for line, task in lines.items() if _role(task) == "task"}
    steps = []
    for line, task in lines.items():
        full_name = f"{workflow.name}/{real.get(line) or _label(task)}"
        order = _order(task, lines, real, full_name, notes)
        if _role(task) == "external":
            notes.leave_out("external dependencies", full_name)
            continue
        for what in omitted_from_task(task):
            notes.leave_out(what, full_name)
        if line in real:
            steps.append(Step(real[line], task, order))
        elif _role(task) == "end" and "not_before" in order:
            notes.leave_out("the earliest time of a workflow's END", workflow.name)
    return steps


def _label(task: Fields) -> str:
    if not (label := task.text("Alias") or task.text("Object")):
        raise task.refuse(f"the task on line (Lnr) {task.number('Lnr')} names no Object")
    return label


def _role(task: Fields) -> str:
    kind = task.text("OType") or f"<{task.text('Object')}>"
    if kind in ("<START>", "<END>"):
        return kind.strip("<>").lower()
    return "external" if kind == "<XTRNL>" or task.text("ParentObject") else "task"


def _order(task: Fields, lines: dict[int, Fields], real: dict[int, str], name: str, notes: Notes) -> Data:
    depends_on = []
    holders = [task]  # whose earliest start holds this task back
    for link in task.children("predecessors/pre"):
        line, status = link.number("PreLnr"), link.text("When")
        if line not in lines:
            raise task.refuse(
                f"{quote(_label(task))} follows line {line} (PreLnr), but the workflow has no task with that Lnr; "
                "mend the link or export the workflow again"
            )
        if _role(lines[line]) == "start":
            holders.append(lines[line])
        elif line in real:
            if status and status not in STATUSES:
                notes.leave_out(
                    "predecessors' statuses that have no counterpart (any end will do)", f"{name} ({status})"
                )
            needs = STATUSES[status][0] if status in STATUSES else "end"
            depends_on.append({"task": real[line]} | ({} if needs == "success" else {"needs": needs}))
    order: Data = {"depends_on": depends_on} if depends_on else {}
    earliest = [after for each in holders if (after := each.child("after")).flag("AtimOn")]
    if earliest:
        day, clock = max((after.number("ErlstStDays"), after.clock("ErlstStTime")) for after in earliest)
        order["not_before"] = {"at": clock, "day": day}
        if any(after.text("ErlstStTimeTZ") for after in earliest):
            notes.leave_out("the own time zone of an earliest start", name)
    return order
