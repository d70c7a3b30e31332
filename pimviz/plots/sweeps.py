"""A sweep: its Pareto front, its results by parameter, and the ranking of the parameters."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pimviz.analysis.sweeps.grid import short_key, value_text
from pimviz.analysis.sweeps.results import on_front, per_output, swept_keys
from pimviz.core.isa.chip import full_key
from pimviz.plots.theme import COLOURS, SCALE, figure, text
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import format_ns, format_pj, plural

_MEASURES = {"latency": "latency (ns)", "energy": "energy (pJ)"}


def varied_keys(frame: pd.DataFrame) -> list[str]:
    """The keys that tell the points apart, or all of them where none does."""
    keys = swept_keys(frame)
    return [key for key in keys if frame[key].nunique() > 1] or keys


def point_labels(frame: pd.DataFrame, keys: list[str] | None = None) -> list[str]:
    """Such as "rob_size=4, bus_width=32": of these `keys`, or of those that vary."""
    names = {key: short_key(key) for key in keys or varied_keys(frame)}
    parts = [[f"{name}={value_text(value)}" for value in frame[key].tolist()] for key, name in names.items()]
    return [", ".join(labels) for labels in zip(*parts, strict=True)] or ["the chip as it is"] * len(frame)


def _share(ratio: float) -> str:
    return f"{abs(ratio - 1):.0%}" if abs(ratio - 1) >= 0.095 else f"{abs(ratio - 1):.1%}"


def sweep_summary(frame: pd.DataFrame, own_ns: float = np.nan) -> tuple[str, str]:
    """A headline and a line of detail on one program's points. `own_ns` is its time on the chip as it is."""
    time, energy = per_output(frame)
    unfinished = f" {np.isnan(time).sum():,} gave no result." if np.isnan(time).any() else ""
    if np.isnan(time).all():
        return f"None of {plural(len(frame), 'point')} gave a result", next(iter(frame["cause"]), "")
    labels = point_labels(frame)
    fastest, leanest = (int(np.lexsort(order)[0]) for order in ((energy, time), (time, energy)))
    other, other_ns = ("the slowest", np.nanmax(time)) if np.isnan(own_ns) else ("at present", own_ns)
    ratio = time[fastest] / other_ns if other_ns else 1
    against = f"as long as {other}" if ratio == 1 else f"{_share(ratio)} {'less' if ratio < 1 else 'more'} than {other}"
    headline = f"Fastest with {labels[fastest]}: {format_ns(time[fastest])}, {against}"
    if np.nanmax(time) == time[fastest]:
        headline = f"Every point takes {format_ns(time[fastest])}" + ("" if np.isnan(own_ns) else f", {against}")
    lean = "It also takes" if fastest == leanest else f"{labels[leanest]} takes"
    front = f"On the Pareto front: {on_front(frame).sum():,} of {plural(len(frame), 'point')}."
    return headline, f"{lean} the least energy, {format_pj(energy[leanest])}. {front}{unfinished}"


def ranking_summary(ranked: pd.DataFrame) -> str:
    """A headline on one program's ranking: the step that saves most time, or else most energy."""
    for measure in _MEASURES:
        changes = ranked[[f"{measure}_halved", f"{measure}_doubled"]].fillna(0).to_numpy()
        if changes.size and changes.min() < 0:
            row, way = np.unravel_index(changes.argmin(), changes.shape)
            step = f"{('Halving', 'Doubling')[way]} {short_key(ranked['key'].iloc[int(row)])}"
            return f"{step} saves most: {_share(1 + changes.min())} of the {measure}"
    return "No parameter saves time or energy when it is halved or doubled"


def _one_program(frame: pd.DataFrame, program: str | None) -> pd.DataFrame:
    if "program" not in frame or frame.empty:
        raise PimvizError("give a frame of `sweep` or `sensitivity` that has rows")
    names = frame["program"].unique().tolist()
    if program is not None and program not in names:
        raise PimvizError(f"the frame has no program {quote(program)}; it has {', '.join(map(quote, names))}")
    return frame[frame["program"] == (names[0] if program is None else program)]


def _axis_title(frame: pd.DataFrame, measure: str) -> str:
    if measure not in _MEASURES:
        raise PimvizError(f"there is no measure {quote(measure)}; there are {', '.join(_MEASURES)}")
    return _MEASURES[measure] + (", for one output" if (frame["outputs"] > 1).any() else "")


def pareto(frame: pd.DataFrame, program: str | None = None) -> go.Figure:
    """Latency against energy, with the Pareto front, for one `program` of a sweep: by default the first."""
    frame = _one_program(frame, program)
    (time, energy), front = per_output(frame), on_front(frame)
    labels = np.array([text(label) for label in point_labels(frame)], dtype=object)
    titles = {"xaxis_title": _axis_title(frame, "latency"), "yaxis_title": _axis_title(frame, "energy")}
    chart = figure(sweep_summary(frame)[0], showlegend=True, **titles)
    rest = np.flatnonzero(~front & ~np.isnan(time))
    for name, rows, mode, colour in (
        ("other points", rest, "markers", COLOURS["waiting"]),
        ("Pareto front", np.flatnonzero(front)[time[front].argsort()], "lines+markers", COLOURS["crossbar"]),
    ):
        chart.add_scatter(
            x=time[rows],
            y=energy[rows],
            name=name,
            mode=mode,
            line={"shape": "hv", "color": colour},
            marker={"size": 8},
            hovertext=labels[rows],
            hovertemplate="%{hovertext}<br>%{x:,} ns, %{y:,.0f} pJ<extra></extra>",
        )
    return chart.update_xaxes(tickformat=",~r").update_yaxes(tickformat=",~r")


def ordered_values(column: pd.Series) -> list[Any]:
    """A key's distinct values, rising where they can be compared."""
    values = list(dict.fromkeys(column.tolist()))
    try:
        return sorted(values)
    except TypeError:
        return values


def sweep_parameters(
    frame: pd.DataFrame,
    x: str | None = None,
    y: str | None = None,
    measure: str = "latency",
    program: str | None = None,
) -> go.Figure:
    """The `measure` ("latency" or "energy") by the key `x` as a line, or by `x` and `y` as a heat map.

    With neither, the first two keys that vary are taken. Each mark is the best over the other keys.
    """
    frame = _one_program(frame, program)
    title = _axis_title(frame, measure)
    columns = {full_key(key): key for key in swept_keys(frame)}
    asked = [full_key(key) for key in (x, y) if key is not None] or [full_key(key) for key in varied_keys(frame)[:2]]
    if not asked or not columns.keys() >= set(asked):
        raise PimvizError(f"the sweep's keys are: {', '.join(columns) or 'none'}")
    keys = [columns[key] for key in dict.fromkeys(asked)]
    ticks = [ordered_values(frame[key]) for key in keys]
    best = np.full([len(values) for values in ticks], np.nan)
    cells = tuple(
        np.array([values.index(v) for v in frame[key].tolist()]) for key, values in zip(keys, ticks, strict=True)
    )
    np.fmin.at(best, cells, per_output(frame)[measure == "energy"])

    names = [short_key(key) for key in keys]
    rest = ", the best over the other keys" if set(varied_keys(frame)) - set(keys) else ""
    labels = [[text(value_text(value)) for value in values] for values in ticks]
    chart = figure(f"{measure.title()} by {' and '.join(names)}{rest}", xaxis={"title": names[0], "type": "category"})
    if len(keys) == 1:
        chart.add_scatter(x=labels[0], y=best, mode="lines+markers", line={"color": COLOURS["crossbar"]})
        return chart.update_yaxes(title=title, rangemode="tozero", tickformat=",~r")
    hover = f"{names[0]}=%{{x}}, {names[1]}=%{{y}}<br>%{{z:,.0f}}<extra>{title}</extra>"
    chart.add_heatmap(x=labels[0], y=labels[1], z=best.T, colorscale=SCALE, xgap=1, ygap=1, hovertemplate=hover)
    return chart.update_traces(colorbar={"title": title, "tickformat": ",~r"}).update_yaxes(
        title=names[1], type="category"
    )


def sensitivity(ranked: pd.DataFrame, program: str | None = None) -> go.Figure:
    """What halving and doubling each parameter does to latency and energy, from a frame of `pimviz.sensitivity`.

    Parameters that change nothing are counted beside the legend.
    """
    if "effect" not in ranked:
        raise PimvizError("give a frame of `pimviz.sensitivity`")
    ranked = _one_program(ranked, program)
    shown = ranked[ranked["effect"] > 0]
    names = [short_key(key) for key in shown["key"]]
    change = {"tickformat": "+.0%", "zeroline": True, "side": "top"}
    chart = figure(
        ranking_summary(ranked),
        height=220 + 24 * len(shown),
        xaxis=change | {"title": "change in latency", "domain": [0, 0.47]},
        xaxis2=change | {"title": "change in energy", "domain": [0.53, 1], "anchor": "y"},
        yaxis={"autorange": "reversed", "automargin": True},
        legend={"y": 0, "yanchor": "top", "title": f"{len(ranked) - len(shown)} more have no effect."},
        margin_t=120,
    )
    for axis, measure in zip(("x", "x2"), _MEASURES, strict=True):
        for way, colour in (("halved", COLOURS["pale"]), ("doubled", COLOURS["crossbar"])):
            chart.add_bar(
                x=shown[f"{measure}_{way}"],
                y=names,
                xaxis=axis,
                orientation="h",
                name=way,
                legendgroup=way,
                showlegend=axis == "x",
                marker_color=colour,
                hovertemplate=f"%{{y}} {way}: %{{x:+.1%}} {measure}<extra></extra>",
            )
    return chart
