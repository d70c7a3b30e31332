import json

import pimviz
from tests.core.execution.planting import NETWORKS, copied, first, shift


def test_a_wrong_layer_is_status_1_with_its_instructions(cli):
    folder = pimviz.example("network_fault")
    status, out, _ = cli("verify", folder, "--input", folder / "input.npy")
    assert status == 1
    assert "Values first go wrong in conv1, where the program gets 56 of 6,912 elements wrong" in out
    assert "core 1, pc 565" in out


def test_a_right_network_is_status_0_and_has_json(cli):
    status, out, err = cli("verify", NETWORKS / "branches_element", "--json")
    assert (status, err) == (0, "")
    assert {"layer": "a", "elements": 64, "wrong": 0}.items() <= json.loads(out)[0].items()


def test_a_dropped_op_is_named_and_can_be_left_out_of_the_reference(cli):
    status, out, err = cli("verify", NETWORKS / "dropped_element")
    assert (status, "drops BatchNormalization norm" in out, "warning: The compiler drops Softmax" in err) == (
        1,
        True,
        True,
    )
    assert cli("verify", NETWORKS / "dropped_element", "--skip-dropped").status == 0


def test_a_disagreement_with_the_notes_is_status_1_though_all_values_are_right(cli, tmp_path):
    folder = copied(NETWORKS / "branches_element", tmp_path)
    shift(folder, first(folder, "LMV"), "source", 1, program=False)
    status, out, err = cli("verify", folder)
    assert (status, "All 8 layers agree" in out, "finding: Program and notes disagree" in err) == (1, True, True)
    assert "but by its note it reads from" in cli("check", folder).out
    assert "by its note" not in cli("check", NETWORKS / "branches_element").out


def test_the_model_may_lie_anywhere_and_bad_input_is_status_2(cli, tmp_path):
    folder = copied(NETWORKS / "branches_element", tmp_path)
    model = (folder / "model.onnx").rename(tmp_path / "elsewhere.bin")
    assert cli("verify", folder, "--model", model).status == 0
    for arguments, says in (((), "--model"), (("--model", model, "--input", model), "not a .npy file")):
        status, _, err = cli("verify", folder, *arguments)
        assert (status, says in err) == (2, True)
