"""The rules about the bytes that a program touches."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pimviz.analysis.checks.findings import Finding
from pimviz.analysis.checks.program_subject import ProgramSubject
from pimviz.analysis.checks.scans.ranges import NONE, find_races, find_unwritten
from pimviz.core.isa.opcodes import Op
from pimviz.core.isa.resolver.operands import A, D
from pimviz.core.isa.resolver.walk import ESTIMATED, UNKNOWN
from pimviz.support.units import format_bytes, format_ns

_BEYOND_ALL = 1 << 62
_VERBS = ("writes", "reads", "reads")
_BLIND_SPOTS = {
    Op.LD: "takes every `ld` to write at address 0",
    Op.ST: "takes every `st` to read at address 0",
    Op.LMV: "sees only the first byte of an `lmv`",
    Op.LLDI: "sees only the first bytes of an `lldi`",
    Op.VMV: "does not look at `vmv`",
    Op.VAVG: "leaves out the stride of `vavg`",
}


class MemorySubject(ProgramSubject):
    """Adds the ranges that the rules go by.

    A program does not hold the shape of a matrix, so of an estimated length only the first byte is *certain*. A rule
    reports only what is true of any length.
    """

    @cached_property
    def is_global(self) -> np.ndarray:
        return self.addresses.is_global()

    @cached_property
    def certain_end(self) -> np.ndarray:
        return self.addresses.certain_end()

    @cached_property
    def capacity(self) -> tuple[int, int]:
        """Of local memory, and of global memory."""
        return self.chip["core_config.local_memory_config.memory_size"], self.chip["global_memory_config.memory_size"]

    @cached_property
    def beyond(self) -> np.ndarray:
        """Which operands end past their memory."""
        local, shared = self.capacity
        return (self.certain_end > np.where(self.is_global, shared, local)) & (self.addresses.bytes > 0)

    @cached_property
    def outside(self) -> np.ndarray:
        """Which operands are sure to leave their memory. The size of an assumed chip's memory proves nothing."""
        below = (self.addresses.address < 0) & (self.addresses.bytes > 0)
        return below if self.chip.assumed else below | self.beyond

    @cached_property
    def local_end(self) -> np.ndarray:
        """`certain_end`, but with no bytes for an operand that is global, or that has a finding already."""
        return np.where(self.is_global | self.outside, self.addresses.address, self.certain_end)

    @cached_property
    def element_bytes(self) -> np.ndarray:
        """Of each strided read."""
        return self.addresses.bytes[:, A] % np.maximum(self.addresses.stride, 1)

    def span(self, entry: int, operand: int) -> str:
        """Such as "reads local bytes 128 to 255"."""
        start, end = self.addresses.address[entry, operand], self.certain_end[entry, operand]
        space = "global" if self.is_global[entry, operand] else "local"
        if self.addresses.quality[entry, operand] == ESTIMATED:
            return f"{_VERBS[operand]} {space} memory from byte {start:,}"
        return f"{_VERBS[operand]} {space} bytes {start:,} to {end - 1:,}"


def out_of_bounds(subject: MemorySubject) -> Iterator[Finding]:
    for entry, operand, count in _first_operands(subject, subject.outside):
        row, size = subject.addresses.rows[entry], subject.capacity[int(subject.is_global[entry, operand])]
        if subject.addresses.address[entry, operand] < 0:
            wrong, fix = "but addresses start at 0", "Correct the register or the offset; registers wrap at 2³¹"
        else:
            wrong = f"but that memory holds {size:,} bytes"
            fix = "Correct the address, reuse dead buffers, or raise the chip's `memory_size`"
        yield subject.finding(row, f"{subject.span(entry, operand)}, {wrong}", fix, count)


def beyond_assumed_memory(subject: MemorySubject) -> Iterator[Finding]:
    for entry, operand, count in _first_operands(subject, subject.beyond & ~subject.outside):
        size = format_bytes(subject.capacity[int(subject.is_global[entry, operand])])
        wrong = f"{subject.span(entry, operand)}, beyond the {size} of memory that is assumed with no chip file"
        yield subject.finding(subject.addresses.rows[entry], wrong, "Give the chip file to know if it fits", count)


def _first_operands(subject: MemorySubject, marked: np.ndarray) -> Iterator[tuple[int, int, int]]:
    entries = np.flatnonzero(marked[:, 0] | marked[:, 1] | marked[:, 2])
    operands = marked[entries].argmax(axis=1)
    for first, count in subject.firsts(subject.addresses.rows[entries], subject.is_global[entries, operands]):
        yield entries[first], operands[first], count


def uninitialised_read(subject: MemorySubject) -> Iterator[Finding]:
    found = subject.addresses
    high = subject.local_end.copy()
    # A write is given the benefit of its whole estimated length.
    high[:, D] = np.where(high[:, D] > found.address[:, D], found.address[:, D] + found.bytes[:, D], high[:, D])
    # After a write that went astray, or to an address that is not known, any byte may have been meant.
    astray = ((found.quality[:, D] == UNKNOWN) | subject.outside[:, D]) & ~subject.is_global[:, D]
    unwritten = np.full(len(high), NONE, np.int64)
    for core in found.each_core():
        part = slice(core.start, core.start + astray[core].argmax()) if astray[core].any() else core
        low = found.address[part]
        edges = np.unique(np.concatenate([[0, _BEYOND_ALL], low[:, D], high[part, D]]).clip(min=0))
        pieces = np.arange(len(edges))
        find_unwritten(low, high[part], found.stride[part], subject.element_bytes[part], edges, pieces, unwritten[part])
    entries = np.flatnonzero(unwritten != NONE)
    for first, count in subject.firsts(found.rows[entries]):
        entry, byte = entries[first], unwritten[entries[first]]
        operand = A if found.address[entry, A] <= byte < high[entry, A] else A + 1
        wrong = f"{subject.span(entry, operand)}, but nothing on this core has written byte {byte:,}"
        yield subject.finding(found.rows[entry], wrong, "Load, receive or fill it first, or correct the address", count)


def overlapping_operands(subject: MemorySubject) -> Iterator[Finding]:
    found = subject.addresses
    entries = np.flatnonzero(((found.ops == Op.LMV.value) | (found.ops == Op.VMV.value)) & (found.stride == 0))
    low, high = found.address[entries], subject.local_end[entries]
    overlap = np.maximum(low[:, D], low[:, A]) < np.minimum(high[:, D], high[:, A])
    entries = entries[overlap & (low[:, D] != low[:, A])]
    for first, count in subject.firsts(found.rows[entries]):
        entry = entries[first]
        wrong = f"{subject.span(entry, A)} and {subject.span(entry, D)}, and the result of such an overlap is undefined"
        yield subject.finding(found.rows[entry], wrong, "Copy through another buffer", count)


def unresolved_address(subject: MemorySubject) -> Iterator[Finding]:
    for entry, _, count in _first_operands(subject, subject.addresses.quality == UNKNOWN):
        wrong = "has an address that comes from `sld`, which is data that the program does not hold"
        yield subject.finding(subject.addresses.rows[entry], wrong, "The bytes that it touches are not checked", count)


def race(subject: MemorySubject) -> Iterator[Finding]:
    if subject.chip["core_config.rob_size"] == 1:
        return
    found, events = subject.addresses, subject.trace.events
    times = np.column_stack([events[name].to_numpy()[found.rows] for name in ("dispatch_ns", "start_ns", "end_ns")])
    races = np.full((len(times), 4), NONE, np.int64)
    for core in found.each_core():
        ranges = found.address[core], subject.local_end[core], found.stride[core], subject.element_bytes[core]
        find_races(*ranges, times[core], races[core])
        races[core, 0] += core.start
    entries = np.flatnonzero(races[:, 3] != NONE)
    kinds = (races[entries, 1] == D) + 2 * (races[entries, 2] == D)
    for first, count in subject.firsts(found.rows[entries], kinds):
        entry = entries[first]
        earlier, its_operand, operand, byte = races[entry]
        wrong = (
            f"{_VERBS[operand]} local byte {byte:,} and starts at {format_ns(times[entry, 1])},"
            f" {format_ns(times[earlier, 2] - times[entry, 1])} before the end of {subject.name(found.rows[earlier])},"
            f" which {_VERBS[its_operand]} it. The chip's hazard logic"
            f" {_blind_spot(found.ops[earlier], found.ops[entry], its_operand == operand)}"
        )
        yield subject.finding(found.rows[entry], wrong, "Run with a `rob_size` of 1, or keep the two apart", count)


def _blind_spot(earlier: int, later: int, both_write: bool) -> str:
    if both_write:
        return "does not compare two writes"
    spots = [_BLIND_SPOTS[op] for op in (Op(earlier), Op(later)) if op in _BLIND_SPOTS]
    return " and ".join(spots) or "goes by other addresses: it misreads offsets, `sld`, and `rd` of a `send`"
