import pytest

from simsched import Scenario, load


@pytest.fixture
def scenario():
    def make(tasks, **keys):
        return Scenario.from_dict({"start": "2027-01-04", "defaults": {"schedule": "daily"}, "tasks": tasks} | keys)

    return make


@pytest.fixture
def graham(request):
    return load(request.config.rootpath / "scenarios/published/graham-base.yaml", {"defaults.deadline": "12m"})


@pytest.fixture
def nightly(request):
    return load(request.config.rootpath / "scenarios/nightly-warehouse.yaml", {"days": 1})


@pytest.fixture
def sixty(scenario):
    return scenario({f"job{n}": {"duration": "1m", "pool": "p"} for n in range(60)}, pools={"p": "unlimited"})


@pytest.fixture
def month_end(scenario):
    close = {"schedule": "monthly on 28 at 02:00", "duration": "1h", "pool": "p", "deadline": "90m"}
    daily = {"duration": {"min": "5m", "max": "10m"}, "pool": "p", "deadline": "1h"}
    return scenario({"daily": daily, "close1": close, "close2": close}, pools={"p": 2}, days=28)
