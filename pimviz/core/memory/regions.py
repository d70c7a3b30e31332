"""What the ops that hold regions share: walking one, and handing values in and out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pimviz.core.ir import Block, MemRefType, Op, ScalarType, Value
from pimviz.core.memory.numbers import Number, Unknown
from pimviz.core.memory.records import NotUnderstood, View
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.walk import Walk


def body_of(op: Op) -> Block:
    if op.body is None:
        raise NotUnderstood("it has no body")
    return op.body


def run_region(walk: Walk, op: Op) -> list[Any]:
    """Walk an op's one region, and give what it yields."""
    blocks = op.regions[0].blocks
    if len(blocks) > 1:
        walk.gap(
            op, "dynamic", f"the {len(blocks)} blocks of {op.name} are walked once each; branches are not followed"
        )
    ends = [walk.run(blocks[0])]
    if len(blocks) > 1:
        with walk.at(doubt=walk.doubt or Unknown(next(iter(blocks[1].arguments), None))):
            marks = {}
            for block in blocks[1:]:
                marks[block] = walk.mark()
                ends.append(walk.run(block))
                if back := [marks[each] for last in block.ops[-1:] for each in last.successors if each in marks]:
                    walk.may_repeat(min(back))
    yields = [end for end in ends if end is not None]
    return [walk.get(value) for value in yields[0].operands] if len(yields) == 1 else []


def bind(walk: Walk, values: Sequence[Value], held: Sequence[Any]) -> None:
    for value, each in zip(values, held, strict=False):
        walk.set(value, each)


def gather(held: Any, value: Value, scope: Scope, index: np.ndarray) -> Any:
    """A number or a view in the iterations `index` of an inner scope, as `value` of `scope`."""

    def pick(number: Number) -> Number:
        if type(number) is not np.ndarray:
            return number
        return int(number[index[0]]) if len(index) == 1 else number[index]

    if type(held) is not View:
        return pick(held)
    numbers = [pick(number) for number in held.numbers()]
    return held.with_numbers(numbers, value=value, scope=scope, source=None, window=None, outside=pick(held.outside))


def matters(value: Value) -> bool:
    return type(value.type) is MemRefType or (type(value.type) is ScalarType and value.type.kind != "float")
