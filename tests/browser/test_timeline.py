import io
import runpy

import pandas as pd
from playwright.sync_api import expect

import pimviz
from pimviz.plots.timelines import causes_of
from tests.analysis.diff.runs import foreign, pipeline
from tests.browser.harness import run_python
from tests.explorer.timeline_runs import HOSTILE

TIMELINE = {"tab": "timeline"}


def keys(screen, *names):
    for name in names:
        screen.page.keyboard.press(name)
        screen.settle()


def lane_names(picture):
    return [name.replace("<b>", "").replace("</b>", "") for name in picture.figure()["layout"]["yaxis"]["ticktext"]]


def window_of(picture):
    return [1e9 * end for end in picture.figure()["layout"]["xaxis"]["range"]]


def captions(picture):
    return picture.element.locator(".bartext:not([transform*='scale(0)'])").all_text_contents()


def longest_recv(trace, core):
    events = trace.events.query("core == @core and op == 'recv' and start_ns > 5000")
    recv = events.loc[(events["end_ns"] - events["start_ns"]).idxmax()]
    return recv, (recv["start_ns"] + recv["end_ns"]) / 2e9


def test_a_wait_leads_to_its_causes_and_to_its_flow(report, tmp_path, monkeypatch):
    trace = pipeline()
    recv, middle = longest_recv(trace, 6)
    screen = report(pimviz.example("pipeline"), selection=TIMELINE)
    picture = screen.picture("Timeline")
    lane = lane_names(picture).index("core 6")
    picture.wheel(middle, lane, -600)
    assert "mvmul" in captions(picture)
    assert "waits for core 4" in picture.hover(middle, lane)
    picture.click(middle, lane)
    assert screen.chips[:2] == ["core 6", f"pc {recv['pc']}"]
    expect(screen.inspector).to_contain_text(f"Waits {recv['wait_end_ns'] - recv['wait_start_ns']:.0f} ns for core 4")
    screen.press("further back")
    chain = trace.events.loc[causes_of(trace, recv.name, 12)]
    expect(screen.inspector.locator(".pv-cause-chain")).to_have_text(
        "↳ after ".join(f"{link.op} on core {link.core}pc {link.pc}" for link in chain.itertuples())
    )

    keys(screen, "w")
    assert screen.chips[:2] == ["core 4", f"pc {trace.events['pc'][recv['partner']]}"]
    window, table = window_of(picture), pd.read_csv(io.BytesIO(screen.download("CSV")))
    assert table["event"].tolist() == pimviz.events_in(trace, window)["event"].tolist()
    expect(screen.footer).to_contain_text(f"{len(table):,} of {len(trace.events):,} events in this window")

    screen.tab("Traffic")
    pairs = pimviz.traffic(trace, window)
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(screen.download("CSV"))), pairs, check_dtype=False)
    screen.press("Copy as Python")
    (tmp_path / "copied.py").write_text(screen.root.locator(".pv-popup pre").inner_text(), encoding="utf-8")
    monkeypatch.chdir(pimviz.example("pipeline").parent)
    pd.testing.assert_frame_equal(runpy.run_path(tmp_path / "copied.py")["frame"], pairs)
    keys(screen, "Escape")
    screen.picture("On the chip").click(2, 1)
    expect(screen.inspector).to_contain_text("Core 6 sends")
    assert screen.picture("Source by target").hover(6, 4).startswith("core 4 → core 6")
    screen.picture("Source by target").click(6, 4)
    screen.press("Show the first")
    first = trace.events.query("core == 4 and op == 'send' and peer == 6 and end_ns >= @window[0]").iloc[0]
    expect(screen.inspector).to_contain_text(f"send on core 4 pc {first['pc']}")


def test_the_strip_the_names_and_the_keys(report):
    screen = report(pimviz.example("hang"), selection=TIMELINE, dark=True, width=900)
    picture = screen.picture("Timeline")
    picture.point(1e-6, 0.5, "x2y2")
    screen.page.mouse.down()
    picture.point(2e-6, 0.5, "x2y2")
    screen.page.mouse.up()
    screen.settle()
    assert [round(end, -2) for end in window_of(picture)] == [1000, 2000]
    picture.click(3e-6, 0.5, "x2y2")
    assert [round(end, -2) for end in window_of(picture)] == [2500, 3500]

    screen.choose("Sort", "busy")
    assert "core 1" in lane_names(picture)[1] and lane_names(picture)[2] == "crossbar"
    picture.click(2.47e-6, 1)
    assert "crossbar" not in lane_names(picture)
    keys(screen, "0", "n", "n", "Enter", "z")
    expect(screen.inspector).to_contain_text("on core 1 pc 1")
    assert "sldi" in captions(picture)

    screen.press("Core 2")
    expect(screen.inspector).to_contain_text("It never ends: it still waits for core 3")
    expect(screen.inspector).not_to_contain_text("Why it waits")


def test_one_short_event_among_many_cores_can_be_reached_and_the_saved_picture_is_whole(report):
    busy = [(core, "mac", "matrix", 4 * step, 4 * step + 1) for core in range(43) for step in range(200)]
    screen = report(foreign(*busy, (43, HOSTILE, HOSTILE, 600, 600.001), name=HOSTILE), selection=TIMELINE)
    expect(screen.detail).to_contain_text("does not say why cores wait")
    picture = screen.picture("Timeline")
    saved = screen.download("SVG").decode()
    assert all(f">core {core}<" in saved for core in range(44))
    screen.choose("Lanes", "fit all")
    picture.click(600e-9, 44)
    keys(screen, "z")
    assert f"{HOSTILE} on core 43" in picture.hover(600.0005e-9, 44)
    expect(screen.inspector).to_contain_text("dispatchedunknown")
    assert screen.root.locator("img").count() == 0


def test_in_jupyterlab(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.example('network'), selection={'tab': 'timeline'})\nview")
    picture = screen.picture("Timeline")
    screen.choose("Colour", "layer")
    lane = lane_names(picture).index("core 8")
    picture.wheel(175e-6, lane, -600)
    picture.click(172e-6, lane)
    screen.press("conv3")
    expect(screen.headline).to_contain_text("conv3 runs on")
    drawn = picture.figure()["layout"]["yaxis"]["ticktext"]
    code = "print(list(view.figure.layout.yaxis.ticktext), *set(view.frame.layer))"
    assert run_python(screen.page, code) == f"{drawn} conv3"
