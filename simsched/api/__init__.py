"""The functions that users call. This is where results get their charts and their display in notebooks."""

from simsched.api.result import Result
from simsched.api.simulating import Simulation, planned, simulate, simulate_async
from simsched.plan import Limits
from simsched.scenario import load
from simsched.simulation import Change

__all__ = ["Change", "Limits", "Result", "Simulation", "load", "planned", "simulate", "simulate_async"]
