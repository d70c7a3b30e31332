"""A sweep: its Pareto front, its results by parameter, and the ranking of the parameters."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import short_key, value_text
from pimviz.analysis.sweeps.results import on_front, per_output, swept_keys
from pimviz.analysis.sweeps.sentences import (
    MEASURES,
    change_text,
    doubt,
    point_labels,
    ranking_summary,
    sweep_summary,
    varied_keys,
)
from pimviz.core.isa.chip import full_key
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import format_ns, format_pj

_FORMATS = {"latency": format_ns, "energy": format_pj}
_PJ_PER_J = 1e12
_BINS = (120, 80)
"""Points off the front that fall in one cell of this grid are one mark."""
_MOST_LABELLED = (6, 12)
_RANK_PIXELS = 26


def one_program(frame: pd.DataFrame, program: str | None) -> pd.DataFrame:
    if "program" not in frame or frame.empty:
        raise PimvizError("give a frame of `sweep` or `sensitivity` that has rows")
    names = frame["program"].unique().tolist()
    if program is not None and program not in names:
        raise PimvizError(f"the frame has no program {quote(program)}; it has {', '.join(map(quote, names))}")
    return frame[frame["program"] == (names[0] if program is None else program)]


def _axis_title(frame: pd.DataFrame, measure: str) -> Spec:
    if measure not in MEASURES:
        raise PimvizError(f"there is no measure {quote(measure)}; there are {', '.join(MEASURES)}")
    return {"text": measure + (", for one output" if (frame["outputs"] > 1).any() else "")}


def _unit_axis(frame: pd.DataFrame, measure: str) -> Spec:
    suffix = "s" if measure == "latency" else "J"
    return {"title": _axis_title(frame, measure), "exponentformat": "SI", "minexponent": 0, "ticksuffix": suffix}


def _hovers(frame: pd.DataFrame) -> list[str]:
    rows = zip(point_labels(frame), *per_output(frame), frame["status"], strict=True)
    return [
        f"<b>{theme.text(label)}</b><br>{status if np.isnan(time) else f'{time:,.0f} ns, {energy:,.0f} pJ'}"
        for label, time, energy, status in rows
    ]


def latency_span(frame: pd.DataFrame, own: Sequence[float] | None = None) -> tuple[float, float]:
    """The latencies that `pareto` shows when it is not zoomed."""
    times = np.append(per_output(frame)[0], own[0] if own else np.nan)
    low, high = (np.nanmin(times), np.nanmax(times)) if np.isfinite(times).any() else (0, 1)
    room = 0.06 * ((high - low) or high or 1)
    return max(0.0, float(low - room)), float(high + room)


def ring(time_ns: float, energy_pj: float, colour: str = "text") -> Spec:
    """The trace that marks one point of `pareto`."""
    marker = {"symbol": "circle-open", "size": 17, "color": COLOURS[colour], "line": {"width": 1.5}}
    place = {"x": [time_ns / theme.NS_PER_S], "y": [energy_pj / _PJ_PER_J]}
    return {"type": "scatter", "mode": "markers", **place, "marker": marker, "hoverinfo": "skip", "showlegend": False}


@theme.picture
def pareto(
    frame: pd.DataFrame,
    program: str | None = None,
    *,
    own: Sequence[float] | None = None,
    window: Sequence[float] | None = None,
    point: str | None = None,
    marked: str | None = None,
) -> Spec:
    """Latency against energy, with the Pareto front, for one `program` of a sweep: by default the first.

    `own` is the ns and pJ of the chip as it is, and `window` the latencies to show. `point` and `marked` are points
    to ring, named as in "rob_size=4, adc_count=8".
    """
    frame = one_program(frame, program)
    (time, energy), front = per_output(frame), on_front(frame)
    labels, hovers = np.array(point_labels(frame), object), np.array(_hovers(frame), object)
    low, high = window or latency_span(frame, own)
    rest = np.flatnonzero(~front & (time >= low) & (time <= high))
    if len(rest):
        across = (time[rest] - low) / (high - low) * _BINS[0]
        up = (energy[rest] - energy[rest].min()) / (np.ptp(energy[rest]) or 1) * _BINS[1]
        cells = across.astype(int) * (_BINS[1] + 1) + up.astype(int) if len(rest) > _BINS[0] else rest
        _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
        rest = rest[firsts]
        hovers[rest] += [f"<br>and {count - 1:,} more close by" if count > 1 else "" for count in counts]
    traces: list[Spec] = [
        {"type": "scatter", "mode": mode, "name": name, "x": time[rows] / theme.NS_PER_S, "y": energy[rows] / _PJ_PER_J}
        | {"line": {"shape": "hv", "color": COLOURS[colour], "width": 1.5}, "marker": {"size": 8, "opacity": opacity}}
        | {"hovertext": list(hovers[rows]), "hoverinfo": "text", "customdata": list(labels[rows])}
        | {"meta": theme.selects("point")}
        for name, rows, mode, colour, opacity in (
            ("other points", rest, "markers", "muted", 0.55),
            ("Pareto front", np.flatnonzero(front)[time[front].argsort()], "lines+markers", "crossbar", 1),
        )
    ]
    if own:
        diamond = {"symbol": "diamond-open", "size": 12, "color": COLOURS["text"]}
        traces.append(ring(own[0], own[1]) | {"marker": diamond, "name": "the chip as it is", "showlegend": True})
    for label, colour in ((marked, "transfer"), (point, "text")):
        traces += [ring(time[row], energy[row], colour) for row in np.flatnonzero(labels == label)[:1]]
    return theme.figure(
        sweep_summary(frame, own[0] if own else np.nan)[0],
        traces,
        height=330,
        showlegend=True,
        xaxis=_unit_axis(frame, "latency") | theme.time_axis(low, high),
        yaxis=_unit_axis(frame, "energy") | {"showgrid": True},
    )


def ordered_values(column: pd.Series) -> list[Any]:
    """A key's distinct values, rising where they can be compared."""
    values = list(dict.fromkeys(column.tolist()))
    try:
        return sorted(values)
    except TypeError:
        return values


@theme.picture
def sweep_parameters(
    frame: pd.DataFrame,
    x: str | None = None,
    y: str | None = None,
    measure: str = "latency",
    program: str | None = None,
    *,
    point: str | None = None,
) -> Spec:
    """The `measure` ("latency" or "energy") by the key `x` as a line, or by `x` and `y` as a heat map.

    With neither, the first two keys that vary are taken. Each mark is the best over the other keys.
    """
    frame = one_program(frame, program)
    axis = _unit_axis(frame, measure)
    columns = {full_key(key): key for key in swept_keys(frame)}
    asked = [full_key(key) for key in (x, y) if key is not None] or [full_key(key) for key in varied_keys(frame)[:2]]
    if not asked or not columns.keys() >= set(asked):
        raise PimvizError(f"the sweep's keys are: {', '.join(columns) or 'none'}")
    keys = [columns[key] for key in dict.fromkeys(asked)]
    ticks = [{value: at for at, value in enumerate(ordered_values(frame[key]))} for key in keys]
    places = tuple(np.array([at[value] for value in frame[key].tolist()]) for key, at in zip(keys, ticks, strict=True))
    amounts, labels = per_output(frame)[measure == "energy"], point_labels(frame)
    best = np.full([len(at) for at in ticks], len(frame))  # For each cell, its best row; or one past the last.
    order = np.argsort(amounts, kind="stable")[::-1]
    best[tuple(place[order] for place in places)] = order
    values, names, hovers = (
        np.array([*column, none], kind)[best.T]
        for column, none, kind in (
            (amounts, np.nan, float),
            (labels, None, object),
            (_hovers(frame), "not run", object),
        )
    )

    axes: list[Spec] = [
        {"title": {"text": short_key(key)}, "type": "category", "range": [-0.5, len(at) - 0.5], "nticks": 12}
        for key, at in zip(keys, ticks, strict=True)
    ]
    texts = [[theme.text(value_text(value)) for value in at] for at in ticks]
    trace = {"x": texts[0], "customdata": names.tolist(), "hovertext": hovers.tolist(), "hoverinfo": "text"}
    trace["meta"] = theme.selects("point")
    scaled = values / (theme.NS_PER_S if measure == "latency" else _PJ_PER_J)
    if len(keys) == 1:
        traces = [
            trace | {"type": "scatter", "y": scaled, "mode": "lines+markers", "line": {"color": COLOURS["crossbar"]}}
        ]
        axes.append(axis | {"rangemode": "tozero", "showgrid": True})
    else:
        bar = {name: value for name, value in axis.items() if name != "title"} | {"thickness": 8, "outlinewidth": 0}
        traces = [trace | {"type": "heatmap", "y": texts[1], "z": scaled, "colorscale": theme.SCALE, "colorbar": bar}]
        traces[0] |= {"xgap": 1, "ygap": 1}
        if all(len(at) <= most for at, most in zip(ticks, _MOST_LABELLED, strict=True)):
            statuses = np.array([*frame["status"], ""], object)[best.T]
            written = np.where(
                np.isnan(values), statuses, np.vectorize(_FORMATS[measure], [object])(np.nan_to_num(values))
            )
            traces[0] |= {"text": written.tolist(), "texttemplate": "%{text}", "textfont": {"size": 10}}
    cell = [place[labels.index(point)] for place in places] if point in labels and len(keys) == 2 else None
    rest = ", the best over the other keys" if set(varied_keys(frame)) - set(keys) else ""
    return theme.figure(
        f"{measure.title()} by {' and '.join(map(short_key, keys))}{rest}",
        traces,
        height=330,
        showlegend=False,
        xaxis=axes[0],
        yaxis=axes[1],
        shapes=[theme.outline(cell[0] - 0.5, cell[0] + 0.5, cell[1] - 0.5, cell[1] + 0.5)] if cell else [],
    )


@theme.picture
def sensitivity(ranked: pd.DataFrame, program: str | None = None, *, most: int | None = None) -> Spec:
    """What halving and doubling each parameter does to latency and energy, from a frame of `pimviz.sensitivity`.

    Parameters past the `most` that matter, and those that change nothing, are counted above the legend.
    """
    if "effect" not in ranked:
        raise PimvizError("give a frame of `pimviz.sensitivity`")
    ranked = one_program(ranked, program)
    felt = ranked[ranked["effect"] > 0]
    shown = felt.iloc[:most]
    keys = list(shown["key"])
    names, traces = [short_key(key) for key in keys], []
    doubts = zip(names, map(doubt, keys, shown["cause"]), strict=True)
    axes: Spec = {}
    for number, measure in zip(("", "2"), MEASURES, strict=True):
        for way, colour in (("halved", "pale"), ("doubled", "crossbar")):
            changes = shown[f"{measure}_{way}"].to_numpy()
            steps = zip(names, shown["value"], shown[way], changes, shown["cause"], strict=True)
            hovers = [
                f"{name} from {value_text(old)} to {value_text(new)}: {measure} {change_text(change)}"
                + "".join(f"<br>{theme.text(line)}" for line in textwrap.wrap(cause, 70, max_lines=5))
                for name, old, new, change, cause in steps
            ]
            traces.append(
                {"type": "bar", "orientation": "h", "x": changes, "y": names, "xaxis": f"x{number}", "name": way}
                | {"legendgroup": way, "showlegend": not number, "marker": {"color": COLOURS[colour]}}
                | {"text": [change_text(change) if change else "" for change in changes], "textposition": "outside"}
                | {"constraintext": "none", "textfont": {"size": 10, "color": COLOURS["muted"]}, "hoverinfo": "text"}
                | {"hovertext": hovers, "customdata": keys, "meta": theme.selects(), "cliponaxis": False}
            )
        both = np.nan_to_num(shown[[f"{measure}_halved", f"{measure}_doubled"]].to_numpy())
        low, high = both.min(initial=0), both.max(initial=0)
        room = 0.8 * ((high - low) or 1)
        axes[f"xaxis{number}"] = {"title": {"text": f"change in {measure}"}, "range": [low - room, high + room]}
        axes[f"xaxis{number}"] |= {
            "domain": [0.51, 1] if number else [0, 0.49],
            "anchor": "y",
            "ticks": "",
            "showticklabels": False,
        }
        axes[f"xaxis{number}"] |= {"zeroline": True, "zerolinecolor": COLOURS["muted"], "zerolinewidth": 1}
    left_out = {"more with less effect": len(felt) - len(shown), "with no effect": len(ranked) - len(felt)}
    counted = ", ".join(f"{count:,} {how}" for how, count in left_out.items() if count)
    return theme.figure(
        ranking_summary(ranked),
        traces,
        height=80 + _RANK_PIXELS * max(3, len(shown)),
        barmode="group",
        bargap=0.15,
        legend={"title": {"text": counted, "side": "top", "font": {"size": 11, "color": COLOURS["muted"]}}},
        yaxis={
            "type": "category",
            "range": [len(names) - 0.5, -0.5],
            "dtick": 1,
            "tickfont": {"color": COLOURS["text"]},
            "labelalias": {name: f"{name}<br><i>{said}</i>" for name, said in doubts if said},
        },
        **axes,
    )
