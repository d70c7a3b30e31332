"""`execute`, `verify` and `first_divergence` of networks as PIMCOMP-NN compiled them."""

import json
import random
import warnings

import numpy as np
import onnx
import onnxruntime
import pytest

import pimviz
from pimviz import PimvizError, PimvizWarning, execute, first_divergence, verify
from pimviz.core.execution.execution import verification
from pimviz.core.execution.network.graph import Graph, to_chip_layout
from pimviz.core.model import compiled_of
from pimviz.support.compiling import always_compiled, never_compiled
from tests.core.execution import planting
from tests.core.execution.planting import NETWORKS, copied, first, notes_file, program_file, shift
from tests.core.model.compiles import edited
from tests.shared import CORPUS, needs_corpus

MODELS = CORPUS / "models"
SMALL = [
    *("lenet_element", "rescnn_element", "rescnn_batch", "wide_element"),
    *("fault_copy_lenet_element", "fault_add_rescnn_element", "fault_load_wide_element"),
]
BRANCHES = NETWORKS / "branches_element"


@pytest.fixture
def folder(tmp_path):
    return copied(BRANCHES, tmp_path)


def wrong_of(frame):
    return {layer: wrong for layer, wrong in zip(frame["layer"], frame["wrong"], strict=True) if wrong}


def named(found, instruction):
    return found.origins[(found.origins["core"] == instruction[0]) & (found.origins["pc"] == instruction[1])]


@needs_corpus
@pytest.mark.parametrize("name", SMALL)
def test_the_corpus(name):
    expected = next(each for each in json.loads((MODELS / "expected.json").read_text()) if each["name"] == name)
    workspace, inputs = pimviz.load(MODELS / name), [np.load(MODELS / name / "input.npy")]
    frame, found = verify(workspace, inputs), first_divergence(workspace, inputs)
    assert list(zip(frame["layer"], frame["wrong"], strict=True)) == list(expected["wrong"].items())
    if (divergence := expected["divergence"]) is None:
        assert found is None
        np.testing.assert_allclose(execute(workspace, inputs)[0].ravel(), np.ravel(expected["output"]), atol=1e-4)
        return
    assert (found.layer, list(found.index)) == (divergence["layer"], divergence["index"])
    assert (found.expected, found.actual) == pytest.approx((divergence["expected"], divergence["actual"]), abs=1e-5)
    assert len(found.origins) < 40
    assert not found.sources["wrong"].any()
    if planted := expected.get("planted"):
        assert planted in found.origins[["core", "pc", "op"]].to_dict("records")
        assert f"core {planted['core']}, pc {planted['pc']:,}" in found.cause


@pytest.mark.parametrize("way", [always_compiled, never_compiled])
def test_every_op_that_the_compiler_emits_gives_onnxruntimes_output(way):
    data = np.random.default_rng(1).standard_normal((1, 2, 4, 4), np.float32)
    (right,) = onnxruntime.InferenceSession(BRANCHES / "model.onnx").run(None, {"data": data})
    with way():
        workspace = pimviz.load(BRANCHES)
        (output,), frame = execute(workspace, [data]), verify(workspace, [data])
    assert {"vtanh", "vsigm", "vvmul", "lldi"} <= set(workspace.program.instructions["op"])
    assert (output.shape, output.dtype) == (right.shape, right.dtype)
    np.testing.assert_allclose(output, right, atol=1e-5)
    assert list(frame["layer"]) == ["a", "b", "c", "join", "tanh", "mean", "sigm", "fc"]
    assert frame["max_error"].max() < 1e-5


def test_a_layer_without_values_has_no_row_and_those_after_it_are_checked():
    frame = verify(NETWORKS / "shuffle_element")
    assert (list(frame["layer"]), wrong_of(frame)) == (["a", "b", "pool", "fc"], {})


@pytest.mark.parametrize("seed", range(24))
def test_a_planted_fault_gives_the_plain_runs_values_and_is_among_the_origins(folder, seed):
    rng, listed = random.Random(seed), planting.instructions(folder)
    operation = rng.choice(sorted({each[3]["operation"] for each in listed} - {"ST"}))
    chosen = rng.choice([each for each in listed if each[3]["operation"] == operation and each[3]["stage"] != "BIAS"])
    operand = rng.choice([each for each in planting.REGISTERS if f"{each}_address" in chosen[3]])
    shift(folder, chosen, operand, rng.choice([1, 2, 8]) if (operation, operand) != ("LD", "source") else 1)
    run = verification(workspace := pimviz.load(folder))
    plain = planting.plain_run(folder, run.arrays[0])
    for name, values in run.layers.items():
        np.testing.assert_allclose(to_chip_layout(values.actual), plain[name], atol=1e-9)
    found = first_divergence(workspace)
    assert len(named(found, chosen)) == 1
    assert len(found.origins) < 60


def test_origins_are_the_makers_of_one_element():
    found = first_divergence(BRANCHES, layer="join", index=(0, 5, 1, 2))
    assert (found.wrong, found.cause) == (0, "")
    assert set(found.origins["op"]) <= {"lmv", "send", "recv"}
    assert found.sources[["layer", "index", "elements"]].to_numpy().tolist() == [["c", "[0, 1, 1, 2]", 1]]
    window = first_divergence(BRANCHES, layer="a", index=(0, 3, 0, 0)).sources
    assert window[["origin", "index", "elements"]].to_numpy().tolist() == [
        ["input", "[0, 0, 0, 0]", 8],
        ["bias", "[3]", 1],
    ]
    for bad, says in (
        ({"layer": "flat"}, "no values of a layer 'flat'"),
        ({"layer": "a", "index": 64}, "no element 64"),
    ):
        with pytest.raises(PimvizError, match=says):
            first_divergence(BRANCHES, **bad)


@pytest.mark.parametrize(("operation", "operand"), [("VVMUL", "source_2"), ("LD", "source"), ("ST", "source")])
def test_where_program_and_notes_disagree_the_program_runs(tmp_path, operation, operand):
    fields = {"stage": "INPUT"} if operation == "LD" else {}
    frames, chosen = {}, first(BRANCHES, operation, **fields)
    for name, where in {"program": {"notes": False}, "notes": {"program": False}, "both": {}}.items():
        shift(folder := copied(BRANCHES, tmp_path / name), chosen, operand, 1, **where)
        with warnings.catch_warnings(record=True, action="always") as said:
            frames[name] = wrong_of(verify(folder))
        assert [f"core {chosen[0]}, pc {chosen[1]:,}" in str(each.message) for each in said] == [True] * (
            name != "both"
        )
    assert frames["program"] == frames["both"] != frames["notes"] == {}
    with pytest.warns(PimvizWarning, match="the program is what runs"):
        assert "but by its note" in named(first_divergence(tmp_path / "program/copy"), chosen)["remark"].item()


@pytest.mark.parametrize(
    ("operation", "change", "says"),
    [
        ("VSIGM", {"op": "vtanh"}, "is a vtanh, but by its note it is a vsigm"),
        ("VTANH", {"len": 1}, "takes 1 elements, but by its note it takes 4"),
        ("LLDI", {"imm": 3}, "fills with 3, but by its note it fills with 0"),
        ("MVMUL", {"relu": 1}, "has `relu` 1"),
    ],
)
def test_the_programs_own_op_length_and_value_run(folder, operation, change, says):
    core, pc, _, _ = first(folder, operation)
    with edited(program_file(folder)) as program:
        program[f"core{core}"][pc] |= change
    with pytest.warns(PimvizWarning, match=says):
        assert wrong_of(verify(folder))


def test_bounds_come_from_the_notes(folder):
    right = verification(folder).layers["tanh"].expected
    for operation, bounded in (("VRSU", np.minimum), ("VRSL", np.maximum)):
        folder = copied(BRANCHES, folder.parent / operation)
        chosen = [
            each
            for each in planting.instructions(folder)
            if each[3]["operation"] == "VTANH" and each[3]["stage"] == "POST"
        ]
        with edited(program_file(folder)) as program, edited(notes_file(folder)) as notes:
            for core, pc, at, _ in chosen:
                program[f"core{core}"][pc]["op"] = operation.lower()
                notes["instruction"]["core_list"][core][at] |= {"operation": operation, "imm_value": 0.4}
        np.testing.assert_allclose(
            verification(folder).layers["tanh"].actual, bounded(np.arctanh(right), 0.4), atol=1e-3
        )


def test_a_store_beside_its_place_leaves_an_element_that_is_never_given(folder):
    shift(folder, store := first(folder, "ST"), "destination", 1)
    with pytest.warns(PimvizWarning, match="takes elements 1 to 5 of the values of 'fc', of which there are 5"):
        found = first_divergence(folder)
    assert (found.layer, found.index, found.wrong, len(named(found, store))) == ("fc", (0, 0), 5, 1)
    assert "never gives 1 element" in found.cause


def test_a_stuck_program_is_a_finding_and_has_no_output(folder):
    core, pc, _, _ = first(folder, "RECV", skip=5)
    with edited(program_file(folder)) as program:
        program[f"core{core}"][pc]["size"] += 1
    with pytest.warns(PimvizWarning, match="disagree"), pytest.warns(PimvizWarning, match=f"but core {core} receives"):
        assert wrong_of(verify(folder))["fc"] == 5
    with pytest.raises(PimvizError, match=f"but core {core} receives"):
        execute(folder)


@pytest.mark.filterwarnings("ignore::pimviz.PimvizWarning")
@pytest.mark.parametrize(
    ("name", "layer", "says"),
    [
        ("dropped_element", "b", "drops BatchNormalization norm; it agrees with the network without its dropped ops"),
        ("dropped_batch", "b", "drops BatchNormalization norm; it agrees"),
        ("dropped_element", "c", "it reads the wrong values of b"),
        ("lrnclip_element", "b", "drops LRN lrn"),
        ("lrnclip_element", "c", "drops Clip clip"),
        ("mul_element", "mix", "adds the operands of Mul mix"),
        ("sub_element", "mix", "subtracts both operands of Sub mix from 0"),
        ("flatdrop_element", "fc", "does not reorder the rows of Gemm fc"),
    ],
)
def test_what_the_compiler_does_not_compile_is_named(name, layer, says):
    row = verify(NETWORKS / name).set_index("layer").loc[layer]
    assert row["wrong"] > 0
    assert says in row["cause"]


def test_what_is_said_of_mul_and_sub_is_what_the_program_does():
    for name, meaning in (("mul_element", lambda b, c: b + c), ("sub_element", lambda b, c: -b - c)):
        b, c, mix = (verification(NETWORKS / name).layers[layer].actual for layer in ("b", "c", "mix"))
        np.testing.assert_allclose(mix, meaning(b, c))


def test_a_final_softmax_makes_no_layer_wrong_but_is_said():
    with pytest.warns(PimvizWarning, match="drops Softmax prob"):
        assert not wrong_of(verify(NETWORKS / "softmax_element"))
    with pytest.warns(PimvizWarning, match="The output is not the network's: the compiler drops Softmax prob"):
        execute(NETWORKS / "softmax_element")


def test_a_fault_behind_a_dropped_op_is_not_put_down_to_it(tmp_path):
    folder = copied(NETWORKS / "dropped_element", tmp_path)
    assert not wrong_of(verify(folder, skip_dropped=True))
    shift(folder, chosen := first(folder, "MVMUL", node_index=4), "source", 1)
    with pytest.warns(PimvizWarning, match="Softmax"):
        assert "even against the network without its dropped ops" in verify(folder).set_index("layer")["cause"]["c"]
    found = first_divergence(folder, skip_dropped=True)
    assert (found.layer, len(named(found, chosen))) == ("c", 1)


def test_weights_as_other_exporters_write_them(folder):
    right = execute(folder)[0]
    with edited(folder / "model.onnx") as model:
        weights = next(each for each in model.graph.initializer if each.name == "fc_w")
        weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).T.copy(), "fc_w"))
        model.graph.node[-1].ClearField("attribute")
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="weights", size_threshold=100)
    np.testing.assert_array_equal(execute(folder)[0], right)
    assert not wrong_of(verify(folder))
    (folder / "weights").unlink()
    with pytest.raises(PimvizError, match="keeps its weights in a file that cannot be read"):
        verify(folder)


def test_a_workspace_keeps_no_run_for_other_inputs(tmp_path):
    workspace, data = pimviz.load(BRANCHES), np.ones((1, 2, 4, 4), np.float32)
    before = first_divergence(workspace, [data], layer="a", index=0).actual
    data *= 2
    assert first_divergence(workspace, [data], layer="a", index=0).actual != before


def test_what_cannot_be_run_is_refused(folder):
    def refused(says, *arguments, call=verify, **keywords):
        with pytest.raises(PimvizError, match=says):
            call(*arguments, **keywords)

    refused(r"has the shape \(4, 4, 2\)", folder, [np.ones((4, 4, 2))])
    refused("takes a list of 1 input, not of 2", folder, [np.ones(32)] * 2)
    refused("NaN or infinity", folder, [np.full(32, np.nan)])
    refused("a seed is", folder, seed=-1)
    refused("is not the network that was compiled", folder, model=NETWORKS / "mul_element/model.onnx")
    refused("batch pipeline", NETWORKS / "dropped_batch", call=execute)
    refused("`flat` is for a dump", folder, call=execute, flat=True)
    refused("For a dump, use first_divergence", pimviz.example("tiled_conv"))
    refused("`layer` is for a compiled network", pimviz.example("tiled_conv"), call=first_divergence, layer="a")
    refused("no such file", folder / "absent")
    shift(folder, first(folder, "LMV"), "destination", 1 << 30)
    refused("lmv reaches the address", folder)
    shift(folder, first(folder, "LMV"), "destination", -(1 << 31) + 1000)
    refused("which does not exist", folder)
    (folder / "model.onnx").unlink()
    refused("no ONNX file.*--model", folder)
    notes_file(folder).unlink()
    refused("-v=YES", folder)


def test_a_workspace_of_dumps_runs_its_last():
    path = pimviz.example("strided_fault")
    assert first_divergence(pimviz.load(path)).line == first_divergence(path).line
    np.testing.assert_array_equal(execute(pimviz.load(path))[0], execute(path)[0])


def test_the_bars_are_the_frames_counts():
    frame = verify(pimviz.example("network_fault"))
    figure = pimviz.plots.wrong_layers(frame, layer="conv2")
    assert list(figure.data[2].text) == [f"{count:,}" for count in frame["wrong"]]
    assert figure.data[1].y[-1] == frame["wrong"].iloc[-1] / frame["elements"].iloc[-1]
    assert (figure.layout.shapes[0].x0, list(figure.data[0].customdata)) == (1.6, list(frame["layer"]))


def test_a_workspace_still_gives_its_layers_after_it_was_verified():
    workspace = pimviz.load(pimviz.example("network"))
    checked = verify(workspace)
    assert [name for name in workspace.model.layers if name != "flatten"] == checked["layer"].tolist()


def test_an_input_that_onnxruntime_gives_back_is_not_kept_in_its_feed(monkeypatch):
    """Release 1.24 gives it in the feed's own memory, which is then freed."""
    run, fed = onnxruntime.InferenceSession.run, {}

    def aliasing(session, names, feeds):
        fed.update(feeds)
        return [feeds.get(name, value) for name, value in zip(names, run(session, names, feeds), strict=True)]

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", aliasing)
    graph = Graph(compiled_of(BRANCHES))
    given = graph.reference(graph.input_arrays(None, 0), [0])[0]
    assert [(np.array_equal(given, feed), np.shares_memory(given, feed)) for feed in fed.values()] == [(True, False)]
