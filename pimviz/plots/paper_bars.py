"""The bars of the figures for papers. Series differ in pattern as well as colour, so they are distinct in grey."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec

_PATTERNS = ("", "\\", ".", "|", "x", "-", "+")  # Not "/", which marks a fault.
_LABEL_LETTERS = 18
_LEGEND_ROW_PIXELS = 19
_LEGEND_ROW_LETTERS = 42
"""What fits in one row of a legend at a column's width."""


class Panel(NamedTuple):
    """`values` has a row for each label and a column for each series."""

    title: str
    values: pd.DataFrame
    suffix: str = ""
    most: float | None = None


def scaled(values: pd.DataFrame, units: Sequence[str], largest: float) -> tuple[pd.DataFrame, str]:
    """The values in the unit that suits the largest. Each of `units` is a thousand times the one before."""
    step = int(np.clip(np.log10(largest) // 3, 0, len(units) - 1)) if largest > 0 else 0
    return values / 1000**step, units[step]


def marker(position: int, colour: str | None = None) -> Spec:
    colour = colour or theme.layer_colour(position)
    pattern = {"shape": _PATTERNS[position % len(_PATTERNS)], "bgcolor": colour, "fgcolor": COLOURS["paper"]}
    return {
        "color": colour,
        "pattern": pattern | {"size": 5, "solidity": 0.25},
        "line": {"width": 0.5, "color": COLOURS["text"]},
    }


def legend_height(names: Iterable[object], columns: float = 1) -> int:
    """In a figure that is as wide as so many columns of a paper."""
    lengths = [len(str(name)) + 6 for name in names]
    in_a_row = max(1, int(columns * _LEGEND_ROW_LETTERS) // max(lengths, default=1))
    return _LEGEND_ROW_PIXELS * -(-len(lengths) // in_a_row) if len(lengths) > 1 else 0


def bars(headline: str, panels: Sequence[Panel], stacked: bool = False, colours: Sequence[str] = ()) -> Spec:
    """Horizontal bars, so that labels need no turning. Panels lie side by side, and share the labels and series."""
    labels, series = panels[0].values.index, panels[0].values.columns
    rows, traces, axes = list(range(len(labels))), [], {}
    for number, panel in enumerate(panels):
        axis = str(number + 1) if number else ""
        for position, name in enumerate(series):
            values = panel.values[name].to_numpy(float, na_value=0 if stacked else np.nan)
            texts = ["" if np.isnan(value) else f"{float(f'{value:.3g}'):,g}{panel.suffix}" for value in values]
            trace: Spec = {"type": "bar", "orientation": "h", "x": values, "y": rows, "xaxis": f"x{axis}"}
            trace |= {
                "name": theme.text(name),
                "legendgroup": str(position),
                "showlegend": not number and len(series) > 1,
            }
            trace |= {"marker": marker(position, colours[position] if colours else None), "hoverinfo": "text"}
            trace["hovertext"] = [
                theme.text(f"{label}, {name}: {value:,.6g}") for label, value in zip(labels, values, strict=True)
            ]
            traces.append(
                trace if stacked else trace | {"text": texts, "textposition": "outside", "constraintext": "none"}
            )
        ends = np.nan_to_num((panel.values.sum(axis=1) if stacked else panel.values).to_numpy(float))
        room = 1.02 if stacked else 1 + 0.22 * len(panels)  # for the figure at the end of a bar
        gap = 0.06 * (len(panels) > 1)
        axes[f"xaxis{axis}"] = {
            "domain": [
                (number + gap * bool(number)) / len(panels),
                (number + 1 - gap * (number + 1 < len(panels))) / len(panels),
            ],
            "range": [0, (panel.most or ends.max(initial=0) or 1) * room],
            "title": {"text": panel.title},
            "showgrid": True,
            "tickangle": 0,
            "anchor": "y",
            **({"tickvals": [0, panel.most / 2, panel.most]} if panel.most else {"nticks": 4 if gap else 7}),
        }
    wrapped = [textwrap.wrap(str(label), _LABEL_LETTERS) or [""] for label in labels]
    row_pixels = max(8 + (14 if stacked else 14 * len(series)), 6 + 14 * max(map(len, wrapped), default=1))
    names = ["<br>".join(map(theme.text, lines)) for lines in wrapped]
    return theme.figure(
        headline,
        traces,
        height=66 + legend_height(series) + row_pixels * len(rows),
        barmode="stack" if stacked else "group",
        bargap=0.25,
        legend={"traceorder": "normal"},
        yaxis={
            "range": [len(rows) - 0.5, -0.5],
            "tickvals": rows,
            "ticktext": names,
            "ticklabelstandoff": 4,
            "tickfont": {"color": COLOURS["text"]},
        },
        **axes,
    )
