"""Follows one element of a layer back through the instructions that made it, to values that the program showed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.execution.elements import index_of
from pimviz.core.execution.kernels import machine
from pimviz.core.execution.kernels.machine import ACTION, DESTINATION, FIRST, READS, SECOND, WRITES
from pimviz.core.execution.network.graph import from_chip_layout, to_chip_layout
from pimviz.core.execution.network.steps import BIAS, INPUT, Region
from pimviz.core.execution.network.verification import LayerValues, Verification, is_wrong
from pimviz.core.isa.opcodes import Op
from pimviz.core.isa.resolver.operands import HAS_OPERAND

NEVER_WRITTEN = "never written"
_COLUMNS = ["core", "pc", "op", "writes", "reads", "also_reads", "length", "remark"]
_SOURCE_COLUMNS = ["origin", "layer", "index", "elements", "wrong"]
_FIRST_LOOK = 256
_MOST_LOST = 3


class _Read(NamedTuple):
    """`step` reads these `addresses` for the element, within the `span` that it reads for the element's pixel."""

    step: int
    addresses: np.ndarray
    span: range


class Origins:
    """`instructions` has the makers of the element, the latest first, and `sources` the values that they start from."""

    def __init__(self, run: Verification, values: LayerValues, index: tuple[int, ...]) -> None:
        self._run, self._steps, self._node = run, run.network.steps, values.node
        self._rank = np.full(len(self._steps.table), -1)
        self._rank[self._steps.order] = np.arange(len(self._steps.order))
        self._remarks: dict[int, list[str]] = defaultdict(list)
        self._followed: dict[int, np.ndarray] = {}
        self._sources: dict[Region, list[np.ndarray]] = defaultdict(list)
        self._unwritten = 0
        self._lost: set[tuple[int, int]] = set()

        region, shape, table = run.network.layers[values.node], values.wrong.shape, self._steps.table
        address = region.start + int(from_chip_layout(np.arange(region.size), shape)[index])
        pixel = range(first := address - index[1], first + shape[1])
        starts, ends = table[:, DESTINATION], table[:, DESTINATION] + table[:, WRITES]
        beside = np.flatnonzero((starts < pixel.stop) & (ends > pixel.start) & (self._rank >= 0))
        if len(givers := beside[(starts[beside] <= address) & (ends[beside] > address)]):
            waiting = self._through(int(givers[self._rank[givers].argmax()]), np.array([address]), pixel)
            while waiting:
                waiting += self._resolve(waiting.pop())
        else:
            for step in beside.tolist():
                self._remarks[step].append("stores a part of this pixel, but not this element")
        if values.wrong[index] and not self._is_explained():
            self._remark_on_lost_results()
        self.instructions, self.sources = self._instruction_frame(), self._source_frame()

    def _through(self, step: int, addresses: np.ndarray, span: range) -> list[_Read]:
        """What a step reads to write these addresses."""
        row = self._steps.table[step].tolist()
        is_product = row[ACTION] in (machine.MULTIPLY, machine.MULTIPLY_RELU)
        lanes = np.arange(row[READS]) if is_product else addresses - row[DESTINATION]
        known = self._followed.get(step, lanes[:0])
        self._followed[step], lanes = np.union1d(known, lanes), np.setdiff1d(lanes, known)
        if row[ACTION] == machine.FILL or not len(lanes):
            return []
        low, high = (min(max(end - row[DESTINATION], 0), row[WRITES]) for end in (span.start, span.stop))
        low, high = (0, row[READS]) if is_product else (low, high)
        starts = [row[FIRST], row[SECOND]] if machine.ADD <= row[ACTION] <= machine.MAXIMUM else [row[FIRST]]
        return [_Read(step, start + lanes, range(start + low, start + high)) for start in starts]

    def _resolve(self, read: _Read) -> list[_Read]:
        """Finds who wrote what a step reads, and gives what those read in turn."""
        steps, wanted = self._steps, read.addresses
        if (region := steps.region_at(int(wanted[0]))) is not None:
            self._sources[region].append(wanted - region.start)
            return []
        if wanted[0] >= steps.bases[-1]:  # A message. Its send comes straight before its receive.
            return self._through(int(steps.order[self._rank[read.step] - 1]), wanted, read.span)
        reads, missed, has_shifted_maker, step = [], [], False, read.step
        for step, span, is_shown in self._earlier(read):
            is_in = (wanted >= span.start) & (wanted < span.stop)
            is_shifted = not is_shown and len(span) == len(read.span) and span != read.span
            if not is_in.any():
                missed += [(step, span)] if is_shifted else []
                continue
            if is_shown and not self._stops_at(step, wanted[is_in]):
                continue
            if not is_shown:
                reads += self._through(step, wanted[is_in], read.span)
            if is_shifted:
                self._remark_on_shift(step, span, read)
            has_shifted_maker |= len(span) == len(read.span) and span != read.span
            if not len(wanted := wanted[~is_in]):
                break
        unread = steps.unread(steps.core_of(read.step))
        since = unread[(unread < read.step) & (unread > (-1 if len(wanted) else step))]
        self._lost |= {(read.step - each, each) for each in since.tolist()}
        if len(wanted):
            self._unwritten += len(wanted)
            self._remarks[read.step].append(
                f"reads {self._local(read.step, int(wanted[0])):,}, which nothing has written"
            )
        # An instruction whose destination is off by a few did not make the element, and is to blame for just that.
        for step, span in [] if has_shifted_maker else missed:
            self._remark_on_shift(step, span, read)
            self._remarks[step].append("so it misses this element")
        return reads

    def _is_explained(self) -> bool:
        """Whether it is computed from wrong values, or in a way in which the compiler is known to be wrong."""
        run = self._run
        is_inherited = any(self._wrong(region, np.concatenate(parts)) for region, parts in self._sources.items())
        return is_inherited or bool(run.departures_of(run.network.notes.nodes[self._node].name))

    def _remark_on_lost_results(self) -> None:
        """A result that went far astray leaves an older value in its place, and is itself never read."""
        steps = self._steps
        lost = dict.fromkeys(step for _, step in sorted(self._lost) if step not in self._remarks)
        if self._run.network.notes.pipeline == "batch":  # Its loads are merged, and take more than is needed.
            lost = {step: None for step in lost if steps.instructions.ops[steps.entries[step]] != Op.LD}
        for step in list(lost)[:_MOST_LOST]:
            start, count = self._local(step, int(steps.table[step, DESTINATION])), int(steps.table[step, WRITES])
            self._remarks[step].append(f"writes {start:,}–{start + count - 1:,}, not all of which is ever read")

    def _earlier(self, read: _Read) -> Iterator[tuple[int, range, bool]]:
        """The steps of that core which wrote or showed a part of the span, the latest first, each with its own span."""
        steps, end, look = self._steps, read.step, _FIRST_LOOK
        begin = int(steps.starts[steps.core_of(read.step)])
        while end > begin:
            part = slice(max(begin, end - look), end)
            rows, is_shown = steps.table[part], steps.entries[part] < 0
            starts = np.where(is_shown, rows[:, FIRST], rows[:, DESTINATION])
            ends = starts + rows[:, WRITES]
            for at in np.flatnonzero((starts < read.span.stop) & (ends > read.span.start))[::-1].tolist():
                yield part.start + at, range(starts[at], ends[at]), bool(is_shown[at])
            end, look = part.start, look * 4

    def _stops_at(self, show: int, addresses: np.ndarray) -> bool:
        """The way ends at values that were shown, unless they are this layer's own and wrong."""
        row = self._steps.table[show]
        region = self._steps.region_at(row[DESTINATION])
        assert region is not None
        positions = addresses - row[FIRST] + row[DESTINATION] - region.start
        if region.node == self._node and self._wrong(region, positions):
            return False
        self._sources[region].append(positions)
        return True

    def _wrong(self, region: Region, positions: np.ndarray) -> int:
        if region.kind in (INPUT, BIAS):
            return 0
        expected = self._run.reference[region.node]
        pixels, channels = np.divmod(positions, expected.shape[1])
        meant = expected.reshape(expected.shape[1], -1)[channels, pixels]
        return int(is_wrong(region.of(self._run.memory)[positions], meant).sum())

    def _local(self, step: int, address: int) -> int:
        return address - int(self._steps.bases[self._steps.core_of(step)])

    def _remark_on_shift(self, writer: int, span: range, read: _Read) -> None:
        steps = self._steps
        wrote, reads = (
            f"0x{self._local(writer, each.start):04X}–0x{self._local(writer, each[-1]):04X}"
            for each in (span, read.span)
        )
        if (reader := steps.entries[read.step]) < 0:
            self._remarks[writer].append(f"writes {wrote}, but the pixel lies at {reads}")
        else:
            pcs = [steps.instructions.locate(entry)[1] for entry in (steps.entries[writer], reader)]
            self._remarks[writer].append(f"writes {wrote}, but pc {pcs[1]:,} reads {reads}")
            self._remarks[read.step].append(f"reads {reads}, but pc {pcs[0]:,} wrote {wrote}")

    def _row(self, step: int) -> tuple[Any, ...]:
        listed, entry = self._steps.instructions, int(self._steps.entries[step])
        op, addresses = listed.ops[entry], listed.addresses[:, entry].tolist()
        remarks = [listed.disagreement(entry) if entry in listed.disagreeing else None, *self._remarks.get(step, ())]
        loaded = self._steps.region_at(self._steps.table[step, FIRST]) if op == Op.LD else None
        if loaded and (loaded.kind, loaded.node) == (INPUT, 0) and len(shape := self._run.reference[0].shape) > 2:
            first, end = addresses[1], addresses[1] + int(listed.reads[entry])
            if first % shape[1] or end % shape[1]:
                remarks.append(f"loads {first:,}–{end - 1:,} of the input, which cuts a pixel of {shape[1]:,} channels")
        operands = [address if has else None for address, has in zip(addresses, HAS_OPERAND[op], strict=True)]
        return *listed.locate(entry), *operands, listed.writes[entry], "; ".join(dict.fromkeys(filter(None, remarks)))

    def _instruction_frame(self) -> pd.DataFrame:
        steps = [step for step in {*self._followed, *self._remarks} if self._steps.entries[step] >= 0]
        rows = [self._row(step) for step in sorted(steps, key=self._rank.__getitem__, reverse=True)]
        types = dict.fromkeys(_COLUMNS, "Int64") | {"core": "int64", "pc": "int64", "op": "category", "remark": "str"}
        return pd.DataFrame(rows, columns=_COLUMNS).astype(types)

    def _source_frame(self) -> pd.DataFrame:
        nodes, rows = self._run.network.notes.nodes, list[tuple[Any, ...]]()
        for region, parts in sorted(self._sources.items(), key=lambda item: item[0].node):
            positions, node = np.unique(np.concatenate(parts)), nodes[region.node]
            if region.kind == BIAS:
                rows.append((BIAS, node.name, str([int(positions[0])]), len(positions), 0))
                continue
            places = to_chip_layout(np.arange(region.size).reshape(node.shape))[positions]
            wrong = self._run.layers[node.name].wrong.ravel()[places] if node.name in self._run.layers else False
            count = self._wrong(region, positions)
            first = (places[wrong] if count and np.any(wrong) else places).min()
            origin = "layer" if node.providers else INPUT
            rows.append((origin, node.name, str(list(index_of(first, node.shape))), len(positions), count))
        rows += [(NEVER_WRITTEN, "", "", self._unwritten, self._unwritten)] * bool(self._unwritten)
        return pd.DataFrame(rows, columns=_SOURCE_COLUMNS)
