"""The rules about one op's operands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from pimviz.analysis.checks.dump_subject import Access, DumpSubject, span
from pimviz.analysis.checks.findings import Finding
from pimviz.core.dialects import Kind
from pimviz.core.memory import HOST, MISSING, Layout
from pimviz.core.memory.numbers import spread
from pimviz.core.memory.view_ops import leaves
from pimviz.support.units import plural

_MAX_COMPARED = 1 << 22  # elements of two strided views, in all, that are compared one by one


def unresolved_address(subject: DumpSubject) -> Iterator[Finding]:
    sites, steps = subject.unrolled.sites, subject.steps
    by_cause: dict[object, list[int]] = {}
    for at, site in enumerate(sites):
        if site in subject.unresolved and site.row is not None and site.row.on_chip:
            by_cause.setdefault(subject.unresolved[site][0].cause, []).append(at)
    first_steps = dict(zip(*np.unique(steps.site, return_index=True), strict=True)) if by_cause else {}
    for first, *others in by_cause.values():
        site = sites[first]
        unknown, operand = subject.unresolved[site]
        what = f"where {operand.value.name} lies" if operand else "its channel or weight"
        what = "whether and how often it runs" if site.doubt else what
        cause, fix = unknown.cause, "Compute it from constants and loop counters"
        named = "a branch" if cause is None else f"{cause.name} (line {cause.line})"
        if cause is not None and cause.op is not None and cause.op.name not in subject.unrolled.rows:
            fix = f"It comes from {cause.op.name}, which is not in the op table: add that with `register_op`"
        sentences = [f"{site.op.name} cannot be placed: {what} depends on {named}, which is not static"]
        sentences += [f"The same goes for {plural(len(others), 'later op')}"] if others else []
        subject.faulty_cores.update(steps.core[[first_steps[at] for at in (first, *others)]].tolist())
        yield subject.finding(first_steps[first], site.scope.count, [*sentences, fix], operand)


def host_operand(subject: DumpSubject) -> Iterator[Finding]:
    found, unrolled = subject.accesses, subject.unrolled
    local = [
        site.row is not None and each.name not in site.row.host for site in unrolled.sites for each in site.operands
    ]
    wrong = subject.open_rows(subject.on_chip & np.array(local, bool))
    rows = np.flatnonzero(wrong & subject.of_buffers(unrolled.buffers.core == HOST, False))
    rows = rows[subject.steps.core[found.step[rows]] != HOST]
    subject.blame(rows)
    # Once a result has been put on the host, those who take it from there are not at fault.
    first_write = np.full(len(unrolled.buffers), len(found))
    np.minimum.at(first_write, found.buffer[rows[found.writes[rows]]], rows[found.writes[rows]])
    rows = rows[found.writes[rows] | (rows < first_write[found.buffer[rows]])]
    for row, count in subject.rows_once_per_op(rows):
        access = subject.access(row)
        fix = "Write to an allocation inside the core, and copy that to the host"
        yield subject.at_row(
            row,
            count,
            f"{access.does}, which is in host memory: the {access.buffer.origin} {access.home}",
            fix if access.operand.writes else "Copy it to an allocation inside the core first",
        )


def _left_source(access: Access) -> tuple[str, str] | None:
    """What is wrong and what would fix it, for the first view in the chain that leaves its source."""
    scope, at = access.site.scope, access.iteration
    for view in access.operand.view.chain():
        if view.window is None or view.source is None or view.source.shape is None:
            continue
        for dim, numbers in enumerate(zip(*view.window, strict=True)):
            start, size, step = (scope.pick(number, view.scope, at) for number in numbers)
            extent = scope.pick(view.source.shape[dim], view.source.scope, at)
            if leaves(start, size, step, extent):
                last = start + (size - 1) * step
                taken = f"index {start}" if size == 1 else f"indices {start} to {last}"
                own = view.value.line != access.site.op.line and access.site.row.kind is not Kind.INDEXED  # type: ignore[union-attr]
                who = f"{view.value.name} (line {view.value.line})" if own else "it"
                return (
                    f"{who} takes {taken} of dim {dim} of {view.source.value.name}, which has size {extent}",
                    "Tighten the loop's bound, or the offset or size"
                    if scope.describe(at)
                    else "Correct the offset or size",
                )
    return None


def _byte_reach(layout: Layout, side: int) -> int | None:
    reach, each = layout.reach(), layout.element.bytes
    return None if reach is None or each is None else reach[side] * each


def out_of_bounds(subject: DumpSubject) -> Iterator[Finding]:
    found, unrolled = subject.accesses, subject.unrolled
    low, high = (subject.of_layouts(partial(_byte_reach, side=side))[found.layout] for side in (0, 1))
    measured = (low != MISSING) & (high != MISSING)
    capacity, whole = subject.of_buffers(unrolled.buffers.bytes, MISSING), subject.of_layouts(lambda each: each.bytes)
    low += found.view_offset
    high += found.view_offset
    past_buffer = measured & ((low < 0) | ((high > capacity) & (capacity != MISSING)))
    past_view = (found.skip < 0) | (found.bytes < 0) | (found.skip + found.bytes > whole[found.layout])
    culprit = spread(
        [each.view.outside for each in unrolled.operands], found.operand, subject.steps.iteration[found.step]
    )
    rows = np.flatnonzero((past_buffer | past_view | (culprit > 0)) & subject.open_rows(subject.static))
    subject.blame(rows)
    subject.oversized[found.operand[rows[past_view[rows]]]] = True
    reported = set()
    for row, count in sorted(subject.rows_once_per_op(rows)):
        access = subject.access(row)
        if culprit[row] > 0:
            if culprit[row] in reported:
                continue
            reported.add(culprit[row])
            wrong, fix = _left_source(access) or (
                f"the view at line {culprit[row]} leaves its source",
                "Correct that view",
            )
        elif past_view[row]:
            skip = found.skip[row]
            wrong = f"it takes {access.bytes:,} B from offset {skip:,}, and the operand has {access.layout.bytes:,} B"
            fix = "Correct the op's size or offset, which count bytes"
        else:
            wrong = f"it reaches {span(low[row], high[row])} of {access.home}, which has {capacity[row]:,} B"
            fix = "Correct the view's offset, sizes or strides, or allocate more"
        yield subject.at_row(row, count, f"{access.does} out of bounds: {wrong}", fix)


def non_contiguous_operand(subject: DumpSubject) -> Iterator[Finding]:
    rows = np.flatnonzero(subject.open_rows(subject.on_chip) & ~subject.contiguous)
    subject.blame(rows)
    for row, count in subject.rows_once_per_op(rows):
        access = subject.access(row)
        layout, (dim, flat) = access.layout, access.layout.breaking_dimension() or (0, 1)
        fix = (
            "Write to a contiguous buffer, and copy each run"
            if access.operand.writes
            else "Copy its runs to a contiguous buffer"
        )
        yield subject.at_row(
            row,
            count,
            f"{access.does} as one flat run of {access.bytes:,} B, but it is {layout.runs:,} separate runs",
            f"Dim {dim} steps by {plural(layout.strides[dim] or 0, 'element')} where a flat run steps by {flat:,}",
            f"{fix}, or use one op for each run",
        )


def _bytes_of(access: Access) -> np.ndarray:
    each = access.layout.element.bytes or 1
    return access.start + np.unique(access.layout.offsets().reshape(-1, 1) * each + np.arange(each))


def overlapping_operands(subject: DumpSubject) -> Iterator[Finding]:
    found, steps = subject.accesses, subject.steps
    usable = subject.open_rows(subject.of_sites(lambda site: site.row and site.row.kind in (Kind.COMPUTE, Kind.COPY)))
    # Writes come last in a step. Pair each read with the last access, then the one before, while those are writes.
    reads = np.flatnonzero(usable & ~found.writes)
    writes, pairs = steps.first_access[found.step[reads] + 1] - 1, [np.zeros((2, 0), np.int64)]
    while len(reads):
        reads, writes = reads[found.writes[writes]], writes[found.writes[writes]]
        shared = (found.buffer[reads] == found.buffer[writes]) & usable[writes]
        pairs.append(np.stack([reads[shared], writes[shared]]))
        writes = writes - 1
    reads, writes = np.concatenate(pairs, axis=1)
    start, size = subject.starts, found.bytes
    flat = subject.contiguous[reads] & subject.contiguous[writes]
    wrong = (start[reads] < start[writes] + size[writes]) & (start[writes] < start[reads] + size[reads])
    wrong &= flat & ((start[reads] != start[writes]) | (size[reads] != size[writes]))
    # Strided views may interleave, so their bytes are compared, once for each way that two of them lie.
    strided, budget = np.flatnonzero(~flat), _MAX_COMPARED
    ways = np.stack([found.layout[reads], found.layout[writes], start[reads] - start[writes]])[:, strided]
    _, firsts, way = np.unique(ways, axis=1, return_index=True, return_inverse=True)
    overlaps = np.zeros(len(firsts), bool)
    for number, at in enumerate(strided[firsts]):
        budget -= max(int(size[reads[at]] + size[writes[at]]), 256)
        if budget < 0:
            subject.unchecked(
                found.step[reads[at]], "overlapping-operands", "its strided operands are too large to compare"
            )
            break
        a, b = _bytes_of(subject.access(reads[at])), _bytes_of(subject.access(writes[at]))
        overlaps[number] = np.isin(a, b).any() and not np.array_equal(a, b)
    wrong[strided] = overlaps[way.ravel()]
    order = np.flatnonzero(wrong)[np.argsort(reads[wrong], kind="stable")]
    reads, writes = reads[order], writes[order]
    subject.blame(np.concatenate([reads, writes]))
    for at, count in subject.once_per_op(found.step[reads]):
        source, dest = subject.access(reads[at]), subject.access(writes[at])
        yield subject.at_row(
            writes[at],
            count,
            f"{source.does} ({source.bytes:,} B from byte {source.start:,}) and writes {dest.operand.value.name} "
            f"({dest.bytes:,} B from byte {dest.start:,}), which overlap in {dest.home} without being the same bytes",
            "Write to another buffer, or exactly in place",
        )


def offset_view(subject: DumpSubject) -> Iterator[Finding]:
    found = subject.accesses
    rows = np.flatnonzero(subject.open_rows(subject.on_chip) & (found.view_offset != 0))
    writes = rows[found.writes[rows]]
    destinations = {subject.access(row).site.op: row for row, _ in subject.rows_once_per_op(writes)}
    for row, count in subject.rows_once_per_op(rows):
        row = destinations.get(subject.access(row).site.op, row)
        access = subject.access(row)
        yield subject.at_row(
            row,
            count,
            f"{access.does}{', its destination,' if access.operand.writes else ''} "
            f"from {found.view_offset[row]:,} B into {access.home}",
            "That is legal if the compiler adds the offset to the address",
        )
