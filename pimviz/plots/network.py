"""Who sends how much to whom."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pimviz.analysis.timing import traffic
from pimviz.core.trace import GLOBAL_MEMORY, Trace
from pimviz.plots import theme
from pimviz.plots.activities import place_name, traffic_summary
from pimviz.support.units import format_bytes, plural
from pimviz.workspace.compare import Source, as_trace

_WIDTHS = (1, 2.5, 4.5, 7)
_SCALE = [[0.0, "#fbeccb"], [0.6, theme.COLOURS["transfer"]], [1.0, "#6b4500"]]


def grid_places(trace: Trace) -> tuple[pd.DataFrame, bool]:
    """`core, row, column` for each core, and whether they follow the chip's layout rather than an assumed square."""
    cores = np.union1d(trace.cores["core"], traffic(trace)[["source", "target"]].to_numpy().ravel())
    cores = cores[cores >= 0]
    rows, columns = trace.chip["network_config.layout"] if trace.chip else (0, 0)
    laid_out = bool(len(cores) and rows > 0 and cores.max() < rows * columns)
    if laid_out:
        row, column = np.divmod(cores, columns)
    else:
        row, column = np.divmod(np.arange(len(cores)), math.ceil(math.sqrt(len(cores))) or 1)
    return pd.DataFrame({"core": cores, "row": row, "column": column}), laid_out


def traffic_matrix(trace: Source) -> go.Figure:
    """The bytes from each source (a row) to each target (a column), global memory included."""
    trace = as_trace(trace)
    pairs = traffic(trace)
    ends = sorted({*trace.cores["core"], *pairs["source"], *pairs["target"]}, key=lambda core: (core < 0, core))
    names = [place_name(core) for core in ends]
    sized = pairs["bytes"].gt(0).any()
    table = pairs.pivot_table("bytes" if sized else "messages", "source", "target", aggfunc="sum")
    figure = theme.figure(traffic_summary(pairs)[0], height=min(900, 260 + 24 * len(ends)))
    figure.add_heatmap(
        z=table.reindex(index=ends, columns=ends).to_numpy(float),
        x=names,
        y=names,
        zmin=0,
        colorscale=_SCALE,
        colorbar={"title": "bytes" if sized else "messages"},
        hoverongaps=False,
        hovertemplate=f"%{{y}} to %{{x}}: %{{z:,}} {'B' if sized else 'messages'}<extra></extra>",
    )
    square = {"scaleanchor": "x", "constrain": "domain", "autorange": "reversed"}
    return figure.update_layout(xaxis={"title": "to", "constrain": "domain"}, yaxis={"title": "from", **square})


def traffic_grid(trace: Source) -> go.Figure:
    """The cores on the chip's grid, with global memory below them, and an arrow for each pair that talks."""
    trace = as_trace(trace)
    pairs = traffic(trace)
    places, _ = grid_places(trace)
    where = {core: (column, row) for core, row, column in places.itertuples(index=False)}
    where[GLOBAL_MEMORY] = (
        places["column"].to_numpy().max(initial=0) / 2,
        places["row"].to_numpy().max(initial=0) + 1.5,
    )
    figure = theme.figure(traffic_summary(pairs)[0], height=int(min(900, 220 + 70 * where[GLOBAL_MEMORY][1])))
    flows = pairs[pairs["source"].isin(where) & pairs["target"].isin(where)]
    amounts = flows["bytes" if flows["bytes"].gt(0).any() else "messages"]
    classes = np.ceil(np.sqrt(amounts.clip(lower=0) / max(1, amounts.max())) * len(_WIDTHS)).clip(lower=1)
    widths: dict[object, float] = dict(enumerate(_WIDTHS, 1))
    with_memory = (flows[["source", "target"]] == GLOBAL_MEMORY).any(axis=1)
    for (memory, size), group in flows.groupby([with_memory, classes]):
        name = "with global memory" if memory else "between cores"
        arrows = _arrows(group, where, theme.COLOURS["memory" if memory else "transfer"], widths[size])
        is_first = all(other.name != name for other in figure.data)
        figure.add_trace(arrows.update(name=name, legendgroup=name, showlegend=is_first))
    sent, received = (pairs["bytes"].clip(lower=0).groupby(pairs[end]).sum() for end in ("source", "target"))
    figure.add_scatter(
        x=[x for x, _ in where.values()],
        y=[y for _, y in where.values()],
        mode="markers+text",
        marker={"symbol": "square", "size": 26, "color": theme.COLOURS["fill"], "line": {"width": 1}},
        text=[str(core) if core >= 0 else "global memory" for core in where],
        textposition=["middle center" if core >= 0 else "bottom center" for core in where],
        hovertext=[
            f"{place_name(core)}: sends {format_bytes(sent.get(core, 0))}, gets {format_bytes(received.get(core, 0))}"
            for core in where
        ],
        hoverinfo="text",
        showlegend=False,
    )
    hidden = {"visible": False}
    return figure.update_layout(xaxis=hidden, yaxis={**hidden, "autorange": "reversed", "scaleanchor": "x"})


def _arrows(flows: pd.DataFrame, where: dict[int, tuple[float, float]], colour: str, width: float) -> go.Scatter:
    """Each line bends to its right at the arrowhead, so that the two directions of a pair lie apart."""
    source, target = (np.array([where[core] for core in flows[end]], float) for end in ("source", "target"))
    bend = (source + target) / 2 + 0.2 * (target - source)[:, ::-1] * (-1, 1)
    points = np.stack([source, bend, target, np.full_like(source, np.nan)], axis=1).reshape(-1, 2)
    labels = [
        f"{place_name(source)} to {place_name(target)}: {format_bytes(max(size, 0))} in {plural(messages, 'message')}"
        for source, target, messages, size in flows[["source", "target", "messages", "bytes"]].itertuples(index=False)
    ]
    return go.Scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="lines+markers",
        line={"color": colour, "width": width, "shape": "spline"},
        marker={
            "symbol": "arrow",
            "angleref": "previous",
            "size": np.tile([0, 11 + 2 * width, 0, 0], len(flows)),
            "line": {"width": 0},
        },
        opacity=0.75,
        hovertext=np.repeat(labels, 4),
        hoverinfo="text",
    )
