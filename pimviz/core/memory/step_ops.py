"""The ops that are steps: they read and write memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.ir.affine import AffineMap
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType, VectorType
from pimviz.core.memory.integers import apply_map, extreme, wrap
from pimviz.core.memory.numbers import Number, Unknown, constant
from pimviz.core.memory.records import NotUnderstood, Operand, View, Window, either, integers_of
from pimviz.core.memory.view_ops import part_of
from pimviz.core.memory.walk import Walk
from pimviz.support.units import plural


def operand_names(op: Op, row: OpRow) -> tuple[str, ...]:
    names = row.names_for(len(op.operands))
    if names is None:
        raise NotUnderstood(f"it has {plural(len(op.operands), 'operand')}, and its row has {', '.join(row.operands)}")
    return names


def parameter(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], key: str, default: Any = None) -> Number:
    """An integer that the row takes from an operand or an attribute."""
    if key in names:
        return walk.number(op.operands[names.index(key)])
    number = op.attributes.get(row.attributes.get(key, ""))
    if number is not None and not isinstance(number, int):
        raise NotUnderstood(f"its {row.attributes[key]} is not an integer")
    return default if number is None else wrap(number)


def _needed(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], key: str) -> Number:
    number = parameter(walk, op, row, names, key)
    if number is None:
        raise NotUnderstood(f"it has no {row.attributes.get(key, key)}")
    return number


def _weight(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...]) -> View | Unknown | None:
    if "weight" in names:
        chosen = walk.get(op.operands[names.index("weight")])
        return chosen if type(chosen) is View else None
    index = _needed(walk, op, row, names, "weight_index")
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
        keywords["axis"] = constant(_needed(walk, op, row, names, "axis"))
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


def _is_memref(value: Value) -> bool:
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
        if (is_read or is_written) and _is_memref(value):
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
    peer = _needed(walk, op, row, names, "peer") if not computes and row.kind is not Kind.COPY else None
    weight = _weight(walk, op, row, names) if row.takes_weight else None
    if type(weight) is View:
        walk.spend_on_variety(weight.numbers())
    walk.step(op, row, reads + writes, peer, weight, _keywords(walk, op, row, names))
    for result, view in zip(op.results, written, strict=False):
        if view is not None:
            walk.set(result, view)


def _vector_sizes(op: Op, view: View, moved: Value) -> list[Number]:
    """How many elements a load or store takes along each dimension of its memref."""
    sizes: list[Number] = [1] * len(view.strides)
    if isinstance(moved.type, VectorType) and not isinstance(view.element, VectorType):
        shape = [Unknown(moved) if size is None or moved.type.scalable else size for size in moved.type.shape or ()]
        order = op.attributes.get("permutation_map")
        if isinstance(order, AffineMap):
            dims = [result.value if result.kind == "dim" else None for result in order.results]
        else:
            dims = list(range(len(sizes) - len(shape), len(sizes)))
        for dim, size in zip(dims, shape, strict=True):
            if dim is not None:
                sizes[dim] = size
    return sizes


def indexed(walk: Walk, op: Op, row: OpRow) -> None:
    """A load or a store, of one element or of a vector."""
    names = operand_names(op, row)
    name = "dest" if "dest" in names else "source"
    at = names.index(name)
    value, rest = op.operands[at], op.operands[at + 1 :]
    if not _is_memref(value):
        return
    whole = walk.view(value)
    rank = len(whole.strides)
    if row.meaning.startswith("affine.") and "map" in op.attributes:
        starts = apply_map(walk, op.attributes["map"], rest)
    else:
        starts = [walk.number(index) for index in rest[:rank]]
    if len(starts) != rank:
        raise NotUnderstood(f"it needs an index for each of {plural(rank, 'dimension')}")
    sizes = _vector_sizes(op, whole, op.operands[0] if at else op.results[0] if op.results else value)
    kept = [dim for dim, size in enumerate(sizes) if type(size) is not int or size != 1]
    if "transfer" in row.meaning:  # A transfer may hang over the edge, and leaves out what does.
        for dim in kept:
            room = whole.shape[dim] - starts[dim]  # type: ignore[index]
            if type(room) is not Unknown:
                sizes[dim] = extreme(np.maximum, [0, extreme(np.minimum, [sizes[dim], room])])
    view = part_of(walk, value, op.line, whole, Window(starts, sizes, [1] * rank), kept)
    is_read, is_written = row.directions[name]
    directions = [False] * is_read + [True] * is_written
    walk.step(op, row, [Operand(value, at, name, writes, view) for writes in directions])


def structured(walk: Walk, op: Op, row: OpRow) -> None:
    """A linalg op reads its ins and writes its outs. It reads an out too if it accumulates there."""
    if len(segments := op.segments()) == 2:
        ins = len(segments[0])
    else:
        ins = len(op.operands) // 2 if row.meaning == "linalg.reduce" else len(op.operands) - 1
    arguments = op.body.arguments if op.body is not None and len(op.body.arguments) == len(op.operands) else None
    reads, writes = [], []
    for at, value in enumerate(op.operands):
        if type(value.type) is MemRefType:
            view, name = walk.view(value), "ins" if at < ins else "dest"
            if at < ins or (bool(arguments[at].uses) if arguments else row.role(name) == "update"):
                reads.append(Operand(value, at, name, False, view))
            if at >= ins:
                writes.append(Operand(value, at, name, True, view))
    if reads or writes:
        walk.step(op, row, reads + writes)
    walk.run_regions(op)
