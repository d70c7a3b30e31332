"""Comparing stages of pass logs, whose sections may each print only one function or an inner module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pimviz.analysis.diff.trees import Alignment, Comparison
from pimviz.core.ir import Dump, Op, cache_of, line_numbers, sections_of, whole_file, without_collection
from pimviz.core.ir.namesakes import symbol_of
from pimviz.core.ir.states import State, history_of, spelled_alike, state_of


def align_stages(a: Dump, b: Dump) -> Alignment:
    """Two dumps of one section each. Stages of a log are compared as whole programs, or by the part that differs."""
    old, new = sections_of(a)[0], sections_of(b)[0]
    if whole_file(a) is whole_file(b):
        of_pass = align_pass(whole_file(b), new.index) if new.index == old.index + 1 else None
        return of_pass or _align_states(a, b)
    if list(map(_identity, old.block.ops)) == list(map(_identity, new.block.ops)):  # Both print the same part.
        comparison = Comparison(State(old.block.ops), State(new.block.ops))
        return Alignment.of([comparison], line_numbers(a), line_numbers(b))
    return _align_states(a, b)


def align_pass(log: Dump, section: int) -> Alignment | None:
    """What the pass before that section changed. `None` where none of what the section shows was printed before."""
    key = ("pass", section)
    if key not in cache_of(log):
        with without_collection():
            cache_of(log)[key] = _align_pass(log, section) if section else None
    return cache_of(log)[key]


def _align_pass(log: Dump, section: int) -> Alignment | None:
    history = history_of(log)
    earlier = history.earlier[section]
    if earlier is None:
        return _align_states(log.section(section - 1), log.section(section))
    if not earlier:
        return None
    a, b = State(list(earlier.values()), history, section - 1), State(list(earlier))
    return Alignment.of([Comparison(a, b, dict(_left_alone(log, a, b, a.tops, b.tops)))], a.lines(), b.lines())


def _align_states(old: Dump, new: Dump) -> Alignment:
    a, b, log = state_of(old), state_of(new), whole_file(old)
    alike = dict(_left_alone(log, a, b, a.tops, b.tops)) if log is whole_file(new) else {}
    return Alignment.of([Comparison(a, b, alike)], _lines(old, a), _lines(new, b))


def _lines(stage: Dump, state: State) -> Sequence[int]:
    return state.lines() if state.history else line_numbers(stage)


def _identity(op: Op) -> tuple[str, str]:
    return op.name, symbol_of(op)


def _left_alone(log: Dump, a: State, b: State, old: list[Op], new: list[Op]) -> Iterator[tuple[Op, Op]]:
    """The outermost modules and functions among the ops that both states spell alike."""
    by_identity = {_identity(op): op for op in old if op.regions and (symbol_of(op) or op.name == "builtin.module")}
    for y in new:
        if not y.regions or (x := by_identity.pop(_identity(y), None)) is None:
            continue
        if a.is_as_printed(x) and b.is_as_printed(y) and (x is y or spelled_alike(log, x, y)):
            yield x, y
        elif "function_type" not in y.attributes:
            yield from _left_alone(log, a, b, a.children(x), b.children(y))
