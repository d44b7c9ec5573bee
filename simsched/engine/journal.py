"""Each instance's state, and the record of every change to it."""

import struct

import numpy as np

from simsched.engine.clock import Clock
from simsched.engine.states import NO_CAUSE, NOBODY

# `by` is the instance that brought the change about, such as the last upstream to end or the one that freed a slot.
# A period's `instance` is minus its run id.
RECORD = np.dtype([("time", "i8"), ("instance", "i4"), ("by", "i4"), ("state", "u1"), ("cause", "u1")])
PACKING = struct.Struct("qiiBB")
pack = PACKING.pack


class Journal:
    def __init__(self, clock: Clock, nodes: int) -> None:
        self.state = bytearray(nodes)
        self.records = bytearray()
        self.subjects: dict[int, str] = {}  # by record: the sync, or which of several pools, it is about
        self._clock = clock
        self._time_before_periods = clock.time

    def __len__(self) -> int:
        return len(self.records) // RECORD.itemsize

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
        return PACKING.unpack_from(self.records, number * PACKING.size)

    @property
    def last_time(self) -> int:
        """When an instance last changed. Periods do not count, since they turn over for ever."""
        if self.records and (last := self.record(len(self) - 1))[1] >= 0:
            return last[0]
        return self._time_before_periods
