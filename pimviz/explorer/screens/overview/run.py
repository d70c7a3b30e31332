"""What Overview says of a run: its slowest layer, whether it is right, what to fix first, and its totals."""

from __future__ import annotations

import pandas as pd

import pimviz
from pimviz.analysis.layers.sentences import layers_headline
from pimviz.core.trace import Trace
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.layers import view as layers_view
from pimviz.explorer.screens.layers.inspector import advice_part
from pimviz.explorer.screens.overview.survey import Survey
from pimviz.support.errors import PimvizError


def network_section(scene: Scene, found: Survey) -> Content:
    """A report gives advice for the source's own run alone: each piece costs a simulation."""
    verdict, lines = found.values, []
    if verdict is not None and not verdict.is_fault:
        lines.append(ui.paragraph(f"{verdict.sentence}. ", ui.link("See the values", ui.go(tab="values"))))
    if found.trace is not None and layers_view.applies(scene):
        lines.append(ui.later(call(_slowest_layer, layers_view.table(scene)), "Reading the layers"))
    is_advised = found.trace is not None and (scene.live or not scene.get("changes"))
    return [
        lines and ui.section("The network", lines),
        is_advised and advice_part(scene.trace, None, scene.live),
    ]


def _slowest_layer(layers: pd.DataFrame) -> Content:
    return ui.paragraph(f"{layers_headline(layers)}. ", ui.link("See the layers", ui.go(tab="layers")))


def totals_section(scene: Scene, found: Survey) -> Content:
    if found.trace is None or len(found.trace.halted):
        return None
    return ui.later(call(_totals, scene.trace), "Adding up the totals")


def _totals(trace: Trace) -> Content:
    try:
        totals = pimviz.totals(trace).dropna()
    except PimvizError:  # The cards say that no inference finished.
        return None
    rows = [
        ui.row(ui.code(quantity), ui.muted(formula), f"{value:,.0f} {unit}" if value >= 1000 else f"{value:.4g} {unit}")
        for _, quantity, value, unit, formula in totals.itertuples(index=False)
    ]
    return ui.section(["Totals", ui.muted(" · for one inference")], ui.table(["quantity", "formula", "value>"], rows))
