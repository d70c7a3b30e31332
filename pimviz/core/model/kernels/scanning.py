"""From the JSON of a core's notes to `NOTE` records. The text must end in a zero byte."""

from __future__ import annotations

import numpy as np

from pimviz.core.isa.scanner.tokens import FAILED, after_colon, byte_at, number, skip_space, skip_value
from pimviz.core.model.kernels import records
from pimviz.support import compiling as jit

_QUOTE, _BACKSLASH, _COMMA, _OPEN, _CLOSE, _SPACE = b'"\\,{} '
_MINUS, _POINT, _ZERO, _NINE, _E, _N = b"-.09en"
_LOWER_CASE = 0x20
_MOST = 2**31 - 1
_MOST_EXPONENT = 400
_BEGUN = 1 << len(records.FIELDS)


@jit.inlined
def _word(text: np.ndarray, at: int) -> tuple[int, int]:
    """A string with no escapes: the position after it, and the trie's state."""
    state = np.uint16(records.ROOT)
    if byte_at(text, at) != _QUOTE:
        return FAILED, state
    while True:
        at += 1
        byte = byte_at(text, at)
        if byte == _QUOTE:
            return at + 1, state
        if byte < _SPACE or byte == _BACKSLASH:
            return FAILED, state
        state = records.FOLLOWING[state, byte]


@jit.helper
def _real(text: np.ndarray, at: int, end: int) -> float:
    """The value of a number that is known to be well formed, to far more than single precision."""
    sign = -1.0 if byte_at(text, at) == _MINUS else 1.0
    value, scale, past_point = 0.0, 0, False
    while at < end and byte_at(text, at) | _LOWER_CASE != _E:
        past_point |= byte_at(text, at) == _POINT
        if _ZERO <= byte_at(text, at) <= _NINE:
            value, scale = value * 10 + (byte_at(text, at) - _ZERO), scale - past_point
        at += 1
    exponent = 0
    for place in range(at + 1, end):
        if _ZERO <= byte_at(text, place) <= _NINE:
            exponent = min(exponent * 10 + byte_at(text, place) - _ZERO, _MOST_EXPONENT)
    scale += -exponent if at < end and byte_at(text, at + 1) == _MINUS else exponent
    return sign * (value * 10.0**scale if value else 0.0)


@jit.inlined
def _field(text: np.ndarray, at: int, field: int, whole: np.ndarray, real: np.ndarray, row: int) -> int:
    """One value, if it is one that the field can have."""
    if field <= records.STAGE:
        end, state = _word(text, at)
        meaning = records.STAGE_AT[state] if field == records.STAGE else records.OPERATION_AT[state]
        whole[row, field] = meaning
        return FAILED if meaning == records.UNKNOWN else end
    if field == records.IMM and byte_at(text, at) == _N:  # The compiler's JSON library writes NaN as null.
        real[row, field] = np.nan
        return skip_value(text, at)
    end, value, is_fraction = number(text, at)
    if field == records.IMM:
        real[row, field] = _real(text, at, end)
    elif is_fraction or abs(value) > _MOST:
        return FAILED
    else:
        whole[row, field] = value
    return end


@jit.kernel
def scan_notes(text: np.ndarray, at: int, whole: np.ndarray, real: np.ndarray, row: int) -> tuple[int, int]:
    """Read notes, with commas between, into zeroed rows. `whole` and `real` are two views of the same records.

    Stops at the first thing that is not a sound and plainly spelled note, or when the rows are full. Gives the
    position after the last note read, and the next row.
    """
    done = at
    while row < len(whole) and byte_at(text, at) == _OPEN:
        whole[row, records.NODE] = -1
        given = 0
        while at != FAILED and (given == 0 or byte_at(text, at) == _COMMA):
            at, state = _word(text, skip_space(text, at + 1))
            at, field = after_colon(text, at), records.FIELD_AT[state]
            if at != FAILED:
                at = skip_value(text, at) if field == records.UNKNOWN else _field(text, at, field, whole, real, row)
            given |= _BEGUN if field == records.UNKNOWN else 1 << field
            at = FAILED if at == FAILED else skip_space(text, at)
        if at == FAILED or byte_at(text, at) != _CLOSE:
            break
        if (records.NEEDED[whole[row, records.OPERATION]] | 1 << records.OPERATION) & ~given:
            break
        done, row = at + 1, row + 1
        at = skip_space(text, done)
        if byte_at(text, at) != _COMMA:
            break
        at = skip_space(text, at + 1)
    return done, row
