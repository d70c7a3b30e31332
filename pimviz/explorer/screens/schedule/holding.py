"""Which schedules, steps and tasks a report holds. The cost stays about linear in the size of the graph."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pimviz.analysis.scheduling import TaskGraph
from pimviz.explorer.parts import Patch
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.schedule.choices import MOST_TASKS_FOR_DCP, offered_algorithms

MOST_LANES_WITH_NAMES = 12
"""More lanes than this are too low for their tasks' names, until they are made tall."""

_LIVE_CORES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256)
_HELD_CORES = (2, 4, 8, 16)
_MOST_TASKS_FOR_MORE_CORES = 500
_MOST_STEPS = 400
_MOST_STEP_WORK = 300_000
"""Over all replays: their steps, and their steps times the tasks and edges."""
_MOST_PICKS = 8000
_MOST_OPENING_PICKS = 20_000
_MOST_AROUND = 2500

_FIXED = ("weights", "cost_per_byte", "effort")
_PASSING = ("task", "line", "around", "graph_window", "gantt_window")


@dataclass(frozen=True)
class Offer:
    """What the controls offer: all that Python can do, or all that a report holds. `None` is a key's default."""

    cores: list[int | None]
    hidden: list[bool | None]
    algorithms: list[str]
    steps: range
    has_picks: bool = True
    has_around: bool = True


def offer(scene: Scene, graph: TaskGraph, is_main: bool) -> Offer:
    """`is_main` says that the stage is the one that a report holds most of."""
    count, opening = len(graph.tasks), scene.selection if scene.live else scene.session.selection
    algorithms = offered_algorithms(count)
    more = _LIVE_CORES if scene.live else _HELD_CORES if is_main and count <= _MOST_TASKS_FOR_MORE_CORES else ()
    given = [opening["cores"]] if type(opening.get("cores")) is int and opening["cores"] > 0 else []
    cores: list[int | None] = [None, *sorted({*given, *(each for each in more if each < count)})]
    hidden: list[bool | None] = [None, True] if len(graph.hidden_edges) else [None]
    has_dcp = "dcp" in algorithms and (count <= MOST_TASKS_FOR_DCP or opening.get("algorithm") == "dcp")
    steps = range(count + 1) if has_dcp and count else range(0)
    if scene.live:
        return Offer(cores, hidden, algorithms, steps)
    graphs, size = len(cores) * len(hidden), count + len(graph.edges) + 1
    is_opening = is_main and all(
        (scene.get(key) or None) == (opening.get(key) or None) for key in ("cores", "hidden_edges")
    )
    room = min(_MOST_STEPS, _MOST_STEP_WORK // size) if is_main else 0
    if steps and (graphs * len(steps) > room or opening.get("tab") != "schedule"):
        stride = -(-len(steps) // max(room // 2, 2))
        steps = range(count % stride, count + 1, stride) if is_opening else range(0)
    is_opening &= scene.get("algorithm", "best") == opening.get("algorithm", "best")
    has_picks = count <= _MOST_OPENING_PICKS if is_opening else count * graphs * len(algorithms) <= _MOST_PICKS
    algorithms = [name for name in algorithms if name != "dcp" or has_dcp]
    return Offer(cores, hidden, algorithms, steps, has_picks, is_opening and count <= _MOST_AROUND)


def patches(scene: Scene, graph: TaskGraph, is_main: bool) -> Iterator[Patch]:
    """The page takes the held view with most keys in the selection, so each is also held with the opening's others."""
    opening = scene.session.selection if scene.stage.name == scene.session.selection.get("stage") else {}
    fixed, passing = ({key: opening[key] for key in keys if key in opening} for keys in (_FIXED, _PASSING))
    offered = offer(scene, graph, is_main)
    spelled: dict[str, list[Any]] = {"cores": offered.cores, "hidden_edges": offered.hidden}
    for key, values in spelled.items():
        spelled[key] = values if opening.get(key, True) else [*values, opening[key]]
    for cores, hidden in itertools.product(*spelled.values()):
        base = fixed | {"cores": cores, "hidden_edges": hidden}
        heights = [None, True] if (cores or len(graph.tasks)) > MOST_LANES_WITH_NAMES else [None]
        for algorithm, more, tall in itertools.product([None, *offered.algorithms], ({}, passing), heights):
            yield base | more | {"algorithm": algorithm, "tall_lanes": tall}
        for step in offer(scene.selecting(**base), graph, is_main).steps:
            yield base | {"algorithm": "dcp", "replay": step}
