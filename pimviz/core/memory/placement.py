"""Giving buffers addresses, so that no two that are live together overlap. A compiler's own may differ."""

from __future__ import annotations

import bisect
import hashlib
import math
from collections.abc import Sequence

import numpy as np

from pimviz.core.memory.model import Buffers
from pimviz.core.memory.numbers import MISSING

_HOST_ALIGNMENT = 16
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


def _end_to_end(sizes: np.ndarray, alignments: np.ndarray) -> np.ndarray:
    """Addresses at which no two buffers overlap, whenever they are live."""
    addresses, end = [], 0
    for size, alignment in zip(sizes.tolist(), alignments.tolist(), strict=True):
        addresses.append(_aligned(end, alignment))
        end = addresses[-1] + size
    return np.array(addresses, np.int64)


def _unplaced(buffers: Buffers, ids: np.ndarray, alignments: np.ndarray) -> tuple[np.ndarray, int]:
    """Those of these buffers that the compiler gave no address, and where the memory above the others begins."""
    given = buffers.given_address[ids]
    floor = int((given + buffers.bytes[ids]).max(initial=0))
    return ids[given == MISSING], _aligned(floor, int(alignments[ids].max(initial=1)))


def place_all(
    buffers: Buffers, alignments: np.ndarray, memories: Sequence[np.ndarray], apart: np.ndarray
) -> np.ndarray:
    """Each buffer's address. Those of each of the `memories` may share bytes if their lives do not meet.

    Those that are `apart` never do: cores keep their own time, so beside them the host's buffers have no lives.
    """
    addresses, placer = buffers.given_address.copy(), Placer()
    for memory in memories:
        ids, floor = _unplaced(buffers, memory, alignments)
        addresses[ids] = floor
        if len(ids := ids[buffers.bytes[ids] > 0]):
            lives = buffers.first_step[ids], buffers.last_step[ids]
            addresses[ids] += placer.place(buffers.bytes[ids], *lives, alignments[ids])
    ids, floor = _unplaced(buffers, apart, alignments)
    addresses[ids] = floor + _end_to_end(buffers.bytes[ids], np.maximum(alignments[ids], _HOST_ALIGNMENT))
    return addresses


def live_bytes(sizes: np.ndarray, first: np.ndarray, last: np.ndarray, steps: int = 0) -> np.ndarray:
    """The bytes that are live at each step, for at least `steps` steps."""
    change = np.zeros(max(steps, last.max(initial=-1) + 1) + 1, np.int64)
    np.add.at(change, first, sizes)
    np.subtract.at(change, last + 1, sizes)
    return np.cumsum(change[:-1])
