"""The report of 1.17 million instructions: its size, and its first screen against the smallest example's.

An argument, such as 10, repeats the program that many times.
"""

import random
import sys
import tempfile
from pathlib import Path

import pimviz
from tests.benchmarks.ir import make, pass_log
from tests.benchmarks.measure import cpu_seconds, show
from tests.benchmarks.timeline import PROGRAMS, renderer_seconds, repeated
from tests.browser.harness import chromium, open_report
from tests.shared import CORPUS

OPENINGS = 5


def first_screen_seconds(browser, path):
    """The least CPU time of the page's process, from its start until the first screen is drawn."""
    times = []
    for _ in range(OPENINGS):
        screen = open_report(browser, path, 1400, 900)
        devtools = screen.page.context.new_cdp_session(screen.page)
        devtools.send("Performance.enable")
        times.append(renderer_seconds(devtools))
        assert screen.headline.inner_text() and screen.problems == []
        screen.page.close()
    return min(times)


def function_log(folder, stages=1000, functions=10):
    """A log in which each section prints one small function, and one in ten has changed it."""
    lines = make("ops", folder / "function.mlir", "--count", 20).read_text().splitlines()
    body, sizes, chance = "\n".join(lines[2:-1]), [64] * functions, random.Random(0)
    with (path := folder / "functions.mlir").open("w") as log:
        for stage in range(stages):
            sweep, n = divmod(stage, functions)
            sizes[n] += 64 * (chance.random() < 0.1)
            text = body.replace("@main", f"@f{n}").replace("= 64", f"= {sizes[n]}", 1)
            print(f"// -----// IR Dump After P{sweep} (p) //----- //", text, "", sep="\n", file=log)
    return path


def long_logs(folder):
    """A public log, one of small stages, and one in which every pass changes one of ten functions."""
    public = CORPUS / "mlir/iree/gpu_matmul_whole_pipeline.log.txt"
    for log in (public, function_log(folder), pass_log(folder, 200)):
        seconds = cpu_seconds(lambda log=log: pimviz.write_report(log, folder / "log.html"), 1)
        stages = len(pimviz.load(log).dumps)
        show(f"the report of {log.name}, {stages} stages", f"{1000 * seconds / stages:.0f} ms a stage")


def main(times=1):
    program = repeated(pimviz.read_program(PROGRAMS / "compiled/resnet18_128_element.gz"), times)
    chip = PROGRAMS / "chips/mesh64.json"
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        examples = [
            pimviz.write_report(pimviz.example(name), Path(folder, name + ".html")) for name in pimviz.examples()
        ]
        smallest, large = min(examples, key=lambda path: path.stat().st_size), Path(folder, "large.html")
        seconds = cpu_seconds(lambda: pimviz.write_report(program, large, chip=chip), 1)
        show(f"{len(program):,} instructions: simulating, and writing the report", f"{seconds:.1f} s")
        show("its size", f"{large.stat().st_size / 1e6:.2f} MB", "at most 6 MB for one ResNet-18")
        ours, base = (first_screen_seconds(browser, path) for path in (large, smallest))
        seconds = cpu_seconds(lambda: pimviz.write_report(CORPUS / "models/resnet18_element", large), 1)
        show(f"resnet18_element, with its layers: {seconds:.1f} s", f"{large.stat().st_size / 1e6:.2f} MB")
        long_logs(Path(folder))
    show(f"first screen: {ours:.2f} s against {base:.2f} s for {smallest.stem}", f"{ours / base:.2f}×", "at most 3×")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
