"""A strided view in its buffer, against what the chip reads."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from pimviz.core.ir import Dump, as_dump
from pimviz.core.memory import MISSING, unroll
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.numbers import constant
from pimviz.core.memory.typed import typed_view
from pimviz.core.memory.view_uses import view_uses
from pimviz.plots.theme import COLOURS, figure, text
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes, plural

MAX_DRAWN = 1 << 26
_PIXELS = 400
_FATES = {"not in the view": "fill", "in the view, missed": "pale", "in the view": "crossbar", "wrong address": "fault"}
_EMPTY, _MISSED, _RIGHT, _STRAY = range(4)


class _Subject(NamedTuple):
    name: str
    buffer_shape: tuple[int | None, ...] | None
    offset: int
    layout: Layout
    on_chip: bool
    used: slice = slice(None)


def strided_view(
    source: Dump | StrPath, line: int | None = None, value: str | None = None, iteration: int = 0
) -> go.Figure:
    """A view inside its buffer, in its own grid, and in address order.

    `source` is a dump, or a view as text: a memref type, or `"16x32xf32 [4, 8] [6, 12] [1, 1]"`. `line` is that of
    an op that uses the view, or of its definition; `value` is its name. By default it is the view with most to see.
    """
    if isinstance(source, str) and (source.startswith("memref<") or source.rstrip().endswith("]")):
        subject = _Subject("The view", *typed_view(source), on_chip=True)
    else:
        subject = _from_dump(as_dump(source), line, value, iteration)
    layout, reach = subject.layout, subject.layout.reach()
    if not layout.size or reach is None:
        raise PimvizError(f"{subject.name} is empty, or its shape or strides are not static", line=line)
    shape = subject.buffer_shape
    declared = math.prod(shape) if shape and None not in shape else 0  # type: ignore[arg-type]
    low = min(0, subject.offset + reach[0])
    high = max(declared, subject.offset + max(reach[1], layout.size if subject.on_chip else 0))
    if max(layout.size, high - low) > MAX_DRAWN:
        raise PimvizError(f"{subject.name} spans more than the {MAX_DRAWN:,} elements that can be drawn", line=line)

    meant = layout.offsets().ravel() + subject.offset - low
    fetched = np.arange(layout.size) + subject.offset - low if subject.on_chip else meant
    cells, fates = np.zeros(high - low, np.int8), np.zeros(layout.size, np.int8)
    cells[meant[subject.used]] = _MISSED
    cells[fetched[subject.used]] = np.where(cells[fetched[subject.used]] == _MISSED, _RIGHT, _STRAY)
    fates[subject.used] = np.where(meant == fetched, _RIGHT, _STRAY)[subject.used]
    return _draw(subject, cells, fates, low, _row_length(shape) if declared else _widest_step(layout))


def _from_dump(dump: Dump, line: int | None, value: str | None, iteration: int) -> _Subject:
    unrolled = unroll(dump if line is None else dump.section(dump._section_of(line).index))
    uses = [use for use in view_uses(unrolled) if value in (None, use.name)]
    fitting = [use for use in uses if line in (None, use.line)] or [use for use in uses if use.view.value.line == line]
    if not fitting:
        raise PimvizError(f"there is no memref {quote(value) if value else 'here'}", dump.path, line)
    use = max(fitting, key=lambda use: use.interest())
    if not 0 <= iteration < use.scope.count:
        raise PimvizError(
            f"there is no iteration {iteration}: it runs {plural(use.scope.count, 'time')}", dump.path, line
        )
    _, byte_offset, layout = use.view.lifted(use.scope).place(iteration)
    each, root = layout.element.bytes or 1, use.view.root
    used = slice(None)
    if use.operand is not None and use.operand.size is not None:
        numbers = (use.operand.skip, use.operand.size)
        skip, size = (int(n[iteration]) if isinstance(n, np.ndarray) else constant(n) for n in numbers)
        used = used if skip is None or size is None else slice(skip // each, -(-(skip + size) // each))
    shape = root.type.shape if root and root.type.element == layout.element else None
    return _Subject(use.name, shape, 0 if byte_offset == MISSING else byte_offset // each, layout, use.on_chip, used)


def _row_length(shape: tuple[int | None, ...] | None) -> int:
    return next((size for size in reversed(shape or ()) if size and size > 1), 1)


def _widest_step(layout: Layout) -> int:
    return min((abs(stride) for _, _, stride in layout.moving() or [] if abs(stride) > 3), default=32)


def _draw(subject: _Subject, cells: np.ndarray, fates: np.ndarray, low: int, row_length: int) -> go.Figure:
    wrong, runs = int((fates == _STRAY).sum()), subject.layout.runs or 0
    headline = f"{subject.name} is {plural(runs, 'run')} of {format_bytes(subject.layout.bytes or 0)} in all"
    if wrong:
        headline = f"{wrong:,} of {plural(int(np.count_nonzero(fates)), 'element')} come from the wrong address"
    titles = ["In the buffer", f"In the view {text(subject.name)}", "In address order"]
    specs = [[{}, {}], [{"colspan": 2}, None]]
    result = figure(headline, height=560, legend={"y": -0.12, "yanchor": "top"})
    make_subplots(2, 2, figure=result, specs=specs, subplot_titles=titles, row_heights=[5, 1], vertical_spacing=0.22)
    padded = np.pad(cells, (low % row_length, -(len(cells) + low % row_length) % row_length))
    result.add_trace(_heat_map(padded.reshape(-1, row_length), first_row=low // row_length), 1, 1)
    result.add_trace(_heat_map(fates.reshape(-1, _row_length(subject.layout.shape))), 1, 2)
    written = np.where(cells == _STRAY, _EMPTY, cells)
    lanes = {"as written": written, "on the chip": np.where(cells == _MISSED, _EMPTY, cells)}
    names = list(lanes)[: 1 + subject.on_chip]
    strip = _heat_map(np.stack([lanes[name] for name in names]), pixels=2 * _PIXELS)
    each = subject.layout.element.bytes or 1
    strip.update(y=names, x0=(low + strip.dx / 2) * each, dx=strip.dx * each, xgap=0, ygap=6)
    result.add_trace(strip.update(hovertemplate="%{y}, byte %{x}<extra></extra>"), 2, 1)
    for name, colour in _FATES.items():
        marker = {"color": COLOURS[colour], "symbol": "square", "size": 11}
        result.add_scatter(x=[None], y=[None], mode="markers", name=name, marker=marker)
    result.update_yaxes(autorange="reversed").update_annotations(font_size=12)
    result.update_xaxes(title="column", row=1).update_yaxes(title="row", row=1)
    return result.update_xaxes(title="bytes from the buffer's start", row=2)


def _heat_map(cells: np.ndarray, first_row: int = 0, pixels: int = _PIXELS) -> go.Heatmap:
    """Binned to `pixels` a side, each bin showing the most serious fate in it."""
    dy, dx = (-(-count // pixels) for count in cells.shape)
    for axis, step in enumerate((dy, dx)):
        cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], step), axis)
    colours = [COLOURS[colour] for colour in _FATES.values()]
    scale = [[(at + edge) / len(colours), colour] for at, colour in enumerate(colours) for edge in (0, 1)]
    gap = int(max(cells.shape) <= 64)
    style = {"colorscale": scale, "zmin": -0.5, "zmax": len(colours) - 0.5, "showscale": False}
    hover = "row %{y}, column %{x}<extra></extra>"
    return go.Heatmap(z=cells, y0=first_row, dx=dx, dy=dy, xgap=gap, ygap=gap, hovertemplate=hover, **style)
