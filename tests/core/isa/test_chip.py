import copy
import json
import warnings

import numpy as np
import pytest

from pimviz import Chip, PimvizError, PimvizWarning, example, read_chip
from pimviz.core.isa import default_chip, file_kind
from pimviz.core.isa.chip import chip_digest, network_matrices
from pimviz.core.isa.fit import check_fit
from tests.core.isa.programs import program, write
from tests.shared import CORPUS, needs_corpus


def test_defaults_and_given_values(tmp_path):
    chip = read_chip(write(tmp_path / "c.json", {"chip_config": {"core_config": {"rob_size": 8.0}}}))
    assert (chip["core_config.rob_size"], chip["chip_config.core_cnt"], chip["sim_config.sim_mode"]) == (8, 1, 0)
    assert chip["core_config.matrix_config.period"] == 0.78125
    assert chip["global_memory_config.static_power"] == 1
    assert "no network file" in chip.assumptions[0]


def test_the_network_is_found_beside_the_chip_file(tmp_path):
    write(tmp_path / "net.json", {"latency": {"0": {"2": 4.5, "-7": 15}, "2": {"0": 3}}, "energy": {"2": {"-7": 9}}})
    ids = {"global_memory_switch_id": -7}
    config = {**ids, "core_config": ids, "network_config": {"net_config_file_path": "net.json"}}
    chip = read_chip(write(tmp_path / "c.json", {"chip_config": config}))
    latency, energy = network_matrices(chip, np.array([0, 2]))
    assert (latency.tolist(), energy.tolist()) == ([[0, 4.5, 15], [3, 0, 0]], [[0, 0, 0], [0, 0, 9]])
    assert (file_kind(tmp_path / "c.json"), file_kind(tmp_path / "net.json")) == ("chip", None)
    assert not network_matrices(chip.replace({"network_config.net_config_file_path": ""}), np.array([0]))[0].any()


@pytest.mark.parametrize(
    ("data", "nearest"),
    [
        ({"chip_config": {"core_config": {"rob_sise": 4}}}, "core_config.rob_size"),
        ({"chip_config": {"rob_size": 4}}, "core_config.rob_size"),
        ({"chip_config": {"core_confg": {"rob_size": 4}}}, "core_config"),
        ({"chip_config": {"global_memory_config": {"datawidth": 4}}}, "global_memory_config.data_width"),
        ({"chip_config": {"sim_config": {"sim_mode": 1}}}, "sim_config"),
        ({"sim_config": {"Sim_Mode": 1}}, "sim_config.sim_mode"),
        ({"chip_config": {}, "simconfig": {}}, "sim_config"),
        ({"chip_confg": {}}, "chip_config"),
    ],
)
def test_a_misspelt_key_warns_with_the_nearest(tmp_path, data, nearest):
    with pytest.warns(PimvizWarning, match=f"c.json: .*'{nearest}'"):
        chip = read_chip(write(tmp_path / "c.json", data))
    assert chip == Chip.from_dict({})


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"core_cnt": 0}, "core_cnt: must be positive"),
        ({"core_cnt": "4"}, "must be a number"),
        ({"core_cnt": 10**400}, "limit"),
        ({"core_config": {"rob_size": 1.5}}, "whole number"),
        ({"core_config": {"period": 0}}, "at least 0.001"),
        ({"core_config": {"period": float("nan")}}, "must be a number"),
        ({"core_config": {"scalar_static_power": -1}}, "negative"),
        ({"core_config": {"matrix_config": {"xbar_size": 128}}}, "two numbers"),
        ({"core_config": {"matrix_config": {"pipeline_mode": "no"}}}, "true or false"),
        ({"core_config": []}, "core_config: must be an object"),
        ({"global_memory_switch_id": -1}, "global memory is at"),
        ({"network_config": {"net_config_file_path": "gone.json"}}, "'gone.json' does not exist"),
        ({"network_config": {"net_config_file_path": "\0"}}, "does not exist"),
        ({"network_config": {"net_config_file_path": "c.json"}}, "is not a network file"),
    ],
)
def test_bad_values(tmp_path, config, words):
    with pytest.raises(PimvizError, match=f"c.json: .*{words}"):
        read_chip(write(tmp_path / "c.json", {"chip_config": config}))


@pytest.mark.parametrize("latency", [[], {"a": {}}, {"0": 4}, {"0": {"1": -1}}, {"0": {"1": None}}])
def test_bad_networks(latency):
    with pytest.raises(PimvizError, match=r"^latency"):
        Chip.from_dict({"chip_config": {}, "network": {"latency": latency}})


def test_a_program_is_no_chip():
    with pytest.raises(PimvizError, match="is not a chip file"):
        read_chip(example("hang") / "program.json")


def test_a_whole_number_with_a_point_gives_the_same_chip(tmp_path):
    for name in ("chip.json", "network.json"):
        data = json.loads((example("hang") / name).read_text(), parse_int=float)
        (tmp_path / name).write_text(json.dumps(data))
    assert chip_digest(read_chip(tmp_path / "chip.json")) == chip_digest(read_chip(example("hang")))


def test_replace_and_round_trip():
    chip = read_chip(example("pipeline"))
    wider = chip.replace({"core_config.rob_size": np.int64(16)})
    assert (chip["core_config.rob_size"], wider["core_config.rob_size"]) == (4, 16)
    assert chip_digest(wider) != chip_digest(chip)
    assert Chip.from_dict(json.loads(json.dumps(wider.to_dict()))) == copy.deepcopy(wider) == wider
    with pytest.raises(PimvizError, match=r"did you mean 'core_config\.rob_size'"):
        chip.replace({"rob": 1})


def test_the_default_chip_fits_and_others_are_checked():
    large = program([], [], [], groups=[70, 30], config={"xbar_size": [256, 64], "local_memory_bytes": 5_000_000})
    chip = default_chip(large)
    check_fit(chip, large)
    assert (chip.assumed, chip["sim_config.sim_mode"]) == (True, 1)
    assert chip["core_config.matrix_config.xbar_size"] == (256, 64)
    assert chip["core_config.local_memory_config.memory_size"] == 1 << 23
    for key, words in (("core_cnt", "needs 3 cores"), ("core_config.matrix_config.xbar_array_count", "100 crossbars")):
        with pytest.raises(PimvizError, match=words):
            check_fit(chip.replace({key: 2}), large)


@needs_corpus
def test_real_chip_files_give_no_warning():
    paths = [path for path in (CORPUS / "programs/chips").rglob("*.json") if file_kind(path) == "chip"]
    with warnings.catch_warnings(action="error"):
        chips = [read_chip(path) for path in paths if path.name != "pimcomp_config.json"]
    assert len(chips) > 15
