import numpy as np
import plotly.graph_objects as go
import pytest

import pimviz
from pimviz import plots
from pimviz.plots.activities import run_summary
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, foreign, pipeline, run

HOSTILE = "<img src=x onerror=alert(1)>"


def many_events():
    """Too many to draw one by one. Core 0 works a quarter of the time; core 1 for one picosecond, at 12.345 µs."""
    busy = [(0, "mac", "matrix", 4 * step, 4 * step + 1) for step in range(5000)]
    return foreign(*busy, (1, "add", "vector", 12345, 12345.001))


def marks(figure, name):
    return next(bars for bars in figure.data if bars.name == name)


def test_binned_lanes_keep_all_the_time():
    figure = plots.timeline(many_events(), bins=97)
    assert type(figure) is go.Figure
    assert max(len(bars.x) for bars in figure.data) <= 5 * 2 * 97
    for name, ns in (("crossbar", 5000), ("vector", 0.001)):
        x, y = (np.reshape(corners, (-1, 5)) for corners in (marks(figure, name).x, marks(figure, name).y))
        area = np.dot(x[:, 1] - x[:, 0], y[:, 2] - y[:, 1])
        assert 1000 * area / 0.8 == pytest.approx(ns, rel=1e-6)  # A full lane is 0.8 high.
    assert marks(figure, "vector").x[0] <= 12.345 <= marks(figure, "vector").x[1]


def test_a_narrow_window_ends_at_single_events():
    bars = marks(plots.timeline(many_events(), (100.5, 109), cores=[0]), "crossbar")
    assert (list(bars.base), list(bars.x)) == ([100.5, 104, 108], [0.5, 1, 1])
    assert bars.hovertext[1] == "mac, pc 26: matrix, 104 to 105 ns"


@pytest.mark.parametrize("arguments", [{"window": (5, 5)}, {"window": (0, np.nan)}, {"cores": [7]}, {"bins": 0}])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(pimviz.PimvizError):
        plots.timeline(run([LOAD]), **arguments)


def test_each_core_s_causes_fill_the_run():
    trace = pipeline()
    figure = plots.stall_breakdown(pimviz.example("pipeline"))
    assert np.allclose(1000 * sum(bars.x for bars in figure.data), trace.latency_ns)
    stalls = pimviz.stalls(trace)
    assert 1000 * marks(figure, "another core").x.sum() == pytest.approx(stalls["ns"][stalls["state"] == "core"].sum())


def test_traffic_pictures():
    trace = run([LOAD, {"op": "send", "core": 1, "size": 48}], [{"op": "recv", "core": 0, "size": 48}])
    (cells,) = plots.traffic_matrix(trace).data
    assert cells.x == ("core 0", "core 1", "global memory")
    assert np.nan_to_num(cells.z).tolist() == [[0, 48, 0], [0, 0, 0], [16, 0, 0]]
    *arrows, nodes = plots.traffic_grid(trace).data
    assert [line.hovertext[0] for line in arrows] == [
        "core 0 to core 1: 48 B in 1 message",
        "global memory to core 0: 16 B in 1 message",
    ]
    assert nodes.text == ("0", "1", "global memory")
    nodes = plots.traffic_grid(pipeline()).data[-1]
    assert (nodes.x[6], nodes.y[6]) == (2, 1)  # The chip has four columns.


def test_two_runs_share_one_axis():
    a, b = (run([LOAD, RELU], **{GLOBAL_READ: cycles}) for cycles in (8, 108))
    figure = plots.compare_runs(pimviz.diff(a, b))
    starts = {bars.yaxis: bars.base[0] for bars in figure.data if bars.name == "vector"}
    assert starts["y2"] - starts["y"] == 100
    assert figure.layout.xaxis.range == (0, b.latency_ns)
    assert figure.layout.shapes[0].x0 == a.events["end_ns"][0]
    assert figure == plots.compare_runs(a, b)


@pytest.mark.parametrize(
    "make", [lambda: run([]), lambda: run([{"op": "nop"}]), lambda: foreign((0, HOSTILE, HOSTILE, 0, 1), name=HOSTILE)]
)
def test_odd_runs_are_drawn_and_text_stays_text(make):
    trace = make()
    for draw in (plots.timeline, plots.stall_breakdown, plots.traffic_matrix, plots.traffic_grid):
        assert "<img" not in str(draw(trace).to_dict())
    assert "<img" not in str(plots.compare_runs(trace, run([LOAD])).to_dict())


def test_headlines():
    def headline(trace):
        return run_summary(trace)[0]

    path = pimviz.critical_path(pipeline())
    share = path["ns"][(path["core"] == 4) & (path["cause"] != "global memory")].sum() / path["ns"].sum()
    assert headline(pipeline()) == f"Core 4 sets the pace: it holds {share:.0%} of the critical path"
    assert headline(run([LOAD], [LOAD], **{GLOBAL_READ: 500})).startswith("Global memory sets the pace")
    assert headline(run([RELU])).startswith("Core 0 holds the whole critical path")
    assert headline(run([{"op": "recv", "core": 1}], [RELU])).endswith("the recv of core 0 has no partner")
    ring = [[{"op": op, "core": other} for op in ("send", "recv")] for other in (1, 0)]
    assert headline(run(*ring)).endswith("cores 0 and 1 wait for each other")
    assert (
        headline(foreign((3, "a", "dma", 0, 2), (5, "b", "pe", 4, 10)))
        == "Core 5 is the busiest, working 60% of the time"
    )


def test_a_hung_run_shows_whom_each_core_waits_for():
    marks = plots.timeline(pimviz.example("hang")).data[-1]
    assert dict(zip(marks.y, marks.text, strict=True)) == {
        core: f"waits for core {other}" for core, other in enumerate([1, 2, 3, 0, 0])
    }
