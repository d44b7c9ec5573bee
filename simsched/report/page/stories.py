"""What the page says of an instance that is clicked: each of its segments in words, and who put an end to it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from simsched.engine import states
from simsched.engine.states import NOBODY, RUNNING, WAITING_UPSTREAM
from simsched.plan.arrays import Flags, Ints
from simsched.report.segments import BLOCKED, HELD, KIND_NAMES, Segments, segments_of
from simsched.results.columns import worded
from simsched.results.delays import NO_ROW, Delays
from simsched.results.history import History
from simsched.results.reasons import wording_keys
from simsched.results.tables import Tables
from simsched.results.wording import CAUSES, awaited, detail

MOST_STEPS_OFF_THE_CHART = 12
MOST_OFF_THE_CHART = 30_000
ROLES = ("released by", "room made by", "last step", "because of")
RELEASED, MADE_ROOM, LAST_STEP, CAUSED = range(len(ROLES))


class Stories(NamedTuple):
    """A column for each fact about some segments."""

    words: pd.api.extensions.ExtensionArray
    holder: Ints  # the other instance that it was up to, or NOBODY
    role: Ints  # what that one did


def stories_of(result: Tables, segments: Segments) -> Stories:
    state = result.history.state[segments.row]
    cases = [segments.kind == BLOCKED, state == WAITING_UPSTREAM, _is_queued(state), state == RUNNING]
    role = np.select(cases, [CAUSED, RELEASED, MADE_ROOM, LAST_STEP], CAUSED)
    return Stories(_words(result, segments), _holders(result, segments), role)


def with_holders(result: Tables, instances: Ints) -> Ints:
    """Some instances and then those that held them, for a few steps back: the padding's, or other tasks'."""
    history, known, newest = result.history, instances, instances
    room = len(instances) + MOST_OFF_THE_CHART
    for _ in range(MOST_STEPS_OFF_THE_CHART):
        others = pd.unique(np.append(_holders(result, segments_of(history, newest)), starters_of(history, newest)))
        newest = others[(others != NOBODY) & ~np.isin(others, known)][: room - len(known)]
        if not len(newest):
            break
        known = np.append(known, newest)
    return known


def starters_of(history: History, instances: Ints) -> Ints:
    """A step's workflow, or the instance whose check started one; NOBODY for the rest."""
    distance = np.array([job.workflow for job in history.jobs], np.int64)[history.instances.job[instances]]
    checked = pd.Series(history.trace.started_by, dtype=np.int64).reindex(instances, fill_value=NOBODY)
    return np.where(distance > 0, instances - distance, checked)


def _holders(result: Tables, segments: Segments) -> Ints:
    history, row = result.history, segments.row
    state, instance = history.state[row], history.instance[row]
    lasts = (state < states.SUCCEEDED) & (row + 1 < history.starts[instance + 1])
    # A dry run records who released it, which its wait has told already.
    holder = np.where(np.isin(state, [RUNNING, states.DRY_RUN]), NOBODY, history.by(row + lasts))
    # Nobody put an end to what an outage cut in two or outlasted, nor to the last stretch of one that is blocked.
    is_ended = history.until(row) == segments.end
    holder[lasts & ~is_ended] = NOBODY
    holder[_is_queued(state) & np.isin(segments.end, [end for _, end in history.trace.outages])] = NOBODY

    is_workflow = np.array([job.size > 1 for job in history.jobs], np.bool_)[history.instances.job[instance]]
    ended, delays = np.flatnonzero(is_workflow & (state == RUNNING) & is_ended), Delays(history)
    causes = np.array([delays.cause_of(one + 1) for one in row[ended].tolist()], np.int64)
    holder[ended] = np.where(causes == NO_ROW, NOBODY, history.instance[causes])
    return np.where(holder == instance, NOBODY, holder)


def _words(result: Tables, segments: Segments) -> pd.api.extensions.ExtensionArray:
    """Segments that are alike share their words, so few have to be written."""
    history, kind, row = result.history, segments.kind, segments.row
    state, instance = history.state[row], history.instance[row]
    cause = history.cause[row + (state == RUNNING)]  # of an attempt, what cut it short
    prompt, grew = _prompts(history, row), _pool_grew(history, segments)
    by = np.where(cause == states.UPSTREAM, history.by(row), NOBODY)
    about = np.where(by == NOBODY, history.instances.job[instance], history.task[by] + len(history.jobs))
    about[np.isin(state, [WAITING_UPSTREAM, RUNNING])] = 0  # these read the same whatever the task
    blocked = np.flatnonzero(kind == BLOCKED)
    about[blocked] = [result.blockage.root[one] for one in instance[blocked].tolist()]
    is_root = (kind == BLOCKED) & (about == instance)

    def words_for(k: int) -> str:
        job, subject, name = history.job_of(instance[k]), history.subject(row[k]), KIND_NAMES[kind[k]]
        if kind[k] == BLOCKED:
            return result.blockage.reason(int(instance[k]))
        if state[k] in states.QUEUED and kind[k] == HELD:
            words = "waiting while the scheduler was down"
        elif state[k] in states.QUEUED:
            words = f"waiting for {awaited(state[k], job, subject)}{', until the pool grew' * bool(grew[k])}"
        else:
            more = detail(state[k], cause[k], job, subject, None if by[k] == NOBODY else history.job_of(by[k]))
            words = f"{name}: {more}" if more and name not in more else more or name
        return f"{words} ({CAUSES[prompt[k]]})" if prompt[k] else words

    keys, _ = pd.factorize(wording_keys(history.trace, history.record[row], about, state, cause))
    return worded((((keys << 5 | prompt) << 4 | kind) << 1 | grew) << 1 | is_root, words_for, np.arange(len(row)))


def _prompts(history: History, rows: Ints) -> Ints:
    """What made an instance ready out of turn, such as a rerun. An attempt that did not have to queue tells it."""
    state = history.state[rows]
    at_once = (state == RUNNING) & _is_queued(history.state[rows - 1]) & (history.time[rows - 1] == history.time[rows])
    cause = np.maximum(history.cause[rows], history.cause[rows - 1] * at_once)
    return np.where((_is_queued(state) | (state == RUNNING)) & (cause != states.RETRY), cause, states.NO_CAUSE)


def _pool_grew(history: History, segments: Segments) -> Flags:
    """Which waits for a slot ended with a change of size, and not because an instance made room."""
    resizes = [time for sizes in history.trace.slots.values() for time, _ in sizes]
    grew = (history.state[segments.row] == states.WAITING_SLOT) & np.isin(segments.end, resizes)
    after = segments.row[grew] + 1
    has_started = (history.state[after] == RUNNING) & (history.time[after] == segments.end[grew])
    grew[grew] = has_started & (history.by(after) == NOBODY)
    return grew


def _is_queued(state: Ints) -> Flags:
    return np.isin(state, list(states.QUEUED))
