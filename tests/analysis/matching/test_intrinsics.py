import json
import random

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.matching import descriptions
from pimviz.core.ir import parse_ir
from tests.shared import CORPUS, needs_corpus

V = "memref<64xf32>"
ARGUMENTS = f"%a: {V}, %b: {V}, %c: {V}, %m: memref<64x64xf32>, %at: memref<64xi32>, %s: f32, %t: f32, %n: index"


def function(body):
    """`%a[%i]` may be written as `ld %a[%i]` and `st %0, %c[%i]`, and `;` parts lines."""
    lines = []
    for line in map(str.strip, body.replace("{;", "{\n").replace(";", "\n").split("\n")):
        kind = "memref<64x64xf32>" if "%m[" in line else "memref<64xi32>" if "%at[" in line else V
        for short, name in (("= ld ", "= affine.load "), ("= mld ", "= memref.load "), ("st %", "affine.store %")):
            line = f"{line.replace(short, name)} : {kind}" if short in line and ":" not in line else line
        lines.append(line)
    return parse_ir(f"func.func @f({ARGUMENTS}) {{\n" + "\n".join(lines) + "\nreturn\n}")


def loop(body, head="affine.for %i = 0 to 8"):
    return f"{head} {{; {body}; }}"


def outcome(description, candidate):
    result = pimviz.match_intrinsic(function(description), function(candidate))
    return result.mismatch.kind if result.mismatch else "match"


@needs_corpus
def test_corpus():
    folder = CORPUS / "matching"
    for case in json.loads((folder / "expected.json").read_text()):
        result = pimviz.match_intrinsic(folder / case["description"], folder / case["candidate"])
        assert [match.root for match in result.matches] == case["roots"], case
        assert (result.mismatch and result.mismatch.kind) == case["kind"], case
    [match] = pimviz.match_intrinsic(folder / "descriptions/vmm.mlir", folder / "candidates/tiled_scf.mlir").matches
    assert match.variables == {"%j": "%p", "%k": "%q"}
    assert match.buffers == {"%y": ("%o", ["8*%po"]), "%x": ("%a", ["16*%qo"]), "%w": ("%m", ["16*%qo", "8*%po"])}


COPY = "%0 = ld %a[%i]; st %0, %c[%i]"
SCALE = "%0 = ld %a[%i]; %1 = arith.mulf %s, %0 : f32; %2 = arith.addf %1, %s : f32; st %2, %c[%i]"
GATHER = "%k = ld %at[%i]; %j = arith.index_cast %k : i32 to index; %0 = mld %a[%j]; st %0, %c[%i]"
IOTA = "%k = arith.index_cast %i : index to i32; st %k, %at[%i]"
TWICE = "%0 = ld %a[%i]; st %0, %c[%i]; %1 = ld %a[%i]; st %1, %b[%i]"
FILL = "%z = arith.constant 0.0 : f32; " + loop("st %z, %c[%i]")
SUM = "%r = affine.for %i = 0 to 8 iter_args(%u = %s, %v = %t) -> (f32, f32) {; affine.yield %u, %v : f32, f32; }"
VIEW = "%v = memref.subview %a[OFFSET] [8] [1] : memref<64xf32> to memref<8xf32, strided<[1], offset: ?>>; "
VIEW += "%0 = affine.load %v[%i] : memref<8xf32, strided<[1], offset: ?>>; st %0, %c[%i]"
BRANCH = "%0 = ld %a[%i]; %p = arith.cmpf ogt, %0, %s : f32; scf.if %p {; st %0, %c[%i]; }"


@pytest.mark.parametrize(
    ("description", "candidate", "expected"),
    [
        (loop(COPY), loop(COPY, "affine.for %i = 5 to 13"), "match"),
        (loop(COPY), loop(COPY, "affine.for %i = 0 to 15 step 2"), "index"),
        (loop(COPY), loop(COPY.replace("[%i]", "[%i floordiv 2]"), "affine.for %i = 0 to 16 step 2"), "match"),
        (loop(COPY.replace("[%i]", "[%i * 2]")), loop(COPY, "affine.for %i = 0 to 16 step 2"), "match"),
        (loop(COPY), loop(COPY, "affine.for %i = 0 to %n"), "extent"),
        (loop(COPY), loop(COPY, "affine.for %i = 0 to min affine_map<()[s0] -> (8, s0)>()[%n]"), "extent"),
        (loop(COPY, "affine.for %i = 0 to %n"), loop(COPY), "match"),
        (loop(COPY), loop(COPY.replace("%a[%i]", "%a[%i + symbol(%n) mod 3]")), "match"),
        (loop(COPY), loop(COPY.replace("%a[%i]", "%a[%i mod 4]")), "index"),
        (loop(COPY.replace("%a[%i]", "%a[%i mod 4]")), loop(COPY.replace("%a[%i]", "%a[%i mod 4 + 9]")), "match"),
        (loop(COPY.replace("%a[%i]", "%a[%i mod 4]")), loop(COPY.replace("%a[%i]", "%a[%i mod 5]")), "index"),
        (loop(COPY.replace("%a[%i]", "%a[%i + symbol(%n)]")), loop(COPY.replace("%a[%i]", "%a[%i + 3]")), "match"),
        (loop(COPY), loop(COPY.replace("%a[%i]", "%m[3, %i]")), "match"),
        (loop(COPY), loop(COPY.replace("%a[%i]", "%m[%i, 3]")), "index"),
        (loop(COPY), loop("%dead = ld %b[%i]; " + COPY), "match"),
        (loop(COPY), loop(COPY + "; func.call @g() : () -> ()"), "structure"),
        (loop(COPY), loop(VIEW.replace("OFFSET", "%n")), "match"),
        (loop(COPY), loop(VIEW.replace("OFFSET", "%i")), "buffer"),
        (loop(COPY), loop("st %s, %c[%i]"), "op"),
        (loop(COPY.replace("%a[%i]", "%a[0]")), "%0 = ld %a[0]; " + loop("st %0, %c[%i]"), "structure"),
        (loop(TWICE), loop("%0 = ld %a[%i]; %1 = ld %a[%i]; st %0, %c[%i]; st %1, %b[%i]"), "structure"),
        (loop(SCALE), loop(SCALE.replace("%1, %s", "%1, %t")), "operand"),
        (loop(SCALE), loop("%g = ld %b[0]; " + SCALE.replace("%s", "%g")), "match"),
        (loop(SCALE), loop("%g = ld %c[0]; " + SCALE.replace("%s", "%g")), "operand"),
        (loop(SCALE), loop("%g = arith.constant 2.0 : f32; %h = arith.constant 2.00 : f32; "
                           + SCALE.replace("%s,", "%g,").replace("%s", "%h")), "match"),
        (loop(SCALE), loop(SCALE.replace("%0 : f32", "%0 fastmath<none> : f32")), "match"),
        (loop(SCALE), loop(SCALE.replace("%0 : f32", "%0 fastmath<fast> : f32")), "attribute"),
        (loop(COPY) + " {a, b = 1}", loop(COPY) + " {b = 1 : i64, a}", "match"),
        (loop(GATHER), loop(GATHER.replace("%at[%i]", "%at[%i + 2]")), "match"),
        (loop(GATHER), loop(GATHER.replace("%at[%i]", "%at[%i * 2]")), "index"),
        (loop(IOTA), loop(IOTA), "match"),
        (loop(IOTA), loop(IOTA, "affine.for %i = 8 to 16"), "operand"),
        (FILL, FILL.replace("0.0", "0x00000000"), "match"),
        (FILL, FILL.replace("0.0", "-0.0"), "constant"),
        (SUM.replace("%r", "%r:2"), SUM.replace("%r", "%r:2"), "match"),
        (SUM.replace("%r", "%r:2"), SUM.replace("%r", "%r:2").replace("yield %u, %v", "yield %v, %u"), "operand"),
        (SUM.replace("%r", "%r:2"), loop(COPY), "structure"),
        (loop(BRANCH), loop(BRANCH), "match"),
        (loop(BRANCH), loop(BRANCH.replace("ogt", "olt")), "attribute"),
    ],
)  # fmt: skip
def test_rules(description, candidate, expected):
    assert outcome(description, candidate) == expected


def test_the_attempt_that_got_furthest_is_reported():
    nests = [loop(COPY, "affine.for %i = 0 to 32"), *[loop(COPY.replace("%a[%i]", "%a[%i * 3]"))] * 2]
    result = pimviz.match_intrinsic(function(loop(COPY)), function("; ".join(nests)))
    mismatch = result.mismatch
    assert (mismatch.kind, mismatch.root, mismatch.description_line, mismatch.candidate_line) == ("index", 6, 3, 7)
    assert [attempt.root for attempt in result.attempts] == [2, 6, 10]
    assert "8 trips against 32" in result.attempts[0].message and result.attempts[0].fix == "tile this loop by 8"


def test_bases_of_random_index_arithmetic():
    rng = random.Random(5)
    for _ in range(40):
        lines, forms = ["%one = arith.constant 1 : index"], {"%i": (1, 0, 0), "%o": (0, 1, 0), "%one": (0, 0, 1)}
        for n in range(6):
            left, right, sign = *rng.choices(list(forms), k=2), rng.choice([1, -1])
            lines.append(f"%v{n} = arith.{'addi' if sign > 0 else 'subi'} {left}, {right} : index")
            forms[f"%v{n}"] = tuple(a + sign * b for a, b in zip(forms[left], forms[right], strict=True))
        body = "; ".join([*lines, "%0 = mld %a[%v5]; st %0, %c[%i]"])
        result = pimviz.match_intrinsic(
            function(loop(COPY)), function(loop(loop(body), "affine.for %o = 2 to 9 step 3"))
        )
        inner, outer, constant = forms["%v5"]
        assert bool(result.matches) == (inner == 1)
        if inner == 1:
            words = [{0: "", 1: "%o", -1: "-%o"}.get(outer, f"{outer}*%o"), str(constant or "")]
            assert result.matches[0].buffers["%a"].base == [" + ".join(filter(None, words)).replace("+ -", "- ") or "0"]


def test_long_chains_do_not_recurse():
    chain = "; ".join(f"%v{n + 1} = arith.divui %v{n}, %v{n} : index" for n in range(3000))
    body = (
        f"%v0 = arith.addi %n, %n : index; {chain}; %j = arith.addi %v3000, %i : index; %0 = mld %a[%j]; st %0, %c[%i]"
    )
    assert outcome(loop(COPY), loop(body)) == "match"
    with pytest.raises(PimvizError, match="may chain at most"):
        outcome(loop(body), loop(COPY))


def test_strides_come_from_the_operands_where_the_type_is_silent():
    kind = "memref<8xf32, strided<[?]>>"
    view = f"%two = arith.constant 2 : index; %v = memref.subview %a[0] [8] [%two] : {V} to {kind}; "
    [match] = pimviz.match_intrinsic(
        "vmv", function(view + loop(f"%0 = affine.load %v[%i] : {kind}; st %0, %c[%i]"))
    ).matches
    assert (match.strides, match.contiguous) == ({"%a": (2,), "%c": (1,)}, {"%a": False, "%c": True})


@pytest.mark.parametrize("body", ["", loop(COPY) + "; " + loop(COPY), "%0 = ld %a[0]; " + loop("st %0, %c[%i]")])
def test_a_description_is_constants_and_one_nest(body):
    with pytest.raises(PimvizError, match="a description") as caught:
        pimviz.match_intrinsic(function(body), function(loop(COPY)))
    assert caught.value.line


def test_damaged_candidates_give_a_result_or_an_error():
    rng, text, kinds = random.Random(7), pimviz.example("intrinsic").read_text(), set()
    for _ in range(60):
        at = rng.randrange(len(text))
        try:
            dump = parse_ir(
                text[:at] + rng.choice(["%n", "%sum", ",", "", "0", "[", "x"]) + text[at + rng.randrange(9) :]
            )
            kinds.update(pimviz.match_instructions(dump, misses=True).kind.dropna())
            pimviz.match_intrinsic(dump, dump)
        except PimvizError:
            kinds.add("error")
    assert {"error", "op", "index", "structure"} <= kinds


@pytest.mark.parametrize("element", ["f16", "i32"])
def test_each_bundled_description_is_recognised_as_itself(element):
    names = [f"{form}:{element}" for form in descriptions.TEMPLATES if descriptions.named(f"{form}:{element}")]
    dump = parse_ir("".join(map(descriptions.named, names)))
    assert not dump.problems and len(names) > 30
    assert pimviz.match_instructions(dump).description.tolist() == names


def test_the_example():
    nests = pimviz.match_instructions(pimviz.example("intrinsic"), misses=True)
    assert nests.line.tolist() == [10, 24, 32, 39, 51, 59]
    assert nests.instruction[:3].tolist() == ["mvmul", "vvadd", "vrelu"] and nests.instruction[3:].isna().all()
    assert (nests.sizes[0], nests.contiguous[:3].tolist()) == ("16 × 8", [False, True, True])
    assert nests.description[3:].tolist() == ["mvmul.transposed:f32", "vvmul:f32", "vtanh:f32"]
    assert nests.fix[3] == "swap the operands of arith.addf at line 45"


def test_nests_against_one_description():
    dump = pimviz.example("intrinsic")
    for description in ("vvadd.in_place", parse_ir(descriptions.named("vvadd.in_place"))):
        assert pimviz.match_instructions(dump, description=description).line.tolist() == [24]


def test_command(cli):
    path = pimviz.example("intrinsic")
    status, out, _ = cli("match", "mvmul", path)
    assert status == 0 and "%w → %weights at [16*%tile_row, 8*%tile_column], strides [32, 1], not contiguous" in out
    status, out, _ = cli("match", "vvmul", path)
    assert status == 1 and f"{path}:53: %g = affine.load" in out and "fix: read %gains" in out
    assert json.loads(cli("match", "vvmul", path, "--json").out)["mismatch"]["kind"] == "index"
    out = cli("match", path).out
    assert "line 32: vrelu:f32 of 32" in out and "line 59: not vtanh:f32, since" in out
    assert cli("match", "no_such_file", path).status == 2


def test_a_base_of_many_nested_terms_is_shortened():
    terms = " + ".join(f"d floordiv {n}" for n in range(2, 60))
    chain = [f"%x{n + 1} = affine.apply affine_map<(d) -> ({terms})>({f'%x{n}' if n else '%n'})" for n in range(6)]
    chain.append("%last = affine.apply affine_map<(d) -> (d mod 7)>(%x6)")
    nest = loop("%0 = ld %a[%i + symbol(%last)]; st %0, %c[%i]")
    (match,) = pimviz.match_intrinsic("vmv", function(";".join([*chain, nest]))).matches
    assert match.buffers["%a"].base == ["mod(…)"]


def test_a_loop_of_the_chips_own_ops_needs_no_fix():
    nests = pimviz.match_instructions(pimviz.example("tiled_conv"), misses=True)
    assert len(nests) == 5 and nests["fix"].str.endswith("already runs on the chip").all()
