"""The `changes` table: every change of state, of instances and of periods, in the order of happening."""

import numpy as np
import pandas as pd

from simsched.engine.states import NOBODY, STATE_NAMES, UPSTREAM
from simsched.results.columns import counts, table, texts, times, worded
from simsched.results.history import NEVER, History
from simsched.results.reasons import state_codes, subject_codes
from simsched.results.wording import automic_status, detail


def changes_table(history: History) -> pd.DataFrame:
    trace, zone = history.trace, history.scenario.timezone
    in_horizon = history.is_reported | history.plan.horizon.holds(history.instances.unshifted)
    periods_shown = [period.start < history.plan.horizon.end for period in reversed(trace.periods)]
    # A period's number is negative, and so counts from the end.
    shown = np.flatnonzero(np.concatenate([in_horizon, np.array(periods_shown, np.bool_)])[trace.records["instance"]])
    time, instance, by, state, cause = (trace.records[field][shown] for field in trace.records.dtype.names or ())

    def of_each(of_instances: np.ndarray, of_periods: list[int]) -> np.ndarray:
        return np.concatenate([of_instances, np.array(of_periods[::-1], np.int64)])[instance]

    periods, jobs = trace.periods, history.jobs
    job = of_each(history.instances.job, [len(jobs) + k for k in range(len(periods))])
    run_id = of_each(history.run_id, [period.run_id for period in periods])
    on_monitor = np.array([one.origin.schedule_object is not None for one in jobs] + [True] * len(periods), np.bool_)[
        job
    ]
    names_another = (cause == UPSTREAM) & (by != NOBODY)
    about = np.where(names_another, np.append(history.task, 0)[by] + len(jobs) + len(periods), job)

    def detail_of(k: int) -> str | None:
        other = history.job_of(by[k]) if names_another[k] else None
        return (
            None if instance[k] < 0 else detail(state[k], cause[k], jobs[job[k]], trace.subjects.get(shown[k]), other)
        )

    codes = state_codes(state, cause)
    return table(
        time=times(time, zone),
        task=texts([one.name for one in jobs] + [None] * len(periods), job),
        scheduled=times(of_each(history.instances.scheduled, [NEVER] * len(periods)), zone),
        state=texts(STATE_NAMES, state),
        detail=worded((subject_codes(trace, shown) << 31 | about) << 10 | codes, detail_of),
        source=texts([one.origin.source for one in jobs] + [period.schedule_object for period in periods], job),
        run_id=counts(run_id, run_id == 0),
        automic_status=worded(
            codes * on_monitor, lambda k: automic_status(state[k], cause[k]) if on_monitor[k] else None
        ),
    )
