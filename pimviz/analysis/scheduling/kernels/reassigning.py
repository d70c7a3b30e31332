"""One pass over a whole plan that moves each task to its best core."""

from __future__ import annotations

import numpy as np

from pimviz.analysis.scheduling.kernels.random import below, uniform
from pimviz.analysis.scheduling.kernels.times import NONE, arrival, slowest_link
from pimviz.analysis.scheduling.network import Network
from pimviz.support.compiling import kernel

_CORES_TRIED = 16
"""How many cores `reassign` tries for a task, besides its own and those of its slowest parent and child."""


@kernel(plain_seconds=lambda net, *_: 1.2e-5 * net.size)
def reassign(net: Network, order: np.ndarray, core: np.ndarray, cores: int, noise: float, dice: np.ndarray) -> None:
    """Move each task in turn to the core where the longest path through it is shortest, give or take `noise`.

    What lies after a task in the order has not changed yet, so one backward pass gives the rest of every such path.
    Without noise the schedule never gets longer.
    """
    count = len(order)
    tail, tail_behind, finish = np.zeros(count), np.zeros(count), np.zeros(count)
    core_tail, free = np.zeros(cores), np.zeros(cores)
    for index in range(count - 1, -1, -1):
        task = order[index]
        here = core[task]
        tail_behind[task] = core_tail[here]
        tail[task] = net.weight[task] + max(core_tail[here], arrival(net.children, task, tail, core, here))
        core_tail[here] = tail[task]
    for task in order:
        core_tail[core[task]] = tail_behind[task]
        far_ready, parent_core = slowest_link(net.parents, task, finish, core)
        far_onward, child_core = slowest_link(net.children, task, tail, core)
        near_ready = arrival(net.parents, task, finish, core, parent_core)
        near_onward = arrival(net.children, task, tail, core, child_core)
        other = below(dice, cores)
        best, best_core, best_start = np.inf, core[task], 0.0
        for turn in range(3 + min(cores, _CORES_TRIED)):
            if turn < 3:
                here = core[task] if turn == 0 else parent_core if turn == 1 else child_core
            else:
                here = other = other + 1 if other + 1 < cores else 0
            if here == NONE:
                continue
            start = max(free[here], near_ready if here == parent_core else far_ready)
            through = start + max(core_tail[here], near_onward if here == child_core else far_onward)
            if through < best:
                through += noise * uniform(dice)
                if through < best:
                    best, best_core, best_start = through, here, start
        core[task] = best_core
        finish[task] = free[best_core] = best_start + net.weight[task]
