"""A section of a pass log replaces only what it prints."""

import itertools
import random
import textwrap
from collections import Counter
from pathlib import Path

import pytest

import pimviz
from pimviz.analysis.diff.dumps import alignment_of, diff_dumps, pass_diff
from pimviz.analysis.matching.search import find, first_appearance, hits_by_stage
from pimviz.core.ir import all_ops, parse_ir, read_ir
from pimviz.core.ir.states import state_of
from tests.shared import CORPUS, needs_corpus

SAMPLES = Path(__file__).parent / "samples"


def log_of(*sections):
    return parse_ir("".join(f"// -----// IR Dump After P{n} (p) //----- //\n{s}\n" for n, s in enumerate(sections)))


def holder(heading, inside):
    return f"{heading} {{\n{textwrap.indent(chr(10).join(inside), '  ')}\n}}"


def test_a_function_that_is_not_printed_is_still_there():
    log = read_ir(SAMPLES / "two_funcs.mlir")
    assert find(log, "memref.copy")[["section", "line"]].values.tolist() == [[0, 4], [1, 15], [2, 15]]
    assert find(log.section(2), "memref.copy")["line"].tolist() == [15]
    assert all(diff_dumps(log.section(a), log.section(b)).equal for a in range(3) for b in range(3))


@pytest.mark.parametrize("seed", range(8))
def test_each_stage_is_the_program_that_the_compiler_then_had(seed):
    """A model of a compiler edits functions in inner modules, and prints a random op around each edit."""
    rng = random.Random(seed)
    units = {f"u{u}": {f"f{u}{f}": [f"x.op{u}{f}"] for f in range(2)} for u in range(3)}

    def printed(unit=None, function=None):
        if function:
            return holder(f"func.func @{function}()", units[unit][function])
        if unit:
            return holder("module", [printed(unit, each) for each in units[unit]])
        return holder("module", [holder(f"x.unit @{each}", [printed(each)]) for each in units])

    sections, wholes, edits = [printed()], [printed()], [None]
    for _ in range(25):
        function = rng.choice(list(units[unit := rng.choice(list(units))]))
        body = units[unit][function]
        edits.append(rng.choice([None, "added", "removed" if body[1:] else None]))
        if edits[-1]:
            body.append("x.new") if edits[-1] == "added" else body.pop()
        sections.append(printed(*[unit, function][: rng.choice([0, 1, 1, 2, 2, 2])]))
        wholes.append(printed())
    log = log_of(*sections)
    hits = Counter(find(log, "x.new")["section"])
    for number, whole in enumerate(wholes):
        state = state_of(log.section(number))
        assert [op.name for op in state.ops()] == [op.name for op in all_ops(parse_ir(whole))]
        assert [log.line(line).strip() for line in state.lines()] == [line.strip() for line in whole.splitlines()]
        assert hits[number] == whole.count("x.new")
        if number:
            assert pass_diff(log, number).changes["change"].tolist() == [edits[number]] * bool(edits[number])
    far = diff_dumps(log.section(3), log.section(20))
    assert far.summary.equals(diff_dumps(parse_ir(wholes[3]), parse_ir(wholes[20])).summary)


def test_a_log_may_begin_with_functions_and_gain_one_unseen():
    f, g, h = (holder(f"func.func @{name}()", [f"x.{name}"]) for name in "fgh")
    log = log_of(f, g, holder("module", [f, g]), h, holder("module", [g, h]))
    assert [find(log, f"x.{name}")["section"].tolist() for name in "fgh"] == [[0, 1, 2, 3], [1, 2, 3, 4], [3, 4]]
    assert (pass_diff(log, 1), pass_diff(log, 3)) == (None, None)
    assert pass_diff(log, 2).equal
    assert pass_diff(log, 4).changes[["change", "op"]].values.tolist() == [["removed", "func.func"], ["removed", "x.f"]]


def test_functions_of_one_name_in_several_modules():
    f, g = (holder("func.func @main()", [f"x.{name}"]) for name in "fg")
    whole = holder("module", [holder("module @a", [f]), holder("module @b", [g])])
    log = log_of(f, whole, g, f, whole)
    assert all(pass_diff(log, n).equal for n in range(1, 5))
    assert find(log, "x.g")["section"].tolist() == [1, 2, 3, 4]


def titled(*sections):
    return parse_ir("".join(f"// -----// IR Dump After {title} //----- //\n{text}\n" for title, text in sections))


def main(*names):
    return holder("func.func @main()", [f"x.{name}" for name in names])


def units(*functions):
    return [holder(f"module @u{number}", [function]) for number, function in enumerate(functions)]


def program_at(log, section):
    return "".join(op.name[2:] if op.name[0] == "x" else "|" for op in state_of(log.section(section)).ops())


def guessed(log):
    stages = [log.section(number) for number in range(len(log.sections))]
    return ["is a guess" in diff_dumps(a, b).headline for a, b in itertools.pairwise(stages)]


def test_namesakes_take_turns_even_if_one_becomes_like_another():
    whole = holder("module", units(main(*"aab"), main(*"ab")))
    log = titled(("Start", whole), *[(name, main(*ops)) for name, ops in [("CSE", "ab"), ("Fold", "c")] * 2])
    assert [program_at(log, n) for n in range(1, 5)] == ["|||ab||ab", "|||c||ab", "|||c||ab", "|||c||c"]
    assert not any(guessed(log))


def test_namesakes_out_of_turn_are_said_to_be_a_guess():
    whole = holder("module", units(main("a"), main("b")))
    threaded = titled(("Start", whole), ("CSE", main("b")), ("CSE", main("a")), ("End", whole), ("End", whole))
    assert {program_at(threaded, n) for n in range(5)} == {"|||a||b"}
    assert guessed(threaded) == [True, True, True, False]
    with pytest.warns(pimviz.PimvizWarning, match="is a guess"):
        find(threaded, "x.a")
    assert guessed(titled(("Start", whole), ("CSE", main("b")))) == [True]


def test_namesakes_may_be_printed_before_the_whole_program():
    inner = units(main("a"), main("b"))
    log = titled(
        ("CSE", main("a")), ("DCE", inner[0]), ("CSE", main("b")), ("DCE", inner[1]), ("End", holder("module", inner))
    )
    assert [program_at(log, n) for n in range(5)] == ["|a", "||a", "||a|b", "||a||b", "|||a||b"]
    assert pass_diff(log, 4).equal and not any(guessed(log))


def test_a_header_with_an_anchor_is_over_the_whole_program():
    inner = holder("module", [main("a")])
    title = "CSE (cse) ('func.func' operation: @main)"
    log = titled((title, holder("module", [holder("module", [main("a"), "x.b"]), inner])), (title, inner))
    assert program_at(log, 1) == "||a"


@pytest.mark.filterwarnings("ignore:.*is a guess")
def test_find_and_diff_agree_with_the_state_of_any_log():
    rng = random.Random(0)
    headings = ["module", "module @a", "module @b", "x.unit @a", "func.func @a()", "func.func @f()", "x.init", None]

    def op(depth):
        heading = rng.choice(headings) if depth else None
        return holder(heading, [op(depth - 1) for _ in range(rng.randrange(3))]) if heading else "x.a {n = 1}"

    for _ in range(40):
        log = log_of(*[op(3) for _ in range(6)])
        hits, states = Counter(find(log, "x.a")["section"]), [state_of(log.section(n)).ops() for n in range(6)]
        assert [hits[n] for n in range(6)] == [sum(each.name == "x.a" for each in ops) for ops in states]
        growth = diff_dumps(log.section(1), log.section(5)).changes["change"].value_counts()
        assert growth["added"] - growth["removed"] == len(states[5]) - len(states[1])
        assert all(found is None or found.headline for found in (pass_diff(log, n) for n in range(6)))


def test_the_same_text_under_other_aliases_has_changed():
    body = holder("module", [holder("func.func @f()", ["x.a {n = #n}"])])
    log = log_of(*(f"#n = {n} : i32\n{body}" for n in (1, 2, 2, 1)))
    assert [op.attributes["n"] for op in all_ops(log) if op.name == "x.a"] == [1, 2, 2, 1]
    assert [pass_diff(log, n).equal for n in (1, 2, 3)] == [False, True, False]
    assert len(alignment_of(pass_diff(log, 2)).pairs) == 3


def test_split_files_stay_apart():
    dump = parse_ir("func.func @f() {\n  x.a\n}\n// -----\nfunc.func @g() {\n  x.b\n}")
    assert find(dump, "x.a")["section"].tolist() == [0]


def test_a_stage_is_named_for_its_pass_without_the_options():
    log = read_ir(SAMPLES / "log_newest.txt")
    assert log.sections["name"].tolist()[:2] == ["IREEComprehensiveBufferizePass", "CanonicalizerPass"]
    assert log.sections["title"][1] == "After CanonicalizerPass: canonicalize"


@pytest.mark.parametrize("folder", ["tree_dir", "tree_dir/builtin_module_no-symbol-name"])
def test_a_tree_of_passes_is_a_log_in_the_order_of_its_counters(folder):
    passes = ["OneShotBufferizePass", "CanonicalizerPass", "ConvertLinalgToAffineLoopsPass", "LowerAffinePass"]
    assert list(pimviz.load(SAMPLES / folder).dumps) == [f"{n} {name}" for n, name in enumerate(passes)]
    assert find(SAMPLES / folder, "linalg.matmul")["section"].tolist() == [0, 1]
    assert read_ir(SAMPLES / folder).problems == []


@needs_corpus
@pytest.mark.filterwarnings("ignore:.*is a guess")
def test_a_whole_pipeline_of_nested_passes():
    log = read_ir(CORPUS / "mlir/iree/gpu_matmul_whole_pipeline.log.txt")
    sentence = first_appearance(hits_by_stage(log, find(log, "stream.cmd.execute")))
    assert "is gone from section 249" in sentence
    changes = diff_dumps(log.section(248), log.section(249)).changes
    assert {name.partition(".")[0] for name in changes.query("change == 'removed'")["op"]} <= {"stream", "arith"}
