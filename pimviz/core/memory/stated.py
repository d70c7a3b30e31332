"""What a memref's type says of its view, and of the buffer that it needs."""

from __future__ import annotations

from collections.abc import Sequence

from pimviz.core.ir import AffineMap, MemRefType, Type, Value
from pimviz.core.memory.layouts import row_major_strides
from pimviz.core.memory.numbers import Number, Unknown, choose, extremes, first_unknown
from pimviz.core.memory.records import View
from pimviz.core.memory.scopes import Scope

_NO_TYPE = Type("?")


def stated_view(value: Value, scope: Scope) -> View:
    """A view into an unknown buffer, with what its type says."""
    unknown, stated = Unknown(value), value.type
    view = View(value, scope, None, unknown, 0, unknown, None, (), getattr(stated, "element", _NO_TYPE))
    if isinstance(stated, MemRefType) and stated.shape is not None:
        strides, offset = stated.strided or ((None,) * len(stated.shape), None)
        if len(strides) != len(stated.shape):
            strides = (None,) * len(stated.shape)
        view.shape = tuple([unknown if size is None else size for size in stated.shape])
        view.strides = tuple([unknown if stride is None else stride for stride in strides])
        view.offset = unknown if offset is None else offset
    return view


def with_stated(view: View, value: Value) -> View:
    """The view, with what the type of `value` says wherever the walk knows nothing."""
    if view.shape is not None and not first_unknown((view.offset, *view.shape, *view.strides)):
        return view
    stated = stated_view(value, view.scope)
    if view.shape is None and stated.shape is not None:
        view = view.changed(shape=stated.shape, strides=stated.strides)
    if stated.shape is None or len(stated.shape) != len(view.shape or ()):
        return view
    pairs = zip(view.numbers(), [view.buffer, view.base, *stated.numbers()[2:]], strict=True)
    return view.with_numbers([told if type(own) is Unknown and type(told) is int else own for own, told in pairs])


def mapped_layout(stated: Type | None) -> AffineMap | None:
    """A layout that is not strided, such as a tiled one. Its results index a row-major array."""
    layout = stated.layout if isinstance(stated, MemRefType) and stated.strided is None else None
    return layout if isinstance(layout, AffineMap) and not layout.symbols else None


def _mapped_shape(layout: AffineMap, view: View) -> list[Number]:
    assert view.shape is not None
    found = [extremes(result, [size - 1 for size in view.shape]) for result in layout.results]
    return [Unknown(view.value) if each is None else each[1] + 1 for each in found]


def mapped_offset(layout: AffineMap, view: View, indices: Sequence[Number]) -> Number:
    """Where one element lies, under a `mapped_layout`."""
    strides = row_major_strides(_mapped_shape(layout, view))
    return sum([at * stride for at, stride in zip(layout.evaluate(indices), strides, strict=True)])


def whole_buffer(value: Value, stated: MemRefType, scope: Scope, sizes: tuple[Number, ...]) -> tuple[View, Number]:
    """The view that declares a buffer, and that buffer's bytes."""
    view = stated_view(value, scope)
    if sizes and view.shape is not None:
        given = iter(sizes)
        view.shape = tuple([next(given, size) if type(size) is Unknown else size for size in view.shape])
        if stated.layout is None:
            view.strides = row_major_strides(view.shape)
    return view, _elements_needed(view, stated) * (stated.element.bytes or Unknown(value))


def _elements_needed(view: View, stated: MemRefType) -> Number:
    """From a buffer's start to one past the last element of the view that declares it."""
    if view.shape is None:
        return Unknown(view.value)
    if stated.size == 0:
        return 0
    count: Number = 1
    if stated.layout is None or stated.strided is None:
        layout = mapped_layout(stated)
        for size in _mapped_shape(layout, view) if layout and layout.dims == len(view.shape) else view.shape:
            count = count * size
        return count
    for size, stride in zip(view.shape, view.strides, strict=True):
        count = count + (size - 1) * (stride if type(stride) is Unknown else choose(stride > 0, stride, 0))
    return count + view.offset
