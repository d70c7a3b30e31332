"""The ops that are steps: they read and write memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir.affine import AffineMap
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory.numbers import Unknown, constant
from pimviz.core.memory.parameters import needed, operand_names, parameter
from pimviz.core.memory.records import NotUnderstood, Operand, View, either, integers_of
from pimviz.core.memory.shapes import require_loop_shapes, require_same_shape
from pimviz.core.memory.walk import MALFORMED, Walk
from pimviz.support.units import plural

_NO_KEYWORDS: dict[str, Any] = {}


def _weight(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...]) -> View | Unknown | None:
    if "weight" in names:
        chosen = walk.get(op.operands[names.index("weight")])
        return chosen if type(chosen) is View else None
    index = needed(walk, op, row, names, "weight_index")
    if type(index) is Unknown:
        return index
    chosen = None
    for each in np.unique(index).tolist() if type(index) is np.ndarray else [index]:
        if not 0 <= each < len(walk.weights):
            raise NotUnderstood(f"it takes weight {each}, and its core has {plural(len(walk.weights), 'weight')}")
        if type(weight := walk.weights[each]) is not View:
            return None
        weight = weight.lifted(walk.scope)
        chosen = weight if chosen is None else either(index == each, weight, chosen, weight.value, walk.scope)
    return chosen


def _keywords(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...]) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    if "axis" in row.attributes or "axis" in names:
        keywords["axis"] = constant(needed(walk, op, row, names, "axis"))
        if keywords["axis"] is None:
            raise NotUnderstood("its axis is not one static number")
    if "permutation" in row.attributes:
        order = op.attributes.get(row.attributes["permutation"])
        if order is None:
            raise NotUnderstood(f"it has no {row.attributes['permutation']}")
        if isinstance(order, AffineMap):
            order = order.evaluate(range(order.dims))
        keywords["permutation"] = tuple(integers_of(order))
    return keywords


def is_memref(value: Value) -> bool:
    return value.type is None or type(value.type) is MemRefType


def _operands(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...]) -> list[Operand]:
    """The accesses of an op whose row says what each operand is. Its results become aliases of those that it writes."""
    values, results, operands, written = op.operands, op.results, [], 0
    for at, name, writes in row.accesses_for(names):
        value = values[at]
        if type(value.type) is MemRefType or value.type is None:
            view = walk.known.get(value)
            if type(view) is not View or view.scope is not walk.scope:
                view = walk.view(value)
            operands.append(Operand(value, at, name, writes, view))
            if writes and written < len(results):
                walk.set(results[written], view)
        written += writes
    return operands


def compute(walk: Walk, op: Op, row: OpRow) -> None:
    names = operand_names(op, row)
    operands = _operands(walk, op, row, names)
    if not row.has_parameters:
        return walk.step(op, row, operands, None, None, _NO_KEYWORDS)
    weight = _weight(walk, op, row, names) if row.takes_weight else None
    if type(weight) is View:
        walk.spend_on_variety(weight.numbers())
    walk.step(op, row, operands, None, weight, _keywords(walk, op, row, names))


def move(walk: Walk, op: Op, row: OpRow) -> None:
    """A copy, a send or a receive. It may have a size, and an offset into each operand."""
    names = operand_names(op, row)
    operands = _operands(walk, op, row, names)
    size = parameter(walk, op, row, names, "size") if row.has_parameters else None
    for operand in operands if row.has_parameters else ():
        operand.skip = parameter(walk, op, row, names, f"{operand.name}_offset", 0)
    if size is None and row.kind is Kind.COPY and operands and not operands[0].writes:
        source = operands[0].view
        if row.on_chip and source.shape is not None:
            size = math.prod(source.shape) * (source.element.bytes or Unknown(source.value)) - operands[0].skip
        elif row.meaning == "memref.copy":
            require_same_shape(walk, op, source, operands[-1].view)
    for operand in operands:
        operand.size = size
    peer = None if row.kind is Kind.COPY else needed(walk, op, row, names, "peer")
    walk.step(op, row, operands, peer, None, _NO_KEYWORDS)


def _structured_accesses(op: Op, row: OpRow) -> list[tuple[int, str, bool]]:
    """As `OpRow.accesses_for`. A linalg op reads an out too if it accumulates there."""
    segments: Any = op.attributes.get("operandSegmentSizes")
    if isinstance(segments, tuple) and len(segments) == 2 and sum(segments) == len(op.operands):
        ins = segments[0]
    else:
        ins = len(op.operands) // 2 if row.meaning == "linalg.reduce" else len(op.operands) - 1
    body = op.body
    arguments = body.arguments if body is not None and len(body.arguments) == len(op.operands) else None
    reads, writes = [], []
    for at, value in enumerate(op.operands):
        if type(value.type) is MemRefType:
            if at < ins or (arguments[at].uses if arguments else row.directions["dest"][0]):
                reads.append((at, "ins" if at < ins else "dest", False))
            if at >= ins:
                writes.append((at, "dest", True))
    return reads + writes


def structured(walk: Walk, op: Op, row: OpRow) -> None:
    values = op.operands
    operands = [
        Operand(values[at], at, name, writes, walk.view(values[at]))
        for at, name, writes in _structured_accesses(op, row)
    ]
    if operands:
        try:
            require_loop_shapes(walk, op, row, operands)
        except (NotUnderstood, *MALFORMED) as error:
            why = error if isinstance(error, NotUnderstood) else "its attributes do not fit their ranks"
            walk.gap(op, "assumed", f"the shapes of its operands are not compared: {why}")
        walk.step(op, row, operands)
    if op.regions:
        walk.run_regions(op)
