"""The two published schedulers, and the times and bounds that every schedule shares."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.dcp import empty_board, place_tasks
from pimviz.analysis.scheduling.kernels.listing import all_idle, empty_calendar, fill_gaps
from pimviz.analysis.scheduling.kernels.times import NONE, earliest_starts
from pimviz.analysis.scheduling.network import Network, Plan
from pimviz.support.progress import progress

_USUAL_CORES = 4096
"""HEFT tries this many first: its calendar is finer for fewer cores."""

_DCP_STEPS_AT_ONCE = 64
"""Between these, progress is shown and Ctrl-C is heard."""


class Decisions(NamedTuple):
    """The task that DCP placed at each step, and the schedule's length after it."""

    task: np.ndarray
    length: np.ndarray


def starts(net: Network, plan: Plan) -> np.ndarray:
    """How early each task can start."""
    return earliest_starts(net, plan.order, plan.core)


def rests(net: Network, plan: Plan) -> np.ndarray:
    """How long the schedule must go on after each task has finished."""
    return starts(net.mirrored(), plan.mirrored())


def makespan(net: Network, plan: Plan) -> float:
    return float((starts(net, plan) + net.weight).max(initial=0))


def apart(order: np.ndarray) -> Plan:
    """Every task on a core of its own, where every edge costs its weight."""
    return Plan(order, np.arange(len(order)))


def together(order: np.ndarray) -> Plan:
    """Every task on one core."""
    return Plan(order, np.zeros(len(order), dtype=np.int64))


def heaviest_path(net: Network, order: np.ndarray) -> float:
    """The heaviest path, counted without edge weights."""
    return makespan(net.with_costs(0), apart(order))


def sorted_by(key: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The tasks by rising key, and in `order` on a tie."""
    return order[key[order].argsort(kind="stable")]


def list_schedule(
    net: Network, order: np.ndarray, cores: int, core: np.ndarray | None = None, horizon: float = 0
) -> Plan:
    """Put the tasks, in `order`, each into the first gap on its `core`, or else on the core where it finishes first.

    `horizon` is the makespan that enough cores would not exceed. It only speeds up the choice among many.
    """
    core = np.full(len(order), NONE) if core is None else core
    start = fill_gaps(
        net,
        order,
        core,
        all_idle(len(order), cores),
        empty_calendar(net, cores, horizon),
        net.weight.min(initial=np.inf),
    )
    # By the middle of each run, so that a task of no weight stays before the one that starts with it.
    return Plan(sorted_by(start + (start + net.weight), order), core)


def heft(net: Network, order: np.ndarray, cores: int) -> Plan:
    """Heterogeneous Earliest Finish Time, after Topcuoglu, Hariri and Wu (2002)."""
    rank = net.weight + rests(net, apart(order))
    ranked, horizon = sorted_by(-rank, order), float(rank.max(initial=0))
    plan = list_schedule(net, ranked, min(cores, _USUAL_CORES), horizon=horizon)
    # Cores open from the lowest up, so while the last one stays idle, more of them would change nothing.
    is_cramped = cores > _USUAL_CORES and plan.core.max() == _USUAL_CORES - 1
    return list_schedule(net, ranked, cores, horizon=horizon) if is_cramped else plan


def dcp(net: Network, order: np.ndarray, cores: int) -> tuple[Plan, Decisions]:
    """Dynamic Critical Path, after Kwok and Ahmad (1996)."""
    whole, scale = net.in_whole_numbers()
    board = empty_board(order, *(whole.weight + times(whole, apart(order)) for times in (starts, rests)))
    chosen, lengths = np.zeros(len(order), dtype=np.int64), np.zeros(len(order))
    with progress("Scheduling with DCP", len(order), "task") as report:
        for first in range(0, len(order), _DCP_STEPS_AT_ONCE):
            steps = slice(first, first + _DCP_STEPS_AT_ONCE)
            place_tasks(whole, board, cores, chosen[steps], lengths[steps])
            report(first)
    return Plan(board.order, board.core), Decisions(chosen, lengths / scale)
