import runpy

import pytest

import pimviz
from tests.explorer.views import text_of, view_of


def explorer_of(tmp_path, body):
    head = "void Generator::generate(int rows, int lambda, bool fast, const Limits* p)"
    (tmp_path / "g.cc").write_text(f"{head}\n{{\n{body}\n  if (rows > 3) a();\n  if (fast) b();\n}}\n")
    return pimviz.explore(tmp_path / "g.cc")


@pytest.mark.parametrize(
    ("body", "opens_on"),
    [
        ("", "rows=4"),
        ("assert(rows <= 3);", "rows=3"),
        ("assert(rows == 16);", "rows=16"),
        ("assert(p != nullptr && rows < 3 && p->fits(rows));", "rows=2"),
        ("assert(rows < 3 && p->small || p->large);", "rows=4"),
        ("assert(fast);", "rows=4 fast"),
        ("if (fast) { assert(rows < 3); }", "rows=4"),
        ("if (!fast) { assert(rows < 3); }", "rows=2"),
        ("if (p->small) { assert(rows < 3); }", "rows=4"),
    ],
)
def test_it_opens_on_a_setting_that_the_asserts_allow(tmp_path, body, opens_on):
    view = view_of(explorer_of(tmp_path, body))
    assert sorted(view.headline.partition(" emits")[0].split()) == sorted(opens_on.split())
    assert "forbids" not in text_of(view.body)


def test_a_forbidden_or_impossible_setting_says_why():
    explorer = pimviz.explore(pimviz.example("generator"))
    assert view_of(explorer).headline.startswith("max_mr=4 emits")
    explorer.select(setting={"max_mr": "5"})
    assert "assert forbids this setting: max_mr >= 1 && max_mr <= 4 on line 7" in text_of(view_of(explorer).body)
    explorer.select(setting={"max_mr": 2.5})
    assert view_of(explorer).headline == "max_mr=2.5 cannot be worked out"
    assert "max_mr takes an integer, not 2.5" in text_of(view_of(explorer).body)
    assert "None:" not in text_of(view_of(explorer).body)
    with pytest.warns(pimviz.PimvizWarning, match="No condition uses 'rows'"):
        explorer.select(setting={"rows": 1})
        assert len(explorer.frame)


def test_the_headline_counts_the_lines_of_the_frame_and_of_the_text():
    explorer = pimviz.explore(path := pimviz.example("generator"))
    for setting in ({"max_mr": 1, "clamp_min": True}, {"max_mr": 3, "prefetch": True}):
        explorer.select(setting=setting)
        lines = pimviz.specialize(path, **setting).splitlines()
        assert explorer.frame.sort_values("output_line")["output"].dropna().tolist() == lines
        assert f"emits {len(lines)} lines" in view_of(explorer).headline


def test_a_parameter_may_be_named_as_a_keyword_of_python(tmp_path):
    explorer = explorer_of(tmp_path, "if (lambda > 1) c();")
    (tmp_path / "copied.py").write_text(explorer.code, encoding="utf-8")
    assert runpy.run_path(tmp_path / "copied.py")["frame"].equals(explorer.frame)
