"""The fewest slots that will do."""

from simsched.studies.size.study import Size, size

__all__ = ["Size", "size"]
