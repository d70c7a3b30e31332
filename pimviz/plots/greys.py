"""Keeping the colours of a legend apart when a figure is printed in grey.

Patterns alone cannot do it: a heat map takes none, and many marks are smaller than one. So each colour keeps its hue,
and is made lighter or darker.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from pimviz.plots import paper_bars
from pimviz.plots.theme import Spec

Rgb = tuple[int, ...]

MOST_GREYS = 6
"""So many fills can be told apart by their greys alone."""

_LUMA = np.array([0.299, 0.587, 0.114])
_DARKEST, _LIGHTEST = 30, 195
"""The greys that inks are spread over, out of 255."""
_BACKGROUND = 210
"""A colour that is lighter than this is a background, such as padding, and stays as it is."""
_STEP = 40
_HEX = re.compile(r"#[0-9a-fA-F]{6}")
_RGBA = re.compile(r"rgba\((\d+),(\d+),(\d+),([\d.]+)\)")


def apart_in_grey(traces: list[Spec]) -> list[Spec]:
    """The traces with the fills of their legend spread over the greys, and with patterns if those are plain bars."""
    keys = [trace for trace in traces if _is_key(trace)]
    fills = sorted(dict.fromkeys(map(_fill, keys)), key=lambda fill: _LUMA @ _on_paper(fill))
    if len(fills) < 2:
        return traces
    greys = _spread(np.array([_LUMA @ _on_paper(fill) for fill in fills]))
    inks = {fill: _as_grey_as(_on_paper(fill), grey) for fill, grey in zip(fills, greys, strict=True)}
    exchanged = [_exchanged(trace, inks) for trace in traces]
    if all(key["type"] == "bar" and "base" in key for key in keys):  # Others only stand for marks of other traces.
        for old, new in zip(traces, exchanged, strict=True):
            if _is_key(old):
                position = [_fill(key) for key in keys].index(_fill(old))
                new["marker"] |= paper_bars.marker(position, _fill(new))
    return exchanged


def _fill(trace: Spec) -> Any:
    marker = trace.get("marker", {})
    return marker.get("color") if trace["type"] == "bar" or marker.get("symbol") == "square" else trace.get("fillcolor")


def _is_key(trace: Spec) -> bool:
    """Whether the legend shows the trace by nothing but a fill, which is not a background."""
    is_listed = "name" in trace and trace.get("showlegend", True) and trace.get("visible", True)
    is_plain = "fillpattern" not in trace and "pattern" not in trace.get("marker", {})
    return bool(is_listed and is_plain and _parsed(_fill(trace)) and _LUMA @ _on_paper(_fill(trace)) < _BACKGROUND)


def _parsed(colour: Any) -> tuple[Rgb, float] | None:
    """A colour as the theme writes it, and its opacity."""
    if isinstance(colour, str) and _HEX.fullmatch(colour):
        return tuple(bytes.fromhex(colour[1:])), 1
    found = _RGBA.fullmatch(colour) if isinstance(colour, str) else None
    return (tuple(map(int, found.groups()[:3])), float(found[4])) if found else None


def _on_paper(colour: str) -> np.ndarray:
    rgb, opacity = _parsed(colour) or ((), 0)
    return 255 - (255 - np.array(rgb)) * opacity


def _spread(greys: np.ndarray) -> np.ndarray:
    """Ascending greys, moved little more than it takes to part them by a step, or by as much as there is room for."""
    steps = np.arange(len(greys)) * min(_STEP, (_LIGHTEST - _DARKEST) / (len(greys) - 1))
    rest = greys - steps
    rising = (np.maximum.accumulate(rest) + np.minimum.accumulate(rest[::-1])[::-1]) / 2
    return steps + rising.clip(_DARKEST, _LIGHTEST - steps[-1])


def _as_grey_as(rgb: np.ndarray, grey: float) -> Rgb:
    """The colour mixed with black or with white."""
    own = _LUMA @ rgb
    mixed = rgb * grey / own if grey < own else 255 - (255 - rgb) * (255 - grey) / (255 - own)
    return tuple(round(part) for part in mixed)


def _exchanged(value: Any, inks: dict[str, Rgb], key: str = "") -> Any:
    """With each fill, and each tint of one, in its ink. Type keeps its colour."""
    if isinstance(value, dict):
        return {name: item if name.endswith("font") else _exchanged(item, inks, name) for name, item in value.items()}
    if "color" not in key:
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return [_exchanged(item, inks, key) for item in value]
    if not (colour := _parsed(value)):
        return value
    if value in inks:
        return f"#{bytes(inks[value]).hex()}"
    ink = inks.get(f"#{bytes(colour[0]).hex()}")
    return "rgba({},{},{},{:g})".format(*ink, colour[1]) if ink else value
