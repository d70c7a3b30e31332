"""`pimviz simulate` in place of pimsim-nn, and reading what either prints."""

import json
import math
import re
import subprocess
import sys

import pytest

from pimviz import PimvizError, example, read_peer_report, read_trace, simulate
from pimviz.core.sim.pimsim_report.reading import is_peer_report
from tests.core.sim.cases import chip, looping, op, program
from tests.shared import CORPUS, needs_corpus

PROGRAMS = CORPUS / "programs"
VERBOSE = {"sim_config.report_verbose_level": 1}
STUCK_LINE = (
    "Simulation error: Latency simulation did not complete within 1.000000 ms; "
    "unfinished cores: core 3 (pc=1, max_pc=0, fetch_complete=true)"
)
LATENCY_REPORT = """\
Loading Inst and Config ---\x20
Reading Instructions From File ---\x20
Read finish
Start Simulation ---\x20
core :0 reached time:1 ns
core :1 reached time:1 ns
core: 0 finish
core: 1 finish

Info: /OSCI/SystemC: Simulation stopped by user.
Simulation Finish
simulator execution time:
|*************** Simulation Report ***************|
Basic Information:
  - config file:        ./chip.json
  - inst file:          program.json
  - verbose level:      1
  - core count:         16
  - simulation mode:    1
Chip Simulation Result:
  - latency:            3e-05 ms
  - average power:      7.666666667 mW
  - average energy:     230 pJ
Core 0 Information
  - finish time:        1.6e-05 ms
Core 1 Information
  - finish time:        3e-05 ms

"""


def untimed(text):
    return re.sub(r"(execution time:)[\d.e-]+s", r"\1", text)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes a program and a chip in the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(changes=None, receiver="recv"):
        program([op("send", core=1, size=32)], [op(receiver, core=0, size=32)]).save("program.json")
        (tmp_path / "chip.json").write_text(json.dumps(chip(changes).to_dict()))
        return "program.json", "./chip.json"

    return write


@needs_corpus
@pytest.mark.parametrize(
    ("report", "code", "hardware"),
    [
        ("latency", "send_first", "verbose"),
        ("throughput", "throughput_slowest_core", "throughput_verbose"),
        ("stuck", "deadlock_ring", "short_timeout_rob8"),
    ],
)
def test_prints_what_pimsim_nn_printed(cli, monkeypatch, report, code, hardware):
    monkeypatch.chdir(PROGRAMS)
    status, out, err = cli("simulate", f"micro/{code}.json", f"chips/{hardware}.json")
    printed = out + "".join(line for line in err.splitlines(True) if line.startswith("Simulation error"))
    assert untimed(printed) == untimed((PROGRAMS / f"reports/{report}.txt").read_text())
    assert status == (report == "stuck")


@needs_corpus
def test_energy_has_pimsim_nns_last_digit(cli):
    assert "94.50000000000001 pJ" in cli("simulate", PROGRAMS / "micro/one_lldi.json", PROGRAMS / "chips/base.json").out


@needs_corpus
@pytest.mark.parametrize(
    ("name", "latency", "energy", "outputs", "stuck", "cores"),
    [
        ("latency", 122, 2093, 1, (), 2),
        ("stuck", None, None, 0, (0, 1, 2), 0),
        ("throughput", 10_000, 272_367, 46, (), 4),
        ("upstream_latency", 122, 2093, 1, (), 2),
        ("upstream_stuck", 0, 15, 1, (), 2),
        ("upstream_throughput", 10_000, 557_442, pytest.approx(4 / 9), (), 9),
    ],
)
def test_reads_pimsim_nns_reports(name, latency, energy, outputs, stuck, cores):
    report = read_peer_report(PROGRAMS / f"reports/{name}.txt")
    assert (report.latency_ns, report.outputs, report.stuck_cores, len(report.cores)) == (
        latency,
        outputs,
        stuck,
        cores,
    )
    assert report.energy_pj == pytest.approx(energy)


@pytest.mark.parametrize("flags", [[], ["--gui"], ["--gui=0", "--instruction-mode=single"], ["true"]])
def test_the_latency_report(cli, files, flags):
    status, out, err = cli("simulate", *files(VERBOSE), *flags)
    assert (status, untimed(out)) == (0, LATENCY_REPORT)
    assert "error" not in err


def test_cores_are_listed_only_if_verbose(cli, files):
    assert cli("simulate", *files()).out.endswith("230 pJ\n\n")


@pytest.mark.parametrize(("flag", "first", "count"), [("--gui=false", "<10%>", 10), ("--gui", "<1>", 100)])
def test_progress_in_throughput_mode(cli, files, flag, first, count):
    lines = re.findall("Progress --- (.*)", cli("simulate", *files(looping(1000)), flag).out)
    assert (lines[0], len(lines)) == (first, count)


def test_a_stuck_run(cli, files, tmp_path):
    status, out, err = cli("simulate", *files(receiver="send"))
    assert (status, "Report" in out) == (1, False)
    assert "within 60000.000000 ms; unfinished cores: core 0 (pc=1, max_pc=0, fetch_complete=true), core 1 (" in err
    assert "core 0, at `send` (pc 0), waits for core 1, which has no `recv` from core 0 left" in err
    (tmp_path / "run.txt").write_text(out + err)
    assert read_peer_report("run.txt").stuck_cores == (0, 1)


def test_json_and_trace(cli, files):
    status, out, _ = cli("simulate", *files(), "--json", "--trace", "run.parquet")
    summary = json.loads(out)
    assert (status, summary["latency_ns"], summary["energy_pj"], summary["stuck"]) == (0, 30, 230, [])
    assert summary["cores"][0] == {"core": 0, "finish_ns": 16, "rounds": None}
    assert read_trace("run.parquet").events["end_ns"].tolist() == [15, 29]
    status, out, _ = cli("simulate", *files(receiver="send"), "--json")
    assert (status, [row["waits_for"] for row in json.loads(out)["stuck"]]) == (1, [1, 0])


def test_the_chip_may_come_as_a_flag(cli, files):
    code, hardware = files()
    assert json.loads(cli("simulate", code, "--chip", hardware, "--json").out)["latency_ns"] == 30


def test_says_what_it_assumed(cli, files):
    assert "assumed: No chip file was given" in cli("simulate", files()[0]).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.json", "chip.json"], "missing.json"),
        (["program.json", "chip.json", "--chip", "chip.json"], "given twice"),
        (["program.json", "program.json"], "not a chip file"),
        (["program.json", "chip.json", "--instruction-mode=directory"], "is a file"),
        (["program.json", "chip.json", "--gui=perhaps"], "perhaps"),
        (["program.json", "chip.json", "run.parquet"], "run.parquet"),
        (["program.json", "chip.json", "--trace", "run.xyz"], "run.xyz"),
    ],
)
def test_bad_input(cli, files, arguments, cause):
    files()
    status, _, err = cli("simulate", *arguments)
    assert (status, cause in err) == (2, True)


@pytest.mark.parametrize("mode", [{}, looping(123_456)])
def test_a_report_reads_back_beside_its_run(cli, files, tmp_path, mode):
    paths = files(VERBOSE | mode)
    (tmp_path / "run.txt").write_bytes(cli("simulate", *paths).out.replace("\n", "\r\n").encode("utf-8-sig"))
    assert is_peer_report("run.txt")
    assert not is_peer_report("chip.json")
    table = read_peer_report("run.txt").beside(simulate(*paths))
    assert len(table) == 7
    assert table["relative_difference"].tolist() == pytest.approx([0] * 7, abs=1e-9)
    slower = simulate(paths[0], chip(mode | {"core_config.period": 5}))
    assert read_peer_report("run.txt").beside(slower)["relative_difference"].abs().max() > 0.1


def test_a_stuck_line_as_a_log_keeps_it(tmp_path):
    (tmp_path / "run.txt").write_text(f"12:00:01 \x1b[31m{STUCK_LINE}\x1b[0m")
    assert read_peer_report(tmp_path / "run.txt").stuck_cores == (3,)


def test_a_report_may_hold_nan(tmp_path):
    (tmp_path / "run.txt").write_text(LATENCY_REPORT.replace("7.666666667 mW", "-nan mW"))
    assert math.isnan(read_peer_report(tmp_path / "run.txt").power_mw)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STUCK_LINE + ", core 4 (pc=", "cut off"),
        (STUCK_LINE[:-9], "cut off"),
        ("hello", "holds no report"),
        ("Simulation error: no such file", "pimsim-nn failed"),
        (LATENCY_REPORT * 2, ":41: holds more than one run"),
        (LATENCY_REPORT.partition("  - average energy")[0], "cut off"),
        (LATENCY_REPORT.partition("0 pJ")[0], ":23: 'average energy' should be a number of pJ"),
    ],
    ids=range(7),
)
def test_a_bad_report(tmp_path, text, cause):
    (tmp_path / "run.txt").write_text(text)
    with pytest.raises(PimvizError, match=cause):
        read_peer_report(tmp_path / "run.txt")


def test_a_deadlock_in_throughput_mode_exits_with_1(cli, tmp_path):
    program([op("recv", core=1), op("send", core=1)], [op("recv", core=0), op("send", core=0)]).save(
        tmp_path / "p.json"
    )
    (tmp_path / "c.json").write_text(json.dumps(chip(looping(1000)).to_dict()))
    status, out, err = cli("simulate", tmp_path / "p.json", tmp_path / "c.json")
    assert (status, "output count:" in out) == (1, True)
    assert "deadlock in throughput mode; 2 cores" in err
    assert "in the cycle 0 → 1 → 0" in err
    status, out, _ = cli("simulate", tmp_path / "p.json", tmp_path / "c.json", "--json")
    assert (status, [row["reason"] for row in json.loads(out)["halted"]]) == (1, ["cycle", "cycle"])


def test_a_small_run_waits_for_neither_pandas_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "pimviz", "simulate", example("pipeline")]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert {"numpy", "pandas", "numba"} & {*imported} == {"numpy"}
