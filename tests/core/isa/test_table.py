"""The table of instructions is the one place that says what an op is."""

import ast
from pathlib import Path

import pimviz
from pimviz.core.isa.opcodes import FIELD_RANGES, OP_NAMES, Op

# Version 1 of the binary format, in order of code.
CODES = """nop sldi sld sadd ssub smul saddi smuli setbw mvmul vvadd vvsub vvmul vvdmul vvmax vvsll vvsra vavg vrelu
vtanh vsigm vsoftmax vmv vrsu vrsl ld st lldi lmv send recv wait sync""".split()  # noqa: SIM905


def test_codes_are_those_of_the_binary_format():
    assert list(OP_NAMES[: len(CODES)]) == CODES


def test_a_binary_record_has_room_for_every_field():
    for op in Op:
        held = {"rd", "rs1", *(slot.removeprefix("unread_") for slot in op.row.form.slots if slot)}
        assert set(op.row.form.fields) <= held & FIELD_RANGES.keys(), op


def test_no_code_tells_ops_apart_by_the_order_of_their_numbers():
    def is_op(node):
        return ast.unparse(node).removesuffix(".value").removeprefix("Op.") in Op.__members__ and "Op." in ast.unparse(
            node
        )

    files = [file for file in Path(pimviz.__file__).parent.rglob("*.py") if "isa.opcodes" in file.read_text()]
    ordered = [
        f"{file.name}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Compare)
        and any(isinstance(test, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for test in node.ops)
        and any(map(is_op, [node.left, *node.comparators]))
    ]
    assert files
    assert ordered == []
