"""Two runs on one time axis."""

from __future__ import annotations

import plotly.graph_objects as go

from pimviz.plots import theme
from pimviz.plots.timelines import (
    Window,
    checked_window,
    core_axis,
    is_crowded,
    lane_marks,
    lanes_height,
    time_axis,
    time_unit,
)
from pimviz.support.errors import PimvizError
from pimviz.workspace.compare import Source, TraceDiff, WorkspaceDiff, as_trace


def compare_runs(
    a: Source | TraceDiff | WorkspaceDiff, b: Source | None = None, window: Window | None = None, *, bins: int = 600
) -> go.Figure:
    """Run `a` above run `b`, with a line where they first part. `a` may instead be the result of `diff`."""
    result = a.run if isinstance(a, WorkspaceDiff) else a
    if not isinstance(result, TraceDiff):
        if result is None or b is None:
            raise PimvizError("compare_runs takes two runs, or the diff of two runs")
        result = TraceDiff(as_trace(result), as_trace(b))
    window = checked_window(window, max(result.a.length_ns, result.b.length_ns))
    heights = [lanes_height(len(trace.cores)) for trace in (result.a, result.b)]
    split = heights[1] / sum(heights)
    figure = theme.figure(result.headline, barmode="overlay", height=sum(heights) + 170)
    binned = any(is_crowded(trace, trace.cores["core"].tolist(), window) for trace in (result.a, result.b))
    in_legend = set()
    for name, trace, axis, domain in (("A", result.a, "", [split + 0.02, 1]), ("B", result.b, "2", [0, split - 0.02])):
        lanes = trace.cores["core"].tolist()
        for marks in lane_marks(trace, lanes, window, bins, binned):
            figure.add_trace(marks.update(yaxis=f"y{axis}", showlegend=marks.name not in in_legend))
            in_legend.add(marks.name)
        title = theme.text(f"{name}: {trace.name}" if trace.name else name)
        figure.update_layout({f"yaxis{axis}": {**core_axis(lanes), "domain": domain, "title": title}})
    if parting := result.first_difference:
        at = parting.time_ns / time_unit(window[1] - window[0])[0]
        figure.add_shape(
            type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line={"dash": "dot", "width": 1}, opacity=1
        )
    return figure.update_layout(xaxis={**time_axis(window), "anchor": "y2"})
