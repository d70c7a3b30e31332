"""Whether a view leaves its source, and whether two operands overlap, in one iteration."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.numbers import Number, first_unknown
from pimviz.core.memory.records import Operand, Site, View
from pimviz.core.memory.scopes import Scope

MAX_COMPARED = 1 << 22
"""The most bytes of strided views that are compared one by one."""


class Overrun(NamedTuple):
    """A window takes the indices from `first` to `last` of a dimension that has only `extent`.

    `source` names the memref that it is a part of, and `line` is that of the view; a typed view has neither.
    """

    dim: int
    first: int
    last: int
    extent: int
    line: int | None = None
    source: str | None = None

    @property
    def text(self) -> str:
        """Such as "indices 2 to 5 of dim 1 of %a, which has size 4"."""
        taken = f"index {self.first}" if self.first == self.last else f"indices {self.first} to {self.last}"
        return f"{taken} of dim {self.dim}{f' of {self.source}' if self.source else ''}, which has size {self.extent}"


def leaves(offset: Number, size: Number, step: Number, extent: Number) -> Number:
    """Whether a window leaves a dimension of this extent; an `Unknown` if that depends on one."""
    if type(size) is int and size == 0:
        return False
    if unknown := first_unknown((offset, size, step, extent)):
        return unknown
    last = offset + (size - 1) * step
    return (size < 0) | ((size > 0) & ((offset < 0) | (offset >= extent) | (last < 0) | (last >= extent)))


def first_overrun(dimensions: Iterable[Iterable[Number]]) -> Overrun | None:
    """Each dimension gives an offset, a size, a step and an extent, of one iteration."""
    for dim, (start, size, step, extent) in enumerate(dimensions):
        if leaves(start, size, step, extent) is True:
            return Overrun(dim, start, start + (size - 1) * step, extent)
    return None


def left_source(view: View, scope: Scope, iteration: int) -> Overrun | None:
    """Where the first of the views that lead to this one leaves its source, in an iteration of `scope`."""
    for each in view.chain():
        if each.window is None or (source := each.source) is None or source.shape is None:
            continue
        lists = [[scope.pick(number, each.scope, iteration) for number in numbers] for numbers in each.window]
        extents = [scope.pick(extent, source.scope, iteration) for extent in source.shape]
        if found := first_overrun(zip(*lists, extents, strict=True)):
            return found._replace(line=each.value.line, source=source.value.name)
    return None


class Touched(NamedTuple):
    """The bytes that an access takes: `size` of those of a view at `start`, after it has passed over `skip`."""

    layout: Layout
    start: int
    skip: int
    size: int

    def addresses(self) -> np.ndarray:
        """Each byte, in the order that it is taken."""
        each = self.layout.element.bytes or 1
        whole = (self.layout.offsets().reshape(-1, 1) * each + np.arange(each)).ravel()
        return self.start + whole[self.skip : self.skip + self.size]


def clash(read: Touched, written: Touched) -> bool:
    """Whether two accesses to one buffer share bytes, without being the same bytes in the same order."""
    if read.layout.contiguous and written.layout.contiguous:
        a, b = read.start + read.skip, written.start + written.skip
        return a < b + written.size and b < a + read.size and (a, read.size) != (b, written.size)
    first, second = read.addresses(), written.addresses()
    return bool(np.isin(first, second).any()) and not np.array_equal(first, second)


def _touched(operand: Operand, scope: Scope, iteration: int) -> tuple[int, Touched] | None:
    """The buffer and the bytes, if they are static and few enough to compare."""
    view = operand.view
    layout = view.layout(iteration)
    size = layout.bytes if operand.size is None else operand.size
    numbers = [scope.pick(each, scope, iteration) for each in (view.buffer, view.byte_offset, operand.skip, size)]
    if first_unknown(numbers) or layout.bytes is None or layout.contiguous is None:
        return None
    return (numbers[0], Touched(layout, *numbers[1:])) if layout.contiguous or layout.bytes <= MAX_COMPARED else None


def may_not_overlap(site: Site) -> bool:
    """Whether the op's result is undefined if its source and its destination overlap."""
    return site.row is not None and site.row.kind in (Kind.COMPUTE, Kind.COPY, Kind.TRANSFER)


def overlapping(site: Site, iteration: int) -> list[tuple[Operand, Operand]]:
    """The operands of a compute op or a copy that `clash`, in pairs: the one that is read, and the one written."""
    operands = site.operands if may_not_overlap(site) else ()
    known = [(operand, *found) for operand in operands if (found := _touched(operand, site.scope, iteration))]
    return [
        (read, written)
        for read, buffer, read_bytes in known
        for written, other, written_bytes in known
        if written.writes and not read.writes and buffer == other and clash(read_bytes, written_bytes)
    ]
