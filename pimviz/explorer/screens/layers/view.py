"""Layers: which layer costs most, and what should I fix first?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.layers.costs import NO_LAYER, WORK
from pimviz.analysis.layers.sentences import layer_reason, layers_headline
from pimviz.core.ir import all_ops
from pimviz.core.isa import has_layers
from pimviz.core.trace import events_of
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, go
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.layers.network import compile_of, has_trace, origin, run_of, table_of
from pimviz.explorer.view import Amendment, Screen, Shortcut, View
from pimviz.plots import theme
from pimviz.plots.layers import MEASURES, WORK_COLOURS, layer_graph, layer_lanes, layer_ranking, marked
from pimviz.support.units import format_ns, format_pj, percent, plural
from pimviz.workspace.workspace import contents_of, given_parts

_MEASURE = "layer_measure"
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


def _measures(layers: pd.DataFrame) -> list[str]:
    return [name for name in MEASURES if layers[name].notna().any()] or ["critical_ns"]


def _pictures(scene: Scene, measure: str) -> dict[str, Expression[Any]]:
    layer, run = scene.get("layer"), run_of(scene)
    named = layer if scene.live else literal(layer).named("layer")
    pictures = {
        "layers ranked": call(layer_ranking, table(scene), measure=measure, layer=named),
        "the network": call(layer_graph, table(scene), measure=measure, layer=named),
    }
    if run is not None and has_trace(scene):
        pictures["layers over time"] = call(layer_lanes, run, window=scene.window, layer=named)
    return pictures


def view(scene: Scene) -> View:
    layers, layer = scene.value(table(scene)), scene.get("layer")
    measures = _measures(layers)
    measure = scene.get(_MEASURE) if scene.get(_MEASURE) in measures else measures[0]
    is_listed = layer in set(layers["layer"])
    figures, cleared = _pictures(scene, measure), {"layer": None}
    pictures = {name: Picture(name, figure, name.capitalize(), cleared=cleared) for name, figure in figures.items()}
    body: list[Content] = [
        parts.toolbar(
            parts.segments("Measure", _MEASURE, [(name, MEASURES[name].title) for name in measures], measure)
        ),
        parts.columns(pictures["layers ranked"], pictures["the network"], shares=(5, 3), least_width=240),
    ]
    if lanes := figures.get("layers over time"):
        whole = (0.0, float(layers["critical_ns"].sum()) or 1.0)
        zooms = [Zoom("window", whole, _LEAST_WINDOW_NS, scale=theme.NS_PER_S, wheel=False)] if scene.live else []
        note = (
            "as high as how much of the layer is at work, each on its own scale" + " · Alt + wheel zooms" * scene.live
        )
        body.append(Picture("layers over time", lanes, "Layers over time", note, zooms, cleared=cleared))
    return View(
        headline=layers_headline(layers, measure),
        detail=_detail(layers, layer if is_listed else None),
        body=body,
        inspector=_inspector(layers, layer) if is_listed else _summary(scene, layers),
        note=f"{origin(scene)} · all {plural((layers['layer'] != NO_LAYER).sum(), 'layer')} · energy is dynamic energy",
        frame=table(scene),
        figure=figures["layers ranked"],
        refused={} if layer is None or is_listed else {"layer": f"This stage has no layer {layer}"},
        shortcuts=_shortcuts(layers, layer if is_listed else None) if scene.live else (),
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
    return layer_reason(layers, layer or layers["layer"][layers["critical_ns"].idxmax()])


def _work(spent: Any) -> Content:
    """Critical time by the kind of work, of one layer or summed over all."""
    kinds = sorted(WORK, key=lambda kind: -spent[f"critical_{kind}_ns"])
    rows = [
        (
            [parts.swatch(WORK_COLOURS[kind]), " ", WORK[kind]],
            percent(spent[f"critical_{kind}_ns"] / spent["critical_ns"]),
        )
        for kind in kinds
        if spent[f"critical_{kind}_ns"] > 0
    ]
    return bool(rows) and parts.section("On the critical path", parts.facts(rows))


def _summary(scene: Scene, layers: pd.DataFrame) -> Content:
    totals = layers.filter(like="critical_").sum()
    return [
        _work(totals),
        parts.paragraph(parts.muted("Click a layer for its figures, and to follow it on other screens.")),
    ]


def _inspector(layers: pd.DataFrame, name: str) -> Content:
    layer, providers = layers[layers["layer"] == name].iloc[0], layers.attrs["providers"]

    def links(names: list[str]) -> Content:
        return [part for other in names for part in (", ", parts.link(other, go(layer=other)))][1:]

    readers = [other for other, read in providers.items() if name in read]
    counts = ("instructions", "cores", "copies", "crossbars", "reads", "operations")
    times = {"first starts": "start_ns", "last ends": "end_ns", "critical time": "critical_ns"}
    facts: list[tuple[Content, Content] | None] = [
        *((label, format_ns(layer[column])) for label, column in times.items() if pd.notna(layer[column])),
        ("dynamic energy", format_pj(layer["energy_pj"])) if pd.notna(layer["energy_pj"]) else None,
        *((label, f"{layer[label]:,}") for label in counts if pd.notna(layer[label])),
        ("reads from", links(providers[name])) if providers.get(name) else None,
        ("is read by", links(readers)) if readers else None,
    ]
    return [
        parts.section([name, pd.notna(layer["op"]) and parts.muted(f" {layer['op']}")], parts.facts(facts)),
        _work(layer),
        parts.show_in("crossbars", "timeline", "traffic", "memory", "source", "values", layer=name),
    ]


def held(scene: Scene) -> Iterator[Patch | Amendment]:
    if not scene.is_held_in_full:
        return
    layers = scene.value(table(scene))
    measures = _measures(layers)
    yield from ({_MEASURE: measure} for measure in measures)
    for measure in [None, *measures]:
        plain = {name: scene.value(figure) for name, figure in _pictures(scene, measure or measures[0]).items()}
        for layer in layers["layer"][layers["layer"] != NO_LAYER]:
            marks = {name: {"shapes": marked(figure, layer)} for name, figure in plain.items()}
            inspector, detail = _inspector(layers, layer), _detail(layers, layer)
            yield Amendment(
                selection={"layer": layer, _MEASURE: measure},
                detail=detail,
                inspector=inspector,
                marks=marks,
                arguments={"layer": layer},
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
