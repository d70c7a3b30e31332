"""The method "best": many starting plans, of which the shortest are improved by local search.

Effort is counted in tasks and edges visited, never by the clock, so that a graph always gives the same schedule.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pimviz.analysis.scheduling.kernels.annealing import anneal
from pimviz.analysis.scheduling.kernels.random import new_dice
from pimviz.analysis.scheduling.kernels.reassigning import reassign
from pimviz.analysis.scheduling.methods import dcp, heft, list_schedule, makespan, rests, sorted_by, starts, together
from pimviz.analysis.scheduling.network import Network, Plan
from pimviz.support.progress import progress

_DCP_WORK = 1e8
"""DCP is a starting plan where tasks × cores × (tasks + edges) is below this."""

_HEFT_WORK = 1e8
"""HEFT is run again, in other ways, where tasks × cores is below this."""

_WORK = 2e7
"""The tasks and edges that annealing visits: about a quarter of a second. Polishing takes about half as long."""

_FULL_WORK_TASKS = 28
"""A graph of fewer tasks has far fewer schedules, and gets less work."""

_POLISH_COST = 8
_CALL_COST = 4000
"""In the same unit: a round of polishing visits the graph this many times, and calls from Python add this much."""

_FINALISTS = 4
_NOISES = (8, 3, 1)
"""In mean task weights, as are the heats below."""

_STAGES = ((48, 0.5), (48, 0.25), (32, 0.12), (48, 0.25), (32, 0.06), (32, 0.12), (24, 0.04), (16, 0.02))
"""The width of the windows and their heat. A small graph is one window, and a hot stage starts it afresh."""

_FEWEST_STEPS = 200


class Found(NamedTuple):
    """A plan, its makespan, and how it was made."""

    length: float
    plan: Plan
    method: str


def _shortest(found: list[Found]) -> Found:
    return min(found, key=lambda one: one.length)


def _cores_used(plan: Plan) -> int:
    return int(plan.core.max()) + 1


def _starting_plans(net: Network, order: np.ndarray, cores: int) -> Iterator[tuple[Plan, str]]:
    """A greedy rule spreads tasks too early, so HEFT is also run backwards, on fewer cores and with dearer edges."""
    plain = heft(net, order, cores)
    yield plain, "HEFT"
    yield together(order), "one core"
    used = _cores_used(plain)
    if len(order) * used * net.size <= _DCP_WORK:
        yield dcp(net, order, cores)[0], "DCP"
    if len(order) * used > _HEFT_WORK:
        return
    backwards = order[::-1].copy()
    yield heft(net.mirrored(), backwards, cores).mirrored(), "HEFT backwards"
    for fewer in sorted({used * share // 8 for share in (1, 2, 3, 4, 6)} - {0, 1}, reverse=True):
        yield heft(net, order, fewer), f"HEFT on {fewer} cores"
        yield heft(net.mirrored(), backwards, fewer).mirrored(), f"HEFT backwards on {fewer} cores"
    for factor in (0.5, 2, 4):
        dearer = net.with_costs(factor)
        yield heft(dearer, order, cores), f"HEFT with edges × {factor}"
        yield heft(dearer.mirrored(), backwards, cores).mirrored(), f"HEFT backwards with edges × {factor}"


class _Search:
    """Two ways to improve a plan. Both stop at the lower `bound`, and neither returns a longer plan."""

    def __init__(self, net: Network, cores: int, bound: float) -> None:
        self.net, self.cores, self.bound = net, cores, bound
        self.dice = new_dice()
        self.grain = float(net.weight.mean())

    def polished(self, start: Found, work: float, noise: float) -> Found:
        """Alternately backwards and forwards in time: move tasks between cores, then pack them into the gaps."""
        rounds = max(2, int(work / (_POLISH_COST * self.net.size + _CALL_COST)))
        best, net, plan = start, self.net, start.plan
        for turn in range(rounds):
            if best.length <= self.bound:
                break
            net, plan = net.mirrored(), Plan(plan.order[::-1].copy(), plan.core.copy())
            reassign(net, *plan, self.cores, self.grain * noise * (1 - (turn + 1) / rounds) ** 2, self.dice)
            plan = list_schedule(net, plan.order, self.cores, plan.core)
            if (length := makespan(net, plan)) < best.length:
                best = Found(length, plan if turn % 2 else plan.mirrored(), start.method)
        return best

    def annealed(self, start: Found, work: float, width: int, heat: float) -> Found:
        """Anneal windows of `width` tasks that overlap by half, from the start of the schedule to its end."""
        net, plan, count = self.net, start.plan, len(start.plan.order)
        lows = range(0, max(1, count - width // 2), width // 2) if count > width else range(1)
        steps = int((work / len(lows) - net.size - _CALL_COST) / (min(width, count) * net.size / count))
        if steps < _FEWEST_STEPS:
            return start
        temperatures = self.grain * heat * np.linspace(1, 0.1, steps)
        for low in lows:
            begin = starts(net, plan)
            finish, tail = begin + net.weight, rests(net, plan) + net.weight
            if finish.max() <= self.bound:
                break
            plan = Plan(sorted_by(begin + finish, plan.order), plan.core.copy())
            rows, span = (plan.order, plan.order.argsort(), plan.core), (low, min(count, low + width))
            anneal(net, rows, span, self.cores, (finish, tail), temperatures, self.dice)
        return _shortest([Found(makespan(net, plan), plan, start.method), start])


def best(net: Network, order: np.ndarray, cores: int, bound: float, effort: float) -> Found:
    """The shortest plan found with `effort` times the usual work. `bound` is a length that none can beat."""
    found: list[Found] = []
    for plan, method in _starting_plans(net, order, cores):
        found.append(Found(makespan(net, plan), plan, method))
        if found[-1].length <= bound:
            return found[-1]
    if not effort:
        return _shortest(found)
    # Plans of one length are mostly one plan; the first of each length stays.
    firsts = {one.length: one for one in reversed(found)}
    finalists = [firsts[length] for length in sorted(firsts)[:_FINALISTS]]
    search = _Search(net, min(cores, max(_cores_used(one.plan) for one in found) + 1), bound)
    work = effort * _WORK * min(1, len(order) / _FULL_WORK_TASKS) ** 2
    # What annealing cannot use on a large graph goes to polishing.
    polish_work = work * min(2, 0.5 + len(order) / 1000)

    with progress("Searching for a schedule", 2 * len(_STAGES)) as report:
        winner = _shortest([search.polished(one, polish_work / 3 / _FINALISTS, _NOISES[1]) for one in finalists])
        for noise in _NOISES:
            winner = search.polished(winner, polish_work * 2 / 3 / len(_NOISES), noise)
        for stage, (width, heat) in enumerate(_STAGES):
            report(len(_STAGES) + stage)
            winner = search.annealed(winner, work / len(_STAGES), width, heat)
        winner = search.polished(winner, 0, 0)
    if winner.length >= finalists[0].length:
        return finalists[0]
    return winner._replace(method=f"local search from {winner.method}")
