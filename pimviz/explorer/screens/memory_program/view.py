"""Memory, for a program: which real addresses are read and written, and when?

The page has the addresses from Source's data and the times from Timeline's. Its script joins them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import pimviz
from pimviz import plots
from pimviz.analysis.occupancy.footprints import Footprint, RunMemories, run_memories
from pimviz.core.isa import code_of, layers_of
from pimviz.core.isa.resolver.operands import IS_GLOBAL
from pimviz.explorer.expression import call
from pimviz.explorer.keys import layer_names
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, code, facts, fault, section, slot
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.memory.ranks import beside, page_links
from pimviz.explorer.screens.memory.scripting import blank_in_report, refused_ranges
from pimviz.explorer.screens.source.data import instruction_layers, program_data
from pimviz.explorer.screens.timeline.packing import packed_events
from pimviz.explorer.view import Key, Screen, View
from pimviz.plots.addresses import COLOUR_OF_OP, ELSEWHERE, HOVER, MEANINGS, VERBS, address_blank
from pimviz.plots.spans import hexadecimal
from pimviz.plots.theme import NS_PER_S, Spec
from pimviz.support.units import format_bytes, format_ns, percent, plural


def view(scene: Scene) -> View:
    memories = run_memories(scene.value(scene.trace))
    core, pc, layer = scene.get("core"), scene.get("pc"), scene.get("layer")
    if refused := refused_ranges(scene, "addresses"):
        return View(headline="", refused=refused)
    if not memories.ranked(layer):
        why = {} if layer is None else {"layer": f"No instruction of {layer} touches memory"}
        return View(headline="No instruction of this program touches memory", note="Read from the program", refused=why)
    row = None if core is None or pc is None else code_of(memories.program).rows(core).start + pc
    layers = None if layer is None else layers_of(memories.program)
    if row is not None and layers is not None and layers.codes[row] != layers.names.index(layer):
        return View(headline="", refused={"layer": f"The instruction at pc {pc:,} does not work for {layer}"})
    # Picking a core leaves global memory, unless it is picked by way of one of its accesses to that memory.
    stays = core is None or (row is not None and IS_GLOBAL[code_of(memories.program).records["op"][row]].any())
    place = memories.place(None, "global", layer) if scene.get("memory") == "global" and stays else None
    place = memories.place(core, "local", layer) if place is None else place
    if place is None and core is not None:
        what = "" if layer is None else f" for {layer}"
        return View(headline="", refused={"core": f"Core {core} touches no local memory{what}"})
    return _memory_view(scene, memories, place or 0)


def _memory_view(scene: Scene, memories: RunMemories, place: int) -> View:
    layer = scene.get("layer")
    memory = memories.ranked(layer)[place]
    core = scene.argument("core", scene.get("core") if memory.core is None else memory.core)
    shown = {name: scene.argument(name, scene.get(name)) for name in ("window", "addresses")}
    which = {"space": None if memory.core is not None else "global", "layer": layer, **shown}
    turn = scene.get("round") if isinstance(scene.get("round"), int) else None
    marked = {"pc": scene.argument("pc", scene.get("pc")), "round": scene.argument("turn", turn)}
    blank = call(_blank, scene.trace, layer, place)
    figure = blank_in_report(scene, call(plots.program_memory, scene.trace, core, **which, **marked), blank)
    whole = memories.addresses(memory)
    zooms = [Zoom("window", memories.times, 1, scale=NS_PER_S), Zoom("addresses", whole, 16, "y", wheel=False)]
    unknown = [f"{plural(memory.unknown, 'address', 'addresses')} not known"] if memory.unknown else []
    peak = memories.peak_ns(memory)
    return View(
        headline=memory.headline,
        detail=[_detail(memories, memory), slot("fit")],
        body=beside(
            _ranks(scene, memories, place), Picture("Addresses by time", figure, zooms=zooms, least_height=400)
        ),
        inspector=_facts(memory),
        note=" · ".join(["Real addresses", scene.run_origin, *unknown]),
        frame=call(pimviz.timed_accesses, scene.trace, memory.core, **which),
        figure=figure,
        script_makes_frame=True,
        data={
            "program": program_data(scene),
            "events": call(packed_events, scene.trace),
            "layers": None if layer is None else call(instruction_layers, scene.program),
            "words": call(_words),
            "blank": blank,
            "memory": {"core": memory.core, "layer": layer, "peak": peak, "times": memories.times, "addresses": whole},
        },
    )


def _blank(trace: pimviz.Trace, layer: str | None, place: int) -> Spec:
    memories = run_memories(trace)
    return address_blank(memories, memories.ranked(layer)[place])


def _words() -> dict[str, Any]:
    return {"meanings": list(MEANINGS.items()), "colours": COLOUR_OF_OP, "hover": HOVER, "verbs": VERBS}


def _detail(memories: RunMemories, memory: Footprint) -> str:
    top, peak = memories.ranked(memory.layer)[0], memories.peak_ns(memory)
    words = ["Every core's loads and stores are shown."]
    if memory.core is not None:
        is_part = memory.layer is None and 0 < memory.live_bytes <= memory.reach
        share = f", {percent(memory.live_bytes / memory.reach)} of that" if is_part else ""
        when = "" if math.isnan(peak) else f", at {format_ns(peak)}"
        others = "" if memory.layer is None else " (at this layer's instructions, with other layers' bytes)"
        if memory.layer is None and memory.live_bytes > memory.reach:
            others = " (with estimated lengths, which the highest address leaves out)"
        words = [f"At most {format_bytes(memory.live_bytes)} is live at once{share}{when}{others}."]
        words += [f"Core {top.core} reaches highest."] if top.reach > memory.reach else []
    return " ".join([*words, *(["Give a chip file to see the capacity."] if memory.capacity is None else []), ""])


def _facts(memory: Footprint) -> Content:
    pairs = [("highest address", code(hexadecimal(memory.reach - 1)))] if memory.reach > 0 else []
    if memory.capacity is not None:
        spare = format_bytes(abs(memory.capacity - memory.reach))
        pairs.append(("over capacity", fault(spare)) if memory.reach > memory.capacity else ("free above it", spare))  # type: ignore[arg-type]
    if memory.core is None:
        return section("Global memory", facts(pairs))
    return section(
        f"Local memory of core {memory.core}", facts([*pairs, ("most live at once", format_bytes(memory.live_bytes))])
    )


def _ranks(scene: Scene, memories: RunMemories, place: int) -> Content:
    ranked = memories.ranked(scene.get("layer"))
    memory, capacity = ranked[place], ranked[0].capacity
    figure = call(plots.highest_addresses, scene.trace, memory.core, space=memory.space, layer=memory.layer)
    cores = sum(each.core is not None for each in ranked)
    return [
        Picture("Memories by highest address", figure, "Highest", capacity and f"of {format_bytes(capacity)}"),
        page_links(place * (place < cores), cores, lambda at: {"core": ranked[at].core, "memory": None, **ELSEWHERE}),
    ]


def _held(scene: Scene) -> Iterator[Patch]:
    """Global memory comes last, so that it stays on show when one of its accesses is picked."""
    memories = run_memories(scene.value(scene.trace))
    for layer in [None, *layer_names(scene)]:
        yield {"layer": layer}
        for each in memories.ranked(layer):
            yield {"layer": layer, "core": each.core, "memory": "global" if each.core is None else None}


SCREEN = Screen(
    tab="memory",
    title="Memory",
    position=50,
    applies=lambda scene: scene.stage.kind == "program" and scene.has_program,
    view=view,
    follows=("core", "layer", "pc", "round", "window", Key("memory", of_stage=True), Key("addresses", of_stage=True)),
    scripted=("window", "addresses"),
    held=_held,
)
