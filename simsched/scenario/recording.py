"""Rewriting the `expect` block of a file, and nothing else in it."""

import json
import os
import textwrap
from pathlib import Path
from typing import Any

import yaml

from simsched.scenario.errors import Problem, ScenarioError
from simsched.scenario.files import write_text
from simsched.scenario.plain import from_plain, to_plain
from simsched.scenario.yaml_reader import parse_yaml, read_bytes, read_yaml
from simsched.scenario.yaml_writer import dump_yaml

_BOM = "\ufeff"


def replace_expectations(path: str | os.PathLike[str], entries: list[dict[str, Any]]) -> None:
    """Put `entries` in the place of the file's expectations. Other keys, comments and line ends stay."""
    name, before = os.fspath(path), read_yaml(path)
    plain = to_plain(entries)
    try:
        text = read_bytes(path).decode("utf-8")
        bom = _BOM if text.startswith(_BOM) else ""
        changed = bom + _with_expectations(text.removeprefix(_BOM), from_plain(plain))
        intact = isinstance(before, dict) and parse_yaml(changed.encode(), name).data == before | {"expect": plain}
    except (ValueError, yaml.YAMLError, ScenarioError):
        intact = False
    if not intact:
        remedy = "save it as UTF-8, with no anchors in `expect` that other keys use"
        raise ScenarioError([Problem("its expectations cannot be replaced safely", remedy=remedy, file=name)])
    write_text(Path(path), changed)


def _with_expectations(text: str, entries: list[Any]) -> str:
    # Marks count characters, so a surrogate's escape, which libyaml refuses, is masked by one of the same length.
    events = list(yaml.parse(text.replace("\\ud", "\\u0").replace("\\uD", "\\u0"), Loader=yaml.CBaseLoader))
    top = next((event for event in events if isinstance(event, yaml.MappingStartEvent)), None)
    spans = _top_level_spans(events)
    if top is None or not spans:
        raise ValueError("not a scenario")
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = " " * next(iter(spans.values()))[2]
    if top.flow_style:
        items = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        block, separator = (f'"expect": [\n{items}\n  ]' if entries else '"expect": []'), ",\n  "
    else:
        block, separator = textwrap.indent(dump_yaml({"expect": entries}), indent).strip(), f"\n{indent}"
    if "expect" in spans:
        start, end, _ = spans["expect"]
    else:
        start = end = max(end for _, end, _ in spans.values())
        if not top.flow_style and text[end - 1] != "\n":  # a comment on the last line stays on it
            start = end = end + len(text[end:].partition(newline)[0])
        block = separator + block
    if text[end - 1] == "\n":  # a block scalar takes its line end with it
        block = block.removeprefix("\n") + "\n"
    return text[:start] + block.replace("\n", newline) + text[end:]


def _top_level_spans(events: list[Any]) -> dict[str, tuple[int, int, int]]:
    """For each top-level key: where it starts, where its value's last character ends, and its column."""
    spans: dict[str, tuple[int, int, int]] = {}
    in_flow: list[bool] = []
    key, end = None, 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            in_flow.append(event.flow_style is True)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            # A block ends where the next key starts, which would take in the comments before that key.
            end = event.end_mark.index if in_flow.pop() else end  # type: ignore[union-attr]
        elif isinstance(event, yaml.NodeEvent):
            end = event.end_mark.index  # type: ignore[union-attr]
        if len(in_flow) == 1 and key is None:
            key = event
        elif len(in_flow) == 1 and key is not None:
            spans[getattr(key, "value", "")] = (key.start_mark.index, end, key.start_mark.column)
            key = None
    return spans
