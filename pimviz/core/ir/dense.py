"""Constants' data, which stays text until it is used."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from pimviz.core.ir.types import ComplexType, ScalarType, ShapedType, Type
from pimviz.support.errors import PimvizError, quote

MAX_SHOWN_DATA = 40
"""Data of more characters than this is left out wherever a constant is shown."""

_MAX_LISTED = 256
_RESOURCE_ALIGNMENT_BYTES = 4
_SEPARATORS = str.maketrans("[](),", "     ")
_SMALL_FLOAT = re.compile(r"f\dE(\d)M(\d)(\w*)")


class Dense:
    """`dense<literal> : type`, or `dense_resource<resource> : type`. Constants with the same elements are equal."""

    __slots__ = ("_resources", "literal", "resource", "type")

    def __init__(
        self, literal: str, type: Type | None, resource: str | None = None, resources: Mapping[str, str] | None = None
    ) -> None:
        self.literal, self.type, self.resource, self._resources = literal, type, resource, resources

    def text(self) -> str | None:
        """The data as it is written, here or among the resources."""
        return self.literal if self.resource is None else (self._resources or {}).get(self.resource)

    @property
    def has_data(self) -> bool:
        """False for a resource that was elided, or that the file lacks."""
        return self.text() is not None

    def array(self) -> np.ndarray:
        """The elements, in the type's shape. It is read-only, and decoded anew on each call.

        A splat takes no memory. Raises `PimvizError` if there is no data, or if it does not fit the type.
        """
        text = self.text()
        if text is None:
            raise PimvizError(f"the data of the resource {quote(self.resource)} is not in the file")
        if not isinstance(self.type, ShapedType) or self.type.size is None:
            raise PimvizError(f"a constant needs a static shape, not {quote(self.type)}")
        element = self.type.element
        scalar = element.element if isinstance(element, ComplexType) else element
        if not isinstance(scalar, ScalarType) or scalar.dtype is None:
            raise PimvizError(f"constants of {quote(element)} cannot be decoded")
        try:
            flat = self._decode(text, scalar, self.type.size)
            if scalar is not element:
                flat = flat[0::2] + 1j * flat[1::2]
            shape: Any = self.type.shape
            return np.broadcast_to(flat[0] if flat.size == 1 else flat.reshape(shape), shape)
        except (ValueError, OverflowError) as error:
            raise PimvizError(f"a constant's data does not fit its type {quote(self.type)}") from error

    def short_list(self) -> list[Any]:
        """The elements, of which there is one for each dimension or segment of an op. A splat could hold billions."""
        if (elements := self.array()).size > _MAX_LISTED:
            raise PimvizError(f"a list of {elements.size:,} numbers is longer than the limit of {_MAX_LISTED}")
        return elements.ravel().tolist()

    def _decode(self, text: str, scalar: ScalarType, count: int) -> np.ndarray:
        if not text.startswith('"0x'):
            return _from_words(text.translate(_SEPARATORS).split(), scalar)
        data = bytes.fromhex(text[3:-1])
        if self.resource is not None:
            return from_bytes(data[_RESOURCE_ALIGNMENT_BYTES:], scalar)
        if scalar.text == "i1" and len(data) != count:
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").astype(bool)
            return bits[:1] if data in (b"\x00", b"\xff") else bits[:count]
        return from_bytes(data, scalar)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dense) or self.type != other.type:
            return False
        if self.text() == other.text():
            return self.has_data or self.resource == other.resource
        try:
            a, b = self.array(), other.array()
        except PimvizError:
            return False
        if not any(a.strides) and not any(b.strides):
            a, b = a.flat[:1], b.flat[:1]
        return a.tobytes() == b.tobytes()

    def __hash__(self) -> int:
        return hash(self.type)

    def __repr__(self) -> str:
        if self.resource is not None:
            head = f"dense_resource<{self.resource}>"
        else:
            head = f"dense<{self.literal if len(self.literal) <= MAX_SHOWN_DATA else '…'}>"
        return head if self.type is None else f"{head} : {self.type}"


def from_bytes(data: bytes, scalar: ScalarType) -> np.ndarray:
    """Little-endian elements, each in a whole number of bytes."""
    dtype: Any = scalar.dtype
    if scalar.kind == "float":
        if scalar.text == "bf16":
            return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
        if scalar.bits <= 8:
            return _small_floats(scalar.text)[np.frombuffer(data, np.uint8) & ((1 << scalar.bits) - 1)]
        if scalar.bits != 8 * dtype.itemsize:
            raise ValueError(f"no decoder for {scalar}")
    elif scalar.text == "i1":
        return np.frombuffer(data, np.uint8) != 0
    elif scalar.bits != 8 * dtype.itemsize:
        stored = np.frombuffer(data, np.uint8).reshape(-1, max(1, (scalar.bits + 7) // 8))
        padded = np.pad(stored, ((0, 0), (0, dtype.itemsize - stored.shape[1])))
        return _wrap(padded.view(dtype.newbyteorder("<")).ravel(), scalar)
    return np.frombuffer(data, dtype.newbyteorder("<"))


def _wrap(values: np.ndarray, scalar: ScalarType) -> np.ndarray:
    """Extend the sign, or the zeros, of an integer that is narrower than its numpy type."""
    spare = 8 * values.dtype.itemsize - scalar.bits
    return (values << spare) >> spare


def _small_floats(name: str) -> np.ndarray:
    """The value of each bit pattern of a float of at most 8 bits, such as `f8E4M3FN`."""
    match = _SMALL_FLOAT.fullmatch(name)
    if match is None:
        raise ValueError(f"no decoder for {name}")
    exponent_bits, mantissa_bits, suffix = int(match[1]), int(match[2]), match[3]
    patterns = np.arange(256)
    if suffix == "FNU":
        return np.where(patterns == 255, np.nan, 2.0 ** (np.minimum(patterns, 254) - 127)).astype(np.float32)
    top, steps = (1 << exponent_bits) - 1, 1 << mantissa_bits
    exponent, mantissa = (patterns >> mantissa_bits) & top, patterns % steps
    bias = 11 if suffix.startswith("B11") else top // 2 + suffix.endswith("UZ")
    values = (mantissa / steps + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - bias)
    if not suffix:
        values = np.where(exponent == top, np.where(mantissa == 0, np.inf, np.nan), values)
    elif suffix.endswith("UZ"):
        values[128] = np.nan
    elif name.startswith("f8"):
        values[patterns % 128 == 127] = np.nan
    return np.where(patterns >> (exponent_bits + mantissa_bits), -values, values).astype(np.float32)


def to_float(word: str, scalar: ScalarType) -> float:
    """A float literal, in decimal or as a bit pattern such as `0x7FC00000`, rounded to the numpy type of `scalar`."""
    if word.startswith("0x"):
        return float(from_bytes(int(word, 16).to_bytes(scalar.bytes, "little"), scalar)[0])
    with np.errstate(over="ignore"):
        return float(np.array(float(word), scalar.dtype))


def _from_words(words: list[str], scalar: ScalarType) -> np.ndarray:
    if scalar.kind == "float":
        with np.errstate(over="ignore"):
            return np.array([to_float(word, scalar) if "x" in word else float(word) for word in words], scalar.dtype)
    truths = {"true": 1, "false": 0}
    numbers = [truths[word] if word in truths else int(word, 16 if "x" in word else 10) % (1 << 64) for word in words]
    values = np.array(numbers, np.uint64).astype(scalar.dtype)
    return values if scalar.text == "i1" else _wrap(values, scalar)
