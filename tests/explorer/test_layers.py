"""The Layers and Crossbars screens."""

import numpy as np
import pandas as pd
import pytest

import pimviz
from pimviz.analysis.layers.crossbars import shape_of
from pimviz.analysis.what_if import advice
from pimviz.explorer import answers
from pimviz.explorer.session import session_of
from pimviz.plots.crossbar_grid import grid_of
from pimviz.plots.crossbars import DIMMED, crossbar_map
from pimviz.plots.saving import for_print
from pimviz.support.units import percent
from tests.analysis.layers.dumps import TWO_LAYERS
from tests.core.model.compiles import NOTES, PROGRAM, checkout
from tests.explorer.scripts import run_script
from tests.explorer.views import parts_in, text_of, view_of


@pytest.fixture(scope="module")
def network():
    return pimviz.load(pimviz.example("network"))


def tabs_of(explorer):
    return [tab["name"] for tab in answers.outline(session_of(explorer))["tabs"]]


@pytest.mark.parametrize("measure", ["critical_ns", "energy_pj", "crossbars", "instructions", "saved_ns"])
def test_the_headline_and_the_ranking_are_the_frames(network, measure):
    explorer = pimviz.explore(network, selection={"tab": "layers", "layer_measure": measure, "layer": "conv3"})
    ranked = explorer.frame.sort_values(measure, ascending=False, kind="stable")
    top, layout = ranked.iloc[0], explorer.figure.layout
    share = top["saved_share"] if measure == "saved_ns" else top[measure] / ranked[measure].sum()
    assert top["layer"] in view_of(explorer).headline
    assert percent(share) in view_of(explorer).headline
    assert list(layout.yaxis.ticktext) == ranked["layer"].tolist()
    assert (layout.shapes[0].y0 + layout.shapes[0].y1) / 2 == ranked["layer"].tolist().index("conv3")


def test_the_inspector_advises_and_explains(network):
    explorer = pimviz.explore(network, selection={"tab": "layers"})
    (later,) = parts_in(view_of(explorer).inspector, "later")
    said = text_of(session_of(explorer).value(later.arguments[0]))
    assert advice(network.trace)[0].sentence.replace("`", " ") in said
    assert "not a promise" in said
    explorer.select(layer="conv2")
    assert "instructions 2,129 cores 8 copies 6 crossbars 48 reads 288" in text_of(view_of(explorer).inspector)


def test_the_graph_has_a_line_for_each_provider(network):
    layers = pimviz.layers(network)
    layers.attrs["providers"]["conv3"].append("conv1")
    y = np.array(pimviz.plots.layer_graph(layers).data[0].y)
    lines = [line[~np.isnan(line)] for line in np.split(y, np.flatnonzero(np.isnan(y)))[:-1]]
    assert sorted((round(line[0]), round(line[-1])) for line in lines) == sorted(
        [(0, 3), *((row, row + 1) for row in range(6))]
    )


def test_each_crossbar_is_filled_as_far_as_its_cells_are(network):
    crossbars = pimviz.crossbars(network)
    grid, areas = (
        grid_of(shape_of(crossbars)),
        {trace.get("name"): trace for trace in crossbar_map.spec(crossbars)["data"]},
    )
    for layer, own in crossbars.groupby("layer", observed=True):
        x, y = (areas[layer][axis].reshape(-1, 5)[:, :3] for axis in "xy")
        widths = np.ptp(x, axis=1) - 0.12 * np.floor(np.ptp(x, axis=1))  # Less the gaps in a run of crossbars.
        weights = (own["rows"] * own["columns"] - own["zeros"]).sum()
        assert (widths * np.ptp(y, axis=1)).sum() / 0.88**2 == pytest.approx(weights / 128**2, rel=1e-4)
        left, top = (place + 0.06 for place in grid.corner(own["core"].to_numpy(), own["crossbar"].to_numpy()))
        assert np.hypot(x[:, :1] - left, y[:, :1] - top).min(axis=1).max() < 1e-4
    idle = areas["idle"]["x"].reshape(-1, 5)
    assert np.ceil(idle[:, 1] - idle[:, 0]).sum() == 128 - len(crossbars)


@pytest.mark.parametrize("measure", ["cells_filled", "time_busy"])
def test_the_script_zooms_and_dims_as_python_does(network, measure):
    crossbars, chosen = pimviz.crossbars(network), {"x": (1, 5), "y": (2, 4), "layer": "conv3"}
    data = {"figure": crossbar_map.spec(crossbars, measure), "chosen": chosen, "dimmed": DIMMED}
    found = run_script("screens/crossbars/script.js", "({adjusted}, d) => adjusted(d.figure, d.chosen, d.dimmed)", data)
    expected = crossbar_map.spec(crossbars, measure, **chosen)
    assert [trace.get("opacity") for trace in found["data"]] == [trace.get("opacity") for trace in expected["data"]]
    assert [found["layout"][axis] for axis in ("xaxis", "yaxis")] == [
        expected["layout"][axis] for axis in ("xaxis", "yaxis")
    ]


def test_a_dump_has_both_screens_and_its_names_stay_text(tmp_path):
    (path := tmp_path / "net.mlir").write_text(TWO_LAYERS.replace('"fc1"', '"<b>%{x}"'))
    explorer = pimviz.explore(path, selection={"tab": "layers"})
    pd.testing.assert_frame_equal(explorer.frame, pimviz.layers(path))
    assert "lowering" in view_of(explorer).note
    assert "<b>%{x}" not in str(explorer.figure.layout.yaxis.ticktext)
    explorer.select(tab="crossbars", layer="fc2")
    assert view_of(explorer).headline.startswith("fc2 has 1 copy on 1 crossbar: ")


@pytest.mark.parametrize(
    ("missing", "tabs"),
    [([PROGRAM], ["layers", "crossbars"]), ([NOTES], ["crossbars"]), ([PROGRAM, NOTES, "model.onnx"], ["crossbars"])],
)
def test_a_part_of_a_compile_shows_what_it_can(tmp_path, missing, tabs):
    explorer = pimviz.explore(checkout(tmp_path, missing))
    assert [tab for tab in tabs_of(explorer) if tab in ("layers", "crossbars")] == tabs
    for tab in tabs:
        explorer.select(tab=tab)
        assert "83" in view_of(explorer).headline
        assert "=YES" in view_of(explorer).note
        assert explorer.figure.data


def test_layers_of_one_colour_are_told_apart_by_their_cores(network):
    crossbars = pimviz.crossbars(network)
    order = ["conv1", "conv2", "conv3", "fc1", *"abcdef", "fc2"]
    crossbars["layer"] = crossbars["layer"].cat.set_categories(order)
    assert {"conv1, cores 0–2", "conv2, cores 2–8", "fc2, core 10"} <= {
        trace.name for trace in crossbar_map(crossbars).data
    }
    timeline = view_of(pimviz.explore(network, selection={"tab": "timeline", "colour": "layer"}))
    assert "cores 8 to 10" in text_of(timeline.inspector)


def test_a_printed_map_is_only_as_high_as_it_can_fill(network):
    figure = crossbar_map(pimviz.crossbars(network))
    assert for_print(figure, 375, False)["layout"]["height"] < 400 < figure.layout.height
