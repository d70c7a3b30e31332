"""List scheduling: tasks are taken in a given order, and each goes into the first idle gap that holds it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.times import NONE, arrival, slowest_link, variable
from pimviz.analysis.scheduling.network import Network
from pimviz.support.compiling import inlined, kernel

_BLOCK = 64
"""Cores are passed over in blocks of this many, as a wide graph with no core limit opens one for every task."""

_ROOM_PER_TASK = 6
"""A core has at most one gap per task, its room doubles from 2, and the room that it outgrows is not used again."""


class Idle(NamedTuple):
    """When each core is idle: after `free`, and in so many `gaps`, kept in time order from `first` on."""

    begins: np.ndarray
    ends: np.ndarray
    first: np.ndarray
    gaps: np.ndarray
    room: np.ndarray
    free: np.ndarray
    last_gap_end: np.ndarray  # No gap of the core ends later.
    too_heavy: np.ndarray  # No gap of the core holds a task of this weight.
    block_free: np.ndarray  # By block: the least `free`, and the greatest `last_gap_end`.
    block_gap_end: np.ndarray


def all_idle(tasks: int, cores: int) -> Idle:
    """Cores that have nothing to do yet."""
    spans, counts = np.zeros((2, _ROOM_PER_TASK * tasks)), np.zeros((3, cores), np.int64)
    return Idle(*spans, *counts, *np.zeros((3, cores)), *np.zeros((2, cores // _BLOCK + 1)))


@inlined
def _first_fit(idle: Idle, core: int, ready: float, weight: float) -> tuple[float, int]:
    """The earliest start on the core, and the gap that it is in (`NONE` for after the last task)."""
    if ready + weight <= idle.last_gap_end[core] and weight < idle.too_heavy[core]:
        low = idle.first[core]
        high = stop = low + idle.gaps[core]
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
def _add_gap(idle: Idle, core: int, index: int, begin: float, end: float, taken: int) -> int:
    """Make a gap the core's `index`-th. Takes and returns how much of all the room is taken."""
    first, count = idle.first[core], idle.gaps[core]
    if count == idle.room[core]:
        for gap in range(count):
            idle.begins[taken + gap], idle.ends[taken + gap] = idle.begins[first + gap], idle.ends[first + gap]
        first = idle.first[core] = taken
        idle.room[core] = max(2, 2 * count)
        taken += idle.room[core]
    for gap in range(first + count, first + index, -1):
        idle.begins[gap], idle.ends[gap] = idle.begins[gap - 1], idle.ends[gap - 1]
    idle.begins[first + index], idle.ends[first + index] = begin, end
    idle.gaps[core] += 1
    return taken


@inlined
def _occupy(idle: Idle, core: int, gap: int, start: float, finish: float, lightest: float, taken: int) -> int:
    """Take a span out of the core's idle time. What is left is kept as a new gap only if some task could fit it."""
    if gap == NONE:
        begin, index = idle.free[core], idle.gaps[core]
        idle.free[core] = finish
    else:
        begin, index = idle.begins[gap], gap - idle.first[core]
        idle.begins[gap] = finish
    if begin + lightest > start:
        return taken
    if gap == NONE:
        idle.last_gap_end[core], idle.too_heavy[core] = start, np.inf
    return _add_gap(idle, core, index, begin, start, taken)


@inlined
def _soonest_core(net: Network, idle: Idle, task: int, finish: np.ndarray, core: np.ndarray) -> int:
    """The core where the task can start first, the lowest on a tie."""
    weight, cores = net.weight[task], len(idle.free)
    far, chosen = slowest_link(net.parents, task, finish, core)
    best = np.inf
    if chosen != NONE:
        best = _first_fit(idle, chosen, arrival(net.parents, task, finish, core, chosen), weight)[0]
    for block in range(len(idle.block_free)):
        if far > best or (far == best and block * _BLOCK >= chosen):  # No other core has the data before `far`.
            break
        soonest = far if far + weight <= idle.block_gap_end[block] else max(far, idle.block_free[block])
        for other in range(block * _BLOCK, min((block + 1) * _BLOCK, cores)):
            if soonest > best or (soonest == best and other >= chosen):
                break
            start = _first_fit(idle, other, far, weight)[0]
            if start < best or (start == best and other < chosen):
                best, chosen = start, other
    return chosen


@inlined
def _sum_up_block(idle: Idle, core: int) -> None:
    block = core // _BLOCK
    idle.block_gap_end[block] = max(idle.block_gap_end[block], idle.last_gap_end[core])
    idle.block_free[block] = np.inf
    for other in range(block * _BLOCK, min((block + 1) * _BLOCK, len(idle.free))):
        idle.block_free[block] = min(idle.block_free[block], idle.free[other])


@kernel(plain_seconds=lambda net, order, core, idle, _: 3e-6 * net.size + 3e-7 * len(order) * len(idle.free))
def fill_gaps(net: Network, order: np.ndarray, core: np.ndarray, idle: Idle, lightest: float) -> np.ndarray:
    """Each task's start. A task whose `core` is `NONE` is given the one where it finishes first, the lowest on a tie.

    `lightest` is the least task weight.
    """
    start, finish = np.zeros(len(order)), np.zeros(len(order))
    taken = variable(0)
    for task in order:
        weight, here = net.weight[task], core[task]
        if here == NONE:
            here = core[task] = _soonest_core(net, idle, task, finish, core)
        begin, gap = _first_fit(idle, here, arrival(net.parents, task, finish, core, here), weight)
        start[task], finish[task] = begin, begin + weight
        taken = _occupy(idle, here, gap, begin, begin + weight, lightest, taken)
        if len(idle.block_free) > 1:
            _sum_up_block(idle, here)
    return start
