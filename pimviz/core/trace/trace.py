"""A run of a program: its totals, and what every instruction did and waited for."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa.chip import Chip, source_attrs
from pimviz.core.isa.program import Program
from pimviz.support.errors import PimvizError, expect
from pimviz.support.files import StrPath
from pimviz.support.units import format_ns, format_pj, plural

NONE = -1
"""In a column of row numbers, cores or groups: there is none, or it is not known."""

GLOBAL_MEMORY = -10
"""Stands for global memory in a column of cores."""

UNKNOWN = "unknown"

# Each frame's columns and their types.
EVENT_COLUMNS = {
    "core": "int32",
    "pc": "int32",
    "op": "category",
    "unit": "category",
    "dispatch_ns": "float64",
    "start_ns": "float64",
    "end_ns": "float64",
    "commit_ns": "float64",
    "decode_ns": "float64",
    "wait_start_ns": "float64",
    "wait_end_ns": "float64",
    "round": "int32",
    "group": "int32",
    "peer": "int32",
    "bytes": "int32",
    "partner": "int32",
    "cause": "category",
    "cause_event": "int32",
    "step": "int32",
    "energy_pj": "float64",
}
CORE_COLUMNS = {
    "core": "int32",
    "finish_ns": "float64",
    "rounds": "Int64",
    "instructions": "Int64",
    "fetched": "Int64",
    "last_fetch_ns": "float64",
}
STUCK_COLUMNS = {
    "core": "int32",
    "pc": "int32",
    "op": "category",
    "waits_for": "Int32",
    "reason": "category",
    "message": "object",
}
STEP_COLUMNS = {"event": "int32", "cause": "category", "previous": "int32", "end_ns": "float64", "queued_ns": "float64"}
ENERGY_COLUMNS = {"core": "int32", "component": "category", "kind": "category", "pj": "float64"}

_STUCK_SHOWN = 4
_NOT_KNOWN: dict[str, Any] = {"int32": NONE, "float64": np.nan, "category": UNKNOWN}


def empty_frame(columns: dict[str, str]) -> pd.DataFrame:
    """A frame with these columns and types, and no rows."""
    return _empty_frame(tuple(columns.items())).copy()


@functools.cache  # Building these was a quarter of the time of a sweep's point.
def _empty_frame(columns: tuple[tuple[str, str], ...]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in columns})


def _completed(frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """The frame with all of `columns` first, in their types; whatever it lacks is marked as not known."""
    known: dict[str, Any] = {}
    for name, kind in columns.items():
        column = frame[name] if name in frame else pd.Series(index=frame.index, dtype="float64")
        if kind == "category":
            column = column.astype("category")
            column = column.cat.set_categories(sorted({UNKNOWN if pd.isna(one) else one for one in column.unique()}))
        if kind in _NOT_KNOWN and column.hasnans:
            column = column.fillna(_NOT_KNOWN[kind])
        known[name] = column.astype(kind)  # type: ignore[call-overload]
    return pd.DataFrame(known | {name: frame[name] for name in frame if name not in columns})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace:
    """A run, simulated or read from a file. A total that is not known, as in a stuck run, is `None`.

    `events` has a row for each instruction (in throughput mode, for each round of it), by core and then in program
    order. `length_ns` is the latency, or for a stuck run the time at which the last thing happened. `path` is
    the file that it was read from, and `None` for a run of `simulate`.
    """

    latency_ns: float | None
    energy_pj: float | None
    power_mw: float | None
    outputs: int | None
    length_ns: float
    events: pd.DataFrame
    cores: pd.DataFrame
    stuck: pd.DataFrame = field(default_factory=lambda: empty_frame(STUCK_COLUMNS))
    mode: str = UNKNOWN
    name: str = ""
    program: Program | None = None
    chip: Chip | None = None
    path: Path | None = None
    _steps: pd.DataFrame = field(default_factory=lambda: empty_frame(STEP_COLUMNS))
    _energy: pd.DataFrame = field(default_factory=lambda: empty_frame(ENERGY_COLUMNS))

    def __post_init__(self) -> None:
        for frame in (self.events, self.cores, self.stuck):
            self._sourced(frame)

    def save(self, path: StrPath) -> None:
        """Write the trace whole (`.parquet`), as an event table (`.csv`), or as Chrome trace JSON (`.json`)."""
        from pimviz.core.trace.formats import save_trace  # On first use: pyarrow is slow to import.

        save_trace(self, path)

    def _require_events(self) -> pd.DataFrame:
        if self.events.empty and self.cores["instructions"].sum():
            raise PimvizError("this run kept no events; simulate it again with events=True", self.name or None)
        return self.events

    def _sourced(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame, marked with the files of this run, so that `explore` can open them."""
        if self.path is not None:
            frame.attrs = {"source": str(self.path)}
        elif self.program is not None and self.chip is not None:
            frame.attrs.update(source_attrs(self.program, self.chip))
        return frame

    def __repr__(self) -> str:
        facts = [plural(len(self.cores), "core"), plural(len(self.events), "event")]
        if len(self.stuck):
            facts.append(f"{plural(len(self.stuck), 'core')} stuck after {format_ns(self.length_ns)}")
        elif self.mode == "throughput":
            facts.append(f"{plural(self.outputs or 0, 'output')} in {format_ns(self.length_ns)}")
        else:
            facts.append(format_ns(self.length_ns))
        if self.energy_pj is not None:
            facts.append(format_pj(self.energy_pj))
        head = f"<Trace{' of ' + self.name if self.name else ''}: {', '.join(facts)}>"
        return "\n  ".join([head, *map(str, self.stuck["message"][:_STUCK_SHOWN])])


def trace_from_events(events: pd.DataFrame, name: str = "") -> Trace:
    """The trace of another simulator's events, which need only `core`, `start_ns` and `end_ns`.

    Rows are put in order of core and, within a core, keep their order, which gives `pc` where that is absent.
    `partner` and `cause_event` are positions in `events` as given.
    """
    order = np.argsort(events["core"].to_numpy(), kind="stable")
    events = events.iloc[order].reset_index(drop=True)
    if "pc" not in events:
        events["pc"] = events.groupby("core").cumcount()
    if "round" not in events:
        events["round"] = 0
    events = _completed(events.drop(columns="step", errors="ignore"), EVENT_COLUMNS)
    new_row = np.append(np.argsort(order), NONE).astype(np.int32)
    for link in ("partner", "cause_event"):
        events[link] = new_row[events[link].where(events[link].between(0, len(events) - 1), NONE)]
    last = events[[column for column in EVENT_COLUMNS if column.endswith("_ns")]].max(axis=1)
    by_core = last.groupby(events["core"]).agg(finish_ns="max", instructions="size").reset_index()
    length = float(last.max()) if last.notna().any() else 0.0
    return Trace(
        latency_ns=length,
        energy_pj=None,
        power_mw=None,
        outputs=None,
        length_ns=length,
        events=events,
        cores=_completed(by_core, CORE_COLUMNS),
        name=name,
    )


def expect_trace(given: object) -> None:
    expect(given, Trace, "a Trace, which simulate or read_trace gives", "trace")
