"""Compare, for runs: their lanes on one time axis, their totals, and the change by layer."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import pimviz
from pimviz.analysis.diff.headline import is_finished, ranking_headline, times_compare
from pimviz.analysis.diff.runs import TraceDiff, has_events
from pimviz.analysis.diff.totals import side_names
from pimviz.core.trace import Trace, event_layers
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Picture, Zoom
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.compare import inspector
from pimviz.explorer.screens.compare.sides import Side
from pimviz.explorer.screens.timeline.view import SHORTEST_WINDOW_NS, run_data
from pimviz.explorer.view import View
from pimviz.plots.comparison import layers_headline
from pimviz.plots.comparison_plan import ARRANGEMENTS, COLOURINGS, Comparison
from pimviz.plots.comparison_runs import comparison_of
from pimviz.plots.lanes import SIZES
from pimviz.plots.theme import NS_PER_S
from pimviz.support.units import plural

HALVES = ("runs", "totals", "layers")

_AROUND_PARTING_NS = 150


@dataclass(frozen=True)
class _Runs:
    """`subject` is what the pictures take: the diff of two runs, or the dict of more."""

    scene: Scene
    sides: list[Side]
    expressions: dict[str, Expression[Trace]]
    traces: dict[str, Trace]
    subject: Expression[Any]
    diff: TraceDiff | None

    @property
    def finished(self) -> Expression[Any] | None:
        """The runs that have totals, if those compare."""
        names = [name for name, trace in self.traces.items() if _has_totals(trace)]
        if len(names) < 2 or not times_compare(*(self.traces[name] for name in names)):
            return None
        return literal({name: self.expressions[name] for name in names}).named("runs")

    @property
    def has_events(self) -> bool:
        return all(map(has_events, self.traces.values()))

    @property
    def has_layers(self) -> bool:
        return self.has_events and all(event_layers(trace) is not None for trace in self.traces.values())


def _has_totals(trace: Trace) -> bool:
    return bool(is_finished(trace) and trace.length_ns and (trace.mode != "throughput" or trace.outputs))


def runs_view(scene: Scene, sides: list[Side], half: str | None) -> tuple[str, list[str], View]:
    """The half that is shown, those that these runs have, and the view."""
    variables = "ab" if len(sides) == 2 else ["trace"] * len(sides)
    expressions = {side.name: side.trace.named(name) for side, name in zip(sides, variables, strict=True) if side.trace}
    traces = {name: scene.value(trace) for name, trace in expressions.items()}
    subject, diff = literal(expressions).named("runs"), None
    if len(sides) == 2:
        names = tuple(traces)
        is_usual = names == side_names(*(trace.name for trace in traces.values()))
        subject = call(pimviz.diff, *expressions.values(), names=None if is_usual else names).named("result")
        diff = scene.value(subject)
    runs = _Runs(scene, sides, expressions, traces, subject, diff)
    views = {"runs": _lanes, "totals": runs.finished and _totals, "layers": diff and runs.has_layers and _layers}
    halves = {name: make for name, make in views.items() if make}
    if half not in halves:
        half = "totals" if diff is None and "totals" in halves and all(map(is_finished, traces.values())) else "runs"
    return str(half), list(halves), halves[str(half)](runs)  # type: ignore[operator]


def _base(runs: _Runs) -> View:
    """The words that all three halves share."""
    diff, names = runs.diff, list(runs.traces)
    origins = {side.name: side.origin.run_kind if side.origin else "Simulated by pimviz" for side in runs.sides}
    origin = " · ".join(map("{0[0]}: {0[1]}".format, origins.items()))
    events = " against ".join(plural(len(trace.events), "event") for trace in runs.traces.values())
    note = f"{origins[names[0]] if len(set(origins.values())) == 1 else origin}"
    plan = call(comparison_of, runs.subject).named("comparison") if runs.has_events else None
    sections = (
        call(inspector.pair_sections, runs.subject, plan) if diff else call(inspector.ranking_sections, runs.subject)
    )
    return View(
        headline=diff.headline if diff else ranking_headline(runs.traces),
        detail=_parting(runs, diff) if diff else f"Each change is against {names[0]}.",
        inspector=[runs.scene.value(sections), _links(runs)],
        note=f"{note} · {events if diff else plural(len(names), 'run')}, none left out",
    )


def _parting(runs: _Runs, diff: TraceDiff) -> Content:
    which = diff.names != ("A", "B") and f"That is {diff.names[1]} against {diff.names[0]}. "
    if (parting := diff.first_difference) is None:
        return [which, runs.has_events and "Their events agree in all that both record."]
    window = [max(0.0, parting.time_ns - _AROUND_PARTING_NS), parting.time_ns + _AROUND_PARTING_NS]
    is_whole = not window[0] and window[1] >= max(diff.a.length_ns, diff.b.length_ns)
    core = parting.core if parting.event_b is not None else None
    zoom = ui.go(half="runs", core=core, pc=None, window=None if is_whole else window)
    return [which, f"{parting}. ", ui.link("Zoom there", zoom)]


def _links(runs: _Runs) -> Content:
    """Opening the old run makes it the selected one. The new one then takes its place as the other side."""
    scene, links = runs.scene, []
    for side in (side for side in runs.sides if side.place and runs.has_events):
        is_lost = isinstance(scene.get("against"), dict) or side.origin is None  # A name or a stage is found again.
        swap = {"against": runs.sides[1].place} if runs.diff and side is runs.sides[0] and is_lost else {}
        links.append(
            ui.link(f"Timeline of {side.name}", ui.go(tab="timeline", pc=None, round=None, **side.place or {}, **swap))
        )
    return bool(links) and ui.section("Show in", ui.box("pv-links", links))


def lanes_data(plan: Comparison) -> dict[str, Any]:
    """What the script fills the figure by."""
    return {
        "inks": [vars(ink) | {"isBar": ink.is_bar, "text": ink.text} for ink in plan.inks],
        "sizes": SIZES,
        "arranged": {name: plan.arranged(name) for name in ARRANGEMENTS},
        "sections": inspector.core_sections(plan),
        **{name: getattr(plan, name) for name in ("names", "cores", "whole", "tables", "legends")},
    }


def lane_controls(scene: Scene) -> Content:
    return [
        ui.picker("Colour", "colour", [(None, "unit"), ("cause", "cause")], scene.get("colour")),
        ui.picker("Lanes", "arrange", [(None, "by run"), ("cores", "by core")], scene.get("arrange")),
        ui.button("Fit", ui.go(window=None), "Show the runs whole"),
    ]


def _lanes(runs: _Runs) -> View:
    scene, base = runs.scene, _base(runs)
    frame = runs.subject.attribute("stalls") if runs.diff else runs.finished and call(pimviz.totals, runs.finished)
    if not runs.has_events:
        return replace(
            base, body=ui.paragraph("A run was simulated without its events, so it has no lanes."), frame=frame
        )
    comparison = call(comparison_of, runs.subject).named("comparison")
    plan = scene.value(comparison)
    known = {"core": plan.cores, "colour": COLOURINGS, "arrange": ARRANGEMENTS}
    unfit = [key for key, values in known.items() if scene.get(key) not in (None, *values)]
    if refused := {key: f"Compare cannot show {key} = {scene.get(key)}" for key in unfit if key != "colour"}:
        return View(headline="", refused=refused)
    colour = None if "colour" in unfit else scene.get("colour")  # The Timeline has more colourings.
    values = {"window": scene.get("window"), "core": scene.get("core")}
    values["colour"] = colour or (None if scene.live else COLOURINGS[0])
    values["arrange"] = scene.get("arrange") or (None if scene.live else ARRANGEMENTS[0])
    given = {name: scene.argument(name, value) for name, value in values.items()}
    figure = call(pimviz.plots.compare_runs, runs.subject, **given)
    zoom = Zoom("window", plan.whole, SHORTEST_WINDOW_NS, scale=NS_PER_S)
    models = [
        {name: part for name, part in run_data(each).items() if name != "causes"} for each in runs.expressions.values()
    ]
    body = Picture("Runs", figure, zooms=[zoom])
    return replace(
        base, body=body, frame=frame, figure=figure, data={"runs": models, "plan": call(lanes_data, comparison)}
    )


def _totals(runs: _Runs) -> View:
    finished, plots = runs.finished, pimviz.plots
    figure = call(plots.latency_and_energy, finished)
    traces = [trace for trace in runs.traces.values() if _has_totals(trace)]
    has_energy = all(trace.energy_pj is not None for trace in traces)
    more = [
        ("Critical path, by cause", plots.time_by_cause, runs.has_events),
        ("Energy, by component", plots.energy_by_component, has_energy),
        ("Energy, by layer", plots.energy_by_layer, has_energy and runs.has_layers and not runs.diff),
    ]
    first = next(iter(runs.scene.value(finished))) if finished else ""
    body = [
        Picture("Latency and energy", figure, "Latency and energy", f"of one inference, relative to {first}"),
        [Picture(title, call(draw, finished), title) for title, draw, applies in more if applies],
    ]
    base = _base(runs)
    note = (
        base.note.replace("none left out", "without those that never finish")
        if len(traces) < len(runs.traces)
        else base.note
    )
    # The pictures have colours of their own, so the inspector keeps to what has none.
    sections = [inspector.total_sections(runs.diff), _links(runs)] if runs.diff else base.inspector
    return replace(base, body=body, inspector=sections, frame=call(pimviz.totals, finished), figure=figure, note=note)


def _layers(runs: _Runs) -> View:
    assert runs.diff is not None
    figure = call(pimviz.plots.compare_layers, runs.subject)
    return replace(
        _base(runs),
        headline=layers_headline(runs.diff),
        detail=f"{runs.diff.headline}.",
        body=Picture("Layers", figure),
        inspector=[inspector.layer_sections(runs.diff, every=True), inspector.total_sections(runs.diff), _links(runs)],
        frame=runs.subject.attribute("layers"),
        figure=figure,
    )
