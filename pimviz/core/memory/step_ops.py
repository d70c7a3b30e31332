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


def by_row(walk: Walk, op: Op, row: OpRow) -> None:
    """A compute op, a copy, a send or a receive: the row says what each operand is."""
    names = operand_names(op, row)
    computes = row.kind is Kind.COMPUTE
    size = None if computes else parameter(walk, op, row, names, "size")
    reads, writes, written = [], [], []
    for at, value in enumerate(op.operands):
        name, view = names[at], None
        is_read, is_written = row.directions[name]
        if (is_read or is_written) and is_memref(value):
            view = walk.view(value)
            skip = 0 if computes else parameter(walk, op, row, names, f"{name}_offset", 0)
            if is_read:
                reads.append(Operand(value, at, name, False, view, skip, size))
            if is_written:
                writes.append(Operand(value, at, name, True, view, skip, size))
        if is_written:
            written.append(view)
    if size is None and row.kind is Kind.COPY and row.on_chip and reads and reads[0].view.shape is not None:
        source = reads[0].view
        size = math.prod(source.shape or ()) * (source.element.bytes or Unknown(source.value)) - reads[0].skip
        reads, writes = ([operand._replace(size=size) for operand in each] for each in (reads, writes))
    elif row.meaning == "memref.copy" and size is None and reads and writes:
        require_same_shape(walk, op, reads[0].view, writes[0].view)
    peer = needed(walk, op, row, names, "peer") if not computes and row.kind is not Kind.COPY else None
    weight = _weight(walk, op, row, names) if row.takes_weight else None
    if type(weight) is View:
        walk.spend_on_variety(weight.numbers())
    walk.step(op, row, reads + writes, peer, weight, _keywords(walk, op, row, names))
    for result, view in zip(op.results, written, strict=False):
        if view is not None:
            walk.set(result, view)


def structured(walk: Walk, op: Op, row: OpRow) -> None:
    """A linalg op reads its ins and writes its outs. It reads an out too if it accumulates there."""
    if len(segments := op.segments()) == 2:
        ins = len(segments[0])
    else:
        ins = len(op.operands) // 2 if row.meaning == "linalg.reduce" else len(op.operands) - 1
    arguments = op.body.arguments if op.body is not None and len(op.body.arguments) == len(op.operands) else None
    reads, writes, views = [], [], []
    for at, value in enumerate(op.operands):
        if type(value.type) is MemRefType:
            view, name = walk.view(value), "ins" if at < ins else "dest"
            views.append((at, view))
            if at < ins or (bool(arguments[at].uses) if arguments else row.role(name) == "update"):
                reads.append(Operand(value, at, name, False, view))
            if at >= ins:
                writes.append(Operand(value, at, name, True, view))
    if views:
        try:
            require_loop_shapes(walk, op, row, views)
        except (NotUnderstood, *MALFORMED) as error:
            why = error if isinstance(error, NotUnderstood) else "its attributes do not fit their ranks"
            walk.gap(op, "assumed", f"the shapes of its operands are not compared: {why}")
        walk.step(op, row, reads + writes)
    walk.run_regions(op)
