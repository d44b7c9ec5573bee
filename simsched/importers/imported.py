"""The result of an import."""

from dataclasses import dataclass, field
from pathlib import Path

from simsched.importers.notes import counted
from simsched.importers.sources import PathName
from simsched.importers.tidy import Data, walk
from simsched.scenario import Scenario
from simsched.scenario.errors import InputError
from simsched.scenario.files import write_text
from simsched.scenario.yaml_writer import dump_yaml


@dataclass(frozen=True)
class Imported:
    """A checked scenario, the plain data that `save` writes, and notes on what was assumed or left out."""

    scenario: Scenario = field(repr=False)
    data: Data = field(repr=False)
    notes: tuple[str, ...]
    sources: tuple[Path, ...] = ()

    @property
    def task_count(self) -> int:
        """Tasks, counting workflows and their steps."""
        return sum(1 for _ in walk(self.data["tasks"]))

    @property
    def dependency_count(self) -> int:
        return sum(len(task.get("depends_on", ())) for _, task in walk(self.data["tasks"]))

    def __str__(self) -> str:
        tasks, dependencies = counted(self.task_count, "task"), self.dependency_count
        counts = f"Read {tasks} and {counted(dependencies, 'dependency', 'dependencies')}."
        return "\n".join([counts, *(f"- {note}" for note in self.notes)])

    def save(self, path: PathName, force: bool = False) -> None:
        """Write the scenario, whole or not at all. Only `force` replaces a file, and never one that was imported."""
        target = Path(path)
        if target.is_file():
            if any(source.exists() and target.samefile(source) for source in self.sources):
                raise InputError(f"{target}: this is a file that was imported; choose another name for the scenario")
            if not force:
                raise InputError(f"{target}: already exists; choose another name, or replace it with --force")
        write_text(target, dump_yaml(self.data))
