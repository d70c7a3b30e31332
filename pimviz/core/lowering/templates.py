"""The instructions of one step, with each address as an operand's start plus a distance.

Steps that differ only in where their operands start share a template.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pimviz.core.ir.types import Type
from pimviz.core.isa.opcodes import Op
from pimviz.core.lowering.host import aligned
from pimviz.core.memory import Layout, row_major_strides

MAX_OPERATIONS = 5_000_000
"""The most instructions, not counting `sldi` and `setbw`, that a dump may lower to."""

# What a register counts from, where that is not the operand at some position.
SCRATCH, ZERO, UNUSED = -1, -2, -3

OPERATION = np.dtype(
    [("op", "u1"), ("count", "i8"), ("base", "i4", 3), ("distance", "i8", 3), ("tile", "i4"), ("elements", "i4")]
)
"""An instruction before its addresses are known. `base` and `distance` give `$rd`, `$rs1` and `$rs2`."""

NO_ELEMENTS = -1


class NoInstruction(Exception):
    """An op that the chip cannot run. The text follows the op's name in a sentence."""


def too_many() -> NoInstruction:
    return NoInstruction(f"brings the program past the limit of {MAX_OPERATIONS:,} operations")


def packed(shape: Any, element: Type) -> Layout:
    return Layout(tuple(shape), row_major_strides(shape), element)


class Address(NamedTuple):
    """`distance` bytes after `base`. An array of distances stands for an instruction each."""

    base: int
    distance: Any = 0
    on_host: bool = False

    def plus(self, distance: Any) -> Address:
        return self._replace(distance=self.distance + distance)


class Region(NamedTuple):
    """`bytes` bytes of the view `layout` at `start`, in its row-major order, after the first `skip`."""

    start: Address
    layout: Layout
    bytes: int
    skip: int = 0

    @classmethod
    def whole(cls, start: Address, layout: Layout) -> Region:
        return cls(start, layout, layout.bytes or 0)

    @property
    def width(self) -> int:
        return self.layout.element.bytes or 1

    @property
    def shape(self) -> tuple[Any, ...]:
        return self.layout.shape or ()

    @property
    def elements(self) -> int:
        return self.bytes // self.width

    @property
    def direct(self) -> bool:
        """Whether one instruction can take it where it is."""
        return bool(self.layout.contiguous) and not self.start.on_host

    def run_bytes(self) -> int:
        """The length of the equal stretches that it is made of."""
        if self.layout.contiguous:
            return self.skip + self.bytes
        if (self.layout.runs or 0) > MAX_OPERATIONS:
            raise too_many()
        return self.layout.stretches()[1] * self.width

    def addresses(self, positions: np.ndarray) -> Address:
        """Where its bytes at these positions lie."""
        if self.layout.contiguous:
            return self.start.plus(self.skip + positions)
        starts, length = self.layout.stretches()
        stretch, within = np.divmod(self.skip + positions, length * self.width)
        return self.start.plus(starts[stretch] * self.width + within)


_NOWHERE = Address(UNUSED)


class Template:
    """Collects one step's operations. `elements` numbers the pairs of element types, across templates."""

    def __init__(self, elements: dict[tuple[Type, Type], int]) -> None:
        self.elements = elements
        self.parts = [np.empty(0, OPERATION)]
        self.length = 0
        self.scratch_bytes = 0

    def emit(
        self,
        op: Op,
        count: Any,
        dest: Address,
        a: Address = _NOWHERE,
        b: Address = _NOWHERE,
        *,
        elements: tuple[Type, Type] | None = None,
        tile: int = 0,
    ) -> None:
        part = np.zeros(np.broadcast(count, dest.distance, a.distance).size, OPERATION)
        part["op"], part["count"], part["tile"] = op, count, tile
        part["elements"] = NO_ELEMENTS if elements is None else self.elements.setdefault(elements, len(self.elements))
        for register, address in enumerate((dest, a, b)):
            part["base"][:, register], part["distance"][:, register] = address.base, address.distance
        self.parts.append(part)
        self.length += len(part)
        if self.length > MAX_OPERATIONS:
            raise too_many()

    def scratch_like(self, region: Region) -> Region:
        """Fresh local memory, in one run, which lasts for this step."""
        start = Address(SCRATCH, self.scratch_bytes)
        self.scratch_bytes += aligned(region.bytes)
        return Region(start, packed(region.shape, region.layout.element), region.bytes)

    def staged(self, source: Region) -> Region:
        """A copy in one run of local memory."""
        copy = self.scratch_like(source)
        self.move(copy, source)
        return copy

    def readable(self, source: Region) -> Region:
        return source if source.direct else self.staged(source)

    def move(self, dest: Region, source: Region) -> None:
        """Copy between regions that do not overlap, with an instruction for each stretch that is one run in both."""
        if not source.bytes:
            return
        if dest.start.on_host and source.start.on_host:
            source = self.staged(source)
        if dest.direct and not source.start.on_host and self._gather(dest, source):
            return
        cuts = np.zeros(1, np.int64)
        for region in (dest, source):
            run = region.run_bytes()
            cuts = np.union1d(cuts, np.arange(-region.skip % run, source.bytes, run))
        op = Op.ST if dest.start.on_host else Op.LD if source.start.on_host else Op.LMV
        self.emit(op, np.diff(cuts, append=source.bytes), dest.addresses(cuts), source.addresses(cuts))

    def _gather(self, dest: Region, source: Region) -> bool:
        """Copy with a `vmv` for each row, if the elements of the source's rows lie apart."""
        moving, element = source.layout.moving(), source.layout.element
        if not moving or moving[-1][2] <= 1 or source.bytes != source.layout.bytes or source.width > 8:
            return False
        _, length, stride = moving[-1]
        if source.elements // length > MAX_OPERATIONS:
            raise too_many()
        _, sizes, strides = zip(*moving, strict=True)
        rows = Layout(sizes[:-1], strides[:-1], element).offsets().ravel()
        self.emit(
            Op.VMV,
            length,
            dest.start.plus(np.arange(len(rows)) * length * source.width),
            source.start.plus(rows * source.width),
            Address(ZERO, stride),
            elements=(element, element),
        )
        return True
