import csv
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.sweeps import is_sweep, sweep_inputs
from pimviz.analysis.sweeps.grid import parse_values, short_key
from pimviz.analysis.sweeps.results import on_front
from pimviz.core.sim.simulation import simulate_totals
from pimviz.support.progress import watching

ROB, BUS, ADC = "core_config.rob_size", "network_config.bus_width", "core_config.matrix_config.adc_count"
SIZE, NETWORK = "core_config.matrix_config.xbar_size", "network_config.net_config_file_path"
PIPELINE, HANG = pimviz.example("pipeline"), pimviz.example("hang")


def test_each_row_equals_a_simulate_of_its_own(program, chip):
    grid = {f"chip_config.{ROB}": np.array([8, 1, 1]), SIZE: [[128, 128], (128, 64)], "sim_config.sim_mode": range(2)}
    frame = pimviz.sweep(program, chip, grid | {"sim_config.sim_time": 0.05})
    assert list(frame)[:5] == ["program", *grid, "sim_config.sim_time"]
    assert frame[f"chip_config.{ROB}"].tolist() == [8] * 4 + [1] * 4
    for row in frame.to_dict("records"):
        trace = pimviz.simulate(program, chip.replace({key: row[key] for key in list(frame)[1:5]}))
        totals = ("latency_ns", "energy_pj", "power_mw", "outputs")
        assert [row[name] for name in totals] == [getattr(trace, name) for name in totals]
    assert frame["energy_pj"].nunique() == 8
    assert pimviz.sweep(PIPELINE, None, {})["latency_ns"].tolist() == [pimviz.simulate(program, chip).latency_ns]


def test_points_that_are_stuck_or_invalid_are_rows(chip):
    programs = [PIPELINE / "program.json", str(HANG / "program.json")]
    frame = pimviz.sweep(programs, chip, {"core_cnt": [12, 7, 0, float("nan"), None, [1]]}).set_index("program")
    pipeline, hang = frame.loc["pipeline/program.json"], frame.loc["hang/program.json"]
    assert pipeline["status"].tolist() == ["ok"] + ["invalid"] * 5
    assert hang["status"].tolist() == ["stuck"] * 2 + ["invalid"] * 4
    assert "needs 10 cores" in pipeline["cause"].iloc[1]
    assert pipeline["cause"].iloc[2] == "core_cnt: must be positive, not 0"
    assert hang["cause"].iloc[0].startswith("5 cores stuck: core 0")
    assert frame["latency_ns"].notna().sum() == 1


def test_a_point_that_fails_is_a_row_and_is_tried_again(program, chip, monkeypatch, tmp_path):
    def simulate(program, chip, speedup):
        if chip[ROB] == 2:
            raise MemoryError("no room")
        return simulate_totals(program, chip, speedup)

    with monkeypatch.context() as patch:
        patch.setattr("pimviz.analysis.sweeps.workers.simulate_totals", simulate)
        frame = pimviz.sweep(program, chip, {ROB: [1, 2, 4]}, output=tmp_path / "out.jsonl")
    assert frame["cause"].tolist() == ["", "MemoryError: no room", ""]
    assert set(pimviz.sweep(program, chip, {ROB: [1, 2, 4]}, output=tmp_path / "out.jsonl")["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({ROB: [1], "core_config.rob_sise": [1]}, "did you mean 'core_config.rob_size'"),
        ({"adc_count": [1]}, f"did you mean '{ADC}'"),
        ({ROB: [1], f"chip_config.{ROB}": [2]}, "twice"),
        ({ROB: []}, "no values"),
        ({ROB: range(1, 2000), BUS: range(1, 2000)}, "limit of 1,000,000 points"),
        ([ROB], "must map chip keys"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(grid, message):
    with pytest.raises(PimvizError, match=message):
        pimviz.sweep("no such program", "no such chip", grid)


def test_other_networks(program, chip, tmp_path):
    (network := tmp_path / "slow.json").write_text('{"latency": {"0": {"1": 5000}}}')
    grid = {NETWORK: ["network.json", str(network), "missing.json"]}
    frame = pimviz.sweep(program, chip, grid, output=tmp_path / "out.jsonl")
    assert frame["status"].tolist() == ["ok", "ok", "invalid"]
    assert frame["latency_ns"][1] == pimviz.simulate(program, chip.replace({NETWORK: str(network)})).latency_ns
    network.write_text("{}")
    assert pimviz.sweep(program, chip, grid, output=tmp_path / "out.jsonl")["latency_ns"][1] < frame["latency_ns"][1]


def test_progress_counts_points(program, chip):
    seen = []
    with watching(lambda label, fraction: seen.append((label, fraction))):
        pimviz.sweep(program, chip, {ROB: [1, 2, 4, 8]})
    assert list(dict.fromkeys(pair for pair in seen if pair[1])) == [("Sweeping", n / 4) for n in (1, 2, 3, 4)]


def test_a_frame_remembers_its_inputs_and_stays_plain(program, chip, tmp_path):
    frame = pimviz.sweep({"mine": program}, chip, {ROB: [1, 2]})
    assert type(frame) is pd.DataFrame
    assert sweep_inputs(frame.sort_values("energy_pj").head(1)) == ({"mine": program}, chip)
    frame.to_parquet(tmp_path / "frame.parquet")
    for copy in (pd.read_parquet(tmp_path / "frame.parquet"), pickle.loads(pickle.dumps(frame))):  # noqa: S301
        assert is_sweep(copy)
        assert sweep_inputs(copy)[0]["mine"].digest == program.digest
    assert not is_sweep(frame[["latency_ns"]])


def test_the_pareto_front_is_what_nothing_beats():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 9, (80, 2)).astype(float), columns=["latency_ns", "energy_pj"])
    frame = frame.assign(program=rng.choice(["a", "b"], 80), outputs=pd.array(rng.choice([0, 1, 2], 80), "Int64"))
    costs = [(p, t / n, e / n) if n else None for t, e, p, n in frame.itertuples(index=False)]

    def beats(a, b):
        return a and a != b and a[0] == b[0] and a[1] <= b[1] and a[2] <= b[2]

    assert on_front(frame).tolist() == [bool(b) and not any(beats(a, b) for a in costs) for b in costs]


def test_sensitivity_ranks_by_halving_and_doubling(program, chip):
    ranked = pimviz.sensitivity(program, chip)
    assert ranked["effect"].dropna().is_monotonic_decreasing
    assert not any("sim_config" in key or chip[key] == 0 for key in ranked["key"])
    by_key, own = ranked.set_index("key"), pimviz.simulate(program, chip)
    doubled = pimviz.simulate(program, chip.replace({ADC: 32}))
    assert by_key.loc[ADC, ["value", "halved", "doubled"]].tolist() == [16, 8, 32]
    assert by_key.loc[ADC, "latency_doubled"] == doubled.latency_ns / own.latency_ns - 1 < 0
    assert by_key.loc[ADC, "energy_doubled"] == doubled.energy_pj / own.energy_pj - 1
    assert by_key.loc["global_memory_config.static_power", "latency_doubled"] == 0
    assert by_key.loc[SIZE, "doubled"] == (256, 256)
    assert by_key.loc["core_cnt", "cause"].startswith("halved: needs 10 cores")
    assert np.isnan(by_key.loc["core_config.matrix_config.dac_resolution", "latency_halved"])  # 1 has no half.


def test_sensitivity_in_throughput_mode_is_for_one_output(program, chip):
    chip = chip.replace({"sim_config.sim_mode": 0, "sim_config.sim_time": 0.3})
    outputs = [pimviz.simulate(program, one, events=False).outputs for one in (chip, chip.replace({ADC: 8}))]
    assert pimviz.sensitivity(program, chip, [ADC])["latency_halved"][0] == pytest.approx(outputs[0] / outputs[1] - 1)
    assert outputs[0] > outputs[1]


def test_what_cannot_be_ranked(program, chip):
    with pytest.raises(PimvizError, match="does not run on the chip as it is"):
        pimviz.sensitivity(HANG / "program.json", chip, ROB)
    with pytest.raises(PimvizError, match="no half or double"):
        pimviz.sensitivity(program, chip, [NETWORK])


@pytest.mark.parametrize(
    ("key", "text", "values"),
    [
        (ROB, " 1, 2,4, ", [1, 2, 4]),
        (ROB, "1..3,8..20+6,32..130*2", [1, 2, 3, 8, 14, 20, 32, 64, 128]),
        (SIZE, "64x128, [32, 32], 16 × 16", [(64, 128), [32, 32], (16, 16)]),
        ("core_config.period", ".5,1e1,True", [0.5, 10, True]),
        (NETWORK, "4x4.json, 1", ["4x4.json", "1"]),
        *((ROB, text, None) for text in ("1 2", "four", "8..1", "0..8*2", "1..8*1", "1..8+0")),
    ],
)
def test_values_as_people_type_them(key, text, values):
    if values is None:
        with pytest.raises(PimvizError, match=key):
            parse_values(key, text)
    else:
        assert parse_values(key, text) == values


def test_ranges_count_together_against_the_limit():
    with pytest.raises(PimvizError, match="limit of 1,000,000 points"):
        parse_values(ROB, "1..600000," * 10_000)


def test_short_keys_tell_all_keys_apart(chip):
    assert len({short_key(key) for key in chip}) == len(list(chip))
    assert [short_key(ROB), short_key("global_memory_config.period")] == ["rob_size", "global_memory.period"]


def test_the_command(cli, program, chip, tmp_path):
    program.save(path := tmp_path / "=SUM(A1).json")
    (grid := tmp_path / "grid.json").write_text(json.dumps({BUS: [16, 32]}))
    command = ("sweep", path, chip.path, "--set", f"{ROB}=1,4", "--grid", grid)
    status, out, _ = cli(*command, "--csv", tmp_path / "table.csv", "--workers", 1)
    assert (status, out.split()[:6]) == (0, ["bus_width", "rob_size", "latency", "energy", "power", "front"])
    table = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert {row["program"] for row in table} == {"'=SUM(A1).json"}
    assert float(table[3]["energy_pj"]) == pimviz.simulate(program, chip).energy_pj
    assert [row[ROB] for row in json.loads(cli(*command, "--json").out)] == [1, 4, 1, 4]

    status, out, err = cli("sweep", path, "-s", f"{ROB}=0,1")
    assert (status, "must be positive" in out, "default chip" in err, "1 of 2 points" in err) == (1, True, True, True)
    status, out, _ = cli("sweep", path, "--chip", chip.path, "--sensitivity")
    assert (status, out.split()[:3]) == (0, ["key", "value", "latency_halved"])
    for arguments, message in [
        (["-s", "rob_size=1"], f"did you mean '{ROB}'"),
        (["-s", ROB], "KEY=VALUES"),
        ([], "either a grid"),
        (["--grid", path, "--sensitivity"], "either a grid"),
    ]:
        status, _, err = cli("sweep", path, *arguments)
        assert (status, message in err) == (2, True)


def test_a_compilers_folder_runs_one_round(cli, tmp_path):
    folder = shutil.copytree(pimviz.example("network"), tmp_path / "compiled")
    chip = json.loads((folder / "config.json").read_text())
    chip["sim_config"] |= {"sim_mode": 0, "sim_time": 1}
    (folder / "config.json").write_text(json.dumps(chip))
    for named, latency in (([], pimviz.load(folder).trace.latency_ns), ([folder / "config.json"], 1e6)):
        _, printed, said = cli("sweep", folder, *named, "--set", f"{ROB}=1", "--json")
        assert json.loads(printed)[0]["latency_ns"] == latency
        assert ("one round" in said) == (not named)
        for source in (folder, folder / "output"):
            assert pimviz.sweep(source, next(iter(named), None), {ROB: [1]})["latency_ns"][0] == latency
    own = pimviz.load(folder)
    assert pimviz.sensitivity(folder, keys=[ROB]).equals(pimviz.sensitivity(own.program, own.chip, [ROB]))


def test_a_key_that_a_grid_file_has_twice_is_refused(cli, tmp_path):
    (tmp_path / "grid.json").write_text(f'{{"{ROB}": [1], "{ROB}": [2]}}')
    status, _, said = cli("sweep", pimviz.example("pipeline"), "--grid", tmp_path / "grid.json")
    assert status == 2 and "twice" in said
