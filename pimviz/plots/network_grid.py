"""Who sends how much to whom, on the chip's grid. `screens/traffic/figures.js` fills the same arrays in the page."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.core.trace import GLOBAL_MEMORY
from pimviz.plots import theme
from pimviz.plots.flows import (
    INKS,
    QUIET,
    WORDS,
    Flow,
    Place,
    Shown,
    amount_text,
    flow_name,
    flow_text,
    rectangles,
    shown_flows,
)
from pimviz.plots.lanes import Arrays, filled
from pimviz.plots.theme import COLOURS, Spec
from pimviz.workspace.compare import Source


@dataclass(frozen=True)
class Grid:
    """Lengths are in cells of the grid."""

    half_node: float = 0.24
    half_memory: float = 0.16
    head: float = 0.07
    most_arrows: int = 400
    points: int = 9
    widths: tuple[float, ...] = (1, 1.6, 2.4, 3.4, 4.6)
    """Of an arrow, in pixels, for each shade."""


GRID = Grid()
_OPACITIES = (0.4, 0.5, 0.65, 0.8, 1)
_MOST_NAMED = 400


@theme.picture
def traffic_grid(
    trace: Source,
    window: Sequence[float] | None = None,
    *,
    layer: str | None = None,
    measure: str | None = None,
    core: int | None = None,
    flow: Sequence[int] | None = None,
) -> Spec:
    """The cores on the chip's grid, with global memory below them, and an arrow for each of the 400 heaviest flows.

    The arguments are those of `traffic_matrix`.
    """
    shown = shown_flows(trace, window, layer, measure, core, flow)
    network, half = shown.network, GRID.half_node
    cores = [place for place in network.places if place.core >= 0]
    taken = {(place.x, place.y) for place in cores}
    free = [
        (x, y)
        for x in range(network.columns)
        for y in range(network.rows)
        if network.is_laid_out and (x, y) not in taken
    ]
    empty = rectangles([(x - half, x + half, y - half, y + half) for x, y in free[:1024]])
    empty |= QUIET | {
        "type": "scatter",
        "mode": "lines",
        "line": {"color": COLOURS["line"], "dash": "2px,2px", "width": 1},
    }
    x, y = (np.array([getattr(place, axis) for place in cores], float) for axis in "xy")
    names = [place.short for place in cores] if len(cores) <= _MOST_NAMED else []
    nodes = _nodes("cores", theme.boxes(x - half, x + half, y - half, y + half, "", []), "waiting", names)
    nodes |= {
        "customdata": [place.core for place in cores],
        "meta": theme.selects("core", flow=None, pc=None, round=None, step=None),
    }
    low = network.rows + GRID.half_memory
    memory = theme.boxes(-0.45, network.columns - 0.55, network.rows - GRID.half_memory, low, "", [])
    memory = _nodes("global", memory, "memory", ["global memory"])
    memory |= {"customdata": ["memory"], "meta": theme.selects("flow", core=None, pc=None, round=None, step=None)}
    keys = [
        {"type": "bar", "name": name, "x": [None], "y": [None], "marker": {"color": COLOURS[ink]}}
        for ink, name in INKS.items()
    ]
    thinning = min(1, max(0.5, 10 / max(network.rows, network.columns)))
    arrays = _grid_arrays(shown, core, flow)
    hidden = {"visible": False, "constrain": "domain"}
    return theme.figure(
        shown.headline,
        [empty, *filled([*_arrow_traces(thinning), nodes, memory], arrays), *keys],
        height=min(460, 150 + 100 * network.rows),
        hoverdistance=10,
        uniformtext={"minsize": 8, "mode": "hide"},
        legend={"traceorder": "normal"},
        xaxis=hidden | {"range": [-0.6, network.columns - 0.4], "constraintoward": "left"},
        yaxis=hidden | {"range": [low + 0.05, -0.55], "scaleanchor": "x", "constraintoward": "top"},
    )


def _nodes(uid: str, boxes: Spec, edge: str, names: list[str]) -> Spec:
    marker = {"line": {"color": COLOURS[edge], "width": 1}, "cornerradius": 3}
    text = {"text": names, "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
    return boxes | text | {"uid": uid, "marker": marker, "zorder": 1}


def _arrow_traces(thinning: float) -> list[Spec]:
    """For each ink and shade, the faint arrows, which the selection leaves aside, and then the others."""

    def arrows(ink: str, shade: int, kind: str, opacity: float) -> Spec:
        width = GRID.widths[shade] * thinning
        sizes = np.tile(np.array([*[0] * (GRID.points - 1), 6 + 1.6 * width, 0], np.uint8), GRID.most_arrows)
        head = {"symbol": "triangle-up", "angleref": "previous", "size": sizes, "line": {"width": 0}, "opacity": 1}
        line = {"color": COLOURS[ink], "width": width, "shape": "spline"}
        style = {"mode": "lines+markers", "opacity": opacity, "line": line, "marker": head, "showlegend": False}
        return {
            "type": "scatter",
            "uid": f"{kind}-{ink}-{shade}",
            "hoverinfo": "text",
            "meta": theme.selects("flow"),
        } | style

    return [
        arrows(ink, shade, kind, {"faint": 0.15, "strong": 1}.get(kind, opacity))
        for kind in ("faint", "plain", "strong")
        for shade, opacity in enumerate(_OPACITIES)
        for ink in INKS
    ]


def _grid_arrays(shown: Shown, core: int | None, chosen: Sequence[int] | None) -> Arrays:
    places, measure = shown.places, shown.measure

    def kind(flow: Flow) -> str:
        is_strong = list(flow[:2]) == list(chosen) if chosen is not None else core in flow[:2]
        return "strong" if is_strong else "plain" if chosen is None and core is None else "faint"

    placed = [
        flow
        for flow in shown.flows
        if flow.source != flow.target and not math.isnan(places[flow.source].y + places[flow.target].y)
    ]
    most = max([1, *(flow.amount(measure) for flow in shown.flows)])
    arrays: Arrays = {}
    for flow in sorted(placed, key=lambda flow: (kind(flow) != "strong", -flow.amount(measure)))[: GRID.most_arrows]:
        # Flows differ a thousandfold, so shades go by the square root of the amount.
        shade = max(0, math.ceil(math.sqrt(flow.amount(measure) / most) * len(GRID.widths)) - 1)
        own = arrays.setdefault(
            f"{kind(flow)}-{flow.ink}-{shade}", {name: [] for name in ("x", "y", "hovertext", "customdata")}
        )
        x, y = _arc(places[flow.source], places[flow.target])
        route = WORDS["route"].format(source=places[flow.source].name, target=places[flow.target].name)
        each: dict[str, Any] = {
            "hovertext": f"{route}<br>{flow_text([flow])}",
            "customdata": flow_name(places, *flow[:2]),
        }
        for name, values in {"x": x, "y": y, **{name: [value] * GRID.points for name, value in each.items()}}.items():
            own[name] += [*values, None]
    sent, got = dict.fromkeys(places, 0), dict.fromkeys(places, 0)
    for flow in shown.flows:
        sent[flow.source] += flow.amount(measure)
        got[flow.target] += flow.amount(measure)
    for uid, nodes in (
        ("cores", [each for each in places if each >= 0]),
        ("global", [GLOBAL_MEMORY] * (GLOBAL_MEMORY in places)),
    ):
        if nodes:
            arrays[uid] = {
                "hovertext": [
                    WORDS["node"].format(
                        core=places[each].name,
                        sent=amount_text(sent[each], measure),
                        got=amount_text(got[each], measure),
                    )
                    for each in nodes
                ],
                "marker": {"color": [COLOURS["text" if each == core else "fill"] for each in nodes]},
                "textfont": {"color": [COLOURS["paper" if each == core else "text"] for each in nodes]},
            }
    return arrays


def _arc(source: Place, target: Place) -> list[list[float]]:
    """A curve from rim to rim. It bends to its right, so the two directions lie apart; a long one, between rows."""
    start, end = (
        np.array([other.x + side, own.y - GRID.half_memory] if own.core < 0 else [own.x, own.y])
        for own, other, side in ((source, target, 0.04), (target, source, -0.04))
    )
    length = math.hypot(*(end - start))
    control = (start + end) / 2 + (end - start)[::-1] * (-1, 1) * (0.16 if length < 1.5 else 0.85) / length
    start, end = (
        at + (control - at) * ((own.core >= 0) * GRID.half_node + room) / np.abs(control - at).max()
        for at, own, room in ((start, source, 0), (end, target, GRID.head))
    )
    t = np.linspace(0, 1, GRID.points)[:, None]
    return ((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end).T.tolist()
