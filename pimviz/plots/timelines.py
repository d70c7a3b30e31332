"""A run over time, and its time by cause. `screens/timeline/figure.js` fills a timeline's arrays anew in the page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pimviz.analysis.timing import wait_chain
from pimviz.analysis.timing.windows import Window, checked_window, of_layer
from pimviz.core.trace import NONE, Trace, event_layers
from pimviz.plots import lanes as drawing
from pimviz.plots import theme
from pimviz.plots import timeline_marks as marks
from pimviz.plots.activities import activity_spans
from pimviz.plots.lanes import Arrays, Lane
from pimviz.plots.run_lanes import ROOM, WORDS, core_lane, lane_label, lanes_height, path_lane
from pimviz.plots.run_summary import run_summary
from pimviz.plots.run_tracks import ORDERS, UnitLane, run_tracks
from pimviz.plots.theme import COLOURS, NS_PER_S, Spec
from pimviz.plots.timeline_plan import plan_of
from pimviz.plots.tracks import Track
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace.compare import Source, as_trace


@theme.picture
def timeline(
    trace: Source,
    window: Sequence[float] | None = None,
    *,
    cores: Iterable[int] | None = None,
    bins: int = 600,
    colour: str = "unit",
    sort: str | None = None,
    units: Iterable[int] | None = None,
    layer: str | None = None,
    core: int | None = None,
    event: int | None = None,
    causes: int = 4,
    line: int | None = None,
) -> Spec:
    """The critical path and a lane for each core over `window`, which is `(from_ns, to_ns)`; by default the whole run.

    `colour` is "unit", "cause", "path" or "layer"; `sort` is "core", "busy", "path", "start" or "end". The cores in
    `units` are open into a lane for each unit. With a `layer`, only its cores are shown, and other work is grey.
    `core` is emphasised. `event`, a row of `trace.events`, is framed with its message and the first of its `causes`;
    the instructions of a source `line` are underlined. Crowded lanes are summed into `bins`: nothing is left out.
    """
    trace = as_trace(trace)
    run, plan, layers = run_tracks(trace), plan_of(trace), event_layers(trace)
    span = plan.whole if window is None else checked_window(window, trace.length_ns)
    if colour not in plan.legends:
        raise PimvizError(f"this run can be coloured by {', '.join(plan.legends)}; not by {quote(colour)}")
    if event is not None and event not in range(len(run.events)):
        raise PimvizError(f"the run has no event {quote(event)}", trace.name or None)
    of_layer(trace, layer)
    opened = set(plan.units if units is None else _known_cores(trace, units))
    shown = shown_cores(trace, cores, sort, layer, core)
    rows = [(each, unit) for each in shown for unit in [None, *(run.unit_lanes(each) if each in opened else [])]]
    heights = {(each, unit and (unit.unit, unit.depth)): y for y, (each, unit) in enumerate(rows, 1)}
    of_cores = {each: heights[each, None] for each in shown}

    def painted(track: Track, colouring: str = colour) -> Track:
        return plan.inks.painted(track, colouring, layers, layer)

    def y_of(row: int) -> int | None:
        own = int(run.events["core"].iat[row])
        return heights.get((own, run.lane_key(row) if own in opened else None), of_cores.get(own))

    def lane(each: int, unit: UnitLane | None) -> Lane:
        if unit is not None:
            return core_lane(
                run, track := run.unit(each, unit), [painted(track, colour if colour == "layer" else "unit")]
            )
        over = [painted(run.path_on(each), "cause")] if colour == "path" else []
        peers = run.peers(each) if len(rows) <= ROOM.worded_waits else None
        return core_lane(run, track := run.core(each), [painted(track), *over], peers)

    path = run.path_by_unit if colour in ("unit", "layer") else run.path
    owners = layers.column() if layers and colour == "layer" else None
    lanes = [
        path_lane(run, path, painted(path, "cause" if colour == "path" else colour), owners),
        *(lane(*row) for row in rows),
    ]
    labels = [
        WORDS["path"],
        *(lane_label(each, unit, each in opened, each == core, each in plan.faulty_cores) for each, unit in rows),
    ]
    layout = _layout(labels, len(shown), [0, *[y for each, y in of_cores.items() if each == core]], span, plan.whole)

    inks, selected = plan.inks.inks, NONE if event is None else int(event)
    arrays = drawing.lane_arrays(lanes, inks, span, bins) | _strip_arrays(span, plan.whole)
    arrays |= drawing.in_legend([*plan.legends[colour], *[plan.inks.other_layers] * (layer is not None)])
    arrays |= marks.busy_arrays(
        {y: lanes[y].tracks[0] for y in of_cores.values()}, inks, span, layout["yaxis"]["tickvals"]
    )
    arrays |= marks.message_arrays(run, selected, y_of, span) | marks.tied_arrays(plan.stuck, of_cores)
    arrays["strip"] = plan.strips["layer" if colour == "layer" else "unit"]
    arrays["busy-heading"] = {"x": [0], "y": [0], "text": [WORDS["busy" if window is None else "busy_here"]]}
    arrays["shade"] = drawing.polygons([[[*span, y - 0.5, y + 0.5] for y, (_, unit) in enumerate(rows, 1) if unit]])
    if event is not None:
        arrays["event"] = marks.outlines(run, [selected], y_of, span, bins)
        arrays["causes"] = marks.outlines(run, causes_of(trace, selected, causes), y_of, span, bins)
    if line is not None and "line" in run.events:
        arrays["line"] = marks.underlines(
            run, run.events["line"].eq(line).to_numpy(bool, na_value=False), of_cores, span, bins
        )
    traces = [*drawing.lane_traces(inks), *marks.mark_traces(), *_strip_traces(inks), *drawing.legend_traces(inks)]
    return theme.figure(plan.summaries[layer][0], drawing.filled(traces, arrays), **layout)


@theme.picture
def stall_breakdown(trace: Source) -> Spec:
    """Each core's whole run as one bar, split by cause."""
    trace = as_trace(trace)
    spans, activities = activity_spans(trace)
    cores = trace.cores["core"].tolist()
    time = (spans["end_ns"] - spans["start_ns"]).groupby([spans["activity"], spans["core"]]).sum()
    bars = [
        {"type": "bar", "orientation": "h", "name": theme.text(activity.label), "hovertemplate": "%{x:.4~s}s"}
        | {"x": time.loc[code].reindex(cores, fill_value=0).to_numpy() / NS_PER_S}
        | {
            "marker": theme.HATCH
            if activity.role == "stuck"
            else {"color": COLOURS[activity.colour], "line": {"width": 0}}
        }
        for code, activity in enumerate(activities)
    ]
    height = lanes_height(len(cores), len(cores))
    return theme.figure(
        run_summary(trace)[0],
        bars,
        barmode="stack",
        height=height + 2 * ROOM.margins,
        legend={"traceorder": "normal"},
        xaxis=theme.time_axis(*checked_window(None, trace.length_ns)),
        yaxis=drawing.lane_axis(list(map(WORDS["core"].format, cores)), max(1, height // ROOM.least_pitch)),
    )


def shown_cores(
    trace: Trace, cores: Iterable[int] | None, sort: str | None, layer: str | None, core: int | None
) -> list[int]:
    """The given cores; or else the layer's, with the selected one; or else all."""
    if sort not in (None, *ORDERS):
        raise PimvizError(f"cores can be sorted by {', '.join(ORDERS)}; not by {quote(sort)}")
    order, selected = run_tracks(trace).orders[sort or "core"], _known_cores(trace, [] if core is None else [core])
    chosen = order if layer is None else [*plan_of(trace).layer_cores[layer], *selected]
    chosen = chosen if cores is None else _known_cores(trace, cores)
    return chosen if cores is not None and sort is None else list(filter(set(chosen).__contains__, order))


def causes_of(trace: Trace, event: int, count: int) -> list[int]:
    """The first other events of `wait_chain`. A handshake passes to and fro, so each is named once."""
    limit = 4 * count + 4
    while True:
        chain = wait_chain(trace, event, limit)["event"].tolist()
        if len(others := list(dict.fromkeys(row for row in chain if row != event))) >= count or len(chain) < limit:
            return others[:count]
        limit *= 4


def _known_cores(trace: Trace, cores: Iterable[int]) -> list[int]:
    chosen = list(dict.fromkeys(cores))
    if absent := set(chosen) - set(run_tracks(trace).cores):
        raise PimvizError(f"the run has no core {quote(min(absent, key=str))}", trace.name or None)
    return chosen


def _strip_traces(inks: Sequence[drawing.Ink]) -> list[Spec]:
    place = {"xaxis": "x2", "yaxis": "y2", "hoverinfo": "skip"}
    scatter = {"type": "scatter", "showlegend": False, **place}
    return [
        drawing.cells_trace("strip", inks) | place,
        scatter | {"uid": "veil", "mode": "none", "fill": "toself", "fillcolor": theme.tint("paper", 0.6)},
        scatter | {"uid": "window", "mode": "lines", "line": {"color": COLOURS["text"], "width": 1.5}},
    ]


def _strip_arrays(window: Window, whole: Window) -> Arrays:
    if window == whole:
        return {}
    return {
        "veil": drawing.polygons([[[min(0, window[0]), window[0], 0, 1], [window[1], max(window[1], whole[1]), 0, 1]]]),
        "window": drawing.polygons([[[*window, 0.02, 0.98]]]),
    }


def _layout(labels: list[str], cores: int, kept: list[int], window: Window, whole: Window) -> Spec:
    lanes, is_tall = lanes_height(len(labels), cores), len(labels) > ROOM.axis_on_top
    inner = ROOM.strip + ROOM.gap + ROOM.axis * is_tall + lanes
    times = {"domain": [0, 0.87], "automargin": False}
    names = {"ticks": "outside", "tickcolor": COLOURS["paper"], "automargin": False, "fixedrange": True}
    of_lanes = drawing.lane_axis(labels, lanes // ROOM.least_pitch, kept) | {"tickfont": {"size": 10.5}}
    of_strip = {"range": [1, 0], "anchor": "x2", "tickvals": [0.5], "ticktext": ["whole run"]}
    border = {"type": "rect", "xref": "x2 domain", "yref": "y2 domain", "x0": 0, "x1": 1, "y0": 0, "y1": 1}
    return {
        "height": inner + ROOM.margins,
        "margin": {"l": 78, "r": 36, "t": 8, "b": 26},
        **drawing.LAYOUT,
        "shapes": [border | {"layer": "below", "line": {"color": COLOURS["line"], "width": 1}}],
        "xaxis": theme.time_axis(*window) | times | {"side": "top" if is_tall else "bottom"},
        "yaxis": of_lanes | names | {"domain": [0, lanes / inner]},
        "xaxis2": times | {"range": [0, whole[1] / NS_PER_S], "anchor": "y2", "visible": False, "fixedrange": True},
        "yaxis2": of_strip | names | {"domain": [1 - ROOM.strip / inner, 1]},
        "xaxis3": {"range": [0, 1], "domain": [0.883, 1], "anchor": "y", "visible": False, "fixedrange": True},
    }
