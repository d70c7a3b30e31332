"""Simulated annealing of a window of a plan's order. What runs before and after the window stays as it is."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.random import below, uniform
from pimviz.analysis.scheduling.kernels.times import arrival, slowest_link, variable
from pimviz.analysis.scheduling.network import Network
from pimviz.support.compiling import inlined, kernel


class _Window(NamedTuple):
    """A plan in which only the tasks `order[low:high]` may move. `place` is each task's index in `order`."""

    order: np.ndarray
    place: np.ndarray
    core: np.ndarray
    low: int
    high: int


@inlined
def _neighbour(net: Network, task: int, dice: np.ndarray) -> int:
    """A parent or a child, at random; the task itself if it has neither."""
    parents = net.parents.first[task + 1] - net.parents.first[task]
    links = parents + net.children.first[task + 1] - net.children.first[task]
    link = below(dice, links)
    if link < parents:
        return net.parents.task[net.parents.first[task] + link]
    return net.children.task[net.children.first[task] + link - parents] if links else task


@inlined
def _slide(net: Network, window: _Window, task: int, dice: np.ndarray) -> None:
    """Move a task to any place between its last parent and its first child."""
    order, place, _, low, high = window
    for link in range(net.parents.first[task], net.parents.first[task + 1]):
        low = max(low, place[net.parents.task[link]] + 1)
    for link in range(net.children.first[task], net.children.first[task + 1]):
        high = min(high, place[net.children.task[link]])
    index, goal = place[task], low + below(dice, high - low)
    step = 1 if goal > index else -1
    while index != goal:
        order[index] = order[index + step]
        place[order[index]] = index
        index += step
    order[goal], place[task] = task, goal


@inlined
def _mutate(net: Network, window: _Window, cores: int, dice: np.ndarray) -> None:
    """Make one random change."""
    order, place, core, low, high = window
    task = order[low + below(dice, high - low)]
    old, new = core[task], core[_neighbour(net, task, dice)]
    if new == old or uniform(dice) < 0.3:
        new = (old + 1 + below(dice, cores - 1)) % cores
    kind = uniform(dice)
    if kind < 0.3:  # Go to another core.
        core[task] = new
    elif kind < 0.5:  # Go, and take along tasks that are linked on this core.
        core[task] = new
        for _ in range(2 + below(dice, variable(10))):
            other = _neighbour(net, task, dice)
            if low <= place[other] < high and (core[other] == old or core[other] == new):
                core[other], task = new, other
    elif kind < 0.7:  # Trade cores with a task that runs at about the same time.
        other = order[min(high - 1, max(low, place[task] + below(dice, variable(17)) - 8))]
        core[task], core[other] = core[other], old
    elif kind < 0.85:  # Two cores trade all that they do from here on, or for a while.
        stop = high if kind < 0.77 else place[task] + 1 + below(dice, high - place[task])
        for index in range(place[task], stop):
            here = core[order[index]]
            core[order[index]] = new if here == old else old if here == new else here
    if kind >= 0.85 or uniform(dice) < 0.5:  # Run earlier or later.
        _slide(net, window, task, dice)


@inlined
def _copy(source: _Window, target: _Window) -> None:
    for index in range(source.low, source.high):
        task = source.order[index]
        target.order[index], target.place[task], target.core[task] = task, index, source.core[task]


def _plain_seconds(net: Network, _: object, span: tuple[int, int], *rest: Any) -> float:
    return 2e-6 * len(rest[2]) * (span[1] - span[0]) * net.size / len(net.weight)


@kernel(plain_seconds=_plain_seconds, patience=12)
def anneal(
    net: Network,
    plan: tuple[np.ndarray, np.ndarray, np.ndarray],
    span: tuple[int, int],
    cores: int,
    times: tuple[np.ndarray, np.ndarray],
    temperatures: np.ndarray,
    dice: np.ndarray,
) -> None:
    """Shorten the longest path through a `span` of the order, with a step for each temperature.

    `plan` is `(order, place, core)`, and ends as the best seen. `times` is spoilt: each task's earliest finish, and its
    tail, the least time from its start to the end of the schedule.
    """
    (order, place, core), (low, high), (finish, tail) = plan, span, times
    count = len(order)
    best = _Window(order, place, core, low, high)
    current = _Window(order.copy(), place.copy(), core.copy(), low, high)
    trial = _Window(order.copy(), place.copy(), core.copy(), low, high)

    # When each core enters the window, and how long it needs after it.
    entry, leaving, free = np.zeros(cores), np.zeros(cores), np.zeros(cores)
    for index in range(low):
        entry[core[order[index]]] = finish[order[index]]
    for index in range(count - 1, high - 1, -1):
        leaving[core[order[index]]] = tail[order[index]]

    # The least time that follows a task: `near` on its `near_core`, and `far` on any other.
    near, far, near_core = np.zeros(count), np.zeros(count), np.zeros(count, np.int64)
    for index in range(high - 1, low - 1, -1):
        task = order[index]
        tail[task] = -np.inf
        far[task], near_core[task] = slowest_link(net.children, task, tail, core)
        near[task] = arrival(net.children, task, tail, core, near_core[task])
        for link in range(net.children.first[task], net.children.first[task + 1]):
            child = net.children.task[link]
            if place[child] < high:
                near[task] = max(near[task], net.weight[child] + near[child])
        far[task] = max(far[task], near[task])

    shortest = energy = np.inf
    for temperature in temperatures:
        # The limit is drawn first, so that a hopeless trial can be given up part way.
        limit = energy - temperature * math.log(uniform(dice))
        length = 0.0
        for index in range(low, high):
            here = trial.core[trial.order[index]]
            free[here] = entry[here]
        for index in range(low, high):
            task = trial.order[index]
            here = trial.core[task]
            start = max(free[here], arrival(net.parents, task, finish, trial.core, here))
            finish[task] = free[here] = start + net.weight[task]
            length = max(
                length, finish[task] + max(leaving[here], near[task] if here == near_core[task] else far[task])
            )
            if length > limit:
                break
        if length > limit:
            _copy(current, trial)
        else:
            energy = length
            _copy(trial, current)
            if length <= shortest:
                shortest = length
                _copy(trial, best)
        _mutate(net, trial, cores, dice)
