"""Writing Chrome trace JSON for Perfetto: a process for each core, a thread for each unit, a flow a message."""

from __future__ import annotations

import heapq
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.trace.formats.summary import VERSION, summary_of
from pimviz.core.trace.run import NONE, Run

VERSION_KEY, SUMMARY_KEY = "pimviz_format_version", "pimviz_run"
"""In `otherData`."""
NS_PER_US = 1000
MESSAGE = "pimviz.message"
"""The category of a message's flow, and of the instant at which it arrives."""
ARGUMENTS = {
    "pc": NONE,
    "round": 0,
    "line": NONE,
    "group": NONE,
    "peer": NONE,
    "bytes": NONE,
    **dict.fromkeys(("decode_ns", "dispatch_ns", "commit_ns", "wait_start_ns", "wait_end_ns", "energy_pj")),
}
"""The columns that go in a slice's `args`, each with the value at which it is left out."""

_BATCH = 1 << 14
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write(trace: Run, file: Any) -> None:
    """Each event that started is a slice. Scalars take no time on a unit, and are only counted."""
    started = trace.events[trace.events["start_ns"].notna()]
    summary = summary_of(trace, started)
    started = started.assign(unfinished=started["end_ns"].isna(), end_ns=started["end_ns"].fillna(trace.length_ns))
    started["tid"], lanes = _lanes(started)
    other = {
        VERSION_KEY: VERSION,
        "source": trace.name,
        "events_not_started": len(trace.events) - len(started),
        SUMMARY_KEY: summary,
    }
    file.write(b'{"displayTimeUnit":"ns","traceEvents":[')
    records = itertools.chain(_names(trace, lanes), _slices(started), _flows(started))
    separator = "\n"
    while batch := list(itertools.islice(records, _BATCH)):
        file.write((separator + ",\n".join(map(_encode, batch))).encode())
        separator = ",\n"
    # The summary can be long, and a file's kind is told from its first bytes.
    file.write(f'\n],"otherData":{_encode(other)}}}\n'.encode())


def _pid(core: Any) -> Any:
    return core + 1  # Perfetto keeps process 0 and thread 0 for the idle task.


def _lanes(events: pd.DataFrame) -> tuple[np.ndarray, list[tuple[int, str]]]:
    """Each event's thread, from 1; and each thread's core and name. Slices of one thread must not overlap."""
    tids = np.zeros(len(events), np.int64)
    start, end = events["start_ns"].to_numpy(), events["end_ns"].to_numpy()
    lanes: list[tuple[int, str]] = []
    for _, rows in sorted(events.groupby(["core", "unit"], observed=True).indices.items()):
        core, unit = events["core"].iloc[rows[0]], events["unit"].iloc[rows[0]]
        rows = np.asarray(rows)[np.argsort(start[rows], kind="stable")]
        depths = _depths(start[rows], end[rows])
        tids[rows] = len(lanes) + 1 + depths
        lanes += [(int(core), f"{unit} {depth + 1}" if depth else str(unit)) for depth in range(depths.max() + 1)]
    return tids, lanes


def _depths(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For spans in order of start, the lowest depth that is free for each."""
    depths = np.zeros(len(start), np.int64)
    if (start[1:] >= end[:-1]).all():
        return depths
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for index, (begins, ends) in enumerate(zip(start.tolist(), end.tolist(), strict=True)):
        while busy and busy[0][0] <= begins:
            heapq.heappush(free, heapq.heappop(busy)[1])
        depths[index] = depth = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (ends, depth))
    return depths


def _names(trace: Run, lanes: list[tuple[int, str]]) -> Iterator[dict[str, Any]]:
    for core in trace.cores["core"].tolist():
        yield {"ph": "M", "name": "process_name", "pid": _pid(core), "args": {"name": f"core {core}"}}
        yield {"ph": "M", "name": "process_sort_index", "pid": _pid(core), "args": {"sort_index": core}}
    for tid, (core, name) in enumerate(lanes, 1):
        yield {"ph": "M", "name": "thread_name", "pid": _pid(core), "tid": tid, "args": {"name": name}}


def _microseconds(ns: pd.Series | np.ndarray) -> list[float]:
    return np.round(ns / NS_PER_US, 9).tolist()


def _slices(events: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for first in range(0, len(events), _BATCH):
        batch = events.iloc[first : first + _BATCH]
        arguments: list[dict[str, Any]] = [{} for _ in range(len(batch))]
        for name, absent in (ARGUMENTS | {"layer": None, "unfinished": False}).items():
            if name in batch:
                given = np.flatnonzero(batch[name].notna() & (batch[name] != absent))
                for index, value in zip(given.tolist(), batch[name].iloc[given].tolist(), strict=True):
                    arguments[index][name] = value
        times = _microseconds(batch["start_ns"]), _microseconds(batch["end_ns"] - batch["start_ns"])
        columns = (batch[name].tolist() for name in ("op", "unit", "core", "tid"))
        for op, unit, core, tid, ts, dur, args in zip(*columns, *times, arguments, strict=True):
            yield {
                "ph": "X",
                "name": op,
                "cat": unit,
                "pid": _pid(core),
                "tid": tid,
                "ts": ts,
                "dur": dur,
                "args": args,
            }


def _flows(events: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A flow binds to the slice around each of its ends, so both lie inside their slices.

    Perfetto points a flow at whichever slice starts later, and a `recv` often starts before its `send`. So the flow
    ends on an instant within the `recv`, at which the data arrives.
    """
    sends = events[(events["op"] == "send") & events["partner"].isin(events.index)]
    receives = events.loc[sends["partner"]]
    leaves = (sends["start_ns"] + sends["end_ns"]).to_numpy() / 2
    first, woken, last = (receives[name].to_numpy() for name in ("start_ns", "wait_end_ns", "end_ns"))
    earliest = np.clip(leaves, first, last)
    arrives = np.where((earliest < woken) & (woken < last), woken, (earliest + last) / 2)
    sources, targets = (
        [
            {"cat": MESSAGE, "pid": _pid(core), "tid": tid, "ts": ts}
            for core, tid, ts in zip(side["core"].tolist(), side["tid"].tolist(), _microseconds(times), strict=True)
        ]
        for side, times in ((sends, leaves), (receives, arrives))
    )
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        yield {"ph": "s", "name": "message", "id": number, **source}
        yield {"ph": "i", "name": "arrival", "s": "t", **target}
        yield {"ph": "f", "name": "message", "id": number, "bp": "e", **target}
