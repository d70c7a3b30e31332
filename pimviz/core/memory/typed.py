"""A view that a user types, with no dump around it."""

from __future__ import annotations

import re
from typing import NamedTuple

from pimviz.core.ir import parse_type
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory.bounds import Overrun, first_overrun
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.records import Window
from pimviz.support.errors import PimvizError, quote

_LIST = r"\s*\[([-\d\s,]*)\]"
_FORM = re.compile(rf"(.*?)(?:{_LIST}{_LIST}(?:{_LIST})?)?", re.DOTALL)
_LONGEST = 1000


class TypedView(NamedTuple):
    """`offset` is in elements. A type with a layout says nothing of its buffer, so `buffer_shape` is then `None`.

    `window` is the part that was asked for, of a memref of `source_shape`. `overrun` says where it leaves that
    memref, even if it stays within the buffer.
    """

    buffer_shape: tuple[int, ...] | None
    offset: int
    layout: Layout
    source_shape: tuple[int, ...]
    window: Window | None = None
    overrun: Overrun | None = None


def typed_view(text: str) -> TypedView:
    """Read a memref type or a bare shape, then optionally `[offsets] [sizes] [steps]` as in `memref.subview`."""
    if len(text) > _LONGEST:
        raise PimvizError(f"a typed view may have {_LONGEST:,} characters at most")
    spelled, *lists = _FORM.fullmatch(text.strip().replace("×", "x")).groups()  # type: ignore[union-attr]
    if not spelled.startswith("memref"):
        spelled = f"memref<{spelled}{'xf32' if re.fullmatch(r'[0-9x ]+', spelled) else ''}>"
    memref = parse_type(spelled)
    if not isinstance(memref, MemRefType) or memref.shape is None or memref.strided is None:
        raise PimvizError(f"{quote(spelled)} is not a memref with a rank and strides")
    if None in (*memref.shape, *memref.strided.strides, memref.strided.offset):
        raise PimvizError(f"{quote(spelled)} has a `?`: put a number in its place")
    shape, strides, offset = [*map(int, memref.shape)], [*map(int, memref.strided.strides)], int(memref.strided.offset)  # type: ignore[arg-type]
    buffer_shape = tuple(shape) if memref.layout is None else None
    source_shape, window, overrun = tuple(shape), None, None
    if lists[0] is not None:
        offsets, sizes, steps = (_numbers(part, len(shape)) for part in lists)
        if min(sizes, default=0) < 0:
            raise PimvizError("a size cannot be negative")
        window = Window(offsets, sizes, steps)
        overrun = first_overrun(zip(offsets, sizes, steps, shape, strict=True))
        offset += sum(start * stride for start, stride in zip(offsets, strides, strict=True))
        shape, strides = sizes, [stride * step for stride, step in zip(strides, steps, strict=True)]
    return TypedView(
        buffer_shape, offset, Layout(tuple(shape), tuple(strides), memref.element), source_shape, window, overrun
    )


def _numbers(part: str | None, rank: int) -> list[int]:
    if part is None:
        return [1] * rank
    numbers = re.findall(r"-?\d+", part)
    if len(numbers) != rank:
        raise PimvizError(f"[{part}] must have a number for each of the {rank} dimensions")
    return [int(number) for number in numbers]
