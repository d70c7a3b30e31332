"""A dump's cases, packed for the script: an index, each case's numbers in every iteration, and a report's forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.strided.cases import Cases, cases_of
from pimviz.analysis.strided.cells import geometry_of
from pimviz.analysis.strided.subjects import Subject, names_of, reach, used_subject
from pimviz.analysis.strided.words import SLOTS
from pimviz.core.ir import Dump
from pimviz.core.memory import NONE, View
from pimviz.core.memory.numbers import Number, Unknown, distinct_codes, simplest
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.view_uses import ViewUse
from pimviz.explorer.expression import Expression, call, given
from pimviz.explorer.screens.strided.forms import Form, form_of, is_drawn
from pimviz.explorer.wire import Differences

PAGE = 500
_LONGEST_LIST = 32
_RULES = (
    "non-contiguous-operand",
    "out-of-bounds",
    "offset-view",
    "overlapping-operands",
    "unresolved-address",
    "shape-mismatch",
)
_MOST_FORMS_OF_A_CASE = 256
_FORM_COST = 500_000
"""A form takes as long to make as this many of its elements do."""


@dataclass(frozen=True)
class Index:
    """A faulty case has more `interest`, and opens on the iteration `start`, where its fault first shows."""

    cases: pd.DataFrame
    findings: pd.DataFrame | None


def index_of(dump: Dump, findings: pd.DataFrame | None) -> Index:
    cases = cases_of(dump)
    faulty, start = np.zeros(len(cases.uses), bool), np.zeros(len(cases.uses), np.int64)
    if findings is not None:
        findings = findings.loc[
            findings["rule"].isin(_RULES), ["rule", "severity", "line", "operand", "core", "step", "message"]
        ]
        errors = findings[findings["severity"] == "error"].dropna(subset="line").fillna({"operand": NONE})
        own = (
            cases.table[["line", "position"]]
            .reset_index()
            .merge(errors.astype({"line": int, "operand": int}), on="line")
        )
        for each in own[(own["position"] == own["operand"]) | (own["operand"] == NONE)].to_dict("records"):
            faulty[each["index"]] = True
            if not pd.isna(each["step"]) and not pd.isna(each["core"]):
                start[each["index"]] = cases.iteration_at(each["index"], each["core"], each["step"]) or 0
    table = cases.table.drop(columns="site").assign(
        faulty=faulty, start=start, interest=cases.table["interest"] + 8 * faulty
    )
    return Index(table, findings)


def page(dump: Dump, number: int) -> dict[str, Any]:
    cases = cases_of(dump)
    scopes: dict[Scope, int] = {}
    entries = [
        _entry(cases, case) | {"scope": scopes.setdefault(cases.uses[case].scope, len(scopes))}
        for case in range(number * PAGE, min((number + 1) * PAGE, len(cases.uses)))
    ]
    counters = [[{"name": value.name, "values": _sent(at)} for value, at in scope.counters()] for scope in scopes]
    return {"entries": entries, "scopes": counters}


def _entry(cases: Cases, case: int) -> dict[str, Any]:
    use = cases.uses[case]
    view, chain = use.view.lifted(use.scope), [link.lifted(use.scope) for link in use.view.chain()]
    cores, steps = cases.places(case)
    return {
        "names": names_of(use),
        "count": use.scope.count,
        "cores": _sent(cores),
        "steps": _column(steps),
        "bytes": _sent(view.byte_offset if view.element.bytes else view.offset),
        "unit": view.element.bytes or 1,
        "chain": [_link(link) for at, link in enumerate(chain) if at == 0 or _differs(link, chain[at - 1], chain[-1])],
    }


def _differs(view: View, source: View, last: View) -> bool:
    """Whether a link of a chain is worth showing. The result of an op with a destination is that destination."""
    return view is last or view.window is not None or view.element != source.element or view.layout() != source.layout()


def _link(view: View) -> dict[str, Any]:
    link = {"name": view.value.name, "line": view.value.line, "shape": _all_sent(view.shape)}
    if view.window is None:
        return link
    return link | {"offsets": _all_sent(view.window.offsets), "steps": _all_sent(view.window.steps)}


def _column(numbers: np.ndarray) -> Differences | list[int] | None:
    """A short list is cheaper to send than an array."""
    return Differences(numbers) if len(numbers) > _LONGEST_LIST else numbers.tolist() or None


def _sent(number: Number) -> Any:
    number = simplest(number)
    return _column(number) if isinstance(number, np.ndarray) else None if isinstance(number, Unknown) else number


def _all_sent(numbers: Sequence[Number] | None) -> list[Any] | None:
    return None if numbers is None else [_sent(number) for number in numbers]


def held_forms(dump: Dump, index: Index, most: int) -> dict[str, Any]:
    """Up to `most` small forms, those of faults first; and for each case, its form in each iteration, or -1."""
    uses, numbers = cases_of(dump).uses, dict[Subject, int]()
    forms: list[Expression[Form]] = []
    chosen: list[Any] = [NONE] * len(uses)
    left, found = most * _FORM_COST, index.findings
    overlaps = None if found is None else set(found.loc[found["rule"] == "overlapping-operands", "line"])
    for case in np.argsort(-index.cases["interest"].to_numpy(), kind="stable").tolist():
        use = uses[case]
        may_overlap = _shares_buffer(use) and (overlaps is None or use.line in overlaps)
        is_odd, codes = _kinds_of_iteration(use, may_overlap)
        firsts = np.unique(codes, return_index=True)[1] if len(codes) > 1 else np.zeros(1, np.int64)
        own = np.full(len(firsts), NONE)
        for code, iteration in enumerate(firsts[:_MOST_FORMS_OF_A_CASE].tolist()):
            subject = used_subject(use, iteration, may_overlap)
            key = (
                subject
                if is_odd[iteration]
                else replace(subject, offset=subject.offset and 1, extent=-1 - subject.extent)
            )
            if key not in numbers and left > 0:
                numbers[key] = len(forms)
                forms.append(call(form_of, given(subject, repr(subject), str), given(SLOTS, "slots", str)))
                left -= _FORM_COST + (
                    geometry_of(subject).size + geometry_of(subject).buffer_size // 8 if is_drawn(subject) else 0
                )
            own[code] = numbers.get(key, NONE)
        chosen[case] = _sent(own[codes])
    return {"forms": forms, "chosen": chosen}


def _shares_buffer(use: ViewUse) -> bool:
    return any(
        other.view is not use.view and other.view.root is use.view.root for other in (use.at.operands if use.at else ())
    )


def _kinds_of_iteration(use: ViewUse, may_overlap: bool) -> tuple[np.ndarray, np.ndarray]:
    """Whether each iteration's form depends on its very offset, as a fault's does; and a code for each distinct form.

    Where nothing differs between the iterations, the first stands for all.
    """
    view, root, ends = use.view.lifted(use.scope), use.view.root, reach(use)
    unit, start = view.element.bytes or 1, view.byte_offset if view.element.bytes else view.offset
    size = use.scope.lift(root.bytes, root.scope) if root and root.scope.depth <= view.scope.depth else None
    is_odd: Any = may_overlap or (type(view.outside) is not Unknown and view.outside != 0)
    if ends is not None:
        is_odd = is_odd | (ends[0] < 0) | (isinstance(size, int | np.ndarray) and ends[1] * unit > size)
    numbers: list[Any] = [
        *(view.shape or ()),
        *view.strides,
        size,
        *((use.operand.skip, use.operand.size) if use.operand else ()),
    ]
    numbers += [start % unit, start // unit == 0] if isinstance(start, np.ndarray) else []
    numbers += [is_odd * np.arange(1, use.scope.count + 1)] if use.scope.count > 1 and np.any(is_odd) else []
    codes = distinct_codes(numbers) if use.scope.count > 1 else np.zeros(1, np.int64)
    return np.broadcast_to(
        is_odd if use.scope.count else False, len(codes) if np.ndim(is_odd) == 0 else max(use.scope.count, 1)
    ), codes
