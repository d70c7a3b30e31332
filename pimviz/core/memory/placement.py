"""Giving buffers addresses, so that no two that are live together overlap. A compiler's own may differ."""

from __future__ import annotations

import bisect
import hashlib
import math

import numpy as np

_MAX_BY_SIZE = 1000  # buffers; placing the largest first is quadratic
_MAX_GAPS_TRIED = 200  # for one buffer, before it goes above all others


def _aligned(address: int, alignment: int) -> int:
    return address + -address % alignment


def _in_order_of_time(sizes: np.ndarray, first: np.ndarray, last: np.ndarray, alignments: np.ndarray) -> np.ndarray:
    """Each buffer takes the lowest gap that holds it when it is first touched."""
    count, size_of, alignment_of = len(sizes), sizes.tolist(), alignments.tolist()
    addresses = [0] * count
    starts: list[int] = [0]  # the gaps, in order; the last has no end
    ends: list[float] = [math.inf]
    for event in np.argsort(np.concatenate([2 * first, 2 * last + 1]), kind="stable").tolist():
        if event < count:
            size, alignment, gap = size_of[event], alignment_of[event], 0
            while ends[gap] - (address := starts[gap] + -starts[gap] % alignment) < size:
                gap = gap + 1 if gap < _MAX_GAPS_TRIED else len(starts) - 1
            if address > starts[gap]:  # What alignment skips stays free.
                starts.insert(gap, starts[gap])
                ends.insert(gap, address)
                gap += 1
            addresses[event], starts[gap] = address, address + size
            if starts[gap] == ends[gap]:
                del starts[gap], ends[gap]
        else:
            start = addresses[event - count]
            end, gap = start + size_of[event - count], bisect.bisect(starts, start)
            if starts[gap] == end:
                starts[gap] = start
            else:
                starts.insert(gap, start)
                ends.insert(gap, end)
            if gap and ends[gap - 1] == start:
                del ends[gap - 1], starts[gap]
    return np.array(addresses, np.int64)


def _largest_first(sizes: np.ndarray, first: np.ndarray, last: np.ndarray, alignments: np.ndarray) -> np.ndarray:
    """Each buffer takes the lowest gap among the larger ones that are live with it."""
    addresses = np.full(len(sizes), -1, np.int64)
    for buffer in np.lexsort((first - last, -sizes)):
        others = np.flatnonzero((addresses >= 0) & (first <= last[buffer]) & (last >= first[buffer]))
        address = 0
        for start, size in sorted(zip(addresses[others].tolist(), sizes[others].tolist(), strict=True)):
            if start - address >= sizes[buffer]:
                break
            address = max(address, _aligned(start + size, int(alignments[buffer])))
        addresses[buffer] = address
    return addresses


class Placer:
    """Places the buffers of one memory after another. Cores often do the same work, which is then placed once."""

    def __init__(self) -> None:
        self._placed: dict[bytes, np.ndarray] = {}

    def place(self, sizes: np.ndarray, first: np.ndarray, last: np.ndarray, alignments: np.ndarray) -> np.ndarray:
        """The address of each buffer. Sizes are positive, and `last` is a step at which it is still live."""
        key = hashlib.blake2b(np.stack([sizes, first, last, alignments]).tobytes()).digest()
        if key not in self._placed:
            tries = [_in_order_of_time(sizes, first, last, alignments)]
            if len(sizes) <= _MAX_BY_SIZE and (tries[0] + sizes).max() > live_bytes(sizes, first, last).max():
                tries.append(_largest_first(sizes, first, last, alignments))
            self._placed[key] = min(tries, key=lambda addresses: (addresses + sizes).max())
        return self._placed[key]


def end_to_end(sizes: np.ndarray, alignments: np.ndarray) -> np.ndarray:
    """Addresses at which no two buffers overlap, whenever they are live."""
    addresses, end = [], 0
    for size, alignment in zip(sizes.tolist(), alignments.tolist(), strict=True):
        addresses.append(_aligned(end, alignment))
        end = addresses[-1] + size
    return np.array(addresses, np.int64)


def live_bytes(sizes: np.ndarray, first: np.ndarray, last: np.ndarray, steps: int = 0) -> np.ndarray:
    """The bytes that are live at each step, for at least `steps` steps."""
    change = np.zeros(max(steps, last.max(initial=-1) + 1) + 1, np.int64)
    np.add.at(change, first, sizes)
    np.subtract.at(change, last + 1, sizes)
    return np.cumsum(change[:-1])
