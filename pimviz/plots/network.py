"""Who sends how much to whom, as a matrix. `screens/traffic/figures.js` fills the same arrays in the page."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pimviz.plots import theme
from pimviz.plots.flows import (
    INKS,
    QUIET,
    WORDS,
    Flow,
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

_MOST_TICKS = 16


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
    shown = shown_flows(trace, window, layer, measure, core, flow)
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
        for ink in INKS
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
    axis |= {"constrain": "domain", "ticks": "outside", "tickcolor": COLOURS["paper"], "tickangle": 0}
    ends = [-0.5, max(count, 1) - 0.5]
    return theme.figure(
        shown.headline,
        filled([*maps, band | QUIET, frame | QUIET], _matrix_arrays(shown, core, flow)),
        height=min(460, 200 + 36 * count),
        plot_bgcolor=COLOURS["band"],
        margin={"b": 40},
        xaxis=axis | {"title": {"text": "to core"}, "range": ends, "side": "top", "constraintoward": "left"},
        yaxis=axis
        | {"title": {"text": "from core"}, "range": ends[::-1], "scaleanchor": "x", "constraintoward": "top"},
    )


def _matrix_arrays(shown: Shown, core: int | None, chosen: Sequence[int] | None) -> Arrays:
    groups, places = shown.network.groups, shown.places
    cells: dict[tuple[int, int], list[Flow]] = {}
    for flow in shown.flows:
        cells.setdefault((places[flow.source].group, places[flow.target].group), []).append(flow)
    amounts = {cell: sum(flow.amount(shown.measure) for flow in flows) for cell, flows in cells.items()}
    arrays: Arrays = {}
    for (row, column), flows in cells.items():
        if (ink := flows[0].ink) not in arrays:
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
        arrays["band"] = rectangles([(*whole, *own_band), (*own_band, *whole)])
    if chosen is not None:
        row, column = (places[end].group for end in chosen)
        arrays["frame"] = rectangles([(column - 0.5, column + 0.5, row - 0.5, row + 0.5)])
    return arrays
