"""Which start times to move."""

from simsched.studies.stagger.study import Stagger, stagger

__all__ = ["Stagger", "stagger"]
