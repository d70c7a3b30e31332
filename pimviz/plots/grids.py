"""Elements of any rank laid out as rows and columns, binned where they are many, and zoomed down to single cells.

`explorer/screens/strided/grids.js` makes the same arrays in the page. A test holds the two equal.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pimviz.analysis.occupancy.spans import Range, Spans, checked_range
from pimviz.analysis.strided.cells import delinearised
from pimviz.core.memory import row_major_strides
from pimviz.plots import spans
from pimviz.plots.theme import Spec

MOST_DESCRIBED = 4096
"""The most cells that get a hatching and a hover text each."""
_LEAST_HATCHED = 10
"""In pixels. A smaller fault is solid red."""


class Arrangement(NamedTuple):
    """The dimensions that go down, those that go across, and those of which one index is shown."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]
    fixed: tuple[int, ...]
    label: str


@dataclass(frozen=True)
class Sheet:
    """A grid of this `shape`, in about `room` pixels, whose cells are at most `largest`. Both are width and height.

    The indices of the dimension `lead` count from `start`.
    """

    name: str
    shape: tuple[int, ...]
    arrangements: list[Arrangement]
    room: tuple[int, int]
    largest: tuple[int, int]
    lead: int = 0
    start: int = 0


def arrangements(shape: Sequence[int], room: tuple[int, int]) -> list[Arrangement]:
    """The one that fits the room best first: all cuts of the whole shape, and then all planes."""
    dims = tuple(dim for dim, size in enumerate(shape) if size != 1)

    def misfit(cut: tuple[tuple[int, ...], ...]) -> float:
        rows, columns = (math.prod(shape[dim] for dim in side) for side in cut)
        return abs(math.log(columns / rows * room[1] / room[0]))

    def label(rows: tuple[int, ...], columns: tuple[int, ...]) -> str:
        sides = [(name, side) for name, side in (("rows", rows), ("columns", columns)) if side]
        return "; ".join(f"{name} dim{'s' * (len(side) > 1)} {', '.join(map(str, side))}" for name, side in sides)

    cuts = sorted(((dims[:at], dims[at:]) for at in range(1, len(dims))), key=misfit) or [((), dims)]
    planes = [((row,), (column,)) for row, column in itertools.combinations(dims, 2) if len(dims) > 2]
    return [
        Arrangement(
            rows,
            columns,
            tuple(dim for dim in dims if dim not in rows + columns),
            label(rows, columns) or "one element",
        )
        for rows, columns in cuts + planes
    ]


class Side:
    """The rows or the columns of a sheet: `count` of them, of which those from `first` up to `end` are in sight."""

    def __init__(self, sheet: Sheet, dims: tuple[int, ...], shown: Sequence[float] | None) -> None:
        self.sheet, self.dims = sheet, dims
        self.sizes = tuple(sheet.shape[dim] for dim in dims)
        self.count = math.prod(self.sizes)
        low, high = checked_range(shown, (-0.5, self.count - 0.5), "a zoom")
        length = min(high - low, self.count)
        low = min(max(low, -0.5), self.count - 0.5 - length)
        self.range: Range = (low, low + length)
        self.first, self.end = math.floor(low + 0.5), min(math.ceil(low + length + 0.5), self.count)
        self.period = self.sizes[-1] if len(dims) > 1 else 0

    def distance(self, position: Any) -> Any:
        strides = row_major_strides(self.sheet.shape)
        return sum(
            (at * strides[dim] for at, dim in zip(delinearised(position, self.sizes), self.dims, strict=True)),
            position * 0,
        )

    def find(self, index: Sequence[int]) -> int:
        return sum(index[dim] * stride for dim, stride in zip(self.dims, row_major_strides(self.sizes), strict=True))

    def label(self, position: int) -> str:
        digits = zip(delinearised(position, self.sizes), self.dims, strict=True)
        return ",".join(str(at + self.sheet.start * (dim == self.sheet.lead)) for at, dim in digits)

    def ticks(self, most: float) -> Spec:
        unit = self.period if 0 < self.period < self.end - self.first else 1
        step = unit * spans.binary_step((self.first / unit, self.end / unit), max(most, 1))
        at = list(range(-(-self.first // step) * step, self.end, step))
        return {"tickvals": at, "ticktext": [*map(self.label, at)]}


class Plane:
    """One arrangement of a sheet. Dimensions that it leaves out are cut at `cuts`, or else at the `picked` cell."""

    def __init__(
        self, sheet: Sheet, choice: int, cuts: Mapping[str, int], zoom: Mapping[str, Any], picked: int
    ) -> None:
        self.sheet = sheet
        rows, columns, self.fixed, _ = sheet.arrangements[choice if 0 <= choice < len(sheet.arrangements) else 0]
        at = zip(delinearised(picked, sheet.shape), sheet.shape, strict=True)
        self.index = [min(max(cuts.get(f"{sheet.name} {dim}", own), 0), size - 1) for dim, (own, size) in enumerate(at)]
        self.base = sum(self.index[dim] * row_major_strides(sheet.shape)[dim] for dim in self.fixed)
        self.across = Side(sheet, columns, zoom.get(f"{sheet.name}_columns"))
        self.down = Side(sheet, rows, zoom.get(f"{sheet.name}_rows"))
        self.cell = self._cell([side.range[1] - side.range[0] for side in (self.across, self.down)])
        self.height = math.ceil(self.down.count * self._cell([self.across.count, self.down.count])[1])
        self.steps = [
            -(-2 * (side.end - side.first) // room)
            for side, room in zip((self.across, self.down), sheet.room, strict=True)
        ]
        self.is_described = (
            self.steps == [1, 1]
            and math.prod(side.end - side.first for side in (self.across, self.down)) <= MOST_DESCRIBED
        )

    def _cell(self, counts: Sequence[float]) -> list[float]:
        """A cell's width and height in pixels. It is kept near square while it is large enough to be seen."""
        fit = [
            min(largest, room / count)
            for largest, room, count in zip(self.sheet.largest, self.sheet.room, counts, strict=True)
        ]
        return [
            size if other < 6 else min(size, max(other * 1.6, 16)) for size, other in zip(fit, fit[::-1], strict=True)
        ]

    def locate(self, flat: int) -> tuple[int, int] | None:
        """The column and the row of a cell that is in sight."""
        index = delinearised(flat, self.sheet.shape)
        column, row = self.across.find(index), self.down.find(index)
        is_here = self.base + self.across.distance(column) + self.down.distance(row) == flat
        in_sight = self.across.first <= column < self.across.end and self.down.first <= row < self.down.end
        return (column, row) if is_here and in_sight else None

    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The column, the row and the position in the sheet of each cell in sight."""
        columns, rows = (
            part.ravel()
            for part in np.meshgrid(*(np.arange(side.first, side.end) for side in (self.across, self.down)))
        )
        return columns, rows, self.base + self.across.distance(columns) + self.down.distance(rows)

    def heat(self, codes: np.ndarray) -> Spec:
        """The cells in sight, in bins of about two pixels or more. Each bin has its highest code."""
        cut = tuple(at if dim in self.fixed else slice(None) for dim, at in enumerate(self.index))
        across, down, (dx, dy) = self.across, self.down, self.steps
        z = codes.reshape(self.sheet.shape)[cut].reshape(down.count, across.count)[
            down.first : down.end, across.first : across.end
        ]
        for axis, step in enumerate((dy, dx)):
            z = np.maximum.reduceat(z, np.arange(0, z.shape[axis], step), axis)
        gaps = {
            f"{axis}gap": 2 if size >= 12 else 1 if size >= 5 else 0 for axis, size in zip("xy", self.cell, strict=True)
        }
        return {"z": z, "x0": across.first + (dx - 1) / 2, "dx": dx, "y0": down.first + (dy - 1) / 2, "dy": dy, **gaps}

    def frames(self, columns: Any, rows: Any, least: float = 0) -> Spec:
        """A closed line around each of those cells, at least `least` pixels across."""
        dx, dy = (max(0.5, least / size / 2) for size in self.cell)
        x, y = np.asarray(columns, float), np.asarray(rows, float)
        return spans.outlines(
            Spans(x - dx, x + dx, y - dy, y + dy), np.arange(len(x)), (-np.inf, np.inf), (-np.inf, np.inf)
        )

    def runs(self, marked: np.ndarray) -> Spec:
        """A closed line around each run of marked bins that is long enough to show a hatching, if those are few."""
        (dx, dy), (rows, edges) = self.steps, np.nonzero(np.diff(marked, prepend=False, append=False))
        x, y = self.across.first - 0.5 + dx * edges, self.down.first - 0.5 + dy * rows[::2]
        ids = np.flatnonzero((x[1::2] - x[::2]) * self.cell[0] >= _LEAST_HATCHED)
        ids = ids if len(ids) <= spans.MOST_BOXES else ids[:0]
        return spans.outlines(Spans(x[::2], x[1::2], y, y + dy), ids, self.across.range, self.down.range)

    def seams(self) -> Spec:
        """Lines between the blocks of a side that has several dimensions."""
        lines: list[list[float]] = [[], []]
        sides = self.across, self.down
        for axis, side in enumerate(sides):
            if side.period * self.cell[axis] < 8:
                continue
            for at in range((side.first // side.period + 1) * side.period, side.end, side.period):
                lines[axis] += [at - 0.5, at - 0.5, np.nan]
                lines[1 - axis] += [*sides[1 - axis].range, np.nan]
        return {"x": lines[0], "y": lines[1]}

    def axes(self) -> tuple[Spec, Spec]:
        (width, height), across, down = self.cell, self.across, self.down
        apart = 22 + 6 * len(across.label(across.end - 1))
        x = {"range": list(across.range), **across.ticks((across.end - across.first) * width / apart)}
        return x, {
            "range": list(down.range[::-1]),
            "scaleratio": height / width,
            **down.ticks((down.end - down.first) * height / 26),
        }
