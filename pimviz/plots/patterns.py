"""A description and a candidate, side by side."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pimviz.analysis.matching import MatchResult
from pimviz.analysis.matching.excerpts import Excerpt, excerpts
from pimviz.analysis.matching.instructions import instruction_of
from pimviz.analysis.matching.intrinsics import Match, Mismatch
from pimviz.core.ir import op_at
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, expect

_NAME = re.compile(r"(%[\w$.#-]+)")
_SPACE = "\u00a0"
_ROW = 19
_LETTERS = 118
"""In both texts together: about 860 pixels. Each side is cut off at its edge where there are fewer."""
_GUTTER = 0.05
_MOST_ROWS = 3


@dataclass(frozen=True)
class _Row:
    """One row of a text on show: a `part` of the `whole` text of a `line`."""

    line: int
    whole: str
    part: str
    is_first: bool


def nest_headline(result: MatchResult, outcome: Match | Mismatch) -> str:
    if isinstance(outcome, Match):
        return f"The nest at line {outcome.root:,} can become one {instruction_of(result.name)}"
    if outcome.root is None:
        return f"No match: {outcome.message}"
    return f"The nest at line {outcome.root:,} cannot become {instruction_of(result.name)}{' yet' * bool(outcome.fix)}"


def outcome_at(result: MatchResult, line: int) -> Match | Mismatch:
    """The attempt on the nest that starts at this line."""
    outcomes: list[Match | Mismatch] = [*result.matches, *result.attempts]
    for outcome in outcomes:
        if outcome.root == line:
            return outcome
    raise PimvizError(f"no nest that is as deep as {result.name} starts here", result.candidate.path, line)


def _wrapped(text: str, room: int) -> list[str]:
    """Rows of at most `room` letters, broken at spaces. What does not fit in three rows is cut."""
    indent, rows = " " * min(len(text) - len(text.lstrip()) + 4, room // 2), list[str]()
    while len(text) > room and len(rows) < _MOST_ROWS - 1 and (cut := text.rfind(" ", 0, room + 1)) > len(indent):
        rows.append(text[:cut])
        text = indent + text[cut + 1 :]
    return [*rows, text if len(text) <= room else text[: room - 1] + "…"]


def _text_traces(title: str, rows: Sequence[_Row], side: Excerpt, shades: Mapping[str, str], axis: str) -> list[Spec]:
    """A trace for each colour, each with spaces where the others have their letters."""
    digits = len(str(rows[-1].line)) if rows else 0
    layers: dict[str, list[str]] = {name: [] for name in ("text", "muted", "fault", "crossbar", "memory")}
    for row in rows:
        number = (f" {row.line if row.is_first else '':>{digits}}  ", "fault" if row.line == side.marked else "muted")
        words = [number, *((word, shades.get(word, "text")) for word in _NAME.split(row.part.expandtabs(2)))]
        for name, texts in layers.items():
            form = "<b>{}</b>" if name in ("crossbar", "memory") else "{}"
            own = [form.format(theme.text(word)) if shade == name else " " * len(word) for word, shade in words]
            texts.append("".join(own).rstrip().replace(" ", _SPACE) or _SPACE)  # plotly never redraws an empty text.
    place = {"type": "scatter", "mode": "text", "xaxis": axis, "x": [0.008] * len(rows), "y": list(range(len(rows)))}
    common = place | {"textposition": "middle right", "hoverinfo": "skip", "showlegend": False}
    return [
        common | {"name": title if name == "text" else f"{title}: {name}", "text": texts, "textfont": _font(name)}
        for name, texts in layers.items()
        if name == "text" or set(texts) - {_SPACE}
    ]


def _font(colour: str) -> Spec:
    return {"family": theme.MONOSPACE, "size": 11, "color": COLOURS[colour]}


def _links(name: str, ends: Sequence[tuple[int, int]], colour: str, width: float) -> Spec:
    along = np.linspace(0, 1, 13)
    y = [[*(a + (b - a) * along**2 * (3 - 2 * along)), np.nan] for a, b in ends]
    points = {"x": np.tile([*along, np.nan], len(ends)), "y": np.ravel(y), "xaxis": "x3", "hoverinfo": "skip"}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "line": {"color": COLOURS[colour], "width": width},
        **points,
    }


def paired_names(outcome: Match | Mismatch) -> list[tuple[str, str, str]]:
    """The description's name, the candidate's, and their colour."""
    variables = [(ours, theirs, "crossbar") for ours, theirs in outcome.variables.items()]
    return variables + [(ours, theirs.name, "memory") for ours, theirs in outcome.buffers.items()]


def _row_bars(result: MatchResult, outcome: Match | Mismatch, rows: Sequence[_Row], side: int) -> Spec:
    """What a pointer meets: a row's whole text and its pairs. A click selects the candidate's line."""
    loop = op_at(result.candidate, outcome.root) if outcome.root else None
    inside, partner = range(loop.line, loop.end_line + 1) if loop else range(0), dict(outcome.lines)
    lines = [row.line if side else partner.get(row.line) for row in rows]
    hover = []
    for row in rows:
        names = set(_NAME.findall(row.whole))
        pairs = [f"{pair[0]} → {pair[1]}" for pair in paired_names(outcome) if pair[side] in names]
        hover.append(
            "<br>".join(map(theme.text, [*_wrapped(row.whole.strip(), 90), *[",  ".join(pairs)] * bool(pairs)]))
        )
    at = np.arange(len(rows))
    bars = theme.boxes(0, 1, at - 0.5, at + 0.5, theme.tint("band", 0), hover)
    return bars | {
        "customdata": [line if line in inside else None for line in lines],
        "meta": theme.selects("line", value=None),
    }


@theme.picture
def intrinsic_match(result: MatchResult, attempt: Match | Mismatch | None = None, *, nest: int | None = None) -> Spec:
    """Both texts, with paired ops linked, paired names coloured and the first difference marked.

    `attempt` is one of the result's `matches` or `attempts`, and `nest` the line at which one starts. By default it is
    the first match, or else the `mismatch`.
    """
    expect(result, MatchResult, "a result of pimviz.match_intrinsic")
    outcome = attempt or (result.mismatch or result.matches[0] if nest is None else outcome_at(result, nest))
    sides = excerpts(result.description, result.candidate, outcome)
    margins = [len(str(side.lines[-1][0])) + 4 if side.lines else 0 for side in sides]
    wanted = [
        margin + max([30, *(len(text) for _, text in side.lines)]) for side, margin in zip(sides, margins, strict=True)
    ]
    left = min(wanted[0], max(int(_LETTERS * 0.44), _LETTERS - wanted[1]))
    split = (1 - _GUTTER) * left / _LETTERS
    traces, shapes, notes, row_of = list[Spec](), list[Spec](), [], []
    for number, (side, room) in enumerate(zip(sides, (left - margins[0], _LETTERS - left - margins[1]), strict=True)):
        rows = [
            _Row(line, text, part, not at) for line, text in side.lines for at, part in enumerate(_wrapped(text, room))
        ]
        row_of.append({row.line: at for at, row in enumerate(rows) if row.is_first})
        axis, title = ("x", "x2")[number], ("description", "candidate")[number]
        marked = np.flatnonzero([row.line == side.marked for row in rows])
        band = {"type": "rect", "layer": "below", "line": {"width": 0}, "xref": axis, "x0": 0, "x1": 1}
        shapes.append(band | {"y0": -0.5, "y1": len(rows) - 0.5, "fillcolor": COLOURS["band"]})
        if len(marked):
            low, high = float(marked[0] - 0.5), float(marked[-1] + 0.5)
            shapes.append(band | {"y0": low, "y1": high, "fillcolor": COLOURS["fault-pale"]})
            traces.append(theme.boxes(0, 0.012, low, high, theme.HATCH) | {"xaxis": axis})
        traces.append(_row_bars(result, outcome, rows, number) | {"xaxis": axis, "name": f"{title}: rows"})
        traces += _text_traces(title, rows, side, {pair[number]: pair[2] for pair in paired_names(outcome)}, axis)
        source = result.name if not number else result.candidate.path and result.candidate.path.name
        about = [*filter(None, [source]), *[f"{side.omitted:,} more lines not shown"] * bool(side.omitted)]
        label = " · ".join([f"<b>{title.capitalize()}</b>", *map(theme.text, about)])
        notes.append({"text": label, "xref": axis, "x": 0, "y": -1.1, "xanchor": "left", "showarrow": False})
    ours, theirs = row_of
    traces += [theme.legend_key("paired variable", "crossbar"), theme.legend_key("paired buffer", "memory")]
    traces.append(
        _links(
            "paired ops", [(ours[a], theirs[b]) for a, b in outcome.lines if a in ours and b in theirs], "waiting", 1.5
        )
    )
    if sides[0].marked in ours and sides[1].marked in theirs:
        traces.append(_links("first difference", [(ours[sides[0].marked], theirs[sides[1].marked])], "fault", 2))
    height = max(shape["y1"] for shape in shapes) + 1.8
    domains = {"xaxis": [0, split], "xaxis3": [split, split + _GUTTER], "xaxis2": [split + _GUTTER, 1]}
    return theme.figure(
        nest_headline(result, outcome),
        traces,
        height=round(_ROW * height) + 32,
        margin={"l": 0, "r": 0, "t": 2, "b": 30},
        showlegend=True,
        legend={"y": 0, "yanchor": "top"},
        yaxis={"range": [height - 1.8, -1.8], "visible": False},
        shapes=shapes,
        annotations=notes,
        **{name: {"domain": domain, "range": [0, 1], "visible": False} for name, domain in domains.items()},
    )
