"""The ops that give memrefs: allocations, globals and views. Operands are trusted over the result's type."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir.attributes import DYNAMIC
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.limits import MAX_RANK
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory.layouts import row_major_strides
from pimviz.core.memory.numbers import Number, Unknown, choose, first_unknown, is_vast
from pimviz.core.memory.records import NotUnderstood, View, Window
from pimviz.core.memory.walk import Walk, stated_view


def allocate(walk: Walk, op: Op, row: OpRow) -> None:
    sizes = tuple([walk.number(value) for value in op.operands if str(value.type) == "index"]) if op.operands else ()
    walk.set(op.results[0], walk.declare(op.results[0], "allocation", sizes))


def global_behind(walk: Walk, op: Op, row: OpRow) -> None:
    """All that fetch one global share its buffer, though each is the line that its own views lead back to."""
    result, symbol = op.results[0], str(op.attributes["name"])
    definition = walk.symbols.look_up(symbol, op)
    if (first := walk.globals.get(definition or symbol)) is None:
        first = walk.declare(result, "global", on_top=True).root
        assert first is not None
        data = definition and definition.attributes.get("initial_value")
        first.symbol, first.data = symbol, data if isinstance(data, Dense) else None
        walk.globals[definition or symbol] = first
    view = stated_view(result, walk.top)
    view.buffer = first.first
    view.root = first if first.value is result else replace(first, value=result, line=result.line)
    walk.set(result, view)


def mixed_lists(walk: Walk, op: Op, names: Sequence[str], operands: Sequence[Value]) -> list[list[Number]]:
    """These attributes' lists, with the next operand in place of each dynamic entry."""
    given = list(reversed(operands))
    if any(len(op.attributes[name]) > MAX_RANK for name in names):
        raise NotUnderstood(f"it has more than {MAX_RANK} dimensions")
    return [[walk.number(given.pop()) if n == DYNAMIC else int(n) for n in op.attributes[name]] for name in names]


_WINDOW = ("static_offsets", "static_sizes", "static_strides")


def _derive(walk: Walk, value: Value, source: View, shape: Sequence[Number], strides: Sequence[Number]) -> View:
    return View(
        value, walk.scope, source.root, source.buffer, source.base, source.offset, tuple(shape), tuple(strides),
        source.element, source, None, source.outside,
    )  # fmt: skip


def _shape(view: View) -> tuple[Number, ...]:
    if view.shape is None:
        raise NotUnderstood(f"{view.value.name} has no rank")
    return view.shape


def _stated_shape(value: Value) -> list[Number]:
    return list(_shape(stated_view(value, None)))  # type: ignore[arg-type]


def leaves(offset: Number, size: Number, step: Number, extent: Number) -> Number:
    """Whether a window leaves a dimension of this extent. False where that is not known."""
    if Unknown in (type(offset), type(size), type(step), type(extent)):
        return False
    last = offset + (size - 1) * step
    return (size < 0) | ((size > 0) & ((offset < 0) | (offset >= extent) | (last < 0) | (last >= extent)))


def part_of(walk: Walk, value: Value, line: int, source: View, window: Window, kept: Sequence[int]) -> View:
    """A window of `source`, with only the dimensions `kept`."""
    offset, outside = source.offset, source.outside
    for start, size, step, extent, stride in zip(*window, _shape(source), source.strides, strict=True):
        if type(start) is not int or start:
            offset = start * stride if type(offset) is int and not offset else offset + start * stride
        if type(size) is type(step) is type(extent) is int and size > 0 and step > 0:  # The usual case, quickly.
            room = extent - (size - 1) * step
            if type(start) is int and 0 <= start < room:
                continue
            if type(start) is np.ndarray and len(start) and 0 <= start.min() <= start.max() < room:
                continue
        if np.any(out := leaves(start, size, step, extent)):
            outside = choose(out & (outside == 0), line, outside)
    strides = [source.strides[dim] * window.steps[dim] for dim in kept]
    view = _derive(walk, value, source, [window.sizes[dim] for dim in kept], strides)
    view.offset, view.window, view.outside = offset, window, outside
    return view


def _kept_dimensions(op: Op, source: View, window: Window) -> Sequence[int]:
    """Which dimensions a subview keeps. Where several sizes are 1, the result's strides tell."""
    sizes, stated = op.attributes["static_sizes"], op.results[0].type
    if not isinstance(stated, MemRefType) or stated.shape is None or len(stated.shape) >= len(sizes):
        return range(len(sizes))
    rank, unstated = len(stated.shape), (None,) * len(stated.shape)
    if len(kept := [dim for dim, size in enumerate(sizes) if size != 1]) == rank:
        return kept
    for strides in ((stated.strided or (unstated,))[0], unstated):
        kept = []
        for dim, size in enumerate(sizes):
            stride, at = source.strides[dim] * window.steps[dim], len(kept)
            wanted = at < rank and stated.shape[at] == 1 and (type(stride) is not int or strides[at] in (None, stride))
            if size != 1 or wanted:
                kept.append(dim)
        if len(kept) == rank:
            return kept
    raise NotUnderstood("its sizes do not give the shape of its result")


def _subview(walk: Walk, op: Op, source: View) -> View:
    window = Window(*mixed_lists(walk, op, _WINDOW, op.operands[1:]))
    if not len(window.offsets) == len(window.sizes) == len(window.steps) == len(_shape(source)):
        raise NotUnderstood(f"it needs an offset, a size and a step for each of {len(_shape(source))} dimensions")
    return part_of(walk, op.results[0], op.line, source, window, _kept_dimensions(op, source, window))


def _reinterpret(walk: Walk, op: Op, source: View) -> View:
    (offset,), shape, strides = mixed_lists(walk, op, _WINDOW, op.operands[1:])
    if len(shape) != len(strides):
        raise NotUnderstood("it needs a stride for each size")
    return replace(_derive(walk, op.results[0], source, shape, strides), offset=offset, outside=0)


def _groups(op: Op) -> Sequence[Sequence[int]]:
    groups = op.attributes["reassociation"]
    dims = [dim for group in groups for dim in group]
    if len(dims) > MAX_RANK or dims != list(range(len(dims))):
        raise NotUnderstood("its groups do not list each dimension once, in order")
    return groups


def _collapse(walk: Walk, op: Op, source: View) -> View:
    shape, strides = [], []
    for group in _groups(op):
        size, stride = 1, source.strides[group[0]]
        for dim in group:
            extent = _shape(source)[dim]
            size = size * extent
            stride = choose(type(extent) is Unknown or extent != 1, source.strides[dim], stride)
        shape.append(size)
        strides.append(stride)
    return _derive(walk, op.results[0], source, shape, strides)


def _expand(walk: Walk, op: Op, source: View) -> View:
    if "static_output_shape" in op.attributes:
        (shape,) = mixed_lists(walk, op, ["static_output_shape"], op.operands[1:])
    else:
        shape = _stated_shape(op.results[0])
    strides: list[Number] = [1] * len(shape)
    for group, extent, stride in zip(_groups(op), _shape(source), source.strides, strict=True):
        open_dims = [dim for dim in group if type(shape[dim]) is Unknown]
        others = [shape[dim] for dim in group if dim not in open_dims]
        if len(open_dims) == 1 and all(type(size) is int and size > 0 for size in others):
            shape[open_dims[0]] = extent // math.prod(others)
        for dim in reversed(group):
            strides[dim], stride = stride, stride * shape[dim]
    return _derive(walk, op.results[0], source, shape, strides)


def _transpose(walk: Walk, op: Op, source: View) -> View:
    order = op.attributes["permutation"].evaluate(range(len(_shape(source))))
    if sorted(order) != list(range(len(_shape(source)))):
        raise NotUnderstood("its map is not a permutation of its source's dimensions")
    return _derive(walk, op.results[0], source, [_shape(source)[n] for n in order], [source.strides[n] for n in order])


def _byte_view(walk: Walk, op: Op, source: View) -> View:
    shift, *sizes = [walk.number(value) for value in op.operands[1:]]
    stated = stated_view(op.results[0], walk.scope)
    shape = [sizes.pop(0) if type(size) is Unknown else size for size in _shape(stated)]
    view = _derive(walk, op.results[0], source, shape, row_major_strides(shape))
    return replace(view, base=source.byte_offset + shift, offset=0, element=stated.element)


def _reshape(walk: Walk, op: Op, source: View) -> View:
    stated = stated_view(op.results[0], walk.scope)
    return replace(_derive(walk, op.results[0], source, (), ()), shape=stated.shape, strides=stated.strides)


def _cast(walk: Walk, op: Op, source: View) -> View:
    return replace(source, value=op.results[0], scope=walk.scope, source=source, window=None)


def _metadata(walk: Walk, op: Op, source: View) -> View:
    for result, number in zip(op.results[1:], [source.offset, *_shape(source), *source.strides], strict=True):
        walk.set(result, number)
    return replace(_derive(walk, op.results[0], source, (), ()), offset=0, outside=0)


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


def with_stated(view: View, value: Value) -> View:
    """The view, with what the type of `value` says wherever the walk knows nothing."""
    if view.shape is not None and not first_unknown((view.offset, *view.shape, *view.strides)):
        return view
    stated = stated_view(value, view.scope)
    if view.shape is None and stated.shape is not None:
        view = replace(view, shape=stated.shape, strides=stated.strides)
    if stated.shape is None or len(stated.shape) != len(view.shape or ()):
        return view
    pairs = zip(view.numbers(), [view.buffer, view.base, *stated.numbers()[2:]], strict=True)
    return view.with_numbers([told if type(own) is Unknown and type(told) is int else own for own, told in pairs])


def make_view(walk: Walk, op: Op, row: OpRow) -> None:
    if op.results:  # Older versions of `memref.assume_alignment` have none.
        view = _MEANINGS[row.meaning](walk, op, walk.view(op.operands[0]))
        if len(view.strides) > MAX_RANK or any(map(is_vast, view.numbers())):
            raise NotUnderstood("its rank, or one of its sizes, strides and offsets, is too large")
        walk.set(op.results[0], with_stated(view, op.results[0]))
