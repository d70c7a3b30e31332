"""The keys of the selection that all screens share, and the values that each may have."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np

from pimviz.analysis.generators.generator import parts_of
from pimviz.core.ir import core_ids, line_numbers
from pimviz.core.isa import code_of, layers_of
from pimviz.core.memory import HOST, unroll
from pimviz.core.trace import event_layers, events_of
from pimviz.explorer.scene import LOWERING, Scene
from pimviz.explorer.view import Key, Limit
from pimviz.support.errors import PimvizError

PLACE = ("stage", "program", "changes")
"""The keys that say which dump and which run every screen speaks of."""


def core_names(scene: Scene) -> dict[int, str]:
    """The cores of the stage's dump, and the host, with what the dump calls each."""
    if scene.stage.kind != "dump":
        return {}
    dump = scene.value(scene.dump)
    if scene.has_memrefs:
        with contextlib.suppress(PimvizError):
            unrolled = unroll(dump)
            return {core: unrolled.core_name(core) for core in (HOST, *map(int, unrolled.cores))}
    return {core: str(core) for core in (HOST, *core_ids(dump).values())}


def _cores(scene: Scene) -> Limit:
    names = core_names(scene)
    cores = sorted({*names, *(() if scene.is_lowered else _instructions(scene))})
    return Limit("There is no core {}", cores, names={core: name for core, name in names.items() if name != str(core)})


def _lines(scene: Scene) -> Limit:
    if scene.stage.kind == "dump":
        lines: Sequence[int] = line_numbers(scene.value(scene.dump))
    elif (generator := scene.session.workspace.generator) is not None:
        lines = parts_of(generator).lines
    else:
        return Limit("This stage has no lines", members=[])
    return Limit(f"There is no line {{}}: this stage has lines {lines[0]} to {lines[-1]}", span=(lines[0], lines[-1]))


def _steps(scene: Scene) -> Limit:
    if not scene.has_memrefs:
        return Limit("This stage has no steps", members=[])
    cores, counts = np.unique(unroll(scene.value(scene.dump)).steps.core, return_counts=True)
    return Limit("There is no step {}", counts=dict(zip(cores.tolist(), counts.tolist(), strict=True)))


def _instructions(scene: Scene) -> dict[int, int]:
    """How many instructions each core has."""
    if scene.has_program:
        program = scene.value(scene.program)
        return dict(zip(program.core_ids.tolist(), np.diff(code_of(program).starts).tolist(), strict=True))
    if not scene.has_run:
        return {}
    trace = scene.value(scene.trace)
    counts = (events_of(trace).groupby("core")["pc"].max() + 1).reindex(trace.cores["core"], fill_value=0)
    return dict(zip(counts.index.tolist(), counts.tolist(), strict=True))


def _pcs(scene: Scene) -> Limit:
    return Limit("There is no pc {}", counts=_instructions(scene))


def layer_names(scene: Scene) -> list[str]:
    """The layers that the stage's dump or the run's instructions name."""
    names = list(scene.value(scene.dump).ops["layer"].cat.categories) if scene.stage.kind == "dump" else []
    with contextlib.suppress(PimvizError):  # Stale notes, say. The screens that need the layers show that.
        if (model := scene.session.workspace.model) is not None:
            names = model.layers + names
        if scene.has_run and not scene.is_lowered:
            found = (
                layers_of(scene.value(scene.program)) if scene.has_program else event_layers(scene.value(scene.trace))
            )
            names += found.names if found else ()
    return list(dict.fromkeys(names))


def each_layer(scene: Scene) -> list[dict[str, str]]:
    """For `Screen.held`."""
    return [{"layer": name} for name in layer_names(scene)]


def _layers(scene: Scene) -> Limit:
    return Limit("There is no layer {}", members=layer_names(scene))


def _programs(scene: Scene) -> Limit:
    lowering = [LOWERING] if scene.can_lower else []
    others = [name for name, other in scene.session.others.items() if Scene(other, {}).has_run]
    return Limit("This stage has no run of {}", members=[*scene.session.programs, *others, *lowering])


COMMON_KEYS = [
    Key("program", "{}", limit=_programs),
    Key("changes", "{}"),
    Key("layer", "layer {}", limit=_layers),
    Key("core", "core {}", limit=_cores),
    Key("line", "line {}", of_stage=True, limit=_lines),
    Key("value", "{}", of_stage=True),
    Key("step", "step {}", of_stage=True, limit=_steps),
    Key("pc", "pc {}", of_stage=True, limit=_pcs),
    Key("window", "{}"),
]
