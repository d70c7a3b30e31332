"""The ranges of local memory by which instructions hold each other up.

They are pimsim-nn's, and not always the bytes that an instruction touches. Both ends of a range are included.
"""

from __future__ import annotations

import math

from pimviz.core.isa.opcodes import Op
from pimviz.core.sim.engine.state import Record, stage
from pimviz.core.sim.engine.units import changes_width, has_two_inputs, matrix_outputs


@stage
def set_ranges(chip: Record, core: Record, instruction: Record, entry: Record, crossbars: float) -> None:
    """Give the entry its two read ranges, `a` and `b`, and its write range, from the core's present registers."""
    op, ib, ob = instruction["op"], float(entry.ib), float(entry.ob)
    length, size = float(instruction["len"]), float(instruction["size"])
    registers = core.registers
    rd, rs1, rs2 = registers[instruction["rd"]], registers[instruction["rs1"]], registers[instruction["rs2"]]
    # For the sources, pimsim-nn tests the bits of the offset itself in place of those of `offset_select`.
    offset = instruction["offset_value"]
    to_rd = float(offset if instruction["offset_select"] & 1 else 0)
    to_rs1 = float(offset if offset & 2 else 0)
    to_rs2 = float(offset if offset & 4 else 0)

    a = b = write = (math.nan, 0.0)  # An address and a length. NaN meets nothing.
    if op == Op.MVMUL:
        a, write = (float(rs1), chip.xbar_rows * ib), (float(rd), matrix_outputs(chip, instruction, crossbars) * ob)
    elif Op.VVADD <= op <= Op.VRSL and op != Op.VMV:
        a = (rs1 + to_rs1 * ib, length * ib)
        if has_two_inputs(op):
            b = (rs2 + to_rs2 * ib, length * ib)
        elif op == Op.VRSU or op == Op.VRSL:
            b = (float(rs2), length * ib)
        if changes_width(op):
            write = (rd + to_rd * ob, length * ob)
        elif op == Op.VVDMUL or op == Op.VAVG:
            write = (float(rd), length * ob if op == Op.VVDMUL else ob)
        else:
            write = (rd + to_rd * ib, length * (ob if op == Op.VRELU else ib))
    elif op == Op.LD:
        write = (to_rd, size)
    elif op == Op.ST:
        a = (to_rs1, size)
    elif op == Op.LLDI:
        write = (rd + to_rd, 1.0)
    else:
        if op == Op.LMV or op == Op.SEND:
            a = (rs1 + to_rs1, size)
        if op == Op.LMV or op == Op.RECV:
            write = (rd + to_rd, size)
    entry.a_low, entry.a_high = a[0], a[0] + a[1]
    entry.b_low, entry.b_high = b[0], b[0] + b[1]
    entry.write_low, entry.write_high = write[0], write[0] + write[1]


@stage
def reads_from(reader: Record, writer: Record) -> bool:
    low, high = writer.write_low, writer.write_high
    return (reader.a_low <= high and low <= reader.a_high) or (reader.b_low <= high and low <= reader.b_high)
