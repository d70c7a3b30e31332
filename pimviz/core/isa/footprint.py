"""How much of each memory a program uses."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pimviz.core.isa.addresses import Addresses
from pimviz.core.isa.program import code_of
from pimviz.core.isa.resolver.liveness import NEVER_WRITTEN, add_live_changes
from pimviz.core.isa.resolver.walk import UNKNOWN

_MOST_PIECES_AN_OPERAND = 256  # On average. Past it memory is cut more coarsely, which bounds the time.


def live_bytes(found: Addresses) -> np.ndarray:
    """For each entry, the local bytes that it writes, and those written before it that it or a later one reads."""
    live = np.zeros(len(found.rows), np.int64)
    end = np.where(found.is_global(), found.address, found.address + found.bytes)
    for core in found.each_core():
        low, high = found.address[core], end[core]
        edges = np.unique([low[low < high], high[low < high]])
        while True:
            first = np.searchsorted(edges, low, side="right") - 1
            last = np.where(low < high, np.searchsorted(edges, high), first)
            if (last - first).sum() <= _MOST_PIECES_AN_OPERAND * low.size:
                break
            edges = np.append(edges[:-1:2], edges[-1])
        changes = np.zeros(len(low) + 1, np.int64)
        add_live_changes(first, last, np.diff(edges), np.full(len(edges), NEVER_WRITTEN, np.int64), changes)
        live[core] = np.cumsum(changes[:-1])
    return live


def footprints(found: Addresses, live: np.ndarray) -> pd.DataFrame:
    """A row for each core's local memory, the highest `reach` first, and a last for global memory, where it is used.

    `lowest` and `reach` bound the bytes that are sure to be touched. `live_bytes` is the peak, at `peak_pc`.
    `unknown` counts operands whose address comes from data.
    """
    is_global, end = found.is_global(), found.certain_end()

    def extent(part: slice, in_space: np.ndarray) -> tuple[int, int, int] | None:
        used, unknown = in_space & (found.bytes[part] > 0), int((in_space & (found.quality[part] == UNKNOWN)).sum())
        if not used.any() and not unknown:
            return None
        return int(found.address[part][used].min(initial=0)), int(end[part][used].max(initial=0)), unknown

    rows = []
    for core, part in zip(found.program.core_ids.tolist(), found.each_core(), strict=True):
        if bounds := extent(part, ~is_global[part]):
            peak = part.start + live[part].argmax()
            rows.append(("local", core, *bounds, int(live[peak]), code_of(found.program).locate(found.rows[peak])[1]))
    rows.sort(key=lambda row: -row[3])
    if bounds := extent(slice(None), is_global):
        rows.append(("global", -1, *bounds, 0, -1))
    return pd.DataFrame(rows, columns=["space", "core", "lowest", "reach", "unknown", "live_bytes", "peak_pc"])
