"""A network's layers: as a graph, ranked by what they cost, and over time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.layers.activity import activity
from pimviz.analysis.layers.costs import NO_LAYER, WORK
from pimviz.analysis.layers.sentences import layers_headline, savings_headline
from pimviz.core.trace import Trace, expect_trace
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.units import format_ns, format_pj, percent, plural


class Measure(NamedTuple):
    """`text` gives a value with its unit. On an axis, values are times `scale`, in `unit`."""

    title: str
    text: Callable[[Any], str]
    scale: float = 1.0
    unit: str = ""


MEASURES = {
    "critical_ns": Measure("critical time", format_ns, 1e-9, "s"),
    "energy_pj": Measure("dynamic energy", format_pj, 1e-12, "J"),
    "crossbars": Measure("crossbars", "{:,.0f}".format),
    "instructions": Measure("instructions", "{:,.0f}".format),
}
WORK_COLOURS = {
    "crossbar": "crossbar",
    "vector": "vector",
    "copy": "memory",
    "global": "global-memory",
    "message": "transfer",
    "other": "front-end",
}
_LEGEND = dict(zip(WORK, ("crossbar", "vector", "local copy", "load, store", "message", "other"), strict=True))
_ROW_PX, _AXIS_PX = 20, 44
_LONGEST_NAME = 22
_BINS = 400


def short(name: str) -> str:
    """A layer's name as a label. Exporters' long names differ at their ends, so the start is what is cut."""
    return theme.text(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])


def _values(layers: pd.DataFrame, measure: str) -> np.ndarray:
    expect(layers, pd.DataFrame, "the frame that `layers` gives")
    if measure not in MEASURES:
        raise PimvizError(f"there is no measure {quote(measure)}; there are {', '.join(MEASURES)}")
    return layers[measure].to_numpy(float, na_value=np.nan)


def _hover(layer: Any) -> str:
    exact = {"critical_ns": " ns", "energy_pj": " pJ"}
    lines = [
        f"{measure.title}: {getattr(layer, name):,.{int(name in exact)}f}{exact.get(name, '')}"
        for name, measure in MEASURES.items()
        if pd.notna(getattr(layer, name))
    ]
    op = "" if pd.isna(layer.op) else f" {theme.text(layer.op)}"
    return "<br>".join([f"<b>{theme.text(layer.layer)}</b>{op}", *lines])


def _clickable(names: Sequence[str]) -> Spec:
    return {"customdata": [None if name == NO_LAYER else name for name in names], "meta": theme.selects("layer")}


def _rows(names: Sequence[str]) -> Spec:
    """An axis with a labelled row for each layer, from the top."""
    labels = {"tickvals": np.arange(len(names)), "ticktext": list(map(short, names))}
    return {"range": [len(names) - 0.5, -0.5], **labels, "tickfont": {"color": COLOURS["text"]}, "ticklabelstandoff": 4}


def _labels(x: np.ndarray, texts: Sequence[str]) -> Spec:
    """A figure after each row's bar."""
    place = {"x": x, "y": np.arange(len(x)), "textposition": "middle right", "cliponaxis": False}
    look = {"textfont": {"color": COLOURS["muted"]}, "hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter", "mode": "text", "text": [f" {theme.text(text)}" for text in texts], **place, **look}


def marked(figure: Spec, layer: str | None) -> list[Spec]:
    """The outline around a layer's bar in one of these figures, if it has one."""
    bars = next(trace for trace in figure["data"] if "customdata" in trace)
    if layer is None or layer not in bars["customdata"]:
        return []
    row = bars["customdata"].index(layer)
    left, half = bars["base"][row], bars["width"][row] / 2
    return [theme.outline(left, left + bars["x"][row], row - half, row + half)]


def _with_mark(figure: Spec, layer: str | None) -> Spec:
    figure["layout"]["shapes"] = marked(figure, layer)
    return figure


@theme.picture
def layer_ranking(layers: pd.DataFrame, measure: str = "critical_ns", layer: str | None = None) -> Spec:
    """The rows of `layers`, ranked by "critical_ns", "energy_pj", "crossbars" or "instructions". `layer` is marked.

    Critical time is split by the kind of work that takes it.
    """
    order = np.argsort(-np.nan_to_num(_values(layers, measure)), kind="stable")
    ranked, about = layers.iloc[order], MEASURES[measure]
    names, values, rows = ranked["layer"].tolist(), _values(ranked, measure), np.arange(len(order))
    lengths = np.nan_to_num(values) * about.scale
    right = lengths.max(initial=0) * 1.42 or 1.0
    traces, left = [], np.zeros(len(rows))
    for kind in WORK if measure == "critical_ns" else ():
        if (part := ranked[f"critical_{kind}_ns"].fillna(0).to_numpy() * about.scale).any():
            bars = theme.boxes(left, left + part, rows - 0.34, rows + 0.34, COLOURS[WORK_COLOURS[kind]])
            traces.append(bars | {"name": _LEGEND[kind], "showlegend": True})
            left = left + part
    if measure != "critical_ns":
        marker = {"color": [theme.layer_colour(position) for position in order], "line": {"width": 0}}
        traces.append(theme.boxes(0, lengths, rows - 0.34, rows + 0.34, marker))
    labels = [
        "not known"
        if np.isnan(value)
        else f"{about.text(value)} · {percent(value / np.nansum(values))}"
        if value
        else "0"
        for value in values
    ]
    traces += [
        _labels(lengths, labels),
        theme.boxes(0, right, rows - 0.5, rows + 0.5, theme.tint("paper", 0), list(map(_hover, ranked.itertuples())))
        | _clickable(names),
    ]
    units = {"exponentformat": "SI", "minexponent": 0, "ticksuffix": about.unit} if about.unit else {}
    figure = theme.figure(
        layers_headline(layers, measure),
        traces,
        height=len(rows) * _ROW_PX + _AXIS_PX + 44 * (measure == "critical_ns"),
        xaxis={"range": [0, right], "title": {"text": about.title}, "showgrid": True, "tickangle": 0, **units},
        yaxis=_rows(names),
        legend={"traceorder": "normal", "font": {"size": 10}},
        showlegend=measure == "critical_ns",
    )
    return _with_mark(figure, layer)


@theme.picture
def layer_savings(savings: pd.DataFrame, layer: str | None = None) -> Spec:
    """What each layer would save if it were faster, from `what_if`, against its work on the critical path."""
    expect(savings, pd.DataFrame, "the frame that `what_if` gives")
    if not {"layer", "saved_ns"} <= set(savings):
        raise PimvizError('expected the frame that `what_if` gives with by="layer"')
    names, rows = savings["layer"].tolist(), np.arange(len(savings))
    saved, work = (savings[name].to_numpy() / theme.NS_PER_S for name in ("saved_ns", "critical_ns"))
    left, right = saved.min(initial=0), max(saved.max(initial=0), work.max(initial=0)) * 1.42 or 1.0
    labels = [
        f"{format_ns(ns)} · {percent(share)}" if ns else "0"
        for ns, share in zip(savings["saved_ns"], savings["saved_share"], strict=True)
    ]
    hover = [
        f"<b>{theme.text(row.layer)}</b><br>saves {row.saved_ns:,.1f} ns, to {row.latency_ns:,.1f} ns"
        f"<br>its work on the critical path: {row.critical_ns:,.1f} ns"
        for row in savings.itertuples()
    ]
    bars = {"its work on the critical path": (work, "pale"), "saved": (saved, "crossbar")}
    traces = [
        theme.boxes(0, lengths, rows - 0.34, rows + 0.34, COLOURS[colour]) | {"name": name, "showlegend": True}
        for name, (lengths, colour) in bars.items()
    ]
    targets = theme.boxes(left, right, rows - 0.5, rows + 0.5, theme.tint("paper", 0), hover) | _clickable(names)
    figure = theme.figure(
        savings_headline(savings),
        [*traces, _labels(np.maximum(saved, work), labels), targets],
        height=len(rows) * _ROW_PX + _AXIS_PX + 44,
        xaxis=theme.time_axis(0, 0) | {"range": [left, right], "title": {"text": "time"}, "showgrid": True},
        yaxis=_rows(names),
    )
    return _with_mark(figure, layer)


@theme.picture
def layer_graph(layers: pd.DataFrame, measure: str = "critical_ns", layer: str | None = None) -> Spec:
    """The network from the top down, with a line from each layer to those that read it, coloured by a measure."""
    values, about = np.nan_to_num(_values(layers, measure)), MEASURES[measure]
    names, rows = layers["layer"].tolist(), np.arange(len(layers))
    row_of, providers = {name: row for row, name in enumerate(names)}, layers.attrs.get("providers", {})
    edges = [(row_of[other], row_of[name]) for name in names for other in providers.get(name, ()) if other in row_of]
    longest = max([3, *(last - first for first, last in edges)])
    turn = np.linspace(0, np.pi, 15)
    x: list[float] = []
    y: list[float] = []
    for first, last in edges:
        if last == first + 1:
            x, y = [*x, 0.5, 0.5, np.nan], [*y, first + 0.36, last - 0.36, np.nan]
        else:
            x += [*(1 + 0.3 * ((last - first) / longest) ** 0.7 * np.sin(turn) ** 0.6), np.nan]
            y += [*(first + (last - first) * (1 - np.cos(turn)) / 2), np.nan]
    lines = {"type": "scatter", "mode": "lines", "x": np.array(x), "y": np.array(y), "hoverinfo": "skip"}
    shares = values / (values.max(initial=0) or 1)
    scale = {"color": shares, "colorscale": theme.SCALE, "cmin": 0, "cmax": 1, "showscale": True}
    ticks = {"tickvals": [0, 1], "ticktext": ["0", about.text(values.max(initial=0))], "tickangle": 0}
    key = {
        "orientation": "h",
        "thickness": 8,
        "len": 0.7,
        "x": 0,
        "xanchor": "left",
        "y": 0,
        "yanchor": "top",
        "ypad": 6,
    }
    bar = {
        **key,
        **ticks,
        "outlinewidth": 0,
        "title": {"text": about.title, "side": "bottom", "font": {"size": 11, "color": COLOURS["muted"]}},
    }
    marker = scale | {"line": {"width": 0}, "colorbar": bar, "cornerradius": 3}
    ops = ["" if pd.isna(op) else f"  <i>{theme.text(op)}</i>" for op in layers["op"]]
    nodes = theme.boxes(0, 1, rows - 0.36, rows + 0.36, marker, list(map(_hover, layers.itertuples()))) | {
        "text": [short(name) + op for name, op in zip(names, ops, strict=True)],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "constraintext": "none",
        "textangle": 0,
        "textfont": {"color": [COLOURS["on-deep" if share > 0.6 else "text"] for share in shares]},
    }
    figure = theme.figure(
        layers_headline(layers, measure),
        [lines | {"line": {"color": COLOURS["muted"], "width": 1.2}}, nodes | _clickable(names)],
        height=len(rows) * _ROW_PX + _AXIS_PX + 44,
        xaxis={"range": [-0.02, 1.33], "visible": False},
        yaxis={"range": [len(rows) - 0.5, -0.5], "visible": False},
        showlegend=False,
    )
    return _with_mark(figure, layer)


@theme.picture
def layer_lanes(trace: Trace, window: tuple[float, float] | None = None, layer: str | None = None) -> Spec:
    """A lane for each layer that has instructions, as high as how many of them work at that time.

    Each lane has its own scale, so that a small layer shows too. `window` is `(from_ns, to_ns)`.
    """
    expect_trace(trace)
    from_ns, to_ns = window or (0.0, trace.length_ns or 1.0)
    everyone, whole = activity(trace, 0, trace.length_ns, 1)
    shown = np.flatnonzero(whole[:, 0])
    names, working = [everyone[position] for position in shown], activity(trace, from_ns, to_ns, _BINS)[1][shown]
    times = np.linspace(from_ns, to_ns, _BINS + 1) / theme.NS_PER_S
    hover = [
        f"<b>{theme.text(name)}</b><br>works {lane.mean() * (to_ns - from_ns):,.1f} ns in sight, over all its cores"
        f"<br>{lane.mean():.3g} instructions at work on average, and {lane.max():.3g} at the lane's top"
        for name, lane in zip(names, working, strict=True)
    ]
    rows = np.arange(len(names))
    traces = [theme.boxes(times[0], times[-1], rows - 0.44, rows + 0.44, COLOURS["band"], hover) | _clickable(names)]
    for row, (position, lane) in enumerate(zip(shown.tolist(), working, strict=True)):
        # Work that is too little to see still gets a hairline.
        heights = np.where(lane > 0, np.maximum(0.88 * lane / (lane.max() or 1), 0.06), 0).round(2)
        steps = np.flatnonzero(np.diff(heights, prepend=-1))
        x, y = np.r_[times[0], times[steps], times[-1]], row + 0.44 - np.r_[0, heights[steps], 0]
        area = {"type": "scatter", "mode": "lines", "fill": "toself", "line": {"width": 0, "shape": "hv"}}
        traces.append(area | {"x": x, "y": y, "fillcolor": theme.layer_colour(position), "hoverinfo": "skip"})
    together = np.count_nonzero(working, axis=0).max(initial=0)
    instant = format_ns((to_ns - from_ns) / _BINS)
    figure = theme.figure(
        f"Up to {together:,} of {plural(len(names), 'layer')} work within the same {instant}",
        traces,
        height=len(names) * _ROW_PX + _AXIS_PX + 8,
        xaxis=theme.time_axis(from_ns, to_ns) | {"title": {"text": "time"}},
        yaxis=_rows(names),
        showlegend=False,
    )
    return _with_mark(figure, layer)
