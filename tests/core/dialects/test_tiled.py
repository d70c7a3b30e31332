"""The dialects of other tiled chips, and the same freedoms in an ops file."""

from pathlib import Path

import pytest

import pimviz
from pimviz.core.dialects import register_ops_file, reset_ops
from pimviz.core.ir import parse_ir
from pimviz.core.isa import Chip
from pimviz.core.memory import live_bytes, unroll
from pimviz.core.memory.view_uses import view_uses
from tests.core.memory.dumps import function, line_of
from tests.shared import CORPUS, needs_corpus

SAMPLES = Path(__file__).parent / "samples"
DEVICE = """aie.device(npu1) {
  %far = aie.tile(1, 3)
  %near = aie.tile(0, 2)
  %in = aie.buffer(%near) {address = 1024 : i32} : memref<64xi32>
  %out = aie.buffer(%near) {address = ADDRESS : i32} : memref<8x8xi16>
  %free = aie.buffer(%near) : memref<4xi8>
  %idle = aie.buffer(%far) {address = 1024 : i32} : memref<16xi8>
  %dma = aie.mem(%near) {
    %0 = aie.dma_start(S2MM, 0, ^first, ^next)
  ^first:
    aie.dma_bd(%in : memref<64xi32>, 0, 32)
    aie.next_bd ^second
  ^second:
    aie.dma_bd(%in : memref<64xi32>) {offset = 32 : i32, len = LENGTH : i32}
    aie.next_bd ^first
  ^next:
    %1 = aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.dma_bd(%out : memref<8x8xi16>, 0, 64, [<size = 2, stride = 4>, <size = 8, stride = 8>, <size = 4, stride = 1>])
    aie.next_bd ^send
  ^end:
    aie.end
  }
  %core = aie.core(%near) {
    %c3 = arith.constant 3 : index
    %v = memref.load %in[%c3] : memref<64xi32>
    aie.end
  }
}"""


@pytest.fixture(autouse=True)
def built_in_table():
    yield
    reset_ops()


def device(address=1280, length=32):
    return DEVICE.replace("ADDRESS", str(address)).replace("LENGTH", str(length))


def rows(frame, *columns):
    return list(frame[list(columns)].itertuples(index=False, name=None))


def test_tiles_have_names_and_the_compiler_s_addresses():
    dump = parse_ir(device())
    assert rows(pimviz.buffers(dump), "core", "core_name", "address", "placed_by") == [
        (0, "(0, 2)", 1024, "compiler"),
        (0, "(0, 2)", 1280, "compiler"),
        (0, "(0, 2)", 1408, "pimviz"),
        (1, "(1, 3)", 1024, "compiler"),
    ]
    assert rows(pimviz.peak_memory(dump), "live_bytes", "placed_bytes") == [(388, 1412), (16, 1040)]
    assert [each.tolist() for each in live_bytes(unroll(dump), 1)] == [[16], [1040]]
    assert pimviz.check(dump).empty and pimviz.unchecked(dump).empty
    assert dump.ops.query("name == 'memref.load'").core.tolist() == [0]


def test_a_descriptor_is_a_view():
    dump = parse_ir(device())
    accesses = [("write", 0, 128), ("write", 128, 128), ("read", 0, 128), ("read", 12, 4)]
    assert rows(pimviz.accesses(dump), "role", "byte_offset", "bytes") == accesses
    (use,) = [use for use in view_uses(unroll(dump)) if use.line == line_of(dump, "size = 2")]
    assert use.view.layout()[:2] == ((2, 8, 4), (4, 8, 1))
    assert rows(pimviz.check(parse_ir(device(length=33))), "rule", "line") == [("out-of-bounds", 14)]


def test_buffers_on_top_of_each_other():
    (found,) = pimviz.check(parse_ir(device(address=1279))).itertuples()
    assert (found.rule, found.severity, found.line) == ("overlapping-buffers", "error", 5)
    assert "1,279 to 1,406 on top of %in (line 4) at bytes 1,024 to 1,279, on core (0, 2)" in found.message
    assert [len(pimviz.check(parse_ir(device(address)))) for address in (896, 897)] == [0, 1]


def test_an_address_of_another_name_is_not_placed_in_silence():
    unchecked = pimviz.unchecked(parse_ir(device().replace("{address = 1280", "{addr = 1280")))
    assert unchecked.line.tolist() == [5] and '{"address": "addr"}' in unchecked.reason[0]
    assert pimviz.unchecked(parse_ir(device().replace("{address = 1280", "{mem_bank = 1"))).empty


def test_an_address_beyond_the_memory():
    chip = Chip.from_dict({"chip_config": {"core_config": {"local_memory_config": {"memory_size": 1400}}}})
    assert rows(pimviz.check(parse_ir(device()), chip), "rule", "line") == [("memory-overflow", 5)]


def test_two_devices_do_not_share_tiles():
    dump = parse_ir(f"module {{\n{device()}\n{device()}\n}}")
    assert pimviz.check(dump).empty and pimviz.peak_memory(dump).core_name.nunique() == 4


HERD = """air.launch (%l) in (%n=%c2) args(%a=%m) : memref<8x8xi8> {
  air.segment @seg args(%row=%l, %b=%a) : index, memref<8x8xi8> {
    %two = arith.constant 2 : index
    %done = air.herd @h async tile (%x, %y) in (%sx=%two, %sy=%two) args(%r=%row, %c=%b) : index, memref<8x8xi8> PLACE {
      %one = arith.constant 1 : index
      %eight = arith.constant 8 : index
      %top = affine.apply affine_map<()[s0, s1] -> (s0 * 4 + s1 * 2)>()[%r, %x]
      %made, %l1 = air.execute -> (memref<2x4xi8, 2>) {
        %new = memref.alloc() : memref<2x4xi8, 2>
        air.execute_terminator %new : memref<2x4xi8, 2>
      }
      %left = affine.apply affine_map<()[s0] -> (s0 * 4)>()[%y]
      %in = air.dma_memcpy_nd async [%made] (%l1[] [] [], %c[%top, %left] [2, WIDTH] [%eight, %one])
        : (memref<2x4xi8, 2>, memref<8x8xi8>)
      %out = air.channel.put async [%in] @to[%x, %y] (%l1[] [] []) : (memref<2x4xi8, 2>)
    }
  }
}"""


def herd(width=4, place=""):
    return function(HERD.replace("WIDTH", str(width)).replace("PLACE", place), "%m: memref<8x8xi8>")


def test_each_point_of_a_herd_is_a_core():
    dump = herd()
    assert pimviz.check(dump).empty and pimviz.unchecked(dump).empty
    reads = pimviz.accesses(dump).query("value == '%c'")
    assert rows(reads, "core_name", "byte_offset")[2:6] == [
        ("seg/h (0, 1)", 4),
        ("seg/h (0, 1)", 36),
        ("seg/h (1, 0)", 16),
        ("seg/h (1, 0)", 48),
    ]
    assert rows(pimviz.peak_memory(dump, by_space=True), "space", "live_bytes") == [("2", 8)] * 4
    placed = pimviz.peak_memory(herd(place="attributes {x_loc = 3 : i64, y_loc = 2 : i64}"))
    assert placed.core_name.tolist() == ["(3, 2)", "(3, 3)", "(4, 2)", "(4, 3)"]
    assert set(pimviz.check(herd(width=5)).rule) == {"out-of-bounds", "shape-mismatch"}


def test_each_tasklet_is_a_core():
    body = """%w = upmem.pwram_alloc : memref<4xi32>
      upmem.memcpy mram_to_wram %w, %c4, %c0 : memref<4xi32>, index, index
      %v = memref.load %w[%t] : memref<4xi32>"""
    launch = "upmem.launch %h ranks(%r upto %c1) dpus(%d upto %c2) tasklets(%t upto %cN) on !upmem.hierarchy<1x2xN>"
    text = f"%h = upmem.alloc_dpus : !upmem.hierarchy<1x2xN>\n{launch} {{\n{body}\n}}"
    dump = function(text.replace("N", "4"))
    assert rows(pimviz.buffers(dump), "core_name", "space", "bytes")[-2:] == [
        (f"(0, 1, {t})", "wram", 16) for t in (2, 3)
    ]
    assert pimviz.unchecked(dump).op.tolist() == ["upmem.memcpy"] and "error" not in set(pimviz.check(dump).severity)
    assert rows(pimviz.check(function(text.replace("N", "5"))), "rule", "count")[0] == ("out-of-bounds", 2)
    constants = "%c0 = arith.constant 0 : index\n%c4 = arith.constant 4 : index\n%t = upmem.tasklet_id : index"
    kernel = f"upmem.module @m {{\nupmem.func @main() attributes {{num_tasklets = 3}} {{\n{constants}\n{body}\n}}\n}}"
    assert pimviz.accesses(parse_ir(kernel)).query("role == 'read'").byte_offset.tolist() == [0, 4, 8]


def test_an_ops_file_of_version_2():
    register_ops_file(SAMPLES / "ops_v2.json")
    text = """%t = npu.tile {x = 4, y = 1} : index
      %a = npu.sram %t {at = 64} : memref<8xf32>
      %b = npu.sram %t {at = 80} : memref<8xf32>
      npu.core %t {
        npu.fetch %a, %m {bytes = 32}
        pim.vrelu(%a, SECOND)
        npu.fetch %b, %m {bytes = 32}
      }"""
    dump = function(text.replace("SECOND", "%a"), "%m: memref<8xf32>")
    assert rows(pimviz.buffers(dump)[1:], "core_name", "space", "address") == [
        ("(4, 1)", "sram", at) for at in (64, 80)
    ]
    assert pimviz.unchecked(dump).empty and "error" not in set(pimviz.check(dump).severity)  # Their lives do not meet.
    assert "overlapping-buffers" in set(pimviz.check(function(text.replace("SECOND", "%b"), "%m: memref<8xf32>")).rule)


def test_an_ops_file_of_version_1():
    register_ops_file(SAMPLES / "ops_v1.json")
    dump = function(
        "npu.core {id = 7} {\n%a = memref.alloc() : memref<2xf32>\nnpu.blend %a, %a, %a\nnpu.shift %a, %a\n}"
    )
    assert rows(pimviz.accesses(dump), "core", "role", "position") == [
        *[(7, "read", at) for at in (0, 1, 2)],
        *[(7, "write", 2), (7, "read", 1), (7, "write", 0)],
    ]


def test_a_later_version_is_refused(tmp_path):
    (tmp_path / "ops.json").write_text('{"version": 3, "ops": {}}')
    with pytest.raises(pimviz.PimvizError, match="version '3'"):
        register_ops_file(tmp_path / "ops.json")


@needs_corpus
def test_real_dumps():
    tile = pimviz.buffers(CORPUS / "mlir/amd-aie/matmul.aiecc.mlir").query("core_name == '(0, 2)'")
    assert (tile.bytes.sum(), tile.address.tolist()) == (32768, [1024, 9216, 17408])
    peaks = pimviz.peak_memory(CORPUS / "mlir/air/aie.mlir")
    assert rows(peaks, "core_name", "live_bytes") == [
        (name, 128) for name in ("(7, 2)", "(7, 3)", "(8, 2)", "(8, 3)", "(34, 2)")
    ]
    with pytest.warns(pimviz.PimvizWarning, match="limit"):
        wram = pimviz.buffers(CORPUS / "mlir/cinnamon/va.mlir").query("space == 'wram'")
    assert set(wram.bytes) == {256} and wram.groupby("core").size().tolist() == [2] * (2 * 64 * 16)
    for name in ("amd-aie/matmul.aiecc", "air/aie", "air/attention"):
        assert pimviz.check(CORPUS / f"mlir/{name}.mlir").empty and pimviz.unchecked(CORPUS / f"mlir/{name}.mlir").empty
