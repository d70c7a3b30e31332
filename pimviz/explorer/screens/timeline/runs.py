"""A run for the page: every event, and every span of its lanes. `web/run.js` unpacks the events."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.timing import critical_path
from pimviz.core.trace import NONE, UNKNOWN, Trace
from pimviz.explorer.core import query
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.explorer.wire import Differences
from pimviz.plots.activities import activity_spans, classified, run_summary

_PS_PER_NS = 1000

# A time travels as its distance from the event's start, which takes far fewer bits.
_FROM_START = {
    "dispatch": "dispatch_ns",
    "end": "end_ns",
    "commit": "commit_ns",
    "waitStart": "wait_start_ns",
    "waitEnd": "wait_end_ns",
}


@query("run.events")
def events(session: Session, run: str) -> dict[str, Any]:
    trace = session.trace(run)
    table = trace._require_events()
    start = _picoseconds(table["start_ns"])
    rows = np.arange(len(table))
    times = {name: _times(table[column], start) for name, column in _FROM_START.items()}
    times |= {name: _times(table[f"{name}_ns"]) for name in ("start", "decode")}
    numbers = {name: table[name].to_numpy() for name in ("peer", "group", "partner", "cause_event", "bytes")}
    return {
        "length": trace.length_ns,
        "mode": trace.mode,
        "period": trace.chip["core_config.period"] if trace.chip else 0,
        "cores": trace.cores["core"].tolist(),
        "starts": _core_starts(trace, table),
        "times": times,
        "names": {name: table[name] for name in ("op", "unit", "cause")},
        "steady": {
            "pc": _changes(table["pc"].to_numpy() - rows),
            "round": _changes(table["round"].to_numpy()),
            "line": _changes(_lines(table)),
        },
        "sparse": {
            "peer": _sparse(numbers["peer"], NONE),
            "group": _sparse(numbers["group"], NONE),
            "bytes": _sparse(numbers["bytes"], 0),
            "energy": _sparse(table["energy_pj"].to_numpy(np.float32), 0),
        },
        "links": {"partner": _links(numbers["partner"]), "causeEvent": _links(numbers["cause_event"])},
    }


@query("run.lanes")
def lanes(session: Session, run: str) -> dict[str, Any]:
    """What is drawn before any one event is asked about: each core's spans, and the critical path."""
    trace = session.trace(run)
    table = trace._require_events()
    spans, activities = activity_spans(trace)
    headline, detail = run_summary(trace)
    path = critical_path(trace)
    path_codes, path_activities = classified(path["cause"])
    return {
        "headline": headline,
        "detail": detail,
        "name": trace.name,
        "origin": origin(session, run),
        "python": python_name(session, run),
        "length": trace.length_ns,
        "mode": trace.mode,
        "cores": trace.cores["core"].tolist(),
        "events": len(table),
        "happened": int((table["start_ns"].notna() | table["decode_ns"].notna()).sum()),
        "activities": [activity._asdict() for activity in activities],
        "spans": {
            "starts": _core_starts(trace, spans),
            "lengths": _lengths(spans),
            "activity": spans["activity"],
            "event": np.diff(_filled(spans["event"].to_numpy()), prepend=0),
            "hasEvent": np.packbits(spans["event"].to_numpy() != NONE, bitorder="little"),
            "peer": spans["peer"],
        },
        "path": {
            "known": bool((path["cause"] != UNKNOWN).any()),
            "activities": [activity._asdict() for activity in path_activities],
            "lengths": _lengths(path),
            "activity": path_codes,
            "core": path["core"],
            "event": Differences(path["event"].to_numpy()),
        },
    }


@query("run.causes")
def causes(session: Session, run: str) -> dict[str, Any]:
    """The recorded causes, cut down to what `wait_chain` would list.

    A link is one instruction's part in a chain. `previous` leads to the link before it, and a chain that explains an
    instruction's end begins at its link that `is_last`.
    """
    trace = session.trace(run)
    owner, last_steps = trace._steps["event"].to_numpy(), trace.events["step"].to_numpy()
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
        "cause": {"codes": main_cause[steps], "names": trace._steps["cause"].cat.categories.tolist()},
    }


def _hops(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """For each step, the nearest step before it of another instruction, and the cause that took longest on the way."""
    owner, previous, end = (trace._steps[name].to_numpy() for name in ("event", "previous", "end_ns"))
    previous = np.where(previous < np.arange(len(previous)), previous, NONE)  # Even a damaged file cannot loop.
    end = np.minimum(end, trace.length_ns)
    took = end - np.append(end, 0)[previous]
    is_scalar = trace.events["step"].to_numpy()[owner] == NONE
    before, longest = previous.copy(), np.arange(len(owner))
    walking = np.flatnonzero(before != NONE)
    while len(walking := walking[(owner[before[walking]] == owner[walking]) | is_scalar[before[walking]]]):
        step = before[walking]
        longest[walking] = np.where(took[step] > took[longest[walking]], step, longest[walking])
        before[walking] = previous[step]
        walking = walking[before[walking] != NONE]
    return before, trace._steps["cause"].cat.codes.to_numpy()[longest]


def has_run(session: Session, stage: Stage) -> bool:
    return stage.run is not None


def origin(session: Session, run: str) -> str:
    """Where a run's figures come from, for the footer."""
    trace = session.trace(run)
    if trace.mode == UNKNOWN:
        return "Read from a trace file, and what it lacks is shown as unknown"
    chip = " on a default chip" if trace.chip is not None and trace.chip.assumed else ""
    chip += f" with {run}" if chip and run in session.points else ""
    if trace.program is not None and trace.program._lines is not None:
        return f"Estimated from pimviz's own lowering{chip}"
    saved = run == PROGRAM and session.workspace._contents.trace is not None
    return f"{'A saved run, simulated' if saved else 'Simulated'} by pimviz{chip}"


def stage_of(session: Session, run: str) -> str | None:
    """The stage that holds a run's instructions: the dump that was lowered, or the program."""
    workspace = session.workspace
    if stage := next((stage for stage in workspace.dumps if run == session.lowered_run(stage)), None):
        return stage
    return (
        PROGRAM if run == PROGRAM or (workspace._has_run and session.trace(run).program is workspace.program) else None
    )


def python_name(session: Session, run: str) -> str:
    """An expression that gives the run, where `ws` is the workspace."""
    if (stage := stage_of(session, run)) in session.workspace.dumps:
        return f"pimviz.simulate(pimviz.lower(ws.dumps[{stage!r}]), ws.chip)"
    if run == PROGRAM or run in session.points:
        return session.points.get(run, "ws.trace")
    trace = session.trace(run)
    if trace.path is not None:
        return f"pimviz.read_trace({str(trace.path)!r})"
    program, chip = (getattr(part, "path", None) for part in (trace.program, trace.chip))
    source = (
        repr(str(program))
        if trace.program is None or trace.program._lines is None
        else f"pimviz.lower({str(program)!r})"
    )
    return f"pimviz.simulate({'ws.program' if stage == PROGRAM else source}, {chip and str(chip)!r})"


def _picoseconds(ns: pd.Series) -> np.ndarray:
    return np.rint(np.nan_to_num(ns.to_numpy()) * _PS_PER_NS).astype(np.int64)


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


def _core_starts(trace: Trace, table: pd.DataFrame) -> np.ndarray:
    return np.append(np.searchsorted(table["core"], trace.cores["core"]), len(table))
