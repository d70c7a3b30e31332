"""A reopened trace has the totals, the ending and the layers of the run that it was saved from."""

import itertools
import json
import re
import warnings

import pandas as pd
import pyarrow.parquet as pq
import pytest

import pimviz
from pimviz import PimvizError, PimvizWarning, example, read_trace, simulate
from pimviz.core.isa import default_chip
from pimviz.core.trace.formats import spreadsheet
from tests.core.isa.programs import WIDTHS, op, program, write

SUFFIXES = ["parquet", "csv", "json"]


def send(core):
    return op("send", rs1=0, core=core, size=64)


def recv(core):
    return op("recv", 0, core=core, size=64)


def looping(code, ms=0.002):
    return simulate(code, default_chip(code).replace({"sim_config.sim_mode": 0, "sim_config.sim_time": ms}))


@pytest.fixture(scope="module")
def runs():
    load = op("ld", 0, 64, size=64)
    return {
        "pipeline": simulate(example("pipeline"), example("pipeline")),
        "hang": simulate(example("hang"), example("hang")),
        "deadlock": looping(program([recv(1), send(1)], [recv(0), send(0)], [load])),
        "scalar": simulate(program([load, WIDTHS])),
        "nop": simulate(program([load, op("nop"), load])),
    }


def saved(trace, path, version=2):
    """Version 1 had the same events, but no summary in CSV or JSON, and no stuck cores in throughput mode."""
    trace.save(path)
    if version == 1 and path.suffix == ".csv":
        path.write_text(re.sub(r"version 2( with \d+ events).*", r'version 1\1"', path.read_text()))
    elif version == 1 and path.suffix == ".json":
        write(path, json.loads(path.read_text()) | {"otherData": {"pimviz_format_version": 1}})
    elif version == 1:
        table = pq.read_table(path)
        header = json.loads(table.schema.metadata[b"pimviz.trace"])
        header["stuck"] = trace.stuck.astype(object).where(trace.stuck.notna(), None).to_dict("list")
        metadata = {"pimviz.format_version": "1", "pimviz.trace": json.dumps(header)}
        pq.write_table(table.replace_schema_metadata(metadata), path)
    return path


@pytest.mark.filterwarnings("ignore:.*throughput mode")
@pytest.mark.parametrize(
    ("name", "suffix", "version"),
    [
        case
        for case in itertools.product(["hang", "deadlock", "scalar", "nop"], SUFFIXES, [1, 2])
        if case not in [("scalar", "json", 1), ("nop", "json", 1)]  # Those lack the instruction, which never starts.
    ],
)
def test_a_run_that_never_finished_is_still_one(runs, tmp_path, name, suffix, version):
    again = read_trace(saved(runs[name], tmp_path / f"t.{suffix}", version))
    assert len(runs[name].halted)
    assert again.halted[["core", "pc"]].equals(runs[name].halted[["core", "pc"]])
    assert again.latency_ns is None or again.mode == "throughput"


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_hang_is_not_faster(runs, tmp_path, suffix, version):
    good, hang = (
        read_trace(saved(runs[name], tmp_path / f"{name}.{suffix}", version)) for name in ("pipeline", "hang")
    )
    assert (good.latency_ns, len(good.halted)) == (runs["pipeline"].latency_ns, 0)
    difference = pimviz.diff(good, hang)
    assert "faster" not in difference.headline
    assert len(difference.regressions(5))
    assert pimviz.diff(runs["pipeline"], good).equal


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_version_1_says_that_it_lacks_the_totals_of_throughput_mode(tmp_path, suffix):
    ring = program([send(1), recv(1)], [recv(0), send(0)])
    for ns in range(300, 330, 5):  # Wherever the run stops, a message on its way is no deadlock.
        with pytest.warns(PimvizWarning, match="throughput mode, but does not hold its totals"):
            again = read_trace(saved(looping(ring, ns / 1e6), tmp_path / f"t.{suffix}", 1))
        assert (again.latency_ns, again.outputs, len(again.halted)) == (None, None, 0)


def test_a_table_keeps_its_totals_when_sorted_but_not_when_edited(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "_PART_CHARACTERS", 300)
    trace, path = runs["pipeline"], tmp_path / "t.csv"
    table = pd.read_csv(saved(trace, path)).sample(frac=1, random_state=0)
    assert (len(table), table["pimviz_format"].count() > 3) == (len(trace.events), True)
    table.to_csv(path, sep=";", decimal=",", index=False)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read_trace(path).energy_pj == trace.energy_pj
    for edited in (table.assign(end_ns=table["end_ns"] * 2), table.drop(index=1), table.drop(index=500)):
        edited.to_csv(path, index=False)
        with pytest.warns(PimvizWarning, match="totals are of these events"):
            assert read_trace(path).energy_pj is None


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_damaged_summary_is_refused(runs, tmp_path, suffix):
    path = saved(runs["hang"], tmp_path / f"t.{suffix}")
    path.write_text(path.read_text().replace("stuck", "stack"))
    with pytest.raises(PimvizError, match="is damaged"):
        read_trace(path)


def test_every_format_keeps_the_layers(tmp_path):
    workspace = pimviz.load(example("network"))
    table = pimviz.layers(workspace)
    assert table["crossbars"].sum() > 0
    for suffix in SUFFIXES:
        again = read_trace(saved(workspace.trace, tmp_path / f"t.{suffix}"))
        found, on_path = pimviz.layers(again), [] if suffix == "parquet" else list(table.filter(like="critical"))
        pd.testing.assert_frame_equal(found.drop(columns=on_path), table.drop(columns=on_path))
        assert found[on_path].isna().all(axis=None)
        assert found.attrs["providers"] == table.attrs["providers"]
        assert pimviz.layers(read_trace(saved(again, tmp_path / "again.parquet"))).equals(found)
