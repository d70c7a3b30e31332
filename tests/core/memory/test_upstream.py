"""MLIR as it really behaves: masks, switches, layouts, alignment and shapes. The values were worked out by hand."""

from pathlib import Path

import pytest

import pimviz
from pimviz.analysis.occupancy.buffers import memories_of
from pimviz.core.dialects import Kind, table
from pimviz.core.memory import unroll
from pimviz.core.memory.bounds import overlapping
from pimviz.core.memory.typed import typed_view
from tests.core.memory.dumps import function

FAULTS = Path(__file__).parent / "faults"
# The findings, each with its line and some of its words; and the offset and bytes of each access.
RIGHT = {
    "m_alloc_alignment_new": ([("out-of-bounds", 5, "indices 6 to 9")], [(0, 32), (0, 32), (24, 16)]),
    "m_in_bounds_lie": ([("out-of-bounds", 6, "indices 8 to 11")], [(0, 16), (16, 16), (32, 16)]),
    "m_pretty_loc": ([("out-of-bounds", 7, "indices 8 to 11")], [(0, 16), (16, 16), (32, 16)]),
    "m_negative_transfer": ([], [(0, 8)]),
    "m_transfer_mask": ([], [(0, 12)] * 3),
    "m_for_unsigned": ([("out-of-bounds", 7, "2 of 10 iterations")], [(at, 1) for at in range(0, 200, 20)]),
    "m_switch_guard": ([], [(4, 4)]),
    "m_index_const": ([("out-of-bounds", 3, "index 9")], [(36, 4)]),
    "m_copy_mismatch": ([("shape-mismatch", 4, "%a (16, 64 B) into %b (4, 16 B)")], [(0, 64), (0, 16)]),
    "m_collapse_gap": ([("shape-mismatch", 4, "steps by 10 elements where 8")], [(0, 128), (0, 128)]),
    "m_perm_layout": ([("out-of-bounds", 3, "index 9 of dim 1")], [(36, 4), (148, 4)]),
    "m_inplace_transpose": ([("overlapping-operands", 3, "the same bytes in another order")], [(0, 64), (0, 64)]),
    "m_linalg_shape": ([("out-of-bounds", 4, "needs 10 elements in dim 0 of %s, which has 8")],
                       [(0, 32), (0, 12), (0, 32), (0, 32)]),
}  # fmt: skip


def touched(dump):
    return list(pimviz.accesses(dump)[["byte_offset", "bytes"]].itertuples(index=False, name=None))


def rules(dump):
    assert pimviz.unchecked(dump).reason.tolist() == []
    return pimviz.check(dump).rule.tolist()


@pytest.mark.parametrize("name", RIGHT)
def test_small_faults(name):
    dump, (findings, accesses) = pimviz.read_ir(FAULTS / f"{name}.mlir"), RIGHT[name]
    assert rules(dump) == [rule for rule, _, _ in findings] and touched(dump) == accesses
    for found, (_, line, words) in zip(pimviz.check(dump).itertuples(), findings, strict=True):
        assert found.line == line and words in found.message


def test_alignment():
    buffers = pimviz.buffers(FAULTS / "m_align.mlir").set_index("name")
    assert buffers.address["%x"] % 64 == buffers.address["%y"] % 64 == 0
    assert pimviz.execute(FAULTS / "d_align_new.mlir", [])[0].tolist() == [1, 2]


def test_a_returned_buffer_lives_to_the_end_of_its_function():
    assert pimviz.buffers(FAULTS / "m_returned.mlir").query("origin == 'allocation'").address.nunique() == 3
    assert pimviz.peak_memory(FAULTS / "m_returned.mlir").live_bytes.tolist() == [4096]
    first = (FAULTS / "m_returned.mlir").read_text().replace("@main", "@first")
    later = function(
        "memref.copy %p, %q : memref<4xf32> to memref<4xf32>", "%p: memref<4xf32>, %q: memref<4xf32>", first
    )
    assert pimviz.buffers(later).last_step.tolist() == [2, 2, 2, 2, 3, 3]


def test_a_switch_gives_values_and_an_index_is_split():
    dump = function(
        """scf.for %i = %c0 to %c4 step %c1 {
          %at = scf.index_switch %i -> index
          case 2 { scf.yield %c7 : index }
          case 0 { scf.yield %c5 : index }
          default { scf.yield %i : index }
          %split:2 = affine.delinearize_index %at into (3, 3) : index, index
          %flat = affine.linearize_index [%split#1, %split#0] by (3, 10) : index
          %v = memref.load %m[%flat] : memref<30xi8>
        }""",
        "%m: memref<30xi8>",
    )
    assert [offset for offset, _ in touched(dump)] == [21, 10, 12, 1]


def test_masks_that_are_constants():
    store = "vector.maskedstore %m[%c6], %k, %v : memref<8xi8>, vector<4xi1>, vector<4xi8>"

    def masked(lanes):
        return function(
            f"%k = arith.constant dense<{lanes}> : vector<4xi1>\n{store}", "%m: memref<8xi8>, %v: vector<4xi8>"
        )

    assert (touched(dump := masked("[true, true, false, false]")), rules(dump)) == ([(6, 2)], [])
    assert (rules(masked("true")), rules(masked("false"))) == (["out-of-bounds"], [])
    assert pimviz.unchecked(masked("[true, false, true, false]")).op.tolist() == ["vector.maskedstore"]


def test_a_tiled_layout_pads_its_buffer():
    tiled = "memref<6x6xi8, affine_map<(d0, d1) -> (d0 floordiv 4, d1 floordiv 4, d0 mod 4, d1 mod 4)>>"
    dump = function(f"%v = memref.load %m[%c5, %c1] : {tiled}", f"%m: {tiled}")
    assert (touched(dump), pimviz.buffers(dump).bytes.tolist(), rules(dump)) == ([(32 + 4 + 1, 1)], [64], [])


OPEN = "memref<?xf32, strided<[?], offset: ?>>"
SIX = f"%s = memref.subview %m[%c2] [%c6] [%c1] : memref<8xf32> to {OPEN}\n"
SHAPES = {
    "an expansion": (f"%e = memref.expand_shape %s [[0, 1]] output_shape [%cN, 2] : {OPEN} into "
                     "memref<?x2xf32, strided<[?, ?], offset: ?>>", 3, "shape-mismatch"),
    "a cast's size": (f"%e = memref.cast %s : {OPEN} to memref<Nxf32, strided<[?], offset: ?>>", 6, "shape-mismatch"),
    "a cast's offset": (f"%e = memref.cast %s : {OPEN} to memref<?xf32, strided<[1], offset: N>>", 2, "shape-mismatch"),
    "a reshape": ("%e = memref.reshape %m(%shape) : (memref<8xf32>, memref<2xindex>) -> memref<2xNxf32>",
                  4, "shape-mismatch"),
    "a view of bytes": ("%e = memref.view %bytes[%cN][] : memref<8xi8> to memref<1xf32>", 4, "out-of-bounds"),
    "a subview that nothing uses": (f"%e = memref.subview %s[%c2] [%cN] [%c1] : {OPEN} to {OPEN}", 4, "out-of-bounds"),
    "a dimension": ("%e = memref.dim %m, %cN : memref<8xf32>", 0, "out-of-bounds"),
}  # fmt: skip


@pytest.mark.parametrize("case", SHAPES)
def test_what_a_view_needs(case):
    text, right, rule = SHAPES[case]
    arguments = "%m: memref<8xf32>, %shape: memref<2xindex>, %bytes: memref<8xi8>"
    assert [rules(function(SIX + text.replace("N", str(n)), arguments)) for n in (right, right + 1)] == [[], [rule]]


# The shapes are those of the ops' own definitions. In each, N is right, and one less is not.
LINALG = {
    "matmul": ("", "2x3 Nx4 2x4", 3),
    "matmul_transpose_b": ("", "2x3 4xN 2x4", 3),
    "batch_matvec": ("", "5x2x3 Nx3 5x2", 5),
    "mmt4d": ("", "2x3x4x5 6x3x7x5 2x6x4xN", 7),
    "add": ("", "2x3 2x3 2xN", 3),
    "transpose": ("permutation = [2, 0, 1]", "2x3x4 Nx2x3", 4),
    "broadcast": ("dimensions = [0]", "3 5xN", 3),
    "conv_2d_nhwc_hwcf": ("{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}",
                          "1xNx7x3 3x2x3x8 1x4x5x8", 11),
    "conv_2d_ngchw_gfchw": ("", "1x2x3x6xN 2x4x3x3x2 1x2x4x4x5", 6),
    "depthwise_conv_2d_nhwc_hwcm": ("", "1x5x5x3 2x2x3x7 1x4x4x3xN", 7),
    "pooling_nchw_max": ("{strides = dense<2> : tensor<2xi64>}", "1x3x8xN 2x2 1x3x4x4", 8),
}  # fmt: skip


@pytest.mark.parametrize("name", LINALG)
def test_what_a_linalg_op_needs(name):
    attributes, shapes, right = LINALG[name]

    def dump(n):
        *ins, out = types = [f"memref<{shape}xf32>" for shape in shapes.replace("N", str(n)).split()]
        operands = (
            f"ins({', '.join(f'%m{at}' for at in range(len(ins)))} : {', '.join(ins)}) outs(%m{len(ins)} : {out})"
        )
        text = f"{attributes} {operands}" if "{" in attributes else f"{operands} {attributes}"
        return function(f"linalg.{name} {text}", ", ".join(f"%m{at}: {each}" for at, each in enumerate(types)))

    assert rules(dump(right)) == [] and len(rules(dump(right - 1))) == 1


def test_each_letter_of_a_linalg_row_is_shared_by_two_operands():
    for row in table().values():
        if row.kind is Kind.STRUCTURED and "," in row.indexing:
            image, *others = row.indexing.split(",")
            letters = image + "".join(filter(str.isupper, image)).lower() + "".join(others)
            assert all(letters.count(letter) > 1 for letter in letters), row.name


def test_a_typed_view_that_runs_past_its_row():
    assert (
        typed_view("memref<4x4xf32> [0, 2] [1, 4] [1, 1]").overrun.text == "indices 2 to 5 of dim 1, which has size 4"
    )
    assert typed_view("memref<4x4xf32> [0, 2] [1, 2] [1, 1]").overrun is None


def test_the_operands_that_overlap():
    (site,) = unroll(FAULTS / "m_inplace_transpose.mlir").sites
    assert [(read.value.name, written.value.name) for read, written in overlapping(site, 0)] == [("%t", "%a")]
    assert overlapping(unroll(FAULTS / "m_align.mlir").sites[0], 0) == []


def test_layers():
    dump = function(
        """%a = memref.alloc() : memref<4xf32> loc("conv")
        %b = memref.alloc() : memref<4xf32>
        memref.copy %m, %a : memref<4xf32> to memref<4xf32> loc("load")
        memref.copy %a, %b : memref<4xf32> to memref<4xf32> loc("relu")""",
        "%m: memref<4xf32>",
    )
    assert pimviz.accesses(dump).layer.tolist() == ["load", "load", "relu", "relu"]
    assert pimviz.buffers(dump).set_index("name").layer.dropna().to_dict() == {"%a": "conv", "%b": "relu"}


@pytest.mark.parametrize(
    ("alias", "use", "cause"),
    [
        ("arith.select %p, %a, %b : memref<4xf32>", "memref.load %s[%c0] : memref<4xf32>", "which buffer %s is in"),
        ("bufferization.clone %a : memref<4xf32> to memref<4xf32>", "memref.load %s[%c0] : memref<4xf32>", "%s"),
        (
            "bufferization.to_tensor %a : memref<4xf32> to tensor<4xf32>",
            "tensor.extract %s[%c0] : tensor<4xf32>",
            "%a through bufferization.to_tensor",
        ),
    ],
)
def test_a_peak_that_may_be_too_low_says_so(alias, use, cause):
    body = "".join(f"%{name} = memref.alloc() : memref<4xf32>\n" for name in "ab")
    body += f"%s = {alias}\n%x = memref.load %b[%c0] : memref<4xf32>\n%y = {use}"
    with pytest.warns(pimviz.PimvizWarning, match=f"{cause}.*only a lower bound"):
        assert pimviz.peak_memory(dump := function(body, "%p: i1"))["unfollowed"].all()
    assert "at least" in memories_of(dump).ranked()[0].headline(None)


@pytest.mark.parametrize(("operands", "why"), [("%m, %c2", "which is negative"), ("%c2, %c0", "which divides by zero")])
def test_a_constant_that_gives_no_index_is_not_called_dynamic(operands, why):
    body = f"%m = arith.constant -1 : index\n%i = index.divu {operands}\n%x = memref.load %a[%i] : memref<4xf32>"
    (reason,) = pimviz.unchecked(function(body, "%a: memref<4xf32>"))["reason"]
    assert why in reason
