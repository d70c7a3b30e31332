"""A run as tracks: one for each core, one for each unit of a core, and the critical path."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pimviz.analysis.timing import critical_path
from pimviz.analysis.timing.windows import extents
from pimviz.core.trace import NONE, UNKNOWN, Trace, require_events
from pimviz.plots.activities import ACTIVITIES, IDLE, WAITING, activities_of, activity_spans, classified, work_activity
from pimviz.plots.tracks import Track, track_of

INSTANT_NS = 1e-4
"""An event that takes no time still needs a span to be seen in."""

ORDERS = ("core", "busy", "path", "start", "end")
_UNIT_RANKS = {"matrix": 0, "vector": 1, "transfer": 2, "scalar": 4}

_cache: weakref.WeakKeyDictionary[Trace, RunTracks] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class UnitLane:
    """The instructions of a core on one unit, by its code, that have this `depth`: see `RunTracks.depths`."""

    label: str
    unit: int
    depth: int


def run_tracks(trace: Trace) -> RunTracks:
    if trace not in _cache:
        _cache[trace] = RunTracks(trace)
    return _cache[trace]


class RunTracks:
    """The kinds of every track are positions in `activities`."""

    def __init__(self, trace: Trace) -> None:
        self.events = events = require_events(trace)
        self.length = trace.length_ns
        self.cores: list[int] = trace.cores["core"].tolist()
        self.begin, self.finish = extents(trace)
        self.happens = ~np.isnan(self.begin)
        spans, self.of_cores = activity_spans(trace)
        path = critical_path(trace)
        causes, self.of_path = classified(path["cause"])
        self.explains = bool((path["cause"] != UNKNOWN).any())

        known = activities_of(spans["state"])
        works = [
            [work_activity(str(unit), str(op), known) for op in events["op"].cat.categories]
            for unit in events["unit"].cat.categories
        ]
        every = [
            *self.of_cores,
            *self.of_path,
            *(work for row in works for work in row),
            WAITING,
            ACTIVITIES["stuck"],
            IDLE,
        ]
        self.activities = sorted(dict.fromkeys(every), key=lambda activity: activity.role != "work")
        kind = self.activities.index
        self.work_kinds = np.array([list(map(kind, row)) for row in works], np.uint8, ndmin=2)
        """By an event's unit and op."""
        self.waiting, self.stuck, self.idle = map(kind, (WAITING, ACTIVITIES["stuck"], IDLE))

        self.spans = spans.assign(activity=np.array(list(map(kind, self.of_cores)), np.uint8)[spans["activity"]])
        self.span_starts, self.event_starts = (_starts(table, self.cores) for table in (spans, events))
        self._slots = {core: slot for slot, core in enumerate(self.cores)}
        self._span_columns = [self.spans[name].to_numpy() for name in ("end_ns", "activity", "event", "peer")]
        self.path_cores = path["core"].to_numpy()
        kinds = np.array(list(map(kind, self.of_path)), np.uint8)[causes]
        self.path = Track(np.append(0.0, path["end_ns"]), kinds, path["event"].to_numpy())
        self.stuck_rows = [
            self._standing_row(core, pc) for core, pc in zip(trace.halted["core"], trace.halted["pc"], strict=True)
        ]
        """The event at which each of `trace.halted` stands, or -1."""
        self.faulty_rows = {
            row for row, why in zip(self.stuck_rows, trace.halted["reason"], strict=True) if why != "behind"
        }

    def rows(self, core: int) -> slice:
        """The core's events."""
        return slice(*self.event_starts[self._slots[core] :][:2].tolist())

    def row_at(self, core: int, pc: int, round_: int | None) -> int:
        """The row of an instruction, by default in its first round; or -1."""
        own = self.events.iloc[self.rows(core)] if core in self._slots else self.events.iloc[:0]
        found = np.flatnonzero((own["pc"].to_numpy() == pc) & (round_ is None or own["round"].to_numpy() == round_))
        return self.rows(core).start + int(found[0]) if len(found) else NONE

    def core(self, core: int) -> Track:
        ends, kinds, events, _ = (column[self._spans_of(core)] for column in self._span_columns)
        return Track(np.append(0.0, ends), kinds, events)

    def peers(self, core: int) -> np.ndarray:
        """For each span of the core's track, the core that it waits for, or -1."""
        return self._span_columns[-1][self._spans_of(core)]

    def work_kind(self, rows: np.ndarray) -> np.ndarray:
        return self.work_kinds[tuple(codes[rows] for codes in self._codes)]

    @cached_property
    def path_by_unit(self) -> Track:
        """The critical path with a span for each instruction, of the kind of its work."""
        path = self.path
        unexplained = np.array([activity.role == "unknown" for activity in self.activities], bool)[path.kinds]
        owners = np.where(unexplained, NONE, path.events)
        last = np.flatnonzero(np.diff(owners, append=NONE - 1))
        kinds = path.kinds[last]
        kinds[~unexplained[last]] = self.work_kind(owners[last][~unexplained[last]])
        return Track(np.append(0.0, path.edges[last + 1]), kinds, path.events[last])

    def path_on(self, core: int) -> Track:
        """The pieces of the critical path that a core holds."""
        own, path = np.flatnonzero(self.path_cores == core), self.path
        return track_of(path.edges[own], path.edges[own + 1], path.kinds[own], path.events[own], self.idle)

    @cached_property
    def is_drawn(self) -> np.ndarray:
        """Whether an event has a place in a unit's lane: it has started, or is a scalar that was decoded."""
        return self.events["start_ns"].notna().to_numpy() | (
            (self.events["unit"] == "scalar").to_numpy() & self.happens
        )

    @cached_property
    def depths(self) -> np.ndarray:
        """For each event, the first lane of its unit that is free when it begins."""
        depths = np.zeros(len(self.events), np.int32)
        for core in self.cores:
            rows = self._drawn_rows(core)
            for unit in np.unique(units := self._codes[0][rows]):
                own = rows[units == unit]
                depths[own] = _first_free(self.begin[own], self.finish[own])
        return depths

    def unit_lanes(self, core: int) -> list[UnitLane]:
        rows, names = self._drawn_rows(core), list(map(str, self.events["unit"].cat.categories))
        deepest = np.full(len(names), NONE)
        np.maximum.at(deepest, self._codes[0][rows], self.depths[rows])
        units = sorted(range(len(names)), key=lambda unit: _UNIT_RANKS.get(names[unit], 3))
        labels = [ACTIVITIES[name].label if name == "matrix" else name for name in names]
        return [
            UnitLane("" if depth else labels[unit], unit, depth) for unit in units for depth in range(deepest[unit] + 1)
        ]

    def lane_key(self, row: int) -> tuple[int, int] | None:
        """The `unit` and `depth` of the lane that shows an event, if one does."""
        return (int(self._codes[0][row]), int(self.depths[row])) if self.is_drawn[row] else None

    def unit(self, core: int, lane: UnitLane) -> Track:
        """Each instruction works, sleeps if it waits for a partner, and works again."""
        rows = self._drawn_rows(core)
        rows = rows[(self._codes[0][rows] == lane.unit) & (self.depths[rows] == lane.depth)]
        begin, end = self.begin[rows], np.maximum(self.finish[rows], self.begin[rows] + INSTANT_NS)
        slept, woken = (np.fmin(self.events[name].to_numpy()[rows], end) for name in ("wait_start_ns", "wait_end_ns"))
        work, wait = self.work_kind(rows), np.where(np.isin(rows, list(self.faulty_rows)), self.stuck, self.waiting)
        parts = ([begin, slept, woken], [slept, woken, end], [work, wait, work], [rows] * 3)
        starts, ends, kinds, events = (np.column_stack(part).ravel() for part in parts)
        return track_of(starts, ends, kinds, events, self.idle)

    @cached_property
    def orders(self) -> dict[str, list[int]]:
        """The cores in each of `ORDERS`. An order is that of the whole run, so lanes stay in place during a zoom."""
        works = np.array([activity.role == "work" for activity in self.activities])
        work = self.spans[works[self.spans["activity"]]]
        keys = {
            "core": pd.Series(self.cores, self.cores),
            "busy": (work["start_ns"] - work["end_ns"]).groupby(work["core"]).sum(),
            "path": pd.Series(-np.diff(self.path.edges)).groupby(self.path_cores).sum(),
            "start": work["start_ns"].groupby(work["core"]).min(),
            "end": work["start_ns"].groupby(work["core"]).max(),
        }
        return {name: key.reindex(self.cores).sort_values(kind="stable").index.tolist() for name, key in keys.items()}

    @cached_property
    def _codes(self) -> list[np.ndarray]:
        return [self.events[name].cat.codes.to_numpy() for name in ("unit", "op")]

    def _spans_of(self, core: int) -> slice:
        return slice(*self.span_starts[self._slots[core] :][:2].tolist())

    def _drawn_rows(self, core: int) -> np.ndarray:
        """In order of their beginning."""
        rows = self.rows(core).start + np.flatnonzero(self.is_drawn[self.rows(core)])
        return rows[np.argsort(self.begin[rows], kind="stable")]

    def _standing_row(self, core: int, pc: int) -> int:
        """Of the instruction's rounds, the first that has not committed."""
        own = self.events.iloc[self.rows(core)]
        found = np.flatnonzero(own["pc"].to_numpy() == pc)
        open_ = found[own["commit_ns"].isna().to_numpy()[found]]
        return self.rows(core).start + int(open_[0] if len(open_) else found[-1]) if len(found) else NONE


def _starts(table: pd.DataFrame, cores: list[int]) -> np.ndarray:
    return np.append(np.searchsorted(table["core"], cores), len(table))


def _first_free(begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For intervals in order of beginning, the first lane in which each fits."""
    depths = np.zeros(len(begins), np.int32)
    overlaps = np.maximum.accumulate(ends)[:-1] > begins[1:] + INSTANT_NS
    crowded = np.flatnonzero(np.append(overlaps, False) | np.append(False, overlaps))
    free: list[float] = []
    for at, begin, end in zip(crowded.tolist(), begins[crowded].tolist(), ends[crowded].tolist(), strict=True):
        depths[at] = depth = next((lane for lane, since in enumerate(free) if since <= begin + INSTANT_NS), len(free))
        free[depth : depth + 1] = [end]
    return depths
