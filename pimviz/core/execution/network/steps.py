"""A program and its notes as steps on one array of numbers. The addresses, lengths and ops are the program's."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pimviz.core.execution.kernels import machine
from pimviz.core.execution.kernels.machine import ACTION, DESTINATION, FIRST, READS, SECOND, WRITES
from pimviz.core.execution.network.instructions import Finding, Instructions
from pimviz.core.execution.order import Channels, running_order
from pimviz.core.isa.opcodes import Op
from pimviz.core.model import Compiled, Operation, Stage
from pimviz.support.errors import PimvizError, quote

MAX_ELEMENTS = 1 << 27
"""The most numbers that a run may hold: in all cores' memories, and in the tensors that it loads and shows."""
MAX_WEIGHTS = 1 << 29

INPUT, BIAS, SHOWN, STORED = "input", "bias", "shown", "stored"
"""The kinds of a node's tensor: loaded, or the values that `VER` notes show, or those that `st` stores."""

_ACTIONS = np.full(256, machine.COPY, np.int32)
for _op, _action in {
    Op.LLDI: machine.FILL,
    Op.MVMUL: machine.MULTIPLY,
    Op.VVADD: machine.ADD,
    Op.VVSUB: machine.SUBTRACT,
    Op.VVMUL: machine.TIMES,
    Op.VVMAX: machine.MAXIMUM,
    Op.VRELU: machine.RELU,
    Op.VTANH: machine.TANH,
    Op.VSIGM: machine.SIGMOID,
    Op.VRSU: machine.AT_MOST,
    Op.VRSL: machine.AT_LEAST,
}.items():
    _ACTIONS[_op] = _action


class Region(NamedTuple):
    """Where a tensor of one `kind` of a `node` lies in the array."""

    kind: str
    node: int
    start: int
    size: int

    def of(self, memory: np.ndarray) -> np.ndarray:
        return memory[self.start : self.start + self.size]


class Steps:
    """`table` has a row for each note that counts, core by core: `notes` says which, and `starts` where a core's begin.

    The array holds the `constants` first, then each core's memory from its `bases`, a message on its way, and the
    `regions`. `order` is one in which the steps can run. `bands` are the matrices, which lie end to end.
    """

    def __init__(self, compiled: Compiled) -> None:
        self.instructions = listed = Instructions(compiled)
        self._notes, records = compiled.notes, compiled.notes.records
        shows = self._last_shows()
        counts = np.zeros(len(records), bool)
        counts[listed.notes] = counts[shows] = True
        self.notes = np.flatnonzero(counts)
        self.starts = np.searchsorted(self.notes, self._notes.starts)
        step_of = np.cumsum(counts, dtype=np.int32) - 1
        self._steps, shown = step_of[listed.notes], step_of[shows]
        self.entries = np.full(len(self.notes), -1, np.int32)
        """Each step's position in `instructions`, or -1 for a `VER`."""
        self.entries[self._steps] = np.arange(len(self._steps))
        self.regions: list[Region] = []
        self.findings: list[Finding] = []
        self._unread: dict[int, np.ndarray] = {}

        # Column by column, and with each core's own addresses at first.
        columns = np.zeros((machine.COLUMNS, len(self.notes)), np.int64)
        columns[ACTION, self._steps] = _ACTIONS[listed.ops] + listed.with_relu
        for column, values in zip((DESTINATION, FIRST, SECOND), listed.addresses, strict=True):
            columns[column, self._steps] = values
        columns[READS, self._steps], columns[WRITES, self._steps] = listed.reads, listed.writes
        columns[FIRST, shown] = records["source"][shows].astype(np.int64) + records["source_offset"][shows]
        columns[READS, shown] = columns[WRITES, shown] = records["length"][shows]
        self._place_constants(columns)
        self._place_cores(columns, shown)
        self._place_matrices(columns)
        self._place_tensors(columns, shown, shows)
        self.longest = int(columns[READS:].max(initial=0))
        self.table = np.ascontiguousarray(columns.T, np.int32)
        self.order = self._order()

    def core_of(self, step: int) -> int:
        return int(np.searchsorted(self.starts, step, side="right")) - 1

    def region_at(self, address: int) -> Region | None:
        return next((each for each in self.regions if each.start <= address < each.start + each.size), None)

    def unread(self, core: int) -> np.ndarray:
        """The core's steps that write something which is never read."""
        if core not in self._unread:
            (start, end), (low, high) = self.starts[core : core + 2].tolist(), self.bases[core : core + 2].tolist()
            found = _never_read(self.table[start:end] - np.array([0, low, low, low, 0, 0]), high - low)
            self._unread[core] = np.array(found, np.int64) + start
        return self._unread[core]

    def _with(self, *ops: Op) -> tuple[np.ndarray, np.ndarray]:
        """The instructions that are one of these ops: their steps, and their notes."""
        entries = self.instructions.entries_of(*ops)
        return self._steps[entries], self.instructions.notes[entries]

    def _last_shows(self) -> np.ndarray:
        """A pool or a sum has a `VER` after each of its partial results. Only a pixel's last one counts."""
        records = self._notes.records
        shows = np.flatnonzero(records["operation"] == Operation.VER)[::-1]
        pixels = records["node"][shows].astype(np.int64) << 32 | records["pixel"][shows].astype(np.uint32)
        return np.sort(shows[np.unique(pixels, return_index=True)[1]])

    def _place_constants(self, columns: np.ndarray) -> None:
        """The first is 0, and is the second operand of each step that has none."""
        entries = self.instructions.entries_of(Op.LLDI, Op.VRSU, Op.VRSL)
        values, positions = np.unique(self.instructions.constants(entries), return_inverse=True)
        self.constants = np.append(0.0, values)
        columns[SECOND, self._steps[entries]] = positions + 1
        self.size = len(self.constants)

    def _place_cores(self, columns: np.ndarray, shown: np.ndarray) -> None:
        is_local = np.zeros((3, len(self.notes)), bool)
        is_local[:, self._steps], is_local[1, shown] = self.instructions.is_local, True
        ends = np.zeros(len(self.notes), np.int64)
        for local, column, length in zip(is_local, (DESTINATION, FIRST, SECOND), (WRITES, READS, READS), strict=True):
            if len(below := np.flatnonzero(local & (columns[column] < 0))):
                raise self._error(below[0], f"takes the address {columns[column, below[0]]:,}, which does not exist")
            np.maximum(ends, columns[column] + columns[length], out=ends, where=local)
        sizes = [int(part.max(initial=0)) for part in np.split(ends, self.starts[1:-1])]
        if sum(sizes) > MAX_ELEMENTS:
            limit = f"the cores' memories come to more than the limit of {MAX_ELEMENTS:,} elements"
            raise self._error(int(ends.argmax()), f"reaches the address {ends.max():,}, and so {limit}")
        self.bases = np.cumsum([self.size, *sizes])
        bases = np.repeat(self.bases[:-1], np.diff(self.starts))
        for local, column in zip(is_local, (DESTINATION, FIRST, SECOND), strict=True):
            np.add(columns[column], bases, out=columns[column], where=local)
        (sends, _), (receives, _) = self._with(Op.SEND), self._with(Op.RECV)
        columns[DESTINATION, sends] = columns[FIRST, receives] = self.bases[-1]
        self.size = int(self.bases[-1]) + max(sizes, default=0)

    def _place_matrices(self, columns: np.ndarray) -> None:
        """The copies of a band share its weights."""
        groups, (steps, notes) = self._notes.groups, self._with(Op.MVMUL)
        sides = groups[["node", "first_row", "rows", "first_column", "columns"]]
        self.bands, band_of = np.unique(sides, return_inverse=True)
        starts = np.cumsum([0, *self.bands["rows"].astype(np.int64) * self.bands["columns"]])
        if starts[-1] > MAX_WEIGHTS:
            raise PimvizError(f"has {starts[-1]:,} weights, over the limit of {MAX_WEIGHTS:,}", self._notes.path)
        used = self._notes.records["group"][notes]
        shape = groups["rows"][used], groups["columns"][used]
        if len(unfit := np.flatnonzero((columns[READS, steps] != shape[0]) | (columns[WRITES, steps] != shape[1]))):
            sizes = f"{shape[0][unfit[0]]:,} × {shape[1][unfit[0]]:,}"
            raise self._notes.error(notes[unfit[0]], f"its lengths are not those of its array group, which is {sizes}")
        columns[SECOND, steps] = starts[band_of[used]]

    def _place_tensors(self, columns: np.ndarray, shown: np.ndarray, shows: np.ndarray) -> None:
        records, nodes = self._notes.records, self._notes.nodes
        (loads, loaded), (stores, stored) = self._with(Op.LD), self._with(Op.ST)
        is_bias = records["stage"][loaded] == Stage.BIAS
        providers = -records["source"][loaded] * (self._notes.pipeline == "batch")
        for kind, steps, owners, column in (
            (BIAS, loads[is_bias], records["node"][loaded][is_bias], FIRST),
            (INPUT, loads[~is_bias], providers[~is_bias], FIRST),
            (SHOWN, shown, records["node"][shows], DESTINATION),
            (STORED, stores, records["node"][stored], DESTINATION),
        ):
            for node, own in _grouped(owners, steps):
                if node not in range(len(nodes)) or len(nodes[node].shape) < 2:
                    raise self._notes.error(self.notes[own[0]], f"names node {node}, which has no values")
                channels = nodes[node].shape[1]
                region = Region(kind, node, self.size, channels if kind == BIAS else math.prod(nodes[node].shape))
                if kind == SHOWN:
                    columns[column, own] = records["pixel"][self.notes[own]].astype(np.int64) * channels
                self._keep_within(region, columns, own, column)
                self.regions.append(region)
                self.size += region.size
                if self.size > MAX_ELEMENTS:
                    raise PimvizError(f"needs more than the limit of {MAX_ELEMENTS:,} elements", self._notes.path)

    def _keep_within(self, region: Region, columns: np.ndarray, steps: np.ndarray, column: int) -> None:
        """Of a copy that leaves its tensor, only the part within it is done, and that is a finding."""
        first, end = columns[column, steps], columns[column, steps] + columns[WRITES, steps]
        for at in np.flatnonzero((first < 0) | (end > region.size)).tolist():
            name = f"the {'bias' if region.kind == BIAS else 'values'} of {quote(self._notes.nodes[region.node].name)}"
            cause = f"takes elements {first[at]:,} to {end[at] - 1:,} of {name}, of which there are {region.size:,}"
            if region.kind == SHOWN:
                raise self._error(steps[at], cause)
            self.findings.append(self.instructions.finding(self.entries[steps[at]], "outside-tensor", cause))
        within = first.clip(0, region.size)
        columns[READS, steps] = columns[WRITES, steps] = count = end.clip(0, region.size) - within
        columns[DESTINATION + FIRST - column, steps] += (within - first) * (count > 0)
        columns[column, steps] = region.start + within

    def _order(self) -> np.ndarray:
        listed = self.instructions
        entries = listed.entries_of(Op.SEND, Op.RECV)
        sends = listed.ops[entries] == Op.SEND
        channels = Channels(self._steps[entries], sends, listed.peers(entries), listed.writes[entries])

        def stuck(step: int, cause: str) -> PimvizError:
            self.findings.insert(0, listed.finding(self.entries[step], "stuck", cause))
            return self._error(step, cause)

        threads = [(core, range(*self.starts[core : core + 2].tolist())) for core in range(len(self.starts) - 1)]
        order = running_order([thread for thread in threads if thread[1]], channels, stuck)
        self.fault = order.fault
        return order.rows

    def _error(self, step: int, cause: str) -> PimvizError:
        if self.entries[step] < 0:
            return self._notes.error(self.notes[step], cause)
        return self.instructions.error(self.entries[step], cause)


def _grouped(keys: np.ndarray, values: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(values[order], starts[1:]), strict=False)


def _never_read(steps: np.ndarray, size: int) -> list[int]:
    """Walks one core's steps backwards. An address outside its memory of `size` is a tensor's or a message's."""
    is_read, found = bytearray(size), []
    for number, (action, written, first, second, reads, writes) in reversed(list(enumerate(steps.tolist()))):
        if 0 <= written < size:
            if is_read.find(0, written, written + writes) >= 0:
                found.append(number)
            is_read[written : written + writes] = bytes(writes)
        for start in (first, second) if machine.ADD <= action <= machine.MAXIMUM else (first,):
            if action != machine.FILL and 0 <= start < size:
                is_read[start : start + reads] = b"\1" * reads
    return found
