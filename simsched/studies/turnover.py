"""Whether a change made things worse, from paired runs."""

import numpy as np

from simsched.plan.arrays import Flags, Ints
from simsched.studies.statistics import Means


class Turnover:
    """For each task: how many instances fell into some trouble with a change, and how many came out of it."""

    def __init__(self, tasks: int) -> None:
        self.fell, self.recovered = np.zeros(tasks, np.int64), np.zeros(tasks, np.int64)
        self.net, self.runs = Means(tasks), 0

    def add(self, fell: Ints, recovered: Ints) -> None:
        """One run's instances, each given as its task."""
        ins, outs = (np.bincount(tasks, minlength=len(self.fell)) for tasks in (fell, recovered))
        self.fell += ins
        self.recovered += outs
        self.net.add(ins - outs)
        self.runs += 1

    @property
    def worse(self) -> Flags:
        """Any change reshuffles a random queue, so over many runs losses may be offset by gains, within chance."""
        if self.runs == 1:
            return self.fell > 0
        return (self.fell > 0) & ((self.recovered == 0) | (self.net.estimate(exact=False).low > 0))
