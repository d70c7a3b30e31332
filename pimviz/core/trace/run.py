"""What is known of a run: its totals, and what every instruction did and waited for."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa.chip import Chip, source_attrs
from pimviz.core.isa.layers import LayerFacts, Layers, layers_in
from pimviz.core.isa.program import Program, code_of, layers_of
from pimviz.support.errors import PimvizError

NONE = -1
"""In a column of row numbers, cores or groups: there is none, or it is not known."""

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

_NOT_KNOWN: dict[str, Any] = {"int32": NONE, "float64": np.nan, "int64": NONE, "category": UNKNOWN}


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


class _EventsWithLayers:
    """The field `events`, which gains its `layer` column when it is first read: finding the layers can be slow."""

    def __get__(self, run: Run | None, owner: type | None = None) -> pd.DataFrame:
        if run is None:
            raise AttributeError("events")  # Which tells `dataclass` that the field has no default.
        events = events_of(run)
        if "layer" not in events and len(events) and run.program and (layers := layers_of(run.program)):
            rows = code_of(run.program).rows_at(events["core"].to_numpy(), events["pc"].to_numpy())
            vars(run)["events"] = events = events.copy(deep=False)
            events["layer"] = Layers(layers.names, layers.codes[rows]).column()
        return events

    def __set__(self, run: Run, events: pd.DataFrame) -> None:
        vars(run)["events"] = events


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """The data of a `Trace`, which is what trace files are written from and read into."""

    latency_ns: float | None
    energy_pj: float | None
    power_mw: float | None
    outputs: int | None
    length_ns: float
    events: _EventsWithLayers = _EventsWithLayers()
    cores: pd.DataFrame
    halted: pd.DataFrame = field(default_factory=lambda: empty_frame(STUCK_COLUMNS))
    mode: str = UNKNOWN
    name: str = ""
    program: Program | None = None
    chip: Chip | None = None
    path: Path | None = None
    _steps: pd.DataFrame = field(default_factory=lambda: empty_frame(STEP_COLUMNS))
    _energy: pd.DataFrame = field(default_factory=lambda: empty_frame(ENERGY_COLUMNS))
    _layers: tuple[LayerFacts, ...] = ()

    def __post_init__(self) -> None:
        for frame in (events_of(self), self.cores, self.halted):
            sourced(self, frame)

    @property
    def stuck(self) -> pd.DataFrame:
        """The `halted` cores of a run that therefore has no totals. As in pimsim-nn, none in throughput mode."""
        return self.halted.iloc[:0] if self.mode == "throughput" else self.halted


def recorded_run(steps: pd.DataFrame, energy: pd.DataFrame, layers: tuple[LayerFacts, ...] = (), **fields: Any) -> Run:
    """A run with what only pimviz's simulator knows: see `steps_of`, `energy_of` and `layer_facts`."""
    return Run(_steps=steps, _energy=energy, _layers=layers, **fields)


def events_of(run: Run) -> pd.DataFrame:
    """The events, without waiting for layers to be found: there may be no `layer` column yet."""
    return vars(run)["events"]


def require_events(run: Run) -> pd.DataFrame:
    """As `events_of`, but a run that kept no events raises a `PimvizError`."""
    if events_of(run).empty and run.cores["instructions"].sum():
        raise PimvizError("this run kept no events; simulate it again with events=True", run.name or None)
    return events_of(run)


def event_layers(run: Run) -> Layers | None:
    """The layer of each event, if layers are known: from the program, or from the file that the run was saved in."""
    return layers_in(run.events["layer"]) if "layer" in run.events else None


def layer_facts(run: Run) -> tuple[LayerFacts, ...]:
    """What a file keeps of each layer, and in a last place of the instructions with none. Empty without layers."""
    if run._layers or run.program is None or (layers := layers_of(run.program)) is None:
        return run._layers
    known = {layer.name: layer for layer in layers.facts(run.program)} if layers.facts else {}
    places = len(layers.names) + 1
    by_core = np.split(layers.codes.astype(np.intp) % places, code_of(run.program).starts[1:-1])
    counts = np.array([np.bincount(codes, minlength=places) for codes in by_core])
    energy = [None] * places
    if (of_events := event_layers(run)) is not None:
        energy = np.bincount(of_events.codes.astype(np.intp) % places, run.events["energy_pj"], places).tolist()
    return tuple(
        known.get(name, LayerFacts(name))._replace(instructions=sum(own), cores=sum(map(bool, own)), energy_pj=pj)
        for name, own, pj in zip([*layers.names, ""], counts.T.tolist(), energy, strict=True)
    )


def saved_layers(run: Run) -> tuple[LayerFacts, ...]:
    """The `layer_facts` that the run's file had."""
    return run._layers


def steps_of(run: Run) -> pd.DataFrame:
    """The graph of causes, in `STEP_COLUMNS`. It is empty for another simulator's run."""
    return run._steps


def energy_of(run: Run) -> pd.DataFrame:
    """The energy by core and component, in `ENERGY_COLUMNS`."""
    return run._energy


def sourced(run: Run, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, marked with the files of this run, so that `explore` can open them."""
    if run.path is not None:
        frame.attrs = {"source": str(run.path)}
    elif run.program is not None and run.chip is not None:
        frame.attrs.update(source_attrs(run.program, run.chip))
    return frame


def run_from_events(events: pd.DataFrame, name: str = "") -> Run:
    """The run of another simulator's events, which need only `core`, `start_ns` and `end_ns`.

    Rows are put in order of core and, within a core, keep their order, which gives `pc` where that is absent.
    `partner` and `cause_event` are positions in `events` as given.
    """
    order = np.argsort(events["core"].to_numpy(), kind="stable")
    events = events.iloc[order].reset_index(drop=True)
    if "pc" not in events:
        events["pc"] = events.groupby("core").cumcount()
    if "round" not in events:
        events["round"] = 0
    wide = {"bytes": "int64"} if "bytes" in events and events["bytes"].max() >= 2**31 else {}
    events = _completed(events.drop(columns="step", errors="ignore"), EVENT_COLUMNS | wide)
    new_row = np.append(np.argsort(order), NONE).astype(np.int32)
    for link in ("partner", "cause_event"):
        events[link] = new_row[events[link].where(events[link].between(0, len(events) - 1), NONE)]
    last = events[[column for column in EVENT_COLUMNS if column.endswith("_ns")]].max(axis=1)
    by_core = last.groupby(events["core"]).agg(finish_ns="max", instructions="size").reset_index()
    length = float(last.max()) if last.notna().any() else 0.0
    return Run(
        latency_ns=length,
        energy_pj=None,
        power_mw=None,
        outputs=None,
        length_ns=length,
        events=events,
        cores=_completed(by_core, CORE_COLUMNS),
        name=name,
    )
