"""The chip's crossbars with what they hold, and one layer's matrix cut into its tiles."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.diff.headline import name_cores
from pimviz.analysis.layers.crossbars import Shape, shape_of
from pimviz.analysis.layers.sentences import crossbars_headline, fine_percent, hardly_read
from pimviz.plots import theme
from pimviz.plots.crossbar_grid import Grid, grid_of
from pimviz.plots.greys import MOST_GREYS
from pimviz.plots.layers import short
from pimviz.plots.paper_bars import legend_height
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.units import plural

MEASURES = {"cells_filled": "cells filled", "time_busy": "time busy"}
DIMMED = 0.18
"""The opacity of the other layers while one is chosen."""

_SIDE = 0.88
_MOST_LABELS = 12


def _area(x: Any, y: Any, width: Any, height: Any, colour: str, name: str | None = None) -> Spec:
    """Rectangles as one path, which draws many times faster than as many bars.

    Neighbours that are as wide as a crossbar become one rectangle, which `_gaps` parts again.
    """
    x, y, width, height = np.broadcast_arrays(x, y, width, height)
    joins = np.isclose(np.diff(x), 1) & (np.diff(y) == 0) & (np.diff(height) == 0) & (width[:-1] == _SIDE)
    first, last = np.append(True, ~joins)[: len(x)], np.append(~joins, True)[: len(x)]
    x, y, width, height = x[first], y[first], (x + width)[last] - x[first], height[first]
    gap = np.full(len(x), np.nan)
    return {
        "type": "scatter",
        "mode": "none",  # A line, even of no width, would be an element for each rectangle.
        "x": np.column_stack([x, x + width, x + width, x, gap]).ravel().astype(np.float32),
        "y": np.column_stack([y, y, y + height, y + height, gap]).ravel().astype(np.float32),
        "fill": "toself",
        "fillcolor": colour,
        "line": {"width": 0, "simplify": False},
        "hoverinfo": "skip",
        **({"showlegend": False} if name is None else {"name": name, "showlegend": True}),
    }


def _gaps(grid: Grid) -> Spec:
    """A strip of paper between each two columns of crossbars."""
    x = grid.corner(np.arange(grid.columns))[0][:, None] + np.arange(1, grid.across)
    return _area(x.ravel() - (1 - _SIDE) / 2, 0, 1 - _SIDE, grid.size[1], COLOURS["paper"])


def _span(first: int, count: Any) -> str:
    return f"from {first:,}" if pd.isna(count) else f"{first:,} to {first + count - 1:,}"


def _hover(tile: Any) -> str:
    place = f"core {tile.core}, crossbar {tile.crossbar}" if tile.core >= 0 else "on a core that is not known"
    lines = [
        f"<b>{theme.text(tile.weight if pd.isna(tile.layer) else tile.layer)}</b>, copy {tile.copy}",
        place,
        f"rows {_span(tile.first_row, tile.rows)}, columns {_span(tile.first_column, tile.columns)}",
        f"cells filled: {'not known' if np.isnan(tile.cells_filled) else fine_percent(tile.cells_filled)}"
        + (f", with {tile.zeros:,} zeros between groups" if pd.notna(tile.zeros) and tile.zeros else ""),
        "time busy: not known"
        if np.isnan(tile.time_busy)
        else f"time busy: {fine_percent(tile.time_busy)}, {tile.busy_ns:,.1f} ns",
    ]
    return "<br>".join(lines if pd.isna(tile.reads) else [*lines, plural(tile.reads, "read")])


def _clicks(crossbars: pd.DataFrame) -> list[list[Any]]:
    pairs = zip(crossbars["core"].tolist(), crossbars["layer"], strict=True)
    return [[core if core >= 0 else None, None if pd.isna(layer) else layer] for core, layer in pairs]


def _checked(crossbars: pd.DataFrame) -> Shape:
    expect(crossbars, pd.DataFrame, "the frame that `crossbars` gives")
    if "shape" not in crossbars.attrs:
        raise PimvizError("expected the frame that `crossbars` gives, with its `attrs`")
    return shape_of(crossbars)


@theme.picture
def crossbar_map(
    crossbars: pd.DataFrame,
    measure: str = "cells_filled",
    layer: str | None = None,
    core: int | None = None,
    x: tuple[float, float] | None = None,
    y: tuple[float, float] | None = None,
) -> Spec:
    """The chip's cores with their crossbars. `layer` and `core` are marked, and `x` and `y` zoom in.

    By "cells_filled" a crossbar is filled as far as its cells are, in its layer's colour; by "time_busy" it is shaded.
    """
    shape = _checked(crossbars)
    if measure not in MEASURES:
        raise PimvizError(f"there is no measure {quote(measure)}; there are {', '.join(MEASURES)}")
    grid, used = grid_of(shape), crossbars[crossbars["core"] >= 0]
    inset = (1 - _SIDE) / 2
    left, top = (place + inset for place in grid.corner(used["core"].to_numpy(), used["crossbar"].to_numpy()))
    is_idle = np.ones((shape.cores, shape.crossbars), bool)
    is_idle[used["core"], used["crossbar"]] = False
    idle_x, idle_y = grid.corner(*np.nonzero(is_idle))
    traces = [_area(idle_x + inset, idle_y + inset, _SIDE, _SIDE, COLOURS["band"], "idle")] if is_idle.any() else []
    if measure == "cells_filled":
        traces += _filled(used, shape, left, top, layer)
    else:
        traces += _shaded(used, left, top, layer)
    traces.append(_gaps(grid))
    if (rare := hardly_read(crossbars)[used.index].to_numpy()).any():
        dots = {
            "x": left[rare] + _SIDE / 2,
            "y": top[rare] + _SIDE / 2,
            "name": "hardly read copy",
            "hoverinfo": "skip",
        }
        marker = {"symbol": "x-thin", "size": 4, "line": {"width": 1, "color": COLOURS["text"]}}
        traces.append({"type": "scatter", "mode": "markers", **dots, "marker": marker})
    cores = np.arange(shape.cores)
    label_x, label_y = grid.corner(cores)
    names = {"text": [f"{'core ' * (grid.columns <= 8)}{number}" for number in cores], "textposition": "top right"}
    labels = {"type": "scatter", "mode": "text", "x": label_x, "y": label_y, **names, "hoverinfo": "skip"}
    traces += [labels | {"textfont": {"size": 9, "color": COLOURS["muted"]}, "showlegend": False}, _targets(used, grid)]
    width, height = grid.size
    fixed = {"visible": False, "constrain": "domain"}
    return theme.figure(
        crossbars_headline(crossbars, layer),
        traces,
        height=grid.pixels + 40 + legend_height([each["name"] for each in traces if "name" in each], 2),
        xaxis={"range": list(x or (0, width)), **fixed, "constraintoward": "left"},
        yaxis={"range": list(y or (0, height))[::-1], **fixed, "constraintoward": "top", "scaleanchor": "x"},
        legend={"traceorder": "normal", "font": {"size": 10}},
        shapes=[] if core is None else [grid.outline(core)],
    )


def _of_layer(trace: Spec, name: object, chosen: str | None) -> Spec:
    """The page's script dims by `meta` too."""
    own = None if pd.isna(name) else name
    return trace | {"meta": {"layer": own}, "opacity": 1 if chosen in (None, own) else DIMMED}


def _filled(used: pd.DataFrame, shape: Shape, left: np.ndarray, top: np.ndarray, layer: str | None) -> list[Spec]:
    """A crossbar whose size is not known has only a stripe of its layer's colour."""
    rows, columns, zeros = (used[name].to_numpy(float, na_value=np.nan) for name in ("rows", "columns", "zeros"))
    is_known = ~np.isnan(rows * columns)
    width = np.where(is_known, columns / used["room"].to_numpy(), 1) * _SIDE
    height = np.where(is_known, rows / shape.rows, 0.1) * _SIDE
    traces = [_area(left, top, _SIDE, _SIDE, COLOURS["line"], "padding" if is_known.all() else "padding, or not known")]
    codes, names = used["layer"].cat.codes.to_numpy(), [*used["layer"].cat.categories, None]
    share = np.nan_to_num(zeros / (rows * columns))
    colours = {code: COLOURS["crossbar"] if code < 0 else theme.layer_colour(code) for code in np.unique(codes)}
    for code, colour in colours.items():
        own, label = codes == code, short(names[code] or "weights")
        if len(set(colours.values())) < len(colours) or len(colours) > MOST_GREYS:  # Their places tell them apart.
            cores = name_cores(used["core"][own].unique().tolist())
            label += f", {cores.replace(' to ', '–').replace(' and ', ', ')}"  # Two keys fit across a paper's column.
        area = _area(left[own], top[own], width[own], (height * (1 - share))[own], colour, label)
        traces.append(_of_layer(area, names[code], layer))
    if (own := share > 0).any():
        place = left[own], (top + height * (1 - share))[own], width[own], (height * share)[own]
        traces.insert(1, _area(*place, theme.tint("muted", 0.55), "a grouped Conv's zeros"))
    return traces


def _shaded(used: pd.DataFrame, left: np.ndarray, top: np.ndarray, layer: str | None) -> list[Spec]:
    """In five steps up to the busiest crossbar's share. One that holds weights and is never read has no shade."""
    busy, steps = used["time_busy"].to_numpy(), 5
    most = np.nanmax(busy, initial=0) or 1.0
    level = np.ceil(np.nan_to_num(busy) / most * steps - 1e-9).astype(int)
    codes, names = used["layer"].cat.codes.to_numpy(), [*used["layer"].cat.categories, None]
    traces = []
    for step in np.unique(level):
        colour = theme.tint("crossbar", (step / steps) ** 1.2) if step else COLOURS["line"]
        name = (
            f"busy up to {fine_percent(most * step / steps)}"
            if step
            else "not known"
            if np.isnan(busy).any()
            else "never read"
        )
        traces.append(_area([np.nan], np.nan, 0, 0, colour, name))
        for code in np.unique(codes[level == step]):
            own = (level == step) & (codes == code)
            traces.append(_of_layer(_area(left[own], top[own], _SIDE, _SIDE, colour), names[code], layer))
    return traces


def _targets(used: pd.DataFrame, grid: Grid) -> Spec:
    """An unseen cell over each crossbar, for hover and click. Each core has one more row and column, for its gaps."""
    wide, high = grid.across + 1, grid.down + 1
    x = grid.corner(np.arange(grid.columns))[0][:, None] + np.arange(wide)
    y = grid.corner(np.arange(grid.rows) * grid.columns)[1][:, None] + np.arange(high)
    tables: dict[str, list[list[Any]]] = {
        name: [[empty] * (x.size - 1) for _ in range(y.size - 1)]
        for name, empty in (("z", None), ("hovertext", ""), ("customdata", None))
    }
    tile: Any
    for tile, click in zip(used.itertuples(), _clicks(used), strict=True):
        (row, column), (down, across) = divmod(tile.core, grid.columns), divmod(tile.crossbar, grid.across)
        for table, value in zip(tables.values(), (0, _hover(tile), click), strict=True):
            table[row * high + down][column * wide + across] = value
    unseen = {"opacity": 0, "showscale": False, "hoverongaps": False, "hoverinfo": "text"}
    return {
        "type": "heatmap",
        "x": x.ravel(),
        "y": y.ravel(),
        **tables,
        **unseen,
        "meta": theme.selects("core", "layer"),
    }


def matrix_headline(crossbars: pd.DataFrame, weight: str) -> str:
    own = crossbars[crossbars["weight"] == weight]
    ends = [(own[f"first_{side}"] + own[f"{side}s"]).max(skipna=False) for side in ("row", "column")]
    size = "" if pd.isna(ends).any() else " of {:,} × {:,}".format(*ends)
    tiles, copies = plural((own["copy"] == 0).sum(), "crossbar"), plural(own["copy"].max() + 1, "copy", "copies")
    return f"{weight} is a matrix{size}, cut over {tiles}, in {copies}"


def chosen_weight(crossbars: pd.DataFrame, layer: str | None) -> str | None:
    """The layer's weight with the most crossbars; with no layer, that of all weights."""
    own = crossbars if layer is None else crossbars[(crossbars["layer"] == layer) | (crossbars["weight"] == layer)]
    return str(own["weight"].value_counts().idxmax()) if len(own) else None


@theme.picture
def layer_tiles(crossbars: pd.DataFrame, layer: str | None = None) -> Spec:
    """A layer's matrix cut into the tiles that crossbars hold, its copies side by side, each tile shaded by its reads.

    By default it is the layer with the most crossbars. In a dump, `layer` may also be the name of a weight.
    """
    shape = _checked(crossbars)
    if (weight := chosen_weight(crossbars, layer)) is None:
        raise PimvizError("no crossbar holds a weight" + ("" if layer is None else f" of {quote(layer)}"))
    own = crossbars[crossbars["weight"] == weight]
    rows, columns = own["rows"].fillna(shape.rows).to_numpy(float), own["columns"].fillna(own["room"]).to_numpy(float)
    top, copies = own["first_row"].to_numpy(), int(own["copy"].max()) + 1
    width = (own["first_column"] + columns).max()
    left = (own["copy"] * width * 1.12 + own["first_column"]).to_numpy()
    reads = own["reads"].to_numpy(float, na_value=0)
    border = 1 if copies * own["first_column"].nunique() <= 100 else 0
    key = {"thickness": 8, "outlinewidth": 0, "title": {"text": "reads", "side": "right", "font": {"size": 11}}}
    scale = {"colorscale": theme.SCALE, "cmin": 0, "cmax": reads.max() or 1, "showscale": bool(reads.any())}
    marker = {"color": reads, **scale, "colorbar": key, "line": {"width": border, "color": COLOURS["paper"]}}
    tiles = theme.boxes(left, left + columns, top, top + rows, marker, list(map(_hover, own.itertuples()))) | {
        "text": [f"core {core}" if core >= 0 and border else "" for core in own["core"]],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {
            "size": 10,
            "color": [COLOURS["on-deep" if many else "text"] for many in reads > 0.6 * reads.max()],
        },
        "customdata": [core for core, _ in _clicks(own)],
        "meta": theme.selects("core"),
    }
    firsts = np.unique(top)
    bands = {"tickvals": firsts[:: -(-len(firsts) // _MOST_LABELS)]}
    labelled = np.arange(0, copies, -(-copies // _MOST_LABELS))
    ticks = {"tickvals": (labelled * 1.12 + 0.5) * width, "ticktext": list(map(str, labelled)), "tickangle": 0}
    return theme.figure(
        matrix_headline(crossbars, weight),
        [tiles],
        height=int(np.clip(16 * own["first_row"].nunique(), 110, 440)) + 56,
        xaxis={"range": [0, (max(copies, 3) * 1.12 - 0.12) * width], **ticks, "title": {"text": "copy"}},
        yaxis={"range": [(top + rows).max(), 0], "title": {"text": "row of the matrix"}, "ticks": "outside", **bands},
        uniformtext={"mode": "hide", "minsize": 9},
    )
