"""A dump's memory: peaks by core, live bytes by step, and addresses by step.

`explorer/screens/memory/fill.js` makes the same arrays in the page.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.analysis.occupancy.buffers import Memories, Memory, Peak, memories_of
from pimviz.analysis.occupancy.spans import HEADROOM, Range, Spans, ceiling, checked_range
from pimviz.core.ir import Dump, as_dump
from pimviz.core.isa import Chip, as_chip
from pimviz.core.memory import HOST
from pimviz.plots import spans, theme
from pimviz.plots.rankings import Rank, page_of, ranking
from pimviz.plots.spans import Arrays
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes, plural

WRITERS = {
    "crossbar": "crossbar",
    "vector": "vector",
    "transfer": "receive",
    "memory": "load, copy",
    "muted": "other op",
    "waiting": "nothing",
}
"""What first writes a buffer, by its colour."""
HOVER = "{0} {1} at {2} ({3})\nsteps {4}–{5} · line {6}"
ORIGINS = ("placed", "from the compiler")
ELSEWHERE = dict.fromkeys(["step", "line", "value", "steps", "addresses"])
"""What is cleared on going to another memory."""

_COLOUR_OF_WRITER = {
    "transfer": "^receive$",
    "memory": "^load$|copy|dma|memcp",
    "crossbar": "^crossbar$|matmul|conv|vecmat|matvec",
    "vector": r"^vector$|^(linalg|vector)\.",
    "muted": "",
}
_MOST_COMPARED = 2000
_MOST_LETTERS = 24
_SIGNS = 120


@dataclass(frozen=True)
class Subject:
    """One memory of a dump, with the top of its axes and the `kinds` of its buffers, as positions in `WRITERS`."""

    memories: Memories
    memory: Memory
    kinds: np.ndarray
    capacity: int | None

    @property
    def top(self) -> int:
        return ceiling(int(self.memory.highest.max(initial=0)), self.capacity)

    @property
    def addresses(self) -> Range:
        return 0, self.top * HEADROOM

    @property
    def headline(self) -> str:
        return self.memory.peak.headline(self.capacity)

    def focus(self, line: int | None, value: str | None, step: int | None) -> tuple[int, int | None]:
        if step is not None and not 0 <= step < len(self.memory.live):
            raise PimvizError(f"{self.memory.peak.label} has no step {step}", self.memories.unrolled.path)
        return self.memory.focus(line, self.memories.code(value), step)


def subject_of(
    dump: Dump | StrPath, core: int | None, space: str | None, chip: Chip | StrPath | None, layer: str | None
) -> Subject:
    memories = memories_of(as_dump(dump))
    memory = memories.memory(memories.find(core, space, layer))
    writers = memories.columns["written_by"]
    kinds = np.array([*map(_kind_of, writers.categories), len(WRITERS) - 1])[writers.codes[memory.ids]]
    return Subject(memories, memory, kinds, _capacity(memories, chip))


@functools.lru_cache(1024)
def _kind_of(writer: str) -> int:
    return list(WRITERS).index(next(name for name, form in _COLOUR_OF_WRITER.items() if re.search(form, writer)))


def _capacity(memories: Memories, chip: Chip | StrPath | None) -> int | None:
    return memories.capacity(None if chip is None else as_chip(chip))


@theme.picture
def peaks(
    dump: Dump | StrPath,
    core: int | None = None,
    *,
    space: str | None = None,
    chip: Chip | StrPath | None = None,
    layer: str | None = None,
) -> Spec:
    """Memories ranked by their peak of live bytes. Given a `core` or a `space`, it is marked among its neighbours."""
    memories = memories_of(as_dump(dump))
    ranked, capacity, top = memories.ranked(layer), _capacity(memories, chip), memories.find(None, None, layer)
    place = None if core is None and space is None else memories.place(core, space, layer)
    rows, most = page_of(0 if place is None and core == HOST else place, len(ranked)), ceiling(top.live_bytes, capacity)

    def rank(peak: Peak) -> Rank:
        amount = ("≥ " if peak.is_lower_bound else "") + format_bytes(peak.live_bytes)
        hover = f"{peak.live_bytes:,} B live\nup to {peak.placed_bytes:,} B"
        picks = [None if peak.core == HOST else peak.core, peak.space if peak.is_shared and core is not None else None]
        is_over = capacity is not None and peak.live_bytes > capacity
        label = peak.label
        if len(label) > _MOST_LETTERS:
            label, hover = f"…{label[1 - _MOST_LETTERS :]}", f"{label}\n{hover}"
        return Rank(label, amount, peak.live_bytes / most, is_over, hover, picks)

    headline = f"{top.label[0].upper()}{top.label[1:]} has the highest peak, {top.amount}"
    meta = theme.selects("core", "space", **ELSEWHERE)
    spec = ranking(headline, [rank(ranked[row]) for row in rows], None if place is None else place - rows.start, meta)
    spec["layout"]["minreducedwidth"] = 16  # The bars give way to a long name.
    return spec


@theme.picture
def live_bytes(
    dump: Dump | StrPath,
    core: int | None = None,
    *,
    space: str | None = None,
    chip: Chip | StrPath | None = None,
    layer: str | None = None,
    step: int | None = None,
    line: int | None = None,
    value: str | None = None,
    steps: Sequence[float] | None = None,
) -> Spec:
    """Live bytes at each step of a core, by default the fullest; against the capacity, if there is a `chip`.

    The step that is marked, and the range of `steps`, are chosen as in `memory_map`.
    """
    subject = subject_of(dump, core, space, chip, layer)
    shown = checked_range(steps, subject.memory.steps, "steps")
    return spans.filled(live_blank(subject), live_arrays(subject, subject.focus(line, value, step)[0], shown))


@theme.picture
def memory_map(
    dump: Dump | StrPath,
    core: int | None = None,
    *,
    space: str | None = None,
    chip: Chip | StrPath | None = None,
    layer: str | None = None,
    step: int | None = None,
    line: int | None = None,
    value: str | None = None,
    steps: Sequence[float] | None = None,
    addresses: Sequence[float] | None = None,
) -> Spec:
    """Address by step, a box for each buffer of a core, coloured by what writes it first.

    Buffers that are live at `step`, by default the peak, are solid. The one that `line` and `value` declare or use is
    outlined. `steps` and `addresses` are the ranges to show; where they hold over 1,500 buffers, those are binned.
    """
    subject = subject_of(dump, core, space, chip, layer)
    shown = (
        checked_range(steps, subject.memory.steps, "steps"),
        checked_range(addresses, subject.addresses, "addresses"),
    )
    return spans.filled(map_blank(subject), map_arrays(subject, *subject.focus(line, value, step), *shown))


def _layout(subject: Subject, top: int, bottom: int) -> Spec:
    margin = {"l": spans.LEFT, "r": spans.RIGHT, "t": top, "b": bottom}
    shapes, labels = spans.capacity_marks(subject.capacity, subject.top)
    return {"margin": margin, "shapes": shapes, "annotations": labels, "xaxis": {"tickformat": ",d", "tickangle": 0}}


def _beyond_capacity(subject: Subject) -> list[Spec]:
    is_over = subject.capacity is not None and subject.top > subject.capacity
    return [spans.hatched(subject.memory.steps, subject.capacity, 2 * subject.top)] if is_over else []


def live_blank(subject: Subject) -> Spec:
    live, highest = spans.line_trace("live", width=1.3), spans.line_trace("highest", "muted", dash="3px,3px")
    for trace in (live, highest):
        trace["line"]["shape"] = "hv"
    live |= {"fill": "tozeroy", "fillcolor": theme.tint("waiting", 0.25), "name": "live", "showlegend": True}
    live |= {"hoverinfo": "all", "hovertemplate": "%{y:,} B live<extra></extra>"}
    highest |= {"name": "highest address in use", "showlegend": True}
    layout = _layout(subject, 4, 20)
    label = {"name": "label", "text": "<b>{0}{1}</b> at step {2}", "yref": "paper", "y": 1, "yanchor": "top"}
    layout["annotations"].append(label | {"showarrow": False, "bgcolor": COLOURS["paper"]})
    layout["xaxis"] |= {"ticklen": 2, "tickprefix": "step ", "showtickprefix": "first"}
    title = {"title": {"text": "live bytes", "standoff": 2}}
    return theme.figure(
        subject.headline,
        [*_beyond_capacity(subject), highest, live, spans.line_trace("cursor")],
        height=220,
        hovermode="x",
        legend={"x": 1, "xanchor": "right", "y": 0.97, "bgcolor": theme.tint("paper", 0), "traceorder": "reversed"},
        yaxis=spans.byte_axis(subject.top, 1.35) | title,
        **layout,
    )


def _step_axis(steps: Range) -> Spec:
    return {"range": list(steps), "dtick": 1 if steps[1] - steps[0] <= 12 else None}


def live_arrays(subject: Subject, step: int, steps: Range) -> Arrays:
    memory = subject.memory
    starts = np.arange(len(memory.live)) - 0.5
    words = ["peak " if step == memory.peak.step else "", format_bytes(memory.live[step]), f"{step:,}"]
    return {
        "live": spans.stairs(starts, memory.live, steps),
        "highest": spans.stairs(starts, memory.highest, steps),
        "cursor": {"x": [step, step], "y": [0, 2 * subject.top]},
        "label": spans.pointer_label(step, steps, words),
        "xaxis": _step_axis(steps),
    }


def map_blank(subject: Subject) -> Spec:
    memory, used = subject.memory, set(subject.kinds.tolist())
    mark: Spec = {"hovertemplate": spans.hover_template(HOVER, 2), "meta": theme.selects("line", "step", value=None)}
    kinds = [(colour, pale) for pale in (True, False) for colour in WRITERS]
    sign = {"type": "scatter", "mode": "markers", "hoverinfo": "skip"}
    ink = {"color": COLOURS["text"], "line": {"color": COLOURS["paper"], "width": 1}}
    traces = [
        spans.bin_trace([theme.tint(colour, spans.PALE if pale else 1) for colour, pale in kinds]),
        *_beyond_capacity(subject),
        spans.legend_entry("first written by", "paper"),
        *(spans.legend_entry(name, colour) for at, (colour, name) in enumerate(WRITERS.items()) if at in used),
        *(spans.box_trace(f"kind{at}", *kind, **mark) for at, kind in enumerate(kinds) if at % len(WRITERS) in used),
        *_overlaps(memory),
        spans.box_trace("idle", "paper", opacity=0.7, insidetextanchor="middle", hoverinfo="skip")
        | {"textfont": {"size": 11, "color": COLOURS["text"]}, "texttemplate": "held but untouched for %{text}"},
        spans.line_trace("compiler", name="the compiler's address", showlegend=True),
        spans.line_trace("selected", width=2),
        sign | {"uid": "writes", "name": "write", "marker": ink | {"symbol": "triangle-down", "size": 9}},
        sign | {"uid": "reads", "name": "read", "marker": ink | {"size": 6}},
        spans.line_trace("cursor"),
    ]
    layout = _layout(subject, 24, 40)
    layout["xaxis"]["title"] = {"text": "step"}
    return theme.figure(
        subject.headline,
        traces,
        height=440,
        showlegend=True,
        legend={"x": 1, "xanchor": "right"},
        uniformtext={"minsize": 10, "mode": "hide"},
        yaxis=spans.address_axis(f"addresses, {memory.origin}"),
        **layout,
    )


def _overlaps(memory: Memory) -> list[Spec]:
    """Where the compiler put two live buffers on top of each other."""
    own = [part[memory.by_compiler][:_MOST_COMPARED] for part in memory.spans]
    ends = [join.outer(part, part) for join, part in zip([np.maximum, np.minimum] * 2, own, strict=True)]
    shared = np.triu((ends[0] < ends[1]) & (ends[2] < ends[3]), 1)
    start, end, low, high = np.unique([each[shared] for each in ends], axis=1)
    return (
        [theme.boxes(start, end, low, high, theme.HATCH) | {"name": "overlap", "showlegend": True}]
        if shared.any()
        else []
    )


def map_arrays(subject: Subject, step: int, chosen: int | None, steps: Range, addresses: Range) -> Arrays:
    memory, names = subject.memory, subject.memories.names
    places = memory.spans
    ids = places.within((steps[0] + 1e-9, steps[1] - 1e-9), addresses)
    kinds = subject.kinds + len(WRITERS) * ((memory.first <= step) & (step <= memory.last))
    arrays: Arrays = {
        "cursor": {"x": [step, step], "y": list(addresses)},
        "xaxis": _step_axis(steps),
        "yaxis": {"range": list(addresses), "dtick": spans.binary_step(addresses, 8)},
    }
    if len(ids) > spans.MOST_BOXES:
        arrays["bins"] = spans.bins(places, ids, kinds, [0] * len(WRITERS) + [1] * len(WRITERS), steps, addresses)
    else:
        for kind in np.unique(kinds[ids]).tolist():
            own = ids[kinds[ids] == kind]
            rows: list[list[Any]] = [
                [int(memory.line[at]), int(memory.first[at]), *_hover_values(memory, names, at)] for at in own
            ]
            bars = spans.boxes(places, own, steps, addresses, [row[2] for row in rows])
            arrays[f"kind{kind}"] = bars | {"customdata": rows}
        if len(own := ids[memory.by_compiler[ids]]):
            arrays["compiler"] = spans.outlines(places, own, steps, addresses)
    return arrays | (_chosen_arrays(memory, chosen, steps, addresses) if chosen in ids else {})


def _hover_values(memory: Memory, names: Sequence[str], at: int) -> list[Any]:
    place = [format_bytes(memory.bytes[at]), spans.hexadecimal(int(memory.address[at]))]
    life = [f"{memory.first[at]:,}", f"{memory.last[at]:,}", int(memory.line[at])]
    return [theme.text(names[memory.name[at]]), *place, ORIGINS[int(memory.by_compiler[at])], *life]


def _chosen_arrays(memory: Memory, chosen: Any, steps: Range, addresses: Range) -> Arrays:
    """An outline, a sign for each access, and the longest stretch without one."""
    own = memory.uses.buffer == chosen
    at, writes = memory.uses.step[own], memory.uses.writes[own]
    arrays = {"selected": spans.outlines(memory.spans, np.array([chosen]), steps, addresses)}
    low, high = arrays["selected"]["y"][1:3]
    level = low + min((high - low) / 2, (addresses[1] - addresses[0]) / 40)
    for name, own in (("writes", at[writes]), ("reads", at[~writes])):
        own = own[(own > steps[0]) & (own < steps[1])]
        firsts = np.unique(np.floor((own - steps[0]) * _SIGNS / (steps[1] - steps[0])), return_index=True)[1]
        arrays |= {name: {"x": own[firsts], "y": [level] * len(firsts)}} if len(own) else {}
    if len(at) > 1 and (gaps := np.diff(at)).max() > 1:
        before = gaps.argmax()
        idle = Spans(*np.array([[at[before] + 0.5], [at[before + 1] - 0.5], [low], [high]]))
        arrays["idle"] = spans.boxes(idle, np.array([0]), steps, addresses, [plural(int(gaps[before]) - 1, "step")])
    return arrays
