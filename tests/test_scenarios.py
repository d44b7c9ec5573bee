from pathlib import Path

from simsched.testing import scenario_tests

ROOT = Path(__file__).parent.parent

test_scenario_meets_its_expectations = scenario_tests(ROOT / "scenarios", ROOT / "tests" / "cases")
