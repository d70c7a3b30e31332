"""Where a pattern occurs: in which stages, and at which lines."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pimviz.analysis.matching.search import first_appearance
from pimviz.core.ir import Dump, line_numbers
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.units import plural

_MOST_NAMED = 12
_MOST_NUMBERED = 40
_COLUMNS = 450


def _checked(hits: pd.DataFrame, *columns: str) -> None:
    expect(hits, pd.DataFrame, "a frame of pimviz.find")
    if missing := [name for name in columns if name not in hits]:
        raise PimvizError(f"the frame has no column {quote(missing[0])}; give one of pimviz.find, of a workspace")


def stage_counts(hits: pd.DataFrame) -> dict[str, int]:
    """How many rows of `find` each stage of the workspace has, in order."""
    return {str(stage): count for stage, count in hits["stage"].value_counts(sort=False).items()}


def stage_marks(position: int, name: str, count: int, stages: int) -> dict[str, list[Spec]]:
    """What marks the stage at this position, which has `count` hits."""
    band = {
        "type": "rect",
        "layer": "below",
        "x0": position - 0.5,
        "x1": position + 0.5,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
    }
    band |= {"fillcolor": COLOURS["band"], "line": {"width": 1, "color": COLOURS["line"]}}
    bar = {"type": "bar", "x": [position], "y": [count], "width": 0.7, "marker": {"color": COLOURS["crossbar"]}}
    label = {"text": f"<b>{theme.text(name)}</b>", "x": position, "yref": "paper", "y": 0, "yanchor": "top"}
    label |= {"showarrow": False, "xanchor": "right" if position > stages / 2 else "left"}
    bar |= {"hoverinfo": "skip", "showlegend": False}
    return {"data": [bar], "shapes": [band], "annotations": [label] * (stages > _MOST_NAMED)}


@theme.picture
def hits_by_stage(hits: pd.DataFrame, *, stage: str | None = None) -> Spec:
    """A bar for each stage of a workspace or a pass log, as high as its rows of `find`. `stage` is marked."""
    _checked(hits, "stage")
    counts = stage_counts(hits)
    names, heights, at = list(counts), np.array(list(counts.values())), np.arange(len(counts))
    if stage is not None and stage not in counts:
        raise PimvizError(f"there is no stage {quote(stage)}")
    marks = {} if stage is None else stage_marks(names.index(stage), stage, counts[stage], len(names))
    top, room = 1.3 * max(1, heights.max(initial=0)), max(8, 110 // max(1, len(names)))
    bars = {
        "type": "bar",
        "x": at,
        "y": heights,
        "width": 0.7,
        "marker": {"color": COLOURS["pale"]},
        "hoverinfo": "skip",
    }
    if len(names) <= _MOST_NUMBERED:
        bars |= {"texttemplate": "%{y:,}", "textposition": "outside", "constraintext": "none", "cliponaxis": False}
    hover = [f"{theme.text(name)}<br>{plural(count, 'hit')}" for name, count in counts.items()]
    targets = {
        "type": "bar",
        "x": at,
        "y": np.full(len(at), top),
        "width": 1,
        "marker": {"color": theme.tint("paper", 0)},
    }
    targets |= {"hoverinfo": "text", "hovertext": hover, "customdata": names, "meta": theme.selects("stage")}
    labels = [theme.text(name if len(name) <= room else name[: room - 1] + "…") for name in names]
    ticks = (
        {"tickvals": at, "ticktext": labels} if len(names) <= _MOST_NAMED else {"showticklabels": False, "ticks": ""}
    )
    return theme.figure(
        first_appearance(counts),
        [bars, targets, *marks.get("data", [])],
        height=116,
        margin={"b": 22},
        showlegend=False,
        xaxis={"range": [-0.5, max(len(names), 6) - 0.5], "showline": True, **ticks},
        yaxis={
            "range": [0, top],
            "title": {"text": "hits"},
            "showticklabels": len(names) > _MOST_NUMBERED,
            "nticks": 3,
            "dtick": 1 if top < 3 else None,
        },
        shapes=marks.get("shapes", []),
        annotations=marks.get("annotations", []),
    )


def _span(lines: np.ndarray, dump: Dump) -> tuple[float, float]:
    """A stage that prints one function also has hits in the lines of earlier stages."""
    own = line_numbers(dump)
    return min(own[0], lines.min(initial=own[0])) - 0.5, max(own[-1], lines.max(initial=0)) + 0.5


def line_marks(line: int) -> dict[str, list[Spec]]:
    return {"shapes": [theme.outline(line - 0.5, line + 0.5, 0, 1)]}


@theme.picture
def hits_by_line(hits: pd.DataFrame, dump: Dump, *, line: int | None = None) -> Spec:
    """A mark for each row of `find` along the lines of its dump, with close ones joined. `line` is marked."""
    _checked(hits, "line")
    expect(dump, Dump, "the dump that was searched")
    lines = np.sort(hits["line"].to_numpy())
    low, high = _span(lines, dump)
    step = max(1, (high - low) / _COLUMNS)
    _, firsts, counts = np.unique((lines - low) // step, return_index=True, return_counts=True)
    at, half = lines[firsts], min(max(0.4, step / 2), max((high - low) / 240, step / 2))
    marks = theme.boxes(at - half, at + half, 0, 1, COLOURS["crossbar"])
    borders = np.concatenate([[low], (at[1:] + at[:-1]) / 2, [high]]) if len(at) else np.zeros(1)
    hover = [
        f"line {first:,}" + f": {count:,} hits" * (count > 1) for first, count in zip(at, counts.tolist(), strict=True)
    ]
    nearest = theme.boxes(
        borders[:-1], borders[1:], 0, 1, theme.tint("paper", 0), [f"nearest hit: {text}" for text in hover]
    )
    return theme.figure(
        f"{plural(len(lines), 'occurrence')} in {plural(int(high - low), 'line')}",
        [marks, nearest | {"customdata": at, "meta": theme.selects("line", value=None, hit=None)}],
        height=48,
        margin={"l": 2, "r": 24, "t": 3, "b": 24},
        plot_bgcolor=COLOURS["fill"],
        xaxis={"range": [low, high], "tickprefix": "line ", "tickformat": ",d", "nticks": min(8, int(high - low))},
        yaxis={"range": [0, 1], "visible": False},
        shapes=[] if line is None else line_marks(line)["shapes"],
    )
