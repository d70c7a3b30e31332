"""Chains of view ops, against numpy doing the same to an array of byte addresses."""

import random

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import as_strided

import pimviz
from pimviz.core.memory import Layout, unroll
from tests.core.memory.dumps import function, line_of

ARENA = 4096  # elements


def listed(items):
    return f"[{', '.join(map(str, items))}]"


def type_of(array):
    """The type says nothing of strides or offset, so only the operands can give them."""
    return f"memref<{''.join(f'{n}x' for n in array.shape)}f32, strided<{listed('?' * array.ndim)}, offset: ?>>"


class Chain:
    """Each method takes a view's array, and gives the op's text (with {} for its source) and the result's array."""

    def __init__(self, seed):
        self.random, self.lines = random.Random(seed), []
        self.base = self.random.choice([0, 8, 64]) + 4 * np.arange(ARENA)

    def maybe_dynamic(self, numbers):
        names = []
        for number in numbers:
            names.append(f"%n{len(self.lines)}" if self.random.random() < 0.3 else number)
            self.lines.append(f"%n{len(self.lines)} = arith.constant {number} : index")
        return listed(names)

    def subview(self, array):
        windows = []
        for extent in array.shape:
            start, step = self.random.randrange(extent), self.random.choice([1, 1, 1, 2, 3, -1])
            windows.append((start, self.random.randint(1, len(range(extent)[start::step])), step))
        result = array[(*[slice(start, None, step) for start, _, step in windows], ...)]
        result = result[(*[slice(size) for _, size, _ in windows], ...)]
        result = result.squeeze(tuple(d for d, n in enumerate(result.shape) if n == 1 and self.random.random() < 0.5))
        offsets, sizes, steps = ([window[n] for window in windows] for n in range(3))
        return f"memref.subview {{}}{self.maybe_dynamic(offsets)} {listed(sizes)} {self.maybe_dynamic(steps)}", result

    def transpose(self, array):
        order = self.random.sample(range(array.ndim), array.ndim)
        before, after = (", ".join(f"d{n}" for n in each) for each in (range(array.ndim), order))
        return f"memref.transpose {{}} ({before}) -> ({after})", array.transpose(order)

    def expand(self, array):
        if not 0 < array.ndim < 6:
            return self.cast(array)
        dim = self.random.randrange(array.ndim)
        factor = self.random.choice([n for n in range(1, array.shape[dim] + 1) if array.shape[dim] % n == 0])
        shape = [*array.shape[:dim], factor, array.shape[dim] // factor, *array.shape[dim + 1 :]]
        groups = [[n, n + 1] if n == dim else [n + (n > dim)] for n in range(array.ndim)]
        return f"memref.expand_shape {{}} {groups} output_shape {shape}", array.reshape(shape)

    def collapse(self, array):
        if array.ndim < 2:
            return self.cast(array)
        dim = self.random.randrange(array.ndim - 1)
        result = array.reshape(*array.shape[:dim], -1, *array.shape[dim + 2 :])
        if not np.shares_memory(result, array):  # numpy had to copy, so MLIR would refuse
            return self.cast(array)
        groups = [[n, n + 1] if n == dim else [n + (n > dim)] for n in range(result.ndim)]
        return f"memref.collapse_shape {{}} {groups}", result

    def reinterpret(self, array):
        rank, offset = self.random.randint(1, 5), self.random.randrange(50)
        shape, strides = ([self.random.randint(low, 6) for _ in range(rank)] for low in (1, 0))
        text = f"offset: {self.maybe_dynamic([offset])}, sizes: {shape}, strides: {self.maybe_dynamic(strides)}"
        return f"memref.reinterpret_cast {{}} to {text}", as_strided(self.base[offset:], shape, np.multiply(strides, 8))

    def cast(self, array):
        return f"memref.{self.random.choice(['cast', 'memory_space_cast'])} {{}}", array

    def build(self):
        shape = [self.random.randint(1, 5) for _ in range(self.random.randint(0, 5))]
        arrays = [self.base[: int(np.prod(shape))].reshape(shape)]
        self.lines += [
            f"%arena = memref.alloc() : memref<{4 * ARENA + 64}xi8>",
            f"%shift = arith.constant {self.base[0]} : index",
            f"%v0 = memref.view %arena[%shift][] : memref<{4 * ARENA + 64}xi8> to {type_of(arrays[0])}",
        ]
        for n in range(1, 7):
            makers = [self.subview, self.subview, self.transpose, self.expand, self.collapse, self.reinterpret]
            text, result = self.random.choice(makers)(arrays[-1])
            word = "into" if "_shape" in text else "to"
            self.lines.append(f"%v{n} = {text.format(f'%v{n - 1}')} : {type_of(arrays[-1])} {word} {type_of(result)}")
            arrays.append(result)
        return function("\n".join(self.lines)), arrays


@pytest.mark.parametrize("batch", range(4))
def test_every_element_is_where_numpy_puts_it(batch):
    for seed in range(40 * batch, 40 * batch + 40):
        dump, arrays = Chain(seed).build()
        views = pimviz.views(dump)
        assert views.attrs["gaps"] == {}, seed
        for row, array in zip(views[1:].to_dict("records"), arrays, strict=True):
            assert row["shape"] == array.shape
            addresses = row["offset"] + sum(n * s for n, s in zip(np.indices(array.shape), row["strides"], strict=True))
            assert np.array_equal(4 * addresses, array), (seed, row)
            runs = 1 + np.count_nonzero(np.diff(array.ravel()) != 4)
            assert (row["runs"], row["contiguous"], row["buffer_line"]) == (runs, runs == 1, views.line[0])
            layout = Layout(row["shape"], row["strides"], None)
            assert np.array_equal(4 * (layout.offsets() + row["offset"]), array)
            assert [4 * (row["offset"] + end) for end in layout.reach()] == [array.min(), array.max() + 4]


def view(dump, name):
    return pimviz.views(dump).set_index("name").loc[name]


def test_a_lower_rank_goes_by_the_strides_of_the_result():
    text = "%{} = memref.subview %m[2, 2, 2] [1, 1, 4] [1, 1, 1] : memref<4x6x8xf32> to memref<1x4xf32, {}>\n"
    body = text.format("a", "strided<[48, 1], offset: 114>") + text.format("b", "strided<[8, 1], offset: 114>")
    dump = function(body, "%m: memref<4x6x8xf32>")
    assert [view(dump, name)["strides"] for name in ("%a", "%b")] == [(48, 1), (8, 1)]


def test_metadata_and_dimensions_are_static_values():
    dump = function(
        """%m = memref.alloc(%c6) : memref<?x8xf32>
        %s = memref.subview %m[1, 2] [2, 3] [2, 1] : memref<?x8xf32> to memref<2x3xf32, strided<[16, 1], offset: 10>>
        %base, %o, %n:2, %t:2 = memref.extract_strided_metadata %s : memref<2x3xf32, strided<[16, 1], offset: 10>>
            -> memref<f32>, index, index, index, index, index
        %rows = memref.dim %m, %c0 : memref<?x8xf32>
        %r = memref.reinterpret_cast %base to offset: [%o], sizes: [%n#1, %rows], strides: [%t#0, 1]
            : memref<f32> to memref<?x?xf32, strided<[?, 1], offset: ?>>
        %flat = memref.reshape %m(%shape) : (memref<?x8xf32>, memref<1xindex>) -> memref<48xf32>""",
        "%shape: memref<1xindex>",
    )
    assert view(dump, "%r")[["shape", "strides", "offset"]].tolist() == [(3, 6), (16, 1), 10]
    assert view(dump, "%flat")[["shape", "buffer_line"]].tolist() == [(48,), line_of(dump, "alloc")]


def test_what_is_not_static_is_missing():
    dump = function(
        """%row = memref.subview %m[%k, 0] [1, 8] [1, 1] : memref<?x8xf32> to memref<8xf32, strided<[1], offset: ?>>
        %odd = memref.view %bytes[%c2][] : memref<64xi8> to memref<4xf32>
        %made = my.op %m : memref<?x8xf32> -> memref<2x2xf32, strided<[4, 1]>>
        %ptr = memref.subview %p[3] [2] [1] : memref<8x!tt.ptr<f32>>
            to memref<2x!tt.ptr<f32>, strided<[1], offset: 3>>""",
        "%m: memref<?x8xf32>, %k: index, %bytes: memref<64xi8>, %any: memref<*xf32>, %p: memref<8x!tt.ptr<f32>>, "
        "%tiled: memref<8xf32, affine_map<(d0) -> (d0 floordiv 4, d0 mod 4)>>",
    )
    assert view(dump, "%m")[["shape", "contiguous"]].tolist() == [(None, 8), True]
    assert pd.isna(view(dump, "%row")["offset"]) and view(dump, "%row")["runs"] == 1
    assert pd.isna(view(dump, "%odd")["offset"]) and view(dump, "%odd")["byte_offset"] == 2
    assert pd.isna(view(dump, "%made")["buffer_line"]) and view(dump, "%made")["runs"] == 2
    assert view(dump, "%ptr")["offset"] == 3 and pd.isna(view(dump, "%ptr")["bytes"])
    assert view(dump, "%any")["shape"] is None
    assert view(dump, "%tiled")["strides"] == (None,) and pd.isna(view(dump, "%tiled")["contiguous"])


def test_a_moving_view_keeps_its_chain_and_its_counters():
    unrolled = unroll(pimviz.example("strided_fault"))
    (window,) = [view for value, view in unrolled.views.items() if value.name == "%window"]
    assert [each.value.name for each in window.chain()] == ["%map", "%window"]
    assert (window.offset.tolist(), window.scope.describe(1)) == ([8, 136, 264], "%i = 1")
