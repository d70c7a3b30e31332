import io
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

import pimviz
from pimviz.analysis.timing import wait_chain
from pimviz.explorer.catalog import SCREENS
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, foreign, pipeline, run
from tests.browser.harness import run_python
from tests.browser.lanes import CROSSBAR, GLOBAL_MEMORY, VECTOR, Lanes, drag, keys
from tests.shared import CORPUS, needs_corpus

HOSTILE = "</script><img src=x onerror=alert(1)>"
TIMELINE = {"tab": "timeline"}


@pytest.fixture(autouse=True)
def only_these_screens():
    """The other screens have tests of their own, and a report is quicker to write without them."""
    every = list(SCREENS)
    SCREENS[:] = [screen for screen in every if screen.tab in ("timeline", "traffic", "compare")]
    yield
    SCREENS[:] = every


def middle(event, window):
    return ((event["start_ns"] + event["end_ns"]) / 2 - window[0]) / (window[1] - window[0])


def longest_recv(trace, core):
    events = trace.events.query("core == @core and op == 'recv' and start_ns > 5000")
    return events.loc[(events["end_ns"] - events["start_ns"]).idxmax()]


def test_a_click_on_a_wait_shows_its_causes(report):
    trace = pipeline()
    recv = longest_recv(trace, 6)
    window = (recv["start_ns"] - 700, recv["end_ns"] + 700)
    screen = report(trace, selection={**TIMELINE, "window": window})
    lanes = Lanes(screen)
    expect(screen.headline).to_contain_text("Core 4 sets the pace")
    assert "core 4" in Lanes(screen, 0).captions
    work = trace.events.loc[recv.name :].query("op == 'mvmul'").iloc[0]
    assert lanes.colour("core 6", middle(work, window)) == CROSSBAR
    assert lanes.colour("core 6", middle(recv, window)) is None

    lanes.click("core 6", middle(recv, window))
    assert screen.chips[:2] == ["core 6", f"pc {recv['pc']}"]
    waited = recv["wait_end_ns"] - recv["wait_start_ns"]
    expect(screen.inspector).to_contain_text(f"Waits {waited:.0f} ns for core 4")
    chain = wait_chain(trace, recv.name, 30).query("event != @recv.name").drop_duplicates("event")
    for link in chain.head(4).itertuples():
        expect(screen.inspector.locator(".pv-cause-chain")).to_contain_text(
            f"{link.op} on core {link.core}pc {link.pc}"
        )
    expect(lanes.element.locator(".pv-message.pv-own")).to_have_count(1)
    frame, (x, y) = lanes.element.locator(".pv-selected-event").bounding_box(), lanes.point("core 6", 0.5)
    assert frame["x"] < x < frame["x"] + frame["width"] and frame["y"] < y < frame["y"] + frame["height"]

    keys(screen, "w")
    assert screen.chips[:2] == ["core 4", f"pc {trace.events['pc'][recv['partner']]}"]
    table = pd.read_csv(io.BytesIO(screen.download("CSV")))
    expect(screen.footer).to_contain_text(f"{len(table):,} of {len(trace.events):,} events in this window")
    assert table.query("core == 6 and pc == @recv.pc")["end_ns"].tolist() == [recv["end_ns"]]


def test_zoom_pan_units_sorting_and_colour(report):
    trace = run([LOAD, {"op": "sldi"}, RELU], [RELU, RELU], **{GLOBAL_READ: 900})
    screen = report(trace, selection=TIMELINE, width=900)
    lanes = Lanes(screen)
    assert lanes.labels == ["core 0", "vector", "transfer", "scalar", "core 1", "vector"]
    assert lanes.colour("core 0", 0.5) is None
    screen.choose("Colour", "cause")
    assert lanes.colour("core 0", 0.5) == GLOBAL_MEMORY
    screen.choose("Sort", "busy")
    assert lanes.labels[0] == "core 1"
    lanes.click("core 1", -0.05)
    assert lanes.labels == ["core 1", "core 0", "vector", "transfer", "scalar"]

    before = lanes.colours("core 1").count(VECTOR)
    lanes.wheel("core 1", 0.001, -300)
    assert lanes.colours("core 1").count(VECTOR) > 1.5 * before > 0
    drag(screen, lanes.point("core 0", 0.9), lanes.point("core 0", 0.1))
    assert VECTOR not in lanes.colours("core 1")
    strip = screen.body.locator(".pv-overview-strip .pv-window").bounding_box()
    drag(screen, (strip["x"] + strip["width"] / 2, strip["y"] + 9), (0, strip["y"] + 9))
    assert screen.chips[-1].startswith("0–")

    keys(screen, "ArrowDown", "n", "n", "z")
    expect(screen.inspector).to_contain_text("sldi on core 0 pc 1")
    assert "sldi" in lanes.captions
    keys(screen, "0")
    assert screen.chips == ["core 0", "pc 1"]


def test_one_short_event_among_many_is_drawn_and_can_be_reached(report):
    busy = [(0, "mac", "matrix", 4 * step, 4 * step + 1) for step in range(20_000)]
    screen = report(foreign(*busy, (1, HOSTILE, HOSTILE, 60_000, 60_000.01), name=HOSTILE), selection=TIMELINE)
    lanes = Lanes(screen)
    expect(screen.detail).to_contain_text("does not say why cores wait")
    assert Lanes(screen, 0).captions == ["unknown"]
    assert lanes.element.locator(".pv-busy").all_text_contents() == ["25%", "<1%"]
    colours = lanes.colours("core 1")
    (pixel,) = [x for x, colour in enumerate(colours) if colour]
    lanes.click("core 1", (pixel + 0.5) / len(colours))
    keys(screen, "z")
    assert lanes.colours("core 1").count(None) < 0.85 * len(colours)
    screen.page.mouse.move(*lanes.point("core 1", 0.51))
    expect(screen.root.locator(".pv-tip")).to_contain_text(f"{HOSTILE} on core 1")
    expect(screen.inspector).to_contain_text("dispatchedunknown")
    assert screen.root.locator("img").count() == 0


def test_a_stuck_run_shows_its_cycle(report):
    stuck = pimviz.load(pimviz.example("hang")).trace.stuck
    screen = report(pimviz.example("hang"), selection=TIMELINE, dark=True)
    expect(screen.headline).to_contain_text("cores 0 to 3 wait for each other")
    expect(screen.body.locator(".pv-wait-fault")).to_have_count(4)
    screen.press("Core 2")
    assert screen.chips == ["core 2", f"pc {stuck['pc'][2]}"]
    expect(screen.inspector).to_contain_text("Still waits for core 3")


def test_a_dump_s_run_is_labelled_and_linked_to_its_lines(report):
    workspace = pimviz.load(pimviz.example("tiled_conv"))
    events = pimviz.simulate(pimviz.lower(list(workspace.dumps.values())[-1])).events
    first = events.query("op == 'mvmul'").iloc[0]
    screen = report(workspace, selection={**TIMELINE, "line": first["line"]})
    expect(screen.footer).to_contain_text("pimviz's own lowering")
    expect(screen.inspector).to_contain_text(f"It gives {(events['line'] == first['line']).sum():,} instruction")
    assert screen.body.locator(".pv-of-line").get_attribute("d")
    keys(screen, "ArrowDown", "n")
    assert f"line {events['line'][0]}" in screen.chips


def test_throughput_rounds_and_the_peer_s_report(report, cli, tmp_path):
    folder = shutil.copytree(pimviz.example("pipeline"), tmp_path / "pipeline")
    (folder / "reports").mkdir()
    (folder / "reports/peer.txt").write_text(cli("simulate", folder / "program.json", folder / "chip.json").out)
    (folder / "reports/other.txt").write_text("Something else")
    expect(report(folder, selection=TIMELINE).inspector).to_contain_text("peer.txtThe totals agree.")
    slower = pimviz.read_chip(folder / "chip.json").replace({"core_config.rob_size": 1})
    screen = report(pimviz.read_peer_report(folder / "reports/peer.txt"), chip=slower)
    expect(screen.inspector).to_contain_text("The totals differ by up to")

    trace = run([LOAD, RELU], **{"sim_config.sim_mode": 0, "sim_config.sim_time": 0.0002})
    screen = report(trace, selection=TIMELINE)
    expect(screen.headline).to_contain_text(f"{trace.outputs} outputs in 200 ns")
    Lanes(screen).click("vector", middle(trace.events.loc[5], (0, 200)))
    expect(screen.inspector).to_contain_text("vrelu on core 0 pc 1, round 2")


def test_traffic_follows_and_sets_the_selection(report):
    trace = pipeline()
    pairs = pimviz.traffic(trace)
    screen = report(trace, selection={"tab": "traffic"})
    shown = screen.body.locator(".pv-flow.pv-shown")
    expect(shown).to_have_count(len(pairs))
    screen.click(screen.body.locator(".pv-node[data-core='4']"))
    assert screen.chips == ["core 4"]
    expect(shown).to_have_count(len(pairs.query("source == 4 or target == 4")))

    cells = screen.body.locator(".pv-traffic-matrix rect").first.bounding_box()
    side = cells["width"] / (len(trace.cores) + 1)
    screen.page.mouse.click(cells["x"] + 7.5 * side, cells["y"] + 6.5 * side)
    flow = pairs.query("source == 6 and target == 7").iloc[0]
    expect(screen.inspector).to_contain_text(
        f"Core 6 → core 7{flow['bytes'] / 1024:g} KiB in {flow['messages']} messages"
    )
    screen.press("Show the first")
    pc = trace.events.query("core == 6 and op == 'send'")["pc"].min()
    expect(screen.inspector).to_contain_text(f"send on core 6 pc {pc}")
    screen.tab("Traffic")
    expect(screen.detail).to_contain_text("in the selected window")
    assert screen.body.locator(".pv-flow").count() < len(pairs)


def test_compare_puts_two_runs_on_one_axis(report):
    a, b = (run([LOAD, RELU], [RELU], **{GLOBAL_READ: cycles}) for cycles in (8, 108))
    screen = report(pimviz.diff(a, b))
    expect(screen.headline).to_contain_text("slower: core 0 waits 100 ns more for global memory")
    above, below = Lanes(screen, 0), Lanes(screen, 1)
    early, late = (middle(trace.events.loc[1], (0, b.latency_ns)) for trace in (a, b))
    assert [above.colour("core 0", at) for at in (early, late)] == [VECTOR, None]
    assert [below.colour("core 0", at) for at in (early, late)] == [None, VECTOR]
    assert screen.body.locator(".pv-net").all_text_contents() == ["+100 ns", "same"]

    before = above.colours("core 1").count(VECTOR)
    below.wheel("core 1", 0.01, -200)
    assert above.colours("core 1") == below.colours("core 1")
    assert above.colours("core 1").count(VECTOR) > 1.5 * before
    below.click("core 0", 0.5)
    expect(screen.inspector).to_contain_text("Core 0, by causewaits for global memory+100 ns")
    screen.choose("Lanes", "by core")
    assert above.labels == ["core 0 A", "core 0 B", "core 1 A", "core 1 B"]
    screen.press("Timeline of A")
    expect(screen.detail).to_contain_text(f"The run takes {a.latency_ns:.0f} ns")


def test_compare_has_both_halves_for_two_workspaces(report):
    result = pimviz.diff(pimviz.example("tiled_conv"), pimviz.example("strided_fault"))
    screen = report(result)
    expect(screen.inspector).to_contain_text("new error")
    screen.press("Runs")
    expect(screen.headline).to_have_text(result.run.headline)
    expect(screen.footer).to_contain_text("own lowering")


def test_a_report_with_nothing_to_compare_has_no_such_tab(report):
    assert report(run([])).tabs == ["Timeline", "Traffic"]


@needs_corpus
def test_a_million_instructions_zoom_to_the_last_one(report):
    programs = CORPUS / "programs"
    trace = pimviz.simulate(programs / "compiled/resnet18_128_element.gz", programs / "chips/mesh64.json")
    scalar = trace.events.query("core == 20 and op == 'sldi'").iloc[-1]
    screen = report(trace, selection={**TIMELINE, "core": 20, "pc": scalar["pc"]})
    expect(screen.footer).to_contain_text(f"{len(trace.events):,} of {len(trace.events):,} events")
    keys(screen, "Enter", "z")
    assert "sldi" in Lanes(screen).captions
    expect(screen.inspector).to_contain_text(f"decoded{scalar['decode_ns']:,.0f} ns")


def test_in_jupyterlab(lab, tmp_path):
    trace = pipeline()
    pipeline(**{"core_config.rob_size": 1}).save(tmp_path / "old.parquet")
    screen = lab(
        "import pimviz\nview = pimviz.explore(pimviz.example('pipeline'), selection={'tab': 'timeline'})\nview"
    )
    lanes = Lanes(screen)
    recv = longest_recv(trace, 6)
    at = middle(recv, (0, trace.latency_ns))
    lanes.wheel("core 6", at, -600)
    assert "mvmul" in lanes.captions
    lanes.click("core 6", at)
    expect(screen.inspector).to_contain_text("Why it waitssend on core 4")
    assert run_python(screen.page, "print(view.selection['core'], view.selection['pc'])") == f"6 {recv['pc']}"

    screen.tab("Compare")
    box = screen.root.get_by_label("Path to compare against")
    for name, place, text in (("absent", screen.body, "cannot be read"), ("old.parquet", screen.headline, "faster")):
        box.fill(str(tmp_path / name))
        box.press("Enter")
        expect(place).to_contain_text(text)
    screen.press("Reload")
    expect(screen.headline).to_contain_text("faster")
    assert CROSSBAR in Lanes(screen, 0).colours("core 4")
