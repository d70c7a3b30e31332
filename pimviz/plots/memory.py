"""A dump's memory: peaks by core, live bytes by step, and addresses by step."""

from __future__ import annotations

from typing import Any

import numpy as np
import plotly.graph_objects as go

from pimviz.core import memory
from pimviz.core.ir import Dump, as_dump
from pimviz.core.isa import Chip, as_chip
from pimviz.plots.theme import COLOURS, figure, text
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes

_COLOUR_OF_UNIT = {
    "crossbar": "crossbar",
    "vector": "vector",
    "receive": "transfer",
    "load": "memory",
    "copy": "memory",
}
_HOVER = "%{text}: %{customdata[2]:,} B, steps %{customdata[0]}–%{customdata[1]}, line %{customdata[3]}"


def _name(core: int) -> str:
    return "memory" if core == memory.HOST else f"core {core}"


def _ranked(dump: Dump) -> Any:
    found = memory.peak_memory(dump, memory.unroll(dump).section.index, by_space=True)
    if found.empty:
        raise PimvizError("no op touches a buffer of known size", dump.path)
    return found.sort_values("live_bytes", ascending=False, kind="stable")


def _peak_figure(dump: Dump, core: int | None, space: str | None, chip: Chip | StrPath | None) -> tuple[Any, go.Figure]:
    """The row of that core and space, by default the fullest, and a figure with its headline and capacity."""
    rows = [row for row in _ranked(dump).itertuples() if core in (None, row.core) and space in (None, row.space)]
    if not rows:
        raise PimvizError(f"core {core} touches no buffer{f' in {space}' if space else ''}", dump.path)
    peak = rows[0]
    capacity = None if chip is None else as_chip(chip)["core_config.local_memory_config.memory_size"]
    limit = "" if capacity is None else f" of {format_bytes(capacity)}"
    headline = f"{_name(peak.core).capitalize()} peaks at {format_bytes(peak.live_bytes)}{limit}, at step {peak.step:,}"
    result = figure(headline, xaxis_title="step")
    if capacity is not None:
        result.add_hline(capacity, line={"dash": "dash", "width": 1}, opacity=1, annotation_text="capacity")
    return peak, result


def peaks(dump: Dump | StrPath) -> go.Figure:
    """Cores ranked by their peak of live bytes, with the bytes that pimviz's placement needs."""
    found = _ranked(as_dump(dump))
    several = found["core"].duplicated().any()
    names = [_name(row.core) + (f", {text(row.space)}" if several else "") for row in found.itertuples()]
    top = next(found.itertuples())
    headline = f"{_name(top.core).capitalize()} has the highest peak, {format_bytes(top.live_bytes)}"
    result = figure(headline, barmode="overlay", yaxis_title="bytes")
    result.add_bar(x=names, y=found["placed_bytes"], name="placed", marker_color=COLOURS["waiting"])
    return result.add_bar(x=names, y=found["live_bytes"], name="live", marker_color=COLOURS["muted"])


def live_bytes(
    dump: Dump | StrPath, core: int | None = None, *, space: str | None = None, chip: Chip | StrPath | None = None
) -> go.Figure:
    """Live bytes at each step of a core, by default the fullest; against the capacity, if there is a `chip`."""
    dump = as_dump(dump)
    peak, result = _peak_figure(dump, core, space, chip)
    live, highest = memory.live_bytes(memory.unroll(dump), peak.core, peak.space)
    dotted = {"shape": "hvh", "color": COLOURS["muted"], "dash": "dot", "width": 1}
    result.add_scatter(y=highest, mode="lines", name="highest address in use", line=dotted)
    solid = {"shape": "hvh", "color": COLOURS["text"], "width": 1.5}
    result.add_scatter(y=live, mode="lines", name="live", line=solid, fill="tozeroy", fillcolor=COLOURS["fill"])
    return result.update_yaxes(title="bytes", rangemode="tozero")


def memory_map(
    dump: Dump | StrPath, core: int | None = None, *, space: str | None = None, chip: Chip | StrPath | None = None
) -> go.Figure:
    """Address by step, a box for each buffer of a core, coloured by what writes it first. pimviz places them."""
    dump = as_dump(dump)
    peak, result = _peak_figure(dump, core, space, chip)
    found = memory.buffers(dump, peak.section)
    found = found[(found["core"] == peak.core) & (found["space"] == peak.space)].dropna(subset=["address", "bytes"])
    for writer, own in found.groupby(found["written_by"].astype(object).fillna("nothing")):
        first, last, address, size = own[["first_step", "last_step", "address", "bytes"]].to_numpy(np.int64).T
        result.add_bar(
            x=(first + last) / 2,
            width=last - first + 1,
            base=address,
            y=size,
            name=text(writer),
            text=[text(name) for name in own["name"]],
            textposition="inside",
            customdata=np.stack([first, last, size, own["line"]], axis=1),
            marker={"color": COLOURS[_COLOUR_OF_UNIT.get(str(writer), "muted")], "line_width": 0.5},
            hovertemplate=_HOVER,
        )
    result.add_vline(peak.step, line={"width": 1}, opacity=1)
    result.update_layout(barmode="overlay", legend_title="first written by", uniformtext={"minsize": 9, "mode": "hide"})
    return result.update_yaxes(title="address in bytes (placed by pimviz)")
