"""Puts weights on array groups: one group for each crossbar's worth of a weight's rows."""

from __future__ import annotations

from dataclasses import dataclass, field

from pimviz.core.ir.types import ScalarType
from pimviz.core.isa.chip import Chip
from pimviz.core.isa.opcodes import MAX_GROUPS
from pimviz.core.lowering.host import HostView
from pimviz.core.lowering.templates import NoInstruction
from pimviz.core.memory import Layout


def as_multiplied(weight: HostView | None, transposed: bool) -> HostView:
    """The weight with a row for each input, as crossbars hold it."""
    if weight is None:
        raise NoInstruction("needs a weight that is a static view of a constant or an argument")
    shape, strides, element = weight.layout
    if shape is None or len(shape) != 2 or 0 in shape or not isinstance(element, ScalarType):
        raise NoInstruction(f"needs a matrix of numbers for a weight, which {weight.name} is not")
    return weight._replace(layout=Layout(shape[::-1], strides[::-1], element)) if transposed else weight


@dataclass
class Groups:
    """The array groups of one core."""

    chip: Chip
    matrices: list[HostView] = field(default_factory=list)
    crossbars: list[int] = field(default_factory=list)
    firsts: dict[tuple[int, Layout], int] = field(default_factory=dict)

    def first_of(self, weight: HostView) -> int:
        """The first of the weight's groups, which are made on its first use."""
        if (weight.address, weight.layout) not in self.firsts:
            self.firsts[weight.address, weight.layout] = len(self.matrices)
            self._add(weight)
        return self.firsts[weight.address, weight.layout]

    def _add(self, weight: HostView) -> None:
        rows, columns = self.chip["core_config.matrix_config.xbar_size"]
        (inputs, outputs), (stride, _), element = weight.layout  # type: ignore[misc]
        assert isinstance(element, ScalarType) and inputs and outputs and stride is not None
        outputs_each = columns * self.chip["core_config.matrix_config.cell_precision"] // element.bits
        if not outputs_each:
            raise NoInstruction(f"has weights of {element.bits} bits, more than a row of this chip's crossbars holds")
        if len(self.matrices) + inputs // rows >= MAX_GROUPS:
            raise NoInstruction(f"brings its core past the limit of {MAX_GROUPS:,} array groups")
        for first in range(0, inputs, rows):
            layout = weight.layout._replace(shape=(min(rows, inputs - first), outputs))
            address = weight.address + first * stride * element.bytes
            self.matrices.append(weight._replace(address=address, layout=layout))
            self.crossbars.append(-(-outputs // outputs_each))
