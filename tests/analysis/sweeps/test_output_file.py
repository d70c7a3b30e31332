import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.sweeps import journal, sweep_inputs
from pimviz.support.progress import watching

ROB, SIZE = "core_config.rob_size", "core_config.matrix_config.xbar_size"
SAMPLE = Path(__file__).with_name("version_1.jsonl")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "sweep.jsonl"


def interrupt(label, fraction):
    if fraction >= 0.25:
        raise KeyboardInterrupt


def test_after_an_interrupt_only_what_is_missing_is_run(program, chip, output, simulated):
    grid = {ROB: [*range(8, -1, -1)], SIZE: [(128, 128), (128, 64)]}
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        pimviz.sweep(program, chip, grid, output=output)
    kept = (pimviz.read_sweep(output)["status"] == "ok").sum()
    assert 0 < kept < 16
    with output.open("a") as file:
        file.write('{"program": "program.json", "settings": {"core_co')
    simulated.clear()
    with pytest.warns(pimviz.PimvizWarning, match="last line is cut off"):
        frame = pimviz.sweep(program, chip, grid, output=output)
    assert len(simulated) == 16 - kept
    pd.testing.assert_frame_equal(frame, pimviz.sweep(program, chip, grid))
    pd.testing.assert_frame_equal(pimviz.read_sweep(output), frame)


def test_another_grid_reuses_and_keeps_the_points(program, chip, output, simulated):
    pimviz.sweep(program, chip, {ROB: [1, 2, 4]}, output=output)
    frame = pimviz.sweep({"renamed": program}, chip, {f"chip_config.{ROB}": [2.0], "core_cnt": [12, 16]}, output=output)
    assert (len(simulated), len(frame)) == (4, 2)
    saved = pimviz.read_sweep(output)
    assert saved.iloc[:, :3].to_numpy().tolist() == [["renamed", *row] for row in ([2, 12], [2, 16], [1, 12], [4, 12])]


def test_it_refuses_to_resume_over_other_inputs(program, chip, output):
    pimviz.sweep(program, chip, {ROB: [1]}, output=output)
    before = output.read_bytes()
    hang = pimviz.example("hang") / "program.json"
    for other_program, other_chip, message in [
        (hang, chip, "different program"),
        ([program, hang], chip, "different program"),
        (program, chip.replace({"core_cnt": 13}), r"different chip \(core_cnt was 12\)"),
    ]:
        with pytest.raises(PimvizError, match=message):
            pimviz.sweep(other_program, other_chip, {ROB: [1]}, output=output)
    assert output.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ('"version": 1', '"version": 3', "format version '3'", 1),
        ('"pimviz sweep"', '"notes"', "not an output file", 1),
        ('"digest"', '"hash"', "does not describe", 1),
        ('"chip_path": ', '"chip_path": [], "was": ', "does not describe", 1),
        ('"programs": {"', '"programs": {"\\ud800', "does not describe", 1),
        ('"network": ', '"assumed": ', "has no network", None),
        ('"status": "ok"', '"status": "fine"', "not a point", 2),
        ('"outputs": 1,', '"outputs": 1', "not a point", 2),
        ('"settings": {"core_config.rob_size"', '"settings": {"rob"', "not a point", 2),
    ],
)
def test_a_file_that_is_not_ours_is_refused_and_left_alone(program, chip, output, old, new, message, line):
    output.write_text(text := SAMPLE.read_text().replace(old, new, 1))
    for use in (pimviz.read_sweep, lambda path: pimviz.sweep(program, chip, {}, output=path)):
        with pytest.raises(PimvizError, match=message) as caught:
            use(output)
        assert caught.value.line == line
    assert output.read_text() == text


def test_a_file_with_too_many_lines_is_refused(output, monkeypatch):
    monkeypatch.setattr(journal, "MAX_LINES", 50)
    for more in ("\n" * 50, "[]" * 200):
        output.write_text(SAMPLE.read_text() + more)
        with pytest.raises(PimvizError, match="limit of 50 points"):
            pimviz.read_sweep(output)


@pytest.mark.parametrize("name", ["pipe", "a\0b"])
def test_a_program_that_is_no_file_is_left_out(output, name):
    header, *points = map(json.loads, SAMPLE.read_text().splitlines())
    os.mkfifo(output.with_name("pipe"))
    for known in header["programs"].values():
        known["path"] = name
    output.write_text("\n".join(map(json.dumps, [header, *points])))
    assert sweep_inputs(pimviz.read_sweep(output))[0] == {}


def test_whole_numbers_may_have_a_point(output):
    output.write_text(
        "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in SAMPLE.read_text().splitlines())
    )
    pd.testing.assert_frame_equal(pimviz.read_sweep(output), pimviz.read_sweep(SAMPLE), check_dtype=False)


def test_format_version_1_is_still_read(output):
    output.write_bytes(SAMPLE.read_text().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    frame = pimviz.read_sweep(output)
    assert frame[[ROB, SIZE, "status"]].to_numpy().tolist() == [[1, (128, 64), "ok"], [0, (128, 64), "invalid"]]
    assert frame["latency_ns"][0] == 28993
    programs, chip = sweep_inputs(frame)
    assert (programs, chip["core_cnt"]) == ({}, 10)


def test_format_version_2_is_still_read():
    frame = pimviz.read_sweep(SAMPLE.with_name("version_2.jsonl"))
    assert frame[[ROB, "status"]].to_numpy().tolist() == [[1, "ok"], [0, "invalid"]]
    assert frame["latency_ns"][0] == 33891


def test_a_sweep_holds_its_file_even_when_that_is_deleted(program, chip, output):
    refusals = []

    def intrude(label, fraction):
        if label == "Sweeping" and not refusals:
            output.unlink()
            for other in (chip, chip.replace({ROB: 2})):
                with pytest.raises(PimvizError, match="another sweep is using this file") as refusal:
                    pimviz.sweep(program, other, {SIZE: [(64, 64)]}, output=output)
                refusals.append(refusal)

    with watching(intrude):
        frame = pimviz.sweep(program, chip, {ROB: [1, 2, 3]}, output=output)
    assert len(refusals) == 2
    pd.testing.assert_frame_equal(pimviz.read_sweep(output), frame)


def test_a_point_of_another_chip_is_never_resumed(program, chip, output, tmp_path):
    slow = chip.replace({"core_config.matrix_config.adc_count": 1})
    pimviz.sweep(program, chip, {ROB: [2]}, output=tmp_path / "other.jsonl")
    pimviz.sweep(program, slow, {ROB: [3]}, output=output)
    output.write_text(output.read_text() + (tmp_path / "other.jsonl").read_text().splitlines()[1] + "\n")
    with pytest.warns(pimviz.PimvizWarning, match=":3: 1 point from this line on, of another chip or program"):
        frame = pimviz.sweep(program, slow, {ROB: [2]}, output=output)
    assert frame["latency_ns"][0] == pimviz.simulate(program, slow.replace({ROB: 2})).latency_ns


def test_each_point_with_other_crossbars_says_that_it_needs_a_recompile():
    network = pimviz.load(pimviz.example("network"))
    with pytest.warns(pimviz.PimvizWarning, match="without a recompile") as said:
        frame = pimviz.sweep(network.program, network.chip, {SIZE: [(128, 128), (256, 256)]})
    assert ["means nothing without a recompile" in cause for cause in frame["cause"]] == [False, True]
    assert [warning.filename for warning in said] == [__file__]


@pytest.mark.filterwarnings("error::pimviz.PimvizWarning")
def test_a_ranking_does_not_warn_of_the_crossbars_that_it_tries_by_itself():
    network = pimviz.load(pimviz.example("network"))
    assert pimviz.sensitivity(network.program, network.chip, [SIZE])["latency_doubled"].notna().all()


def test_the_points_of_an_opened_file_keep_their_layers(tmp_path):
    network = pimviz.load(pimviz.example("network"))
    pimviz.sweep(network.program, network.chip, {"core_config.rob_size": [4]}, output=tmp_path / "sweep.jsonl")
    explorer = pimviz.explore(tmp_path / "sweep.jsonl", selection={"tab": "timeline"})
    explorer.select(tab="layers", changes={"core_config.rob_size": 4})
    assert explorer.frame["critical_ns"].sum() == pytest.approx(explorer.workspace.sweep["latency_ns"][0])


def test_a_file_moves_with_its_program(program, chip, tmp_path):
    (tmp_path / "a").mkdir()
    program.save(tmp_path / "a/net.json")
    pimviz.sweep(tmp_path / "a/net.json", chip, {ROB: [1]}, output=tmp_path / "a/out.jsonl")
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert list(sweep_inputs(pimviz.read_sweep(tmp_path / "b/out.jsonl"))[0]) == ["net.json"]
    shutil.copy(pimviz.example("hang") / "program.json", tmp_path / "b/net.json")
    assert sweep_inputs(pimviz.read_sweep(tmp_path / "b/out.jsonl"))[0] == {}


def test_output_as_csv_resumes_too(program, chip, tmp_path, simulated):
    for _ in range(2):
        frame = pimviz.sweep(program, chip, {ROB: [1, 2]}, output=tmp_path / "out.csv")
    assert len(simulated) == 2
    assert pd.read_csv(tmp_path / "out.csv")["latency_ns"].tolist() == frame["latency_ns"].tolist()
    with pytest.raises(PimvizError, match="cannot be written"):
        pimviz.sweep(program, chip, {ROB: [1]}, output=tmp_path / "missing/out.jsonl")


def test_ctrl_c_never_lands_inside_a_futures_method(program, chip):
    class Interrupted(ThreadPoolExecutor):
        def submit(self, *work):
            signal.raise_signal(signal.SIGINT)
            survived.append(True)
            return super().submit(*work)

    survived, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with Interrupted() as executor, pytest.raises(KeyboardInterrupt):
        pimviz.sweep(program, chip, {ROB: [1]}, executor=executor)
    assert (survived, signal.signal(signal.SIGINT, before)) == ([True], signal.default_int_handler)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_the_command_resumes_after_a_signal(cli, program, chip, output, simulated, stop, status):
    command = ["sweep", program.path, chip.path, "-o", output, "--set"]
    process = subprocess.Popen(
        [sys.executable, "-m", "pimviz", *command, f"{ROB}=1..5000"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not (output.exists() and output.read_text().count("\n") > 5):
        time.sleep(0.02)
    process.send_signal(stop)
    assert process.wait(120) == status
    kept = pimviz.read_sweep(output)[ROB]
    last = kept.max() + 3
    assert cli(*command, f"{ROB}=1..{last}").status == 0
    assert sorted(one[ROB] for one in simulated) == sorted(set(range(1, last + 1)) - set(kept))
    assert pimviz.read_sweep(output)[ROB].tolist() == list(range(1, last + 1))
