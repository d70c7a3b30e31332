"""The op table in force: the built-in rows, under those that users added."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pimviz.core.dialects import linalg, pim, tiled, upstream
from pimviz.core.dialects.cores import Cores
from pimviz.core.dialects.own_rows import Fields, make_row
from pimviz.core.dialects.rows import OpRow
from pimviz.core.ir import CORE_FINDER, Op, Section
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath, read_json

OPS_VARIABLE = "PIMVIZ_OPS"
"""The environment variable that names an ops file."""

OPS_VERSIONS = (1, 2)
"""Version 2 adds `space`, `null` for an attribute, and the parameters of allocations, tiles and descriptors."""

_BUILT_IN = {row.name: row for row in [*upstream.ROWS, *linalg.ROWS, *pim.ROWS, *tiled.ROWS]}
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


def _written_core_ids(section: Section) -> dict[Op, int]:
    return Cores(section, table()).written_ids()


def _put_in_force(rows: Mapping[str, OpRow]) -> None:
    _state.rows = rows
    CORE_FINDER.find = partial(_written_core_ids)  # A new object, so that what was cached by the old one is dropped.


def register_op(
    name: str,
    *,
    like: str | None = None,
    operands: Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    attributes: Mapping[str, str | None] | None = None,
    compute: Callable[..., Any] | None = None,
    instruction: str | None = None,
    unit: str | None = None,
    space: str | None = None,
) -> None:
    """Add an op to the table, or correct one. Every analysis follows from then on, also of dumps already read.

    The row starts as a copy of the op that it is `like`, or of its own old row, or else as a new compute op.
    `operands` names the operands in the order written, and `attributes` maps a parameter, such as "size", to the
    attribute that holds it, or to `None` if the op has none. A parameter that is named among the operands is taken
    from there instead. `roles` maps an operand to "read", "write", "update" or "none". `compute` gives the
    destination's values from numpy arrays. `space` names the memory that an allocation lies in.
    """
    row = make_row(table(), name, Fields(like, operands, roles, attributes, compute, instruction, unit, space))
    _put_in_force({**_state.rows, name: row})


def register_ops_file(path: StrPath) -> None:
    """Register the rows of a JSON file: all of them or, after an error, none."""
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("ops"), dict):
        raise PimvizError('is not an ops file, which is {"version": 2, "ops": {"dialect.op": {…}}}', path)
    if content.get("version", 1) not in OPS_VERSIONS:
        raise PimvizError(f"has version {quote(content['version'])}; it must be the number 1 or 2", path)
    rows = dict(_state.rows)
    for name, fields in content["ops"].items():
        if not isinstance(fields, dict) or not set(fields) <= set(_FILE_KEYS):
            raise PimvizError(f"a row is an object with keys from {', '.join(_FILE_KEYS)}", path, place=quote(name))
        try:
            rows[name] = make_row(rows, name, Fields(**fields))
        except PimvizError as error:
            raise PimvizError(error.cause, path, place=error.place) from None
    _put_in_force(rows)


_put_in_force(_BUILT_IN)
