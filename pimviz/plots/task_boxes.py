"""Tasks as boxes, which the task graph and the Gantt chart share: a bar each, or pixels where there are too many."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.analysis.scheduling import Schedule, TaskGraph
from pimviz.analysis.scheduling.schedules import columns, format_time, parts_of, task_name
from pimviz.analysis.scheduling.waits import waits_of
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec

Span = tuple[float, float]

MOST_LABELLED = 400
MOST_BARS = 3000
COLUMNS = 900
HIDDEN_TEXT = {"minsize": 10, "mode": "hide"}
"""The layout's `uniformtext`: a name that does not fit its box is left out."""

_KINDS = (  # The name, and the colours of the box, its border and its text.
    ("on the critical path", "crossbar", "paper", "paper"),
    ("has slack", "pale", "paper", "text"),
    ("critical, not placed", "paper", "crossbar", "text"),
    ("not placed", "paper", "waiting", "text"),
)
_SOLID_KINDS = 2
_NAME_ROOM = 1.85
_PIXEL_OF_KIND = (3, 2, 3, 1)  # Where boxes share a pixel, the greatest wins.
_PIXEL_COLOURS = (theme.tint("paper", 0), COLOURS["fill"], COLOURS["pale"], COLOURS["crossbar"])


@dataclass(frozen=True)
class Boxes:
    """A box for each of the `rows` of a graph's tasks. Pixels cut the span `across` into `pixel_rows`."""

    rows: np.ndarray
    left: np.ndarray
    right: np.ndarray
    middle: np.ndarray
    height: np.ndarray
    kind: np.ndarray
    across: Span
    pixel_rows: int

    def outline(self, task: int) -> list[Spec]:
        """The frame around a task, if it has a box."""
        return [
            theme.outline(self.left[at], self.right[at], *(self.middle[at] + self.height[at] * np.array([-0.5, 0.5])))
            for at in np.flatnonzero(self.rows == task)
        ]


def graph_of(source: TaskGraph | Schedule) -> TaskGraph:
    return source.graph if isinstance(source, Schedule) else source


def kinds_of(source: TaskGraph | Schedule) -> np.ndarray:
    if isinstance(source, TaskGraph):
        return np.ones(len(source.tasks), int)
    waits = waits_of(source)
    return (waits.slack > 0) + _SOLID_KINDS * (waits.core < 0)


def task_traces(source: TaskGraph | Schedule, boxes: Boxes, span: Span) -> list[Spec]:
    """A trace of bars for each kind of box, then those of their names, then one of pixels if any span could need it."""
    is_replay = isinstance(source, Schedule) and source.step is not None
    kinds = [1] if isinstance(source, TaskGraph) else range(len(_KINDS) if is_replay else _SOLID_KINDS)
    keys = ("task", "line") if "line" in graph_of(source).tasks else ("task",)
    is_few = len(boxes.rows) <= MOST_LABELLED
    seen = np.arange(len(boxes.rows)) if is_few else np.flatnonzero((boxes.right >= span[0]) & (boxes.left <= span[1]))
    barred = seen[:0] if len(seen) > MOST_BARS else seen
    said, is_labelled, traces, names = words(source, boxes.rows[barred]), len(seen) <= MOST_LABELLED, [], []
    click = theme.selects(*keys, **{"value": None} if "line" in keys else {})
    for kind in kinds:
        name, fill, border, ink = _KINDS[kind]
        chosen = np.flatnonzero(boxes.kind[barred] == kind)
        own = {key: [column[each] for each in chosen.tolist()] for key, column in said.items()}
        edge = {"color": COLOURS[border], "width": 1 if is_labelled or kind >= _SOLID_KINDS else 0}
        label = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
        label |= {"text": own["text"] if is_labelled else [], "textfont": {"size": 10, "color": COLOURS[ink]}}
        bars = _bars(boxes, barred[chosen]) | own | {"meta": click | {"kind": kind}, "hoverinfo": "text"}
        bars |= {
            "name": name if isinstance(source, Schedule) else "task",
            "marker": {"color": COLOURS[fill], "line": edge},
        }
        bars |= {"x": [None], "y": [None]} if len(seen) > MOST_BARS else {}  # They stay in the legend.
        if kind >= _SOLID_KINDS:  # These may overlap, so each carries its own name.
            traces.append(bars | label)
            continue
        traces.append(bars | {"text": label["text"], "textposition": "none"})
        # plotly hides a name that lacks padding above and below, so the names are on taller, invisible bars.
        tall = _bars(boxes, barred[chosen] if is_labelled else chosen[:0], _NAME_ROOM) | label
        clear = {"marker": {"color": theme.tint("paper", 0), "line": {"width": 0}}, "hoverinfo": "skip"}
        names.append(tall | clear | {"showlegend": False, "meta": {"kind": kind, "room": _NAME_ROOM}})
    traces += names
    if len(boxes.rows) > MOST_BARS:
        hover = {"hovertemplate": "Zoom in for single tasks<extra></extra>", "visible": len(seen) > MOST_BARS}
        traces.append(pixel_trace(boxes, seen if len(seen) > MOST_BARS else seen[:0], span) | hover)
    return traces


def _bars(boxes: Boxes, at: np.ndarray, room: float = 1) -> Spec:
    places = {"base": boxes.left[at], "x": boxes.right[at] - boxes.left[at], "y": boxes.middle[at]}
    return {"type": "bar", "orientation": "h", **places, "width": boxes.height[at] * room}


def pixel_trace(boxes: Boxes, seen: np.ndarray, span: Span) -> Spec:
    """The boxes at the positions `seen`, as a heat map in which each covers every pixel that it touches."""
    step, rise = (span[1] - span[0]) / COLUMNS, (boxes.across[1] - boxes.across[0]) / boxes.pixel_rows

    def pixel(places: np.ndarray, first: float, size: float, count: int) -> np.ndarray:
        return np.clip(np.floor((places - first) / size), 0, count - 1).astype(int)

    x0, x1 = (pixel(edge[seen], span[0], step, COLUMNS) for edge in (boxes.left, boxes.right))
    edges = (boxes.middle[seen] + side * boxes.height[seen] for side in (-0.5, 0.5))
    y0, y1 = (pixel(edge, boxes.across[0], rise, boxes.pixel_rows) for edge in edges)
    z, shades = np.zeros((boxes.pixel_rows, COLUMNS), np.uint8), np.take(_PIXEL_OF_KIND, boxes.kind[seen])
    for shade in np.unique(shades):
        corners, at = np.zeros((boxes.pixel_rows + 1, COLUMNS + 1), int), shades == shade
        for y, x, sign in ((y0, x0, 1), (y0, x1 + 1, -1), (y1 + 1, x0, -1), (y1 + 1, x1 + 1, 1)):
            np.add.at(corners, (y[at], x[at]), sign)
        z[corners.cumsum(0).cumsum(1)[:-1, :-1] > 0] = shade
    last = len(_PIXEL_COLOURS) - 1
    return {
        "type": "heatmap",
        "z": z,
        "x0": span[0] + step / 2,
        "dx": step,
        "y0": boxes.across[0] + rise / 2,
        "dy": rise,
        "zmin": 0,
        "zmax": last,
        "colorscale": [[number / last, colour] for number, colour in enumerate(_PIXEL_COLOURS)],
        "showscale": False,
    }


def words(source: TaskGraph | Schedule, rows: np.ndarray) -> dict[str, list[Any]]:
    """For these tasks, the `text`, `hovertext` and `customdata` of their bars."""
    graph = graph_of(source)
    known = parts_of(source).tasks if isinstance(source, Schedule) else columns(graph.tasks)
    tasks = {name: known[name][rows].tolist() for name in known if name in ("id", "weight", "line", "name", "layer")}
    if isinstance(source, Schedule):
        waits = waits_of(source)
        tasks |= {name: getattr(waits, name)[rows].tolist() for name in ("core", "start", "finish", "slack")}
    records = [dict(zip(tasks, values, strict=True)) for values in zip(*tasks.values(), strict=True)]
    return {
        "text": [theme.text(task) for task in tasks["id"]],
        "hovertext": [_hover(record, graph.estimated) for record in records],
        "customdata": [[one["id"], one["line"]] for one in records] if "line" in tasks else tasks["id"],
    }


def _hover(task: Mapping[str, Any], is_estimated: bool) -> str:
    lines = [f"<b>{theme.text(task_name(task['id']))}</b> {theme.text(task.get('name', ''))}".rstrip()]
    lines[0] += f", line {task['line']}" if "line" in task else ""
    if isinstance(task.get("layer"), str):
        lines.append(f"layer {theme.text(task['layer'])}")
    if "core" not in task:
        return "<br>".join([*lines, f"{'estimated ' * is_estimated}weight {format_time(task['weight'])}"])
    where = "not placed yet" if task["core"] < 0 else f"core {task['core']}"
    lines.append(f"{where}, {format_time(task['start'])} to {format_time(task['finish'])}")
    return "<br>".join([*lines, f"slack {format_time(task['slack'])}" if task["slack"] else "on the critical path"])


def for_any_span(source: TaskGraph | Schedule, boxes: Boxes) -> dict[str, Any]:
    """All from which a report's script fills `task_traces` anew for another span."""
    limits = {"most_labelled": MOST_LABELLED, "most_bars": MOST_BARS, "columns": COLUMNS, "solid_kinds": _SOLID_KINDS}
    return {**vars(boxes), "words": words(source, boxes.rows), "shades": _PIXEL_OF_KIND, **limits}


def polyline(x: np.ndarray, y: np.ndarray, name: str, colour: str, width: float, **more: Any) -> Spec:
    """Lines as one trace. `x` and `y` have a row of points for each."""
    points = {key: np.column_stack([rows, np.full(len(rows), np.nan)]).ravel() for key, rows in (("x", x), ("y", y))}
    line = {"color": colour, "width": width, **more.pop("line", {})}
    return {"type": "scatter", "mode": "lines", "name": name, **points, "line": line, "hoverinfo": "skip", **more}
