"""The tables whose rows are instances, attempts, edges or tasks."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from simsched.engine import states
from simsched.engine.states import PLANNED, RUNNING, STATE_NAMES, WITHDRAWN
from simsched.plan.arrays import Ints, begins_group, ranges
from simsched.plan.matching import RULES, STEP
from simsched.plan.steps import steps_of
from simsched.results.blockage import Blockage
from simsched.results.columns import automic_statuses, counts, spans, table, texts, times
from simsched.results.history import NEVER, History
from simsched.results.outcomes import AT_RISK, LATE, VERDICTS, Outcomes
from simsched.results.reasons import reasons
from simsched.results.wording import STATUSES
from simsched.scenario import walk_tasks

PERCENTILES = {"p50": 0.5, "p95": 0.95, "max": 1.0}


def timing_table(history: History, blockage: Blockage) -> pd.DataFrame:
    rows, jobs, zone = history.reported, history.jobs, history.scenario.timezone
    outcomes = Outcomes(history, rows)  # its arrays become the table's, so it is shared with nobody
    # The columns that take most memory to make come first, while there are few others.
    reason = reasons(history, outcomes.figures.telling_row, blockage)
    job = history.instances.job[rows]
    is_entry = np.array([one.origin.schedule_object is not None for one in jobs], np.bool_)[job]
    last_cause = history.trace.records["cause"][history.record[history.starts[rows + 1] - 1]]
    automic_status = automic_statuses(outcomes.status * is_entry, last_cause)
    return table(
        task=texts([one.name for one in jobs], job),
        group=texts([one.group for one in jobs], job),
        scheduled=times(history.instances.scheduled[rows], zone),
        ready=times(outcomes.ready, zone),
        start=times(outcomes.start, zone),
        end=times(outcomes.end, zone),
        status=texts(STATE_NAMES, outcomes.status),
        attempts=outcomes.attempts,
        upstream_wait=spans(outcomes.upstream_wait),
        resource_wait=spans(outcomes.resource_wait),
        run_time=spans(outcomes.run_time),
        deadline=times(outcomes.deadline, zone),
        late_by=spans(outcomes.late_by),
        deadline_status=texts(VERDICTS, outcomes.verdict),
        source=texts([one.origin.source for one in jobs], job),
        run_id=counts(history.run_id[rows], history.run_id[rows] == 0),
        automic_status=automic_status,
        reason=reason,
    )


def attempts_table(history: History) -> pd.DataFrame:
    """A workflow that was reopened has another row under the same attempt."""
    zone, reported = history.scenario.timezone, history.reported
    rows = ranges(history.starts[reported], history.starts[reported + 1] - history.starts[reported])
    rows = rows[history.state[rows] == RUNNING]
    instance, after = history.instance[rows], history.state[rows + 1]
    counted, first = np.cumsum(history.cause[rows] != states.REOPENED), begins_group(instance)
    return table(
        **_named(history, instance),
        attempt=counted - counted[first][np.cumsum(first) - 1] + 1,
        start=times(history.time[rows], zone),
        end=times(history.until(rows), zone),
        status=texts(STATE_NAMES, np.where(after == states.WAITING_RETRY, states.FAILED, after)),
    )


def edges_of(history: History) -> tuple[Ints, Ints, Ints]:
    """The reported instances' edges, in the timing table's order: the instance, its upstream and the rule."""
    number, links = history.plan.number, history.plan.links
    links = links.only(history.is_reported[number[links.position]])
    edges = [
        (np.repeat(number[links.position], links.size), number[ranges(links.first, links.size)]),
        *_edges_of_steps(history),
    ]
    instance, upstream = (np.concatenate(side) for side in zip(*edges, strict=True))
    rule = np.pad(np.repeat(links.rule, links.size), (0, len(instance) - len(edges[0][0])), constant_values=STEP)
    place = np.zeros(len(history.status), np.int64)
    place[history.reported] = np.arange(len(history.reported))
    _, distinct = np.unique(place[instance] << 32 | upstream, return_index=True)
    distinct = distinct[history.status[upstream[distinct]] != WITHDRAWN]
    return instance[distinct], upstream[distinct], rule[distinct]


def edges_table(history: History) -> pd.DataFrame:
    instance, upstream, rule = edges_of(history)
    named = _named(history, upstream)
    return table(
        **_named(history, instance),
        upstream=named["task"],
        upstream_scheduled=named["scheduled"],
        rule=texts(RULES, rule),
    )


def tasks_table(outcomes: Outcomes) -> pd.DataFrame:
    history = outcomes.history
    rows, names = history.reported, list(history.plan.order)
    task = history.task[rows]
    groups = {name: one.group for name, _, one in walk_tasks(history.scenario.tasks)}
    groups |= {job.name: job.group for job in history.jobs if job.workflow}

    def count(where: np.ndarray) -> Ints:
        return np.bincount(task[where], minlength=len(names))

    def total(span: Ints) -> np.ndarray:
        return spans(np.bincount(task, np.maximum(span[rows], 0), len(names)).astype(np.int64))

    ran = rows[outcomes.attempts[rows] > 0]
    finished = ran[outcomes.run_time[ran] != NEVER]
    measures = {
        "delay": (ran, outcomes.start[ran] - history.instances.scheduled[ran]),
        "run_time": (finished, outcomes.run_time[finished]),
    }
    return table(
        task=pd.array(names, dtype="str"),
        group=pd.array([groups[name] for name in names], dtype="str"),
        instances=np.bincount(task, minlength=len(names)),
        **{status: count(outcomes.status[rows] == STATE_NAMES.index(status)) for status in STATUSES},
        **{
            f"{measure}_{name}": column
            for measure, (instances, values) in measures.items()
            for name, column in _percentiles(history.task[instances], values, len(names)).items()
        },
        upstream_wait=total(outcomes.upstream_wait),
        resource_wait=total(outcomes.resource_wait),
        deadlines_missed=count(outcomes.verdict[rows] >= LATE),
        deadlines_at_risk=count(outcomes.verdict[rows] == AT_RISK),
    )


def _percentiles(task: Ints, values: Ints, tasks: int) -> dict[str, np.ndarray]:
    by_task = pd.Series(values, dtype=float).groupby(task)
    columns = {name: by_task.quantile(share).reindex(range(tasks)) for name, share in PERCENTILES.items()}
    return {name: spans(column.round().fillna(NEVER).astype(np.int64).tolist()) for name, column in columns.items()}


def _named(history: History, instances: Ints) -> dict[str, object]:
    return {
        "task": texts(list(history.plan.order), history.task[instances]),
        "scheduled": times(history.instances.scheduled[instances], history.scenario.timezone),
    }


def _edges_of_steps(history: History) -> Iterator[tuple[Ints, Ints]]:
    is_workflow = np.array([job.size > 1 for job in history.jobs], np.bool_)
    workflows = history.reported[is_workflow[history.instances.job[history.reported]]]
    started = pd.Series(workflows[history.status[workflows + 1] != PLANNED])
    for job, instances in started.groupby(history.instances.job[started]):
        steps = steps_of(history.jobs, cast(int, job))
        pairs = [(distance, upstream) for distance, step in steps.items() for upstream, _ in step.upstream]
        ends = instances.to_numpy()[:, None, None] + np.array(pairs, np.int64).reshape(-1, 2)
        yield ends[..., 0].ravel(), ends[..., 1].ravel()
