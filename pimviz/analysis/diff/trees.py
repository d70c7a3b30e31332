"""Comparing two trees of ops: which ops and values pair up, and what differs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from pimviz.analysis.diff import ops as diff_ops
from pimviz.analysis.diff.align import Aligner, InStep
from pimviz.analysis.diff.keys import Fingerprints, Labels
from pimviz.core.ir import Block, Op, Value
from pimviz.core.ir.states import State

_IMPLICIT = ("scf.yield", "affine.yield")
_MAX_OPERANDS_SHOWN = 8
_OPS_PER_CHANGE = 50
"""Where few ops can have changed, they are first paired in step. That stands if no pairing could be better."""


class Change(NamedTuple):
    """An op that was added (`a` is `None`), removed (`b` is `None`) or changed."""

    a: Op | None
    b: Op | None
    what: str = ""

    @property
    def change(self) -> str:
        return "added" if self.a is None else "removed" if self.b is None else "changed"


@dataclass(frozen=True)
class Alignment:
    """What pairs up and what differs between two dumps, and the numbers of the lines that spell each side."""

    outer_pairs: list[tuple[Op, Op]]
    alike: dict[Op, Op]
    changes: list[Change]
    lines_a: Sequence[int]
    lines_b: Sequence[int]

    @classmethod
    def of(cls, comparisons: Sequence[Comparison], lines_a: Sequence[int], lines_b: Sequence[int]) -> Alignment:
        pairs = [*chain.from_iterable(each.pairs for each in comparisons)]
        alike = {x: y for each in comparisons for x, y in each.alike.items()}
        return cls(pairs, alike, [change for each in comparisons for change in each.changes], lines_a, lines_b)

    @property
    def pairs(self) -> list[tuple[Op, Op]]:
        """All pairs, in text order, with those inside the ops that are `alike`."""
        if not self.alike:
            return self.outer_pairs
        return [
            pair
            for x, y in self.outer_pairs
            for pair in (zip(x.walk(), y.walk(), strict=False) if x in self.alike else [(x, y)])
        ]


class Comparison:
    """The program `a` against the program `b`. `pairs` and `changes` are in text order.

    `alike` pairs ops that are known to be the same inside, such as a function that a pass has left alone.
    The ops inside those are not looked at, and are not among the `pairs`.
    """

    def __init__(self, a: State, b: State, alike: dict[Op, Op] | None = None) -> None:
        self._a, self._b, self.alike = a, b, alike or {}
        self._closed = {*self.alike, *self.alike.values()}
        self._labels = labels = Labels()
        ops_a, ops_b = _flatten(a, a.tops, self._closed), _flatten(b, b.tops, self._closed)
        own_a, own_b = labels.number_all(ops_a), labels.number_all(ops_b)
        fewest = labels.fewest_changes(own_a, own_b)
        if fewest <= len(ops_a) // _OPS_PER_CHANGE or [op.name for op in ops_a] == [op.name for op in ops_b]:
            self._compare(InStep(labels))
            if len(self.changes) <= 1 or len(self.changes) == fewest == self._relabelled:
                return
        sides = Fingerprints(a, ops_a, own_a, labels), Fingerprints(b, ops_b, own_b, labels)
        self._compare(Aligner(*sides, labels))

    def _compare(self, aligner: Aligner | InStep) -> None:
        self._aligner = aligner
        self._steps: list[tuple[Op | None, Op | None]] = []
        self._values: dict[Value, Value] = {}
        self._outer: set[Value] = set()
        self._blocks: dict[Block, Block] = {}
        self._pair_tops()
        self.pairs: list[tuple[Op, Op]] = []
        self.changes: list[Change] = []
        self._relabelled = 0
        labels, partner, moves = self._labels, self._values.get, self._moves()
        for step in self._steps:
            x, y = step
            if x is None or y is None:
                self.changes.append(Change(x, y, moves.get(x or y, "")))
                self._relabelled += 1
                continue
            self.pairs.append(step)  # type: ignore[arg-type]
            is_plain = x.form is y.form and not x.regions and not x.successors and labels[x] == labels[y]
            if is_plain and [*map(partner, x.operands)] == y.operands:
                continue
            if x not in self.alike and (what := self._differences(x, y)):
                self.changes.append(Change(x, y, what))
                self._relabelled += labels[x] != labels[y]

    def _pair_tops(self) -> None:
        """Where only one side has a module around its ops, that module is the difference, and not all inside it."""
        a, b = self._a.tops, self._b.tops
        wrapped_a, wrapped_b = ([op.name for op in ops] == ["builtin.module"] for ops in (a, b))
        if wrapped_a and b and all(op.name != "builtin.module" for op in b):
            self._steps.append((a[0], None))
            a = self._a.children(a[0])
        elif wrapped_b and a and all(op.name != "builtin.module" for op in a):
            self._steps.append((None, b[0]))
            b = self._b.children(b[0])
        self._pair_ops(a, b)

    def _pair_ops(self, a: list[Op], b: list[Op]) -> None:
        self._aligner.align(a, b)
        partner, rest, steps, values = self._aligner.partner.get, iter(b), self._steps, self._values
        for x in a:
            y = partner(x)
            if y is None or (self._closed and self.alike.get(x) is not y and not self._closed.isdisjoint((x, y))):
                steps += [(op, None) for op in _flatten(self._a, [x])]
                continue
            while (added := next(rest)) is not y:
                steps += [(None, op) for op in _flatten(self._b, [added])]
            steps.append((x, y))
            if len(x.results) == 1 == len(y.results):
                values[x.results[0]] = y.results[0]
            elif x.results:
                self._pair_values(x.results, y.results)
            if (x.regions or y.regions) and x not in self.alike:
                self._pair_regions(x, y)
        steps += [(None, op) for added in rest for op in _flatten(self._b, [added])]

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
                    self._pair_ops(_written(self._a.ops_in(block_a), y), _written(self._b.ops_in(block_b), x))
                continue
            start = len(self._steps)
            ops_a, ops_b = (
                [op for block in blocks for op in _written(side.ops_in(block), other)]
                for side, blocks, other in ((self._a, a, y), (self._b, b, x))
            )
            self._pair_ops(ops_a, ops_b)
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


def _flatten(side: State, ops: list[Op], closed: Container[Op] = ()) -> list[Op]:
    """The ops and all inside them, in text order, but for what is inside the `closed` ones."""
    flat = []
    for op in ops:
        flat.append(op)
        if op.regions and op not in closed:
            flat += _flatten(side, side.children(op), closed)
    return flat


def _written(ops: list[Op], other: Op) -> list[Op]:
    """A block's ops, without an empty terminator that the `other` op's custom syntax would leave out."""
    if ops and ops[-1].name in _IMPLICIT and ops[-1].generic and not other.generic and not ops[-1].operands:
        return ops if any(child.name in _IMPLICIT for child in other.children()[-1:]) else ops[:-1]
    return ops
