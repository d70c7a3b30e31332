"""The lines of a description and a candidate that show one attempt."""

from __future__ import annotations

import re
import textwrap
from typing import NamedTuple

from pimviz.analysis.matching.intrinsics import Match, Mismatch
from pimviz.core.ir import Dump, all_ops, op_at

MAX_EXCERPT_LINES = 60

_TYPES = re.compile(r" : \(?(?:memref|tensor)<.*[>)\w]$")


class Excerpt(NamedTuple):
    """`lines` are numbers with their text, shortened by buffers' types. `omitted` counts those of a long nest."""

    lines: list[tuple[int, str]]
    marked: int | None
    omitted: int


def excerpts(description: Dump, candidate: Dump, outcome: Match | Mismatch) -> tuple[Excerpt, Excerpt]:
    """Each side's nest, and the constants outside it that were compared. The first difference is `marked`."""
    marks = (outcome.description_line, outcome.candidate_line) if isinstance(outcome, Mismatch) else (None, None)
    ours, theirs = ({pair[side] for pair in outcome.lines} for side in (0, 1))
    nest = next(op.line for op in all_ops(description) if op.name.endswith(".for"))
    return _excerpt(description, nest, ours, marks[0]), _excerpt(candidate, outcome.root, theirs, marks[1])


def _excerpt(dump: Dump, root: int | None, paired: set[int], marked: int | None) -> Excerpt:
    if root is None or (loop := op_at(dump, root)) is None:
        return Excerpt([], None, 0)
    wanted = {*range(root, loop.end_line + 1), *paired, marked or root}
    shown = sorted(wanted, key=lambda line: (line not in paired and line != marked, abs(line - (marked or root))))
    numbers = sorted(shown[:MAX_EXCERPT_LINES])
    inside = [line for line in numbers if line >= root]
    texts = dict(zip(inside, textwrap.dedent("\n".join(map(dump.line, inside))).split("\n"), strict=True))
    lines = [(line, _TYPES.sub("", texts.get(line, dump.line(line).strip()))) for line in numbers]
    return Excerpt(lines, marked, len(wanted) - len(numbers))
