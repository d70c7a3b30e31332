"""The reader against the answers that MLIR's own tools gave."""

import json
from collections import Counter

import pandas as pd
import pytest

from pimviz import read_ir
from pimviz.analysis.diff.dumps import diff_dumps
from pimviz.core.ir import all_ops, all_values
from tests.shared import CORPUS, needs_corpus

pytestmark = needs_corpus
MLIR = CORPUS / "mlir"
EXPECTED = json.loads((MLIR / "expected.json").read_text()) if MLIR.is_dir() else []


@pytest.fixture(scope="module")
def answers():
    frames = {name: pd.read_csv(MLIR / f"{name}.csv.gz") for name in ("ops", "links", "values")}
    return lambda name, file, columns: Counter(
        frames[name].query("file == @file")[columns.split()].fillna(0).itertuples(index=False, name=None)
    )


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda row: row["file"])
def test_agrees_with_mlir(expected, answers):
    file = expected["file"]
    dump = read_ir(MLIR / file)
    assert len(dump.sections) == expected["sections"]
    assert len(dump.problems) == (file == "cinnamon/va.mlir")  # It gives a map too few operands.

    def checked(line):
        return "op_counts" in expected and not any(a <= line <= b for a, b in expected.get("unchecked_lines", []))

    unchecked = Counter(op.name for op in all_ops(dump) if not checked(op.line))
    counts = {name: n for name, n in expected.get("line_counts", {}).items() if name != "builtin.module"}
    assert {name: unchecked[name] for name in counts} == counts  # They leave out modules spelled `module`.
    ops = [op for op in all_ops(dump) if checked(op.line)]
    assert not answers("links", file, "line value value_line") - Counter(
        (op.line, value.name, value.line) for op in ops for value in op.operands
    )
    if file != "cases/mixed_forms.mlir":  # There the answers lack the `stablehlo.reduce` at line 6.
        found = Counter((op.line, op.name, op.parent.line if op.parent else 0, len(op.operands)) for op in ops)
        assert found == answers("ops", file, "line name parent_line operands")
    if "values" in expected:
        found = Counter((value.line, value.name, str(value.type)) for value in all_values(dump) if checked(value.line))
        assert found == answers("values", file, "line name type")


@pytest.mark.parametrize("generic", sorted(CORPUS.glob("workspaces/*/generic.mlir")), ids=lambda path: path.parent.name)
def test_both_spellings_of_a_workspace_are_the_same_dump(generic):
    assert diff_dumps(generic, generic.parent).equal
