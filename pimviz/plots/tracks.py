"""A stretch of time cut into spans, and how much of each kind falls in each bin of a window."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pimviz.analysis.timing.windows import Window


@dataclass(frozen=True, eq=False)
class Track:
    """Spans with no gap: span `i` runs from `edges[i]` to `edges[i + 1]` ns, and is of `kinds[i]` and `events[i]`."""

    edges: np.ndarray
    kinds: np.ndarray
    events: np.ndarray

    def range(self, window: Window) -> tuple[int, int]:
        """The spans that meet the window."""
        first, end = np.searchsorted(self.edges, window, "right").tolist()
        return max(0, first - 1), min(len(self.kinds), end)

    def bin(self, window: Window, bins: int, kinds: int) -> np.ndarray:
        """For each bin of the window, the time of each kind."""
        first, end = self.range(window)
        cuts, edges = np.linspace(*window, bins + 1), self.edges[first : end + 1]
        moments = np.sort(np.concatenate([cuts.clip(edges[0], edges[-1]), edges]).clip(*window), kind="stable")
        spans = np.searchsorted(edges, moments[:-1], "right") - 1
        inside = (spans >= 0) & (spans < end - first)
        cells = np.searchsorted(cuts[1:-1], moments[:-1][inside], "right") * kinds + self.kinds[first + spans[inside]]
        return np.bincount(cells, np.diff(moments)[inside], bins * kinds).reshape(bins, kinds)


def track_of(starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, events: np.ndarray, gap: int) -> Track:
    """The track of spans that are in order of time. The time between them is of the kind `gap`."""
    edges = np.maximum.accumulate(np.append(0.0, np.column_stack([starts, ends])))
    kept = np.diff(edges) > 0
    kinds, events = (
        np.column_stack([np.full(len(own), none), own]).ravel() for own, none in ((kinds, gap), (events, -1))
    )
    return Track(np.append(0.0, edges[1:][kept]), kinds[kept].astype(np.uint8), events[kept].astype(np.int32))
