"""What the tables of layers and crossbars say, in words: for the screens, the figures and the command alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.layers.costs import WORK
from pimviz.analysis.layers.crossbars import shape_of
from pimviz.support.units import format_ns, format_pj, percent, plural

HARDLY_READ = 0.25
"""A copy is hardly read if it has at most this share of the reads of its matrix's most read copy."""


def fine_percent(share: float) -> str:
    """As `percent`, but with two digits of a small share: a crossbar is often busy for only a few thousandths."""
    return (
        f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%" if share < 0.1 else percent(share)
    )


def layers_headline(layers: pd.DataFrame, measure: str = "critical_ns") -> str:
    """Which layer has the most of a measure. For the critical path, also what it does there."""
    values = layers[measure].astype(float)
    if not values.sum() > 0:
        said = {"critical_ns": "times", "energy_pj": "dynamic energy"}.get(measure, measure)
        return f"{plural(len(layers), 'layer')}, with no {said}{' known' * bool(values.isna().all())}"
    top = layers.iloc[int(values.argmax())]
    name, share = top["layer"], percent(top[measure] / values.sum())
    if measure == "energy_pj":
        return f"{name} spends {share} of the dynamic energy, {format_pj(top[measure])}"
    if measure != "critical_ns":
        return f"{name} has {share} of the {measure}, {top[measure]:,} of {int(values.sum()):,}"
    if layers.attrs.get("run") == "stuck":
        return f"The run hangs. Until then, {name} holds {share} of the critical path"
    work = max(WORK, key=lambda kind: top[f"critical_{kind}_ns"])
    how = "mostly" if top[f"critical_{work}_ns"] > top[measure] / 2 else "above all"
    return f"{name} holds {share} of the critical path, {how} in {WORK[work]}"


def savings_headline(savings: pd.DataFrame) -> str:
    """Of the frame that `what_if` gives by layer."""
    if not (savings["saved_ns"] > 0).any():
        return "No layer alone shortens the run by being faster"
    best = savings.iloc[int(savings["saved_ns"].argmax())]
    saved = f"{format_ns(best['saved_ns'])}, {percent(best['saved_share'])} of the run"
    return f"A faster {best['layer']} saves the most: {saved}"


def layer_reason(layers: pd.DataFrame, name: str) -> str:
    """What a layer does on the critical path, and where."""
    layer = layers[layers["layer"] == name].iloc[0]
    if pd.isna(layer["critical_ns"]):
        return "Its time is not known."
    if not layer["critical_ns"]:
        return "It is not on the critical path." if layer["instructions"] else "It has no instruction in this program."
    spent = sorted(((layer[f"critical_{kind}_ns"], text) for kind, text in WORK.items()), reverse=True)
    parts = [
        f"{percent(ns / layer['critical_ns'])} {text}" for ns, text in spent[:3] if ns >= layer["critical_ns"] / 20
    ]
    where = "" if pd.isna(layer["critical_core"]) else f"; the largest part is on core {layer['critical_core']}"
    times = f"{format_ns(layer['critical_ns'])} of the run's {format_ns(layers['critical_ns'].sum())}"
    return f"{name} takes {times}: {', '.join(parts)}{where}."


class Waste(NamedTuple):
    """Of a chip's `crossbars`, those that are `idle`; the shares of the other ones' cells that are `padding`, and that
    hold a grouped Conv's `zeros`; and the `copies` that are hardly read, with the crossbars that `hold_them`.

    A share that is not known is NaN.
    """

    crossbars: int
    idle: int
    padding: float
    zeros: float
    copies: int
    hold_them: int


def hardly_read(crossbars: pd.DataFrame) -> pd.Series:
    """Whether each crossbar belongs to a copy that is hardly read."""
    reads, matrix = crossbars["reads"].astype(float), crossbars["weight"]
    of_copy = reads.groupby([matrix, crossbars["copy"]], observed=True).transform("max")
    return of_copy <= HARDLY_READ * reads.groupby(matrix, observed=True).transform("max")


def waste(crossbars: pd.DataFrame) -> Waste:
    shape, rare = shape_of(crossbars), crossbars[hardly_read(crossbars)]
    total = max(shape.cores * shape.crossbars, len(crossbars))
    zeros = (crossbars["zeros"].astype(float) / (shape.rows * crossbars["room"])).mean(skipna=False)
    padding = 1 - crossbars["cells_filled"].mean(skipna=False)
    return Waste(
        total, total - len(crossbars), padding, zeros, len(rare.drop_duplicates(["weight", "copy"])), len(rare)
    )


def waste_text(crossbars: pd.DataFrame) -> str:
    """The kinds of waste that there are, in a sentence."""
    wasted, said = waste(crossbars), []
    if wasted.idle:
        said.append(f"{plural(wasted.idle, 'crossbar is', 'crossbars are')} idle")
    if wasted.padding > 0:
        zeros = f", and {percent(wasted.zeros)} a grouped Conv's zeros" if wasted.zeros > 0 else ""
        said.append(f"in those in use, {percent(wasted.padding)} of the cells are padding{zeros}")
    if wasted.copies:
        said.append(f"{plural(wasted.copies, 'copy is', 'copies are')} hardly read")
    text = "; ".join(said)
    return text and f"{text[0].upper()}{text[1:]}."


def crossbars_headline(crossbars: pd.DataFrame, layer: str | None = None) -> str:
    """How many are in use, by all layers or by one, with both utilisations."""
    total = waste(crossbars).crossbars
    own = crossbars if layer is None else crossbars[crossbars["layer"] == layer]
    if own.empty:
        return "No crossbar holds a weight" if layer is None else f"{layer} has no weights on crossbars"
    used = f"{len(own):,} of {plural(total, 'crossbar')} {'is' if len(own) == 1 else 'are'} in use"
    if layer is not None:
        used = f"{layer} has {plural(own['copy'].max() + 1, 'copy', 'copies')} on {plural(len(own), 'crossbar')}"
    shares = {"{} of cells filled": own["cells_filled"], "busy {} of the time": own["time_busy"]}
    known = [text.format(fine_percent(share.mean())) for text, share in shares.items() if share.notna().all()]
    return used + (f": {', '.join(known)}" if known else "")
