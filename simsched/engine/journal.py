"""Each instance's state, and the record of every change to it."""

import struct
from array import array
from collections.abc import Iterable

import numpy as np

from simsched.engine.clock import Clock
from simsched.engine.states import NO_CAUSE, NOBODY
from simsched.plan.arrays import Ints

# `by` is the instance that brought the change about, such as the last upstream to end or the one that freed a slot.
# A period's `instance` is minus its run id.
RECORD = np.dtype([("time", "i8"), ("instance", "i4"), ("by", "i4"), ("state", "u1"), ("cause", "u1")])
PACKING = struct.Struct("qiiBB")
pack, RECORD_SIZE = PACKING.pack, PACKING.size


class Subjects:
    """What some records are about: a sync, or which of several pools was lacking last. Most are about nothing."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names: list[str | None] = [None, *dict.fromkeys(names)]
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._by_record = array("I", [0])  # always ends in 0, which stands for all later records too

    def __setitem__(self, record: int, name: str) -> None:
        while record + 1 >= len(self._by_record):
            self._by_record.frombytes(bytes(1 << 14))
        self._by_record[record] = self._numbers[name]

    def get(self, record: int) -> str | None:
        return self.names[self._by_record[min(record, len(self._by_record) - 1)]]

    def numbers(self, records: Ints) -> Ints:
        """Their subjects' places in `names`."""
        return np.asarray(self._by_record).take(records, mode="clip")


class Journal:
    def __init__(self, clock: Clock, nodes: int, subjects: Iterable[str]) -> None:
        self.state = bytearray(nodes)
        self.records = bytearray()
        self.subjects = Subjects(subjects)
        self._clock = clock
        self._time_before_periods = clock.time

    def __len__(self) -> int:
        return len(self.records) // RECORD_SIZE

    def mark(self, instance: int, state: int, cause: int = NO_CAUSE, by: int = NOBODY) -> None:
        self.state[instance] = state
        self.records += pack(self._clock.time, instance, by, state, cause)

    def mark_period(self, run_id: int, state: int) -> None:
        self._time_before_periods = self.last_time
        self.records += pack(self._clock.time, -run_id, NOBODY, state, NO_CAUSE)

    def name_subject(self, subject: str) -> None:
        """Say what the next record is about."""
        self.subjects[len(self)] = subject

    def record(self, number: int) -> tuple[int, ...]:
        return PACKING.unpack_from(self.records, number * RECORD_SIZE)

    @property
    def last_time(self) -> int:
        """When an instance last changed. Periods do not count, since they turn over for ever."""
        if self.records and (last := self.record(len(self) - 1))[1] >= 0:
            return last[0]
        return self._time_before_periods
