"""Schedule: how should these tasks share cores?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz import plots
from pimviz.analysis.scheduling import Schedule, TaskGraph, has_tasks
from pimviz.analysis.scheduling.graph import notes, row_of, summary
from pimviz.analysis.scheduling.schedules import ALGORITHMS, format_time, headline, parts_of
from pimviz.analysis.scheduling.waits import waits_of
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call, given, literal
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, go
from pimviz.explorer.picks import Pick
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.schedule.choices import MOST_TASKS_FOR_DCP, QUICK_EFFORT, Choices, ids_of
from pimviz.explorer.screens.schedule.holding import MOST_LANES_WITH_NAMES, Offer, offer, patches
from pimviz.explorer.screens.schedule.inspector import Inspector
from pimviz.explorer.session import Session
from pimviz.explorer.view import Key, Limit, Screen, View
from pimviz.plots.schedules import MOST_TALL_LANES, gantt_boxes, gantt_marks, lanes_of, whole_time
from pimviz.plots.task_boxes import MOST_LABELLED, for_any_span
from pimviz.plots.task_graphs import MOST_EDGES, Arrangement, arrangement, graph_marks
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural
from pimviz.workspace.workspace import contents_of

METHODS, GRAPH, GANTT = "Methods side by side", "Task graph", "Gantt chart"

_MOST_STAGES = 4
_MOST_LANES_AT_FULL_HEIGHT = 4
_MOST_NEIGHBOURS = 300


@dataclass(frozen=True)
class _Shown:
    """The `results` of the methods, and the one of them that is `shown`, perhaps at a step of its replay."""

    scene: Scene
    graph: TaskGraph
    results: dict[str, Expression[Schedule]]
    shown: Expression[Schedule]
    result: Schedule
    offered: Offer


def _applies(scene: Scene) -> bool:
    if scene.stage.kind == "dump" and has_tasks(scene.value(scene.dump)):
        return True
    workspace = scene.session.workspace
    if scene.stage != scene.session.default_stage:
        return False
    return contents_of(workspace).graph is not None or (workspace.graph is not None and workspace.graph.dump is None)


def _held_stages(session: Session, opens_on: str | None) -> list[str | None]:
    """The last few stages that have tasks. Last of all is the one that the tab opens on."""
    stages = [name for name in session.stages if _applies(Scene(session, {"stage": name}))]
    opening = [name for name in stages if name == opens_on]
    return [name for name in stages[-_MOST_STAGES:] if name not in opening] + opening


def _stages(scene: Scene) -> list[str | None]:
    stages = call(_held_stages, scene.session.itself, scene.session.selection.get("stage"))
    return [scene.stage.name] if scene.live else scene.value(stages)


def _shown(choices: Choices) -> _Shown:
    scene, made = choices.scene, choices.graph()
    graph = scene.value(made)
    offered, count = offer(scene, graph, scene.stage.name == _stages(scene)[-1]), len(graph.tasks)
    algorithm, step = choices.algorithm(count), choices.number("replay", count, whole=True)
    if step is not None and "dcp" not in offered.algorithms:
        choices.refused["replay"], step = "This graph is too large for DCP", None
    algorithm = algorithm if step is None else "dcp"
    names = [name for name in offered.algorithms if name != "dcp" or count <= MOST_TASKS_FOR_DCP or name == algorithm]
    results = {name: choices.schedule(made, name) for name in dict.fromkeys([*names, algorithm])}
    shown = results[algorithm] if step is None else results[algorithm].method("replay", step)
    return _Shown(scene, graph, results, shown, scene.value(shown), offered)


def _selected_task(state: _Shown) -> int | None:
    """The row of the selected task; or else of that at the selected line, or that DCP has just placed."""
    scene, tasks, steps = state.scene, state.graph.tasks, parts_of(state.result).decisions
    if scene.get("task") is not None:
        return row_of(state.graph, scene.get("task"))
    if (line := scene.get("line")) is not None and "last_line" in tasks:
        for row in np.flatnonzero((tasks["line"] <= line) & (line <= tasks["last_line"])):
            return int(row)
    return int(steps.task[state.result.step - 1]) if state.result.step and steps is not None else None


def _view(scene: Scene) -> View:
    if scene.stage.name not in _stages(scene):
        advice = "Export the report with this stage selected to have it."
        return View(headline="This stage's schedule is not in the report", detail=advice)
    choices = Choices(scene)
    try:
        state = _shown(choices)
    except PimvizError as error:
        if not scene.get("weights"):
            raise
        undo = parts.paragraph(parts.link("Drop the own weights", go(weights=None)))
        return View(headline="These tasks cannot be scheduled", body=[parts.error_box(str(error)), undo])
    result, row = state.result, _selected_task(state)
    inspector = Inspector(result, state.offered.steps, scene.get("weights"))
    task, is_around = None if row is None else inspector.ids[row], row is not None and bool(scene.get("around"))
    placed, time = arrangement(result, row if is_around else None), whole_time(result)
    columns, window = choices.span("graph_window", placed.whole), choices.span("gantt_window", time)
    # A report's script gives these names other values.
    marked, timed = (
        value if scene.live else literal(value).named(name) for name, value in (("task", task), ("window", window))
    )
    gantt = call(plots.gantt, state.shown, task=marked, window=timed)
    drawn = call(plots.task_graph, state.shown, task=task, around=is_around or None, window=columns)
    methods = call(plots.schedule_methods, list(state.results.values()), chosen=result.algorithm, window=window)
    cleared = {"task": None} | ({"line": None} if "line" in state.graph.tasks else {})
    can_fit = lanes_of(result) > _MOST_LANES_AT_FULL_HEIGHT
    can_grow = MOST_LANES_WITH_NAMES < lanes_of(result) <= MOST_TALL_LANES
    least_height = (
        min(72 + 15 * lanes_of(result), 215) if can_fit and not (can_grow and scene.get("tall_lanes")) else None
    )
    body = [
        _controls(state),
        Picture(METHODS, methods),
        _gantt_row(state, cleared, can_grow),
        Picture(GANTT, gantt, None, None, [Zoom("gantt_window", time, time[1] * 1e-9)], least_height, cleared),
        _graph_row(state),
        Picture(
            GRAPH, drawn, zooms=[Zoom("graph_window", placed.whole, min(3, placed.whole[1] + 0.5))], cleared=cleared
        ),
    ]
    course = Picture("Length after each step", call(plots.dcp_steps, state.shown))
    course_section = result.step is not None and parts.section(course.name, course)
    return View(
        headline=headline(result),
        detail=_detail(state),
        body=body,
        inspector=[course_section, inspector.whole() if row is None else inspector.one(row, _weight_box(scene, task))],
        note=_note(state, placed, columns),
        frame=state.shown.attribute("tasks") if timed is None else state.shown.method("within", timed),
        figure=gantt,
        line=None if row is None else inspector.line(row),
        refused=choices.refused,
        shortcuts=inspector.shortcuts(row),
        data=_data(state, placed, row, cleared),
    )


def _weight_box(scene: Scene, task: Any) -> Content:
    if not scene.live or not isinstance(own := scene.get("weights", {}), dict):
        return None
    box = parts.text_box("Own weight", ("weights", str(task)), str(own.get(str(task), "")), "none")
    return parts.box("pv-schedule-weight", box, inline=True)


def _detail(state: _Shown) -> str:
    result, value = state.result, state.scene.value
    if result.step is not None:
        return f"The critical path has {plural(int((waits_of(result).slack == 0).sum()), 'task')}."
    rivals = [name for name in state.results if name != result.algorithm and ALGORITHMS[name] != result.method]
    others = ", ".join(
        f"{ALGORITHMS[name]} takes {format_time(value(state.results[name]).makespan)}" for name in rivals
    )
    unit = (
        "A unit of time is that of sending one byte."
        if state.graph.estimated
        else "Times are in the unit of the weights."
    )
    return ". ".join(filter(None, [f"Made by {result.method}", others, unit]))


def _controls(state: _Shown) -> Content:
    scene, offered, result = state.scene, state.offered, state.result
    cores = [(each, f"{each:,}" if each else "no limit") for each in offered.cores]
    edges = [(None, "by Raptor's rule"), (True, "with those it misses")]
    methods = [(name, ALGORITHMS[name]) for name in offered.algorithms]
    is_slow = "dcp" in offered.algorithms and "dcp" not in state.results
    anew = {"gantt_window": None} | ({} if scene.live else {"replay": None})
    can_add = len(offered.hidden) > 1 and ("hidden" not in state.graph.edges or bool(scene.get("hidden_edges")))
    return parts.toolbar(
        parts.picker("Cores", "cores", cores, result.cores, **anew),
        can_add and parts.picker("Edges", "hidden_edges", edges, bool(scene.get("hidden_edges")) or None, **anew),
        parts.segments("Method", "algorithm", methods, result.algorithm, replay=None),
        is_slow and parts.muted("DCP is slow on a graph of this size: choose it to run it."),
        parts.spacer(),
        parts.slot("fit"),
    )


def _graph_row(state: _Shown) -> Content:
    note = "data flows to the right" if state.result.step is None else "hollow tasks are not placed yet"
    can_narrow = state.offered.has_around and (state.scene.live or state.result.step is None)
    return parts.box("pv-schedule-row", parts.caption(GRAPH, note), can_narrow and parts.slot("around"))


def _gantt_row(state: _Shown, cleared: Patch, can_grow: bool) -> Content:
    result, steps, is_tall = state.result, state.offered.steps, state.scene.get("tall_lanes")
    can_grow &= state.scene.live or result.step is None
    text = "Replay DCP" if result.step is None else f"step {result.step:,} of {len(result.tasks):,}"
    return parts.box(
        "pv-schedule-row",
        parts.caption(GANTT, ALGORITHMS[result.algorithm] if result.step is None else "DCP so far"),
        can_grow and parts.link("Fit lanes" if is_tall else "Tall lanes", go(tall_lanes=None if is_tall else True)),
        bool(steps)
        and parts.slider("Replay DCP", "replay", steps, result.step or steps.start, text, **_replaying(state, cleared)),
        bool(steps) and parts.slot("play"),
    )


def _replaying(state: _Shown, cleared: Patch) -> Patch:
    return {**cleared, "algorithm": "dcp"} | ({} if state.scene.live else {"around": None, "tall_lanes": None})


def _note(state: _Shown, placed: Arrangement, columns: tuple[float, float] | None) -> str:
    graph, best = state.graph, state.scene.value(state.results["best"])
    origin = f"Edges by Raptor's rule{', weights estimated' * graph.estimated}; scheduled by pimviz, not by Raptor"
    seen = int(placed.in_sight(placed.links, columns or placed.whole).sum())
    advice = "zoom in" if state.scene.live else "zoom in on them in the explorer"
    shown = f"{seen:,} edges too dense to draw: {advice}" if seen > MOST_EDGES else "none left out"
    doubts = [note for note in notes(graph) if not re.match("Raptor|task weights", note)]
    is_brief = best.effort == QUICK_EFFORT and best.makespan > best.lower_bound
    quick = ["Best is from a brief search: the explorer may find a shorter schedule"] * is_brief
    return " · ".join(
        [origin if graph.dump else "Graph read; scheduled by pimviz", f"{summary(graph)}, {shown}", *quick, *doubts]
    )


def _data(state: _Shown, placed: Arrangement, row: int | None, cleared: Patch) -> dict[str, Any]:
    steps, result = state.offered.steps, state.result
    data: dict[str, Any] = {
        "steps": [steps.start, steps.step, len(result.tasks)],
        "replaying": _replaying(state, cleared),
    }
    data["picked"] = None if row is None else _place(result, placed, row)
    if state.scene.live:
        return data
    if len(result.tasks) > MOST_LABELLED:
        around = row if state.scene.get("around") else None
        data["boxes"] = {GRAPH: call(_graph_boxes, state.shown, around), GANTT: call(_gantt_boxes, state.shown)}
    if state.offered.has_picks and result.step is None:
        picking = given(state, f"{state.shown.key} {state.offered}", str)
        data["picks"] = call(_picks, picking)
    return data


def _place(result: Schedule, placed: Arrangement, row: int) -> dict[str, Any]:
    """Where a task is: its lines, and its place on the axis of each zoom."""
    tasks, box = parts_of(result).tasks, placed.box_of[row]
    lines = [int(tasks[key][row]) for key in ("line", "last_line")] if "last_line" in tasks else None
    at = {
        "gantt_window": waits_of(result).start[row],
        "graph_window": (placed.boxes.left[box] + placed.boxes.right[box]) / 2,
    }
    return {"lines": lines, "at": at}


def _graph_boxes(result: Schedule, around: int | None) -> dict[str, Any]:
    return for_any_span(result, arrangement(result, around).boxes)


def _gantt_boxes(result: Schedule) -> dict[str, Any]:
    return for_any_span(result, gantt_boxes(result))


def _picks(state: _Shown) -> list[dict[str, Any]]:
    result = state.result
    inspector = Inspector(result, state.offered.steps, state.scene.get("weights"))
    placed, boxes = arrangement(result), gantt_boxes(result)
    picks = []
    for row, task in enumerate(inspector.ids):
        pick = Pick(
            selection={"task": task, "line": None},
            inspector=inspector.one(row),
            line=inspector.line(row),
            marks={GRAPH: graph_marks(placed, row), GANTT: gantt_marks(result, boxes, row)},
            arguments={"task": task},
            shortcuts=inspector.shortcuts(row),
        )
        is_near = state.offered.has_around and len(arrangement(result, row).boxes.rows) <= _MOST_NEIGHBOURS
        around = call(plots.task_graph, state.shown, task=task, around=True) if is_near else None
        picks.append({"pick": pick, "around": around, **_place(result, placed, row)})
    return picks


def _held(scene: Scene) -> Iterator[Patch]:
    if scene.stage.name in (stages := _stages(scene)):
        is_opening = scene.stage.name == scene.session.selection.get("stage")
        own = scene.selecting(weights=scene.session.selection.get("weights") if is_opening else None)
        yield from patches(scene, scene.value(Choices(own).graph()), scene.stage.name == stages[-1])


def _tasks(scene: Scene) -> Limit:
    return Limit("There is no task {}", members=ids_of(scene))


SCREEN = Screen(
    tab="schedule",
    title="Schedule",
    position=80,
    applies=_applies,
    view=_view,
    follows=[
        Key("task", "task {}", of_stage=True, limit=_tasks),
        Key("weights", "own weights", of_stage=True),
        Key("cost_per_byte", "{} a byte"),
        Key("effort", "effort {}"),
        *(Key(name, of_stage=True) for name in ("replay", "graph_window", "gantt_window")),
        *("line", "cores", "algorithm", "hidden_edges", "around", "tall_lanes"),
    ],
    held=_held,
)
