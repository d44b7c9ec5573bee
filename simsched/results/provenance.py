"""What it takes to make a result again."""

from simsched.scenario import Scenario, shown_name
from simsched.version import __version__


def provenance(scenario: Scenario) -> dict[str, str]:
    """The version, seed, overrides and input hash, and the name of the file if there is one."""
    facts = {
        "version": __version__,
        "seed": str(scenario.seed),
        "overrides": ", ".join(f"{key}={value}" for key, value in scenario.overrides.items()) or "none",
        "input hash": scenario.digest,
    }
    return facts | ({"file": shown_name(scenario.path.name)} if scenario.path else {})
