import numpy as np

import pimviz
from pimviz import plots


def test_intrinsic_match_links_pairs_and_marks_the_difference():
    result = pimviz.match_intrinsic("mvmul.transposed", pimviz.example("intrinsic"))
    traces = {trace.name: trace for trace in plots.intrinsic_match(result, result.attempts[1]).data}
    ours, *_, theirs, _ = traces["first difference"].y
    assert "%old" in traces["description"].text[int(ours)] and "arith.mulf" in traces["candidate"].text[int(theirs)]
    assert set(traces["paired ops"].y[~np.isnan(traces["paired ops"].y)]) == {0, 1}
    assert "<b>%scores</b>" in traces["candidate: memory"].text[2]


def test_intrinsic_match_without_a_nest():
    figure = plots.intrinsic_match(pimviz.match_intrinsic("mvmul", pimviz.example("task_graph")))
    assert "a nest of 2 loops" in figure.layout.title.text


def test_hits_are_counted_by_stage_and_placed_by_line():
    workspace = pimviz.load(pimviz.example("pass_log"))
    hits = pimviz.find(workspace, "memref.alloc")
    assert list(plots.hits_by_stage(hits).data[0].y) == [0, 0, 2, 2, 2, 2, 2]
    stage, dump = list(workspace.dumps.items())[-1]
    assert list(plots.hits_by_line(hits[hits["stage"] == stage], dump).data[1].customdata) == [186, 187]


def test_generator_lines():
    settings = [{"max_mr": 1, "prefetch": True}, {"max_mr": 4, "prefetch": False}]
    figure = plots.generator_lines(pimviz.example("generator"), settings)
    heatmap = figure.data[0]
    shades = dict(enumerate(heatmap.z.T.tolist(), int(heatmap.x0)))
    colours = {line: [heatmap.colorscale[z][1] for z in shades[line]] for line in (13, 15, 21, 45)}
    keys = {trace.name: trace.marker.color for trace in figure.data[1:]}
    some, unlit = "rgba(31,95,191,1)", keys["not emitted"]
    assert figure.layout.yaxis.ticktext == ("max_mr=1 prefetch", "max_mr=4")
    assert colours == {13: [keys["by all"]] * 2, 15: [some, unlit], 21: [unlit, some], 45: [keys["by none"]] * 2}
