"""The ops that give views. Operands are trusted over the result's type."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir.attributes import DYNAMIC
from pimviz.core.ir.limits import MAX_RANK
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory import shapes
from pimviz.core.memory.bounds import first_overrun, leaves
from pimviz.core.memory.layouts import row_major_strides
from pimviz.core.memory.numbers import LARGEST, Number, Unknown, both, choose, first_unknown
from pimviz.core.memory.records import NotUnderstood, Pick, View, Window
from pimviz.core.memory.shapes import OUT_OF_BOUNDS, shape_of
from pimviz.core.memory.stated import stated_view, with_stated
from pimviz.core.memory.walk import Walk


def mixed_lists(walk: Walk, op: Op, names: Sequence[str], operands: Sequence[Value]) -> list[tuple[Number, ...]]:
    """These attributes' lists, with the next operand in place of each dynamic entry."""
    given, lists = iter(operands), []
    for name in names:
        entries: tuple[Number, ...] = tuple(map(int, op.attributes[name]))
        if len(entries) > MAX_RANK:
            raise NotUnderstood(f"it has more than {MAX_RANK} dimensions")
        if DYNAMIC in entries:
            entries = tuple([walk.number(_next(given)) if entry == DYNAMIC else entry for entry in entries])
        lists.append(entries)
    return lists


def _next(operands: Iterator[Value]) -> Value:
    if (value := next(operands, None)) is None:
        raise NotUnderstood("its lists have more dynamic entries than it has operands")
    return value


_WINDOW = ("static_offsets", "static_sizes", "static_strides")


def derive(walk: Walk, value: Value, source: View, shape: Sequence[Number], strides: Sequence[Number]) -> View:
    return View(
        value, walk.scope, source.root, source.buffer, source.base, source.offset, tuple(shape), tuple(strides),
        source.element, source, None, source.outside,
    )  # fmt: skip


def _stated_shape(value: Value) -> list[Number]:
    return list(shape_of(stated_view(value, None)))  # type: ignore[arg-type]


def _require_inside(walk: Walk, op: Op, source: View, window: Window, broken: Number) -> None:
    def explain(pick: Pick) -> str:
        found = first_overrun(zip(*[map(pick, each) for each in (*window, shape_of(source))], strict=True))
        assert found is not None
        taken = found._replace(source=source.value.name).text
        return f"is out of bounds: it takes {taken}. Correct the offset or size"

    # Within a view that has itself left its source, this would be a second finding for one cause.
    walk.require(op, OUT_OF_BOUNDS, both(broken, source.outside == 0), explain)


class _Cut(NamedTuple):
    """What a window gives, wherever it starts. It lies inside if each start is at least 0 and less than its room.

    A room is `None` where the numbers are not plain, so that the dimension has to be checked in full.
    """

    shape: tuple[Number, ...]
    strides: tuple[Number, ...]
    rooms: list[int | None]


def _cut(source: View, window: Window, kept: Sequence[int]) -> _Cut:
    _, sizes, steps = window
    rooms = [
        extent - (size - 1) * step
        if type(size) is type(step) is type(extent) is int and size > 0 and step > 0
        else None
        for size, step, extent in zip(sizes, steps, shape_of(source), strict=True)
    ]
    return _Cut(tuple([sizes[dim] for dim in kept]), tuple([source.strides[dim] * steps[dim] for dim in kept]), rooms)


def part_of(walk: Walk, value: Value, op: Op, source: View, window: Window, kept: tuple[int, ...]) -> View:
    """A window of `source`, with only the dimensions `kept`."""
    starts, sizes, steps = window
    try:
        if (cut := walk.cuts.get(key := (sizes, steps, kept, source.shape, source.strides))) is None:
            cut = walk.cuts[key] = _cut(source, window, kept)
    except TypeError:  # A number that differs between iterations is an array, which cannot be a key.
        cut = _cut(source, window, kept)
    offset, outside = source.offset, source.outside
    for dim, room in enumerate(cut.rooms):
        start = starts[dim]
        if type(start) is not int or start:
            skipped = start * source.strides[dim]
            offset = skipped if type(offset) is int and not offset else offset + skipped
        if room is not None and (0 <= start < room if type(start) is int else walk.scope.within(start, room)):
            continue
        _require_inside(walk, op, source, window, out := leaves(start, sizes[dim], steps[dim], shape_of(source)[dim]))
        if type(out) is not Unknown and np.any(out):
            outside = choose(out & (outside == 0), op.line, outside)
    return View(
        value, walk.scope, source.root, source.buffer, source.base, offset, cut.shape, cut.strides, source.element,
        source, window, outside,
    )  # fmt: skip


def _kept_dimensions(op: Op, source: View, window: Window) -> tuple[int, ...]:
    """Which dimensions a subview keeps. Where several sizes are 1, the result's strides tell."""
    sizes, stated = op.attributes["static_sizes"], op.results[0].type
    if not isinstance(stated, MemRefType) or stated.shape is None or len(stated.shape) >= len(sizes):
        return tuple(range(len(sizes)))
    rank, unstated = len(stated.shape), (None,) * len(stated.shape)
    if len(kept := [dim for dim, size in enumerate(sizes) if size != 1]) == rank:
        return tuple(kept)
    for strides in ((stated.strided or (unstated,))[0], unstated):
        kept = []
        for dim, size in enumerate(sizes):
            stride, at = source.strides[dim] * window.steps[dim], len(kept)
            wanted = at < rank and stated.shape[at] == 1 and (type(stride) is not int or strides[at] in (None, stride))
            if size != 1 or wanted:
                kept.append(dim)
        if len(kept) == rank:
            return tuple(kept)
    raise NotUnderstood("its sizes do not give the shape of its result")


def _subview(walk: Walk, op: Op, source: View) -> View:
    window = Window(*mixed_lists(walk, op, _WINDOW, op.operands[1:]))
    if not len(window.offsets) == len(window.sizes) == len(window.steps) == len(shape_of(source)):
        raise NotUnderstood(f"it needs an offset, a size and a step for each of {len(shape_of(source))} dimensions")
    return part_of(walk, op.results[0], op, source, window, _kept_dimensions(op, source, window))


def _reinterpret(walk: Walk, op: Op, source: View) -> View:
    (offset,), shape, strides = mixed_lists(walk, op, _WINDOW, op.operands[1:])
    if len(shape) != len(strides):
        raise NotUnderstood("it needs a stride for each size")
    return derive(walk, op.results[0], source, shape, strides).changed(offset=offset, outside=0)


def _groups(op: Op) -> Sequence[Sequence[int]]:
    groups = op.attributes["reassociation"]
    dims = [dim for group in groups for dim in group]
    if len(dims) > MAX_RANK or dims != list(range(len(dims))):
        raise NotUnderstood("its groups do not list each dimension once, in order")
    return groups


def _collapse(walk: Walk, op: Op, source: View) -> View:
    shape, strides = [], []
    for group in _groups(op):
        shapes.require_no_gaps(walk, op, source, group)
        size, stride = 1, source.strides[group[0]]
        for dim in group:
            extent = shape_of(source)[dim]
            size = size * extent
            stride = choose(type(extent) is Unknown or extent != 1, source.strides[dim], stride)
        shape.append(size)
        strides.append(stride)
    return derive(walk, op.results[0], source, shape, strides)


def _expand(walk: Walk, op: Op, source: View) -> View:
    if "static_output_shape" in op.attributes:
        shape = list(mixed_lists(walk, op, ["static_output_shape"], op.operands[1:])[0])
    else:
        shape = _stated_shape(op.results[0])
    strides: list[Number] = [1] * len(shape)
    for at, (group, extent, stride) in enumerate(zip(_groups(op), shape_of(source), source.strides, strict=True)):
        open_dims = [dim for dim in group if type(shape[dim]) is Unknown]
        others = [shape[dim] for dim in group if dim not in open_dims]
        if len(open_dims) == 1 and all(type(size) is int and size > 0 for size in others):
            shape[open_dims[0]] = extent // math.prod(others)
        shapes.require_product(walk, op, source, at, [shape[dim] for dim in group])
        for dim in reversed(group):
            strides[dim], stride = stride, stride * shape[dim]
    return derive(walk, op.results[0], source, shape, strides)


def _transpose(walk: Walk, op: Op, source: View) -> View:
    order = op.attributes["permutation"].evaluate(range(len(shape_of(source))))
    if sorted(order) != list(range(len(shape_of(source)))):
        raise NotUnderstood("its map is not a permutation of its source's dimensions")
    return derive(walk, op.results[0], source, [shape_of(source)[n] for n in order], [source.strides[n] for n in order])


def _byte_view(walk: Walk, op: Op, source: View) -> View:
    shift, *sizes = [walk.number(value) for value in op.operands[1:]]
    stated = stated_view(op.results[0], walk.scope)
    shape = [sizes.pop(0) if type(size) is Unknown else size for size in shape_of(stated)]
    view = derive(walk, op.results[0], source, shape, row_major_strides(shape))
    stop, room = shift + math.prod(shape) * (stated.element.bytes or Unknown(stated.value)), math.prod(shape_of(source))

    def explain(pick: Pick) -> str:
        taken = f"bytes {pick(shift):,} to {pick(stop) - 1:,} of {source.value.name}, which has {pick(room):,} B"
        return f"is out of bounds: it takes {taken}. Correct the shift or the sizes"

    walk.require(op, OUT_OF_BOUNDS, first_unknown((stop, room)) or (shift < 0) | (stop > room), explain)
    return view.changed(base=source.byte_offset + shift, offset=0, element=stated.element)


def _reshape(walk: Walk, op: Op, source: View) -> View:
    stated = stated_view(op.results[0], walk.scope)
    shapes.require_same_count(walk, op, source, stated)
    if source.shape is None or stated.shape is None:
        walk.require(op, shapes.MISMATCH, Unknown(op.operands[-1]))
    return derive(walk, op.results[0], source, (), ()).changed(shape=stated.shape, strides=stated.strides)


def _cast(walk: Walk, op: Op, source: View) -> View:
    if op.results[0].type != op.operands[0].type:
        shapes.require_as_stated(walk, op, source)
    return source.changed(value=op.results[0], scope=walk.scope, source=source, window=None)


def _metadata(walk: Walk, op: Op, source: View) -> View:
    for result, number in zip(op.results[1:], [source.offset, *shape_of(source), *source.strides], strict=True):
        walk.set(result, number)
    return derive(walk, op.results[0], source, (), ()).changed(offset=0, outside=0)


_MEANINGS: dict[str, Callable[[Walk, Op, View], View]] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret,
    "memref.collapse_shape": _collapse,
    "memref.expand_shape": _expand,
    "memref.transpose": _transpose,
    "memref.view": _byte_view,
    "memref.reshape": _reshape,
    "memref.cast": _cast,
    "memref.extract_strided_metadata": _metadata,
}


def make_view(walk: Walk, op: Op, row: OpRow) -> None:
    if op.results:  # Older versions of `memref.assume_alignment` have none.
        view = _MEANINGS[row.meaning](walk, op, walk.view(op.operands[0]))
        complete = view.shape is not None
        for number in (view.base, view.offset, *(view.shape or ()), *view.strides):
            if type(number) is Unknown:
                complete = False
            elif type(number) is int and not -LARGEST < number < LARGEST:
                raise NotUnderstood("one of its sizes, strides and offsets is too large")
        if len(view.strides) > MAX_RANK:
            raise NotUnderstood(f"it has more than {MAX_RANK} dimensions")
        walk.set(op.results[0], view if complete else with_stated(view, op.results[0]))
