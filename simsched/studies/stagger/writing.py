"""The staggered scenario as a file that extends the original."""

import os
from pathlib import Path
from typing import Any

from simsched.scenario import InputError, Scenario, ScenarioError, dump_yaml, load, write_text
from simsched.scenario.errors import quote
from simsched.scenario.values import as_list

NOT_INHERITED = ("name", "description", "expect")


def check_target(original: Scenario, path: str | os.PathLike[str]) -> None:
    target = Path(path)
    sources = (Path(layer.name) for layer in original.source.merged.layers if layer.name and layer.content)
    if target.exists() and any(source.exists() and source.samefile(target) for source in sources):
        raise InputError(f"{quote(str(target))} is part of the scenario itself; write to another file")
    if target.is_dir() or not target.absolute().parent.is_dir():
        raise InputError(f"{quote(str(target))} is not a file in a folder that exists")


def write_staggered(original: Scenario, staggered: Scenario, path: str | os.PathLike[str]) -> None:
    """What was overridden goes into the file too, so that it loads as what was simulated."""
    check_target(original, path)
    keys = _extension(original.path, staggered) if original.path else None
    if original.path is None or keys is None:
        staggered.save(path)
        return
    base = original.path.resolve()
    folder = Path(path).resolve().parent
    extends = Path(os.path.relpath(base, folder)) if base.drive == folder.drive else base
    write_text(path, dump_yaml({"name": staggered.name, "extends": extends.as_posix(), **keys}))


def _extension(base: Path, staggered: Scenario) -> dict[str, Any] | None:
    """None if no file that extends the base can say it, as when an override has edited one of its `changes`."""
    wanted = _inherited(staggered)
    try:
        written = _inherited(load(base))
        keys = _difference(written, wanted)
        for key in ("changes", "events"):
            if keys.get(key):
                keys[key] = as_list(keys[key])[len(as_list(written.get(key))) :]
        return keys if _inherited(Scenario.from_dict({"extends": str(base), **keys})) == wanted else None
    except ScenarioError:
        return None


def _inherited(scenario: Scenario) -> dict[str, Any]:
    return {key: value for key, value in scenario.to_dict().items() if key not in NOT_INHERITED}


def _difference(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {
        key: _difference(old.get(key), value) for key, value in new.items() if key not in old or old[key] != value
    }
    return changed | {key: None for key in old if key not in new}
