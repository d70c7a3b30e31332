"""The row of an ops file that would mend an op that is not understood. It is a guess, for a user to confirm."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping
from typing import Any

from pimviz.core.dialects.rows import Kind, OpRow
from pimviz.core.ir import MemRefType, Op

_CHANNEL_WORDS = {"recv": "pim.receive", "receive": "pim.receive", "send": "pim.send"}
_LIKENESS = 0.7
_NEVER_PARAMETERS = ("id", "alignment")


def spelled(name: str, fields: Mapping[str, Any]) -> str:
    """A row as it stands under "ops" in an ops file."""
    return json.dumps({name: fields})


def stray_integers(op: Op, row: OpRow | None) -> list[str]:
    """The op's integer attributes of which its row says nothing."""
    known = row.attributes.values() if row else ()
    return [
        name
        for name, value in op.attributes.items()
        if isinstance(value, int) and type(value) is not bool and name not in known
    ]


def renamings(op: Op, row: OpRow) -> dict[str, str]:
    """For the parameters whose attributes the op lacks, the stray attributes that are most like them."""
    lacking = [key for key, name in row.attributes.items() if name not in op.attributes and key != "alignment"]
    strays = [name for name in stray_integers(op, row) if row.kind is Kind.CORE or name not in _NEVER_PARAMETERS]

    def likeness(pair: tuple[str, str]) -> float:
        key, stray = pair
        return max(difflib.SequenceMatcher(None, a.lower(), stray.lower()).ratio() for a in (key, row.attributes[key]))

    found: dict[str, str] = {}
    for key, stray in sorted([(key, stray) for key in lacking for stray in strays], key=likeness, reverse=True):
        # The built-in allocations and descriptors may well lack a parameter, and have many other integers.
        optional = row.name == row.meaning and row.kind in (Kind.ALLOCATE, Kind.TRANSFER)
        if key not in found and stray not in found.values() and not (optional and likeness((key, stray)) < _LIKENESS):
            found[key] = stray
    return found


def _most_alike(op: Op, rows: Mapping[str, OpRow]) -> OpRow | None:
    short = op.name.rpartition(".")[2]
    fitting = {
        name.rpartition(".")[2]: row
        for name, row in rows.items()
        if row.on_chip and row.names_for(len(op.operands)) is not None
    }
    fitting |= {word: rows[name] for word, name in _CHANNEL_WORDS.items() if len(op.operands) == 1}
    return next((fitting[name] for name in difflib.get_close_matches(short, fitting, 1, _LIKENESS)), None)


def _like(op: Op, row: OpRow) -> dict[str, Any]:
    renamed = renamings(op, row)
    return {"like": row.name, **({"attributes": renamed} if renamed else {})}


def suggested_row(op: Op, rows: Mapping[str, OpRow]) -> str:
    """For an op that is not in the table."""
    memrefs = [at for at, value in enumerate(op.operands) if type(value.type) is MemRefType]
    fields: dict[str, Any]
    if op.regions:
        holds_chip_op = any(inner.name in rows and rows[inner.name].on_chip for inner in op.walk())
        in_core = any(outer.name in rows and rows[outer.name].kind is Kind.CORE for outer in op.ancestors())
        fields = _like(op, rows["pim.core"]) if holds_chip_op and not in_core else {"like": "scf.execute_region"}
    elif not memrefs:
        fields = {"like": "memref.alloc" if any(type(each.type) is MemRefType for each in op.results) else "pim.halt"}
    elif (alike := _most_alike(op, rows)) is not None:
        fields = _like(op, alike)
    else:
        fields = {"operands": ["dest" if at == memrefs[-1] else f"in{at}" for at in range(len(op.operands))]}
    return spelled(op.name, fields)
