"""Strided view: which bytes does this op touch?

Python words and styles the view's form. The script adds the chain of views, the sliders and the picked element.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

import pimviz
from pimviz import plots
from pimviz.analysis.strided.cases import MANY_CORES, Cases, Wanted, cases_of
from pimviz.analysis.strided.subjects import Names, Subject, is_typed, names_of, typed_subject, used_subject
from pimviz.analysis.strided.words import terms_of
from pimviz.core.memory import HOST
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, box, code, error_box, go, link, muted, slot, spacer, text_box, toolbar
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.memory.scripting import blank_in_report, refused_ranges
from pimviz.explorer.screens.strided import data
from pimviz.explorer.screens.strided.forms import ZOOMS, blank_form, form_of, is_drawn
from pimviz.explorer.view import Key, Screen, View
from pimviz.plots.strided_blank import PARTS
from pimviz.support.errors import PimvizError

TO_TYPE = "1x16x32xf32 [0, 4, 8] [1, 6, 12] [1, 1, 1]"
REFUSALS = {
    "line": "Line {0} has no memref",
    "value": "{0} is not a memref that could be followed there",
    "core": "That view is not used on the selected core",
    "step": "That view is not used at step {0}",
    "element": "The view has no element {0}",
}
_MOST_FORMS = {True: 1000, False: 20}
"""In a report, by whether the stage is held in full."""


def view(scene: Scene) -> View:
    dims = scene.get("dims", {})
    wrong = [key for key in ("operand", "iteration", "element") if type(scene.get(key, 0)) is not int]
    wrong += [] if isinstance(dims, dict) and all(type(each) is int for each in dims.values()) else ["dims"]
    if refused := refused_ranges(scene, *ZOOMS) | {
        key: f"The selection's {key} is not a whole number" for key in wrong
    }:
        return View(headline="", refused=refused)
    text = scene.get("typed", None if scene.stage.kind == "dump" else TO_TYPE)
    return _case_view(scene) if text is None else _typed_view(scene, text)


def _typed_view(scene: Scene, text: str) -> View:
    hint = "memref<6x12xf32, strided<[32, 1], offset: 136>>"
    typing = toolbar(
        muted("A memref type, or a shape with [offsets] [sizes] [steps]"),
        text_box("A view that you type", "typed", text, hint, element=None),
    )
    top = [
        scene.live and box("pv-typing", typing),
        scene.has_memrefs and toolbar(link("Back to the dump's views", go(typed=None))),
    ]
    try:
        subject = typed_subject(text)
    except PimvizError as error:
        return View(
            headline="That is not a view that can be drawn",
            detail=["Try ", code(TO_TYPE)],
            body=[top, error_box(str(error))],
        )
    source = (
        text
        if is_typed(text)
        else f"memref<{'x'.join([*map(str, subject.layout.shape or ()), str(subject.layout.element)])}>"
    )
    return _view_of(
        scene, subject, Names(), (source,), {}, top, "Worked out from what was typed", {"offset": subject.offset}
    )


def _case_view(scene: Scene) -> View:
    dump = scene.value(scene.dump)
    cases, index = cases_of(dump), call(data.index_of, scene.dump, scene.findings if scene.is_held_in_full else None)
    wanted, table = Wanted(*map(scene.get, Wanted._fields)), scene.value(index).cases
    case = cases.choose(wanted, table["interest"].to_numpy())
    if key := refused_key(cases, case, wanted):
        return View(headline="", refused={key: REFUSALS[key].format(scene.get(key))})
    use, (cores, steps) = cases.uses[case], cases.places(case)
    iteration = iteration_of(cases, case, wanted, scene.get("iteration", 0), int(table["start"].iloc[case]))
    place = {"core": int(cores[iteration]), "step": int(steps[iteration])} if len(steps) else {"iteration": iteration}
    which = {"line": use.line, "value": use.name, "operand": use.operand and use.operand.position}
    which |= dict.fromkeys(["core", "step"]) | {"iteration": None if scene.live else 0} | place
    typing = scene.live and link(muted("Type a view…"), go(typed=TO_TYPE))
    given = {
        "index": index,
        "pages": [call(data.page, scene.dump, number) for number in range(-(-len(cases.uses) // data.PAGE))],
        "pageSize": data.PAGE,
        "chosen": (case, iteration) if scene.live else None,
        "held": None if scene.live else call(data.held_forms, scene.dump, index, _MOST_FORMS[scene.is_held_in_full]),
    }
    top, note = (
        toolbar(slot("chain"), typing, spacer(), slot("counters")),
        f"Read from {dump.path.name if dump.path else 'the dump'}",
    )
    keywords = {name: scene.argument(name, value) for name, value in which.items()}
    note += "" if scene.is_held_in_full else " · the report has no findings for this stage"
    found = _view_of(scene, used_subject(use, iteration), names_of(use), (scene.dump,), keywords, top, note, given)
    if found.refused or found.data["form"].is_fault or pd.isna(error := table["error"].iloc[case]):
        return replace(found, line=use.line)
    return replace(found, line=use.line, headline=error, detail=[found.headline, ". ", found.detail])


def refused_key(cases: Cases, case: int, wanted: Wanted) -> str | None:
    """The first part of what is wanted that does not go with the case."""
    has_steps, owner = cases.uses[case].at is not None, cases.table["core"].iloc[case]
    on_core = (
        cases.iteration_at(case, wanted.core, None) is not None
        if has_steps
        else owner in (wanted.core, HOST, MANY_CORES)
    )
    fits = dict(zip(("line", "value"), cases.is_meant(case, wanted.line, wanted.value), strict=True))
    fits |= {"core": wanted.core is None or on_core}
    fits |= {"step": wanted.step is None or cases.iteration_at(case, wanted.core, wanted.step) is not None}
    return next((key for key, is_fit in fits.items() if not is_fit), None)


def iteration_of(cases: Cases, case: int, wanted: Wanted, asked: int, start: int) -> int:
    """That of the step; or else `start`, if that is on the core. A view with no op has the `asked` one."""
    cores, _ = cases.places(case)
    if not len(cores):
        return max(0, min(asked, cases.uses[case].scope.count - 1))
    if wanted.step is None and wanted.core in (None, cores[start]):
        return start
    return cases.iteration_at(case, wanted.core, wanted.step) or 0


def _view_of(
    scene: Scene,
    subject: Subject,
    names: Names,
    source: tuple[Any, ...],
    which: dict[str, Any],
    top: Content,
    note: str,
    given: dict[str, Any],
) -> View:
    element, zoom = scene.get("element"), {key: scene.get(key) for key in ZOOMS if key in scene.selection}
    if element is not None and not 0 <= element < (subject.layout.size or 0):
        return View(headline="", refused={"element": REFUSALS["element"].format(element)})
    state = {"element": element, "dims": scene.get("dims"), "zoom": zoom or None}
    keywords = which | {name: scene.argument(name, value) for name, value in state.items()}
    figures = {part: call(plots.strided_view, *source, **keywords, part=part) for part in PARTS}
    terms = terms_of(subject, names)
    form = form_of(subject, terms, figures) if scene.live else scene.value(blank_form(subject, terms))
    has_figure = is_drawn(subject) or given.get("held") is not None  # A report's Python also stands for other cases.
    blank: Expression[Any] = form.blanks["buffer"] if form.blanks else literal(None)
    return View(
        headline=form.headline,
        detail=form.detail,
        body=[top, form.body],
        inspector=form.inspector,
        note=note,
        frame=call(pimviz.view_elements, *source, **which) if has_figure else None,
        figure=blank_in_report(scene, figures["buffer"], blank) if has_figure else None,
        script_makes_frame=True,
        data={"form": form, "refusals": REFUSALS, "parts": PARTS, **given},
    )


SCREEN = Screen(
    tab="strided",
    title="Strided view",
    position=40,
    applies=lambda scene: scene.has_memrefs or (scene.stage.kind == "none" and "typed" in scene.session.selection),
    view=view,
    is_of_text=True,
    follows=(
        *("typed", "line", "value", "core", "step"),
        *(Key(name, of_stage=True) for name in ("operand", "iteration", "element", "dims", *ZOOMS)),
    ),
    scripted=("element", "dims", *ZOOMS),
)
