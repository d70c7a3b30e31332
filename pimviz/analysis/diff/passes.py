"""What each pass of a log changed.

A pass that runs on one function prints only that function, so the section before need not be about the same op.
Each section is compared with the latest state of what it shows, pieced together from the earlier ones. Where it
shows more than any did, only the parts that were printed before are compared.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pimviz.analysis.diff.dumps import Alignment, DumpDiff
from pimviz.analysis.diff.trees import Comparison
from pimviz.core.ir import Dump, Op, cache_of, line_numbers, section_at, sections_of, without_collection

_MAX_CANDIDATES = 16


def _identity(op: Op) -> tuple[str, str]:
    symbol = op.attributes.get("sym_name") or next((word for word in op.syntax.split() if word[0] == "@"), "")
    return op.name, str(symbol).strip("@,")


def _symbols_in(op: Op) -> Iterator[Op]:
    """The outermost ops in it that have a name and a body, such as functions."""
    for child in op.children():
        if child.regions:
            yield from [child] if _identity(child)[1] else _symbols_in(child)


class _History:
    """For the outermost ops of a section that were printed before, the op that each is the next state of."""

    def __init__(self, dump: Dump) -> None:
        self.earlier: dict[int, dict[Op, Op]] = {}
        self._later: dict[Op, tuple[int, Op]] = {}
        latest: dict[tuple[str, str], dict[Op, None]] = {}
        for part in sections_of(dump):
            earlier = self.earlier[part.index] = {}
            waiting = part.block.ops[::-1]
            while waiting:
                new = waiting.pop()
                if candidates := list(latest.get(_identity(new), ()))[-_MAX_CANDIDATES:]:
                    old = earlier[new] = self._most_alike(new, candidates, part.index)
                    for op in self.walk(old, part.index):
                        if op.regions:
                            latest[_identity(op)].pop(op, None)
                    self._later[old] = part.index, new
                else:
                    waiting += list(_symbols_in(new))[::-1]
            for op in part.ops:
                if op.regions:
                    latest.setdefault(_identity(op), {})[op] = None

    def _most_alike(self, op: Op, candidates: list[Op], section: int) -> Op:
        if len(candidates) == 1:
            return candidates[0]
        names = Counter(inner.name for inner in op.walk())

        def likeness(candidate: Op) -> float:
            others = Counter(inner.name for inner in self.walk(candidate, section))
            return (names & others).total() / (names | others).total()

        return max(candidates, key=likeness)

    def current(self, op: Op, section: int) -> Op:
        """The state of the op just before that section."""
        while op in self._later and self._later[op][0] < section:
            op = self._later[op][1]
        return op

    def walk(self, op: Op, section: int) -> Iterator[Op]:
        stack = [op]
        while stack:
            yield (op := self.current(stack.pop(), section))
            stack += op.children()

    def lines(self, op: Op, section: int) -> list[int]:
        """The numbers of the lines that spell the op's state just before that section."""
        lines: list[int] = []
        line = op.line
        for child in op.children():
            if child.regions:
                lines += range(line, child.line)
                lines += self.lines(self.current(child, section), section)
                line = child.end_line + 1
        return [*lines, *range(line, op.end_line + 1)]


def pass_diff(log: Dump, section: int) -> DumpDiff | None:
    """What changed in that section of a log. `None` for the first, and for the first dump of a function."""
    if ("pass_diff", section) not in cache_of(log):
        with without_collection():
            cache_of(log)["pass_diff", section] = _compare(log, section) if section else None
    return cache_of(log)["pass_diff", section]


def _compare(log: Dump, section: int) -> DumpDiff | None:
    if "history" not in cache_of(log):
        cache_of(log)["history"] = _History(log)
    history, tops = cache_of(log)["history"], sections_of(log)[section].block.ops
    shown, earlier = list(history.earlier[section]), list(history.earlier[section].values())
    previous, tops_before = log.section(section - 1), sections_of(log)[section - 1].block.ops
    if len(tops) > 1 or not earlier:
        same_kind = len(tops) == 1 and [op.name for op in tops_before] == [tops[0].name]
        if same_kind and tops[0].name != "builtin.module":
            return None
        lines = line_numbers(previous), line_numbers(log.section(section))
        return DumpDiff(previous, log.section(section), Alignment.of([Comparison(tops_before, tops)], *lines))
    comparison = Comparison(earlier, shown, lambda op: history.current(op, section))
    before = log.section(section_at(log, earlier[0]).index)
    lines_a = [line for op in earlier for line in history.lines(op, section)]
    lines_b = [line for op in shown for line in range(op.line, op.end_line + 1)]
    return DumpDiff(before, log.section(section), Alignment.of([comparison], lines_a, lines_b))
