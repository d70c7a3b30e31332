"""The Dynamic Critical-Path algorithm, after Kwok and Ahmad (1996). docs/scheduling.md gives its steps.

Weights must be whole numbers, so that a task's earliest and latest start can be compared exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.times import NONE, arrival, variable
from pimviz.analysis.scheduling.network import Links, Network
from pimviz.support.compiling import helper, kernel

_NOWHERE = -2
"""A core that no task is on, not even one that is not placed."""


class Board(NamedTuple):
    """The lists of the cores as they stand, and the times that follow from them."""

    core: np.ndarray  # NONE until the task is placed.
    head: np.ndarray  # By core: its first task.
    before: np.ndarray  # The task's neighbours in its core's list.
    after: np.ndarray
    order: np.ndarray  # Every task after its parents and after the task before it.
    place: np.ndarray  # The task's index in `order`.
    finish: np.ndarray  # Earliest start plus weight.
    tail: np.ndarray  # The schedule's length less the latest start.
    related: np.ndarray  # Scratch, all zero between uses.
    found: np.ndarray  # Scratch.


class _Slot(NamedTuple):
    overrun: float
    start: float
    before: int


def empty_board(order: np.ndarray, finish: np.ndarray, tail: np.ndarray) -> Board:
    """Nothing placed yet, with the times that follow when every edge costs its weight."""
    count = len(order)
    core, head, before, after = (np.full(count, NONE) for _ in range(4))
    related, found = np.zeros(count, np.int64), np.zeros(count, np.int64)
    return Board(core, head, before, after, order.copy(), np.argsort(order), finish, tail, related, found)


@helper
def _spread(weight: np.ndarray, links: Links, onward: Links, board: Board, first: int, step: int) -> None:
    """Bring `finish` up to date forwards, or `tail` backwards, after the task at an index of the order has changed."""
    order, core, stale = board.order, board.core, board.related
    time, behind, ahead = (
        (board.finish, board.before, board.after) if step > 0 else (board.tail, board.after, board.before)
    )
    stale[order[first]] = 1
    for index in range(first, len(order) if step > 0 else -1, step):
        task = order[index]
        if not stale[task]:
            continue
        stale[task] = 0
        ready = arrival(links, task, time, core, _NOWHERE if core[task] == NONE else core[task])
        done = weight[task] + (ready if behind[task] == NONE else max(ready, time[behind[task]]))
        if done != time[task] or index == first:
            time[task] = done
            for link in range(onward.first[task], onward.first[task + 1]):
                stale[onward.task[link]] = 1
            if ahead[task] != NONE:
                stale[ahead[task]] = 1


@helper
def _length(board: Board) -> float:
    length = 0.0
    for finish in board.finish:
        length = max(length, finish)
    return length


@helper
def _reach(links: Links, beside: np.ndarray, board: Board, task: int, low: int, high: int) -> int:
    """Mark in `related`, and list in `found`, the task and all that it leads to between two indices of the order."""
    related, found, place = board.related, board.found, board.place
    found[0], related[task] = task, 1
    done, count = 0, 1
    while done < count:
        current = found[done]
        done += 1
        for link in range(links.first[current] - 1, links.first[current + 1]):
            other = beside[current] if link < links.first[current] else links.task[link]
            if other != NONE and not related[other] and low <= place[other] <= high:
                found[count], related[other] = other, 1
                count += 1
    return count


@helper
def _leads_to(net: Network, board: Board, source: int, target: int) -> bool:
    """Whether there is a path, the lists' edges included."""
    if board.place[source] > board.place[target]:
        return False
    if board.finish[source] > board.finish[target] - net.weight[target]:
        return False
    count = _reach(net.children, board.after, board, source, board.place[source], board.place[target])
    leads = board.related[target] == 1
    for index in range(count):
        board.related[board.found[index]] = 0
    return leads


@helper
def _slot(net: Network, board: Board, task: int, core: int, length: float) -> _Slot:
    """The legal position in the core's list with the least overrun, the first on a tie."""
    weight, finish, tail, after = net.weight[task], board.finish, board.tail, board.after
    early = arrival(net.parents, task, finish, board.core, core)
    onward = arrival(net.children, task, tail, board.core, core)
    # The first legal position is after the last ancestor, and ancestors finish by the task's earliest start.
    before, following = variable(NONE), board.head[core]
    while following != NONE and finish[following] <= finish[task] - weight:
        before, following = following, after[following]
    while before != NONE and not _leads_to(net, board, before, task):
        before, following = board.before[before], before
    best = _Slot(np.inf, 0.0, before)
    while True:
        start = early if before == NONE else max(early, finish[before])
        rest = onward if following == NONE else max(onward, tail[following])
        overrun = max(0.0, start + weight + rest - length)
        if overrun < best.overrun:
            if before != NONE and _leads_to(net, board, task, before):
                break
            best = _Slot(overrun, start, before)
        if following == NONE or max(0.0, start + weight + onward - length) >= best.overrun:
            break
        before, following = following, after[following]
    return best


@helper
def _keep_in_order(net: Network, board: Board, first: int, second: int) -> None:
    """Mend the order for a new edge: what `second` leads to moves behind `first`."""
    order, place, related, found = board.order, board.place, board.related, board.found
    low, high = place[second], place[first]
    if low > high:
        return
    _reach(net.children, board.after, board, second, low, high)
    kept, moved = low, 0
    for index in range(low, high + 1):
        task = order[index]
        if related[task]:
            found[moved], related[task] = task, 0
            moved += 1
        else:
            order[kept], place[task] = task, kept
            kept += 1
    for index in range(moved):
        order[kept + index], place[found[index]] = found[index], kept + index


@helper
def _link(board: Board, core: int, before: int, after: int) -> None:
    if before == NONE:
        board.head[core] = after
    else:
        board.after[before] = after
    if after != NONE:
        board.before[after] = before


@helper
def _insert(net: Network, board: Board, task: int, core: int, before: int) -> float:
    """Put the task in a core's list. Returns the schedule's length."""
    after = board.head[core] if before == NONE else board.after[before]
    if before != NONE:
        _keep_in_order(net, board, before, task)
    _link(board, core, before, task)
    if after != NONE:
        _keep_in_order(net, board, task, after)
    _link(board, core, task, after)
    board.core[task] = core
    _spread(net.weight, net.parents, net.children, board, board.place[task], variable(1))
    _spread(net.weight, net.children, net.parents, board, board.place[task], variable(-1))
    return _length(board)


@helper
def _look_ahead(net: Network, board: Board, task: int, child: int, core: int, before: int, saved: np.ndarray) -> float:
    """The child's start, were the task on this core. `saved` holds the times as they stand."""
    length = _insert(net, board, task, core, before)
    if board.core[child] == NONE:
        start = _slot(net, board, child, core, length).start
    else:
        start = board.finish[child] - net.weight[child]
    _link(board, core, before, board.after[task])
    board.core[task] = board.before[task] = board.after[task] = NONE
    finish, tail = board.finish, board.tail
    for other in range(len(finish)):
        finish[other], tail[other] = saved[0, other], saved[1, other]
    return start


@helper
def _most_urgent(net: Network, board: Board, tasks: np.ndarray) -> int:
    """Of tasks in listed order, the one with the least slack, then the least earliest start, then the first."""
    best, longest, earliest = NONE, -1.0, 0.0
    for task in tasks:
        start = board.finish[task] - net.weight[task]
        through = start + board.tail[task]
        if through > longest or (through == longest and start < earliest):
            best, longest, earliest = task, through, start
    return best


@helper
def _neighbours_cores(links: Links, board: Board, task: int, candidates: np.ndarray, count: int) -> int:
    """Add to `count` candidates the cores at the other ends of the task's links, each once."""
    for link in range(links.first[task], links.first[task + 1]):
        core = board.core[links.task[link]]
        is_new = core != NONE
        for index in range(count):
            is_new = is_new and candidates[index] != core
        if is_new:
            candidates[count] = core
            count += 1
    return count


@kernel(plain_seconds=lambda net, board, cores, chosen, _: 8e-7 * len(chosen) * net.size * min(cores, 8))
def place_tasks(net: Network, board: Board, cores: int, chosen: np.ndarray, lengths: np.ndarray) -> None:
    """Place one more task for each element of `chosen`. Writes which, and the schedule's length after it."""
    total = len(net.weight)
    unplaced, candidates, befores = np.zeros(total, np.int64), np.zeros(total, np.int64), np.zeros(total, np.int64)
    starts, saved = np.zeros(total), np.zeros((2, total))
    length = _length(board)
    for step in range(len(chosen)):
        left, used = 0, variable(0)
        for task in range(total):
            saved[0, task], saved[1, task] = board.finish[task], board.tail[task]
            used = max(used, board.core[task] + 1)
            if board.core[task] == NONE:
                unplaced[left] = task
                left += 1
        task = _most_urgent(net, board, unplaced[:left])
        child = _most_urgent(net, board, net.children.task[net.children.first[task] : net.children.first[task + 1]])
        is_critical = board.finish[task] - net.weight[task] + board.tail[task] == length

        if is_critical and used < cores:
            count = _neighbours_cores(net.parents, board, task, candidates, variable(0))
            count = _neighbours_cores(net.children, board, task, candidates, count)
            candidates[count] = used
            count += 1
        else:
            count = used
            for core in range(used):
                candidates[core] = core

        # Only the candidates that tie for the least overrun need a look ahead.
        tied, least = 0, np.inf if is_critical or used == cores else 0.0
        for core in candidates[:count]:
            slot = _slot(net, board, task, core, length)
            if slot.overrun < least:
                tied, least = 0, slot.overrun
            if slot.overrun == least:
                candidates[tied], starts[tied], befores[tied] = core, slot.start, slot.before
                tied += 1

        core, before, least = used, variable(NONE), np.inf
        for index in range(tied):
            score = starts[index]
            if child != NONE and tied > 1:
                if 2 * score + net.weight[task] >= least:  # The child cannot start before the task has finished.
                    continue
                score += _look_ahead(net, board, task, child, candidates[index], befores[index], saved)
            if score < least:
                core, before, least = candidates[index], befores[index], score
        length = _insert(net, board, task, core, before)
        chosen[step], lengths[step] = task, length
