"""What the pictures of memory share: spans as boxes or as bins, a series as stairs, and figures in two steps.

Such a figure is a blank, which has every style and sentence, and the arrays that `filled` puts into it. The page makes
those arrays anew at each zoom, in `explorer/screens/memory/spans.js`. A test holds the two equal.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pimviz.analysis.occupancy.spans import Range, Spans
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.units import format_bytes

Arrays = dict[str, Any]
"""By a trace's `uid`, an annotation's `name` or an axis, the attributes to set; and perhaps the `height`.

An annotation's `values` fill the slots of its `text`.
"""

MOST_BOXES = 1500
COLUMNS, ROWS = 320, 200
PALE = 0.34
LEFT, RIGHT = 72, 14
"""Margins in pixels. They are fixed, so that pictures of one memory line up."""
HEX = "#06X"

_STAIRS = 800
_SIDE = {"automargin": False, "ticklabelstandoff": 3}
_ON_DEEP = ("crossbar", "memory", "muted")


def filled(blank: Spec, arrays: Arrays) -> Spec:
    """The figure. A trace with a `uid`, or an annotation with a `name`, is left out unless it gets arrays."""

    def fill(parts: Sequence[Spec], key: str) -> list[Spec]:
        return [
            _with(part, arrays.get(part.get(key, ""), {})) for part in parts if key not in part or part[key] in arrays
        ]

    layout = blank["layout"] | {"height": arrays.get("height", blank["layout"]["height"])}
    layout |= {name: part | arrays[name] for name, part in layout.items() if "axis" in name and name in arrays}
    return {"data": fill(blank["data"], "uid"), "layout": layout | {"annotations": fill(layout["annotations"], "name")}}


def _with(part: Spec, changes: Spec) -> Spec:
    text = {"text": part["text"].format(*changes["values"])} if "values" in changes else {}
    return part | {name: value for name, value in changes.items() if name != "values"} | text


def box_trace(uid: str, colour: str, pale: bool = False, **more: Any) -> Spec:
    """Boxes in a colour of the theme, each with its name where that fits."""
    ink = "text" if pale else "on-deep" if colour in _ON_DEEP else "on-bright"
    return {
        "uid": uid,
        "type": "bar",
        "orientation": "h",
        "marker": {"color": COLOURS[colour], "opacity": PALE if pale else 1, "line": {"width": 0}},
        "textposition": "inside",
        "insidetextanchor": "start",
        "textangle": 0,
        "textfont": {"family": theme.MONOSPACE, "size": 10, "color": COLOURS[ink]},
        "showlegend": False,
        **more,
    }


def bin_trace(colours: Sequence[str], **more: Any) -> Spec:
    """A heat map in which 0 is clear, and `n` has the `n`-th of these colours."""
    shades = [theme.tint("paper", 0), *colours]
    scale = [[(at + edge) / len(shades), shade] for at, shade in enumerate(shades) for edge in (0, 1)]
    style = {"colorscale": scale, "zmin": -0.5, "zmax": len(shades) - 0.5, "showscale": False}
    return {"uid": "bins", "type": "heatmap", **style, "hoverinfo": "skip", **more}


def line_trace(uid: str, colour: str = "text", width: float = 1, dash: str = "solid", **more: Any) -> Spec:
    line = {"color": COLOURS[colour], "width": width, "dash": dash}
    return {
        "uid": uid,
        "type": "scatter",
        "mode": "lines",
        "line": line,
        "hoverinfo": "skip",
        "showlegend": False,
        **more,
    }


def legend_entry(name: str, colour: str) -> Spec:
    """A sample of a colour of the theme, or of "hatch"."""
    marker = theme.HATCH if colour == "hatch" else {"color": COLOURS[colour]}
    return {"type": "bar", "x": [None], "y": [None], "name": name, "marker": marker, "hoverinfo": "skip"}


def hatched(times: Range, low: Any, high: Any, **more: Any) -> Spec:
    """Addresses that are a fault, behind what touches them."""
    return theme.boxes(*times, low, high, theme.HATCH) | {"opacity": 0.5, **more}


def capacity_marks(capacity: int | None, top: float, axis: str = "y") -> tuple[list[Spec], list[Spec]]:
    """A dashed line as a shape, and its label; or the label alone, with an arrow, if it is above the `top`."""
    if capacity is None:
        return [], []
    label = {"xref": "paper", "x": 1, "xanchor": "right", "yanchor": "bottom", "showarrow": False}
    label |= {
        "text": f"capacity {format_bytes(capacity)}",
        "font": {"color": COLOURS["muted"]},
        "bgcolor": COLOURS["paper"],
    }
    if capacity > top:
        return [], [label | {"yref": f"{axis} domain", "y": 1, "yanchor": "top", "text": f"{label['text']} ↑"}]
    line = {"color": COLOURS["muted"], "width": 1, "dash": "8px,6px"}
    rule = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "yref": axis, "y0": capacity, "y1": capacity}
    return [rule | {"line": line}], [label | {"yref": axis, "y": capacity}]


def byte_axis(top: float, room: float) -> Spec:
    """From 0 to `room` times the `top`, with ticks such as "32 KiB"."""
    step = binary_step((0, top), 3)
    ticks = list(range(step, int(top) + 1, step))
    return {"range": [0, top * room], "tickvals": ticks, "ticktext": [*map(format_bytes, ticks)], **_SIDE}


def address_axis(title: str) -> Spec:
    font = {"family": theme.MONOSPACE, "size": 10}
    return {
        "title": {"text": title, "standoff": 6},
        "tickformat": HEX,
        "tick0": 0,
        "tickfont": font,
        **_SIDE,
    }


def binary_step(shown: Range, most: float) -> int:
    """The least power of two that cuts the range into at most `most` parts."""
    return 1 << max(0, math.ceil(math.log2((shown[1] - shown[0]) / most)))


def boxes(spans: Spans, ids: np.ndarray, times: Range, addresses: Range, names: Sequence[str] | None = None) -> Spec:
    """Those spans as bars, cut to the picture and a pixel apart. Only those that may have the room get their name."""
    (left, right), (low, high) = _cut(spans, ids, times, addresses)
    across, up = (right - left) / (times[1] - times[0]), (high - low) / (addresses[1] - addresses[0])
    width = right - left - np.where(across > 0.006, (times[1] - times[0]) / 700, 0)
    height = high - low - np.where(up > 0.01, (addresses[1] - addresses[0]) / 400, 0)
    bars = {"base": left, "x": np.maximum(width, (times[1] - times[0]) / 2000), "y": low + height / 2, "width": height}
    if names is None:
        return bars
    return bars | {
        "text": [name if fits else "" for name, fits in zip(names, (across > 0.03) & (up > 0.022), strict=True)]
    }


def outlines(spans: Spans, ids: np.ndarray, times: Range, addresses: Range) -> Spec:
    """A closed line around each."""
    (left, right), (low, high) = _cut(spans, ids, times, addresses)
    gap = np.full(len(ids), np.nan)
    x, y = [left, right, right, left, left, gap], [low, low, high, high, low, gap]
    return {"x": np.stack(x, axis=1).ravel(), "y": np.stack(y, axis=1).ravel()}


def _cut(spans: Spans, ids: np.ndarray, times: Range, addresses: Range) -> tuple[np.ndarray, np.ndarray]:
    across = np.clip(np.array([spans.start[ids], spans.end[ids]], float), *times)
    return across, np.clip(np.array([spans.low[ids], spans.high[ids]], float), *addresses)


def bins(
    spans: Spans, ids: np.ndarray, kinds: np.ndarray, ranks: Sequence[int], times: Range, addresses: Range
) -> Spec:
    """Each bin holds 1 + the kind of highest rank that touches it, and among those the kind with the most spans."""
    left, right = _bin_range(spans.start[ids], spans.end[ids], times, COLUMNS)
    low, high = _bin_range(spans.low[ids], spans.high[ids], addresses, ROWS)
    best, z = np.zeros((ROWS, COLUMNS), np.int64), np.zeros((ROWS, COLUMNS), np.uint8)
    for kind in np.unique(kinds[ids]).tolist():
        own, corners = kinds[ids] == kind, np.zeros((ROWS + 1) * (COLUMNS + 1), np.int64)
        for row, column, sign in ((low, left, 1), (low, right, -1), (high, left, -1), (high, right, 1)):
            corners += sign * np.bincount(row[own] * (COLUMNS + 1) + column[own], minlength=len(corners))
        counts = corners.reshape(ROWS + 1, -1).cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
        score = np.where(counts > 0, counts + (ranks[kind] << 28), 0)
        z[score > best], best = kind + 1, np.maximum(best, score)
    dx, dy = (times[1] - times[0]) / COLUMNS, (addresses[1] - addresses[0]) / ROWS
    return {"z": z, "x0": times[0] + dx / 2, "dx": dx, "y0": addresses[0] + dy / 2, "dy": dy}


def _bin_range(start: np.ndarray, end: np.ndarray, shown: Range, count: int) -> tuple[np.ndarray, np.ndarray]:
    scale = count / (shown[1] - shown[0])
    first = np.clip(np.floor((start - shown[0]) * scale), 0, count - 1)
    return first.astype(np.int64), np.clip(np.ceil((end - shown[0]) * scale), first + 1, count).astype(np.int64)


def stairs(starts: np.ndarray, values: np.ndarray, times: Range) -> Spec:
    """A series in which each value holds from its start on. Where values share a pixel, the greatest shows."""
    first, end = np.searchsorted(starts, times[0], "right"), np.searchsorted(starts, times[1])
    x = np.concatenate([[times[0]], starts[first:end]])
    y = np.concatenate([values[first - 1 : first] if first else [0], values[first:end]])
    if len(x) > _STAIRS:
        width = (times[1] - times[0]) / _STAIRS
        column = np.minimum((x - times[0]) / width, _STAIRS - 1).astype(np.int64)
        most = y[np.maximum(np.searchsorted(column, np.arange(_STAIRS)) - 1, 0)]
        np.maximum.at(most, column, y)
        x, y = times[0] + width * np.arange(_STAIRS), most
    return {"x": np.append(x, times[1]), "y": np.append(y, y[-1])}


def pointer_label(at: float, times: Range, values: Sequence[str]) -> Spec:
    """An annotation beside a vertical line, on the side that has more room."""
    leftwards = at > (times[0] + times[1]) / 2
    return {"x": at, "xanchor": "right" if leftwards else "left", "xshift": -4 if leftwards else 4, "values": values}


def hover_template(sentence: str, first: int = 0) -> str:
    """A plotly template for a sentence whose slots are the `customdata` from position `first` on."""
    slots: Mapping[int, str] = {at: f"%{{customdata[{first + at}]}}" for at in range(10)}
    return sentence.format(*slots.values()).replace("\n", "<br>") + "<extra></extra>"


def hexadecimal(address: int) -> str:
    return f"{'-' if address < 0 else ''}0x{abs(address):04X}"
