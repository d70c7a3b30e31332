import json
import pickle

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError, PimvizWarning, execute, first_divergence, lower, trace_output
from pimviz.core.dialects import reset_ops
from pimviz.core.ir import all_ops, parse_ir
from tests.dumps import correct_case, faulty_case
from tests.dumps.small import FIRST_LINE, one_core, weight
from tests.shared import CORPUS, needs_corpus

WORKSPACES = CORPUS / "workspaces"
EXPECTED = json.loads((WORKSPACES / "expected.json").read_text()) if WORKSPACES.is_dir() else []

ODD = "1x4xf32, strided<[8, 2], offset: 1>"
TAKE_ODD = f"%odd = memref.subview %a[0, 1] [1, 4] [1, 2] : <1x8xf32> to <{ODD}>"
EIGHT = np.arange(8, dtype=np.float32).reshape(1, 8)


@pytest.fixture
def own_ops():
    yield pimviz.register_op
    reset_ops()


def relu_of_odd():
    return one_core(["1x8xf32"], "1x4xf32", f"{TAKE_ODD}\npim.vrelu(%odd, %r)")


@needs_corpus
@pytest.mark.parametrize("expected", [e for e in EXPECTED if "input_seed" in e], ids=lambda e: e["name"])
def test_the_corpus(expected):
    dump = pimviz.read_ir(WORKSPACES / expected["name"] / "dialects/pim1_buff.mlir")
    rng = np.random.default_rng(expected["input_seed"])
    inputs = [rng.standard_normal(shape, dtype=np.float32) for shape in expected["input_shapes"]]
    for (output,) in (execute(dump, inputs), execute(lower(dump), seed=expected["input_seed"])):
        assert list(output.shape) == expected["output_shape"]
        assert np.abs(output).sum(dtype=float) == pytest.approx(expected["output_abs_sum"], rel=1e-6)
        samples = expected["output_samples"]
        assert output.flat[[int(at) for at in samples]] == pytest.approx(list(samples.values()), abs=1e-5)
    if expected["name"] != "conv_large":
        found = first_divergence(dump, inputs)
        assert (found and found.line) == expected["first_divergence_line"]


def test_as_written_and_as_the_chip_does_it():
    assert execute(relu_of_odd(), [EIGHT])[0].tolist() == [[1, 3, 5, 7]]
    assert execute(relu_of_odd(), [EIGHT], flat=True)[0].tolist() == [[1, 2, 3, 4]]


def test_the_first_divergence_by_hand():
    found = first_divergence(relu_of_odd(), [EIGHT])
    assert (found.line, found.core, found.index, found.expected, found.actual) == (FIRST_LINE + 1, 0, (0, 1), 3, 2)
    assert (found.op, found.operand, found.wrong, found.assumptions) == ("pim.vrelu", "%odd", 3, ())
    assert "3 of 4 elements" in repr(found)


def test_a_strided_operand_that_changes_no_value_is_no_divergence():
    assert first_divergence(relu_of_odd(), [-EIGHT]) is None


def test_a_chip_that_writes_beside_the_view_diverges_though_the_view_is_right():
    body = f"{TAKE_ODD}\npim.vrelu(%b, %odd)\npim.vrelu(%a, %r)"
    inputs = [np.array([[9, 0, 9, 0, 9, 0, 9, 0]]), np.zeros((1, 4))]
    found = first_divergence(one_core(["1x8xf32", "1x4xf32"], "1x8xf32", body), inputs)
    assert (found.line, found.value, found.index, found.expected, found.actual) == (FIRST_LINE + 1, "%a", (0, 2), 9, 0)


def test_a_divergence_is_found_though_a_later_fault_stops_the_run():
    dump = one_core(
        ["1x8xf32"], "1x4xf32", f"{TAKE_ODD}\npim.vrelu(%odd, %r)\npim.send(%r) {{size = 16, targetCoreId = 3}}"
    )
    assert first_divergence(dump).line == FIRST_LINE + 1
    with pytest.raises(PimvizError, match="core 3 has no receive") as error:
        execute(dump)
    assert error.value.line == FIRST_LINE + 2


def test_a_flat_run_that_leaves_its_buffer_reads_nan():
    backwards = "4xf32, strided<[-1], offset: 3>"
    body = f"""%v = memref.reinterpret_cast %a to offset: [3], sizes: [4], strides: [-1] : <4xf32> to <{backwards}>
        pim.vrelu(%v, %r)"""
    dump = one_core(["4xf32"], "4xf32", body)
    assert execute(dump, [[1, 2, 3, 4]])[0].tolist() == execute(lower(dump), [[1, 2, 3, 4]])[0].tolist() == [4, 3, 2, 1]
    assert np.isnan(first_divergence(dump).actual)


def test_seeded_inputs_repeat_and_are_declared():
    dump = relu_of_odd()
    assert np.array_equal(execute(dump)[0], execute(dump)[0])
    assert not np.array_equal(execute(dump)[0], execute(dump, seed=1)[0])
    assert first_divergence(dump, seed=1).assumptions == ("The inputs are random, from seed 1.",)


def test_elided_constants_get_stand_ins_and_say_so():
    elided = weight("4x2xf32", "dense_resource<__elided__>")
    dump = one_core(["1x8xf32"], "1x2xf32", f"{TAKE_ODD}\npim.vmm(%odd, %r) {{weightIndex = 0}}", **elided)
    with pytest.warns(PimvizWarning, match=r"1 constant \(@w\), so seeded stand-ins") as warned:
        outputs = [execute(source, [EIGHT])[0] for source in (dump, dump, lower(dump))]
        assert "stand-ins" in repr(first_divergence(dump, [EIGHT]))
    assert len(warned) == 4 and outputs[0].all()
    np.testing.assert_allclose(outputs, [outputs[0]] * 3, rtol=1e-5)


def test_unwritten_bytes_are_nan_with_a_warning():
    dump = one_core(["2xf32"], "2xf32", "%t = memref.alloc() : <2xf32>\npim.vvadd(%a, %t, %r)")
    with pytest.warns(PimvizWarning, match="2 NaNs"):
        assert np.isnan(execute(dump)[0]).all()
    found = trace_output(dump, np.zeros(2))
    assert found.line == FIRST_LINE and "%t[0]" in found.verdict


@pytest.mark.parametrize("element", ["f16", "bf16", "f64", "i8", "i32", "i64"])
def test_element_types(element):
    dump = one_core([f"3x{element}"] * 2, f"3x{element}", "pim.vvmul(%a, %b, %r)")
    for source in (dump, lower(dump)):
        assert execute(source, [[1, -2, 3], [4, 5, 6]])[0].tolist() == [4, -10, 18]


def test_bf16_rounds_to_the_nearest_even():
    dump = one_core(["3xbf16"] * 2, "3xbf16", "pim.vvadd(%a, %b, %r)")
    assert execute(dump, [[256] * 3, [1, 3, 1.5]])[0].tolist() == [256, 260, 258]


def test_a_product_of_bytes_sums_in_its_output_type():
    dump = one_core(["200xi8"], "1xi32", "pim.vmm(%a, %r) {weightIndex = 0}", **weight("200x1xi8", "dense<100>"))
    for source in (dump, lower(dump)):
        assert execute(source, [np.full(200, 100)])[0].tolist() == [2_000_000]


def test_an_input_may_be_a_file_and_is_not_changed(tmp_path):
    dump, given = one_core(["1x8xf32"], "1x8xf32", "pim.vvsub(%a, %a, %in0)\npim.vrelu(%a, %r)"), EIGHT.copy()
    np.save(tmp_path / "in.npy", given)
    for inputs in (given, [given.ravel()], tmp_path / "in.npy", [str(tmp_path / "in.npy")]):
        assert execute(dump, inputs)[0].tolist() == given.tolist() == EIGHT.tolist()


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ([], "a list of 1 input, not of 0"),
        ([np.zeros((2, 3))], r"has the shape \(2, 3\), but %in0 has \(3, 2\)"),
        ([np.full((3, 2), 0.5)], "cannot hold"),
        ([np.full((3, 2), 300)], "cannot hold"),
        ([[[1, 2], [3]]], "is not an array"),
        ([None], "real numbers"),
        (["absent.npy"], "cannot be read"),
    ],
)
def test_wrong_inputs(inputs, cause):
    with pytest.raises(PimvizError, match=cause):
        execute(one_core(["3x2xi8"], "3x2xi8", "pim.vrelu(%a, %r)"), inputs)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pim.mystery(%a, %r)", "pim.mystery"),
        ("linalg.add ins(%a, %a : <4xf32>, <4xf32>) outs(%r : <4xf32>)", "no meaning on values"),
        ("%n = arith.constant 1 : index pim.memcp(%r, %n) {size = 4}", "memref"),
        (f"%v = memref.subview %a[0] [4] [{2**59}] : <4xf32> to <4xf32, strided<[?]>> pim.vrelu(%v, %r)", "bounds"),
        ("pim.vavg(%a, %r)", "gives 1 elements, but its destination has 4"),
        ("pim.concat(%a, %r) {axis = 3}", "AxisError"),
        ("pim.vmm(%a, %r) {weightIndex = 0}", "weight"),
        ("pim.memcp(%r, %a) {size = 16, sourceOffset = -4, targetOffset = 0}", "bounds|negative"),
    ],
)
def test_an_op_that_cannot_run_is_an_error_at_its_line(body, cause):
    with pytest.raises(PimvizError, match=cause) as error:
        execute(one_core(["4xf32"], "4xf32", body))
    assert error.value.line == FIRST_LINE


def test_what_is_too_large_is_refused_before_it_is_made():
    body = "%t = memref.alloc() : <9000000000xf32>\npim.memcp(%t, %a) {size = 16, sourceOffset = 0, targetOffset = 0}"
    with pytest.raises(PimvizError, match="over the limit of 512 MiB"):
        execute(one_core(["4xf32"], "4xf32", body))
    with pytest.raises(PimvizError, match="over the limit of 512 MiB"):
        execute(one_core(["200000000xf32"], "4xf32", "pim.vavg(%a, %r)"))


def test_a_dump_on_tensors_is_refused():
    with pytest.raises(PimvizError, match="bufferized"):
        execute(parse_ir("func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> { return %a : tensor<2xf32> }"))


def test_a_program_from_a_file_has_no_weights(tmp_path):
    lower(relu_of_odd()).save(tmp_path / "program.json")
    for source in (tmp_path / "program.json", pimviz.read_program(tmp_path / "program.json"), pimviz.example("hang")):
        with pytest.raises(PimvizError, match="holds no weights"):
            execute(source, [EIGHT])


def test_the_host_copies_before_and_after_a_core_in_the_order_of_the_text():
    text = """func.func @f(%in: T) -> T {
      %before = memref.alloc() : T
      %after = memref.alloc() : T
      %out = memref.alloc() : T
      memref.copy %in, %before : T to T
      pim.core() {coreId = 0} {
        pim.vvadd(%before, %before, %after)
      }
      memref.copy %after, %out : T to T
      return %out : T
    }"""
    assert execute(parse_ir(text.replace("T", "memref<2xf32>")), [[1, 2]])[0].tolist() == [2, 4]


def test_an_op_of_the_users_with_its_own_order_and_meaning(own_ops):
    dump = one_core(["2xf32"] * 2, "2xf32", "my.minus(%r, %b, %a)\nmy.axpy(%r, %a)")
    own_ops("my.minus", like="pim.vvsub", operands=["dest", "b", "a"])
    own_ops("my.axpy", operands=["dest", "x"], roles={"dest": "update"}, compute=lambda dest, x: dest + 10 * x)
    assert execute(dump, [[5, 7], [1, 2]])[0].tolist() == [54, 75]
    with pytest.raises(PimvizError, match=r"my\.axpy has no instruction"):
        lower(dump)
    own_ops("my.axpy", compute=np.add, instruction="vvadd")
    assert execute(dump, [[5, 7], [1, 2]])[0].tolist() == execute(lower(dump), [[5, 7], [1, 2]])[0].tolist() == [9, 12]


@pytest.mark.parametrize("compute", [None, lambda x: None, lambda x: 1 / 0, lambda x: x.__iadd__(1), lambda x: "text"])
def test_a_users_meaning_that_fails_is_an_error_at_its_line(own_ops, compute):
    own_ops("my.op", operands=["x", "dest"], compute=compute)
    with pytest.raises(PimvizError, match=r"my\.op") as error:
        execute(one_core(["2xf32"], "2xf32", "my.op(%a, %r)"))
    assert error.value.line == FIRST_LINE


def test_the_way_back_by_hand(tmp_path):
    np.save(tmp_path / "right.npy", [[1, 3, 5, 7]])
    found = trace_output(relu_of_odd(), tmp_path / "right.npy", [EIGHT])
    assert (found.index, found.expected, found.actual, found.wrong, found.line) == ((0, 1), 3, 2, 3, FIRST_LINE + 1)
    assert found.ops[["op", "buffer", "index", "as_written", "on_chip", "fault"]].to_numpy().tolist() == [
        ["pim.memcp_dh", "%out", "[0, 1]", 3, 2, ""],
        ["pim.vrelu", "%r", "[0, 1]", 3, 2, "reads the wrong address"],
        ["pim.memcp_hd", "%a", "[0, 2]", 2, 2, ""],
    ]
    assert found.sources[["origin", "buffer", "index"]].to_numpy().tolist() == [["input", "%in0", "[0, 2]"]]
    assert "reads the wrong address" in repr(found)
    assert trace_output(relu_of_odd(), tmp_path / "right.npy", [EIGHT], flat=False) is None
    assert trace_output(relu_of_odd(), tmp_path / "right.npy", [EIGHT], index=0).line is None


def test_the_way_back_names_the_op_that_should_have_written_an_element():
    dump = one_core(["1x8xf32", "1x4xf32"], "1x8xf32", f"{TAKE_ODD}\npim.vrelu(%b, %odd)\npim.vrelu(%a, %r)")
    inputs = [EIGHT, [10, 20, 30, 40]]
    for index, fault in (((0, 2), "writes the wrong address"), ((0, 7), "does not write it")):
        found = trace_output(dump, execute(dump, inputs), inputs, index=index)
        assert (found.line, set(found.ops["fault"])) == (FIRST_LINE + 1, {"", fault})


@pytest.mark.parametrize("seed", range(12))
def test_the_way_back_reaches_exactly_the_input_elements_whose_nan_reaches_the_element(seed):
    case = correct_case(seed)
    dump, last = parse_ir(case.text), len(case.outputs) - 1
    found = trace_output(dump, case.outputs, case.inputs, output=last, index=case.outputs[last].size - 1)
    reached = []
    for number, given in enumerate(case.inputs):
        count = 0
        for position in range(given.size) if given.size <= 12 else ():
            poisoned = given.copy()
            poisoned.flat[position] = np.nan
            inputs = [*case.inputs[:number], poisoned, *case.inputs[number + 1 :]]
            count += (
                trace_output(dump, case.outputs[last] * 0 + np.inf, inputs, output=last, index=found.index).actual
                != found.actual
            )
        reached.append(count if given.size <= 12 else None)
    names = [value.name for value in next(op for op in all_ops(dump) if op.name == "func.func").body.arguments]
    counted = dict(zip(found.sources["buffer"], found.sources["elements"], strict=True))
    assert [None if n is None else counted.get(name, 0) for name, n in zip(names, reached, strict=True)] == reached


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the reference was unpickled",)


def test_a_reference_is_never_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([Trap()]), allow_pickle=True)
    (tmp_path / "pickle.npy").write_bytes(pickle.dumps(Trap()))
    np.save(tmp_path / "cut.npy", np.zeros(4))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-3])
    with (tmp_path / "header.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": (), "fortran_order": False, "shape": (4,)})
    for name in ("objects.npy", "pickle.npy", "cut.npy", "header.npy"):
        with pytest.raises(PimvizError, match=rf"{name}: the reference is not a \.npy file of numbers"):
            trace_output(relu_of_odd(), tmp_path / name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"reference": np.zeros(5)}, "has the shape"), ({"output": 1}, "no output 1"), ({"index": (0, 4)}, "no element")],
)
def test_a_wrong_reference_or_element(options, cause):
    with pytest.raises(PimvizError, match=cause):
        trace_output(relu_of_odd(), **{"reference": np.zeros(4)} | options)


def test_the_plot_holds_the_values():
    figure = pimviz.plots.divergence(relu_of_odd(), [EIGHT])
    assert [np.asarray(each.z).tolist() for each in figure.data[:3]] == [[[1, 3, 5, 7]], [[1, 2, 3, 4]], [[0, 1, 1, 1]]]
    assert "No values differ" in pimviz.plots.divergence(relu_of_odd(), [-EIGHT]).layout.title.text
    case = faulty_case(0, "non-contiguous-operand")
    found = trace_output(parse_ir(case.text), case.outputs, case.inputs)
    assert np.sum(pimviz.plots.divergence(found).data[2].z) == found.wrong


def test_bins_lose_no_element():
    from pimviz.core.execution.grids import Grid

    grid, wrong = Grid.of((3, 70, 1001)), np.zeros((3, 70, 1001), bool)
    wrong[2, 69, 1000] = True
    assert grid.counts(~wrong).sum() == wrong.size - 1
    assert grid.firsts(wrong)[-1, -1] == wrong.size - 1 and (grid.firsts(wrong) >= 0).sum() == 1
    assert (grid.means(np.full(wrong.shape, 2.0)) == 2).all()
