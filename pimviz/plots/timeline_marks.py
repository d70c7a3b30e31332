"""What lies over and beside a timeline's lanes: messages, the selection, busy shares, and a stuck run's waits.

`screens/timeline/marks.js` fills the same arrays in the page.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pimviz.analysis.timing.windows import Window
from pimviz.core.trace import NONE
from pimviz.plots import theme
from pimviz.plots.lanes import SIZES, Arrays, Ink, polygons, strokes
from pimviz.plots.run_tracks import RunTracks
from pimviz.plots.theme import COLOURS, NS_PER_S, Spec
from pimviz.plots.tracks import Track
from pimviz.support.units import percent

MOST_ARROWS = 48
SENDERS = ("send", "sync")
AFTER_A_HANG = 0.14
"""The share of the run's length that is left after it for the waiting cycle."""

_ARC = np.linspace(0, 1, 17)


def mark_traces() -> list[Spec]:
    def scatter(uid: str, mode: str, **style: object) -> Spec:
        return {"type": "scatter", "uid": uid, "mode": mode, "hoverinfo": "skip", "showlegend": False, **style}

    def line(colour: str, width: float, dash: str = "solid") -> Spec:
        return {"color": COLOURS[colour], "width": width, "dash": dash}

    def arrows(uid: str, width: float, opacity: float) -> Spec:
        head: Spec = {
            "symbol": "arrow",
            "angleref": "previous",
            "color": COLOURS["text"],
            "line": {"width": 0},
            "opacity": 1,
        }
        head["size"] = [0, 6 + 2 * width, 0] * MOST_ARROWS
        return scatter(uid, "lines+markers", line=line("text", width), marker=head, opacity=opacity)

    def tip(uid: str, colour: str) -> Spec:
        return scatter(uid, "markers", marker={"symbol": "arrow-left", "size": 8, "color": COLOURS[colour]})

    percents = {
        "textposition": "middle right",
        "cliponaxis": False,
        "zorder": -1,  # plotly clips what lies on a higher level than the lowest.
        "textfont": {"size": 10, "color": COLOURS["muted"]},
    }
    return [
        scatter("shade", "none", fill="toself", fillcolor=theme.tint("muted", 0.1), zorder=-1),
        scatter("line", "none", fill="toself", fillcolor=COLOURS["text"]),
        scatter("causes", "lines", line=line("text", 1, "2px,2px")),
        arrows("messages", 1, 0.4),
        arrows("message", 1.5, 1),
        scatter("event", "lines", line=line("text", 2)),
        scatter("behind", "lines", line=line("muted", 1), fill="toself", fillcolor=COLOURS["waiting"]),
        scatter("stuck", "lines", line=line("fault", 1), fill="toself", fillpattern=theme.HATCH["pattern"]),
        scatter("waits-behind", "lines", line=line("muted", 1.5)),
        scatter("waits", "lines", line=line("fault", 1.5)),
        scatter("waits-alone", "lines", line=line("fault", 1.5, "4px,3px")),
        tip("awaited-behind", "muted"),
        tip("awaited", "fault"),
        scatter("why-stuck", "none", hoverinfo="text"),
        {"type": "bar", "uid": "busy", "xaxis": "x3", "orientation": "h", "width": SIZES.bar, "hoverinfo": "skip"}
        | {"showlegend": False},
        scatter("percent", "text", xaxis="x3", **percents),
        scatter("busy-heading", "text", xaxis="x3", **percents),
    ]


def busy_arrays(tracks: Mapping[int, Track], inks: Sequence[Ink], window: Window, labelled: Sequence[int]) -> Arrays:
    """Beside the lane at each height, the shares of the window that its bars take."""
    bars, texts = [], {}
    for y, track in tracks.items():
        shares = track.bin(window, 1, len(inks))[0] / (window[1] - window[0])
        bars.append((y, 0.0, 1.0, COLOURS["fill"]))
        reach = 0.0
        for ink, share in zip(inks, shares.tolist(), strict=True):
            if ink.is_bar and share > 0 and (ink.works or ink.colour != "line"):
                bars.append((y, reach, share, COLOURS[ink.colour]))
                reach += share
        texts[y] = theme.text(percent(round(sum(shares[[ink.works for ink in inks]]), 9)))
    if not bars:
        return {}
    heights, base, x, colours = map(list, zip(*bars, strict=True))
    shown = [at for at in labelled if at in texts]
    return {
        "busy": {"y": heights, "base": base, "x": x, "marker": {"color": colours, "line": {"width": 0}}},
        "percent": {"x": [1] * len(shown), "y": shown, "text": [f" {texts[at]}" for at in shown]},
    }


def outlines(run: RunTracks, rows: Sequence[int], y_of: Callable[[int], int | None], window: Window, bins: int) -> Spec:
    """A frame round each event that is in sight."""
    margin, half = (window[1] - window[0]) / bins, SIZES.bar / 2 + 0.05
    boxes = [
        [
            max(run.begin[row], window[0] - 4 * margin) - margin,
            min(run.finish[row], window[1] + 4 * margin) + margin,
            y - half,
            y + half,
        ]
        for row in rows
        if (y := y_of(row)) is not None and run.finish[row] >= window[0] and run.begin[row] <= window[1]
    ]
    return polygons([boxes])


def underlines(run: RunTracks, chosen: np.ndarray, heights: Mapping[int, int], window: Window, bins: int) -> Spec:
    """Under each core's lane, a stroke where one of the `chosen` events is."""
    boxes = [np.empty((0, 4))]
    scale = bins / (window[1] - window[0])
    for core, y in heights.items():
        own = run.rows(core)
        seen = chosen[own] & (run.finish[own] >= window[0]) & (run.begin[own] < window[1])
        first, last = (
            ((ends[own][seen] - window[0]) * scale).clip(0, bins - 1).astype(int) for ends in (run.begin, run.finish)
        )
        marked = (np.bincount(first, minlength=bins + 1) - np.bincount(last + 1, minlength=bins + 1)).cumsum()[:bins]
        boxes.append(strokes(marked > 0, window, y + 0.46, SIZES.line))
    return polygons(boxes)


def message_arrays(run: RunTracks, selected: int, y_of: Callable[[int], int | None], window: Window) -> Arrays:
    """The selected event's message, and every other that arrives in the window, once those are few."""
    partner, woken, end = (run.events[name].to_numpy() for name in ("partner", "wait_end_ns", "end_ns"))
    senders = np.flatnonzero(run.events["op"].isin(SENDERS).to_numpy() & (partner != NONE))
    arrivals = np.where(np.isnan(woken[partner[senders]]), end[partner[senders]], woken[partner[senders]])
    is_own = ((senders == selected) | (partner[senders] == selected)) & ~np.isnan(arrivals)
    in_sight = (arrivals >= window[0]) & (arrivals < window[1])
    arrays = {}
    for uid, chosen in (("message", is_own), ("messages", in_sight & ~is_own & (in_sight.sum() <= MOST_ARROWS))):
        x, y = [], []
        for sender, arrival in zip(senders[chosen].tolist(), arrivals[chosen].tolist(), strict=True):
            start, stop = y_of(sender), y_of(partner[sender])
            if start is not None and stop is not None:
                x += [min(run.finish[sender], arrival) / NS_PER_S, arrival / NS_PER_S, None]
                y += [start, stop - 0.3 * np.sign(stop - start), None]
        arrays[uid] = {"x": x, "y": y}
    return arrays


@dataclass(frozen=True)
class Tied:
    """Points of the trace `uid` that move with two cores' lanes: each lies `share` of the way from the lane of
    `start` to that of `end`, and `offset` lanes lower.
    """

    uid: str
    start: int
    end: int
    x: Sequence[float]
    share: Sequence[float]
    offset: Sequence[float]
    text: str = ""


def stuck_marks(stuck: pd.DataFrame, cores: Sequence[int], length_ns: float) -> list[Tied]:
    """After the run's end, a block for each stuck core, and an arc to the core that it waits for."""
    end, room = length_ns / NS_PER_S, (length_ns or 1) * AFTER_A_HANG / NS_PER_S
    block, half, slots = end + 0.11 * room, SIZES.bar / 2, {core: slot for slot, core in enumerate(cores)}
    marks = []
    for core, other, reason, message in stuck[["core", "waits_for", "reason", "message"]].itertuples(index=False):
        kind = "-behind" if reason == "behind" else ""
        corners = [end, block, block, end, end], [0] * 5, [-half, -half, half, half, -half]
        marks.append(Tied("behind" if kind else "stuck", core, core, *corners))
        marks.append(Tied("why-stuck", core, core, [block], [0], [0], theme.text(message.replace("`", ""))))
        if pd.isna(other) or other == core or other not in slots:
            continue
        lanes = slots[other] - slots[core]
        bulge = room * min(0.8, 0.25 + 0.1 * abs(lanes) + 0.12 * (lanes < 0))
        x, share = block + 0.04 * room + 4 * bulge * _ARC * (1 - _ARC), _ARC**2 * (3 - 2 * _ARC)
        offset = 0.15 * np.sign(lanes) * (1 - 2 * share)
        uid = "waits-alone" if reason == "no partner" else f"waits{kind}"
        marks.append(Tied(uid, core, other, x.tolist(), share.tolist(), offset.tolist()))
        marks.append(Tied(f"awaited{kind}", core, other, [x[-1] - 0.02 * room], [1], [offset[-1]]))
    return marks


def tied_arrays(marks: Sequence[Tied], heights: Mapping[int, int]) -> Arrays:
    arrays: Arrays = {}
    for mark in marks:
        if mark.start in heights and mark.end in heights:
            own = arrays.setdefault(mark.uid, {"x": [], "y": [], "hovertext": []})
            start, end = heights[mark.start], heights[mark.end]
            own["x"] += [*mark.x, None]
            own["y"] += [
                *(start + share * (end - start) + by for share, by in zip(mark.share, mark.offset, strict=True)),
                None,
            ]
            own["hovertext"] += [mark.text, ""] if mark.text else []
    return arrays
