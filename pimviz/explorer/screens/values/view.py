"""Values of a dump: its first wrong op, or an output beside the reference or beside the dump as written."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pimviz
from pimviz.core.execution import Divergence
from pimviz.core.execution.grids import Grid
from pimviz.core.execution.mismatch import ATOL, RTOL, comparison_of
from pimviz.core.execution.outputs import Compared
from pimviz.core.execution.script import Script
from pimviz.core.execution.sources import tracer_of
from pimviz.core.ir import Dump
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.values import dump_parts, elements
from pimviz.explorer.screens.values.given import Given, given_in, quietly
from pimviz.explorer.view import Key, Screen, View
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

FIRST_WRONG_OP = -1
"""In place of the number of an output."""
REPORT_OUTPUTS = 8
REPORT_ELEMENTS = {True: 1 << 17, False: 1 << 15}
"""How many exact values a report holds of an array that has wrong elements, and of one that has none."""

_OWN_KEYS = (Key("output", of_stage=True), Key("traced", of_stage=True))
_REPORT_ROWS = 10_000
_QUICK_STEPS = 20_000
_MOST_BUTTONS = 4
_STAND_INS = "A report holds no weights, so the constants are replaced by seeded stand-ins."
_LEFT_OUT = "A report holds no weights, so only the outputs come from the true constants."


@dataclass
class Study:
    """What the runs of a dump gave. `stopped` is the fault that leaves it without outputs, or that of a given file."""

    script: Script | None = None
    divergence: Divergence | None = None
    outputs: dict[int, Compared] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    is_seeded: bool = False
    hides: bool = False
    stopped: PimvizError | None = None


def study(dump: Dump, reference: Any, inputs: Any, seed: int | None, output: int | None, is_report: bool) -> Study:
    """In a report no value may give a constant away; but only the true constants can be held against a reference."""
    found = Study()
    try:
        tracer = tracer_of(dump, inputs, seed or 0, stand_ins=is_report)
        found.script, found.is_seeded = tracer.script, tracer.loaded.seeded
        found.hides = is_report and bool(tracer.script.host.constants)
        found.assumptions = tracer.loaded.assumptions + (_STAND_INS if reference is None else _LEFT_OUT,) * found.hides
        found.divergence = tracer.divergence if tracer.script.strided.any() else None
        tracer = tracer if reference is None else tracer_of(dump, inputs, seed or 0)
        compared = tracer.compare(reference, output) if tracer.script.host.outputs or reference is not None else []
        found.outputs = {each.output: each for each in compared}
        _ = tracer.outputs  # A dump that returns nothing may still get stuck.
    except PimvizError as error:
        found.stopped = error.with_traceback(None)
    return found


def _studied(scene: Scene) -> tuple[Given, Study]:
    try:
        given = given_in(scene)
    except PimvizError as error:
        return Given(None, None, None, None), Study(stopped=error)
    return given, scene.value(call(study, scene.dump, *given, not scene.live).named("study"))


def _offered(scene: Scene, found: Study) -> list[int]:
    """What can be shown. A report has the output that it opens on, and wrong ones before others."""
    numbers = [number for number, each in found.outputs.items() if each.wrong.size]
    if not scene.live:
        opened = scene.session.selection.get("output")
        numbers = sorted(
            sorted(numbers, key=lambda n: (n != opened, not found.outputs[n].wrong.any()))[:REPORT_OUTPUTS]
        )
    return [FIRST_WRONG_OP] * bool(found.divergence) + numbers


def _default(found: Study, given: Given, offered: list[int]) -> int | None:
    outputs = [number for number in offered if number != FIRST_WRONG_OP]
    if found.divergence and (given.reference is None or not outputs):
        return FIRST_WRONG_OP
    return next((number for number in outputs if found.outputs[number].wrong.any()), next(iter(outputs), None))


def _is_held(scene: Scene) -> bool:
    return scene.live or scene.stage.name in (scene.session.default_stage.name, scene.session.selection.get("stage"))


def _held(scene: Scene) -> list[ui.Patch]:
    """The page takes the view that matches most keys, so each is held for the line that the report opens on too."""
    opened = scene.session.selection
    files, row = ({key: opened.get(key) for key in keys} for keys in (("reference", "inputs"), ("line", "step")))
    scene = scene.selecting(**files)
    outputs = (None, *_offered(scene, _studied(scene)[1])) if _is_held(scene) else ()
    return [files | more | {"output": each} for more in ({}, row) for each in outputs]


def _answer(scene: Scene, found: Study, given: Given, chosen: int | None) -> tuple[str | None, ui.Content]:
    """The headline, unless it is that of the array that is shown, and the detail."""
    if chosen == FIRST_WRONG_OP and found.script and found.divergence:
        ends = [] if found.stopped or given.reference is not None else list(found.outputs.values())
        return None, dump_parts.cause(found.script, found.divergence, ends)
    if (stopped := found.stopped) is not None:
        line = stopped.line if _is_of_dump(scene, stopped) else None
        return (
            f"The run stops at line {line}, so there are no outputs" if line else "The values cannot be computed",
            None,
        )
    if chosen is None or found.script is None:
        return (
            "The dump returns no values",
            "Its entry function gives back no memref, and no strided operand changes a value.",
        )
    if given.reference is not None:
        caution = (
            " No inputs were given, so this holds only for a reference made from the seeded ones." * found.is_seeded
        )
        return None, f"Run as the chip does it, with a tolerance of {ATOL} + {RTOL:.1%} of the reference.{caution}"
    if found.divergence:
        return None, f"Values first go wrong at line {found.divergence.line}."
    if found.outputs[chosen].wrong.any():
        return None, "Bytes that nothing wrote read as NaN."
    strided, steps = int(found.script.strided.sum()), len(found.script.strided)
    why = f"Each operand of all {plural(steps, 'step')} is one flat run, so this holds for any input."
    if strided:
        why = f"{plural(strided, 'step')} with a strided operand gave the same values both ways, for these inputs."
    if count := len(dump_parts.errors(scene)):
        return (
            "No strided operand changes a value",
            f"{why} But the dump has {plural(count, 'error')} that this does not show.",
        )
    return None, why


def _is_of_dump(scene: Scene, error: PimvizError) -> bool:
    return error.file is None or Path(error.file) == scene.value(scene.dump).path


def _controls(scene: Scene, found: Study, offered: list[int], chosen: int | None) -> ui.Content:
    def name(number: int) -> str:
        if found.divergence and number == FIRST_WRONG_OP:
            return f"First wrong op · line {found.divergence.line}"
        wrong = int(found.outputs[number].wrong.sum())
        return "Output" + f" {number}" * (len(found.outputs) > 1) + f" · {wrong:,} wrong" * bool(wrong)

    choice = ui.picker if len(offered) > _MOST_BUTTONS else ui.segments
    left_out = len(found.outputs.keys() - offered)
    strided = found.script and found.divergence and dump_parts.to_strided(found.script, found.divergence)
    is_open = bool(scene.get("reference") or scene.get("inputs") or scene.get("files"))
    fresh: dict[str, Any] = {"output": None, "element": None}
    boxes = ui.toolbar(
        ui.muted("Reference"),
        ui.text_box("Reference output", "reference", scene.get("reference"), "output.npy", **fresh),
        ui.muted("made from"),
        ui.text_box("Inputs", "inputs", scene.get("inputs"), "input0.npy input1.npy", **fresh),
    )
    return [
        ui.toolbar(
            len(offered) > 1
            and choice("Show", "output", [(each, name(each)) for each in offered], chosen, element=None),
            strided
            and ui.button("See the wrong bytes →", ui.go(tab="strided", **strided), "That operand's strided view"),
            left_out > 0 and ui.muted(f"{plural(left_out, 'more output')} not shown"),
            ui.spacer(),
            scene.live and not is_open and ui.link("Use a reference…", ui.go(files=True), "Compare with a .npy file"),
        ),
        scene.live and is_open and ui.box("pv-value-files", boxes),
    ]


def _stop(scene: Scene, error: PimvizError) -> ui.Content:
    if not _is_of_dump(scene, error):
        return ui.error_box(f"{Path(error.file or '').name}: {error.cause}")
    link = error.line and ui.paragraph(dump_parts.line_link(error.line, f"Show line {error.line}"))
    return [ui.error_box(": ".join(filter(None, [error.place, error.cause]))), link]


def _subject(scene: Scene, found: Study, given: Given, chosen: int, element: int) -> Expression[Any]:
    common = {"seed": given.seed, "stand_ins": found.hides or None}
    if chosen == FIRST_WRONG_OP:
        index = literal(element).named("element")
        return call(pimviz.first_divergence, scene.dump, inputs=given.inputs, index=index, **common).named("found")
    common["stand_ins"] = (found.hides and given.reference is None) or None
    where = {"output": chosen, "index": literal(element).named("element")}
    return call(pimviz.trace_output, scene.dump, given.reference, inputs=given.inputs, **where, **common).named("found")


def _way(scene: Scene, found: Study, given: Given, subject: Expression[Any], is_first_wrong: bool) -> elements.Way:
    value, position = scene.value(subject), scene.get("element")
    title = ui.caption(f"The way back from {list(value.index)}", "the latest op first")
    is_quick = found.script is not None and len(found.script.strided) <= _QUICK_STEPS
    if not (
        is_quick or is_first_wrong or (position is not None and (not scene.live or scene.get("traced") == position))
    ):
        picked = position or 0
        offer = ui.button("Trace this element back", ui.go(element=picked, traced=picked), "Runs the dump again")
        return elements.Way([title, offer if scene.live else elements.NOT_HELD], None, None)
    frame = subject.attribute("ops")
    if found.hides and given.reference is not None:  # On the way, some elements are those of constants.
        frame = frame.method("drop", columns=["as_written", "on_chip"])
    body = [title, ui.paragraph(value.verdict), dump_parts.way_back(scene, scene.value(frame))]
    return elements.Way(body, dump_parts.sources(value.sources), frame)


def _with_array(view: View, scene: Scene, found: Study, given: Given, chosen: int) -> View:
    wrong = comparison_of(found.divergence).wrong if found.divergence and chosen < 0 else found.outputs[chosen].wrong
    picked, refused = elements.picked_in(scene, wrong)
    subject = _subject(scene, found, given, chosen, picked)
    value, way = quietly(scene, subject), elements.Way(None, None, None)
    if chosen != FIRST_WRONG_OP:
        way = _way(scene, found, given, subject, bool(wrong.any()) and picked == wrong.argmax())
    differences = subject.attribute("differences")
    if not scene.live and value.wrong > _REPORT_ROWS:
        differences = differences.method("head", _REPORT_ROWS)
    size, around = elements.NEAR, [picked]
    if not scene.live:
        grid, most = Grid.of(wrong.shape), REPORT_ELEMENTS[bool(wrong.any())]
        columns = min(grid.columns, most // min(grid.rows, elements.NEAR[0]))
        size = (most // columns, columns)
        opened = scene.session.selection
        around = (
            [elements.picked_in(Scene(scene.session, opened), wrong)[0]]
            if opened.get("output", chosen) == chosen
            else around
        )
    exact = call(elements.exact_values, subject, around, size, [picked])
    picture, has_way = elements.maps(subject, value), chosen != FIRST_WRONG_OP
    source = f"Computed by pimviz from {'seeded' if found.is_seeded else 'the given'} inputs"
    return replace(
        view,
        headline=view.headline or value.headline,
        body=[view.body, picture, ui.slot("lens"), ui.box("pv-way-back", way.body)],
        inspector=[view.inspector[0], ui.slot("element"), way.inspector, view.inspector[1:]],
        note=f"{source} · {elements.shown_text(value)}",
        frame=way.frame or differences,
        figure=picture.figure,
        refused={**view.refused, **refused},
        data=elements.script_data(
            value, picked, exact, {"output": chosen}, not_held=elements.NOT_HELD if has_way else None
        ),
    )


def view(scene: Scene) -> View:
    if not _is_held(scene):
        detail = "It has those of the last dump, and of the stage that it opens on."
        return View(headline="This report holds no values for this stage", detail=detail)
    given, found = _studied(scene)
    offered, wanted = _offered(scene, found), scene.get("output")
    is_offered = type(wanted) is int and wanted in offered
    chosen = wanted if is_offered else _default(found, given, offered)
    headline, detail = _answer(scene, found, given, chosen)
    script, divergence = found.script, found.divergence
    here = dump_parts.to_strided(script, divergence) if script and divergence else {}
    run = script and elements.run_section(
        found.assumptions,
        [("steps", f"{len(script.strided):,} on {plural(len(script.unrolled.cores), 'core')}")],
        [(each.name, each.layout.shape) for each in script.host.inputs],
    )
    frame = View(
        headline=headline or "",
        detail=detail,
        body=[_controls(scene, found, offered, chosen), found.stopped and _stop(scene, found.stopped)],
        inspector=[
            script and divergence and dump_parts.first_wrong_op(script, divergence),
            dump_parts.other_errors(scene, divergence),
            run,
            ui.show_in("strided", "memory", "timeline", "source", **here),
        ],
        note="Computed by pimviz · no values to show",
        line=divergence.line if divergence else None,
        refused={}
        if is_offered or wanted is None or found.stopped
        else {"output": f"There are no values of output {wanted}"},
    )
    return frame if chosen is None else _with_array(frame, scene, found, given, chosen)


SCREEN = Screen(
    tab="values",
    title="Values",
    position=100,
    applies=lambda scene: scene.can_lower and scene.has_memrefs,
    view=view,
    follows=("line", "step", "reference", "inputs", "files", elements.ELEMENT, *_OWN_KEYS),
    held=_held,
)
