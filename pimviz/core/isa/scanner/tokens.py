"""JSON's tokens. Each function takes a position and gives the position after the token, or `FAILED`.

The text must end in a zero byte. No token holds one, so every loop stops there and none needs a bounds check.
"""

# ruff: noqa: SIM109 (numba compiles `in` on a tuple to a loop)
from __future__ import annotations

import numpy as np

from pimviz.core.isa.scanner import words
from pimviz.support import compiling as jit

FAILED = -1

QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b'"\\:,{}[]'
_SPACE, _TAB, _LINE_FEED, _RETURN = b" \t\n\r"
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _A, _E, _F, _U, _Z = b"-+.09aefuz"
_LOWER_CASE = 0x20
_IS_ESCAPE = np.array([byte in b'"\\/bfnrt' for byte in range(256)])
_MOST_DEPTH = 62  # One bit of an integer says for each level whether it is an object.
_HUGE = 10**17  # Past any field's range. Digits beyond it only scale the number.


@jit.stage
def byte_at(text: np.ndarray, at: int) -> int:
    """Indexing by an unsigned number spares the test for a negative one."""
    return text[np.uint64(at)]


@jit.stage
def skip_space(text: np.ndarray, at: int) -> int:
    byte = byte_at(text, at)
    while byte <= _SPACE and (byte == _SPACE or byte == _LINE_FEED or byte == _RETURN or byte == _TAB):
        at += 1
        byte = byte_at(text, at)
    return at


@jit.stage
def quoted_word(text: np.ndarray, at: int) -> tuple[int, int]:
    """A string with no escapes, and which word it is."""
    if byte_at(text, at) != QUOTE:
        return FAILED, words.OTHER
    state = np.uint16(words.ROOT)
    while True:
        at += 1
        byte = byte_at(text, at)
        if byte == QUOTE:
            return at + 1, words.WORD_AT[state]
        if byte < _SPACE or byte == BACKSLASH:
            return FAILED, words.OTHER
        state = words.FOLLOWING[state, byte]


@jit.stage
def bare_word(text: np.ndarray, at: int) -> tuple[int, int]:
    """`false`, `true` or `null`, and which."""
    state = np.uint16(words.ROOT)
    while _A <= byte_at(text, at) <= _Z:
        state = words.FOLLOWING[state, byte_at(text, at)]
        at += 1
    word = words.WORD_AT[state]
    return at if words.FALSE <= word <= words.NULL else FAILED, word


@jit.stage
def _digits(text: np.ndarray, at: int, value: int) -> tuple[int, int, int]:
    """One digit or more: `value` with them appended, and how many of them it had no room for."""
    start, dropped = at, 0
    while _ZERO <= byte_at(text, at) <= _NINE:
        if value < _HUGE:
            value = value * 10 + (byte_at(text, at) - _ZERO)
        else:
            dropped += 1
        at += 1
    return at if at > start else FAILED, value, dropped


@jit.stage
def number(text: np.ndarray, at: int) -> tuple[int, int, bool]:
    """A number cut to an integer, and whether that lost a fraction. One of more than 17 digits comes out as huge."""
    negative = byte_at(text, at) == _MINUS
    start = at + negative
    at, value, scale = _digits(text, start, 0)
    if at == FAILED or (at > start + 1 and byte_at(text, start) == _ZERO):
        return FAILED, 0, False
    if byte_at(text, at) == _POINT:
        start = at + 1
        at, value, dropped = _digits(text, start, value)
        if at == FAILED:
            return FAILED, 0, False
        scale -= at - start - dropped
    if byte_at(text, at) | _LOWER_CASE == _E:
        sign = byte_at(text, at + 1)
        at, exponent, _ = _digits(text, at + 1 + (sign == _MINUS or sign == _PLUS), 0)
        scale += -exponent if sign == _MINUS else exponent
    fraction = False
    while scale < 0 and value:
        fraction |= value % 10 != 0
        value, scale = value // 10, scale + 1
    while scale > 0 and 0 < value < _HUGE:
        value, scale = value * 10, scale - 1
    return at, -value if negative else value, fraction


@jit.stage
def _skip_string(text: np.ndarray, at: int) -> int:
    if byte_at(text, at) != QUOTE:
        return FAILED
    hex_digits = 0
    while True:
        at += 1
        byte = byte_at(text, at)
        if hex_digits:
            hex_digits -= 1
            if not (_ZERO <= byte <= _NINE or _A <= byte | _LOWER_CASE <= _F):
                return FAILED
        elif byte == QUOTE:
            return at + 1
        elif byte < _SPACE:
            return FAILED
        elif byte == BACKSLASH:
            at += 1
            if byte_at(text, at) == _U:
                hex_digits = 4
            elif not _IS_ESCAPE[byte_at(text, at)]:
                return FAILED


@jit.stage
def after_colon(text: np.ndarray, at: int) -> int:
    """From the end of a key, which may be `FAILED`, to the start of its value."""
    if at == FAILED:
        return FAILED
    at = skip_space(text, at)
    return skip_space(text, at + 1) if byte_at(text, at) == COLON else FAILED


@jit.stage
def skip_value(text: np.ndarray, at: int) -> int:
    """Any value, checked but not kept."""
    depth = objects = 0
    while at != FAILED:
        byte = byte_at(text, at)
        opened = byte == OPEN_OBJECT or byte == OPEN_ARRAY
        if opened:
            depth, objects, at = depth + 1, objects * 2 + (byte == OPEN_OBJECT), at + 1
        elif byte == QUOTE:
            at = _skip_string(text, at)
        else:
            at = bare_word(text, at)[0] if byte >= _A else number(text, at)[0]
        if at == FAILED or depth >= _MOST_DEPTH:
            break
        at = skip_space(text, at)
        while depth and byte_at(text, at) == (CLOSE_OBJECT if objects & 1 else CLOSE_ARRAY):
            depth, objects, opened, at = depth - 1, objects >> 1, False, skip_space(text, at + 1)
        if not depth:
            return at
        if not opened:
            if byte_at(text, at) != COMMA:
                break
            at = skip_space(text, at + 1)
        if objects & 1:
            at = after_colon(text, _skip_string(text, at))
    return FAILED
