import numpy as np

import pimviz
from pimviz import plots
from pimviz.analysis.scheduling.layout import layout
from tests.analysis.scheduling.graphs import awkward_graph


def test_the_gantt_chart_has_a_bar_for_each_task():
    result = pimviz.schedule(pimviz.example("task_graph"), 4, "heft")
    chart = plots.gantt(result)
    bars = [
        (int(t), core, at, at + x)
        for bar in chart.data
        for t, core, at, x in zip(bar.text, bar.y, bar.base, bar.x, strict=True)
    ]
    assert sorted(bars) == list(result.tasks[["id", "core", "start", "finish"]].itertuples(index=False))
    assert len(chart.data[0].x) == (result.tasks["slack"] == 0).sum()
    assert chart.layout.shapes[0].x0 == result.lower_bound


def test_the_graph_shows_where_the_rule_is_wrong():
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    sizes = {trace.name: len(trace.x) for trace in plots.task_graph(graph).data}
    over = (graph.edges["used_bytes"] < graph.edges["bytes"]).sum()
    assert list(sizes.values()) == [3 * (len(graph.edges) - over), 3 * over, 3 * 2, len(graph.tasks)]
    assert "on the critical path" in [trace.name for trace in plots.task_graph(pimviz.schedule(graph, 2, "dcp")).data]


def test_ids_stay_text_and_an_empty_graph_is_drawn(graph_of):
    result = pimviz.schedule(graph_of({"tasks": [{"id": "<b>%{x}", "weight": 1}]}))
    for trace in (plots.gantt(result).data[0], plots.task_graph(result).data[0]):
        assert list(trace.text) == ["&lt;b&gt;%&#123;x}"]
    empty = pimviz.schedule(graph_of({"tasks": []}))
    assert [len(trace.x) for trace in plots.gantt(empty).data + plots.task_graph(empty).data] == [0] * 4


def test_edges_point_right_and_no_tasks_share_a_place(graph_of):
    for seed in range(10):
        graph = graph_of(awkward_graph(seed, most=40))
        (column, height), (source, target) = layout(graph), graph._ends(graph.edges)
        assert (column[source] < column[target]).all()
        assert len(np.unique(column + height)) == len(graph.tasks)
