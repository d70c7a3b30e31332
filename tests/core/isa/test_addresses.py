import pytest

from pimviz.core.isa import default_chip
from pimviz.core.isa.addresses import addresses
from tests.core.isa.programs import op, program

ALL = {"offset_select": 7, "offset_value": 3}
NONE = {"offset_select": 0, "offset_value": 3}


def touched(code, chip=None, **more):
    frame = addresses(program([{"op": "setbw", "ibiw": 12, "obiw": 32}, *code], **more), chip).frame()
    return [f"{row.role} {row.space} {row.address}+{row.bytes}" for row in frame.itertuples()]


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("vvadd", {"len": 5, **ALL}, ["write local 106+10", "read local 206+10", "read local 10+10"]),
        ("vvadd", {"len": 5, **NONE}, ["write local 100+10", "read local 200+10", "read local 4+10"]),
        ("vvmul", {"len": 5, **ALL}, ["write local 112+20", "read local 206+10", "read local 10+10"]),
        ("vvdmul", {"len": 5, **ALL}, ["write local 100+4", "read local 206+10", "read local 10+10"]),
        ("vavg", {"len": 5, **NONE}, ["write local 100+4", "read local 206+34"]),
        ("vmv", {"len": 5, **ALL}, ["write local 100+10", "read local 200+34"]),
        ("vrsu", {"len": 5, **ALL}, ["write local 112+20", "read local 206+10"]),
        ("ld", {"size": 5, **ALL}, ["write local 103+5", "read global 203+5"]),
        ("st", {"size": 5, **NONE}, ["write global 100+5", "read local 200+5"]),
        ("lldi", {"len": 5, **NONE}, ["write local 103+5"]),
        ("lmv", {"len": 5, "size": 9}, ["write local 100+5", "read local 200+5"]),
        ("send", {"size": 5}, ["read local 200+5"]),
        ("mvmul", {"mbiw": 16}, ["write local 100+256", "read local 200+256"]),
        ("wait", {}, []),
    ],
)
def test_each_kind_of_op(name, fields, expected):
    assert touched(op(name, 100, 200, 4, **fields)) == expected


def test_a_send_takes_its_source_from_either_register():
    load = {"op": "sldi", "rd": 5, "imm": 64}
    assert touched([load, *({"op": "send", key: 5, "size": 1} for key in ("rd", "rs1"))]) == ["read local 64+1"] * 2


def test_scalars_wrap_and_loaded_values_are_unknown():
    code = [
        {"op": "sldi", "rd": 1, "imm": 2**31 - 1},
        {"op": "saddi", "rd": 2, "rs1": 1, "imm": 2},
        {"op": "smuli", "rd": 3, "rs1": 2, "imm": 6},
        {"op": "smul", "rd": 4, "rs1": 3, "rs2": 3},
        {"op": "ssub", "rd": 4, "rs1": 4, "rs2": 3},
        {"op": "lmv", "rd": 4, "rs1": 2, "len": 1},
        {"op": "sld", "rd": 1, "rs1": 4, "offset_value": 2},
        {"op": "sadd", "rd": 2, "rs1": 4, "rs2": 1},
        {"op": "lmv", "rd": 4, "rs1": 2, "len": 1},
    ]
    assert touched(code) == ["write local 30+1", "read local -2147483647+1", "read global 32+4", "write local 30+1"]


def test_a_negative_stride_starts_lower():
    assert touched(op("vmv", 0, 100, -2, len=3)) == ["write local 0+6", "read local 92+10"]


def test_a_matrix_is_as_large_as_the_program_or_else_the_chip_says():
    multiply = op("mvmul", 0, 0, mbiw=8)
    chip = default_chip().replace({"core_config.matrix_config.xbar_size": [32, 16]})
    assert touched(multiply, chip, groups=[3]) == ["write local 0+192", "read local 0+64"]
    shapes = {"array_group_shapes": {"core0": [[10, 7]]}}
    assert touched(multiply, chip, config=shapes) == ["write local 0+28", "read local 0+20"]
