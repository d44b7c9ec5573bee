"""One part of a critical path in a planner's words."""

from bisect import bisect_right
from collections import Counter
from operator import itemgetter

from simsched.engine import states
from simsched.engine.states import BLOCKED, NOBODY, RUNNING, STATE_NAMES, SUCCEEDED, WAITING_RETRY
from simsched.plan.arrays import Ints
from simsched.plan.windows import NO_WINDOW, window_changes
from simsched.plan.zones import day_of
from simsched.results.delays import Delays, Part
from simsched.results.holders import Holders
from simsched.results.phrases import counted, listed, moment, share, span
from simsched.results.tables import Tables
from simsched.results.wording import CAUSES, STATES, awaited, detail, ending
from simsched.scenario import DAY, format_clock

MOST_HOLDERS = 3
QUEUES = ("slot", "sync", "max_parallel")
PLAIN = {
    "retry": "waited out its retry_delay",
    "repair": "waited to be repaired",
    "outage": "could not start, as the scheduler was down",
    "suspended": f"was suspended, having been {STATES[states.SUSPENDED]}",
    "stop": f"was held, as {CAUSES[states.STOP]}",
    "not_before": f"was {CAUSES[states.NOT_BEFORE]}",
    "workflow": "waited for its workflow to run again",
    "upstream": "waited for its upstream, until it was ended without it",
    "period": "had no period of its Schedule object to start in",
}


class PartWords:
    """Each phrase follows the name of the part's task."""

    def __init__(self, result: Tables, delays: Delays) -> None:
        self._history, self._delays = result.history, delays
        self._holders = Holders(result.history, result.pool_use)
        self._held: dict[Part, Counter[str]] = {}
        self._windows: dict[tuple[str, int], tuple[Ints, Ints]] = {}

    def of(self, part: Part) -> str:
        if part.kind in QUEUES:
            return self._queue(part)
        if part.kind in PLAIN:
            return PLAIN[part.kind]
        phrases = {
            "run": self._run,
            "no_run": self._no_run,
            "operator": self._operator,
            "not_due": self._not_due,
            "early": self._early,
            "trigger": self._trigger,
            "blocked": self._blocked,
        }
        return phrases[part.kind](part)

    def held_by(self, part: Part) -> list[str]:
        """The tasks that held most of what it waited for."""
        return [name for name, _ in self._holding(part).most_common(MOST_HOLDERS)] if part.kind in QUEUES else []

    def outcome(self, row: int, when: str = "") -> str:
        """The end that a row records, and why. `when` is such as " at 02:00"."""
        history = self._history
        state, cause, by = int(history.state[row]), int(history.cause[row]), int(history.by(row))
        job = history.job_of(history.instance[row])
        if state == states.DRY_RUN:
            return f"passed as a dry run{when}"
        if cause == states.FORCE_OK:
            return f"was {CAUSES[cause]}{when}"
        if cause == states.UPSTREAM and by != NOBODY:
            return f"was skipped{when}, because {history.label(by)} did not end as it needs"
        if state == SUCCEEDED or (state == states.FAILED and not cause and job.size == 1):
            return f"{STATE_NAMES[state]}{when}"
        return f"{ending(state)}{when} ({detail(state, cause, job, history.subject(row), None)})"

    def _run(self, part: Part) -> str:
        history, job = self._history, self._history.job_of(part.instance)
        began, after, cause = history.time.item(part.row), history.state[part.row + 1], history.cause[part.row + 1]
        verb = "was awaited from outside" if job.task.external else "ran"
        if began < part.begin:
            verb = "was still awaited from outside" if job.task.external else "was still running"
            verb += f" (since {self._clock(began, part)})"
        if after == SUCCEEDED:
            return verb
        outcome = ending(states.FAILED if after == WAITING_RETRY else int(after))
        return f"{verb} and {outcome}" + (f" ({CAUSES[int(cause)]})" if cause else "")

    def _no_run(self, part: Part) -> str:
        return self.outcome(part.row)

    def _operator(self, part: Part) -> str:
        forced = self._history.cause[part.row + 1] == states.FORCE_OK
        return f"waited for an operator to {'mark it as succeeded' if forced else 'rerun it'}"

    def _not_due(self, part: Part) -> str:
        return f"was not due until {self._clock(self._history.instances.scheduled.item(part.instance), part)}"

    def _early(self, part: Part) -> str:
        verb = CAUSES[states.START_NOW] if self._history.state[part.row] < SUCCEEDED else "ended"
        return f"was {verb} {span(-part.length)} before its time"

    def _trigger(self, part: Part) -> str:
        history = self._history
        starter = history.trace.started_by[part.instance]
        task, name = history.job_of(starter).task, history.job_of(part.instance).name
        checks = {"max_runtime": task.max_runtime, "min_runtime": task.min_runtime, "result_check": task.result_check}
        keys = " or ".join(key for key, check in checks.items() if check and check.run == name)
        return f"was started by the {keys} of {history.label(starter)}"

    def _blocked(self, part: Part) -> str:
        history, blockage = self._history, self._delays.blockage
        if history.status[part.instance] != BLOCKED:
            return (
                f"{PLAIN['suspended']}, and was never resumed" if history.rows_of(part.instance) else "never fell due"
            )
        if blockage.root[part.instance] == part.instance:
            reason = blockage.reason(part.instance)
            return f"was {reason}" if blockage.held_by[part.instance] != NOBODY else reason
        verb = "could not end without" if history.state[part.row] == RUNNING else "was blocked by"
        return f"{verb} {history.label(blockage.held_by[part.instance])}"

    def _queue(self, part: Part) -> str:
        history, subject = self._history, part.subject
        words = f"waited for {awaited(int(history.state[part.row]), history.job_of(part.instance), subject)}"
        if subject is None:
            return words
        if part.kind == "slot":
            words += f" ({self._size(subject, part)})"
        if held := self._holding(part):
            return f"{words}, held by {self._main_holders(held, history.job_of(part.instance).name)}"
        changed_by = int(history.by(part.row + 1))
        if part.kind == "sync" and changed_by not in (NOBODY, part.instance):
            return f"{words}, until {history.label(changed_by)} changed it"
        return words

    def _holding(self, part: Part) -> Counter[str]:
        if part not in self._held:
            name = part.subject or self._history.job_of(part.instance).name
            held = self._held[part] = Counter[str]()
            for instance, amount in self._holders.during(part.kind, name, part.begin, part.end).items():
                held[self._history.job_of(instance).name] += amount
        return self._held[part]

    def _main_holders(self, held: Counter[str], own: str) -> str:
        held = Counter({"its own other runs" if name == own else name: amount for name, amount in held.items()})
        if len(held) == 1:
            return next(iter(held))
        named = [f"{name} ({share(amount, held.total())})" for name, amount in held.most_common(MOST_HOLDERS)]
        return listed(named + [counted(len(held) - MOST_HOLDERS, "other task")] * (len(held) > MOST_HOLDERS))

    def _size(self, name: str, part: Part) -> str:
        """The pool as it was during a wait, and whatever else makes the wait longer than its size would suggest."""
        history = self._history
        sizes, pool = history.trace.slots[name], history.scenario.pools[name]
        first = bisect_right(sizes, part.begin, key=itemgetter(0)) - 1
        last = bisect_right(sizes, part.end, key=itemgetter(0))
        slots = sizes[first][1]
        words = _slots(slots)
        if (window := self._window(name, part.begin)) != NO_WINDOW:
            opens, closes = pool.windows[window].opens, pool.windows[window].closes
            words += f" in its {format_clock(opens)}-{format_clock(closes % DAY)} window"
        elif slots != history.trace.variation.slots.get(name, pool.slots):
            words += " after a resize"
        if last - first == 2:
            words += f", {_slots(sizes[last - 1][1])} from {self._clock(sizes[last - 1][0], part)}"
        elif last - first > 2:
            words += f" at first, then {last - first - 1:,} changes of size"
        if (needed := history.job_of(part.instance).task.pool[name]) > 1:
            words += f"; it needs {needed:,}"
        return words if pool.overtaking else f"{words}; no overtaking"

    def _window(self, name: str, time: int) -> int:
        history = self._history
        pool, zone = history.scenario.pools[name], history.scenario.timezone
        if not pool.windows:
            return NO_WINDOW
        day = day_of(time, zone)
        if (name, day) not in self._windows:
            self._windows[name, day] = window_changes(pool, zone, history.plan.calendars, day, day)
        times, windows = self._windows[name, day]
        return int(windows[times.searchsorted(time, "right") - 1])

    def _clock(self, time: int, part: Part) -> str:
        return moment(time, self._history.scenario.timezone, part.begin)


def _slots(slots: int | None) -> str:
    return "no limit" if slots is None else counted(slots, "slot")
