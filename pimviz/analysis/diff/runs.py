"""What changed between two runs."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pimviz.analysis.diff.first_difference import Parting, first_parting
from pimviz.analysis.diff.headline import Reason, is_finished, main_reason, run_headline, times_compare
from pimviz.analysis.diff.totals import (
    LETTERS,
    Figures,
    Names,
    change,
    records,
    side_by_side,
    totals_frame,
    totals_text,
    worse_by,
)
from pimviz.analysis.layers.costs import layer_table
from pimviz.analysis.timing import critical_path, energy, stalls, traffic
from pimviz.core.trace import Trace, event_layers

_NETWORK_FILE = "network_config.net_config_file_path"  # A place on disk, not a setting.
_SUMS = ("energy_pj", "traffic_bytes", "messages")
_NO_STALLS = {"core": "int32", "cause": "category", "state": "category", "ns": "float64"}
_NO_TRAFFIC = {"source": "int32", "target": "int32", "messages": "int64", "bytes": "int64"}
_OF_LAYERS: dict[str, Any] = {"critical_ns": "float64", "energy_pj": "float64", "instructions": "int64"}


def has_events(trace: Trace) -> bool:
    """False for a run that left its events out."""
    return bool(len(trace.events)) or not trace.cores["instructions"].sum()


def _run_figures(trace: Trace) -> Figures:
    """A run's totals; `None` for those that it does not know."""
    figures: dict[str, float | None] = {"latency_ns": trace.latency_ns}
    if trace.mode == "throughput":
        figures = {"outputs_per_s": (trace.outputs or 0) / trace.length_ns * 1e9}
        figures["energy_per_output_pj"] = (trace.energy_pj or 0) / trace.outputs if trace.outputs else None
    if not is_finished(trace):
        figures = dict.fromkeys(figures)
    figures["energy_pj"] = trace.energy_pj
    if has_events(trace) and (trace.events["bytes"] >= 0).any():
        pairs = traffic(trace)
        figures |= {"traffic_bytes": pairs["bytes"].sum(), "messages": pairs["messages"].sum()}
    return figures


@dataclass(frozen=True, eq=False, repr=False)
class TraceDiff:
    """Run `b` against run `a`. Every change is `b` minus `a`. The runs may be of different programs and chips."""

    a: Trace
    b: Trace
    names: Names = LETTERS

    @cached_property
    def totals(self) -> pd.DataFrame:
        """`quantity, a, b, change, percent`: latency or throughput, energy, traffic and stuck cores."""
        sides = [dict(_run_figures(trace)) for trace in (self.a, self.b)]
        if len(self.a.halted) or len(self.b.halted):
            sides[0]["stuck_cores"], sides[1]["stuck_cores"] = len(self.a.halted), len(self.b.halted)
        unknown = [not is_finished(trace) and not len(trace.halted) for trace in (self.a, self.b)]
        if any(unknown):
            sides[0]["unfinished"], sides[1]["unfinished"] = unknown
        return totals_frame(*sides)

    @cached_property
    def cores(self) -> pd.DataFrame:
        """A row for each core of either run: finishing time, energy and bytes sent. Missing where a run lacks it."""
        a, b = _core_figures(self.a).align(_core_figures(self.b))
        columns: dict[str, pd.Series] = {}
        for name in ("finish_ns", "energy_pj", "sent_bytes"):
            columns |= {f"a_{name}": a[name], f"b_{name}": b[name], f"change_{name}": change(a[name], b[name])}
        return pd.DataFrame(columns).reset_index()

    @cached_property
    def stalls(self) -> pd.DataFrame:
        """`core, cause, state, a_ns, b_ns, change_ns`: each core's time by cause."""
        return side_by_side(*self._both(stalls, _NO_STALLS), ["core", "cause", "state"], ["ns"])

    @cached_property
    def critical_path(self) -> pd.DataFrame:
        """`cause, a_ns, b_ns, change_ns`: the critical paths by cause. The changes add up to that of the length."""
        return side_by_side(*self._both(critical_path, _NO_STALLS), ["cause"], ["ns"])

    @cached_property
    def layers(self) -> pd.DataFrame:
        """A row for each layer that has work, with `critical_ns`, `energy_pj` and `instructions` as for `cores`.

        It is empty unless both runs know their layers. What a run that never finished would have spent is missing.
        """
        return layer_changes(self.a, self.b) if self._explained else layer_changes(None, None)

    @cached_property
    def energy(self) -> pd.DataFrame:
        """`core, component, a_pj, b_pj, change_pj`; empty unless both runs know their energy."""
        a, b = energy(self.a), energy(self.b)
        return side_by_side(*((a, b) if len(a) and len(b) else (a[:0], b[:0])), ["core", "component"], ["pj"])

    @cached_property
    def traffic(self) -> pd.DataFrame:
        """`source, target`, with the messages and bytes of each run and their change."""
        return side_by_side(*self._both(traffic, _NO_TRAFFIC), ["source", "target"], ["messages", "bytes"])

    @cached_property
    def chip(self) -> pd.DataFrame:
        """`key, a, b`: the chip's settings that differ, where both runs know their chip."""
        a, b = (trace.chip.values if self.a.chip and self.b.chip and trace.chip else {} for trace in (self.a, self.b))
        changed = [(key, a[key], b[key]) for key in a if a[key] != b[key] and key != _NETWORK_FILE]
        return pd.DataFrame(changed, columns=["key", "a", "b"], dtype=object)

    @cached_property
    def first_difference(self) -> Parting | None:
        """Where the runs first part; `None` if their events agree, or if one kept none."""
        return first_parting(self.a, self.b, self.names) if self._explained else None

    @cached_property
    def equal(self) -> bool:
        """Whether the runs agree in everything that both record."""
        changes = [self.totals["change"], self.cores["change_energy_pj"]]
        if not self._explained:
            changes.append(self.cores["change_finish_ns"])
        alike = (self.a.mode == "throughput") == (self.b.mode == "throughput")
        return alike and not any(column.fillna(0).any() for column in changes) and self.first_difference is None

    @cached_property
    def headline(self) -> str:
        """The change and its main cause, in a sentence."""
        return run_headline(self.a, self.b, self.names, reason_of(self), self.equal)

    def regressions(self, percent: float = 0.0) -> pd.DataFrame:
        """The rows of `totals` in which `b` is worse than `a` by more than `percent`.

        A run that hangs, or has a fixed time, spends more where it gets further. Its sums are not held against it.
        Unless the runs are equal, it is a regression if `b` hangs, or if the latency of either is not known.
        """
        worse = self.totals["quantity"].isin(worse_by(self.totals, percent)["quantity"])
        if any(not is_finished(trace) or trace.mode == "throughput" for trace in (self.a, self.b)):
            worse &= ~self.totals["quantity"].isin(_SUMS)
        if not self.equal:
            worse |= (self.totals["quantity"] == "stuck_cores") & (self.totals["b"] > 0)
            worse |= self.totals["quantity"] == "unfinished"
        return self.totals[worse].reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """All of the above as plain JSON values."""
        frames = ("totals", "cores", "stalls", "critical_path", "layers", "energy", "traffic", "chip")
        parting = self.first_difference and asdict(self.first_difference)
        return {"equal": self.equal, "headline": self.headline, "first_difference": parting} | {
            name: records(getattr(self, name)) for name in frames
        }

    @property
    def _explained(self) -> bool:
        return has_events(self.a) and has_events(self.b)

    def _both(self, analysis: Any, columns: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The analysis of each run, or two empty frames where either kept no events."""
        if self._explained:
            return analysis(self.a), analysis(self.b)
        nothing = pd.DataFrame(columns=list(columns)).astype(columns)
        return nothing, nothing

    def __repr__(self) -> str:
        settings = "\n".join(f"{key}: {a} → {b}" for key, a, b in self.chip.itertuples(index=False))
        parts = [self.headline, totals_text(self.totals, self.names), str(self.first_difference or ""), settings]
        return "\n\n".join(part for part in parts if part)


def layer_changes(*traces: Trace | None) -> pd.DataFrame:
    """The frame of `TraceDiff.layers`, for two runs."""
    is_known = all(trace is not None and event_layers(trace) is not None for trace in traces)
    none = pd.DataFrame(columns=["layer", *_OF_LAYERS])
    tables = [(layer_table((), trace, None) if is_known else none).set_index("layer") for trace in traces]
    names = pd.Index(list(dict.fromkeys(name for table in tables for name in table.index)), dtype=str, name="layer")
    a, b = (table[list(_OF_LAYERS)].astype(_OF_LAYERS).reindex(names, fill_value=0) for table in tables)
    is_used = a.any(axis=1) | b.any(axis=1)
    a, b = a[is_used].copy(), b[is_used].copy()
    for side, trace in zip((a, b), traces, strict=True):
        if trace is not None and not is_finished(trace):
            side[["critical_ns", "energy_pj"]] = float("nan")
    columns: dict[str, pd.Series] = {}
    for name, kind in _OF_LAYERS.items():
        columns |= {f"a_{name}": a[name], f"b_{name}": b[name], f"change_{name}": change(a[name], b[name]).astype(kind)}
    return pd.DataFrame(columns).reset_index()


def reason_of(result: TraceDiff) -> Reason | None:
    """The cause that the headline names. Only a change in the latency of two finished runs has one."""
    a, b, by_cause = result.a, result.b, result.stalls
    if not times_compare(a, b) or b.mode == "throughput" or not result.totals["change"].iloc[0]:
        return None
    shared = by_cause["core"].isin(a.cores["core"]) & by_cause["core"].isin(b.cores["core"])
    states = by_cause[shared].groupby(["core", "state"], observed=True)["change_ns"].sum().reset_index()
    return main_reason(states, result.critical_path, b.length_ns - a.length_ns)


def _core_figures(trace: Trace) -> pd.DataFrame:
    figures = trace.cores.set_index("core")[["finish_ns"]]
    figures["energy_pj"] = energy(trace).groupby("core")["pj"].sum()
    figures["sent_bytes"] = float("nan")
    if "traffic_bytes" in _run_figures(trace):
        figures["sent_bytes"] = traffic(trace).groupby("source")["bytes"].sum().reindex(figures.index, fill_value=0)
    return figures.astype(float)
