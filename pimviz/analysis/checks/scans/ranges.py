"""Reads of bytes that nothing wrote, and instructions that touch the same bytes at the same time.

An operand is `low[i, k]:high[i, k]`, where `k` is 0 for the one that is written. The first that is read may be strided:
it then has only `width[i]` bytes in every `stride[i]`.
"""

from __future__ import annotations

import numpy as np

from pimviz.support import compiling as jit

NONE = -1

_MOST_GAPS = 1024  # A strided read is given up after so many gaps that it steps over, which bounds the time.


@jit.helper
def _first_shared(low: int, high: int, stride: int, width: int, start: int, end: int) -> int:
    """The operand's first byte in `start:end`, or `NONE`."""
    byte = max(low, start)
    if stride and (byte - low) % stride >= width:
        byte += stride - (byte - low) % stride
    return byte if byte < min(high, end) else NONE


@jit.helper
def _piece_of(edges: np.ndarray, byte: int) -> int:
    first, last = 0, len(edges) - 1
    while first < last:
        middle = (first + last + 1) // 2
        if edges[middle] <= byte:
            first = middle
        else:
            last = middle - 1
    return first


@jit.helper
def _next_unwritten(onward: np.ndarray, piece: int) -> int:
    while onward[piece] != piece:
        onward[piece] = onward[onward[piece]]
        piece = onward[piece]
    return piece


@jit.kernel(plain_seconds=lambda low, *_: 1.5e-5 * len(low))
def find_unwritten(
    low: np.ndarray,
    high: np.ndarray,
    stride: np.ndarray,
    width: np.ndarray,
    edges: np.ndarray,
    onward: np.ndarray,
    found: np.ndarray,
) -> None:
    """Set `found[i]` to the first byte that instruction `i` reads and no earlier one wrote.

    `edges` cuts memory into pieces wherever a write starts or ends, from 0 to beyond every address. `onward` starts as
    each piece's own number, and becomes a union-find that leads from a piece to the next one that is not written.
    """
    for i in range(len(low)):
        for k in range(1, 3):
            if low[i, k] >= high[i, k] or found[i] != NONE:
                continue
            piece = _next_unwritten(onward, _piece_of(edges, low[i, k]))
            for _ in range(_MOST_GAPS):
                if found[i] != NONE or edges[piece] >= high[i, k]:
                    break
                step = stride[i] if k == 1 else 0
                found[i] = _first_shared(low[i, k], high[i, k], step, width[i], edges[piece], edges[piece + 1])
                piece = _next_unwritten(onward, piece + 1)
        if low[i, 0] < high[i, 0]:
            piece = _next_unwritten(onward, _piece_of(edges, low[i, 0]))
            while edges[piece] < high[i, 0]:
                onward[piece] = piece + 1
                piece = _next_unwritten(onward, piece)


@jit.kernel(plain_seconds=lambda low, *_: 1e-5 * len(low))
def find_races(
    low: np.ndarray, high: np.ndarray, stride: np.ndarray, width: np.ndarray, times: np.ndarray, found: np.ndarray
) -> None:
    """Find each instruction that starts before an earlier one has ended, where one writes what the other touches.

    `times[i]` is its dispatch, start and end. `found[i]` becomes the earlier instruction, that one's operand, its own
    operand, and the first byte that they share.
    """
    in_flight = np.empty(len(low), np.int64)
    count = 0
    for i in range(len(low)):
        dispatch, start, end = times[i, 0], times[i, 1], times[i, 2]
        if np.isnan(end):
            continue
        kept = 0
        for position in range(count):
            earlier = in_flight[position]
            if times[earlier, 2] > dispatch:
                in_flight[kept] = earlier
                kept += 1
            if times[earlier, 2] <= start:
                continue
            for pair in range(5):  # Its write against each of the earlier one's operands, then its two reads.
                writer, other, k = (i, earlier, pair) if pair < 3 else (earlier, i, pair - 2)
                step = stride[other] if k == 1 else 0
                byte = _first_shared(low[other, k], high[other, k], step, width[other], low[writer, 0], high[writer, 0])
                if byte != NONE:
                    found[i, 0], found[i, 3] = earlier, byte
                    found[i, 1], found[i, 2] = (k, 0) if pair < 3 else (0, k)
        in_flight[kept] = i
        count = kept + 1
