"""The parts of the engine that every scenario needs, wired together. Controllers act through these."""

from simsched.engine.admission import Admission
from simsched.engine.clock import Clock
from simsched.engine.dispatcher import Dispatcher
from simsched.engine.draws import Draws
from simsched.engine.journal import Journal
from simsched.engine.lifecycle import Lifecycle
from simsched.engine.roster import Roster
from simsched.engine.route import INSTANCE_BITS, PRIORITY_SHIFT, Listener, Route
from simsched.engine.syncs import Syncs
from simsched.engine.variation import Variation
from simsched.plan import Plan
from simsched.plan.jobs import Job


class Core:
    def __init__(self, plan: Plan, variation: Variation) -> None:
        self.plan, self.scenario, self.variation = plan, plan.scenario, variation
        self.clock = Clock()
        self.roster = Roster(plan)
        self.journal = Journal(self.clock, len(self.roster.fate), [*self.scenario.pools, *self.scenario.syncs])
        self.state = self.journal.state
        self.draws = Draws(self.roster, variation)
        self.dispatcher = Dispatcher(self.clock, self.journal, self.roster)
        self.syncs = Syncs(self.journal, self.roster, self.dispatcher)
        self.admission = Admission(self.journal, self.roster, self.dispatcher, self.syncs)
        self.lifecycle = Lifecycle(self.clock, self.journal, self.roster, self.dispatcher, self.admission, self.draws)
        self._listeners: list[Listener] = [self.syncs]

    def connect(self, *listeners: Listener) -> None:
        """Name the controllers that listen, in the order in which they are to hear of an end."""
        self._listeners += listeners
        self.roster.lay_routes(self._route_for)

    def _route_for(self, job: Job, number: int) -> Route:
        demand, parallel = self.dispatcher.demand_of(job), self.dispatcher.parallel_of(job)
        line = demand.lines[0]
        return Route(
            job=job,
            number=number,
            rank=(-job.priority << PRIORITY_SHIFT) + (job.order << INSTANCE_BITS),
            line=line,
            demand=demand,
            parallel=parallel,
            syncs=job.task.syncs,
            guarded=bool(job.workflow or job.task.syncs),
            intricate=bool(parallel or job.size > 1 or len(demand.lines) > 1 or line.pool.claims is not None),
            steady=self.draws.steady(job),
            listeners=tuple([listener for listener in self._listeners if listener.concerns(job)]),
        )
