"""The whole program at one stage of a pass log, pieced together from the sections up to it."""

from __future__ import annotations

from dataclasses import dataclass

from pimviz.core.ir.dump import Dump, cache_of, section_at, sections_of, source_of, whole_file
from pimviz.core.ir.history import History
from pimviz.core.ir.literals import uses_aliases
from pimviz.core.ir.model import Block, Op
from pimviz.core.ir.namesakes import symbol_of


def history_of(dump: Dump) -> History:
    """The history of the log that the dump is, or is a section of."""
    log = whole_file(dump)
    if "history" not in cache_of(log):
        cache_of(log)["history"] = History(sections_of(log))
    return cache_of(log)["history"]


def guess_in(*stages: Dump) -> str:
    """A clause on a section whose place in the program is a guess, if the state at one of the stages rests on one."""
    for stage in stages:
        guesses = history_of(stage).guesses if len(sections_of(whole_file(stage))) > 1 else []
        for section in sections_of(stage) if guesses else ():
            if op := guesses[section.index]:
                name = f"@{symbol_of(op)}" if symbol_of(op) else op.name
                return f"the log does not say which {name} line {op.line} prints, so that is a guess"
    return ""


@dataclass(frozen=True)
class State:
    """The program after the section of that index. Without a `history`, each op is as it was printed.

    An op that was printed alone has no `parent`, so go down through these methods, and not through the op's own.
    """

    tops: list[Op]
    history: History | None = None
    section: int = 0

    def ops_in(self, block: Block) -> list[Op]:
        return self.history.ops_in(block, self.section) if self.history else block.ops

    def children(self, op: Op) -> list[Op]:
        return self.history.children(op, self.section) if self.history else op.children()

    def ops(self) -> list[Op]:
        """All ops, each before those inside it."""
        if self.history:
            return list(self.history.walk(self.tops, self.section))
        return [op for top in self.tops for op in top.walk()]

    def lines(self) -> list[int]:
        """The numbers of the lines that spell the program, in its order. `Dump.line` gives the text of any of them."""
        return list(dict.fromkeys(line for op in self.tops for line in self._lines_of(op)))

    def is_as_printed(self, op: Op) -> bool:
        return self.history is None or self.history.is_as_printed(op, self.section)

    def _lines_of(self, op: Op) -> list[int]:
        if self.is_as_printed(op) or not (printed := op.children()):
            return [*range(op.line, op.end_line + 1)]
        inside = [line for child in self.children(op) for line in self._lines_of(child)]
        return [*range(op.line, printed[0].line), *inside, *range(printed[-1].end_line + 1, op.end_line + 1)]


def spelled_alike(log: Dump, x: Op, y: Op) -> bool:
    """Whether two ops of a log have the same text, but for indentation, and it means the same in both places."""
    if x.end_line - x.line != y.end_line - y.line or x.end_line == x.line:
        return False
    a, b = ("\n".join(map(str.strip, source_of(log).lines[op.line - 1 : op.end_line])) for op in (x, y))
    if a != b or "dense_resource" in a:
        return False
    return section_at(log, x).aliases == section_at(log, y).aliases or not uses_aliases(a)


def state_of(stage: Dump) -> State:
    """The whole program at a stage: a dump of one section. Of a dump of several, it is that after the last."""
    section = sections_of(stage)[-1]
    if len(sections_of(whole_file(stage))) == 1:
        return State(section.block.ops)
    history = history_of(stage)
    root = history.roots[section.index]
    if root is section.block:
        return State(section.block.ops)
    return State(history.ops_in(root, section.index), history, section.index)
