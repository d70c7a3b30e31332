"""The table of readers for well-known custom syntax, and what they share. `upstream*.py` fill it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.attributes import DYNAMIC, Array
from pimviz.core.ir.form import Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.tokens import render, split
from pimviz.core.ir.types import I32, I64
from pimviz.support.errors import quote

Reader = Callable[[Header], None]
READERS: dict[str, Reader] = {}


def reads(names: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        READERS.update(dict.fromkeys(names.split(), reader))
        return reader

    return register


def set_segments(op: Header, *segments: Sequence[int]) -> None:
    op.form.operands = [value for segment in segments for value in segment]
    op.form.attributes["operandSegmentSizes"] = Array(map(len, segments), I32)


def signed(items: Sequence[Any]) -> int:
    if len(items) == 2 and items[0] == "-":
        return -affine_syntax.integer(items[1])
    if len(items) != 1:
        raise DamageError(f"expected an integer or a value, not {quote(render(items))}")
    return affine_syntax.integer(items[0])


def take_integer(op: Header) -> int:
    return signed(["-", op.take("a number")] if op.accept("-") else [op.take("a number")])


def take_mixed(op: Header, name: str, bracket: str = "[") -> list[int]:
    """Reads a list of integers and values into the attribute `name`, and gives the values."""
    parts = split(op.take_group(bracket))
    values = [part[0] for part in parts if len(part) == 1 and type(part[0]) is int]
    entries = [DYNAMIC if len(part) == 1 and type(part[0]) is int else signed(part) for part in parts]
    op.form.attributes[name] = Array(entries, I64)
    return values
