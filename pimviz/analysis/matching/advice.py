"""What would remove a difference between a description and a candidate, where that can be told."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pimviz.analysis.matching import nests
from pimviz.analysis.matching.forms import Form
from pimviz.core.dialects import table
from pimviz.core.ir import Op, Value
from pimviz.support.units import plural

_COMMUTATIVE = re.compile(r"arith\.(add|mul|max|min|and|or|xor)\w+")
_CASTS = {"extf", "truncf", "extsi", "extui", "trunci", "sitofp", "uitofp", "fptosi", "fptoui"}


def for_extent(wanted: Form, found: Form, exchanged: bool, is_root: bool) -> str:
    """`exchanged` says that the loop just inside has the trips that this one should, and the other way round."""
    if exchanged:
        return "interchange this loop with the one inside it"
    if wanted.terms:
        return "give the loop a trip count that does not change inside the nest"
    size = wanted.constant
    if found.terms or size < 1:
        return f"make the trip count the constant {size}: pad the data, or peel the last tile"
    if found.constant < size:
        return f"pad this loop from {found.constant} to {size} trips"
    fix = f"tile this loop by {size}"
    if not is_root:
        fix += ", and move the loop over the tiles outside the nest"
    rest = found.constant % size
    return f"{fix}; peel or pad the last {plural(rest, 'trip')}" if rest else fix


def for_operands(wanted: Op, found: Op) -> str | None:
    """Swapping, where the op allows it and the operands then come from the right ops."""
    ours, theirs = [origin(value) for value in wanted.operands], [origin(value) for value in found.operands]
    if _COMMUTATIVE.fullmatch(found.name) and ours != theirs and ours == theirs[::-1]:
        return f"swap the operands of {found.name} at line {found.line}"
    return None


def origin(value: Value) -> tuple[str, int]:
    """The name of the op that gives a value; and for a load, the rank of its buffer, up to that of a matrix."""
    if not value.op:
        return "argument", 0
    access = nests.access(value.op)
    rank = len(getattr(access.buffer.type, "shape", None) or ()) if access else 0
    return nests.common_name(value.op), min(rank, 2)


def for_statements(wanted: Sequence[Op], found: Sequence[Op]) -> str | None:
    if ready := next((op for op in found if op.name in table() and table()[op.name].on_chip), None):
        return f"none is needed: {ready.name} at line {ready.line} already runs on the chip"
    sorts = [nests.sort_of(op) for op in wanted]
    if len(found) < len(wanted):
        return None
    pairs = enumerate(found)
    extra = next(op for place, op in pairs if place >= len(sorts) or nests.sort_of(op) != sorts[place])
    return f"move the {extra.name} at line {extra.line} into a loop of its own"


def for_indices(wanted: Sequence[Form], found: Sequence[Form], buffer: str) -> str | None:
    """Both are the parts of the indices that vary, in the candidate's terms."""
    if len(wanted) > 1 and list(wanted) == list(found[: -len(wanted) - 1 : -1]):
        return f"transpose {buffer}"
    for ours, theirs in zip(reversed(wanted), reversed(found), strict=False):
        if ours != theirs and ours.terms.keys() == theirs.terms.keys():
            return f"read {buffer} through a view with that stride, or pack it first"
    if any(form.terms for form in found[: len(found) - len(wanted)]):
        return f"a leading index of {buffer} changes inside the nest: move the loop that changes it outside"
    return None


def for_op(wanted: Op, found: Op) -> str | None:
    if found.name.partition(".")[2] in _CASTS:
        return f"do the {found.name} outside the nest"
    return (
        "negate the right operand outside the nest, and add"
        if wanted.name.replace("add", "sub") == found.name
        else None
    )
