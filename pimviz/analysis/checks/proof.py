"""Of each op of a dump that takes or gives a memref: whether it is proved in bounds, faulty or unchecked, and why."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Counts, Unchecked
from pimviz.core.dialects import Kind
from pimviz.core.dialects.advice import suggested_row
from pimviz.core.ir import MemRefType, Op, Problem
from pimviz.core.memory import HOST, MISSING, Operand, Unknown, Unrolled, View
from pimviz.core.memory.numbers import Number, constant, first_unknown
from pimviz.core.memory.unknowns import unplaced

Reasons = Iterator[tuple[Op, str]]


def _memory_ops(unrolled: Unrolled) -> set[Op]:
    memrefs = [value for value in unrolled.views if value.uses or value.op]
    found = {op for value in memrefs for op in value.uses} | {value.op for value in memrefs if value.op}
    # Of an unknown op, a result whose type the text does not give may be a memref. One of the chip's may touch any.
    chips = tuple({f"{name.partition('.')[0]}." for name, row in unrolled.rows.items() if row.on_chip})
    unknown = [gap.op for gap in unrolled.gaps if gap.kind == "unknown"]
    found |= {op for op in unknown if op.name.startswith(chips) or any(each.type is None for each in op.results)}
    return found | {site.op for site in unrolled.sites if site.operands}


def _why_unknown(unrolled: Unrolled, unknown: Unknown) -> str:
    """Such as "%n (line 2), which is not static"."""
    if (cause := unknown.cause) is None:
        return "something that is not static"
    named, maker = f"{cause.name} (line {cause.line})", cause.op
    if maker is None and cause.block is None:
        return f"{cause.name}, which is not defined"
    if maker is not None and maker.problem is not None:
        return f"{named}, whose line is damaged"
    if maker is not None and maker.name not in unrolled.rows:
        return f"{named}, which comes from {maker.name}, an op that is not in the table"
    if maker is not None and any(site.row is None for site in unrolled.sites_of(maker)):
        return f"{named}, whose {maker.name} is not understood"
    if isinstance(cause.type, MemRefType):
        if cause.type.shape is None or None in cause.type.shape:
            return f"{named}, whose size is not static"
        if cause.type.element.bytes is None:
            return f"{named}, whose elements have no known size"
        return f"{named}, whose {'layout is not strided' if cause.type.strided is None else 'place is not static'}"
    return f"{named}, {unknown.why}"


def _not_followed(unrolled: Unrolled, memory: set[Op]) -> Reasons:
    """Ops that the walk did not understand. One with no memref counts if it is damaged, or holds an op with one."""
    holders: set[Op] = set()
    for parent in {op.parent for op in memory} if unrolled.gaps else ():
        while parent is not None and parent not in holders:
            holders.add(parent)
            parent = parent.parent
    offers: dict[tuple[str, int], str] = {}
    for op, kind, message in unrolled.gaps:
        if kind == "unknown" and op.name not in unrolled.rows and (op in memory or op in holders):
            if (key := (op.name, len(op.operands))) not in offers:
                offers[key] = suggested_row(op, unrolled.rows)
            yield op, f"{message}. A row such as this in an ops file would add it: {offers[key]}"
        elif kind == "malformed" or (kind == "unknown" and op in memory):
            yield op, message


def _not_walked(unrolled: Unrolled, memory: set[Op]) -> Reasons:
    for op in memory:
        row, sampled = unrolled.rows.get(op.name), unrolled.blocks.get(op.block)
        if sampled is None:
            yield op, "the op or function that holds it is not followed"
        elif row is not None and row.caveat:
            yield op, f"{op.name} is followed only in part: {row.caveat}"
        elif sampled and row is not None and row.kind not in _TOUCHING_NOTHING:
            yield op, "its loop nest passes the limit of steps, so only first and last iterations were checked"


_TOUCHING_NOTHING = (Kind.SILENT, Kind.YIELD, Kind.GLOBAL, Kind.LOOP, Kind.BRANCH, Kind.SCOPE, Kind.GRID, Kind.CORE)


def _bytes_not_followed(unrolled: Unrolled) -> Reasons:
    for site in unrolled.sites:
        roots = [operand.view.root for operand in site.operands] if site.scope.summarised else ()
        if any(root is None or (not root.lasting and constant(root.core) != HOST) for root in roots):
            yield site.op, "its loop nest passes the limit of steps, so the local bytes that it uses are not followed"


def _unsized(unrolled: Unrolled) -> Reasons:
    buffers = unrolled.buffers
    for at in np.unique(buffers.declaration[buffers.bytes == MISSING]).tolist():
        made = unrolled.declarations[at]
        if made.value.op is not None:
            why = _why_unknown(unrolled, made.bytes) if type(made.bytes) is Unknown else "a size out of range"
            yield made.value.op, f"the size of {made.value.name} is left out of the live bytes: it depends on {why}"


def _undecided_shapes(unrolled: Unrolled) -> Reasons:
    for each in unrolled.requirements:
        what = "it stays in bounds" if each.rule == "out-of-bounds" else "its shapes fit"
        if type(each.broken) is Unknown:
            yield each.op, f"whether {what} depends on {_why_unknown(unrolled, each.broken)}"
        elif each.doubt is not None:
            yield each.op, f"it is faulty if it runs, and that depends on {_why_unknown(unrolled, each.doubt)}"


def _no_capacity(unrolled: Unrolled, operand: Operand) -> str:
    unknown = first_unknown([operand.view.root.bytes]) if operand.view.root else None
    why = "a size that is not static" if unknown is None else _why_unknown(unrolled, unknown)
    return f"whether {operand.value.name} stays in its buffer depends on {why}"


def _undecided_accesses(subject: DumpSubject) -> Reasons:
    unrolled = subject.unrolled
    owners = np.repeat(np.arange(len(unrolled.sites)), subject.operand_counts)
    for at in np.flatnonzero(~subject.static | subject.unbounded | subject.astray).tolist():
        site, operand = unrolled.sites[owners[at]], unrolled.operands[at]
        if not site.scope.count:
            continue
        if found := unplaced(site):
            what = f"where {found[1].value.name} lies" if found[1] else "its channel or weight"
            yield site.op, f"{what} depends on {_why_unknown(unrolled, found[0])}"
        elif subject.astray[at]:
            why = _why_unknown(unrolled, site.doubt or Unknown())
            yield site.op, f"{operand.value.name} is out of bounds if it runs, and that depends on {why}"
        elif subject.unbounded[at] or site.doubt is None:
            yield site.op, _no_capacity(unrolled, operand)


def _unfitting_lengths(subject: DumpSubject) -> Reasons:
    """The chip takes an op's lengths from one operand, so it may run past another that does not match."""
    for site in subject.unrolled.sites:
        if (row := site.row) is None or row.fits is None or not site.scope.count or site in subject.unresolved:
            continue
        sources, dests = list[Number](), list[Number]()
        for operand in site.operands:
            if operand.name in (("dest",) if operand.writes else row.sources):
                (dests if operand.writes else sources).append(math.prod(operand.view.shape or ()))
        weight = [site.weight.shape] if type(site.weight) is View and site.weight.shape else []
        if sources and len(dests) == 1 and len(weight) == row.takes_weight and len(sources) >= len(row.sources):
            fits = row.fits(sources, dests[0], *weight)
            if fits is not True and not np.all(fits):
                yield site.op, "the sizes of its operands do not fit each other, so the chip may run past one of them"
        else:
            yield site.op, "not all of its operands and weights are memrefs of a known rank"


def _core_of(unrolled: Unrolled, op: Op, written: dict[Op, int]) -> int | None:
    """The one core that an op runs on, if there is one."""
    cores: list[Number] = [site.core for site in unrolled.sites_of(op)]
    cores = cores or [written[each] for each in (op, *op.ancestors()) if each in written][:1]
    found = {constant(core) for core in cores}
    return found.pop() if len(found) == 1 and HOST not in found else None


def damaged(problems: Iterable[Problem]) -> list[Unchecked]:
    """A row for each line that was not read in full."""
    by_line = {problem.line: problem for problem in reversed(list(problems))}
    return [
        Unchecked(line, None, op.name if op else None, f"this line is damaged: {why}")
        for line, why, op in by_line.values()
    ]


def prove(subject: DumpSubject, error_lines: set[int]) -> tuple[Counts, list[Unchecked]]:
    """Once the rules have run. An op that is faulty is not also unchecked, and the first reason given stands."""
    unrolled = subject.unrolled
    memory = _memory_ops(unrolled)
    owners = np.repeat(np.arange(len(unrolled.sites)), subject.operand_counts)
    faulty = subject.faulty_ops | {unrolled.sites[at].op for at in np.unique(owners[subject.blamed]).tolist()}
    faulty |= {op for op in memory if op.line in error_lines} if error_lines else set()
    reasons: dict[Op, str] = {}
    for op, reason in _not_followed(unrolled, memory):
        reasons.setdefault(op, reason)
    faulty = (faulty & memory) - set(reasons)
    sources = [
        _undecided_shapes(unrolled),
        [(each.op, each.message) for each in unrolled.assumptions],
        _undecided_accesses(subject),
        _unfitting_lengths(subject),
        _unsized(unrolled),
        _not_walked(unrolled, memory),
        _bytes_not_followed(unrolled),
        subject.undecided,
    ]
    for op, reason in (each for source in sources for each in source):
        if op in memory and op not in faulty:
            reasons.setdefault(op, reason)
    written = unrolled.symbols.cores.written_ids() if reasons else {}
    rows = [Unchecked(op.line, _core_of(unrolled, op, written), op.name, reason) for op, reason in reasons.items()]
    named = {op.line for op in reasons if op.problem is not None}
    rows += damaged(problem for problem in unrolled.section.problems if problem.line not in named)
    rows.sort(key=lambda row: (row.line, row.op or "", row.reason))
    return Counts(len(memory - faulty - set(reasons)), len(faulty), len(rows)), rows
