"""What changed between two dumps, by structure: blind to the names of values, to comments and to layout."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Any

import pandas as pd

from pimviz.analysis.diff.passes import align_pass, align_stages
from pimviz.analysis.diff.trees import Alignment, Change, Comparison
from pimviz.core.ir import Dump, Op, as_dump, line_numbers, reading_alike, sections_of
from pimviz.core.ir.states import State, guess_in
from pimviz.support.columns import categorical, nullable
from pimviz.support.files import StrPath
from pimviz.support.units import plural

CHANGES = ("added", "removed", "changed")

_SHOWN_CHANGES = 10


class DumpDiff:
    """The differences between the dumps `a` and `b`.

    `changes` has a row for each op that differs, and `summary` counts them by op name. If none does, `equal`.
    """

    def __init__(self, a: Dump, b: Dump, alignment: Alignment) -> None:
        self.a, self.b = a, b
        self.equal = not alignment.changes
        self._alignment = alignment

    @cached_property
    def changes(self) -> pd.DataFrame:
        """`change, line_a, line_b, op, what`, in text order. `what` says how an op changed, with both sides."""
        found = self._alignment.changes
        return pd.DataFrame(
            {
                "change": categorical([each.change for each in found], CHANGES),
                "line_a": nullable([each.a.line if each.a else None for each in found]),
                "line_b": nullable([each.b.line if each.b else None for each in found]),
                "op": categorical([_name(each) for each in found]),
                "what": pd.Series([each.what for each in found], dtype=str).array,
            },
            copy=False,
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`op, added, removed, changed`, with the most changes first."""
        counts = Counter((_name(each), each.change) for each in self._alignment.changes)
        names = sorted({name for name, _ in counts})
        rows: list[tuple[Any, ...]] = [(name, *(counts[name, change] for change in CHANGES)) for name in names]
        return pd.DataFrame(sorted(rows, key=lambda row: -sum(row[1:])), columns=["op", *CHANGES])

    @property
    def headline(self) -> str:
        pairs, changes = self._alignment.pairs, self._alignment.changes
        if self.equal:
            return f"The dumps are the same: {plural(len(pairs), 'op')}{caveat(self)}"
        return f"{tally(self)}; {len(pairs) - sum(bool(c.a and c.b) for c in changes):,} the same{caveat(self)}"

    def __repr__(self) -> str:
        lines = [self.headline]
        for each in self._alignment.changes[:_SHOWN_CHANGES]:
            place = " → ".join(str(op.line) for op in (each.a, each.b) if op is not None)
            lines.append(f"  {each.change:<8}line {place}  {_name(each)}  {each.what}".rstrip()[:200])
        if len(self._alignment.changes) > _SHOWN_CHANGES:
            lines.append(f"  and {len(self._alignment.changes) - _SHOWN_CHANGES:,} more in .changes")
        return "\n".join(lines)


def alignment_of(found: DumpDiff) -> Alignment:
    return found._alignment


def caveat(found: DumpDiff) -> str:
    """For the end of a headline: that a stage of a log was pieced together on a guess. Otherwise empty."""
    of_stages = len(sections_of(found.a)) == len(sections_of(found.b)) == 1
    return f" ({guess})" if of_stages and (guess := guess_in(found.b, found.a)) else ""


def tally(found: DumpDiff) -> str:
    """Such as "2 ops added, 1 changed"."""
    counts = Counter(each.change for each in alignment_of(found).changes)
    first, *others = [change for change in CHANGES if counts[change]] or ["changed"]
    return ", ".join([f"{plural(counts[first], 'op')} {first}", *(f"{counts[c]:,} {c}" for c in others)])


def _name(change: Change) -> str:
    return next(op.name for op in (change.a, change.b) if op is not None)


def _section_pairs(a: Dump, b: Dump) -> Iterator[tuple[list[Op], list[Op]]]:
    """The top ops of the sections that correspond: by place, or where one log has more, by the names of the passes."""
    names = [[part.name for part in sections_of(dump)] for dump in (a, b)]
    stretches = [(0, len(sections_of(a)), 0, len(sections_of(b)))]
    if len(sections_of(a)) != len(sections_of(b)):
        stretches = [opcode[1:] for opcode in difflib.SequenceMatcher(None, names[0], names[1]).get_opcodes()]
    for start_a, end_a, start_b, end_b in stretches:
        for x, y in zip_longest(sections_of(a)[start_a:end_a], sections_of(b)[start_b:end_b]):
            yield x.block.ops if x else [], y.block.ops if y else []


def pass_diff(log: Dump, section: int) -> DumpDiff | None:
    """What changed in that section of a log. `None` for the first, and for the first dump of a function."""
    alignment = align_pass(log, section)
    return None if alignment is None else DumpDiff(log.section(section - 1), log.section(section), alignment)


def diff_dumps(a: Dump | StrPath, b: Dump | StrPath) -> DumpDiff:
    """What differs between two dumps. Logs are compared section by section."""
    with reading_alike():
        a, b = as_dump(a), as_dump(b)
        if len(sections_of(a)) == len(sections_of(b)) == 1:
            return DumpDiff(a, b, align_stages(a, b))
        comparisons = [Comparison(State(x), State(y)) for x, y in _section_pairs(a, b)]
        return DumpDiff(a, b, Alignment.of(comparisons, line_numbers(a), line_numbers(b)))
