"""Kernels give the same as plain Python and as machine code, and each way is taken when it should be."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pimviz
from pimviz.core.isa.addresses import addresses
from pimviz.core.isa.footprint import live_bytes
from pimviz.core.trace import steps_of
from pimviz.support.compiling import always_compiled, never_compiled
from tests.core.sim.cases import random_case

KERNEL = """
import sys
from typing import NamedTuple
import numpy as np
from pimviz.support.compiling import by_reference, helper, kernel
from pimviz.support.progress import watching

class Parts(NamedTuple):
    values: np.ndarray
    counts: np.recarray

@helper
def scaled(parts, place, factor=3):
    parts.counts[0].calls += 1
    return parts.values[place] * factor

@kernel(plain_seconds=lambda parts, seconds: seconds)
def total(whole, seconds):
    parts = by_reference(whole)
    return scaled(parts, 0) + scaled(parts, 1, factor=10)

parts, labels = Parts(np.array([1, 2]), np.zeros(1, [("calls", "i8")]).view(np.recarray)), set()
with watching(lambda label, share: labels.add(label)):
    for seconds in sys.argv[1:]:
        print(total(parts, float(seconds)), parts.counts[0].calls, total.is_loaded, *labels)
"""


def everything(case):
    trace = pimviz.simulate(case.program, case.chip)
    frames = [trace.events, trace.cores, trace.stuck, steps_of(trace), pimviz.energy(trace), pimviz.stalls(trace)]
    live = pd.DataFrame({"live": live_bytes(addresses(case.program, case.chip))})
    return [*frames, pimviz.program_accesses(case.program, case.chip), live, pimviz.check(case.program, case.chip)]


@pytest.mark.parametrize("seed", range(25))
def test_results_are_the_same_compiled_or_not(seed):
    with always_compiled():
        compiled = everything(random_case(seed))
    with never_compiled():
        plain = everything(random_case(seed))
    for one, other in zip(compiled, plain, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


@pytest.fixture
def run_kernel(tmp_path):
    """Calls a kernel in a new process, once for each estimate of its seconds."""
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(*seconds, cache="cache"):
        folders = {"NUMBA_CACHE_DIR": str(tmp_path / cache), "XDG_CACHE_HOME": str(tmp_path / cache)}
        environment = os.environ | folders | {"PYTHONPATH": str(Path(pimviz.__file__).parents[1])}
        command = [sys.executable, "-c", "import kernel", *map(str, seconds)]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.splitlines(), done.stderr

    return run


def test_only_a_long_call_compiles_and_then_a_shorter_one_loads_the_cache(run_kernel):
    printed, said = run_kernel(0.1, 1, 100)
    assert [line.split()[:2] for line in printed] == [["23", "2"], ["23", "4"], ["23", "6"]]
    assert ["Compiling" in line for line in printed] == [False, False, True]
    assert "The result is cached" in said
    assert run_kernel(0.1, 1) == (["23 2 False", "23 4 True"], "")


def test_many_short_calls_compile_and_a_missing_cache_is_said(run_kernel, tmp_path):
    for blocked in ("file", "__pycache__"):  # Permissions do not stop root. A file in the folder's place does.
        (tmp_path / blocked).touch()
    printed, said = run_kernel(*[0.45] * 5, cache="file/cache")
    assert ["Compiling" in line for line in printed] == [False] * 4 + [True]
    assert "No cache folder can be written" in said
