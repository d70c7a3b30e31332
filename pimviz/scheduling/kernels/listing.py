"""List scheduling: tasks are taken in a given order, and each goes into the first idle gap that holds it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.jit import inlined, kernel
from pimviz.scheduling.kernels.times import NONE, arrival, slowest_link
from pimviz.scheduling.network import Network

_BLOCK = 64
"""Cores are passed over in blocks of this many, as a wide graph with no core limit opens one for every task."""

_ROOM_PER_TASK = 6
"""A core has at most one gap per task, its room doubles from 2, and the room that it outgrows is not used again."""


class _Idle(NamedTuple):
    """When each core is idle: after `free`, and in `count` gaps, kept in time order from `first` on."""

    begins: np.ndarray
    ends: np.ndarray
    first: np.ndarray
    count: np.ndarray
    room: np.ndarray
    free: np.ndarray
    last_gap_end: np.ndarray  # No gap of the core ends later.
    too_heavy: np.ndarray  # No gap of the core holds a task of this weight.


@inlined
def _first_fit(idle: _Idle, core: int, ready: float, weight: float) -> tuple[float, int]:
    """The earliest start on the core, and the gap that it is in (`NONE` for after the last task)."""
    if ready + weight <= idle.last_gap_end[core] and weight < idle.too_heavy[core]:
        low = idle.first[core]
        high = stop = low + idle.count[core]
        while low < high:
            middle = (low + high) // 2
            if idle.ends[middle] < ready + weight:
                low = middle + 1
            else:
                high = middle
        for gap in range(low, stop):
            if idle.begins[gap] + weight <= idle.ends[gap]:
                return max(ready, idle.begins[gap]), gap
        if low == idle.first[core]:
            idle.too_heavy[core] = weight
    return max(ready, idle.free[core]), NONE


@inlined
def _add_gap(idle: _Idle, core: int, index: int, begin: float, end: float, taken: int) -> int:
    """Make a gap the core's `index`-th. Takes and returns how much of all the room is taken."""
    first, count = idle.first[core], idle.count[core]
    if count == idle.room[core]:
        for gap in range(count):
            idle.begins[taken + gap], idle.ends[taken + gap] = idle.begins[first + gap], idle.ends[first + gap]
        first = idle.first[core] = taken
        idle.room[core] = max(2, 2 * count)
        taken += idle.room[core]
    for gap in range(first + count, first + index, -1):
        idle.begins[gap], idle.ends[gap] = idle.begins[gap - 1], idle.ends[gap - 1]
    idle.begins[first + index], idle.ends[first + index] = begin, end
    idle.count[core] += 1
    return taken


@inlined
def _occupy(idle: _Idle, core: int, gap: int, start: float, finish: float, lightest: float, taken: int) -> int:
    """Take a span out of the core's idle time. What is left is kept as a new gap only if some task could fit it."""
    if gap == NONE:
        begin, index = idle.free[core], idle.count[core]
        idle.free[core] = finish
    else:
        begin, index = idle.begins[gap], gap - idle.first[core]
        idle.begins[gap] = finish
    if begin + lightest > start:
        return taken
    if gap == NONE:
        idle.last_gap_end[core], idle.too_heavy[core] = start, np.inf
    return _add_gap(idle, core, index, begin, start, taken)


@kernel
def fill_gaps(net: Network, order: np.ndarray, core: np.ndarray, cores: int, lightest: float) -> np.ndarray:
    """Each task's start. A task whose `core` is `NONE` is given the one where it finishes first, the lowest on a tie.

    `lightest` is the least task weight.
    """
    count = len(order)
    start, finish = np.zeros(count), np.zeros(count)
    idle = _Idle(
        np.zeros(_ROOM_PER_TASK * count),
        np.zeros(_ROOM_PER_TASK * count),
        np.zeros(cores, np.int64),
        np.zeros(cores, np.int64),
        np.zeros(cores, np.int64),
        np.zeros(cores),
        np.zeros(cores),
        np.zeros(cores),
    )
    block_free, block_gap_end = np.zeros(cores // _BLOCK + 1), np.zeros(cores // _BLOCK + 1)
    taken = np.int64(0)
    for task in order:
        weight, here = net.weight[task], core[task]
        if here == NONE:
            far, near_core = slowest_link(net.parents, task, finish, core)
            best = np.inf
            if near_core != NONE:
                here = near_core
                best = _first_fit(idle, here, arrival(net.parents, task, finish, core, here), weight)[0]
            for low in range(0, cores, _BLOCK):
                block = low // _BLOCK
                soonest = far if far + weight <= block_gap_end[block] else max(far, block_free[block])
                for other in range(low, min(low + _BLOCK, cores)):
                    if soonest > best or (soonest == best and other >= here):
                        break
                    begin = max(far, idle.free[other])
                    if far + weight <= idle.last_gap_end[other]:
                        begin = _first_fit(idle, other, far, weight)[0]
                    if begin < best or (begin == best and other < here):
                        best, here = begin, other
            core[task] = here
        start[task], gap = _first_fit(idle, here, arrival(net.parents, task, finish, core, here), weight)
        finish[task] = start[task] + weight
        taken = _occupy(idle, here, gap, start[task], finish[task], lightest, taken)
        if cores > _BLOCK:
            block = here // _BLOCK
            block_gap_end[block] = max(block_gap_end[block], idle.last_gap_end[here])
            block_free[block] = np.inf
            for other in range(block * _BLOCK, min((block + 1) * _BLOCK, cores)):
                block_free[block] = min(block_free[block], idle.free[other])
    return start
