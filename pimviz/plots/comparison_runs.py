"""Runs on one time axis, and beside each core the change in its time by cause."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pimviz.analysis.timing.windows import checked_window
from pimviz.plots import lanes as drawing
from pimviz.plots import theme
from pimviz.plots.comparison_plan import ARRANGEMENTS, COLOURINGS, Comparison
from pimviz.plots.run_lanes import core_lane
from pimviz.plots.tracks import Track
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace.compare import Source, TraceDiff, WorkspaceDiff, as_run_diff, as_trace

_HEADING = drawing.Lane([Track(np.zeros(1), np.zeros(0, np.uint8), np.zeros(0, np.int32))])


def comparison_of(a: Source | TraceDiff | WorkspaceDiff | Mapping[str, Source], b: Source | None = None) -> Comparison:
    if not isinstance(a, Mapping):
        result = as_run_diff(a, b)
        return Comparison(dict(zip(result.names, (result.a, result.b), strict=True)), result)
    runs = {str(name): as_trace(source) for name, source in a.items()}
    if len(runs) < 2 or b is not None:
        raise PimvizError("give two runs, or one dict from name to source that has two or more")
    first, second, *more = runs
    return Comparison(runs, None if more else TraceDiff(runs[first], runs[second], (first, second)))


@theme.picture
def compare_runs(
    a: Source | TraceDiff | WorkspaceDiff | Mapping[str, Source],
    b: Source | None = None,
    window: Sequence[float] | None = None,
    *,
    bins: int = 600,
    colour: str = "unit",
    arrange: str = "runs",
    core: int | None = None,
) -> theme.Spec:
    """Run `a` above run `b`, with a dashed line where they first part and a solid one where the shorter ends.

    `a` may instead be the result of `diff`, or a dict from name to source of any number of runs. Beside each core is
    the change in its time against the first run, by cause. `colour="cause"` also colours the waits, `arrange="cores"`
    puts each core's lanes together, and `core` outlines one core's.
    """
    for name, value, known in (("colour", colour, COLOURINGS), ("arrange", arrange, ARRANGEMENTS)):
        if value not in known:
            raise PimvizError(f"{name} must be {' or '.join(map(repr, known))}, not {quote(value)}")
    plan = comparison_of(a, b)
    if core is not None and core not in plan.cores:
        raise PimvizError(f"no run has a core {quote(core)}")
    span, arranged = checked_window(window, plan.whole[1]), plan.arranged(arrange)

    def lane(side: int, own: int) -> drawing.Lane:
        track = plan.tracks[side].core(own)
        return core_lane(plan.tracks[side], track, [replace(track, kinds=plan.tables[colour][side][track.kinds])])

    lanes = [_HEADING if place is None else lane(*place) for place in arranged.lanes]
    selected = [[*span, y - 0.5, y + 0.5] for y, place in enumerate(arranged.lanes) if place and place[1] == core]
    arrays = drawing.lane_arrays(lanes, plan.inks, span, bins) | drawing.in_legend(plan.legends[colour])
    arrays |= arranged.arrays | {"selected": drawing.polygons([selected])}
    traces = [*drawing.lane_traces(plan.inks), *drawing.legend_traces(plan.inks), *plan.mark_traces]
    layout = drawing.LAYOUT | arranged.layout
    layout["xaxis"] = layout["xaxis"] | theme.time_axis(*span)
    return theme.figure(plan.headline, drawing.filled(traces, arrays), **layout)
