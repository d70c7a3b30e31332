"""The shapes that copies, reshapes, casts and linalg ops need of their operands."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.dialects.rows import SAME_SHAPE
from pimviz.core.ir import AffineExpr, AffineMap, MemRefType, Op, TensorType
from pimviz.core.ir.affine import combine, constant
from pimviz.core.memory.numbers import Number, Unknown, both, choose, differs, extremes, first_unknown
from pimviz.core.memory.records import NotUnderstood, Operand, Pick, View, integers_of
from pimviz.core.memory.stated import stated_view
from pimviz.core.memory.walk import Walk

MISMATCH = "shape-mismatch"
OUT_OF_BOUNDS = "out-of-bounds"


def shape_of(view: View) -> tuple[Number, ...]:
    if view.shape is None:
        raise NotUnderstood(f"{view.value.name} has no rank")
    return view.shape


def _described(view: View, pick: Pick) -> str:
    """Such as "%a (4×8, 128 B)"."""
    shape = [pick(size) for size in shape_of(view)]
    size = math.prod(shape) * (view.element.bytes or Unknown())
    sizes = "×".join(map(str, shape)) or "one element"
    return f"{view.value.name} ({sizes}{'' if type(size) is Unknown else f', {size:,} B'})"


def require_same_shape(walk: Walk, op: Op, source: View, dest: View) -> None:
    def explain(pick: Pick) -> str:
        return f"copies {_described(source, pick)} into {_described(dest, pick)}. Give the two one shape"

    if source.shape is None or dest.shape is None:
        return
    if len(source.shape) != len(dest.shape):
        walk.require(op, MISMATCH, True, explain)
    for a, b in zip(source.shape, dest.shape, strict=False):
        walk.require(op, MISMATCH, differs(a, b), explain)


def require_same_count(walk: Walk, op: Op, source: View, result: View) -> None:
    def explain(pick: Pick) -> str:
        pair = f"{_described(source, pick)} to {_described(result, pick)}"
        return f"goes from {pair}, which has another number of elements. Correct the sizes"

    if source.shape is not None and result.shape is not None:
        walk.require(op, MISMATCH, differs(math.prod(source.shape), math.prod(result.shape)), explain)


def require_product(walk: Walk, op: Op, source: View, dim: int, sizes: Sequence[Number]) -> None:
    """The sizes that one dimension is split into must multiply to its size."""
    extent = shape_of(source)[dim]

    def explain(pick: Pick) -> str:
        parts = "×".join(str(pick(size)) for size in sizes)
        return (
            f"splits dim {dim} of {source.value.name}, which has size {pick(extent)}, into {parts}. Correct the sizes"
        )

    walk.require(op, MISMATCH, differs(math.prod(sizes), extent), explain)


def require_no_gaps(walk: Walk, op: Op, source: View, dims: Sequence[int]) -> None:
    """Dimensions can be merged only if each begins where the one inside it ends. A size of 1 has any stride."""
    shape, strides = shape_of(source), source.strides
    if len(dims) < 2 or (type(source.value.type) is MemRefType and source.value.type.layout is None):
        return
    if unknown := first_unknown([number for dim in dims for number in (shape[dim], strides[dim])]):
        return walk.require(op, MISMATCH, unknown)
    filled = functools.reduce(both, [size > 0 for size in shape if type(size) is not Unknown])
    inside: Number = False  # whether a dimension further in has more than one element
    flat: Number = 0
    for dim in reversed(dims):

        def explain(pick: Pick, dim: int = dim, flat: Number = flat) -> str:
            return (
                f"merges dimensions of {source.value.name} that are not one even run: dim {dim} steps by "
                f"{pick(strides[dim]):,} elements where {pick(flat):,} are needed. Copy it to a contiguous buffer first"
            )

        moves = shape[dim] != 1
        walk.require(op, MISMATCH, filled & inside & moves & (strides[dim] != flat), explain)
        inside, flat = inside | moves, choose(moves, strides[dim] * shape[dim], flat)


def require_as_stated(walk: Walk, op: Op, source: View) -> None:
    """A cast promises that each number in its result's type is true of its source."""
    stated = stated_view(op.results[0], walk.scope)
    if stated.shape is None:
        return
    if source.shape is None:
        return walk.require(op, MISMATCH, Unknown(source.value))
    name = source.value.name
    if len(stated.shape) != len(source.shape):
        return walk.require(op, MISMATCH, True, lambda pick: f"gives {name} another rank. Correct the result's type")
    claims = [("offset", stated.offset, source.offset, True)]
    for dim, size in enumerate(source.shape):
        claims.append((f"size of dim {dim}", stated.shape[dim], size, True))
        claims.append((f"stride of dim {dim}", stated.strides[dim], source.strides[dim], differs(size, 1)))
    for what, told, real, matters in claims:

        def explain(pick: Pick, what: str = what, told: Number = told, real: Number = real) -> str:
            return f"says that the {what} of {name} is {told:,}, but it is {pick(real):,}. Correct the result's type"

        if type(told) is int:
            walk.require(op, MISMATCH, both(differs(told, real), matters), explain)


def _dims(positions: Sequence[int]) -> list[AffineExpr]:
    return [AffineExpr("dim", at) for at in positions]


def _per_window(op: Op, name: str, count: int) -> list[int]:
    given: Any = op.attributes.get(name)
    return [1] * count if given is None else integers_of(given)


def _spelled(op: Op, indexing: str) -> list[list[AffineExpr]]:
    """The index expressions that a row's `indexing` spells."""
    letters = list(dict.fromkeys(indexing.replace(",", "")))
    operands = indexing.split(",")
    found = [_dims([letters.index(letter) for letter in operand]) for operand in operands]
    windows = [(dim, letter) for dim, letter in enumerate(operands[0]) if letter.isupper()]
    steps = [_per_window(op, name, len(windows)) for name in ("strides", "dilations")]
    for (dim, letter), stride, dilation in zip(windows, *steps, strict=True):
        place, tap = _dims([letters.index(letter.lower()), letters.index(letter)])
        found[0][dim] = combine("+", combine("*", place, constant(stride)), combine("*", tap, constant(dilation)))
    return found


def _indexing(op: Op, row: OpRow, views: Sequence[View], positions: Sequence[int]) -> list[Sequence[AffineExpr]]:
    """For each memref of a linalg op, the index of each dimension in terms of the op's loops. Empty if any will do."""
    ranks = [len(shape_of(view)) for view in views]
    loops = range(max(ranks))
    if maps := op.attributes.get("indexing_maps"):
        if not all(isinstance(each, AffineMap) and not each.symbols for each in maps):
            raise NotUnderstood("its indexing_maps are not affine maps of its loops")
        return [maps[at].results for at in positions]
    if row.indexing == SAME_SHAPE:
        return [_dims(loops if rank else ()) for rank in ranks]
    if row.indexing:
        return list(_spelled(op, row.indexing))
    if row.meaning == "linalg.transpose":
        return [_dims(loops), _dims(integers_of(op.attributes["permutation"]))]
    if row.meaning in ("linalg.broadcast", "linalg.reduce"):
        left_out = integers_of(op.attributes["dimensions"])
        return [_dims([at for at in loops if rank == len(loops) or at not in left_out]) for rank in ranks]
    if row.meaning in ("linalg.generic", "linalg.contract"):
        raise NotUnderstood("it has no indexing_maps")
    return []


def require_loop_shapes(walk: Walk, op: Op, row: OpRow, operands: Sequence[Operand]) -> None:
    """A linalg op takes each loop's size from the first dimension that the loop indexes. All others must agree."""
    shapes = [size for operand in operands for size in shape_of(operand.view)]
    # An op that is spelled like one before it, and has the same sizes, fits if that one did.
    key = None if np.ndarray in map(type, shapes) else (id(op.form), *shapes)
    if key not in walk.fitting and walk.keeps_steps and walk.scope.count:
        before = len(walk.requirements)
        _require_loop_shapes(walk, op, row, {each.position: each.view for each in operands})
        if key is not None and len(walk.requirements) == before:
            walk.fitting.add(key)


def _require_loop_shapes(walk: Walk, op: Op, row: OpRow, by_position: dict[int, View]) -> None:
    if any(type(value.type) is TensorType for value in op.operands):
        raise NotUnderstood("some are tensors")
    views = [by_position[at] for at in sorted(by_position)]
    indexing = _indexing(op, row, views, sorted(by_position))
    places = [
        (index, view, dim, extent)
        for indices, view in zip(indexing, views, strict=bool(indexing))
        for dim, (index, extent) in enumerate(zip(indices, shape_of(view), strict=True))
    ]
    first = {index.value: (view, dim, extent) for index, view, dim, extent in reversed(places) if index.kind == "dim"}
    unknown = Unknown(views[0].value)
    lasts: list[Number] = [first[at][2] - 1 if at in first else unknown for at in range(max(first, default=-1) + 1)]
    runs = functools.reduce(both, [last >= 0 for last in lasts if type(last) is not Unknown], True)
    for index, view, dim, extent in places:
        where = f"dim {dim} of {view.value.name}"
        if index.kind == "dim":
            other, other_dim, size = first[index.value]
            if (other, other_dim) != (view, dim):
                _require_equal(walk, op, (f"dim {other_dim} of {other.value.name}", size), (where, extent))
        else:
            _require_within(walk, op, index, extremes(index, lasts) or (unknown, unknown), runs, (where, extent))


def _require_equal(walk: Walk, op: Op, a: tuple[str, Number], b: tuple[str, Number]) -> None:
    def explain(pick: Pick) -> str:
        return f"has one loop over {a[0]}, of size {pick(a[1])}, and {b[0]}, of size {pick(b[1])}. Make them equal"

    walk.require(op, MISMATCH, differs(a[1], b[1]), explain)


def _require_within(
    walk: Walk, op: Op, index: AffineExpr, reach: tuple[Number, Number], runs: Number, place: tuple[str, Number]
) -> None:
    (low, high), (where, extent) = reach, place

    def explain(pick: Pick) -> str:
        if pick(low) < 0:
            return f"reaches index {pick(low)} of {where}. Correct its indexing map"
        return (
            f"needs {pick(high) + 1} elements in {where}, which has {pick(extent)}. Pad it, or make the result smaller"
        )

    broken: Number = first_unknown((low, high, extent)) or both((low < 0) | (high >= extent), runs)
    if index.uses("mod") and type(broken) is not Unknown and np.any(broken):  # The extremes may never be reached.
        broken = Unknown()
    walk.require(op, OUT_OF_BOUNDS, broken, explain)
