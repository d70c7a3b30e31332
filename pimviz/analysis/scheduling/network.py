"""A task graph as arrays, which is how the schedulers take it. A task is its row number."""

from __future__ import annotations

import heapq
import math
from typing import NamedTuple

import numpy as np


class Links(NamedTuple):
    """Edges grouped by task: those of task `t` are `first[t]` up to `first[t + 1]`, ordered by their other end."""

    first: np.ndarray
    task: np.ndarray
    cost: np.ndarray


class Network(NamedTuple):
    weight: np.ndarray
    parents: Links
    children: Links

    def mirrored(self) -> Network:
        """Every edge turned round. A schedule of the mirror, read backwards in time, is one of this network."""
        return Network(self.weight, self.children, self.parents)

    def with_costs(self, factor: float) -> Network:
        """The same network, with communication `factor` times as dear."""
        parents, children = (links._replace(cost=links.cost * factor) for links in (self.parents, self.children))
        return Network(self.weight, parents, children)

    def in_whole_numbers(self) -> tuple[Network, float]:
        """The network times a power of ten, rounded so that every sum is exact; and that power."""
        total = self.weight.sum() + self.parents.cost.sum()
        scale = 10.0 ** min(math.floor(15 - math.log10(total)), 300) if total else 1.0
        parents, children = (
            links._replace(cost=np.rint(links.cost * scale)) for links in (self.parents, self.children)
        )
        return Network(np.rint(self.weight * scale), parents, children), scale

    @property
    def size(self) -> int:
        """Tasks and edges together: the work of one pass."""
        return len(self.weight) + len(self.parents.task)


class Plan(NamedTuple):
    """A schedule without its times: each task's `core`, and an `order` (parents first) that every core keeps to."""

    order: np.ndarray
    core: np.ndarray

    def mirrored(self) -> Plan:
        return Plan(self.order[::-1].copy(), self.core)


def network(weight: np.ndarray, source: np.ndarray, target: np.ndarray, cost: np.ndarray) -> Network:
    def grouped(by: np.ndarray, other: np.ndarray) -> Links:
        rows = np.argsort(by * len(weight) + other, kind="stable")
        return Links(np.append(0, np.bincount(by, minlength=len(weight)).cumsum()), other[rows], cost[rows])

    return Network(weight, grouped(target, source), grouped(source, target))


def parents_first(net: Network) -> np.ndarray:
    """The tasks as listed, but with none before a parent. Tasks on a cycle, or after one, are left out."""
    count = len(net.weight)
    if (net.children.task > np.repeat(np.arange(count), np.diff(net.children.first))).all():
        return np.arange(count)
    waiting, first, children = np.diff(net.parents.first).tolist(), net.children.first, net.children.task.tolist()
    ready = [task for task in range(count) if not waiting[task]]
    order = []
    while ready:
        order.append(task := heapq.heappop(ready))
        for child in children[first[task] : first[task + 1]]:
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, child)
    return np.array(order, dtype=np.int64)


def find_cycle(net: Network, order: np.ndarray) -> list[int]:
    """The tasks of one cycle, along its edges from the first listed, given what `parents_first` could order."""
    blocked = np.ones(len(net.weight), dtype=bool)
    blocked[order] = False
    walked: dict[int, int] = {}
    task = int(blocked.argmax())
    while task not in walked:  # A blocked task has a blocked parent, so the walk comes back on itself.
        walked[task] = len(walked)
        parents = net.parents.task[net.parents.first[task] : net.parents.first[task + 1]]
        task = int(parents[blocked[parents]][0])
    cycle = list(walked)[walked[task] :][::-1]
    lowest = cycle.index(min(cycle))
    return cycle[lowest:] + cycle[:lowest]
