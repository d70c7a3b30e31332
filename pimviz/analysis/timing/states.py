"""What each core was doing at each moment of a run, and the sums of that by cause.

Several instructions can be in flight, so one of them has to speak for the core. The oldest that is not asleep does:
it is working, or queueing for local memory. If there is none, a sleeping transfer does. Failing that, the pipeline.
"""

from __future__ import annotations

import re
import weakref
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.timing.painting import paint
from pimviz.core.trace import (
    GLOBAL_MEMORY,
    NONE,
    UNKNOWN,
    Trace,
    events_of,
    expect_trace,
    require_events,
    sourced,
    steps_of,
)

_WORDS = {
    "matrix": "working on matrix",
    "vector": "working on vector",
    "transfer": "working on transfer",
    "front end": "front end",
    "hazard": "hazard",
    "reorder buffer": "full reorder buffer",
    "core": "waiting for another core",
    "port": "waiting for the port",
    "local memory": "waiting for local memory",
    "global memory": "waiting for global memory",
    "finished": "finished",
    "stuck": "stuck",
    UNKNOWN: UNKNOWN,
    "working": "working",
}
STATES = tuple(_WORDS)
"""What a core can be doing. "working" is on a unit that is not known; another simulator's units add their names."""

_UNITS = STATES[:3]
_WAITING_OP = re.compile(r"(\w+[._])?(recv|receive|wait)(_?\d+|[ (].*)?", re.IGNORECASE)
_AWAKE, _AT_PORT, _ASLEEP, _HALTED, _HELD, _OTHERWISE = (layer << 40 for layer in range(6))
_cache: weakref.WeakKeyDictionary[Trace, pd.DataFrame] = weakref.WeakKeyDictionary()


class _Intervals(NamedTuple):
    """Arrays, or one value for all. Where intervals of a core overlap, the one of lowest `rank` counts."""

    core: Any
    start: Any
    end: Any
    state: Any
    rank: Any
    event: Any = NONE


def core_states(trace: Trace) -> pd.DataFrame:
    """Each core's run in spans with no gap or overlap: `core, start_ns, end_ns, state, peer, event`."""
    if trace not in _cache:
        _cache[trace] = _core_states(trace)
    return sourced(trace, _cache[trace].copy(deep=False))


def stalls(trace: Trace) -> pd.DataFrame:
    """Each core's time by `cause`, the greatest first. A core's `ns` add up to the run's length.

    `state` is the cause without the core that was waited for, which is `peer` (or -1).
    """
    expect_trace(trace)
    spans = core_states(trace)
    lengths = (spans["end_ns"] - spans["start_ns"]).rename("ns")
    sums = lengths.groupby([spans["core"], spans["state"], spans["peer"]], observed=True).sum().reset_index()
    causes = [
        f"waiting for core {peer}" if peer != NONE else _WORDS.get(state, f"working on {state}")
        for state, peer in zip(sums["state"], sums["peer"], strict=True)
    ]
    sums = sums.assign(cause=pd.Categorical(causes))[["core", "cause", "ns", "state", "peer"]]
    return sourced(trace, sums.sort_values(["core", "ns"], ascending=[True, False], ignore_index=True))


def waits_of(trace: Trace) -> tuple[pd.Series, pd.Series]:
    """When each event starts and stops waiting. In a file that records no waits, a `recv` or `wait` is all waiting."""
    events = events_of(trace)
    slept, woken = events["wait_start_ns"], events["wait_end_ns"]
    if trace.mode != UNKNOWN or slept.notna().any():
        return slept, woken
    waits = events["op"].isin([op for op in events["op"].cat.categories if _WAITING_OP.fullmatch(str(op))])
    return events["start_ns"].where(waits), events["end_ns"].where(waits)


def _core_states(trace: Trace) -> pd.DataFrame:
    events = require_events(trace)
    units = [str(unit) for unit in events["unit"].cat.categories]
    working = [unit if unit in _UNITS or unit not in STATES else "working" for unit in units]
    used = set(events["unit"].cat.codes[events["start_ns"].notna()].unique())
    names = list(dict.fromkeys([*STATES, *(name for code, name in enumerate(working) if code in used)]))
    code_of = {name: code for code, name in enumerate(names)}
    unit_states = np.array([code_of.get(name, NONE) for name in working], np.int32)

    parts = [*_of_events(trace, unit_states), *_of_queues(trace), *_of_cores(trace)]
    whole = _Intervals(*map(np.concatenate, zip(*(_within(part, trace.length_ns) for part in parts), strict=True)))
    shown, ends = _flatten(whole)
    core, state, event = whole.core[shown], whole.state[shown], whole.event[shown]
    starts = np.roll(ends, 1)
    starts[np.diff(core, prepend=core[:1] - 1) != 0] = 0
    peer = np.full(len(shown), NONE, np.int32)
    waits = state == STATES.index("core")
    peer[waits] = np.maximum(events["peer"].to_numpy()[event[waits]], NONE)
    state = pd.Categorical.from_codes(state, pd.Index(names))
    columns = {"core": core, "start_ns": starts, "end_ns": ends, "state": state, "peer": peer, "event": event}
    return pd.DataFrame(columns, copy=False)


def _within(part: _Intervals, length: float) -> list[np.ndarray]:
    """The intervals that are not empty, cut to the run. One that never ended lasts to the end."""
    part = part._replace(start=np.maximum(part.start, 0.0), end=np.fmin(part.end, length))
    columns = np.broadcast_arrays(*part)
    kept = np.flatnonzero(columns[1] < columns[2])
    kinds = (np.int32, np.float64, np.float64, np.int32, np.int64, np.int32)
    return [column[kept].astype(kind, copy=False) for column, kind in zip(columns, kinds, strict=True)]


def _flatten(whole: _Intervals) -> tuple[np.ndarray, np.ndarray]:
    """For each span, by core and time, the interval that counts and the time at which the span ends."""
    by_core = np.argsort(whole.core, kind="stable")
    shown, ends = np.empty(2 * len(by_core), np.int64), np.empty(2 * len(by_core))
    count = 0
    for own in np.split(by_core, np.flatnonzero(np.diff(whole.core[by_core])) + 1) if len(by_core) else []:
        order = own[np.argsort(whole.start[own], kind="stable")]
        count += paint(order, whole.start, whole.end, whole.rank, shown[count:], ends[count:])
    return shown[:count], ends[:count].copy()


def _of_events(trace: Trace, unit_states: np.ndarray) -> list[_Intervals]:
    events = events_of(trace)
    rows = np.flatnonzero(events["start_ns"].notna())
    core, start, end, peer = (events[name].to_numpy()[rows] for name in ("core", "start_ns", "end_ns", "peer"))
    slept, woken = (times.to_numpy()[rows] for times in waits_of(trace))
    working, rank = unit_states[events["unit"].cat.codes.to_numpy()[rows]], _AWAKE + 2 * rows + 1
    waiting = np.where(peer == GLOBAL_MEMORY, STATES.index("global memory"), STATES.index("core"))
    nops = np.flatnonzero(events["op"] == "nop") if len(steps_of(trace)) else rows[:0]
    halted = events.iloc[nops]
    return [
        _Intervals(core, start, np.fmin(slept, end), working, rank, rows),
        _Intervals(core, slept, np.fmin(woken, end), waiting, _ASLEEP, rows),
        _Intervals(core, woken, end, working, rank, rows),
        _Intervals(halted["core"], halted["dispatch_ns"].to_numpy(), np.nan, STATES.index("stuck"), _HALTED, nops),
    ]


def _of_queues(trace: Trace) -> list[_Intervals]:
    """The time spent queueing for local memory or the port, and that in which the pipeline was held."""
    steps, events = steps_of(trace), events_of(trace)
    step_ends = steps["end_ns"].to_numpy()
    queued = steps[steps["queued_ns"].to_numpy() > 0]
    parts = []
    for cause in ("local memory", "network", "hazard", "reorder buffer"):
        own = queued[queued["cause"] == cause]
        rows = own["event"].to_numpy()
        is_queue = cause in ("local memory", "network")
        end = step_ends[own["previous"].to_numpy()] if is_queue else own["end_ns"].to_numpy()
        start = np.round(end - own["queued_ns"].to_numpy(), 3)  # Whole picoseconds, to meet its neighbours exactly.
        state, rank = cause, _AWAKE + 2 * rows.astype(np.int64) if is_queue else _HELD
        if cause == "network":  # A message in the queue holds the core only while its instruction sleeps.
            start = np.maximum(start, events["wait_start_ns"].to_numpy()[rows])
            end = np.fmin(end, events["wait_end_ns"].to_numpy()[rows])
            state, rank = "port", _AT_PORT
        parts.append(_Intervals(events["core"].to_numpy()[rows], start, end, STATES.index(state), rank, rows))
    return parts


def _of_cores(trace: Trace) -> list[_Intervals]:
    cores, events = trace.cores, events_of(trace)
    core = cores["core"].to_numpy()
    finish = cores["finish_ns"].mask(cores["instructions"].fillna(1) == 0, 0.0).to_numpy()
    otherwise = STATES.index(UNKNOWN if trace.chip is None else "front end")
    parts = [
        _Intervals(core, 0.0, np.nan, otherwise, _OTHERWISE),
        _Intervals(core, finish, np.nan, STATES.index("finished"), _HALTED),
    ]
    if len(ended := trace.halted.loc[trace.halted["reason"] == "ends with scalar", "core"]):
        last = events.groupby("core")[["decode_ns", "commit_ns"]].max().max(axis=1)
        parts.append(_Intervals(ended, last.reindex(ended).to_numpy(), np.nan, STATES.index("stuck"), _HALTED))
    return parts
