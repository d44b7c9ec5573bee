"""The process that lets planned instances fall due at their times."""

from itertools import pairwise

import numpy as np

from simsched.engine.clock import FALLING_DUE, Process
from simsched.engine.core import Core
from simsched.plan.arrays import begins_group

AT_A_TIME = 1024  # so that a crowded instant can be paused


def fall_due_in_turn(core: Core) -> Process:
    """Workflows see to their steps, and Schedule objects to their entries."""
    plan, admission = core.plan, core.admission
    by_the_clock = np.array([not (job.workflow or job.origin.schedule_object) for job in plan.jobs], np.bool_)
    instances = np.flatnonzero(by_the_clock[plan.instances.job]).astype(np.int32)
    begins = begins_group(plan.instances.scheduled[instances])
    begins[::AT_A_TIME] = True
    for first, end in pairwise(np.append(np.flatnonzero(begins), len(instances)).data):
        batch = instances[first:end].tolist()
        yield core.clock.alarm(plan.instances.scheduled.item(batch[0]), FALLING_DUE)
        admission.fall_due(admission.screened(batch))
