"""Two runs on one time axis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pimviz.analysis.timing.windows import checked_window
from pimviz.plots import lanes as drawing
from pimviz.plots import theme
from pimviz.plots.run_inks import run_inks
from pimviz.plots.run_lanes import core_lane, lanes_height
from pimviz.plots.run_tracks import run_tracks
from pimviz.plots.tracks import Track
from pimviz.support.errors import PimvizError
from pimviz.workspace.compare import Source, TraceDiff, WorkspaceDiff, as_trace


@theme.picture
def compare_runs(
    a: Source | TraceDiff | WorkspaceDiff,
    b: Source | None = None,
    window: Sequence[float] | None = None,
    *,
    bins: int = 600,
) -> theme.Spec:
    """Run `a` above run `b`, with a line where they first part. `a` may instead be the result of `diff`."""
    result = a.run if isinstance(a, WorkspaceDiff) else a
    if not isinstance(result, TraceDiff):
        if result is None or b is None:
            raise PimvizError("compare_runs takes two runs, or the diff of two runs")
        result = TraceDiff(as_trace(result), as_trace(b))
    span = checked_window(window, max(result.a.length_ns, result.b.length_ns))
    runs = {"A": run_tracks(result.a), "B": run_tracks(result.b)}
    activities = list(dict.fromkeys(activity for run in runs.values() for activity in run.activities))
    inks = run_inks(activities)
    lanes: list[drawing.Lane] = []
    labels, names = [], []
    for (side, run), trace in zip(runs.items(), (result.a, result.b), strict=True):
        name = theme.text(f"{side}: {trace.name}" if trace.name else side)
        names.append({"text": f"<b>{name}</b>", "y": len(lanes), "x": 0, "xref": "paper", "showarrow": False})
        lanes.append(drawing.Lane([Track(np.zeros(1), np.zeros(0, np.uint8), np.zeros(0, np.int32))]))
        labels += ["", *(f"core {core}" for core in run.cores)]
        shared = np.array(list(map(activities.index, run.activities)))
        for track in map(run.core, run.cores):
            lanes.append(core_lane(run, track, [inks.painted(replace(track, kinds=shared[track.kinds]), "unit")]))
    legend = inks.legend(inks.tables["unit"][activities.index(each)] for run in runs.values() for each in run.of_cores)
    arrays = drawing.lane_arrays(lanes, inks.inks, span, bins) | drawing.in_legend(legend)
    line = {"type": "line", "y0": 0, "y1": 1, "yref": "paper", "line": {"dash": "dot", "width": 1}, "opacity": 1}
    partings = [result.first_difference.time_ns / theme.NS_PER_S] if result.first_difference else []
    height = lanes_height(len(lanes), len(lanes))
    return theme.figure(
        result.headline,
        drawing.filled([*drawing.lane_traces(inks.inks), *drawing.legend_traces(inks.inks)], arrays),
        height=height + 100,
        annotations=names,
        shapes=[line | {"x0": at, "x1": at} for at in partings],
        xaxis=theme.time_axis(*span),
        yaxis=drawing.lane_axis(labels, height // 12),
        **drawing.LAYOUT,
    )
