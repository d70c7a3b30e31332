"""The ranges of local memory by which instructions hold each other up.

They are pimsim-nn's, and not always the bytes that an instruction touches. Both ends of a range are included.
"""

from __future__ import annotations

import math

from pimviz.core.isa import rows
from pimviz.core.isa.opcodes import by_op
from pimviz.core.isa.rows import A, B, D
from pimviz.core.sim.engine.state import Record
from pimviz.core.sim.engine.units import matrix_outputs
from pimviz.support.compiling import stage

_ELEMENTS, _WIDTH, _HAS_OFFSET, _OFFSET_WIDTH, _HAS_REGISTER = range(5)


def _ranges(row: rows.Row) -> list[tuple[int, ...]]:
    local = [rows.NO_OPERAND if each.is_global else each for each in row.operands]
    ranges = [(row.hazards or {}).get(operand, each) for operand, each in enumerate(local)]
    return [
        (elements, width, offset != rows.NEVER, width if offset_width is None else offset_width, has_register)
        for elements, width, offset, _, offset_width, has_register in ranges
    ]


_RANGES = by_op(_ranges)


@stage
def set_ranges(chip: Record, core: Record, instruction: Record, entry: Record, crossbars: float) -> None:
    """Give the entry its two read ranges, `a` and `b`, and its write range, from the core's present registers."""
    entry.write_low, entry.write_high = _range(chip, core, instruction, entry, crossbars, D, instruction.rd)
    entry.a_low, entry.a_high = _range(chip, core, instruction, entry, crossbars, A, instruction.rs1)
    entry.b_low, entry.b_high = _range(chip, core, instruction, entry, crossbars, B, instruction.rs2)


@stage
def _range(
    chip: Record, core: Record, instruction: Record, entry: Record, crossbars: float, operand: int, register: int
) -> tuple[float, float]:
    op = instruction.op
    elements = int(_RANGES[op, operand, _ELEMENTS])
    if elements == rows.UNUSED:
        return math.nan, math.nan  # NaN meets nothing.
    low = float(core.registers[register]) if _RANGES[op, operand, _HAS_REGISTER] else 0.0
    # For the sources, pimsim-nn tests the bits of the offset itself in place of those of `offset_select`.
    selection = instruction.offset_select if operand == D else instruction.offset_value
    if _RANGES[op, operand, _HAS_OFFSET] and selection >> operand & 1:
        low += instruction.offset_value * _bytes(entry, int(_RANGES[op, operand, _OFFSET_WIDTH]))
    if elements == rows.MATRIX_COLUMNS:
        count = matrix_outputs(chip, instruction, crossbars)
    elif elements == rows.MATRIX_ROWS:
        count = chip.xbar_rows
    else:
        count = 1.0 if elements == rows.ONE else float(instruction.size if elements == rows.SIZE else instruction.len)
    return low, low + count * _bytes(entry, int(_RANGES[op, operand, _WIDTH]))


@stage
def _bytes(entry: Record, width: int) -> float:
    return float(1 if width == rows.BYTE else entry.ib if width == rows.INPUT else entry.ob)


@stage
def reads_from(reader: Record, writer: Record) -> bool:
    low, high = writer.write_low, writer.write_high
    return (reader.a_low <= high and low <= reader.a_high) or (reader.b_low <= high and low <= reader.b_high)
