"""Lines from one instance to another: dependencies, and the critical path."""

from itertools import pairwise

import numpy as np

from simsched.plan.arrays import Floats, Ints, begins_group
from simsched.report.charts import looks
from simsched.report.charts.bars import Panel
from simsched.report.charts.looks import Area
from simsched.results.delays import Part
from simsched.results.history import NEVER
from simsched.results.instance_tables import edges_of
from simsched.results.outcomes import Outcomes

FEW_ARROWS, MOST_ARROWS = 50, 2000
FEW_INSTANCES = 300  # with more, arrows are drawn only on request
HEAD_LENGTH, HEAD_WIDTH = 0.065, 0.022  # inches
HEAD = Area("", looks.DEPENDENCY.colour, layer=looks.DEPENDENCY.layer)


def draw_dependencies(panel: Panel, outcomes: Outcomes, *, asked: bool) -> str | None:
    """From an upstream instance's end to where its dependant stopped waiting. Returns what was left out."""
    layout, window = panel.layout, panel.window
    if not asked and len(layout.instances) > FEW_INSTANCES:
        return None
    instance, upstream, _ = edges_of(outcomes.history)
    place = _places(panel, outcomes)
    target, source = place[instance], place[upstream]
    target, source = (side[(target >= 0) & (source >= 0)] for side in (target, source))
    chosen, ready = layout.section.chosen, outcomes.ready[layout.instances]
    if layout.section.by == "pool":
        ready = outcomes.start[layout.instances]
    leaves, arrives = chosen.last[source], np.where(ready == NEVER, chosen.last, ready)[target]
    drawn = np.flatnonzero((np.minimum(leaves, arrives) >= window.begin) & (np.maximum(leaves, arrives) <= window.end))

    edges, most, note = len(drawn), MOST_ARROWS if asked else FEW_ARROWS, None
    if edges > most:
        drawn = drawn[np.lexsort((-leaves[drawn], target[drawn]))]
        drawn = drawn[begins_group(target[drawn]) & (leaves[drawn] > chosen.first[target[drawn]])]
        remedy = "narrow the chart to see all" if asked else "--arrows draws all"
        note = f"Of {edges:,} dependencies, arrows show only the last that each instance waited for; {remedy}."
        if len(drawn) > most or not len(drawn):
            return f"The {edges:,} dependencies are too many for arrows; {remedy}."
    source, target = source[drawn], target[drawn]
    towards = np.sign(layout.middle[target] - layout.middle[source])
    half = np.minimum(layout.thickness, 0.32) * 0.36
    tails = np.column_stack([leaves[drawn], layout.middle[source]])
    tips = np.column_stack([arrives[drawn], layout.middle[target] - towards * half[target]])
    _draw_arrows(panel, tails, tips)
    return note


def draw_path(panel: Panel, outcomes: Outcomes, parts: list[Part]) -> None:
    """A band behind each of its parts, and a line where it passes from one instance to the next."""
    layout, places = panel.layout, _places(panel, outcomes)
    tops = layout.lanes.tops
    place_of = {instance: place for place, instance in enumerate(layout.instances.tolist())}
    parts = [part for part in parts if part.instance in place_of]
    place = np.array([place_of[part.instance] for part in parts], np.int64)
    row = layout.row[place]
    is_apart = places[layout.instances[place]] >= 0
    middle = layout.middle[place]
    half = np.where(is_apart, layout.thickness[place], tops[row + 1] - tops[row]) / 2 + 0.015
    times = np.array([sorted((part.begin, part.end)) for part in parts]).reshape(-1, 2)
    beyond = 0.03 * panel.window.per_inch
    panel.pen.boxes(looks.HIGHLIGHT, times[:, 0] - beyond, times[:, 1] + beyond, middle - half, middle + half)
    crossings = [
        [(one.end, y), (following.begin, next_y)]
        for (one, y), (following, next_y) in pairwise(zip(parts, middle, strict=True))
        if one.instance != following.instance
    ]
    panel.pen.lines(looks.CRITICAL, crossings)


def _places(panel: Panel, outcomes: Outcomes) -> Ints:
    """Each instance's place in the panel; -1 for those that are not drawn by themselves."""
    places = np.full(len(outcomes.status), -1)
    places[panel.layout.instances[panel.layout.is_apart]] = np.flatnonzero(panel.layout.is_apart)
    return places


def _draw_arrows(panel: Panel, tails: Floats, tips: Floats) -> None:
    per_inch = np.array([panel.window.per_inch, 1])
    along = (tips - tails) / per_inch
    length = np.hypot(*along.T)
    tails, tips, along = tails[length > 0], tips[length > 0], along[length > 0] / length[length > 0, None]
    neck, across = tips - along * HEAD_LENGTH * per_inch, along[:, ::-1] * [1, -1] * HEAD_WIDTH * per_inch
    panel.pen.lines(looks.DEPENDENCY, np.stack([tails, neck], axis=1))
    panel.pen.areas(HEAD, np.stack([tips, neck + across, neck - across], axis=1))
