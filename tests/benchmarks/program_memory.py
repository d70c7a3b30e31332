"""Memory in a report: a zoom at 1.17 million instructions, in Chromium; and the cost of a dump's many cores."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import pimviz
from pimviz.explorer import catalog
from tests.benchmarks.measure import cpu_seconds, show
from tests.benchmarks.programs import CHIPS, LARGEST
from tests.browser.harness import chromium, open_report
from tests.core.memory.dumps import cores, loaded, stored

REDRAWS = 16
DEPTHS = {"near the whole run": 1, "at 1/20 of the run": 7, "at 1/200 of the run": 6}
"""Each is that many more turns of the wheel."""

# Each redraw is followed by a frame, so that the script, the layout and the painting all count.
ZOOM = """async (element, [deltas, repeats]) => {
  const { left, top, width, height } = element.querySelector(".nsewdrag").getBoundingClientRect();
  const place = { clientX: left + width * 0.35, clientY: top + height / 2, bubbles: true, cancelable: true };
  window.figures = [];
  for (let count = 0; count < repeats; count++) {
    element.dispatchEvent(new WheelEvent("wheel", { ...place, deltaY: deltas[count % deltas.length] }));
    do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    while (element.closest(".pv").ariaBusy === "true");
    window.figures.push([element.firstChild.data, element.firstChild.layout]);
  }
  return new Set(window.figures.map(([, layout]) => String(layout.xaxis.range))).size;
}"""
REACT = """async (element) => {
  for (const [data, layout] of window.figures) {
    await Plotly.react(element.firstChild, data, layout);
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  }
}"""


def zoom_seconds(browser, path):
    """At each depth, the page's CPU time for a zoom, and for a bare `Plotly.react` of the same figures."""
    screen = open_report(browser, path, 1400, 900)
    devtools = screen.page.context.new_cdp_session(screen.page)
    devtools.send("Performance.enable")
    picture = screen.picture("Addresses by time").element

    def seconds(*script):
        def now():
            return next(
                m["value"] for m in devtools.send("Performance.getMetrics")["metrics"] if m["name"] == "ProcessTime"
            )

        before = now()
        assert picture.evaluate(*script) != 1
        return (now() - before) / REDRAWS

    figures = {}
    for depth, turns in DEPTHS.items():
        picture.evaluate(ZOOM, [[-115], turns])
        pairs = [(seconds(ZOOM, [[-30, -30, 30, 30], REDRAWS]), seconds(REACT)) for _ in range(3)]
        figures[depth] = [min(times) for times in zip(*pairs, strict=True)]
    assert screen.problems == []
    screen.page.close()
    return figures


def only(*names):
    return patch.dict(catalog.SCREENS, {name: catalog.SCREENS[name] for name in names}, clear=True)


def zooms(folder):
    sources = {"large": pimviz.load(LARGEST, CHIPS / "mesh64.json"), "small": pimviz.example("hang")}
    with only("source_program", "timeline"):
        without = pimviz.write_report(sources["large"], folder / "without.html").stat().st_size
    with only("source_program", "timeline", "memory_program"):
        paths = [
            pimviz.write_report(source, folder / f"{name}.html", selection={"tab": "memory"})
            for name, source in sources.items()
        ]
    show("ResNet-18: what Memory adds to the report", f"{(paths[0].stat().st_size - without) / 1e6:.2f} MB")
    with chromium() as browser:
        large, small = (zoom_seconds(browser, path) for path in paths)
    for depth, (zoom, bare) in large.items():
        least = small[depth][0]
        show(
            f"a zoom {depth}: {1000 * zoom:.0f} ms against {1000 * least:.0f} ms for hang",
            f"{zoom / least:.2f}×",
            "at most 3×",
        )
        show(f"  against {1000 * bare:.0f} ms for Plotly.react alone", f"{zoom / bare:.2f}×", "at most 2×")


def many_cores(folder):
    def seconds(count):
        dump = cores(*[loaded("%a") + loaded("%b") + stored("%a") + stored("%b")] * count)
        return cpu_seconds(lambda: pimviz.write_report(dump, folder / "cores.html"), 1)

    for name in ("memory", "strided"):
        with only(name):
            _, few, many = map(seconds, (20, 200, 2000))
        show(
            f"the report's {name} screen: {many:.1f} s for 2,000 cores, {few:.2f} s for 200",
            f"{many / few:.1f}×",
            "about 10×",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        many_cores(Path(place))
        zooms(Path(place))
