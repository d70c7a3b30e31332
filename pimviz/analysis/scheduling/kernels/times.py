"""When tasks can run, once it is known where and in which order."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import numpy as np

from pimviz.analysis.scheduling.network import Links, Network
from pimviz.support.compiling import inlined, kernel

NONE = -1
"""No task, or no core."""

variable = cast(Callable[[int], int], np.int64)
"""A constant as an ordinary integer. numba would compile a function again for each constant that it is passed."""


@inlined
def arrival(links: Links, task: int, time: np.ndarray, core: np.ndarray, here: int) -> float:
    """When the last data over a task's links reaches the core `here`, if the other ends send at their `time`."""
    last = 0.0
    for link in range(links.first[task], links.first[task + 1]):
        other = links.task[link]
        last = max(last, time[other] + (0.0 if core[other] == here else links.cost[link]))
    return last


@inlined
def slowest_link(links: Links, task: int, time: np.ndarray, core: np.ndarray) -> tuple[float, int]:
    """`arrival` on a core of none of the other ends, and the only core on which it can be earlier (or `NONE`)."""
    last, sender = 0.0, NONE
    for link in range(links.first[task], links.first[task + 1]):
        other = links.task[link]
        if time[other] + links.cost[link] > last:
            last, sender = time[other] + links.cost[link], core[other]
    return last, sender


@kernel(plain_seconds=lambda net, *_: 1.5e-6 * net.size)
def earliest_starts(net: Network, order: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Each task's start when every core runs its tasks in `order`. Cores are numbered below the count of tasks."""
    start, finish, free = np.zeros(len(order)), np.zeros(len(order)), np.zeros(len(order))
    for task in order:
        here = core[task]
        start[task] = max(free[here], arrival(net.parents, task, finish, core, here))
        finish[task] = free[here] = start[task] + net.weight[task]
    return start
