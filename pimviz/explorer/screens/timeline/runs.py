"""What Timeline and Traffic share: which run they show, and where its figures come from."""

from __future__ import annotations

from collections.abc import Iterator

from pimviz.core.trace import Trace, event_layers
from pimviz.explorer.parts import Content, Patch, picker
from pimviz.explorer.scene import LOWERING, Scene
from pimviz.explorer.session import PROGRAM
from pimviz.support.errors import PimvizError
from pimviz.workspace.workspace import has_run

_IN_THE_FOOTER = {"one round": "one round, in latency mode", "`layout`": "the mesh is taken from the chip's layout"}
"""An assumption that has such words changes every figure, so the footer gives it too."""

LACKS = {"layer": "This run has no layer {}", "core": "This run has no core {}"}
"""Why a layer or a core is refused that the stage has, but its run has not."""


def run_of(scene: Scene) -> Trace:
    if scene.is_lowered and not scene.is_held_in_full:
        raise PimvizError("Of so many stages, a report simulates only the last and the one that it opens on")
    return scene.value(scene.trace)


def origin(scene: Scene) -> str:
    chip = scene.value(scene.trace).chip
    said = " ".join(chip.assumptions if chip else ())
    return " · ".join([scene.run_origin, *(text for words, text in _IN_THE_FOOTER.items() if words in said)])


def layer_names(scene: Scene) -> tuple[str, ...]:
    layers = event_layers(scene.value(scene.trace))
    return layers.names if layers else ()


def on_picking(scene: Scene) -> Patch:
    """What the pick of an instruction adds to the selection: it leads to the stage that lists it."""
    return {"step": None, "value": None} | ({"stage": PROGRAM} if scene.is_own_run else {})


def run_picker(scene: Scene) -> Content:
    """Where a workspace has a program and this dump can be lowered too, the choice between the two."""
    if scene.get("program") not in (None, LOWERING) or not any(other_runs(scene)):
        return None
    options = [(None, "the program"), (LOWERING, LOWERING)]
    return picker("Run", "program", options, scene.get("program"), pc=None, round=None, window=None)


def other_runs(scene: Scene) -> Iterator[Patch]:
    has_both = scene.stage.kind == "dump" and has_run(scene.session.workspace)
    if has_both and scene.is_held_in_full and scene.can_lower:
        yield {"stage": scene.stage.name, "program": LOWERING}
