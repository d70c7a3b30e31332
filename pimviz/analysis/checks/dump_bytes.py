"""The rules about which local bytes are written, and read, and when."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.checks.dump_subject import DumpSubject, span
from pimviz.analysis.checks.findings import Finding
from pimviz.core.memory import HOST, MISSING, NONE
from pimviz.core.memory.numbers import greatest_over, groups_by

_MAX_STRETCHES = 1 << 24  # of strided operands
_MAX_BYTES = 1 << 62  # of all buffers, end to end
_BATCH = 1 << 16  # accesses
_MOST_BATCHES = 100


class Stretches(NamedTuple):
    """Bytes from `starts` up to `stops` of their buffers, each with the access that is at fault for them."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def by_culprit(self, subject: DumpSubject, chosen: np.ndarray) -> Iterator[tuple[int, int, int, str]]:
        """For each op: its first row, its number of steps, that row's bytes, and where the first of them lie."""
        order = np.flatnonzero(chosen)[np.argsort(self.rows[chosen], kind="stable")]
        rows = self.rows[order]
        for row, count in subject.rows_once_per_op(rows):
            own = order[rows.searchsorted(row) : rows.searchsorted(row, "right")]
            starts, stops = self.starts[own], self.stops[own]
            end = int(np.append(starts[1:] > stops[:-1], True).argmax())
            where = span(starts[0], stops[end]) + ("" if end == len(own) - 1 else " and more")
            yield row, count, int((stops - starts).sum()), where


class ByteFlow(NamedTuple):
    """What is read before any write, and what is written after the last read; the writes that the very next access
    to their buffer writes over; and for each buffer whether anything writes it.
    """

    unwritten: Stretches
    unread: Stretches
    overwritten: np.ndarray
    written: np.ndarray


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


def _usable(subject: DumpSubject) -> np.ndarray:
    """A mask of the accesses whose bytes are followed."""
    found, followed = subject.accesses, _followed(subject)
    usable = subject.open_rows(subject.static) & followed[found.buffer]
    strided = np.flatnonzero(usable & ~subject.contiguous)
    counts = subject.of_layouts(lambda layout: layout.size and layout.size // layout.stretch)[found.layout[strided]]
    if counts.sum(dtype=float) > _MAX_STRETCHES:
        subject.unchecked(found.step[strided[0]], "uninitialised-read", "strided operands have too many runs")
        followed[found.buffer[strided]] = False
        usable &= followed[found.buffer]
    return usable


def _runs(subject: DumpSubject, rows: np.ndarray, bases: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each flat run of these accesses, with buffers laid end to end at `bases`: its row, its start and its end."""
    found, flat = subject.accesses, subject.contiguous[rows]
    lows = bases[found.buffer[rows]] + subject.starts[rows]
    parts = [(rows[flat], lows[flat], lows[flat] + found.bytes[rows[flat]])]
    for alike in groups_by(found.layout[rows[~flat]], np.flatnonzero(~flat)):
        layout = subject.unrolled.layouts[found.layout[rows[alike[0]]]]
        (offsets, length), each = layout.stretches(), layout.element.bytes or 1
        starts = (lows[alike][:, None] + offsets * each).ravel()
        parts.append((np.repeat(rows[alike], len(offsets)), starts, starts + length * each))
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def _stray_bytes(subject: DumpSubject, rows: np.ndarray, bases: np.ndarray) -> tuple[Stretches, Stretches]:
    """What these accesses read before writing it, and write after the last read. They are all of their buffers'."""
    rows, lows, highs = _runs(subject, rows, bases)
    # The buffers are cut into pieces wherever a run starts or ends.
    codes, edges = pd.factorize(np.concatenate([lows, highs]), sort=True)
    starts, stops, writes = codes[: len(rows)], codes[len(rows) :], subject.accesses.writes[rows]

    def last(chosen: np.ndarray, sign: int) -> np.ndarray:
        """For each piece, the last of the chosen accesses to cover it; with a `sign` of -1, minus the first."""
        return greatest_over(sign * rows[chosen], starts[chosen], stops[chosen], len(edges), MISSING)

    def beyond(chosen: np.ndarray, sign: int) -> Stretches:
        own = last(chosen, sign)
        pieces = np.flatnonzero(own > last(~chosen, sign))
        base = bases[subject.accesses.buffer[sign * own[pieces]]]
        return Stretches(sign * own[pieces], edges[pieces] - base, edges[pieces + 1] - base)

    return beyond(~writes, -1), beyond(writes, 1)


def _overwritten(subject: DumpSubject, rows: np.ndarray) -> np.ndarray:
    found = subject.accesses
    rows = rows[subject.contiguous[rows] | ~found.writes[rows]]
    rows = rows[np.argsort(found.buffer[rows], kind="stable")]
    buffer, writes = found.buffer[rows], found.writes[rows]
    at = np.flatnonzero(writes[:-1] & writes[1:] & (buffer[:-1] == buffer[1:]))
    old, new, start = rows[at], rows[at + 1], subject.starts
    return old[(start[new] <= start[old]) & (start[old] + found.bytes[old] <= start[new] + found.bytes[new])]


def _batches(subject: DumpSubject, usable: np.ndarray) -> Iterator[np.ndarray]:
    """The usable accesses, a few buffers at a time. That bounds the memory, and keeps the work in the cache."""
    found = subject.accesses
    counts = np.bincount(found.buffer[usable], minlength=len(subject.unrolled.buffers))
    batch_of = pd.factorize(np.cumsum(counts) // max(_BATCH, len(found) // _MOST_BATCHES))[0].astype(np.int8)
    batch = np.where(usable, np.append(batch_of, np.int8(NONE))[found.buffer], np.int8(NONE))
    for number in range(batch_of.max(initial=0) + 1):
        yield np.flatnonzero(batch == number)


def _flow(subject: DumpSubject) -> ByteFlow:
    if subject.byte_flow is None:
        found, usable = subject.accesses, _usable(subject)
        written, touched = np.zeros((2, len(subject.unrolled.buffers)), bool)
        written[found.buffer[usable & found.writes]] = touched[found.buffer[usable]] = True
        sizes = np.where(touched, subject.unrolled.buffers.bytes, 0)
        bases = np.cumsum(sizes) - sizes
        parts = [
            (*_stray_bytes(subject, rows, bases), _overwritten(subject, rows)) for rows in _batches(subject, usable)
        ]
        unwritten, unread, overwritten = zip(*parts, strict=True)
        joined = [Stretches(*map(np.concatenate, zip(*each, strict=True))) for each in (unwritten, unread)]
        subject.byte_flow = ByteFlow(joined[0], joined[1], np.sort(np.concatenate(overwritten)), written)
    return subject.byte_flow


def uninitialised_read(subject: DumpSubject) -> Iterator[Finding]:
    """Only the first op to read a byte is reported."""
    (unwritten, _, _, written), found, buffers = _flow(subject), subject.accesses, subject.unrolled.buffers
    subject.faulty_cores.update(pd.unique(subject.steps.core[found.step[unwritten.rows]]).tolist())
    for row, count, size, where in unwritten.by_culprit(subject, np.ones(len(unwritten.rows), bool)):
        access, buffer = subject.access(row), found.buffer[row]
        if not written[buffer] and (buffers.core[buffer], buffers.bytes[buffer]) in subject.missing_receives:
            continue
        yield subject.at_row(
            row,
            count,
            f"{access.does}, but nothing has written {size:,} of its {access.bytes:,} B: {where} of {access.home}",
            "Write those bytes first, or read less"
            if written[buffer]
            else "Nothing ever writes this buffer: fill it first",
        )


def dead_write(subject: DumpSubject) -> Iterator[Finding]:
    """On a core with an error, unread bytes are most likely its effect, and are not reported."""
    flow, found = _flow(subject), subject.accesses

    def sound(rows: np.ndarray) -> np.ndarray:
        return ~np.isin(subject.steps.core[found.step[rows]], list(subject.faulty_cores))

    reported = set()
    for row, count, size, where in flow.unread.by_culprit(subject, sound(flow.unread.rows)):
        access = subject.access(row)
        reported.add(access.site.op)
        yield subject.at_row(
            row,
            count,
            f"{access.does}, but nothing then reads {size:,} of its {access.bytes:,} B: {where} of {access.home}",
            "Remove the op, or use its result" if size == access.bytes else "Write less, or use the rest",
        )
    rows = flow.overwritten
    for row, count in subject.rows_once_per_op(rows[sound(rows)]):
        if (access := subject.access(row)).site.op not in reported:
            wrong = f"{access.does}, but its {access.bytes:,} B of {access.home} are written over unread"
            yield subject.at_row(row, count, wrong, "Remove the op, or give it a destination of its own")
