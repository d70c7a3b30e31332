"""The Timeline at 1.17 million instructions, in Chromium: against the smallest example, and against plotly alone.

An argument, such as 10, repeats the program that many times.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import pimviz
from pimviz.core.isa import code_of, program_from_cores
from pimviz.explorer import catalog
from pimviz.explorer.screens.timeline.packing import packed_causes, packed_events, packed_spans
from pimviz.explorer.wire import Parcel
from tests.benchmarks.measure import cpu_seconds, show
from tests.browser.harness import chromium, open_report
from tests.shared import CORPUS

PROGRAMS = CORPUS / "programs"
SMALL = ("hang", "strided_fault")
REDRAWS = 10
DEPTHS = {"near the whole run": [-60], "at 1/100 of the run": [-440] * 3, "at 1/2,000 of the run": [-450] * 2}

# Each wheel event is followed by a frame, so that the script, plotly, the layout and the painting all count.
GESTURES = """async ([moves, repeats]) => {
  const picture = document.querySelector(".pv-picture");
  const { left, top, width } = picture.querySelector('.nsewdrag[data-subplot="xy"]').getBoundingClientRect();
  const place = { clientX: left + width * 0.35, clientY: top + 30, bubbles: true, cancelable: true };
  const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  window.figures = [];
  for (let count = 0; count < repeats; count++) {
    picture.dispatchEvent(new WheelEvent("wheel", { ...place, ...moves[count % moves.length] }));
    do await frame();
    while (document.querySelector(".pv").ariaBusy === "true");
    figures.push([picture.firstChild.data, picture.firstChild.layout]);
  }
  return new Set(figures.map(([, layout]) => layout.xaxis.range.join())).size;
}"""

# The same figures again, with nothing of pimviz around them.
BARE = """async () => {
  const graph = document.querySelector(".pv-graph");
  for (const [data, layout] of figures) {
    await Plotly.react(graph, data, layout, graph._context);
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  }
}"""
ZOOM = [{"deltaY": -30}] * 5 + [{"deltaY": 30}] * 5


def renderer_seconds(devtools):
    """The CPU time of the page's process, with all its threads."""
    return next(
        row["value"] for row in devtools.send("Performance.getMetrics")["metrics"] if row["name"] == "ProcessTime"
    )


def measure(browser, path):
    """CPU seconds until the Timeline is first drawn; and for a zoom at each depth, with that of plotly alone."""
    screen = open_report(browser, path, 1400, 900)
    devtools = screen.page.context.new_cdp_session(screen.page)
    devtools.send("Performance.enable")

    def each(*script):
        before = renderer_seconds(devtools)
        assert screen.page.evaluate(*script) != 1
        return (renderer_seconds(devtools) - before) / REDRAWS

    opening, figures = renderer_seconds(devtools), {}
    for depth, turns in DEPTHS.items():
        screen.page.evaluate(GESTURES, [[{"deltaY": turn} for turn in turns], len(turns)])
        figures[f"a zoom, {depth}"] = each(GESTURES, [ZOOM, REDRAWS]), each(BARE)
    assert screen.problems == []
    screen.page.close()
    return opening, figures


def repeated(program, times):
    code, cores = code_of(program), program.core_ids.tolist()
    records = {core: np.tile(code.records[code.rows(core)], times) for core in cores}
    return program_from_cores(records, {core: program.groups(core) for core in cores})


def packed_megabytes(trace):
    parcel = Parcel(str)
    for pack in (packed_events, packed_spans, packed_causes):
        parcel.add(pack(trace))
    return len(parcel.packed(6)) * 4 / 3e6


def main(times=1):
    program = repeated(pimviz.read_program(PROGRAMS / "compiled/resnet18_128_element.gz"), times)
    large = pimviz.simulate(program, PROGRAMS / "chips/mesh64.json")
    show("plots.timeline, the first time", f"{cpu_seconds(lambda: pimviz.plots.timeline(large), 1):.2f} s")
    show("plots.timeline, again", f"{cpu_seconds(lambda: pimviz.plots.timeline(large), 1):.2f} s")
    show(f"{len(program):,} instructions: every event, span and cause, as base64", f"{packed_megabytes(large):.2f} MB")
    if times == 1:
        other = pimviz.simulate(program, PROGRAMS / "chips/mesh64_rob8.json")
        show("diff of two runs, all tables", f"{cpu_seconds(lambda: pimviz.diff(large, other).to_dict(), 1):.2f} s")

    for name in set(catalog.SCREENS) - {"timeline"}:
        del catalog.SCREENS[name]
    sources = {"large": large} | {name: pimviz.example(name) for name in SMALL}
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        openings, figures = {}, {}
        for name, source in sources.items():
            openings[name], figures[name] = measure(browser, pimviz.write_report(source, Path(folder) / "r.html"))
    least = min(openings[name] for name in SMALL)
    show(f"opening: {openings['large']:.2f} s against {least:.2f} s", f"{openings['large'] / least:.2f}×", "at most 3×")
    for what, (seconds, bare) in figures["large"].items():
        least, name = min((figures[name][what][0], name) for name in SMALL)
        show(f"{what}: {1000 * seconds:.0f} ms; {name} {1000 * least:.0f} ms", f"{seconds / least:.2f}×", "at most 3×")
        show(f"  against a bare Plotly.react, {1000 * bare:.0f} ms", f"{seconds / bare:.2f}×", "at most 2×")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
