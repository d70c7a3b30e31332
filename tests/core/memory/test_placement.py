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
