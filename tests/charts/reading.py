"""Reads a chart back as a person would: its words, and which things lie in which row at which times."""

import numpy as np
from matplotlib.dates import num2date

import simsched


def simulated(tasks, **keys):
    scenario = {"start": "2027-01-04", "padding_days": 0, "tasks": tasks} | keys
    return simsched.simulate(simsched.Scenario.from_dict(scenario))


def daily(at="01:00", duration="1h", **keys):
    return {"schedule": f"daily at {at}", "duration": duration} | keys


def words(figure):
    return " ".join(text.get_text() for text in (*figure.texts, *(text for axes in figure.axes for text in axes.texts)))


def legend(figure):
    return [text.get_text() for one in figure.legends for text in one.get_texts()]


def rows(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def ticks(axes):
    return axes.xaxis.get_major_formatter().format_ticks(axes.get_xticks())


def clock(x):
    """In UTC."""
    return f"{num2date(x + 1e-7):%H:%M}"


def shapes(axes, name):
    paths = [path for one in axes.collections if one.get_label() == name for path in one.get_paths()]
    return [piece for path in paths for piece in np.split(path.vertices, np.flatnonzero(path.codes == path.MOVETO)[1:])]


def bars(figure, name):
    axes = figure.axes[0]
    return sorted(
        (_row(axes, xy[:, 1].mean()), clock(xy[:, 0].min()), clock(xy[:, 0].max())) for xy in shapes(axes, name)
    )


def marks(figure, name):
    axes = figure.axes[0]
    return sorted(
        (_row(axes, y), clock(x)) for line in axes.lines if line.get_label() == name for x, y in line.get_xydata()
    )


def _row(axes, y):
    return rows(axes)[np.abs(axes.get_yticks() - y).argmin()].strip()
