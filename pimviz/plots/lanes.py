"""Lanes over time, for any number of spans. `screens/timeline/lanes.js` fills the same arrays in the page.

Lane `i` lies at height `i`. A lane with few bars in the window gets a box for each. In any other, the window is cut
into bins: a bin stacks its colours by share, and is paler the less of it they fill, but never blank.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pimviz.analysis.timing.windows import Window
from pimviz.plots import theme
from pimviz.plots.theme import NS_PER_S, Spec
from pimviz.plots.tracks import Track
from pimviz.support.errors import PimvizError, quote

Arrays = dict[str, Spec]
"""What changes with the window, for each trace by its `uid`."""


@dataclass(frozen=True)
class Sizes:
    """Heights are in lanes, and widths in bins."""

    bar: float = 0.8
    line: float = 0.11
    foot: float = 0.345
    """How far below the middle of its lane a line lies: level with the bars' feet, and clear of its caption."""
    least_box: float = 0.55
    gap: float = 0.8
    parted_box: float = 5
    most_boxes: int = 4000
    stack: int = 4
    """The rows of cells in a binned lane."""
    most_stacked: int = 100
    """With more lanes than this, each has one row, and no caption."""
    levels: int = 4
    letter: float = 4.7
    most_captions: int = 80


SIZES = Sizes()
LAYOUT: Spec = {
    "showlegend": True,
    "legend": {"traceorder": "normal", "bgcolor": theme.tint("paper", 0)},
    "uniformtext": {"minsize": 10, "mode": "hide"},
}
"""What the layout of a figure of lanes needs, besides its axes."""

_FAINTEST = 0.3
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Ink:
    """How a kind of span is drawn, in a colour of the theme. It `works` if it counts as busy time."""

    label: str
    colour: str
    shape: Literal["bar", "hatch", "line", "dots", "none"] = "bar"
    works: bool = False

    @property
    def is_bar(self) -> bool:
        return self.shape in ("bar", "hatch")

    @property
    def text(self) -> str:
        """The colour of a caption on it."""
        red, green, blue = bytes.fromhex(theme.COLOURS[self.colour][1:])
        is_deep = 0.3 * red + 0.59 * green + 0.11 * blue < 112
        return (
            "muted" if self.shape != "bar" or self.colour in ("line", "waiting") else ("on-bright", "on-deep")[is_deep]
        )


@dataclass(frozen=True)
class Lane:
    """Tracks whose kinds are positions in a list of inks. A later track lies on an earlier one.

    `caption` gives the words to write on a span of the first track, and `hover` those for the pointer: plain text.
    """

    tracks: Sequence[Track]
    caption: Callable[[int], str | None] = lambda span: None
    hover: Callable[[np.ndarray], list[str]] | None = None


def lane_traces(inks: Sequence[Ink]) -> list[Spec]:
    """The traces that `lane_arrays` fills, in the order in which they lie on each other."""
    quiet = {"hoverinfo": "skip", "showlegend": False}
    boxes = [
        {"type": "scatter", "uid": f"ink{at}", "name": theme.text(ink.label), "mode": "none", "fill": "toself"}
        | {"fillcolor": theme.COLOURS[ink.colour], "zorder": 0 if ink.is_bar else -1, **_pattern(ink), **quiet}
        for at, ink in enumerate(inks)
        if ink.shape != "none"
    ]
    captions = [
        {"type": "bar", "uid": name, "orientation": "h", "width": 1, "marker": {"opacity": 0}, "zorder": 1}
        | {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0, **quiet}
        | {"textfont": {"size": 10, "color": theme.COLOURS[name]}}
        for name in ("on-deep", "on-bright", "muted")
    ]
    hover = {"type": "scatter", "uid": "hover", "mode": "none", "hoverinfo": "text", "showlegend": False}
    return [cells_trace("cells", inks), *boxes, *captions, hover]


def cells_trace(uid: str, inks: Sequence[Ink]) -> Spec:
    """The heat map of what `cells` gives."""
    strengths = np.linspace(_FAINTEST, 1, SIZES.levels + 1)[1:]
    colours = [theme.tint(ink.colour, strength) for ink in inks for strength in strengths]
    scale = [[at / (len(colours) - 1), colour] for at, colour in enumerate(colours)]
    fixed = {"zmin": 0, "zmax": len(colours) - 1, "showscale": False, "hoverinfo": "skip"}
    return {"type": "heatmap", "uid": uid, "colorscale": scale, **fixed}


def legend_traces(inks: Sequence[Ink]) -> list[Spec]:
    """An entry of the legend for each ink, which shows once `in_legend` names it."""

    def entry(ink: Ink) -> Spec:
        colour = theme.COLOURS[ink.colour]
        if ink.is_bar:
            return {"type": "bar", "marker": theme.HATCH if ink.shape == "hatch" else {"color": colour}}
        line = {"color": colour, "width": 3, "dash": "dot" if ink.shape == "dots" else "solid"}
        return {"type": "scatter", "mode": "lines", "line": line}

    return [
        {"uid": f"key{at}", "name": theme.text(ink.label), "hoverinfo": "skip", **entry(ink)}
        for at, ink in enumerate(inks)
    ]


def in_legend(positions: Sequence[int]) -> Arrays:
    return {f"key{at}": {"x": [None], "y": [None]} for at in positions}


def filled(traces: Sequence[Spec], arrays: Mapping[str, Spec]) -> list[Spec]:
    """The traces with their arrays. One that has none is hidden."""

    def merged(base: Spec, more: Spec) -> Spec:
        return base | {
            name: merged(base.get(name, {}), own) if isinstance(own, dict) else own for name, own in more.items()
        }

    given = {uid: own for uid, own in arrays.items() if "x" not in own or len(own["x"])}
    return [merged(trace, given.get(trace["uid"], {"visible": False})) for trace in traces]


def lane_arrays(lanes: Sequence[Lane], inks: Sequence[Ink], window: Window, bins: int) -> Arrays:
    if not isinstance(bins, int | np.integer) or not 1 <= bins <= 100_000:
        raise PimvizError(f"bins must be a whole number from 1 to 100,000, not {quote(bins)}")
    is_bar = np.array([ink.is_bar for ink in inks])
    lines = [at for at, ink in enumerate(inks) if ink.shape in ("line", "dots")]
    stack, width = SIZES.stack if len(lanes) <= SIZES.most_stacked else 1, (window[1] - window[0]) / bins
    shapes: dict[int, list[np.ndarray]] = {}
    binned: dict[int, np.ndarray] = {}
    hovers: list[tuple[float, int, str]] = []
    for y, lane in enumerate(lanes):
        bars = [_bars(track, is_bar, window) for track in lane.tracks]
        is_few = sum(map(len, bars)) <= min(bins, SIZES.most_boxes // len(lanes))
        for track, spans in zip(lane.tracks, bars, strict=True):
            times = track.bin(window, bins, len(inks)) / width
            for ink in lines:
                shapes.setdefault(ink, []).append(
                    strokes(times[:, ink] > _ROUNDING, window, y + SIZES.foot, SIZES.line)
                )
            if not is_few:
                own = cells(times * is_bar, stack)
                binned[y] = np.where(np.isnan(own), binned.get(y, own), own)
                continue
            corners = _boxes(track, spans, window, width, y)
            for ink in np.unique(track.kinds[spans]).tolist():
                shapes.setdefault(ink, []).append(corners[track.kinds[spans] == ink])
        if is_few and lane.hover:
            middles = (lane.tracks[0].edges[[bars[0], bars[0] + 1]].clip(*window).mean(axis=0) / NS_PER_S).tolist()
            hovers += zip(middles, [y] * len(middles), map(theme.text, lane.hover(bars[0])), strict=True)
    arrays = {f"ink{ink}": polygons(parts) for ink, parts in shapes.items() if any(map(len, parts))}
    if binned:
        arrays["cells"] = _raster(binned, stack, window, bins)
    if hovers:
        arrays["hover"] = dict(zip(("x", "y", "hovertext"), map(list, zip(*hovers, strict=True)), strict=True))
    return arrays | (_captions(lanes, inks, window, bins) if stack > 1 else {})


def cells(shares: np.ndarray, rows: int) -> np.ndarray:
    """From each bin's share of each ink, `rows` rows of cells: the ink and how full the bin is, or NaN."""
    reach = shares.cumsum(axis=1)
    full = reach[:, -1]
    level = np.clip(np.ceil(full * SIZES.levels - _ROUNDING) - 1, 0, SIZES.levels - 1)
    marks = full * ((np.arange(rows)[:, None] + 0.5) / rows + _ROUNDING)
    ink = (reach < marks[:, :, None]).sum(axis=2)
    return np.where(full > _ROUNDING**2, ink * SIZES.levels + level, np.nan).astype(np.float32)


def strokes(marked: np.ndarray, window: Window, y: float, height: float) -> np.ndarray:
    """A box, as a row of `left, right, top, bottom`, for each run of marked bins."""
    turns = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    ends = window[0] + turns * (window[1] - window[0]) / len(marked)
    return np.column_stack([ends, np.tile([y - height / 2, y + height / 2], (len(ends), 1))])


def polygons(boxes: Sequence[np.ndarray | Sequence[Sequence[float]]]) -> Spec:
    """Rows of `left, right, top, bottom`, with times in ns, as the `x` and `y` of one scatter."""
    left, right, top, bottom = np.concatenate([np.reshape(rows, (-1, 4)) for rows in boxes]).T
    gap = np.full(len(left), np.nan)
    x, y = [left, right, right, left, left, gap], [top, top, bottom, bottom, top, gap]
    return {"x": np.column_stack(x).ravel() / NS_PER_S, "y": np.column_stack(y).ravel()}


def lane_axis(labels: Sequence[str], most: int, kept: Sequence[int] = ()) -> Spec:
    """The ticks of lanes, from their labels in markup: all, or else about `most` of them, with those `kept`."""
    every = -(-len(labels) // most) or 1
    ticks = sorted({*kept, *(y for y in range(0, len(labels), every) if all(abs(y - at) >= every for at in kept))})
    return {"tickvals": ticks, "ticktext": [labels[y] for y in ticks], "range": [len(labels) - 0.5, -0.5]}


def _pattern(ink: Ink) -> Spec:
    dots = {"shape": "|", "size": 4, "solidity": 0.5, "fgcolor": theme.COLOURS[ink.colour], "fillmode": "replace"}
    pattern = {"hatch": theme.HATCH["pattern"], "dots": dots}.get(ink.shape)
    return {"fillpattern": pattern} if pattern else {}


def _bars(track: Track, is_bar: np.ndarray, window: Window) -> np.ndarray:
    first, end = track.range(window)
    return first + np.flatnonzero(is_bar[track.kinds[first:end]] & (track.edges[first:end] < window[1]))


def _boxes(track: Track, spans: np.ndarray, window: Window, width: float, y: int) -> np.ndarray:
    """No box is too thin to see, and a wide one stops short of a neighbour of its own colour."""
    left, right = track.edges[[spans, spans + 1]].clip(*window)
    touches = np.append((left[1:] - right[:-1] < width) & (np.diff(track.kinds[spans]) == 0), False)[: len(spans)]
    is_parted = touches & (right - left >= SIZES.parted_box * width)
    right = np.maximum(right - SIZES.gap * width * is_parted, left + SIZES.least_box * width)
    return np.column_stack([left, right, np.tile([y - SIZES.bar / 2, y + SIZES.bar / 2], (len(spans), 1))])


def _raster(binned: Mapping[int, np.ndarray], stack: int, window: Window, bins: int) -> Spec:
    """Rows of one height, which plotly draws as one image. A blank row parts stacked lanes."""
    first, pitch = min(binned), stack + (stack > 1)
    z = np.full(((max(binned) - first + 1) * pitch, bins), np.nan, np.float32)
    for y, rows in binned.items():
        z[(y - first) * pitch :][:stack] = rows
    dx = (window[1] - window[0]) / bins / NS_PER_S
    return {
        "z": z,
        "x0": window[0] / NS_PER_S + dx / 2,
        "dx": dx,
        "y0": first - (stack - 1) / 2 / pitch,
        "dy": 1 / pitch,
    }


def _captions(lanes: Sequence[Lane], inks: Sequence[Ink], window: Window, bins: int) -> Arrays:
    """Words on the spans that may be wide enough for them. plotly hides those that do not fit after all."""
    width = (window[1] - window[0]) / bins
    found = []
    for y, lane in enumerate(lanes):
        track = lane.tracks[0]
        first, end = track.range(window)
        edges = track.edges[first : end + 1].clip(*window)
        for at in np.flatnonzero(np.diff(edges) >= 3 * SIZES.letter * width).tolist():
            left, length, ink = float(edges[at]), float(edges[at + 1] - edges[at]), inks[track.kinds[first + at]]
            words = ink.shape != "none" and lane.caption(first + at)
            if words and (len(words) + 1) * SIZES.letter * width <= length:
                found.append((not ink.is_bar, -int(length / width + _ROUNDING), y, left, length, ink.text, words))
    arrays: Arrays = {}
    for _, _, y, left, length, uid, words in sorted(found)[: SIZES.most_captions]:
        for name, value in (("y", y), ("base", left / NS_PER_S), ("x", length / NS_PER_S), ("text", theme.text(words))):
            arrays.setdefault(uid, {}).setdefault(name, []).append(value)
    return arrays
