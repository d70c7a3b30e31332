import csv
import functools
import gzip
import json
import operator
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pimviz import (
    PimvizError,
    PimvizWarning,
    critical_path,
    energy,
    example,
    layers,
    read_trace,
    simulate,
    stalls,
    traffic,
)
from pimviz.core.isa import default_chip
from pimviz.core.trace import formats, trace_from_events
from pimviz.core.trace.formats import chrome_reading, foreign, parquet_reading, spreadsheet
from tests.core.isa.programs import WIDTHS, op, program, write

SAMPLES = Path(__file__).parent / "samples"
TIMES = ["core", "pc", "op", "unit", "dispatch_ns", "start_ns", "end_ns", "commit_ns", "peer", "bytes"]
TABLE = "core,op,start_ns,end_ns\n0,mvmul,0.5,1200\n1,recv,3,1500.25\n"


def exchange():
    """The program of the samples."""
    first = [WIDTHS, op("ld", 0, 64, size=128), op("mvmul", 256, 0, mbiw=8), op("send", rs1=256, core=1, size=128)]
    return program(
        first, [op("recv", 0, core=0, size=128), op("st", 512, 0, size=128)], lines={0: range(9), 1: range(5)}
    )


@pytest.fixture(scope="module")
def runs():
    looping = default_chip(exchange()).replace({"sim_config.sim_mode": 0, "sim_config.sim_time": 0.002})
    return {
        "pipeline": simulate(example("pipeline"), example("pipeline")),
        "hang": simulate(example("hang"), example("hang")),
        "throughput": simulate(exchange(), looping),
        "totals": simulate(exchange(), events=False),
        "empty": simulate(program([])),
        "foreign": trace_from_events(
            pd.DataFrame({"core": [3], "start_ns": [1.0], "end_ns": [2.0], "tag": pd.Categorical(["a"])})
        ),
    }


def reopened(trace, path):
    trace.save(path)
    return read_trace(path)


def refusal(path):
    with pytest.raises(PimvizError) as caught:
        read_trace(path)
    assert caught.value.file == str(path)
    return caught.value


def rows(frame, columns=TIMES):
    return frame[columns].astype(object).fillna("none").to_numpy().tolist()


@pytest.mark.parametrize("name", ["pipeline", "hang", "throughput", "totals", "empty", "foreign"])
def test_parquet_keeps_a_trace_whole(runs, tmp_path, name):
    trace, again = runs[name], reopened(runs[name], tmp_path / "t.parquet")
    for field, value in vars(trace).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(again, field), value, check_categorical=bool(len(value)))
        elif field == "program":
            assert value is None or again.program.instructions.equals(value.instructions)
        elif field not in ("name", "path"):
            assert getattr(again, field) == value, field
    for analysis in (stalls, critical_path, traffic, energy) if name != "totals" else (energy,):
        pd.testing.assert_frame_equal(analysis(again), analysis(trace))


@pytest.mark.parametrize("suffix", [".csv", ".json", ".CSV.gz", ".json.gz"])
@pytest.mark.parametrize("name", ["pipeline", "hang", "throughput", "foreign"])
def test_tables_and_chrome_keep_the_events(runs, tmp_path, name, suffix):
    trace, again = runs[name], reopened(runs[name], tmp_path / f"t{suffix}")
    kept = trace.events.dropna(subset="start_ns") if "json" in suffix else trace.events
    assert rows(again.events) == rows(kept)
    assert traffic(again).equals(traffic(trace))
    for total in ("latency_ns", "energy_pj", "power_mw", "outputs", "length_ns", "mode"):
        assert getattr(again, total) == getattr(trace, total), total
    for own, saved in ((again.halted, trace.halted), (again.cores, trace.cores), (energy(again), energy(trace))):
        pd.testing.assert_frame_equal(own, saved, check_categorical=False)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "json"])
@pytest.mark.parametrize("version", [1, 2])
def test_samples_of_each_version(suffix, version):
    trace = read_trace(SAMPLES / f"trace_v{version}.{suffix}")
    assert (trace.latency_ns, len(trace.halted)) == (308, 0)
    if version == 2:
        assert trace.energy_pj == read_trace(SAMPLES / "trace_v1.parquet").energy_pj
        assert rows(layers(trace), ["layer", "instructions"]) == [["conv", 9], ["7", 5]]
    events = trace.events.dropna(subset="start_ns")
    assert rows(events, ["core", "op", "start_ns", "end_ns", "line"]) == [
        [0, "ld", 6.0, 34.0, 3],
        [0, "mvmul", 39.0, 233.0, 6],
        [0, "send", 236.0, 244.0, 8],
        [1, "recv", 4.0, 258.0, 1],
        [1, "st", 262.0, 306.0, 4],
    ]
    assert trace.events["op"][events["partner"].iloc[2]] == "recv"


def test_chrome_follows_the_rules_of_its_format(runs, tmp_path):
    runs["pipeline"].save(tmp_path / "t.json")
    records = pd.DataFrame(json.loads((tmp_path / "t.json").read_text())["traceEvents"])
    slices = records[records["ph"] == "X"].assign(end=lambda frame: frame["ts"] + frame["dur"]).sort_values("ts")
    threads = dict(iter(slices.groupby("tid")))
    for own in threads.values():
        assert own["pid"].nunique() == 1
        assert (own["ts"].to_numpy()[1:] >= own["end"].to_numpy()[:-1]).all()
    assert {*threads} == {*records.loc[records["name"] == "thread_name", "tid"]}
    leaving, arriving = (records[records["ph"] == phase].set_index("id") for phase in "sf")
    assert len(leaving) == (runs["pipeline"].events["op"] == "send").sum()
    assert leaving.index.is_unique
    assert (leaving["ts"] < arriving["ts"]).all()
    # Perfetto turns a flow round unless its end is bound to a slice that starts after the first one.
    assert rows(records[records["ph"] == "i"], ["tid", "ts"]) == rows(arriving, ["tid", "ts"])
    for ends, name in ((leaving, "send"), (arriving, "recv")):
        for end in ends.itertuples():
            own = threads[end.tid]
            assert own.loc[(own["ts"] < end.ts) & (end.ts < own["end"]), "name"].tolist() == [name]


@pytest.mark.parametrize("suffix", ["parquet", "csv", "json"])
def test_a_cut_off_file_is_refused(runs, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    runs["hang"].save(path)
    whole = path.read_bytes()
    for end in (len(whole) // 3, len(whole) - 9, whole.index(b"\n", len(whole) // 2) + 1):
        path.write_bytes(whole[:end])
        assert "cut off" in refusal(path).cause
    path.write_bytes(b"")
    assert "empty" in refusal(path).cause


def test_a_newer_version_is_refused(tmp_path):
    table = pq.read_table(SAMPLES / "trace_v1.parquet")
    pq.write_table(table.replace_schema_metadata({"pimviz.format_version": "3"}), tmp_path / "t.parquet")
    write(tmp_path / "t.csv", (SAMPLES / "trace_v1.csv").read_text().replace("version 1", "version 3"))
    write(tmp_path / "t.json", (SAMPLES / "trace_v1.json").read_text().replace('version":1', 'version":3'))
    for path in tmp_path.iterdir():
        assert "version 3, but this pimviz reads up to 2" in refusal(path).cause


def test_a_parquet_file_whose_links_lead_nowhere_is_refused(tmp_path):
    table = pq.read_table(SAMPLES / "trace_v1.parquet")
    wrong = table.set_column(table.column_names.index("partner"), "partner", pa.array([99] * len(table), pa.int32()))
    for damaged, words in ((wrong, "partner"), (table.slice(1), "13 of its 14"), (table.drop_columns("pc"), "'pc'")):
        pq.write_table(damaged, tmp_path / "t.parquet")
        assert words in refusal(tmp_path / "t.parquet").cause


@pytest.mark.parametrize(
    ("keys", "value", "words"),
    [
        (("_instructions", 0, 0, "unread_rs2"), 200, "register 200"),
        (("_instructions", 0, 0, "rd"), 257, "not in range"),
        (("_instructions", 0, 0, "imm"), None, "number is missing"),
        (("_steps", -1, 0, "end_ns"), float("nan"), "value is missing"),
        (("pc", 0), 99, "pc is not in its program"),
        (("line", 0), 0.5, "truncated"),
        (("start_ns", 3), float("inf"), "time is out of range"),
        (("header", "categories", "_steps", "cause", 3), "unfinished", "cause is not known"),
        (("header", "categories", "events", "op", 0), 7, "does not hold"),
        (("header", "_energy", "kind", 0), 7, "does not hold"),
        (("header", "cores", "instructions", 0), -3, "count is negative"),
        (("header", "mode"), "throughput", "no count of rounds"),
        (("header", "energy_pj"), float("nan"), "no amount"),
        (("header", "program", "cores", 0, 1), 99, "do not hold its instructions"),
    ],
)
def test_a_doctored_parquet_file_is_refused(tmp_path, keys, value, words):
    table = pq.read_table(SAMPLES / "trace_v1.parquet")
    parts = table.to_pydict() | {"header": json.loads(table.schema.metadata[b"pimviz.trace"])}
    functools.reduce(operator.getitem, keys[:-1], parts)[keys[-1]] = value
    metadata = table.schema.metadata | {b"pimviz.trace": json.dumps(parts.pop("header"))}
    pq.write_table(pa.table(parts, metadata=metadata), tmp_path / "t.parquet")
    assert words in refusal(tmp_path / "t.parquet").cause


def test_a_footer_on_which_pyarrow_would_abort_is_refused(runs, tmp_path):
    pytest.importorskip("pyarrow", "20")  # It writes histograms of levels, which must fit the schema.
    runs["hang"].save(path := tmp_path / "t.parquet")
    optional, required = b"%\x02\x18\x05event", b"%\x00\x18\x05event"
    path.write_bytes(path.read_bytes().replace(optional, required))
    assert "histogram size mismatch" in refusal(path).cause


def test_the_limit_on_decoded_bytes(monkeypatch, tmp_path):
    pq.write_table(pa.table(dict.fromkeys(("core", "start_ns", "end_ns"), np.zeros(1000))), tmp_path / "t.parquet")
    for limit in (10, 23_999):
        monkeypatch.setattr(parquet_reading, "MAX_DECODED_BYTES", limit)
        assert f"limit of {limit:,} bytes" in refusal(tmp_path / "t.parquet").cause


def test_a_text_that_parquet_stores_once_is_not_written_out_for_every_row(tmp_path):
    count, label = 100_000, "x" * 500_000
    ops = pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), [label])
    table = pa.table({"core": np.zeros(count), "op": ops, "start_ns": np.zeros(count), "end_ns": np.ones(count)})
    pq.write_table(table, tmp_path / "t.parquet", store_schema=False)
    assert read_trace(tmp_path / "t.parquet").events["op"].value_counts().to_dict() == {label: count}


@pytest.mark.parametrize("suffix", ["parquet", "csv", "json"])
def test_frames_of_a_reopened_trace_name_its_file(suffix):
    trace = read_trace(path := SAMPLES / f"trace_v1.{suffix}")
    assert trace.path == path
    for frame in (trace.events, trace.cores, *(each(trace) for each in (stalls, critical_path, traffic, energy))):
        assert frame.attrs == {"source": str(path)}


def test_frames_of_a_run_name_only_files_that_give_that_run(runs):
    trace, folder = runs["hang"], example("hang")
    assert trace.path is None
    assert trace.stuck.attrs == {"source": str(folder / "program.json"), "chip": str(folder / "chip.json")}
    assert stalls(simulate(trace.program, trace.chip.replace({"core_config.rob_size": 7}))).attrs == {}


@pytest.mark.filterwarnings("ignore::pimviz.PimvizWarning")
@pytest.mark.parametrize("suffix", ["parquet", "csv", "json"])
def test_damage_gives_a_trace_or_a_pimviz_error(tmp_path, suffix):
    whole, rng, refused = (SAMPLES / f"trace_v2.{suffix}").read_bytes(), random.Random(0), 0
    for _ in range(30):
        at = rng.randrange(len(whole))
        (tmp_path / f"t.{suffix}").write_bytes(whole[:at] + bytes([rng.choice(b'",-9e[{\n\0')]) + whole[at + 1 :])
        try:
            read_trace(tmp_path / f"t.{suffix}")
        except PimvizError:
            refused += 1
    assert refused > 3


def test_a_failed_save_leaves_the_old_file(runs, tmp_path, monkeypatch):
    def full_disk(_, file):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = write(tmp_path / "t.csv", TABLE)
    monkeypatch.setitem(formats._WRITERS, ".csv", full_disk)
    for trace, name, words in (
        ("hang", "t.csv", "no space"),
        ("totals", "t.csv", "no events"),
        ("hang", "t.txt", "end in"),
    ):
        with pytest.raises(PimvizError, match=words):
            runs[trace].save(tmp_path / name)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], TABLE)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , ").rstrip(),
        "sep=;\n" + TABLE.replace(",", ";").replace(".", ","),
        "Run 7,,,\n,,,\n" + TABLE.replace("\n1,", "\n\n,,,\n1,") + ",,\n",
        TABLE.replace("\n", ",,\n"),
        'Core,Name,Start (ns),End time [ns]\n"0","mvmul","0.5","1,200"\n1.0,recv,3E+00,"1,500.25"\n',
        "core;op;start_ns;end_ns\n0;mvmul;0,5;1.200\n1;recv;3;1\u00a0500,25\n",
        "op,startUs,duration_ps,core_id\nmvmul,0.0005,1199500,core 0\nrecv,0.003,1497250,core 1\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    trace = read_trace(tmp_path / "t.csv")
    assert rows(trace.events, TIMES[:4] + TIMES[5:7]) == [
        [0, 0, "mvmul", "matrix", 0.5, 1200],
        [1, 0, "recv", "transfer", 3, 1500.25],
    ]
    assert (trace.latency_ns, trace.energy_pj, trace.mode) == (1500.25, None, "unknown")
    assert trace.events["dispatch_ns"].isna().all()


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("core,start,end\n0,1,2\n", 1, "no column start_ns or end_ns"),
        ("core,start_ns,start_us,end_ns\n0,1,1,2\n", 1, "two columns"),
        ("core,start_ns,end_ns\n", 1, "no events"),
        (TABLE + "\n2,st,soon,9\n", 5, "'soon', which is not a number"),
        (TABLE + "Total,,,9\n", 4, "`core` is 'Total'"),
        (TABLE + "2,st,9,8\n", 4, "before the event's start"),
        (TABLE + "2,st,-1,8\n", 4, "`start_ns` is -1"),
        (TABLE + "2,st,1,inf\n", 4, "`end_ns` is inf"),
        (TABLE + "2.5,st,1,8\n", 4, "whole number"),
        (TABLE + ",st,1,8\n", 4, "`core` is empty"),
        (TABLE + "2,st,,8\n", 4, "has an end"),
        (TABLE + "2,st,1,5,8\n", 4, "5 cells, but the header has 4"),
        ("core;start_ns;end_ns\n0;1;1.500\n", 2, "decimals or for thousands"),
        ('core,start_ns,end_ns\n0,1,"1,500"\n', 2, "decimals or for thousands"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(tmp_path, text, line, words):
    error = refusal(write(tmp_path / "t.csv", text))
    assert error.line == line
    assert words in error.cause


def test_a_table_that_was_sorted_and_filtered_keeps_its_links(runs, tmp_path):
    runs["pipeline"].save(tmp_path / "t.csv")
    table = pd.read_csv(tmp_path / "t.csv").query("core < 2 and unit != 'scalar'").sort_values("end_ns")
    table.rename(columns=str.title).to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(PimvizWarning, match="totals are of these events, not of the run"):
        events = read_trace(tmp_path / "t.csv").events
    assert events.groupby("core")["pc"].is_monotonic_increasing.all()
    assert list(events) == list(runs["pipeline"].events)
    linked = events[events["partner"] >= 0]
    assert len(linked) == 2 * 24
    assert np.array_equal(events["core"][linked["partner"]], linked["peer"])


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_labels_stay_text(tmp_path, suffix):
    labels = ["=1+1", "</script>", 'a,"b"\nc', "-x", "007", "'quoted"]
    table = pd.DataFrame({"core": 0, "op": labels, "start_ns": np.arange(6.0), "end_ns": 9.0, "@tag": "+1"})
    again = reopened(trace_from_events(table), tmp_path / f"t.{suffix}")
    assert again.events["op"].tolist() == labels
    if suffix == "csv":
        with (tmp_path / "t.csv").open(newline="") as file:
            assert {"'=1+1", "'-x", "'@tag", "'+1"} <= {cell for row in csv.reader(file) for cell in row}


def test_a_foreign_parquet_table_and_the_limit(tmp_path, monkeypatch):
    pd.read_csv(write(tmp_path / "t.csv", TABLE)).to_parquet(tmp_path / "t.parquet")
    assert rows(read_trace(tmp_path / "t.parquet").events) == rows(read_trace(tmp_path / "t.csv").events)
    monkeypatch.setattr(foreign, "MAX_EVENTS", 1)
    assert all("limit of 1 events" in refusal(path).cause for path in tmp_path.iterdir())


def test_the_limit_on_short_blank_rows(tmp_path, monkeypatch):
    assert len(read_trace(write(tmp_path / "t.csv", TABLE + ",\n" * 3)).events) == 2
    monkeypatch.setattr(spreadsheet, "_MOST_RAGGED", 2)
    assert refusal(tmp_path / "t.csv").line == 6


def test_the_limit_on_objects(monkeypatch):
    monkeypatch.setattr(chrome_reading, "MAX_OBJECTS", 10)
    assert "limit of 10 objects" in refusal(SAMPLES / "trace_v1.json").cause


def named(kind, name, pid, tid=0):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


@pytest.mark.parametrize(
    ("names", "threads", "expected"),
    [
        ([], [(1, 4), (1, 2)], [[2, "unknown"], [4, "unknown"]]),
        ([named("thread", "dma", 5, 1)], [(5, 1), (6, 1)], [[5, "dma"], [6, "unknown"]]),
        ([named("process", "Core 7", 1), named("thread", "alu", 1, 2)], [(1, 2)], [[7, "alu"]]),
        (
            [named("thread", "core3/xbar", 0, 9), named("thread", "core_1", 0, 8)],
            [(0, 9), (0, 8)],
            [[1, "unknown"], [3, "xbar"]],
        ),
        ([named("process", "core\u00a07", 1), named("thread", "\ud800", 1, 2)], [(1.0, 2.0)], [[7, "?"]]),
        ([], [("chip", "left"), ("chip", "right")], [[0, "unknown"], [1, "unknown"]]),
    ],
)
def test_cores_of_a_foreign_chrome_trace(tmp_path, names, threads, expected):
    slices = [{"ph": "X", "pid": pid, "tid": tid, "ts": 1, "dur": 2} for pid, tid in threads]
    assert rows(read_trace(write(tmp_path / "t.json", slices + names)).events, ["core", "unit"]) == expected


def test_a_process_that_is_no_core_comes_after_the_cores(tmp_path):
    slices = [{"ph": "X", "pid": pid, "ts": pid, "dur": 2} for pid in (1, 2)]
    path = write(tmp_path / "t.json", [*slices, named("process", "host", 1), named("process", "core 4", 2)])
    with pytest.warns(PimvizWarning, match="core 5 and up, starting with 'host'"):
        assert rows(read_trace(path).events, ["core", "start_ns"]) == [[4, 2000], [5, 1000]]


def test_phases_of_a_foreign_chrome_trace(tmp_path):
    epoch = 1_700_000_000_000_000
    records = [
        {"ph": "B", "name": "outer", "ts": 0},
        {"ph": "B", "name": "send", "ts": 1},
        {"ph": "s", "id": "0x1", "ts": 1.5},
        {"ph": "E", "ts": 2, "args": {"bytes": 64}},
        {"ph": "C", "name": "power", "ts": 2},
        {"ph": "f", "id": "0x1", "ts": 3, "tid": 1},
        {"ph": "X", "name": "recv", "ts": 4, "dur": 0.5, "tid": 1},
        {"ph": "i", "name": "mark", "ts": 6, "tid": 1},
    ]
    unclosed = "[" + "".join(json.dumps(record | {"ts": record["ts"] + epoch}) + ",\n" for record in records)
    (tmp_path / "trace").write_bytes(gzip.compress(unclosed.encode()))
    with pytest.warns(PimvizWarning, match="1 of phase 'C'"):
        trace = read_trace(tmp_path / "trace")
    assert rows(trace.events, ["core", "op", "start_ns", "end_ns", "partner", "peer"]) == [
        [0, "outer", 0, "none", -1, -1],
        [0, "send", 1000, 2000, 2, 1],
        [1, "recv", 4000, 4500, 1, 0],
        [1, "mark", 6000, 6000, -1, -1],
    ]
    assert rows(traffic(trace), ["source", "target", "bytes"]) == [[0, 1, 64]]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"config": {}}, "not a Chrome trace"),
        ([], "no events"),
        ([7], 'trace event 0: must be an object with "ph"'),
        ([{"ph": "X", "ts": 1}], '1 whose "dur" is not a number'),
        ([{"ph": "X", "ts": 5, "dur": -2}], '1 whose "dur" is negative'),
    ],
)
def test_a_bad_chrome_trace_is_refused(tmp_path, data, words):
    assert words in str(refusal(write(tmp_path / "t.json", data)))
