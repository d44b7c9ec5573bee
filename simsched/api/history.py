"""`fit` and `backtest` as users call them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import simsched.report.history.sections  # noqa: F401
from simsched.api.studies import Arguments, Kind, Shown
from simsched.studies import history
from simsched.studies.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fit(history.Fit, Shown):
    def chart(self) -> Figure:
        from simsched.report.history.fit_chart import fit_chart

        return fit_chart(self)


class Backtest(history.Backtest, Shown):
    def chart(self) -> Figure:
        from simsched.report.history.backtest_chart import backtest_chart

        return backtest_chart(self)


def _giving(kind: type[Kind], study: Callable[Arguments, Study]) -> Callable[Arguments, Kind]:
    @functools.wraps(study, assigned=["__name__", "__qualname__", "__doc__"])
    def public(*arguments: Arguments.args, **options: Arguments.kwargs) -> Kind:
        return kind(**vars(study(*arguments, **options)))

    return public


fit = _giving(Fit, history.fit)
backtest = _giving(Backtest, history.backtest)
