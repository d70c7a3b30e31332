"""A schedule as a Gantt chart, several methods side by side, and the course of DCP."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pimviz.analysis.scheduling import Schedule
from pimviz.analysis.scheduling.graph import row_of
from pimviz.analysis.scheduling.schedules import ALGORITHMS, ROUNDING, format_time, headline, parts_of
from pimviz.analysis.scheduling.waits import waits_of
from pimviz.plots import theme
from pimviz.plots.task_boxes import HIDDEN_TEXT, Boxes, Span, kinds_of, pixel_trace, polyline, task_traces
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, expect
from pimviz.support.units import plural

MOST_TALL_LANES = 2000
"""Up to this many, each lane of a Gantt chart is as high as a name."""

_MOST_PIXEL_ROWS = 400
_MOST_ARROW_HEADS = 400
_MOST_NAMED_LANES = 12
_MOST_SMALL_BARS = 300
_METHOD_ROW = 22
_RESULT = "a Schedule, which pimviz.schedule gives"


def lanes_of(result: Schedule) -> int:
    """A replay has the lanes of the finished schedule."""
    cores = result.tasks["core"] if result.decisions is None else result.decisions["core"]
    return int(cores.to_numpy().max(initial=0)) + 1


def whole_time(result: Schedule) -> Span:
    """A replay has one axis for all its steps."""
    return 0, float(result.makespan if result.step is None else parts_of(result).lengths.max()) or 1


def _middles(result: Schedule) -> tuple[np.ndarray, float]:
    """The middle of each task's lane, and the height of the last lane, which a replay has for what is not placed."""
    core, lanes = waits_of(result).core, lanes_of(result)
    spare = 0 if result.step is None else max(1, lanes / 5.5)
    return np.where(core < 0, lanes - 0.5 + spare / 2, core), spare


def gantt_boxes(result: Schedule, task: int | None = None) -> Boxes:
    """Of the tasks that are not placed, only the critical ones have a box, and that in the row `task`."""
    waits, lanes, (middle, spare) = waits_of(result), lanes_of(result), _middles(result)
    rows = np.flatnonzero((waits.core >= 0) | (waits.slack == 0) | (np.arange(len(middle)) == task))
    height = 0.86 * np.where(waits.core[rows] < 0, spare, 1)
    places = (waits.start[rows], waits.finish[rows], middle[rows], height, kinds_of(result)[rows])
    return Boxes(rows, *places, (-0.5, lanes - 0.5 + spare), min(int(lanes + spare), _MOST_PIXEL_ROWS))


def _transfers(result: Schedule, chosen: np.ndarray, legend: bool) -> Spec:
    """Each from the send to the arrival, where it has a dot."""
    waits, (middle, _) = waits_of(result), _middles(result)
    chosen = chosen & waits.is_sent
    sent, ends = waits.finish[waits.source[chosen]], np.column_stack([waits.source[chosen], waits.target[chosen]])
    has_heads = len(sent) <= _MOST_ARROW_HEADS
    heads = {"size": np.tile([0, 5, 0], len(sent)), "opacity": 1, "line": {"width": 0}}
    more = {"mode": "lines+markers", "marker": heads} if has_heads else {}
    x = np.column_stack([sent, sent + waits.cost[chosen]])
    return polyline(
        x, middle[ends], "transfer", COLOURS["transfer"], 1.4 if has_heads else 0.5, showlegend=legend, **more
    )


def gantt_marks(result: Schedule, boxes: Boxes, task: int) -> dict[str, list[Spec]]:
    """What marks the task in this row: a frame, and its own transfers."""
    waits = waits_of(result)
    has_box = np.zeros(len(waits.core), bool)
    has_box[boxes.rows] = True
    own = ((waits.source == task) & has_box[waits.target]) | ((waits.target == task) & has_box[waits.source])
    return {"data": [_transfers(result, own, legend=False)], "shapes": boxes.outline(task)}


def _bound_line(bound: float) -> Spec:
    line = {"color": COLOURS["text"], "width": 1, "dash": "3px,3px"}
    return {"type": "line", "x0": bound, "x1": bound, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def _lane_axis(result: Schedule, boxes: Boxes) -> Spec:
    lanes = lanes_of(result)
    axis = {
        "range": list(boxes.across[::-1]),
        "showgrid": lanes <= _MOST_NAMED_LANES,
        "ticks": "",
        "ticklabelstandoff": 6,
    }
    if result.step is None and lanes > _MOST_NAMED_LANES:
        return axis | {"tickprefix": "core ", "tickformat": "d"}
    names = {float(core): f"core {core}" for core in range(0, lanes, -(-lanes // _MOST_NAMED_LANES))}
    if result.step is not None:
        names[(lanes - 0.5 + boxes.across[1]) / 2] = "not placed"
    return axis | {"tickvals": list(names), "ticktext": list(names.values())}


@theme.picture
def gantt(result: Schedule, *, task: int | str | None = None, window: Span | None = None) -> Spec:
    """A lane for each core and a bar for each task, with the critical path, its transfers and the lower bound.

    `task` is the id of a task to mark, and `window` the span of time to show.
    """
    expect(result, Schedule, _RESULT)
    row = None if task is None else row_of(result.graph, task)
    boxes, span, lanes = gantt_boxes(result, row), window or whole_time(result), lanes_of(result)
    marks = {"data": [], "shapes": []} if row is None else gantt_marks(result, boxes, row)
    bound = {"name": f"lower bound {format_time(result.lower_bound)}", "showlegend": True}
    unit = (
        "time, estimated: 1 is the time to send a byte"
        if result.graph.estimated
        else "time, in the unit of the weights"
    )
    lane = np.clip(140 / lanes, 15, 26) if lanes <= MOST_TALL_LANES else 600 / lanes
    transfers = _transfers(result, waits_of(result).is_critical, legend=True)
    return theme.figure(
        headline(result),
        [*task_traces(result, boxes, span), transfers, *marks["data"]],
        height=round(72 + lane * (boxes.across[1] - boxes.across[0])),
        margin={"t": 2, "b": 2},
        showlegend=True,
        uniformtext=HIDDEN_TEXT,
        xaxis={
            "range": list(span),
            "title": {"text": unit},
            "tickformat": ",~g" if span[1] >= 1e15 else ",~r",
            "showgrid": True,
        },
        yaxis=_lane_axis(result, boxes),
        shapes=[_bound_line(result.lower_bound) | bound, *marks["shapes"]],
    )


def _miniature(result: Schedule, row: int, span: Span) -> list[Spec]:
    """A whole schedule within one row."""
    boxes, lanes = gantt_boxes(result), lanes_of(result)
    low, scale = row - 0.36, 0.72 / lanes
    small = replace(boxes, middle=low + (boxes.middle + 0.5) * scale, height=boxes.height * scale / 0.87)
    if len(boxes.rows) > _MOST_SMALL_BARS:
        small = replace(small, across=(low, low + 0.72), pixel_rows=min(lanes, 16))
        return [pixel_trace(small, np.arange(len(boxes.rows)), span) | {"hoverinfo": "skip"}]
    top, bottom = small.middle - small.height / 2, small.middle + small.height / 2
    kinds = ((boxes.kind == 1, "pale"), (boxes.kind == 0, "crossbar"))
    return [theme.boxes(small.left[at], small.right[at], top[at], bottom[at], COLOURS[name]) for at, name in kinds]


@theme.picture
def schedule_methods(results: Sequence[Schedule], *, chosen: str | None = None, window: Span | None = None) -> Spec:
    """A row for each schedule of one graph, in small, on one time axis and against the lower bound.

    The row of the algorithm `chosen` is marked, with a frame around the span of time `window`.
    """
    if not isinstance(results, Sequence) or not results:
        raise PimvizError("schedule_methods takes a list of one or more schedules")
    for result in results:
        expect(result, Schedule, _RESULT)
    lengths, bound = np.array([result.makespan for result in results]), results[0].lower_bound
    span, rows, shortest = (0, float(lengths.max()) or 1), np.arange(len(results)), float(lengths.min())
    names = [result.algorithm for result in results]
    titles = [f"<b>{ALGORITHMS[name]}</b>" if name == chosen else ALGORITHMS[name] for name in names]
    hover = [f"{theme.text(result.method)}<br>{headline(result)}" for result in results]
    targets = theme.boxes(*span, rows - 0.5, rows + 0.5, theme.tint("paper", 0), hover)
    targets |= {"customdata": names, "meta": theme.selects("algorithm", replay=None)}
    at = names.index(chosen) if chosen in names else None
    left, right = np.clip(window or span, *span)
    frame = theme.outline(left, right, (at or 0) - 0.46, (at or 0) + 0.46)
    shapes = [frame | {"name": "window", "visible": window is not None and at is not None}, _bound_line(bound)]
    below = {"type": "rect", "layer": "below", "line": {"width": 0}, "x0": 0}
    if at is not None:
        shapes.append(below | {"xref": "paper", "x1": 1, "y0": at - 0.5, "y1": at + 0.5, "fillcolor": COLOURS["band"]})
    notes = []
    for row, result in enumerate(results):
        shapes.append(below | {"x1": result.makespan, "y0": row - 0.36, "y1": row + 0.36, "fillcolor": COLOURS["fill"]})
        cells = [format_time(result.makespan), _excess(result.makespan, shortest), plural(result.cores_used, "core")]
        for cell, shift, colour in zip(cells, (62, 122, 184), ("text", "muted", "muted"), strict=True):
            text = f"<b>{cell}</b>" if row == at and colour == "text" else cell
            place = {"xref": "paper", "x": 1, "xshift": shift, "xanchor": "right", "y": row, "showarrow": False}
            notes.append(place | {"text": text, "font": {"color": COLOURS[colour]}})
    label = {"text": f"lower bound {format_time(bound)}", "x": bound, "yref": "paper", "y": 0, "yanchor": "top"}
    label |= {"xanchor": "right" if bound > span[1] / 2 else "left", "font": {"color": COLOURS["muted"]}}
    return theme.figure(
        f"{ALGORITHMS[names[lengths.argmin()]]} gives the shortest makespan, {format_time(shortest)}",
        [*(trace for row, result in enumerate(results) for trace in _miniature(result, row, span)), targets],
        height=_METHOD_ROW * len(results) + 20,
        margin={"l": 46, "r": 186, "t": 2, "b": 18},
        xaxis={"range": list(span), "visible": False},
        yaxis={
            "range": [len(results) - 0.5, -0.5],
            "tickvals": rows,
            "ticktext": titles,
            "ticks": "",
            "ticklabelstandoff": 6,
        },
        shapes=shapes,
        annotations=[*notes, label | {"showarrow": False}],
    )


def _excess(length: float, shortest: float) -> str:
    if length <= shortest * (1 + ROUNDING):
        return "shortest"
    longer = length / shortest - 1 if shortest else None
    return "longer" if longer is None else f"+{longer:.2%}" if longer < 0.001 else f"+{longer:.1%}"


@theme.picture
def dcp_steps(result: Schedule) -> Spec:
    """The schedule's length after each of DCP's steps. The step of a `replay` is marked."""
    expect(result, Schedule, _RESULT)
    if result.decisions is None:
        raise PimvizError('only a schedule by "dcp" has steps')
    lengths = parts_of(result).lengths
    common = {"type": "scatter", "showlegend": False, "hovertemplate": "step %{x}: %{y:,}<extra></extra>"}
    line = {"color": COLOURS["crossbar"], "width": 1.5, "shape": "hv"}
    traces = [common | {"mode": "lines", "y": lengths, "line": line}]
    if result.step is not None:
        dot = {"mode": "markers", "marker": {"color": COLOURS["text"], "size": 7}}
        traces.append(common | dot | {"x": [result.step], "y": [lengths[result.step]]})
    ends = sorted({float(lengths.min()), float(lengths.max())})
    return theme.figure(
        f"DCP takes the length from {format_time(lengths[0])} to {format_time(lengths[-1])}",
        traces,
        height=120,
        xaxis={"title": {"text": "step"}, "tickformat": "d", "nticks": 5},
        yaxis={"tickvals": ends, "ticktext": list(map(format_time, ends)), "showgrid": True},
    )
