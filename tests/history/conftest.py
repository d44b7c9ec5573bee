import pandas as pd
import pytest

from simsched import Scenario, load


@pytest.fixture
def scenario():
    def make(tasks, **keys):
        return Scenario.from_dict({"start": "2027-01-04", "padding_days": 0, "tasks": tasks} | keys)

    return make


@pytest.fixture
def nightly(request):
    return load(request.config.rootpath / "scenarios/nightly-warehouse.yaml", {"days": 10})


@pytest.fixture
def history():
    """From lines of task, day of January, start, end and perhaps status."""

    def make(*lines):
        rows = [[*line.split(), "success"][:5] for line in lines]
        return pd.DataFrame(
            {"task": task, "start": f"2027-01-{day:0>2} {start}", "end": f"2027-01-{day:0>2} {end}", "status": status}
            for task, day, start, end, status in rows
        )

    return make
