"""List scheduling: tasks are taken in a given order, and each goes into the first idle gap that holds it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.times import NONE, arrival, slowest_link, variable
from pimviz.analysis.scheduling.network import Network
from pimviz.support.compiling import inlined, kernel

_BLOCK = 64
"""Cores are passed over in blocks of this many, as a wide graph with no core limit opens one for every task."""

_ROOM_PER_TASK = 6
"""A core has at most one gap per task, its room doubles from 2, and the room that it outgrows is not used again."""


_WORD = 62
_ALL_BOOKED = (1 << _WORD) - 1
_MOST_WORDS = 1 << 25
_SLOTS_PER_WEIGHT = 3


class Calendar(NamedTuple):
    """For each `slot` of time, a bit for each core on which no task can start then. The last slot is never booked.

    On a wide graph, it saves asking each of thousands of cores whether it has a gap at the time in question.
    """

    booked: np.ndarray  # By word of cores, then by slot. Memory is taken only for the cores that are used.
    first_word: np.ndarray  # By slot: all words before this one are booked in full.
    slot: float


def empty_calendar(net: Network, cores: int, horizon: float) -> Calendar:
    """`horizon` is about the makespan. With none, or with few cores, the calendar has one slot and is not used."""
    words, usual = cores // _WORD + 1, float(net.weight.mean()) / _SLOTS_PER_WEIGHT if len(net.weight) else 0.0
    if cores <= _BLOCK or not horizon or not usual:
        return Calendar(np.zeros((words, 1), np.int64), np.zeros(1, np.int64), 1.0)
    slots = int(min(horizon / usual, _MOST_WORDS // words)) + 1
    return Calendar(np.zeros((words, slots + 1), np.int64), np.zeros(slots + 1, np.int64), horizon / slots)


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
def _slot_at(calendar: Calendar, time: float) -> int:
    return int(min(time / calendar.slot, len(calendar.first_word) - 1))


@inlined
def _book(calendar: Calendar, idle: Idle, core: int, start: float, finish: float, lightest: float) -> None:
    """Note the slots that a task has just filled. The first and the last may still have room beside it."""
    first, last = _slot_at(calendar, start), _slot_at(calendar, finish)
    for slot in range(max(0, first - 1), min(last + 1, len(calendar.first_word) - 1)):
        if (
            first < slot < last
            or _slot_at(calendar, _first_fit(idle, core, (slot - 1e-6) * calendar.slot, lightest)[0]) > slot
        ):
            calendar.booked[core // _WORD, slot] |= 1 << (core % _WORD)
            while calendar.booked[calendar.first_word[slot], slot] == _ALL_BOOKED:
                calendar.first_word[slot] += 1


@inlined
def _first_idle_core(calendar: Calendar, idle: Idle, time: float, weight: float, lightest: float, below: int) -> int:
    """The lowest core, of those `below` one, on which a task can start at just this time; or `NONE`."""
    # Where it fits, the lightest task could start in any of these slots.
    first = _slot_at(calendar, time)
    stop = max(first + 1, _slot_at(calendar, time + weight - lightest - calendar.slot / 2) + 1)
    for word in range(max(calendar.first_word[first], calendar.first_word[stop - 1]), (below - 1) // _WORD + 1):
        free = _ALL_BOOKED
        for slot in range(first, stop):
            free &= ~calendar.booked[word, slot]
        while free:
            core = word * _WORD + int(math.log2(free & -free))
            if core < below and _first_fit(idle, core, time, weight)[0] == time:
                return core
            free &= free - 1
    return NONE


@inlined
def _soonest_core(
    net: Network, idle: Idle, calendar: Calendar, task: int, finish: np.ndarray, core: np.ndarray, lightest: float
) -> int:
    """The core where the task can start first, the lowest on a tie."""
    weight, cores = net.weight[task], len(idle.free)
    far, chosen = slowest_link(net.parents, task, finish, core)
    best = np.inf
    if chosen != NONE:
        best = _first_fit(idle, chosen, arrival(net.parents, task, finish, core, chosen), weight)[0]
    if best < far:  # No other core has the data before `far`.
        return chosen
    if len(calendar.first_word) > 1:
        other = _first_idle_core(calendar, idle, far, weight, lightest, chosen if best == far else cores)
        if other != NONE or best == far:
            return chosen if other == NONE else other
    for block in range(len(idle.block_free)):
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


@kernel(plain_seconds=lambda net, order, core, idle, *_: 3e-6 * net.size + 3e-7 * len(order) * len(idle.free))
def fill_gaps(
    net: Network, order: np.ndarray, core: np.ndarray, idle: Idle, calendar: Calendar, lightest: float
) -> np.ndarray:
    """Each task's start. A task whose `core` is `NONE` is given the one where it finishes first, the lowest on a tie.

    `lightest` is the least task weight.
    """
    start, finish = np.zeros(len(order)), np.zeros(len(order))
    taken = variable(0)
    for task in order:
        weight, here = net.weight[task], core[task]
        if here == NONE:
            here = core[task] = _soonest_core(net, idle, calendar, task, finish, core, lightest)
        begin, gap = _first_fit(idle, here, arrival(net.parents, task, finish, core, here), weight)
        start[task], finish[task] = begin, begin + weight
        taken = _occupy(idle, here, gap, begin, begin + weight, lightest, taken)
        if len(idle.block_free) > 1:
            _sum_up_block(idle, here)
        if len(calendar.first_word) > 1:
            _book(calendar, idle, here, begin, begin + weight, lightest)
    return start
