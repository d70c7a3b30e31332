"""Branches: each side runs in the iterations that take it. If the condition is not static, all run in all."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir import Op
from pimviz.core.memory.numbers import Number, first_unknown
from pimviz.core.memory.records import NotUnderstood, either, integers_of
from pimviz.core.memory.regions import gather, matters
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.walk import Walk


def _taken(op: Op, meaning: str, numbers: Sequence[Number], count: int) -> list[np.ndarray]:
    """For each region, the iterations that take it."""
    if meaning == "scf.index_switch":  # The default comes first.
        index, cases = np.broadcast_to(numbers[0], count), integers_of(op.attributes.get("cases", ()))
        if len(cases) != len(op.regions) - 1:
            raise NotUnderstood("it needs a region for each case, and one for the default")
        return [~np.isin(index, cases), *[index == case for case in cases]]
    condition = op.attributes["condition"].contains(numbers) if meaning == "affine.if" else numbers[0] != 0
    holds = np.broadcast_to(condition, count)
    return [holds, ~holds]


def branch(walk: Walk, op: Op, row: OpRow) -> None:
    parent = walk.scope
    numbers = [walk.number(value) for value in op.operands]
    if (doubt := first_unknown(numbers)) is not None:
        name = doubt.cause.name if doubt.cause else "its condition"
        walk.gap(op, "dynamic", f"each side of this {op.name} is walked, because {name} is not static")
        masks = [np.ones(parent.count, bool)] * len(op.regions)
    else:
        masks = _taken(op, row.meaning, numbers, parent.count)
    sides = []
    for region, taken in zip(op.regions, masks, strict=False):
        scope = Scope(parent, op, np.flatnonzero(taken))
        with walk.at(scope=scope, doubt=walk.doubt or doubt):
            end = walk.run(region.blocks[0]) if region.blocks else None
            yielded = [walk.get(value) for value in end.operands] if end else []
        scope.close()
        if scope.count:
            index = np.maximum(np.cumsum(taken) - 1, 0)
            pairs = zip(yielded, op.results, strict=True)
            sides.append((taken, [gather(held, result, parent, index) for held, result in pairs]))
    for at, result in enumerate(op.results):
        if not sides or not matters(result):
            walk.known.pop(result, None)
            continue
        chosen = sides[-1][1][at]
        for taken, given in sides[-2::-1]:
            chosen = either(doubt or taken, given[at], chosen, result, parent)
        walk.set(result, chosen)
