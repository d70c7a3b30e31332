"""The table of readers for well-known custom syntax, and what they share. `upstream*.py` fill it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.attributes import DYNAMIC, Array
from pimviz.core.ir.form import Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.tokens import render, split
from pimviz.core.ir.types import I32, I64
from pimviz.support.errors import quote

_ONLY_TOKENS = frozenset([str])

Reader = Callable[[Header], None]
READERS: dict[str, Reader] = {}


def reads(names: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        READERS.update(dict.fromkeys(names.split(), reader))
        return reader

    return register


def set_segments(op: Header, *segments: Sequence[int]) -> None:
    op.form.operands = [*itertools.chain(*segments)]
    op.form.attributes["operandSegmentSizes"] = _sizes(*map(len, segments))


@functools.lru_cache(maxsize=256)
def _sizes(*sizes: int) -> Array:
    return Array(sizes, I32)


def signed(items: Sequence[Any]) -> int:
    if len(items) == 2 and items[0] == "-":
        return -affine_syntax.integer(items[1])
    if len(items) != 1:
        raise DamageError(f"expected an integer or a value, not {quote(render(items))}")
    return affine_syntax.integer(items[0])


def take_integer(op: Header) -> int:
    return signed(["-", op.take("a number")] if op.accept("-") else [op.take("a number")])


@functools.lru_cache(maxsize=4096)
def _integers(*tokens: str) -> Array:
    return Array(map(signed, split(tokens)), I64)


def take_mixed(op: Header, name: str, bracket: str = "[") -> list[int]:
    """Reads a list of integers and values into the attribute `name`, and gives the values."""
    group = op.take_group(bracket)
    if _ONLY_TOKENS.issuperset(map(type, group)):
        op.form.attributes[name] = _integers(*group)
        return []
    parts = split(group)
    values = [part[0] for part in parts if len(part) == 1 and type(part[0]) is int]
    entries = [DYNAMIC if len(part) == 1 and type(part[0]) is int else signed(part) for part in parts]
    op.form.attributes[name] = Array(entries, I64)
    return values
