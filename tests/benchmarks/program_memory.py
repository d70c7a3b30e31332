"""The Memory screen of a program at 1.17 million instructions against the smallest example, in Chromium."""

import tempfile
from pathlib import Path

import pimviz
from pimviz.explorer import wire
from pimviz.explorer.opening import open_session
from pimviz.explorer.screens.memory_program import view as memory_program
from tests.benchmarks.measure import show
from tests.benchmarks.programs import CHIPS, LARGEST
from tests.benchmarks.timeline import renderer_seconds
from tests.browser.harness import chromium, open_report

REDRAWS = 20


def redraw_seconds(browser, source, path):
    """The CPU time of a zoom near the whole run, where the most is drawn."""
    screen = open_report(browser, pimviz.write_report(source, path, selection={"tab": "memory"}), 1400, 900)
    devtools = screen.page.context.new_cdp_session(screen.page)
    devtools.send("Performance.enable")
    screen.body.locator(".pv-zoomable").last.focus()
    times = []
    for _ in range(3):
        before = renderer_seconds(devtools)
        for key in "+-" * (REDRAWS // 2):
            screen.page.keyboard.press(key)
            screen.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        times.append((renderer_seconds(devtools) - before) / REDRAWS)
    assert screen.problems == []
    screen.page.close()
    return min(times)


if __name__ == "__main__":
    workspace = pimviz.load(LARGEST, CHIPS / "mesh64.json")
    added = len(wire.pack(memory_program.summary(open_session(workspace)), 6))
    show("ResNet-18: what Memory adds to the report, as base64", f"{added * 4 / 3e6:.2f} MB", "under 1 MB")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        large, small = (
            redraw_seconds(browser, source, Path(folder) / "r.html") for source in (workspace, pimviz.example("hang"))
        )
    show(f"a zoom: {1000 * large:.0f} ms against {1000 * small:.0f} ms for hang", f"{large / small:.2f}×", "at most 3×")
