"""Source, for a dump: what does this line define and use? Its script lists the lines, and words what is picked."""

from __future__ import annotations

from pimviz.explorer.expression import call
from pimviz.explorer.keys import each_layer
from pimviz.explorer.parts import picker, slot, spacer, toolbar
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.source.data import aliases, costs, dump_data
from pimviz.explorer.view import Screen, View
from pimviz.support.units import plural

_MARGINS = {"busy_ns": "busy time", "wait_ns": "waiting time", "critical_ns": "critical path", "energy_pj": "energy"}


def view(scene: Scene) -> View:
    dump, data, layer = scene.value(scene.dump), dump_data(scene), scene.get("layer")
    is_analysed = data.findings is not None
    by_line = costs(scene) if is_analysed else None
    margin = scene.get("margin") if scene.get("margin") in _MARGINS else "busy_ns"
    chip = scene.value(scene.chip) if by_line else None
    notes = [
        f"Read from {dump.path.name if dump.path else 'text'}",
        f"all {plural(data.lines[1] - data.lines[0] + 1, 'line')}, without constants' data",
        dump.skipped_lines and f"{len(dump.skipped_lines):,} skipped as other output",
        by_line and f"times estimated from pimviz's own lowering{'' if chip else ', on a default chip'}",
        not is_analysed and "this report has no findings or aliases for this stage",
    ]
    choice = by_line and picker("Margin, by pimviz's lowering", "margin", _MARGINS.items(), margin)
    ops = scene.dump.attribute("ops")
    is_absent = layer is not None and layer not in dump.ops["layer"].cat.categories
    return View(
        headline="",
        body=[toolbar(slot("find"), slot("key"), spacer(), choice), slot("listing")],
        note=" · ".join(note for note in notes if isinstance(note, str)),
        frame=ops if layer is None else ops.method("query", f"layer == {layer!r}"),
        refused={"layer": f"No op of this stage is of layer {layer}"} if is_absent else {},
        data={
            "dump": data,
            "aliases": call(aliases, scene.dump) if is_analysed and scene.has_memrefs else None,
            "costs": by_line,
            "margin": margin,
        },
    )


def _held(scene: Scene) -> list[dict[str, str | None]]:
    if not scene.is_held_in_full:
        return []
    margins = [None, *_MARGINS] if costs(scene) else [None]
    return [{"margin": margin, **layer} for margin in margins for layer in [{}, *each_layer(scene)]]


SCREEN = Screen(
    tab="source",
    title="Source",
    position=30,
    applies=lambda scene: scene.stage.kind == "dump",
    view=view,
    follows=("line", "value", "core", "layer", "margin"),
    scripted=("line", "value", "core"),
    held=_held,
)
