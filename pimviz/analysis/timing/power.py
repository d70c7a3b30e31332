"""A run's power over time."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pimviz.core.trace import Trace, energy_of, expect_trace, require_events, sourced
from pimviz.support.errors import PimvizError

STATIC, UNPLACED = "static", "other"


def power(trace: Trace, bins: int = 200) -> pd.DataFrame:
    """The mean power in each of `bins` equal spans of the run, by unit: `start_ns, end_ns, unit, mw`.

    A pJ for each ns is a mW, so `mw * (end_ns - start_ns)` adds up to the run's energy in pJ. An instruction's
    energy is spread evenly over the time that it works, after any wait for another core. "static" power, and the
    "other" energy that belongs to no finished instruction, are spread over the whole run.
    """
    expect_trace(trace)
    events, parts = require_events(trace), energy_of(trace)
    if parts.empty or not trace.length_ns:
        raise PimvizError("this run has no energy by component, so its power is not known", trace.name or None)
    if bins < 1:
        raise PimvizError(f"bins must be at least 1, not {bins}")
    edges = np.linspace(0, trace.length_ns, bins + 1)
    spent = events.loc[events["energy_pj"] > 0, ["unit", "decode_ns", "start_ns", "wait_end_ns", "end_ns", "energy_pj"]]
    start = spent["wait_end_ns"].fillna(spent["start_ns"]).fillna(spent["decode_ns"]).fillna(0).clip(upper=edges[-1])
    end = spent["end_ns"].fillna(start.where(spent["start_ns"].isna(), edges[-1])).clip(start, edges[-1])
    energies = {
        str(unit): _binned(start.to_numpy()[rows], end.to_numpy()[rows], spent["energy_pj"].to_numpy()[rows], edges)
        for unit, rows in spent.groupby("unit", observed=True).indices.items()
    }
    static = parts.loc[parts["kind"] == "static", "pj"].sum()
    rest = parts["pj"].sum() - static - spent["energy_pj"].sum()
    evenly = {UNPLACED: 0 if np.isclose(rest, 0, atol=1e-9 * parts["pj"].sum()) else rest, STATIC: static}
    energies |= {name: np.full(bins, pj / bins) for name, pj in evenly.items() if pj}
    columns = {
        "start_ns": np.tile(edges[:-1], len(energies)),
        "end_ns": np.tile(edges[1:], len(energies)),
        "unit": pd.Categorical(np.repeat(list(energies), bins), list(energies)),
        "mw": np.concatenate([np.empty(0), *energies.values()]) / (trace.length_ns / bins),
    }
    return sourced(trace, pd.DataFrame(columns))


def _binned(start: np.ndarray, end: np.ndarray, pj: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each bin's part of the energies, each of which is spread evenly from its start to its end."""
    bins = len(edges) - 1
    first, last = (np.clip(np.searchsorted(edges, times, "right") - 1, 0, bins - 1) for times in (start, end))
    within = first == last
    sums = np.bincount(first[within], pj[within], bins).astype(float)
    start, end, first, last = start[~within], end[~within], first[~within], last[~within]
    rate = pj[~within] / (end - start)
    sums += np.bincount(first, rate * (edges[first + 1] - start), bins)
    sums += np.bincount(last, rate * (end - edges[last]), bins)
    across = np.cumsum(np.bincount(first + 1, rate, bins) - np.bincount(last, rate, bins))
    return sums + across * np.diff(edges)
