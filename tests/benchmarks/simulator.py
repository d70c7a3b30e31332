"""From a gzip file to a trace with all its events: memory, growth with the program, and the analyses."""

import dataclasses
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import pimviz
from pimviz.core.isa import code_of, program_from_cores
from tests.benchmarks.measure import cpu_seconds, in_turns, peak_megabytes, show
from tests.shared import CORPUS

PROGRAMS = CORPUS / "programs"
LARGEST, CHIP = PROGRAMS / "compiled/resnet18_128_element.gz", PROGRAMS / "chips/mesh64.json"
SMALL = PROGRAMS / "compiled/lenet_element.gz"
FIRST_RUN = """
import sys, time, pimviz
from pimviz.support.compiling import always_compiled
with always_compiled():
    pimviz.simulate(sys.argv[1], sys.argv[3])  # A small program, to load the compiled code.
start = time.process_time()
pimviz.simulate(sys.argv[2], sys.argv[3])
print(time.process_time() - start)
"""


def printed_seconds(script, *arguments):
    printed = subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True, text=True)
    return min(map(float, printed.stdout.split()))


def megabytes(path, events=True):
    return peak_megabytes(f"import pimviz; pimviz.simulate({str(path)!r}, {str(CHIP)!r}, events={events})")


def memory():
    show("peak memory of the largest", f"{megabytes(LARGEST):.0f} MB", "< 500")
    show("  with events=False", f"{megabytes(LARGEST, events=False):.0f} MB")


def at_ten_times():
    """In new processes, and within this one, where the smaller can reuse freed memory and the larger cannot."""
    program = pimviz.read_program(LARGEST)
    groups = {core: program.groups(core) for core in program.core_ids.tolist()}
    whole = code_of(program)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{times}.gz" for times in (10, 1)]
        for times, path in zip((10, 1), paths, strict=True):
            code = {core: np.tile(whole.records[whole.rows(core)], times) for core in groups}
            program_from_cores(code, groups).save(path)
            del code
        seconds, ratio = in_turns(*(partial(printed_seconds, FIRST_RUN, SMALL, path, CHIP) for path in paths))
        show(f"ten times the program: {seconds:.1f} s", f"{ratio:.1f}x the time", "<= 11")
        seconds, ratio = in_turns(*(partial(cpu_seconds, partial(pimviz.simulate, path, CHIP), 1) for path in paths))
        show(f"  within one process: {seconds:.1f} s", f"{ratio:.1f}x the time", "<= 11")
        more, least = map(megabytes, paths)
    show(f"ten times the program: {more:.0f} MB", f"{more / least:.1f}x the memory", "<= 12")


def analyses():
    trace = pimviz.simulate(LARGEST, CHIP)
    for analysis in (pimviz.stalls, pimviz.critical_path, pimviz.traffic):
        # A copy of the trace has nothing cached.
        seconds = cpu_seconds(lambda analysis=analysis: analysis(dataclasses.replace(trace)))
        show(f"{analysis.__name__} of {len(trace.events):,} events", f"{seconds:.2f} s")


if __name__ == "__main__":
    memory()
    analyses()
    at_ten_times()
