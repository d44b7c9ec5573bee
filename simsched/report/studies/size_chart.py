"""How each size that was tried did."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simsched.report.charts.fonts import fitted
from simsched.report.charts.style import BLUE, GREEN, GREY, MUTED, RED, styled
from simsched.report.studies.canvas import as_percent, canvas
from simsched.studies.size import Size


@styled()
def size_chart(study: Size) -> Figure:
    pools = list(study.tried.groupby("pool", sort=False))
    figure = canvas(study, 3.2 * len(pools))
    for (pool, tried), (verdicts, waits) in zip(pools, figure.subplots(len(pools), 2, squeeze=False), strict=True):
        if study.runs > 1:
            verdicts.vlines(
                tried["slots"], tried["clean_low"], tried["clean_high"], color=MUTED, lw=1, label="95% interval"
            )
            verdicts.axhline(study.confidence, color=GREEN, lw=1, ls="--", label="asked for")
            verdicts.yaxis.set_major_formatter(as_percent())
            _sizes(verdicts, tried, tried["clean_days"], "Days on which all is well", study.runs)
        else:
            verdicts.locator_params(axis="y", integer=True)
            _sizes(verdicts, tried, tried["deadlines_missed"].astype(float), "Deadlines missed", study.runs)
        _sizes(
            waits, tried, tried["max_wait"].dt.total_seconds() / 60, "Longest wait for a slot, in minutes", study.runs
        )
        for axes in (verdicts, waits):
            axes.set_ylim(bottom=0)
            axes.set_xlabel(fitted(f"slots of {pool}", 9, 4))
            if (slots := study.slots[str(pool)]) is not None:
                axes.axvline(slots, color=BLUE, alpha=0.15, lw=9, label="fewest that hold", zorder=0)
        verdicts.legend(handletextpad=1.2)
    return figure


def _sizes(axes: Axes, tried: pd.DataFrame, values: pd.Series, title: str, runs: int) -> None:
    """A size that was given up is hollow, since its few runs lean to the bad side."""
    slots, holds, given_up = tried["slots"].astype(int), tried["holds"], tried["runs"] < runs
    axes.plot(slots, values, color=GREY, lw=1)
    for these, marker, colour, face, label in (
        (holds, "o", BLUE, BLUE, "holds"),
        (~holds & ~given_up, "X", RED, RED, "fails"),
        (given_up, "X", RED, "white", "fails; given up early, so only a rough figure"),
    ):
        if these.any():
            axes.plot(
                slots[these], values[these], marker, color=colour, mfc=face, ms=7, label=label, clip_on=False, zorder=3
            )
    axes.set_title(title)
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
