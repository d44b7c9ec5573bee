"""What the engine works out once for each job, and how controllers hear about instances."""

from dataclasses import dataclass

from simsched.engine.pools import Demand, Line, Parallel
from simsched.plan.jobs import Job
from simsched.scenario import SyncUse

# A waiting instance's place in the queue is one number: priority, ready time, scheduled time, file order, instance.
INSTANCE_BITS, ORDER_BITS, TIME_BITS = 30, 26, 49
INSTANCE_MASK = (1 << INSTANCE_BITS) - 1
SCHEDULED_SHIFT = INSTANCE_BITS + ORDER_BITS
PRIORITY_SHIFT = SCHEDULED_SHIFT + 2 * TIME_BITS


class Listener:
    """Hears about the instances of the jobs that concern it; other jobs cost it nothing."""

    def concerns(self, job: Job) -> bool:
        raise NotImplementedError

    def attempt_began(self, instance: int) -> None:
        pass

    def attempt_ended(self, instance: int, outcome: int) -> None:
        pass

    def ended(self, instance: int, status: int, cause: int) -> None:
        pass

    def revived(self, instance: int) -> None:
        """It had ended badly, and is to run again."""


@dataclass(slots=True)
class Route:
    job: Job
    number: int  # the job's
    rank: int  # the job's share of a place in the queue
    line: Line  # where its instances first queue
    demand: Demand
    parallel: Parallel | None
    syncs: tuple[SyncUse, ...]
    guarded: bool  # something may stand between being ready and queueing for slots: a hold or a sync
    intricate: bool  # starting it takes more than enough free slots in one pool
    steady: int | None  # the duration, if every attempt takes that long and succeeds
    listeners: tuple[Listener, ...]
