"""Attributes. Each is, or is a subclass of, the Python value that it stands for: `op.attributes["size"] == 48`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from pimviz.core.ir.dense import Dense
from pimviz.core.ir.types import Type

DYNAMIC = -(1 << 63)
"""In `static_offsets`, `static_sizes` and the like: this entry is the next operand."""


class Integer(int):
    """`3 : i32`. The `type` is `None` where none was written."""

    type: Type | None

    def __new__(cls, value: int, type: Type | None = None) -> Integer:
        self = super().__new__(cls, value)
        self.type = type
        return self


class Float(float):
    """`1.5 : f32`, rounded to its type. The `type` is `None` where none was written."""

    type: Type | None

    def __new__(cls, value: float, type: Type | None = None) -> Float:
        self = super().__new__(cls, value)
        self.type = type
        return self


class Array(tuple[Any, ...]):
    """`array<i64: 1, 2>`, with its element `type`. `[1, 2]` is a plain tuple."""

    type: Type | None

    def __new__(cls, values: Iterable[Any], type: Type | None = None) -> Array:
        self = super().__new__(cls, values)
        self.type = type
        return self


class Symbol(str):
    """`@name`, without the `@`. `@a::@b` is "a::b"."""

    __slots__ = ()


class Opaque(str):
    """An attribute that is only its text, with spacing made regular and aliases written out: `#gpu.block<x>`."""

    __slots__ = ()


class _Unit:
    def __repr__(self) -> str:
        return "unit"


UNIT = _Unit()
"""The value of an attribute that is only a name, as in `{weightAlways}`. It is true."""


def untyped(value: Any) -> Any:
    """A keyword's value. The op's definition gives its integers their type, so they need not be `i64`."""
    if type(value) is tuple and all(type(entry) is Integer for entry in value):
        return Array(map(int, value))
    return int(value) if type(value) is Integer else value


def attribute_text(value: Any, types: bool = True) -> str:
    """The attribute as MLIR would write it, without constants' data. `types=False` omits numbers' types."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        type_ = getattr(value, "type", None) if types else None
        number = str(int(value)) if isinstance(value, int) else _float_text(value)
        return number if type_ is None else f"{number} : {type_}"
    if isinstance(value, Symbol):
        return "@" + value.replace("::", "::@")
    if isinstance(value, str):
        return str(value) if isinstance(value, Opaque) else json.dumps(value, ensure_ascii=False)
    if type(value) in (tuple, Array):
        items = ", ".join([attribute_text(item, types) for item in value])
        if isinstance(value, Array) and types and value.type:
            return f"array<{value.type}: {items}>" if items else f"array<{value.type}>"
        return f"[{items}]"
    if isinstance(value, dict):
        pairs = sorted(value.items(), key=lambda pair: pair[0])
        return "{" + ", ".join(k if v is UNIT else f"{k} = {attribute_text(v, types)}" for k, v in pairs) + "}"
    return repr(value)


def _float_text(value: float) -> str:
    """Few digits where they name the same number of its type: 0.1, not 0.10000000149011612."""
    dtype = getattr(getattr(value, "type", None), "dtype", None)
    return str(dtype.type(value)) if dtype is not None and dtype.kind == "f" else repr(float(value))


def attribute_key(value: Any) -> Any:
    """A hashable that is equal for equal attributes. Unlike `==`, it tells `1 : i32` from `1 : i64` and from `true`."""
    if isinstance(value, Dense):
        return value
    if type(value) is tuple:
        return tuple([attribute_key(item) for item in value])
    if isinstance(value, dict):
        return frozenset([(name, attribute_key(item)) for name, item in value.items()])
    if isinstance(value, int | float) and not isinstance(value, bool) and getattr(value, "type", None) is None:
        return f"{attribute_text(value)} : {'i64' if isinstance(value, int) else 'f64'}"
    return attribute_text(value)
