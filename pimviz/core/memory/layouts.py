"""The arithmetic of shapes and strides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.ir.types import Extents, Type, bytes_of, element_count


def row_major_strides(shape: Sequence[Any]) -> tuple[Any, ...]:
    """The strides, in elements, of a shape whose last dimension moves fastest."""
    strides = [1]
    for size in shape[:0:-1]:
        strides.append(strides[-1] * size)
    return tuple(strides[::-1]) if len(shape) else ()


class Layout(NamedTuple):
    """Where a view's elements lie, counted from its first. `None` stands for what is not static.

    `shape` is itself `None` for a memref without a rank.
    """

    shape: Extents | None
    strides: Extents
    element: Type

    @property
    def size(self) -> int | None:
        return element_count(self.shape)

    @property
    def bytes(self) -> int | None:
        return bytes_of(self.size, self.element)

    def moving(self) -> list[tuple[int, int, int]] | None:
        """The dimension, size and stride of each dimension whose size is not 1, if all of those are static."""
        found: list[Any] = [(dim, size, self.strides[dim]) for dim, size in enumerate(self.shape or ()) if size != 1]
        return None if self.shape is None or any(None in each for each in found) else found

    @property
    def runs(self) -> int | None:
        """The stretches of consecutive rising addresses, when the elements are walked in row-major order."""
        if self.shape is not None and 0 in self.shape:
            return 0
        if (moving := self.moving()) is None:
            return 1 if self.shape is not None and self._is_one_open_run() else None
        runs, outer, inner_span = 1, math.prod(size for _, size, _ in moving), 0
        for _, size, stride in reversed(moving):
            outer //= size
            if stride - inner_span != 1:  # The jump when this dimension advances and those inside it start again.
                runs += outer * (size - 1)
            inner_span += (size - 1) * stride
        return runs

    def _is_one_open_run(self) -> bool:
        """Whether it is contiguous whatever its outermost size may be."""
        flat: int | None = 1
        for size, stride in zip(reversed(self.shape or ()), reversed(self.strides), strict=True):
            if size != 1:
                if flat is None or stride != flat:
                    return False
                flat = None if size is None else flat * size
        return True

    @property
    def contiguous(self) -> bool | None:
        runs = self.runs
        return None if runs is None else runs <= 1

    def breaking_dimension(self) -> tuple[int, int] | None:
        """The innermost dimension whose stride is not that of one flat run, and the stride that would be."""
        flat = 1
        for dim, size, stride in reversed(self.moving() or []):
            if stride != flat:
                return dim, flat
            flat *= size
        return None

    def reach(self) -> tuple[int, int] | None:
        """The lowest element's offset from the first, and one past the highest's."""
        if self.size == 0:
            return 0, 0
        if (moving := self.moving()) is None:
            return None
        spans = [(size - 1) * stride for _, size, stride in moving]
        return sum(span for span in spans if span < 0), sum(span for span in spans if span > 0) + 1

    def _parted(self) -> tuple[list[tuple[int, int, int]], int]:
        moving, length = self.moving() or [], 1
        while moving and moving[-1][2] == length:
            length *= moving.pop()[1]
        return moving, length

    @property
    def stretch(self) -> int:
        """The elements in the innermost dimensions that form one flat run."""
        return self._parted()[1]

    def stretches(self) -> tuple[np.ndarray, int]:
        """Equal stretches that make up a static view, in row-major order: their offsets, and their length."""
        moving, length = self._parted()
        starts = np.zeros(1, np.int64)
        for _, size, stride in moving:
            starts = (starts[:, None] + np.arange(size) * stride).ravel()
        return starts, length

    def offsets(self) -> np.ndarray:
        """Each element's offset from the first, in the view's shape. The layout must be static."""
        starts, length = self.stretches()
        return (starts[:, None] + np.arange(length)).reshape(self.shape)
