"""The verdict on seeded loop nests agrees with running them in numpy. `python -m tests.bounds_oracle` runs more."""

import pytest

import pimviz
from pimviz.analysis.checks import verdict
from pimviz.core.ir import parse_ir
from tests.core.memory.nests import Fault, nest


def judged(text):
    """`None` if pimviz finds a fault of bounds or shapes; or else the lanes that it says vector ops touch."""
    dump = parse_ir(text)
    found = verdict(dump)
    assert not dump.problems and not found.counts.unchecked, found.unchecked.reason.tolist()
    if found.findings.rule.isin(["out-of-bounds", "shape-mismatch"]).any():
        return None
    accesses = pimviz.accesses(dump)
    return int(accesses.bytes[[name.startswith("vector.") for name in accesses.op]].sum()) // 4


def in_numpy(made):
    try:
        return made.run()
    except Fault:
        return None


@pytest.mark.parametrize("beyond_mlir", [False, True])
def test_the_verdict_agrees_with_numpy(beyond_mlir):
    nests = [nest(seed, beyond_mlir) for seed in range(40)]
    expected = [in_numpy(each) for each in nests]
    assert 5 < expected.count(None) < 35
    assert [judged(each.text) for each in nests] == expected
