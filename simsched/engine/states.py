"""The states that an instance passes through, and the causes recorded with them.

They are plain numbers, not an enum, because the engine compares them millions of times. Their order matters.
"""

STATE_NAMES = (
    *("planned", "waiting_for_time", "overdue", "suspended"),
    *("waiting_for_upstream", "held", "ending"),
    *("waiting_for_sync", "waiting_for_max_parallel", "waiting_for_slot", "running", "waiting_to_retry"),
    *("succeeded", "dry_run", "inactive", "skipped", "missed", "withdrawn", "failed", "killed", "blocked"),
    *("period_active", "period_stopped", "period_ending", "period_ended"),
)
(
    # Not yet due. OVERDUE: its time passed during an outage.
    PLANNED, WAITING_TIME, OVERDUE, SUSPENDED,
    # Due. ENDING, which is never recorded: it will end without a run before this instant is over.
    WAITING_UPSTREAM, HELD, ENDING,
    # Ready.
    WAITING_SYNC, WAITING_PARALLEL, WAITING_SLOT, RUNNING, WAITING_RETRY,
    # Ended: the first three well, the next three passed over. BLOCKED is given only when the simulation is over.
    SUCCEEDED, DRY_RUN, INACTIVE, SKIPPED, MISSED, WITHDRAWN, FAILED, KILLED, BLOCKED,
    # Of a Schedule object's period.
    PERIOD_ACTIVE, PERIOD_STOPPED, PERIOD_ENDING, PERIOD_ENDED,
) = range(len(STATE_NAMES))  # fmt: skip

ENDED_WELL = frozenset({SUCCEEDED, DRY_RUN, INACTIVE})
PASSED_OVER = frozenset({SKIPPED, MISSED, WITHDRAWN})
ENDED_BADLY = frozenset({FAILED, KILLED})
QUEUED = frozenset({WAITING_SYNC, WAITING_PARALLEL, WAITING_SLOT})

(
    NO_CAUSE,
    # Why it is held.
    NOT_BEFORE, STOP, WORKFLOW,
    # Why it is ready again, or early.
    RETRY, RERUN, REPAIR, REOPENED, START_NOW,
    # Why it did not run. STOP is also one.
    CALENDAR, ENTRY_INACTIVE, MODIFIED, FROZEN, UPSTREAM, SYNC, OUTAGE, TIME_PASSED, PERIOD_OVER, BROKEN,
    # What cut it short. WORKFLOW is also one.
    MAX_RUNTIME, SLOTS_LOST, CANCEL, FORCE_OK,
) = range(23)  # fmt: skip

NOBODY = -1
