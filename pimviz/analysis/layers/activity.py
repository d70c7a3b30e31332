"""When each layer's instructions work, as opposed to wait."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pimviz.core.trace import NONE, Trace, event_layers, require_events
from pimviz.support.errors import PimvizError


class _Work(NamedTuple):
    names: tuple[str, ...]
    layer: np.ndarray
    start: np.ndarray
    end: np.ndarray


_work: WeakKeyDictionary[Trace, _Work] = WeakKeyDictionary()


def activity(trace: Trace, from_ns: float, to_ns: float, bins: int) -> tuple[tuple[str, ...], np.ndarray]:
    """The layers, and for each of them in each of so many bins of time, how many instructions work on average."""
    if trace not in _work:
        _work[trace] = _work_of(trace)
    names, layer, start, end = _work[trace]
    seen = (end > from_ns) & (start < to_ns)
    first, size = layer[seen].astype(np.intp) * (bins + 1), len(names) * (bins + 1)
    totals = np.zeros((len(names), bins + 1))
    # A start adds one to the rest of its own bin and to all later bins, and an end takes that away again.
    for times, sign in ((start, 1), (end, -1)):
        place = ((times[seen] - from_ns) * (bins / ((to_ns - from_ns) or 1))).clip(0, bins)
        whole = place.astype(np.intp)
        counts, parts = (np.bincount(first + whole, of, size).reshape(totals.shape) for of in (None, place - whole))
        totals += sign * (counts.cumsum(axis=1) - parts)
    return names, totals[:, :bins].round(9).clip(min=0)


def _work_of(trace: Trace) -> _Work:
    """An instruction that waits for a partner works before and after that."""
    events, layers = require_events(trace), event_layers(trace)
    if layers is None:
        raise PimvizError("the layer of each instruction is not known", trace.name or None)
    own = (layers.codes != NONE) & events["start_ns"].notna().to_numpy() & (events["unit"] != "scalar").to_numpy()
    start, end, wait_start, wait_end = (
        events[name].to_numpy()[own] for name in ("start_ns", "end_ns", "wait_start_ns", "wait_end_ns")
    )
    waits, codes = ~np.isnan(wait_start), layers.codes[own]
    starts = np.concatenate([start, wait_end[waits]])
    ends = np.concatenate([np.where(waits, wait_start, end), end[waits]])
    starts, ends = (np.nan_to_num(times, nan=trace.length_ns) for times in (starts, ends))
    return _Work(layers.names, np.concatenate([codes, codes[waits]]), starts, ends)
