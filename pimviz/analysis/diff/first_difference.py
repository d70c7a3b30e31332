"""The first moment at which two runs differ."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pimviz.analysis.diff.totals import Names
from pimviz.core.trace import NONE, UNKNOWN, Trace
from pimviz.support.units import format_ns

_MOMENTS = {
    "decode_ns": "is decoded",
    "dispatch_ns": "is dispatched",
    "start_ns": "starts",
    "end_ns": "ends",
    "commit_ns": "commits",
}
_FACTS = ("op", "peer", "bytes")
_SAME_INSTANT_NS = 5e-4  # Time is a whole number of picoseconds.


@dataclass(frozen=True)
class Parting:
    """Where two runs first part. `event_a` and `event_b` are rows of the traces' `events`, or `None` for no such."""

    time_ns: float
    core: int
    pc: int
    op: str
    what: str
    event_a: int | None
    event_b: int | None

    def __str__(self) -> str:
        return f"The runs first part at {format_ns(self.time_ns)}, on core {self.core} at pc {self.pc:,}: {self.what}"


def first_parting(a: Trace, b: Trace, names: Names) -> Parting | None:
    """Pairs each core's instructions in order, and finds the earliest difference in what both traces record."""
    moments = [name for name in _MOMENTS if all(_knows(trace, name) for trace in (a, b))]
    facts = [name for name in _FACTS if all(_knows(trace, name) for trace in (a, b))]
    if not moments:
        return None
    # Another simulator's trace may leave out the instructions that never start, such as scalars.
    started_only = any(trace.chip is None and trace.events["start_ns"].notna().all() for trace in (a, b))
    cores_a, cores_b = (_by_core(trace, moments, facts, started_only) for trace in (a, b))
    nothing = pd.DataFrame(columns=moments + facts)
    found = (
        _core_parting(cores_a.get(core, nothing), cores_b.get(core, nothing), moments, facts, names)
        for core in sorted({*cores_a, *cores_b})
    )
    return min((parting for parting in found if parting), key=lambda parting: parting.time_ns, default=None)


def _knows(trace: Trace, name: str) -> bool:
    """Whether the trace records this column. pimviz's own runs record all; another simulator's may not."""
    column = trace.events[name]
    if trace.chip is not None:
        return True
    return bool((column.notna() if name in _MOMENTS else column != (UNKNOWN if name == "op" else NONE)).any())


def _by_core(trace: Trace, moments: list[str], facts: list[str], started_only: bool) -> dict[int, pd.DataFrame]:
    """Each core's events that happened, as far as `moments` can tell."""
    events = trace.events[list(dict.fromkeys(["core", "pc", "op", *moments, *facts]))]
    events = events[trace.events[["start_ns"] if started_only else moments].notna().any(axis=1)]
    return {int(rows["core"].iloc[0]): rows for _, rows in events.groupby("core")}


def _core_parting(
    a: pd.DataFrame, b: pd.DataFrame, moments: list[str], facts: list[str], names: Names
) -> Parting | None:
    paired = min(len(a), len(b))
    candidates: list[tuple[float, int, str]] = []
    # Past the first pair of different instructions, pairing by position means nothing.
    for name in facts:
        unlike = np.flatnonzero(a[name].to_numpy()[:paired] != b[name].to_numpy()[:paired])
        paired = int(unlike[0]) if len(unlike) else paired
    if unpaired := [side[moments].iloc[paired].min() for side in (a, b) if len(side) > paired]:
        candidates.append((min(unpaired), paired, "op"))
    for name in moments if paired else []:
        left, right = a[name].to_numpy()[:paired], b[name].to_numpy()[:paired]
        moved = np.flatnonzero(~np.isclose(left, right, rtol=0, atol=_SAME_INSTANT_NS, equal_nan=True))
        if len(moved):
            earlier = np.fmin(left[moved], right[moved])
            candidates.append((earlier.min(), int(moved[earlier.argmin()]), name))
    if not candidates:
        return None
    time, position, name = min(candidates, key=lambda candidate: candidate[:2])
    one, other = (side.iloc[position] if position < len(side) else None for side in (a, b))
    shown = b.iloc[position] if other is not None else a.iloc[position]
    what = (
        _unlike(one, other, facts, names)
        if name == "op"
        else _moved(shown["op"], name, a[name].iloc[position], shown[name], names)
    )
    rows = [int(side.index[position]) if position < len(side) else None for side in (a, b)]
    return Parting(float(time), int(shown["core"]), int(shown["pc"]), str(shown["op"]), what, *rows)


def _moved(op: str, moment: str, a: float, b: float, names: Names) -> str:
    subject = f"{'the event' if op == UNKNOWN else op} {_MOMENTS[moment]}"
    if np.isnan(a) or np.isnan(b):
        return f"{subject} only in {names[1] if np.isnan(a) else names[0]}"
    return f"{subject} {format_ns(abs(b - a))} {'later' if b > a else 'earlier'} in {names[1]}"


def _unlike(a: pd.Series | None, b: pd.Series | None, facts: list[str], names: Names) -> str:
    old, new = names
    if a is None or b is None:
        side, event = (new, b) if a is None else (old, a)
        return f"only {side} goes on, with {'an event' if event is None or event['op'] == UNKNOWN else event['op']}"
    name = next(name for name in facts if a[name] != b[name])
    if name == "bytes":
        return f"{b['op']} moves {a[name]:,} B in {old} and {b[name]:,} B in {new}"
    if name == "peer":
        return f"{b['op']} names core {a[name]} in {old} and core {b[name]} in {new}"
    return f"{old} has {a[name]} where {new} has {b[name]}"
