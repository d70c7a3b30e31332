import dataclasses
import json
import re

import numpy as np
import pytest

import pimviz
from pimviz.analysis.diff.headline import name_cores, ratio_words
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, foreign, pipeline, program, run

SEND, RECV = {"op": "send", "core": 1, "size": 32}, {"op": "recv", "core": 0, "size": 32}
THROUGHPUT = {"sim_config.sim_mode": 0, "sim_config.sim_time": 0.001}


def test_a_run_equals_itself():
    result = pimviz.diff(pipeline(), pipeline())
    assert result.equal is True
    assert result.first_difference is None
    assert result.headline == "The runs are the same"
    assert result.regressions().empty


def test_slower_global_memory_is_named_with_its_amount():
    # One beat is read, so 100 more cycles of 1 ns are 100 ns more for the core that loads and for the one behind it.
    a, b = (run([LOAD, SEND], [RECV], **{GLOBAL_READ: cycles}) for cycles in (8, 108))
    result = pimviz.diff(a, b)
    assert result.equal is False
    assert result.headline.endswith("slower: core 0 waits 100 ns more for global memory")
    assert pimviz.diff(b, a).headline.endswith("faster: core 0 waits 100 ns less for global memory")
    changed = result.stalls[result.stalls["change_ns"] != 0]
    assert changed[["core", "cause", "change_ns"]].to_numpy().tolist() == [
        [0, "waiting for global memory", 100],
        [1, "waiting for core 0", 100],
    ]
    assert result.critical_path.query("change_ns != 0")[["cause", "change_ns"]].to_numpy().tolist() == [
        ["global memory", 100]
    ]
    assert result.cores["change_finish_ns"].tolist() == [100, 100]
    assert result.chip.to_numpy().tolist() == [[GLOBAL_READ, 8, 108]]
    parting = result.first_difference
    assert (parting.core, parting.pc, parting.what) == (0, 0, "ld ends 100 ns later in B")
    assert parting.time_ns == a.events["end_ns"][0]


def test_changes_add_up():
    a, b = pipeline(), pipeline(**{"core_config.rob_size": 1})
    result = pimviz.diff(a, b)
    totals = result.totals.set_index("quantity")["change"]
    assert totals["latency_ns"] == b.latency_ns - a.latency_ns > 0
    assert np.allclose(result.stalls.groupby("core")["change_ns"].sum(), totals["latency_ns"])
    assert result.critical_path["change_ns"].sum() == pytest.approx(totals["latency_ns"])
    assert result.energy["change_pj"].sum() == pytest.approx(b.energy_pj - a.energy_pj)
    assert totals["traffic_bytes"] == 0
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["headline"] == result.headline


def test_runs_of_different_programs_and_core_counts():
    result = pimviz.diff(run([LOAD, RELU]), run([LOAD, SEND], [RECV, RELU]))
    assert " on 2 cores than on 1: " in result.headline
    assert result.cores["a_finish_ns"].isna().tolist() == [False, True]
    assert result.traffic[["source", "target", "change_bytes"]].to_numpy().tolist() == [[-10, 0, 0], [0, 1, 32]]
    assert (result.first_difference.core, result.first_difference.event_a) == (1, None)
    assert result.first_difference.what == "only B goes on, with recv"


@pytest.mark.parametrize(
    ("second", "what"),
    [(RELU, "A has ld where B has vrelu"), ({**LOAD, "size": 8}, "ld moves 16 B in A and 8 B in B")],
)
def test_another_instruction_is_where_runs_part(second, what):
    parting = pimviz.diff(run([LOAD, LOAD]), run([LOAD, second])).first_difference
    assert (parting.pc, parting.time_ns, parting.what) == (1, 2, what)


def test_the_first_difference_is_the_earliest_of_all_cores():
    rng = np.random.default_rng(3)
    for _ in range(10):
        events = [
            (core, "op", "unit", 10 * step + core, 10 * step + core + 5) for core in range(4) for step in range(6)
        ]
        moved = rng.choice(len(events), 3, replace=False)
        later = [(*event[:4], event[4] + (row in moved)) for row, event in enumerate(events)]
        parting = pimviz.diff(foreign(*events), foreign(*later)).first_difference
        assert (parting.time_ns, parting.event_b) == min((events[row][4], row) for row in moved)


def test_only_energy_differs():
    a = run([LOAD])
    key = "global_memory_config.static_power"
    result = pimviz.diff(a, run([LOAD], **{key: a.chip[key] + a.power_mw / 2}))
    assert (result.equal, result.first_difference) == (False, None)
    assert result.headline == "The same latency, with 50% more energy"
    assert result.regressions(49)["quantity"].tolist() == ["energy_pj"]
    assert result.regressions(51).empty


def test_a_new_hang_is_a_regression_at_any_threshold():
    result = pimviz.diff(run([SEND], [RECV]), run([SEND], [RELU]))
    assert result.headline.startswith("B hangs after")
    assert result.regressions(float("inf"))["quantity"].tolist() == ["stuck_cores"]
    assert pimviz.diff(result.b, result.a).regressions().empty


def test_less_throughput_is_worse():
    a, b = (run([LOAD, RELU], **THROUGHPUT, **{GLOBAL_READ: cycles}) for cycles in (8, 108))
    result = pimviz.diff(a, b)
    assert f"lower throughput: {b.outputs} outputs in 1 µs, against {a.outputs} outputs" in result.headline
    assert "outputs_per_s" in result.regressions(10)["quantity"].tolist()
    assert pimviz.diff(b, a).regressions().empty
    assert "do not compare" in pimviz.diff(a, run([LOAD, RELU])).headline


def test_runs_without_events_compare_by_their_totals():
    code = program([LOAD, RELU])
    bare = pimviz.simulate(code, events=False)
    assert pimviz.diff(bare, pimviz.simulate(code)).equal
    result = pimviz.diff(bare, run([LOAD, RELU], **{GLOBAL_READ: 9}))
    assert not result.equal
    assert result.stalls.empty
    assert result.to_dict()["first_difference"] is None
    assert "slower" in repr(result)


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".json"])
def test_a_saved_trace_equals_its_run(tmp_path, suffix):
    trace = pipeline()
    trace.save(tmp_path / f"run{suffix}")
    result = pimviz.diff(trace, tmp_path / f"run{suffix}")
    assert result.first_difference is None
    assert result.equal
    assert not pimviz.diff(pipeline(**{GLOBAL_READ: 50}), tmp_path / f"run{suffix}").to_dict()["equal"]


def test_words():
    assert [name_cores(ids) for ids in ([3], [4, 3], [3, 4, 5, 6, 7], [0, 1, 2, 9], range(0, 20, 2))] == [
        "core 3",
        "cores 3 and 4",
        "cores 3 to 7",
        "cores 0 to 2 and 9",
        "10 cores",
    ]
    assert [ratio_words(100, b, "faster", "slower") for b in (88, 101.5, 310, 2, 99.9999)] == [
        "12% faster",
        "1.5% slower",
        "3.1× slower",
        "50× faster",
        "under 0.01% faster",
    ]


def test_runs_are_called_by_their_names_where_those_differ():
    a, b = foreign((0, "x", "pe", 0, 5), name="old.csv"), foreign((0, "x", "pe", 0, 7), name="new.csv")
    assert pimviz.diff(a, b).first_difference.what == "x ends 2 ns later in new.csv"
    assert pimviz.diff(a, b, names=("one", "two")).first_difference.what == "x ends 2 ns later in two"


def test_a_run_that_is_not_known_to_finish_is_never_faster(cli, tmp_path):
    for name, end in (("good", "90"), ("open", "")):
        rows = f"core,op,unit,start_ns,end_ns\n0,x,pe,0,5\n0,x,pe,5,{end}\n"
        (tmp_path / f"{name}.csv").write_text(rows, encoding="utf-8")
    files = [tmp_path / "good.csv", tmp_path / "open.csv"]
    assert "faster" not in pimviz.diff(*files).headline
    result = pimviz.diff(files[0], dataclasses.replace(foreign((0, "x", "pe", 0, 5)), latency_ns=None))
    assert result.headline.startswith("other.csv is not known to finish")
    assert result.regressions(5)["quantity"].tolist() == ["unfinished"]
    assert pimviz.diff(result.b, result.a).regressions(5)["quantity"].tolist() == ["unfinished"]
    assert "slower" not in pimviz.diff(*files[::-1]).headline
    assert [cli("diff", *files, "--threshold", "5", *only).status for only in ([], ["--only", "latency"])] == [1, 1]


@pytest.mark.parametrize("mode", [{}, THROUGHPUT])
def test_a_deadlock_is_a_regression_in_any_mode(mode):
    back = [{"op": "recv", "core": 1, "size": 8}, {"op": "send", "core": 0, "size": 8}]
    good, bad = run([SEND, back[0]], [RECV, back[1]], **mode), run([SEND, back[0]], [back[1], RECV], **mode)
    result = pimviz.diff(good, bad)
    assert result.headline.startswith("B hangs after")
    assert np.isnan(result.totals.set_index("quantity")["change"].get("outputs_per_s" if mode else "latency_ns"))
    assert result.regressions(1000)["quantity"].tolist() == ["stuck_cores"]
    also_bad = run([LOAD, SEND, back[0]], [back[1], RECV], **mode)
    assert pimviz.diff(also_bad, bad).regressions(1000)["quantity"].tolist() == ["stuck_cores"]


def test_the_headline_names_a_cause_on_the_critical_path():
    # Core 1 waits 500 ns more for its loads, but ends long before core 0, whose vector work grows by less.
    slow = "core_config.vector_latency_cycle"
    a, b = (run([RELU] * 2, [LOAD], **{slow: 2000 + n, GLOBAL_READ: 8 + 50 * n}) for n in (0, 10))
    assert re.search(r"slower: core 0 works \d+ ns more on the vector unit$", pimviz.diff(a, b).headline)
