"""The rules about which local bytes are written, and read, and when."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pimviz.analysis.checks.dump_subject import DumpSubject, span
from pimviz.analysis.checks.findings import Finding
from pimviz.core.memory import HOST, MISSING, NONE
from pimviz.core.memory.numbers import greatest_over, groups_by

_MAX_STRETCHES = 1 << 24  # of strided operands
_MAX_BYTES = 1 << 62  # of all buffers, end to end


class Cover(NamedTuple):
    """Local buffers laid end to end, and cut at `edges` into pieces. Access `rows[k]` covers a range of pieces."""

    bases: np.ndarray
    edges: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def last(self, chosen: np.ndarray, sign: int = 1) -> np.ndarray:
        """For each piece, the last of the chosen accesses to cover it; with a `sign` of -1, minus the first."""
        return greatest_over(
            sign * self.rows[chosen], self.starts[chosen], self.stops[chosen], len(self.edges), MISSING
        )

    def describe(self, pieces: np.ndarray, buffer: int) -> tuple[int, str]:
        """The bytes in these pieces of a buffer, and where their first stretch lies."""
        end = pieces[np.append(np.diff(pieces) > 1, True).argmax()]
        first = span(self.edges[pieces[0]] - self.bases[buffer], self.edges[end + 1] - self.bases[buffer])
        return int((self.edges[pieces + 1] - self.edges[pieces]).sum()), first + (
            "" if end == pieces[-1] else " and more"
        )


def _followed(subject: DumpSubject) -> np.ndarray:
    """For each buffer and then for none: whether it is local, and every access to it is known and free of blame."""
    found, buffers = subject.accesses, subject.unrolled.buffers
    fits = (buffers.bytes != MISSING) & (buffers.bytes < _MAX_BYTES // max(len(buffers), 1))
    # A core and its DMA engines use a static buffer in an order that locks decide, and the text does not show.
    lasting = np.array([each.lasting for each in subject.unrolled.declarations], bool)[buffers.declaration]
    followed = np.append((buffers.core != HOST) & fits & ~lasting, False)
    unsure = ~subject.static | subject.of_sites(lambda site: site.scope.summarised)
    unsure |= subject.of_sites(lambda site: site.op in subject.faulty_ops) if subject.faulty_ops else False
    writes = np.array([operand.writes for operand in subject.unrolled.operands], bool)
    rows = np.flatnonzero((unsure | (subject.blamed & writes))[found.operand])
    followed[found.buffer[rows]] = False
    anywhere = rows[found.buffer[rows] == NONE]
    followed[:-1] &= ~np.isin(buffers.core, subject.steps.core[found.step[anywhere]])
    return followed


def _cover(subject: DumpSubject) -> Cover:
    if subject.cover is None:
        found, unrolled, followed = subject.accesses, subject.unrolled, _followed(subject)
        usable = subject.open_rows(subject.static) & followed[found.buffer]
        strided = np.flatnonzero(usable & ~subject.contiguous)
        counts = subject.of_layouts(lambda layout: layout.size and layout.size // layout.stretch)[found.layout[strided]]
        if counts.sum(dtype=float) > _MAX_STRETCHES:
            subject.unchecked(found.step[strided[0]], "uninitialised-read", "strided operands have too many runs")
            followed[found.buffer[strided]] = False
            usable, strided = usable & followed[found.buffer], strided[:0]
        sizes = np.where(followed[:-1], unrolled.buffers.bytes, 0)
        bases = np.cumsum(sizes) - sizes
        rows = np.flatnonzero(usable & subject.contiguous)
        parts = [(rows, bases[found.buffer[rows]] + subject.starts[rows], found.bytes[rows])]
        for rows in groups_by(found.layout[strided], strided):
            layout = unrolled.layouts[found.layout[rows[0]]]
            (offsets, length), each = layout.stretches(), layout.element.bytes or 1
            lows = (bases[found.buffer[rows]] + subject.starts[rows])[:, None] + offsets * each
            parts.append((np.repeat(rows, len(offsets)), lows.ravel(), np.full(lows.size, length * each)))
        rows, lows, lengths = (np.concatenate(column) for column in zip(*parts, strict=True))
        edges = np.sort(np.concatenate([lows, lows + lengths]))
        edges = edges[np.flatnonzero(np.diff(edges, prepend=-1))]
        subject.cover = Cover(bases, edges, rows, edges.searchsorted(lows), edges.searchsorted(lows + lengths))
    return subject.cover


def _by_culprit(subject: DumpSubject, pieces: np.ndarray, rows: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    """For each op among the pieces' rows: its first row, its number of steps, and that row's pieces."""
    order = np.argsort(rows, kind="stable")
    pieces, rows = pieces[order], rows[order]
    for row, count in subject.rows_once_per_op(rows):
        yield row, count, pieces[rows.searchsorted(row) : rows.searchsorted(row, "right")]


def uninitialised_read(subject: DumpSubject) -> Iterator[Finding]:
    """Only the first op to read a byte is reported."""
    cover, found, buffers = _cover(subject), subject.accesses, subject.unrolled.buffers
    writes = found.writes[cover.rows]
    first_read = cover.last(~writes, -1)
    pieces = np.flatnonzero(first_read > cover.last(writes, -1))
    rows = -first_read[pieces]
    subject.faulty_cores.update(subject.steps.core[found.step[rows]].tolist())
    written = np.zeros(len(buffers), bool)
    written[found.buffer[cover.rows[writes]]] = True
    for row, count, own in _by_culprit(subject, pieces, rows):
        access, buffer = subject.access(row), found.buffer[row]
        if not written[buffer] and (buffers.core[buffer], buffers.bytes[buffer]) in subject.missing_receives:
            continue
        size, where = cover.describe(own, buffer)
        yield subject.at_row(
            row,
            count,
            f"{access.does}, but nothing has written {size:,} of its {access.bytes:,} B: {where} of {access.home}",
            "Write those bytes first, or read less"
            if written[buffer]
            else "Nothing ever writes this buffer: fill it first",
        )


def _overwritten(subject: DumpSubject, cover: Cover) -> np.ndarray:
    """The writes that the very next access to their buffer writes over."""
    found = subject.accesses
    rows = cover.rows[subject.contiguous[cover.rows] | ~found.writes[cover.rows]]
    buffer, rows = np.divmod(np.sort(found.buffer[rows].astype(np.int64) * len(found) + rows), max(len(found), 1))
    writes = found.writes[rows]
    at = np.flatnonzero(writes[:-1] & writes[1:] & (buffer[:-1] == buffer[1:]))
    old, new, start = rows[at], rows[at + 1], subject.starts
    return np.sort(old[(start[new] <= start[old]) & (start[old] + found.bytes[old] <= start[new] + found.bytes[new])])


def dead_write(subject: DumpSubject) -> Iterator[Finding]:
    """On a core with an error, unread bytes are most likely its effect, and are not reported."""
    cover, found = _cover(subject), subject.accesses

    def sound(rows: np.ndarray) -> np.ndarray:
        return ~np.isin(subject.steps.core[found.step[rows]], list(subject.faulty_cores))

    writes = found.writes[cover.rows]
    last_write = cover.last(writes)
    pieces = np.flatnonzero(last_write > cover.last(~writes))
    pieces = pieces[sound(last_write[pieces])]
    reported = set()
    for row, count, own in _by_culprit(subject, pieces, last_write[pieces]):
        access = subject.access(row)
        size, where = cover.describe(own, found.buffer[row])
        reported.add(access.site.op)
        yield subject.at_row(
            row,
            count,
            f"{access.does}, but nothing then reads {size:,} of its {access.bytes:,} B: {where} of {access.home}",
            "Remove the op, or use its result" if size == access.bytes else "Write less, or use the rest",
        )
    rows = _overwritten(subject, cover)
    for row, count in subject.rows_once_per_op(rows[sound(rows)]):
        if (access := subject.access(row)).site.op not in reported:
            wrong = f"{access.does}, but its {access.bytes:,} B of {access.home} are written over unread"
            yield subject.at_row(row, count, wrong, "Remove the op, or give it a destination of its own")
