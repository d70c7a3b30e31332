"""Memories ranked by how full they get: a bar for each."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec

PAGE = 16
_ROW_PIXELS = 22
_TITLE_PIXELS = 40


class Rank(NamedTuple):
    """`share` is how much of its bar is filled. A click on it selects `picks`."""

    label: str
    amount: str
    share: float
    is_fault: bool
    hover: str
    picks: Sequence[Any]
    heading: str | None = None
    """Markup for a line of its own above the bar."""


def page_of(place: int | None, count: int) -> range:
    """The rows to draw: those on the page of the one that is marked, or else all."""
    return range(count) if place is None else range(first := place - place % PAGE, min(count, first + PAGE))


def ranking(headline: str, ranks: Sequence[Rank], marked: int | None, meta: Spec) -> Spec:
    rows = [row - 1 for row in itertools.accumulate(1 + 1.3 * bool(rank.heading) for rank in ranks)]
    heading = {"xref": "paper", "x": 0.5, "showarrow": False, "font": {"size": 12, "color": COLOURS["muted"]}}
    labels = [
        f"<b>{theme.text(rank.label)}</b>" if row == marked else theme.text(rank.label)
        for row, rank in enumerate(ranks)
    ]
    colours = ["fault" if rank.is_fault else "text" if row == marked else "muted" for row, rank in enumerate(ranks)]
    bar = {"type": "bar", "orientation": "h", "y": rows, "width": 0.4, "hoverinfo": "skip"}
    traces = [
        bar | {"x": [1] * len(rows), "marker": {"color": COLOURS["fill"]}},
        bar | {"x": [min(rank.share, 1) for rank in ranks], "marker": {"color": [COLOURS[name] for name in colours]}},
        bar
        | {"x": [1] * len(rows), "width": 1, "yaxis": "y2", "marker": {"color": theme.tint("paper", 0)}, "meta": meta}
        | {"customdata": [list(rank.picks) for rank in ranks], "hoverinfo": "text"}
        | {"hovertext": [theme.text(rank.hover).replace("\n", "<br>") for rank in ranks]},
    ]
    side = {"range": [rows[-1] + 0.5, -0.5], "tickvals": rows, "ticklabelstandoff": 4}
    side |= {"tickfont": {"size": 12, "color": COLOURS["text"]}}
    return theme.figure(
        headline,
        traces,
        height=round(_ROW_PIXELS * max(rows[-1] + 1, 3)) + (_TITLE_PIXELS if marked is None else 4),
        margin={"l": 0, "r": 0, "t": 2, "b": 2 + round(_ROW_PIXELS * max(2 - rows[-1], 0))},
        showlegend=False,
        annotations=[
            heading | {"y": y - 0.9, "text": rank.heading} for y, rank in zip(rows, ranks, strict=True) if rank.heading
        ],
        xaxis={"visible": False, "range": [0, 1]},
        yaxis=side | {"ticktext": labels},
        yaxis2=side | {"ticktext": [rank.amount for rank in ranks], "side": "right", "overlaying": "y"},
    )
