"""Timeline: where does the time go, and who waits for whom?

The script applies every key in the page, so that a zoom never waits for Python. The view applies them too, for
`explorer.frame`, `explorer.figure` and the copied Python.
"""

from __future__ import annotations

from typing import Any

import pimviz
from pimviz.analysis.timing.windows import selected_events
from pimviz.core.trace import NONE, Trace
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.parts import Content, Picture, Zoom, button, go, picker, spacer, toolbar
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.timeline import notes, runs
from pimviz.explorer.screens.timeline.packing import packed_causes, packed_events, packed_layers, packed_spans
from pimviz.explorer.view import Key, Screen, View
from pimviz.plots import timeline_marks
from pimviz.plots.lanes import SIZES
from pimviz.plots.run_lanes import ROOM, WORDS, unit_label
from pimviz.plots.run_tracks import INSTANT_NS, ORDERS, run_tracks
from pimviz.plots.theme import COLOURS, NS_PER_S
from pimviz.plots.timeline_plan import plan_of
from pimviz.plots.timelines import shown_cores
from pimviz.support.units import plural

SHORTEST_WINDOW_NS = 0.05
PAGE = 64
"""How many lanes of a large chip can be chosen to be shown alone."""

_MOST_CAUSES = 10_000
_KEYS = ("window", "layer", "core", "pc", "round", "line", "colour", "sort", "units", "lanes", "causes")


def plan_data(trace: Trace) -> dict[str, Any]:
    """The names, inks, sizes and orders that the script fills the figure by."""
    run, plan = run_tracks(trace), plan_of(trace)
    return {
        "sizes": SIZES,
        "room": ROOM,
        "words": WORDS,
        "instant": INSTANT_NS,
        "page": PAGE,
        "shortest": SHORTEST_WINDOW_NS,
        "arrows": {"most": timeline_marks.MOST_ARROWS, "senders": timeline_marks.SENDERS},
        "activities": [activity._asdict() | {"doing": activity.doing} for activity in run.activities],
        "kinds": {"work": run.work_kinds.tolist(), "waiting": run.waiting, "stuck": run.stuck, "idle": run.idle},
        "inks": [
            vars(ink) | {"isBar": ink.is_bar, "text": ink.text, "hex": COLOURS[ink.colour]} for ink in plan.inks.inks
        ],
        "ground": COLOURS["fill"],
        "tables": plan.inks.tables,
        "layerInks": plan.inks.of_layers,
        "otherLayers": plan.inks.other_layers,
        "orders": run.orders,
        "explains": run.explains,
        "hangs": bool((trace.halted["reason"] != "timeout").any()),
        "unitLanes": {
            core: [vars(lane) | {"tick": unit_label(lane)} for lane in run.unit_lanes(core)] for core in run.cores
        },
        "layerCores": list(plan.layer_cores.values()),
        "summaries": list(plan.summaries.values()),
        "stuckRows": run.stuck_rows,
        "faultyRows": sorted(run.faulty_rows),
        "messages": trace.halted["message"].tolist(),
        "coreTable": trace.cores[["finish_ns", "rounds"]],
        **{name: getattr(plan, name) for name in ("whole", "legends", "strips", "units", "faulty_cores", "stuck")},
    }


def run_data(trace: Expression[Trace]) -> dict[str, Expression[Any]]:
    """What the script's `loadModel` takes."""
    return {
        "plan": call(plan_data, trace),
        "spans": call(packed_spans, trace),
        "events": call(packed_events, trace),
        "layers": call(packed_layers, trace),
        "causes": call(packed_causes, trace),
    }


def _refused(scene: Scene, trace: Trace) -> dict[str, str]:
    run, get = run_tracks(trace), scene.get
    fits = {
        "layer": get("layer") in runs.layer_names(scene),
        "core": get("core") in run.cores,
        "colour": get("colour") in list(plan_of(trace).legends),
        "sort": get("sort") in ORDERS,
        "units": isinstance(get("units"), list)
        and all(type(core) is int and core in run.cores for core in get("units")),
        "lanes": get("lanes") == "fit" or (type(get("lanes")) is int and 0 <= get("lanes") * PAGE < len(run.cores)),
        "causes": type(get("causes")) is int and 0 <= get("causes") <= _MOST_CAUSES,
        "round": type(get("round")) is int and _event(scene, trace) is not None,
        "pc": "round" in scene.selection or _event(scene, trace) is not None,
    }
    why = runs.LACKS | {"pc": "This run has no pc {} on the selected core", "round": "This instruction has no round {}"}
    return {
        key: why.get(key, f"The Timeline cannot show {key} = {{}}").replace("{}", str(get(key)))
        for key, fit in fits.items()
        if key in scene.selection and not fit
    }


def _event(scene: Scene, trace: Trace) -> int | None:
    if scene.get("core") is None or scene.get("pc") is None or not isinstance(scene.get("round"), int | None):
        return None
    row = run_tracks(trace).row_at(scene.get("core"), scene.get("pc"), scene.get("round"))
    return None if row == NONE else row


def _page(scene: Scene, trace: Trace) -> list[int] | None:
    """The cores of the chosen page; or of that which has the selected core."""
    shown = shown_cores(trace, None, scene.get("sort"), scene.get("layer"), scene.get("core"))
    if not isinstance(page := scene.get("lanes"), int) or len(shown) <= PAGE:
        return None
    page = min(page, (len(shown) - 1) // PAGE) if scene.get("core") is None else shown.index(scene.get("core")) // PAGE
    return shown[page * PAGE :][:PAGE]


def _controls(scene: Scene, trace: Trace) -> Content:
    def choice(label: str, key: str, names: list[str]) -> Content:
        return picker(label, key, [(name if at else None, name) for at, name in enumerate(names)], scene.get(key))

    run = run_tracks(trace)
    count = len(run.cores)
    pages = [(at // PAGE, f"{at + 1} to {min(at + PAGE, count)}") for at in range(0, count * (count > PAGE), PAGE)]
    lanes = picker(
        "Lanes",
        "lanes",
        [(None, "scroll"), ("fit", "fit all"), *pages],
        scene.get("lanes"),
        core=None,
        pc=None,
        round=None,
    )
    return toolbar(
        spacer(),
        runs.run_picker(scene),
        choice("Colour", "colour", list(plan_of(trace).legends)),
        choice("Sort", "sort", [order for order in ORDERS if order != "path" or run.explains]),
        count > ROOM.worded_waits and lanes,
        button("Fit", go(window=None), "Show the whole run"),
    )


def view(scene: Scene) -> View:
    trace = runs.run_of(scene)
    if refused := _refused(scene, trace):
        return View(headline="", refused=refused)
    run, plan = run_tracks(trace), plan_of(trace)
    event, line = _event(scene, trace), scene.get("line") if scene.is_lowered else None
    is_of_event = event is not None and line is not None and run.events["line"].iat[event] == line
    values = {key: scene.get(key) for key in ("window", "layer", "sort", "units", "core")}
    values |= {"cores": _page(scene, trace), "event": event, "line": None if is_of_event else line}
    values |= {key: scene.get(key, None if scene.live else usual) for key, usual in (("colour", "unit"), ("causes", 4))}
    given = {name: scene.argument(name, value) for name, value in values.items()}
    figure = call(pimviz.plots.timeline, scene.trace, **given)

    happened = int(run.happens.sum())
    unreached = len(run.events) - happened
    note = f"{runs.origin(scene)} · {{cores}} · {{events}} of {plural(happened, 'event')} in this window, none left out"
    note += f" · {unreached:,} {'with no time' if trace.chip is None else 'never reached'}" * (unreached > 0)
    shown = values["cores"] or shown_cores(trace, None, None, values["layer"], values["core"])
    events = selected_events(trace, scene.window, values["layer"]) & run.happens
    cores = f"{f'{len(shown):,} of ' * (len(shown) < len(run.cores))}{plural(len(run.cores), 'core')}"
    headline, detail = plan.summaries[values["layer"]]
    zoom = Zoom("window", plan.whole, SHORTEST_WINDOW_NS, scale=NS_PER_S)
    return View(
        headline=headline,
        detail=detail,
        body=[_controls(scene, trace), Picture("Timeline", figure, zooms=[zoom])],
        inspector=[
            notes.stuck_section(scene, trace),
            notes.run_sections(scene, trace),
            notes.assumed_section(scene, trace),
            notes.layers_section(trace),
        ],
        note=note.replace("{cores}", cores).replace("{events}", f"{events.sum():,}"),
        frame=call(pimviz.events_in, scene.trace, window=given["window"], layer=given["layer"]),
        figure=figure,
        script_makes_frame=True,
        data={
            **run_data(scene.trace),
            "note": note,
            "lacks": runs.LACKS,
            "picking": runs.on_picking(scene),
            "isLowered": scene.is_lowered,
            "hasLines": "line" in run.events,
        },
    )


SCREEN = Screen(
    tab="timeline",
    title="Timeline",
    position=60,
    applies=lambda scene: scene.has_run,
    view=view,
    is_of_run=True,
    follows=[{"round": Key(key, "round {}", of_stage=True)}.get(key, key) for key in _KEYS],
    scripted=_KEYS,
    runs=runs.other_runs,
)
