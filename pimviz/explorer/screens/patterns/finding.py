"""Find: the pattern box, and its hits across the stages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import pimviz
from pimviz import plots
from pimviz.analysis.matching.search import first_appearance
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.parts import Content, Patch, Picture, code, go, link, muted, paragraph, section
from pimviz.explorer.picks import Pick
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.patterns.questions import (
    FEW_STAGES,
    controls,
    line_link,
    line_patch,
    op_names,
)
from pimviz.explorer.view import View
from pimviz.plots.hits import line_marks, stage_counts, stage_marks
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

STAGES, LINES = "Hits in each stage", "Hits along the lines"

_LISTED = 1000
_LISTED_ASIDE = 20
"""How many hits are listed at a time; and in a report of many stages, for those that it holds little of."""
_LONGEST_TEXT = 300
_NAME = re.compile(r"(%[\w$.#-]+)")

_SUGGESTIONS = {
    "a view given to a pim op": ("pim.core", "%view = memref.subview\npim.*(..., %view, ...)"),
    "a view of a view": ("memref.subview", "%view = memref.subview\nmemref.subview(%view, ...)"),
    "a copy into a new buffer": ("memref.copy", "%buffer = memref.alloc\nmemref.copy(_, %buffer)"),
    "a product that is added": ("arith.mulf", "%product = arith.mulf\narith.addf(..., %product, ...)"),
    "allocations": ("memref.alloc", "%buffer = memref.alloc"),
}
"""Patterns to start from, each offered where the dump has the op beside it."""

_SYNTAX = {
    "%v = op": "names a result",
    "op(_, %v, ...)": "one, that value, any run",
    "op(_: type)": "operand type",
    "op {axis = 1}": "attributes",
    "op -> type": "result type",
    "pim.vv*|a.b": "any of these ops",
    "memref<*x8xf32>": "such values",
}
_HELP = section(
    "Patterns",
    paragraph(muted("One op to a line. Lines are joined by the names that they share.")),
    parts.facts((code(form), muted(meaning)) for form, meaning in _SYNTAX.items()),
)


def offered(scene: Scene) -> dict[str, str]:
    """Patterns, each with what the list calls it. The first is the default."""
    names, own = op_names(scene), scene.session.selection.get("pattern")
    found = {pattern: label for label, (needs, pattern) in _SUGGESTIONS.items() if needs in names}
    found.setdefault(names.most_common(1)[0][0] if names else "*", "the commonest op")
    return found | ({own: "your pattern"} if isinstance(own, str) and own not in found else {})


@dataclass(frozen=True)
class _Hits:
    """The rows of `find` as plain columns. Each stage has those in its entry of `rows`."""

    counts: dict[str, int]
    rows: dict[str, range]
    positions: dict[str, int]
    lines: list[list[int]]
    names: dict[str, list[str]]
    story: str


def _hits(frame: pd.DataFrame) -> _Hits:
    counts, columns = stage_counts(frame), list(frame)
    ends = np.cumsum(list(counts.values())).tolist()
    rows = {stage: range(end - count, end) for (stage, count), end in zip(counts.items(), ends, strict=True)}
    names = {"%" + str(name).removeprefix("%"): frame[name].tolist() for name in columns[columns.index("op") + 1 :]}
    positions = {stage: position for position, stage in enumerate(counts)}
    return _Hits(counts, rows, positions, frame["lines"].tolist(), names, first_appearance(counts))


def _chosen(scene: Scene, hits: _Hits, rows: range) -> int | None:
    """The selected hit's row. Its number tells apart those that begin at one line."""
    line, number = scene.get("line"), scene.get("hit")
    if type(number) is int and 1 <= number <= len(rows) and line in (None, *hits.lines[rows[number - 1]]):
        return rows[number - 1]
    touching = [row for row in rows if line in hits.lines[row]] if line else []
    return next((row for row in touching if hits.lines[row][0] == line), next(iter(touching), None))


def _patch(scene: Scene, hits: _Hits, rows: range, row: int) -> Patch:
    at = line_patch(scene, hits.lines[row][0])
    return {"hit": row - rows.start + 1} | ({"line": None, "value": None} if "stage" in at else at)


def _table(scene: Scene, hits: _Hits, rows: range, listed: range, chosen: int | None) -> Content:
    dump = scene.value(scene.dump)

    def quoted(line: int, row: int) -> Content:
        text, named = dump.line(line).strip()[:_LONGEST_TEXT], {column[row] for column in hits.names.values()}
        return parts.box("pv-hit-text", [parts.strong(w) if w in named else w for w in _NAME.split(text)], title=text)

    def cells(row: int) -> Content:
        numbers = [parts.box("", line_link(scene, line)) for line in hits.lines[row]]
        texts = [quoted(line, row) for line in hits.lines[row]]
        return parts.row(numbers, texts, click=go(**_patch(scene, hits, rows, row)), selected=row == chosen)

    shown = 100 if chosen is None else max(100, chosen - listed.start + 1)
    turns = {"Earlier hits": listed.start - 1, "Later hits": listed.stop} if scene.live else {}
    more = [link(label, go(**_patch(scene, hits, rows, row))) for label, row in turns.items() if row in rows]
    return [
        parts.box("pv-hits", parts.table(["line>", "op"], map(cells, listed), shown)),
        bool(more) and parts.toolbar(more),
    ]


def _about(scene: Scene, hits: _Hits, rows: range, row: int) -> Content:
    lines = hits.lines[row]
    links = [[", " * bool(at), line_link(scene, line)] for at, line in enumerate(lines)]
    names = [(code(name), code(column[row])) for name, column in hits.names.items()]
    title = [f"Hit {row - rows.start + 1:,}", muted(f" of {len(rows):,}")]
    about = section(title, parts.facts([("lines" if lines[1:] else "line", links), *names]))
    return [about, parts.show_in("source", "strided", "memory", **line_patch(scene, lines[0]))]


def _stage_list(scene: Scene, hits: _Hits) -> Content:
    if len(hits.counts) < 2 or not scene.is_held_in_full:
        return None
    is_long = len(hits.counts) > FEW_STAGES
    rows = [
        parts.row(name, f"{n:,}", click=go(stage=name), selected=name == scene.stage.name)
        for (name, n), before in zip(hits.counts.items(), [None, *hits.counts.values()], strict=False)
        if n != before or not is_long
    ]
    return section(
        "Stages that change the count" if is_long else "Stages", parts.table(["stage", "hits>"], rows, FEW_STAGES)
    )


def _picks(scene: Scene, hits: _Hits, rows: range, listed: range) -> Iterator[dict[str, Any]]:
    for row in listed:
        first = hits.lines[row][0]
        pick = Pick(
            selection={"line": None, "hit": None},
            inspector=_about(scene, hits, rows, row),
            marks={LINES: line_marks(first)},
        )
        yield {"pick": pick, "lines": hits.lines[row]}


def view(scene: Scene) -> View:
    choices, typed = offered(scene), scene.get("pattern")
    pattern = typed if isinstance(typed, str) else next(iter(choices))
    choices = {pattern: "your pattern"} | choices if pattern not in choices else choices
    asked: dict[str, Any] = {"question": "find", "hit": None}
    box = parts.text_box("Pattern", "pattern", pattern, lines=max(2, pattern.count("\n") + 1), **asked)
    head = [
        controls(
            "find", scene.is_held_in_full and parts.picker("Look for", "pattern", choices.items(), pattern, **asked)
        ),
        parts.box("pv-pattern", [box, muted("Shift+Enter searches")] if scene.live else code(pattern)),
    ]
    found = call(pimviz.find, scene.session.source, pattern).named("hits")
    try:
        hits = scene.value(call(_hits, found).named("columns"))
    except PimvizError as error:
        body = [head, parts.error_box(str(error))]
        return View(headline="This pattern cannot be searched for", body=body, inspector=_HELP, note="Nothing searched")
    made = _found_view(scene, found, hits)
    return replace(made, body=[head, made.body], data={**made.data, "pattern": pattern})


def _found_view(scene: Scene, found: Expression[pd.DataFrame], hits: _Hits) -> View:
    stage, is_full, several = str(scene.stage.name), scene.is_held_in_full, len(hits.counts) > 1
    rows, total = hits.rows[stage], len(hits.lines)
    chosen, size = _chosen(scene, hits, rows), _LISTED if is_full else _LISTED_ASIDE
    listed = rows[0 if chosen is None else (chosen - rows.start) // size * size :][:size]
    where = "this stage" if several else stage
    occurrences = f"{plural(len(rows), 'occurrence') if rows else 'No occurrence'} in {where}"
    if several:
        detail = f"{occurrences}; {total:,} in all {len(hits.counts):,} stages."
    else:
        detail = (
            f"The first is at line {hits.lines[0][0]:,}."
            if rows
            else "Matched on ops and their def-use links, not on the text."
        )
    # A report of many stages has one figure of them all, and the marks of each stage.
    by_stage = call(plots.hits_by_stage, found, stage=stage if is_full else None)
    own = found.method("query", f"stage == {stage!r}")
    by_line = call(
        plots.hits_by_line,
        own if several else found,
        scene.dump,
        line=None if chosen is None else hits.lines[chosen][0],
    )
    has_lines = bool(rows) and is_full
    appears = None if rows else next((name for name, count in hits.counts.items() if count), None)
    body = [
        several and Picture(STAGES, by_stage, "By stage", "click one to list its hits"),
        has_lines and Picture(LINES, by_line, "Where", f"hits along the lines of {where}"),
        bool(rows) and _table(scene, hits, rows, listed, chosen),
        appears and paragraph(link(f"Go to {appears}, where it first appears", go(stage=appears))),
    ]
    is_lost = chosen is None and scene.get("hit") is not None and scene.get("line") is None
    data: dict[str, Any] = {}
    if not scene.live and chosen is None:
        data["hits"] = list(_picks(scene, hits, rows, listed))
    if not is_full:
        marks = stage_marks(hits.positions[stage], stage, len(rows), len(hits.counts))
        data["stage"] = Pick(selection={}, marks={STAGES: marks})
    extent = "all of this stage's listed" if several else "all listed"
    if len(listed) < len(rows):
        first = listed.start - rows.start + 1
        extent = f"{first:,} to {first + len(listed) - 1:,} of this stage's listed, and all in the CSV"
    return View(
        headline=hits.story if several else occurrences,
        detail=[detail, not total and f" {scene.value(found).attrs.get('hint', '')}".rstrip()],
        body=body,
        inspector=[chosen is not None and _about(scene, hits, rows, chosen), _HELP, _stage_list(scene, hits)],
        note=f"Read from the dump · {plural(total, 'hit')}, {extent}",
        frame=found,
        figure=by_stage if several else by_line if has_lines else None,
        refused={"hit": f"This stage has no hit {scene.get('hit')}"} if is_lost else {},
        data=data,
    )
