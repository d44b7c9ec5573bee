"""What the property tests share."""

from datetime import UTC, datetime

import pandas as pd
from hypothesis import HealthCheck, Phase, settings

import simsched

TABLES = ["timing", "attempts", "edges", "tasks", "pools", "usage", "periods", "timetables", "changes"]


def examples(count):
    """A smaller seed is no simpler a scenario, so a failing one is not shrunk."""
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def simulated(data):
    return simsched.simulate(simsched.Scenario.from_dict(data))


def plain(value):
    """Moments are put in UTC, where the two readings of a repeated hour differ."""
    if isinstance(value, datetime) and value is not pd.NaT:
        return datetime.fromtimestamp(value.timestamp(), UTC)
    return None if pd.isna(value) else value


def rows(table, columns):
    return list(zip(*(map(plain, table[name].tolist()) for name in columns.split()), strict=True))


def assert_same_tables(one, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), obj=name)
