"""The frames against the reference corpus."""

import json

import pandas as pd
import pytest

import pimviz
from pimviz.core.memory import unroll_sections
from tests.shared import CORPUS, needs_corpus

pytestmark = needs_corpus

SPELLINGS = ["dialects/pim1_buff.mlir", "generic.mlir"]


def rows_of(corpus, *keys):
    path = CORPUS / corpus / "expected.json"
    rows = json.loads(path.read_text()) if path.exists() else []
    return [pytest.param(row, id=row.get("name") or row["file"]) for row in rows if any(map(row.get, keys))]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("expected", rows_of("workspaces", "accesses"))
def test_workspace(expected, spelling):
    folder = CORPUS / "workspaces" / expected["name"]
    dump = pimviz.read_ir(folder / spelling)
    accesses, peaks = pimviz.accesses(dump), pimviz.peak_memory(dump)
    assert accesses.attrs["gaps"] == {}
    assert (len(accesses), accesses.byte_offset.sum()) == (expected["accesses"], expected["byte_offset_sum"])
    assert (accesses.groupby("core").step.max() + 1).tolist() == expected["steps_per_core"]
    assert peaks.live_bytes.tolist() == expected["peak_live_bytes_per_core"]
    assert (peaks.placed_bytes >= peaks.live_bytes).all()
    if (folder / "accesses.csv").exists():
        wanted = pd.read_csv(folder / "accesses.csv")
        for column in wanted:
            if spelling == SPELLINGS[0] or "line" not in column:
                assert accesses[column].tolist() == wanted[column].tolist(), column


@pytest.mark.parametrize("expected", rows_of("mlir", "views", "moving_views", "other_views"))
def test_views(expected):
    dump = pimviz.read_ir(CORPUS / "mlir" / expected["file"])
    views = pimviz.views(dump).drop_duplicates("line").set_index("line")
    for key in ("views", "moving_views", "other_views"):
        for wanted in expected.get(key, []):
            row = views.loc[wanted["line"]]
            found = {
                name: list(row[name]) if name in ("shape", "strides") else row[name] for name in set(wanted) - {"line"}
            }
            assert {"line": wanted["line"], **found} == wanted
            assert key != "moving_views" or pd.isna(row["offset"]), wanted
    assert not [gap for part in unroll_sections(dump) for gap in part.gaps if "do not fit" in gap.message]
