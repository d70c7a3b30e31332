"""`what_if` against chips with the same change, and cases worked by hand."""

import math
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError, simulate, what_if
from pimviz.analysis.sweeps import workers
from pimviz.analysis.what_if import advice
from pimviz.core.isa import Layers, attach_layers
from pimviz.support.compiling import always_compiled
from pimviz.support.progress import watching
from tests.core.sim.cases import GLOBAL, LOCAL, MATRIX, chip, looping, op, program, random_case
from tests.shared import CORPUS, needs_corpus


def fill(ns):
    """With the 3 ns a beat of `chip`."""
    return op("lldi", len=16 * ns // 3)


def layered(made, names, codes):
    attach_layers(made, Layers(tuple(names), np.array(codes)))
    return made


def two_paths():
    """Core 0 takes 304 ns for "a" and core 1 takes 244 ns for "b": from edge 3, and one more to commit."""
    return layered(program([fill(300)], [fill(240)]), ["a", "b", "idle"], [0, 1])


@pytest.mark.parametrize("seed", range(20))
def test_a_faster_layer_is_a_chip_with_every_time_halved(seed):
    case = random_case(seed, may_hang=False, may_loop=False)
    slow = case.chip.replace({"core_config.vector_latency_cycle": 2 * case.chip["core_config.vector_latency_cycle"]})
    times = [LOCAL + "period", GLOBAL + "period", MATRIX + "period", MATRIX + "xbar_latency"]
    network = case.network | {"latency": {pair: ns / 2 for pair, ns in case.network["latency"].items()}}
    fast = chip(dict(case.chip.values) | {key: slow[key] / 2 for key in times}, network)
    made = layered(case.program, ["all"], [0] * len(case.program))
    if len(simulate(made, slow).stuck):
        with pytest.raises(PimvizError, match="never finishes"):
            what_if(made, chip=slow)
    else:
        assert what_if(made, chip=slow)["latency_ns"].tolist() == [simulate(made, fast).latency_ns]


@always_compiled()
def test_a_faster_op_is_a_chip_with_a_faster_unit():
    made = pimviz.read_program(pimviz.example("pipeline"))
    free = {f"{LOCAL}{way}_latency_cycle": 0 for way in ("read", "write")}
    slow = pimviz.read_chip(pimviz.example("pipeline")).replace(free)
    fast = slow.replace({key: slow[key] / 4 for key in (MATRIX + "period", MATRIX + "xbar_latency")})
    table = what_if(made, "op", 4, chip=slow).set_index("op")
    assert table.loc["mvmul", "latency_ns"] == simulate(made, fast).latency_ns < simulate(made, slow).latency_ns
    assert table.loc["sldi", "saved_ns"] == 0
    assert table["saved_ns"].is_monotonic_decreasing


def test_another_path_takes_over():
    table = what_if(two_paths(), chip=chip())
    assert table.to_dict("list") == {
        "layer": ["a", "b", "idle"],
        "latency_ns": [244, 304, 304],
        "saved_ns": [60, 0, 0],
        "saved_share": [60 / 304, 0, 0],
        "critical_ns": [300, 0, 0],
    }
    assert what_if(two_paths(), "core", 1.2, chip=chip(looping(900)))[["core", "saved_ns"]].values.tolist() == [
        [0, 50],
        [1, 0],
    ]
    assert what_if(two_paths(), "op", math.inf, chip=chip())["latency_ns"].tolist() == [5]


def test_only_the_top_few_are_simulated_and_each_once(monkeypatch):
    tasks, labels, run_task = [], set(), workers.run_task
    monkeypatch.setattr(workers, "run_task", lambda *given: tasks.append(given[1]) or run_task(*given))
    trace = simulate(two_paths(), chip())
    with watching(lambda label, _: labels.add(label)):
        assert what_if(trace, top=1)["layer"].tolist() == ["a"]
    assert (len(tasks), labels) == (1, {"What if"})
    assert len(what_if(trace)) == 3
    assert len(tasks) == 2


def test_advice_gives_what_is_really_saved():
    trace = simulate(two_paths(), chip())
    assert [each.sentence for each in advice(trace)] == [
        "If the fills (`lldi`) of a took no time, the run would be 20% shorter."
    ]
    assert advice(trace, layer="b") == advice(simulate(program([op("nop")]), chip())) == []
    plain = simulate(program([fill(90), op("vrelu", len=16)]), chip())
    assert [each.sentence.partition(" took")[0] for each in advice(plain)] == [
        "If all fills (`lldi`)",
        "If all `vrelu` instructions",
    ]


def test_in_another_process_and_from_a_saved_trace(tmp_path):
    simulate(two_paths(), chip()).save(tmp_path / "t.parquet")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert what_if(tmp_path / "t.parquet", executor=pool)["saved_ns"].tolist() == [60, 0, 0]


def test_a_dump_is_lowered():
    table = what_if(pimviz.example("tiled_conv"), "core", top=1)
    assert (
        table["latency_ns"][0] + table["saved_ns"][0] == simulate(pimviz.lower(pimviz.example("tiled_conv"))).latency_ns
    )


@needs_corpus
@always_compiled()
def test_a_compilers_folder():
    workspace = pimviz.load(CORPUS / "models/rescnn_element")
    table = what_if(workspace, top=2)
    assert set(table["layer"]) <= set(workspace.model.layers)
    assert 0 < table["saved_ns"][0] <= table["critical_ns"][0] / 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"by": "line"}, "`by` must"), ({"speedup": 0}, "above 0"), ({"speedup": math.nan}, "above 0"),
     ({"top": 0}, "`top` must"), ({}, 'try by="op"')],
)  # fmt: skip
def test_refusals(arguments, cause):
    with pytest.raises(PimvizError, match=cause):
        what_if(program([fill(3)]), **arguments)
