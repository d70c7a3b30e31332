"""Who sends how much to whom. `screens/traffic/figures.js` fills the same arrays in the page."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.analysis.timing import traffic
from pimviz.core.trace import GLOBAL_MEMORY
from pimviz.plots import theme
from pimviz.plots.flows import (
    WORDS,
    Flow,
    Network,
    Place,
    amount_text,
    flow_text,
    flows_of,
    network_of_run,
    traffic_summary,
)
from pimviz.plots.lanes import Arrays, filled
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace.compare import Source, as_trace


@dataclass(frozen=True)
class Grid:
    """Lengths are in cells of the grid."""

    half_node: float = 0.24
    half_memory: float = 0.16
    most_arrows: int = 400
    points: int = 9
    widths: tuple[float, ...] = (1, 1.6, 2.4, 3.4, 4.6)
    """Of an arrow, in pixels, for each shade."""


GRID = Grid()
_INKS = {"transfer": "between cores", "memory": "with global memory"}
_OPACITIES = (0.4, 0.5, 0.65, 0.8, 1)
_MOST_TICKS = 16
_MOST_NAMED = 400
_QUIET = {"hoverinfo": "skip", "showlegend": False}


@dataclass(frozen=True)
class _Shown:
    network: Network
    places: Mapping[int, Place]
    flows: list[Flow]
    measure: str
    headline: str


@theme.picture
def traffic_matrix(
    trace: Source,
    window: Sequence[float] | None = None,
    *,
    layer: str | None = None,
    measure: str | None = None,
    core: int | None = None,
    flow: Sequence[int] | None = None,
) -> Spec:
    """What goes from each source (a row) to each target (a column), global memory included.

    `window` and `layer` are as for `traffic`, and `measure` is "bytes" or "messages". A `core`, or a `flow` given as
    `(source, target)`, is emphasised. Beyond 128 cores, neighbours share a row and a column, and are summed.
    """
    shown = _shown(trace, window, layer, measure, core, flow)
    count = len(shown.network.groups)
    steps = np.linspace(0, 1, 9)
    bar = {
        "orientation": "h",
        "thickness": 8,
        "len": 0.5,
        "x": 0,
        "xanchor": "left",
        "y": 0,
        "yanchor": "top",
        "xpad": 0,
    }
    bar |= {"outlinewidth": 0, "nticks": 4, "tickangle": 0, "tickfont": {"color": COLOURS["muted"]}, "ypad": 6}
    maps = [
        {
            "type": "heatmap",
            "uid": ink,
            "zmin": 0,
            "hoverongaps": False,
            "hoverinfo": "text",
            "meta": theme.selects("flow"),
        }
        | {"colorscale": [[float(step**2), theme.tint(ink, 0.2 + 0.8 * step)] for step in steps]}
        | dict.fromkeys(("xgap", "ygap"), int(count <= 48))
        | {"colorbar": bar}
        for ink in _INKS
    ]
    band = {"type": "scatter", "uid": "band", "mode": "none", "fill": "toself", "fillcolor": theme.tint("muted", 0.12)}
    frame = {"type": "scatter", "uid": "frame", "mode": "lines", "line": {"color": COLOURS["text"], "width": 2}}
    every = math.ceil(count / _MOST_TICKS) or 1
    firsts = {place.group: place for place in reversed(shown.network.places)}
    special = min((place.group for place in firsts.values() if place.core < 0), default=count + every)
    ticks = [at for at in range(count) if at >= special or (at % every == 0 and special - at >= every)]
    axis = {
        "tickvals": ticks,
        "ticktext": [firsts[at].short[:3] if at >= special else firsts[at].short for at in ticks],
    }
    axis |= {"constrain": "domain", "ticks": "", "tickangle": 0}
    ends = [-0.5, max(count, 1) - 0.5]
    return theme.figure(
        shown.headline,
        filled([*maps, band | _QUIET, frame | _QUIET], _matrix_arrays(shown, core, flow)),
        height=min(460, 200 + 36 * count),
        plot_bgcolor=COLOURS["band"],
        margin={"b": 40},
        xaxis=axis | {"title": {"text": "to core"}, "range": ends, "side": "top", "constraintoward": "left"},
        yaxis=axis
        | {"title": {"text": "from core"}, "range": ends[::-1], "scaleanchor": "x", "constraintoward": "top"},
    )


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
    shown = _shown(trace, window, layer, measure, core, flow)
    network, half = shown.network, GRID.half_node
    cores = [place for place in network.places if place.core >= 0]
    taken = {(place.x, place.y) for place in cores}
    free = [
        (x, y)
        for x in range(network.columns)
        for y in range(network.rows)
        if network.is_laid_out and (x, y) not in taken
    ]
    empty = _rectangles([(x - half, x + half, y - half, y + half) for x, y in free[:1024]])
    dashed = {
        "type": "scatter",
        "uid": "empty",
        "mode": "lines",
        "line": {"color": COLOURS["line"], "width": 1, "dash": "2px,2px"},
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
        for ink, name in _INKS.items()
    ]
    thinning = min(1, max(0.5, 10 / max(network.rows, network.columns)))
    arrays = _grid_arrays(shown, core, flow) | {"empty": empty}
    hidden = {"visible": False, "constrain": "domain"}
    return theme.figure(
        shown.headline,
        [*filled([dashed | _QUIET, *_arrow_traces(thinning), nodes, memory], arrays), *keys],
        height=min(460, 150 + 100 * network.rows),
        hoverdistance=10,
        uniformtext={"minsize": 8, "mode": "hide"},
        legend={"traceorder": "normal"},
        xaxis=hidden | {"range": [-0.6, network.columns - 0.4], "constraintoward": "left"},
        yaxis=hidden | {"range": [low + 0.05, -0.55], "scaleanchor": "x", "constraintoward": "top"},
    )


def flow_name(places: Mapping[int, Place], source: int, target: int) -> str:
    """As the selection's `flow` has it, such as "memory → 3"."""
    return WORDS["route"].format(source=places[source].short, target=places[target].short)


def _shown(
    source: Source,
    window: Sequence[float] | None,
    layer: str | None,
    measure: str | None,
    core: int | None,
    flow: Sequence[int] | None,
) -> _Shown:
    trace = as_trace(source)
    network, flows = network_of_run(trace), flows_of(traffic(trace, window, layer))
    places, measure = {place.core: place for place in network.places}, network.measure(measure)
    if flow is not None and (not isinstance(flow, Sequence) or len(flow) != 2):
        raise PimvizError(f"a flow is (source, target); not {quote(flow)}")
    if absent := [end for end in [core, *(flow or ())] if end is not None and end not in places]:
        raise PimvizError(f"the run has no core {quote(absent[0])}", trace.name or None)
    return _Shown(network, places, flows, measure, traffic_summary(flows, measure, window, layer)[0])


def _rectangles(boxes: Sequence[Sequence[float]]) -> Spec:
    return {
        "x": [end for left, right, _, _ in boxes for end in (left, right, right, left, left, None)],
        "y": [end for _, _, top, bottom in boxes for end in (top, top, bottom, bottom, top, None)],
    }


def _nodes(uid: str, boxes: Spec, edge: str, names: list[str]) -> Spec:
    marker = {"line": {"color": COLOURS[edge], "width": 1}, "cornerradius": 3}
    text = {"text": names, "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
    return boxes | text | {"uid": uid, "marker": marker, "zorder": 1}


def _arrow_traces(thinning: float) -> list[Spec]:
    """For each ink and shade, the faint arrows, which the selection leaves aside, and then the others."""

    def arrows(ink: str, shade: int, kind: str, opacity: float) -> Spec:
        width = GRID.widths[shade] * thinning
        head = {"symbol": "arrow", "angleref": "previous", "line": {"width": 0}, "opacity": 1}
        sizes = [*[0] * (GRID.points - 1), 6 + 1.8 * width, 0] * GRID.most_arrows
        line = {"color": COLOURS[ink], "width": width, "shape": "spline", "backoff": 4 + width}
        return {
            "type": "scatter",
            "uid": f"{kind}-{ink}-{shade}",
            "mode": "lines+markers",
            "opacity": opacity,
            "line": line,
        } | {
            "marker": head | {"size": np.array(sizes, np.uint8)},
            "hoverinfo": "text",
            "showlegend": False,
            "meta": theme.selects("flow"),
        }

    return [
        arrows(ink, shade, kind, {"faint": 0.15, "strong": 1}.get(kind, opacity))
        for kind in ("faint", "plain", "strong")
        for shade, opacity in enumerate(_OPACITIES)
        for ink in _INKS
    ]


def _ink(flow: Flow) -> str:
    return "memory" if flow.with_memory else "transfer"


def _matrix_arrays(shown: _Shown, core: int | None, chosen: Sequence[int] | None) -> Arrays:
    groups, places = shown.network.groups, shown.places
    cells: dict[tuple[int, int], list[Flow]] = {}
    for flow in shown.flows:
        cells.setdefault((places[flow.source].group, places[flow.target].group), []).append(flow)
    amounts = {cell: sum(flow.amount(shown.measure) for flow in flows) for cell, flows in cells.items()}
    arrays: Arrays = {}
    for (row, column), flows in cells.items():
        if (ink := _ink(flows[0])) not in arrays:
            arrays[ink] = {name: [[None] * len(groups) for _ in groups] for name in ("z", "hovertext", "customdata")}
        top = max(flows, key=lambda flow: flow.amount(shown.measure))
        route = WORDS["route"].format(source=groups[row], target=groups[column])
        values = {
            "z": amounts[row, column],
            "hovertext": f"{route}<br>{flow_text(flows)}",
            "customdata": flow_name(places, *top[:2]),
        }
        for name, value in values.items():
            arrays[ink][name][row][column] = value
    most = max([1, *amounts.values()])
    ticks = {"tickvals": [0, most], "ticktext": ["0", amount_text(most, shown.measure)]}
    for ink, own in arrays.items():
        own |= {"zmax": most, "showscale": ink == "transfer" or len(arrays) == 1, "colorbar": ticks}
    if core is not None:
        whole, own_band = (-0.5, len(groups) - 0.5), (places[core].group - 0.5, places[core].group + 0.5)
        arrays["band"] = _rectangles([(*whole, *own_band), (*own_band, *whole)])
    if chosen is not None:
        row, column = (places[end].group for end in chosen)
        arrays["frame"] = _rectangles([(column - 0.5, column + 0.5, row - 0.5, row + 0.5)])
    return arrays


def _grid_arrays(shown: _Shown, core: int | None, chosen: Sequence[int] | None) -> Arrays:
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
            f"{kind(flow)}-{_ink(flow)}-{shade}", {name: [] for name in ("x", "y", "hovertext", "customdata")}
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
    """A curve from rim to rim. It bends to its right, so that the two directions lie apart; a long one, between rows."""
    start, end = (
        np.array([other.x + side, own.y - GRID.half_memory] if own.core < 0 else [own.x, own.y])
        for own, other, side in ((source, target, 0.04), (target, source, -0.04))
    )
    length = math.hypot(*(end - start))
    control = (start + end) / 2 + (end - start)[::-1] * (-1, 1) * (0.16 if length < 1.5 else 0.85) / length
    start, end = (
        at + (control - at) * (own.core >= 0) * (GRID.half_node + 0.01) / np.abs(control - at).max()
        for at, own in ((start, source), (end, target))
    )
    t = np.linspace(0, 1, GRID.points)[:, None]
    return ((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end).T.tolist()
