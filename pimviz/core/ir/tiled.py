"""The custom syntax of the `aie`, `air` and `upmem` ops that move data or hold cores, read as in the generic form."""

from __future__ import annotations

from typing import Any

from pimviz.core.ir import custom
from pimviz.core.ir.attributes import DYNAMIC, Array, Opaque
from pimviz.core.ir.form import Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.readers import reads, set_segments, signed
from pimviz.core.ir.tokens import is_group, render, split, values_in
from pimviz.core.ir.types import I32, I64, Type

_TOKEN = Type("!air.async.token")
_LISTS = ("offsets", "sizes", "strides")


def _is_value(part: list[Any]) -> bool:
    return len(part) == 1 and type(part[0]) is int


def _pattern(op: Header, items: list[Any], prefix: str) -> list[list[int]]:
    """Reads `%memref[offsets] [sizes] [strides]`, and gives its four segments of operands."""
    if len(items) < 4 or type(items[0]) is not int or not all(is_group(item, "[") for item in items[1:4]):
        raise DamageError("expected a memref with offsets, sizes and strides")
    for name, group in zip(_LISTS, items[1:4], strict=True):
        entries = [DYNAMIC if _is_value(part) else signed(part) for part in split(group)]
        op.form.attributes[f"static_{prefix}{name}"] = Array(entries, I64)
    return [items[:1], *map(values_in, items[1:4])]


def _parenthesised(op: Header) -> list[list[Any]]:
    group = next((item for item in op.head if is_group(item, "(")), None)
    if not group:
        raise DamageError("expected a memref in parentheses")
    return split(group)


def _awaited(op: Header) -> list[int]:
    """The tokens that an `air` op waits for. Its own result, if it has one, is a token too."""
    op.form.result_types, op.form.guessed = (_TOKEN,) * op.form.results, False
    before = [None, *op.head]
    groups = [item for last, item in zip(before, op.head, strict=False) if last in (None, "async")]
    return values_in([item for item in groups if is_group(item, "[")])


def _read_air_transfer(op: Header, prefixes: list[str], has_indices: bool) -> None:
    custom.read(op)
    parts, awaited = _parenthesised(op), _awaited(op)
    if len(parts) != len(prefixes):
        raise DamageError(f"expected {len(prefixes)} memrefs, each with offsets, sizes and strides")
    patterns = [each for part, prefix in zip(parts, prefixes, strict=True) for each in _pattern(op, part, prefix)]
    placed = {*awaited, *(value for segment in patterns for value in segment)}
    indices = [value for value in op.form.operands if value not in placed]
    set_segments(op, awaited, *([indices] if has_indices or indices else []), *patterns)
    op.form.operand_types = {part[0]: type_ for part, type_ in zip(parts, op.types_in(op.tail), strict=False)}


@reads("air.dma_memcpy_nd")
def _air_copy(op: Header) -> None:
    _read_air_transfer(op, ["dst_", "src_"], has_indices=False)


@reads("air.channel.put air.channel.get")
def _air_channel(op: Header) -> None:
    _read_air_transfer(op, ["src_" if op.form.name.endswith("put") else "dst_"], has_indices=True)


@reads("air.launch air.segment air.herd")
def _air_grid(op: Header) -> None:
    custom.read(op)
    form, awaited = op.form, len(_awaited(op))
    sizes = [awaited, form.groups.count("in("), form.groups.count("args(")]
    form.attributes["operandSegmentSizes"] = Array(sizes, I32)
    for item in op.head:
        if type(item) is str and item[0] == "@":
            form.attributes["sym_name"] = str(op.literals.token(item))


@reads("aiex.npu.dma_memcpy_nd")
def _npu_copy(op: Header) -> None:
    custom.read(op)
    # Older versions put the tile's column and row first.
    pattern = next((part for part in _parenthesised(op) if part and type(part[0]) is int), [])
    set_segments(op, *_pattern(op, pattern, ""))


@reads("aie.dma_bd")
def _descriptor(op: Header) -> None:
    """`(%buffer : type, offset, length, [dimensions], [padding])`, where all but the buffer may be left out."""
    custom.read(op)
    rest = _parenthesised(op)[1:]
    numbers = [signed(part) for part in rest if len(part) == 1 and type(part[0]) is str]
    lists = [Opaque(render(part)) for part in rest if len(part) == 1 and is_group(part[0], "[")]
    if len(numbers) + len(lists) < sum(part[:1] != ["pad_value"] for part in rest) or len(op.form.operands) != 1:
        raise DamageError("expected a buffer, and then a constant offset, length and dimensions")
    op.form.attributes.update(zip(("offset", "len"), numbers, strict=False))
    op.form.attributes.update(zip(("dimensions", "pad_dimensions"), lists, strict=False))
