"""DMA transfers. A descriptor's offsets, sizes and strides make a view of its memref, and that view is the access."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence

from pimviz.core.dialects import OpRow
from pimviz.core.ir import Block, Op, Value
from pimviz.core.ir.limits import MAX_RANK
from pimviz.core.memory.numbers import Number, Unknown, is_vast
from pimviz.core.memory.parameters import parameter
from pimviz.core.memory.records import NotUnderstood, Operand, View
from pimviz.core.memory.shapes import require_same_count, shape_of
from pimviz.core.memory.view_ops import derive, mixed_lists
from pimviz.core.memory.walk import Walk

_LISTS = ("offsets", "sizes", "strides")
_PREFIXES = {"dest": "dst_", "source": "src_", "buffer": ""}
# A direction is spelled as a word, or in generic form as its number.
_WRITES = {"S2MM": True, "MM2S": False, "mram_to_wram": True, "wram_to_mram": False}
_DIRECTION = re.compile("|".join(_WRITES))
_CHANNEL_WRITES = {0: True, 1: False}

Accessed = Iterator[tuple[str, Value, View]]


def _pattern(walk: Walk, value: Value, offset: Number, sizes: Sequence[Number], strides: Sequence[Number]) -> View:
    """The numbers count elements from the memref's first, whatever its own shape and strides are."""
    source = walk.view(value)
    if len(sizes) != len(strides) or len(sizes) > MAX_RANK or any(map(is_vast, [offset, *sizes, *strides])):
        raise NotUnderstood("it needs a stride for each size")
    view = derive(walk, value, source, sizes, strides)
    view.offset = source.offset + offset
    return view


def _by_lists(walk: Walk, op: Op, row: OpRow) -> Accessed:
    """Each memref is followed by offsets, sizes and strides. Empty lists stand for all of it."""
    segments = op.segments()
    first = len(segments) - 4 * len(row.names)
    if first < 0:
        raise NotUnderstood("it needs offsets, sizes and strides for each memref")
    for at, name in enumerate(row.names):
        (value,), *given = segments[first + 4 * at : first + 4 * at + 4]
        static = [f"static_{_PREFIXES[name]}{each}" for each in _LISTS]
        if static[0] in op.attributes:
            offsets, sizes, strides = mixed_lists(walk, op, static, [each for part in given for each in part])
        else:
            offsets, sizes, strides = (tuple(map(walk.number, part)) for part in given)
        if not offsets and not sizes and not strides:
            yield name, value, walk.view(value)
            continue
        if name == "buffer" and len(strides) == len(sizes) - 1:  # Older versions leave out the innermost stride.
            strides = (*strides, 1)
        if len(offsets) not in (0, len(strides)):
            raise NotUnderstood("it needs a stride for each offset")
        offset = sum([start * stride for start, stride in zip(offsets, strides, strict=False)])
        yield name, value, _pattern(walk, value, offset, sizes, strides)


def _by_descriptor(walk: Walk, op: Op, row: OpRow) -> Accessed:
    """An offset, and a length or pairs of a size and a stride. Without either, it is as long as its buffer."""
    (value,) = op.operands
    offset, length = parameter(walk, op, row, (), "offset", 0), parameter(walk, op, row, (), "length")
    listed = str(op.attributes.get(row.attributes.get("dimensions", ""), "")).partition("[")[2]
    numbers = [int(each) for each in re.findall(r"-?\d+", listed)]
    if not numbers:
        numbers = [math.prod(shape_of(walk.view(value))) if length is None else length, 1]
    elif type(length) is int and length > math.prod(numbers[::2]) and "pad_dimensions" not in op.attributes:
        walk.gap(op, "assumed", f"its length of {length:,} is more than its sizes give, and the rest is not followed")
    yield "buffer", value, _pattern(walk, value, offset, numbers[::2], numbers[1::2])


def _by_length(walk: Walk, op: Op, row: OpRow) -> Accessed:
    value, length, _ = op.operands
    yield "buffer", value, _pattern(walk, value, 0, [walk.number(length)], [1])


def _whole(walk: Walk, op: Op, row: OpRow) -> Accessed:
    yield row.names[0], op.operands[0], walk.view(op.operands[0])


_MEANINGS: dict[str, Callable[[Walk, Op, OpRow], Accessed]] = {
    "aie.dma_bd": _by_descriptor,
    "upmem.memcpy": _by_length,
    "upmem.scatter": _whole,
    "upmem.gather": _whole,
}


def _spelled_direction(op: Op) -> bool | None:
    if found := _DIRECTION.search(f"{op.syntax} {op.attributes.get('direction', '')}"):
        return _WRITES[found[0]]
    number = op.attributes.get("channel_dir")
    return _CHANNEL_WRITES.get(number) if isinstance(number, int) else None


def _chain(start: Op) -> set[Block]:
    """The blocks of the descriptors that a channel runs."""
    blocks, block = set[Block](), start.successors[0]
    while block not in blocks:
        blocks.add(block)
        if block.ops and len(block.ops[-1].successors) == 1:
            block = block.ops[-1].successors[0]
    return blocks


def _writes(walk: Walk, op: Op) -> bool | None:
    """Whether a transfer writes its buffer: by its own text, that of its channel, or that of the op around it."""
    parent, symbol = op.parent, op.attributes.get("metadata")
    tellers = [op]
    if parent is not None:
        ends = [block.ops[-1] for region in parent.regions for block in region.blocks if block.ops]
        tellers += [*[end for end in ends if len(end.successors) == 2 and op.block in _chain(end)], parent]
    if symbol is not None and (channel := walk.symbols.declaring(symbol, op)) is not None:
        tellers.append(channel)
    return next((found for each in tellers if (found := _spelled_direction(each)) is not None), None)


def transfer(walk: Walk, op: Op, row: OpRow) -> None:
    """A buffer whose direction the dump does not show is taken to be both read and written."""
    operands = []
    for name, value, view in _MEANINGS.get(row.meaning, _by_lists)(walk, op, row):
        writes = _writes(walk, op) if name == "buffer" else name == "dest"
        for each in (False, True) if writes is None else (writes,):
            operands.append(Operand(value, list(op.operands).index(value), name, each, view))
    operands.sort(key=lambda operand: operand.writes)
    if len(row.names) == 2 and not any("pad" in name for name in op.attributes):
        require_same_count(walk, op, operands[0].view, operands[1].view)
    walk.step(op, row, operands)
    for result in op.results:
        walk.set(result, Unknown(result))
