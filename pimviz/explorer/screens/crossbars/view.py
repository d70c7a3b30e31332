"""Crossbars: where are my weights, and are the crossbars well used?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.layers.crossbars import shape_of
from pimviz.analysis.layers.sentences import (
    HARDLY_READ,
    crossbars_headline,
    fine_percent,
    hardly_read,
    waste,
    waste_text,
)
from pimviz.core.dialects import table as dialect_table
from pimviz.core.ir import all_ops
from pimviz.explorer import parts
from pimviz.explorer.expression import call, literal
from pimviz.explorer.keys import layer_names
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, go
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.layers.network import can_lower, compile_of, origin, table_of
from pimviz.explorer.view import Amendment, Screen, View
from pimviz.plots.crossbar_grid import grid_of
from pimviz.plots.crossbars import DIMMED, MEASURES, chosen_weight, crossbar_map, layer_tiles, matrix_headline
from pimviz.support.units import percent, plural

_MEASURE = "crossbar_measure"
_AXES = {"chip_x": "x", "chip_y": "y"}
_MAP = "the chip's crossbars"


def applies(scene: Scene) -> bool:
    if scene.stage.kind != "dump":
        return (files := compile_of(scene)) is not None and bool(files.notes or files.mapping)
    if not can_lower(scene):
        return False
    reading = {name for name, row in dialect_table().items() if row.unit == "crossbar"}
    return any(op.name in reading for op in all_ops(scene.value(scene.dump)))


def _span(value: object) -> tuple[float, float] | None:
    match value:
        case [int() | float() as first, int() | float() as last] if -math.inf < first < last < math.inf:
            return first, last
    return None


def _measures(crossbars: pd.DataFrame) -> list[str]:
    return [name for name in MEASURES if name == "cells_filled" or crossbars[name].notna().any()]


def view(scene: Scene) -> View:
    table = table_of(scene, pimviz.crossbars)
    crossbars, layer, core = scene.value(table), scene.get("layer"), scene.get("core")
    shape, measures = shape_of(crossbars), _measures(crossbars)
    measure = scene.get(_MEASURE) if scene.get(_MEASURE) in measures else measures[0]
    if core is not None and not 0 <= core < shape.cores:
        return View(
            headline="", refused={"core": "The host has no crossbars" if core < 0 else f"There is no core {core}"}
        )
    # A report holds the map once for all layers, and the script dims the others.
    chosen = {"layer": layer if scene.live else None, "core": core} | {
        axis: _span(scene.get(key)) for key, axis in _AXES.items()
    }
    named = {name: value if scene.live else literal(value).named(name) for name, value in chosen.items()}
    figure = call(crossbar_map, table, measure=measure, **named)
    size = grid_of(shape).size
    zooms = [
        Zoom(key, (0.0, end), 1.2 * end / min(size), axis) for (key, axis), end in zip(_AXES.items(), size, strict=True)
    ]
    meaning = {
        "cells_filled": "each crossbar is filled as far as its cells hold weights",
        "time_busy": "each crossbar is shaded by the share of the run in which it is read",
    }
    choices = parts.segments("Utilisation", _MEASURE, [(name, MEASURES[name]) for name in measures], measure)
    body: list[Content] = [
        parts.toolbar(choices, parts.muted(meaning[measure])),
        Picture(_MAP, figure, zooms=zooms, cleared={"layer": None, "core": None}),
    ]
    if (weight := chosen_weight(crossbars, layer)) is not None:
        body.append(
            Picture("a layer's matrix", call(layer_tiles, table, layer=layer), matrix_headline(crossbars, weight))
        )
    placed = "Placed by the compiler" if compile_of(scene) else "Placed by pimviz"
    counted = f"{plural(len(crossbars), 'crossbar')} of {shape.rows} × {shape.columns}"
    unplaced = (crossbars["core"] < 0).sum()
    shown = f"{unplaced:,} that are never read are on no known core" if unplaced else "none left out"
    return View(
        headline=crossbars_headline(crossbars, layer),
        detail=waste_text(crossbars) if layer is None else None,
        body=body,
        inspector=_of_core(crossbars, core) if core is not None else _of_chip(crossbars, layer),
        note=f"{placed} · {origin(scene)} · {counted}, {shown}",
        frame=table,
        figure=figure,
        data={"map": _MAP, "size": size, "tallest": grid_of(shape).pixels, "dimmed": DIMMED},
    )


def _shares(shares: Iterable[float]) -> list[str]:
    return ["?" if math.isnan(share) else fine_percent(share) for share in shares]


def _of_chip(crossbars: pd.DataFrame, layer: str | None) -> Content:
    own = crossbars if layer is None else crossbars[crossbars["layer"] == layer]
    wasted, by = waste(own), "layer" if crossbars["layer"].notna().any() else "weight"
    facts: list[tuple[Content, Content] | None] = [
        ("idle crossbars", f"{wasted.idle:,} of {wasted.crossbars:,}") if layer is None else None,
        ("cells that are padding", "not known" if math.isnan(wasted.padding) else percent(wasted.padding)),
        ("cells with a grouped Conv's zeros", percent(wasted.zeros)) if wasted.zeros > 0 else None,
        (
            "copies hardly read",
            f"{wasted.copies:,}, on {plural(wasted.hold_them, 'crossbar')}" if wasted.copies else "none",
        )
        if own["reads"].notna().all()
        else None,
    ]
    rule = f"Hardly read is at most {percent(HARDLY_READ)} as often as the layer's most read copy."
    shares = crossbars[list(MEASURES)].to_numpy(float)
    rows = [
        parts.row(
            str(name),
            f"{len(part):,}",
            *_shares(shares[part].mean(axis=0)),
            click=go(layer=name) if by == "layer" else None,
            selected=name == layer,
        )
        for name, part in crossbars.groupby(by, observed=True).indices.items()
    ]
    return [
        len(own) > 0 and parts.section("What is wasted", parts.facts(facts), wasted.copies > 0 and parts.muted(rule)),
        parts.section(f"By {by}", parts.table([by, "crossbars>", "filled>", "busy>"], rows, limit=40)),
        layer is not None and parts.show_in("layers", "timeline", "source", layer=layer),
    ]


def _of_core(crossbars: pd.DataFrame, core: int) -> Content:
    own = crossbars[crossbars["core"] == core]
    tiles: list[Any] = list(own.itertuples())
    rows = [
        parts.row(
            tile.crossbar,
            [tile.weight, parts.muted(f" copy {tile.copy}", " · hardly read" * bool(is_rare))],
            *_shares((tile.cells_filled, tile.time_busy)),
            click=None if pd.isna(tile.layer) else go(layer=tile.layer),
        )
        for tile, is_rare in zip(tiles, hardly_read(crossbars)[own.index], strict=True)
    ]
    used = f" {len(own):,} of {plural(shape_of(crossbars).crossbars, 'crossbar')} in use"
    listed = bool(rows) and parts.table(["#>", "holds", "filled>", "busy>"], rows, limit=32)
    return [
        parts.section([f"Core {core}", parts.muted(used)], listed),
        parts.show_in("timeline", "memory", "source", core=core),
    ]


def held(scene: Scene) -> Iterator[Patch | Amendment]:
    if not scene.is_held_in_full:
        return
    crossbars = scene.value(table_of(scene, pimviz.crossbars))
    for measure in [None, *_measures(crossbars)]:
        yield from ({_MEASURE: measure, "layer": layer} for layer in [None, *layer_names(scene)])
    grid = grid_of(shape_of(crossbars))
    for core in range(shape_of(crossbars).cores):
        marks = {_MAP: {"shapes": [grid.outline(core)]}}
        yield Amendment(
            selection={"core": core}, inspector=_of_core(crossbars, core), marks=marks, arguments={"core": core}
        )


SCREEN = Screen(
    tab="crossbars",
    title="Crossbars",
    position=20,
    applies=applies,
    view=view,
    follows=("layer", "core", _MEASURE, *_AXES),
    scripted=tuple(_AXES),
    held=held,
)
