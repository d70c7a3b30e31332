"""All of `compare_runs` that does not change with the window. The Compare screen's script is given the same."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pimviz.analysis.diff.headline import fate, ranking_headline, times_compare
from pimviz.analysis.diff.runs import TraceDiff
from pimviz.core.trace import Trace
from pimviz.plots import lanes as drawing
from pimviz.plots import theme
from pimviz.plots.activities import OTHER_UNITS, Activity
from pimviz.plots.lanes import Arrays, Ink
from pimviz.plots.run_inks import run_inks
from pimviz.plots.run_lanes import ROOM
from pimviz.plots.run_tracks import run_tracks
from pimviz.plots.theme import COLOURS, NS_PER_S, Spec
from pimviz.support.units import format_ns

COLOURINGS = ("unit", "cause")
ARRANGEMENTS = ("runs", "cores")

Place = tuple[int, int]
"""The position of a run, and one of its cores."""

_NAME_LETTERS = 18
_TITLE_LETTERS = 44
_LANES_SHARE = 0.83
_PITCH = 21
_ROOM = 380
"""What the lanes take, in pixels, where that leaves them readable."""
_DECIMALS = 3
"""Time is a whole number of picoseconds."""


@dataclass(frozen=True)
class Arranged:
    """A lane that is `None` holds a heading. `arrays` are those of the `mark_traces`."""

    lanes: list[Place | None]
    arrays: Arrays
    layout: Spec


def signed(change: float, worded: Callable[[float], str] = format_ns) -> str:
    return f"{'+' if change > 0 else '−'}{worded(abs(change))}" if change else "same"


def shortened(name: str, letters: int) -> str:
    """The end is kept too, since names often differ only there."""
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[len(name) - (letters - 1) // 2 :]}"


class Comparison:
    """Runs by name, of which the first is the baseline. Two have their `diff`."""

    def __init__(self, runs: Mapping[str, Trace], diff: TraceDiff | None) -> None:
        self.names, self.traces, self.diff = list(runs), list(runs.values()), diff
        self.headline = diff.headline if diff else ranking_headline(runs)
        self.whole = (0.0, max(trace.length_ns for trace in self.traces) or 1.0)
        self.tracks = [run_tracks(trace) for trace in self.traces]
        self.cores = sorted({core for run in self.tracks for core in run.cores})
        alike = _recoloured([activity for run in self.tracks for activity in run.of_cores])
        self.activities = sorted(dict.fromkeys(alike.values()), key=lambda activity: activity.role != "work")
        self._kinds = [
            np.array([self.activities.index(alike[each]) if each in run.of_cores else 0 for each in run.activities])
            for run in self.tracks
        ]
        self._inks = run_inks(self.activities)
        # Grey is the wait for another core, so the line that stands for every wait is paler.
        self.inks = [replace(ink, colour="line") if ink.shape == "line" else ink for ink in self._inks.inks]
        self.tables = {name: [self._inks.tables[name][kinds] for kinds in self._kinds] for name in COLOURINGS}
        """For each colouring and each run, the ink of each of that run's activities."""

    @cached_property
    def changes(self) -> dict[Place, np.ndarray]:
        """A core's time in each of `activities`, less that in the first run. Time after it has finished is left out.

        A run that never finished has none: it would seem to save time.
        """
        times = [self._times(side) for side in range(len(self.traces))]
        found: dict[Place, np.ndarray] = {}
        for side, trace in enumerate(self.traces):
            if side and times_compare(self.traces[0], trace):
                change = times[side].sub(times[0], fill_value=0).round(_DECIMALS)
                found |= {(side, core): row for core, row in zip(change.index, change.to_numpy(), strict=True)}
        return found

    @cached_property
    def legends(self) -> dict[str, list[int]]:
        tables, moved = self._inks.tables, sum(map(np.abs, self.changes.values()), np.zeros(len(self.activities)))
        return {name: self._inks.legend([*tables[name], *tables["cause"][moved > 0]]) for name in COLOURINGS}

    def ink_of(self, kind: int) -> Ink:
        """How the change in one of `activities` is drawn."""
        return self.inks[self._inks.tables["cause"][kind]]

    @property
    def mark_traces(self) -> list[Spec]:
        line = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False}
        beside = {"xaxis": "x2", "yaxis": "y2"}
        bar = {"type": "bar", "orientation": "h", "width": drawing.SIZES.bar, "hoverinfo": "text", "showlegend": False}
        hollow = {"color": COLOURS["paper"], "line": {"width": 1, "color": COLOURS["muted"]}}
        inks = map(self.ink_of, range(len(self.activities)))
        markers = [{"color": COLOURS[ink.colour], "line": {"width": 0}} if ink.is_bar else hollow for ink in inks]
        return [
            line | {"uid": "parting", "line": {"color": COLOURS["text"], "width": 1.5}},
            line | {"uid": "selected", "line": {"color": COLOURS["text"], "width": 1}, "zorder": 1},
            *(bar | beside | {"uid": f"change{kind}", "marker": marker} for kind, marker in enumerate(markers)),
            line | beside | {"uid": "zero", "line": {"color": COLOURS["muted"], "width": 1}},
        ]

    def arranged(self, arrange: str) -> Arranged:
        places = [(side, core) for side, run in enumerate(self.tracks) for core in run.cores]
        sides = range(len(self.tracks))
        lanes: list[Place | None] = [None, *sorted(places, key=lambda place: place[::-1])]
        titles = {0: " against ".join(map(self._title, reversed(sides))) if self.diff else ""}
        if arrange == "runs":
            lanes = [lane for side in sides for lane in (None, *(place for place in places if place[0] == side))]
            titles = dict(zip((y for y, lane in enumerate(lanes) if not lane), map(self._title, sides), strict=True))
        names = [f" {theme.text(shortened(name, _NAME_LETTERS))}" * (arrange == "cores") for name in self.names]
        height = max(min(_PITCH * len(lanes), _ROOM), min(ROOM.least_pitch * len(lanes), ROOM.most_lanes))
        labels = [f"core {lane[1]}{names[lane[0]]}" if lane else "" for lane in lanes]
        axis = drawing.lane_axis(labels, height // ROOM.least_pitch)
        axis |= {"ticks": "", "ticklabelstandoff": 3}
        heights = {lane: y for y, lane in enumerate(lanes) if lane}
        bars, figures, reach = self._beside(heights)
        is_tall = len(lanes) > ROOM.axis_on_top
        side = {"side": "top" if is_tall else "bottom"}
        heading = {"x": 0, "xref": "paper", "xanchor": "left", "showarrow": False, "bgcolor": COLOURS["paper"]}
        layout = {
            "height": height + 100,
            "legend": drawing.LAYOUT["legend"] | {"y": 1 + (ROOM.axis + 8) / height if is_tall else 1},
            "annotations": [heading | {"text": text, "y": y, "borderpad": 0} for y, text in titles.items() if text],
            "shapes": list(self._rules()),
            "xaxis": side | {"domain": [0, _LANES_SHARE if self.changes else 1]},
            "yaxis": axis,
        }
        if self.changes:
            layout["xaxis2"] = side | {"domain": [_LANES_SHARE + 0.02, 1], "anchor": "y2", "range": reach, "ticks": ""}
            layout["xaxis2"] |= {"tickvals": [sum(reach) / 2], "ticktext": ["change, by cause"], "tickangle": 0}
            ticks = [figures.get(y, "") for y in axis["tickvals"]]
            layout["yaxis2"] = axis | {"anchor": "x2", "side": "right", "ticktext": ticks}
            bars["zero"] = {"x": [0, 0], "y": [min(figures) - 0.5, len(lanes) - 0.5]}
        return Arranged(lanes, bars | {"parting": drawing.polygons([list(self._parted(heights))])}, layout)

    def _times(self, side: int) -> pd.DataFrame:
        run, counts = self.tracks[side], [activity.role != "none" for activity in self.activities]
        times = np.zeros((len(run.cores), len(self.activities)))
        cells = (np.searchsorted(run.cores, run.spans["core"]), self._kinds[side][run.spans["activity"]])
        np.add.at(times, cells, (run.spans["end_ns"] - run.spans["start_ns"]).to_numpy())
        return pd.DataFrame(times * counts, index=run.cores)

    def _title(self, side: int) -> str:
        name, trace = self.names[side], self.traces[side]
        own = f" {shortened(trace.name, _TITLE_LETTERS)}" if name in ("A", "B") and trace.name else ""
        length = (
            format_ns(trace.length_ns) if trace.latency_ns is not None and trace.mode != "throughput" else fate(trace)
        )
        return f"<b>{theme.text(shortened(name, _TITLE_LETTERS))}</b>{theme.text(own)} · {length}"

    def _beside(self, heights: Mapping[Place, int]) -> tuple[Arrays, dict[int, str], list[float]]:
        """The bars of the changes, the figure at the end of each lane's, and the span that they take."""
        bars: Arrays = {}
        figures, reach = {}, [0.0, 0.0]
        for (side, core), change in self.changes.items():
            owners = [each for each in (0, side) if (each, core) in heights]
            y, ends = heights[owners[-1], core], [0.0, 0.0]
            if owners == [0] and not self.diff:  # Several runs may lack this core, and it has one lane.
                continue
            alone = f"only in {theme.text(shortened(self.names[owners[0]], _NAME_LETTERS))}"
            figures[y] = signed(round(change.sum(), _DECIMALS)) if owners[1:] else alone
            for kind in np.flatnonzero(change).tolist():
                amount = float(change[kind])
                words = theme.text(f"core {core} {self.activities[kind].doing}: {signed(amount)}")
                for name, value in (("y", y), ("base", ends[amount > 0]), ("x", amount), ("hovertext", words)):
                    bars.setdefault(f"change{kind}", {}).setdefault(name, []).append(value)
                ends[amount > 0] += amount
            reach = [min(reach[0], ends[0]), max(reach[1], ends[1])]
        margin = 0.02 * (reach[1] - reach[0]) or 1.0
        return bars, figures or {1: ""}, [reach[0] - margin, reach[1] + margin]

    def _rules(self) -> Iterator[Spec]:
        """Where two runs first part, and where the shorter ends; of more runs, where the first does."""
        parting = self.diff and self.diff.first_difference
        end = min(trace.length_ns for trace in self.traces[: 2 if self.diff else 1])
        rules = [(parting.time_ns, "text", "dot")] if parting else []
        for time, colour, dash in rules + [(end, "muted", "solid")] * (end < self.whole[1]):
            line = {"color": COLOURS[colour], "dash": dash, "width": 1}
            at = {"x0": time / NS_PER_S, "x1": time / NS_PER_S, "y0": 0, "y1": 1, "yref": "paper"}
            yield {"type": "line", "line": line, "opacity": 1, **at}

    def _parted(self, heights: Mapping[Place, int]) -> Iterator[list[float]]:
        """The instruction of each run at which they first part."""
        parting = self.diff and self.diff.first_difference
        for side, row in enumerate((parting.event_a, parting.event_b)) if parting else ():
            if parting and row is not None and self.tracks[side].happens[row]:
                y = heights[side, parting.core]
                yield [self.tracks[side].begin[row], self.tracks[side].finish[row], y - 0.45, y + 0.45]


def _recoloured(activities: list[Activity]) -> dict[Activity, Activity]:
    """Each run gives another simulator's units colours of its own. Here a unit has one colour in all runs."""
    is_foreign = {each: each.role == "work" and each.colour.startswith("other-") for each in activities}
    labels = list(dict.fromkeys(each.label for each in activities if is_foreign[each] and each != OTHER_UNITS))
    spare = [name for name in COLOURS if name.startswith("other-")]
    if len(labels) > len(spare) or OTHER_UNITS in activities:
        spare.remove(OTHER_UNITS.colour)
    coloured = {label: Activity(label, colour, "work") for label, colour in zip(labels, spare, strict=False)}
    return {each: coloured.get(each.label, OTHER_UNITS) if is_foreign[each] else each for each in activities}
