import pickle

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError, execute, lower
from pimviz.core.ir import parse_ir
from pimviz.core.isa import code_of, default_chip
from pimviz.core.isa.opcodes import Op
from tests.dumps import correct_case, faulty_case
from tests.dumps.small import FIRST_LINE, one_core, weight
from tests.shared import CORPUS, needs_corpus


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape) % 7


def ops_at(program, line):
    frame = program.instructions
    return frame.loc[(frame["line"] == line) & ~frame["op"].isin(["sldi", "setbw"]), "op"].tolist()


def test_a_program_by_hand():
    program = lower(one_core(["4xf32"], "4xf32", "pim.vrelu(%a, %r)"))
    assert [code_of(program).text(row) for row in range(len(program))] == [
        *("sldi r2, imm=0", "sldi r4, imm=0", "ld r2, r4, size=16"),
        *("setbw ibiw=32, obiw=32", "sldi r2, imm=16", "vrelu r2, r4, len=4"),
        *("sldi r4, imm=16", "st r2, r4, size=16"),
    ]
    assert program.instructions["line"].tolist() == [5] * 3 + [6] * 3 + [7] * 2
    assert program.instructions["step"].tolist() == [0] * 3 + [1] * 3 + [2] * 2
    assert "not the compiler's" in repr(program)


def test_execute_follows_the_instructions_and_not_the_dump():
    program = lower(one_core(["2xf32"] * 2, "2xf32", "pim.vvadd(%a, %b, %r)"))
    code_of(program).records["op"][code_of(program).records["op"] == Op.VVADD] = Op.VVSUB
    assert execute(program, [[5, 7], [1, 2]])[0].tolist() == [4, 5]


def test_a_weight_is_cut_to_the_chips_crossbars():
    matrix = numbered(10, 5)
    dump = one_core(["10xf32"], "5xf32", "pim.vmm(%a, %r) {weightIndex = 0}", **weight("10x5xf32", matrix))
    chip = default_chip().replace({"core_config.matrix_config.xbar_size": [4, 8]})  # Two weights of 4 cells to a row.
    program = lower(dump, chip)
    assert program.groups(0).tolist() == [3, 3, 3]
    assert program.config["array_group_shapes"] == {"core0": [[4, 5], [4, 5], [2, 5]]}
    assert ops_at(program, FIRST_LINE) == ["mvmul", "mvmul", "vvadd", "mvmul", "vvadd"]
    assert execute(program, [numbered(10)])[0].tolist() == (numbered(10) @ matrix).tolist()
    assert default_chip(program)["core_config.matrix_config.xbar_size"] == (4, 8)


W = numbered(130, 130)


@pytest.mark.parametrize(
    ("shapes", "body", "meaning"),
    [
        ([(3, 130)], "pim.vmm(%a, %r) {weightIndex = 0}", lambda a: a @ W),
        ([(130, 3)], "pim.mvm(%a, %r) {weightIndex = 0}", lambda a: W @ a),
        ([(130,)], "pim.vmm(%a, %a) {weightIndex = 0}\npim.vrelu(%a, %r)", lambda a: a @ W),
        ([(2, 3, 4)], "pim.transpose(%a, %r) {permutation = [2, 0, 1]}", lambda a: a.transpose(2, 0, 1)),
        ([(2, 3, 4)], "pim.transpose(%a, %r) {permutation = [1, 0, 2]}", lambda a: a.transpose(1, 0, 2)),
        ([(3, 3)], "pim.transpose(%a, %a) {permutation = [1, 0]}\npim.vrelu(%a, %r)", np.transpose),
        ([(2, 1, 3), (2, 2, 3)], "pim.concat(%a, %b, %a, %r) {axis = -2}", lambda a, b: np.hstack([a, b, a])),
        ([(2, 3), (1, 3)], "pim.vvsub(%a, %b, %r)", np.subtract),
        ([(0, 3), (1, 3)], "pim.concat(%a, %b, %r) {axis = 0}", lambda a, b: b),
    ],
)
def test_ops_that_take_several_instructions(shapes, body, meaning):
    def spelled(shape):
        return "x".join([*map(str, shape), "f32"])

    inputs = [numbered(*shape) for shape in shapes]
    expected, matrix = meaning(*inputs), f'dense<"0x{W.tobytes().hex()}">'
    dump = one_core(list(map(spelled, shapes)), spelled(expected.shape), body, **weight("130x130xf32", matrix))
    program = lower(dump)
    assert execute(program, inputs)[0].tolist() == execute(dump, inputs)[0].tolist() == expected.tolist()
    assert pimviz.check(program)["message"].tolist() == []


def test_a_strided_operand_is_gathered_or_with_flat_is_not():
    view = "%v = memref.subview %a[0, 0] [2, 2] [1, 1] : <2x3xf32> to <2x2xf32, strided<[3, 1]>>"
    dump = one_core(["2x3xf32"], "2x2xf32", f"{view}\npim.vrelu(%v, %r)")
    assert ops_at(lower(dump), FIRST_LINE + 1) == ["lmv", "lmv", "vrelu"]
    assert ops_at(lower(dump, flat=True), FIRST_LINE + 1) == ["vrelu"]
    assert "run by run" in repr(lower(dump))


def test_a_copy_of_a_part_of_a_strided_view():
    view = "%v = memref.subview %a[0, 1] [3, 2] [1, 1] : <3x3xf32> to <3x2xf32, strided<[3, 1], offset: 1>>"
    body = f"""{view}
        pim.memcp(%v, %b) {{size = 12, sourceOffset = 4, targetOffset = 4}}
        pim.memcp(%r, %v) {{size = 20, sourceOffset = 4, targetOffset = 0}}"""
    dump = one_core(["3x3xf32", "4xf32"], "5xf32", body)
    for source in (dump, lower(dump)):
        assert execute(source, [np.arange(9), [10, 20, 30, 40]])[0].tolist() == [20, 30, 40, 7, 8]


def test_memory_spaces_do_not_share_addresses():
    dump = one_core(
        ["2xf32"], "2xf32", "%t = memref.alloc() : <2xf32, 3>\npim.vvadd(%a, %a, %t)\npim.vvadd(%a, %t, %r)"
    )
    assert execute(lower(dump), [[1, 2]])[0].tolist() == [3, 6]


@pytest.mark.parametrize(
    ("output", "body", "cause"),
    [
        ("4xf32", "pim.vsoftmax(%a, %r)", "pim.vsoftmax has no instruction"),
        ("4xf32", "memref.copy %a, %r : <4xf32> to <4xf32>", "memref.copy has no instruction"),
        ("4xf32", "pim.mystery(%a, %r)", "pim.mystery"),
        ("4xf32", '"pim.barrier"() : () -> ()', "pim.barrier"),
        ("4xf64", "pim.vrelu(%a, %r)", "mixes f32 and f64"),
        ("5xf32", "pim.vrelu(%a, %r)", "gives 4 elements, but its destination has 5"),
        ("4xf32", "pim.transpose(%a, %r) {permutation = [1, 0]}", "permutation"),
        ("4xf32", "pim.send(%a) {size = 16, targetCoreId = 7}", "names core 7"),
    ],
)
def test_an_op_with_no_instruction_is_an_error_at_its_line(output, body, cause):
    with pytest.raises(PimvizError, match=cause) as error:
        lower(one_core(["4xf32"], output, body))
    assert error.value.line == FIRST_LINE


def test_limits():
    big = "6000000x2xf32"
    view = f"%v = memref.subview %a[0, 0] [6000000, 2] [1, 1] : <6000000x3xf32> to <{big}, strided<[3, 1]>>"
    with pytest.raises(PimvizError, match="past the limit of 5,000,000 operations"):
        lower(one_core(["6000000x3xf32"], big, f"{view}\npim.vrelu(%v, %r)"))
    with pytest.raises(PimvizError, match="more than a register"):
        lower(one_core(["4xf32"], "4xf32", "%t = memref.alloc() : <900000000xf32>\npim.vrelu(%t, %t)"))
    with pytest.raises(PimvizError, match="only a bufferized dump"):
        lower(parse_ir("func.func @f() { return }"))


@pytest.mark.parametrize("name", ["program.json", "program.gz", "pim"])
def test_a_saved_program_reads_back_the_same_and_clean(tmp_path, name):
    program = lower(pimviz.example("tiled_conv"))
    program.save(tmp_path / name)
    again = pimviz.read_program(tmp_path / name)
    assert again.digest == program.digest
    assert pimviz.check(again)["message"].tolist() == []


def test_a_lowered_program_can_go_to_another_process():
    case = correct_case(1, softmax=False)
    program = pickle.loads(pickle.dumps(lower(parse_ir(case.text))))  # noqa: S301
    np.testing.assert_allclose(execute(program, case.inputs)[-1], case.outputs[-1], rtol=1e-3, atol=1e-4)


def test_a_deadlock_is_stuck_at_its_lines():
    case = faulty_case(0, "deadlock")
    program = lower(parse_ir(case.text))
    stuck = pimviz.simulate(program).stuck.query("reason == 'cycle'")[["core", "pc"]].merge(program.instructions)
    assert sorted(stuck["line"]) == [line for _, line in case.errors]


@needs_corpus
@pytest.mark.parametrize("name", ["mlp", "conv", "yolo_tail", "yolo_tail_in_place", "yolo_tail_batched"])
def test_the_corpus_lowers_cleanly_in_both_spellings(name):
    program = lower(CORPUS / "workspaces" / name)
    assert program.digest == lower(CORPUS / "workspaces" / name / "generic.mlir").digest
    assert pimviz.check(program)["message"].tolist() == []
    assert pimviz.simulate(program).stuck.empty
