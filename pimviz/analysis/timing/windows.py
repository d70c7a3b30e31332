"""The part of a run that lies in a window of time, or belongs to a layer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from pimviz.core.trace import EVENT_COLUMNS, Trace, event_layers, expect_trace, require_events, sourced
from pimviz.support.errors import PimvizError, quote

Window = tuple[float, float]


def events_in(trace: Trace, window: Sequence[float] | None = None, layer: str | None = None) -> pd.DataFrame:
    """The events that meet `window`, which is `(from_ns, to_ns)`, and work for `layer`.

    The first column, `event`, is the row of `trace.events`, which `partner` and `cause_event` refer to. Without a
    window, instructions that the run never reached are there too.
    """
    expect_trace(trace)
    rows = np.flatnonzero(selected_events(trace, window, layer))
    names = [name for name in [*EVENT_COLUMNS, "line", "layer"] if name in trace.events and name != "step"]
    frame = trace.events[names].iloc[rows].reset_index(drop=True)
    frame.insert(0, "event", rows)
    return sourced(trace, frame)


def selected_events(trace: Trace, window: Sequence[float] | None, layer: str | None) -> np.ndarray:
    """Whether each event is one of `events_in`."""
    chosen = of_layer(trace, layer)
    if window is None:
        return chosen
    (first, last), (begin, finish) = checked_window(window, trace.length_ns), extents(trace)
    return chosen & (begin < last) & ((finish > first) | (begin >= first))


def extents(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """When each event begins and when it is over, or NaN if the run never reaches it.

    A scalar, and an instruction that never started, take the cycle of their decoding. What started and never ended
    lasts to the end of the run.
    """
    events = require_events(trace)
    start, end, decode = (events[name].to_numpy() for name in ("start_ns", "end_ns", "decode_ns"))
    decoded = np.minimum(decode + period_of(trace), trace.length_ns)
    unstarted = np.isnan(start)
    return np.where(unstarted, decode, start), np.where(unstarted, decoded, np.nan_to_num(end, nan=trace.length_ns))


def period_of(trace: Trace) -> float:
    """A core's cycle in ns, or 0 where the chip is not known."""
    return float(trace.chip["core_config.period"]) if trace.chip else 0.0


def of_layer(trace: Trace, layer: str | None) -> np.ndarray:
    """Whether each event works for the layer. Every event does for `None`."""
    if layer is None:
        return np.ones(len(require_events(trace)), bool)
    if (layers := event_layers(trace)) is None or layer not in layers.names:
        why = "" if layers else ": it does not say which layer each instruction works for"
        raise PimvizError(f"the run has no layer {quote(layer)}{why}", trace.name or None)
    return layers.codes == layers.names.index(layer)


def checked_window(window: Sequence[float] | None, length_ns: float) -> Window:
    """The window as two floats; by default the whole run."""
    if window is None:
        return 0.0, length_ns or 1.0
    ends = list(window) if isinstance(window, Sequence | np.ndarray) else []
    if len(ends) != 2 or not all(isinstance(end, Real) and math.isfinite(end) for end in ends) or ends[0] >= ends[1]:
        raise PimvizError(f"a window is (from_ns, to_ns), the earlier time first; not {quote(window)}")
    return float(ends[0]), float(ends[1])
