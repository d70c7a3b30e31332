"""Loads and stores at indices: of one element, or of a vector with its mask."""

from __future__ import annotations

import functools

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir import AffineMap, Dense, Op, Value, VectorType
from pimviz.core.memory.integers import apply_map, extreme
from pimviz.core.memory.numbers import Number, Unknown, both, choose, differs
from pimviz.core.memory.parameters import operand_names
from pimviz.core.memory.records import NotUnderstood, Operand, View, Window, integers_of
from pimviz.core.memory.shapes import shape_of
from pimviz.core.memory.stated import mapped_layout, mapped_offset
from pimviz.core.memory.step_ops import is_memref
from pimviz.core.memory.view_ops import part_of
from pimviz.core.memory.walk import Walk
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural


def _clipped(number: Number, most: Number) -> Number:
    return extreme(np.maximum, [0, extreme(np.minimum, [number, most])])


def _leading_box(mask: Dense) -> list[int] | None:
    """The sizes of a constant mask whose set lanes are a box in its first corner."""
    try:
        lanes = mask.array() != 0
    except PimvizError:
        return None
    sizes = [int(each.max(initial=-1)) + 1 for each in np.nonzero(np.atleast_1d(lanes))]
    return sizes if np.atleast_1d(lanes)[tuple(map(slice, sizes))].all() else None


def _mask_sizes(walk: Walk, mask: Value, rank: int) -> list[Number]:
    """How many leading lanes of each dimension a mask sets."""
    maker, sizes = mask.op, None
    if maker is not None and maker.problem is None:
        if maker.name == "vector.create_mask":
            sizes = [walk.number(value) for value in maker.operands]
        elif maker.name == "vector.constant_mask" and "mask_dim_sizes" in maker.attributes:
            sizes = integers_of(maker.attributes["mask_dim_sizes"])
        elif maker.name == "arith.constant" and isinstance(maker.attributes.get("value"), Dense):
            sizes = _leading_box(maker.attributes["value"])
    return sizes if sizes is not None and len(sizes) == rank else [Unknown(mask)] * rank


def _masking_op(walk: Walk, op: Op) -> Op | None:
    row = op.parent and walk.rows.get(op.parent.name)
    return op.parent if row and row.meaning == "vector.mask" else None


def _mask(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], after_indices: list[Value]) -> Value | None:
    if "mask" in names:
        return op.operands[names.index("mask")]
    if (holder := _masking_op(walk, op)) is not None:
        return holder.operands[0]
    # A transfer's mask comes last, after the padding if it reads.
    spare = after_indices[1:] if "source" in names else after_indices
    return spare[0] if spare and "transfer" in row.meaning else None


def _lanes(op: Op, view: View, moved: Value) -> dict[int, tuple[int, Number]]:
    """For each dimension of the memref along which a vector lies: that dimension of the vector, and its size."""
    if not isinstance(moved.type, VectorType):
        return {}
    shape = moved.type.shape or ()
    shape = shape[: len(shape) - len(view.element.shape or ())] if isinstance(view.element, VectorType) else shape
    order, rank = op.attributes.get("permutation_map"), len(view.strides)
    if isinstance(order, AffineMap):
        dims = [result.value if result.kind == "dim" else None for result in order.results]
    else:
        dims = list(range(rank - len(shape), rank))
    if not all(dim is None or 0 <= dim < rank for dim in dims):
        raise NotUnderstood("its vector has more dimensions than its memref")
    return {
        dim: (at, Unknown(moved) if size is None or at in moved.type.scalable else size)
        for at, (dim, size) in enumerate(zip(dims, shape, strict=True))
        if dim is not None
    }


def _moved(walk: Walk, op: Op, names: tuple[str, ...]) -> Value | None:
    """The value that is stored or loaded."""
    if "value" in names:
        return op.operands[names.index("value")]
    return next(iter(op.results or (_masking_op(walk, op) or op).results), None)


def indexed(walk: Walk, op: Op, row: OpRow) -> None:
    names = operand_names(op, row)
    name = "dest" if "dest" in names else "source"
    at = names.index(name)
    value, rest = op.operands[at], list(op.operands[at + 1 :])
    if not is_memref(value):
        return
    whole = walk.view(value)
    rank = len(whole.strides)
    if row.meaning.startswith("affine.") and "map" in op.attributes:
        starts = apply_map(walk, op.attributes["map"], rest)
    else:
        starts = [walk.number(index) for index in rest[:rank]]
    if len(starts) != rank:
        raise NotUnderstood(f"it needs an index for each of {plural(rank, 'dimension')}")
    sizes: list[Number] = [1] * rank
    kept: list[int] = []
    if "vector" in row.meaning:
        if (moved := _moved(walk, op, names)) is None or moved.type is None:
            raise NotUnderstood("the type of its vector is not known")
        lanes = _lanes(op, whole, moved)
        _take_lanes(walk, op, row, whole, lanes, _mask(walk, op, row, names, rest[rank:]), starts, sizes)
        kept = [dim for dim, size in enumerate(sizes) if type(size) is not int or size != 1]
    view = part_of(walk, value, op, whole, Window(starts, tuple(sizes), (1,) * rank), tuple(kept))
    if type(view.offset) is Unknown and not kept and whole.root and whole.value.type == whole.root.type:
        layout = mapped_layout(whole.root.type)
        view.offset = mapped_offset(layout, whole, starts) if layout else view.offset
    is_read, is_written = row.directions[name]
    directions = [False] * is_read + [True] * is_written
    walk.step(op, row, [Operand(value, at, name, writes, view) for writes in directions])


def _take_lanes(
    walk: Walk,
    op: Op,
    row: OpRow,
    whole: View,
    lanes: dict[int, tuple[int, Number]],
    mask: Value | None,
    starts: list[Number],
    sizes: list[Number],
) -> None:
    """Narrow `starts` and `sizes` to the lanes that touch memory."""
    for dim, (_, size) in lanes.items():
        sizes[dim] = size
    if mask is not None:  # Its dimensions are in the memref's order, not the vector's.
        for dim, size in zip(sorted(lanes), _mask_sizes(walk, mask, len(lanes)), strict=True):
            sizes[dim] = _clipped(size, sizes[dim])
    if "transfer" in row.meaning:  # What lies outside is padding, unless the op promises that nothing does.
        promised = op.attributes.get("in_bounds") or ()
        for dim, (at, _) in lanes.items():
            extent = shape_of(whole)[dim]
            if not (at < len(promised) and promised[at]) and Unknown not in (type(extent), type(starts[dim])):
                stop, starts[dim] = starts[dim] + sizes[dim], _clipped(starts[dim], extent)
                sizes[dim] = _clipped(stop - starts[dim], extent - starts[dim])
    # With no lane in one dimension there is none at all, wherever the others lie.
    filled = functools.reduce(both, [differs(size, 0) for size in sizes if type(size) is not Unknown], True)
    if not np.all(filled):
        sizes[:] = [choose(filled, size, 0) for size in sizes]
