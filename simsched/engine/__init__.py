"""SimPy plays a plan, and leaves a plain trace."""

from simsched.engine.engine import Engine, play
from simsched.engine.trace import Trace
from simsched.engine.variation import Variation

__all__ = ["Engine", "Trace", "Variation", "play"]
