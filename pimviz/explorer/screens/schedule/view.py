"""Schedule: how should these tasks share cores?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pimviz.analysis.scheduling import Schedule, TaskGraph, has_tasks, schedule, task_graph
from pimviz.analysis.scheduling.layout import layout
from pimviz.analysis.scheduling.schedules import ALGORITHMS, MAX_DCP_TASKS
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.session import Session, Stage
from pimviz.support.errors import PimvizError

_NO_LIMIT = 0
"""As the page spells `cores=None`; to it, a missing value means the default."""

_OFFERED_CORES = (_NO_LIMIT, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)
_EMBEDDED_CORES = (_NO_LIMIT, 2, 4, 8, 16)
_MOST_STAGES = 4
_MOST_TASKS_FOR_MORE_CORES = 500
_MOST_TASKS_FOR_DCP = 2500
"""On a larger graph DCP takes more than a few seconds, and runs only when it is asked for."""


def _own_graph(session: Session, stage: str | None) -> TaskGraph | None:
    """The workspace's graph, unless the stage has tasks that are not that graph's."""
    graph = session.workspace.graph
    if graph is None or stage not in session.workspace.dumps or not has_tasks(dump := session.dump(stage)):
        return graph
    lines = dump._parts[0].first_line, dump._parts[-1].last_line
    return graph if graph.dump is not None and graph.tasks["line"].between(*lines).all() else None


def _graph(session: Session, stage: str | None, hidden: bool) -> TaskGraph:
    def build() -> TaskGraph:
        graph = _own_graph(session, stage) or task_graph(session.dump(str(stage)))
        return graph._with_hidden_edges() if hidden else graph

    return session.once(("task graph", stage, hidden), build)


def _given(session: Session) -> dict[str, Any]:
    """What to show until the user chooses."""
    subject = session.subject
    if isinstance(subject, Schedule):
        return {"cores": subject.cores or _NO_LIMIT, "algorithm": subject.algorithm}
    return {"cores": _NO_LIMIT, "algorithm": "best"}


def _algorithms(session: Session, count: int) -> list[str]:
    """Those that are shown side by side."""
    with_dcp = count <= _MOST_TASKS_FOR_DCP or _given(session)["algorithm"] == "dcp"
    return [name for name in ALGORITHMS if name != "dcp" or with_dcp]


def _edges(graph: TaskGraph, edges: pd.DataFrame) -> pd.DataFrame:
    """With rows of `tasks` in place of ids."""
    source, target = graph._ends(edges)
    known = ["weight", "bytes", "used_bytes", "hidden", "through", "line"]
    return edges.filter(known).assign(source=source, target=target)


@query("schedule.graph")
def describe_graph(session: Session, stage: str | None = None, hidden: bool = False) -> dict[str, Any]:
    graph = _graph(session, stage, hidden)
    column, height = layout(graph)
    count, given = len(graph.tasks), _given(session)
    extraction = f"pimviz.task_graph(ws.dumps[{stage!r}]{', hidden_edges=True' if hidden else ''})"
    return {
        "ids": graph.tasks["id"].tolist(),
        "tasks": graph.tasks.filter(["weight", "line", "last_line", "name"]).assign(column=column, height=height),
        "edges": _edges(graph, graph.edges),
        "missed": _edges(graph, graph.hidden_edges) if len(graph.hidden_edges) else None,
        "canAddMissed": hidden or (len(graph.hidden_edges) > 0 and "hidden" not in graph.edges),
        "fromDump": graph.dump is not None,
        "estimated": graph.estimated,
        "notes": graph._notes(),
        "given": given,
        "cores": sorted({cores for cores in _OFFERED_CORES if cores < count} | {_NO_LIMIT, given["cores"]}),
        "titles": {name: title for name, title in ALGORITHMS.items() if name != "dcp" or count <= MAX_DCP_TASKS},
        "algorithms": _algorithms(session, count),
        "python": "ws.graph" if graph.dump is None else extraction,
    }


@query("schedule.plan")
def describe_plan(
    session: Session, cores: int, algorithm: str, stage: str | None = None, hidden: bool = False
) -> dict[str, Any]:
    """A schedule as each task's core and an order. The page works out the times, as it must for each step of DCP."""
    graph, result = _graph(session, stage, hidden), session.subject
    is_given = _given(session) == {"cores": cores, "algorithm": algorithm}
    if not (is_given and isinstance(result, Schedule) and result.graph is graph):
        result = session.once(
            ("schedule", stage, hidden, cores, algorithm), lambda: schedule(graph, cores or None, algorithm)
        )
    decisions = result.decisions
    return {
        "headline": result._headline(),
        "method": result.method,
        "makespan": result.makespan,
        "bound": result.lower_bound,
        "used": result.cores_used,
        "core": result.tasks["core"],
        "order": result._order,
        "steps": None if decisions is None else pd.Index(graph.tasks["id"]).get_indexer(pd.Index(decisions["id"])),
        "lengths": None if decisions is None else decisions["length"],
    }


def _applies(session: Session, stage: Stage) -> bool:
    if stage.kind == "dump" and has_tasks(session.dump(str(stage.name))):
        return True
    workspace = session.workspace
    if workspace._contents.graph is not None:
        return stage == session.default_stage
    return stage == session.default_stage and workspace.graph is not None and workspace.graph.dump is None


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    """Of the stage that the tab opens on, a choice of core counts; of the last few others, one schedule each."""
    stages = [other for other in session.stages if _applies(session, other)]
    selected = session.stage(session.selection.get("stage"))
    is_main = stage == (selected if selected in stages else stages[-1])
    if not is_main and stage not in stages[-_MOST_STAGES:]:
        return
    choice = _given(session) | session.selection
    try:
        graph = _graph(session, stage.name, False)
    except PimvizError:  # The answer to this call is the error, which the page shows in place.
        yield describe_graph, {"stage": stage.name}
        return
    count = len(graph.tasks)
    more = _EMBEDDED_CORES if is_main and count <= _MOST_TASKS_FOR_MORE_CORES else ()
    for hidden in (None, True) if len(graph.hidden_edges) and "hidden" not in graph.edges else (None,):
        which = {"stage": stage.name, "hidden": hidden}
        yield describe_graph, which
        for cores in [choice["cores"], _given(session)["cores"], *(cores for cores in more if cores < count)]:
            for algorithm in [*_algorithms(session, count), choice["algorithm"]]:
                yield describe_plan, which | {"cores": cores, "algorithm": algorithm}


SCREEN = Screen(tab="schedule", script="screens/schedule/schedule.js", applies=_applies, embedded=_embedded)
