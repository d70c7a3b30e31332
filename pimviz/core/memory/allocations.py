"""The ops that give whole buffers: allocations and globals."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir import Dense, Op
from pimviz.core.memory.core_ops import core_id
from pimviz.core.memory.numbers import Unknown
from pimviz.core.memory.parameters import operand_names, parameter
from pimviz.core.memory.records import Declaration, NotUnderstood
from pimviz.core.memory.stated import stated_view
from pimviz.core.memory.walk import Walk

_MAX_ALIGNMENT = 1 << 32


def _alignment(number: object) -> int:
    if number is not None and not (isinstance(number, int) and 0 <= number <= _MAX_ALIGNMENT):
        raise NotUnderstood("its alignment is not a constant of at most 2³²")
    return int(number or 1)


def _place(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], made: Declaration) -> None:
    """Give a buffer the core, the address and the alignment that its op has for it."""
    made.alignment = _alignment(parameter(walk, op, row, names, "alignment"))
    made.address = parameter(walk, op, row, names, "address")
    if type(made.address) is Unknown:
        walk.gap(op, "assumed", f"the address of this {op.name} is not static, so pimviz places it")
        made.address = None
    elif made.address is not None and np.any(made.address < 0):
        raise NotUnderstood("its address is negative")
    if type(core := parameter(walk, op, row, names, "core")) is Unknown:
        walk.gap(op, "assumed", f"the core of this {op.name} is not known, so it is put where the op stands")
    elif core is not None:
        made.core, made.space = core_id(core), made.type.space or row.space or "local"
        walk.add_core(op, made.core, [])


def allocate(walk: Walk, op: Op, row: OpRow) -> None:
    result, names, sizes = op.results[0], row.names, ()
    if op.operands or names != ("values",):
        names = operand_names(op, row)
        pairs = zip(names, op.operands, strict=True)
        sizes = tuple([walk.number(value) for name, value in pairs if _is_size(name) and str(value.type) == "index"])
    view = walk.declare(result, "allocation", sizes)
    made = view.root
    assert made is not None
    if row.space or row.lasting:
        made.space, made.lasting = made.type.space or row.space or made.space, row.lasting
    if op.operands or len(row.attributes) > 1 or "alignment" not in row.attributes:
        _place(walk, op, row, names, made)
    elif (alignment := op.attributes.get(row.attributes["alignment"])) is not None:
        made.alignment = _alignment(alignment)
    walk.set(result, view)


def _is_size(name: str) -> bool:
    return name not in ("core", "address", "alignment")


def global_behind(walk: Walk, op: Op, row: OpRow) -> None:
    """All that fetch one global share its buffer, though each is the line that its own views lead back to."""
    result, symbol = op.results[0], str(op.attributes["name"])
    definition = walk.symbols.look_up(symbol, op)
    if (first := walk.globals.get(definition or symbol)) is None:
        first = walk.declare(result, "global", on_top=True).root
        assert first is not None
        data = definition and definition.attributes.get("initial_value")
        first.symbol, first.data = symbol, data if isinstance(data, Dense) else None
        first.alignment = _alignment(definition and definition.attributes.get("alignment"))
        walk.globals[definition or symbol] = first
    view = stated_view(result, walk.top)
    view.buffer = first.first
    view.root = first if first.value is result else replace(first, value=result, line=result.line)
    walk.set(result, view)
