"""Hands out slots, once an instant is settled, to the waiting instances in the order of their places."""

from collections.abc import Callable
from heapq import heappop, heappush

from simsched.engine.clock import Clock
from simsched.engine.journal import Journal
from simsched.engine.pools import UNLIMITED, Demand, Line, Parallel, Pool
from simsched.engine.roster import Roster
from simsched.engine.route import INSTANCE_MASK, PRIORITY_SHIFT, SCHEDULED_SHIFT, TIME_BITS, Route
from simsched.engine.states import NO_CAUSE, NOBODY, WAITING_PARALLEL, WAITING_SLOT
from simsched.plan.jobs import Job

AT_A_TIME = 256  # so that a crowded instant can be paused
FAR_AHEAD = 1 << PRIORITY_SHIFT + 64  # further than any priority reaches


class Dispatcher:
    """Only lines that were stirred, by an arrival or by freed slots, are looked at.

    A place stays in its heap when its instance leaves the queue; it counts only while it is the instance's ticket.
    """

    start: Callable[[int, int], None]  # given the instance, and the one that last freed the slots

    def __init__(self, clock: Clock, journal: Journal, roster: Roster) -> None:
        definitions = roster.plan.scenario.pools
        self.pools = {name: Pool(name, claims=None if pool.overtaking else {}) for name, pool in definitions.items()}
        self.stirred: set[Line] = set()
        self.heads: list[tuple[int, int, Line]] = []  # stirred lines that have room, by their first place
        self.tickets: dict[int, int] = {}
        self.paused = False
        self._clock, self._journal = clock, journal
        self._routes, self._scheduled = roster.routes, roster.scheduled
        self._no_pool, self._elsewhere = Pool(""), Pool("")
        self._demands: dict[object, Demand] = {}
        self._parallels: dict[str, Parallel] = {}
        self._wait_record: dict[int, int] = {}  # of those that need several pools

    def demand_of(self, job: Job) -> Demand:
        wanted = tuple(job.task.pool.items())
        demand = self._demands.get(wanted or job.task.external)
        if demand is None:
            lines = tuple(self.pools[name].line_for(slots) for name, slots in wanted)
            unlimited = self._elsewhere if job.task.external else self._no_pool
            demand = self._demands[wanted or job.task.external] = Demand(lines or (unlimited.line_for(0),))
        return demand

    def parallel_of(self, job: Job) -> Parallel | None:
        if job.task.max_parallel is None:
            return None
        parallel = self._parallels.setdefault(job.name, Parallel(job.task.max_parallel))
        parallel.strict_pools.update(pool for name in job.task.pool if (pool := self.pools[name]).claims is not None)
        return parallel

    def place(self, instance: int) -> int:
        """Where an instance that is ready now stands in the queue."""
        times = (self._clock.time << TIME_BITS) + self._scheduled[instance]
        return (times << SCHEDULED_SHIFT) + self._routes[instance].rank + instance

    def enqueue(self, instance: int, place: int, cause: int, by: int) -> None:
        route = self._routes[instance]
        if route.intricate:
            self._enqueue_intricate(instance, place, cause, by)
            return
        self.tickets[instance] = place
        self._journal.mark(instance, WAITING_SLOT, cause, by)
        heappush(route.line.places, place)
        self.stirred.add(route.line)

    def hand_out(self) -> None:
        """Serve the line with the first place, until it runs dry or another line's turn comes."""
        stirred = self.stirred
        if len(stirred) == 1 and not self.heads:
            line, rival = stirred.pop(), None
        elif first := self._first_line():
            line, rival = first, self.heads[0][0] if self.heads else None
        else:
            return
        pool, places, slots, tickets = line.pool, line.places, line.slots, self.tickets
        if self.paused and pool is not self._elsewhere:
            return
        start, batch = self.start, AT_A_TIME
        while places and pool.free >= slots:
            if not batch or (rival is not None and rival < places[0]):
                stirred.add(line)
                return
            batch -= 1
            place = heappop(places)
            instance = place & INSTANCE_MASK
            if self._routes[instance].intricate:
                self._try_intricate(instance, place, line)
                return
            if (ticket := tickets.pop(instance, None)) is place:
                pool.free -= slots
                start(instance, pool.freed_by)
            elif ticket is not None:
                tickets[instance] = ticket  # it left the queue, and has come back

    def release(self, instance: int, route: Route) -> None:
        for line in route.demand.lines:
            if line.slots:  # with no pool it was in nobody's way
                pool = line.pool
                pool.free += line.slots
                pool.freed_by = instance
                self.stirred |= pool.lines
        if route.parallel:
            route.parallel.free += 1
            self._let_next_in(route.parallel, instance)

    def leave(self, instance: int) -> None:
        """Take an instance out of the queue."""
        if self.tickets.pop(instance, None) is not None:
            route = self._routes[instance]
            for line in route.demand.lines:
                self.stirred |= line.pool.lines  # it may have been in the way
            if route.parallel and route.parallel.free and self._journal.state[instance] == WAITING_SLOT:
                self._let_next_in(route.parallel, NOBODY)

    def resize(self, pool: Pool, slots: int | None) -> None:
        slots = UNLIMITED if slots is None else slots
        pool.free += slots - pool.slots
        pool.slots, pool.freed_by = slots, NOBODY
        self.stirred |= pool.lines

    def resume(self) -> None:
        self.paused = False
        for pool in (self._no_pool, *self.pools.values()):
            pool.freed_by = NOBODY
            self.stirred |= pool.lines

    def _first_line(self) -> Line | None:
        stirred, heads = self.stirred, self.heads
        while stirred:
            line = stirred.pop()
            if line.places and line.pool.free >= line.slots:
                heappush(heads, (line.places[0], id(line), line))
        while heads:
            place, _, line = heappop(heads)
            if line.places and line.places[0] == place:  # or else it has been stirred and listed again
                return line
        return None

    def _enqueue_intricate(self, instance: int, place: int, cause: int, by: int) -> None:
        route = self._routes[instance]
        if route.job.size > 1 and not route.job.task.pool:
            place -= FAR_AHEAD  # a workflow that needs no slot starts first, so that its steps compete for this round
        self.tickets[instance] = place
        if route.parallel and not route.parallel.free:
            self._hold_back(instance, cause, by)
        else:
            self._join_lines(instance, cause, by)

    def _join_lines(self, instance: int, cause: int, by: int) -> None:
        route, place = self._routes[instance], self.tickets[instance]
        if len(route.demand.lines) > 1:
            self._wait_record[instance] = len(self._journal)
        self._journal.mark(instance, WAITING_SLOT, cause, by)
        heappush(route.line.places, place)
        self.stirred.add(route.line)
        for line in route.demand.lines:
            if line.pool.claims is not None:
                heappush(line.pool.claims.setdefault(line.slots, []), place)

    def _hold_back(self, instance: int, cause: int = NO_CAUSE, by: int = NOBODY) -> None:
        route = self._routes[instance]
        assert route.parallel
        self._journal.mark(instance, WAITING_PARALLEL, cause, by)
        heappush(route.parallel.held.setdefault(route.number, []), self.tickets[instance])

    def _let_next_in(self, parallel: Parallel, by: int) -> None:
        for held in parallel.held.values():
            while held:
                place = heappop(held)
                if self._is_in(place, WAITING_PARALLEL):
                    self._join_lines(place & INSTANCE_MASK, NO_CAUSE, by)
                    break

    def _is_in(self, place: int, state: int) -> bool:
        instance = place & INSTANCE_MASK
        return self.tickets.get(instance) == place and self._journal.state[instance] == state

    def _wants_slots(self, place: int) -> bool:
        """Whether a place still counts. One that `max_parallel` has caught up with is held back on the spot."""
        if not self._is_in(place, WAITING_SLOT):
            return False
        parallel = self._routes[place & INSTANCE_MASK].parallel
        if parallel and not parallel.free:
            self._hold_back(place & INSTANCE_MASK)
            return False
        return True

    def _try_intricate(self, instance: int, place: int, line: Line) -> None:
        route = self._routes[instance]
        demand = route.demand
        wants_slots = self._wants_slots(place)
        lacking = self._lacking(place, line, demand) if wants_slots else None
        if lacking is not line:
            self.stirred.add(line)
        if lacking:
            demand.send_back(place, lacking)
            return
        demand.replace_scout(place, line)
        if wants_slots:
            for one in demand.lines:
                one.pool.free -= one.slots
            if route.parallel:
                route.parallel.free -= 1
                self._stir_behind(route.parallel)
            if len(demand.lines) > 1:
                self._journal.subjects[self._wait_record.pop(instance)] = line.pool.name
            del self.tickets[instance]
            self.start(instance, line.pool.freed_by)

    def _stir_behind(self, parallel: Parallel) -> None:
        """A task at its limit is in nobody's way any more."""
        if not parallel.free:
            self.stirred.update(line for pool in parallel.strict_pools for line in pool.lines)

    def _lacking(self, place: int, present: Line, demand: Demand) -> Line | None:
        """A line whose slots are not to be had. The present one is tried first, so nobody is sent to and fro."""
        for line in (present, *demand.lines):
            pool = line.pool
            if pool.free < line.slots or (pool.claims and self._is_claimed(pool, pool.claims, place)):
                return line
        return None

    def _is_claimed(self, pool: Pool, claims: dict[int, list[int]], place: int) -> bool:
        """Whether one who is further ahead lacks this pool's slots."""
        for slots, places in claims.items():
            while places and not self._wants_slots(places[0]):
                heappop(places)
            if places and slots > pool.free and places[0] < place:
                return True
        return False
