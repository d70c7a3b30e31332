import csv

from playwright.sync_api import expect

import pimviz
from pimviz.support.units import format_ns
from tests.browser.harness import run_python

ROB, ADC = "core_config.rob_size", "core_config.matrix_config.adc_count"
PIPELINE = pimviz.example("pipeline")
HOSTILE = "=</script><img src=x onerror=alert(1)>"


def test_a_report_of_a_sweep(report):
    programs = {HOSTILE: PIPELINE / "program.json", "hang": pimviz.example("hang") / "program.json"}
    frame = pimviz.sweep(programs, PIPELINE / "chip.json", {ROB: [0, 1, 4], ADC: [8, 32]})
    latency = frame[frame["program"] == HOSTILE].set_index([ROB, ADC])["latency_ns"]
    screen = report(frame)
    fastest = f"Fastest with rob_size=4, adc_count=32: {format_ns(latency[4, 32])}"
    assert screen.headline.inner_text().startswith(fastest)
    assert "2 have an invalid chip" in screen.detail.inner_text()
    rows = list(csv.DictReader(screen.download("CSV").decode().splitlines()))
    assert [(row["program"], row["status"]) for row in rows[1:3]] == [(f"'{HOSTILE}", "invalid"), (f"'{HOSTILE}", "ok")]

    cells = screen.picture("Results by parameter")
    assert "must be positive, not 0" in cells.click(0, 0).inspector.inner_text()
    assert "rob_size = 1, adc_count = 8" in cells.click(1, 0).chips
    assert format_ns(latency[1, 8]) in screen.root.inner_text()

    screen.tab("Sweep").page.keyboard.down("Shift")
    cells.click(1, 1).page.keyboard.up("Shift")
    assert f"{1 - latency[4, 32] / latency[1, 32]:.0%} faster" in cells.click(2, 1).headline.inner_text()

    screen.tab("Sweep").choose("and", "nothing")
    assert cells.figure()["data"][0]["y"][1:] == [latency[1, 32] / 1e9, latency[4, 32] / 1e9]
    assert screen.choose("Program", "hang").headline.inner_text() == "None of 6 points gave a result"


def test_a_grid_runs_from_the_widget_which_goes_on_answering(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.example('pipeline'), selection={'tab': 'sweep'})\nview")
    expect(screen.headline).to_contain_text("helps most")
    screen.settle().picture("Which parameters matter").click(-0.1, 1.2)
    values = screen.root.get_by_label("Values of rob_size")
    assert screen.root.get_by_label("Values of dac_count").input_value() == "32, 64, 128, 256, 512"
    values.fill("1, two")
    expect(screen.press("Run").root.get_by_role("status")).to_contain_text("'two' is not a value")

    values.fill("1..4000")
    expect(screen.press("Run").footer).to_contain_text("(the grid has 100,000)")
    assert run_python(screen.page, "print(0 < len(view.workspace.sweep) < 100_000)") == "True"
    screen.press("Stop").press("Remove").root.get_by_label("Values of adc_count").fill("16")
    values.fill("1, 4")
    expect(screen.press("Run").footer).to_contain_text("· 2 points ·")
    assert screen.headline.inner_text().endswith("as long as at present")
