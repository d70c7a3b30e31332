"""Estimated task weights, in units of the time to send one byte. Nothing calibrates them."""

from __future__ import annotations

import numpy as np

from pimviz.core.dialects import Kind, OpRow, table
from pimviz.core.ir import Dump
from pimviz.core.ir.model import Block, Op, Section, Value
from pimviz.core.ir.types import ShapedType
from pimviz.core.memory import control, integers
from pimviz.core.memory.walk import MAX_STEPS, Walk
from pimviz.support.errors import PimvizError

CROSSBAR_COST = 100
"""What a crossbar product costs beyond its bytes."""

_HOLDERS = (Kind.LOOP, Kind.BRANCH, Kind.SCOPE, Kind.TASK)
_FREE = (Kind.YIELD, Kind.GLOBAL, Kind.VIEW)


def static_bytes(dump: Dump, value: Value, user: Op) -> int:
    """A value's size: 0 for a type that has none, such as a channel's."""
    if isinstance(value.type, ShapedType) and value.type.size is None:
        raise PimvizError(
            f"{value.name} has a dynamic shape, {value.type}, so its size is not known", dump.path, user.line
        )
    return (value.type and value.type.bytes) or 0


class Estimator(Walk):
    """Walks a section as the memory analysis does, only to count how often each block runs."""

    def __init__(self, dump: Dump, section: Section) -> None:
        super().__init__(section, table(), {**control.HANDLERS, Kind.INTEGER: integers.evaluate}, MAX_STEPS)
        self.dump = dump
        self.runs: dict[Block, int | None] = {}
        self.guessed: set[Op] = set()
        """The loops and branches that are not static, and count as running once."""
        with np.errstate(divide="raise", over="ignore"):
            self.run(section.block)
        self._not_static = {gap.op for gap in self.gaps if gap.kind in ("dynamic", "malformed")}

    def run(self, block: Block) -> Op | None:
        self.runs[block] = None if self.scope.summarised else self.scope.count
        return super().run(block)

    def weight(self, task: Op) -> int:
        """The cost of each op in the task, as often as it runs; at least 1."""
        total, holders = 0, [(task, 1)]
        while holders:
            holder, holder_runs = holders.pop()
            for op in holder.children():
                if (runs := self.runs.get(op.block, holder_runs)) is None:
                    cause = "this loop runs too often to be counted; give the task weights with `weights`"
                    raise PimvizError(cause, self.dump.path, holder.line)
                row = self.rows.get(op.name)
                if row is None or row.kind not in _HOLDERS:
                    total += runs * self._cost(op, row)
                    continue
                holders.append((op, runs))
                if op in self._not_static:
                    self.guessed.add(op)
        return max(total, 1)

    def _cost(self, op: Op, row: OpRow | None) -> int:
        name, values = op.name.rpartition(".")[2].lower(), [*op.operands, *op.results]
        if name.endswith(("constant", "_slice", "yield")) or (row is not None and row.kind in _FREE):
            return 0
        on_scalars = not any(isinstance(value.type, ShapedType) for value in values)
        if name == "dim" or (on_scalars and row is not None and row.kind is Kind.INTEGER):
            return 0
        is_product = name.endswith(("vmm", "mvm")) or (row is not None and row.takes_weight)
        return max((static_bytes(self.dump, value, op) for value in values), default=0) + CROSSBAR_COST * is_product
