"""What happened to the scheduler itself: outages, and the turnarounds and stops of Schedule objects."""

import numpy as np

from simsched.engine.states import PERIOD_STOPPED
from simsched.report.charts import looks
from simsched.report.charts.bars import Panel
from simsched.report.charts.looks import Pen
from simsched.report.charts.sheet import Window
from simsched.results.history import History

MOST_TURNAROUNDS = 100  # of one object in the window


def draw_outages(pen: Pen, window: Window, history: History) -> None:
    spans = [(begin, end) for begin, end in history.trace.outages if end > window.begin and begin < window.end]
    begin, end = np.array(spans, np.int64).reshape(-1, 2).T
    pen.boxes(looks.OUTAGE, begin, end, *pen.axes.get_ylim())


def draw_periods(panel: Panel, history: History) -> None:
    """Across the rows that hold an object's entries or their steps."""
    if not history.trace.periods:
        return
    layout, window, periods = panel.layout, panel.window, history.trace.periods
    rows: dict[str, set[int]] = {}
    pairs = np.unique(np.column_stack([history.run_id[layout.instances], layout.row]), axis=0)
    for run_id, row in pairs[pairs[:, 0] > 0].tolist():
        rows.setdefault(periods[run_id - 1].schedule_object, set()).add(row)

    turnarounds: dict[str, list[int]] = {name: [] for name in rows}
    for period in periods:
        if period.schedule_object in rows and window.begin <= (period.turnaround or window.end + 1) <= window.end:
            turnarounds[period.schedule_object].append(period.turnaround or 0)
    tops = layout.lanes.tops
    crossings = {
        (time, row) for name, times in turnarounds.items() for time in times[:MOST_TURNAROUNDS] for row in rows[name]
    }
    lines: list[list[tuple[int, float]]] = []
    for time, row in sorted(crossings):
        if (time, row - 1) not in crossings:
            lines.append([(time, tops[row])])
        lines[-1][1:] = [(time, tops[row + 1])]
    panel.pen.lines(looks.TURNAROUND, lines)

    boxes = [
        (begin, end, tops[row], tops[row + 1])
        for name, begin, end in stops_of(history, window.end)
        if end > window.begin and begin < window.end
        for row in rows.get(name, ())
    ]
    panel.pen.boxes(looks.STOP, *np.array(boxes).reshape(-1, 4).T)


def stops_of(history: History, until: int) -> list[tuple[str, int, int]]:
    """Each stretch of a period during which its object was stopped. One that never ended lasts `until` then."""
    records = history.trace.records
    of_periods = records[records["instance"] < 0]
    stops: list[tuple[str, int, int]] = []
    open_stops: dict[int, int] = {}
    for number, time, state in of_periods[["instance", "time", "state"]].tolist():
        if (stop := open_stops.pop(number, None)) is not None:
            stops[stop] = (*stops[stop][:2], time)
        if state == PERIOD_STOPPED:
            open_stops[number] = len(stops)
            stops.append((history.trace.periods[-number - 1].schedule_object, time, until))
    return stops
