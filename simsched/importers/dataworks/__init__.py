"""Alibaba Cloud DataWorks: FlowSpec files and the OpenAPI's replies."""

from simsched.importers.dataworks.flowspec import FlowSpec
from simsched.importers.dataworks.linking import Linker
from simsched.importers.dataworks.nodes import Node
from simsched.importers.dataworks.records import read_documents
from simsched.importers.dataworks.replies import Replies
from simsched.importers.draft import Draft, DurationOption, StartOption, ZoneOption
from simsched.importers.imported import Imported
from simsched.importers.sources import PathNames, as_paths, read_bytes
from simsched.scenario.errors import InputError


def import_dataworks(
    sources: PathNames, *, duration: DurationOption = None, start: StartOption = None, timezone: ZoneOption = None
) -> Imported:
    """Read FlowSpec in JSON or YAML, or replies to GetTask and ListTasks: files, or folders of them."""
    draft = Draft(as_paths(sources))
    files, named = draft.find_files(".json", ".yaml", ".yml"), set(draft.sources)
    nodes: list[Node] = []
    replies = Replies()
    for file in files:
        understood = False
        for document in read_documents(read_bytes(file), file):
            if "spec" in document and "apiVersion" not in document:
                nodes += FlowSpec(document, draft.notes).read()
                understood = True
            elif replies.add(document):
                understood = True
        if not understood and file in named:
            raise InputError(f"{file}: neither FlowSpec, which has `spec`, nor a reply to GetTask or ListTasks")
        if not understood:
            draft.notes.leave_out("files that are neither FlowSpec nor a reply of the API", str(file))
        draft.check_size(len(nodes))
    listed = replies.read()
    if replies.total > len(listed):
        draft.notes.leave_out(f"pages that were not given: ListTasks counts {replies.total:,} tasks in all")
    nodes = _without_repeats([*nodes, *listed])
    draft.check_size(len(nodes))
    if all(node.members is not None for node in nodes):
        raise InputError(f"{draft.place}: defines no nodes; if they are in files of their own, import their folder")
    Linker(nodes, draft).fill()
    return draft.finish(duration, start, timezone)


def _without_repeats(nodes: list[Node]) -> list[Node]:
    """A node that two files define word for word, as overlapping exports do, is one node."""
    kept: dict[str, Node] = {}
    first = {id(node): kept.setdefault(repr((node.record.data, node.task, node.links)), node) for node in nodes}
    for node in kept.values():
        if node.members:
            node.members = [first[id(member)] for member in node.members]
    return list(kept.values())
