"""A run over time, and its time by cause."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pimviz.analysis.timing import core_states
from pimviz.core.trace import Trace
from pimviz.plots import theme
from pimviz.plots.activities import Activity, activity_spans, run_summary
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace.compare import Source, as_trace

_MOST_SINGLE_SPANS = 10_000
_LANE_HEIGHT = 0.8
_WAIT_HEIGHT = 0.15
_WAITING = Activity("waiting", "waiting", "wait")

Window = tuple[float, float]


def timeline(
    trace: Source, window: Window | None = None, *, cores: Iterable[int] | None = None, bins: int = 600
) -> go.Figure:
    """A lane for each core over `window`, which is `(from_ns, to_ns)` and by default the whole run.

    Up to 10,000 spans are drawn one by one. More are summed into `bins` columns, in which the height of each colour
    is its share of the time: none is left out. For finer detail, ask for a narrower window.
    """
    trace = as_trace(trace)
    window = checked_window(window, trace.length_ns)
    lanes = _chosen_cores(trace, cores)
    figure = theme.figure(run_summary(trace)[0], barmode="overlay", height=lanes_height(len(lanes)) + 140)
    figure.add_traces(lane_marks(trace, lanes, window, bins, is_crowded(trace, lanes, window)))
    if len(stuck := trace.stuck[trace.stuck["core"].isin(lanes)]):
        figure.add_trace(_stuck_marks(stuck, lanes, trace.length_ns / time_unit(window[1] - window[0])[0]))
        figure.update_layout(margin_r=130)
    return figure.update_layout(xaxis=time_axis(window), yaxis=core_axis(lanes))


def stall_breakdown(trace: Source) -> go.Figure:
    """Each core's whole run as one bar, split by cause."""
    trace = as_trace(trace)
    spans, activities = activity_spans(trace)
    lanes = trace.cores["core"].tolist()
    time = (spans["end_ns"] - spans["start_ns"]).groupby([spans["activity"], spans["core"]]).sum()
    size, unit = time_unit(trace.length_ns)
    figure = theme.figure(run_summary(trace)[0], barmode="stack", height=lanes_height(len(lanes)) + 160)
    for code, activity in enumerate(activities):
        figure.add_bar(
            x=time.loc[code].reindex(lanes, fill_value=0).to_numpy() / size,
            orientation="h",
            hovertemplate=f"%{{x:,.4~f}} {unit}",
            **_look(activity),
        )
    legend = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "traceorder": "normal"}
    return figure.update_layout(xaxis_title=f"time ({unit})", yaxis=core_axis(lanes), legend=legend)


def checked_window(window: Window | None, length_ns: float) -> Window:
    if window is None:
        return 0.0, length_ns or 1.0
    if len(window) != 2 or not np.isfinite(window).all() or window[0] >= window[1]:
        raise PimvizError(f"a window is (from_ns, to_ns), the earlier time first; not {quote(window)}")
    return float(window[0]), float(window[1])


def time_unit(ns: float) -> tuple[float, str]:
    """The unit in which to write times up to `ns`, and its size."""
    return next(((size, unit) for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs")) if ns >= size), (1.0, "ns"))


def time_axis(window: Window) -> dict[str, Any]:
    size, unit = time_unit(window[1] - window[0])
    return {"range": [end / size for end in window], "title": f"time ({unit})", "tickformat": ",~r"}


def core_axis(lanes: list[int]) -> dict[str, Any]:
    every = -(-len(lanes) // 80) or 1
    names = [f"core {core}" for core in lanes[::every]]
    return {"tickvals": list(range(0, len(lanes), every)), "ticktext": names, "range": [len(lanes) - 0.5, -0.5]}


def lanes_height(lanes: int) -> int:
    return min(max(28 * lanes, 80), max(14 * lanes, 450), 1120)


def is_crowded(trace: Trace, lanes: list[int], window: Window) -> bool:
    """Whether the window holds too many spans to draw them one by one."""
    return len(_within(core_states(trace), lanes, window)) > _MOST_SINGLE_SPANS


def lane_marks(trace: Trace, lanes: list[int], window: Window, bins: int, binned: bool) -> list[go.Bar | go.Scatter]:
    """The marks of each activity. Lane `i` is at height `i`, and times are in the unit of `time_axis`."""
    if bins < 1:
        raise PimvizError(f"bins must be at least 1, not {bins}")
    spans, activities = activity_spans(trace)
    spans = _within(spans, lanes, window)
    spans = spans.assign(lane=pd.Index(lanes).get_indexer(pd.Index(spans["core"])))
    shown = [_WAITING if activity.role == "wait" else activity for activity in activities]
    groups = {
        activity: spans[spans["activity"].isin([code for code, other in enumerate(shown) if other == activity])]
        for activity in dict.fromkeys(shown)
        if activity.role != "none"
    }
    groups = {activity: rows for activity, rows in groups.items() if len(rows)}
    if not binned:
        return [_single_marks(trace, activity, rows, window) for activity, rows in groups.items()]
    shares = {activity: _shares(rows, len(lanes), window, bins) for activity, rows in groups.items()}
    work = {activity: part for activity, part in shares.items() if activity.role == "work"}
    marks = [
        _binned_marks(activity, np.full_like(part, -_WAIT_HEIGHT / 2), _WAIT_HEIGHT * (part > 0), window)
        for activity, part in shares.items()
        if activity not in work
    ]
    top = -_LANE_HEIGHT * sum(work.values(), np.zeros((len(lanes), bins))) / 2
    for activity, part in work.items():
        marks.append(_binned_marks(activity, top, _LANE_HEIGHT * part, window))
        top += _LANE_HEIGHT * part
    return marks


def _within(spans: pd.DataFrame, lanes: list[int], window: Window) -> pd.DataFrame:
    return spans[(spans["end_ns"] > window[0]) & (spans["start_ns"] < window[1]) & spans["core"].isin(lanes)]


def _chosen_cores(trace: Trace, cores: Iterable[int] | None) -> list[int]:
    present = trace.cores["core"].tolist()
    chosen = present if cores is None else list(dict.fromkeys(cores))
    if absent := set(chosen) - set(present):
        raise PimvizError(f"the run has no core {min(absent)}", trace.name or None)
    return chosen


def _look(activity: Activity) -> dict[str, Any]:
    marker = {"color": theme.COLOURS[activity.colour], "line": {"width": 0}}
    pattern = {"pattern": {"shape": "/"}} if activity.role == "stuck" else {}
    return {"name": theme.text(activity.label), "legendgroup": activity.colour, "marker": marker | pattern}


def _single_marks(trace: Trace, activity: Activity, spans: pd.DataFrame, window: Window) -> go.Bar:
    size, _ = time_unit(window[1] - window[0])
    start, end = (spans[name].clip(*window).to_numpy() for name in ("start_ns", "end_ns"))
    ops, pcs = (trace.events[name].reindex(spans["event"]) for name in ("op", "pc"))
    what = ["" if pd.isna(pc) else f"{op}, pc {pc:,.0f}: " for op, pc in zip(ops, pcs, strict=True)]
    rows = zip(what, spans["state"], spans["start_ns"], spans["end_ns"], strict=True)
    return go.Bar(
        base=start / size,
        x=(end - start) / size,
        y=spans["lane"].to_numpy(),
        width=_LANE_HEIGHT if activity.role in ("work", "stuck") else _WAIT_HEIGHT,
        orientation="h",
        hovertext=[theme.text(f"{name}{state}, {first:,.12g} to {last:,.12g} ns") for name, state, first, last in rows],
        hoverinfo="text",
        **_look(activity),
    )


def _stuck_marks(stuck: pd.DataFrame, lanes: list[int], at: float) -> go.Scatter:
    """At the run's end, whom each stuck core waits for. One that only waits behind a fault is grey."""
    colours = [theme.COLOURS["muted" if reason == "behind" else "fault"] for reason in stuck["reason"]]
    return go.Scatter(
        x=[at] * len(stuck),
        y=[lanes.index(core) for core in stuck["core"]],
        name="stuck",
        mode="markers+text",
        marker={"symbol": "x", "size": 10, "color": colours},
        text=[f"waits for core {core}" if pd.notna(core) and core >= 0 else "stuck" for core in stuck["waits_for"]],
        textposition="middle right",
        textfont={"color": colours},
        hovertext=[theme.text(message) for message in stuck["message"]],
        hoverinfo="text",
        cliponaxis=False,
    )


def _shares(spans: pd.DataFrame, lanes: int, window: Window, bins: int) -> np.ndarray:
    """For each lane and bin, the share of its time that `spans` cover."""
    edges = np.linspace(*window, bins + 1)
    shares = np.zeros((lanes, bins))
    for _, rows in spans.groupby("lane"):
        times = rows[["start_ns", "end_ns"]].to_numpy()
        lengths = times[:, 1] - times[:, 0]
        covered = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
        shares[rows["lane"].iloc[0]] = np.diff(np.interp(edges, times.ravel(), covered.ravel())) / np.diff(edges)
    return shares


def _binned_marks(activity: Activity, tops: np.ndarray, heights: np.ndarray, window: Window) -> go.Scatter:
    """One filled shape, with a box for each stretch of bins that look alike. A browser would choke on so many bars."""
    size, _ = time_unit(window[1] - window[0])
    edges = np.linspace(*window, heights.shape[1] + 1) / size
    starts = np.flatnonzero((np.diff(np.stack([tops, heights]).round(9), axis=2, prepend=np.nan) != 0).any(axis=0))
    lengths = np.diff(starts, append=heights.size)
    filled = heights.ravel()[starts] > 0
    lane, first = np.divmod(starts[filled], heights.shape[1])
    left, right, top = edges[first], edges[first + lengths[filled]], lane + tops[lane, first]
    bottom, gap = top + heights[lane, first], np.full(len(lane), np.nan)
    look = _look(activity)
    return go.Scatter(
        x=np.column_stack([left, right, right, left, gap]).ravel(),
        y=np.column_stack([top, top, bottom, bottom, gap]).ravel(),
        mode="none",
        fill="toself",
        fillcolor=look.pop("marker")["color"],
        hoverinfo="skip",
        **look,
    )
