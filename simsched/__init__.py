"""A discrete-event simulator of batch schedules.

    result = simsched.simulate(simsched.load("nightly.yaml"))
    result.timing

Names are imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simsched.version import __version__

if TYPE_CHECKING:
    from simsched.api import Result, Simulation, load, planned, simulate, simulate_async
    from simsched.importers import (
        import_automic,
        import_crontab,
        import_dataworks,
        import_schedulix,
        import_table,
        read_history,
    )
    from simsched.plan import Limits
    from simsched.scenario import InputError, Scenario, ScenarioError
    from simsched.simulation import Change

_NAMES = {
    "scenario": ("InputError", "Scenario", "ScenarioError"),
    "importers": (
        *("import_automic", "import_crontab", "import_dataworks", "import_schedulix", "import_table"),
        "read_history",
    ),
    "plan": ("Limits",),
    "simulation": ("Change",),
    "api": ("Result", "Simulation", "load", "planned", "simulate", "simulate_async"),
}
__all__ = [
    "Change",
    "InputError",
    "Limits",
    "Result",
    "Scenario",
    "ScenarioError",
    "Simulation",
    "__version__",
    "import_automic",
    "import_crontab",
    "import_dataworks",
    "import_schedulix",
    "import_table",
    "load",
    "planned",
    "read_history",
    "simulate",
    "simulate_async",
]


def __getattr__(name: str) -> Any:
    for part, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"simsched.{part}"), name)
    raise AttributeError(f"module 'simsched' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
