"""From the JSON of a core's notes to `NOTE` records. The text must end in a zero byte."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.core.isa.scanner.tokens import FAILED, byte_at, skip_value
from pimviz.core.model.kernels import records
from pimviz.support import compiling as jit

_QUOTE, _BACKSLASH, _COMMA, _COLON, _OPEN, _CLOSE = b'"\\,:{}'
_IS_SPACE = np.array([byte in b" \t\r\n" for byte in range(256)])
_MINUS, _POINT, _ZERO, _NINE, _E, _N = b"-.09en"
_LOWER_CASE = 0x20
_MOST = 2**31 - 1
_MOST_EXPONENT = 400


@jit.stage
def _after_spaces(text: np.ndarray, at: int) -> int:
    while _IS_SPACE[byte_at(text, at)]:
        at += 1
    return at


@jit.stage
def _word(text: np.ndarray, eights: np.ndarray, at: int) -> tuple[int, Any]:
    """A string with no escapes: the position after it, and its slot among the known words, or `STRANGER`."""
    if byte_at(text, at) != _QUOTE:
        return FAILED, records.STRANGER
    start = end = at + 1
    while byte_at(text, end) > _QUOTE and byte_at(text, end) != _BACKSLASH:
        end += 1
    if byte_at(text, end) != _QUOTE or start + records.LONGEST_WORD > len(eights):
        return FAILED, records.STRANGER
    # Three integers hold a whole word, so it is looked up and compared without another pass over its bytes.
    masks = records.MASKS[np.uint64(min(end - start, records.LONGEST_WORD))]
    first, second = eights[np.uint64(start)] & masks[0], eights[np.uint64(start + 8)] & masks[1]
    third = eights[np.uint64(start + 16)] & masks[2]
    slot = (first + second + third) * records.MULTIPLIER >> records.SHIFT
    known = records.WORDS[slot]
    return end + 1, np.int64(slot) if known[0] == first and known[1] == second and known[
        2
    ] == third else records.STRANGER


@jit.stage
def _whole_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """Plain digits, of 32 bits. A point or an exponent is left for the caller to fail on."""
    is_negative = byte_at(text, at) == _MINUS
    start = end = at + is_negative
    value = 0
    while _ZERO <= byte_at(text, end) <= _NINE and value <= _MOST:
        value, end = value * 10 + (byte_at(text, end) - _ZERO), end + 1
    is_sound = start < end and value <= _MOST and (end == start + 1 or byte_at(text, start) != _ZERO)
    return end if is_sound else FAILED, -value if is_negative else value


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


@jit.stage
def _value(text: np.ndarray, eights: np.ndarray, at: int, field: int, whole: np.ndarray, real: np.ndarray) -> int:
    """One value, into a row, if it is one that the field can have."""
    if field == records.UNKNOWN:
        return skip_value(text, at)
    if field == records.IMM:
        first, end = byte_at(text, at), skip_value(text, at)
        real[field] = np.nan if first == _N else _real(text, at, end)  # The compiler's JSON library writes NaN as null.
        return end if first == _N or _MINUS <= first <= _NINE else FAILED
    if field > records.STAGE:
        end, whole[np.uint64(field)] = _whole_number(text, at)
        return end
    end, slot = _word(text, eights, at)
    whole[field] = records.STAGE_AT[slot] if field == records.STAGE else records.OPERATION_AT[slot]
    return FAILED if whole[field] == records.UNKNOWN else end


@jit.stage
def _note(text: np.ndarray, eights: np.ndarray, at: int, whole: np.ndarray, real: np.ndarray) -> int:
    """One note, from its opening brace, if it has all that its operation needs."""
    whole[records.NODE] = -1
    given, is_last = 0, False
    while not is_last:
        end, slot = _word(text, eights, _after_spaces(text, at + 1))
        if end == FAILED:
            return FAILED
        end, field = _after_spaces(text, end), records.FIELD_AT[np.uint64(slot)]
        if byte_at(text, end) != _COLON:
            return FAILED
        end = _value(text, eights, _after_spaces(text, end + 1), field, whole, real)
        if end == FAILED:
            return FAILED
        at = _after_spaces(text, end)
        given |= 0 if field == records.UNKNOWN else 1 << field
        is_last = byte_at(text, at) != _COMMA
    lacking = (records.NEEDED[whole[records.OPERATION]] | 1 << records.OPERATION) & ~given
    return FAILED if lacking or byte_at(text, at) != _CLOSE else at + 1


@jit.kernel
def scan_notes(text: np.ndarray, eights: np.ndarray, at: int, whole: np.ndarray, real: np.ndarray) -> tuple[int, int]:
    """Read notes, with commas between, into zeroed rows. `whole` and `real` are two views of the same records.

    `eights` has the eight bytes from each position of `text` on. Stops at the first thing that is not a sound and
    plainly spelled note, or when the rows are full. Gives the position after the last note read, and how many it read.
    """
    done, row = at, 0
    while row < len(whole) and byte_at(text, at) == _OPEN:
        end = _note(text, eights, at, whole[row], real[row])
        if end == FAILED:
            break
        done, row = end, row + 1
        at = _after_spaces(text, end)
        if byte_at(text, at) != _COMMA:
            break
        at = _after_spaces(text, at + 1)
    return done, row
