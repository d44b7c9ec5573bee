"""What a Gantt chart draws for each instance: the stretches it spent in a state, and marks for what took no time."""

from typing import NamedTuple, Self

import numpy as np

from simsched.engine import states
from simsched.plan.arrays import Flags, Ints, begins_group, ranges
from simsched.results.history import NEVER, History

KIND_NAMES = (
    *("waiting for upstream", "held back", "waiting for a slot", "waiting under max_parallel", "waiting for a sync"),
    *("waiting to retry", "suspended", "running", "failed", "killed"),
    *("dry run", "inactive", "skipped", "missed", "blocked", "marked as succeeded"),
)
(
    # Stretches. HELD: by an outage, a stop or `not_before`.
    UPSTREAM, HELD, SLOT, PARALLEL, SYNC, RETRY,
    # Stretches, or marks if they have no length. FAILED and KILLED are attempts that ended so.
    SUSPENDED, RUN, FAILED, KILLED,
    # Marks.
    DRY_RUN, INACTIVE, SKIPPED, MISSED, BLOCKED, FORCED,
) = range(len(KIND_NAMES))  # fmt: skip

_NOTHING = -1
_KINDS = {
    states.WAITING_UPSTREAM: UPSTREAM,
    states.OVERDUE: HELD,
    states.HELD: HELD,
    states.WAITING_SLOT: SLOT,
    states.WAITING_PARALLEL: PARALLEL,
    states.WAITING_SYNC: SYNC,
    states.WAITING_RETRY: RETRY,
    states.SUSPENDED: SUSPENDED,
    states.RUNNING: RUN,
    states.FAILED: FAILED,
    states.KILLED: KILLED,
    states.DRY_RUN: DRY_RUN,
    states.INACTIVE: INACTIVE,
    states.SKIPPED: SKIPPED,
    states.MISSED: MISSED,
    states.SUCCEEDED: FORCED,
}
KIND_OF_STATE = np.array([_KINDS.get(state, _NOTHING) for state in range(len(states.STATE_NAMES))], np.int8)


class Segments(NamedTuple):
    """A column for each fact; each instance's segments lie together, in the order of happening.

    Times are milliseconds since the epoch. A mark has `begin` equal to `end`.
    """

    owner: Ints  # its instance's place among those that were asked for
    kind: Ints
    begin: Ints
    end: Ints
    row: Ints  # in the history

    def only(self, which: Flags | Ints) -> Self:
        return type(self)._make(column[which] for column in self)


def segments_of(history: History, instances: Ints) -> Segments:
    """Every instance that `is_drawn` has at least one.

    What never ends closes with a mark: SUSPENDED where it began, or BLOCKED where there was no hope left.
    """
    sizes = history.starts[instances + 1] - history.starts[instances]
    rows, owner = ranges(history.starts[instances], sizes), np.repeat(np.arange(len(instances)), sizes)
    state, begin, until = history.state[rows], history.time[rows], history.until(rows)
    is_first = begins_group(owner)
    before = np.where(is_first, states.PLANNED, np.roll(state, 1))
    after = np.where(np.roll(is_first, -1), states.PLANNED, np.roll(state, -1))
    has_ended, ran = state >= states.SUCCEEDED, state == states.RUNNING
    blocked = np.flatnonzero(state == states.BLOCKED)
    begin[blocked] = until[blocked - 1] = _hopeless_since(history, instances[owner[blocked]])
    end = np.where(has_ended | (until == NEVER), begin, until)

    kind = KIND_OF_STATE[state]
    kind[ran & np.isin(after, [states.FAILED, states.WAITING_RETRY])] = FAILED
    kind[ran & (after == states.KILLED)] = KILLED
    kind[has_ended & (before == states.RUNNING)] = _NOTHING  # the attempt's own bar says how it ended
    kind[~has_ended & ~ran & (until == begin)] = _NOTHING
    kind[blocked] = BLOCKED
    kind[ran & (after == states.BLOCKED) & (until == begin)] = _NOTHING

    # A time that did not count is marked where it was, however much later that was settled.
    missed = (kind == MISSED) | ((kind == SKIPPED) & (history.cause[rows] == states.PERIOD_OVER))
    begin[missed] = end[missed] = due_of(history, instances[owner[missed]])
    kind[after == states.MISSED] = _NOTHING
    return _around_outages(history, Segments(owner, kind, begin, end, rows).only(kind != _NOTHING))


def _hopeless_since(history: History, blocked: Ints) -> Ints:
    """The last change of each blocked instance, or of any that holds it: mostly, when the root of the trouble ended."""
    if not len(blocked):
        return blocked
    is_blocked, last = history.status == states.BLOCKED, history.starts[1:] - 1
    since = np.where(history.status == states.PLANNED, NEVER, history.time[last - is_blocked])
    stuck, holder = np.flatnonzero(is_blocked), np.arange(len(last))
    by = history.by(last[stuck])
    holder[stuck] = np.where(by == states.NOBODY, stuck, by)
    for _ in range(len(stuck).bit_length()):  # each round looks twice as far back, and a loop does no harm
        since[stuck], holder[stuck] = np.maximum(since[stuck], since[holder[stuck]]), holder[holder[stuck]]
    return since[blocked]


def _around_outages(history: History, segments: Segments) -> Segments:
    """As in an explanation, a wait for a slot or sync is put down to an outage for as long as that lasts."""
    if not history.trace.outages:
        return segments
    edges, queued = np.ravel(history.trace.outages), np.isin(segments.kind, [SLOT, SYNC])
    first = edges.searchsorted(segments.begin, "right")
    counts = np.where(queued, edges.searchsorted(segments.end) - first + 1, 1)
    pieces, queued = segments.only(np.repeat(np.arange(len(counts)), counts)), np.repeat(queued, counts)
    stretch = ranges(first, counts)[queued]  # the odd ones are outages
    edges = np.concatenate([[NEVER], edges, [-(NEVER + 1)]])
    pieces.begin[queued] = np.maximum(pieces.begin[queued], edges[stretch])
    pieces.end[queued] = np.minimum(pieces.end[queued], edges[stretch + 1])
    pieces.kind[queued] = np.where(stretch % 2, HELD, pieces.kind[queued])
    return pieces.only(~queued | (pieces.end > pieces.begin))


def is_drawn(history: History) -> Flags:
    """Of each instance number. One that was withdrawn or never fell due has nothing to show."""
    return ~np.isin(history.status, [states.PLANNED, states.WAITING_TIME, states.WITHDRAWN])


def due_of(history: History, instances: Ints) -> Ints:
    """Where each instance's due mark goes. A step has its workflow's time."""
    return history.instances.scheduled[instances]


def extents_of(history: History, instances: Ints) -> tuple[Ints, Ints]:
    """The first and last instant of all that is drawn for each instance. A step begins when its workflow runs."""
    segments, due = segments_of(history, instances), due_of(history, instances)
    firsts = np.flatnonzero(begins_group(segments.owner))
    first, last = np.minimum.reduceat(segments.begin, firsts), np.maximum.reduceat(segments.end, firsts)
    due = np.where(is_step(history, instances), first, due)
    return np.minimum(first, due), np.maximum(last, due)


def is_step(history: History, instances: Ints) -> Flags:
    return np.array([job.workflow > 0 for job in history.jobs], np.bool_)[history.instances.job[instances]]


def stops_of(history: History, until: int) -> list[tuple[str, int, int]]:
    """Each stretch of a period during which its object was stopped. One that never ended lasts `until` then."""
    records = history.trace.records
    of_periods = records[records["instance"] < 0]
    stops: list[tuple[str, int, int]] = []
    open_stops: dict[int, int] = {}
    for number, time, state in of_periods[["instance", "time", "state"]].tolist():
        if (stop := open_stops.pop(number, None)) is not None:
            stops[stop] = (*stops[stop][:2], time)
        if state == states.PERIOD_STOPPED:
            open_stops[number] = len(stops)
            stops.append((history.trace.periods[-number - 1].schedule_object, time, until))
    return stops
