"""A dump's cases, packed for the script: an index, each case's numbers in every iteration, and a report's forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.strided.cases import Cases, cases_of
from pimviz.analysis.strided.cells import geometry_of
from pimviz.analysis.strided.iterations import kinds_of_iteration, start_of
from pimviz.analysis.strided.subjects import Subject, names_of, used_subject
from pimviz.analysis.strided.words import SLOTS
from pimviz.core.ir import Dump
from pimviz.core.memory import HOST, NONE, View
from pimviz.core.memory.numbers import Number, Unknown, simplest
from pimviz.core.memory.scopes import Scope
from pimviz.explorer.expression import Expression
from pimviz.explorer.screens.strided.forms import Form, blank_form, is_drawn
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
    """A case with an `error` has more `interest`, and opens on the iteration `start`, where its fault first shows."""

    cases: pd.DataFrame
    findings: pd.DataFrame | None


def index_of(dump: Dump, findings: pd.DataFrame | None) -> Index:
    cases = cases_of(dump)
    table = cases.table.drop(columns="site")
    error, start = np.full(len(table), None), np.zeros(len(table), np.int64)
    if findings is not None:
        findings = findings[findings["rule"].isin(_RULES)].dropna(subset="line").fillna({"operand": NONE})
        findings = findings.astype({"line": int, "operand": int})
        errors, own = findings[findings["severity"] == "error"], table[["line", "value_line", "position"]].reset_index()
        at_use = own.merge(errors, on="line").query(f"operand == position or operand == {NONE}")
        at_definition = (
            own.drop(columns="line").merge(errors, left_on="value_line", right_on="line").query("step.isna()")
        )
        for each in [*at_definition.to_dict("records"), *at_use.to_dict("records")]:
            error[each["index"]] = f"Line {each['line']}: {each['rule'].replace('-', ' ').replace('non ', 'non-')}"
            if not pd.isna(each["step"]):
                core = HOST if pd.isna(each["core"]) else each["core"]
                start[each["index"]] = cases.iteration_at(each["index"], core, each["step"]) or 0
        findings = findings[["rule", "severity", "line", "operand", "step", "message"]]
    interest = table["interest"] + 8 * pd.notna(error)
    return Index(table.assign(error=pd.Categorical(error), start=start, interest=interest), findings)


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
        "bytes": _sent(start_of(view)),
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
    uses, left = cases_of(dump).uses, most * _FORM_COST
    numbers: dict[tuple[bool, Subject], int] = {}
    forms: list[Expression[Form]] = []
    chosen: list[Any] = [NONE] * len(uses)
    for case in np.argsort(-index.cases["interest"].to_numpy(), kind="stable").tolist():
        kinds, codes = kinds_of_iteration(uses[case])
        own = [NONE] * len(kinds)
        for code, (iteration, is_odd) in enumerate(kinds[:_MOST_FORMS_OF_A_CASE]):
            subject = used_subject(uses[case], iteration, may_overlap=is_odd)
            key = is_odd, subject if is_odd or not subject.offset else replace(subject, offset=1)
            if key not in numbers and left > 0:
                numbers[key] = len(forms)
                forms.append(blank_form(subject, SLOTS))
                found = geometry_of(subject) if is_drawn(subject) else None
                left -= _FORM_COST + (found.size + found.buffer_size // 8 if found else 0)
            own[code] = numbers.get(key, NONE)
        chosen[case] = own[0] if len(own) == 1 else _sent(np.array(own)[codes])
    return {"forms": forms, "chosen": chosen}
