"""Automic's XML exports."""

from simsched.importers.automic.estate import Estate
from simsched.importers.automic.export import read_objects
from simsched.importers.draft import Draft, DurationOption, StartOption, ZoneOption
from simsched.importers.imported import Imported
from simsched.importers.sources import PathNames, as_paths
from simsched.scenario.errors import InputError, shorten


def import_automic(
    sources: PathNames, *, duration: DurationOption = None, start: StartOption = None, timezone: ZoneOption = None
) -> Imported:
    """Read XML exports of jobs, workflows, Schedule objects, Sync objects and queues: files, or folders of them."""
    draft = Draft(as_paths(sources))
    objects = read_objects(draft.find_files(".xml"))
    Estate(objects, draft).fill()
    if not draft.tasks:
        kinds = ", ".join(dict.fromkeys(shorten(each.kind) for each in objects.values()))
        held = f"only objects of the type {kinds}" if kinds else "no objects"
        raise InputError(f"{draft.place}: nothing to simulate; the export holds {held}, and no job or workflow")
    return draft.finish(duration, start, timezone)
