"""A run's memories, ranked by the highest address that each uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pimviz.analysis.occupancy.accesses import Accesses, accesses_of, entries_of
from pimviz.analysis.occupancy.spans import HEADROOM, Range, capacity_of, ceiling, checked_range
from pimviz.core.isa import as_chip, code_of, layers_of
from pimviz.core.isa.addresses import addresses as real_addresses
from pimviz.core.isa.footprint import footprints, live_bytes
from pimviz.core.isa.resolver.operands import IS_GLOBAL
from pimviz.core.trace import Trace, expect_trace, require_events, sourced
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import format_bytes


@dataclass(frozen=True)
class Footprint:
    """A row of `footprints`, for all instructions or for those of a `layer`. Global memory has no `core`."""

    space: str
    core: int | None
    lowest: int
    reach: int
    unknown: int
    live_bytes: int
    peak_pc: int
    capacity: int | None
    layer: str | None

    @property
    def is_fault(self) -> bool:
        return self.lowest < 0 or (self.capacity is not None and self.reach > self.capacity)

    @property
    def headline(self) -> str:
        who = "the program uses global" if self.core is None else f"core {self.core} uses"
        who, reach = who.capitalize() if self.layer is None else f"In {self.layer}, {who}", format_bytes(self.reach)
        if self.lowest < 0:
            return f"{who} addresses below 0, down to {self.lowest:,}"
        if self.capacity is None:
            return f"{who} addresses up to {reach}"
        over, size = format_bytes(self.reach - self.capacity), format_bytes(self.capacity)
        limit = f", which is {over} beyond the {size} that there is" if self.is_fault else f" of {size}"
        return f"{who} addresses up to {reach}{limit}"


class RunMemories:
    """All memories of a run. Once this is made, the cost of one memory is that of its own accesses."""

    def __init__(self, trace: Trace) -> None:
        if trace.program is None:
            raise PimvizError("the trace does not hold its program, so its addresses are not known", trace.name or None)
        self.name, self.program, self.chip = trace.name or None, trace.program, as_chip(trace.chip, trace.program)
        self.events, self.length_ns = require_events(trace), trace.length_ns
        self.found = real_addresses(self.program, self.chip)
        self.live = live_bytes(self.found)
        self._rankings: dict[str | None, list[Footprint]] = {}
        self._last: dict[int | None, Accesses] = {}

    @property
    def times(self) -> Range:
        return 0.0, self.length_ns or 1.0

    def in_layer(self, entries: np.ndarray | slice, layer: str | None) -> np.ndarray:
        """Whether each of these entries of `found` works for the layer, if one is given."""
        rows = self.found.rows[entries]
        if layer is None:
            return np.ones(len(rows), bool)
        if (layers := layers_of(self.program)) is None or layer not in layers.names:
            raise PimvizError(f"there is no layer {quote(layer)}", self.name)
        return layers.codes[rows] == layers.names.index(layer)

    def ranked(self, layer: str | None = None) -> list[Footprint]:
        """The cores, the highest first, and then global memory."""
        if layer not in self._rankings:
            found, live = self.found, self.live
            if layer is not None:
                own = np.flatnonzero(self.in_layer(slice(None), layer))
                parts = {
                    name: getattr(found, name)[own] for name in ("rows", "ops", "address", "bytes", "quality", "stride")
                }
                found, live = replace(found, starts=np.searchsorted(own, found.starts), **parts), live[own]
            self._rankings[layer] = [
                Footprint(space, None if space == "global" else core, *figures, capacity_of(self.chip, space), layer)  # type: ignore[call-arg]
                for space, core, *figures in footprints(found, live).itertuples(index=False)
            ]
        return self._rankings[layer]

    def place(self, core: int | None, space: str, layer: str | None) -> int | None:
        """The position in `ranked` of global memory, or of that core's, or else of the first core's."""
        fitting = (
            at
            for at, each in enumerate(self.ranked(layer))
            if each.space == space and (core is None or each.core in (None, core))
        )
        return next(fitting, None)

    def find(self, core: int | None, space: str, layer: str | None) -> Footprint:
        if (place := self.place(core, space, layer)) is None:
            who = "no instruction" if core is None or space == "global" else f"no instruction of core {core}"
            raise PimvizError(f"{who}{'' if layer is None else f' in {layer}'} touches {space} memory", self.name)
        return self.ranked(layer)[place]

    def operands(self, memory: Footprint) -> tuple[np.ndarray, np.ndarray]:
        """The entries and operands of `found` that lie in that memory."""
        slot = None if memory.core is None else code_of(self.program).slot(memory.core)
        own = (
            np.flatnonzero(IS_GLOBAL[self.found.ops].any(axis=1))
            if slot is None
            else np.arange(*self.found.starts[slot : slot + 2])
        )
        own = own[self.in_layer(own, memory.layer)]
        at, operand = np.nonzero((IS_GLOBAL[self.found.ops[own]] == (slot is None)) & (self.found.bytes[own] > 0))
        return own[at], operand

    def addresses(self, memory: Footprint) -> Range:
        """All that a picture of that memory shows."""
        own = self.operands(memory)
        top = ceiling(int((self.found.address[own] + self.found.bytes[own]).max(initial=0)), memory.capacity)
        return memory.lowest, memory.lowest + (top - memory.lowest) * HEADROOM

    def accesses(self, memory: Footprint) -> Accesses:
        """Of every layer."""
        if memory.core not in self._last:
            self._last = {memory.core: accesses_of(self.found, self.events, self.length_ns, memory.core)}
        return self._last[memory.core]

    def event_at(self, core: int, pc: int, round: int | None) -> int | None:
        """The row of an instruction's event; if it has no such round, that of its first."""
        cores = self.events["core"].to_numpy()
        first, end = np.searchsorted(cores, np.array([core, core + 1], cores.dtype))
        rows = first + np.flatnonzero(self.events["pc"].to_numpy()[first:end] == pc)
        return int(rows[np.argmax(self.events["round"].to_numpy()[rows] == (round or 0))]) if len(rows) else None

    def peak_ns(self, memory: Footprint) -> float:
        """When most is live; NaN if the run never gets there."""
        event = None if memory.core is None else self.event_at(memory.core, memory.peak_pc, None)
        return np.nan if event is None else float(self.events["dispatch_ns"].iloc[event])

    def live_series(self, core: int) -> tuple[np.ndarray, np.ndarray]:
        """The live bytes from each instruction's dispatch on, and 0 once the last is over."""
        event, entry = entries_of(self.found, self.events, core)
        dispatch, start, end = (self.events[name].to_numpy()[event] for name in ("dispatch_ns", "start_ns", "end_ns"))
        known = ~np.isnan(dispatch)
        finish = np.where(np.isnan(start), dispatch, np.nan_to_num(end, nan=self.length_ns))[known].max(initial=0)
        return np.append(dispatch[known], finish), np.append(self.live[entry[known]], 0)


_memories: WeakKeyDictionary[Trace, RunMemories] = WeakKeyDictionary()


def run_memories(trace: Trace) -> RunMemories:
    if trace not in _memories:
        _memories[trace] = RunMemories(trace)
    return _memories[trace]


def timed_accesses(
    trace: Trace,
    core: int | None = None,
    *,
    space: str = "local",
    layer: str | None = None,
    window: Sequence[float] | None = None,
    addresses: Sequence[float] | None = None,
) -> pd.DataFrame:
    """The accesses to a core's memory, by default the one that reaches highest, or to that of `space="global"`.

    The columns are `core, pc, round, op, role, address, bytes, exact, from_ns, to_ns`. `layer`, `window` (in ns) and
    `addresses` keep only the accesses of that layer, and those that meet those ranges.
    """
    expect_trace(trace)
    memories = run_memories(trace)
    memory = memories.find(core, space, layer)
    found = memories.accesses(memory)
    ids = found.spans.within(
        checked_range(window, memories.times, "window"), checked_range(addresses, (-np.inf, np.inf), "addresses")
    )
    return sourced(trace, found.frame(ids[memories.in_layer(found.entry[ids], layer)]))
