"""The Schedule screen's inspector: one task, or the schedule as a whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pimviz.analysis.scheduling import Schedule
from pimviz.analysis.scheduling.graph import overestimated
from pimviz.analysis.scheduling.schedules import format_time, parts_of, task_name
from pimviz.analysis.scheduling.waits import by_start, task_before, waits_of
from pimviz.explorer import parts
from pimviz.explorer.parts import Content, Patch, code, facts, go, link, muted, paragraph, section
from pimviz.explorer.view import Shortcut
from pimviz.support.units import format_bytes, plural

_SHOWN = 8
_MOST_LISTED = 1000
_WAYS = {"weights": "as a weight", "body": "inside its body"}


class Inspector:
    """A task is its row in the graph's `tasks`. `steps` are those of DCP's replay that can be shown."""

    def __init__(self, result: Schedule, steps: range, weights: object) -> None:
        self.own = weights if isinstance(weights, dict) else {}
        self.result, self.graph, self.waits, self.steps = result, result.graph, waits_of(result), steps
        made = parts_of(result)
        self.tasks, self.edges, self.missed, self.decisions = made.tasks, made.edges, made.missed, made.decisions
        self.ids = self.tasks["id"].tolist()

    def line(self, task: int) -> int | None:
        return int(self.tasks["line"][task]) if "line" in self.tasks else None

    def patch(self, task: int) -> Patch:
        return {"task": self.ids[task]} | ({"line": self.line(task), "value": None} if "line" in self.tasks else {})

    def link(self, task: int, short: bool = False) -> Content:
        name = task_name(self.ids[task])
        return link(name.removeprefix("task ") if short else name, go(**self.patch(task)))

    @cached_property
    def _ranks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tasks by their start, each task's place among those, and the places of the critical ones."""
        order = by_start(self.result)
        return order, order.argsort(), np.flatnonzero(self.waits.slack[order] == 0)

    def shortcuts(self, task: int | None) -> list[Shortcut]:
        if not self.ids:
            return []
        order, rank, critical = self._ranks
        at = -1 if task is None else rank[task]
        edge = None if task is None else self.waits.holding_edge(task)
        next_critical = critical[np.searchsorted(critical, at, "right") % len(critical)]
        return [
            Shortcut("n", "next task", self.patch(order[(at + 1) % len(order)])),
            Shortcut("p", "previous task", self.patch(order[max(at, 0) - 1])),
            Shortcut("c", "next critical task", self.patch(order[next_critical])),
            Shortcut("w", "the task that it waits for", None if edge is None else self.patch(self.waits.source[edge])),
        ]

    def whole(self) -> Content:
        result, waits = self.result, self.waits
        work, (order, _, places) = float((waits.finish - waits.start).sum()), self._ranks
        busy = work / result.makespan / max(1, result.cores_used) if result.makespan else None
        figures = [
            ("makespan", format_time(result.makespan)),
            ("lower bound", format_time(result.lower_bound)),
            ("on one core", format_time(work)),
            None if busy is None else ("cores are busy", f"{busy:.0%}" if busy >= 0.1 else f"{100 * busy:.2g}%"),
            ("edges sent", f"{np.count_nonzero(waits.cost):,} of {len(waits.cost):,}"),
        ]

        def cells(task: int) -> list[Content]:
            core = muted("none") if waits.core[task] < 0 else int(waits.core[task])
            return [self.link(task), core, format_time(waits.start[task])]

        title = ["Critical path ", muted(plural(len(places), "task"))]
        return [
            result.step is None and section("The schedule", facts(figures)),
            self._missed(None),
            self._overestimated(),
            _listed(title, ["", "core>", "start>"], order[places], cells),
        ]

    def one(self, task: int, own_weight: Content = None) -> Content:
        waits, line, is_placed = self.waits, self.line(task), bool(self.waits.core[task] >= 0)
        name, layer = (self.tasks[key][task] if key in self.tasks else None for key in ("name", "layer"))
        title = [task_name(self.ids[task]), f" on core {waits.core[task]} " if is_placed else ", not placed yet "]
        is_estimate = self.graph.estimated and str(self.ids[task]) not in self.own
        figures = [
            ("weight, estimated" if is_estimate else "weight", format_time(self.tasks["weight"][task])),
            own_weight and ("own weight", own_weight),
            ("start" if is_placed else "earliest start", format_time(waits.start[task])),
            ("finish", format_time(waits.finish[task])) if is_placed else None,
            ("slack", format_time(waits.slack[task])),
            self._placed_at(task),
            ("layer", layer) if isinstance(layer, str) else None,
            None if line is None else ("from line", _line_link(line, str(line))),
        ]
        why = paragraph(self._why_it_starts(task), None if waits.slack[task] else " It is on the critical path.")
        return [
            section([title, name and code(name)], why, facts(figures)),
            self._edges("Needs", np.flatnonzero(waits.target == task), waits.source),
            self._edges("Feeds", np.flatnonzero(waits.source == task), waits.target),
            self._missed(task),
            line and parts.show_in("source", line=line, value=None),
        ]

    def _placed_at(self, task: int) -> tuple[str, Content] | None:
        if self.decisions is None:
            return None
        step = int(np.argmax(self.decisions.task == task)) + 1
        jump = go(
            replay=step,
            algorithm="dcp",
            task=None,
            around=None,
            tall_lanes=None,
            **{"line": None} if self.line(task) else {},
        )
        return "placed by DCP at", link(f"step {step:,}", jump) if step in self.steps else f"step {step:,}"

    def _why_it_starts(self, task: int) -> Content:
        if self.waits.start[task] == 0:
            return "It starts at once."
        if (edge := self.waits.holding_edge(task)) is None:
            return ["Its data is ready, but ", self.link(task_before(self.result, task)), " has the core until then."]
        parent, cost = self.link(self.waits.source[edge]), self.waits.cost[edge]
        if cost > 0:
            return ["It waits for the data of ", parent, f", which takes {format_time(cost)} to send."]
        return ["It starts as soon as ", parent, " has finished."]

    def _edges(self, title: str, chosen: np.ndarray, other_end: np.ndarray) -> Content:
        edges, has_bytes = self.edges, "used_bytes" in self.edges

        def cells(edge: int) -> list[Content]:
            weight = edges["weight"][edge]
            cost = muted("free") if weight > 0 and not self.waits.cost[edge] else format_time(weight)
            read = dict.fromkeys(edges[key][edge] for key in ("used_bytes", "bytes") if has_bytes)
            return [self.link(other_end[edge]), *[" of ".join(map(format_bytes, read))] * has_bytes, cost]

        return _listed(title, ["", *["read>"] * has_bytes, "cost>"], chosen, cells)

    def _missed(self, task: int | None) -> Content:
        source, target, through, line = (self.missed[name] for name in ("source", "target", "through", "line"))

        def cells(edge: int) -> list[Content]:
            way = f" {_WAYS[through[edge]]}" if through[edge] in _WAYS else [" through ", code(through[edge])]
            is_broken = bool(self.waits.start[target[edge]] < self.waits.finish[source[edge]])
            broken = is_broken and parts.fault(", but starts before it has finished")
            where = _line_link(int(line[edge]), f"line {line[edge]}")
            return [[self.link(target[edge]), " needs ", self.link(source[edge]), way, " on ", where, broken, "."]]

        chosen = np.arange(len(source)) if task is None else np.flatnonzero((source == task) | (target == task))
        listed = _listed("Missed by Raptor's rule", [""], chosen, cells)
        return listed and parts.box("pv-schedule-no-heading", listed)

    def _overestimated(self) -> Content:
        edges, waits, over = self.edges, self.waits, np.flatnonzero(overestimated(self.graph))
        if not len(over):
            return None

        def cells(edge: int) -> list[Content]:
            pair = [self.link(waits.source[edge], True), " → ", self.link(waits.target[edge], True)]
            return [pair, format_bytes(edges["bytes"][edge]), format_bytes(edges["used_bytes"][edge])]

        worst_first = over[(edges["used_bytes"] - edges["bytes"])[over].argsort(kind="stable")]
        return _listed("Overestimated by Raptor's rule", ["edge", "counted>", "read>"], worst_first, cells, 5)


def _listed(
    title: Content, headings: Sequence[str], chosen: np.ndarray, cells: Callable[[int], list[Any]], shown: int = _SHOWN
) -> Content:
    if not len(chosen):
        return None
    table = parts.table(headings, [parts.row(*cells(each)) for each in chosen[:_MOST_LISTED].tolist()], shown)
    rest = len(chosen) > _MOST_LISTED and paragraph(muted(f"The first {_MOST_LISTED:,} of {len(chosen):,} are listed."))
    return section(title, table, rest)


def _line_link(line: int, label: str) -> Content:
    return link(label, go(line=line, value=None, tab="source"))
