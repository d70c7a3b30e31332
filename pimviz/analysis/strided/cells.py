"""What becomes of each element of a view, and of each cell of its buffer.

`explorer/screens/strided/cells.js` marks the same cells in the page. A test holds the two equal.
"""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.strided.cases import Wanted
from pimviz.analysis.strided.subjects import Cut, Subject, subject_of
from pimviz.core.ir import Dump
from pimviz.core.memory import row_major_strides
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath

MAX_DRAWN = 1 << 26
_CHUNK = 1 << 18
_WRAP = 32


class Fate(IntEnum):
    """Where cells share a pixel, the highest shows. From `STRAY` on, they are faults."""

    ABSENT = 0
    EMPTY = 1
    UNUSED = 2
    OTHER = 3
    MISSED = 4
    RIGHT = 5
    STRAY = 6
    PAST = 7
    OUTSIDE = 8
    SHARED = 9


@dataclass(frozen=True)
class Geometry:
    """All that the cells depend on, but for the view's offset.

    The buffer is drawn as a `grid` whose first cell is at the address `origin`. Its dimension `lead` is lengthened to
    hold what lies outside the buffer. It is `wrapped` where its rows are not the buffer's own. `others` are the
    ranges of cells that other operands touch.
    """

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    first: int
    used: int
    on_chip: bool
    is_checked: bool
    buffer_size: int
    buffer_shape: tuple[int, ...]
    wrapped: bool
    grid: tuple[int, ...]
    lead: int
    origin: int
    unit: int
    shift: int
    cuts: tuple[Cut, ...]
    others: tuple[tuple[int, int], ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def distance(self, element: Any) -> Any:
        """From the view's first element to that one, or to each of those, counted in row-major order."""
        dims = zip(self.shape, row_major_strides(self.shape), self.strides, strict=True)
        return sum((element // flat % size * stride for size, flat, stride in dims if size > 1), element * 0)

    def index_text(self, address: int) -> str:
        """An address as an index of the buffer."""
        if not 0 <= address < self.buffer_size:
            return f"element {address}, outside the buffer"
        return f"element {address}" if self.wrapped else str(delinearised(address, self.buffer_shape))


@dataclass(frozen=True, eq=False)
class Cells:
    """`cells` has a `Fate` for each cell of the grid, and `fates` for each element, which `faults` counts."""

    geometry: Geometry
    offset: int
    cells: np.ndarray
    fates: np.ndarray
    faults: dict[Fate, int]

    @functools.cached_property
    def counts(self) -> list[int]:
        """The cells of each fate; but the elements, for a fault that several can have at one address."""
        found = [int(np.count_nonzero(self.cells == np.uint8(fate))) for fate in Fate]
        return [self.faults[fate] if fate > Fate.STRAY else found[fate] for fate in Fate]

    @functools.cached_property
    def covered(self) -> float:
        """The share of the buffer's own cells that are in the view."""
        own = self.cells[-self.geometry.origin :][: self.geometry.buffer_size]
        unused, other, stray = np.array([Fate.UNUSED, Fate.OTHER, Fate.STRAY], np.uint8)
        return int(np.count_nonzero((own >= unused) & (own != other) & (own != stray))) / len(own)

    @property
    def first_pick(self) -> int:
        """The element to explain first: the first with the worst fault, or else the first that is used."""
        worst = int(self.fates.argmax())
        return worst if self.fates[worst] >= Fate.STRAY else min(max(self.geometry.first, 0), len(self.fates) - 1)


def delinearised(flat: int, shape: tuple[int, ...]) -> list[int]:
    return [flat // stride % size for stride, size in zip(row_major_strides(shape), shape, strict=True)]


def obstacle(subject: Subject) -> str | None:
    """Why a view's cells cannot be worked out."""
    if subject.layout.shape is None or None in subject.layout.shape:
        return "its shape is not static"
    if subject.layout.size and subject.layout.moving() is None:
        return "its strides are not static"
    found = geometry_of(subject)
    return f"it spans more than {MAX_DRAWN:,} elements" if max(found.size, math.prod(found.grid)) > MAX_DRAWN else None


@functools.lru_cache(4)
def geometry_of(subject: Subject) -> Geometry:
    layout, offset, unit = subject.layout, subject.offset or 0, subject.unit
    shape, strides = (
        tuple(max(size or 0, 0) for size in layout.shape or ()),
        tuple(stride or 0 for stride in layout.strides),
    )
    used = math.prod(shape) if subject.used is None else subject.used
    ends = [offset + end for end in layout.reach() or (0, 0)]
    ends += [offset + subject.first, offset + subject.first + used] if subject.on_chip else []
    others = tuple(
        ((start - subject.shift) // unit, -((subject.shift - end) // unit))
        for other in subject.others
        for start, end in zip(other.starts, other.ends, strict=True)
    )
    size = max(subject.extent, *ends, 1) if subject.buffer_size is None else subject.buffer_size
    whole = subject.buffer_shape or ()
    if wrapped := sum(extent > 1 for extent in whole) < 2 or not size:
        steps = [abs(stride) for extent, stride in zip(shape, strides, strict=True) if extent > 1 and abs(stride) > 3]
        width = max(1, min(size, min(steps, default=max(_WRAP, 1 << -(-(size - 1).bit_length() // 2)))))
        whole = (-(-size // width), width)
    lead = 0 if wrapped else next(dim for dim, extent in enumerate(whole) if extent > 1)
    ends += [0, size, *(end for pair in others for end in pair)]
    stride = math.prod(whole[lead + 1 :])
    low, high = min(ends) // stride, -(-max(ends) // stride)
    grid = (*whole[:lead], high - low, *whole[lead + 1 :])
    is_checked = subject.offset is not None and subject.buffer_size is not None
    buffer = (size, whole, wrapped, grid, lead, low * stride)
    return Geometry(
        shape,
        strides,
        subject.first,
        used,
        subject.on_chip,
        is_checked,
        *buffer,
        unit,
        subject.shift,
        subject.cuts,
        others,
    )


@functools.lru_cache(1)
def cells_of(subject: Subject) -> Cells:
    """The view must have no `obstacle`."""
    found, offset = geometry_of(subject), subject.offset or 0
    cells, fates = np.zeros(math.prod(found.grid), np.uint8), np.zeros(found.size, np.uint8)
    cells[-found.origin : found.buffer_size - found.origin] = Fate.EMPTY
    is_other = np.zeros(len(cells), bool)
    for start, end in found.others:
        is_other[start - found.origin : end - found.origin] = True
    cells[is_other] = Fate.OTHER
    faults = dict.fromkeys(Fate, 0)
    for start in range(0, found.size, _CHUNK):
        element = np.arange(start, min(start + _CHUNK, found.size))
        address = offset + found.distance(element)
        tests = {
            Fate.UNUSED: (element < found.first) | (element >= found.first + found.used),
            Fate.OUTSIDE: found.is_checked & ((address < 0) | (address >= found.buffer_size)),
            Fate.PAST: _is_past(found.cuts, element),
            Fate.SHARED: is_other[address - found.origin],
            Fate.STRAY: found.on_chip & (address != offset + element),
        }
        own = fates[start : start + _CHUNK] = np.select(list(tests.values()), list(tests), Fate.RIGHT).astype(np.uint8)
        faults = {fate: count + int(np.count_nonzero(own == np.uint8(fate))) for fate, count in faults.items()}
        own[(own == Fate.STRAY) | (own == Fate.RIGHT)] = Fate.MISSED if found.on_chip else Fate.RIGHT
        np.maximum.at(cells, address - found.origin, own)
    if found.on_chip:
        run = cells[offset + found.first - found.origin :][: max(found.used, 0)]
        run[:] = np.where(run == Fate.MISSED, np.uint8(Fate.RIGHT), np.maximum(run, np.uint8(Fate.STRAY)))
    return Cells(found, offset, cells, fates, faults)


def _is_past(cuts: tuple[Cut, ...], element: np.ndarray) -> np.ndarray:
    """Whether each element has an index that the view's source lacks."""
    past = np.zeros(len(element), bool)
    for cut, flat in zip(cuts, row_major_strides([cut.size for cut in cuts]), strict=True):
        index = cut.offset + element // flat % cut.size * cut.step
        past |= (index < 0) | (index >= cut.extent)
    return past


FATE_NAMES = {
    Fate.UNUSED: "not used",
    Fate.RIGHT: "right",
    Fate.STRAY: "wrong address",
    Fate.PAST: "outside its source",
    Fate.OUTSIDE: "outside the buffer",
    Fate.SHARED: "overlaps",
}


def view_elements(
    source: Dump | StrPath,
    line: int | None = None,
    value: str | None = None,
    iteration: int = 0,
    *,
    operand: int | None = None,
    core: int | None = None,
    step: int | None = None,
) -> pd.DataFrame:
    """A row for each element of one view, which is chosen as in `plots.strided_view`.

    `offset_meant` is where the element lies, in elements from the buffer's start, and `offset_on_chip` where an op
    that takes only a start address and a length looks for it. Both are missing if the view's offset is not static.
    `verdict` is "right", "not used", "wrong address", "outside its source", "outside the buffer" or "overlaps".
    """
    subject, names = subject_of(source, Wanted(line, value, operand, core, step), iteration)
    if why := obstacle(subject):
        raise PimvizError(f"{names.value} cannot be listed: {why}", line=line)
    found = cells_of(subject)
    element, offset = np.arange(len(found.fates)), np.nan if subject.offset is None else subject.offset
    codes = np.searchsorted(list(FATE_NAMES), found.fates)
    return pd.DataFrame(
        {
            "element": element,
            "offset_meant": offset + found.geometry.distance(element),
            "offset_on_chip": offset + element,
            "verdict": pd.Categorical.from_codes(codes, pd.Index(FATE_NAMES.values())),
        }
    )
