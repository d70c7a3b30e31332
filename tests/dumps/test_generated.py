"""The checks, the executor and the lowering against the generator, which knows none of them."""

import warnings

import numpy as np
import pytest

import pimviz
from pimviz.core.ir import parse_ir
from pimviz.core.isa import Chip
from tests.dumps import FAULTS, SMALL_CHIP, SPELLINGS, correct_case, faulty_case

CHIP = Chip.from_dict(SMALL_CHIP)


def errors_in(source, chip=None):
    findings = pimviz.check(source, chip)
    errors = findings[findings["severity"] == "error"]
    return sorted(zip(errors["rule"], errors["line"], strict=True), key=lambda error: error[1])


def assert_outputs(actual, expected):
    assert [(each.shape, each.dtype) for each in actual] == [(each.shape, each.dtype) for each in expected]
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("seed", range(30))
def test_a_correct_dump_has_no_error_and_gives_its_outputs(seed):
    case = correct_case(seed)
    dump = parse_ir(case.text)
    assert errors_in(dump, CHIP) == []
    assert_outputs(pimviz.execute(dump, case.inputs), case.outputs)
    assert_outputs(pimviz.execute(dump, case.inputs, flat=True), case.outputs)
    assert pimviz.first_divergence(dump, case.inputs) is None


@pytest.mark.parametrize("seed", range(30, 54))
def test_a_lowered_dump_gives_the_same_outputs_has_no_finding_and_finishes(seed):
    case = correct_case(seed, softmax=False)
    program = pimviz.lower(parse_ir(case.text))
    assert_outputs(pimviz.execute(program, case.inputs), case.outputs)
    assert pimviz.check(program)["message"].tolist() == []
    trace = pimviz.simulate(program)
    assert trace.stuck.empty and trace.latency_ns > 0


def test_the_spellings_of_one_seed_are_one_program():
    assert len({pimviz.lower(parse_ir(correct_case(7, s, softmax=False).text)).digest for s in SPELLINGS}) == 1


def test_the_seeds_use_every_op_of_the_chip():
    from pimviz.core.dialects import table

    for seeds, left_out in ((range(30), set()), (range(30, 54), {"pim.vsoftmax"})):
        text = "".join(correct_case(seed, softmax=not left_out).text for seed in seeds)
        assert {name for name, row in table().items() if row.on_chip and f'"{name}"' not in text} == left_out


@pytest.mark.parametrize(
    ("rule", "seed"), [(rule, seed) for rule in FAULTS for seed in range(2 + 2 * len(FAULTS[rule]))]
)
def test_a_fault_is_found_at_its_line_and_values_stay_sound(rule, seed):
    case = faulty_case(seed, rule)
    dump = parse_ir(case.text)
    assert errors_in(dump, CHIP) == case.errors

    if case.outputs is not None:
        assert_outputs(pimviz.execute(dump, case.inputs), case.outputs)
        assert_outputs(pimviz.execute(pimviz.lower(dump), case.inputs), case.outputs)
        divergence = pimviz.first_divergence(dump, case.inputs)
        assert (divergence and divergence.line) == (case.errors[0][1] if rule == "non-contiguous-operand" else None)
    elif rule == "uninitialised-read":
        with warnings.catch_warnings(action="ignore", category=pimviz.PimvizWarning):
            assert pimviz.execute(dump, case.inputs)
    else:
        with pytest.raises(pimviz.PimvizError) as error:
            pimviz.execute(dump, case.inputs)
        # A loop whose bound is not static is itself the first op that cannot run.
        assert error.value.line in [line for _, line in case.errors] or "scf.for" in dump.line(error.value.line)


@pytest.mark.parametrize("seed", range(8))
def test_a_strided_operand_goes_wrong_alike_in_the_dump_the_program_and_the_way_back(seed):
    case = faulty_case(seed, "non-contiguous-operand")
    dump = parse_ir(case.text)
    on_chip = pimviz.execute(dump, case.inputs, flat=True)
    assert_outputs(pimviz.execute(pimviz.lower(dump, flat=True), case.inputs), on_chip)
    found = pimviz.trace_output(dump, case.outputs, case.inputs)
    for index in np.argwhere(~np.isclose(found.actual_values, found.expected_values, 1e-3, 1e-4))[:4]:
        assert pimviz.trace_output(dump, case.outputs, case.inputs, index=index).line == case.errors[0][1]
