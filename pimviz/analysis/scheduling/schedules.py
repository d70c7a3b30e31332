"""`schedule`, and its result."""

from __future__ import annotations

import html
import math
import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

import pimviz.analysis.scheduling.methods as methods
from pimviz.analysis.scheduling.extraction import task_graph
from pimviz.analysis.scheduling.graph import TaskGraph, ends, network_of, notes, read_graph
from pimviz.analysis.scheduling.network import Network, Plan
from pimviz.analysis.scheduling.search import best
from pimviz.core.ir import Dump
from pimviz.core.isa.detect import is_folder
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.files import StrPath, open_bytes
from pimviz.support.units import plural

ALGORITHMS = {"best": "Best", "heft": "HEFT", "dcp": "DCP"}

MAX_DCP_TASKS = 5000
"""The largest graph for DCP, whose work grows with the cube of the count of tasks."""

ROUNDING = 1e-12
"""A slack below this share of the makespan is the rounding of sums, and counts as none."""

NOT_PLACED = -1
_LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class Parts:
    """What a schedule and its replays share: the `order` that the cores keep, and DCP's `decisions` by row."""

    graph: TaskGraph
    network: Network
    order: np.ndarray
    decisions: methods.Decisions | None

    @cached_property
    def tasks(self) -> dict[str, np.ndarray]:
        return columns(self.graph.tasks)

    @cached_property
    def edges(self) -> dict[str, np.ndarray]:
        """With rows of the tasks as `source` and `target`."""
        source, target = ends(self.graph, self.graph.edges)
        return columns(self.graph.edges) | {"source": source, "target": target}

    @cached_property
    def missed(self) -> dict[str, np.ndarray]:
        """The graph's `hidden_edges`, likewise."""
        source, target = ends(self.graph, self.graph.hidden_edges)
        return columns(self.graph.hidden_edges) | {"source": source, "target": target}

    @cached_property
    def lengths(self) -> np.ndarray:
        """The length before DCP's first step, and after each."""
        assert self.decisions is not None
        return np.append(methods.makespan(self.network, methods.apart(self.order)), self.decisions.length)


def columns(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(name): np.asarray(column) for name, column in frame.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """Where and when each task runs: `tasks` (`id, core, start, finish, slack`), in the graph's order.

    A task's `slack` is how much later it could start without making the schedule longer. `cores` is the limit that
    was asked for, and `method` says what made the schedule. For DCP, `decisions` (`step, id, core, length`) has the
    task placed at each step and the schedule's length after it. `step` is set in a `replay`.
    """

    graph: TaskGraph
    cores: int | None
    algorithm: str
    method: str
    makespan: float
    lower_bound: float
    tasks: pd.DataFrame
    decisions: pd.DataFrame | None
    _parts: Parts
    effort: float = 1
    step: int | None = None

    @property
    def cores_used(self) -> int:
        return int(np.count_nonzero(np.bincount(self.tasks["core"].to_numpy() + 1)[1:]))

    def replay(self, step: int) -> Schedule:
        """DCP's schedule after its first `step` decisions.

        A task that is not placed yet has the core -1, and its earliest start; each of its edges costs its weight.
        """
        if self.decisions is None:
            raise PimvizError('only a schedule by "dcp" can be replayed')
        if not isinstance(step, numbers.Integral) or not 0 <= step <= len(self.decisions):
            raise PimvizError(f"step is {quote(step)}; it must be a whole number from 0 to {len(self.decisions):,}")
        assert self._parts.decisions is not None
        placed = self._parts.decisions.task[:step]
        core = np.full(len(self.tasks), NOT_PLACED)
        core[placed] = self.decisions["core"].to_numpy()[:step]
        # DCP never reorders a core's list, so the finished order holds at every step.
        apart = np.where(core < 0, core.max(initial=-1) + np.cumsum(core < 0), core)
        makespan, times = _times(self._parts.network, Plan(self._parts.order, apart))
        tasks = pd.DataFrame({**self.tasks, "core": core, **times}, copy=False)
        return replace(self, makespan=makespan, tasks=tasks, step=int(step))

    def within(self, window: tuple[float, float] | None) -> pd.DataFrame:
        """The rows of `tasks` that run at some time from `window[0]` to `window[1]`; all of them for `None`."""
        tasks = self.tasks
        return tasks if window is None else tasks[(tasks["finish"] >= window[0]) & (tasks["start"] <= window[1])]

    def __repr__(self) -> str:
        return f"<Schedule by {self.method}. {headline(self)}>"

    def _repr_html_(self) -> str:
        table = self.tasks.to_html(max_rows=10, index=False)
        return f"<p><b>{html.escape(headline(self))}</b><br>{html.escape(detail(self))}.</p>{table}"


def parts_of(result: Schedule) -> Parts:
    return result._parts


def headline(result: Schedule) -> str:
    if result.step is not None:
        return _step_headline(result, result.step)
    if result.makespan <= result.lower_bound * (1 + ROUNDING):
        verdict = "no schedule can be shorter"
    elif not result.lower_bound:
        verdict = "the lower bound is 0"
    else:
        percent = 100 * (result.makespan / result.lower_bound - 1)
        verdict = f"{percent:,.0f}%" if percent >= 10 else f"{percent:.2g}%"
        verdict += f" above the lower bound of {format_time(result.lower_bound)}"
    done = f"{plural(len(result.tasks), 'task')} on {plural(result.cores_used, 'core')}"
    return f"Makespan {format_time(result.makespan)} for {done}: {verdict}"


def _step_headline(result: Schedule, step: int) -> str:
    length = format_time(result.makespan)
    if step == 0 or result.decisions is None:
        return f"Before DCP starts, every edge costs its weight: the length is {length}"
    before, now = parts_of(result).lengths[step - 1 : step + 1]
    change = "falls" if now < before else "rises"
    change = "stays" if abs(now - before) <= now * ROUNDING else f"{change} from {format_time(before)} to"
    task, core = (result.decisions[name].iloc[step - 1] for name in ("id", "core"))
    return f"Step {step:,}: DCP puts {task_name(task)} on core {core}; the length {change} {length}"


def detail(result: Schedule) -> str:
    return "; ".join([f"Made by {result.method}", *notes(result.graph)])


def task_name(task: object) -> str:
    name = str(task)
    return f"task {name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + '…'}"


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
    _check_arguments(cores, algorithm, effort)
    graph = as_graph(graph)
    net, order = network_of(graph)
    ids = graph.tasks["id"].reset_index(drop=True)
    limit = max(1, len(order) if cores is None else min(int(cores), len(order)))
    bound = _lower_bound(net, methods.heaviest_path(net, order), limit)

    method, decisions, steps = ALGORITHMS[algorithm], None, None
    if algorithm == "dcp":
        if len(order) > MAX_DCP_TASKS:
            cause = f'DCP takes at most {MAX_DCP_TASKS:,} tasks, and there are {len(order):,}; use "best" or "heft"'
            raise PimvizError(cause, graph.path)
        plan, steps = methods.dcp(net, order, limit)
        decisions = pd.DataFrame(
            {
                "step": np.arange(1, len(order) + 1),
                "id": ids.array[steps.task],
                "core": plan.core[steps.task],
                "length": steps.length,
            }
        )
    elif algorithm == "heft":
        plan = methods.heft(net, order, limit)
    else:
        _, plan, method = best(net, order, limit, bound, effort)
        plan = _renumbered(plan)

    makespan, times = _times(net, plan)
    known = ["line", *(["layer"] if "layer" in graph.tasks and graph.tasks["layer"].notna().any() else [])]
    places = graph.tasks.filter(known).reset_index(drop=True)
    tasks = pd.DataFrame({"id": ids, "core": plan.core, **times, **places})
    asked = None if cores is None else int(cores)
    made = (graph, asked, algorithm, method, makespan, min(bound, makespan), tasks, decisions)
    return Schedule(*made, Parts(graph, net, plan.order, steps), effort)


def _times(net: Network, plan: Plan) -> tuple[float, dict[str, np.ndarray]]:
    """The makespan, and each task's start, finish and slack."""
    start = methods.starts(net, plan)
    finish = start + net.weight
    makespan = float(finish.max(initial=0))
    slack = makespan - finish - methods.rests(net, plan)
    slack[slack <= makespan * ROUNDING] = 0
    return makespan, {"start": start, "finish": finish, "slack": slack}
