"""A run's accesses to one memory: the program's real addresses, joined to the times of its events.

`explorer/screens/memory_program/accesses.js` makes the same join in the page. A test holds the two equal.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pimviz.analysis.occupancy.spans import Spans
from pimviz.core.isa import code_of
from pimviz.core.isa.addresses import Addresses
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.isa.program import named
from pimviz.core.isa.resolver.operands import IS_GLOBAL, D
from pimviz.core.isa.resolver.walk import EXACT

_MOST_PIECES_AN_ACCESS = 256  # On average. Past it memory is cut more coarsely, which bounds the time.


@dataclass(frozen=True, eq=False)
class Accesses:
    """In the order of the `events`, and an event's reads before its write. `entry` is a position in `found`."""

    found: Addresses
    events: pd.DataFrame
    event: np.ndarray
    entry: np.ndarray
    operand: np.ndarray
    spans: Spans

    @property
    def writes(self) -> np.ndarray:
        return self.operand == D

    def frame(self, ids: np.ndarray) -> pd.DataFrame:
        event, entry = self.event[ids], self.entry[ids]
        return pd.DataFrame(
            {
                **{name: self.events[name].to_numpy()[event] for name in ("core", "pc", "round")},
                "op": named(self.found.ops[entry], OP_NAMES),
                "role": named(self.writes[ids], ("read", "write")),
                "address": self.spans.low[ids],
                "bytes": self.spans.high[ids] - self.spans.low[ids],
                "exact": self.found.quality[entry, self.operand[ids]] == EXACT,
                "from_ns": self.spans.start[ids],
                "to_ns": self.spans.end[ids],
            }
        )

    @cached_property
    def held(self) -> tuple[Spans, np.ndarray]:
        """The bytes of each write until their last read, the latest write first; and the write of each such span."""
        edges, first, end = self._pieces()
        access = np.repeat(np.arange(len(first)), end - first)
        piece = np.arange(len(access)) - np.repeat(np.cumsum(end - first) - end, end - first)
        order = np.argsort(piece, kind="stable")
        access, piece = access[order], piece[order]
        writes = self.writes[access]
        heads = np.flatnonzero(writes | (np.diff(piece, prepend=-1) != 0))
        last_read = np.maximum.reduceat(np.where(writes, -np.inf, self.spans.end[access]), heads)
        kept = np.flatnonzero(writes[heads] & (last_read > self.spans.start[access[heads]]))
        kept = kept[np.argsort(-access[heads[kept]], kind="stable")]
        write, piece, until = access[heads[kept]], piece[heads[kept]], last_read[kept]
        begins = np.ones(len(kept) + 1, bool)
        begins[1:-1] = (np.diff(write) != 0) | (np.diff(piece) != 1) | (np.diff(until) != 0)
        low, high, write = edges[piece[begins[:-1]]], edges[piece[begins[1:]] + 1], write[begins[:-1]]
        return Spans(self.spans.start[write], until[begins[:-1]], low, high), write

    def _pieces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The addresses at which memory is cut into pieces, and each access's pieces from `first` up to `end`."""
        low, high = self.spans.low, self.spans.high
        edges = np.unique([low, high])
        while True:
            first, end = np.searchsorted(edges, low, side="right") - 1, np.searchsorted(edges, high)
            if (end - first).sum() <= _MOST_PIECES_AN_ACCESS * len(low):
                return edges, first, end
            edges = np.append(edges[:-1:2], edges[-1])


def entries_of(found: Addresses, events: pd.DataFrame, core: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The events of a core, or of all, that touch memory; and the entry of each in `found`."""
    cores = events["core"].to_numpy()
    event = np.arange(
        *(0, len(cores)) if core is None else np.searchsorted(cores, np.array([core, core + 1], cores.dtype))
    )
    rows = code_of(found.program).rows_at(cores[event], events["pc"].to_numpy()[event])
    entry = np.minimum(np.searchsorted(found.rows, rows), len(found.rows) - 1)
    touches = found.rows[entry] == rows
    return event[touches], entry[touches]


def accesses_of(found: Addresses, events: pd.DataFrame, length_ns: float, core: int | None) -> Accesses:
    """Those to a core's local memory, or with no `core` to global memory. A transfer touches none while it waits."""
    event, entry = entries_of(found, events, core)
    at, backwards = np.nonzero(((IS_GLOBAL[found.ops[entry]] == (core is None)) & (found.bytes[entry] > 0))[:, ::-1])
    event, entry, operand = event[at], entry[at], 2 - backwards
    times = ("start_ns", "end_ns", "wait_start_ns", "wait_end_ns", "decode_ns")
    start, end, slept, woken, decoded = (events[name].to_numpy()[event] for name in times)
    cases = [found.ops[entry] == Op.SLD, np.isnan(slept), np.full(len(event), core is None), found.ops[entry] == Op.ST]
    start, end = (
        np.select(cases, [decoded, start, slept, start], woken),
        np.select(cases, [decoded, end, woken, slept], end),
    )
    low = found.address[entry, operand]
    spans = Spans(start, np.nan_to_num(end, nan=length_ns), low, low + found.bytes[entry, operand])
    happened = ~np.isnan(start)
    return Accesses(
        found, events, event[happened], entry[happened], operand[happened], Spans(*(part[happened] for part in spans))
    )
