"""The op table in force: the built-in rows, under those that users added."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pimviz.core.dialects import pim, upstream
from pimviz.core.dialects.own_rows import Fields, make_row
from pimviz.core.dialects.rows import Kind, OpRow
from pimviz.core.ir import CORE_OPS, Op
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath, read_json

OPS_VARIABLE = "PIMVIZ_OPS"
"""The environment variable that names an ops file."""

OPS_VERSION = 1

_BUILT_IN = {row.name: row for row in [*upstream.ROWS, *pim.ROWS]}
_FILE_KEYS = [key for key in Fields._fields if key != "compute"]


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
    row = make_row(table(), name, Fields(like, operands, roles, attributes, compute, instruction, unit))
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
            rows[name] = make_row(rows, name, Fields(**fields))
        except PimvizError as error:
            raise PimvizError(error.cause, path, place=error.place) from None
    _put_in_force(rows)
