"""Between bytes and numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pimviz.core.ir.types import ScalarType, Type
from pimviz.core.memory import Layout
from pimviz.support.errors import PimvizError

UNWRITTEN = 0xFF
"""What memory holds until something writes it. Every float type reads it as NaN."""


class Codec(NamedTuple):
    """How one element type is `stored`, and the `dtype` that computes with it. They differ for `bf16` alone."""

    stored: np.dtype[Any]
    dtype: np.dtype[Any]

    def decode(self, data: np.ndarray) -> np.ndarray:
        """Numbers from a run of bytes, or from an array of `stored`."""
        stored = data.view(self.stored)
        return stored if self.stored is self.dtype else (stored.astype(np.uint32) << 16).view(np.float32)

    def to_stored(self, numbers: Any) -> np.ndarray:
        numbers = np.ascontiguousarray(numbers, self.dtype)
        if self.stored is self.dtype:
            return numbers
        bits = numbers.view(np.uint32)
        to_nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
        return np.where(np.isnan(numbers), 0x7FC0, to_nearest_even).astype(self.stored)

    def encode(self, numbers: Any) -> np.ndarray:
        """A run of bytes from numbers, in row-major order."""
        return self.to_stored(numbers).ravel().view(np.uint8)


def codec(element: Type) -> Codec:
    if isinstance(element, ScalarType) and (dtype := element.dtype) is not None:
        if element.text == "bf16":
            return Codec(np.dtype(np.uint16), dtype)
        if element.bits == 8 * dtype.itemsize or element.text == "i1":
            return Codec(dtype, dtype)
    raise PimvizError(
        f"pimviz computes with f16, bf16, f32, f64 and integers of 1, 8, 16, 32 or 64 bits, not {element}"
    )


def stored_view(memory: np.ndarray, start: int, layout: Layout) -> np.ndarray:
    """The elements of a static layout that lies within `memory`, as they are stored, without a copy."""
    stored = codec(layout.element).stored
    strides = tuple((stride or 0) * stored.itemsize for stride in layout.strides)
    return np.ndarray(layout.shape, stored, memory, start if layout.size else 0, strides)  # type: ignore[arg-type]


def numbers_in(memory: np.ndarray, start: int, layout: Layout) -> np.ndarray:
    return codec(layout.element).decode(stored_view(memory, start, layout))


def differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Where two arrays hold different numbers. One NaN is as good as another."""
    return (a != b) & ((a == a) | (b == b))


def number_text(number: Any) -> str:
    return f"{number:.6g}" if isinstance(number, float | np.floating) else str(number)


def index_of(position: int, shape: Any) -> tuple[int, ...]:
    return tuple(int(each) for each in np.unravel_index(position, shape))


def checked_index(index: Any, wrong: np.ndarray, name: str) -> tuple[int, ...]:
    """An index, from a whole one, from a position in row-major order, or with `None` the first wrong element's."""
    try:
        if index is None or np.ndim(index) == 0:
            return index_of(int(wrong.argmax()) if index is None else index, wrong.shape)
        return index_of(int(np.ravel_multi_index(tuple(index), wrong.shape)), wrong.shape)
    except (ValueError, TypeError) as error:
        raise PimvizError(f"{name} has the shape {wrong.shape}, and so no element {index}") from error
