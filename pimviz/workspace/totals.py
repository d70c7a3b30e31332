"""The totals that a paper quotes, for any number of named runs."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.model.model import layers_of_model, model_of_run
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.workspace.compare import Source, as_side, as_trace
from pimviz.workspace.workspace import Workspace, has_run

Runs = Mapping[str, Source] | Source

NO_CHIP = "has no chip file, so its figures are those of pimviz's default chip"


@dataclass(frozen=True)
class Run:
    """A run that finished. `source` is what to ask for its layers."""

    name: str
    source: Workspace | Trace
    trace: Trace

    @property
    def inferences(self) -> int:
        """1, or in throughput mode the rounds that every core finished."""
        return (self.trace.outputs or 0) if self.trace.mode == "throughput" else 1

    @property
    def time_ns(self) -> float:
        """For one inference."""
        return self.trace.length_ns / self.inferences

    @property
    def energy_pj(self) -> float:
        """For one inference; NaN if the trace does not say."""
        return np.nan if self.trace.energy_pj is None else self.trace.energy_pj / self.inferences

    @property
    def operations(self) -> float:
        """For one inference; NaN if no model gives them."""
        model = self.source.model if isinstance(self.source, Workspace) else model_of_run(self.source)
        counts = [layer.operations for layer in layers_of_model(model) if layer.operations] if model else []
        return sum(counts) if counts else np.nan


class _Total(NamedTuple):
    unit: str
    formula: str
    of: Callable[[Run], float]


_TOTALS = {
    "latency": _Total("ns", "the run's length ÷ its inferences", lambda run: run.time_ns),
    "energy": _Total("pJ", "(dynamic + static energy) ÷ inferences", lambda run: run.energy_pj),
    "power": _Total("mW", "energy ÷ latency", lambda run: run.energy_pj / run.time_ns),
    "inferences_per_s": _Total("1/s", "1 ÷ latency", lambda run: 1e9 / run.time_ns),
    "operations": _Total("", "2 × the multiply-adds of the Conv and Gemm layers", lambda run: run.operations),
    "tops": _Total("TOPS", "operations ÷ latency ÷ 10¹²", lambda run: run.operations / run.time_ns / 1e3),
    "tops_per_w": _Total(
        "TOPS/W", "operations ÷ energy ÷ 10¹²", lambda run: run.operations / (run.energy_pj or np.nan)
    ),
    "energy_delay_product": _Total("J·s", "energy × latency", lambda run: run.energy_pj * run.time_ns * 1e-21),
}


def named_runs(runs: Runs) -> list[Run]:
    """One source is named after itself. A run that never finished has no totals, so it is refused."""
    found = []
    for name, source in runs.items() if isinstance(runs, Mapping) else [(None, runs)]:
        side = as_side(source)
        if isinstance(side, Workspace) and side.dumps and not has_run(side):
            raise PimvizError("has only dumps, and no run: simulate(lower(dump)) gives an estimate of one", side.path)
        trace = as_trace(side)
        owner = side if isinstance(side, Workspace) else trace
        run = Run(str(name or owner.name or "run"), owner, trace)
        if len(trace.halted) or not run.inferences or not trace.length_ns:
            why = "never finishes" if len(trace.halted) else "finishes no inference"
            raise PimvizError(f"the run {run.name!r} {why}, so it has no time or energy to compare")
        if trace.chip is not None and trace.chip.assumed:
            warnings.warn(f"the run {run.name!r} {NO_CHIP}", PimvizWarning, stacklevel=3)
        found.append(run)
    if not found:
        raise PimvizError("there are no runs: give a dict from name to source")
    return found


def totals(runs: Runs) -> pd.DataFrame:
    """`run, quantity, value, unit, formula`, for a source or for a dict from name to source.

    The quantities are `latency`, `energy`, `power`, `inferences_per_s`, `operations`, `tops`, `tops_per_w` and
    `energy_delay_product`, all for one inference. One that the source does not give is NaN.
    """
    rows = [
        (run.name, quantity, float(total.of(run)), total.unit, total.formula)
        for run in named_runs(runs)
        for quantity, total in _TOTALS.items()
    ]
    return pd.DataFrame(rows, columns=["run", "quantity", "value", "unit", "formula"])
