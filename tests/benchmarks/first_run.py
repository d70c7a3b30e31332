"""Commands with an empty cache of machine code, against the same with a full one.

python -m tests.benchmarks.first_run [EXAMPLE ...]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pimviz
from tests.benchmarks.measure import cpu_seconds, show
from tests.browser.harness import Lab, Screen, chromium
from tests.shared import CORPUS

COMMANDS = {"simulate": ["network", "pipeline"], "check": ["network", "pipeline", "tiled_conv"], "verify": ["network"]}
RESNET = CORPUS / "models/resnet18_element", CORPUS / "programs/chips/mesh100.json"
# A small input never fills the cache by itself.
FILLING = """
import sys
from pimviz.cli import main
from pimviz.support.compiling import always_compiled
with always_compiled():
    main(sys.argv[1:])
"""


def seconds(cache, *arguments):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr

    return cpu_seconds(run, repeat=1)


def cold_and_warm(folder, *arguments):
    empty = Path(tempfile.mkdtemp(dir=folder))
    cold = seconds(empty, "-m", "pimviz", *arguments)
    seconds(folder / "full", "-c", FILLING, *arguments)
    return cold, seconds(folder / "full", "-m", "pimviz", *arguments), any(empty.rglob("*.nbc"))


def examples(folder, names):
    for name in names:
        for command in [*(command for command, fitting in COMMANDS.items() if name in fitting), "report"]:
            output = ["-o", folder / "report.html"] if command == "report" else []
            cold, warm, compiled = cold_and_warm(folder, command, pimviz.example(name), *output)
            said = f"{command} {name}: {cold:.1f} s{', compiling' * compiled}, against {warm:.1f} s"
            show(said, f"{cold / warm:.2f} ×", "<= 2")


def first_screen(folder):
    """The time of the server and the kernel of `pimviz lab`, until the explorer has drawn its first screen."""

    def run(cache):
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(cache)):
            lab = Lab(tempfile.mkdtemp(dir=folder), [sys.executable, "-m", "pimviz", "lab"])
        page, problems = lab.visit(browser, "")
        Screen(page, problems).settle().page.close()
        lab.close()

    with chromium() as browser:
        cold, warm = (cpu_seconds(partial(run, folder / cache), 1) for cache in ("empty", "full"))
    show(f"lab: {cold:.1f} s, against {warm:.1f} s", f"{cold / warm:.2f} ×", "<= 2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        examples(Path(name), sys.argv[1:] or pimviz.examples())
        if len(sys.argv) == 1:
            first_screen(Path(name))
            cold, warm = (seconds(Path(name, "large"), "-m", "pimviz", "simulate", *RESNET) for _ in range(2))
            show(f"simulate resnet18_element: {cold:.1f} s, against {warm:.1f} s; compiling", f"{cold - warm:.1f} s")
