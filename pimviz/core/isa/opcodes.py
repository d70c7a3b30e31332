"""The instruction set: the table of instructions, and the record that holds one instruction."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from pimviz.core.isa.rows import (
    ADD,
    ALWAYS,
    BYTE,
    INPUT,
    LEN,
    LOAD,
    MATRIX_COLUMNS,
    MATRIX_ROWS,
    MULTIPLY,
    NO_OPERAND,
    ONE,
    OUTPUT,
    SELECTED,
    SET,
    SIZE,
    STRIDED,
    SUBTRACT,
    WORD,
    A,
    B,
    D,
    Operand,
    Row,
    Unit,
    form,
)

REGISTERS = 32
EVENT_COUNTERS = 32
MAX_CORES = 4096
"""The most cores that a program may have."""
MAX_GROUPS = 32_767
"""The most array groups that a core may have."""
MAX_GROUPS_IN_ALL = 4_194_304
"""The most array groups that a program may have."""
MAX_INSTRUCTIONS = 25_000_000
"""The most instructions that a program may have."""


_IMMEDIATE = "imm - offset_value -"
_NOTHING = form(Unit.SCALAR, "", "- - - -")
_CONSTANT = form(Unit.SCALAR, "rd imm", _IMMEDIATE)
_WORD_AT = form(Unit.SCALAR, "rd rs1 offset_value", _IMMEDIATE)
_TWO_REGISTERS = form(Unit.SCALAR, "rd rs1 rs2", "unread_rs2 - offset_value -")
_WITH_CONSTANT = form(Unit.SCALAR, "rd rs1 imm", _IMMEDIATE)
_WIDTHS = form(Unit.SCALAR, "ibiw obiw", "- ibiw obiw -")
_MATRIX = form(Unit.MATRIX, "rd rs1 group mbiw relu", "mbiw relu group -")
_UNARY = form(Unit.VECTOR, "rd rs1 len offset", "rs2 offset_select offset_value len")
_BINARY = form(Unit.VECTOR, "rd rs1 rs2 len offset", "rs2 offset_select offset_value len")
_MEMORY = form(Unit.TRANSFER, "rd rs1 size offset", "- offset_select offset_value size")
_FILL = form(Unit.TRANSFER, "rd imm len offset", "imm offset_select offset_value len")
_COPY = form(Unit.TRANSFER, "rd rs1 len offset", "- offset_select offset_value len")
_TO_CORE = form(Unit.TRANSFER, "rd rs1 core size offset", "core offset_select offset_value size")
_FROM_CORE = form(Unit.TRANSFER, "rd core size offset", "core offset_select offset_value size")
_COUNTER = form(Unit.TRANSFER, "event_register wait_value", "- event_register wait_value -")
_SIGNAL = form(Unit.TRANSFER, "core event_register", "core event_register - -")

_IN, _OUT, _ONE_OUT = Operand(LEN, INPUT, SELECTED), Operand(LEN, OUTPUT, SELECTED), Operand(ONE, OUTPUT)
_BYTES, _MESSAGE = Operand(LEN, BYTE, SELECTED), Operand(SIZE, BYTE, ALWAYS)
_LOCAL, _GLOBAL = Operand(SIZE, BYTE, SELECTED), Operand(SIZE, BYTE, SELECTED, is_global=True)
_OFFSET_ALONE = Operand(SIZE, BYTE, SELECTED, has_register=False)


class Op(IntEnum):
    """The table of instructions. Reading, writing, checking, addresses and timing all follow from a `Row`.

    A member's value is its code in the binary format.
    """

    row: Row

    def __new__(cls, *row: Any) -> Op:
        op = int.__new__(cls, row[0])
        op._value_, op.row = row[0], Row(*row)
        return op

    NOP = Row(0, _NOTHING)
    SLDI = Row(1, _CONSTANT, result=SET)
    SLD = Row(2, _WORD_AT, a=Operand(WORD, BYTE, ALWAYS, is_global=True), result=LOAD)
    SADD = Row(3, _TWO_REGISTERS, result=ADD)
    SSUB = Row(4, _TWO_REGISTERS, result=SUBTRACT)
    SMUL = Row(5, _TWO_REGISTERS, result=MULTIPLY)
    SADDI = Row(6, _WITH_CONSTANT, result=ADD)
    SMULI = Row(7, _WITH_CONSTANT, result=MULTIPLY)
    SETBW = Row(8, _WIDTHS)
    MVMUL = Row(9, _MATRIX, Operand(MATRIX_COLUMNS, OUTPUT), Operand(MATRIX_ROWS, INPUT))
    VVADD = Row(10, _BINARY, _IN, _IN, _IN)
    VVSUB = Row(11, _BINARY, _IN, _IN, _IN, aliases=("vsub",))
    VVMUL = Row(12, _BINARY, _OUT, _IN, _IN)
    VVDMUL = Row(13, _BINARY, _ONE_OUT, _IN, _IN, hazards={D: Operand(LEN, OUTPUT)})
    VVMAX = Row(14, _BINARY, _IN, _IN, _IN)
    VVSLL = Row(15, _BINARY, _OUT, _IN, _IN)
    VVSRA = Row(16, _BINARY, _OUT, _IN, _IN)
    VAVG = Row(17, _BINARY, _ONE_OUT, Operand(STRIDED, INPUT, ALWAYS))
    VRELU = Row(18, _UNARY, _IN, _IN, hazards={D: Operand(LEN, OUTPUT, SELECTED, offset_width=INPUT)})
    VTANH = Row(19, _UNARY, _OUT, _IN)
    VSIGM = Row(20, _UNARY, _OUT, _IN, aliases=("vsigmoid",))
    VSOFTMAX = Row(21, _UNARY)  # The binary format keeps this code, but the ISA has no such op: it is refused.
    VMV = Row(22, _BINARY, Operand(LEN, INPUT), Operand(STRIDED, INPUT), hazards={D: NO_OPERAND, A: NO_OPERAND})
    VRSU = Row(23, _BINARY, _OUT, _IN, hazards={B: Operand(LEN, INPUT)})
    VRSL = Row(24, _BINARY, _OUT, _IN, hazards={B: Operand(LEN, INPUT)})
    LD = Row(25, _MEMORY, _LOCAL, _GLOBAL, hazards={D: _OFFSET_ALONE})
    ST = Row(26, _MEMORY, _GLOBAL, _LOCAL, hazards={A: _OFFSET_ALONE})
    LLDI = Row(27, _FILL, Operand(LEN, BYTE, ALWAYS), hazards={D: Operand(ONE, BYTE, SELECTED)})
    LMV = Row(28, _COPY, _BYTES, _BYTES, hazards={D: _LOCAL, A: _LOCAL})
    SEND = Row(29, _TO_CORE, a=_MESSAGE)
    RECV = Row(30, _FROM_CORE, _MESSAGE)
    WAIT = Row(31, _COUNTER)
    SYNC = Row(32, _SIGNAL)


_BY_CODE = [Op(code) for code in range(len(Op))]


def by_op(column: Callable[[Row], Any]) -> np.ndarray:
    """A column of the table, as an array to be indexed by op."""
    return np.array([column(op.row) for op in _BY_CODE])


OP_NAMES = tuple(op.name.lower() for op in _BY_CODE)
UNIT_NAMES = tuple(unit.name.lower() for unit in Unit)
FIELDS_OF = {op: op.row.form.fields for op in Op}
UNIT_OF = by_op(lambda row: row.form.unit).astype(np.uint8)
RESULT_OF = by_op(lambda row: row.result)
"""What each op puts in a register."""
IS_DISPATCHED = by_op(lambda row: row.form.unit != Unit.SCALAR or row.code == Op.NOP)
"""Whether each op enters the reorder buffer. The others end in the decode slot."""

INSTRUCTION = np.dtype(
    [
        ("op", "u1"),
        ("rd", "u1"),
        ("rs1", "u1"),
        ("rs2", "u1"),
        ("offset_select", "u1"),
        ("relu", "u1"),
        ("event_register", "u1"),
        # A binary file may hold `rs2` of `sadd`, `ssub` and `smul`, which pimsim-nn does not read: it uses r0.
        # Timing follows `rs2`, which is then 0. Meaning follows `rs2 | unread_rs2`.
        ("unread_rs2", "u1"),
        ("imm", "i4"),
        ("offset_value", "i4"),
        ("len", "i4"),
        ("size", "i4"),
        ("wait_value", "i4"),
        ("core", "i2"),
        ("group", "i2"),
        ("mbiw", "u1"),
        ("ibiw", "u1"),
        ("obiw", "u1"),
    ],
    align=True,
)
"""One instruction. A field that the file does not give is 0."""

_INT32 = (-(2**31), 2**31 - 1)
_COUNT = (0, 2**31 - 1)
FIELD_RANGES = {
    "rd": (0, REGISTERS - 1),
    "rs1": (0, REGISTERS - 1),
    "rs2": (0, REGISTERS - 1),
    "imm": _INT32,
    "len": _COUNT,
    "size": _COUNT,
    "offset_select": (0, 255),
    "offset_value": _INT32,
    "core": (0, MAX_CORES - 1),
    "group": (0, MAX_GROUPS - 1),
    "mbiw": (0, 255),
    "relu": (0, 255),
    "ibiw": (0, 255),
    "obiw": (0, 255),
    "event_register": (0, EVENT_COUNTERS - 1),
    "wait_value": _COUNT,
}
"""Every field of an instruction in a file, with its least and its greatest value."""


def uses_field(field: str) -> np.ndarray:
    """For each op, by its code, whether it uses the field."""
    return by_op(lambda row: field in row.form.fields)


def out_of_range(field: str, value: object) -> str:
    """Why a field cannot have this value."""
    low, high = FIELD_RANGES[field]
    if field in ("rd", "rs1", "rs2"):
        return f"`{field}` names register {value}, which does not exist; a core has r0 to r{high}"
    if field == "event_register":
        return f"`{field}` names event counter {value}, which does not exist; a core has 0 to {high}"
    if field in ("core", "group"):
        return f"`{field}` names {field} {value}, which does not exist"
    return f"`{field}` is {value}, but must be from {low:,} to {high:,}"
