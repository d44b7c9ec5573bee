"""What a change does."""

from simsched.studies.compare.study import Comparison, compare

__all__ = ["Comparison", "compare"]
