"""Source, for a program: every instruction, with its addresses resolved. `web/source/program.js` unpacks them.

A column holds only the entries of the ops that have that field or operand, so most of a program is its op codes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pimviz.core.isa import Program
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, OP_NAMES, UNIT_NAMES, UNIT_OF, Op, uses_field
from pimviz.core.isa.resolver.operands import HAS_OPERAND, IS_GLOBAL
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.source.view import findings
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.support.errors import PimvizError


def _program(session: Session) -> Program:
    if session.workspace.program is None:
        raise PimvizError("the trace does not hold its program")
    return session.workspace.program


@query("source.program")
def instructions(session: Session) -> dict[str, Any]:
    program = _program(session)
    code = program._code
    columns = {name: code[name] for name in FIELD_RANGES} | {"rs2": code["rs2"] | code["unread_rs2"]}
    return {
        "file": program.path and program.path.name,
        "cores": program.core_ids.tolist(),
        "starts": program._starts,
        "kinds": [{"name": OP_NAMES[op], "unit": UNIT_NAMES[UNIT_OF[op]], "fields": FIELDS_OF[op]} for op in Op],
        "op": np.ascontiguousarray(code["op"]),
        "fields": {name: column[uses_field(name)[code["op"]]] for name, column in columns.items()},
    }


@query("source.addresses")
def operands(session: Session) -> dict[str, Any]:
    """The operand that is written, and the two that are read."""
    found = addresses(_program(session), session.workspace.chip)
    columns = []
    for operand, has in enumerate(HAS_OPERAND.T):
        given = has[found.ops]
        entries = {name: getattr(found, name)[given, operand] for name in ("address", "bytes", "quality")}
        columns.append({"has": has, "global": IS_GLOBAL[:, operand], **entries})
    columns[1]["stride"] = found.stride[HAS_OPERAND[found.ops, 1]]
    return {"operands": columns}


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    yield instructions, {}
    yield operands, {}
    yield findings, {"stage": PROGRAM}


def _applies(session: Session, stage: Stage) -> bool:
    return stage.kind == "program" and session.workspace._has_program


SCREEN = Screen("source", "screens/source_program/source-program.js", _applies, _embedded)
