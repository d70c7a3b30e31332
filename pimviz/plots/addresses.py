"""A program's memory: the real addresses that are read and written, by time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pimviz.core.isa import Chip, as_chip
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.footprint import footprints, live_bytes
from pimviz.core.isa.opcodes import UNIT_OF, Op, Unit
from pimviz.core.trace import Trace
from pimviz.plots.theme import COLOURS, figure
from pimviz.plots.timelines import checked_window
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_bytes
from pimviz.workspace.compare import Source, as_trace

MEANINGS = {"crossbar": "crossbar", "vector": "vector", "transfer": "send, receive", "memory": "load, store, copy"}
"""By colour."""
COLOUR_OF_OP = [
    "transfer" if op in (Op.SEND, Op.RECV) else {Unit.MATRIX: "crossbar", Unit.VECTOR: "vector"}.get(unit, "memory")
    for op, unit in zip(Op, UNIT_OF, strict=True)
]

_MOST_BOXES = 4000
_BINS = (500, 200)
_OPACITY = {"read": 0.34, "write": 1.0}


def capacities(chip: Chip) -> dict[str, int | None]:
    """The bytes of each memory, by space. Those of an assumed chip mean nothing."""
    keys = {"local": "core_config.local_memory_config.memory_size", "global": "global_memory_config.memory_size"}
    return {space: None if chip.assumed else chip[key] for space, key in keys.items()}


def memory_headline(footprint: Any, chip: Chip) -> str:
    """One row of `footprints`, as a sentence."""
    who = f"Core {footprint.core} uses" if footprint.space == "local" else "The program uses global"
    capacity, reach = capacities(chip)[footprint.space], format_bytes(footprint.reach)
    if footprint.lowest < 0:
        return f"{who} addresses below 0, down to {footprint.lowest:,}"
    if capacity is not None and footprint.reach > capacity:
        over = format_bytes(footprint.reach - capacity)
        return f"{who} addresses up to {reach}, which is {over} beyond the {format_bytes(capacity)} that there is"
    return f"{who} addresses up to {reach}{'' if capacity is None else f' of {format_bytes(capacity)}'}"


def program_memory(
    source: Source,
    core: int | None = None,
    *,
    space: str = "local",
    window: tuple[float, float] | None = None,
) -> go.Figure:
    """Address by time for a core, by default the one that reaches highest, or for `space="global"`.

    Writes are solid and reads pale. Where the `window` (in ns) holds more than
    4,000 accesses, they are binned.
    """
    trace = as_trace(source)
    if trace.program is None:
        raise PimvizError("the trace does not hold its program, so its addresses are not known", trace.name or None)
    chip = as_chip(trace.chip, trace.program)
    found = addresses(trace.program, chip)
    memories = footprints(found, live_bytes(found)).itertuples()
    memory: Any = next(
        (m for m in memories if m.space == space and (space == "global" or core in (None, m.core))), None
    )
    if memory is None:
        who = "no instruction" if core is None else f"no instruction of core {core}"
        raise PimvizError(f"{who} touches {space} memory", trace.name or None)
    window = checked_window(window, trace.length_ns)
    frame = found.frame()
    shown = _timed(frame[(frame["space"] == space) & ((frame["core"] == memory.core) | (space == "global"))], trace)
    shown = shown[(shown["to_ns"] >= window[0]) & (shown["from_ns"] <= window[1]) & (shown["bytes"] > 0)]

    top = int((shown["address"] + shown["bytes"]).to_numpy().max(initial=1))
    axes = {"xaxis": {"title": "time (ns)", "range": window}, "yaxis": {"title": "address (bytes)"}}
    result = figure(memory_headline(memory, chip), barmode="overlay", **axes)
    colours = np.array(COLOUR_OF_OP)[shown["op"].cat.codes]
    for role, opacity in _OPACITY.items():
        for colour, meaning in MEANINGS.items():
            if len(own := shown[(shown["role"] == role) & (colours == colour)]):
                few = len(shown) <= _MOST_BOXES
                marks = _boxes(own, colour) if few else _bins(own, colour, window, (memory.lowest, top))
                result.add_trace(marks.update(name=f"{meaning}: {role}", opacity=opacity, showlegend=True))
    if (capacity := capacities(chip)[space]) is not None and capacity <= 3 * top:
        result.add_hline(capacity, line={"dash": "dash", "width": 1}, opacity=1, annotation_text="capacity")
    return result


def _timed(accesses: pd.DataFrame, trace: Trace) -> pd.DataFrame:
    """Each access in each round, for as long as it touches memory: a transfer does not while it waits for another."""
    columns = ["core", "pc", "start_ns", "end_ns", "wait_start_ns", "wait_end_ns"]
    timed = accesses.merge(trace._require_events().dropna(subset="start_ns")[columns])
    start, end, slept, woken = (timed[name] for name in columns[2:])
    cases = [slept.isna(), timed["space"] == "global", timed["op"] == "st"]
    timed["from_ns"] = np.select(cases, [start, slept, start], woken)
    timed["to_ns"] = np.nan_to_num(np.select(cases, [end, woken, slept], end), nan=trace.length_ns)
    return timed.dropna(subset="from_ns")


def _boxes(accesses: pd.DataFrame, colour: str) -> go.Bar:
    return go.Bar(
        orientation="h",
        base=accesses["from_ns"],
        x=accesses["to_ns"] - accesses["from_ns"],
        y=accesses["address"] + accesses["bytes"] / 2,
        width=accesses["bytes"],
        marker={"color": COLOURS[colour], "line": {"color": COLOURS[colour], "width": 0.5}},
        customdata=accesses[["op", "core", "pc", "bytes", "address"]],
        hovertemplate="%{customdata[0]}, core %{customdata[1]}, pc %{customdata[2]}<br>"
        "%{customdata[3]:,} B at %{customdata[4]:,}",
    )


def _bins(accesses: pd.DataFrame, colour: str, window: tuple[float, float], bounds: tuple[int, int]) -> go.Heatmap:
    """How many of the accesses touch each bin."""
    times, places = (np.linspace(*ends, bins + 1) for ends, bins in zip((window, bounds), _BINS, strict=True))

    def covered(edges: np.ndarray, low: pd.Series, high: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        first = np.searchsorted(edges[1:-1], low, side="right")
        return first, np.maximum(np.searchsorted(edges[1:-1], high), first) + 1

    columns = covered(times, accesses["from_ns"], accesses["to_ns"])
    rows = covered(places, accesses["address"], accesses["address"] + accesses["bytes"])
    corners = np.zeros((len(places), len(times)), np.float32)
    for row, column in ((0, 0), (0, 1), (1, 0), (1, 1)):
        np.add.at(corners, (rows[row], columns[column]), 1 if row == column else -1)
    counts = corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
    return go.Heatmap(
        x=times,
        y=places,
        z=np.where(counts > 0, counts, np.nan),
        colorscale=[[0, COLOURS[colour]], [1, COLOURS[colour]]],
        showscale=False,
        hoverongaps=False,
        hovertemplate="%{z:,} accesses near address %{y:,.0f}, at %{x:,.0f} ns",
    )
