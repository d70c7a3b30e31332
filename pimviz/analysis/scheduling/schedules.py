"""`schedule`, and its result."""

from __future__ import annotations

import html
import math
import numbers
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from pimviz.analysis.scheduling.extraction import task_graph
from pimviz.analysis.scheduling.graph import TaskGraph, read_graph
from pimviz.analysis.scheduling.network import Network, Plan
from pimviz.core.ir import Dump
from pimviz.core.isa.detect import is_folder
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.files import StrPath, open_bytes
from pimviz.support.units import plural

ALGORITHMS = {"best": "Best", "heft": "HEFT", "dcp": "DCP"}

MAX_DCP_TASKS = 5000
"""The largest graph for DCP, whose work grows with the cube of the count of tasks."""

_ROUNDING = 1e-12
"""A slack below this share of the makespan is the rounding of sums, and counts as none."""


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """Where and when each task runs: `tasks` (`id, core, start, finish, slack`), in the graph's order.

    A task's `slack` is how much later it could start without making the schedule longer. `cores` is the limit that
    was asked for, and `method` says what made the schedule. For DCP, `decisions` (`step, id, core, length`) has the
    task placed at each step and the schedule's length after it.
    """

    graph: TaskGraph
    cores: int | None
    algorithm: str
    method: str
    makespan: float
    lower_bound: float
    tasks: pd.DataFrame
    decisions: pd.DataFrame | None
    _order: np.ndarray

    @property
    def cores_used(self) -> int:
        return int(self.tasks["core"].nunique())

    def _headline(self) -> str:
        if self.makespan <= self.lower_bound * (1 + _ROUNDING):
            verdict = "no schedule can be shorter"
        elif not self.lower_bound:
            verdict = "the lower bound is 0"
        else:
            percent = 100 * (self.makespan / self.lower_bound - 1)
            verdict = f"{percent:,.0f}%" if percent >= 10 else f"{percent:.2g}%"
            verdict += f" above the lower bound of {format_time(self.lower_bound)}"
        done = f"{plural(len(self.tasks), 'task')} on {plural(self.cores_used, 'core')}"
        return f"Makespan {format_time(self.makespan)} for {done}: {verdict}"

    def _detail(self) -> str:
        return "; ".join([f"Made by {self.method}", *self.graph._notes()])

    def __repr__(self) -> str:
        return f"<Schedule by {self.method}. {self._headline()}>"

    def _repr_html_(self) -> str:
        table = self.tasks.to_html(max_rows=10, index=False)
        return f"<p><b>{html.escape(self._headline())}</b><br>{html.escape(self._detail())}.</p>{table}"


def format_time(time: float) -> str:
    """A time in the graph's own unit: `5263.0` gives "5,263"."""
    return f"{time:,.0f}" if 1e5 <= time < 1e15 else f"{time:,.6g}"


def as_graph(source: TaskGraph | Dump | StrPath) -> TaskGraph:
    """The graph itself, or that of a JSON file, a dump or a workspace."""
    expect(source, TaskGraph | Dump | str | PathLike, "a task graph, a dump or the path of one", "graph")
    if isinstance(source, TaskGraph):
        return source
    if isinstance(source, Dump) or is_folder(source):
        return task_graph(source)
    with open_bytes(source) as stream:
        is_object = stream.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    return read_graph(source) if is_object or ".json" in Path(source).suffixes else task_graph(source)


def _lower_bound(net: Network, heaviest_path: float, cores: int) -> float:
    """Where every weight is a whole number, so is the shortest makespan."""
    is_whole = all((values == np.rint(values)).all() for values in (net.weight, net.parents.cost))
    share = float(net.weight.sum()) / cores
    return max(heaviest_path, float(math.ceil(share)) if is_whole else share)


def _renumbered(plan: Plan) -> Plan:
    """With the cores numbered from 0 in the order in which they start."""
    core = np.empty_like(plan.core)
    core[plan.order] = pd.factorize(plan.core[plan.order])[0]
    return Plan(plan.order, core)


def _check_arguments(cores: object, algorithm: object, effort: object) -> None:
    if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
        raise PimvizError(f"there is no algorithm {quote(algorithm)}; there are {', '.join(ALGORITHMS)}")
    if cores is not None and (not isinstance(cores, numbers.Integral) or isinstance(cores, bool) or int(cores) < 1):
        raise PimvizError(f"cores is {quote(cores)}; it must be a whole number from 1 up, or None for no limit")
    if not isinstance(effort, numbers.Real) or not 0 <= float(effort) <= 1000:
        raise PimvizError(f"effort is {quote(effort)}; it must be a number from 0 to 1000")


def schedule(
    graph: TaskGraph | Dump | StrPath, cores: int | None = None, algorithm: str = "best", *, effort: float = 1
) -> Schedule:
    """Give each task a core and a start. `cores=None` allows as many cores as help.

    Cores are alike and fully connected; an edge costs its weight only between two cores. `algorithm` is "dcp",
    "heft" or "best": the shortest that a search finds, with `effort` times its usual work. The same arguments
    always give the same schedule.
    """
    # numba takes most of a second to import, and `load` needs this package only to tell whether there is a graph.
    from pimviz.analysis.scheduling import methods, search

    _check_arguments(cores, algorithm, effort)
    graph = as_graph(graph)
    net, order = graph._arrays()
    ids = graph.tasks["id"].reset_index(drop=True)
    limit = max(1, len(order) if cores is None else min(int(cores), len(order)))
    bound = _lower_bound(net, methods.heaviest_path(net, order), limit)

    method, decisions = ALGORITHMS[algorithm], None
    if algorithm == "dcp":
        if len(order) > MAX_DCP_TASKS:
            cause = f'DCP takes at most {MAX_DCP_TASKS:,} tasks, and there are {len(order):,}; use "best" or "heft"'
            raise PimvizError(cause, graph.path)
        plan, (chosen, lengths) = methods.dcp(net, order, limit)
        decisions = pd.DataFrame(
            {
                "step": np.arange(1, len(order) + 1),
                "id": ids.array[chosen],
                "core": plan.core[chosen],
                "length": lengths,
            }
        )
    elif algorithm == "heft":
        plan = methods.heft(net, order, limit)
    else:
        _, plan, method = search.best(net, order, limit, bound, effort)
        plan = _renumbered(plan)

    start = methods.starts(net, plan)
    finish = start + net.weight
    makespan = float(finish.max(initial=0))
    slack = makespan - finish - methods.rests(net, plan)
    slack[slack <= makespan * _ROUNDING] = 0
    tasks = pd.DataFrame({"id": ids, "core": plan.core, "start": start, "finish": finish, "slack": slack})
    if "line" in graph.tasks:
        tasks["line"] = graph.tasks["line"].to_numpy()
    limit_asked = None if cores is None else int(cores)
    return Schedule(graph, limit_asked, algorithm, method, makespan, min(bound, makespan), tasks, decisions, plan.order)
