import numpy as np
import pytest

import pimviz
from pimviz.core.memory import live_bytes, unroll
from pimviz.core.memory.placement import Placer


@pytest.mark.parametrize("count", [1, 7, 60, 1200])
def test_buffers_that_are_live_together_never_overlap(count):
    random = np.random.default_rng(count)
    sizes, first = random.integers(1, 100, count), random.integers(0, count, count)
    last = first + random.integers(0, 20, count)
    alignments = random.choice([1, 1, 4, 16], count)
    start = Placer().place(sizes, first, last, alignments)
    assert not (start % alignments).any()
    together = (first[:, None] <= last) & (first <= last[:, None])
    overlap = (start[:, None] < start + sizes) & (start < (start + sizes)[:, None])
    assert np.array_equal(together & overlap, np.eye(count, dtype=bool))
    peak = max(sizes[(first <= step) & (step <= last)].sum() for step in first)
    assert peak <= (start + sizes).max() <= 1.5 * peak


def test_live_bytes_and_highest_address_by_step():
    dump = pimviz.read_ir(pimviz.example("tiled_conv"))
    buffers = pimviz.buffers(dump).query("core == 4")
    live, highest = live_bytes(unroll(dump), 4)
    for step in range(len(live)):
        now = buffers[(buffers.first_step <= step) & (step <= buffers.last_step)]
        assert (live[step], highest[step]) == (now.bytes.sum(), (now.address + now.bytes).max())


BODY = """
memref.store %v, %a[%c0] : memref<8xf32>
%t = memref.alloc() : memref<2xf32>
memref.store %v, %t[%c0] : memref<2xf32>
memref.store %v, %b[%c0] : memref<4xf32>
"""
LOOPS = {
    "for": f"scf.for %i = %c0 to %n step %c1 {{{BODY}}}",
    "parallel": f"scf.forall (%i) in (%n) {{{BODY}}}",
    "while": f"scf.while : () -> () {{\nscf.condition(%go)\n}} do {{{BODY}scf.yield\n}}",
    "branches": f"scf.execute_region {{\ncf.br ^top\n^top:{BODY}cf.cond_br %go, ^top, ^end\n^end:\nscf.yield\n}}",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_a_buffer_from_outside_a_loop_that_is_not_static_is_live_throughout_it(loop, tmp_path):
    (tmp_path / "a.mlir").write_text(f"""func.func @f(%n: index, %go: i1, %v: f32) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
affine.for %round = 0 to 2 {{
%a = memref.alloc() : memref<8xf32>
%b = memref.alloc() : memref<4xf32>
{LOOPS[loop]}
}}
return
}}""")
    lives = pimviz.buffers(tmp_path / "a.mlir")[["first_step", "last_step"]].to_numpy().tolist()
    assert lives == [[0, 2], [3, 5], [0, 2], [3, 5], [1, 1], [4, 4]]
    assert pimviz.peak_memory(tmp_path / "a.mlir").live_bytes.tolist() == [32 + 16 + 8]
