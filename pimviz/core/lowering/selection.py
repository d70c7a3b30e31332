"""Which instructions compute each op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir.types import ScalarType, Type
from pimviz.core.isa.opcodes import Op
from pimviz.core.isa.rows import INPUT
from pimviz.core.lowering.templates import (
    MAX_OPERATIONS,
    UNUSED,
    ZERO,
    Address,
    NoInstruction,
    Region,
    Template,
    packed,
    too_many,
)
from pimviz.core.memory import Layout
from pimviz.support.errors import quote

KEEP_WIDTH = tuple(op for op in Op if op.row.written.width == INPUT)
"""The instructions whose results are as wide as their inputs, whatever `obiw` is."""

_PAIRWISE = ("vvadd", "vvsub", "vvmul", "vvmax", "vvsll", "vvsra")
_UNARY = ("vrelu", "vtanh", "vsigm")


class Step(NamedTuple):
    """What decides a step's instructions. `weight` has a row for each input, whichever way the op multiplies."""

    row: OpRow
    sources: list[Region]
    dests: list[Region]
    keywords: dict[str, Any]
    weight: Layout | None
    crossbar_rows: int


def is_elementwise(row: OpRow) -> bool:
    """Whether each element of the result comes from the sources' elements at its own position."""
    return row.instruction in _PAIRWISE + _UNARY


def require_instruction(row: OpRow) -> None:
    if row.instruction == "vsoftmax":
        raise NoInstruction("has no instruction: the chip has no softmax, and neither exp nor division to build one")
    if row.instruction is None:
        hint = " If one computes it, name it with register_op(…, instruction=…)" if row.kind is Kind.COMPUTE else ""
        raise NoInstruction(f"has no instruction.{hint}".removesuffix("."))
    if row.kind is Kind.COMPUTE and row.instruction not in _COMPUTES:
        raise NoInstruction(f"has no instruction: {quote(row.instruction)} is not one of {', '.join(_COMPUTES)}")


def select(template: Template, step: Step) -> None:
    """Fill the template. Sources must not overlap the destination, but for an elementwise op that works in place."""
    if step.row.kind is Kind.SEND:
        source = template.readable(step.sources[0])
        template.emit(Op.SEND, source.bytes, Address(UNUSED), source.start)
        return
    if len(step.dests) != 1:
        raise NoInstruction(f"writes {len(step.dests)} operands, and an instruction writes one")
    dest = step.dests[0]
    if step.row.kind is Kind.COPY:
        _need(dest.bytes == step.sources[0].bytes, "copies between operands of different sizes")
        template.move(dest, step.sources[0])
        return
    result = dest if dest.direct else template.scratch_like(dest)
    if step.row.kind is Kind.RECEIVE:
        template.emit(Op.RECV, dest.bytes, result.start)
    elif dest.bytes:
        _COMPUTES[step.row.instruction or ""](template, step, result)
    if result is not dest:
        template.move(dest, result)


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise NoInstruction(otherwise)


def _sources(step: Step, count: int) -> list[Region]:
    _need(len(step.sources) == count, f"reads {len(step.sources)} operands, but {step.row.instruction} takes {count}")
    return step.sources


def _fills(count: int, result: Region) -> None:
    _need(count == result.elements, f"gives {count:,} elements, but its destination has {result.elements:,}")


def _elements(sources: list[Region], result: Region, *, converts: bool) -> tuple[Type, Type]:
    """The one type of the inputs, and that of the output."""
    types = [region.layout.element for region in (*sources, result)]
    for element in types:
        _need(isinstance(element, ScalarType) and element.bits <= 64, f"has no instruction for elements of {element}")
    same = types[:-1] if converts else types
    _need(len(set(same)) == 1, f"has no instruction that mixes {' and '.join(sorted(map(str, set(same))))}")
    return types[0], types[-1]


def _broadcast(sources: list[Region]) -> list[Region]:
    """Operands of one size are paired by position; others are repeated as numpy repeats them."""
    if len({source.elements for source in sources}) == 1:
        return sources
    try:
        shape = np.broadcast_shapes(*(source.shape for source in sources))
    except ValueError:
        raise NoInstruction(f"has operands of {' and '.join(f'{s.elements:,}' for s in sources)} elements") from None
    repeated = []
    for source in sources:
        own = [0 if size == 1 else stride for size, stride in zip(source.shape, source.layout.strides, strict=True)]
        strides = (0,) * (len(shape) - len(own)) + tuple(own)
        repeated.append(Region.whole(source.start, Layout(shape, strides, source.layout.element)))
    return repeated


def _vector(template: Template, step: Step, result: Region) -> None:
    op = Op[(step.row.instruction or "").upper()]
    sources = _broadcast(_sources(step, 1 if step.row.instruction in (*_UNARY, "vavg") else 2))
    _fills(sources[0].elements if is_elementwise(step.row) else 1, result)
    elements = _elements(sources, result, converts=op not in KEEP_WIDTH)
    starts = [template.readable(source).start for source in sources]
    stride = [Address(ZERO, 1)] if op == Op.VAVG else []
    template.emit(op, sources[0].elements, result.start, *starts, *stride, elements=elements)


def _transposed(region: Region, rows: int, columns: int) -> Region:
    """A contiguous region as a matrix of this shape, read column by column."""
    return Region.whole(region.start, Layout((columns, rows), (1, columns), region.layout.element))


def _product(template: Template, step: Step, result: Region) -> None:
    """An `mvmul` for each vector and each crossbar's worth of the weight's rows, and a `vvadd` for each partial sum."""
    (x,) = _sources(step, 1)
    assert step.weight is not None
    inputs, outputs = Region.whole(x.start, step.weight).shape
    _need(x.elements and not x.elements % inputs, f"has {x.elements:,} elements for a weight that takes {inputs:,}")
    vectors, elements = x.elements // inputs, _elements([x], result, converts=True)
    _fills(vectors * outputs, result)
    if vectors > MAX_OPERATIONS:
        raise too_many()
    x, by_columns = template.readable(x), step.row.instruction == "mvmul_transposed" and vectors > 1
    if by_columns:
        x = template.staged(_transposed(x, inputs, vectors))
    total = template.scratch_like(result) if by_columns else result
    partial = template.scratch_like(result) if inputs > step.crossbar_rows else total
    each = np.arange(vectors)
    for tile, first in enumerate(range(0, inputs, step.crossbar_rows)):
        target = (partial if tile else total).start.plus(each * outputs * result.width)
        source = x.start.plus((each * inputs + first) * x.width)
        template.emit(Op.MVMUL, 0, target, source, elements=elements, tile=tile)
        if tile:
            sums = (elements[1], elements[1])
            template.emit(Op.VVADD, result.elements, total.start, total.start, partial.start, elements=sums)
    if by_columns:
        template.move(result, _transposed(total, vectors, outputs))


def _concat(template: Template, step: Step, result: Region) -> None:
    _need(step.sources, "has no inputs")
    _elements(step.sources, result, converts=False)
    shape, axis = list(step.sources[0].shape), step.keywords.get("axis")
    _need(isinstance(axis, int) and -len(shape) <= axis < len(shape), f"has axis {axis}, and rank {len(shape)}")
    axis = int(axis or 0) % len(shape)
    others = {(len(source.shape), source.shape[:axis], source.shape[axis + 1 :]) for source in step.sources}
    _need(len(others) == 1, f"has inputs that differ in a dimension other than {axis}")
    shape[axis] = sum(source.shape[axis] for source in step.sources)
    whole, start = packed(shape, result.layout.element), result.start
    _fills(whole.size or 0, result)
    for source in step.sources:
        template.move(Region.whole(start, whole._replace(shape=source.shape)), source)
        start = start.plus(source.shape[axis] * (whole.strides[axis] or 0) * result.width)


def _transpose(template: Template, step: Step, result: Region) -> None:
    (source,) = _sources(step, 1)
    _elements([source], result, converts=False)
    _fills(source.elements, result)
    order, rank = step.keywords.get("permutation") or (), len(source.shape)
    _need(sorted(order) == list(range(rank)), f"has {quote(list(order))}, which is no permutation of {rank} dimensions")
    shape, strides = (tuple(numbers[dim] for dim in order) for numbers in (source.shape, source.layout.strides))
    template.move(result, Region.whole(source.start, Layout(shape, strides, source.layout.element)))


_COMPUTES: dict[str, Callable[[Template, Step, Region], None]] = {
    **dict.fromkeys((*_PAIRWISE, *_UNARY, "vvdmul", "vavg"), _vector),
    "mvmul": _product,
    "mvmul_transposed": _product,
    "concat": _concat,
    "transpose": _transpose,
}
