"""Telling apart the ops of a pass log that share a name, such as the `@main` of each inner module.

A pass manager takes them in the program's order, and runs the same passes on each. Threads may disturb that order,
so it is held against what the ops contain.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pimviz.core.ir.model import Op, Section

_MAX_PASSES = 512  # in one round
_CLEARLY_BETTER = 0.25  # in likeness, for each op that is taken out of its turn


def symbol_of(op: Op) -> str:
    """The name that the op defines, without its `@`, or ""."""
    symbol = op.attributes.get("sym_name")
    if symbol is None and op.regions and "@" in op.syntax:
        symbol = next((word for word in op.syntax.split() if word[0] == "@"), "").partition("(")[0].strip("@,")
    return str(symbol or "")


class Round(NamedTuple):
    """For each of the namesakes in turn, the ops that print it. `leads` is set if no section has yet shown them all."""

    turns: list[list[Op]]
    leads: bool = False


def rounds(printed: list[tuple[Section, list[Op]]]) -> Iterator[tuple[Op, Round]]:
    """The round of each op, from the sections that have ops of one name. It has no turns where order tells nothing."""
    several = [at for at, (_, ops) in enumerate(printed) if len(ops) > 1]
    for at, stop in itertools.pairwise([*several, len(printed)]):
        together = printed[at][1]
        if at == several[0]:
            yield from _leading_rounds(printed[:at], len(together))
        yield from zip(together, itertools.repeat(Round([[op] for op in together])))
        yield from _rounds_of_run(printed[at + 1 : stop], len(together))


def _leading_rounds(run: list[tuple[Section, list[Op]]], count: int) -> Iterator[tuple[Op, Round]]:
    """Before a section shows several, the program may have had just one, in a module that was all of it."""
    found = list(_rounds_of_run(run, count))
    holders = {symbol_of(section.block.ops[0]) for section, ops in run if section.block.ops != ops}
    is_regular = all(each.turns for _, each in found)
    if is_regular or not holders:
        is_clear = is_regular and len(holders) in (0, count)
        yield from ((op, Round(each.turns if is_clear else [], leads=True)) for op, each in found)


def _rounds_of_run(run: list[tuple[Section, list[Op]]], count: int) -> Iterator[tuple[Op, Round]]:
    """A round is `count` repeats of some passes. The longest is taken, since MLIR joins adjacent nested pipelines."""
    titles, ops, start = [section.title for section, _ in run], [op for _, (op,) in run], 0
    while start < len(ops):
        for passes in range(min((len(ops) - start) // count, _MAX_PASSES), 0, -1):
            stop = start + passes * count
            if all(titles[at] == titles[at - passes] for at in range(start + passes, stop)):
                turns = [ops[at : at + passes] for at in range(start, stop, passes)]
                break
        else:
            turns, stop = [], len(ops)
        yield from zip(ops[start:stop], itertools.repeat(Round(turns)))
        start = stop


def overlap(ours: Counter[str], others: Iterable[str]) -> float:
    """The share of names that both have. An op without a name does not count."""
    theirs = Counter(others)
    ours[""] = theirs[""] = 0
    return (ours & theirs).total() / ((ours | theirs).total() or 1)


def likeness(a: list[Op], b: list[Op]) -> float:
    """From 0 to 1 by the names of the ops, and 2 if they are also spelled and linked alike."""
    if len(a) == len(b) and all(_spelling(x) == _spelling(y) for x, y in zip(a, b, strict=True)):
        return 2
    return overlap(Counter(op.name for op in a), (op.name for op in b))


def _spelling(op: Op) -> object:
    return op.name, op.syntax, repr(op.attributes), [value.name for value in op.operands]


def seats(new: list[list[Op]], old: list[list[Op]]) -> tuple[list[int], bool]:
    """Which of the old ops each new one is, given all that each holds; and whether order and likeness agree on it."""
    in_order = list(range(len(new)))
    alike = {(x, y): likeness(new[x], old[y]) for x in in_order for y in in_order}
    taken: dict[int, int] = {}
    for x, y in sorted(alike, key=lambda pair: (-alike[pair], pair[0] != pair[1])):
        if x not in taken and y not in taken.values():
            taken[x] = y
    gains = [alike[x, y] - alike[x, x] - _CLEARLY_BETTER for x, y in taken.items() if x != y]
    return [taken[x] for x in in_order] if sum(gains) > 0 else in_order, not gains
