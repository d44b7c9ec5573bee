"""Automic's Sync objects: small state machines that ready instances take one by one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import heappop, heappush

from simsched.engine.dispatcher import Dispatcher
from simsched.engine.journal import Journal
from simsched.engine.roster import Roster
from simsched.engine.route import INSTANCE_MASK, Listener
from simsched.engine.states import FAILED, NO_CAUSE, NOBODY, SKIPPED, SUCCEEDED, SYNC, WAITING_SYNC
from simsched.plan.jobs import Job
from simsched.scenario import SyncRule, SyncUse


@dataclass(slots=True)
class Sync:
    state: str | None
    value: int
    actions: dict[str, tuple[SyncRule, ...]]
    waiting: dict[str, list[int]] = field(default_factory=dict)  # by action: if the first does not fit, none does
    holders: dict[int, None] = field(default_factory=dict)  # in the order of their coming
    changed_by: int = NOBODY

    def rule_for(self, action: str) -> SyncRule | None:
        for rule in self.actions[action]:
            if rule.if_state in (None, self.state) and (rule.if_value is None or rule.if_value.holds(self.value)):
                return rule
        return None

    def apply(self, action: str | None, instance: int) -> bool:
        """Apply the action's first rule that fits, and say whether one did."""
        if action is None:
            return True
        if rule := self.rule_for(action):
            self.state = self.state if rule.state is None else rule.state
            self.value = (self.value if rule.value is None else rule.value) + rule.add
            self.changed_by = instance
        return rule is not None


class Syncs(Listener):
    end: Callable[[int, int, int, int], None]  # given the instance, its status, the cause and who brought it about

    def __init__(self, journal: Journal, roster: Roster, dispatcher: Dispatcher) -> None:
        definitions = roster.plan.scenario.syncs
        self.syncs = {name: Sync(sync.state, sync.value, sync.actions) for name, sync in definitions.items()}
        self.turns: list[int] = []  # places to look at, once the instant is settled
        self._journal, self._roster, self._dispatcher = journal, roster, dispatcher
        self._tickets: dict[int, int] = {}
        self._to_take: dict[int, list[SyncUse]] = {}  # last first
        self._taken: dict[int, list[SyncUse]] = {}
        self._ran: set[int] = set()

    def concerns(self, job: Job) -> bool:
        return bool(job.task.syncs)

    def waive(self, instance: int) -> None:
        self._to_take[instance] = []

    def enqueue(self, instance: int, place: int, cause: int, by: int) -> None:
        """Queue for the syncs that an instance does not hold yet, and then for slots."""
        if instance not in self._to_take:
            uses, kept = self._roster.job(instance).task.syncs, self._taken.get(instance)
            self._to_take[instance] = list(reversed([use for use in uses if use not in kept] if kept else uses))
        if self._to_take[instance]:
            self._tickets[instance] = place
            self._mark_waiting(instance, cause, by)
            heappush(self.turns, place)
        else:
            self._dispatcher.enqueue(instance, place, cause, by)

    def leave(self, instance: int) -> None:
        if self._tickets.pop(instance, None) is not None:
            self._wake(self.syncs[self._to_take[instance][-1].sync])  # it may have been woken in another's stead

    def take_turn(self) -> None:
        place = heappop(self.turns)
        instance = place & INSTANCE_MASK
        if self._tickets.get(instance) != place:
            return
        to_take = self._to_take[instance]
        awaited, freed_by = to_take[-1], self.syncs[to_take[-1].sync].changed_by
        while to_take and (sync := self.syncs[to_take[-1].sync]).apply(to_take[-1].start, instance):
            self._taken.setdefault(instance, []).append(to_take.pop())
            sync.holders[instance] = None
            self._wake(sync)
        if not to_take:
            del self._tickets[instance]
            self._dispatcher.enqueue(instance, place, NO_CAUSE, freed_by)
        elif (use := to_take[-1]).otherwise == "wait":
            if use is not awaited:
                self._mark_waiting(instance, NO_CAUSE, freed_by)
            heappush(sync.waiting.setdefault(use.start or "", []), place)
        else:
            del self._tickets[instance]
            self._journal.name_subject(use.sync)
            self.end(instance, SKIPPED if use.otherwise == "skip" else FAILED, SYNC, sync.changed_by)

    def attempt_began(self, instance: int) -> None:
        self._ran.add(instance)

    def ended(self, instance: int, status: int, cause: int) -> None:
        """Give back what it took. A sync with no `abend` stays this instance's, should it be run again."""
        abends = status != SUCCEEDED and instance in self._ran
        self._ran.discard(instance)
        self._to_take.pop(instance, None)
        for use in self._taken.pop(instance, ()):
            sync, action = self.syncs[use.sync], use.abend if abends else use.end
            if abends and action is None:
                self._taken.setdefault(instance, []).append(use)
            elif sync.apply(action, instance):
                sync.holders.pop(instance, None)
                self._wake(sync)

    def _mark_waiting(self, instance: int, cause: int, by: int) -> None:
        self._journal.name_subject(self._to_take[instance][-1].sync)
        self._journal.mark(instance, WAITING_SYNC, cause, by)

    def _wake(self, sync: Sync) -> None:
        """Give a turn to the first waiter of each action that now fits. If it takes the sync, it wakes the next."""
        for action, waiting in sync.waiting.items():
            while waiting and self._tickets.get(waiting[0] & INSTANCE_MASK) != waiting[0]:
                heappop(waiting)
            if waiting and sync.rule_for(action):
                heappush(self.turns, heappop(waiting))
