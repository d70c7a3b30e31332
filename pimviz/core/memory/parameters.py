"""What a row takes from an op's operands and attributes. Where one is missing, that is written down."""

from __future__ import annotations

from typing import Any

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.dialects.advice import renamings, spelled
from pimviz.core.ir import Op
from pimviz.core.memory.integers import wrap
from pimviz.core.memory.numbers import Number, Unknown
from pimviz.core.memory.records import NotUnderstood
from pimviz.core.memory.walk import Walk
from pimviz.support.units import plural

_ASSUMED = {"dest_offset": "0", "source_offset": "0", "size": "all of its operand"}
"""What is taken for a parameter that an op does not have at all."""


def operand_names(op: Op, row: OpRow) -> tuple[str, ...]:
    names = row.names_for(len(op.operands))
    if names is None:
        has = f"it has {plural(len(op.operands), 'operand')}, and its row has {', '.join(row.operands) or 'none'}"
        listed = [*row.names, *[f"other{at}" for at in range(len(op.operands) - len(row.names))]]
        mend = spelled(op.name, {"operands": listed})
        raise NotUnderstood(f"{has}. Name them, in their order, in an ops file: {mend}")
    return names


def _lacking(op: Op, row: OpRow, key: str) -> str | None:
    """The cause and its remedy, if the op seems to have a parameter under another name."""
    renamed = renamings(op, row)
    if key not in renamed:
        return None
    mend = spelled(op.name, {"attributes": renamed})
    return (
        f"it has no {row.attributes[key]}, but it has {renamed[key]}. If those are the same, add to an ops file: {mend}"
    )


def parameter(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], key: str, absent: Any = None) -> Number:
    """An integer that the row takes from an operand or an attribute, or else `absent`.

    It is not known if the op lacks the attribute and has another that may be meant.
    """
    if key in names:
        return walk.number(op.operands[names.index(key)])
    if (name := row.attributes.get(key)) is None:
        return absent
    if (number := op.attributes.get(name)) is not None:
        if not isinstance(number, int):
            raise NotUnderstood(f"its {name} is not an integer")
        return wrap(number)
    if walk.keeps_steps and row.kind is not Kind.COMPUTE and (cause := _lacking(op, row, key)):
        walk.gap(op, "malformed", f"{op.name} is not understood: {cause}")
        return Unknown()
    if key in _ASSUMED:
        mend = spelled(op.name, {"attributes": {each: None for each in _ASSUMED if _is_absent(op, row, each)}})
        taken = f"{op.name} has no {name}, which is taken to be {_ASSUMED[key]}"
        walk.gap(op, "assumed", f"{taken}. If it never has one, say so in an ops file: {mend}")
    return absent


def _is_absent(op: Op, row: OpRow, key: str) -> bool:
    return key in row.attributes and row.attributes[key] not in op.attributes


def needed(walk: Walk, op: Op, row: OpRow, names: tuple[str, ...], key: str) -> Number:
    """A parameter without which the op means nothing."""
    number = parameter(walk, op, row, names, key)
    if number is None:
        mend = spelled(op.name, {"attributes": {key: "NAME"}})
        cause = f"it has no {row.attributes.get(key, key)}. Name the attribute that holds it in an ops file: {mend}"
        raise NotUnderstood(_lacking(op, row, key) or cause)
    return number
