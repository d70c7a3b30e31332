"""The Timeline at 1.17 million instructions against the smallest example, in Chromium; and the cost of `diff`.

An argument, such as 10, repeats the program that many times.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import pimviz
from pimviz.core.isa import Program
from pimviz.explorer import catalog, wire
from pimviz.explorer.opening import open_session
from pimviz.explorer.screens.timeline import runs
from pimviz.explorer.screens.timeline import view as timeline
from tests.benchmarks.measure import cpu_seconds, show
from tests.browser.harness import chromium, open_report
from tests.shared import CORPUS

PROGRAMS = CORPUS / "programs"
SMALL = ("hang", "strided_fault")
REDRAWS = 30

# Each wheel event is followed by a frame, so that the script, the layout and the painting all count.
GESTURES = """async ([moves, repeats]) => {
  const plot = document.querySelector(".pv-time-plot");
  const { left, top, width } = plot.getBoundingClientRect();
  const place = { clientX: left + width * 0.35, clientY: top + 60, bubbles: true, cancelable: true };
  const windows = new Set();
  for (let count = 0; count < repeats; count++) {
    plot.dispatchEvent(new WheelEvent("wheel", { ...place, ...moves[count % moves.length] }));
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    windows.add(plot.lastChild.innerHTML);
  }
  return windows.size;
}"""
ZOOM = [{"deltaY": -30}] * 5 + [{"deltaY": 30}] * 5
PAN = [{"deltaX": 8}] * 5 + [{"deltaX": -8}] * 5


def renderer_seconds(devtools):
    """The CPU time of the page's process, with all its threads."""
    return next(
        row["value"] for row in devtools.send("Performance.getMetrics")["metrics"] if row["name"] == "ProcessTime"
    )


def measure(browser, path):
    """CPU seconds until the Timeline is first drawn, and for each redraw of each gesture."""
    screen = open_report(browser, path, 1400, 900)
    devtools = screen.page.context.new_cdp_session(screen.page)
    devtools.send("Performance.enable")
    figures = {"opening on the Timeline": renderer_seconds(devtools)}
    for depth, steps in (("near the whole run", 1), ("at 1/100 of the run", 22)):
        screen.page.evaluate(GESTURES, [[{"deltaY": -60}], steps])
        for name, moves in (("zoom", ZOOM), ("pan", PAN)):
            times = []
            for _ in range(2):
                before = renderer_seconds(devtools)
                assert screen.page.evaluate(GESTURES, [moves, REDRAWS]) > 2
                times.append((renderer_seconds(devtools) - before) / REDRAWS)
            figures[f"a {name}, {depth}"] = min(times)
    assert screen.problems == []
    screen.page.close()
    return figures


def repeated(program, times):
    cores = program.core_ids.tolist()
    code = {core: np.tile(program._code[program._rows(core)], times) for core in cores}
    return Program._from_cores(code, {core: program.groups(core) for core in cores})


def main(times=1):
    program = repeated(pimviz.read_program(PROGRAMS / "compiled/resnet18_128_element.gz"), times)
    large = pimviz.simulate(program, PROGRAMS / "chips/mesh64.json")
    session = open_session(large)
    size = sum(len(wire.pack(part(session, "program"), 6)) for part in (runs.events, runs.lanes, runs.causes))
    show(f"{len(program):,} instructions: every event, span and cause, as base64", f"{size * 4 / 3e6:.2f} MB")
    if times == 1:
        other = pimviz.simulate(program, PROGRAMS / "chips/mesh64_rob8.json")
        show("diff of two runs, all tables", f"{cpu_seconds(lambda: pimviz.diff(large, other).to_dict(), 1):.2f} s")
        show("plots.timeline", f"{cpu_seconds(lambda: pimviz.plots.timeline(large), 1):.2f} s")

    catalog.SCREENS[:] = [timeline.SCREEN]
    sources = {"large": large} | {name: pimviz.example(name) for name in SMALL}
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        figures = {
            name: measure(browser, pimviz.write_report(source, Path(folder) / "r.html", selection={"tab": "timeline"}))
            for name, source in sources.items()
        }
    for what, seconds in figures["large"].items():
        least, name = min((figures[name][what], name) for name in SMALL)
        against = f"{1000 * seconds:.1f} ms against {1000 * least:.1f} ms for {name}"
        show(f"{what}: {against}", f"{seconds / least:.2f}×", "at most 3×")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
