import random
import shutil

import pytest

import pimviz
from pimviz.explorer import answers
from pimviz.explorer.scene import LOWERING
from pimviz.explorer.session import session_of
from pimviz.support.units import format_ns, percent
from tests.analysis.diff.runs import LOAD, RELU, run
from tests.explorer.timeline_runs import THROUGHPUT, run_of, some_window
from tests.explorer.views import parts_in, text_of, view_of
from tests.shared import CORPUS, needs_corpus


def timeline(source, chip=None, **selection):
    return pimviz.explore(source, chip=chip, selection={"tab": "timeline", **selection})


def lane_names(explorer):
    return [name.replace("<b>", "").replace("</b>", "") for name in explorer.figure.layout.yaxis.ticktext[1:]]


def test_the_frame_holds_the_events_that_meet_the_window():
    trace, rng = run_of("stuck"), random.Random(1)
    explorer, period = timeline(trace), trace.chip["core_config.period"]
    assert len(explorer.frame) == len(trace.events)
    for _ in range(4):
        explorer.select(window=(window := some_window(trace, rng)))
        rows = []
        for event in trace.events.fillna({"end_ns": trace.length_ns}).itertuples():
            started = event.start_ns >= 0
            begin, end = (event.start_ns, event.end_ns) if started else (event.decode_ns, event.decode_ns + period)
            rows += [event.Index] * (begin < window[1] and end > window[0])
        assert explorer.frame["event"].tolist() == rows
        assert f"{len(rows):,} of 464 events in this window" in view_of(explorer).note
    explorer.select(window=(1e6, 2e6))
    assert explorer.frame.empty


def test_the_headline_names_the_layer_that_holds_the_critical_path():
    trace = run_of("layers")
    path = pimviz.critical_path(trace)
    held = path["ns"].groupby(trace.events["layer"][path["event"]].to_numpy()).sum() / trace.length_ns
    explorer = timeline(trace)
    assert view_of(explorer).headline.startswith(f"{held.idxmax()} holds {percent(held.max())} of the critical path, ")
    for layer in ("conv1", "conv3"):
        explorer.select(layer=layer, units=[])
        own = trace.events[trace.events["layer"] == layer]
        assert explorer.frame["event"].tolist() == own.index.tolist()
        assert lane_names(explorer) == [f"core {core}" for core in own["core"].unique()]
        said = f"{format_ns(own['end_ns'].max())}, and holds {percent(held[layer])} of the critical path"
        assert view_of(explorer).headline.endswith(said)


@pytest.mark.parametrize(
    "unfit",
    [
        {"colour": "layer"},
        {"sort": ["busy"]},
        {"units": [77]},
        {"units": 3},
        {"lanes": 9},
        {"causes": "x"},
        {"round": 2},
        {"round": [1]},
        {"pc": 3},
    ],
)
def test_what_cannot_be_shown_is_refused(unfit):
    explorer = timeline(run_of("stuck"), **{"core": 0, "pc": 3} if "round" in unfit else {})
    settled, view = answers.shown(session_of(explorer), explorer.selection | unfit)
    assert set(settled.refused) == set(unfit) and view.headline


def test_a_page_of_lanes_follows_the_selected_core():
    explorer = timeline(run_of("many cores"), lanes=1)
    assert lane_names(explorer) == [f"core {core}" for core in range(64, 128)]
    explorer.select(core=129)
    assert lane_names(explorer) == ["core 128", "core 129"]
    assert "2 of 130 cores" in view_of(explorer).note


def test_a_deadlock_in_throughput_mode_is_shown_as_one():
    explorer = timeline(run_of("deadlock"))
    view = view_of(explorer)
    assert view.headline == "The run hangs in throughput mode: cores 0 and 1 wait for each other"
    assert "in the cycle 0 → 1 → 0" in text_of(view.inspector)
    assert "time for each" not in text_of(view.inspector)
    assert next(trace for trace in explorer.figure.data if trace.uid == "awaited").x.count(None) == 2


def test_a_throughput_run_counts_its_outputs():
    trace = run([LOAD, RELU], **THROUGHPUT)
    view = view_of(timeline(trace))
    assert view.headline.startswith(f"{trace.outputs} outputs in 400 ns")
    assert f"time for each {format_ns(400 / trace.outputs)}" in text_of(view.inspector)


def test_the_peer_s_report_stands_beside_the_run(cli, tmp_path):
    folder = shutil.copytree(pimviz.example("pipeline"), tmp_path / "pipeline")
    (folder / "reports").mkdir()
    (folder / "reports/peer.txt").write_text(cli("simulate", folder / "program.json", folder / "chip.json").out)
    (folder / "reports/other.txt").write_text("Something else")
    assert "peer.txt The totals agree." in text_of(view_of(timeline(folder)).inspector)
    slower = pimviz.read_chip(folder / "chip.json").replace({"core_config.rob_size": 1})
    explorer = timeline(pimviz.read_peer_report(folder / "reports/peer.txt"), slower)
    assert "The totals differ by up to" in text_of(view_of(explorer).inspector)


def test_a_dump_s_lowering_can_be_chosen_in_place_of_the_program(tmp_path):
    folder = shutil.copytree(pimviz.example("tiled_conv"), tmp_path / "both")
    shutil.copytree(pimviz.example("hang"), folder, dirs_exist_ok=True)
    explorer = timeline(folder)
    assert "hangs" in view_of(explorer).headline
    assert "Run" in [part.arguments[0] for part in parts_in(view_of(explorer).body, "picker")]
    explorer.select(program=LOWERING)
    assert "pimviz's own lowering" in view_of(explorer).note
    assert "line" in explorer.frame


@needs_corpus
def test_the_footer_says_what_was_changed_in_a_compiler_s_chip_file():
    explorer = timeline(CORPUS / "models/wide_element")
    for tab in ("timeline", "traffic"):
        explorer.select(tab=tab)
        assert "one round, in latency mode · the mesh is taken from the chip's layout" in view_of(explorer).note
