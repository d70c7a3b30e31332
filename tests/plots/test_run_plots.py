import numpy as np
import plotly.graph_objects as go
import pytest

import pimviz
from pimviz import plots
from pimviz.plots import lanes, theme
from pimviz.plots.run_summary import run_summary
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, foreign, pipeline, run

HOSTILE = "<img src=x onerror=alert(1)>"


def many_events():
    """Too many to draw one by one. Core 0 works a quarter of the time; core 1 for one picosecond, at 12.345 µs."""
    busy = [(0, "mac", "matrix", 4 * step, 4 * step + 1) for step in range(5000)]
    return foreign(*busy, (1, "add", "vector", 12345, 12345.001))


def marks(figure, name):
    return next(trace for trace in figure.data if name in (trace.uid, trace.name) and trace.visible is not False)


def boxes(figure, name):
    """Each box's left and right side in ns, and its lane."""
    x, y = (np.reshape(corners, (-1, 6)) for corners in (marks(figure, name).x, marks(figure, name).y))
    return np.column_stack([x[:, :2] * 1e9, y[:, [0, 2]].mean(axis=1)]).round(6).tolist()


def test_crowded_lanes_are_binned_and_the_shortest_event_still_shows():
    figure = plots.timeline(many_events(), bins=97, units=[])
    assert type(figure) is go.Figure
    cells = marks(figure, "cells")
    assert np.shape(cells.z) == (5, 97)
    colours = {cells.colorscale[int(cell)][1] for cell in np.ravel(cells.z[:4])}
    assert colours <= {theme.tint("crossbar", strength) for strength in (0.475, 0.65)}  # About a quarter of the time.
    ((left, right, lane),) = boxes(figure, "vector")
    assert (left, lane) == (12345, 2) and right - left > 19997 / 97 / 2
    assert marks(figure, "percent").text == (" 25%", " &lt;1%")


def test_a_bin_stacks_its_colours_by_share():
    shares = np.array([[0.75, 0.25], [0, 0.001], [0, 0], [0.25, 0.25]])
    ink, level = np.divmod(lanes.cells(shares, 4).T, lanes.SIZES.levels)
    np.testing.assert_array_equal(ink, [[0, 0, 0, 1], [1] * 4, [np.nan] * 4, [0, 0, 1, 1]])
    np.testing.assert_array_equal(level[:, 0], [3, 0, np.nan, 1])


def test_a_narrow_window_ends_at_single_events():
    figure = plots.timeline(many_events(), (100.5, 109), cores=[0], units=[])
    assert boxes(figure, "crossbar") == [[100.5, 101, 1], [104, 105, 1], [108, 109, 1]]
    assert marks(figure, "on-deep").text == ("mac",) * 3
    assert marks(figure, "hover").hovertext[1] == "mac, pc 26: crossbar, 104 to 105 ns"


def test_instructions_that_overlap_get_lanes_of_their_own():
    figure = plots.timeline(
        foreign(*((0, "mac", "matrix", *times) for times in ((0, 50), (10, 20), (15, 60), (30, 40), (55, 70))))
    )
    assert figure.layout.yaxis.ticktext[1:] == ("▾ core 0", "crossbar", "", "")
    assert [box for box in boxes(figure, "crossbar") if box[2] > 1] == [
        [0, 50, 2],
        [55, 70, 2],
        [10, 20, 3],
        [30, 40, 3],
        [15, 60, 4],
    ]


def test_a_selected_receive_has_a_frame_and_an_arrow_from_its_send():
    trace = run([LOAD, {"op": "send", "core": 1, "size": 48}], [{"op": "recv", "core": 0, "size": 48}])
    figure, recv = plots.timeline(trace, units=[], event=2), trace.events.loc[2]
    ((left, right, lane),) = boxes(figure, "event")
    assert left < recv["start_ns"] < recv["end_ns"] < right and lane == 2
    assert marks(figure, "message").y == (1, 1.7, None)
    assert marks(figure, "message").x[1] * 1e9 == pytest.approx(recv["wait_end_ns"])
    assert [lane for *_, lane in boxes(figure, "causes")] == [1, 1]


def test_a_layer_s_work_has_its_colour_and_other_work_is_grey():
    trace = pimviz.load(pimviz.example("network")).trace
    read = trace.events.query("layer == 'conv3' and op == 'mvmul'").iloc[0]
    window, core = (read["start_ns"] + 1, read["start_ns"] + 2), [read["core"]]
    colour = theme.layer_colour(list(trace.events["layer"].cat.categories).index("conv3"))
    assert marks(plots.timeline(trace, window, cores=core, colour="layer"), "conv3").fillcolor == colour
    assert 1 in [box[2] for box in boxes(plots.timeline(trace, window, cores=core, layer="conv1"), "other layers")]


@pytest.mark.parametrize(
    "arguments",
    [
        {"window": (5, 5)},
        {"window": (0, np.nan)},
        {"window": 3},
        {"cores": [7]},
        {"bins": 0},
        {"colour": "layer"},
        {"sort": "x"},
        {"units": [7]},
        {"layer": "a"},
        {"event": 1},
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(pimviz.PimvizError):
        plots.timeline(run([LOAD]), **arguments)


def test_each_core_s_causes_fill_the_run():
    trace = pipeline()
    figure = plots.stall_breakdown(pimviz.example("pipeline"))
    assert np.allclose(1e9 * sum(bars.x for bars in figure.data), trace.latency_ns)
    stalls = pimviz.stalls(trace)
    assert 1e9 * marks(figure, "another core").x.sum() == pytest.approx(stalls["ns"][stalls["state"] == "core"].sum())


def test_traffic_pictures():
    trace = run([LOAD, {"op": "send", "core": 1, "size": 48}], [{"op": "recv", "core": 0, "size": 48}])
    matrix = plots.traffic_matrix(trace)
    assert matrix.layout.xaxis.ticktext == ("0", "1", "mem")
    cells = sum(np.nan_to_num(np.array(marks(matrix, ink).z, float)) for ink in ("transfer", "memory"))
    assert cells.tolist() == [[0, 48, 0], [0, 0, 0], [16, 0, 0]]
    arrows = [line for line in plots.traffic_grid(trace).data if line.visible is not False and "-" in (line.uid or "")]
    assert {line.hovertext[0] for line in arrows} == {
        "core 0 → core 1<br>48 B in 1 message",
        "global memory → core 0<br>16 B in 1 message",
    }
    nodes = marks(plots.traffic_grid(pipeline()), "cores")
    assert (nodes.base[6] + nodes.x[6] / 2, nodes.y[6]) == pytest.approx((2, 1))  # The chip has four columns.


def test_two_runs_share_one_axis():
    a, b = (run([LOAD, RELU], **{GLOBAL_READ: cycles}) for cycles in (8, 108))
    figure = plots.compare_runs(pimviz.diff(a, b))
    above, below = boxes(figure, "vector")
    assert (below[0] - above[0], above[2], below[2]) == (100, 1, 3)
    assert figure.layout.xaxis.range == (0, b.latency_ns / 1e9)
    assert figure.layout.shapes[0].x0 == a.events["end_ns"][0] / 1e9
    assert figure.to_json() == plots.compare_runs(a, b).to_json()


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
    figure = plots.timeline(pimviz.example("hang"), units=[])
    arcs = [np.reshape(np.array(marks(figure, uid).y, float), (-1, 18)) for uid in ("waits", "waits-behind")]
    assert (np.concatenate(arcs)[:, [0, 16]].round() - 1).tolist() == [[0, 1], [1, 2], [2, 3], [3, 0], [4, 0]]


def test_the_line_of_a_wait_lies_below_its_caption():
    figure = plots.timeline(pimviz.example("network"), cores=[10], units=[])
    assert "waits for core 8" in marks(figure, "muted").text
    assert {lane for *_, lane in boxes(figure, "waiting")} == {1.345}
