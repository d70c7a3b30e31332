"""What every run of one dump has in common: the order of its steps, and the fault that ends them."""

from __future__ import annotations

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.execution.data import MAX_MEMORY_BYTES
from pimviz.core.execution.order import Channels, Order, running_order
from pimviz.core.ir import Dump, as_dump
from pimviz.core.lowering.host import lay_out_host
from pimviz.core.lowering.reach import extents, require_exact, single_runs
from pimviz.core.memory import HOST, MISSING, Site, unroll
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes

MAX_WORK_BYTES = 1 << 36
"""The most bytes that the steps of a run may read and write in all."""


class Script:
    """`single[flat]` says which accesses are one run, and `strided` which steps the chip does not do as written."""

    def __init__(self, dump: Dump | StrPath) -> None:
        self.dump = as_dump(dump)
        self.unrolled = unrolled = unroll(self.dump)
        require_exact(unrolled)
        if not len(unrolled.steps):
            raise PimvizError("has no op on memrefs; only a bufferized dump can be executed", unrolled.path)
        self.host = lay_out_host(unrolled)
        self.single = {flat: single_runs(unrolled, flat) for flat in (False, True)}
        self.strided = np.zeros(len(unrolled.steps), bool)
        self.strided[unrolled.accesses.step[self.single[True] & ~self.single[False]]] = True
        self._require_meanings()
        self.order = self._within_bounds(running_order(self._threads(), self._channels(), self.fault_at))

    def site(self, step: int) -> Site:
        return self.unrolled.sites[self.unrolled.steps.site[step]]

    def accesses(self, step: int) -> range:
        return range(*self.unrolled.steps.first_access[step : step + 2].tolist())

    def iteration(self, step: int) -> str:
        """Such as "%i = 1, %j = 4"; empty outside loops."""
        return self.site(step).scope.describe(self.unrolled.steps.iteration[step])

    def fault_at(self, step: int, cause: str) -> PimvizError:
        """`cause` follows the op's name in a sentence."""
        op, core = self.site(step).op, self.unrolled.steps.core[step]
        place = ", ".join(filter(None, ["" if core == HOST else f"core {core}", self.iteration(step)]))
        return PimvizError(f"{op.name} {cause}", self.unrolled.path, op.line, place=place or None)

    def _require_meanings(self) -> None:
        for step in np.unique(self.unrolled.steps.site, return_index=True)[1].tolist():
            row = self.site(step).row
            assert row is not None
            if row.kind not in (Kind.COPY, Kind.SEND, Kind.RECEIVE) and row.compute is None:
                hint = "; give it one with register_op(…, compute=…)" if row.kind is Kind.COMPUTE else ""
                raise self.fault_at(step, f"has no meaning on values in the op table{hint}")

    def _threads(self) -> list[tuple[int, range]]:
        """Each core's steps, and the host's steps between one core and the next, in the order of the text."""
        unrolled, lines = self.unrolled, self.unrolled.steps.line
        works = [(core, range(len(lines))[unrolled.core_steps(core)]) for core in unrolled.cores]
        cores = sorted((each for each in works if each[1]), key=lambda each: lines[each[1].start])
        host_lines = np.maximum.accumulate(lines[unrolled.steps.core == HOST])
        cuts = [0, *np.searchsorted(host_lines, [lines[work.start] for _, work in cores]).tolist(), len(host_lines)]
        threads = [(HOST, range(cuts[0], cuts[1]))]
        for core, start, stop in zip(cores, cuts[1:], cuts[2:], strict=False):
            threads += [core, (HOST, range(start, stop))]
        return [thread for thread in threads if thread[1]]

    def _channels(self) -> Channels:
        steps, accesses = self.unrolled.steps, self.unrolled.accesses
        rows = np.flatnonzero(steps.peer != MISSING)
        first = steps.first_access[rows]
        return Channels(rows, ~accesses.writes[first], steps.peer[rows], accesses.bytes[first])

    def _within_bounds(self, order: Order) -> Order:
        """The order up to the first step that leaves a buffer or passes a limit."""
        unrolled, accesses, single = self.unrolled, self.unrolled.accesses, self.single[False]
        low, high = extents(unrolled, single)
        room = unrolled.buffers.bytes[accesses.buffer]
        whole = np.array([layout.bytes or 0 for layout in unrolled.layouts], np.int64)[accesses.layout]
        touched = np.where(single, accesses.bytes, whole)
        if touched.sum(dtype=float) > MAX_WORK_BYTES:
            sizes = f"{format_bytes(touched.sum(dtype=float))}, over the limit of {format_bytes(MAX_WORK_BYTES)}"
            raise PimvizError(f"cannot be executed: its ops read and write {sizes}", unrolled.path)
        leaves_view = ~single & ((accesses.skip < 0) | (accesses.skip + accesses.bytes > whole))
        bad = (low < 0) | (high > room) | leaves_view | (touched > MAX_MEMORY_BYTES)
        for stop in np.flatnonzero(np.isin(order.rows, accesses.step[bad]))[:1]:
            step = order.rows[stop]
            access = next(access for access in self.accesses(step) if bad[access])
            name = unrolled.operands[accesses.operand[access]].value.name
            if room[access] == MISSING:
                cause = f"uses {name}, whose buffer has no static size"
            elif touched[access] > MAX_MEMORY_BYTES:
                cause = f"uses {name}, which is larger than the limit of {format_bytes(MAX_MEMORY_BYTES)}"
            elif leaves_view[access]:
                cause = f"is out of bounds: it goes past the {whole[access]:,} bytes of the strided view {name}"
            else:
                reach = f"bytes {low[access]:,} to {high[access]:,} of a buffer of {room[access]:,}"
                cause = f"is out of bounds: {name} takes {reach}"
            return Order(order.rows[:stop], self.fault_at(step, cause))
        return order
