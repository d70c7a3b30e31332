"""Runs that never end, and runs that would be too large."""

import _thread
import threading

import pandas as pd
import pytest

from pimviz import PimvizError, critical_path, example, simulate, stalls
from pimviz.analysis.timing import wait_chain
from pimviz.core.sim import machine, simulation
from pimviz.support.progress import watching
from tests.core.sim.cases import GLOBAL, LOCAL, MATRIX, ROB, chip, looping, op, program, random_case

WRITE = op("lldi", len=16)


def standing(*cores, changes=None):
    stuck = simulate(program(*cores), chip(changes)).halted
    return [(s.core, s.pc, s.op, None if s.waits_for is pd.NA else s.waits_for, s.reason) for s in stuck.itertuples()]


def test_a_cycle_and_a_core_behind_it():
    cores = (
        [op("recv", core=1)],
        [WRITE, op("send", core=2), op("recv", core=2), op("send", core=0)],
        [op("send", core=1), op("recv", core=1)],
        [WRITE],
    )
    assert standing(*cores) == [(0, 0, "recv", 1, "behind"), (1, 1, "send", 2, "cycle"), (2, 0, "send", 1, "cycle")]
    trace = simulate(program(*cores), chip())
    assert trace.stuck["message"][2] == "core 2, at `send` (pc 0), waits for core 1, in the cycle 1 → 2 → 1"
    assert (trace.latency_ns, trace.energy_pj, trace.power_mw, trace.outputs) == (None, None, None, 0)
    assert "3 cores stuck" in repr(trace)


def test_a_missing_partner_is_no_cycle():
    assert standing([op("recv", core=1)], [WRITE]) == [(0, 0, "recv", 1, "no partner")]
    assert standing([op("recv", core=1)], [op("recv", core=0)]) == [
        (0, 0, "recv", 1, "no partner"),
        (1, 0, "recv", 0, "no partner"),
    ]


def test_a_wait_names_the_core_that_would_signal():
    def waits(value):
        return [op("wait", event_register=2, wait_value=value), op("send", core=1)]

    signals = [op("recv", core=0), op("sync", core=0, event_register=2), op("sync", core=0, event_register=3)]
    assert standing(waits(1), signals) == [(0, 0, "wait", 1, "cycle"), (1, 0, "recv", 0, "cycle")]
    assert standing(waits(2), signals) == [(0, 0, "wait", None, "no partner"), (1, 0, "recv", 0, "behind")]


def test_instructions_that_never_leave():
    assert standing([WRITE, op("nop"), WRITE], changes={ROB: 8}) == [(0, 1, "nop", None, "never commits")]
    assert standing([WRITE, op("sldi")], [op("setbw")]) == [
        (0, 1, "sldi", None, "ends with scalar"),
        (1, 0, "setbw", None, "ends with scalar"),
    ]


def test_a_long_ring_is_named_briefly():
    ring = [[op("send", core=(core + 1) % 12), op("recv", core=(core - 1) % 12)] for core in range(12)]
    assert simulate(program(*ring), chip()).stuck["message"][5].endswith("0 → 1 → 2 → 3 → 4 → 5 → … → 11 → 0")


def test_a_run_is_given_up_at_the_timeout():
    changes = {"sim_config.latency_timeout_ms": 50e-6}
    assert standing([WRITE, op("lldi", len=1600)], [WRITE], changes=changes) == [(0, 1, "lldi", None, "timeout")]


def test_the_bundled_hang():
    folder = example("hang")
    assert "cycle" in set(simulate(folder / "program.json", folder / "chip.json").stuck["reason"])


@pytest.mark.parametrize("mode", [{}, looping(1000)])
def test_cores_with_nothing_to_do(mode):
    trace = simulate(program([], []), chip(mode))
    assert trace.stuck.empty
    assert trace.latency_ns == (1000 if mode else 0)
    assert set(stalls(trace)["cause"]) <= {"finished"}
    assert critical_path(trace)["ns"].sum() == trace.length_ns


def test_the_largest_numbers_time_out_and_do_not_overflow():
    most = 2**31 - 1
    keys = [memory + key for memory in (LOCAL, GLOBAL) for key in ("period", "read_latency_cycle")]
    keys += [MATRIX + "period", MATRIX + "adc_latency_cycle", "sim_config.latency_timeout_ms", ROB]
    hardware = chip(dict.fromkeys(keys, most) | {MATRIX + "xbar_size": (most, most)})
    work = [op("mvmul", mbiw=1), op("mvmul", mbiw=1, group=1, rd=1), op("vmv", len=most), op("ld", size=most)]
    trace = simulate(program(*[[op("setbw", ibiw=255, obiw=255), last] for last in work * 3]), hardware)
    assert trace.stuck["reason"].tolist() == ["timeout"] * 12
    assert critical_path(trace)["ns"].sum() == pytest.approx(trace.length_ns)


def test_an_mvmul_that_waits_for_its_group_costs_no_work():
    setup = [op("setbw", ibiw=1, obiw=8), op("sldi", rd=1, imm=9000), op("sldi", rd=2, imm=19000)]
    code = program([*setup, op("mvmul", rd=1, mbiw=8), op("mvmul", rd=2, mbiw=8)])
    slow = chip({ROB: 4, MATRIX + "xbar_latency": 1e6})
    engine, _ = simulation._run(machine.new_machine(code, slow), code)
    assert engine.run.work < 100
    assert simulate(code, slow).events["cause"].iloc[-1] == "unit busy"


def test_signals_may_outrun_the_port(monkeypatch):
    slow = {"latency": {(0, 1): 100}, "energy": {}}
    signals = program([op("sync", core=1)] * 500, [op("wait", wait_value=500)])
    assert simulate(signals, chip(network=slow)).events["wait_end_ns"].iloc[-1] == 3 + 500 * 100
    monkeypatch.setattr(machine, "MAX_MESSAGES", 100)
    with pytest.raises(PimvizError, match="signals queue"):
        simulate(signals, chip(network=slow))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (looping(1e14), "limit of 2,000,000,000 instructions"),
        (looping(2e15), "sim_time: is more than the limit"),
        (looping(1e9) | {ROB: 2**30}, "in flight"),
        (looping(1e-5), "sim_time: is shorter than a picosecond"),
        ({"core_cnt": 1}, "needs 2 cores"),
    ],
)
def test_limits(changes, cause):
    with pytest.raises(PimvizError, match=cause):
        simulate(program([op("sldi")] * 9 + [WRITE], []), chip(changes), events=False)


@pytest.mark.parametrize("limit", ["MAX_EVENTS", "MAX_DISPATCHED"])
@pytest.mark.parametrize("mode", [{}, looping(1000)])
def test_too_many_events_can_be_left_out(monkeypatch, limit, mode):
    monkeypatch.setattr(simulation, limit, 10)
    with pytest.raises(PimvizError, match="events=False"):
        simulate(program([WRITE] * 11), chip(mode))
    assert simulate(program([WRITE] * 11), chip(mode), events=False).outputs


def test_slices_report_progress_and_change_nothing(monkeypatch):
    code, hardware = program([WRITE, op("send", core=1)], [op("recv", core=0)]), chip(looping(5000))
    whole, shares = simulate(code, hardware), []
    monkeypatch.setattr(simulation, "_SLICE_WORK", 7)
    with watching(lambda _, share: shares.append(share)):
        sliced = simulate(code, hardware)
    pd.testing.assert_frame_equal(sliced.events, whole.events)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_ctrl_c_stops_a_long_run():
    simulate(program([WRITE]), chip())
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        simulate(program([WRITE]), chip(looping(5e9)), events=False)


def test_a_deadlock_in_throughput_mode_while_others_go_round():
    cycle = [WRITE, op("recv", core=1), op("send", core=1)], [op("recv", core=0), op("send", core=0)]
    slow_pair = [op("lldi", len=16_000), op("send", core=3)], [op("recv", core=2), WRITE]
    assert standing(*cycle, *slow_pair, [WRITE, op("send", core=5)], [WRITE, WRITE], changes=looping(5000)) == [
        (0, 1, "recv", 1, "cycle"),
        (1, 0, "recv", 0, "cycle"),
        (4, 1, "send", 5, "no partner"),
    ]


def test_a_deadlock_that_comes_only_in_the_second_round():
    cores = [op("send", core=1), op("sync", core=1)], [op("recv", core=0), op("wait", wait_value=1), op("wait")]
    assert standing(*cores, changes=looping(2000)) == []
    uneven = [op("send", core=1), op("recv", core=1)], [op("recv", core=0), op("send", core=0), op("send", core=0)]
    assert standing(*uneven, changes=looping(2000)) == [(0, 0, "send", 1, "cycle"), (1, 2, "send", 0, "cycle")]
    assert "2 cores stuck, after 2 outputs" in repr(simulate(program(*uneven), chip(looping(2000))))


@pytest.mark.parametrize("seed", range(30))
def test_a_core_called_stuck_in_throughput_mode_never_moves_again(seed):
    case = random_case(seed)
    short, long = (simulate(case.program, case.chip.replace(looping(ns))) for ns in (150, 1500))
    for stuck in short.halted.itertuples():
        own = [run.events[(run.events["core"] == stuck.core) & (run.events["pc"] == stuck.pc)] for run in (short, long)]
        assert stuck.core in long.halted["core"].tolist()
        assert own[0]["end_ns"].count() == own[1]["end_ns"].count()


def test_a_stuck_send_is_not_explained_as_finished():
    trace = simulate(program([WRITE, op("send", core=1)], [op("lldi", len=160)]), chip())
    first = wait_chain(trace, 1).iloc[0]
    assert (first["op"], first["cause"], first["end_ns"]) == ("send", "unfinished", trace.length_ns)
    assert wait_chain(trace, 0)["cause"].tolist() == ["local memory"]
