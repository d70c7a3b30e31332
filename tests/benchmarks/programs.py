"""Reading, saving and checking a large program, and saving and reading its trace."""

import gzip
import json
import tempfile
from pathlib import Path

import numpy as np

import pimviz
from pimviz.core.isa import code_of, program_from_cores
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.shared import CORPUS

COMPILED, CHIPS = CORPUS / "programs/compiled", CORPUS / "programs/chips"
LARGEST = COMPILED / "resnet18_128_element.gz"


def reading(folder):
    yardstick = cpu_seconds(lambda: json.loads(gzip.decompress(LARGEST.read_bytes())))
    show("the yardstick: json.loads of resnet18_128_element", f"{yardstick:.2f} s")
    program = pimviz.read_program(LARGEST)
    program.save(folder / "pim")
    cores = {
        core: np.tile(code_of(program).records[code_of(program).rows(core)], 10) for core in program.core_ids.tolist()
    }
    program_from_cores(cores, {core: program.groups(core) for core in cores}).save(folder / "tenfold.gz")
    for name, path, target in (
        ("resnet18_128_element", LARGEST, "under 0.15"),
        ("resnet18_64_element", COMPILED / "resnet18_64_element.gz", ""),
        ("resnet18_128_element as a binary folder", folder / "pim", ""),
        ("ten times resnet18_128_element", folder / "tenfold.gz", ""),
    ):
        seconds = cpu_seconds(lambda path=path: pimviz.read_program(path))
        show(f"read_program, {name}", f"{seconds / yardstick:.3f} yardsticks", target)
        show("  peak memory", f"{peak_megabytes(f'import pimviz; pimviz.read_program({str(path)!r})'):.0f} MB")


def checking():
    program = pimviz.read_program(LARGEST)
    for name in ("mesh64", "mesh64_rob8"):
        chip = CHIPS / f"{name}.json"  # Read anew each time, as `check` remembers its findings for a chip object.
        checked, simulated = (
            cpu_seconds(lambda work=work, chip=chip: work(program, chip)) for work in (pimviz.check, pimviz.simulate)
        )
        show(f"check against simulate, resnet18_128_element on {name}", f"{checked / simulated:.2f} times", "at most 5")


def traces(folder):
    trace = pimviz.simulate(LARGEST, CHIPS / "mesh64.json")
    for suffix in ("parquet", "csv", "json"):
        path = folder / f"trace.{suffix}"
        saving = cpu_seconds(lambda path=path: trace.save(path), repeat=1)
        opening = cpu_seconds(lambda path=path: pimviz.read_trace(path), repeat=1)
        show(
            f"its trace as .{suffix}, {path.stat().st_size / 1e6:.0f} MB: save, read",
            f"{saving:.1f} s, {opening:.1f} s",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reading(Path(scratch))
        checking()
        traces(Path(scratch))
