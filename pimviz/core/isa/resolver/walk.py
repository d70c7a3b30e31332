"""One pass over a core's instructions, with its registers and element widths."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.isa import rows
from pimviz.core.isa.opcodes import REGISTERS, RESULT_OF, Op, uses_field
from pimviz.core.isa.resolver.operands import COUNT, HAS_OPERAND, OFFSET, OPERANDS, WIDTH
from pimviz.support import compiling as jit

# How well an operand is known, from worst to best.
ABSENT = 0
UNKNOWN = 1
"""Its address or stride came from `sld`, and so from data that a program does not hold."""
ESTIMATED = 2
"""Its address is known but its length is not: a whole crossbar's, or with no `setbw` yet."""
EXACT = 3

TOUCHES_MEMORY = HAS_OPERAND.any(axis=1)
"""By op."""

_HAS_IMMEDIATE = uses_field("imm")
_SIGN = 1 << 31
_FARTHEST = 1 << 60  # Far beyond any memory, yet safe to add to.


@jit.helper
def _run_scalar(instruction: Any, values: np.ndarray, known: np.ndarray) -> None:
    kind, rs1, rs2 = int(RESULT_OF[instruction.op]), instruction.rs1, instruction.rs2 | instruction.unread_rs2
    left, right, is_known = int(values[rs1]), int(instruction.imm), known[rs1]
    if not _HAS_IMMEDIATE[instruction.op]:
        right, is_known = int(values[rs2]), is_known and known[rs2]
    if kind == rows.SET:
        result, is_known = right, True
    elif kind == rows.LOAD:
        result, is_known = 0, False
    else:
        result = left + right if kind == rows.ADD else left - right if kind == rows.SUBTRACT else left * right
    values[instruction.rd] = ((result + _SIGN) & 0xFFFFFFFF) - _SIGN
    known[instruction.rd] = is_known


@jit.helper
def _register(instruction: Any, operand: int) -> int:
    if operand == rows.D or (instruction.op == Op.SEND and instruction.rd):
        return instruction.rd
    return instruction.rs1 if operand == rows.A else instruction.rs2


@jit.helper
def _elements(instruction: Any, count: int, shapes: np.ndarray) -> int:
    if count == rows.SIZE:
        return instruction.size
    if count == rows.ONE:
        return 1
    if count == rows.WORD:
        return 4
    if count == rows.MATRIX_ROWS:
        return shapes[instruction.group, 0]
    if count == rows.MATRIX_COLUMNS:
        _, columns, bits_a_row, crossbars = shapes[instruction.group]
        return columns if columns else min(bits_a_row // instruction.mbiw, _SIGN) * min(crossbars, 1 << 24)
    return instruction.len


@jit.kernel(plain_seconds=lambda code, *_: 1e-5 * len(code))
def resolve_core(
    code: np.recarray,
    shapes: np.ndarray,
    address: np.ndarray,
    length: np.ndarray,
    quality: np.ndarray,
    stride: np.ndarray,
) -> None:
    """Fill a row of the last four arrays for each instruction that touches memory.

    `shapes` has for each group its rows, its columns (0 if not known), the bits in a crossbar's row, and its crossbars.
    """
    values = np.zeros(REGISTERS, np.int64)
    known = np.ones(REGISTERS, np.bool_)
    input_bytes = output_bytes = 0
    out = 0
    for instruction in code:
        op = instruction.op
        if TOUCHES_MEMORY[op]:
            for operand in range(3):
                count, kind = int(OPERANDS[op, operand, COUNT]), int(OPERANDS[op, operand, WIDTH])
                if count == rows.UNUSED:
                    continue
                width = 1 if kind == rows.BYTE else input_bytes if kind == rows.INPUT else output_bytes
                guessed = width == 0 or (op == Op.MVMUL and shapes[instruction.group, 1] == 0)
                width = max(width, 1)
                register = _register(instruction, operand)
                start, is_known = values[register], known[register]
                when = int(OPERANDS[op, operand, OFFSET])
                if when == rows.ALWAYS or (when == rows.SELECTED and instruction.offset_select >> operand & 1):
                    start += instruction.offset_value * width
                elements = _elements(instruction, count, shapes)
                if count == rows.STRIDED and elements > 1:
                    step, is_known = values[instruction.rs2], is_known and known[instruction.rs2]
                    reach = min(abs(step) * (elements - 1), _FARTHEST // width)
                    start -= reach * width if step < 0 else 0
                    elements = reach + 1
                    stride[out] = abs(step) * width if abs(step) > 1 else 0
                address[out, operand] = start if is_known else 0
                length[out, operand] = elements * width if is_known else 0
                quality[out, operand] = UNKNOWN if not is_known else ESTIMATED if guessed else EXACT
            out += 1
        if op == Op.SETBW:
            input_bytes, output_bytes = (instruction.ibiw + 7) // 8, (instruction.obiw + 7) // 8
        elif RESULT_OF[op] != rows.NO_RESULT:
            _run_scalar(instruction, values, known)
