"""Small cases that random scenarios brought to light, with their right values."""

import asyncio

import simsched
from tests.properties.support import rows, simulated

COLD = {"start": "2027-01-04", "padding_days": 0}
DEADLOCKED = {"schedule": "daily at 01:00", "pool": "p", "steps": {"x": {"duration": "1h", "pool": "p"}}}


def clocks(times):
    return times.dt.strftime("%d %H:%M").tolist()


def test_turnarounds_do_not_keep_a_deadlock_on_a_pool_with_windows_going():
    pools = {"p": {"slots": 1, "windows": [{"from": "01:00", "to": "02:00", "slots": 1}]}}
    result = simulated(COLD | {"pools": pools, "schedule_objects": {"S": {}}, "tasks": {"w": DEADLOCKED}})
    assert rows(result.timing, "task status") == [("w", "blocked"), ("w/x", "blocked")]


def test_after_children_does_not_wait_for_a_dependant_with_an_offset():
    parent = {"schedule": "daily at 01:30", "duration": "0s", "after_children": True}
    child = {"schedule": "daily at 01:30", "duration": "1h", "depends_on": [{"task": "a", "offset": "-30m"}]}
    result = simulated(COLD | {"days": 2, "tasks": {"a": parent, "c": child}})
    assert clocks(result.timing.query("task == 'a'")["start"]) == ["04 01:30", "05 01:30"]


def test_usage_does_not_free_slots_that_are_held_for_ever():
    result = simulated(COLD | {"pools": {"p": 1}, "tasks": {"w": DEADLOCKED}})
    assert rows(result.usage, "in_use waiting") == [(0, 0), (1, 1)]


def test_a_wait_for_several_pools_reads_the_same_live_as_in_the_table():
    task = {"schedule": "0,30 2 * * *", "duration": "1h", "pool": {"p": 1, "q": 2}}
    data = COLD | {"pools": {"p": 1, "q": 2}, "tasks": {"a": task}}

    async def watch():
        async with simsched.Simulation(simsched.Scenario.from_dict(data)) as simulation:
            return [(change.detail,) async for change in simulation]

    assert asyncio.run(watch()) == rows(simulated(data).changes, "detail")


def test_the_last_usage_row_has_the_size_that_applies_then():
    tasks = {"a": {"schedule": "daily at 23:00", "duration": "2h", "pool": "p"}}
    resize = {"at": "2027-01-05 01:00", "do": "resize", "pool": "p", "slots": 5}
    result = simulated(COLD | {"pools": {"p": 1}, "tasks": tasks, "events": [resize]})
    assert rows(result.usage, "slots in_use") == [(1, 0), (1, 1), (5, 0)]
