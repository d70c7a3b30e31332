import pimviz
from pimviz.core.ir import parse_ir


def test_a_transfer_without_its_innermost_stride_takes_it_as_one():
    dump = parse_ir("""func.func @main(%in: memref<64xi32>) {
  "aiex.npu.dma_memcpy_nd"(%in) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>,
    static_offsets = array<i64: 0, 0, 1, 2>, static_sizes = array<i64: 1, 1, 2, 4>,
    static_strides = array<i64: 0, 0, 16>}> : (memref<64xi32>) -> ()
  return
}""")
    found = pimviz.accesses(dump)[["byte_offset", "bytes", "contiguous"]].drop_duplicates()
    assert found.to_numpy().tolist() == [[4 * (16 + 2), 4 * 2 * 4, False]]
