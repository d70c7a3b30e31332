"""The rules about bounds and shapes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from pimviz.analysis.checks.dump_subject import Access, DumpSubject, iterations, span
from pimviz.analysis.checks.findings import Finding
from pimviz.core.dialects import Kind
from pimviz.core.ir import Op
from pimviz.core.memory import HOST, MISSING, Layout, Unknown
from pimviz.core.memory.bounds import left_source
from pimviz.core.memory.numbers import chunks, spread
from pimviz.core.memory.records import Requirement


def _byte_reach(layout: Layout, side: int) -> int | None:
    reach, each = layout.reach(), layout.element.bytes
    return None if reach is None or each is None else reach[side] * each


def _astray(subject: DumpSubject) -> np.ndarray:
    """The accesses that leave their buffer or their view. Those that have no buffer to hold against are noted."""
    found, unrolled = subject.accesses, subject.unrolled
    lows, highs = (subject.of_layouts(partial(_byte_reach, side=side)) for side in (0, 1))
    wholes, sizes = subject.of_layouts(lambda each: each.bytes), np.append(unrolled.buffers.bytes, MISSING)
    astray = np.zeros(len(found), bool)
    for part in chunks(len(found)):
        layout, offset, skip, size = found.layout[part], found.view_offset[part], found.skip[part], found.bytes[part]
        low, high, capacity = lows[layout], highs[layout], sizes[found.buffer[part]]
        measured, sized = (low != MISSING) & (high != MISSING), capacity != MISSING
        astray[part] = measured & ((offset + low < 0) | (sized & (offset + high > capacity)))
        astray[part] |= (skip < 0) | (size < 0) | (skip + size > wholes[layout])
        subject.unbounded[found.operand[part][~(measured & sized) & (size != 0)]] = True
    return astray


def _culprits(subject: DumpSubject, rows: np.ndarray) -> np.ndarray:
    """For each of these accesses, the line of a view that it is made from and that leaves its source, or 0."""
    found, outside = subject.accesses, [each.view.outside for each in subject.unrolled.operands]
    return spread(outside, found.operand[rows], subject.steps.iteration[found.step[rows]])


def _left_source(access: Access) -> tuple[str, str] | None:
    """What is wrong and what would fix it, for the first view in the chain that leaves its source."""
    scope, at = access.site.scope, access.iteration
    if (overrun := left_source(access.operand.view, scope, at)) is None:
        return None
    view = next(each for each in access.operand.view.chain() if each.window and each.value.line == overrun.line)
    own = view is access.operand.view and access.site.row is not None and access.site.row.kind is Kind.INDEXED
    who = "it" if own or overrun.line == access.site.op.line else f"{view.value.name} (line {overrun.line})"
    fix = "Tighten the loop's bound, or the offset or size" if scope.describe(at) else "Correct the offset or size"
    return f"{who} takes {overrun.text}", fix


def _past_view(access: Access, skip: int) -> bool:
    return skip < 0 or access.bytes < 0 or skip + access.bytes > (access.layout.bytes or 0)


def _past_end(subject: DumpSubject, row: int) -> tuple[str, str]:
    access, skip = subject.access(row), int(subject.accesses.skip[row])
    if _past_view(access, skip):
        wrong = f"it takes {access.bytes:,} B from offset {skip:,}, and the operand has {access.layout.bytes:,} B"
        return wrong, "Correct the op's size or offset, which count bytes"
    low, high = (access.start - skip + (_byte_reach(access.layout, side) or 0) for side in (0, 1))
    capacity = subject.unrolled.buffers.bytes[subject.accesses.buffer[row]]
    has = "" if capacity == MISSING else f", which has {capacity:,} B"
    fix = "Correct the view's offset, sizes or strides, or allocate more"
    return f"it reaches {span(low, high)} of {access.home}{has}", fix


def out_of_bounds(subject: DumpSubject) -> Iterator[Finding]:
    """A view that leaves its source is reported at the first op to use it, or else where it is made."""
    found, operands = subject.accesses, subject.unrolled.operands
    astray = _astray(subject)
    suspect = np.array([type(each.view.outside) is not int or each.view.outside > 0 for each in operands], bool)
    rows = np.flatnonzero(suspect[found.operand])
    astray[rows[_culprits(subject, rows) > 0]] = True
    astray &= found.bytes != 0
    subject.astray[found.operand[astray]] = True
    rows = np.flatnonzero(astray & subject.open_rows(subject.static))
    subject.blame(rows)
    whole = subject.of_layouts(lambda each: each.bytes)[found.layout[rows]]
    subject.oversized[found.operand[rows[found.skip[rows] + found.bytes[rows] > whole]]] = True
    reported, told = set(), set()
    firsts = sorted(subject.rows_once_per_op(rows))
    culprits = _culprits(subject, np.array([row for row, _ in firsts], np.int64)).tolist()
    for (row, count), culprit in zip(firsts, culprits, strict=True):
        access = subject.access(row)
        told.update([access.site.op, *[view.value.op for view in access.operand.view.chain()]])
        if culprit > 0 and culprit in reported:
            continue
        reported.add(culprit)
        fallback = f"the view at line {culprit} leaves its source", "Correct that view"
        wrong, fix = (_left_source(access) or fallback) if culprit > 0 else _past_end(subject, row)
        yield subject.at_row(row, count, f"{access.does} out of bounds: {wrong}", fix)
    for finding, op in _broken(subject, "out-of-bounds"):
        if op not in told and op.line not in reported:
            yield finding


def shape_mismatch(subject: DumpSubject) -> Iterator[Finding]:
    return (finding for finding, _ in _broken(subject, "shape-mismatch"))


def _broken(subject: DumpSubject, rule: str) -> Iterator[tuple[Finding, Op]]:
    """The first requirement of each op that is sure to be broken."""
    by_op: dict[Op, list[Requirement]] = {}
    for each in subject.unrolled.requirements:
        if each.rule == rule and each.doubt is None and type(each.broken) is not Unknown:
            by_op.setdefault(each.op, []).append(each)
    for op, (first, *others) in by_op.items():
        scope = first.scope
        own = np.broadcast_to(first.broken, scope.count)
        at = int(own.argmax())
        count = int(reduce(np.logical_or, [each.broken for each in others if each.scope is scope], own).sum())
        assert first.explain is not None
        wrong, _, fix = first.explain(partial(scope.pick, home=scope, iteration=at)).rpartition(". ")
        core = scope.pick(first.core, scope, at)
        subject.faulty_ops.add(op)
        subject.faulty_cores.add(core)
        message = ". ".join([f"{op.name} {wrong}", *iterations(scope, at, count, scope.count), fix])
        yield Finding(f"{message}.", op.line, None if core == HOST else core, count=count), op
