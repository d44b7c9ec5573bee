"""How a run ends: its limits, its retries and the check of its result."""

from collections.abc import Callable

from simsched.importers.automic.export import Fields
from simsched.importers.tidy import Data
from simsched.scenario.values import MINUTE, SECOND, format_duration

# Automic's status names, each with the dependency's `needs` and the statuses that it stands for.
_GOOD = ("success", ["succeeded"])
_ANY_GOOD = ("no_failure", ["succeeded", "skipped", "missed"])
STATUSES: dict[str, tuple[str, list[str]]] = {
    **dict.fromkeys(("ENDED_OK", "ENDED_OK_OR_EMPTY", "ENDED_OK_OR_INACTIVE", "ENDED_OK_OR_UNBLOCKED"), _GOOD),
    **dict.fromkeys(("ANY_OK", "ANY_OK_OR_UNBLOCKED"), _ANY_GOOD),
    "ANY_ABEND": ("failure", ["failed", "killed"]),
    "ENDED_NOT_OK": ("failure", ["failed"]),
}

Starter = Callable[[str], str]  # the task that stands for an object that a limit or check starts


def expected_seconds(runtime: Fields) -> int:
    """0 if Automic has no estimate."""
    return (runtime.flag("ErtMethodFix") and runtime.number("ErtFix")) or runtime.number("Ert")


def read_limits(runtime: Fields, estimate: int | None, starter: Starter) -> Data:
    """`estimate` is a workflow's expected seconds; a job's percentages stay percentages of its duration."""
    run = runtime.flag("MrtExecute") and runtime.text("MrtExecuteObj")
    kill = runtime.flag("MrtCancel")
    limits: Data = {}
    if (run or kill) and (longest := _limit(runtime, "Mrt", estimate)):
        how = ({} if kill else {"kill": False}) | ({"run": starter(run)} if run else {})
        limits["max_runtime"] = {"limit": longest} | how if how or isinstance(longest, dict) else longest
    if run and (shortest := _limit(runtime, "Srt", estimate)):
        limits["min_runtime"] = {"limit": shortest, "run": starter(run)}
    return limits


def _limit(runtime: Fields, prefix: str, estimate: int | None) -> str | Data | None:
    if runtime.flag(f"{prefix}MethodFix") and (seconds := runtime.number(f"{prefix}Fix")):
        return format_duration(seconds * SECOND)
    if runtime.flag(f"{prefix}MethodErt"):
        percent = runtime.number(f"{prefix}Ert") * (1 if prefix == "Mrt" else -1)
        if estimate is None:
            return f"{'+' if prefix == 'Mrt' else '-'}{abs(percent)}%"
        return format_duration(estimate * SECOND * (100 + percent) // 100) if estimate else None
    if runtime.flag(f"{prefix}MethodDate"):
        return {"at": runtime.clock("MrtTime"), "day": runtime.number("MrtDays")}
    return None


def read_retries(result: Fields) -> Data:
    if not result.flag("RRepOn") or not (retries := result.number("RRepMTimes")):
        return {}
    return {"retries": retries, "retry_delay": format_duration(result.number("RRepWait") * MINUTE)}


def read_result_check(result: Fields, starter: Starter) -> Data:
    """For a result whose `RWhen` is one of STATUSES."""
    if not result.text("RExecute") or not result.flag("ChkRExec", default=True):
        return {}
    check: Data = {"expect": STATUSES[result.text("RWhen")][1], "run": starter(result.text("RExecute"))}
    if read_retries(result) and not result.flag("RExecFlag"):
        check["each_attempt"] = True
    return {"result_check": check}
