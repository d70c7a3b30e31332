"""Comparing two trees of ops: which ops and values pair up, and what differs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pimviz.analysis.diff import ops as diff_ops
from pimviz.analysis.diff.align import Aligner
from pimviz.analysis.diff.keys import Fingerprints, Labels
from pimviz.core.ir import Block, Op, Value

_IMPLICIT = ("scf.yield", "affine.yield")
_MAX_OPERANDS_SHOWN = 8
_SURELY_FEWEST = 1
"""No alignment can give fewer changes than so many."""


class Change(NamedTuple):
    """An op that was added (`a` is `None`), removed (`b` is `None`) or changed."""

    a: Op | None
    b: Op | None
    what: str = ""

    @property
    def change(self) -> str:
        return "added" if self.a is None else "removed" if self.b is None else "changed"


class Comparison:
    """The ops `a` against the ops `b`. `pairs` and `changes` are in text order.

    `current` gives the op that stands in for one of `a`, at any depth: in a log, a later dump of the same function.
    """

    def __init__(self, a: Sequence[Op], b: Sequence[Op], current: Callable[[Op], Op] | None = None) -> None:
        self._current = current
        self._labels = Labels()
        self._a, self._b = self._updated(a), list(b)
        self._ops_a, self._ops_b = self._flatten(self._a, True), self._flatten(self._b, False)
        self._labels.number_all(self._ops_a + self._ops_b)
        if [op.name for op in self._ops_a] == [op.name for op in self._ops_b]:
            self._compare(None)
            if len(self.changes) <= _SURELY_FEWEST:
                return
        sides = Fingerprints(self._ops_a, self._labels), Fingerprints(self._ops_b, self._labels)
        self._compare(Aligner(*sides, self._labels))

    def _updated(self, ops: Sequence[Op]) -> list[Op]:
        return list(ops if self._current is None else map(self._current, ops))

    def _flatten(self, ops: list[Op], first: bool) -> list[Op]:
        flat, stack = [], ops[::-1]
        while stack:
            flat.append(op := stack.pop())
            if op.regions:
                stack += (self._updated(op.children()) if first else op.children())[::-1]
        return flat

    def _compare(self, aligner: Aligner | None) -> None:
        """Pairs ops with the aligner, or by their places."""
        self._aligner = aligner
        self._steps: list[tuple[Op | None, Op | None]] = []
        self._values: dict[Value, Value] = {}
        self._outer: set[Value] = set()
        self._blocks: dict[Block, Block] = {}
        self._pair_tops()
        self.pairs = [(x, y) for x, y in self._steps if x is not None and y is not None]
        moves = self._moves()
        self.changes = []
        for x, y in self._steps:
            if x is None or y is None:
                self.changes.append(Change(x, y, moves.get(x or y, "")))
            elif what := self._differences(x, y):
                self.changes.append(Change(x, y, what))

    def _pair_tops(self) -> None:
        """Where only one side has a module around its ops, that module is the difference, and not all inside it."""
        a, b = self._a, self._b
        wrapped_a, wrapped_b = ([op.name for op in ops] == ["builtin.module"] for ops in (a, b))
        if wrapped_a and b and all(op.name != "builtin.module" for op in b):
            self._steps.append((a[0], None))
            a = self._updated(a[0].children())
        elif wrapped_b and a and all(op.name != "builtin.module" for op in a):
            self._steps.append((None, b[0]))
            b = b[0].children()
        self._pair_ops(a, b)

    def _pair_ops(self, a: list[Op], b: list[Op]) -> None:
        if self._aligner is None:
            partner = {x: y for x, y in zip(a, b, strict=False) if x.name == y.name}
        else:
            self._aligner.align(a, b)
            partner = self._aligner.partner
        rest = iter(b)
        for x in a:
            if (y := partner.get(x)) is None:
                self._steps += [(op, None) for op in self._flatten([x], True)]
                continue
            while (added := next(rest)) is not y:
                self._steps += [(None, op) for op in added.walk()]
            self._steps.append((x, y))
            if x.results:
                self._pair_values(x.results, y.results)
            if x.regions or y.regions:
                self._pair_regions(x, y)
        self._steps += [(None, op) for added in rest for op in added.walk()]

    def _pair_values(self, a: Sequence[Value], b: Sequence[Value]) -> None:
        """By place. Of lists of different lengths, the ends with the same types and numbers of uses pair first."""
        if len(a) != len(b):
            traits_a, traits_b = ([(value.type, len(value.uses)) for value in values] for values in (a, b))
            shorter, end = min(len(a), len(b)), 0
            start = next((at for at in range(shorter) if traits_a[at] != traits_b[at]), shorter)
            while start + end < shorter and traits_a[-1 - end] == traits_b[-1 - end]:
                end += 1
            self._values.update(zip(a[len(a) - end :], b[len(b) - end :], strict=True))
            a, b = a[: len(a) - end], b[: len(b) - end]
        self._values.update(zip(a, b, strict=False))

    def _pair_regions(self, x: Op, y: Op) -> None:
        for region_a, region_b in zip_longest(x.regions, y.regions):
            a, b = (region.blocks if region else [] for region in (region_a, region_b))
            if len(a) == len(b):
                for block_a, block_b in zip(a, b, strict=True):
                    self._pair_blocks(block_a, block_b)
                    self._pair_ops(self._updated(_written(block_a, y)), _written(block_b, x))
                continue
            start = len(self._steps)
            ops_a, ops_b = (
                [op for block in blocks for op in _written(block, other)] for blocks, other in ((a, y), (b, x))
            )
            self._pair_ops(self._updated(ops_a), ops_b)
            votes = Counter((p.block, q.block) for p, q in self._steps[start:] if p and q and q.parent is y)
            taken = set()
            for block_a, block_b in [*zip(a[:1], b[:1], strict=False), *(pair for pair, _ in votes.most_common())]:
                if block_a not in self._blocks and block_b not in taken:
                    taken.add(block_b)
                    self._pair_blocks(block_a, block_b)

    def _pair_blocks(self, a: Block, b: Block) -> None:
        self._blocks[a] = b
        self._pair_values(a.arguments, b.arguments)

    def _moves(self) -> dict[Op | None, str]:
        """Finds ops that were removed in one place and added in another. Their users have not changed."""
        added: dict[tuple[object, ...], list[Op]] = {}
        for x, y in self._steps:
            if x is None and y is not None:
                added.setdefault((self._labels[y], *y.operands), []).append(y)
        notes: dict[Op | None, str] = {}
        for x, y in self._steps if added else ():
            if (
                y is None
                and x is not None
                and (same := added.get((self._labels[x], *map(self._values.get, x.operands))))
            ):
                moved = same.pop(0)
                self._pair_values(x.results, moved.results)
                if x.body and moved.body:
                    self._pair_values(x.body.arguments, moved.body.arguments)
                notes[x], notes[moved] = f"moved to line {moved.line}", f"moved from line {x.line}"
        return notes

    def _differences(self, x: Op, y: Op) -> str:
        found = [] if self._labels[x] == self._labels[y] else list(diff_ops.own_differences(x, y))
        if x.regions or y.regions:
            found += diff_ops.block_differences(x, y, self._blocks)
        if list(map(self._values.get, x.operands)) != y.operands:
            found += self._operand_differences(x, y)
        if (x.successors or y.successors) and list(map(self._blocks.get, x.successors)) != list(y.successors):
            old, new = (", ".join(f"{block.label} (line {block.line})" for block in op.successors) for op in (x, y))
            found.append(f"operand: successors {diff_ops.sides(old, new)}")
        if not found and x.written_types != y.written_types:
            return diff_ops.written_difference(x, y) or ""
        return "; ".join(found)

    def _agree(self, u: Value, v: Value) -> bool:
        """Values that neither side defines pair up as they are first met."""
        if u.owner is None and v.owner is None and u not in self._values and v not in self._outer:
            self._values[u] = v
            self._outer.add(v)
        return self._values.get(u) is v

    def _operand_differences(self, x: Op, y: Op) -> Iterator[str]:
        if len(x.operands) != len(y.operands):
            yield f"operands: {diff_ops.sides(*(', '.join(v.name for v in op.operands) or 'none' for op in (x, y)))}"
            return
        pairs = enumerate(zip(x.operands, y.operands, strict=True))
        differing = [(position, u, v) for position, (u, v) in pairs if not self._agree(u, v)]
        for position, u, v in differing[:_MAX_OPERANDS_SHOWN]:
            yield f"operand {position}: {diff_ops.sides(f'{u.name} (line {u.line})', f'{v.name} (line {v.line})')}"
        if len(differing) > _MAX_OPERANDS_SHOWN:
            yield f"and {len(differing) - _MAX_OPERANDS_SHOWN:,} more operands"


def _written(block: Block, other: Op) -> list[Op]:
    """The block's ops, without an empty terminator that the `other` op's custom syntax would leave out."""
    ops = block.ops
    if ops and ops[-1].generic and not other.generic and ops[-1].name in _IMPLICIT and not ops[-1].operands:
        return ops if any(child.name in _IMPLICIT for child in other.children()[-1:]) else ops[:-1]
    return ops
