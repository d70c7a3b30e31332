"""The buffers of one run of a dump, read and written through its accesses."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.execution.data import MAX_MEMORY_BYTES
from pimviz.core.memory import Unrolled
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_bytes


def integers(array: np.ndarray) -> Any:
    """The array for a Python loop: indexing gives plain `int`s, three times as fast, and no list is made."""
    return memoryview(np.ascontiguousarray(array))  # type: ignore[arg-type]


class Storage(dict[int, np.ndarray]):
    """Buffer → its bytes. One that is not there yet starts out as `fill`.

    With `flat` an access is one run from its first element, and otherwise it follows its view's strides. Its
    *positions* count its bytes in the view's row-major order. The view must lie within its buffer; a flat run that
    leaves it reads `fill` there and writes nothing.
    """

    def __init__(self, unrolled: Unrolled, fill: int) -> None:
        accesses = unrolled.accesses
        self.fill, self.held, self.layouts = fill, 0, unrolled.layouts
        self.sizes, self.buffer = integers(unrolled.buffers.bytes), integers(accesses.buffer)
        self.layout, self.bytes = integers(accesses.layout), integers(accesses.bytes)
        self.start, self.skip = integers(accesses.view_offset + accesses.skip), integers(accesses.skip)

    def __missing__(self, buffer: int) -> np.ndarray:
        self.held += self.sizes[buffer]
        if self.held > MAX_MEMORY_BYTES:
            sizes = f"{format_bytes(self.held)}, over the limit of {format_bytes(MAX_MEMORY_BYTES)}"
            raise PimvizError(f"the cores' live buffers come to {sizes}")
        data = self[buffer] = np.empty(self.sizes[buffer], np.uint8)
        data.fill(self.fill)
        return data

    def release(self, buffer: int) -> None:
        self.held -= len(self.pop(buffer, ()))

    def read(self, access: int, flat: bool) -> np.ndarray:
        """Its bytes in one run, which may be the buffer's own."""
        size = self.bytes[access]
        if not flat:
            return np.ascontiguousarray(self._strided(access)).ravel()[self.skip[access] :][:size]
        start = self.start[access]
        run = self[self.buffer[access]][start : start + size]
        return run if len(run) == size else np.pad(run, (0, size - len(run)), constant_values=self.fill)

    def write(self, access: int, flat: bool, data: np.ndarray) -> None:
        if flat:
            start = self.start[access]
            run = self[self.buffer[access]][start : start + len(data)]
            run[...] = data if len(run) == len(data) else data[: len(run)]
        elif (view := self._strided(access)).size == len(data):
            view[...] = data.reshape(view.shape)
        else:
            view.flat[self.skip[access] : self.skip[access] + len(data)] = data.copy()

    def offsets(self, access: int, flat: bool, positions: np.ndarray) -> np.ndarray:
        """Where in the buffer the access has these positions."""
        if flat:
            return self.start[access] + positions
        shape, strides = self._in_bytes(access)
        index = np.unravel_index(self.skip[access] + positions, shape)
        return self.start[access] - self.skip[access] + np.array(strides) @ np.array(index)

    def _in_bytes(self, access: int) -> tuple[tuple[Any, ...], tuple[int, ...]]:
        """The view's shape and strides, with one more dimension for the bytes of an element."""
        layout = self.layouts[self.layout[access]]
        width, moving = layout.element.bytes or 1, layout.moving() or []
        return (*(size for _, size, _ in moving), width), (*(stride * width for _, _, stride in moving), 1)

    def _strided(self, access: int) -> np.ndarray:
        shape, strides = self._in_bytes(access)
        return np.ndarray(shape, np.uint8, self[self.buffer[access]], self.start[access] - self.skip[access], strides)
