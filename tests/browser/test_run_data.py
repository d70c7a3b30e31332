"""What the page computes from a run's payload, against what Python computes from the trace."""

import base64

import numpy as np
import pytest

import pimviz
from pimviz.analysis.timing import core_states, wait_chain
from pimviz.explorer import assets, wire
from pimviz.explorer.opening import open_session
from pimviz.explorer.screens.timeline import runs
from tests.analysis.diff.runs import foreign, pipeline

MODULES = [
    "frame/wire.js",
    "run.js",
    "timeline/model.js",
    "timeline/causes.js",
    "timeline/track.js",
    "traffic/flows.js",
]
COLUMNS = {
    **{name: f"{name}_ns" for name in ("decode", "dispatch", "start", "end", "commit")},
    **{name: name for name in ("pc", "round", "peer", "bytes", "partner", "group")},
    "waitStart": "wait_start_ns",
    "waitEnd": "wait_end_ns",
    "causeEvent": "cause_event",
}
TRACES = {
    "latency": pipeline,
    "fractions": lambda: pipeline(**{"core_config.period": 0.7, "core_config.matrix_config.period": 0.78125}),
    "throughput": lambda: pipeline(**{"sim_config.sim_mode": 0, "sim_config.sim_time": 0.025}),
    "stuck": lambda: pimviz.load(pimviz.example("hang")).trace,
    "foreign": lambda: foreign((2, "a", "pe", 5e9, 5e9 + 0.25), (2, "b", "pe", 1, 1), (7, "c", "dma", 3, np.nan)),
}


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page()
    wrapped = {}
    exports = ", ".join(assets._require(name, wrapped) for name in MODULES)
    page.evaluate(
        "() => {{ const modules = {{}}; {}; Object.assign(window, {}); }}".format("\n".join(wrapped.values()), exports)
    )
    yield page
    page.close()


def load(page, trace):
    session = open_session(trace)
    queries = {"run.events": runs.events, "run.lanes": runs.lanes, "run.causes": runs.causes}
    packed = {
        name: base64.b64encode(wire.pack({"data": ask(session, "program")}, 1)).decode()
        for name, ask in queries.items()
    }
    page.evaluate(
        """async (packed) => {
          const app = { ask: (name) => unpack(Uint8Array.from(atob(packed[name]), (letter) => letter.charCodeAt(0))) };
          [window.run, window.model] = await Promise.all([loadRun(app), loadModel(app)]);
          window.links = await app.ask("run.causes");
        }""",
        packed,
    )


def numbers(page, expression):
    return np.array(page.evaluate(f"[...{expression}].join()").split(","), float)


@pytest.mark.parametrize("kind", TRACES)
def test_every_event_span_and_cause_arrives(page, kind):
    trace = TRACES[kind]()
    load(page, trace)
    for name, column in COLUMNS.items():
        np.testing.assert_allclose(
            numbers(page, f"run.events.{name}"), trace.events[column], rtol=0, atol=1e-9, err_msg=name
        )
    spans = core_states(trace)
    tracks = "[...model.tracks.values()]"
    np.testing.assert_allclose(
        numbers(page, f"{tracks}.flatMap(({{ edges }}) => [...edges.slice(1)])"), spans["end_ns"], rtol=0, atol=1e-6
    )
    np.testing.assert_array_equal(numbers(page, f"{tracks}.flatMap((track) => [...track.events])"), spans["event"])

    rng = np.random.default_rng(1)
    for row in rng.choice(len(trace.events), 15).tolist():
        links = page.evaluate("(row) => [...chain(links, row)].slice(0, 12).map((link) => [link.row, link.cause])", row)
        assert links == wait_chain(trace, row)[["event", "cause"]].to_numpy().tolist()

    window = sorted(rng.uniform(0, trace.length_ns, 2).tolist())
    events = trace.events
    begin = events["start_ns"].fillna(events["decode_ns"])
    period = trace.chip["core_config.period"] if trace.chip else 0
    finish = events["end_ns"].fillna(trace.length_ns).where(events["start_ns"].notna(), begin + period)
    assert (
        page.evaluate("(window) => model.eventsIn(window, run)", window)
        == ((begin < window[1]) & (finish > window[0])).sum()
    )
    flows = page.evaluate("flowsIn(run, [0, run.length]).map(Object.values)")
    assert sorted(flows) == sorted(pimviz.traffic(trace).to_numpy().tolist())


def test_bins_equal_a_plain_sum_of_overlaps(page):
    rng = np.random.default_rng(2)
    for _ in range(30):
        count, kind_count, width = (
            int(rng.choice(options)) for options in ([1, 8, 9, 64, 3000], [1, 4, 40], [1, 7, 200])
        )
        edges = np.append(0, np.cumsum(rng.integers(0, 4, count) ** 3))
        kinds = rng.integers(0, kind_count, count)
        start, stop = sorted(rng.uniform(-5, edges[-1] + 5, 2)) if rng.random() < 0.7 else (0, max(1, edges[-1]))
        cuts = np.linspace(start, stop, width + 1)[:, None]
        overlaps = (np.minimum(cuts[1:], edges[1:]) - np.maximum(cuts[:-1], edges[:-1])).clip(0)
        binned = numbers(
            page, f"new Track({edges.tolist()}, {kinds.tolist()}, {kind_count}).bin({start}, {stop}, {width})"
        )
        np.testing.assert_allclose(binned.reshape(width, kind_count), overlaps @ np.eye(kind_count)[kinds], atol=1e-7)
