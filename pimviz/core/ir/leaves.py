"""Reading the types and attributes that hold no others: scalars, numbers and strided layouts."""

from __future__ import annotations

import re
from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.attributes import Float, Integer, Opaque
from pimviz.core.ir.dense import to_float
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.tokens import render
from pimviz.core.ir.types import F64, INDEX, ScalarType, Strided, Type
from pimviz.support.errors import quote

SCALAR = re.compile(r"[su]?i(\d{1,8})|(?:f|bf|tf)(16|32|64|80|128)|f([468])E\dM\d\w*")
_EXTENT = r"\s*+(?:\?|-?\d{1,19})\s*+"
_STRIDED = re.compile(rf"\s*\[((?:{_EXTENT}(?:,{_EXTENT})*+)?)\s*\]\s*(?:,\s*offset\s*:({_EXTENT}))?")


def read_extent(text: str) -> int | None:
    return None if "?" in text else int(text.strip())


def read_scalar(token: str) -> Any:
    if token == "index":
        return INDEX
    if match := SCALAR.fullmatch(token):
        return ScalarType(token, "int" if match[1] else "float", int(match[1] or match[2] or match[3]))
    return Type(token) if token == "none" or token[0] == "!" else Opaque(token)


def read_strided(body: str) -> Strided:
    match = _STRIDED.fullmatch(body.replace("- ", "-"))
    if match is None:
        raise DamageError(f"expected strided<[strides], offset: n>, not {quote(body)}")
    strides = tuple([read_extent(stride) for stride in match[1].split(",")]) if match[1] else ()
    return Strided(strides, read_extent(match[2] or "0"))


def read_number(word: Any, negative: bool, type_: Type | None) -> Integer | Float:
    floating = type_ if isinstance(type_, ScalarType) and type_.kind == "float" else None
    if type(word) is not str or not word[0].isdigit():
        raise DamageError(f"expected a number, not {quote(render([word]))}")
    if floating is None and "." not in word:
        whole = affine_syntax.integer(word)
        return Integer(-whole if negative else whole, type_)
    try:
        value = to_float(word, floating or F64)
    except (ValueError, OverflowError):
        raise DamageError(f"{quote(word)} is not a number of its type") from None
    return Float(-value if negative else value, type_)
