import inspect

import pytest

import simsched


@pytest.fixture
def run(tmp_path):
    """Simulates some YAML, on 2027-01-04 and with no padding."""

    def simulated(text):
        path = tmp_path / "case.yaml"
        path.write_text(f"start: 2027-01-04\npadding_days: 0\n{inspect.cleandoc(text)}\n", encoding="utf-8")
        return simsched.simulate(simsched.load(path))

    return simulated
