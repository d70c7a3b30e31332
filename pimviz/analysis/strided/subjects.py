"""One view in one iteration, from a dump or from text, with all that is needed to draw and to describe it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pimviz.analysis.strided.cases import Wanted, cases_of
from pimviz.analysis.strided.iterations import buffer_bytes, reach, start_of
from pimviz.core.dialects import Kind
from pimviz.core.ir import Dump, as_dump
from pimviz.core.memory import Layout, Operand, View
from pimviz.core.memory.bounds import Overrun, left_source, overlapping
from pimviz.core.memory.numbers import Number, first_unknown
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.typed import typed_view
from pimviz.core.memory.view_uses import ViewUse
from pimviz.support.files import StrPath


class Cut(NamedTuple):
    """One dimension of the window that gave a view, in a source of this `extent`."""

    offset: int
    size: int
    step: int
    extent: int


class Other(NamedTuple):
    """Another operand of the op, and the bytes of the buffer that it touches, from each start up to its end."""

    name: str
    starts: tuple[int, ...]
    ends: tuple[int, ...]


@dataclass(frozen=True)
class Subject:
    """Addresses count elements of the view from the start of its buffer, and then `shift` bytes more.

    The op uses `used` elements from the `first`, or else all. What is not static is `None`. A buffer of unknown size
    is drawn up to `extent`. An `indexed` op makes the view itself, from indices or from a descriptor.
    `cuts` are set only where the view's own window leaves its source.
    """

    layout: Layout
    offset: int | None
    buffer_shape: tuple[int, ...] | None
    buffer_size: int | None
    extent: int = 0
    shift: int = 0
    space: str | None = None
    first: int = 0
    used: int | None = None
    is_part_static: bool = True
    on_chip: bool = True
    writes: bool = False
    indexed: bool = False
    overrun: Overrun | None = None
    cuts: tuple[Cut, ...] = ()
    others: tuple[Other, ...] = ()

    @property
    def unit(self) -> int:
        """The bytes of an element; 1 where that is not known, and amounts are then given in elements."""
        return self.layout.element.bytes or 1


class Names(NamedTuple):
    value: str = "The view"
    buffer: str = "the buffer"
    op: str = "The chip"
    type: str = ""


def is_typed(source: object) -> bool:
    return isinstance(source, str) and (source.lstrip().startswith("memref<") or source.rstrip().endswith("]"))


def subject_of(source: Dump | StrPath, wanted: Wanted, iteration: int) -> tuple[Subject, Names]:
    if is_typed(source):
        return typed_subject(str(source)), Names()
    use, iteration = cases_of(as_dump(source), wanted.line).find(wanted, iteration)
    return used_subject(use, iteration), names_of(use)


def typed_subject(text: str) -> Subject:
    """It is drawn as the operand of a vector op would be read."""
    typed = typed_view(text)
    cuts = tuple(map(Cut, *typed.window, typed.source_shape)) if typed.window and typed.overrun else ()
    size = None if typed.buffer_shape is None else math.prod(typed.buffer_shape)
    return Subject(typed.layout, typed.offset, typed.buffer_shape, size, overrun=typed.overrun, cuts=cuts)


def names_of(use: ViewUse) -> Names:
    buffer = use.view.root.value.name if use.view.root else "its buffer"
    return Names(use.name, buffer, use.at.op.name if use.at else "", str((use.operand or use.view).value.type))


def used_subject(use: ViewUse, iteration: int, may_overlap: bool = True) -> Subject:
    scope, operand, root = use.scope, use.operand, use.view.root
    view, at = use.view.lifted(scope), iteration if scope.count else None
    layout, unit = view.layout(at), view.element.bytes or 1
    start = view.static(start_of(view), at)
    skip, size = (view.static(operand.skip, at), view.static(operand.size, at)) if operand else (0, None)
    is_static = skip is not None and (size is not None or operand is None or operand.size is None)
    is_alike = root is not None and root.type.layout is None and root.type.element.bytes == view.element.bytes
    shape: Any = root.type.shape if root and is_alike and None not in (root.type.shape or ()) else None
    held = view.static(buffer_bytes(use), at) if view.element.bytes else None
    buffer_size = math.prod(shape) if shape is not None else None if held is None else held // unit
    overrun = left_source(use.view, scope, iteration) if at is not None and view.static(view.outside, at) else None
    pairs = overlapping(use.at, iteration) if use.at and at is not None and may_overlap else []
    others = [
        pair[not operand.writes] for pair in pairs if operand and pair[operand.writes].position == operand.position
    ]
    return Subject(
        layout,
        None if start is None else start // unit,
        shape,
        buffer_size,
        0 if buffer_size is not None or (ends := reach(use)) is None else int(np.max(ends[1], initial=0)),
        (start or 0) % unit,
        root.space if root else None,
        (skip or 0) // unit if is_static else 0,
        -(-size // unit) if is_static and size is not None else None,
        is_static,
        use.on_chip,
        bool(operand and operand.writes),
        bool(use.at and use.at.row and use.at.row.kind in (Kind.INDEXED, Kind.TRANSFER)),
        overrun,
        _cuts(use.view, scope, iteration, layout) if overrun else (),
        tuple(_other(other, iteration) for other in others),
    )


def _cuts(view: View, scope: Scope, iteration: int, layout: Layout) -> tuple[Cut, ...]:
    """Those of the last window on the way to the view, if the view has that window's elements in the same order."""
    part = next(link for link in reversed(view.chain()) if link.window is not None)
    assert part.window is not None
    steps = [[each[1:] for each in own.moving() or ()] for own in (layout, part.lifted(scope).layout(iteration))]
    if part.source is None or part.source.shape is None or steps[0] != steps[1] or part.element != view.element:
        return ()

    def picked(numbers: Sequence[Number], home: Scope) -> list[Any]:
        return [scope.pick(number, home, iteration) for number in numbers]

    lists = [*(picked(numbers, part.scope) for numbers in part.window), picked(part.source.shape, part.source.scope)]
    return () if any(first_unknown(numbers) for numbers in lists) else tuple(map(Cut, *lists))


def _other(operand: Operand, iteration: int) -> Other:
    view = operand.view
    _, start, layout = view.place(iteration)
    skip, size = view.static(operand.skip, iteration) or 0, view.static(operand.size, iteration)
    (starts, length), each = layout.stretches(), layout.element.bytes or 1
    before = np.arange(len(starts)) * length * each
    low = np.clip(skip - before, 0, length * each)
    high = np.clip((np.inf if size is None else skip + size) - before, 0, length * each).astype(np.int64)
    ends = (start + starts[low < high] * each + end[low < high] for end in (low, high))
    return Other(operand.value.name, *(tuple(end.tolist()) for end in ends))
