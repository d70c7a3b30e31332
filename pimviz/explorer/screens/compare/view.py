"""Compare: what changed? This chooses the sides, and what to show of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content, Patch
from pimviz.explorer.scene import Scene, changes_text
from pimviz.explorer.screens.compare import runs, sides
from pimviz.explorer.screens.compare.dumps import dumps_view
from pimviz.explorer.screens.compare.inspector import workspace_sections
from pimviz.explorer.screens.compare.sides import Against, Side
from pimviz.explorer.screens.sweep.results import given_frame
from pimviz.explorer.view import Screen, View
from pimviz.plots.comparison_plan import shortened
from pimviz.support.errors import PimvizError

_HINT = "Type the path of another dump, program, trace or workspace. A chip file runs this program on that chip."
_LABEL_LETTERS = 44
_SCRIPTED = ("window", "core", "colour", "arrange", "line")


def view(scene: Scene) -> View:
    options = sides.choices(scene)
    try:
        against = sides.normal(scene, scene.get("against")) if "against" in scene.selection else None
    except PimvizError as error:
        return View(headline="", refused={"against": error.cause})
    if against is None and not options:
        return _nothing(
            scene, "Choose what to compare against", _HINT if scene.live else "", _controls(scene, [], None)
        )
    against = options[0][0] if against is None else against
    controls = _controls(scene, options, against)
    try:
        pair = sides.sides(scene, against)
    except PimvizError as error:
        return _nothing(scene, "That side cannot be read", _HINT, [controls, ui.error_box(str(error))])
    halves = _halves(pair)
    if not halves:
        names = " and ".join(side.name for side in pair)
        detail = "Dumps are compared with dumps, and runs with runs."
        return _nothing(scene, f"{names} have nothing of one kind", detail, controls)
    half = scene.get("half")
    try:
        if half not in halves and not ("runs" in halves and half in runs.HALVES):
            half = None if _opens_on_runs(pair, halves) else "dumps"
        if half == "dumps":
            shown = dumps_view(scene, *pair)
        else:
            half, of_runs, shown = runs.runs_view(scene, pair, half)
            halves = [*halves[:-1], *of_runs]
    except PimvizError as error:  # The controls stay, so that the other half or another side can still be chosen.
        half = "dumps" if half == "dumps" else "runs"
        shown = View(headline=f"These {half} cannot be compared", body=ui.error_box(str(error)))
    switch = len(halves) > 1 and ui.segments(
        "What to show", "half", [(name, name.capitalize()) for name in halves], half
    )
    controls = _controls(
        scene, options, against, ui.spacer(), "plan" in shown.data and runs.lane_controls(scene), switch
    )
    return replace(shown, body=[controls, shown.body], inspector=[shown.inspector, _workspaces(pair)])


def _halves(pair: list[Side]) -> list[str]:
    return ["dumps"] * all(side.dump for side in pair) + ["runs"] * all(side.trace for side in pair)


def _opens_on_runs(pair: list[Side], halves: list[str]) -> bool:
    """A run of pimviz's lowering is only an estimate, so the dumps come first there."""
    return "runs" in halves and ("dumps" not in halves or not any(s.origin and s.origin.is_lowered for s in pair))


def _workspaces(pair: list[Side]) -> Content:
    sessions = [side.origin.session for side in pair if side.origin and side.dump]
    if len(sessions) != 2 or sessions[0] is sessions[1]:
        return None
    sections = call(workspace_sections, *(session.source for session in sessions), (pair[0].name, pair[1].name))
    return ui.later(sections, "Checking both workspaces")


def _controls(scene: Scene, options: list[tuple[Against, str]], against: Against, *more: Content) -> Content:
    session, is_typed = scene.session, sides.is_path(scene, against)
    if against is not None and against not in [option for option, _ in options]:
        label = against if isinstance(against, str) else changes_text(against["changes"] or {}) or against["program"]
        options = [*options, (against, label or "the workspace's own run")]
    new: Content = ui.box("", ui.muted("This is "), shortened(_own_label(scene), _LABEL_LETTERS), inline=True)
    if session.named[1:]:
        named = [(name if name in session.others else None, shortened(name, _LABEL_LETTERS)) for name in session.named]
        place = {"stage": sides.home_stage(session), "changes": None, "core": None, "pc": None}
        new = against is not None and ui.picker("Show", "program", named, scene.get("program"), **place)
    listed = [(option, shortened(label, _LABEL_LETTERS)) for option, label in options]
    typed = against if is_typed and isinstance(against, str) else None
    return ui.toolbar(
        new,
        bool(listed) and ui.picker("Compare" if against is None else "against", "against", listed, against),
        scene.live and ui.text_box("Path to compare against", "against", typed, "or a path…", half=None),
        *more,
    )


def _own_label(scene: Scene) -> str:
    is_of_stages = scene.stage.kind == "dump" and len(scene.session.workspace.dumps) > 1 and not scene.elsewhere
    name = str(scene.stage.name) if is_of_stages else sides.own_name(scene)
    return changes_text(scene.get("changes", {})) or name


def _nothing(scene: Scene, headline: str, detail: str, body: Content) -> View:
    what = [
        ui.paragraph("Two dumps are aligned by op."),
        ui.paragraph("Runs share one time axis, with the change by core, by cause and by layer."),
        scene.has_run and ui.paragraph("Two points on the Sweep screen open here too."),
    ]
    detail = detail or "This report holds nothing to set beside this stage."
    inspector = ui.section("What is compared", what)
    return View(headline=headline, detail=detail, body=body, inspector=inspector, note="Nothing is compared yet")


def _applies(scene: Scene) -> bool:
    session = scene.session
    if scene.stage.kind == "none" or scene.live:
        return scene.stage.kind != "none"
    has_points = given_frame(session) is not None or session.selection.get("swept")
    has_stages = scene.stage.kind == "dump" and len(session.workspace.dumps) > 1
    return bool(has_stages or has_points or session.others or session.selection.get("against"))


def _held(scene: Scene) -> Iterator[Patch]:
    """Each half of each side that the report lists, and of the one that it opens on."""
    opened = Scene(scene.session, scene.session.selection)
    wanted = [None, *(option for option, _ in sides.choices(scene) if option is not None)]
    if "against" in opened.selection and sides.place_of(opened) == sides.place_of(scene):
        wanted.append(opened.get("against"))
    if not scene.is_held_in_full and not scene.session.others:  # Its one side is the default, and has no run.
        return
    for against in wanted:
        halves = ("dumps",) * (scene.stage.kind == "dump") + runs.HALVES * scene.has_run
        yield from ({"against": against, "half": half} for half in (None, *halves))


def _runs(scene: Scene) -> Iterator[Patch]:
    session = scene.session
    if scene.stage.name == sides.home_stage(session):
        yield from (
            sides.named_place(session, name) for name, other in session.others.items() if Scene(other, {}).has_run
        )


SCREEN = Screen(
    tab="compare",
    title="Compare",
    position=90,
    applies=_applies,
    view=view,
    is_of_run=True,
    follows=("against", "half", *_SCRIPTED),
    scripted=_SCRIPTED,
    held=_held,
    runs=_runs,
)
