"""The OpenAPI's replies to GetTask and ListTasks (version 2024-05-18), which count in seconds."""

from simsched.importers.dataworks.nodes import Link, Node, link_type, read_kind, read_reruns, read_timeout, read_trigger
from simsched.importers.dataworks.records import Record
from simsched.scenario.values import SECOND


class Replies:
    """Gathers tasks by id, since pages may overlap and GetTask says more about a task than ListTasks does."""

    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._detailed: set[str] = set()
        self.total = 0  # how many tasks the listing says there are

    def add(self, document: Record) -> bool:
        """Whether the document is such a reply."""
        paging = document.child("PagingInfo")
        if "Task" in document:
            task = document.child("Task")
            self._records[_identity(task)] = task
            self._detailed.add(_identity(task))
        elif "Tasks" in paging:
            self.total = max(self.total, paging.number("TotalCount") or 0)
            for task in paging.children("Tasks"):
                self._records.setdefault(_identity(task), task)
        else:
            return False
        return True

    def read(self) -> list[Node]:
        return [self._node(identity, record) for identity, record in self._records.items()]

    def _node(self, identity: str, record: Record) -> Node:
        node = Node(record, identity, record.text("Name") or identity)
        read_trigger(node, record.child("Trigger"))
        read_reruns(node, record, interval_unit=SECOND)
        read_timeout(node, record, SECOND)
        read_kind(node, record.text("Type"))
        if pool := record.child("RuntimeResource").text("ResourceGroupId"):
            node.task["pool"] = pool
        node.outputs = [each.text("Output") for each in record.child("Outputs").children("TaskOutputs")]
        for each in record.children("Dependencies"):
            targets = filter(None, (each.text("UpstreamTaskId"), each.text("UpstreamOutput")))
            node.links.append(Link(link_type(each), tuple(targets)))
        if identity not in self._detailed and not node.links:
            node.assumed.append("no upstream tasks where only ListTasks was given (GetTask's reply has them)")
        return node


def _identity(task: Record) -> str:
    if not (identity := task.text("Id") or task.text("Name")):
        raise task.refuse("a task needs an Id or a Name")
    return identity
