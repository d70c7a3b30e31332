"""Sweep: would another chip be faster?"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import short_key
from pimviz.analysis.sweeps.sentences import MEASURES, extent, ranking_summary, sweep_summary, varied_keys
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Patch, Picture, Zoom
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.sweep.editor import editor, grid_of, offered
from pimviz.explorer.screens.sweep.inspector import CAVEAT, Points
from pimviz.explorer.screens.sweep.results import Results, as_it_is, given_frame, results
from pimviz.explorer.view import Amendment, Key, Screen, Shortcut, View
from pimviz.plots import sweeps as plots
from pimviz.plots import theme
from pimviz.support.units import format_ns, format_pj, plural

_FRONT = "Latency against energy"
_POLL_SECONDS = 0.4
_FIRST_RANKS = 7
_NOTHING = "nothing"

_HELD_INSTRUCTIONS = 600_000
_HELD_RUNS = 25
_HELD_FOR_COMPARE = 4
_HELD_POINTS = 200
"""A report holds the runs of as many points as these allow, the pairs of the first few, and more points' figures."""


def _programs(scene: Scene, found: Results) -> list[str]:
    frames = [scene.value(each) for each in (found.swept, found.ranked) if each is not None]
    return list(dict.fromkeys([name for frame in frames for name in frame["program"].unique()] or found.job.programs))


def _program(scene: Scene, found: Results) -> str | None:
    names = _programs(scene, found)
    return next(
        (name for name in (scene.get("swept_program"), scene.get("program")) if name in names), [*names, None][0]
    )


def _rows_of(scene: Scene, frame: Expression[pd.DataFrame] | None, name: str | None) -> Expression[pd.DataFrame] | None:
    if frame is None or name not in set(names := scene.value(frame)["program"].unique()):
        return None
    return (
        frame if len(names) == 1 else frame.item(frame.item("program").method("eq", name)).named(f"{frame.name}_rows")
    )


def _points(scene: Scene, found: Results, name: str | None) -> Points | None:
    if (rows := _rows_of(scene, found.swept, name)) is None or name is None:
        return None
    own = as_it_is(scene, found.job, name)
    is_other = name in scene.session.programs and name != next(iter(scene.session.programs))
    place = {
        "stage": scene.stage.name,
        "program": name if is_other else scene.get("program") if scene.is_lowered else None,
    }
    points = Points(scene.value(rows), own and own[:2], place, name in found.job.programs)
    if not scene.live:
        chosen = scene.session.selection.get("point")
        order = sorted(points.order, key=lambda row: (points.labels[row] != chosen, not points.front[row]))
        size = len(_programs(scene, found)) * (own[2] if own else len(found.job.programs.get(name, ())))
        most = max(1, min(_HELD_RUNS // len(_programs(scene, found)), _HELD_INSTRUCTIONS // max(1, size)))
        held = [row for row in order if not points.why_closed(row)][:most]
        points.held, points.compared = held, held[:_HELD_FOR_COMPARE]
    return points


def view(scene: Scene) -> View:
    found = results(scene)
    name = _program(scene, found)
    points, swept, ranked = (
        _points(scene, found, name),
        *(_rows_of(scene, each, name) for each in (found.swept, found.ranked)),
    )
    grid = (
        grid_of(scene, found.job.chip, points.frame if points else None) if scene.live and found.job.programs else None
    )
    own, names = as_it_is(scene, found.job, name or ""), _programs(scene, found)
    body: list[Content] = [
        grid is not None and editor(scene, found, grid),
        [ui.error_box(work.error) for work in found.works.values() if work.error],
        len(names) > 1
        and ui.toolbar(
            ui.picker(
                "Program", "swept_program", [(n, n) for n in names], name, point=None, marked=None, latencies=None
            )
        ),
    ]
    ranks, rank_figure = _ranks(scene, found, ranked, grid)
    common: dict[str, Any] = {"note": _note(scene, found, points, ranked)}
    common["poll_seconds"] = _POLL_SECONDS if any(work.is_alive() for work in found.works.values()) else None
    if points is None or swept is None:
        now = "The program gives no result on the chip as it is"
        now = f"On the chip as it is, one inference takes {format_ns(own[0])} and {format_pj(own[1])}" if own else now
        return View(
            headline=ranking_summary(scene.value(ranked)) if ranked else now,
            detail=f"{now}." if ranked else "Run a grid to see whether another chip would be faster.",
            body=[body, ranks],
            inspector=ui.paragraph(ui.muted(CAVEAT)),
            frame=ranked,
            figure=rank_figure,
            **common,
        )
    row, marked = (points.rows.get(str(scene.get(key))) for key in ("point", "marked"))
    pictures, front = _pictures(scene, swept, points, row, marked)
    row = points.order[0] if row is None else row
    headline, detail = sweep_summary(points.frame, own[0] if own else np.nan)
    after = {
        key: points.order[(points.order.index(row) + step) % len(points.order)] for key, step in (("n", 1), ("p", -1))
    }
    return View(
        headline=headline,
        detail=ui.prose(detail),
        body=[body, pictures, ranks],
        inspector=points.inspector(row, marked),
        frame=swept,
        figure=front,
        refused={
            key: f"This sweep has no point {scene.get(key)}"
            for key in ("point", "marked")
            if str(scene.get(key)) not in points.rows
        },
        shortcuts=[
            Shortcut("n", "next point by latency", {"point": points.labels[after["n"]]}),
            Shortcut("p", "previous point", {"point": points.labels[after["p"]]}),
            Shortcut("t", "its timeline, or Compare with the marked point", points.leads(row, marked)),
            Shortcut("m", "mark it, to compare (or Shift-click)", {"marked": points.labels[row]}),
        ],
        **common,
    )


def _pictures(
    scene: Scene, swept: Expression[pd.DataFrame], points: Points, row: int | None, marked: int | None
) -> tuple[Content, Expression[Any]]:
    point = literal(None if row is None else points.labels[row]).named("point")
    window = literal(scene.get("latencies")).named("latencies")
    front = call(
        plots.pareto,
        swept,
        own=points.own,
        window=window,
        point=point,
        marked=marked if marked is None else points.labels[marked],
    )
    whole = plots.latency_span(points.frame, points.own)
    zoom = Zoom("latencies", whole, (whole[1] - whole[0]) * 1e-6, scale=theme.NS_PER_S)

    def picture(name: str, figure: Expression[Any], *zooms: Zoom) -> Picture:
        drawn = np.concatenate([np.ravel(trace.get("customdata", [])) for trace in scene.value(figure)["data"]])
        leads = {label: points.leads(points.rows[label], marked) for label in drawn if label is not None}
        return Picture(name, figure, zooms=zooms, leads=leads, shift_key="marked")

    hint = (
        "Click a point for its timeline; Shift-click one to compare"
        if marked is None
        else "Click the point to compare with"
    )
    left = [ui.toolbar(ui.muted(hint)), picture(_FRONT, front, zoom)]
    if not (keys := varied_keys(points.frame)):
        return left, front
    measure = scene.get("sweep_measure") if scene.get("sweep_measure") in MEASURES else MEASURES[0]
    across = scene.get("across") if scene.get("across") in keys else keys[0]
    others = [key for key in keys if key != across]
    up = None if scene.get("up") == _NOTHING else scene.get("up") if scene.get("up") in others else [*others, None][0]
    controls = ui.toolbar(
        ui.segments("Measure", "sweep_measure", [(name, name) for name in MEASURES], measure),
        ui.picker("by", "across", [(key, short_key(key)) for key in keys], across, up=None),
        others
        and ui.picker(
            "and",
            "up",
            [*((key, short_key(key)) for key in others), (_NOTHING, _NOTHING)],
            up or _NOTHING,
            across=across,
        ),
        len(others) > bool(up) and ui.muted("best of the rest"),
    )
    by_key = call(plots.sweep_parameters, swept, across, up, measure, point=point)
    return ui.columns(left, [controls, picture("Results by parameter", by_key)], least_width=340), front


def _ranks(
    scene: Scene, found: Results, ranked: Expression[pd.DataFrame] | None, grid: dict[str, str] | None
) -> tuple[Content, Expression[Any] | None]:
    title = "Which parameters matter"
    if ranked is None:
        can_start = grid is not None and "Ranking" not in found.works
        start = can_start and ui.button("Rank them", ui.go(rank=True), "Halve and double each parameter of the chip")
        return grid is not None and ui.toolbar(ui.caption(title, "not ranked yet"), start), None
    frame, is_whole = scene.value(ranked), bool(scene.get("all_ranks"))
    figure = call(plots.sensitivity, ranked, most=None if is_whole else _FIRST_RANKS)
    leads = (
        None if grid is None else {key: {"grid": {key: offered(found.job.chip, key)} | grid} for key in frame["key"]}
    )
    note = "each halved and doubled alone" + "; click one to add it to the grid" * (grid is not None)
    idle = ", ".join(map(short_key, frame["key"][~(frame["effect"] > 0)]))
    below = (idle and ui.muted(f"No effect: {idle}.")) if is_whole else ui.link("Show all", ui.go(all_ranks=True))
    return [Picture(title, figure, title, note, leads=leads), ui.paragraph(below)], figure


def _note(scene: Scene, found: Results, points: Points | None, ranked: Expression[pd.DataFrame] | None) -> str:
    is_lowered = (scene.elsewhere or scene).is_lowered
    origin = "Estimated from pimviz's own lowering" if is_lowered else "Simulated by pimviz"
    origin += ", varied from a default chip" * found.job.chip.assumed
    ranks = f"{plural(len(scene.value(ranked)), 'parameter')} ranked" if ranked else None
    return " · ".join(filter(None, [origin, extent(points.frame) if points else None, ranks]))


def _applies(scene: Scene) -> bool:
    if given_frame(scene.session) is not None:
        return scene.stage is scene.session.default_stage
    is_exported = scene.stage.name == scene.session.selection.get("stage") and (scene.get("swept") or scene.get("rank"))
    return bool(scene.live or is_exported) and scene.has_run and scene.has_program


def _exported(scene: Scene) -> Iterator[tuple[Patch, Points | None]]:
    """For each program, what selects its results in the report, and its points."""
    patch = {key: scene.session.selection.get(key) for key in ("swept", "rank")}
    found = results(scene := scene.selecting(**patch))
    yield patch, _points(scene, found, _program(scene, found))
    if len(names := _programs(scene, found)) > 1:
        yield from ((patch | {"swept_program": name}, _points(scene, found, name)) for name in names)


def _held(scene: Scene) -> Iterator[Patch | Amendment]:
    for patch, points in _exported(scene):
        yield from (patch, {**patch, "all_ranks": True})
        if points is None:
            continue
        keys = varied_keys(points.frame)
        pairs = [(None, None), *((x, y) for x in keys[:4] for y in [None, _NOTHING, *keys[:4]] if x != y)]
        for measure, (across, up) in itertools.product([None, *MEASURES], pairs):
            yield {**patch, "sweep_measure": measure, "across": across, "up": up}
        compared = [row for row in points.order if row in points.compared]
        for marked, row in itertools.product(compared, repeat=2):
            yield {**patch, "marked": points.labels[marked], "point": points.labels[row]}
        ranked = sorted(points.order, key=lambda row: (not points.front[row], not np.isnan(points.time[row])))
        for row in ranked[:_HELD_POINTS]:
            label, marks = points.labels[row], {_FRONT: {"data": [plots.ring(points.time[row], points.energy[row])]}}
            selection = {**patch, "point": label}
            yield Amendment(
                selection=selection, inspector=points.inspector(row, None), marks=marks, arguments={"point": label}
            )


def _runs(scene: Scene) -> Iterator[Patch]:
    for _, points in _exported(scene):
        yield from [points.run(row) for row in points.order if row in points.held] if points else ()


def compared_runs(scene: Scene) -> list[Patch]:
    """The points whose pairs a report holds, for Compare."""
    found = (
        [points for _, points in _exported(scene) if points]
        if _applies(scene.selecting(**scene.session.selection))
        else []
    )
    return [points.run(row) for points in found for row in points.order if row in points.compared]


SCREEN = Screen(
    tab="sweep",
    title="Sweep",
    position=130,
    applies=_applies,
    view=view,
    is_of_run=True,
    follows=(
        Key("point", "point {}"),
        Key("marked", "marked {}"),
        "swept_program",
        "grid",
        "swept",
        "rank",
        "all_ranks",
        "sweep_measure",
        "across",
        "up",
        "latencies",
    ),
    follows_changes=False,
    held=_held,
    runs=_runs,
)
