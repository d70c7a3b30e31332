"""Custom syntax as the newest MLIR prints it."""

from pathlib import Path

import pytest

from pimviz import PimvizError, read_ir
from pimviz.analysis.diff.dumps import diff_dumps
from pimviz.core.ir import UNIT, all_ops, op_at, parse_ir

SAMPLES = Path(__file__).parent / "samples"
HEADER = "func.func @f(%m: memref<8xf32>, %i: index, %x: f32, %v: vector<8xf32>, %k: vector<8xi1>) {\n"
MEMREF, VECTOR, DYNAMIC = "memref<8xf32>", "vector<8xf32>", -(2**63)
IDENTITY = "permutation_map = affine_map<(d0) -> (d0)>"


@pytest.mark.parametrize(
    ("custom", "generic"),
    [
        (
            f"%0 = memref.alloca() alignment = 8 : {MEMREF}",
            f'%0 = "memref.alloca"() <{{alignment = 8, operandSegmentSizes = array<i32: 0, 0>}}> : () -> {MEMREF}',
        ),
        (
            f"%0 = memref.load %m[%i] alignment(8) nontemporal(true) : {MEMREF}",
            f'%0 = "memref.load"(%m, %i) <{{alignment = 8 : i64, nontemporal = true}}> : ({MEMREF}, index) -> f32',
        ),
        (
            f"vector.store %v, %m[%i] alignment = 8 nontemporal = true : {MEMREF}, {VECTOR}",
            f'"vector.store"(%v, %m, %i) <{{alignment = 8, nontemporal = true}}> : ({VECTOR}, {MEMREF}, index) -> ()',
        ),
        (
            f"memref.copy %m, %m future = -2 flag : {MEMREF} to {MEMREF} last(false)",
            f'"memref.copy"(%m, %m) <{{future = -2, flag, last = false}}> : ({MEMREF}, {MEMREF}) -> ()',
        ),
        ('x.new %m hint("a") fast(true)', f'"x.new"(%m) <{{hint = "a", fast = true}}> : ({MEMREF}) -> ()'),
        (
            f"memref.global @g : {MEMREF} = uninitialized alignment = 64",
            f'"memref.global"() <{{alignment = 64, initial_value, sym_name = "g", type = {MEMREF}}}> : () -> ()',
        ),
        (
            f"%0 = vector.transfer_read %m[%i], %x, %k : {MEMREF}, {VECTOR}",
            f'%0 = "vector.transfer_read"(%m, %i, %x, %k) <{{in_bounds = [false], {IDENTITY}, operandSegmentSizes ='
            f" array<i32: 1, 1, 1, 1>}}> : ({MEMREF}, index, f32, vector<8xi1>) -> {VECTOR}",
        ),
        (
            "%0 = vector.constant_mask [3] : vector<8xi1>",
            '%0 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 3>}> : () -> vector<8xi1>',
        ),
        ("%0 = index.constant -9", '%0 = "index.constant"() <{value = -9 : index}> : () -> index'),
        ("%0 = index.bool.constant false", '%0 = "index.bool.constant"() <{value = false}> : () -> i1'),
        (
            "%0 = index.cmp slt(%i, %i)",
            '%0 = "index.cmp"(%i, %i) <{pred = #index<cmp_predicate slt>}> : (index, index) -> i1',
        ),
        (
            "%0:2 = affine.delinearize_index %i into (4, %i) : index, index",
            f'%0:2 = "affine.delinearize_index"(%i, %i) <{{static_basis = array<i64: 4, {DYNAMIC}>}}>'
            " : (index, index) -> (index, index)",
        ),
        (
            "%0 = affine.linearize_index disjoint [%i, %i] by (4, 2) : index",
            '%0 = "affine.linearize_index"(%i, %i) <{disjoint, static_basis = array<i64: 4, 2>}>'
            " : (index, index) -> index",
        ),
        (
            "scf.index_switch %i\ncase 2 {\n  x.a\n}\ncase -3 {\n  x.b\n}\ndefault {\n  x.c\n}",
            '"scf.index_switch"(%i) <{cases = array<i64: 2, -3>}> ({ x.c\n}, { x.a\n}, { x.b\n}) : (index) -> ()',
        ),
    ],
)
def test_custom_syntax_reads_as_the_generic_form(custom, generic):
    a, b = (parse_ir(f"{HEADER}{text}\n}}") for text in (custom, generic))
    assert a.problems == b.problems == []
    assert diff_dumps(a, b).changes["what"].tolist() == []


def test_samples():
    def op(name, line):
        dump = read_ir(SAMPLES / f"{name}.mlir")
        assert dump.problems == []
        return op_at(dump, line)

    constant = op("d_align_new", 2).attributes
    assert (constant["initial_value"].array().tolist(), constant["alignment"]) == ([1, 2], 64)
    assert op("m_alloc_alignment_new", 3).results[0].type.bytes == 32
    loop = op("m_for_unsigned", 5)
    assert (loop.attributes["unsignedCmp"], loop.body.arguments[0].type.text, len(loop.body.ops)) == (UNIT, "i8", 2)
    default, case = op("m_switch_guard", 6).regions
    assert (default.blocks, case.blocks[0].ops[0].line) == ([], 8)
    assert op("m_pretty_loc", 7).name == "vector.transfer_write"
    plain, pretty = (all_ops(read_ir(SAMPLES / f"{name}.mlir")) for name in ("m_in_bounds_lie", "m_pretty_loc"))
    assert [(op.name, op.attributes, op.syntax) for op in plain] == [
        (op.name, op.attributes, op.syntax) for op in pretty[1:]
    ]


@pytest.mark.parametrize("given", [None, 3, ["a.mlir"], b"a.mlir"])
def test_what_is_no_path_is_refused(given):
    with pytest.raises(PimvizError, match="expected the path of a dump"):
        read_ir(given)
