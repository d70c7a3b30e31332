"""Patterns: does this still occur, and can this loop nest be one instruction?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from pimviz.analysis.matching import MatchResult, Signature, descriptions, find, signature
from pimviz.analysis.matching.excerpts import excerpts
from pimviz.analysis.matching.instructions import instruction_of, sizes_of, verdicts, verdicts_of_form
from pimviz.analysis.matching.intrinsics import Description, Match, Verdict, as_description, loops_of, verdicts_against
from pimviz.analysis.matching.nests import LOOPS
from pimviz.analysis.matching.search import first_appearance, hits_by_stage
from pimviz.core.ir import Dump
from pimviz.explorer.core import Call, Screen, query, typed_path
from pimviz.explorer.session import Session, Stage
from pimviz.support.errors import PimvizError, quote

_QUOTED_HITS = 3000
"""How many hits, over all stages, come with the text of their lines. All come with their line numbers."""
_EMBEDDED_NESTS = 200
_EMBEDDED_STAGES = 12

_SUGGESTIONS = {
    "a view given to a pim op": ("pim.core", "%view = memref.subview\npim.*(..., %view, ...)"),
    "a view of a view": ("memref.subview", "%view = memref.subview\nmemref.subview(%view, ...)"),
    "a copy into a new buffer": ("memref.copy", "%buffer = memref.alloc\nmemref.copy(_, %buffer)"),
    "a product that is added": ("arith.mulf", "%product = arith.mulf\narith.addf(..., %product, ...)"),
    "allocations": ("memref.alloc", "%buffer = memref.alloc"),
}
"""Patterns to start from, each offered where the dump has the op beside it."""


@query("patterns.choices")
def choices(session: Session) -> dict[str, Any]:
    """The patterns and the descriptions on offer, and whether the dump is still one of `loops`."""
    dump = session.dump(str(session.default_stage.name))
    names = session.once("op names", lambda: Counter(op.name for op in dump._walk()))
    offered = {label: pattern for label, (needs, pattern) in _SUGGESTIONS.items() if needs in names}
    offered["the commonest op"] = names.most_common(1)[0][0]
    if given := getattr(session.subject, "attrs", {}).get("pattern"):
        offered = {"the pattern given": given, **offered}
    names_offered = list(dict.fromkeys([*_own_descriptions(session), *descriptions.TEMPLATES]))
    loops = bool(names.keys() & LOOPS) and "pim.core" not in names and not given
    return {"patterns": list(offered.items()), "descriptions": names_offered, "loops": loops}


@query("patterns.find")
def hits(session: Session, pattern: str) -> dict[str, Any]:
    frame = find(session.workspace, pattern)
    counts, texts = hits_by_stage(session.workspace, frame), dict[str, dict[int, str]]()
    each = max(20, _QUOTED_HITS // len(counts))
    for stage, lines in frame.groupby("stage", observed=True).head(each)[["stage", "lines"]].to_numpy():
        texts.setdefault(stage, {}).update((line, session.dump(stage).line(line).strip()) for line in lines)
    names = list(frame)[list(frame).index("op") + 1 :]
    return {
        "counts": list(counts.items()),
        "story": first_appearance(counts),
        "hits": frame[["stage", "line", "op"]],
        "lines": np.array(frame.lines.tolist(), np.int64),
        "names": [("%" + str(name).removeprefix("%"), frame[name].astype("category")) for name in names],
        "texts": list(texts.items()),
    }


def _signatures(session: Session) -> dict[str, Signature]:
    own = session.subject.patterns if isinstance(session.subject, Signature) else None
    stages = session.workspace.dumps.items()
    return session.once("signatures", lambda: {stage: signature(dump, own) for stage, dump in stages})


@query("patterns.signature")
def signature_by_stage(session: Session) -> dict[str, Any]:
    results = _signatures(session)
    stages = [{"name": name, "holds": one.holds, "checks": one.checks} for name, one in results.items()]
    return {"own": any(one.patterns is not None for one in results.values()), "stages": stages}


def _own_descriptions(session: Session) -> dict[str, Description]:
    if "patterns" not in session.state:
        session.state["patterns"] = {}
        if isinstance(session.subject, MatchResult):
            name = session.subject.name
            session.state["patterns"][name] = Description(session.subject.description, name)
    return session.state["patterns"]


@query("patterns.open")
def open_description(session: Session, path: str) -> str:
    """Read a description, and give the name under which it is then on offer."""
    description = as_description(typed_path(path))
    _own_descriptions(session)[description.name] = description
    return description.name


def _verdicts(session: Session, stage: str, name: str | None) -> list[Verdict]:
    dump, own = session.dump(stage), _own_descriptions(session).get(name or "")
    if name and not own and name not in descriptions.TEMPLATES:
        raise PimvizError(f"there is no description {quote(name)}")
    found = verdicts_against(own, dump) if own else verdicts_of_form(dump, name) if name else verdicts(dump)
    return session.once(("patterns", stage, own or name), lambda: list(found))


def _summary(verdict: Verdict) -> dict[str, Any]:
    root, description, outcome = verdict
    row = {"line": root.line, "end_line": root.end_line, "description": description.name}
    row["instruction"] = instruction_of(description.name)
    if isinstance(outcome, Match):
        return row | {"sizes": sizes_of(outcome), "scattered": False in outcome.contiguous.values()}
    return row | {"kind": outcome.kind, "message": outcome.message, "fix": outcome.fix, "compared": outcome.compared}


@query("patterns.nests")
def nests(session: Session, stage: str, description: str | None = None) -> dict[str, Any]:
    """Each nest against one description, or against the closest of the bundled ones."""
    own = _own_descriptions(session).get(description or "")
    path = own and own.dump.path
    return {
        "nests": [_summary(verdict) for verdict in _verdicts(session, stage, description)],
        "loops": len(loops_of(session.dump(stage))),
        "path": str(path) if path else description,
    }


@query("patterns.nest")
def nest(session: Session, stage: str, number: int, description: str | None = None) -> dict[str, Any]:
    """Both texts of one attempt, with what it paired."""
    _, described, outcome = _verdicts(session, stage, description)[number]
    is_match = isinstance(outcome, Match)
    return {
        "sides": [side._asdict() for side in excerpts(described.dump, session.dump(stage), outcome)],
        "lines": outcome.lines,
        "variables": list(outcome.variables.items()),
        "buffers": [
            {"ours": name, "theirs": binding.name, "base": binding.base}
            | ({"strides": outcome.strides[name], "contiguous": outcome.contiguous[name]} if is_match else {})  # type: ignore[union-attr]
            for name, binding in outcome.buffers.items()
        ],
    }


def _embedded_nests(session: Session, stage: str, dump: Dump) -> Iterator[Call]:
    chosen, line = session.selection.get("description"), session.selection.get("line") or 0
    known = [*_own_descriptions(session), *(name for name in descriptions.TEMPLATES if name == chosen)]
    for description in [None, *known] if loops_of(dump) else [None]:
        yield nests, {"stage": stage, "description": description}
        for number, verdict in enumerate(_verdicts(session, stage, description)):
            if number < _EMBEDDED_NESTS or verdict.root.line <= line <= verdict.root.end_line:
                yield nest, {"stage": stage, "description": description, "number": number}


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    is_default = stage == session.default_stage
    if is_default:
        yield choices, {}
        yield signature_by_stage, {}
        patterns = [session.selection.get("pattern"), *(pattern for _, pattern in choices(session)["patterns"])]
        checks = _signatures(session)[str(stage.name)].checks
        patterns += checks.pattern[checks.found].tolist()
        yield from ((hits, {"pattern": pattern}) for pattern in patterns if pattern)
    if is_default or stage.name == session.selection.get("stage") or len(session.stages) <= _EMBEDDED_STAGES:
        yield from _embedded_nests(session, str(stage.name), session.dump(str(stage.name)))


SCREEN = Screen("patterns", "screens/patterns/patterns.js", lambda session, stage: stage.kind == "dump", _embedded)
