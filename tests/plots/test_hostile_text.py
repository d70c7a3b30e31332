import pimviz
from pimviz import plots
from tests import hostile


def test_no_figure_holds_users_text_as_markup(tmp_path):
    folder, trace, graph, generator = (make(tmp_path) for make in hostile.MAKERS)
    old, new = pimviz.load(folder).dumps.values()
    plan = pimviz.schedule(graph, 2, "heft")
    labelled = [plots.instruction_mix(trace), plots.op_changes(old, new), plots.timeline(trace), plots.gantt(plan)]
    labelled += [plots.task_graph(plan), plots.peaks(new)]
    others = [plots.memory_map(new), plots.live_bytes(new), plots.strided_view(new), plots.stall_breakdown(trace)]
    others += [plots.compare_runs(trace, trace), plots.generator_lines(generator)]
    for trace in (trace for figure in labelled + others for trace in figure.data):
        if "%{customdata" not in repr(trace):  # What a click selects is data, unless a label shows it.
            trace.customdata = None
    texts = [repr(figure.to_plotly_json()) for figure in labelled + others]
    assert [text for text in texts if "<img" in text or "$x$" in text] == []
    assert ["&lt;" in text for text in texts[: len(labelled)]] == [True] * len(labelled)
