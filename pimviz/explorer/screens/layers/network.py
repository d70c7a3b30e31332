"""What the Layers and Crossbars screens ask their questions of: PIMCOMP-NN's compile, or a lowered dump."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import pandas as pd

import pimviz
from pimviz.core.model import Files
from pimviz.core.trace import Trace
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.scene import Scene
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.workspace.workspace import contents_of


def compile_of(scene: Scene) -> Files | None:
    return None if scene.stage.kind == "dump" else contents_of(scene.session.workspace).compile


def can_lower(scene: Scene) -> bool:
    return scene.can_lower


def run_of(scene: Scene) -> Expression[Trace] | None:
    """On a dump's stage it is that dump's lowering, even beside a program, which would not know the layers."""
    if scene.stage.kind != "dump" or scene.is_lowered:
        trace = scene.trace if scene.has_run else None
    else:
        lowered = call(pimviz.lower, scene.dump, scene.chip)
        trace = call(pimviz.simulate, lowered, scene.chip).named("trace") if can_lower(scene) else None
    return trace


def table_of(scene: Scene, function: Callable[..., pd.DataFrame]) -> Expression[pd.DataFrame]:
    """`layers` or `crossbars` for the scene."""
    source, run = scene.owner.source, run_of(scene)
    if scene.stage.kind != "dump" and (run is None or scene.is_own_run):
        table = call(function, source)
    else:
        model = source.attribute("model") if function is pimviz.layers else None
        table = call(function, run if run is not None and has_trace(scene) else scene.dump, model=model)
    with warnings.catch_warnings():  # The screen says what is missing.
        warnings.simplefilter("ignore", PimvizWarning)
        scene.value(table := table.named(function.__name__))
    return table


def has_trace(scene: Scene) -> bool:
    """A dump may not lower, and still have layers to list."""
    try:
        return (run := run_of(scene)) is not None and scene.value(run) is not None
    except PimvizError:
        if scene.stage.kind != "dump":
            raise
        return False


def origin(scene: Scene) -> str:
    """For the footer."""
    if not has_trace(scene):
        files = compile_of(scene)
        return "Times need a dump that pimviz can lower" if files is None else f"No times: {files.lack('program')}"
    if (files := compile_of(scene)) is not None and files.notes is None:
        return f"No reads or times: {files.lack('notes')}"
    return "Estimated from pimviz's own lowering" if can_lower(scene) and not scene.is_lowered else scene.run_origin
