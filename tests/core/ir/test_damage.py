"""A damaged line is always named."""

import re

import pytest

from pimviz import PimvizError
from pimviz.analysis.diff.dumps import diff_dumps
from pimviz.core.ir import parse_ir

CUSTOM = """\
#map = affine_map<(d0) -> (d0 * 4 + 1)>
module {
  func.func @main(%in: memref<32xf32>, %n: index) -> index {
    %at = affine.apply #map(%n)
    pim.core() {coreId = 0 : i32} {
      %a = memref.alloc() alignment = 64 : memref<32xf32>
      %0 = pim.memcp_hd(%a, %in) {offset = 0 : i32, size = 128 : i32} : (memref<32xf32>, memref<32xf32>) -> i1
      %v = memref.subview %a[1] [16] [2] : memref<32xf32> to memref<16xf32, strided<[2], offset: 1>>
      pim.send(%v) {size = 64 : i32} : memref<16xf32, strided<[2], offset: 1>> -> ()
      pim.halt
    } : -> ()
    %sum = arith.addi %at, %n : index
    return %sum : index
  }
  memref.global @g : memref<1xi8> = dense<1>
}"""
GENERIC = """\
"builtin.module"() ({
  "func.func"() <{function_type = (index) -> (), sym_name = "f"}> ({
  ^bb0(%n: index):
    %a = "memref.alloc"(%n) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xf32>
    "func.return"() : () -> ()
  }) {tag = 1 : i32} : () -> ()
  "x.y"() : () -> ()
}) : () -> ()"""
LOG = "// -----// IR Dump After CSE (cse) //----- //\n" + CUSTOM


def damaged(line):
    """The line without each of its signs in turn, cut off within each bracket, and with rubbish after it."""
    for sign in re.finditer(r"[][(){}<>,:=%-]", line):
        yield line[: sign.start()] + line[sign.end() :]
    for opening in re.finditer(r"[\[(<]", line):
        yield line[: opening.end()]
    yield line + " @ ("


@pytest.mark.parametrize("text", [CUSTOM, GENERIC, LOG], ids=["custom", "generic", "log"])
def test_each_line_damaged_in_turn_gives_the_same_dump_or_is_named(text):
    whole, lines, missed, named = parse_ir(text), text.splitlines(), [], 0
    for number, line in enumerate(lines, 1):
        for other in () if line.startswith("//") else damaged(line):
            try:
                dump = parse_ir("\n".join([*lines[: number - 1], other, *lines[number:]]))
            except PimvizError as error:
                assert error.line is not None
                continue
            # A brace that is missing is blamed on the op that it should have closed.
            closed = [op_line for op_line, end in whole.ops[["line", "end_line"]].values if end == number]
            places = {number, *(closed if other.count("}") < line.count("}") else ())}
            if any(problem.line in places for problem in dump.problems):
                named += 1
            elif dump.problems or not diff_dumps(whole, dump).equal:
                missed.append((number, other, dump.problems))
    assert missed == []
    assert named > 80


@pytest.mark.parametrize(
    ("number", "line"),
    [
        (1, "#map = affine_m"),
        (1, "#map"),
        (2, "rubbish"),
        (4, "    %at = affine.app"),
        (5, "    rubbish"),
        (6, "      %a = memr"),
        (8, "      %v ="),
        (9, "      pim.send(%v) {size = 64 : i32} : memr"),
        (9, "      memref.sto"),
    ],
)
@pytest.mark.parametrize("text", [CUSTOM, LOG], ids=["dump", "log"])
def test_a_line_that_is_cut_short_is_named(text, number, line):
    lines, number = text.splitlines(), number + (text is LOG)
    lines[number - 1] = line
    assert number in [problem.line for problem in parse_ir("\n".join(lines)).problems]
