"""One pass over a core's instructions, with its registers and element widths."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.isa.opcodes import REGISTERS, Op
from pimviz.core.isa.resolver import operands as table
from pimviz.support import compiling as jit

# How well an operand is known, from worst to best.
ABSENT = 0
UNKNOWN = 1
"""Its address or stride came from `sld`, and so from data that a program does not hold."""
ESTIMATED = 2
"""Its address is known but its length is not: a whole crossbar's, or with no `setbw` yet."""
EXACT = 3

_SIGN = 1 << 31
_FARTHEST = 1 << 60  # Far beyond any memory, yet safe to add to.


@jit.helper
def _run_scalar(instruction: Any, values: np.ndarray, known: np.ndarray) -> None:
    op, rs1, rs2 = instruction["op"], instruction["rs1"], instruction["rs2"] | instruction["unread_rs2"]
    left, right, is_known = values[rs1], np.int64(instruction["imm"]), known[rs1]
    if op == Op.SADD or op == Op.SSUB or op == Op.SMUL:
        right, is_known = values[rs2], is_known and known[rs2]
    result: Any
    if op == Op.SLDI:
        result, is_known = right, True
    elif op == Op.SLD:
        result, is_known = 0, False
    elif op == Op.SADD or op == Op.SADDI:
        result = left + right
    elif op == Op.SSUB:
        result = left - right
    else:
        result = left * right
    values[instruction["rd"]] = ((result + _SIGN) & 0xFFFFFFFF) - _SIGN
    known[instruction["rd"]] = is_known


@jit.helper
def _register(instruction: Any, operand: int) -> int:
    if operand == table.D or (instruction["op"] == Op.SEND and instruction["rd"]):
        return instruction["rd"]
    return instruction["rs1"] if operand == table.A else instruction["rs2"]


@jit.helper
def _elements(instruction: Any, count: int, shapes: np.ndarray) -> int:
    if count == table.SIZE:
        return instruction["size"]
    if count == table.ONE:
        return 1
    if count == table.WORD:
        return 4
    if count == table.MATRIX_ROWS:
        return shapes[instruction["group"], 0]
    if count == table.MATRIX_COLUMNS:
        _, columns, bits_a_row, crossbars = shapes[instruction["group"]]
        return columns if columns else min(bits_a_row // instruction["mbiw"], _SIGN) * min(crossbars, 1 << 24)
    return instruction["len"]


@jit.kernel
def resolve_core(
    code: np.ndarray,
    operands: np.ndarray,
    touches: np.ndarray,
    shapes: np.ndarray,
    address: np.ndarray,
    length: np.ndarray,
    quality: np.ndarray,
    stride: np.ndarray,
) -> None:
    """Fill a row of the last four arrays for each instruction whose op `touches` memory.

    `shapes` has for each group its rows, its columns (0 if not known), the bits in a crossbar's row, and its crossbars.
    """
    values = np.zeros(REGISTERS, np.int64)
    known = np.ones(REGISTERS, np.bool_)
    input_bytes = output_bytes = 0
    out = 0
    for instruction in code:
        op = instruction["op"]
        if touches[op]:
            for operand in range(3):
                count, kind = operands[op, operand, table.COUNT], operands[op, operand, table.WIDTH]
                if count == table.UNUSED:
                    continue
                width = 1 if kind == table.BYTE else input_bytes if kind == table.INPUT else output_bytes
                guessed = width == 0 or (op == Op.MVMUL and shapes[instruction["group"], 1] == 0)
                width = max(width, 1)
                register = _register(instruction, operand)
                start, is_known = values[register], known[register]
                when = operands[op, operand, table.OFFSET]
                if when == table.ALWAYS or (when == table.SELECTED and instruction["offset_select"] >> operand & 1):
                    start += instruction["offset_value"] * width
                elements = _elements(instruction, count, shapes)
                if count == table.STRIDED and elements > 1:
                    step, is_known = values[instruction["rs2"]], is_known and known[instruction["rs2"]]
                    reach = min(abs(step) * (elements - 1), _FARTHEST // width)
                    start -= reach * width if step < 0 else 0
                    elements = reach + 1
                    stride[out] = abs(step) * width if abs(step) > 1 else 0
                address[out, operand] = start if is_known else 0
                length[out, operand] = elements * width if is_known else 0
                quality[out, operand] = UNKNOWN if not is_known else ESTIMATED if guessed else EXACT
            out += 1
        if op == Op.SETBW:
            input_bytes, output_bytes = (instruction["ibiw"] + 7) // 8, (instruction["obiw"] + 7) // 8
        elif Op.SLDI <= op <= Op.SMULI:
            _run_scalar(instruction, values, known)
