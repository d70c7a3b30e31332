"""The engine against pimsim-nn's answers, a naive model, and cases worked by hand."""

import json

import numpy as np
import pandas as pd
import pytest

from pimviz import read_program, simulate
from tests.core.sim import naive
from tests.core.sim.cases import LOCAL, ROB, chip, looping, op, program, random_case
from tests.shared import CORPUS, needs_corpus

PROGRAMS = CORPUS / "programs"
ROWS = json.loads((PROGRAMS / "expected.json").read_text()) if PROGRAMS.is_dir() else []


@needs_corpus
@pytest.mark.parametrize("row", ROWS, ids=[row["name"] for row in ROWS])
def test_agrees_with_pimsim_nn(row):
    trace = simulate(PROGRAMS / row["program"], PROGRAMS / row["chip"], events=bool(row.get("events")))
    assert trace.stuck["core"].tolist() == row["stuck_cores"]
    assert trace.outputs == row["outputs"]
    for total, tolerance in (("latency_ns", 1e-9), ("energy_pj", 1e-6)):
        expected = None if row["stuck"] else pytest.approx(row[total], rel=tolerance if row["exact"] else 1e-3)
        assert getattr(trace, total) == expected
    if row["exact"] and row["cores"]:
        pd.testing.assert_frame_equal(
            trace.cores[["core", "finish_ns", "rounds"]].astype(float), pd.DataFrame(row["cores"]).astype(float)
        )
    if row.get("events"):
        expected, events = pd.read_csv(PROGRAMS / row["events"]), trace.events[trace.events["round"] == 0]
        assert events["op"].tolist() == expected["op"].tolist()
        numbers = ["core", "pc", *naive.MOMENTS]
        np.testing.assert_allclose(events[numbers], expected[numbers].astype(float), atol=1e-4, rtol=0)


def check_against_naive_model(code, groups, hardware, network, trace):
    model = naive.Model(code, groups, hardware, network).run()
    times = [[getattr(e, moment) for moment in naive.MOMENTS] for core in model.cores.values() for e in core.events]
    expected = np.array(times, float).reshape(-1, len(naive.MOMENTS)) / 1000
    np.testing.assert_array_equal(trace.events.dropna(subset="decode_ns")[naive.MOMENTS], expected)
    assert trace.stuck["core"].tolist() == ([] if model.loops else model.unfinished())
    if model.loops:
        assert trace.cores["rounds"].tolist() == [core.rounds for core in model.cores.values()]
    if trace.stuck.empty:
        assert trace.latency_ns == model.length / 1000
        assert trace.energy_pj == pytest.approx(model.pj, rel=1e-9)


@pytest.mark.parametrize("seed", range(80))
def test_agrees_with_a_naive_model(seed):
    case = random_case(seed)
    trace = simulate(case.program, case.chip)
    check_against_naive_model(*case, trace)
    bare = simulate(case.program, case.chip, events=False)
    assert (bare.latency_ns, bare.energy_pj, bare.outputs) == (trace.latency_ns, trace.energy_pj, trace.outputs)
    assert bare.events.empty
    assert bare.events.dtypes.map(str).equals(trace.events.dtypes.map(str))


@pytest.mark.parametrize("stall", [30, 36, 37, 38, 41, 200])
@pytest.mark.parametrize(
    "scalar",
    [
        op("saddi", rd=1, rs1=1, imm=7),
        op("smuli", rd=1, rs1=1, imm=3),
        op("smuli", rd=1, rs1=1, imm=6),
        op("ssub", rd=1, rs1=2, rs2=1),
        op("sadd", rd=1, rs1=1, rs2=1),
        op("smul", rd=1, rs1=1, rs2=1),
    ],
    ids=str,
)
def test_a_stalled_scalar_repeats_over_skipped_edges(scalar, stall):
    """The register's value shows in whether the last instruction has a hazard, at one exact address."""
    start = [op("sldi", rd=1, imm=5), op("lldi", rd=9, len=16 * stall), op("lldi", rd=9, len=16), scalar]
    powers = {f"core_config.{part}_dynamic_power": 2.0**n for n, part in enumerate(["scalar", "reg_file_write"])}
    hardware = chip({ROB: 8, LOCAL + "write_latency_cycle": 1, "core_config.inst_decode_dynamic_power": 9, **powers})
    value = naive.Model({0: [*start, op("lldi")]}, {0: []}, hardware, {}).run().cores[0].registers[1]
    code = [*start, op("sldi", rd=3, imm=value), op("vavg", rd=1, rs1=9, len=99), op("lmv", rd=8, rs1=3)]
    trace = simulate(program(code), hardware)
    check_against_naive_model({0: code}, {0: []}, hardware, {}, trace)
    assert trace.events["cause"].iloc[-1] == "hazard"


def test_one_write_by_hand():
    # Decoded on edge 1 and dispatched on 3. Two beats of 3 ns end at 9, and it commits one edge later.
    trace = simulate(program([op("lldi", len=32)]), chip())
    assert trace.events[naive.MOMENTS].to_numpy().tolist() == [[1, 3, 3, 9, 10]]
    assert (trace.latency_ns, trace.energy_pj, trace.power_mw, trace.outputs) == (10, 2 * 30 + 2 * 10, 8, 1)
    assert repr(trace) == "<Trace: 1 core, 1 event, 10 ns, 80 pJ>"


def test_a_message_by_hand():
    # The offer arrives at 7 and the answer at 11. The data is read by 15, arrives at 23, and is written by 29.
    events = simulate(program([op("send", core=1, size=32)], [op("recv", core=0, size=32)]), chip()).events
    columns = ["start_ns", "wait_start_ns", "wait_end_ns", "end_ns", "peer", "bytes", "partner"]
    assert events[columns].to_numpy().tolist() == [[3, 3, 11, 15, 1, 32, 1], [3, 3, 23, 29, 0, 32, 0]]
    assert events["energy_pj"].tolist() == [10 + 2 * 20 + 2 * 10, 10 + 2 * 30]


def test_a_wait_is_paired_with_the_signal_that_woke_it():
    signal = op("sync", core=1, event_register=4)
    events = simulate(program([signal, signal], [op("wait", event_register=4, wait_value=2)]), chip()).events
    assert events[["peer", "partner"]].to_numpy().tolist() == [[1, -1], [1, 2], [0, 1]]


def test_throughput_mode_has_an_event_for_every_round():
    trace = simulate(program([op("sldi"), op("lldi", len=16)], [], lines={0: [7, 8], 1: []}), chip(looping(100)))
    writes = trace.events[trace.events["op"] == "lldi"]
    assert writes["round"].tolist() == list(range(len(writes)))
    assert set(writes["line"]) == {8}
    assert set(writes["start_ns"].diff().dropna()) == {6}  # 3 ns, two edges to commit and leave, and one scalar.
    assert (trace.latency_ns, trace.outputs) == (100, trace.cores["rounds"][0])
    assert not (trace.events["commit_ns"] >= 100).any()


def test_takes_paths(tmp_path):
    program([op("lldi", len=32)], groups=()).save(tmp_path / "p.json")
    (tmp_path / "c.json").write_text('{"sim_config": {"sim_mode": 1}}')
    with_paths = simulate(str(tmp_path / "p.json"), tmp_path / "c.json")
    assert with_paths.name == "p.json"
    assert with_paths.latency_ns == 24
    assert simulate(read_program(tmp_path / "p.json")).chip.assumed
    assert simulate(tmp_path).chip == with_paths.chip
