import gzip
import json
import random
import textwrap

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.generators import is_generator
from tests.shared import CORPUS, needs_corpus

HEAD = "void Generator::generate(size_t max_mr, int n, bool flag) {\n"


@pytest.fixture
def write(tmp_path):
    def write(body):
        path = tmp_path / "kernel.cc"
        path.write_text(HEAD + textwrap.indent(body, "  ") + "\n}\n", encoding="utf-8")
        return path

    return write


@pytest.fixture
def emit(write):
    def emit(body, **params):
        lines = pimviz.specialize(write(body), **params).split("\n")[1:-2]
        return "\n".join(line.removeprefix("  ") for line in lines)

    return emit


@needs_corpus
def test_corpus_to_the_byte():
    folder = CORPUS / "generators"
    for case in json.loads((folder / "expected.json").read_text()):
        text = pimviz.specialize(folder / case["source"], **case["params"])
        assert text.encode() == (folder / case["output"]).read_bytes(), case


SWITCH = "switch (n) {\n  case 1:\n    a();\n  case 2: {\n    b();\n    break;\n  }\n  default: d();\n"
SWITCH += "  case 3: c(); break;\n}"
EARLY = (
    "switch (n) {\ncase 1:\n  a();\n  if (flag) break;\n  b();\ncase 2:\n  c();\n  return;  // done\ncase 3:\n  d();\n}"
)
MIXED = "if (flag) {\n  a();\n} else if (p->x) {\n  b();\n} else {\n  c();\n}"


@pytest.mark.parametrize(
    ("body", "params", "expected"),
    [
        ("if (flag) a();\nelse b();  // why\nc();", {}, "b();  // why\nc();"),
        ("if (flag) { a(); b(); } else { c(); }  // gone", {"flag": True}, "a(); b();"),
        ("if (flag)\n  a();\nelse\n  if (n)\n    b();", {"n": 1}, "b();"),
        ("if (flag)\n{\n    a();\n}\nelse\n{\n  b();\n}", {"flag": True}, "a();"),
        ("if (flag) if (n) a(); else b();", {"flag": True}, "b();"),
        ("if (flag &&\n    n > 1) {  // both\n  a();\n}  // end", {"flag": True, "n": 2}, "a();"),
        ("if constexpr (n == 1) [[likely]] {\n  a();\n}", {"n": 1}, "a();"),
        ("if (flag) {  // NOLINT\n  a();\n}\nb();", {}, "b();"),
        ("if (not flag and true) {\n  a(x&&y);\n}", {}, "a(xandy);"),
        ('/* if (flag) {\n */ a(\'}\', "{\\n", R"(}")");', {}, '/* if (flag) {\n */ a(\'}\', "{\\n", R"(}")");'),
        ("ld({v0,\n    v1\n}, x);\n${1/0}", {}, "ld({v0,\n    v1\n}, x);\n${1/0}"),
        ("auto f = [&]() {\n  if (flag) {\n    a();\n  }\n};", {"flag": True}, "auto f = [&]() {\n  a();\n};"),
        ("{\n  if (flag) {\n    a();\n  }\n}", {}, "{\n}"),
        ("do {\n  if (flag) a();\n} while (x);", {"flag": True}, "do {\n  a();\n} while (x);"),
        ("for (;;)\n  if (flag) a();\nb();", {}, "for (;;)\n  {\n  }\nb();"),
        ("while (x) if (flag) { a(); b(); }", {"flag": True}, "while (x)\n{\na(); b();\n}"),
        ("again:\nif (flag) {\n  goto again;\n}", {"flag": True}, "again:\ngoto again;"),
        ("MACRO(x)\nif (flag) {\n  a();\n}", {}, "MACRO(x)"),
        ("a();\n\nif (flag) {\n  b();\n\n} else {\n  c();\n\n}\nd();", {"flag": True}, "a();\n\nb();\n\nd();"),
        (SWITCH, {"n": 1}, "a();\nb();"),
        (SWITCH, {"n": 3}, "c();"),
        (SWITCH, {"n": 9}, "d();\nc();"),
        ("switch (n) {\n  case 1:\n  case 2:\n    a();\n    break;\n}\nb();", {"n": 1}, "a();\nb();"),
        ("switch (n) {\n  case 1: {\n    a();\n  } break;\n  case 2:\n    b();\n}", {"n": 1}, "a();"),
        ("switch (n) {\n  case 1:\n    for (;;) {\n      break;\n    }\n}", {"n": 1}, "for (;;) {\n  break;\n}"),
        (EARLY, {"n": 1, "flag": True}, "a();"),
        ("switch (n) {\n\n  case 1:\n    a();\n\n    break;\n\n  case 2:\n    b();\n}", {"n": 1}, "\na();"),
        (EARLY, {"n": 1}, "a();\nb();\nc();\nreturn;  // done"),
        (MIXED, {"flag": True}, "a();"),
        (MIXED, {}, MIXED),
        ("const int half = n / 2;\nif (half == -1) a();", {"n": -3}, "const int half = n / 2;\na();"),
        ("const int half = n / 2;\nif (half == 5) a();", {"half": 5}, "const int half = n / 2;\na();"),
        ("const bool clamp_min = true;\nif (clamp_min) a();", {}, "const bool clamp_min = true;"),
        ("const float min = p->min;\nif (min == 0.f) a();", {"min": 0}, "const float min = p->min;\na();"),
        ("if (flag && n > 1) a();\nb();", {}, "b();"),
    ],
)
def test_forms(emit, body, params, expected):
    assert emit(body, **params) == expected


def test_a_line_in_column_0_does_not_end_a_branch(tmp_path):
    path = tmp_path / "a.cc"
    path.write_text(HEAD + "  if (flag) {\n#if X\n    a();\n#endif\n    b();\n  }\n}")
    assert pimviz.specialize(path, flag=True) == HEAD + "#if X\n  a();\n#endif\n  b();\n}\n"
    assert pimviz.specialize(path) == HEAD + "}\n"


@pytest.mark.parametrize(
    "body",
    [
        "if (n % sizeof(float) == 0) {\n  a();\n} else {\n  b();\n}",
        "if (__import__('os').system('x')) {\n  a();\n}",
        "if (p != nullptr) a();",
        "for (size_t i = 0; i < n; i++) {\n  const bool last = i == 3;\n  if (last) a();\n}",
        "for (auto& row : rows) {\n  if (row > 1) {\n    a();\n  }\n}",
        "while (k < 4) {\n  if (k == 1) a();\n  ++k;\n}",
        "auto f = [&](int row) {\n  if (row) a();\n};",
        "switch (ops[i].type) {\n  case kSwish: {\n    a();\n    break;\n  }\n  default:\n    UNREACHABLE;\n}",
        "switch (n) {\n  case kSwish:\n    a();\n    break;\n}",
    ],
)
def test_undecided_stays_as_written(write, emit, body):
    assert emit(body) == body
    assert len(pimviz.read_generator(write(body)).undecided) == 1


@pytest.mark.parametrize(
    "condition",
    ["-7 / 2 == -3", "-7 % 2 == -1", "1 + 2 * 3 == 7", "(4 & 4 == 4) == 0", "1 << 2 + 1 == 8", "010 == 8", "~0 == -1",
     "0x1Fu == 31ULL", "1 / 2.f == .5", "(1 | 2 ^ 3 & 1) == 3", "!(3 > 2 > 1)", "1 || 1 / 0", "1'000 == 1e3"],
)  # fmt: skip
def test_arithmetic_is_c(emit, condition):
    assert emit(f"if ({condition}) yes();\nelse no();") == "yes();"


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("a();\nif (1 / 0) a();", 3, "division by zero"),
        ("if (1 << 64) a();", 2, "shifts by 64"),
        ("if (1.5 % 2) a();", 2, "takes integers"),
        ("a();\nif (n > 1) a();", 3, "needs a value for n"),
        ("if (flag) {\n  if (n) {\n    a();\n}", 3, "never closed"),
        ("if (flag) {\n  a();\n}\n}\nb();", 5, "closes nothing"),
        ("if (flag {\n}", 2, "unbalanced brackets"),
        ("else a();", 2, "follows no if"),
        ("if (" + "(" * 5000 + "1" + ")" * 5000 + ") a();", 2, "limit"),
        ("if (" + "1 + " * 5000 + "1) a();", 2, "limit"),
        (";" * 300_000, 1, "limit"),
        ("if (flag) " * 4000 + "a();", 2, "limit"),
        ("a();\n" + " " * 50_000 + "b();", 3, "line is longer"),
        ("switch (n) {\n" + "case 1:\n" * 10_000 + "}", 10_002, "10,000 conditions"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_line(write, body, line, cause):
    path = write(body)
    with pytest.raises(PimvizError, match=cause) as caught:
        pimviz.specialize(path)
    assert (caught.value.file, caught.value.line) == (str(path), line)


def test_bad_parameters_and_files(write, tmp_path):
    path = write("if (lanes > 2) a();")
    with pytest.raises(PimvizError, match="did you mean lanes"):
        pimviz.specialize(path, lane=3)
    with pytest.raises(PimvizError, match="takes true, false or a number"):
        pimviz.specialize(path, lanes="3")
    assert is_generator(path)
    path.write_text("int main() {\n}\n")
    assert not is_generator(path) and not is_generator(tmp_path)
    with pytest.raises(PimvizError, match="holds no generator"):
        pimviz.specialize(path)


def test_files_as_people_save_them(tmp_path):
    clean, saved = pimviz.example("generator"), tmp_path / "saved.cc.gz"
    saved.write_bytes(gzip.compress(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n").rstrip()))
    assert pimviz.specialize(saved, max_mr=3) == pimviz.specialize(clean, max_mr=3)


def test_parameters_come_from_the_source(write):
    body = "const bool wide = max_mr > 2;\nif (wide && warm) a();\nif (n == 8 || flag == 1) b();\nif (k / 2 == 3) c();"
    parameters = pimviz.read_generator(write(body)).parameters
    assert {name: one.values for name, one in parameters.items() if one.kind == "number"} == {
        "max_mr": (1, 2, 3),
        "n": (7, 8, 9),
        "k": (5, 6, 7, 8),
    }
    assert [name for name, one in parameters.items() if one.kind == "switch" and one.used] == ["warm", "flag"]
    assert not parameters["prefetch"].used


def test_each_line_says_why():
    generator = pimviz.read_generator(pimviz.example("generator"))
    lines = generator.lines(max_mr=3).set_index("line")
    assert lines.loc[42, "conditions"] == "pairs; max_mr > 2"
    assert lines.loc[39, ["dropped_by", "dropped_at_line"]].tolist() == ["max_mr > 3", 38]
    assert "".join(text + "\n" for text in lines.output.dropna()) == generator.specialize(max_mr=3)


def test_variants():
    variants = pimviz.read_generator(pimviz.example("generator")).variants()
    assert len(variants.settings) == 5 * 8 and variants.complete
    assert variants.unreached == [45]
    assert variants.calls.loc["mvmul"].tolist() == [rows if rows < 5 else 1 for rows in variants.settings.max_mr]
    assert variants.lines.loc[15].tolist() == variants.settings.prefetch.tolist()


def test_many_parameters_are_tried_one_at_a_time(write):
    variants = pimviz.read_generator(write("\n".join(f"if (s{i}) a();" for i in range(40)))).variants()
    assert (len(variants.settings), variants.complete, variants.unreached) == (82, False, [])


def test_a_huge_comparison_is_decided_but_not_searched_for_values(write):
    generator = pimviz.read_generator(write("if ((" + "\n|| ".join(f"s{i}" for i in range(500)) + ") == n) a();"))
    assert generator.parameters["n"].values == (0, 1, 2)
    assert ["a();" in generator.specialize(s499=True, n=n) for n in (0, 1)] == [False, True]


def test_command(cli, write, tmp_path):
    path = write("if (max_mr > 1 && lanes == -2 && prefetch) µ();")
    flags = ["--prefetch", path, "--max_mr", "2", "--lanes=-2", "--clamp_min"]
    assert cli("specialize", *flags) == (0, HEAD + "  µ();\n}\n\n", "")
    for option in ("-o", "--output"):
        assert cli("specialize", *flags, option, tmp_path / option) == (0, "", "")
        assert (tmp_path / option).read_bytes() == (HEAD + "  µ();\n}\n").encode()
    for bad in ([], ["--max_mr"], ["--max_mr=two"], ["--max_mr=1.5"], ["--max_mr=1", "--other"], ["--max_mr=1", "-o"]):
        assert cli("specialize", path, *bad).status == 2


def random_body(rng, setting, depth):
    """Source lines, and the calls that C would reach in them."""
    source, reached = [], []
    for _ in range(rng.randint(1, 3)):
        form, calls = rng.choice(["call", "chain", "switch"] if depth < 3 else ["call"]), []
        if form == "call":
            calls = [f"op{rng.randrange(10**6)}();"]
            source += calls
        elif form == "chain":
            taken = False
            for arm in range(rng.randint(1, 3)):
                bound = rng.randrange(4)
                lines, inner = random_body(rng, setting, depth + 1)
                source += [f"{'} else ' * (arm > 0)}if (n > {bound} || flag) {{", *("   " + line for line in lines)]
                if not taken and (setting["n"] > bound or setting["flag"]):
                    taken, calls = True, inner
            source.append("}")
        else:
            source.append("switch (max_mr) {")
            running = False
            for value in rng.sample(range(4), 3):
                lines, inner = random_body(rng, setting, depth + 1)
                running = running or value == setting["max_mr"]
                calls += inner * running
                ending, stops = rng.choice([("", False), ("break;", True), ("if (flag) { break; }", setting["flag"])])
                source += [f"  case {value}:", *("    " + line for line in [*lines, ending] if line)]
                running = running and not stops
            source.append("}")
        reached += calls
    return source, reached


def test_random_programs_against_a_model(emit):
    rng = random.Random(1)
    for _ in range(60):
        setting = {"max_mr": rng.randrange(4), "n": rng.randrange(4), "flag": rng.random() < 0.3}
        source, reached = random_body(rng, setting, 0)
        source.insert(0, "if (flag && n > 9) {}")
        assert emit("\n".join(source), **setting) == "\n".join(reached)


def test_damaged_text_gives_a_result_or_an_error(tmp_path):
    rng, text, path = random.Random(2), pimviz.example("generator").read_text(), tmp_path / "damaged.cc"
    scraps = ["{", "}", "(", ")", ";", ":", "if ", "else ", "case ", "switch ", "do ", "break;", '"', "/*", "\n", "[["]
    outcomes = set()
    for _ in range(300):
        at = rng.randrange(len(text))
        path.write_text(text[:at] + rng.choice(scraps) + text[at + rng.randrange(12) :])
        try:
            outcomes.add(type(pimviz.specialize(path, max_mr=2)))
        except PimvizError:
            outcomes.add(PimvizError)
    assert outcomes == {str, PimvizError}
