"""Memory, for a dump: what is live at the peak? Its script applies the step, the buffer and the zoom."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

import pimviz
from pimviz import plots
from pimviz.analysis.occupancy.buffers import Memories, Peak, memories_of
from pimviz.core.ir import Dump, sections_of
from pimviz.core.memory import HOST
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, code, go, link, muted, row, slot, table
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.memory import data
from pimviz.explorer.screens.memory.ranks import beside, page_links
from pimviz.explorer.screens.memory.scripting import blank_in_report, refused_ranges
from pimviz.explorer.view import Key, Screen, View
from pimviz.plots.memory import ELSEWHERE, Subject, live_blank, map_blank, subject_of
from pimviz.support.units import format_bytes, plural

_IN_SIGHT = (
    "last_step + 0.5 > @steps[0] and first_step - 0.5 < @steps[1]"
    " and address + bytes > @addresses[0] and address < @addresses[1]"
)
_MOST_HELD_BY_LAYER = 2000
_FEWEST_HELD = 4
_MOST_LETTERS = 14
"""A longer name of a memory needs a wider ranking."""


def view(scene: Scene) -> View:
    memories = memories_of(scene.value(scene.dump))
    layer, core, space = scene.get("layer"), scene.get("core"), scene.get("space")
    if refused := refused_ranges(scene, "steps", "addresses"):
        return View(headline="", refused=refused)
    if layer is not None and not memories.ranked(layer):
        return View(headline="", refused={"layer": f"The layer {layer} has no buffer in this stage"})
    if not memories.ranked(layer) or (core == HOST and memories.unrolled.cores):
        return _host_view(scene, memories)
    if memories.place(core, None, layer) is None:
        what = "" if layer is None else f" of {layer}"
        label = memories.unrolled.core_label(core).capitalize()
        return View(headline="", refused={"core": f"{label} touches no buffer{what}"})
    place = memories.place(core, space, layer) if isinstance(space, str) else None
    place = (memories.place(core, None, layer) if place is None else place) or 0
    if layer is None and "line" in scene.selection:
        place = memories.home(scene.get("line"), core, place)
    return _memory_view(scene, memories, place)


def _memory_view(scene: Scene, memories: Memories, place: int) -> View:
    peak = memories.ranked(scene.get("layer"))[place]
    own = call(subject_of, scene.dump, peak.core, peak.space, scene.chip, peak.layer)
    subject = scene.value(own)
    if scene.get("step", 0) >= len(subject.memory.live):
        return View(headline="", refused={"step": f"There is no step {scene.get('step')} on {peak.label}"})
    whole = {"steps": subject.memory.steps, "addresses": subject.addresses}
    shown = {name: scene.argument(name, scene.get(name, span)) for name, span in whole.items()}
    step, line, value = (scene.argument(name, scene.get(name)) for name in ("step", "line", "value"))
    which = {"space": peak.space, "chip": scene.chip, "layer": peak.layer}
    live = call(
        plots.live_bytes, scene.dump, peak.core, **which, step=step, line=line, value=value, steps=shown["steps"]
    )
    boxes = call(plots.memory_map, scene.dump, peak.core, **which, step=step, line=line, value=value, **shown)
    blanks = [call(live_blank, own), call(map_blank, own)]
    live, boxes = blank_in_report(scene, live, blanks[0]), blank_in_report(scene, boxes, blanks[1])
    zooms = [Zoom("steps", whole["steps"], 4), Zoom("addresses", whole["addresses"], 16, "y", wheel=False)]
    charts = [
        Picture("Live bytes by step", live, zooms=zooms[:1]),
        Picture("Addresses by step", boxes, zooms=zooms, least_height=280),
    ]
    wanted = {"space": peak.space} | ({} if peak.layer is None else {"layer": peak.layer})
    query = " and ".join([f"core == {peak.core}", *(f"{name} == @{name}" for name in wanted), _IN_SIGHT])
    return View(
        headline=subject.headline,
        detail=[_detail(subject), slot("fit")],
        body=_beside(memories, _ranks(scene, memories, place), charts),
        note=" · ".join([f"Addresses {subject.memory.origin}", *scene.value(call(_left_out, scene.dump))]),
        frame=_buffers(scene, memories).method("query", query, local_dict=wanted | shown),
        figure=boxes,
        script_makes_frame=True,
        data={"shared": call(data.shared, scene.dump), "memory": call(data.packed, own), "blanks": blanks},
    )


def _buffers(scene: Scene, memories: Memories) -> Expression[pd.DataFrame]:
    section = memories.unrolled.section.index if len(sections_of(scene.value(scene.dump))) > 1 else None
    return call(pimviz.buffers, scene.dump, section=section).named("buffers")


def _detail(subject: Subject) -> Content:
    memory = subject.memory
    live, idle = memory.live_at(memory.peak.step), memory.idle_at_peak()
    words: list[Content] = [f"{plural(len(live), 'buffer is', 'buffers are')} live there. "]
    if len(live) > 1 or idle is not None:
        held = live[0] if idle is None else idle
        remark = " is the largest, at {}. " if idle is None else " holds {} across the peak without being touched. "
        words += [code(subject.memories.names[memory.name[held]]), remark.format(format_bytes(memory.bytes[held]))]
    if unsized := memory.peak.unsized:
        words.append(f"That leaves out {plural(unsized, 'buffer')} whose size is not static. ")
    if memory.peak.unfollowed:
        words.append("Some use of a buffer is not followed, so it may be live for longer. ")
    return words


def _patch(peak: Peak) -> Patch:
    return {"core": None if peak.core == HOST else peak.core, "space": peak.space if peak.is_shared else None}


def _beside(memories: Memories, ranks: Content, charts: Content) -> Content:
    return beside(ranks, charts, memories.longest_label > _MOST_LETTERS)


def _ranks(scene: Scene, memories: Memories, place: int | None) -> Content:
    """The page of the ranking that has this memory, or for the host the first."""
    layer, held = scene.get("layer"), len(scene.value(call(_host_buffers, scene.dump, scene.get("layer"))))
    ranked = memories.ranked(layer)
    if not ranked or (len(ranked) < 2 and not held):
        return None
    core, space = (HOST, None) if place is None else (ranked[place].core, ranked[place].space)
    figure = call(plots.peaks, scene.dump, core, space=space, chip=scene.chip, layer=layer)
    capacity = memories.capacity(scene.value(scene.chip))
    return [
        Picture("Memories by peak", figure, "Peak", capacity and f"of {format_bytes(capacity)}"),
        page_links(place or 0, len(ranked), lambda at: {**_patch(ranked[at]), **ELSEWHERE}),
        held > 0 and link(muted(f"host: {plural(held, 'buffer')}"), go(core=HOST, space=None, **ELSEWHERE)),
    ]


def _host_buffers(dump: Dump, layer: str | None) -> pd.DataFrame:
    memories = memories_of(dump)
    own = memories.frame[(memories.frame["core"] == HOST) & bool(memories.unrolled.cores)]
    return own if layer is None else own[own["layer"] == layer]


def _host_view(scene: Scene, memories: Memories) -> View:
    layer = scene.get("layer")
    own = scene.value(call(_host_buffers, scene.dump, layer)).sort_values("bytes", ascending=False, kind="stable")
    total = f"{'at least ' if own['bytes'].isna().any() else ''}{format_bytes(own['bytes'].sum())}"
    headline = f"The host holds {total} in {plural(len(own), 'buffer')}"
    rows = [
        row(
            code(each["name"]),
            code(each["type"]),
            each["origin"],
            "not static" if pd.isna(each["bytes"]) else format_bytes(each["bytes"]),
            link(each["line"], go(line=each["line"], value=None, tab="source")),
        )
        for each in own.drop_duplicates(["line", "name"]).to_dict("records")
    ]
    ranks, core = _ranks(scene, memories, None), scene.get("core", HOST)
    query, wanted = ("", None) if layer is None else (" and layer == @layer", {"layer": layer})
    return View(
        headline=headline if rows or ranks else "No op of this stage touches a buffer of known size",
        detail=bool(rows) and "Cores keep their own time, so these count as live throughout.",
        body=_beside(memories, ranks, bool(rows) and table(["buffer", "type", "from", "size>", "line>"], rows)),
        note=" · ".join(["Read from the dump", *scene.value(call(_left_out, scene.dump))]),
        frame=_buffers(scene, memories).method("query", f"core == {HOST}{query}", local_dict=wanted),
        figure=ranks[0].figure if ranks else None,
        refused={}
        if core == HOST
        else {"core": f"{memories.unrolled.core_label(core).capitalize()} touches no buffer"},
    )


def _left_out(dump: Dump) -> list[str]:
    memories = memories_of(dump)
    own = memories.frame[(memories.frame["core"] != HOST) | (not memories.unrolled.cores)]
    counts = [
        (int((own["first_step"].isna() & own["bytes"].notna()).sum()), "buffer", "never touched"),
        (int(own["bytes"].isna().sum()), "buffer", "of unknown size left out"),
        (len(memories.unrolled.gaps), "op", "not followed in full"),
    ]
    return [f"{plural(count, noun)} {words}" for count, noun, words in counts if count]


def _held(scene: Scene) -> Iterator[Patch]:
    memories = memories_of(scene.value(scene.dump))
    layers = memories.layers if scene.is_held_in_full else []
    by_layer = [peak for layer in layers for peak in memories.ranked(layer)]
    yield {"core": HOST}
    yield from ({"layer": layer} for layer in layers)
    for peak in [
        *memories.ranked()[: None if scene.is_held_in_full else _FEWEST_HELD],
        *by_layer[:_MOST_HELD_BY_LAYER],
    ]:
        yield {"layer": peak.layer, "core": _patch(peak)["core"]}
        yield {"layer": peak.layer, **_patch(peak)}


SCREEN = Screen(
    tab="memory",
    title="Memory",
    position=50,
    applies=lambda scene: scene.has_memrefs,
    view=view,
    is_of_text=True,
    follows=(
        *("core", "layer", "step", "line", "value"),
        *(Key(name, of_stage=True) for name in ("space", "steps", "addresses")),
    ),
    scripted=("step", "line", "value", "steps", "addresses"),
    held=_held,
)
