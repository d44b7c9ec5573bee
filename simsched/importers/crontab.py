"""User and system crontabs."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from simsched.importers.commands import has_user_column, program_of
from simsched.importers.draft import Draft, DurationOption, StartOption, ZoneOption
from simsched.importers.imported import Imported
from simsched.importers.names import Names
from simsched.importers.sources import PathNames, as_paths, read_bytes
from simsched.scenario.errors import InputError, quote
from simsched.scenario.phrases import parse_schedule
from simsched.scenario.scalars import parse_zone

_SETTING = re.compile(r"""["']?([A-Za-z_]\w*+)["']?\s*+=(.*)""")
_TIME_FIELD = re.compile(r"(?:[\d*?,/#-]|MON|TUE|WED|THU|FRI|SAT|SUN)++")  # in lower case, `mon` could be a user
_DELAYS = re.compile(r"\bsleep\b")
_LOCKS = re.compile(r"\b(?:flock|lockf|setlock|run-one|run-with-lockfile|with-lock-ex)\b")
_CONDITIONS = re.compile(r"\$\(date\b[^)]{0,80}\)\"? +(?:==?|!=|-(?:eq|ne|l[et]|g[et])) |\[ \"?`date\b")


@dataclass(frozen=True)
class _Job:
    schedule: str
    command: str  # begins with the user in a system crontab
    timezone: str | None


def import_crontab(
    sources: PathNames, *, duration: DurationOption = None, start: StartOption = None, timezone: ZoneOption = None
) -> Imported:
    """Read crontabs, or folders of them. Commands only name the tasks, and are not copied: they may hold secrets."""
    draft = Draft(as_paths(sources))
    files = draft.find_files()
    jobs: list[tuple[Path, _Job, tuple[str, str]]] = []
    for file in files:
        found = _read_jobs(file, draft)
        with_user = has_user_column([job.command for job in found])
        jobs += [(file, job, program_of(job.command, with_user=with_user)) for job in found]
        draft.check_size(len(jobs))
    if not jobs:
        raise InputError(f"{draft.place}: no timed jobs found; a line looks like `30 2 * * * command`")

    names = Names()
    uses = Counter(program for _, _, (program, _) in jobs)
    for file, job, (program, argument) in jobs:
        name = names.claim(f"{program}_{argument}" if argument and uses[program] > 1 else program)
        task = draft.tasks[name] = {"schedule": job.schedule, "catch_up": "none"}
        if job.timezone:
            task["timezone"] = job.timezone
        if len(files) > 1:
            task["group"] = file.name
        _note_hidden_timing(job.command, name, draft)
    if all(job.timezone for _, job, _ in jobs):
        draft.zones.update(task["timezone"] for task in draft.tasks.values())
    return draft.finish(duration, start, timezone)


def _read_jobs(file: Path, draft: Draft) -> list[_Job]:
    jobs = []
    zone = None
    # Cron itself reads bytes, so a comment in another encoding is no reason to refuse a file.
    for number, raw in enumerate(re.split(r"\r\n?|\n", read_bytes(file).decode("utf-8-sig", "replace")), 1):
        line, place = raw.strip(), f"{file}, line {number}"
        if not line or line.startswith("#"):
            continue
        try:
            if setting := _SETTING.fullmatch(line):
                name, value = setting[1], setting[2].strip().strip("\"'")
                if name == "CRON_TZ":
                    zone = parse_zone(value).key if value else None
                elif name == "TZ":
                    draft.notes.assume("that TZ reaches only the commands, not their times (CRON_TZ does)", place)
                elif name == "RANDOM_DELAY":
                    draft.notes.leave_out("RANDOM_DELAY", place)
            elif line.lower().startswith("@reboot"):
                draft.notes.leave_out("@reboot jobs, which have no time", place)
            else:
                jobs.append(_Job(*_split(line), zone))
                draft.check_size(len(jobs))
        except ValueError as error:
            shown = line if setting else " ".join(line.split(maxsplit=5)[:5])
            raise InputError(f"{place}: {quote(shown)}: {error}") from None
    return jobs


def _split(line: str) -> tuple[str, str]:
    """The schedule and the rest of a job's line."""
    line = line.removeprefix("-")  # cronie: keep this job out of the log
    count = 1 if line.startswith("@") else 5
    words = line.split(maxsplit=count)
    if len(words) <= count or not re.match(r"[0-9*@~]", line):
        raise ValueError("not a crontab line; expected five time fields or a macro such as @daily, then a command")
    schedule = " ".join(words[:count])
    if count == 5 and _TIME_FIELD.fullmatch(words[count].split()[0]):
        raise ValueError("a sixth time field follows; if the first is seconds, or the last a year, take it out")
    if "~" in schedule:
        raise ValueError("`~` lets cron pick a time at random; write the time that it picked")
    parse_schedule(schedule)
    return schedule, words[count]


def _note_hidden_timing(command: str, name: str, draft: Draft) -> None:
    if _DELAYS.search(command):
        draft.notes.leave_out("`sleep` in a command (add it to the duration)", name)
    if _LOCKS.search(command):
        draft.notes.leave_out("locks that a command takes (`max_parallel` or a pool can stand for them)", name)
    if _CONDITIONS.search(command):
        draft.notes.leave_out("tests of the date in a command (a `calendar` can stand for them)", name)
