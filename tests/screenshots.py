"""Makes the manual's screenshots again, in real JupyterLab.

    python -m tests.screenshots [NAME...]

With names, it makes only those. The pictures go to docs/images.
"""

import io
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.browser.harness import PATIENCE_MS, Lab, chromium, open_report, run_python

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"
WIDTH = 1200

SETUP = """
import ipywidgets
from pimviz import example, explore, load, sweep, write_report

network, faulty, pipeline = (load(example(name)) for name in ("network", "network_fault", "pipeline"))
grid = {"core_config.matrix_config.adc_count": [8, 16, 32, 64], "core_config.rob_size": [1, 2, 4, 8]}
box = ipywidgets.Box([explore()], layout={"display": "block"})
box
"""

# Each picture's source, its selection and its height.
SHOTS = {
    "overview": ("network", {}, 700),
    "layers": ("network", {"tab": "layers"}, 670),
    "timeline": ("network", {"tab": "timeline", "colour": "layer"}, 780),
    "crossbars": ("network", {"tab": "crossbars"}, 720),
    "values": ("faulty", {"tab": "values", "layer": "conv1"}, 960),
    "strided-view": ("example('strided_fault')", {"tab": "strided"}, 800),
    "memory": ("example('strided_fault')", {"tab": "memory"}, 760),
    "sweep": ("sweep(pipeline.program, pipeline.chip, grid)", {}, 635),
    "compare": ("example('pass_log')", {"tab": "compare"}, 640),
    "patterns": ("example('intrinsic')", {"tab": "patterns", "question": "instructions", "line": 39}, 740),
    "generators": ("example('generator')", {}, 760),
}
REPORT = """write_report(
    faulty, "report.html", title="conv1 is wrong since Monday", note="See the ld at core 1, pc 565."
)"""
NAMES = [*SHOTS, "report"]


def save(screen, name):
    """With a palette, which makes the file a third as large."""
    screen.page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(screen.settle().root.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(IMAGES / f"{name}.png", optimize=True)
    print(f"{name}: {screen.headline.inner_text()}", flush=True)


def run(page, code):
    if error := run_python(page, code):
        raise RuntimeError(error)


def show(screen, source, selection, height):
    """Put another explorer in place of the notebook's only one, and wait for its work in the background."""
    run(screen.page, "box.children[0].close(); box.children = []")
    expect(screen.page.locator(".pv")).to_have_count(0)
    run(screen.page, f"box.children = [explore({source}, selection={selection!r}, height={height})]")
    expect(screen.headline).not_to_be_empty(timeout=PATIENCE_MS)
    expect(screen.settle().root.get_by_role("button", name="Stop")).to_have_count(0, timeout=PATIENCE_MS)
    expect(screen.root.get_by_text("Working out")).to_have_count(0, timeout=PATIENCE_MS)


def main(names):
    with tempfile.TemporaryDirectory() as folder, closing(Lab(folder)) as lab, chromium() as browser:
        screen = lab.open(browser, SETUP, width=WIDTH)
        for name in names:
            if name == "report":
                run(screen.page, REPORT)
                save(open_report(browser, Path(folder, "report.html"), WIDTH, 620), name)
            else:
                show(screen, *SHOTS[name])
                save(screen, name)
    return "\n".join(screen.problems) or 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or NAMES))
