"""How one run may differ from its plan's scenario without being planned again."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simsched.plan.arrays import Ints


@dataclass(frozen=True, eq=False)
class Variation:
    replication: int = 0  # which of the seed's independent draws
    slots: Mapping[str, int | None] = field(default_factory=dict)  # replaces pools' own numbers; None is unlimited
    scale: float = 1.0  # multiplies every duration, as a change to `tasks: "*"` does
    recorded: Ints | None = None  # for each planned instance: how long its one successful attempt takes, or -1
