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

Uses = tuple[SyncUse, ...]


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
        self._journal, self._routes, self._dispatcher = journal, roster.routes, dispatcher
        self._tickets: dict[int, int] = {}
        self._to_take: dict[int, Uses] = {}  # where that is no longer all of its task's
        self._taken: dict[int, Uses] = {}
        self._ran: set[int] = set()

    def concerns(self, job: Job) -> bool:
        return bool(job.task.syncs)

    def waive(self, instance: int) -> None:
        self._to_take[instance] = ()

    def enqueue(self, instance: int, place: int, cause: int, by: int) -> None:
        """Queue for the syncs that an instance does not hold yet, and then for slots."""
        if instance in self._taken and instance not in self._to_take:
            self._to_take[instance] = tuple(use for use in self._lacked(instance) if use not in self._taken[instance])
        if uses := self._lacked(instance):
            self._tickets[instance] = place
            self._mark_waiting(instance, uses[0], cause, by)
            heappush(self.turns, place)
        else:
            self._dispatcher.enqueue(instance, place, cause, by)

    def leave(self, instance: int) -> None:
        if self._tickets.pop(instance, None) is not None:
            self._wake(self.syncs[self._lacked(instance)[0].sync])  # it may have been woken in another's stead

    def take_turn(self) -> None:
        place = heappop(self.turns)
        instance = place & INSTANCE_MASK
        if self._tickets.get(instance) != place:
            return
        uses = self._lacked(instance)
        freed_by, taken = self.syncs[uses[0].sync].changed_by, 0
        for use in uses:
            sync = self.syncs[use.sync]
            if not sync.apply(use.start, instance):
                break
            taken += 1
            sync.holders[instance] = None
            self._wake(sync)
        if taken:
            self._taken[instance] = self._taken.get(instance, ()) + uses[:taken]
            self._to_take[instance] = uses[taken:]
        if taken == len(uses):
            del self._tickets[instance]
            self._dispatcher.enqueue(instance, place, NO_CAUSE, freed_by)
        elif use.otherwise == "wait":
            if taken:
                self._mark_waiting(instance, use, NO_CAUSE, freed_by)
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
                self._taken[instance] = (*self._taken.get(instance, ()), use)
            elif sync.apply(action, instance):
                sync.holders.pop(instance, None)
                self._wake(sync)

    def _lacked(self, instance: int) -> Uses:
        return self._to_take.get(instance, self._routes[instance].syncs)

    def _mark_waiting(self, instance: int, use: SyncUse, cause: int, by: int) -> None:
        self._journal.name_subject(use.sync)
        self._journal.mark(instance, WAITING_SYNC, cause, by)

    def _wake(self, sync: Sync) -> None:
        """Give a turn to the first waiter of each action that now fits. If it takes the sync, it wakes the next."""
        for action, waiting in sync.waiting.items():
            while waiting and self._tickets.get(waiting[0] & INSTANCE_MASK) != waiting[0]:
                heappop(waiting)
            if waiting and sync.rule_for(action):
                heappush(self.turns, heappop(waiting))
