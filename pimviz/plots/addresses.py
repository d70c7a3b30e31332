"""A program's memory: the real addresses that are read and written, by time.

`explorer/screens/memory_program/fill.js` makes the same arrays in the page.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pimviz.analysis.occupancy.accesses import Accesses
from pimviz.analysis.occupancy.footprints import Footprint, RunMemories, run_memories
from pimviz.analysis.occupancy.spans import Range, Spans, ceiling, checked_range
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_OF, Op, Unit
from pimviz.plots import spans, theme
from pimviz.plots.rankings import Rank, page_of, ranking
from pimviz.plots.spans import Arrays
from pimviz.plots.theme import COLOURS, NS_PER_S, Spec
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_bytes, format_ns
from pimviz.workspace.compare import Source, as_trace

MEANINGS = {"crossbar": "crossbar", "vector": "vector", "transfer": "send, receive", "memory": "load, store, copy"}
"""By colour."""
COLOUR_OF_OP = np.array(
    [
        2 if op in (Op.SEND, Op.RECV) else {Unit.MATRIX: 0, Unit.VECTOR: 1}.get(unit, 3)
        for op, unit in zip(Op, UNIT_OF, strict=True)
    ]
)
"""A position in `MEANINGS`."""
HOVER = "{3} core {0}, pc {1}\n{4} {5}–{6} · {7}\nat {8}, for {9}"
VERBS = ("reads", "writes")
ELSEWHERE = dict.fromkeys(["pc", "round", "addresses"])
"""What is cleared on going to another memory."""

_KINDS = [("fill", False), *((colour, pale) for pale in (True, False) for colour in MEANINGS)]
_RANKS = [0] + [1] * len(MEANINGS) + [2] * len(MEANINGS)


@theme.picture
def highest_addresses(
    source: Source, core: int | None = None, *, space: str | None = None, layer: str | None = None
) -> Spec:
    """Cores ranked by their highest address, then global memory. A given memory is marked among its neighbours."""
    memories = run_memories(as_trace(source))
    ranked = memories.ranked(layer)
    if not ranked:
        raise PimvizError("no instruction touches memory", memories.name)
    place = None if core is None and space is None else memories.place(core, space or "local", layer)
    cores = sum(memory.core is not None for memory in ranked)
    rows = [*page_of(None if place is None else place * (place < cores), cores), *range(cores, len(ranked))]

    def rank(memory: Footprint) -> Rank:
        is_local = memory.core is not None
        most = ceiling(ranked[0].reach, memory.capacity) if is_local else max(memory.capacity or memory.reach, 1)
        hover = f"{memory.reach:,} B" + ("" if memory.capacity is None else f" of {format_bytes(memory.capacity)}")
        label, picks = (f"core {memory.core}", [memory.core, None]) if is_local else ("global", [None, "global"])
        heading = (
            None
            if is_local
            else "<b>Shared</b>" + (f" · of {format_bytes(memory.capacity)}" if memory.capacity else "")
        )
        return Rank(label, format_bytes(memory.reach), memory.reach / most, memory.is_fault, hover, picks, heading)

    meta = theme.selects("core", "memory", **ELSEWHERE)
    return ranking(
        ranked[0].headline, [rank(ranked[row]) for row in rows], None if place is None else rows.index(place), meta
    )


@theme.picture
def program_memory(
    source: Source,
    core: int | None = None,
    *,
    space: str = "local",
    window: Sequence[float] | None = None,
    addresses: Sequence[float] | None = None,
    layer: str | None = None,
    pc: int | None = None,
    round: int | None = None,
) -> Spec:
    """Address by time for a core, by default the one that reaches highest, or for `space="global"`.

    Writes are solid, reads pale, and bytes that are still to be read grey. Where the `window` (in ns) and the range of
    `addresses` hold over 1,500 boxes, those are binned. The accesses of the core's instruction at `pc` are outlined.
    """
    memories = run_memories(as_trace(source))
    memory = memories.find(core, space, layer)
    shown = (
        checked_range(window, memories.times, "window"),
        checked_range(addresses, memories.addresses(memory), "addresses"),
    )
    owner = memory.core if core is None else core
    event = None if pc is None or owner is None else memories.event_at(owner, pc, round)
    return spans.filled(address_blank(memories, memory), address_arrays(memories, memory, event, *shown))


def address_blank(memories: RunMemories, memory: Footprint) -> Spec:
    used = set(COLOUR_OF_OP[memories.found.ops[memories.operands(memory)[0]]].tolist())
    (low, high), times = memories.addresses(memory), (0, memories.times[1] / NS_PER_S)
    mark: Spec = {"hovertemplate": spans.hover_template(HOVER), "meta": theme.selects("core", "pc", "round")}
    ring = {"symbol": "circle-open", "size": 17, "color": COLOURS["text"], "line": {"width": 1.5}}
    traces = [
        spans.bin_trace([theme.tint(colour, spans.PALE if pale else 1) for colour, pale in _KINDS]),
        *(spans.legend_entry(name, colour) for at, (colour, name) in enumerate(MEANINGS.items()) if at in used),
        spans.box_trace("kind0", "fill", hoverinfo="skip"),
        *([spans.hatched(times, low, 0)] if low < 0 else []),
        *(
            [spans.hatched(times, memory.capacity, high)]
            if memory.capacity is not None and memory.reach > memory.capacity
            else []
        ),
        *(
            spans.box_trace(f"kind{at + 1}", *kind, **mark)
            for at, kind in enumerate(_KINDS[1:])
            if at % len(MEANINGS) in used
        ),
        spans.line_trace("halo", "paper", 4),
        spans.line_trace("selected", width=2),
        {
            "uid": "rings",
            "type": "scatter",
            "mode": "markers",
            "marker": ring,
            "hoverinfo": "skip",
            "showlegend": False,
        },
    ]
    shapes, labels = spans.capacity_marks(memory.capacity, high)
    layout = {
        "yaxis": spans.address_axis("addresses: written solid, read pale"),
        "legend": {"x": 1, "xanchor": "right"},
    }
    if memory.core is not None:
        traces += [spans.legend_entry("live", "fill"), *_live_traces(memories, memory)]
        peak = f"<b>peak {format_bytes(memory.live_bytes)}</b> at {format_ns(np.nan_to_num(memories.peak_ns(memory)))}"
        labels.append({"name": "label", "text": peak, "yref": "paper", "y": 1, "yanchor": "top", "showarrow": False})
        top = max(int(memories.live[memories.operands(memories.find(memory.core, "local", None))[0]].max(initial=0)), 1)
        layout["yaxis"] |= {"domain": [0, 0.77]}
        layout["yaxis2"] = spans.byte_axis(top, 1.6) | {
            "domain": [0.81, 1],
            "title": {"text": "live bytes", "standoff": 2},
        }
    return theme.figure(
        memory.headline,
        traces,
        height=520,
        margin={"l": spans.LEFT + 8, "r": spans.RIGHT + 8, "t": 24, "b": 40},
        showlegend=True,
        uniformtext={"minsize": 10, "mode": "hide"},
        xaxis=theme.time_axis(*memories.times) | {"title": {"text": "time"}, "showline": True},
        shapes=shapes,
        annotations=labels,
        **layout,
    )


def _live_traces(memories: RunMemories, memory: Footprint) -> list[Spec]:
    live = spans.line_trace("live", yaxis="y2", fill="tozeroy", fillcolor=COLOURS["fill"], hoverinfo="all")
    live["line"]["shape"] = "hv"
    at = memories.peak_ns(memory) / NS_PER_S
    peak = spans.line_trace("peak", yaxis="y2", x=[at, at], y=[memory.live_bytes, 100 * memory.live_bytes])
    return [live | {"hovertemplate": "%{x}: %{y:,} B live<extra></extra>"}, peak]


def address_arrays(
    memories: RunMemories, memory: Footprint, event: int | None, window: Range, addresses: Range
) -> Arrays:
    found = memories.accesses(memory)
    held, writers = found.held if memory.core is not None else (Spans(*np.zeros((4, 0))), np.zeros(0, np.int64))
    places = Spans(*map(np.concatenate, zip(found.spans, held, strict=True)))
    access = np.concatenate([np.arange(len(found.event)), writers])
    kinds = np.append(1 + COLOUR_OF_OP[found.found.ops[found.entry]] + len(MEANINGS) * found.writes, 0 * writers)
    ids = places.within(window, addresses)
    ids = ids[memories.in_layer(found.entry[access[ids]], memory.layer)]
    places = places._replace(start=places.start / NS_PER_S, end=places.end / NS_PER_S)
    times = window[0] / NS_PER_S, window[1] / NS_PER_S
    arrays: Arrays = {
        "xaxis": {"range": list(times)},
        "yaxis": {"range": list(addresses), "dtick": spans.binary_step(addresses, 8)},
    }
    if len(ids) > spans.MOST_BOXES:
        arrays["bins"] = spans.bins(places, ids, kinds, _RANKS, times, addresses)
    for kind in np.unique(kinds[ids]).tolist() if len(ids) <= spans.MOST_BOXES else ():
        own = ids[kinds[ids] == kind]
        rows = _hover_rows(found, own) if kind else []
        names = [row[3] for row in rows] if kind > len(MEANINGS) else None
        arrays[f"kind{kind}"] = spans.boxes(places, own, times, addresses, names) | {"customdata": rows}
    if len(own := ids[(kinds[ids] > 0) & (found.event[access[ids]] == event)]):
        arrays["halo"] = arrays["selected"] = spans.outlines(places, own, times, addresses)
        x, y = (arrays["halo"][name].reshape(-1, 6) for name in "xy")
        is_small = (x[:, 1] - x[:, 0] < (times[1] - times[0]) / 80) & (
            y[:, 2] - y[:, 0] < (addresses[1] - addresses[0]) / 40
        )
        arrays["rings"] = {"x": (x[is_small, 0] + x[is_small, 1]) / 2, "y": (y[is_small, 0] + y[is_small, 2]) / 2}
    if memory.core is not None:
        starts, values = memories.live_series(memory.core)
        arrays["live"] = spans.stairs(starts / NS_PER_S, values, times)
        if window[0] <= (peak := memories.peak_ns(memory)) <= window[1]:
            arrays |= {"peak": {}, "label": spans.pointer_label(peak / NS_PER_S, times, [])}
    return arrays


def _hover_rows(found: Accesses, ids: np.ndarray) -> list[list[Any]]:
    places = [found.events[name].to_numpy()[found.event[ids]] for name in ("core", "pc", "round")]
    columns = [*places, found.found.ops[found.entry[ids]], found.writes[ids], *(part[ids] for part in found.spans)]
    return [
        [
            core,
            pc,
            turn or None,
            OP_NAMES[op],
            VERBS[writes],
            spans.hexadecimal(low),
            spans.hexadecimal(high - 1),
            format_bytes(high - low),
            format_ns(start),
            format_ns(round(end - start, 3)),
        ]
        for core, pc, turn, op, writes, start, end, low, high in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
