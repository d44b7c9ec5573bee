"""Studies of a run history: `fit` takes durations from it, and `backtest` holds a scenario against it."""

from simsched.studies.history.backtest import Backtest, backtest
from simsched.studies.history.fit import Fit, fit

__all__ = ["Backtest", "Fit", "backtest", "fit"]
