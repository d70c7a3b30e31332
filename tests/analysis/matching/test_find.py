import itertools
import json
import random

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.core.ir import parse_ir
from tests.shared import CORPUS, needs_corpus

TEXT = """\
#rows = affine_map<(d0, d1) -> (d0 * 8 + d1 + 4)>
func.func @f(%a: memref<4x8xf32>, %b: memref<?x8xi8, 1>, %n: index) {
  %v = memref.subview %a[0, 4] [2, 4] [1, 1] : memref<4x8xf32> to memref<2x4xf32, #rows>
  %v1 = memref.subview %a[0, 0] [2, 4] [1, 1] : memref<4x8xf32> to memref<2x4xf32, strided<[8, 1]>>
  pim.vvadd(%v, %v1, %v) : (memref<2x4xf32>, memref<2x4xf32>, memref<2x4xf32>) -> ()
  "pim.concat"(%v1, %a) <{axis = 1 : i64}> {tag, name = "x"} : (memref<2x4xf32>, memref<4x8xf32>) -> ()
  %c = arith.constant 0.1 : f32
  %p:2 = "x.pair"(%c) : (f32) -> (i32, vector<[4]x2xf16>)
  %less = arith.cmpi slt, %p#0, %p#0 : i32
  // pim.vvadd(%v, %v, %v)
  return
}
func.func @g(%v: tensor<*xf32>) {
  pim.vvmul(%v) : (tensor<*xf32>) -> ()
  return
}
"""
DUMP = parse_ir(TEXT)
BOX = "%box = memref.subview -> memref<1x2x8400xf32, strided<[*, 8400, 1], offset: 16800>>"


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("pim.*", [[5], [6], [14]]),
        ("pim.vv* | return", [[5], [11], [14], [15]]),
        ("%v = memref.subview\npim.vv*(..., %v, ...)", [[3, 5], [4, 5]]),
        ("pim.vv*(..., %v); %v = memref.subview  // as the destination", [[5, 3]]),
        ("pim.*(%x, _, %x)", [[5]]),
        ("pim.*(%x, %x, ...)", []),
        ("pim.*(_, _)", [[6]]),
        ("return()", [[11], [15]]),
        ("pim.vvadd(..., %x, ...)\npim.concat(%x, ...)", [[5, 6]]),
        ("pim.*(..., _: memref<4x8xf32>)", [[6]]),
        ('* {axis = 1, tag, name = "x"}', [[6]]),
        ("* {axis = 1 : i32}", []),
        ("* {axis = true}", []),
        ("* {axis = *}", [[6]]),
        ("* {static_offsets = [0, 4]}", [[3]]),
        ("* {value = 0.1}", [[7]]),
        ("arith.cmpi {predicate = slt}", [[9]]),
        ("* -> memref<2x4xf32>", [[3], [4]]),
        ("* -> memref<2 x 4 x f32, strided<[8, 1], offset: 4>>", [[3]]),
        ("* -> memref<*x*x*, strided<[*, 1]>>", [[4]]),
        ("* -> memref<*x4xf*, strided<[*, *], offset: *>>", [[3], [4]]),
        ("* -> vector<[*]x*xf16>", [[8]]),
        ("* -> (i32, *)", [[8]]),
        ("%r = x.pair\narith.cmpi(%r, _)", [[8, 9]]),
        ("%r, %s = x.pair\narith.cmpi(%s, _)", []),
        ("memref<*x8x*>", [[2], [2]]),
        ("memref<?x8xi8, 1>", [[2]]),
        ("memref<*x8x*, 1>", [[2]]),
        ("memref<*xf32>", []),
        ("tensor<*xf32>", [[13]]),
        ("i1", [[9]]),
        ("%t: tensor<*x*>\npim.*(%t)", [[13, 14]]),
    ],
)
def test_patterns(pattern, lines):
    assert pimviz.find(DUMP, pattern).lines.tolist() == lines


def test_columns():
    hits = pimviz.find(DUMP, "%line = memref.subview(%source)")
    assert hits.to_dict("list") == {
        "section": [0, 0],
        "line": [3, 4],
        "lines": [[3], [4]],
        "op": ["memref.subview"] * 2,
        "%line": ["%v", "%v1"],
        "source": ["%a", "%a"],
    }
    assert list(pimviz.find(DUMP, "%line = none.such(%source)")) == list(hits)


@pytest.mark.parametrize(
    ("pattern", "place", "cause"),
    [
        (" ", (1, 1), "empty"),
        ("pim.vvadd(%a, b)", (1, 15), "expected an operand"),
        ("pim.vvadd(%a", (1, 13), "expected a comma or"),
        ("%a memref.alloc", (1, 4), "expected ="),
        ("a.b -> memref<4xf32", (1, 14), "never closed"),
        ("a.b -> 4x", (1, 8), "not understood"),
        ("a.b {axis = }", (1, 13), "expected a value"),
        ("a.b {x} (%a)", (1, 9), "in that order"),
        ("%a = a.b\n\n  c.d(%b)", (3, 3), "shares no %name"),
        ("a.b {x = " + "[" * 999, (1, 42), "limit"),
    ],
)
def test_a_bad_pattern_points_at_its_place(pattern, place, cause):
    with pytest.raises(PimvizError, match=cause) as caught:
        pimviz.find(DUMP, pattern)
    assert (caught.value.line, caught.value.column) == place


def test_damaged_patterns_give_a_frame_or_an_error():
    rng, outcomes = random.Random(0), set()
    text = BOX + '\npim.c*(..., %box: memref<*x*>, _) {a = [1, 2.0], b = "x"} -> (i32, !t<*>)'
    for _ in range(300):
        at = rng.randrange(len(text))
        try:
            damaged = text[:at] + rng.choice('<>()[]{},*"%:=\n x') + text[at + rng.randrange(6) :]
            outcomes.add(pimviz.find(DUMP, damaged).empty)
        except PimvizError:
            outcomes.add("error")
    assert outcomes == {True, "error"}


def test_runs_of_operands_do_not_take_exponential_time():
    dump = parse_ir('%a = "x.a"() : () -> i1\n"x.b"(' + ", ".join(["%a"] * 500) + ") : () -> ()")
    assert len(pimviz.find(dump, "x.b(" + "..., _, " * 40 + "...)")) == 1


def test_too_many_pairings_are_refused(monkeypatch):
    monkeypatch.setattr("pimviz.analysis.matching.joins.MAX_TRIES", 1000)
    dump = parse_ir('%a = "x.a"() : () -> i1\n' + '"x.b"(%a) : (i1) -> ()\n' * 200)
    with pytest.raises(PimvizError, match="more ways than the limit"):
        pimviz.find(dump, "x.b(%a)\nx.b(%a)")


def alignments(slots, operands):
    if not slots:
        yield from [[]] * (not operands)
    elif slots[0] == "...":
        for skipped in range(len(operands) + 1):
            yield from alignments(slots[1:], operands[skipped:])
    elif operands:
        yield from ([(slots[0], operands[0]), *rest] for rest in alignments(slots[1:], operands[1:]))


def test_random_patterns_against_brute_force():
    rng, found = random.Random(3), 0
    for _ in range(60):
        ops = [(rng.choice("ab"), [rng.randrange(n) for _ in range(rng.randrange(4) if n else 0)]) for n in range(9)]
        uses = [", ".join(f"%{k}" for k in used) for _, used in ops]
        dump = parse_ir("\n".join(f'%{n} = "x.{ops[n][0]}"({uses[n]}) : () -> i1' for n in range(9)))
        slots = [rng.choices(["...", "_", "%p", "%q"], [6, 1, 1, 1], k=rng.randrange(1, 4)) for _ in range(3)]
        steps = [("%p", "*", slots[0]), ("%q", "a", ["...", "%p", *slots[1]]), ("%r", "*", [*slots[2], "%q", "..."])]
        rng.shuffle(steps)
        expected = []
        for chosen in itertools.product(range(9), repeat=3):
            ways = [
                [[(result, n), *pairs] for pairs in alignments(listed, ops[n][1]) if name in ("*", ops[n][0])]
                for (result, name, listed), n in zip(steps, chosen, strict=True)
            ]
            named = ({pair for pairs in way for pair in pairs if pair[0] != "_"} for way in itertools.product(*ways))
            if any(len(pairs) == len(dict(pairs)) for pairs in named):
                expected.append([n + 1 for n in chosen])
        pattern = "\n".join(f"{result} = x.{name}({', '.join(listed)})" for result, name, listed in steps)
        assert pimviz.find(dump, pattern).lines.tolist() == expected, pattern
        found += len(expected)
    assert found > 20


@pytest.fixture
def log(tmp_path):
    passes = {"One": "x.a", "Two": "x.b", "Three": "x.b", "Four": "x.a"}
    header = '// -----// IR Dump After {0} ({0}) //----- //\n"{1}"() : () -> ()\n'
    (tmp_path / "passes.log").write_text("".join(itertools.starmap(header.format, passes.items())))
    return tmp_path / "passes.log"


def test_the_pass_in_which_it_first_appears(log, cli):
    hits = pimviz.find(log, "x.b")
    assert hits[["section", "pass_name", "line"]].to_numpy().tolist() == [[1, "Two", 4], [2, "Three", 6]]
    status, out, _ = cli("find", log, "x.b")
    assert status == 0 and "first appears in section 1 (After Two (Two)), and is gone from section 3" in out
    assert [row["lines"] for row in json.loads(cli("find", log, "x.b", "--json").out)] == [[4], [6]]
    assert [cli("find", log, "x.c", "--fail-if", when).status for when in ("found", "absent")] == [0, 1]
    status, _, err = cli("find", log, "x.b(")
    assert status == 2 and "column 5" in err


def test_a_workspace_adds_stages(tmp_path):
    (tmp_path / "dialects").mkdir()
    (tmp_path / "dialects/a_last.mlir").write_text(TEXT)
    (tmp_path / "dialects/z_first.mlir").write_text("func.func @f() {\n  spat.x\n  return\n}")
    for source in (tmp_path, pimviz.load(tmp_path)):
        assert pimviz.find(source, "func.func").stage.tolist() == ["z_first", "a_last", "a_last"]


TAIL = """\
func.func @f(%a: memref<1x4x8400xf32>, %b: memref<1x80x8400xf32>, %c: memref<1x84x8400xf32>) {
  %s = memref.subview %a[0, 2, 0] [1, 2, 8400] [1, 1, 1] : memref<1x4x8400xf32> to VIEW
  %s1 = memref.subview %a[0, 2, 0] [1, 2, 8400] [1, 1, 1] : memref<1x4x8400xf32> to VIEW
  pim.vvadd(%s1, %s1, USED) : (VIEW, VIEW, VIEW) -> ()
  %r = pim.concat axis 1 %a, %b into %c : (memref<1x4x8400xf32>, memref<1x80x8400xf32>) -> memref<1x84x8400xf32>
  return
}""".replace("VIEW", "memref<1x2x8400xf32, strided<[33600, 8400, 1], offset: 16800>>")


def test_the_signature_follows_the_first_view_and_no_name_like_it():
    assert pimviz.signature(parse_ir(TAIL.replace("USED", "%s"))).checks.found.all()
    missed = pimviz.signature(parse_ir(TAIL.replace("USED", "%s1")))
    assert not missed and missed.checks.found.tolist() == [True, False, False, True, True]


def test_a_signature_of_ones_own(cli, tmp_path):
    dump, rules = tmp_path / "pim1_buff.mlir", tmp_path / "mine.toml"
    dump.write_text(TEXT)
    rules.write_text("view = '%v = memref.subview; pim.concat(%v, _)'\n[optional]\nloop = 'scf.for'\n")
    status, out, _ = cli("signature", tmp_path, "--patterns", rules)
    assert status == 0 and "view: True\nline 4: " in out and out.endswith("loop: False\nsignature_holds: True\n\n")
    assert not pimviz.signature(dump, {"loop": "scf.for"})
    assert cli("signature", tmp_path / "absent").status == 1
    for bad, cause in (("a = 'x.y('", "pattern 'a', line 1, column 5"), ("a = 3", "is text"), ("a", "not valid TOML")):
        rules.write_text(bad)
        assert cause in cli("signature", dump, "--patterns", rules).err


@needs_corpus
def test_signature_prints_what_the_script_does(cli, monkeypatch):
    monkeypatch.chdir(CORPUS / "workspaces")
    paths = ["yolo_tail", "yolo_tail_in_place/dialects", "yolo_tail_batched/dialects/pim1_buff.mlir", "mlp"]
    assert cli("signature", *paths) == (0, (CORPUS / "workspaces/signature.txt").read_text(), "")
    assert pimviz.signature("yolo_tail/generic.mlir")
    uses = BOX + "\npim.vvadd|pim.vvsub|pim.vvmul|pim.concat(..., %box, ...)"
    assert [pimviz.find(path, uses).lines.tolist() for path in paths[:2]] == [[[12, 16]], [[12, 15]]]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("memref.subveiw", "No op is named memref.subveiw. Did you mean memref.subview?"),
        ("subview", "No op is named subview. Did you mean memref.subview?"),
        ("gpu.launch", None),
        ("memref.subview {absent}", None),
    ],
)
def test_a_name_that_occurs_nowhere_gets_a_hint(name, hint):
    assert pimviz.find(pimviz.example("pass_log"), name).attrs.get("hint") == hint
