import runpy
import shutil

import pandas as pd
import pytest

import pimviz
from pimviz.analysis.matching import descriptions
from tests.explorer.views import text_of, view_of

PRODUCT = "%p = arith.mulf\narith.addf(..., %p, ...)"


def test_each_result_opens_on_its_question_and_reload_keeps_it(tmp_path):
    path = shutil.copy(pimviz.example("intrinsic"), tmp_path)
    (own := tmp_path / "own.mlir").write_text(descriptions.named("mvmul"))
    checked = pimviz.signature(path, {"sum": "arith.addf", "optional": {"none": "x.y"}})
    for result, headline, frame in [
        (pimviz.find(path, "math.tanh"), "1 occurrence in intrinsic", pimviz.find(pimviz.load(path), "math.tanh")),
        (checked, "intrinsic has the signature's shape", checked.checks),
        (
            pimviz.match_intrinsic(own, path),
            "The nest at line 10 can become one own",
            pimviz.match_instructions(path, misses=True, description=own),
        ),
    ]:
        explorer = pimviz.explore(result)
        explorer.reload()
        assert view_of(explorer).headline == headline
        (tmp_path / "copied.py").write_text(explorer.code, encoding="utf-8")
        pd.testing.assert_frame_equal(explorer.frame, frame)
        pd.testing.assert_frame_equal(runpy.run_path(tmp_path / "copied.py")["frame"], frame)


@pytest.mark.parametrize("pattern", [PRODUCT, "memref.alloc", "linalg.*", "memref.aloc"])
def test_the_sentences_of_find_are_true_of_the_frame(pattern):
    workspace = pimviz.load(pimviz.example("pass_log"))
    explorer = pimviz.explore(workspace, selection={"tab": "patterns", "pattern": pattern})
    for stage in workspace.dumps:
        explorer.select(stage=stage)
        view, frame = view_of(explorer), explorer.frame
        count = int((frame["stage"] == stage).sum())
        assert text_of(view.detail).startswith(f"{count or 'No'} occurrence")
        assert f"; {len(frame)} in all 7 stages" in text_of(view.detail)
        assert (f"first appears in stage {frame['stage'][0]}" if len(frame) else "in none") in view.headline
    assert ("Did you mean memref.alloc" in text_of(view.detail)) == (pattern == "memref.aloc")


def test_the_headline_of_each_nest_is_true_of_its_row():
    explorer = pimviz.explore(pimviz.example("intrinsic"), selection={"tab": "patterns"})
    for nest in explorer.frame.itertuples():
        explorer.select(line=nest.line + 1)
        verdict = f"can become one {nest.instruction}" if pd.notna(nest.instruction) else "cannot become"
        assert view_of(explorer).headline.startswith(f"The nest at line {nest.line} {verdict}")
        assert view_of(explorer).headline in explorer.figure.layout.title.text


def test_what_was_typed_wrong_is_named_in_place(tmp_path):
    explorer = pimviz.explore(pimviz.example("intrinsic"), selection={"tab": "patterns", "pattern": "a.b(%p"})
    assert "column 7" in text_of(view_of(explorer).body)
    for question, key in (("instructions", "description"), ("signature", "signature")):
        explorer.select(question=question, **{key: str(tmp_path / "gone")})
        assert "cannot be" in view_of(explorer).headline
        assert explorer.frame is None


def test_a_long_log_lists_the_stages_that_change_the_count_and_a_pass_has_one_name(tmp_path):
    def section(number):
        body = "%a = memref.alloc() : memref<4xf32>\n" * (number >= 15)
        return f"// -----// IR Dump After my::Pass{number}: p{{a=1}} //----- //\nfunc.func @f() {{\n{body}return\n}}\n"

    (tmp_path / "log.mlir").write_text("".join(map(section, range(20))))
    explorer = pimviz.explore(tmp_path / "log.mlir", selection={"tab": "patterns"})
    assert "0 Pass0 0 15 Pass15 1" in text_of(view_of(explorer).inspector)
    explorer.select(tab="compare", stage="15 Pass15")
    assert view_of(explorer).headline == "Pass15: 1 op added"
