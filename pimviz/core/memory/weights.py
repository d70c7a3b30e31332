"""Which uses of a value put it on a crossbar."""

from __future__ import annotations

from pimviz.core.dialects import Kind, table
from pimviz.core.dialects.rows import WEIGHTS
from pimviz.core.ir import Op, Value

_TENSOR_VIEWS = ("tensor.extract_slice", "tensor.collapse_shape", "tensor.expand_shape", "bufferization.to_")


def _weight_positions(op: Op) -> set[int]:
    row = table().get(op.name)
    if row is not None and row.kind is Kind.TASK:
        segments = op.segments()
        return (
            set(range(len(segments[0]))) if segments[1:] else {n for n, at in enumerate(op.groups) if at.endswith("[")}
        )
    names = row and row.names_for(len(op.operands))
    return {at for at, name in enumerate(names or ()) if name in WEIGHTS}


def uses_of_weight(value: Value) -> tuple[list[Op], list[Op]]:
    """The ops that take the value, or a view of it, as a weight; and those that use it otherwise."""
    as_weight, as_data, pending, seen = [], [], [value], {value}
    while pending:
        each = pending.pop()
        for op in dict.fromkeys(each.uses):
            row = table().get(op.name)
            if (row is not None and row.kind is Kind.VIEW) or op.name.startswith(_TENSOR_VIEWS):
                pending += [result for result in op.results[:1] if result not in seen]
                seen.update(op.results)
            elif {at for at, operand in enumerate(op.operands) if operand is each} <= _weight_positions(op):
                as_weight.append(op)
            else:
                as_data.append(op)
    return as_weight, as_data
