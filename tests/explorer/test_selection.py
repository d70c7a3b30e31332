"""The selection names only what the source has, and Reload keeps it on the same thing."""

import shutil

import numpy as np
import pytest

import pimviz
from pimviz import PimvizWarning


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(pimviz.example("strided_fault"), tmp_path / "net")


def edit(folder, change):
    dump = folder / "dialects/pim1_buff.mlir"
    dump.write_text(change(dump.read_text()))


@pytest.mark.parametrize(
    ("parts", "why"),
    [
        ({"core": 99}, "There is no core 99"),
        ({"line": 9999}, "There is no line 9999: this stage has lines 1 to"),
        ({"step": 9999}, "There is no step 9999 on this core"),
        ({"pc": 99999}, "There is no pc 99999 on this core"),
        ({"value": "%absent"}, "There is no value %absent"),
        ({"layer": "absent"}, "There is no layer absent"),
        ({"stage": "absent"}, "There is no stage absent, so this is pim1_buff"),
    ],
)
def test_what_the_source_lacks_is_left_out_with_a_word(parts, why):
    explorer = pimviz.explore(pimviz.example("strided_fault"), selection={"core": 2})
    with pytest.warns(PimvizWarning, match=why):
        explorer.select(**parts)
    assert not parts.items() & explorer.selection.items()


def test_a_stage_that_lacks_the_open_tab_is_still_selected():
    explorer = pimviz.explore(pimviz.example("strided_fault"), selection={"tab": "memory"})
    explorer.select(stage="spatial0")
    assert explorer.selection == {"stage": "spatial0"}


def test_reload_keeps_the_selection_on_its_op(folder):
    explorer = pimviz.explore(folder, selection={"tab": "source", "core": 0, "line": 34, "value": "%window", "step": 4})
    before = explorer.workspace.dumps
    step = pimviz.static.steps(before["pim1_buff"]).query("core == 0 and step == 4").iloc[0]
    lines = (folder / "dialects/pim1_buff.mlir").read_text().replace("%window ", "%view ").splitlines(keepends=True)
    first = next(at for at, line in enumerate(lines) if "pim.memcp_hd" in line)
    lines[first:first] = ["// new\n", lines[first].replace(lines[first].split()[0], "%again", 1)]
    edit(folder, lambda _: "".join(lines).replace("%window,", "%view,"))
    explorer.reload()
    assert explorer.selection == {"tab": "source", "core": 0, "line": 36, "value": "%view", "step": 5}
    after = pimviz.static.steps(explorer.workspace.dumps["pim1_buff"]).query("core == 0 and step == 5").iloc[0]
    assert (after.op, after.line) == (step.op, step.line + 2)
    assert explorer.workspace.dumps["spatial0"] is before["spatial0"]


def test_reload_says_what_is_gone(folder, monkeypatch):
    explorer, sent = pimviz.explore(folder, selection={"stage": "spatial0", "line": 9}), []
    monkeypatch.setattr(explorer, "send", sent.append)
    (folder / "dialects/spatial0.mlir").unlink()
    explorer.reload()
    assert (explorer.selection, sent[-1]["notices"]) == ({}, ["The stage spatial0 is gone, so this is pim1_buff"])
    explorer.select(line=34)
    edit(folder, lambda text: "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number != 34))
    explorer.reload()
    assert explorer.selection == {} and "line 34 is no longer in the dump" in sent[-1]["notices"][0]


def test_a_new_dump_or_a_changed_reference_lights_reload(folder, tmp_path):
    np.save(tmp_path / "right.npy", np.zeros(3))
    explorer = pimviz.explore(folder, reference=tmp_path / "right.npy")
    for change in (
        lambda: np.save(tmp_path / "right.npy", np.zeros(4)),
        lambda: shutil.copy(folder / "dialects/spatial0.mlir", folder / "dialects/spatial1.mlir"),
    ):
        assert not explorer._answer_changed()
        change()
        assert explorer._answer_changed()
        explorer.reload()
