"""The lanes of a run: their names, the words on their spans, and their height."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pimviz.core.trace import NONE
from pimviz.plots import theme
from pimviz.plots.lanes import Lane
from pimviz.plots.run_tracks import RunTracks, UnitLane
from pimviz.plots.theme import COLOURS
from pimviz.plots.tracks import Track

WORDS = {
    "path": "<b>critical path</b>",
    "core": "core {}",
    "open": "▾ {}",
    "selected": "<b>{}</b>",
    "faulty": f'<span style="color:var(--pv-fault,{COLOURS["fault"]})">{{}}</span>',
    "waits": "waits for core {}",
    "busy": "busy",
    "busy_here": "busy here",
}


@dataclass(frozen=True)
class Room:
    """Heights in pixels."""

    margins: int = 68
    strip: int = 44
    gap: int = 10
    axis: int = 20
    least_pitch: int = 12
    most_pitch: int = 26
    lanes: int = 440
    """What the lanes take where that leaves them readable."""
    most_lanes: int = 1400
    axis_on_top: int = 13
    """With more lanes than this, the bottom of the figure is out of sight."""
    worded_waits: int = 26


ROOM = Room()
_LABEL_LETTERS = 12


def lanes_height(lanes: int, cores: int) -> int:
    """A lane keeps its height when a core is opened."""
    pitch = min(max(ROOM.lanes // (cores + 6), ROOM.least_pitch), ROOM.most_pitch)
    return max(min(pitch * lanes, ROOM.most_lanes), ROOM.most_pitch)


def core_lane(run: RunTracks, track: Track, painted: Sequence[Track], peers: np.ndarray | None = None) -> Lane:
    """A lane that names instructions and, given its `peers`, waits. `track` is the first of `painted` as activities."""

    def caption(span: int) -> str | None:
        activity, row = run.activities[track.kinds[span]], track.events[span]
        if row != NONE and (activity.role == "work" or activity.label == "waiting"):
            return str(run.events["op"].iat[row])
        if peers is None:
            return None
        return WORDS["waits"].format(peers[span]) if peers[span] != NONE else activity.doing

    return Lane(painted, caption, lambda spans: _hovers(run, track, spans))


def path_lane(run: RunTracks, track: Track, painted: Track, layers: pd.Categorical[str] | None) -> Lane:
    def caption(span: int) -> str | None:
        activity, row = run.activities[track.kinds[span]], track.events[span]
        if activity.role == "unknown":
            return activity.label
        layer = None if layers is None else layers[row]
        return layer if isinstance(layer, str) else WORDS["core"].format(run.events["core"].iat[row])

    return Lane([painted], caption, lambda spans: _hovers(run, track, spans))


def _hovers(run: RunTracks, track: Track, spans: np.ndarray) -> list[str]:
    rows = track.events[spans]
    known = run.events[["op", "pc"]].iloc[rows[rows != NONE]]
    names = iter(map("{}, pc {:,}: ".format, known["op"].tolist(), known["pc"].tolist()))
    return [
        f"{'' if row == NONE else next(names)}{run.activities[kind].label}, {start:,.12g} to {end:,.12g} ns"
        for row, kind, start, end in zip(
            rows, track.kinds[spans], track.edges[spans], track.edges[spans + 1], strict=True
        )
    ]


def unit_label(unit: UnitLane) -> str:
    return theme.text(unit.label if len(unit.label) <= _LABEL_LETTERS else f"{unit.label[: _LABEL_LETTERS - 1]}…")


def lane_label(core: int, unit: UnitLane | None, is_open: bool, is_selected: bool, is_faulty: bool) -> str:
    if unit is not None:
        return unit_label(unit)
    label = WORDS["core"].format(core)
    for name, applies in (("open", is_open), ("selected", is_selected), ("faulty", is_faulty)):
        label = WORDS[name].format(label) if applies else label
    return label
