"""Source, for a program: each core's instructions, with addresses resolved. Its script lists and words them."""

from __future__ import annotations

import numpy as np

from pimviz.core.isa import code_of, has_layers, layers_of
from pimviz.explorer.expression import call, literal
from pimviz.explorer.keys import each_layer
from pimviz.explorer.parts import code, muted, slot, spacer, toolbar
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.source.data import instruction_layers, program_data
from pimviz.explorer.view import Screen, View


def _first_core(scene: Scene) -> int:
    """The core with most of the selected layer's instructions; or else that of the first finding, or the first."""
    program = scene.value(scene.program)
    layers = layers_of(program) if scene.get("layer") else None
    if layers is not None and len(cores := code_of(program).row_cores()[layers.column() == scene.get("layer")]):
        return int(np.bincount(cores).argmax())
    named = scene.value(scene.findings).dropna(subset=["core", "pc"])["core"]
    return int(named.iloc[0] if len(named) else program.core_ids[np.argmax(np.diff(code_of(program).starts) > 0)])


def view(scene: Scene) -> View:
    program, layer, first = scene.value(scene.program), scene.get("layer"), _first_core(scene)
    instructions = scene.program.attribute("instructions").named("instructions")
    core = literal(scene.get("core", first)).named("core")
    frame = instructions.item(instructions.item("core").method("eq", core))
    key = muted(code("address+bytes"), " written ← read; ~ is an estimate")
    return View(
        headline="",
        body=[toolbar(slot("cores"), slot("find"), spacer(), key), slot("listing")],
        note=f"Read from {program.path.name if program.path else 'the program'}",
        frame=frame if layer is None else frame.method("query", f"layer == {layer!r}"),
        script_makes_frame=True,
        data={
            "program": program_data(scene),
            "layers": call(instruction_layers, scene.program) if has_layers(program) else None,
            "core": first,
            "columns": [] if scene.live else list(scene.value(instructions).columns),
        },
    )


SCREEN = Screen(
    tab="source",
    title="Source",
    position=30,
    applies=lambda scene: scene.stage.kind == "program" and scene.has_program,
    view=view,
    follows=("core", "pc", "layer"),
    scripted=("core", "pc"),
    held=each_layer,
)
