import json
import random

import numpy as np

import pimviz
from pimviz import plots
from pimviz.analysis.scheduling.graph import ends
from pimviz.analysis.scheduling.layout import layout
from pimviz.plots import task_boxes
from pimviz.plots.schedules import gantt_boxes
from pimviz.plots.task_graphs import arrangement
from tests.analysis.scheduling.graphs import awkward_graph, make_graph
from tests.explorer.scripts import run_script


def graph_of(content, folder):
    (folder / "graph.json").write_text(json.dumps(content))
    return pimviz.read_graph(folder / "graph.json")


def test_the_gantt_chart_has_a_bar_for_each_task():
    result = pimviz.schedule(pimviz.example("task_graph"), 4, "heft")
    chart = plots.gantt(result)
    bars = [
        (int(t), core, at, at + x)
        for bar in chart.data[:2]
        for t, core, at, x in zip(bar.text, bar.y, bar.base, bar.x, strict=True)
    ]
    assert sorted(bars) == list(result.tasks[["id", "core", "start", "finish"]].itertuples(index=False))
    assert len(chart.data[0].x) == (result.tasks["slack"] == 0).sum()
    assert chart.layout.shapes[0].x0 == result.lower_bound


def test_the_graph_shows_where_the_rule_is_wrong():
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    sizes = {trace.name: np.isnan(trace.x).sum() for trace in plots.task_graph(graph).data if trace.type == "scatter"}
    over = (graph.edges["used_bytes"] < graph.edges["bytes"]).sum()
    assert sizes == {"edge": len(graph.edges) - over, "overestimated edge": over, "missed edge": 2}
    near = plots.task_graph(graph, task=12, around=True).data[0].text
    assert sorted(map(int, near)) == [4, 9, 10, 11, 12, 16, 17, 18, 20, 21, 22, 23]


def test_ids_stay_text_and_an_empty_graph_is_drawn(tmp_path):
    result = pimviz.schedule(graph_of({"tasks": [{"id": "<b>%{x}", "weight": 1}]}, tmp_path))
    for trace in (plots.gantt(result).data[0], plots.task_graph(result).data[0]):
        assert list(trace.text) == ["&lt;b&gt;%&#123;x}"]
    empty = pimviz.schedule(graph_of({"tasks": []}, tmp_path))
    assert {len(trace.x) for trace in plots.gantt(empty).data + plots.task_graph(empty).data} == {0}


def test_edges_point_right_and_no_tasks_share_a_place(tmp_path):
    for seed in range(10):
        graph = graph_of(awkward_graph(seed, most=40), tmp_path)
        (column, height), (source, target) = layout(graph), ends(graph, graph.edges)
        assert (column[source] < column[target]).all()
        assert len(np.unique(column + height)) == len(graph.tasks)


def test_a_report_refills_the_tasks_as_python_does(tmp_path, monkeypatch):
    for name, value in {"MOST_LABELLED": 10, "MOST_BARS": 30, "COLUMNS": 25}.items():
        monkeypatch.setattr(task_boxes, name, value)
    rng, cases, expected = random.Random(0), [], []
    finished = pimviz.schedule(graph_of(make_graph("layered", 60), tmp_path), 4, "dcp")
    for result in (finished, finished.replay(40)):
        for boxes in (gantt_boxes(result), arrangement(result).boxes):
            end = boxes.right.max()
            for share in (0.03, 0.3, 0.9):
                span = ((low := rng.uniform(0, end * (1 - share))), low + end * share)
                whole = task_boxes.task_traces(result, boxes, (0, end))
                cases.append([whole, task_boxes.for_any_span(result, boxes), span])
                expected.append(task_boxes.task_traces(result, boxes, span))
    assert {traces[-1]["visible"] for traces in expected} == {True, False}
    found = run_script("screens/schedule/boxes.js", "({refilled}, all) => all.map((one) => refilled(...one))", cases)
    assert found == json.loads(json.dumps(expected, default=np.ndarray.tolist))
