import pytest

from pimviz.analysis.diff.dumps import diff_dumps
from pimviz.core.ir import all_ops, parse_ir


@pytest.mark.parametrize(
    ("location", "layer"),
    [
        ('loc("conv1")', "conv1"),
        ('loc("/features/0/Conv"("a.py":1:2))', "/features/0/Conv"),
        ('loc("a \\22b\\22 (c")', 'a "b" (c'),
        ('loc("a.py":1:2)', None),
        ('loc("a.py":1:2 to :9)', None),
        ("loc(unknown)", None),
        ('loc(fused["a.py":1:2, "conv1", "relu1"])', "conv1"),
        ('loc(fused<"cse">[unknown, #late])', "fc"),
        ('loc(callsite("inner" at "outer"))', "inner"),
        ('loc(callsite(#file at "outer"))', "outer"),
        ('loc("onnx.Conv"("conv1"))', "conv1"),
        ("loc(#early)", "fc"),
        ("loc(#file)", None),
        ('loc("conv1")  // a comment', "conv1"),
        ('\n  loc(fused[\n"conv1"])', "conv1"),
        ('// loc("conv1")', None),
    ],
)
def test_a_location_names_a_layer(location, layer):
    aliases = '#late = loc("fc"(#file))\n#file = loc("a.py":1:2)'
    dump = parse_ir(f"#early = loc(#late)\nmodule {{\n%0 = x.a : i1 {location}\n%1 = x.a : i1\n}}\n{aliases}")
    assert ([op.layer for op in all_ops(dump)], dump.problems) == ([None, layer, None], [])


def test_an_op_takes_the_layer_around_it_but_not_a_functions_name():
    dump = parse_ir("""module {
      func.func @f(%a: i1 loc("input")) {
        x.loop {
          x.a loc("a.py":1:2)
          x.b loc("relu")
          x.mask { x.c %a loc("inner") } : i1 loc("outer")
        } loc("conv")
        "onnx.Gemm"() {onnx_node_name = "fc"} : () -> () loc("other")
        return
      } loc("main")
    } loc("model")""")
    assert dump.ops["layer"].dropna().to_dict() == {2: "conv", 3: "conv", 4: "relu", 5: "outer", 6: "inner", 7: "fc"}
    assert dump.ops["layer"].cat.categories.tolist() == ["conv", "relu", "outer", "inner", "fc"]


def test_an_alias_means_what_its_own_section_says():
    dump = parse_ir("\n// -----\n".join(f'%0 = x.a : i1 loc(#loc)\n#loc = loc("{name}")' for name in "ab"))
    assert dump.ops["layer"].tolist() == ["a", "b"]


def test_a_location_that_is_not_defined_is_a_problem():
    assert [each.line for each in parse_ir("module {\nx.a loc(#loc1)\n}").problems] == [2]


PRETTY = """\
#loc2 = "in"
module {
  func.func @main(%a: memref<8xf32> "in", %b: i1 [unknown], %c: i1 [#loc2, a.py:1:1], %d: i1 dir/a.py:1:2) {
    %c0 = arith.constant 0 : index "conv1"
    %c1 = arith.constant 1 : index <"cse">[a.py:1:2, "conv2"(x.py:1:2 to 3:4), "c"]
    %true = arith.constant true #loc3
 at b.py:3:4 to :9
 at "g"
    cf.assert %true, "message" [unknown]
    %m = vector.constant_mask [3] : vector<8xi1> /my files/a.py:1:2
    affine.for %j a.py:1:1 = 0 to 6 {
    } [unknown]
    x.loop {
    ^bb0(%i: index a.py:6:11):
      return a.py:1:1
    } "h" at a.py:1:1
  } a.py:1:1
} a.py:0:0
#loc3 = "f"(a.py:1:2)
"""
PLAIN = """\
module {
  func.func @main(%a: memref<8xf32>, %b: i1, %c: i1, %d: i1) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    cf.assert %true, "message"
    %m = vector.constant_mask [3] : vector<8xi1>
    affine.for %j = 0 to 6 {
    }
    x.loop {
    ^bb0(%i: index):
      return
    }
  }
}
"""


def test_pretty_debug_info():
    dump = parse_ir(PRETTY)
    assert dump.problems == []
    assert diff_dumps(dump, parse_ir(PLAIN)).equal
    assert [op.layer for op in all_ops(dump)[2:]] == ["conv1", "conv2", "f", None, None, None, "h", "h"]
    assert dump.line(4).endswith('"conv1"')
