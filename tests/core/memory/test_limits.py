"""Short dumps that ask for vast work are summarised or refused, and say so."""

import pytest

import pimviz
from pimviz.core.dialects import reset_ops
from pimviz.core.memory import unroll
from tests.core.memory.dumps import alloc, cores, function, line_of, stored

OPEN = "memref<?xf32, strided<[1]>>"


def loop(trips, body):
    return f"%n = arith.constant {trips} : index\nscf.for %i = %c0 to %n step %c1 {{\n{body}\n}}\n"


def gaps(dump):
    return [gap.kind for gap in unroll(dump).gaps]


@pytest.mark.parametrize(
    ("trips", "body"),
    [
        (200_000, "".join(alloc(f"%b{n}") for n in range(31))),
        (100_000, f"%v = memref.subview %a[0] [%i] [1] : {OPEN} to {OPEN}\npim.vrelu(%v, %v)"),
        (5_000_000, f"%b = memref.alloc({', '.join(['%i'] * 64)}) : memref<{'?x' * 64}f32>"),
    ],
    ids=["buffers", "layouts", "rank"],
)
def test_a_nest_of_few_steps_and_much_else_is_summarised(trips, body):
    assert gaps(cores(alloc("%a", 100_000) + loop(trips, body))) == ["summarised"]


def test_too_many_cores_are_refused():
    pimviz.register_op("my.core", like="pim.core", operands=["core"])
    try:
        dump = function(loop(65_537, "my.core(%i) {\npim.halt\n}"))
        with pytest.raises(pimviz.PimvizError, match="65,536 cores") as caught:
            pimviz.peak_memory(dump)
    finally:
        reset_ops()
    assert caught.value.line == line_of(dump, "my.core")


def test_counters_of_parallel_loops_count_as_nesting():
    def listed(text):
        return ", ".join(text.format(n) for n in range(30))

    heads = [f"affine.parallel ({listed(f'%p{k}_{{}}')}) = ({listed('0')}) to ({listed('1')}) {{\n" for k in range(40)]
    dump = cores(alloc("%a") + "".join(heads) + stored("%a") + "}\n" * 40)
    assert (gaps(dump), len(pimviz.accesses(dump))) == (["malformed"] * 37, 2)


def test_a_splat_is_not_listed():
    dump = cores(alloc("%a") + "pim.transpose(%a, %a) {permutation = dense<1> : tensor<10000000000xi32>}")
    assert "10,000,000,000 numbers" in pimviz.check(dump).message[0]


def test_strides_do_not_grow_past_64_bits():
    views = [f"%v{n + 1} = memref.subview %v{n}[0] [2] [{10**12}] : {OPEN} to {OPEN}\n" for n in range(2)]
    dump = cores(alloc("%v0") + "".join(views))
    assert [gap.op.line for gap in unroll(dump).gaps] == [line_of(dump, "%v2 =")]


def test_vast_buffers_bring_no_false_finding():
    fill = "".join(f"{alloc(f'%a{n}', 2**59)}pim.memcp_hd(%a{n}, %in) {{size = 128}}\n" for n in range(9))
    assert pimviz.check(cores(fill + "".join(stored(f"%a{n}") for n in range(9)))).empty


def test_a_view_that_64_bits_cannot_span_is_not_said_to_leave_its_buffer():
    vast = f"memref<2xf32, strided<[{-(2**62)}]>>"
    assert pimviz.check(function(f"linalg.fill ins(%x : f32) outs(%m : {vast})", f"%x: f32, %m: {vast}")).empty


def test_a_dimension_is_collapsed_only_once():
    dump = function(alloc("%a") + "%b = memref.collapse_shape %a [[0, 0]] : memref<32xf32> into memref<1024xf32>")
    assert "each dimension once" in pimviz.check(dump).message[0]
