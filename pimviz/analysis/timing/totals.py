"""Sums over a run: messages by pair of cores, energy by component, and time and energy by source line."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pimviz.analysis.timing.chains import critical_path
from pimviz.analysis.timing.states import waits_of
from pimviz.analysis.timing.windows import checked_window, of_layer
from pimviz.core.trace import GLOBAL_MEMORY, NONE, Trace, empty_frame, energy_of, expect_trace, require_events, sourced

_LINE_COLUMNS = {"line": "int32", "instructions": "int64"} | dict.fromkeys(
    ["busy_ns", "wait_ns", "critical_ns", "energy_pj"], "float64"
)


def traffic(trace: Trace, window: Sequence[float] | None = None, layer: str | None = None) -> pd.DataFrame:
    """The data that each `send`, `ld` and `st` moved, if it ended: `source, target, messages, bytes`.

    With a `window`, `(from_ns, to_ns)`, only the messages that end in it count; with a `layer`, only that layer's.
    Global memory is -10. In another simulator's trace, a core or a number of bytes that is not known is -1.
    """
    expect_trace(trace)
    events = require_events(trace)
    end = events["end_ns"]
    ended = end.notna() if window is None else end.between(*checked_window(window, trace.length_ns))
    counted = events["op"].isin(["send", "ld", "st"]) & ended & of_layer(trace, layer)
    moved = events.loc[counted, ["core", "op", "peer", "bytes"]]
    peer, is_load = moved["peer"].where(moved["op"] == "send", GLOBAL_MEMORY), moved["op"] == "ld"
    ends = [moved["core"].mask(is_load, peer).rename("source"), peer.mask(is_load, moved["core"]).rename("target")]
    sums = moved["bytes"].astype(np.int64).groupby(ends).agg(messages="size", bytes="sum", least="min")
    sums["bytes"] = sums["bytes"].mask(sums.pop("least") < 0, NONE)
    return sourced(trace, sums.reset_index())


def energy(trace: Trace) -> pd.DataFrame:
    """The run's energy, which adds up to `energy_pj`: `core, component, kind` ("dynamic" or "static"), `pj`.

    A core pays for its own messages and its accesses to global memory. That memory's static energy has core -10.
    A stuck run gives what it had spent by `length_ns`, and another simulator's trace gives no rows.
    """
    expect_trace(trace)
    return sourced(trace, energy_of(trace).copy())


def line_costs(trace: Trace) -> pd.DataFrame:
    """For a lowered program, each source `line`: its `instructions, busy_ns, wait_ns, critical_ns, energy_pj`.

    The times are summed over all cores and units, `critical_ns` along the critical path. The energy is dynamic.
    """
    events = require_events(trace)
    if "line" not in events:
        return empty_frame(_LINE_COLUMNS)
    path = critical_path(trace)
    path = path[path["event"] != NONE]
    slept, woken = waits_of(trace)
    waited = (woken.fillna(trace.length_ns) - slept).fillna(0)
    costs = {
        "instructions": 1,
        "busy_ns": events["end_ns"].fillna(trace.length_ns) - events["start_ns"] - waited,
        "wait_ns": waited,
        "critical_ns": np.bincount(path["event"], path["ns"], len(events)),
        "energy_pj": events["energy_pj"],
    }
    return sourced(trace, pd.DataFrame(costs).groupby(events["line"]).sum().reset_index())
