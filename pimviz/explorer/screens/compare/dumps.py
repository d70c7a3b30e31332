"""The dump half of Compare: two dumps side by side, aligned by op."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from pimviz.analysis.diff.dumps import DumpDiff, diff_dumps, pass_diff
from pimviz.core.ir import Dump, Op
from pimviz.explorer.core import query
from pimviz.explorer.screens.compare.sides import dump_pair
from pimviz.explorer.session import Session
from pimviz.explorer.wire import Differences

NO_LINE = 0


def _diff(session: Session, old: Dump, new: Dump) -> tuple[DumpDiff, bool]:
    """The diff, and whether it is that of one pass of a log."""
    subject = session.subject
    if isinstance(subject, DumpDiff) and subject.a is old and subject.b is new:
        return subject, False
    section = new._parts[0].index
    follows = old._whole is new._whole and old._parts[0].index == section - 1
    of_pass = pass_diff(new._whole, section) if follows else None
    return of_pass or diff_dumps(old, new), of_pass is not None and bool(new._parts[0].title)


def _own_lines(op: Op) -> Sequence[int]:
    """The op's lines, without those of the ops inside it."""
    inside = op.children()
    if not inside:
        return range(op.line, op.end_line + 1)
    return [op.line, *range(op.line + 1, inside[0].line), *range(inside[-1].end_line + 1, op.end_line + 1)]


def _anchors(found: DumpDiff) -> Iterator[tuple[int, int]]:
    """Places among the lines of each side at which paired ops begin or end, rising on both."""
    place_a, place_b = ({line: place for place, line in enumerate(lines)} for lines in (found._lines_a, found._lines_b))
    pairs = [(x.line, y.line) for x, y in found._op_pairs]
    pairs += [(x.end_line, y.end_line) for x, y in found._op_pairs if x.end_line > x.line and y.end_line > y.line]
    last_a = last_b = -1
    for a, b in sorted((place_a.get(a, -1), place_b.get(b, -1)) for a, b in pairs):
        if a > last_a and b > last_b:
            yield (last_a := a), (last_b := b)
    yield len(found._lines_a), len(found._lines_b)


def aligned_lines(found: DumpDiff, removed: set[int], added: set[int]) -> list[tuple[int, int]]:
    """Every line of both sides, in pairs. Lines of ops that one side lacks stand alone."""
    rows: list[tuple[int, int]] = []
    i = j = 0
    for a, b in _anchors(found):
        rest = list(found._lines_b[j:b])[::-1]
        for line in found._lines_a[i:a]:
            while line not in removed and rest and rest[-1] in added:
                rows.append((NO_LINE, rest.pop()))
            rows.append((line, rest.pop() if rest and line not in removed else NO_LINE))
        rows += zip_longest((), rest[::-1], fillvalue=NO_LINE)
        rows += zip(found._lines_a[a : a + 1], found._lines_b[b : b + 1], strict=True)
        i, j = a + 1, b + 1
    return rows


@query("compare.dumps")
def aligned(session: Session, stage: str, against: str) -> dict[str, Any]:
    """The page has B's text already. A's comes along only where it reads otherwise."""
    found, is_pass = _diff(session, *dump_pair(session, stage, against))
    changes = found._op_changes
    removed = {line for each in changes if each.a and not each.b for line in _own_lines(each.a)}
    added = {line for each in changes if each.b and not each.a for line in _own_lines(each.b)}
    rows = aligned_lines(found, removed, added)
    texts = ((found.a.line(a), found.b.line(b)) for a, b in rows)
    lines = np.array(rows, np.int64).reshape(-1, 2)
    return {
        "headline": found.headline,
        "tally": None if found.equal else found._tally,
        "pass": found.b._parts[0].title if is_pass else None,
        "ops": [
            len(found._op_pairs) + sum(not each.b for each in changes),
            len(found._op_pairs) + sum(not each.a for each in changes),
        ],
        "a": Differences(lines[:, 0]),
        "b": Differences(lines[:, 1]),
        "text": [None if old == new else old for old, new in texts],
        "removed": Differences(np.array(sorted(removed), np.int64)),
        "added": Differences(np.array(sorted(added), np.int64)),
        "changes": found.changes,
        "summary": found.summary,
    }
