"""Layers: which layer costs most, and what should I fix first?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.layers.costs import NO_LAYER
from pimviz.analysis.layers.sentences import layer_reason, layers_headline, savings_headline
from pimviz.analysis.what_if import CAVEAT
from pimviz.core.ir import all_ops
from pimviz.core.isa import has_layers
from pimviz.core.trace import Trace, events_of
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Patch, Picture, Zoom
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.layers.inspector import advice_part, of_layer, of_network
from pimviz.explorer.screens.layers.network import compile_of, has_trace, origin, run_of, table_of
from pimviz.explorer.view import Amendment, Screen, Shortcut, View
from pimviz.plots import theme
from pimviz.plots.layers import MEASURES, layer_graph, layer_lanes, layer_ranking, layer_savings, marked
from pimviz.support.units import plural
from pimviz.workspace.workspace import contents_of, given_parts

_MEASURE = "layer_measure"
_SAVED = "saved_ns"
_RANKED, _GRAPH, _LANES = "layers ranked", "the network", "layers over time"
_TRIED_IN_A_REPORT = 6
_LEAST_WINDOW_NS = 10.0


def applies(scene: Scene) -> bool:
    if scene.stage.kind == "dump":
        return any(op.layer is not None for op in all_ops(scene.value(scene.dump)))
    if (files := compile_of(scene)) is not None:
        return files.notes is not None
    if not scene.has_run:
        return False
    is_saved = contents_of(scene.session.workspace).trace is not None
    if is_saved or not scene.has_program:
        return "layer" in events_of(scene.value(scene.trace))
    return "program" in given_parts(scene.session.workspace) and has_layers(scene.value(scene.program))


def table(scene: Scene) -> Expression[pd.DataFrame]:
    return table_of(scene, pimviz.layers)


def _advised_run(scene: Scene) -> Expression[Trace] | None:
    """The run, if it can be simulated again. A report does that for the source's own chip alone."""
    if (run := run_of(scene)) is None or not has_trace(scene) or (scene.get("changes") and not scene.live):
        return None
    trace = scene.value(run)
    return run if trace.program and trace.chip and trace.mode == "latency" and not len(trace.halted) else None


def _measures(scene: Scene) -> dict[str, str]:
    layers = scene.value(table(scene))
    known = [name for name in MEASURES if layers[name].notna().any()] or ["critical_ns"]
    return {name: MEASURES[name].title for name in known} | ({_SAVED: "time saved"} if _advised_run(scene) else {})


def _savings(scene: Scene) -> Expression[pd.DataFrame]:
    return call(pimviz.what_if, _advised_run(scene), top=None if scene.live else _TRIED_IN_A_REPORT).named("savings")


def _figures(scene: Scene, measure: str) -> dict[str, Expression[Any]]:
    layer = scene.get("layer") if scene.live else literal(scene.get("layer")).named("layer")
    if measure == _SAVED:
        ranked, measure = call(layer_savings, _savings(scene), layer=layer), "critical_ns"
    else:
        ranked = call(layer_ranking, table(scene), measure=measure, layer=layer)
    figures = {_RANKED: ranked, _GRAPH: call(layer_graph, table(scene), measure=measure, layer=layer)}
    if has_trace(scene):
        figures[_LANES] = call(layer_lanes, run_of(scene), window=scene.window, layer=layer)
    return figures


def _inspector(scene: Scene, layer: str | None) -> Content:
    layers, advised = scene.value(table(scene)), advice_part(_advised_run(scene), layer, scene.live)
    return of_network(layers, advised) if layer is None else of_layer(layers, layer, advised)


def view(scene: Scene) -> View:
    layers, layer, measures = scene.value(table(scene)), scene.get("layer"), _measures(scene)
    if layer is not None and layer not in layers["layer"].tolist():
        return View(headline="", refused={"layer": f"This stage has no layer {layer}"})
    measure = next((name for name in measures if name == scene.get(_MEASURE)), next(iter(measures)))
    figures, cleared = _figures(scene, measure), {"layer": None}
    frame = _savings(scene) if measure == _SAVED else table(scene)
    tried = "each layer alone made twice as fast" if measure == _SAVED else None
    ranked = Picture(_RANKED, figures[_RANKED], "Layers ranked", tried, cleared=cleared)
    body: list[Content] = [
        parts.toolbar(parts.segments("Measure", _MEASURE, measures.items(), measure)),
        parts.columns(
            ranked, Picture(_GRAPH, figures[_GRAPH], "The network", cleared=cleared), shares=(5, 3), least_width=240
        ),
    ]
    if _LANES in figures:
        whole = (0.0, float(layers["critical_ns"].sum()) or 1.0)
        zooms = [Zoom("window", whole, _LEAST_WINDOW_NS, scale=theme.NS_PER_S, wheel=False)] if scene.live else []
        note = "how much of each is at work, on a scale of its own" + " · Alt + wheel zooms" * scene.live
        body.append(Picture(_LANES, figures[_LANES], "Layers over time", note, zooms, cleared=cleared))
    count, shown = (layers["layer"] != NO_LAYER).sum(), len(scene.value(frame))
    extent = f"the {shown} with most critical work, of" if shown < count else "all"
    return View(
        headline=savings_headline(scene.value(frame)) if measure == _SAVED else layers_headline(layers, measure),
        detail=CAVEAT if measure == _SAVED and layer is None else _detail(layers, layer),
        body=body,
        inspector=_inspector(scene, layer),
        note=f"{origin(scene)} · {extent} {plural(count, 'layer')}",
        frame=frame,
        figure=figures[_RANKED],
        shortcuts=_shortcuts(layers, layer) if scene.live else (),
    )


def _shortcuts(layers: pd.DataFrame, layer: str | None) -> list[Shortcut]:
    names = [name for name in layers["layer"] if name != NO_LAYER]
    at = names.index(layer) if layer in names else None
    steps = {"n": ("next layer", 0 if at is None else at + 1), "p": ("previous layer", -1 if at is None else at - 1)}
    return [
        Shortcut(key, text, {"layer": names[to % len(names)]} if names else None) for key, (text, to) in steps.items()
    ]


def _detail(layers: pd.DataFrame, layer: str | None) -> str | None:
    if layer is None and not layers["critical_ns"].sum():
        return None
    return layer_reason(layers, layer or layers["layer"].iloc[int(layers["critical_ns"].argmax())])


def held(scene: Scene) -> Iterator[Patch | Amendment]:
    if not scene.is_held_in_full:
        return
    layers, measures = scene.value(table(scene)), list(_measures(scene))
    yield from ({_MEASURE: measure} for measure in measures)
    plain = {
        measure: {name: scene.value(figure) for name, figure in _figures(scene, measure or measures[0]).items()}
        for measure in [None, *measures]
    }
    names = [name for name in layers["layer"] if name != NO_LAYER]
    for layer in names:
        words = {"detail": _detail(layers, layer), "inspector": _inspector(scene, layer)}
        for measure, figures in plain.items():
            marks = {name: {"shapes": marked(figure, layer)} for name, figure in figures.items()}
            yield Amendment(
                selection={"layer": layer, _MEASURE: measure}, marks=marks, arguments={"layer": layer}, **words
            )


SCREEN = Screen(
    tab="layers",
    title="Layers",
    position=10,
    applies=applies,
    view=view,
    follows=("layer", "window", _MEASURE),
    held=held,
)
