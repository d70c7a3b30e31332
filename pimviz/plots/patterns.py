"""A description and a candidate, side by side."""

from __future__ import annotations

import plotly.graph_objects as go

from pimviz.analysis.matching import MatchResult
from pimviz.analysis.matching.excerpts import excerpts
from pimviz.analysis.matching.intrinsics import Match, Mismatch
from pimviz.plots.theme import COLOURS, figure, text
from pimviz.support.errors import expect

_LEFT, _GAP, _RIGHT = 0.44, 0.52, 1.1
_CHARACTERS = 64


def intrinsic_match(result: MatchResult, attempt: Match | Mismatch | None = None) -> go.Figure:
    """Both texts, with paired ops linked and the first difference marked.

    `attempt` is one of the result's `matches` or `attempts`; by default the first match, or else the `mismatch`.
    """
    expect(result, MatchResult, "a result of pimviz.match_intrinsic")
    outcome = attempt or result.mismatch or result.matches[0]
    failed = isinstance(outcome, Mismatch)
    headline = f"No match: {outcome.message}" if isinstance(outcome, Mismatch) else f"Line {outcome.root} matches"
    sides = excerpts(result.description, result.candidate, outcome)
    rows = [{line: row for row, (line, _) in enumerate(side.lines)} for side in sides]
    height = max(map(len, rows))
    plot = figure(
        headline,
        height=190 + 20 * height,
        margin={"l": 20},
        xaxis={"range": [0, _RIGHT], "showline": False, "ticks": "", "showticklabels": False},
        yaxis={"range": [height, -2], "visible": False},
    )
    pairs = (f"{ours} → {theirs}" for ours, theirs in (outcome.variables | outcome.buffers).items())
    plot.update_xaxes(title={"text": text(",  ".join(pairs)), "font": {"size": 12}})

    def link(name: str, lines: list[tuple[int | None, int | None]], colour: str, width: int) -> None:
        ends = [(rows[0][a], rows[1][b], None) for a, b in lines if a in rows[0] and b in rows[1]]
        x, y = [_LEFT, _GAP, None] * len(ends), [row for end in ends for row in end]
        plot.add_scatter(
            x=x, y=y, name=name, mode="lines+markers", line={"color": colour, "width": width}, hoverinfo="skip"
        )

    link("paired ops", list(outcome.lines), COLOURS["waiting"], 1)
    if failed:
        link("first difference", [(sides[0].marked, sides[1].marked)], COLOURS["fault"], 3)
    for title, left, side in zip(("description", "candidate"), (0, _GAP + 0.01), sides, strict=True):
        omitted = f" ({side.omitted:,} more lines not shown)" if side.omitted else ""
        plot.add_annotation(x=left, y=-1.2, text=f"<b>{title}</b>{omitted}", xanchor="left", showarrow=False)
        shown = [
            f"{line:>4}  {code if len(code) <= _CHARACTERS else code[: _CHARACTERS - 1] + '…'}"
            for line, code in side.lines
        ]
        colours = [COLOURS["fault" if line == side.marked else "text"] for line, _ in side.lines]
        plot.add_scatter(
            x=[left] * len(shown),
            y=list(range(len(shown))),
            name=title,
            mode="text",
            text=[text(line).replace(" ", "\u00a0") for line in shown],
            textposition="middle right",
            textfont={"family": "monospace", "size": 11, "color": colours},
            hovertext=[text(code) for _, code in side.lines],
            hoverinfo="text",
            showlegend=False,
        )
    return plot
