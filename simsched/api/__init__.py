"""The functions that users call. This is where results get their charts and their display in notebooks."""

from simsched.api.result import Result
from simsched.api.simulating import Simulation, planned, simulate, simulate_async
from simsched.scenario import load

__all__ = ["Result", "Simulation", "load", "planned", "simulate", "simulate_async"]
