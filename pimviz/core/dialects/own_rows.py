"""From what a user says of an op to its row of the table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pimviz.core.dialects.rows import MANY, OTHER_PARAMETERS, PARAMETERS, ROLES, UNITS, Kind, OpRow
from pimviz.support.errors import PimvizError, quote

_ANY_OPERANDS = (Kind.CORE, Kind.TILE, Kind.ALLOCATE, Kind.SILENT)
_OWN_OPERANDS = (Kind.COMPUTE, Kind.COPY, Kind.SEND, Kind.RECEIVE, *_ANY_OPERANDS)
_PARAMETERS = (*PARAMETERS, *OTHER_PARAMETERS)

Needs = Iterator[tuple[object, str]]
"""What must hold, each with the cause to give if it does not. A need may count on those before it."""


class Fields(NamedTuple):
    """The arguments of `register_op`, not yet checked."""

    like: str | None = None
    operands: Sequence[str] | None = None
    roles: Mapping[str, str] | None = None
    attributes: Mapping[str, str | None] | None = None
    compute: Callable[..., Any] | None = None
    instruction: str | None = None
    unit: str | None = None
    space: str | None = None


def make_row(rows: Mapping[str, OpRow], name: str, given: Fields) -> OpRow:
    """The row of the op `name`, on top of the table `rows`. Raises `PimvizError` for fields that do not fit."""
    _require(name, _needs_of_fields(rows, name, given))
    base = rows.get(given.like or name) or OpRow(name, Kind.COMPUTE, name, unit="vector")
    row = _amended(base, name, given)
    _require(name, _needs_of_row(row, base, given))
    if row.kind is Kind.COMPUTE and (given.compute or not base.compute):
        return replace(row, sources=tuple(each for each in row.names if row.directions[each][0]))
    for operand in base.names if row.kind not in _ANY_OPERANDS else ():
        cause = f"an op like {base.meaning} needs an operand named {operand!r}, not just {', '.join(row.operands)}"
        _require(name, [(operand in row.names or base.role(operand) == "none", cause)])
    return row


def _require(name: str, needs: Iterable[tuple[object, str]]) -> None:
    for holds, cause in needs:
        if not holds:
            raise PimvizError(cause, place=f"op {quote(name)}")


def _all_text(items: Iterable[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def _needs_of_fields(rows: Mapping[str, OpRow], name: str, given: Fields) -> Needs:
    like, operands = given.like, given.operands
    yield isinstance(name, str) and "." in name, "an op's name has its dialect, as in 'pim.vvadd'"
    yield like is None or (isinstance(like, str) and like in rows), f"`like` names no op in the table: {quote(like)}"
    is_list = isinstance(operands, list | tuple) and _all_text(operands)
    yield operands is None or is_list, "`operands` is a list of names"
    for key, names in (("roles", given.roles), ("attributes", given.attributes)):
        yield names is None or isinstance(names, Mapping), f"`{key}` maps names to text"
        yield _all_text(each for each in (names or {}).values() if each is not None), f"`{key}` maps names to text"
    for parameter in given.attributes or ():
        yield parameter in _PARAMETERS, f"`attributes` has keys from {', '.join(_PARAMETERS)}, not {quote(parameter)}"
    yield isinstance(given.space, str | None), "`space` is a name, such as 'wram'"
    yield given.compute is None or callable(given.compute), "`compute` is a function"
    yield isinstance(given.instruction, str | None), "`instruction` is a name, such as 'vvadd'"
    yield given.unit in (None, *UNITS), f"`unit` is one of {', '.join(UNITS)}"
    yield like or name in rows or operands is not None, "a new op needs `like` or `operands`"


def _amended(base: OpRow, name: str, given: Fields) -> OpRow:
    row = replace(base, name=name, operands=base.operands if given.operands is None else tuple(given.operands))
    kept = {key: held for key, held in base.attributes.items() if key not in row.names}
    if "weight" in row.names:
        kept.pop("weight_index", None)
    return replace(
        row,
        roles={**{key: role for key, role in base.roles.items() if key in row.names}, **(given.roles or {})},
        attributes={key: held for key, held in {**kept, **(given.attributes or {})}.items() if held is not None},
        compute=given.compute or base.compute,
        # The old instruction would compute something else.
        fits=None if given.compute else base.fits,
        instruction=given.instruction or (None if given.compute else base.instruction),
        unit=given.unit or base.unit,
        space=given.space or base.space,
    )


def _needs_of_row(row: OpRow, base: OpRow, given: Fields) -> Needs:
    listed = ", ".join(row.operands)
    yield given.operands is None or base.kind in _OWN_OPERANDS, f"an op like {base.meaning} keeps that op's operands"
    yield given.compute is None or base.kind is Kind.COMPUTE, f"an op like {base.meaning} has no `compute`"
    yield given.space is None or base.kind is Kind.ALLOCATE, f"an op like {base.meaning} allocates in no `space`"
    yield len(set(row.names)) == len(row.names), f"two operands have one name: {listed}"
    yield sum(operand.endswith(MANY) for operand in row.operands) <= 1, f"only one operand may end in {MANY!r}"
    for operand, role in row.roles.items():
        yield operand in row.names, f"`roles` names {quote(operand)}, but the operands are {listed}"
        yield role in ROLES, f"a role is one of {', '.join(ROLES)}, not {quote(role)}"
    for attribute in row.attributes.values():
        yield attribute.split() == [attribute], f"{quote(attribute)} is not the name of an attribute"
