"""Ways of driving the one engine: straight through, within an event loop, or live."""

from simsched.simulation.live import LiveSimulation
from simsched.simulation.through import Progress, run, run_async
from simsched.simulation.view import Change

__all__ = ["Change", "LiveSimulation", "Progress", "run", "run_async"]
