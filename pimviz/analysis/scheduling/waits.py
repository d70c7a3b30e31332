"""What each edge costs under a schedule, and which edges hold a task back."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pimviz.analysis.scheduling.schedules import ROUNDING, Schedule, parts_of


@dataclass(frozen=True)
class Waits:
    """A schedule as arrays. The first four are by task, and the others by edge, with rows of `tasks` for its ends."""

    core: np.ndarray
    start: np.ndarray
    finish: np.ndarray
    slack: np.ndarray
    source: np.ndarray
    target: np.ndarray
    cost: np.ndarray
    is_sent: np.ndarray
    """Whether the ends are not on one core."""
    holds: np.ndarray
    """Whether the target starts just as this edge's data arrives."""

    @property
    def is_critical(self) -> np.ndarray:
        return self.holds & (self.slack[self.target] == 0)

    def holding_edge(self, task: int) -> int | None:
        return next(iter(np.flatnonzero(self.holds & (self.target == task)).tolist()), None)


_known: WeakKeyDictionary[Schedule, Waits] = WeakKeyDictionary()


def waits_of(result: Schedule) -> Waits:
    if result not in _known:
        core, start, finish, slack = (result.tasks[name].to_numpy() for name in ("core", "start", "finish", "slack"))
        source, target, weight = (parts_of(result).edges[name] for name in ("source", "target", "weight"))
        is_sent = (core[source] != core[target]) | (core[source] < 0)
        cost = weight.astype(float) * is_sent
        holds = start[target] - finish[source] - cost <= result.makespan * ROUNDING
        _known[result] = Waits(core, start, finish, slack, source, target, cost, is_sent, holds)
    return _known[result]


def task_before(result: Schedule, task: int) -> int:
    """The task that runs before this one on its core. Ask only where there is one."""
    order, core = parts_of(result).order, waits_of(result).core
    mates = order[core[order] == core[task]]
    return int(mates[np.argmax(mates == task) - 1])


def by_start(result: Schedule) -> np.ndarray:
    """The tasks in the order in which they start."""
    order = parts_of(result).order
    return order[waits_of(result).start[order].argsort(kind="stable")]
