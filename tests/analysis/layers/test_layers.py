import json

import numpy as np
import onnx
import pandas as pd
import pytest

import pimviz
from pimviz.analysis.layers.activity import activity
from pimviz.analysis.layers.sentences import crossbars_headline, layer_reason, layers_headline, waste
from pimviz.core.model import Node
from pimviz.core.model.mapping import PLACED
from pimviz.core.model.placement import from_mapping
from tests.analysis.layers.dumps import TWO_LAYERS
from tests.core.model.compiles import LAYERS
from tests.shared import CORPUS, needs_corpus

COUNTS = ["layer", "instructions", "cores", "copies", "crossbars", "cells", "reads"]


@pytest.fixture(scope="module")
def network():
    return pimviz.load(pimviz.example("network"))


def assert_adds_up(layers, trace):
    energy = pimviz.energy(trace)
    assert layers["critical_ns"].sum() == pytest.approx(trace.length_ns)
    assert layers["energy_pj"].sum() == pytest.approx(energy.loc[energy["kind"] == "dynamic", "pj"].sum())


@needs_corpus
@pytest.mark.parametrize("name", ["lenet_element", "rescnn_batch", "rescnn_element", "fault_load_wide_element"])
def test_counts_are_the_corpus(name):
    """The benchmark holds ResNet-18 to its counts."""
    expected = next(each for each in json.loads((CORPUS / "models/expected.json").read_text()) if each["name"] == name)
    workspace = pimviz.load(CORPUS / "models" / name)
    layers = pimviz.layers(workspace)
    assert layers[COUNTS].to_dict("records") == [{key: each[key] for key in COUNTS} for each in expected["layers"]]
    by_op = workspace.program.instructions.groupby(["layer", "op"], observed=True).size().to_dict()
    assert by_op == {(each["layer"], op): count for each in expected["layers"] for op, count in each["ops"].items()}
    assert_adds_up(layers, workspace.trace)


def test_times_are_those_of_the_events(network):
    layers, events = pimviz.layers(network).set_index("layer"), network.trace.events
    assert layers["op"].tolist() == ["Conv", "AveragePool", "Conv", "Conv", "Flatten", "Gemm", "Gemm"]
    assert layers["instructions"].tolist() == [4705, 1140, 2129, 943, 0, 156, 16]
    assert layers.loc["conv2", "operations"] == 2 * 3 * 3 * 24 * 144 * 6 * 6
    path = pimviz.critical_path(network.trace)
    path["layer"] = events["layer"].to_numpy()[path["event"]]
    for name, own in events.groupby("layer", observed=True):
        steps = path[path["layer"] == name]
        found = layers.loc[name, ["start_ns", "end_ns", "energy_pj", "critical_ns", "critical_crossbar_ns"]].tolist()
        times = [own["start_ns"].min(), own["end_ns"].max(), own["energy_pj"].sum(), steps["ns"].sum()]
        assert found == pytest.approx([*times, steps.loc[steps["op"] == "mvmul", "ns"].sum()])
    assert layers.loc["flatten", ["start_ns", "end_ns"]].isna().all()
    assert_adds_up(layers, network.trace)


def test_the_sentences_are_true_of_the_frame(network):
    layers = pimviz.layers(network)
    layers.loc[:, layers.columns.str.fullmatch("critical_.*ns")] = 0.0
    layers.loc[0, ["critical_ns", "critical_copy_ns", "critical_vector_ns", "critical_core"]] = [750, 600, 150, 2]
    layers.loc[2, ["critical_ns", "critical_crossbar_ns"]] = 250
    assert layers_headline(layers) == "conv1 holds 75% of the critical path, mostly in local copies and fills"
    assert layer_reason(layers, "conv1") == (
        "conv1 takes 750 ns of the run's 1 µs: 80% local copies and fills, 20% vector arithmetic;"
        " the largest part is on core 2."
    )
    assert layer_reason(layers, "flatten") == "It has no instruction in this program."
    assert layers_headline(layers, "crossbars") == "conv2 has 58% of the crossbars, 48 of 83"


def test_each_copy_tiles_its_matrix_and_zeros_are_those_between_groups(network):
    crossbars = pimviz.crossbars(network)
    weights = {node.output[0]: node.input[1] for node in onnx.load(network.model.path).graph.node if node.input[1:]}
    shapes = {"conv1": (36, 48), "conv2": (432, 144), "conv3": (144, 20), "fc1": (720, 40), "fc2": (40, 7)}
    assert weights.keys() == shapes.keys()
    between_groups = np.tile(np.kron(1 - np.eye(2), np.ones((24, 72))), (9, 1))
    for (layer, _), copy in crossbars.groupby(["layer", "copy"], observed=True):
        covered = np.zeros(shapes[layer], int)
        for tile in copy.itertuples():
            part = np.s_[
                tile.first_row : tile.first_row + tile.rows, tile.first_column : tile.first_column + tile.columns
            ]
            covered[part] += 1
            assert tile.zeros == (between_groups[part].sum() if layer == "conv2" else 0)
        assert (covered == 1).all()
    assert not crossbars.duplicated(["core", "crossbar"]).any()
    reads = network.trace.events.query("op == 'mvmul'")
    busy = crossbars.drop_duplicates("group").groupby("core")["busy_ns"].sum()
    assert busy.to_dict() == pytest.approx((reads["end_ns"] - reads["start_ns"]).groupby(reads["core"]).sum().to_dict())


def test_waste(network):
    crossbars = pimviz.crossbars(network)
    crossbars.loc[(crossbars["layer"] == "conv2") & (crossbars["copy"] == 4), "reads"] = 1
    cells = 83 * 128 * 128
    assert waste(crossbars) == pytest.approx((128, 45, 1 - 447_832 / cells, 373_248 / 2 / cells, 1, 8))
    assert crossbars_headline(crossbars).startswith("83 of 128 crossbars are in use: 33% of cells filled, busy ")
    assert crossbars_headline(crossbars, "pool1") == "pool1 has no weights on crossbars"


def test_a_matrix_that_is_wider_than_a_core_is_one_copy():
    placed = np.array([(part, 1, part, 0, part, 3) for part in range(4)], PLACED)
    nodes = (
        Node("x", "OP_INPUT", (), (1, 5), {}),
        Node("fc", "OP_FC", (0,), (1, 20), {"num_input": 5, "num_output": 20}),
    )
    found = from_mapping(placed, nodes, (8, 8), 2)
    assert found.groups["copy"].tolist() == [0, 0, 1, 1]
    assert found.tiles.tolist() == [(0, 0, 8), (0, 8, 8), (1, 16, 4), (2, 0, 8), (2, 8, 8), (3, 16, 4)]


def test_activity_is_the_overlap_of_work_with_each_bin(network):
    events = network.trace.events.query("unit != 'scalar'")
    edges = np.linspace(20_000.5, 290_000, 8)
    names, found = activity(network.trace, edges[0], edges[-1], 7)

    def overlap(start, end):
        inside = np.minimum(end.to_numpy()[:, None], edges[1:]) - np.maximum(start.to_numpy()[:, None], edges[:-1])
        return np.nan_to_num(inside).clip(min=0).sum(axis=0)

    for name, lane in zip(names, found, strict=True):
        own = events[events["layer"] == name]
        work = overlap(own["start_ns"], own["end_ns"]) - overlap(own["wait_start_ns"], own["wait_end_ns"])
        assert lane == pytest.approx(work / np.diff(edges), abs=1e-6)


def test_a_saved_trace_and_another_chip(network, tmp_path):
    network.trace.save(tmp_path / "run.parquet")
    saved, own = pimviz.layers(tmp_path / "run.parquet"), pimviz.layers(network)
    same = ["layer", "instructions", "cores", "critical_ns", "energy_pj"]
    pd.testing.assert_frame_equal(saved[same], own[same])
    assert saved["crossbars"].equals(own["crossbars"])
    chip = network.chip.replace({"core_config.matrix_config.xbar_latency": 700})
    slow = pimviz.layers(network, chip)
    assert slow["critical_crossbar_ns"].sum() > own["critical_crossbar_ns"].sum()
    pd.testing.assert_frame_equal(slow, pimviz.layers(pimviz.simulate(network.program, chip)))


def test_layers_that_share_a_weight_count_their_own_copies(tmp_path):
    first, end = TWO_LAYERS.index("  pim.core"), TWO_LAYERS.index("  return")
    second = TWO_LAYERS[first:end].replace("coreId = 0", "coreId = 1").replace('"fc1"', '"again"')
    (path := tmp_path / "net.mlir").write_text(TWO_LAYERS[:end] + second + TWO_LAYERS[end:])
    assert pimviz.layers(path).set_index("layer")["copies"][["fc1", "again", "fc2"]].tolist() == [1, 1, 2]


def test_a_dump_has_layers_and_crossbars(tmp_path):
    (path := tmp_path / "net.mlir").write_text(TWO_LAYERS)
    assert pimviz.load(path).model.layers == ["fc1", "fc2"]
    layers, crossbars = pimviz.layers(path), pimviz.crossbars(path)
    assert layers.attrs["providers"] == {"fc1": [], "fc2": ["fc1"]}
    assert layers.set_index("layer").loc[["fc1", "fc2"], ["crossbars", "cells", "reads"]].to_numpy().tolist() == [
        [4, 200 * 40, 4],
        [1, 40 * 8, 1],
    ]
    assert layers["instructions"].sum() == len(pimviz.lower(path))
    assert_adds_up(layers, pimviz.simulate(pimviz.lower(path)))
    # The default chip has 8 bits a cell, so a row of 128 cells holds 32 weights of 32 bits.
    tiles = crossbars[["layer", "first_row", "rows", "first_column", "columns"]].to_numpy().tolist()
    assert tiles == [
        ["fc1", 0, 128, 0, 32],
        ["fc1", 0, 128, 32, 8],
        ["fc1", 128, 72, 0, 32],
        ["fc1", 128, 72, 32, 8],
        ["fc2", 0, 40, 0, 8],
    ]
    assert crossbars["cells_filled"][0] == 1


def test_a_source_that_names_no_layers():
    assert pimviz.load(pimviz.example("tiled_conv")).model is None
    assert pimviz.crossbars(pimviz.example("tiled_conv"))["layer"].isna().all()
    for name in ("tiled_conv", "pipeline"):
        with pytest.raises(pimviz.PimvizError, match="nothing here names layers"):
            pimviz.layers(pimviz.example(name))
    with pytest.raises(pimviz.PimvizError, match="which weights each crossbar holds"):
        pimviz.crossbars(pimviz.example("pipeline"))


def test_the_command(cli, network):
    status, out, err = cli("layers", network.path)
    assert (status, out.splitlines()[0]) == (0, layers_headline(pimviz.layers(network)))
    assert [line.split()[0] for line in out.splitlines()[4:]] == LAYERS
    assert "mesh" in err
    assert [row["reads"] for row in json.loads(cli("layers", network.path, "--json").out)] == [144, 0, 288, 72, 0, 6, 1]
    assert cli("layers", network.path, "--model", network.path / "input.npy").status == 2
