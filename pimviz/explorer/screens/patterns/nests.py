"""Instructions: the loop nests of a stage, each held against a description."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

import pimviz
from pimviz import plots
from pimviz.analysis.matching import MatchResult, descriptions
from pimviz.analysis.matching.excerpts import excerpts
from pimviz.analysis.matching.instructions import instruction_of
from pimviz.analysis.matching.intrinsics import Match, Mismatch, loops_of
from pimviz.core.ir import Dump, op_at
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Picture, code, facts, fault, go, muted, paragraph, section, strong
from pimviz.explorer.picks import Pick
from pimviz.explorer.scene import Scene, typed_path
from pimviz.explorer.screens.patterns.questions import controls, line_link
from pimviz.explorer.view import View
from pimviz.plots.patterns import nest_headline, outcome_at, paired_names
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

SIDES = "The description beside the candidate"

_HELD_NESTS = 200
_LISTED = 1000
_DIFFERENCES = {
    "no-nest": "No nest is deep enough",
    "extent": "The trip counts differ",
    "attribute": "An attribute differs",
    "structure": "The structure differs",
    "operand": "An operand differs",
    "op": "The ops differ",
    "type": "The types differ",
    "constant": "A constant differs",
    "buffer": "The buffers do not pair up",
    "memory-space": "The memory spaces differ",
    "rank": "The ranks differ",
    "index": "The indices differ",
}


@dataclass(frozen=True)
class _Nest:
    """A row of `match_instructions`. `reason` is `None` for a match."""

    line: int
    end_line: int
    description: str
    sizes: str | None
    is_scattered: bool
    reason: str | None


def _nests(frame: pd.DataFrame, dump: Dump) -> list[_Nest]:
    columns = [frame[name].tolist() for name in ("line", "description", "sizes", "contiguous", "reason")]
    nests = []
    for line, description, sizes, contiguous, reason in zip(*columns, strict=True):
        loop, (sizes, reason) = op_at(dump, line), (text if isinstance(text, str) else None for text in (sizes, reason))
        nests.append(_Nest(line, loop.end_line if loop else line, description, sizes, contiguous is False, reason))
    return nests


def _own_description(scene: Scene) -> str | Expression[Any] | None:
    """A bundled name, a file, or the description of the result that the explorer was given."""
    name, subject = scene.get("description"), scene.session.subject
    if not isinstance(name, str) or descriptions.named(name):
        return name if isinstance(name, str) else None
    if isinstance(subject, MatchResult) and subject.description.path is None and subject.name == name:
        return scene.session.origin(subject.description)
    return scene.session.file(typed_path(name))


def offered(scene: Scene) -> list[str]:
    """The descriptions in the list: a report holds only that which it opens on."""
    own = [
        name for name in (scene.session.selection.get("description"), scene.get("description")) if isinstance(name, str)
    ]
    return list(dict.fromkeys([*own, *(descriptions.TEMPLATES if scene.live else ())]))


def _controls(scene: Scene) -> Content:
    names, chosen = offered(scene), scene.get("description")
    asked: dict[str, Any] = {"question": "instructions"}
    options = [(None, "every instruction"), *((name, Path(name).name) for name in names)]
    typed = chosen if isinstance(chosen, str) and not descriptions.named(chosen) else None
    return controls(
        "instructions",
        bool(names) and parts.picker("Against", "description", options, chosen, **asked),
        scene.live
        and parts.text_box("Description file", "description", typed, "or the path of a description", **asked),
    )


def _attempt(
    scene: Scene, own: Any, nest: _Nest, named: bool = False
) -> tuple[Expression[MatchResult], Expression[Any]]:
    """The result that holds the nest's attempt, and its figure. A report's script gives `named` values anew."""
    description = own if isinstance(own, Expression) else nest.description
    line: Any = nest.line
    if named:
        description, line = literal(description).named("description"), literal(line).named("nest")
    result = call(pimviz.match_intrinsic, description, scene.dump)
    return result, call(plots.intrinsic_match, result, nest=line)


def _pick(scene: Scene, own: Any, nest: _Nest) -> tuple[Pick, list[tuple[str, str, str]]]:
    """All that depends on the nest, and the names that it pairs."""
    made, figure = _attempt(scene, own, nest)
    result = scene.value(made)
    outcome = outcome_at(result, nest.line)
    omitted = excerpts(result.description, result.candidate, outcome)[1].omitted
    line = (isinstance(outcome, Mismatch) and outcome.candidate_line) or nest.line
    pick = Pick(
        selection={},
        headline=nest_headline(result, outcome),
        inspector=[_explanation(scene, result, outcome), parts.show_in("source", "strided", "memory", line=line)],
        figures={SIDES: figure},
        arguments={"nest": nest.line} | ({} if isinstance(own, Expression) else {"description": nest.description}),
        note="Read from the dump · buffers' types left out"
        + f", and {plural(omitted, 'line')} of this nest" * bool(omitted),
    )
    return pick, paired_names(outcome)


def _explanation(scene: Scene, result: MatchResult, outcome: Match | Mismatch) -> Content:
    if isinstance(outcome, Mismatch):
        places = [("description", f"line {outcome.description_line}")]
        places += [
            ("candidate", line_link(scene, line, f"line {line}")) for line in filter(None, [outcome.candidate_line])
        ]
        fix = outcome.fix and paragraph(strong("Fix: "), f"{outcome.fix}.")
        message = paragraph(f"{outcome.message[:1].upper()}{outcome.message[1:]}.")
        verdict = section(fault("✕ ", _DIFFERENCES[outcome.kind]), message, fix, facts(places))
    else:
        verdict = section("✓ Matches", paragraph("The loops, ops and indices agree with ", code(result.name), "."))
    so_far = isinstance(outcome, Mismatch) and muted(" · paired so far")
    variables = facts((code(ours), code(theirs)) for ours, theirs in outcome.variables.items())
    return [
        verdict,
        bool(outcome.variables) and section(["Variables", so_far], variables),
        bool(outcome.buffers) and section(["Buffers", so_far], [_binding(outcome, name) for name in outcome.buffers]),
    ]


def _binding(outcome: Match | Mismatch, name: str) -> Content:
    theirs = outcome.buffers[name]
    lines = [[code(name), muted(" → "), code(theirs.name)]]
    lines += [[muted("at "), code(f"[{', '.join(theirs.base)}]")]] * bool(theirs.base)
    if isinstance(outcome, Match):
        strides, is_whole = (
            ", ".join("?" if s is None else str(s) for s in outcome.strides[name]),
            outcome.contiguous[name],
        )
        layout = (
            strong("not contiguous") if is_whole is False else muted("contiguous" if is_whole else "layout not static")
        )
        lines.append([muted(f"strides [{strides}] · "), layout])
    return parts.box("pv-binding", [parts.box("", line) for line in lines])


def _row(nest: _Nest, is_selected: bool) -> Content:
    name = code(instruction_of(nest.description))
    if nest.reason is not None:
        cells: list[Content] = [fault("✕"), muted(name), muted(nest.reason)]
    else:
        scattered = nest.is_scattered and muted("; " * bool(nest.sizes), "an operand is not contiguous")
        cells = [strong("✓"), strong(name), [nest.sizes and f"{nest.sizes} elements", scattered]]
    return parts.row(f"{nest.line:,}", *cells, click=go(line=nest.line, value=None), selected=is_selected)


def _chosen(scene: Scene, own: Any, nests: list[_Nest]) -> int:
    """The nest around the selected line; or else the first match, or the attempt that got furthest."""
    around = [at for at, nest in enumerate(nests) if nest.line <= scene.get("line", 0) <= nest.end_line]
    if first := [*around[-1:], *(at for at, nest in enumerate(nests) if nest.reason is None)]:
        return first[0]
    closest = scene.value(_attempt(scene, own, nests[0])[0]).mismatch if own else None
    return next((at for at, nest in enumerate(nests) if closest and nest.line == closest.root), 0)


def view(scene: Scene) -> View:
    head, own, against = _controls(scene), _own_description(scene), Path(str(scene.get("description"))).name
    frame = call(pimviz.match_instructions, scene.dump, misses=True, description=own)
    try:
        nests = scene.value(call(_nests, frame, scene.dump))
    except PimvizError as error:
        return View(headline="The nests cannot be matched", body=[head, parts.error_box(str(error))])
    if not nests:
        loops = len(loops_of(scene.value(scene.dump)))
        about = "Each loop nest is held against descriptions of the crossbar product and the vector instructions."
        return View(
            headline=f"No nest is as deep as {against}" if loops else f"{scene.stage.name} has no loop nest",
            detail=f"It has {plural(loops, 'loop')}. Tile one to deepen its nest."
            if loops
            else "Only scf.for and affine.for are matched. Lower the ops to loops first.",
            body=head,
            inspector=section("Instructions", paragraph(about)),
            note="Read from the dump",
            frame=frame,
        )
    chosen, matches = _chosen(scene, own, nests), sum(nest.reason is None for nest in nests)
    (pick, pairs), first = _pick(scene, own, nests[chosen]), chosen // _LISTED * _LISTED
    figure = _attempt(scene, own, nests[chosen], named=not scene.live)[1]
    listed = nests[first : first + _LISTED] if scene.live else nests
    rows = [_row(nest, nest is nests[chosen]) for nest in listed]
    turns = {"Earlier nests": first - 1, "Later nests": first + _LISTED} if scene.live else {}
    more = [
        parts.link(label, go(line=nests[at].line, value=None)) for label, at in turns.items() if 0 <= at < len(nests)
    ]
    table = parts.table(["line>", "", "instruction", "result"], rows, max(_HELD_NESTS, listed.index(nests[chosen]) + 1))
    data: dict[str, Any] = {"pairs": pairs}
    if not scene.live:
        held = [_pick(scene, own, nest) if at < _HELD_NESTS or at == chosen else None for at, nest in enumerate(nests)]
        data["nests"] = [
            {"lines": [nest.line, nest.end_line], "held": each} for nest, each in zip(nests, held, strict=True)
        ]
    verb = "matches" if matches == 1 else "match"
    return View(
        headline=str(pick.headline),
        detail=f"{matches:,} of {plural(len(nests), 'nest')} {verb} {against if own else 'an instruction'}.",
        body=[
            head,
            parts.box("pv-nests", table),
            bool(more) and parts.toolbar(more),
            parts.box("pv-sides", Picture(SIDES, figure)),
        ],
        inspector=pick.inspector,
        note=str(pick.note),
        frame=frame,
        figure=figure,
        data=data,
    )
