import itertools

import numpy as np
import pytest

import pimviz
from pimviz import static
from tests.core.memory.dumps import alloc, cores, function, line_of


@pytest.fixture(scope="module")
def dump():
    return pimviz.read_ir(pimviz.example("strided_fault"))


def test_indices_agree_with_numpy():
    array = np.arange(24).reshape(2, 3, 4)
    assert static.row_major_strides(array.shape) == (12, 4, 1)
    for index, position in np.ndenumerate(array):
        assert (static.linearize(index, array.shape), static.delinearize(position, array.shape)) == (position, index)
    for a, b, c in itertools.product(range(3), range(4), range(5)):
        assert static.is_contiguous(array.shape, (a, b, c)) == (np.diff(array[:a, :b, :c].ravel()) == 1).all()
    assert not static.is_contiguous([8], [4], [2])
    with pytest.raises(pimviz.PimvizError, match="not in the shape"):
        static.delinearize(24, array.shape)


def test_values_resolve_given_the_counters(dump):
    line = line_of(dump, "pim.vvadd(%window")
    assert [static.index_value(dump, "%row", line, at) for at in ({"%i": 2}, {}, {"%i": 3})] == [8, None, None]
    assert static.address(dump, "%window", line, {"%i": 1}) == (line_of(dump, "%map = "), 544)
    assert static.address(dump, "%3", line) == (line_of(dump, "%biased = "), 0)
    with pytest.raises(pimviz.PimvizError, match="no value here is named '%nothing'"):
        static.address(dump, "%nothing", line)


def test_an_address_follows_buffers_that_swap():
    dump = cores(f"""{alloc("%a")}{alloc("%b")}
        %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %a, %y = %b) -> (memref<32xf32>, memref<32xf32>) {{
          scf.yield %y, %x : memref<32xf32>, memref<32xf32>
        }}""")
    a, b, line = line_of(dump, "%a = "), line_of(dump, "%b = "), line_of(dump, "scf.yield")
    assert [static.address(dump, "%x", line, {"%i": i}).buffer_line for i in range(3)] == [a, b, a]
    assert (static.address(dump, "%x", line), static.address(dump, "%r#0", line)) == (None, (b, 0))


def test_symbols_weights_and_channels(dump):
    weight, bias = line_of(dump, "%w_up = "), line_of(dump, "%head_bias = ")
    assert static.entry_function(dump) == "main_graph"
    assert static.entry_function(function("", before="func.func @helper() {\nreturn\n}")) == "main"
    assert static.global_behind(dump, weight) == line_of(dump, "constant @w_up")
    assert static.is_weight_only(dump, "%w_up", weight) and not static.is_weight_only(dump, "%head_bias", bias)
    ends = static.other_end(dump, line_of(dump, "targetCoreId = 1"))
    assert ends[["step", "other_core", "other_step"]].to_numpy().tolist() == [[5, 1, 0], [7, 1, 3], [9, 1, 6]]
    assert static.steps(dump).groupby("core").size().tolist() == [10, 10, 20, 11]


def test_a_weight_before_bufferization():
    dump = pimviz.read_ir(pimviz.example("strided_fault") / "dialects/spatial0.mlir")
    line = line_of(dump, "return")
    assert static.is_weight_only(dump, "%w_patch", line) and not static.is_weight_only(dump, "%window_bias", line)
