"""Following the causes that the simulator recorded, back from the end of a run or of one instruction."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pimviz.core.trace import NONE, UNKNOWN, Trace, events_of, expect_trace, require_events, sourced, steps_of
from pimviz.support.errors import PimvizError

_UNFINISHED = "unfinished"
_paths: weakref.WeakKeyDictionary[Trace, pd.DataFrame] = weakref.WeakKeyDictionary()


def critical_path(trace: Trace) -> pd.DataFrame:
    """The chain of causes from time 0 to the end of the run: `core, pc, cause, ns, op, event, start_ns, end_ns`.

    Each row could begin only when the one before it ended, so the path holds no waits, only what was waited for.
    In a run that is stuck or in throughput mode, it leads to the core that is furthest behind, and what remains of
    the run is "unfinished". Another simulator's trace records no causes: its path is one row, "unknown".
    """
    expect_trace(trace)
    require_events(trace)
    if trace not in _paths:  # The walk takes a second on a large network, and most screens ask for it.
        _paths[trace] = _critical_path(trace)
    return _paths[trace].copy()


def _critical_path(trace: Trace) -> pd.DataFrame:
    steps = steps_of(trace).iloc[np.fromiter(_back_from(trace, _last_step(trace)), np.int64)[::-1]]
    event, cause = steps["event"].to_numpy(), steps["cause"].cat.add_categories([_UNFINISHED, UNKNOWN])
    rest = list(cause.cat.categories).index(_UNFINISHED if len(steps) else UNKNOWN)
    event = np.append(event, event[-1] if len(event) else NONE).astype(np.int32)
    codes = np.append(cause.cat.codes, rest)
    end = np.append(np.minimum(steps["end_ns"], trace.length_ns), trace.length_ns)

    takes_time = np.diff(end, prepend=0) > 0
    event, codes, end = event[takes_time], codes[takes_time], end[takes_time]
    ends_run = (np.diff(event, append=NONE - 1) != 0) | (np.diff(codes, append=NONE) != 0)
    event, codes, end = event[ends_run], codes[ends_run], end[ends_run]
    return _path(trace, event, pd.Categorical.from_codes(codes, cause.cat.categories), np.append(0.0, end)[:-1], end)


def wait_chain(trace: Trace, event: int, limit: int = 12) -> pd.DataFrame:
    """Why this row of `trace.events` ended no earlier: up to `limit` instructions that led to it, the latest first.

    The columns are those of `critical_path`. `cause` is what took the most of that instruction's part in the chain.
    For one that was dispatched and never ended it is "unfinished", and its row lasts to the end of the run.
    """
    events, steps = require_events(trace), steps_of(trace)
    if not 0 <= event < len(events):
        raise PimvizError(f"has no event {event}", trace.name or None)
    owner, previous, end = (steps[name].to_numpy() for name in ("event", "previous", "end_ns"))
    causes, last_step = steps["cause"].array, events["step"].to_numpy()

    def instruction(step: int) -> int:
        nonlocal event
        # A scalar that stood in a stall has no steps of its own to end with: it is part of the next one's way in.
        event = owner[step] if last_step[owner[step]] != NONE else event
        return event

    rows = []
    for row, own in itertools.islice(itertools.groupby(_back_from(trace, last_step[event]), instruction), limit):
        chain = list(own)
        ends = np.minimum(end[chain], trace.length_ns)
        starts = np.minimum(np.where(previous[chain] == NONE, 0.0, end[previous[chain]]), trace.length_ns)
        rows.append((row, causes[chain[np.argmax(ends - starts)]], starts[-1], ends[0]))
    if rows and np.isnan(events["end_ns"].iloc[rows[0][0]]):
        rows[0] = (rows[0][0], _UNFINISHED, rows[0][2], trace.length_ns)
    table = pd.DataFrame(rows, columns=["event", "cause", "start", "end"])
    start, stop = (table[name].to_numpy(np.float64) for name in ("start", "end"))
    return _path(trace, table["event"].to_numpy(np.int32), pd.Categorical(table["cause"]), start, stop)


def _back_from(trace: Trace, step: int) -> Iterator[int]:
    previous = steps_of(trace)["previous"].to_numpy()
    bound = len(previous)
    while 0 <= step < bound:  # A cause is recorded before its effect, so even a damaged file cannot make this loop.
        yield step
        step, bound = previous.item(step), step


def _last_step(trace: Trace) -> int:
    events, steps = events_of(trace), steps_of(trace)
    if steps.empty:
        return NONE
    if len(trace.halted):
        behind = trace.halted["core"]
    elif trace.mode == "throughput":
        busy = trace.cores[trace.cores["core"].isin(events.loc[events["step"] != NONE, "core"].unique())]
        behind = busy.loc[busy["rounds"] == busy["rounds"].min(), "core"]
    else:
        return int(events["step"].iloc[events["commit_ns"].fillna(0).argmax()])
    own = events["core"].isin(behind).to_numpy()[steps["event"].to_numpy()]
    return int(np.argmax(np.where(own, steps["end_ns"], -1.0) if own.any() else steps["end_ns"]))


def _path(trace: Trace, event: np.ndarray, cause: pd.Categorical, start: np.ndarray, end: np.ndarray) -> pd.DataFrame:
    known = events_of(trace)[["core", "pc", "op"]].reindex(event)
    core, pc = (known[name].fillna(NONE).to_numpy(np.int32) for name in ("core", "pc"))
    columns = {"core": core, "pc": pc, "cause": cause, "ns": end - start, "op": known["op"].array, "event": event}
    return sourced(trace, pd.DataFrame(columns | {"start_ns": start, "end_ns": end}))
