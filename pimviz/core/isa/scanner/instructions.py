"""The fast way through an array of instructions.

It takes only what is plainly right. At anything else, be it a fault, an odd spelling or the end of the text at hand,
it stops before that instruction, and the reader looks at that one in Python.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.isa.opcodes import Op
from pimviz.core.isa.scanner import tokens, words
from pimviz.core.isa.scanner.tokens import FAILED, byte_at, skip_space
from pimviz.support import compiling as jit

# Beyond the fields, `values` holds the op's word and the `offset_value` that stands outside `offset`, as in `sld`.
_OP_WORD = words.OP
_OUTER_OFFSET = words.OP + 1
VALUES = words.OP + 2
_NOT_GIVEN = 1 << 40
_FIRST_LETTER = ord("a")


@jit.stage
def _store(values: np.ndarray, record: Any) -> None:
    record["op"] = words.CODE_OF_WORD[values[_OP_WORD]]
    record["rd"] = values[words.RD]
    record["rs1"] = values[words.RS1]
    record["rs2"] = values[words.RS2]
    record["imm"] = values[words.IMM]
    record["len"] = values[words.LEN]
    record["size"] = values[words.SIZE]
    record["offset_select"] = values[words.OFFSET_SELECT]
    record["offset_value"] = values[words.OFFSET_VALUE]
    record["core"] = values[words.CORE]
    record["group"] = values[words.GROUP]
    record["mbiw"] = values[words.MBIW]
    record["relu"] = values[words.RELU]
    record["ibiw"] = values[words.IBIW]
    record["obiw"] = values[words.OBIW]
    record["event_register"] = values[words.EVENT_REGISTER]
    record["wait_value"] = values[words.WAIT_VALUE]


@jit.stage
def _members(text: np.ndarray, at: int, values: np.ndarray) -> tuple[int, int]:
    """From just inside an instruction's brace to just past its end. Also gives a bit for each thing to be noted."""
    notes = 0
    in_offset = False
    while True:
        at, key = tokens.quoted_word(text, skip_space(text, at))
        at = tokens.after_colon(text, at)
        if at == FAILED:
            return FAILED, 0
        of_offset = key == words.OFFSET_SELECT or key == words.OFFSET_VALUE
        if key < words.OP and (of_offset == in_offset or key == words.OFFSET_VALUE):
            at, value, fraction = tokens.number(text, at) if byte_at(text, at) < _FIRST_LETTER else _truth(text, at)
            if not words.RANGES[key, 0] <= value <= words.RANGES[key, 1]:
                return FAILED, 0
            values[key if of_offset == in_offset else _OUTER_OFFSET] = value
            notes |= fraction << words.FRACTION
        elif key == words.OP and not in_offset:
            at, values[_OP_WORD] = tokens.quoted_word(text, at)
        elif key == words.OFFSET and not in_offset:
            if byte_at(text, at) != tokens.OPEN_OBJECT:
                return FAILED, 0
            values[words.OFFSET_SELECT] = values[words.OFFSET_VALUE] = 0
            in_offset, at = True, skip_space(text, at + 1)
            if byte_at(text, at) != tokens.CLOSE_OBJECT:
                continue
        else:
            at = tokens.skip_value(text, at)
            notes |= 1 << words.IGNORED_KEY
        if at == FAILED:
            return FAILED, 0
        at = skip_space(text, at)
        if in_offset and byte_at(text, at) == tokens.CLOSE_OBJECT:
            in_offset, at = False, skip_space(text, at + 1)
        if byte_at(text, at) != tokens.COMMA:
            return at + 1 if byte_at(text, at) == tokens.CLOSE_OBJECT else FAILED, notes
        at += 1


@jit.stage
def _truth(text: np.ndarray, at: int) -> tuple[int, int, bool]:
    at, word = tokens.bare_word(text, at)
    return FAILED if word == words.NULL else at, 1 if word == words.TRUE else 0, False


@jit.kernel
def scan(text: np.ndarray, at: int, code: np.ndarray, noted: np.ndarray, values: np.ndarray) -> tuple[int, int]:
    """Fill the zeroed `code` from text of the form `, {…}, {…}`. Gives where it stopped, and how many it took.

    `noted` counts instructions with an ignored key, a fraction, or another spelling of the op. The first of each kind
    is left to the reader, which keeps it as the example. `values` is room for `VALUES` numbers.
    """
    for count in range(len(code)):
        start = skip_space(text, at)
        if byte_at(text, start) != tokens.COMMA:
            return at, count
        start = skip_space(text, start + 1)
        if byte_at(text, start) != tokens.OPEN_OBJECT:
            return at, count
        for index in range(VALUES):
            values[index] = 0
        values[_OUTER_OFFSET] = _NOT_GIVEN
        end, notes = _members(text, start + 1, values)
        if end == FAILED or not words.FIRST_OP <= values[_OP_WORD] < words.OTHER:
            return at, count
        if values[_OUTER_OFFSET] != _NOT_GIVEN:
            if words.CODE_OF_WORD[values[_OP_WORD]] == Op.SLD:
                values[words.OFFSET_VALUE] = values[_OUTER_OFFSET]
            else:
                notes |= 1 << words.IGNORED_KEY
        notes |= (values[_OP_WORD] >= words.FIRST_ALIAS) << words.RESPELLED
        if notes:
            for kind in range(len(noted)):
                if notes >> kind & 1 and not noted[kind]:
                    return at, count
            for kind in range(len(noted)):
                noted[kind] += notes >> kind & 1
        _store(values, code[count])
        at = end
    return at, len(code)
