"""The words in which a row of the table of instructions, `opcodes.Op`, says what its instruction is."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class Unit(IntEnum):
    """The part of a core that runs an op."""

    SCALAR = 0
    MATRIX = 1
    VECTOR = 2
    TRANSFER = 3


class Form(NamedTuple):
    """What like instructions share: a unit, the fields of their JSON, and the field in each slot of a binary record."""

    unit: Unit
    fields: tuple[str, ...]
    slots: tuple[str | None, ...]


def form(unit: Unit, fields: str, slots: str) -> Form:
    """From words: the field `offset` stands for both of its parts, and the slot `-` is not used."""
    names = fields.split()
    names = [*names[:-1], "offset_select", "offset_value"] if names[-1:] == ["offset"] else names
    return Form(unit, tuple(names), tuple(None if slot == "-" else slot for slot in slots.split()))


D, A, B = range(3)
"""An instruction's operands in memory: the one that it writes, at `rd`, and those that it reads, at `rs1` and `rs2`."""

UNUSED, LEN, SIZE, ONE, WORD, STRIDED, MATRIX_ROWS, MATRIX_COLUMNS = range(8)
"""How many elements an operand has. `STRIDED` is `len` of them, as far apart as `rs2` says."""

BYTE, INPUT, OUTPUT = range(3)
"""How wide they are."""

NEVER, SELECTED, ALWAYS = range(3)
"""When the instruction's offset is added to the address."""


class Operand(NamedTuple):
    """A range of memory. The last two fields are only for the ranges that pimsim-nn's hazard logic makes up."""

    elements: int = UNUSED
    width: int = BYTE
    offset: int = NEVER
    is_global: bool = False
    offset_width: int | None = None
    """The width in which the offset counts, where that is not the elements'."""
    has_register: bool = True


NO_OPERAND = Operand()

NO_RESULT, SET, LOAD, ADD, SUBTRACT, MULTIPLY = range(6)
"""What a scalar puts in `rd`. The last three combine `rs1` with `imm`, or with `rs2` if the form has no `imm`."""


class Row(NamedTuple):
    """An instruction. `code` is its number in a binary file, and means nothing more."""

    code: int
    form: Form
    written: Operand = NO_OPERAND
    a: Operand = NO_OPERAND
    b: Operand = NO_OPERAND
    result: int = NO_RESULT
    hazards: dict[int, Operand] | None = None
    """By operand, the range that holds up other instructions in pimsim-nn, where that is not the operand itself."""
    aliases: tuple[str, ...] = ()
    """Other names that compilers write, and pimsim-nn refuses."""

    @property
    def operands(self) -> tuple[Operand, Operand, Operand]:
        return self.written, self.a, self.b
