"""The analyses: by hand, by their invariants on random runs, and the critical path by experiment."""

import random

import numpy as np
import pandas as pd
import pytest

from pimviz import PimvizError, critical_path, energy, read_trace, simulate, stalls, traffic
from pimviz.analysis.timing import core_states, line_costs, wait_chain
from pimviz.core.trace import GLOBAL_MEMORY, steps_of, trace_from_events
from tests.core.sim.cases import MATRIX, ROB, chip, op, program, random_case

SETUP = [op("setbw", ibiw=8, obiw=8), op("sldi", rd=1, imm=9000), op("sldi", rd=2, imm=19000)]
MESSAGE = [op("lldi", len=160), op("send", core=1, size=32)], [op("recv", core=0, size=32), op("st", size=16)]


def rows(frame, *columns):
    return list(frame[list(columns)].itertuples(index=False, name=None))


def causes(trace, core=0):
    return {cause: ns for own, cause, ns in rows(stalls(trace), "core", "cause", "ns") if own == core}


def test_stalls_by_hand():
    # Core 0 writes from 3 to 33, offers at 35, hears back at 43, and has read by 47. The data is there at 55 and
    # written by 61. The store reads from 63 to 65, crosses the network by 69, and is written by 75. The port wakes it
    # after that tick, so it is released at 76.
    trace = simulate(program(*MESSAGE), chip())
    assert trace.latency_ns == 77
    assert causes(trace, 0) == {
        "working on transfer": 30 + 4,
        "waiting for core 1": 8,
        "full reorder buffer": 2,
        "front end": 3 + 1,
        "finished": 77 - 48,
    }
    assert causes(trace, 1) == {
        "waiting for core 0": 52,
        "working on transfer": 6 + 2,
        "waiting for global memory": 10,
        "full reorder buffer": 2,
        "front end": 3 + 2,
    }


def test_a_hazard_is_told_from_a_full_reorder_buffer():
    code = program([*SETUP, op("mvmul", rd=1, mbiw=8), op("vrelu", rd=2, rs1=1, len=16)])
    shallow, deep = (simulate(code, chip({ROB: size, MATRIX + "period": 1})) for size in (1, 8))
    assert rows(shallow.events.tail(1), "cause", "cause_event") == [("reorder buffer", 3)]
    assert rows(deep.events.tail(1), "cause", "cause_event") == [("hazard", 3)]
    assert causes(deep)["hazard"] == causes(shallow)["full reorder buffer"] == 2
    assert causes(deep)["working on vector"] == 2 + 8 + 3
    assert "working on matrix" in causes(deep)


def test_waiting_for_local_memory():
    # The vector instruction is the older, but its write queues from 16 to 38 behind the one asked for at 7.
    trace = simulate(program([*SETUP, op("vrelu", len=16), op("lldi", rd=2, len=160)]), chip({ROB: 8}))
    assert causes(trace)["waiting for local memory"] == 38 - 16
    assert rows(critical_path(trace), "op", "cause", "ns")[1:4] == [
        ("vrelu", "local memory", 2),
        ("lldi", "local memory", 30),
        ("vrelu", "local memory", 3),
    ]


def test_waiting_for_the_port():
    # The data leaves at 31 and keeps the port until 71. The load is posted at 33.
    trace = simulate(program([op("send", core=1, size=160), op("ld")], [op("recv", core=0)]), chip())
    assert causes(trace)["waiting for the port"] == 71 - 33


def test_the_critical_path_by_hand():
    assert rows(critical_path(simulate(program(*MESSAGE), chip())), "core", "pc", "cause", "ns") == [
        (0, 0, "front end", 3),
        (0, 0, "local memory", 30),
        (0, 0, "commit", 1),
        (0, 1, "reorder buffer", 1),
        (0, 1, "network", 4),
        (1, 0, "network", 4),
        (0, 1, "local memory", 4),
        (0, 1, "network", 8),
        (1, 0, "local memory", 6),
        (1, 0, "commit", 1),
        (1, 1, "reorder buffer", 1),
        (1, 1, "local memory", 2),
        (1, 1, "network", 4),
        (1, 1, "global memory", 6),
        (1, 1, "commit", 2),
    ]


def test_the_path_leads_through_whoever_held_global_memory():
    trace = simulate(program([op("ld", size=1600)], [op("sldi"), op("ld", size=16), op("lldi", len=9600)]), chip())
    path = critical_path(trace)
    assert rows(path[path["cause"] == "global memory"], "core", "ns") == [(0, 500), (1, 5)]


@pytest.mark.parametrize("seed", range(4))
def test_slowing_an_instruction_matters_only_on_the_path(seed):
    rng, cores = random.Random(seed), [[], [], [], []]
    for _ in range(8):
        a, b = rng.sample(range(4), 2)
        cores[a] += [op("lldi", len=1600 * rng.randint(1, 999)), op("send", core=b, size=64)]
        cores[b] += [op("recv", core=a, size=64), op("lldi", len=1600 * rng.randint(1, 999))]
    trace = simulate(program(*cores), chip())
    on_path = set(rows(critical_path(trace).query("cause == 'local memory'"), "core", "pc"))
    delays = {True: set(), False: set()}
    for core, pc in rows(trace.events[trace.events["op"] == "lldi"], "core", "pc"):
        cores[core][pc]["len"] += 160
        delays[(core, pc) in on_path].add(simulate(program(*cores), chip(), events=False).latency_ns - trace.latency_ns)
        cores[core][pc]["len"] -= 160
    assert delays == {True: {30}, False: {0}}


def test_the_chain_behind_a_wait():
    trace = simulate(program(*MESSAGE), chip())
    assert rows(wait_chain(trace, 2), "core", "op", "cause", "start_ns", "end_ns") == [
        (1, "recv", "local memory", 55, 62),
        (0, "send", "network", 43, 55),
        (1, "recv", "network", 39, 43),
        (0, "send", "network", 34, 39),
        (0, "lldi", "local memory", 0, 34),
    ]
    assert len(wait_chain(trace, 2, limit=2)) == 2
    with pytest.raises(PimvizError, match="no event 4"):
        wait_chain(trace, 4)


def test_traffic_energy_and_lines_by_hand():
    cores = [*MESSAGE[0], op("ld", size=48)], MESSAGE[1]
    trace = simulate(program(*cores, lines={0: [5, 6, 5], 1: [6, 7]}), chip())
    assert rows(traffic(trace), "source", "target", "messages", "bytes") == [
        (GLOBAL_MEMORY, 0, 1, 48),
        (0, 1, 1, 32),
        (1, GLOBAL_MEMORY, 1, 16),
    ]
    assert set(rows(energy(trace).query("core != 0"), "core", "component", "kind", "pj")) == {
        (1, "local memory", "dynamic", 2 * 30 + 20),
        (1, "global memory", "dynamic", 60),
        (1, "network", "dynamic", 10 + 10),
        (1, "local memory", "static", trace.latency_ns),
        (GLOBAL_MEMORY, "global memory", "static", trace.latency_ns),
    }
    costs = line_costs(trace)
    assert rows(costs, "line", "instructions", "busy_ns", "energy_pj") == [
        (5, 2, 30 + 9, 300 + 10 + 150 + 90),
        (6, 2, 4 + 6, 70 + 70),
        (7, 1, 2, 20 + 10 + 60),
    ]
    assert costs["wait_ns"][1] == 8 + 52
    assert costs["critical_ns"].sum() == trace.latency_ns


@pytest.mark.parametrize("seed", range(40))
def test_everything_adds_up(seed):
    case = random_case(seed)
    trace = simulate(case.program, case.chip)
    events, length = trace.events, trace.length_ns

    spans = core_states(trace)
    for _, own in spans.groupby("core"):
        assert [0, *own["end_ns"]] == [*own["start_ns"], length]
    assert (spans["end_ns"] - spans["start_ns"] > 0.0009).all()
    if length:
        assert stalls(trace).groupby("core")["ns"].sum().to_dict() == pytest.approx(dict.fromkeys(case.code, length))
    working = spans[spans["state"].isin(["matrix", "vector", "transfer"])]
    shown = events.iloc[working["event"]]
    assert shown["unit"].tolist() == working["state"].tolist()
    assert (shown["start_ns"].to_numpy() <= working["start_ns"]).all()
    assert (shown["end_ns"].fillna(length).to_numpy() >= working["end_ns"]).all()

    path = critical_path(trace)
    assert [0, *path["end_ns"]] == [*path["start_ns"], length]
    assert trace.stuck.size or trace.mode == "throughput" or not {"unfinished", "unknown"} & set(path["cause"])
    # No step is longer than its own work, which it would be if a true cause had been missed.
    period = case.chip["core_config.period"]
    steps = steps_of(trace).assign(
        ns=steps_of(trace)["end_ns"] - np.append(steps_of(trace)["end_ns"], 0)[steps_of(trace)["previous"]]
    )
    assert (steps["ns"] >= 0).all()
    assert (
        steps.loc[steps["cause"].isin(["commit", "hazard", "reorder buffer", "unit busy"]), "ns"] < 2.001 * period
    ).all()

    parts = energy(trace)
    assert trace.stuck.size or parts["pj"].sum() == pytest.approx(trace.energy_pj)
    of_work = parts[(parts["kind"] == "dynamic") & (parts["component"] != "front end")]["pj"].sum()
    assert of_work - 1e-6 <= events["energy_pj"].sum() <= parts[parts["kind"] == "dynamic"]["pj"].sum() + 1e-6

    paired = events[events["partner"] >= 0]
    assert events["partner"].to_numpy()[paired["partner"]].tolist() == paired.index.tolist()
    assert events["core"].to_numpy()[paired["partner"]].tolist() == paired["peer"].tolist()


def test_another_simulators_trace_shows_what_it_lacks():
    given = {
        "core": [4, 2, 2, 2],
        "start_ns": [1, 2, 3, 8],
        "end_ns": [12, 5, 7, 9],
        "unit": [None, "dma", "alu", "dma"],
        "op": ["recv", "send", "add", "ld"],
        "partner": [1, 0, None, 99],
    }
    trace = trace_from_events(pd.DataFrame(given))
    assert rows(trace.events, "core", "pc", "partner") == [(2, 0, 3), (2, 1, -1), (2, 2, -1), (4, 0, 0)]
    assert (trace.latency_ns, trace.energy_pj) == (12, None)
    assert causes(trace, 2) == {"unknown": 3, "working on dma": 4, "working on alu": 2, "finished": 3}
    assert causes(trace, 4) == {"unknown": 1, "waiting for another core": 11}
    assert rows(critical_path(trace), "core", "cause", "ns") == [(-1, "unknown", 12)]
    assert rows(traffic(trace), "source", "target", "messages", "bytes") == [(GLOBAL_MEMORY, 2, 1, -1), (2, -1, 1, -1)]
    assert energy(trace).empty
    assert wait_chain(trace, 3).empty
    assert line_costs(trace).empty


@pytest.mark.parametrize("analysis", [stalls, critical_path, traffic, line_costs])
def test_a_run_without_events_says_so(analysis):
    trace = simulate(program(*MESSAGE), chip(), events=False)
    assert energy(trace)["pj"].sum() == trace.energy_pj
    with pytest.raises(PimvizError, match="events=True"):
        analysis(trace)


@pytest.mark.parametrize("seed", range(6))
def test_a_reopened_trace_is_explained_the_same(tmp_path, seed):
    case = random_case(seed)
    trace = simulate(case.program, case.chip)
    trace.save(tmp_path / "run.parquet")
    reopened = read_trace(tmp_path / "run.parquet")
    for analysis in (stalls, critical_path, traffic, energy):
        pd.testing.assert_frame_equal(analysis(reopened), analysis(trace))


def test_editing_a_critical_path_does_not_change_the_next_one():
    trace = simulate(program(*MESSAGE), chip())
    path = critical_path(trace)
    path.loc[:, "ns"] = 0.0
    assert critical_path(trace)["ns"].sum() == pytest.approx(trace.latency_ns)
