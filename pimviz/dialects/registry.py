"""The op table in force: the built-in rows, under those that users added."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pimviz.dialects import pim, upstream
from pimviz.dialects.rows import MANY, PARAMETERS, ROLES, Kind, OpRow
from pimviz.errors import PimvizError, quote
from pimviz.files import StrPath, read_json
from pimviz.ir import CORE_OPS, Op

OPS_VARIABLE = "PIMVIZ_OPS"
"""The environment variable that names an ops file."""

OPS_VERSION = 1

UNITS = ("crossbar", "vector", "load", "store", "copy", "send", "receive")

_BUILT_IN = {row.name: row for row in [*upstream.ROWS, *pim.ROWS]}
_FILE_KEYS = ("like", "operands", "roles", "attributes", "instruction", "unit")
_OWN_OPERANDS = (Kind.COMPUTE, Kind.COPY, Kind.SEND, Kind.RECEIVE, Kind.CORE, Kind.SILENT)


@dataclass
class _State:
    rows: Mapping[str, OpRow]
    ops_file: str = ""


_state = _State(_BUILT_IN)


def table() -> Mapping[str, OpRow]:
    """Op name → row. A change makes a new object, so a cache stays good while `table()` is the one that it saw."""
    if (path := os.environ.get(OPS_VARIABLE, "")) != _state.ops_file:
        if path:
            register_ops_file(path)
        _state.ops_file = path
    return _state.rows


def reset_ops() -> None:
    """Forget every row that was added or corrected."""
    _state.ops_file = ""
    _put_in_force(_BUILT_IN)


def _put_in_force(rows: Mapping[str, OpRow]) -> None:
    _state.rows = rows
    CORE_OPS.clear()
    CORE_OPS.update({name: partial(_written_core_id, row) for name, row in rows.items() if row.kind is Kind.CORE})


def _written_core_id(row: OpRow, op: Op) -> int | None:
    """A core's id as far as the text shows it: an attribute, or an operand that is a constant."""
    names = row.names_for(len(op.operands)) or ()
    if "core" in names:
        maker = op.operands[names.index("core")].op
        number = maker and maker.attributes.get("value")
    else:
        number = op.attributes.get(row.attributes.get("core", ""))
    return int(number) if isinstance(number, int) else None


def register_op(
    name: str,
    *,
    like: str | None = None,
    operands: Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    attributes: Mapping[str, str] | None = None,
    compute: Callable[..., Any] | None = None,
    instruction: str | None = None,
    unit: str | None = None,
) -> None:
    """Add an op to the table, or correct one. Every analysis follows from then on, also of dumps already read.

    The row starts as a copy of the op that it is `like`, or of its own old row, or else as a new compute op.
    `operands` names the operands in the order written, and `attributes` maps a parameter, such as "size", to the
    attribute that holds it. A parameter that is named among the operands is taken from there instead. `roles` maps
    an operand to "read", "write", "update" or "none". `compute` gives the destination's values from numpy arrays.
    """
    row = _make_row(table(), name, like, operands, roles, attributes, compute, instruction, unit)
    _put_in_force({**_state.rows, name: row})


def register_ops_file(path: StrPath) -> None:
    """Register the rows of a JSON file: all of them or, after an error, none."""
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("ops"), dict):
        raise PimvizError('is not an ops file, which is {"version": 1, "ops": {"dialect.op": {…}}}', path)
    if content.get("version", OPS_VERSION) != OPS_VERSION:
        raise PimvizError(f"has version {quote(content['version'])}; it must be the number {OPS_VERSION}", path)
    rows = dict(_state.rows)
    for name, fields in content["ops"].items():
        if not isinstance(fields, dict) or not set(fields) <= set(_FILE_KEYS):
            raise PimvizError(f"a row is an object with keys from {', '.join(_FILE_KEYS)}", path, place=quote(name))
        try:
            rows[name] = _make_row(rows, name, **fields)
        except PimvizError as error:
            raise PimvizError(error.cause, path, place=error.place) from None
    _put_in_force(rows)


def _make_row(
    rows: Mapping[str, OpRow],
    name: str,
    like: str | None = None,
    operands: Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    attributes: Mapping[str, str] | None = None,
    compute: Callable[..., Any] | None = None,
    instruction: str | None = None,
    unit: str | None = None,
) -> OpRow:
    def need(holds: object, cause: str) -> None:
        if not holds:
            raise PimvizError(cause, place=f"op {quote(name)}")

    def all_text(items: Any) -> bool:
        return all(isinstance(item, str) for item in items)

    need(isinstance(name, str) and "." in name, "an op's name has its dialect, as in 'pim.vvadd'")
    need(like is None or (isinstance(like, str) and like in rows), f"`like` names no op in the table: {quote(like)}")
    need(
        operands is None or (isinstance(operands, list | tuple) and all_text(operands)), "`operands` is a list of names"
    )
    for key, given in (("roles", roles), ("attributes", attributes)):
        need(given is None or (isinstance(given, Mapping) and all_text(given.values())), f"`{key}` maps names to text")
    need(compute is None or callable(compute), "`compute` is a function")
    need(instruction is None or isinstance(instruction, str), "`instruction` is a name, such as 'vvadd'")
    need(unit is None or unit in UNITS, f"`unit` is one of {', '.join(UNITS)}")
    need(like or name in rows or operands is not None, "a new op needs `like` or `operands`")

    base = rows.get(like or name) or OpRow(name, Kind.COMPUTE, name, unit="vector")
    need(operands is None or base.kind in _OWN_OPERANDS, f"an op like {base.meaning} keeps that op's operands")
    need(compute is None or base.kind is Kind.COMPUTE, f"an op like {base.meaning} has no `compute`")
    row = replace(base, name=name, operands=base.operands if operands is None else tuple(operands))
    kept = {key: held for key, held in base.attributes.items() if key not in row.names}
    if "weight" in row.names:
        kept.pop("weight_index", None)
    row = replace(
        row,
        roles={**{key: role for key, role in base.roles.items() if key in row.names}, **(roles or {})},
        attributes={**kept, **(attributes or {})},
        compute=compute or base.compute,
        # The old instruction would compute something else.
        instruction=instruction or (None if compute else base.instruction),
        unit=unit or base.unit,
    )
    listed = ", ".join(row.operands)
    need(len(set(row.names)) == len(row.names), f"two operands have one name: {listed}")
    need(sum(operand.endswith(MANY) for operand in row.operands) <= 1, f"only one operand may end in {MANY!r}")
    for operand, role in row.roles.items():
        need(operand in row.names, f"`roles` names {quote(operand)}, but the operands are {listed}")
        need(role in ROLES, f"a role is one of {', '.join(ROLES)}, not {quote(role)}")
    for parameter, attribute in row.attributes.items():
        need(attribute.split() == [attribute], f"{quote(attribute)} is not the name of an attribute")
        need(parameter in PARAMETERS, f"`attributes` has keys from {', '.join(PARAMETERS)}, not {quote(parameter)}")
    if row.kind is Kind.COMPUTE and (compute or not base.compute):
        return replace(row, sources=tuple(each for each in row.names if row.directions[each][0]))
    if row.kind not in (Kind.CORE, Kind.SILENT):
        for operand in (each for each in base.names if base.role(each) != "none"):
            need(
                operand in row.names, f"an op like {base.meaning} needs an operand named {operand!r}, not just {listed}"
            )
    return row
