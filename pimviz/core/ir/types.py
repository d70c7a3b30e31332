"""Types. Each has a `text`, as MLIR would print it with aliases written out. Types of the same text are equal."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.ir.affine import AffineExpr, AffineMap

Extents = tuple[int | None, ...]
"""Sizes or strides, with `None` for `?`."""


def element_count(shape: Extents | None) -> int | None:
    """The number of elements, where the shape is static."""
    return None if shape is None or None in shape else math.prod(shape)  # type: ignore[arg-type]


def bytes_of(count: int | None, element: Type) -> int | None:
    return _times(count, element.bytes)


class Type:
    """Any type. One that has no subclass here, such as a dialect's, is only its text."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def key(self) -> str:
        """The text without spaces, which a dialect's type keeps as they were written."""
        return self.text.replace(" ", "")

    @property
    def bytes(self) -> int | None:
        """What one value of this type takes in memory, or `None` where that is not known."""
        return None

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Type) and self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.text


@functools.lru_cache(256)
def _padded_bytes(bits: int) -> int:
    return 1 << max(0, (bits + 7) // 8 - 1).bit_length()


class ScalarType(Type):
    """`kind` is "int", "float" or "index"."""

    __slots__ = ("bits", "kind")

    def __init__(self, text: str, kind: str, bits: int) -> None:
        self.text, self.kind, self.bits = text, kind, bits

    @property
    def bytes(self) -> int:
        return _padded_bytes(self.bits)

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """The numpy type that holds its values: `float32` for the floats that numpy lacks, such as `bf16`."""
        if self.kind == "float":
            return np.dtype({"f16": "f2", "f64": "f8", "f80": "f8", "f128": "f8"}.get(self.text, "f4"))
        if self.text == "i1":
            return np.dtype(bool)
        return np.dtype(f"{'u' if self.text[0] == 'u' else 'i'}{self.bytes}") if self.bits <= 64 else None


class ComplexType(Type):
    __slots__ = ("element",)

    def __init__(self, element: Type) -> None:
        self.text, self.element = f"complex<{element}>", element

    @property
    def bytes(self) -> int | None:
        return self.element.bytes and 2 * self.element.bytes


class FunctionType(Type):
    __slots__ = ("inputs", "results")

    def __init__(self, inputs: tuple[Type, ...], results: tuple[Type, ...]) -> None:
        self.inputs, self.results = inputs, results
        listed = ", ".join(result.text for result in results)
        bare = len(results) == 1 and not isinstance(results[0], FunctionType)
        self.text = f"({', '.join(each.text for each in inputs)}) -> {listed if bare else f'({listed})'}"


def _extent(number: int | None) -> str:
    return "?" if number is None else str(number)


class ShapedType(Type):
    """A tensor, memref or vector. `shape` is `None` where there is no rank."""

    __slots__ = ("element", "shape")
    shape: Extents | None
    element: Type

    def _describe(self, kind: str, shape: Extents | None, element: Type, *extras: object) -> None:
        self.shape, self.element = shape, element
        text = "*x" if shape is None else ("%sx" * len(shape) % tuple(shape)).replace("None", "?")
        text += element.text
        for extra in extras:
            if extra is not None:
                text += f", {extra}"
        self.text = f"{kind}<{text}>"

    @property
    def size(self) -> int | None:
        return element_count(self.shape)

    @property
    def bytes(self) -> int | None:
        return bytes_of(self.size, self.element)


class TensorType(ShapedType):
    __slots__ = ("encoding",)

    def __init__(self, shape: Extents | None, element: Type, encoding: str | None = None) -> None:
        self.encoding = encoding
        self._describe("tensor", shape, element, encoding)


class VectorType(ShapedType):
    """`scalable` holds the positions of the dimensions written as `[4]`."""

    __slots__ = ("scalable",)

    def __init__(self, shape: Extents, element: Type, scalable: tuple[int, ...] = ()) -> None:
        self.shape, self.element, self.scalable = shape, element, scalable
        sizes = "".join(f"[{size}]x" if n in scalable else f"{_extent(size)}x" for n, size in enumerate(shape))
        self.text = f"vector<{sizes}{element}>"

    @property
    def bytes(self) -> int | None:
        """The last dimension is packed, and then padded to a power of two bytes."""
        size = self.size
        if not size or self.scalable or not isinstance(self.element, ScalarType):
            return None
        last = (self.shape and self.shape[-1]) or 1
        return size // last * _padded_bytes(last * self.element.bits)


class Strided(NamedTuple):
    """A strided layout, in elements."""

    strides: Extents
    offset: int | None = 0

    def __repr__(self) -> str:
        offset = "" if self.offset == 0 else f", offset: {_extent(self.offset)}"
        return f"strided<[{', '.join(map(str, self.strides)).replace('None', '?')}]{offset}>"


class MemRefType(ShapedType):
    """`layout` is `None`, a `Strided`, an `AffineMap` or a dialect's attribute. `space` is text, or `None` for 0."""

    __slots__ = ("layout", "space")

    def __init__(self, shape: Extents | None, element: Type, layout: Any = None, space: str | None = None) -> None:
        self.layout, self.space = layout, space
        self._describe("memref", shape, element, layout, space)

    @property
    def strided(self) -> Strided | None:
        """The strides and offset that the type states, however it spells them. `None` if it is not strided."""
        if self.shape is None:
            return None
        if self.layout is None:
            strides: list[int | None] = [1]
            for size in self.shape[:0:-1]:
                strides.append(_times(strides[-1], size))
            return Strided(tuple(strides[::-1]) if self.shape else ())
        if isinstance(self.layout, AffineMap) and len(self.layout.results) == 1:
            terms: dict[int | None, int | None] = {}
            if self.layout.dims == len(self.shape) and _collect(self.layout.results[0], 1, terms):
                return Strided(tuple(terms.get(n, 0) for n in range(len(self.shape))), terms.get(None, 0))
        return self.layout if isinstance(self.layout, Strided) else None


def _times(a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None else a * b


def _collect(expression: AffineExpr, factor: int | None, terms: dict[int | None, int | None]) -> bool:
    """Add each dimension's coefficient to `terms`, and the rest under `None`. False if the expression is not linear."""
    if expression.kind == "+":
        return _collect(expression.left, factor, terms) and _collect(expression.right, factor, terms)
    if expression.kind == "*" and not expression.right.uses("dim"):
        scale = expression.right.value if expression.right.kind == "const" else None
        return _collect(expression.left, _times(factor, scale), terms)
    if expression.left is not None:
        return False
    key = expression.value if expression.kind == "dim" else None
    amount = _times(factor, {"dim": 1, "const": expression.value, "symbol": None}[expression.kind])
    before = terms.get(key, 0)
    terms[key] = None if amount is None or before is None else before + amount
    return True


INDEX = ScalarType("index", "index", 64)
I1 = ScalarType("i1", "int", 1)
I32 = ScalarType("i32", "int", 32)
I64 = ScalarType("i64", "int", 64)
F64 = ScalarType("f64", "float", 64)
