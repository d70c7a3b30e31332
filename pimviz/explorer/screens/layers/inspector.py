"""The inspector of the Layers screen: what to fix first, and one layer's figures."""

from __future__ import annotations

from typing import Any

import pandas as pd

from pimviz.analysis.layers.costs import WORK
from pimviz.analysis.what_if import CAVEAT, Advice, advice
from pimviz.core.trace import Trace
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.parts import Content, go
from pimviz.plots.layers import WORK_COLOURS
from pimviz.support.units import format_ns, format_pj, percent

_SPLIT = "By instruction, each with its time on local memory. The Timeline counts that time apart."


def _advice(found: list[Advice], layer: str | None) -> Content:
    pieces = [
        parts.paragraph(
            parts.prose(f"{each.sentence} "),
            layer is None and each.layer and parts.link(f"See {each.layer}", go(tab="layers", layer=each.layer)),
        )
        for each in found
        if layer in (None, each.layer)
    ]
    return pieces and parts.section("What to fix first", pieces, parts.paragraph(parts.muted(CAVEAT)))


def advice_part(run: Expression[Trace] | None, layer: str | None, live: bool) -> Content:
    """A layer's own advice costs more simulations, so a report gives only its part of the whole run's."""
    if run is None:
        return None
    found = call(advice, run, layer=layer if live else None)
    return parts.later(call(_advice, found, layer), "Working out what to fix first")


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
    return bool(rows) and parts.section(
        "On the critical path", parts.facts(rows), parts.box("pv-after", parts.muted(_SPLIT))
    )


def of_network(layers: pd.DataFrame, advised: Content) -> Content:
    totals = layers.filter(like="critical_").sum()
    return [
        advised,
        _work(totals),
        parts.paragraph(parts.muted("Click a layer for its figures, and to follow it on other screens.")),
    ]


def of_layer(layers: pd.DataFrame, name: str, advised: Content) -> Content:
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
        advised,
        parts.show_in("crossbars", "timeline", "traffic", "memory", "source", "values", layer=name),
    ]
