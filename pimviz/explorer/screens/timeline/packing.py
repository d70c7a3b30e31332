"""A run for the page, in few bytes: every event, span and cause. `run.js` and `model.js` unpack them."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pimviz.analysis.timing.windows import period_of
from pimviz.core.trace import NONE, UNKNOWN, Trace, event_layers, events_of, require_events, steps_of
from pimviz.explorer.wire import Differences
from pimviz.plots.run_tracks import run_tracks

_PS_PER_NS = 1000

# A time travels as its distance from the event's start, which takes far fewer bits.
_FROM_START = {
    "dispatch": "dispatch_ns",
    "end": "end_ns",
    "commit": "commit_ns",
    "waitStart": "wait_start_ns",
    "waitEnd": "wait_end_ns",
}


def packed_events(trace: Trace) -> dict[str, Any]:
    table = require_events(trace)
    start = _picoseconds(table["start_ns"])
    rows = np.arange(len(table))
    times = {name: _times(table[column], start) for name, column in _FROM_START.items()}
    times |= {name: _times(table[f"{name}_ns"]) for name in ("start", "decode")}
    numbers = {name: table[name].to_numpy() for name in ("peer", "group", "partner", "cause_event", "bytes")}
    return {
        "length": trace.length_ns,
        "mode": UNKNOWN if trace.chip is None else trace.mode,  # The page takes it to say whether causes are known.
        "period": period_of(trace),
        "cores": trace.cores["core"].tolist(),
        "starts": np.append(np.searchsorted(table["core"], trace.cores["core"]), len(table)),
        "times": times,
        "names": {name: table[name] for name in ("op", "unit", "cause")}
        | {"energy": table["energy_pj"].astype("category")},
        "steady": {
            "pc": _changes(table["pc"].to_numpy() - rows),
            "round": _changes(table["round"].to_numpy()),
            "line": _changes(_lines(table)),
        },
        "sparse": {
            "peer": _sparse(numbers["peer"], NONE),
            "group": _sparse(numbers["group"], NONE),
            "bytes": _sparse(numbers["bytes"], 0),
        },
        "links": {"partner": _links(numbers["partner"]), "causeEvent": _links(numbers["cause_event"])},
    }


def packed_layers(trace: Trace) -> dict[str, Any] | None:
    """The layer of each event. It is apart from the rest, since finding it can be slow."""
    layers = event_layers(trace)
    return None if layers is None else {"names": layers.names, "codes": layers.codes}


def packed_spans(trace: Trace) -> dict[str, Any]:
    """Each core's spans, the critical path, and what places an event in the lane of a unit."""
    run = run_tracks(trace)
    spans, path = run.spans, run.path
    events = spans["event"].to_numpy()
    return {
        "starts": run.span_starts,
        "lengths": _lengths(spans),
        "activity": spans["activity"],
        "event": np.diff(_filled(events), prepend=0),
        "hasEvent": np.packbits(events != NONE, bitorder="little"),
        "peer": spans["peer"],
        "path": {
            "lengths": _in_common_unit(np.diff(_picoseconds(path.edges))),
            "activity": path.kinds,
            "event": Differences(path.events),
        },
        "depths": run.depths,
    }


def packed_causes(trace: Trace) -> dict[str, Any]:
    """The recorded causes, cut down to what `wait_chain` would list.

    A link is one instruction's part in a chain. `previous` leads to the link before it, and a chain that explains an
    instruction's end begins at its link that `is_last`.
    """
    owner, last_steps = steps_of(trace)["event"].to_numpy(), events_of(trace)["step"].to_numpy()
    before, main_cause = _hops(trace)
    steps = np.union1d(last_steps, before)
    steps = steps[steps != NONE]
    steps = steps[np.argsort(owner[steps], kind="stable")]
    link_of = np.full(len(owner) + 1, NONE)
    link_of[steps] = np.arange(len(steps))
    return {
        "event": Differences(owner[steps]),
        "is_last": last_steps[owner[steps]] == steps,
        "previous": _links(link_of[before[steps]]),
        "cause": {"codes": main_cause[steps], "names": steps_of(trace)["cause"].cat.categories.tolist()},
    }


def _hops(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """For each step, the nearest step before it of another instruction, and the cause that took longest on the way."""
    owner, previous, end = (steps_of(trace)[name].to_numpy() for name in ("event", "previous", "end_ns"))
    previous = np.where(previous < np.arange(len(previous)), previous, NONE)  # Even a damaged file cannot loop.
    end = np.minimum(end, trace.length_ns)
    took = end - np.append(end, 0)[previous]
    is_scalar = events_of(trace)["step"].to_numpy()[owner] == NONE
    before, longest = previous.copy(), np.arange(len(owner))
    walking = np.flatnonzero(before != NONE)
    while len(walking := walking[(owner[before[walking]] == owner[walking]) | is_scalar[before[walking]]]):
        step = before[walking]
        longest[walking] = np.where(took[step] > took[longest[walking]], step, longest[walking])
        before[walking] = previous[step]
        walking = walking[before[walking] != NONE]
    return before, steps_of(trace)["cause"].cat.codes.to_numpy()[longest]


def _picoseconds(ns: ArrayLike) -> np.ndarray:
    return np.rint(np.nan_to_num(np.asarray(ns)) * _PS_PER_NS).astype(np.int64)


def _in_common_unit(ps: np.ndarray) -> dict[str, Any]:
    unit = int(np.gcd.reduce(ps)) or 1
    return {"values": ps // unit, "unit": unit}


def _times(ns: pd.Series, base_ps: np.ndarray | None = None) -> dict[str, Any]:
    """The times that are known, each from its `base_ps` or else from the one before it."""
    known = ns.notna().to_numpy()
    ps = _picoseconds(ns[known])
    steps = np.diff(ps, prepend=0) if base_ps is None else ps - base_ps[known]
    return {"mask": np.packbits(known, bitorder="little"), "fromStart": base_ps is not None, **_in_common_unit(steps)}


def _lengths(spans: pd.DataFrame) -> dict[str, Any]:
    return _in_common_unit(_picoseconds(spans["end_ns"]) - _picoseconds(spans["start_ns"]))


def _sparse(values: np.ndarray, usual: int) -> dict[str, Any]:
    given = values != usual
    return {"mask": np.packbits(given, bitorder="little"), "values": values[given], "usual": usual}


def _links(rows: np.ndarray) -> dict[str, Any]:
    """Row numbers as distances from their own row, which repeat where a program does."""
    given = rows != NONE
    return {"mask": np.packbits(given, bitorder="little"), "values": rows[given] - np.flatnonzero(given)}


def _changes(values: np.ndarray) -> dict[str, Any]:
    """A column that seldom changes, as the rows where it does."""
    at = np.flatnonzero(np.diff(values, prepend=values[:1] + 1))
    return {"at": Differences(at), "values": values[at]}


def _filled(rows: np.ndarray) -> np.ndarray:
    """Row numbers in which a missing one repeats the one before, so that differences stay small."""
    return rows[np.maximum.accumulate(np.where(rows != NONE, np.arange(len(rows)), 0))]


def _lines(table: pd.DataFrame) -> np.ndarray:
    has_lines = "line" in table and pd.api.types.is_integer_dtype(table["line"])
    return table["line"].to_numpy(np.int64, na_value=NONE) if has_lines else np.full(len(table), NONE)
