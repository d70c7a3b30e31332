"""Which loop nests of a dump could become which instruction of the chip."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Hashable, Iterable, Iterator

import pandas as pd

from pimviz.analysis.matching import advice, descriptions, nests
from pimviz.analysis.matching.forms import Forms
from pimviz.analysis.matching.intrinsics import (
    Description,
    Match,
    Verdict,
    as_description,
    loops_of,
    try_root,
    verdicts_against,
)
from pimviz.core.ir import Dump, Op, as_dump, parse_ir, section_at, without_collection
from pimviz.core.ir.types import INDEX
from pimviz.support import files
from pimviz.support.progress import progress

_DEEPEST = 2
_SIZES = ("%rows", "%columns", "%length")


def _traits(root: Op) -> set[Hashable]:
    """The names of a nest's ops, alone and with those of the ops that feed them. Index arithmetic is left out."""
    traits: set[Hashable] = set()
    for op in root.walk():
        if op.results and op.name not in nests.CONSTANTS and op.results[0].type != INDEX and not nests.is_loop(op):
            traits.add(name := nests.common_name(op))
            if name != "load":
                traits.add((name, *map(advice.origin, op.operands)))
    return traits


@functools.cache
def _bundled(element: str, depth: int) -> list[tuple[Description, set[Hashable]]]:
    texts = {f"{form}:{element}": descriptions.named(f"{form}:{element}") for form in descriptions.TEMPLATES}
    described = [Description(parse_ir(text), name) for name, text in texts.items() if text]
    return [(one, _traits(one.nest)) for one in described if one.depth == depth]


def _element(root: Op) -> str:
    """The type that the nest computes in: that of the last value that it stores or yields."""
    results = [op.operands[0] for op in root.walk() if op.operands and nests.sort_of(op) in ("store", "yield")]
    element = str(results[-1].type) if results else ""
    return element if descriptions.named(f"vvadd:{element}") else "f32"


def _closest(dump: Dump, forms: Forms, root: Op, depth: int) -> tuple[tuple[float, int], Verdict]:
    """The first description that matches; or else, of those with the most similar ops, the one that gets furthest."""
    traits, options = _traits(root), _bundled(_element(root), depth)
    likeness = [len(traits & theirs) / len(traits | theirs) for _, theirs in options]
    misses: list[tuple[tuple[float, int], Verdict]] = []
    for (description, theirs), alike in sorted(zip(options, likeness, strict=True), key=lambda pair: -pair[1]):
        is_likest = not misses or alike == misses[0][0][0]
        if is_likest or all(trait in traits for trait in theirs if isinstance(trait, str)):
            outcome = try_root(description, dump, forms, root)
            if isinstance(outcome, Match):
                return (math.inf, 0), Verdict(root, description, outcome)
            misses.append(((alike, outcome.compared), Verdict(root, description, outcome)))
    return max(misses, key=lambda miss: miss[0])


def verdicts(dump: Dump) -> Iterator[Verdict]:
    """A verdict on each nest of two loops, or else on the single loops in it, whichever comes closer to a match."""
    forms, loops = Forms(), loops_of(dump)
    roots = [loop for loop, depth in loops.items() if depth <= _DEEPEST]
    done: set[Op] = set()
    with progress("Matching loop nests", len(roots), " nests") as report:
        for count, root in enumerate(roots):
            report(count)
            if root in done:
                continue
            score, outer = _closest(dump, forms, root, loops[root])
            inside = [op for op in root.walk() if op in loops and op is not root]
            done.update(inside)
            inner = [] if isinstance(outer.outcome, Match) else [_closest(dump, forms, loop, 1) for loop in inside]
            yield from [verdict for _, verdict in inner] if any(other > score for other, _ in inner) else [outer]


def verdicts_of_form(dump: Dump, form: str) -> Iterator[Verdict]:
    """A verdict on each nest that is as deep as one bundled form, in that nest's element type if the form has it."""
    forms, described = Forms(), functools.cache(as_description)
    for root, depth in loops_of(dump).items():
        if depth == described(form).depth:
            typed = f"{form}:{_element(root)}"
            description = described(typed if descriptions.named(typed) else form)
            yield Verdict(root, description, try_root(description, dump, forms, root))


@without_collection()
def match_instructions(
    dump: Dump | files.StrPath, misses: bool = False, description: Dump | files.StrPath | None = None
) -> pd.DataFrame:
    """A row for each loop nest that could become one crossbar or vector instruction, in line order.

    The columns are `section, line, instruction, description, sizes, buffers, contiguous`. With `misses`, the other
    nests are listed too, with no `instruction` and the closest `description`; `kind, reason, fix` say what differs.
    With a `description`, which is a bundled name, a file or a dump, the nests are tried against that one alone.
    """
    dump = as_dump(dump)
    rows = []
    for root, tried, outcome in _verdicts_on(dump, description):
        form = tried.name
        row: dict[str, object] = {"section": section_at(dump, root).index, "line": root.line, "description": form}
        if isinstance(outcome, Match):
            flags = list(outcome.contiguous.values())
            row["instruction"] = instruction_of(form)
            row["sizes"] = sizes_of(outcome)
            row["buffers"] = ", ".join(map(repr, outcome.buffers.values()))
            row["contiguous"] = False if False in flags else None if None in flags else True
        else:
            row.update(kind=outcome.kind, reason=outcome.message, fix=outcome.fix)
        if misses or isinstance(outcome, Match):
            rows.append(row)
    types = {"section": "int64", "line": "int64", "instruction": "category", "description": "category"}
    types |= {"sizes": "object", "buffers": "object", "contiguous": "boolean"}
    types |= {"kind": "category", "reason": "object", "fix": "object"} if misses else {}
    frame = pd.DataFrame(rows, columns=list(types)).astype(types)
    frame.attrs.update(source=dump.path and str(dump.path), instructions=True)
    if isinstance(description, str | os.PathLike):
        frame.attrs["description"] = os.fspath(description)
    return frame


def _verdicts_on(dump: Dump, description: Dump | files.StrPath | None) -> Iterable[Verdict]:
    if description is None:
        return verdicts(dump)
    if isinstance(description, str) and description in descriptions.TEMPLATES:
        return verdicts_of_form(dump, description)
    return verdicts_against(as_description(description), dump)


def instruction_of(form: str) -> str:
    return form.partition(":")[0].partition(".")[0]


def sizes_of(match: Match) -> str:
    return " × ".join(match.variables[name] for name in _SIZES if name in match.variables)
