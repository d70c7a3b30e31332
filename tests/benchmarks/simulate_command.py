"""The whole command `pimviz simulate` against pimsim-nn's, and the call apart.

python -m tests.benchmarks.simulate_command [PATH OF ChipTest]
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import pimviz
from tests.benchmarks.measure import cpu_seconds, show
from tests.shared import CORPUS

PROGRAMS = CORPUS / "programs"


def command_seconds(*command, repeat):
    return cpu_seconds(partial(subprocess.run, command, check=True, capture_output=True), repeat)


def compare(name, program, chip, target, peer):
    call = cpu_seconds(partial(pimviz.simulate, program, chip, events=False))  # It also fills the cache.
    ours = partial(command_seconds, sys.executable, "-m", "pimviz", "simulate", program, chip, repeat=2)
    before = ours()
    theirs = peer and command_seconds(peer, program, chip, repeat=1)
    command = min(before, ours())
    show(f"{name}: the command", f"{command:.2f} s")
    show("  the call, in a process that has made one", f"{call:.2f} s")
    if theirs:
        show(f"  pimsim-nn takes {theirs:.1f} s; against the command", f"{theirs / command:.1f} ×", f">= {target}")
        show("  against the call", f"{theirs / call:.1f} ×")


if __name__ == "__main__":
    warnings.simplefilter("ignore", pimviz.PimvizWarning)
    peer = sys.argv[1] if len(sys.argv) > 1 else None
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "resnet18_element.gz")  # pimsim-nn refuses the compiler's file, which has no group map.
        pimviz.read_program(CORPUS / "models/resnet18_element").save(saved)
        compare("resnet18_element", saved, PROGRAMS / "chips/mesh100.json", 15, peer)
    compare(
        "resnet18_128_element", PROGRAMS / "compiled/resnet18_128_element.gz", PROGRAMS / "chips/mesh64.json", 8, peer
    )
