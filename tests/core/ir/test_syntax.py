import gzip
import random
import re

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError, read_ir
from pimviz.analysis.diff.dumps import alignment_of, diff_dumps
from pimviz.core.ir import DYNAMIC, UNIT, all_ops, op_at, parse_attribute, parse_ir, parse_type
from pimviz.core.ir.tokens import tokenize

TEXT = """\
#map = affine_map<(d0)[s0] -> (d0 * 4 + s0)>
module {
  memref.global "private" constant @w : memref<2xf32> = dense<[1.5, 2.0]>
  func.func @f(%m: memref<8x8xf32>, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %z = arith.constant 0.0 : f32
    %r = scf.for %i = %c0 to %n step %n iter_args(%sum = %z) -> (f32) {
      %at = affine.apply #map(%i)[%n]
      %v = memref.subview %m[%at, 1] [1, 4] [1, 1] : memref<8x8xf32> to memref<4xf32, strided<[1], offset: ?>>
      %x = memref.load %v[%c0] : memref<4xf32, strided<[1], offset: ?>>
      %s = arith.addf %sum, %x : f32
      scf.yield %s : f32
    }
    pim.core(%m) coreId 3 {
      %p:2 = "my.pair"(%m) {note = "%z // {"} : (memref<8x8xf32>) -> (i1, i8)
      %q = my.join axis 1 [%p] (%p#1) {fast} : (i1, i8) -> i16
      pim.halt
    }
    affine.for %j = 2 to min affine_map<(d0) -> (d0, 9)>(%n) step 3 {
      affine.store %z, %m[%j floordiv 2, symbol(%n) - 1] : memref<8x8xf32>
    }
    return %r : f32
  }
}
"""
LINES = TEXT.splitlines()


def edited(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number:]])


def test_frames():
    dump = parse_ir(TEXT)
    ops, values = dump.ops.set_index("line"), dump.values
    assert dump.problems == []
    assert ops.loc[22, "name"] == "func.return"
    assert dump.ops.loc[ops.loc[9, "parent"], "line"] == 7
    assert ops["core"].dropna().to_dict() == {14: 3, 15: 3, 16: 3, 17: 3}
    uses = dump.uses[dump.uses["op"].map(dump.ops["line"]) == 16]
    assert values.loc[uses["value"], ["name", "type"]].to_numpy().tolist() == [["%p#0", "i1"], ["%p#1", "i8"]]


def test_custom_syntax_has_the_attributes_of_the_generic_form():
    dump = parse_ir(TEXT)
    assert op_at(dump, 3).attributes["initial_value"].array().tolist() == [1.5, 2.0]
    assert op_at(dump, 9).attributes["static_offsets"] == (DYNAMIC, 1)
    assert [value.name for value in op_at(dump, 7).operands] == ["%c0", "%n", "%n", "%z"]
    assert op_at(dump, 16).attributes == {"axis": 1, "fast": UNIT}
    assert op_at(dump, 16).groups == ("[", "(")
    loop, store = op_at(dump, 19).attributes, op_at(dump, 20).attributes
    assert (loop["lowerBoundMap"].evaluate([]), loop["upperBoundMap"].evaluate([20]), loop["step"]) == ([2], [20, 9], 3)
    rows, column = store["map"].evaluate([np.array([-1, 5]), 8])
    assert (rows.tolist(), column) == ([-1, 2], 7)


@pytest.mark.parametrize(
    ("text", "size"),
    {"i1": 1, "i4": 1, "i24": 4, "index": 8, "complex<f32>": 8, "vector<8xi4>": 4, "vector<2x3xf32>": 32}.items(),
)
def test_bytes(text, size):
    assert parse_type(text).bytes == size


@pytest.mark.parametrize(
    ("text", "strided", "space"),
    [
        ("memref<4 x ? x 2 x f32, 0>", ((None, 2, 1), 0), None),
        ("memref<0x4xindex, 2 : i32>", ((4, 1), 0), "2 : i32"),
        ("memref<2x8xf32, offset: ?, strides: [8, 1]>", ((8, 1), None), None),
        ("memref<2x3xf32, affine_map<(i, j)[s] -> (i * 8 + 5 + j * s)>, 1>", ((8, None), 5), "1"),
        ("memref<4xf32, affine_map<(i) -> (i mod 2)>>", None, None),
        ("memref<4xf32, #tsl.tsl<[4] -> (1)>>", None, None),
        ("memref<4xf32, #gpu.address_space<workgroup>>", ((1,), 0), "#gpu.address_space<workgroup>"),
    ],
)
def test_layouts(text, strided, space):
    assert (parse_type(text).strided, parse_type(text).space) == (strided, space)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('dense<"0x0000C03F"> : tensor<2xf32>', [1.5, 1.5]),
        ('dense<"0x05"> : tensor<3xi1>', [True, False, True]),
        ('dense<"0x0F01"> : tensor<2xi4>', [-1, 1]),
        ('dense<"0xC03F"> : tensor<1xbf16>', [1.5]),
        ('dense<"0x3CFE"> : tensor<2xf8E4M3FN>', [1.5, -448]),
        ("dense<[0xFF800000, -2.0]> : tensor<2xf32>", [-np.inf, -2]),
        ("dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>", [1 + 2j]),
    ],
)
def test_constants(text, values):
    assert parse_attribute(text).array().tolist() == values


def test_data_is_kept_but_not_shown():
    data = np.arange(40, dtype="<i4")
    rows = ",\n".join(str(row) for row in data.reshape(4, 10).tolist())
    dump = parse_ir(
        f"%a = arith.constant dense<[{rows}]> : tensor<4x10xi32>\n"
        '%b = "x.c"() {v = dense_resource<w> : tensor<40xi32>, s = "a\\005"} : () -> i1\n'
        f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{data.tobytes().hex()}" }} }} #-}}'
    )
    first, second = all_ops(dump)
    assert first.attributes["value"].array().ravel().tolist() == second.attributes["v"].array().tolist() == [*range(40)]
    assert (second.line, second.attributes["s"]) == (5, "a\x005")
    assert not re.search("39|2700", "".join(map(dump.line, range(1, 7))))


def test_scopes():
    dump = parse_ir("""func.func @f(%c: i1) {
      cf.br ^b
    ^a:
      my.use %late
    ^b:
      %late = my.make : i8
      %0 = my.loop ranks(%r upto %late) { %0 = my.inner %r : i1 } other { my.use %0 }
      cf.br ^a
    }""")
    assert op_at(dump, 4).operands[0].line == 6
    assert [value.name for value in op_at(dump, 7).operands] == ["%late"]
    assert op_at(dump, 2).successors[0].line == 5
    assert [(each.line, each.message) for each in dump.problems] == [(7, "my.use uses '%0', which is not defined")]


@pytest.mark.parametrize("seed", range(10))
def test_layout_does_not_count(seed):
    pick = random.Random(seed).choice
    pieces = []
    for line in LINES:
        for token in tokenize(line):
            pieces += [token, pick([" ", "  ", "\t", "\n        ", " // c {\n        "] if token in ",:=(" else " ")]
        pieces.append(pick(["\n", "\r\n", "\n\n", " "]))
    dump = parse_ir("".join(pieces))
    assert dump.problems == []
    assert diff_dumps(parse_ir(TEXT), dump).equal


@pytest.mark.parametrize(
    ("number", "line"),
    [
        (9, "      %v = memref.subview %m[%at, 1 [1, 4] [1, 1] : memref<8x8xf32> to memref<4xf32>"),
        (9, "      %v = memref.subview %m[%at, 1] [1,"),
        (10, "      %x = memref.load %v[%c0] : memref<4xf32, strided<[1], offset: ?>"),
        (11, "      %s = arith.addf %sum, %x :"),
        (11, "      %s = arith.addf %sum } %x : f32"),
        (11, "      %s = @#$ ~~"),
        (7, "    %r = scf.for %i = %c0 to %n step %n iter_args(%sum = %z) -> (f32)"),
        (7, "    %r = scf.for %i = %c0 to %n step %n iter_args(%sum = %z -> (f32) {"),
        (19, "    affine.for %j = 2 to 9 { stray words"),
        (15, '      %p:2 = "my.pair"(%m) {note = "oops} : (memref<8x8xf32>) -> (i1, i8)'),
        (16, "      %q = my.join [%p ... %p#1] : (i1, i8) -> i16"),
        (16, "      %q = my.join %p {a = 1 : (i1, i8) -> i16"),
    ],
)
def test_damage_costs_one_op(number, line):
    whole, dump = parse_ir(TEXT), parse_ir(edited(number, line))
    assert {problem.line for problem in dump.problems} == {number}
    assert dump.ops[["line", "parent"]].equals(whole.ops[["line", "parent"]])


def test_a_missing_brace_is_found_by_indentation():
    dump = parse_ir(edited(13, ""))
    assert [problem.line for problem in dump.problems] == [7]
    assert op_at(dump, 14).parent.name == "func.func"


def test_a_log_skips_and_counts_other_output():
    log = (
        'builtin.module(cse) "stray (\n// -----// IR Dump After CSE (cse) //----- //\n'
        + TEXT
        + "a.mlir:3:1: warning: odd {\n  %0 = my.op\n  ^\n// *** IR Dump After Inliner ***\n"
        + "#map = affine_map<(d0)[s0] -> (d0)>\n"
        + "\n".join(LINES[1:])
        + "\n// -----// IR Dump After Crash //----- //\nmodule {\n  my.op"
    )
    dump = parse_ir(log)
    assert dump.sections["name"].tolist() == ["CSE", "Inliner", "Crash"]
    assert dump.skipped_lines == [1, 27, 28, 29]
    assert [op.attributes["map"].evaluate([1, 2]) for op in all_ops(dump) if op.name == "affine.apply"] == [[6], [1]]
    assert dump.section(1).ops["line"].min() == 32
    assert "cut off" in dump.problems[-1].message


def test_a_section_of_a_log_keeps_each_of_its_top_ops():
    ops = [
        "%0 = my.make : i8",
        "memref.global @a : memref<1xi8>",
        "my.use %0",
        "my.flag {a}",
        'my.text "a"',
        "pim.halt",
    ]
    dump = parse_ir(
        "\n".join(["// -----//\xa0IR Dump After P (p) //----- //", *ops, "model.mlir is done", "12 warnings"])
    )
    assert dump.ops["line"].tolist() == [2, 3, 4, 5, 6, 7]
    assert (dump.skipped_lines, dump.problems) == ([8, 9], [])


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("%m, %t = gpu.alloc async [] () : memref<8xf32>", "memref<8xf32> !gpu.async.token"),
        ("%m = gpu.alloc () : memref<8xf32>", "memref<8xf32>"),
        ("%t, %v = async.execute -> !async.value<f32> {\n  async.yield\n}", "!async.token !async.value<f32>"),
        ("%x = async.await %v : !async.value<f32>", "f32"),
        ("%e:2 = vector.to_elements %v : vector<2xf32>", "f32 f32"),
        ("%a, %b = vector.deinterleave %v : vector<4xi8> -> vector<2xi8>", "vector<2xi8> vector<2xi8>"),
        ("%c = spirv.SLessThan %a, %b : vector<2xi32>", "vector<2xi1>"),
        (
            "%k = my.mask : vector<4xi1>\nmy.store %v, %p, %k : vector<4xf32>, vector<4xi1> into !llvm.ptr",
            "vector<4xi1>",
        ),
    ],
)
def test_result_types_that_are_not_written(text, types):
    assert parse_ir(text).values["type"].tolist() == types.split()


def test_files_as_people_save_them(tmp_path):
    path = tmp_path / "dump.txt"
    path.write_bytes(gzip.compress(b"\xef\xbb\xbf" + TEXT.replace("\n", "\x1b[0m\r\n").encode()))
    assert read_ir(path).ops.equals(parse_ir(TEXT).ops)
    assert read_ir(pimviz.example("strided_fault")).path.name == "pim1_buff.mlir"


BOMB = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
REFUSED = {
    "empty": b" \n",
    "holds no op": b"// a comment",
    "not MLIR text": b'{"a.b": [1, 2]}\nnp.zeros(3)',
    "UTF-8": TEXT.encode("utf-16"),
    "bytecode": b"ML\xefR\x0dMLIR22\0",
    "cut off": TEXT[:500].encode(),
    "regions nest": b"a.b {\n" * 5000,
    "brackets nest": b"%0 = a.b " + b"(" * 100_000,
    "nest deeper": b"%0 = a.b : " + b"tuple<" * 90 + b"i1" + b">" * 90,
    "operators": b"%0 = affine.apply affine_map<(i) -> (" + b"i + " * 5000 + b"i)>(%i)",
    "aliases add": f"#a0 = 1\n{BOMB}%0 = a.b {{c = #a60}}".encode(),
    "aliases add more": (f"#a0 = 1\n{BOMB}" + "".join(f"a.b {{c = #a13, n = {n}}}\n" for n in range(400))).encode(),
    "values": b"%a:999999999 = a.b",
    "4,000,000 values": b"%a:100000 = a.b\n" * 41,
    "limit of 4,000,000 values": b"".join(b"%%a:3999999 = a.b%d\n" % n for n in range(300)),
    "sections": b"// -----\n" * 50_001,
    "dimensions": b"%0 = a.b : memref<" + b"1x" * 65 + b"i8>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(cause, tmp_path):
    (tmp_path / "bad").write_bytes(REFUSED[cause])
    with pytest.raises(PimvizError, match=f"bad.*{cause}"):
        read_ir(tmp_path / "bad")


@pytest.mark.parametrize(
    ("limit", "text", "cause"),
    [
        ("memo.MAX_INLINE_OPS", "a.b() " * 12, "do not begin a line"),
        ("statements.MAX_OP_TOKENS", "%0 = a.b [" + "1,\n" * 12 + "1]", "tokens"),
    ],
)
def test_floods_are_refused(monkeypatch, limit, text, cause):
    monkeypatch.setattr(f"pimviz.core.ir.{limit}", 10)
    with pytest.raises(PimvizError, match=cause):
        parse_ir("module {\n" + text + "\n}")


def test_nestings_that_are_each_within_their_limit_do_not_overflow_the_stack():
    aliases = "#a0 = 1\n" + "".join(f"#a{n + 1} = #a{n}\n" for n in range(99))
    text = aliases + "a.b {\n" * 100 + "%0 = a.b {c = " + "{a = " * 98 + "#a99" + "}" * 99 + "\n}" * 100

    def from_depth(frames):
        return from_depth(frames - 1) if frames else parse_ir(text)

    with pytest.raises(PimvizError, match="nest too deeply"):
        from_depth(400)


def test_a_dump_cut_anywhere_is_refused():
    for end in range(TEXT.index("module {") + 8, len(TEXT) - 2, 3):
        with pytest.raises(PimvizError, match="cut off"):
            parse_ir(TEXT[:end])


def mutated(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.randint(0, 3)] = rng.choices(pieces, k=rng.randint(0, 2))
    return "".join(pieces)


def test_any_text_gives_a_dump_or_an_error():
    rng, whole, read = random.Random(0), parse_ir(TEXT), 0
    for _ in range(200):
        try:
            dump = parse_ir(mutated(TEXT, rng))
        except PimvizError:
            continue
        read += len(alignment_of(diff_dumps(whole, dump)).pairs) > 10
    assert read > 170


def test_long_lists_are_read_whole():
    names = [f"%a{n}" for n in range(3000)]
    header, uses = ", ".join(f"{name}: i1" for name in names), ",\n".join(names)
    dump = parse_ir(f"func.func @f({header}) {{\nmy.use {uses}\nreturn\n}}")
    assert ([value.name for value in op_at(dump, 2).operands], dump.problems) == (names, [])
