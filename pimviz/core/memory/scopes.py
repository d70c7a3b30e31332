"""A scope is all the executions of one region, side by side."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.core.ir.model import Op, Value
from pimviz.core.memory.numbers import Number


class Counter(NamedTuple):
    """A loop's counter, with its value in each iteration of a scope."""

    value: Value
    values: Number


class Scope:
    """`count` executions, called iterations, of the body of the loop or branch `op`, in the order that they run.

    Iteration `k` runs within iteration `outer[k]` of the `parent`. A scope is `summarised` if it, or one around it,
    leaves iterations out; and `sampled` if those may differ from the ones that are kept.
    """

    __slots__ = (
        "_starts", "count", "counter", "cursor", "depth", "entered", "op", "outer", "parent", "reach", "sampled",
        "summarised",
    )  # fmt: skip

    def __init__(
        self, parent: Scope | None = None, op: Op | None = None, outer: np.ndarray | None = None, partial: bool = False
    ) -> None:
        self.parent = parent
        self.op = op
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.outer = np.zeros(1, np.int64) if outer is None else outer
        self.count = len(self.outer)
        self.summarised: bool = partial or (parent is not None and parent.summarised)
        self.sampled: bool = parent is not None and parent.sampled
        self.counter: Counter | None = None
        self.reach: tuple[int, int] | None = None  # The least and the greatest of the counter, if that is plain.
        self.cursor: Number = 0  # The steps so far in each iteration.
        self.entered: Number = 0  # The steps of the parent's iteration that come before each iteration.
        self._starts: Number = None if parent else 0

    def lift(self, number: Number, home: Scope) -> Number:
        """A number of the scope `home`, which is this one or one around it, for each iteration of this one."""
        if type(number) is not np.ndarray or home is self:
            return number
        if self.parent is None:
            raise LookupError("a value is used outside the loop that defines it")
        return self.parent.lift(number, home)[self.outer]

    def within(self, index: Number, stop: int) -> bool:
        """Whether an index is known to be at least 0, and less than `stop`, in every iteration."""
        if type(index) is not np.ndarray:
            return type(index) is int and 0 <= index < stop
        if self.reach is not None and self.counter is not None and index is self.counter.values:
            return self.reach[0] >= 0 and self.reach[1] < stop
        return bool(len(index) and index.min() >= 0 and index.max() < stop)

    def pick(self, number: Number, home: Scope, iteration: int) -> Number:
        """As `lift`, for one iteration."""
        if type(number) is not np.ndarray:
            return number
        if home is self or self.parent is None:
            return int(number[iteration])
        return self.parent.pick(number, home, self.outer[iteration])

    def nest(self) -> list[Scope]:
        return [self] if self.parent is None else [*self.parent.nest(), self]

    def counters(self) -> list[Counter]:
        """The counters of the loops around, outermost first."""
        loops = [(scope, scope.counter) for scope in self.nest() if scope.counter is not None]
        return [Counter(value, self.lift(at, scope)) for scope, (value, at) in loops]

    def describe(self, iteration: int) -> str:
        """Such as "%i = 1, %j = 4"; empty outside loops."""
        loops = [(scope, scope.counter) for scope in self.nest() if scope.counter is not None]
        return ", ".join(f"{value.name} = {self.pick(at, scope, iteration)}" for scope, (value, at) in loops)

    def close(self) -> None:
        """Count this scope's steps in its parent."""
        parent = self.parent
        assert parent is not None
        if type(self.cursor) is int and not self.cursor:
            return
        if type(self.cursor) is int and parent.count == 1 and type(parent.cursor) is int:
            self.entered = np.arange(parent.cursor, parent.cursor + self.count * self.cursor, self.cursor)
            parent.cursor += self.count * self.cursor
            return
        before = np.zeros(self.count + 1, np.int64)
        np.cumsum(np.broadcast_to(self.cursor, self.count), out=before[1:])
        edges = before[np.searchsorted(self.outer, np.arange(parent.count + 1))]
        self.entered = before[:-1] + (parent.cursor - edges[:-1])[self.outer]
        parent.cursor = parent.cursor + (int(edges[-1]) if parent.count == 1 else np.diff(edges))

    def starts(self) -> Number:
        """The steps of the whole walk that come before each iteration. Valid once the walk has ended."""
        if self._starts is None:
            assert self.parent is not None
            self._starts = self.lift(self.parent.starts(), self.parent) + self.entered
        return self._starts
