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
    assert screen.headline.inner_text().startswith(
        f"Fastest with rob_size=4, adc_count=32: {format_ns(latency[4, 32])}"
    )
    assert "2 gave no result" in screen.detail.inner_text()
    rows = list(csv.DictReader(screen.download("CSV").decode().splitlines()))
    assert [(row["program"], row["status"]) for row in rows[1:3]] == [(f"'{HOSTILE}", "invalid"), (f"'{HOSTILE}", "ok")]

    cells = screen.body.locator(".pv-sweep-cell")
    screen.click(cells.nth(0))
    assert "must be positive, not 0" in screen.inspector.inner_text()
    screen.click(cells.nth(2))
    assert screen.chips[0].startswith("run =</script>")
    assert format_ns(latency[1, 8]) in screen.headline.inner_text() + screen.detail.inner_text()

    screen.tab("Sweep").click(cells.nth(3), modifiers=["Shift"])
    screen.click(screen.body.locator(".pv-sweep-front"))
    assert f"{1 - latency[4, 32] / latency[1, 32]:.0%} faster" in screen.headline.inner_text()

    screen.tab("Sweep").choose("and", "nothing")
    assert screen.body.locator(".pv-sweep-line").get_attribute("d").count("L") == 1
    assert screen.choose("Program", "hang").headline.inner_text() == "None of 6 points gave a result"


def test_a_grid_runs_from_the_widget_which_goes_on_answering(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.example('pipeline'), selection={'tab': 'sweep'})\nview")
    expect(screen.headline).to_contain_text("saves most")
    screen.press("Sweep dac_count")
    values = screen.root.get_by_label("Values")
    assert values.last.input_value() == "32, 64, 128, 256, 512"
    values.first.fill("1, two")
    expect(screen.press("Run").body.get_by_role("alert")).to_contain_text("'two' is not a value")

    values.first.fill("1..4000")
    expect(screen.press("Run").headline).to_contain_text("rob_size=")
    assert run_python(screen.page, "print(0 < len(view.workspace.sweep) < 100_000)") == "True"
    expect(screen.body.get_by_role("status")).to_contain_text("of 100,000")
    screen.press("Stop")

    for box, text in zip(values.all(), ("1, 4", "16", "128"), strict=True):
        box.fill(text)
    expect(screen.press("Run").footer).to_contain_text("· 2 points")
    assert screen.headline.inner_text().endswith("as long as at present")
    screen.press("Compare two").body.locator(".pv-zoomable").press("Enter")
    screen.settle().click(screen.body.locator(".pv-sweep-others"))
    assert "slower" in screen.headline.inner_text()
