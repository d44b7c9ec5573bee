"""The studies as users call them. The report's libraries are slow to import, so each method imports what it needs."""

from __future__ import annotations

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from simsched.studies import compare as comparing
from simsched.studies import risk as risking
from simsched.studies import size as sizing
from simsched.studies import stagger as staggering
from simsched.studies import sweep as sweeping
from simsched.studies.driver import wait_for
from simsched.studies.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Shown(Study, ABC):
    """A study's result with its chart, its files and its display in a notebook."""

    @abstractmethod
    def chart(self) -> Figure:
        """A matplotlib Figure."""

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each table as CSV, the chart as PNG, and a page with all of it."""
        from simsched.report.studies.folder import write_study

        return write_study(self, self.chart(), folder)

    def _repr_html_(self) -> str:
        from simsched.report.studies.overview import overview_html

        return overview_html(self)


class Comparison(comparing.Comparison, Shown):
    def chart(self) -> Figure:
        from simsched.report.studies.compare_chart import compare_chart

        return compare_chart(self)


class Risk(risking.Risk, Shown):
    def chart(self) -> Figure:
        from simsched.report.studies.risk_chart import risk_chart

        return risk_chart(self)


class Sweep(sweeping.Sweep, Shown):
    def chart(self) -> Figure:
        from simsched.report.studies.sweep_chart import sweep_chart

        return sweep_chart(self)


class Size(sizing.Size, Shown):
    def chart(self) -> Figure:
        from simsched.report.studies.size_chart import size_chart

        return size_chart(self)


class Stagger(staggering.Stagger, Shown):
    def chart(self) -> Figure:
        from simsched.report.studies.stagger_chart import stagger_chart

        return stagger_chart(self)


Arguments = ParamSpec("Arguments")
Kind = TypeVar("Kind", bound=Shown)


def plain_and_async(
    study: Callable[Arguments, Coroutine[Any, Any, Study]], kind: type[Kind]
) -> tuple[Callable[Arguments, Kind], Callable[Arguments, Coroutine[Any, Any, Kind]]]:
    """The two public forms of a study, with its signature and its docstring."""

    @functools.wraps(study, assigned=["__doc__"])
    async def awaited(*arguments: Arguments.args, **options: Arguments.kwargs) -> Kind:
        return kind(**vars(await study(*arguments, **options)))

    @functools.wraps(study, assigned=["__doc__"])
    def plain(*arguments: Arguments.args, **options: Arguments.kwargs) -> Kind:
        return wait_for(awaited(*arguments, **options))

    plain.__name__ = plain.__qualname__ = study.__name__
    awaited.__name__ = awaited.__qualname__ = f"{study.__name__}_async"
    return plain, awaited


compare, compare_async = plain_and_async(comparing.compare, Comparison)
risk, risk_async = plain_and_async(risking.risk, Risk)
sweep, sweep_async = plain_and_async(sweeping.sweep, Sweep)
size, size_async = plain_and_async(sizing.size, Size)
stagger, stagger_async = plain_and_async(staggering.stagger, Stagger)
