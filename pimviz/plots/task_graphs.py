"""A task graph, from left to right."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pimviz.analysis.scheduling import Schedule, TaskGraph, as_graph
from pimviz.analysis.scheduling.graph import ends, overestimated, row_of, summary
from pimviz.analysis.scheduling.layout import layout
from pimviz.analysis.scheduling.schedules import Parts, parts_of
from pimviz.analysis.scheduling.waits import waits_of
from pimviz.core.ir import Dump
from pimviz.plots import theme
from pimviz.plots.task_boxes import HIDDEN_TEXT, Boxes, Span, graph_of, kinds_of, polyline, task_traces
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.files import StrPath

MOST_EDGES = 25_000
"""More edges than this in sight would be a solid grey, so only those of the critical path and of `task` stay."""

_MOST_CURVED = 600
_REACH = 2
_USUAL_WIDTH = 760  # In pixels, as is the axis across the graph.
_TALLEST_BOX = 19
_CURVE = np.linspace(0, 1, 13)
_BEZIER = np.array([(1 - _CURVE) ** 3, 3 * _CURVE * (1 - _CURVE) ** 2, 3 * _CURVE**2 * (1 - _CURVE), _CURVE**3])


@dataclass(frozen=True)
class Arrangement:
    """Where tasks are drawn. `box_of` has each task's position in `boxes`, or -1; `links` have a row of two tasks."""

    boxes: Boxes
    box_of: np.ndarray
    whole: Span
    links: np.ndarray
    missed: np.ndarray

    def in_sight(self, links: np.ndarray, span: Span) -> np.ndarray:
        first, last = self.box_of[links].T
        return (first >= 0) & (last >= 0) & (self.boxes.left[first] <= span[1]) & (self.boxes.right[last] >= span[0])

    def curves(self, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points of each edge, from the right of one box to the left of another."""
        boxes, (first, last) = self.boxes, self.box_of[links].T
        x0, x1, y0, y1 = boxes.right[first], boxes.left[last], boxes.middle[first], boxes.middle[last]
        if len(boxes.rows) > _MOST_CURVED or len(links) > 4 * _MOST_CURVED:
            return np.column_stack([x0, x1]), np.column_stack([y0, y1])
        pull = np.minimum((x1 - x0) / 2, 1)
        # A level edge that skips a column would run through the tasks there.
        bulge = -(1.3 * boxes.height[first] + 2) * ((x1 - x0 > 1) & (np.abs(y1 - y0) < boxes.height[first]))
        x, y = np.column_stack([x0, x0 + pull, x1 - pull, x1]), np.column_stack([y0, y0 + bulge, y1 + bulge, y1])
        return (x @ _BEZIER).round(3), (y @ _BEZIER).round(1)


@dataclass(frozen=True)
class _Shape:
    links: np.ndarray
    missed: np.ndarray
    column: np.ndarray
    height: np.ndarray
    letters: int


_shapes: WeakKeyDictionary[TaskGraph | Parts, _Shape] = WeakKeyDictionary()


def _shape(source: TaskGraph | Schedule) -> _Shape:
    """That of a graph is checked on each use, as people edit its frames."""
    if isinstance(source, Schedule):
        made = parts_of(source)
        return _shapes[made] if made in _shapes else _shapes.setdefault(made, _shape(source.graph))
    links, known = np.column_stack(ends(source, source.edges)), _shapes.get(source)
    if known is None or len(known.column) != len(source.tasks) or not np.array_equal(known.links, links):
        letters = max((len(str(task)) for task in source.tasks["id"].tolist()), default=0)
        missed = np.column_stack(ends(source, source.hidden_edges))
        _shapes[source] = _Shape(links, missed, *layout(source), min(max(letters, 2), 14))
    return _shapes[source]


def arrangement(source: TaskGraph | Schedule, around: int | None = None) -> Arrangement:
    """All tasks, or those near the task in the row `around`: in their columns and order, with the gaps closed."""
    shape = _shape(source)
    rows = np.arange(len(shape.column)) if around is None else _neighbourhood(shape, around)
    _, column, crowds = np.unique(shape.column[rows], return_inverse=True, return_counts=True)
    rank = np.empty(len(rows))
    rank[np.lexsort((shape.height[rows], column))] = np.arange(len(rows))
    rank, crowd = rank - (crowds.cumsum() - crowds)[column], crowds[column]
    room = int(np.clip(24 * crowds.max(initial=0), 90, 200))
    half = min(0.32, len(crowds) * (6.2 * shape.letters + 12) / _USUAL_WIDTH / 2)
    tall = np.minimum(_TALLEST_BOX, 0.8 * room / crowd)
    places = (column - half, column + half, (rank + 0.5) / crowd * room, tall)
    box_of = np.full(len(shape.column), -1)
    box_of[rows] = np.arange(len(rows))
    boxes = Boxes(rows, *places, kinds_of(source)[rows], (0, room), room)
    return Arrangement(boxes, box_of, (-0.5, max(1, len(crowds)) - 0.5), shape.links, shape.missed)


def _neighbourhood(shape: _Shape, task: int) -> np.ndarray:
    near = np.zeros((2, len(shape.column)), bool)
    near[:, task] = True
    for found, (here, there) in zip(near, (shape.links.T, shape.links.T[::-1]), strict=True):
        for _ in range(_REACH):
            found[there[found[here]]] = True
    return np.flatnonzero(near.any(axis=0))


def graph_marks(placed: Arrangement, task: int) -> dict[str, list[Spec]]:
    """What marks the task in this row: a frame, and its own edges."""
    own = placed.links[(placed.links == task).any(axis=1)]
    own = own[placed.in_sight(own, placed.whole)]
    edges = polyline(*placed.curves(own), "edge of the task", COLOURS["text"], 1.3, showlegend=False)
    return {"data": [edges], "shapes": placed.boxes.outline(task)}


def _edge_traces(source: TaskGraph | Schedule, placed: Arrangement, span: Span) -> list[Spec]:
    graph, is_many = graph_of(source), len(placed.boxes.rows) > 300
    span = span if len(placed.links) > MOST_EDGES else placed.whole
    seen, over = placed.in_sight(placed.links, span), overestimated(graph)
    critical = seen & waits_of(source).is_critical if isinstance(source, Schedule) else np.zeros_like(seen)
    plain = seen & (seen.sum() <= MOST_EDGES)
    if "hidden" in graph.edges:
        plain &= ~graph.edges["hidden"].to_numpy(bool)
    opacity, width = np.clip(16 / np.sqrt(max(1, plain.sum())), 0.22, 1), 0.6 if plain.sum() > _MOST_CURVED else 1
    bold = (theme.tint("crossbar", 0.9), 1.2) if is_many else (theme.tint("crossbar", 0.5), 3.5)
    missed = placed.missed[placed.in_sight(placed.missed, span)]
    groups = [
        ("critical edge", placed.links[critical], *bold, "solid"),
        ("edge", placed.links[plain & ~over], theme.tint("waiting", opacity), width, "solid"),
        ("overestimated edge", placed.links[plain & over], theme.tint("memory", opacity), width, "solid"),
        ("missed edge", missed, COLOURS["fault"], 1.3, "4px,3px"),
    ]
    return [
        polyline(*placed.curves(links), name, colour, thick, line={"dash": dash}, zorder=-1, showlegend=name != "edge")
        for name, links, colour, thick, dash in groups
        if len(links)
    ]


@theme.picture
def task_graph(
    source: TaskGraph | Schedule | Dump | StrPath,
    *,
    task: int | str | None = None,
    around: bool = False,
    window: Span | None = None,
) -> Spec:
    """The tasks from left to right, with the edges that Raptor's rule overestimates or misses.

    Given a schedule, its critical path is marked. `task` is the id of a task to mark, and `around` keeps only the
    tasks within two edges of it. `window` is the span of columns to show.
    """
    source = source if isinstance(source, Schedule) else as_graph(source)
    graph = graph_of(source)
    row = None if task is None else row_of(graph, task)
    placed = arrangement(source, row if around else None)
    span = window or placed.whole
    marks = {"data": [], "shapes": []} if row is None else graph_marks(placed, row)
    tasks = task_traces(source, placed.boxes, span)
    empty = {"text": "The graph has no tasks.", "x": 0, "y": 0.5, "yref": "paper", "showarrow": False}
    return theme.figure(
        summary(graph),
        [*tasks, *_edge_traces(source, placed, span), *marks["data"]],
        height=placed.boxes.across[1] + 34,
        margin={"l": 2, "r": 2, "t": 2, "b": 2},
        showlegend=True,
        uniformtext=HIDDEN_TEXT,
        xaxis={"range": list(span), "visible": False},
        yaxis={"range": list(placed.boxes.across[::-1]), "visible": False},
        shapes=marks["shapes"],
        annotations=[] if len(graph.tasks) else [empty],
    )
