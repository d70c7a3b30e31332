"""The rules about one op's operands."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pimviz.analysis.checks.dump_subject import DumpSubject
from pimviz.analysis.checks.findings import Finding
from pimviz.core.dialects.advice import suggested_row
from pimviz.core.memory import HOST
from pimviz.core.memory.bounds import MAX_COMPARED, Touched, clash, may_not_overlap
from pimviz.support.units import plural


def unresolved_address(subject: DumpSubject) -> Iterator[Finding]:
    sites, steps = subject.unrolled.sites, subject.steps
    by_cause: dict[object, list[int]] = {}
    for at, site in enumerate(sites):
        if site in subject.unresolved and site.row is not None and site.row.on_chip and site.op not in subject.misread:
            cause = subject.unresolved[site][0].cause
            if cause is None or not (cause.owner is None or cause.owner in subject.misread):
                by_cause.setdefault(cause, []).append(at)
    first_steps = dict(zip(*np.unique(steps.site, return_index=True), strict=True)) if by_cause else {}
    for first, *others in by_cause.values():
        site = sites[first]
        unknown, operand = subject.unresolved[site]
        what = f"where {operand.value.name} lies" if operand else "its channel or weight"
        what = "whether and how often it runs" if site.doubt else what
        cause, fix = unknown.cause, "Compute it from constants and loop counters"
        named = "a branch" if cause is None else f"{cause.name} (line {cause.line})"
        if cause is not None and cause.op is not None and cause.op.name not in subject.unrolled.rows:
            fix = f"It comes from {cause.op.name}, which is not in the op table. A row such as this in an ops file "
            fix += f"would add it: {suggested_row(cause.op, subject.unrolled.rows)}"
        sentences = [f"{site.op.name} cannot be placed: {what} depends on {named}, {unknown.why}"]
        sentences += [f"The same goes for {plural(len(others), 'later op')}"] if others else []
        subject.faulty_ops.update(sites[at].op for at in (first, *others))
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


def _touched(subject: DumpSubject, row: int) -> Touched:
    access, skip = subject.access(row), int(subject.accesses.skip[row])
    return Touched(access.layout, access.start - skip, skip, access.bytes)


def overlapping_operands(subject: DumpSubject) -> Iterator[Finding]:
    found, steps = subject.accesses, subject.steps
    usable = subject.open_rows(subject.of_sites(may_not_overlap))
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
    alike = (
        (found.layout[reads] == found.layout[writes]) & (start[reads] == start[writes]) & (size[reads] == size[writes])
    )
    strided, budget = np.flatnonzero(~flat & ~alike), MAX_COMPARED
    ways = np.stack([found.layout[reads], found.layout[writes], start[reads] - start[writes]])[:, strided]
    _, firsts, way = np.unique(ways, axis=1, return_index=True, return_inverse=True)
    overlaps = np.zeros(len(firsts), bool)
    for number, at in enumerate(strided[firsts]):
        budget -= max(sum(subject.access(row).layout.bytes or 0 for row in (reads[at], writes[at])), 256)
        if budget < 0:
            left = found.step[reads[strided[way.ravel() >= number]]]
            for first, _ in subject.once_per_op(left := np.sort(left)):
                subject.unchecked(left[first], "overlapping-operands", "its strided operands are too large to compare")
            break
        overlaps[number] = clash(_touched(subject, reads[at]), _touched(subject, writes[at]))
    wrong[strided] = overlaps[way.ravel()]
    order = np.flatnonzero(wrong)[np.argsort(reads[wrong], kind="stable")]
    reads, writes = reads[order], writes[order]
    subject.blame(np.concatenate([reads, writes]))
    for at, count in subject.once_per_op(found.step[reads]):
        source, dest = subject.access(reads[at]), subject.access(writes[at])
        how = "without being the same bytes"
        if not (source.layout.contiguous and dest.layout.contiguous):
            a, b = (np.unique(_touched(subject, row).addresses()) for row in (reads[at], writes[at]))
            how = "as the same bytes in another order" if np.array_equal(a, b) else how
        yield subject.at_row(
            writes[at],
            count,
            f"{source.does} ({source.bytes:,} B from byte {source.start:,}) and writes {dest.operand.value.name} "
            f"({dest.bytes:,} B from byte {dest.start:,}), which overlap in {dest.home} {how}",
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
