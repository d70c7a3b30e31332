"""Expected against actual values, as heat maps, and a network's wrong elements by layer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.execution import first_divergence, verify
from pimviz.core.execution.data import Inputs
from pimviz.core.execution.elements import index_of
from pimviz.core.execution.grids import Grid
from pimviz.core.execution.mismatch import Mismatch, comparison_of
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError

PICKED = "picked"
"""The name of the shapes that mark the element."""

_SIGNED = [[0.0, COLOURS["other-4"]], [0.5, COLOURS["fill"]], [1.0, COLOURS["crossbar"]]]
_MOST_HATCHED_RUNS = 200
_MOST_LINED_BINS = 40
_TICKS = 4
_MOST_LEVEL_NAMES = 8
_MARGIN = {"l": 8, "r": 8, "t": 20, "b": 50}
_TITLE_HEIGHT = 26


@theme.picture
def divergence(source: Any, inputs: Inputs = None, *, shades: int | None = None) -> Spec:
    """What was expected, what the chip gives, and where they differ.

    `source` is a result of `first_divergence` or `trace_output`, or a dump or a compiled network to run with `inputs`.
    With `shades`, values are rounded to that many, so that the figure gives no exact value away.
    """
    found = source if isinstance(source, Mismatch | None) else first_divergence(source, inputs)
    if found is None:
        return theme.figure("No values differ", [], xaxis={"visible": False}, yaxis={"visible": False}, height=140)
    if not found.actual_values.size:
        raise PimvizError("there are no elements to draw")
    grid, comparison = Grid.of(found.actual_values.shape), comparison_of(found)
    sides = dict(zip(comparison.sides, (found.expected_values, found.actual_values), strict=True))
    means = {title: grid.means(values) for title, values in sides.items()}
    scale = _scale(list(means.values()))
    titles = [*means, *["wrong elements"] * bool(found.wrong)]
    axes = [(f"x{number}", f"y{number}") for number in ("", 2, 3)[: len(titles)]]
    is_fine = max(grid.bins) > _MOST_LINED_BINS
    place = "[%{y}, %{x}]" if grid.split else "[%{x}]"
    place = f"{grid.bin_rows}×{grid.bin_columns} elements from {place}" if grid.is_binned else place

    def heat_map(number: int, z: np.ndarray, hover: str | None, **rest: Any) -> Spec:
        shown = {"hoverinfo": "skip"} if hover is None else {"hovertemplate": f"{place}<br>{hover}<extra></extra>"}
        gaps = {
            "xgap": int(grid.bins[1] <= _MOST_LINED_BINS),
            "ygap": int(grid.bins[0] <= _MOST_LINED_BINS // (4 if grid.wide else 2)),
        }
        where = {"xaxis": axes[number][0], "yaxis": axes[number][1]}
        return {"type": "heatmap", "z": z, "name": titles[number], **where, **gaps, **shown, **rest}

    value = f"{'mean ' * grid.is_binned}%{{z:.6g}}" if shades is None else "about %{z:.2g}"
    data = [
        heat_map(number, _rounded(z, scale, shades), f"{title}: {value}", coloraxis="coloraxis")
        for number, (title, z) in enumerate(means.items())
    ]
    if found.wrong:
        counts = grid.counts(comparison.wrong)
        runs = _runs(counts > 0)
        # Hatching cannot be made out in a few marks of a pixel or two.
        is_hatched = not is_fine or (len(runs[0]) <= _MOST_HATCHED_RUNS and (counts > 0).mean() > 0.2)
        colours = [[0, COLOURS["fill"]], [1, COLOURS["fault-pale" if is_hatched else "fault"]]]
        data.append(heat_map(len(means), counts, "%{z} wrong", zmin=0, zmax=1, colorscale=colours, showscale=False))
        if is_hatched:
            hatch = theme.boxes(*runs, theme.HATCH | {"line": {"width": 0}})
            data.append(hatch | {"xaxis": axes[-1][0], "yaxis": axes[-1][1], "name": "wrong"})
    grey = {"colorscale": [[0, COLOURS["waiting"]], [1, COLOURS["waiting"]]], "showscale": False}
    for number, z in enumerate(means.values()):
        if (missing := np.isnan(z)).any():
            data[number]["hoverongaps"] = False
            data.append(heat_map(number, np.where(missing, 1, np.nan), "not a number", hoverongaps=False, **grey))
            titles[number] += " (grey: NaN)"

    row, column = grid.bin_of(int(np.ravel_multi_index(found.index, grid.shape)) if found.index else 0)
    shapes = [theme.outline(column - 0.5, column + 0.5, row - 0.5, row + 0.5, pair) | {"name": PICKED} for pair in axes]
    headline = found.headline  # type: ignore[attr-defined]
    return theme.figure(headline, data, coloraxis=scale, shapes=shapes, **_frames(grid, titles, axes))


def _scale(maps: Sequence[np.ndarray]) -> Spec:
    """One scale for both maps, with a hue for each sign."""
    finite = np.concatenate([each[np.isfinite(each)] for each in maps])
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    ends = (-max(-low, high), max(-low, high)) if low < 0 < high else (low, high if high > low else low + 1)
    bar = {
        "orientation": "h",
        **{"x": 0, "xanchor": "left", "y": 0, "yanchor": "bottom", "yref": "container", "xpad": 0, "ypad": 2},
        **{"thickness": 8, "len": 160, "lenmode": "pixels", "outlinewidth": 0, "nticks": 5},
        "tickfont": {"size": 10, "color": COLOURS["muted"]},
    }
    return {"cmin": ends[0], "cmax": ends[1], "colorscale": _SIGNED if low < 0 < high else theme.SCALE, "colorbar": bar}


def _rounded(values: np.ndarray, scale: Spec, shades: int | None) -> np.ndarray:
    if shades is not None:
        step = (scale["cmax"] - scale["cmin"]) / max(shades - 1, 1)
        values = scale["cmin"] + np.round((values - scale["cmin"]) / step) * step
    with np.errstate(over="ignore"):
        return values.astype(np.float32)


def _runs(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The corners of each run of chosen bins in a row."""
    steps = np.diff(chosen.astype(np.int8), prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    return starts - 0.5, ends - 0.5, rows - 0.5, rows + 0.5


def _axis(shape: Sequence[int], per_bin: int, bins: int) -> Spec:
    """It counts bins, and is labelled with the index of each one's first element."""
    outer = next((size for size in shape if size > 1), 1)
    marked = np.arange(bins) * per_bin
    if bins > 2 * _TICKS:  # At round values of the outermost index.
        step = next(each for power in range(20) for m in (1, 2, 5) if (each := m * 10**power) * _TICKS >= outer)
        marked = np.arange(0, outer, step) * (math.prod(shape) // outer)
    names = {str(number): ", ".join(map(str, index_of(number * per_bin, shape))) for number in range(bins)}
    text = [", ".join(map(str, index_of(position, shape))) for position in marked.tolist()]
    labels = {"tickvals": marked // per_bin, "ticktext": text, "labelalias": names, "hoverformat": "d", "tickangle": 0}
    return {"range": [-0.5, bins - 0.5], "showline": False, "ticks": "", "ticklabelstandoff": 3, **labels}


def _frames(grid: Grid, titles: Sequence[str], axes: Sequence[tuple[str, str]]) -> Spec:
    """The maps above each other if they are wide, or else side by side."""
    (down, across), count = grid.bins, len(titles)
    x = _axis(grid.shape[grid.split :], grid.bin_columns, across)
    y = _axis(grid.shape[: grid.split], grid.bin_rows, down) | {"range": [down - 0.5, -0.5]}
    tall = min(max(down * 24, 30), (72 if count > 1 else 144) if grid.wide else 180) if down <= 72 else max(down, 200)
    inner = count * (tall + _TITLE_HEIGHT) - _TITLE_HEIGHT if grid.wide else tall
    layout: Spec = {"height": inner + _MARGIN["t"] + _MARGIN["b"] + 8, "margin": _MARGIN, "annotations": []}
    for number, (title, (own_x, own_y)) in enumerate(zip(titles, axes, strict=True)):
        top, left = 1 - number * (tall + _TITLE_HEIGHT) / inner, number * 1.025 / max(count, 2)
        wide, high = [left, min(left + 1.025 / max(count, 2) - 0.025, 1)], [max(top - tall / inner, 0), top]
        domains = ([0, 1], high) if grid.wide else (wide, [0, 1])
        labelled = (number == count - 1, True) if grid.wide else (True, number == 0)
        for axis, name, other, domain, has in zip(
            (x, y), (own_x, own_y), (own_y, own_x), domains, labelled, strict=True
        ):
            layout[f"{name[0]}axis{name[1:]}"] = axis | {"domain": domain, "anchor": other, "showticklabels": has}
        corner = {"xref": f"{own_x} domain", "yref": f"{own_y} domain", "x": 0, "y": 1}
        layout["annotations"].append(
            {"text": title, "showarrow": False, "xanchor": "left", "yanchor": "bottom", **corner}
        )
    foot = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "top", "yshift": -22}
    font = {"size": 10, "color": COLOURS["muted"]}
    layout["annotations"].append(
        {"text": _dimensions(grid), "showarrow": False, "font": font, "align": "right", **foot}
    )
    return layout


def _dimensions(grid: Grid) -> str:
    spans = {"rows": range(grid.split), "columns": range(grid.split, len(grid.shape))}
    named = {
        side: f"dim {dims[0]}" if len(dims) == 1 else f"dims {dims[0]}–{dims[-1]}"
        for side, dims in spans.items()
        if dims
    }
    means = f"<br>each mark is the mean of {grid.bin_rows}×{grid.bin_columns}" * grid.is_binned
    return ", ".join(f"{side} {text}" for side, text in named.items()) + means


@theme.picture
def wrong_layers(source: Any, inputs: Inputs = None, *, layer: str | None = None) -> Spec:
    """The share of each layer's elements that is wrong, in the network's order. `layer` is outlined.

    `source` is the frame of `verify`, or a compiled network to run with `inputs`.
    """
    frame = source if isinstance(source, pd.DataFrame) else verify(source, inputs)
    names, wrong, elements = list(frame["layer"]), frame["wrong"].to_numpy(), frame["elements"].to_numpy()
    positions, is_wrong, is_crowded = np.arange(len(frame)), wrong > 0, len(frame) > _MOST_LEVEL_NAMES
    hover = [
        f"<b>{theme.text(name)}</b><br>{count:,} of {size:,} elements wrong<br>"
        + (f"largest error {error:.3g}" if error == error else "some elements are never given")
        for name, count, size, error in zip(names, wrong, elements, frame["max_error"], strict=True)
    ]
    bar = {"type": "bar", "width": 0.8, "showlegend": False}
    picks = {"customdata": names, "meta": theme.selects("layer", element=None), "hovertext": hover, "hoverinfo": "text"}
    # Even one wrong element in a million must be seen.
    shares = np.maximum(wrong / np.maximum(elements, 1), 0.03)[is_wrong]
    data = [
        bar | picks | {"x": positions, "y": np.ones(len(frame)), "marker": {"color": COLOURS["band"]}},
        bar | {"x": positions[is_wrong], "y": shares, "marker": theme.HATCH, "hoverinfo": "skip"},
        {
            **{"type": "scatter", "mode": "text", "x": positions, "y": np.full(len(frame), 1.06), "hoverinfo": "skip"},
            "text": [_short(count, is_crowded) if count else "✓" for count in wrong.tolist()],
            "textposition": "top center",
            "cliponaxis": False,
            "textfont": {"size": 10, "color": [COLOURS["fault" if each else "muted"] for each in is_wrong]},
            "showlegend": False,
        },
    ]
    labels = [theme.text(name if len(name) <= 18 else f"…{name[-17:]}") for name in names]
    at = names.index(layer) if layer in names else None
    return theme.figure(
        frame.attrs.get("headline", "Wrong elements by layer"),
        data,
        height=190 if is_crowded else 120,
        xaxis={"range": [-0.5, len(frame) - 0.5], "tickvals": positions, "ticktext": labels, "ticks": ""},
        yaxis={"range": [0, 1.36], "tickvals": [0, 0.5, 1], "tickformat": ".0%", "title": {"text": "wrong"}},
        shapes=[] if at is None else [theme.outline(at - 0.4, at + 0.4, 0, 1)],
    )


def _short(count: int, is_crowded: bool) -> str:
    return (
        f"{count:,}"
        if count < (1000 if is_crowded else 100_000)
        else f"{count / 1e3:.0f}k"
        if count < 1e6
        else f"{count / 1e6:.1f}M"
    )
