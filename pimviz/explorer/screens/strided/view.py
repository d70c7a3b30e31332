"""Strided view: which bytes does this op touch?

The page gets each view's numbers for every iteration, and works out the elements itself.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.dialects import Kind
from pimviz.core.ir.types import MemRefType
from pimviz.core.memory import HOST, NONE, Unrolled, unroll
from pimviz.core.memory.numbers import Number, Unknown, constant, simplest
from pimviz.core.memory.records import View
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.typed import typed_view
from pimviz.core.memory.view_uses import ViewUse, view_uses
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.wire import Differences
from pimviz.support.errors import PimvizError

Column = Differences | list[int]

_PAGE = 500
_LONGEST_LIST = 32
_RULES = ("non-contiguous-operand", "out-of-bounds", "offset-view", "overlapping-operands", "unresolved-address")
_INDEX = ["line", "value", "value_line", "core", "op", "position", "role", "buffer", "runs", "interest"]


def _uses(session: Session, stage: str) -> list[ViewUse]:
    return session.once(("view uses", stage), lambda: view_uses(unroll(session.dump(stage))))


@query("strided.index")
def index(session: Session, stage: str) -> dict[str, Any]:
    """A row for each case: enough to find the one that a selection means."""
    dump = session.dump(stage)
    core_ids = dump._core_ids()
    rows = []
    for use in _uses(session, stage):
        view, operand = use.view, use.operand
        owner = use.at.op if use.at else view.value.owner
        core = next((core_ids[op] for op in [owner, *owner.ancestors()] if op in core_ids), HOST) if owner else HOST
        role = (operand.position, "writes" if operand.writes else "reads") if operand else (NONE, "")
        place = (use.line, use.name, (operand or view).value.line, core, use.at.op.name if use.at else "")
        rows.append((*place, *role, view.root.first if view.root else NONE, view.layout().runs or 0, use.interest()))
    if not rows:
        raise PimvizError("no memref of this stage could be followed", dump.path)
    cases = pd.DataFrame(rows, columns=_INDEX).astype(dict.fromkeys(["value", "op", "role"], "category"))
    findings = session.findings(stage)
    findings = findings.loc[findings["rule"].isin(_RULES), ["rule", "severity", "line", "operand", "message"]]
    errors = findings[findings["severity"] == "error"].dropna(subset=["line", "operand"])
    faults = pd.MultiIndex.from_frame(errors[["line", "operand"]].astype(int))
    cases["faulty"] = pd.MultiIndex.from_frame(cases[["line", "position"]]).isin(faults)
    cases["interest"] += 8 * cases["faulty"]
    return {"file": dump.path.name if dump.path else stage, "page": _PAGE, "cases": cases, "findings": findings}


@query("strided.cases")
def cases(session: Session, stage: str, page: int) -> dict[str, Any]:
    steps, starts = session.once(("steps by site", stage), lambda: _steps_by_site(unroll(session.dump(stage))))
    scopes: dict[Scope, int] = {}
    entries = []
    for use in _uses(session, stage)[page * _PAGE : (page + 1) * _PAGE]:
        entry = _entry(use) | {"scope": scopes.setdefault(use.scope, len(scopes))}
        if use.site is not None:
            numbers = steps[starts[use.site] : starts[use.site + 1]]
            entry["steps"] = _column(numbers)
        entries.append(entry)
    counters = [[{"name": value.name, "values": _sent(at)} for value, at in scope.counters()] for scope in scopes]
    return {"entries": entries, "scopes": counters}


def _steps_by_site(unrolled: Unrolled) -> tuple[np.ndarray, np.ndarray]:
    """Every step's number, by site and then by iteration; and where each site's begin."""
    steps = unrolled.steps
    order = np.lexsort((steps.iteration, steps.site))
    return steps.step[order], np.searchsorted(steps.site[order], np.arange(len(unrolled.sites) + 1))


def _entry(use: ViewUse) -> dict[str, Any]:
    scope, operand = use.scope, use.operand
    view = use.view.lifted(scope)
    chain = [link.lifted(scope) for link in use.view.chain()]
    root = view.root
    return {
        "value": use.name,
        "type": str((operand or view).value.type),
        "count": scope.count,
        "core": _sent(use.at.core) if use.at else HOST,
        "op": use.at and use.at.op.name,
        "onChip": use.on_chip,
        "indexed": bool(use.at and use.at.row and use.at.row.kind is Kind.INDEXED),
        "writes": bool(operand and operand.writes),
        "skip": _sent(operand.skip) if operand else 0,
        "bytes": _sent(operand.size) if operand else None,
        "start": _sent(view.byte_offset if view.element.bytes else view.offset),
        "shape": _all_sent(view.shape),
        "strides": _all_sent(view.strides),
        "element": str(view.element),
        "elementBytes": view.element.bytes,
        "chain": [_link(link) for at, link in enumerate(chain) if at == 0 or _differs(link, chain[at - 1], chain[-1])],
        "buffer": {
            "name": root.value.name if root else "its buffer",
            "shape": root.type.shape if root and root.type.layout is None else None,
            "bytes": constant(root.bytes) if root else None,
            "elementBytes": root and root.type.element.bytes,
            "space": root and root.space,
        },
    }


def _differs(view: View, source: View, last: View) -> bool:
    """Whether a link of a chain is worth showing. The result of an op with a destination is that destination."""
    moved = view.window is not None or view.element != source.element or view.layout() != source.layout()
    return view is last or moved


def _link(view: View) -> dict[str, Any]:
    link = {"name": view.value.name, "line": view.value.line, "shape": _all_sent(view.shape)}
    if view.window is None:
        return link
    return link | {"offsets": _all_sent(view.window.offsets), "steps": _all_sent(view.window.steps)}


def _column(numbers: np.ndarray) -> Column | None:
    """A short list is cheaper to send than an array."""
    return Differences(numbers) if len(numbers) > _LONGEST_LIST else numbers.tolist() or None


def _sent(number: Number) -> int | Column | None:
    number = None if number is None else simplest(number)
    if isinstance(number, np.ndarray):
        return _column(number)
    return None if isinstance(number, Unknown) else number


def _all_sent(numbers: Sequence[Number] | None) -> list[int | Column | None] | None:
    return None if numbers is None else [_sent(number) for number in numbers]


@query("strided.typed")
def typed(session: Session, text: str) -> dict[str, Any]:
    """A case from text. It is drawn as the operand of a vector op would be read."""
    try:
        buffer_shape, offset, layout = typed_view(text)
    except PimvizError as error:
        return {"problem": str(error)}
    each = layout.element.bytes
    buffer = {"name": "the buffer", "shape": buffer_shape, "bytes": None, "elementBytes": each}
    view = {"start": offset * (each or 1), "shape": layout.shape, "strides": layout.strides, "skip": 0, "bytes": None}
    element = {"element": str(layout.element), "elementBytes": each}
    use = {"value": "The view", "op": "The chip", "onChip": True, "typed": True}
    return {"entry": {**use, "buffer": buffer, **view, **element}}


def has_memrefs(session: Session, stage: Stage) -> bool:
    if stage.name is None or stage.kind != "dump":
        return False
    values = session.dump(stage.name)._all_values()
    return session.once(("memrefs", stage), lambda: any(isinstance(value.type, MemRefType) for value in values))


def _applies(session: Session, stage: Stage) -> bool:
    return has_memrefs(session, stage) or (stage.kind == "none" and "typed" in session.selection)


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    if "typed" in session.selection:
        yield typed, {"text": session.selection["typed"]}
    if stage.name is not None:
        yield index, {"stage": stage.name}
        try:
            count = len(_uses(session, stage.name))
        except PimvizError:  # The index's answer holds the error.
            return
        yield from ((cases, {"stage": stage.name, "page": page}) for page in range(-(-count // _PAGE)))


SCREEN = Screen("strided", "screens/strided/strided.js", _applies, _embedded)
