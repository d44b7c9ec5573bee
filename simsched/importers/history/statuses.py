"""Other schedulers' words for how a run ended."""

import re

from simsched.importers.tables.headings import fold

UNFINISHED = "unfinished"

_WORDS = {
    "succeeded": "succeeded success successful succeed ok done completed complete finished passed ended_ok su",
    "failed": "failed failure fail error errored abend abended aborted not_ok ended_not_ok fault_other up_for_retry fa",
    "killed": "killed cancelled canceled terminated timeout timed_out ended_cancel te",
    "other": "other skipped upstream_failed removed dry_run frozen inactive missed suspended blocked not_run "
    "ended_skipped ended_inactive ended_empty ended_timeout",
    UNFINISHED: "running active started executing in_progress queued scheduled pending waiting deferred restarting "
    "up_for_reschedule wait_time wait_resource wait_trigger checking checking_condition ru",
}
_STATUSES = {fold(word): status for status, words in _WORDS.items() for word in words.split()}


def status_of(text: str) -> str | None:
    """Ours for `Success`, `1900 ENDED_OK` or `ENDED_OK - ended normally`; None if the word is unknown."""
    return _STATUSES.get(fold(re.sub(r"^\d{4} | - .*", "", text)))


def status_of_exit_code(text: str) -> str | None:
    if not re.fullmatch(r"-?\d+(?:\.0+)?", text):
        return None
    return "failed" if text.strip("-0.") else "succeeded"
