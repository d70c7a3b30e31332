import pimviz
from pimviz import plots


def test_intrinsic_match_links_pairs_and_marks_the_difference():
    result = pimviz.match_intrinsic("mvmul.transposed", pimviz.example("intrinsic"))
    traces = {trace.name: trace for trace in plots.intrinsic_match(result, result.attempts[1]).data}
    ours, theirs, _ = traces["first difference"].y
    assert "%old" in traces["description"].text[ours] and "arith.mulf" in traces["candidate"].text[theirs]
    assert traces["paired ops"].y == (0, 0, None, 1, 1, None)


def test_intrinsic_match_without_a_nest():
    figure = plots.intrinsic_match(pimviz.match_intrinsic("mvmul", pimviz.example("task_graph")))
    assert "a nest of 2 loops" in figure.layout.title.text


def test_generator_lines():
    settings = [{"max_mr": 1, "prefetch": True}, {"max_mr": 4, "prefetch": False}]
    [heatmap] = plots.generator_lines(pimviz.example("generator"), settings).data
    emitted = dict(zip(heatmap.x, heatmap.z.T.tolist(), strict=True))
    assert heatmap.y == ("max_mr=1 prefetch", "max_mr=4")
    assert (emitted[13], emitted[15], emitted[21], emitted[45]) == ([1, 1], [1, 0], [0, 1], [0, 0])
