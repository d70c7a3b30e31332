"""A strided view in its buffer, in its own grid and in address order, against what the chip reads.

`explorer/screens/strided/fill.js` makes the same arrays in the page.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.analysis.occupancy.spans import Range, checked_range
from pimviz.analysis.strided import words
from pimviz.analysis.strided.cases import Wanted
from pimviz.analysis.strided.cells import Cells, Fate, Geometry, cells_of, delinearised, geometry_of, obstacle
from pimviz.analysis.strided.subjects import Subject, subject_of
from pimviz.core.ir import Dump
from pimviz.plots import spans, theme
from pimviz.plots.grids import Plane, Sheet, arrangements
from pimviz.plots.spans import Arrays
from pimviz.plots.strided_blank import PARTS, strided_blank
from pimviz.plots.theme import Spec
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath

_BUFFER_ROOM, _VIEW_ROOM = (500, 280), (320, 180)
_STRIP_BINS = 400


@dataclass(frozen=True)
class Drawing:
    """All that the arrays are made from, but for the view's offset and what is picked and zoomed.

    `reach` bounds the view's addresses from its offset, and `gap` is its first run's length and the second's start.
    """

    geometry: Geometry
    buffer: Sheet
    view: Sheet
    digits: int
    has_wrong: bool
    reach: tuple[int, int]
    gap: tuple[int, int] | None


def drawing_of(subject: Subject) -> Drawing:
    found = geometry_of(subject)
    digits = max(len(str(end)) for end in (found.origin, found.origin + math.prod(found.grid)))
    start = found.origin // math.prod(found.grid[found.lead + 1 :])
    buffer = Sheet(
        "buffer", found.grid, arrangements(found.grid, _BUFFER_ROOM), _BUFFER_ROOM, (26, 26), found.lead, start
    )
    view = Sheet("view", found.shape, arrangements(found.shape, _VIEW_ROOM), _VIEW_ROOM, (max(27, 6 * digits + 8), 26))
    has_wrong = found.on_chip and not subject.layout.contiguous
    return Drawing(found, buffer, view, digits, has_wrong, subject.layout.reach() or (0, 0), words.first_gap(subject))


@theme.picture
def strided_view(
    source: Dump | StrPath,
    line: int | None = None,
    value: str | None = None,
    iteration: int = 0,
    *,
    operand: int | None = None,
    core: int | None = None,
    step: int | None = None,
    part: str | None = None,
    element: int | None = None,
    dims: Mapping[str, int] | None = None,
    zoom: Mapping[str, Sequence[float]] | None = None,
) -> Spec:
    """A view inside its buffer, in its own grid, and in address order; or one `part`: "buffer", "view" or "addresses".

    `source` is a dump, or a view as text: a memref type, or `"16x32xf32 [4, 8] [6, 12] [1, 1]"`. `line` is that of
    an op that uses the view, or of its definition; `value` is its name, and `operand` its position in that op. By
    default it is the view with most to see. A `core` and a `step` can stand for the `iteration`.

    The `element` to mark is counted in row-major order. `dims={"buffer": 2, "buffer 0": 5}` takes the third way to lay
    the buffer out as rows and columns, at index 5 of dim 0. `zoom` has ranges for "buffer_rows", "buffer_columns",
    "view_rows", "view_columns" and "bytes".
    """
    if part is not None and part not in PARTS:
        raise PimvizError(f"there is no part {quote(part)}; there are {', '.join(PARTS)}")
    subject, names = subject_of(source, Wanted(line, value, operand, core, step), iteration)
    if why := obstacle(subject) or (not subject.layout.size and "it is empty"):
        raise PimvizError(f"{names.value} cannot be drawn: {why}", line=line)
    if element is not None and not 0 <= element < geometry_of(subject).size:
        raise PimvizError(f"{names.value} has no element {element}", line=line)
    blank = strided_blank(subject, words.answer(subject, words.terms_of(subject, names))[0], part)
    return spans.filled(
        blank, strided_arrays(drawing_of(subject), cells_of(subject), part, element, dims or {}, zoom or {})
    )


def strided_arrays(
    drawing: Drawing,
    found: Cells,
    part: str | None,
    element: int | None,
    dims: Mapping[str, int],
    zoom: Mapping[str, Any],
) -> Arrays:
    element = found.first_pick if element is None else element
    meant = found.offset + found.geometry.distance(element)
    arrays: Arrays = {}
    if part in (None, "buffer"):
        plane = Plane(drawing.buffer, dims.get("buffer", 0), dims, zoom, meant - found.geometry.origin)
        arrays |= _buffer_arrays(found, plane, element) | ({"height": plane.height + 54} if part else {})
    if part in (None, "view"):
        plane = Plane(drawing.view, dims.get("view", 0), dims, zoom, element)
        arrays |= _view_arrays(drawing, found, plane, element) | ({"height": plane.height + 24} if part else {})
    return arrays | (_strip_arrays(drawing, found, element, zoom.get("bytes")) if part in (None, "addresses") else {})


def _grid_arrays(plane: Plane, codes: np.ndarray, suffix: str, is_hatched: bool) -> Arrays:
    name, (x, y) = plane.sheet.name, plane.axes()
    arrays = {
        f"{name}-cells": plane.heat(codes),
        f"{name}-seams": plane.seams(),
        f"xaxis{suffix}": x,
        f"yaxis{suffix}": y,
    }
    has_cells, z = plane.is_described and min(plane.cell) >= 5, arrays[f"{name}-cells"]["z"]
    for fate in np.unique(z[z >= Fate.STRAY]).tolist():
        if has_cells:
            rows, columns = np.nonzero(z == fate)
            frames = plane.frames(plane.across.first + columns, plane.down.first + rows)
            arrays[f"{name}-{'fault' if is_hatched else 'pale'}{fate}"] = frames
        else:
            arrays[f"{name}-runs{fate}"] = plane.runs(z == fate)
    return arrays


def _described(plane: Plane, rows: list[list[Any]]) -> Spec:
    width = plane.across.end - plane.across.first
    return (
        {"customdata": [rows[at : at + width] for at in range(0, len(rows), width)]}
        if rows
        else {"hoverinfo": "skip", "hovertemplate": ""}
    )


def _buffer_arrays(found: Cells, plane: Plane, element: int) -> Arrays:
    geometry, arrays = found.geometry, _grid_arrays(plane, found.cells, "", True)
    addresses = (plane.cells()[2] + geometry.origin).tolist() if plane.is_described else []
    arrays["buffer-cells"] |= _described(
        plane, [[geometry.index_text(at), f"{at * geometry.unit + geometry.shift:,}"] for at in addresses]
    )
    meant, fetched = found.offset + geometry.distance(element), found.offset + element
    is_stray = geometry.on_chip and found.fates[element] >= Fate.STRAY and meant != fetched
    for name, address in {"meant": meant, "fetched": fetched}.items() if is_stray else [("lies", meant)]:
        if (place := plane.locate(address - geometry.origin)) is None:
            continue
        (left, right), (top, bottom) = plane.across.range, plane.down.range
        above, below = (place[1] - top) * plane.cell[1] > 44, (bottom - place[1]) * plane.cell[1] > 44
        is_up, share = above and (name == "fetched" or not below), (place[0] - left) / (right - left)
        anchor = "left" if share < 0.25 else "right" if share > 0.75 else "center"
        length = 36 if is_up == (name == "fetched") else 22 if is_stray else 30
        label = {
            "x": place[0],
            "y": place[1],
            "ay": -length if is_up else length,
            "xanchor": anchor,
            "standoff": max(plane.cell[1] / 2, 3),
        }
        arrays[f"{name}-frame"] = plane.frames([place[0]], [place[1]], 6)
        arrays |= {name: label | {"values": [geometry.index_text(address)]}} if above or below else {}
    return arrays


def _view_arrays(drawing: Drawing, found: Cells, plane: Plane, element: int) -> Arrays:
    geometry = found.geometry
    has_room = plane.cell[0] >= drawing.digits * 5.2 + 4 and plane.cell[1] >= (20 if drawing.has_wrong else 12)
    arrays = _grid_arrays(plane, found.fates, "2", not has_room)
    columns, rows, flat = plane.cells() if plane.is_described else np.zeros((3, 0), np.int64)
    meant, fates = found.offset + geometry.distance(flat), found.fates[flat]
    texts = [
        [str(delinearised(k, geometry.shape)), geometry.index_text(at)]
        for k, at in zip(flat.tolist(), meant.tolist(), strict=True)
    ]
    arrays["view-cells"] |= _described(plane, texts)
    is_two = (fates >= Fate.STRAY) & geometry.on_chip & (meant != found.offset + flat)
    numbers = {
        "right": (fates == Fate.RIGHT, 0, meant),
        "unused": (fates == Fate.UNUSED, 0, meant),
        "faulty": ((fates >= Fate.STRAY) & ~is_two, 0, meant),
        "upper": (is_two, -0.21, meant),
        "lower": (is_two, 0.21, found.offset + flat),
    }
    for name, (own, shift, shown) in numbers.items() if has_room else ():
        arrays |= (
            {f"view-{name}": {"x": columns[own], "y": rows[own] + shift, "text": [*map(str, shown[own])]}}
            if own.any()
            else {}
        )
    place = plane.locate(element)
    return arrays | ({"view-frame": plane.frames([place[0]], [place[1]], 6)} if place else {})


def byte_ranges(drawing: Drawing, offset: int) -> tuple[Range, Range]:
    """What is touched, with a little around it; and all that there is."""
    geometry = drawing.geometry
    own, flat = (
        [offset + end for end in drawing.reach],
        [offset + geometry.first, offset + geometry.first + geometry.used],
    )
    ends = own + flat * geometry.on_chip
    margin = max(2, (max(ends) - min(ends)) // (10 if own[1] - own[0] > geometry.used else 2))
    low, high = min(0, *ends), max(geometry.buffer_size, *ends)
    at = [
        end * geometry.unit + geometry.shift
        for end in (max(low, min(ends) - margin), min(high, max(ends) + margin), low, high)
    ]
    return (at[0], at[1]), (at[2], at[3])


def _strip_arrays(drawing: Drawing, found: Cells, element: int, zoom: Sequence[float] | None) -> Arrays:
    geometry, offset = found.geometry, found.offset
    shown = checked_range(zoom, byte_ranges(drawing, offset)[0], "a zoom")

    def byte(address: Any) -> Any:
        return address * geometry.unit + geometry.shift

    first = min(max(math.floor((shown[0] - geometry.shift) / geometry.unit) - geometry.origin, 0), len(found.cells) - 1)
    end = min(
        max(math.ceil((shown[1] - geometry.shift) / geometry.unit) - geometry.origin, first + 1), len(found.cells)
    )
    starts, cells = np.arange(first, end, -(-(end - first) // _STRIP_BINS)), found.cells[first:end]
    bare = np.zeros_like(cells)
    bare[max(-geometry.origin - first, 0) : max(geometry.buffer_size - geometry.origin - first, 0)] = Fate.EMPTY
    run, fetched = (
        slice(*(max(offset + geometry.first + at - geometry.origin - first, 0) for at in (0, geometry.used))),
        bare.copy(),
    )
    fetched[run] = cells[run]
    bars = []
    for lane, codes in enumerate([np.where(cells == Fate.STRAY, bare, cells), fetched][: 1 + geometry.on_chip]):
        binned = np.maximum.reduceat(codes, starts - first)
        changes = np.flatnonzero(np.append(True, binned[1:] != binned[:-1]))
        edges = byte(np.append(starts[changes], end) + geometry.origin).tolist()
        bars += [
            (fate, low, high - low, lane)
            for fate, low, high in zip(binned[changes].tolist(), edges, edges[1:], strict=False)
        ]
    arrays: Arrays = {"xaxis3": {"range": list(shown), "dtick": max(spans.binary_step(shown, 8), geometry.unit)}}
    for fate in {bar[0] for bar in bars} - {Fate.ABSENT}:
        base, width, lanes = zip(*(bar[1:] for bar in bars if bar[0] == fate), strict=True)
        arrays[f"strip{fate}"] = {
            "base": base,
            "x": width,
            "y": lanes,
            "customdata": [a + b - 1 for a, b in zip(base, width, strict=True)],
        }
    between: dict[str, Range] = {"skips": (offset + drawing.gap[0], offset + drawing.gap[1])} if drawing.gap else {}
    between |= {"run": (offset + geometry.first + geometry.used, np.inf)} if geometry.on_chip else {}
    for name, (low, high) in between.items():
        low, high = max(byte(low), shown[0]), min(byte(high), shown[1])
        arrays |= {name: {"base": [low], "x": [high - low]}} if low < high else {}
    thread = [byte(offset + geometry.distance(element) + 0.5)] * 2
    thread += [byte(offset + element + 0.5)] * 2 if geometry.on_chip and found.fates[element] != Fate.UNUSED else []
    return arrays | {"thread": {"x": thread}}
