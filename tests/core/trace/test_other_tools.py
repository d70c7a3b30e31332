"""Traces that other tools write."""

import pytest

from pimviz import PimvizWarning, read_trace, stalls, traffic
from tests.core.isa.programs import write
from tests.shared import CORPUS, needs_corpus

EPOCH = 1_700_000_000_000_000


def spans(trace):
    """Each event's name, start and end, in µs."""
    events = trace.events[trace.events["unit"] != "flow"].sort_values("start_ns")
    return [(e.op, e.start_ns / 1000, e.end_ns / 1000 if e.end_ns == e.end_ns else None) for e in events.itertuples()]


def messages(trace):
    return traffic(trace).to_numpy().tolist()


def span(name, ts, dur, **more):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur, **more}


def mark(phase, ts, **more):
    return {"ph": phase, "ts": ts, **more}


@pytest.fixture
def opened(tmp_path):
    return lambda content: read_trace(write(tmp_path / "t.json", content))


@needs_corpus
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "measure", "right"),
    [
        ("unsorted_be4", spans, [("layer", 0, 100), ("tile", 20, 30)]),
        ("epoch_strings", lambda trace: (trace.events["start_ns"].tolist(), trace.latency_ns), ([0, 50, 260], 300)),
        ("async_overlap", spans, [("dma_in", 0, 6), ("dma_out", 4, 20)]),
        ("two_clusters", lambda trace: trace.events["core"].tolist(), [0, 1, 2, 3]),
        ("big_bytes", lambda trace: trace.events["bytes"].tolist(), [-1, 3 << 30]),
        ("dur_minus1", spans, [("gemm", 100, 120), ("still_running", 130, None)]),
        ("comma_object", spans, [("fill", 10, 14), ("drain", 14, 20)]),
        ("flow_fan", messages, [[0, 1, 1, 64], [0, 2, 1, 64]]),
        ("flow_step", messages, [[0, 1, 1, -1], [1, 2, 1, -1]]),
    ],
)
def test_the_corpus(tmp_path, name, measure, right):
    trace = read_trace(CORPUS / "faults" / f"t_{name}.json")
    assert measure(trace) == right
    for suffix in ("parquet", "csv", "json"):
        trace.save(tmp_path / f"t.{suffix}")
        assert measure(read_trace(tmp_path / f"t.{suffix}")) == right


@pytest.mark.parametrize(("origin", "stray"), [(EPOCH, 0), (0, EPOCH)])
def test_an_event_on_another_clock_is_left_out(opened, origin, stray):
    with pytest.warns(PimvizWarning, match="1 stray event left out.*trace event 2, 'lost'"):
        trace = opened([span("a", origin, 6), span("b", origin + 10, 20), span("lost", stray, 0)])
    assert spans(trace) == [("a", 0, 6), ("b", 10, 30)]


def test_times_since_1970_keep_their_nanoseconds(opened):
    records = ",".join(f'{{"ph":"X","name":"a","ts":{EPOCH}.{ns},"dur":0.002}}' for ns in ("101", "104"))
    assert opened(f"[{records}]").events["end_ns"].tolist() == [2, 5]


def test_a_last_comma_is_taken_but_text_is_left_alone(opened):
    assert spans(opened('{"traceEvents":[{"ph":"X","name":"a,]","ts":1,"dur":1,},\n],}')) == [("a,]", 1, 2)]


def test_ends_are_matched_by_time_name_and_process(opened):
    local = {"name": "dma", "id2": {"local": 1}}
    records = [mark("E", 9), mark("B", 1, name="outer"), mark("E", 5, name="other")]
    records += [mark("b", 2, pid=1, **local), mark("b", 3, pid=2, **local)]
    records += [mark("e", 4, pid=1, **local), mark("e", 8, pid=2, **local)]
    with pytest.warns(PimvizWarning, match="1 ending no open slice"):
        assert spans(opened(records)) == [("outer", 1, 9), ("dma", 2, 4), ("dma", 3, 8)]


def test_an_event_that_never_ends_leaves_the_run_unfinished(opened):
    trace = opened([span("a", 0, 5), span("b", 1, -1, tid=1)])
    assert (trace.latency_ns, trace.halted["core"].tolist()) == (None, [1])


@pytest.mark.parametrize("args", [{"group": "left"}, {"pc": 2**40}, {"round": 1.5}, {"core": -3}, {"bytes": [1]}])
def test_args_that_mean_something_else_are_not_used(opened, args):
    with pytest.warns(PimvizWarning, match=f"args.{next(iter(args))} is not used in 1 event"):
        assert spans(opened([span("a", 0, 5, args=args)])) == [("a", 0, 5)]


@pytest.mark.parametrize(
    ("names", "cores"),
    [(["chip 1 core 0", "chip 0 core 0"], [1, 0]), (["core 0", "core 0"], [0, 1]), (["core 4 a", "core 4 b"], [4, 4])],
)
def test_cores_of_one_number_in_two_clusters_stay_apart(opened, names, cores):
    records = [mark("M", 0, name="process_name", pid=pid, args={"name": name}) for pid, name in enumerate(names)]
    events = opened([*records, span("a", 0, 1, pid=0), span("b", 0, 1, pid=1)]).events
    assert events.sort_values("op")["core"].tolist() == cores


def test_flows_on_slices_and_from_a_slice_with_many_children(opened):
    records = [span("layer", 0, 300, pid=0), *(span("tile", 2 * n, 1, pid=0) for n in range(100))]
    records += [mark("s", 250, id=10, args={"bytes": 8}), mark("f", 251, id="0xa", pid=1)]
    records += [span("b", 260, 5, pid=1, bind_id=7, flow_out=True), span("c", 270, 5, pid=2, bind_id=7, flow_in=True)]
    assert messages(opened(records)) == [[0, 1, 1, 8], [1, 2, 1, -1]]


@pytest.mark.parametrize("name", ["recv", "RECV", "noc.receive"])
def test_a_recv_in_a_table_is_not_work(tmp_path, name):
    table = f"core,op,start_ns,end_ns,peer\n0,conv,0,90,\n1,{name},0,90,0\n1,pool,90,100,\n"
    time = stalls(read_trace(write(tmp_path / "t.csv", table))).query("core == 1")
    assert dict(zip(time["cause"], time["ns"], strict=True)) == {"waiting for core 0": 90, "working": 10}
