"""Compare, for two dumps: side by side, aligned by op. The script lists the lines, and words the one that is picked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

import pimviz
from pimviz.analysis.diff.dumps import CHANGES, DumpDiff, alignment_of, caveat, tally
from pimviz.analysis.diff.trees import Alignment
from pimviz.core.ir import Op, line_numbers, sections_of, whole_file
from pimviz.core.ir.stages import pass_before
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.compare.sides import Side
from pimviz.explorer.screens.source.data import dump_data
from pimviz.explorer.view import View
from pimviz.explorer.wire import Differences
from pimviz.plots.comparison_plan import shortened
from pimviz.support.units import plural

NO_LINE = 0

_PASS_LETTERS = 60


def dumps_view(scene: Scene, a: Side, b: Side) -> View:
    assert a.dump is not None and b.dump is not None
    result = call(pimviz.diff, a.dump.named("a"), b.dump.named("b")).named("result")
    found = scene.value(result)
    assert isinstance(found, DumpDiff)
    alignment, text, title = alignment_of(found), dump_data(scene), _pass_title(found)
    ops = [len(alignment.pairs) + sum(not getattr(each, side) for each in alignment.changes) for side in "ba"]
    name = title and shortened(pass_before(found.b) or "", _PASS_LETTERS)
    sizes = (
        f"{plural(ops[0], 'op')} before, {ops[1]:,} after"
        if title
        else f"{plural(ops[0], 'op')} in {a.name}, {ops[1]:,} in {b.name}"
    )
    return View(
        headline=f"{name}: {'no change' if found.equal else tally(found)}{caveat(found)}" if name else found.headline,
        detail=f"{sizes}. Names of values, comments and layout do not count.",
        body=ui.slot("dumps"),
        inspector=_by_layer(alignment),
        note=f"Read from both dumps, and aligned by op · all {plural(len(alignment.changes), 'change')} shown",
        frame=result.attribute("changes"),
        script_makes_frame=True,
        data={
            "aligned": call(aligned, result),
            "text": {"lines": text.lines, "page_lines": text.page_lines, "pages": text.pages},
            "names": ["before", "after"] if title else [a.name, b.name],
            "titles": ["as it was before" if title else a.name, b.name],
        },
    )


def _pass_title(found: DumpDiff) -> str:
    """The title of the new side, if the old one is the stage before it in one log."""
    old, new = (sections_of(dump)[0] for dump in (found.a, found.b))
    return (new.title or "") if whole_file(found.a) is whole_file(found.b) and old.index == new.index - 1 else ""


def _by_layer(alignment: Alignment) -> Content:
    ops = [(each.b or each.a, each.change) for each in alignment.changes]
    counts = Counter((op.layer, change) for op, change in ops if op and op.layer)
    layers = dict.fromkeys(layer for layer, _ in counts)
    rows = [
        ui.row(layer, *(f"{n:,}" if (n := counts[layer, change]) else "" for change in CHANGES)) for layer in layers
    ]
    return bool(rows) and ui.section("By layer", ui.table(["layer", "+>", "−>", "~>"], rows, 8))


def _own_lines(op: Op) -> Sequence[int]:
    """The op's lines, without those of the ops inside it."""
    inside = op.children()
    if not inside:
        return range(op.line, op.end_line + 1)
    return [op.line, *range(op.line + 1, inside[0].line), *range(inside[-1].end_line + 1, op.end_line + 1)]


def _anchors(found: Alignment) -> Iterator[tuple[int, int]]:
    """Places among the lines of each side at which paired ops begin or end, rising on both."""
    place_a, place_b = ({line: place for place, line in enumerate(lines)} for lines in (found.lines_a, found.lines_b))
    pairs = [(x.line, y.line) for x, y in found.pairs]
    pairs += [(x.end_line, y.end_line) for x, y in found.pairs if x.end_line > x.line and y.end_line > y.line]
    last_a = last_b = -1
    for a, b in sorted((place_a.get(a, -1), place_b.get(b, -1)) for a, b in pairs):
        if a > last_a and b > last_b:
            yield (last_a := a), (last_b := b)
    yield len(found.lines_a), len(found.lines_b)


def aligned_lines(found: Alignment, removed: set[int], added: set[int]) -> list[tuple[int, int]]:
    """Every line of both sides, in pairs. Lines of ops that one side lacks stand alone."""
    rows: list[tuple[int, int]] = []
    i = j = 0
    for a, b in _anchors(found):
        rest = list(found.lines_b[j:b])[::-1]
        for line in found.lines_a[i:a]:
            while line not in removed and rest and rest[-1] in added:
                rows.append((NO_LINE, rest.pop()))
            rows.append((line, rest.pop() if rest and line not in removed else NO_LINE))
        rows += zip_longest((), rest[::-1], fillvalue=NO_LINE)
        rows += zip(found.lines_a[a : a + 1], found.lines_b[b : b + 1], strict=True)
        i, j = a + 1, b + 1
    return rows


def aligned(found: DumpDiff) -> dict[str, Any]:
    """The page has the new stage's own text. Any other line comes along: the old side's only where it differs."""
    changes = alignment_of(found).changes
    removed = {line for each in changes if each.a and not each.b for line in _own_lines(each.a)}
    added = {line for each in changes if each.b and not each.a for line in _own_lines(each.b)}
    rows, own = aligned_lines(alignment_of(found), removed, added), line_numbers(found.b)
    texts = ((found.a.line(a) if a else "", found.b.line(b) if b else "") for a, b in rows)
    lines = np.array(rows, np.int64).reshape(-1, 2)
    return {
        "a": Differences(lines[:, 0]),
        "b": Differences(lines[:, 1]),
        "text": [None if old == new else old for old, new in texts],
        "earlier": {b: found.b.line(b) for _, b in rows if b and not own[0] <= b <= own[-1]},
        "removed": sorted(removed),
        "added": sorted(added),
        "changes": found.changes if changes else None,
    }
