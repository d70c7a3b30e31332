"""What the walk writes down: buffers' declarations, views, the ops that are steps, and what it could not follow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType, Type
from pimviz.core.memory.layouts import Layout
from pimviz.core.memory.model import NONE, Place
from pimviz.core.memory.numbers import MISSING, Number, Unknown, choose, constant
from pimviz.core.memory.scopes import Scope
from pimviz.support.errors import PimvizError


class NotUnderstood(Exception):
    """An op that does not have the form that its row gives it. The text says how."""


def integers_of(attribute: Any) -> list[int]:
    """An attribute that lists integers, however it is spelled."""
    try:
        return [int(each) for each in (attribute.short_list() if isinstance(attribute, Dense) else attribute)]
    except PimvizError as error:
        raise NotUnderstood(error.cause) from None


class Gap(NamedTuple):
    """An op that the walk could not follow in full.

    `kind` is "unknown" (not in the table), "malformed", "dynamic" (a loop or branch that is not static, and was
    walked once), "summarised" (a loop past the limit of steps) or "assumed" (followed on an assumption).
    """

    op: Op
    kind: str
    message: str


class Repeat(NamedTuple):
    """The `sites` and `declarations` of a loop that was walked once in each iteration of `scope`, but may run on."""

    scope: Scope
    sites: range
    declarations: range


Pick = Callable[[Number], Number]
"""Gives a number's value in one iteration."""


class Requirement(NamedTuple):
    """Something that an op needs of its operands' shapes, and that does not plainly hold.

    `broken` says so for each iteration of `scope`, or is the `Unknown` that keeps it from being decided. `explain`
    words what is wrong in one iteration, to follow the op's name, and then the fix.
    """

    op: Op
    rule: str
    scope: Scope
    core: Number
    doubt: Unknown | None
    broken: Number
    explain: Callable[[Pick], str] | None


@dataclass(eq=False, slots=True)
class Declaration:
    """What makes buffers, one for each iteration of `scope`, with ids that count up from `first`.

    `origin` is "allocation", "argument", "global", or "unknown" for a memref that an unknown op makes from nothing.
    A global has its `symbol`, and its `data` if the dump gives any. `address` is set where the compiler chose one,
    and a `lasting` buffer is live throughout.
    """

    value: Value
    type: MemRefType
    origin: str
    line: int
    scope: Scope
    first: int
    core: Number
    bytes: Number
    space: str
    symbol: str | None = None
    data: Dense | None = None
    address: Number | None = None
    alignment: int = 1
    lasting: bool = False


class Window(NamedTuple):
    """A part of a view, by that view's dimensions."""

    offsets: Sequence[Number]
    sizes: Sequence[Number]
    steps: Sequence[Number]


@dataclass(eq=False, slots=True)
class View:
    """The memref `value`, in each iteration of `scope`.

    Its first element is `offset` elements after `base` bytes into the buffer. `shape` is `None` without a rank.
    `root` is `None` if the buffer is not known, or is not always from one declaration. `source` is the view that
    this one was made from, by `window` if it is a part. `outside` is the line of an op in that chain whose window
    leaves its source, or 0.
    """

    value: Value
    scope: Scope
    root: Declaration | None
    buffer: Number
    base: Number
    offset: Number
    shape: tuple[Number, ...] | None
    strides: tuple[Number, ...]
    element: Type
    source: View | None = None
    window: Window | None = None
    outside: Number = 0

    @property
    def byte_offset(self) -> Number:
        if type(self.offset) is int and not self.offset:
            return self.base
        offset = self.offset * (self.element.bytes or Unknown(self.value))
        return offset if type(self.base) is int and not self.base else self.base + offset

    def numbers(self) -> list[Number]:
        """All that says where it lies."""
        return [self.buffer, self.base, self.offset, *(self.shape or ()), *self.strides]

    def changed(self, **changes: Any) -> View:
        """A copy with other values in these fields. It is several times as fast as `dataclasses.replace`."""
        view = View(
            self.value, self.scope, self.root, self.buffer, self.base, self.offset, self.shape, self.strides,
            self.element, self.source, self.window, self.outside,
        )  # fmt: skip
        for name, value in changes.items():
            setattr(view, name, value)
        return view

    def with_numbers(self, numbers: Sequence[Number], **changes: Any) -> View:
        """A copy that lies where `numbers` say."""
        buffer, base, offset, *rest = numbers
        shape = None if self.shape is None else tuple(rest[: len(self.shape)])
        strides = tuple(rest[len(self.shape or ()) :])
        return self.changed(buffer=buffer, base=base, offset=offset, shape=shape, strides=strides, **changes)

    def lifted(self, scope: Scope) -> View:
        """The same view, for each iteration of a scope within its own."""
        if scope is self.scope or self.scope.parent is None:  # Outside all loops, nothing is an array.
            return self
        numbers = self.numbers()
        if np.ndarray not in map(type, [*numbers, self.outside]):
            return self

        def lift(parts: Sequence[Number]) -> list[Number]:
            return [scope.lift(part, self.scope) for part in parts]

        window = self.window and Window(*map(lift, self.window))
        return self.with_numbers(lift(numbers), scope=scope, window=window, outside=lift([self.outside])[0])

    def chain(self) -> list[View]:
        """The views that lead to this one, from the buffer's own."""
        views = [self]
        while views[-1].source is not None:
            views.append(views[-1].source)
        return views[::-1]

    def static(self, number: Number, iteration: int | None = None) -> int | None:
        """One of its numbers: in one iteration, or else if it is the same in all."""
        if type(number) is np.ndarray and iteration is not None:
            return int(number[iteration])
        return None if self.scope.summarised and type(number) is np.ndarray else constant(number)

    def layout(self, iteration: int | None = None) -> Layout:
        """The layout in one iteration, or else as far as it is the same in all."""
        shape = None if self.shape is None else tuple([self.static(size, iteration) for size in self.shape])
        return Layout(shape, tuple([self.static(stride, iteration) for stride in self.strides]), self.element)

    def place(self, iteration: int = 0) -> Place:
        """Where it lies in one iteration."""
        buffer, offset = self.static(self.buffer, iteration), self.static(self.byte_offset, iteration)
        return Place(NONE if buffer is None else buffer, MISSING if offset is None else offset, self.layout(iteration))


def either(condition: Number, if_true: Any, if_false: Any, value: Value, scope: Scope) -> Any:
    """One of two numbers or views of `scope`, chosen in each iteration."""
    if if_true is if_false or type(condition) not in (np.ndarray, Unknown):
        return if_true if if_true is if_false or condition else if_false
    if type(if_true) is not View and type(if_false) is not View:
        return choose(condition, if_true, if_false)
    if type(if_true) is not type(if_false) or len(if_true.numbers()) != len(if_false.numbers()):
        raise NotUnderstood(f"{value.name} may be either of two values of different types")
    return if_true.with_numbers(
        [choose(condition, a, b) for a, b in zip(if_true.numbers(), if_false.numbers(), strict=True)],
        value=value,
        scope=scope,
        root=if_true.root if if_true.root is if_false.root else None,
        source=None,
        window=None,
        outside=0 if type(condition) is Unknown else choose(condition, if_true.outside, if_false.outside),
    )


@dataclass(eq=False, slots=True)
class Operand:
    """One access of a site: the operand `value`, at `position` in the op and called `name` in its row."""

    value: Value
    position: int
    name: str
    writes: bool
    view: View
    skip: Number = 0
    size: Number | None = None


@dataclass(eq=False, slots=True)
class Site:
    """An op that is a step, once in each iteration of `scope`, after `at` other steps of that iteration.

    `row` is `None` for an op that is not understood, which may read and write each memref operand. `doubt` is set
    within a loop or branch that is not static. `keywords` are what the row's `compute` takes by keyword.
    """

    op: Op
    row: OpRow | None
    scope: Scope
    at: Number
    core: Number
    doubt: Unknown | None
    operands: Sequence[Operand]
    peer: Number | None = None
    weight: View | Unknown | None = None
    keywords: dict[str, Any] | None = None
