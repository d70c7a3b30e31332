"""A task graph, and a schedule as a Gantt chart."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from pimviz.analysis.scheduling import Schedule, TaskGraph, as_graph
from pimviz.analysis.scheduling.layout import layout
from pimviz.analysis.scheduling.schedules import format_time
from pimviz.core.ir import Dump
from pimviz.plots.theme import COLOURS, figure, text
from pimviz.support.errors import expect
from pimviz.support.files import StrPath

_MOST_LABELLED = 80
_MOST_IN_SVG = 1000


def _groups(result: Schedule) -> list[tuple[str, str, np.ndarray]]:
    critical = result.tasks["slack"].to_numpy() == 0
    return [("on the critical path", COLOURS["crossbar"], critical), ("has slack", COLOURS["pale"], ~critical)]


def _descriptions(graph: TaskGraph) -> np.ndarray:
    tasks = graph.tasks
    lines = [f", line {line}" for line in tasks["line"]] if "line" in tasks else [""] * len(tasks)
    weight = "estimated weight" if graph.estimated else "weight"
    rows = zip(tasks["id"], lines, tasks["weight"], strict=True)
    return np.array([f"task {text(task)}{line}<br>{weight} {format_time(cost)}" for task, line, cost in rows], object)


def gantt(result: Schedule) -> go.Figure:
    """A lane for each core and a bar for each task, with the critical path and the lower bound."""
    expect(result, Schedule, "a Schedule, which pimviz.schedule gives")
    tasks, described = result.tasks, _descriptions(result.graph)
    unit = "time (estimated; 1 is the time to send a byte)" if result.graph.estimated else "time (in units of weight)"
    lanes = {"title": "core", "autorange": "reversed", "dtick": max(1, result.cores_used // 16)}
    chart = figure(result._headline(), barmode="overlay", xaxis_title=unit, yaxis=lanes)
    chart.update_layout(height=min(900, 200 + 26 * result.cores_used), uniformtext={"minsize": 9, "mode": "hide"})
    for name, colour, chosen in _groups(result):
        some = tasks[chosen]
        chart.add_bar(
            name=name,
            orientation="h",
            base=some["start"],
            x=some["finish"] - some["start"],
            y=some["core"],
            marker={"color": colour, "line": {"width": 0.5 * (len(tasks) <= _MOST_IN_SVG), "color": "white"}},
            text=[text(task) for task in some["id"]] if len(tasks) <= _MOST_IN_SVG else None,
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            hovertext=described[chosen],
            customdata=some[["start", "finish", "slack"]],
            hovertemplate="%{hovertext}<br>%{customdata[0]:,} to %{customdata[1]:,}, slack %{customdata[2]:,}"
            "<extra>core %{y}</extra>",
        )
    bound = f"lower bound {format_time(result.lower_bound)}"
    chart.add_vline(result.lower_bound, line={"dash": "dash", "width": 1}, opacity=1, annotation_text=bound)
    return chart.update_annotations(yanchor="bottom", xanchor="center")


def task_graph(source: TaskGraph | Schedule | Dump | StrPath) -> go.Figure:
    """The tasks from left to right, with the edges that Raptor's rule overestimates or misses.

    Given a schedule, its critical path is marked.
    """
    graph = source.graph if isinstance(source, Schedule) else as_graph(source)
    column, height = layout(graph)
    count, described = len(graph.tasks), _descriptions(graph)
    scatter = go.Scatter if count <= _MOST_IN_SVG else go.Scattergl
    axes = {"xaxis": {"title": "depth (edges from a first task)"}, "yaxis": {"visible": False, "autorange": "reversed"}}
    chart = figure(graph._summary(), showlegend=True, **axes)

    over = graph._overestimated()
    for name, edges, line in (
        ("edge", graph.edges[~over], {"color": COLOURS["waiting"]}),
        ("overestimated", graph.edges[over], {"color": COLOURS["memory"]}),
        ("missed", graph.hidden_edges, {"color": COLOURS["fault"], "dash": "dash"}),
    ):
        if len(edges):
            ends = np.column_stack(graph._ends(edges))
            x, y = (np.column_stack([place[ends], np.full(len(ends), np.nan)]).ravel() for place in (column, height))
            width = 1 if count <= _MOST_LABELLED else 0.4
            chart.add_trace(scatter(x=x, y=y, name=name, mode="lines", line=line | {"width": width}, hoverinfo="skip"))

    groups = _groups(source) if isinstance(source, Schedule) else [("task", COLOURS["pale"], np.ones(count, bool))]
    for name, colour, chosen in groups:
        labels = [text(task) for task in graph.tasks["id"][chosen]] if count <= _MOST_LABELLED else None
        nodes = scatter(
            x=column[chosen],
            y=height[chosen],
            name=name,
            mode="markers" if labels is None else "markers+text",
            marker={"color": colour, "size": 5 if labels is None else 22},
            text=labels,
            textfont={"size": 10, "color": "white" if colour == COLOURS["crossbar"] else COLOURS["text"]},
            hovertext=described[chosen],
            hoverinfo="text",
        )
        chart.add_trace(nodes)
    return chart
