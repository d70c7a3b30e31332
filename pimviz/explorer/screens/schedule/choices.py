"""From the selection to a graph and its schedules, and from a result back to the selection that gives it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pimviz
from pimviz.analysis.scheduling import Schedule, TaskGraph, has_tasks
from pimviz.analysis.scheduling.extraction import task_ops
from pimviz.analysis.scheduling.graph import cost_per_byte_of
from pimviz.analysis.scheduling.schedules import ALGORITHMS, MAX_DCP_TASKS
from pimviz.core.ir import sections_of
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.scene import Scene
from pimviz.plots.task_boxes import Span
from pimviz.support.errors import PimvizError, quote

T = TypeVar("T")

MOST_TASKS_FOR_DCP = 2500
"""On a larger graph DCP takes more than a few seconds, and runs only when it is asked for."""

QUICK_EFFORT = 0.002
_MOST_TASKS_FOR_QUICK = 100
"""A report that opens on another screen searches a graph this small only briefly, and so compiles nothing for it."""


def settings_of(source: TaskGraph | Schedule) -> dict[str, Any]:
    """The selection under which the screen shows this result, also when its file is read again."""
    graph = source.graph if isinstance(source, Schedule) else source
    chosen: dict[str, Any] = {}
    if isinstance(source, Schedule):
        chosen = {"cores": source.cores, "algorithm": source.algorithm, "replay": source.step}
        chosen["effort"] = None if source.effort == 1 else source.effort
    if graph.dump is not None:
        cost = cost_per_byte_of(graph)
        chosen |= {"hidden_edges": "hidden" in graph.edges or None, "cost_per_byte": None if cost == 1 else cost}
    return {key: value for key, value in (chosen | {"weights": _own_weights(graph)}).items() if value is not None}


def _own_weights(graph: TaskGraph) -> dict[str, float] | None:
    own = dict(zip(graph.tasks["id"].tolist(), graph.tasks["weight"].tolist(), strict=True))
    if graph.dump is None or graph.estimated:
        try:
            if graph.dump is None and graph.path is None:
                return None
            read = pimviz.task_graph(graph.dump) if graph.dump else pimviz.read_graph(str(graph.path))
            usual = dict(zip(read.tasks["id"].tolist(), read.tasks["weight"].tolist(), strict=True))
            own = {task: weight for task, weight in own.items() if weight != usual.get(task)}
        except PimvizError:
            own = own if graph.dump else {}
    return {str(task): weight for task, weight in own.items()} or None


def _is_as_extracted(graph: TaskGraph) -> bool:
    """Whether only its weights were edited, which the selection can say."""
    assert graph.dump is not None
    weights, hidden = dict.fromkeys(graph.tasks["id"].tolist(), 1), "hidden" in graph.edges
    try:
        fresh = pimviz.task_graph(
            graph.dump, hidden_edges=hidden, weights=weights, cost_per_byte=cost_per_byte_of(graph)
        )
    except PimvizError:
        return False
    return len(fresh.tasks) == len(graph.tasks) and fresh.edges.equals(graph.edges)


def is_extracted(scene: Scene) -> bool:
    """Whether the graph comes from the stage's dump, and is not the workspace's own."""
    if scene.stage.kind != "dump" or not scene.value(call(has_tasks, scene.dump)):
        return False
    own = scene.session.workspace.graph
    if own is None or own.dump is None or scene.value(call(_is_as_extracted, scene.session.part("graph"))):
        return True
    sections = sections_of(scene.value(scene.dump))
    return not own.tasks["line"].between(sections[0].first_line, sections[-1].last_line).all()


def _number(value: Any) -> float | None:
    """A number from 0 up, given as such or typed."""
    try:
        number = float(value.replace(",", "")) if isinstance(value, str) else value
    except ValueError:
        return None
    if type(number) not in (int, float) or not 0 <= number < math.inf:
        return None
    return int(number) if number < 2**53 and number == int(number) else number


def _kept(scene: Scene, expression: Expression[T]) -> Expression[T]:
    """A report makes many views before any of their figures, by when the session would have forgotten the value."""
    value = scene.value(expression)
    return expression if scene.live else replace(expression, function=lambda *_: value)


@dataclass
class Choices:
    """Reads the selection. What it cannot use goes into `refused`, and the default takes its place."""

    scene: Scene
    refused: dict[str, str] = field(default_factory=dict)

    def _checked(self, key: str, value: T | None, rule: str) -> T | None:
        if value is None and self.scene.get(key) is not None:
            self.refused[key] = f"{key} is {quote(self.scene.get(key))}; it must be {rule}"
        return value

    def number(self, key: str, most: float = math.inf, whole: bool = False) -> Any:
        number = _number(self.scene.get(key))
        fits = number is not None and number <= most and (not whole or isinstance(number, int))
        rule = f"a {'whole ' * whole}number from 0 {'up' if most == math.inf else f'to {most:,}'}"
        return self._checked(key, number if fits else None, rule)

    def span(self, key: str, whole: Span) -> Span | None:
        ends = self.scene.get(key)
        is_pair = isinstance(ends, list | tuple) and len(ends) == 2 and all(type(end) in (int, float) for end in ends)
        if not is_pair or not -math.inf < ends[0] < ends[1] < math.inf:
            return self._checked(key, None, "(from, to)")
        if ends[0] >= whole[1] or ends[1] <= whole[0]:
            self.refused[key] = "The zoom lay beyond this picture, so all of it is shown"
            return None
        return ends[0], ends[1]

    def graph(self) -> Expression[TaskGraph]:
        scene = self.scene
        if not is_extracted(scene):
            graph = scene.session.part("graph")
            for key in ("hidden_edges", "cost_per_byte"):
                if scene.get(key) and scene.value(graph).dump is None:
                    self.refused[key] = f"Only the graph of a dump has {key}"
            if weights := self._weights(graph):
                graph = graph.method("with_weights", weights)
            return _kept(scene, graph.named("graph"))
        more = {"hidden_edges": bool(scene.get("hidden_edges")) or None, "cost_per_byte": self.number("cost_per_byte")}
        weights = self._weights(None)
        return _kept(scene, call(pimviz.task_graph, scene.dump, weights=weights, **more).named("graph"))

    def _weights(self, graph: Expression[TaskGraph] | None) -> dict[Any, float] | None:
        """By id. The selection has them in order, or by the id as text."""
        if not (given := self.scene.get("weights")):
            return None
        ids = ids_of(self.scene) if graph is None else self.scene.value(graph).tasks["id"].tolist()
        by_name = dict(zip(map(str, ids), ids, strict=True))
        if isinstance(given, list) and len(given) == len(ids):
            given = dict(zip(by_name, given, strict=False))
        if not isinstance(given, dict):
            return self._checked("weights", None, f"a list of {len(ids):,} numbers, or a dict by id")
        for task, weight in given.items():
            if task not in by_name:
                raise PimvizError(f"the own weights name task {quote(task)}, which the graph does not have")
            if _number(weight) is None:
                raise PimvizError(f"the own weight of task {task} is {quote(weight)}; it must be a number from 0 up")
        return {by_name[task]: _number(weight) or 0 for task, weight in given.items()}

    def algorithm(self, count: int) -> str:
        names = offered_algorithms(count)
        name = self.scene.get("algorithm")
        return self._checked("algorithm", name if name in names else None, f"one of {', '.join(names)}") or "best"

    def effort(self, count: int) -> float | None:
        scene, given = self.scene, self.number("effort", 1000)
        is_aside = not scene.live and scene.session.selection.get("tab") != "schedule"
        return QUICK_EFFORT if given is None and is_aside and count <= _MOST_TASKS_FOR_QUICK else given

    def schedule(self, graph: Expression[TaskGraph], algorithm: str) -> Expression[Schedule]:
        effort = self.effort(len(self.scene.value(graph).tasks)) if algorithm == "best" else None
        cores = self.number("cores", whole=True) or None
        made = call(pimviz.schedule, graph, cores=cores, algorithm=algorithm, effort=effort)
        return _kept(self.scene, made.named("result"))


def offered_algorithms(count: int) -> list[str]:
    return [name for name in ALGORITHMS if name != "dcp" or count <= MAX_DCP_TASKS]


def ids_of(scene: Scene) -> list[Any]:
    """The tasks' ids, for which no weight is estimated."""
    if is_extracted(scene):
        return list(range(len(scene.value(call(task_ops, scene.dump)))))
    own = scene.session.workspace.graph
    return [] if own is None else own.tasks["id"].tolist()
