"""Generators: what does this emit for these parameters?"""

from __future__ import annotations

import keyword
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pimviz import plots
from pimviz.analysis.generators import Generator, Parameter
from pimviz.analysis.generators.conditions import Number
from pimviz.analysis.generators.generator import parts_of
from pimviz.analysis.generators.settings import Setting, error_text, setting_text
from pimviz.explorer import parts
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.parts import Content, Patch, Picture, Zoom, code, go, link, muted, paragraph, section
from pimviz.explorer.scene import Scene
from pimviz.explorer.view import Screen, View
from pimviz.plots.generators import calls_of, emitted_by
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import plural

MAP = "Lines by settings"

_MOST_BUTTONS = 9
_FEWEST_LINES = 12
_MOST_LISTED = 1000
_MOST_HELD_LINES = 500_000
"""Over all the settings that a report holds."""


def _source(scene: Scene) -> Expression[Generator]:
    return scene.session.part("generator").named("generator")


def _line_key(scene: Scene) -> str:
    """A dump beside the generator has lines of its own."""
    return "line" if scene.stage.kind == "none" else "generator_line"


def _value(given: Any) -> Number | None:
    """A number or a truth value, given as such or typed."""
    try:
        value = float(given) if isinstance(given, str) else given
    except ValueError:
        return None
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value if isinstance(value, int) else None


def _setting(generator: Generator, given: Any) -> tuple[Setting, str | None]:
    """A value for every parameter that is used, and why what is `given` cannot be taken, if so."""
    first = parts_of(generator).first_setting
    if not isinstance(given, dict):
        return first, f"The setting must be a dict of parameters, not {quote(given)}"
    setting = dict(first)
    for name, each in given.items():
        if name not in generator.parameters and name not in parts_of(generator).accepted:
            return first, f"No condition uses {quote(name)}"
        if (value := _value(each)) is None:
            return first, f"{name} takes true, false or a number, not {quote(each)}"
        parameter = generator.parameters.get(name)
        if parameter is None or parameter.used:
            setting[name] = bool(value) if parameter and parameter.kind == "switch" else value
    return setting, None


def _held_settings(generator: Generator, opening: Any) -> list[Setting]:
    tried, own = emitted_by(generator).settings, [parts_of(generator).first_setting, _setting(generator, opening)[0]]
    stride = -(-len(tried) * len(parts_of(generator).lines) // _MOST_HELD_LINES)
    return list({tuple(one.items()): one for one in [*tried[::stride], *own]}.values())


def _held_in(scene: Scene) -> Expression[list[Setting]]:
    return call(_held_settings, _source(scene), scene.session.selection.get("setting", {}))


def _control(scene: Scene, parameter: Parameter, setting: Setting) -> Content:
    name, is_switch = parameter.name, parameter.kind == "switch"
    values = sorted({*parameter.values, setting[name]})
    options = [(setting | {name: value}, ("on" if value else "off") if is_switch else str(value)) for value in values]
    if len(options) > _MOST_BUTTONS:
        choice = [parts.picker(name, "setting", options, setting)]
    else:
        choice = [code(name), parts.segments(name, "setting", options, setting)]
    other = scene.live and not is_switch and parts.text_box(f"Another {name}", ("setting", name), None, "other")
    return parts.box("pv-picker pv-parameter", choice, other, inline=True)


def _controls(scene: Scene, generator: Generator, setting: Setting) -> Content:
    used, emitted = [one for one in generator.parameters.values() if one.used], emitted_by(generator)
    if not used:
        return parts.toolbar(muted("No condition depends on a parameter."))
    if scene.live or (emitted.variants.complete and scene.value(_held_in(scene)) == emitted.settings):
        return parts.toolbar([_control(scene, one, setting) for one in used])
    options = [(one, setting_text(one) or "no switch") for one in scene.value(_held_in(scene))]
    return parts.toolbar(parts.picker("Setting", "setting", options, setting))


def _doubts(generator: Generator, key: str) -> Content:
    def to(line: int, label: str) -> Content:
        return link(label, go(**{key: line}))

    undecided, source = generator.undecided.head(_MOST_LISTED).to_numpy().tolist(), parts_of(generator).source
    conditions = [
        paragraph(to(line, f"line {line}"), " ", code(text), muted(f": {why}")) for line, text, why in undecided
    ]
    unreached = emitted_by(generator).variants.unreached[:_MOST_LISTED]
    rows = [parts.row(to(line, str(line)), code(source.lines[line - 1].strip())) for line in unreached]
    return [
        bool(conditions) and section(["Undecided", muted(" · printed as written")], conditions),
        bool(rows) and section("Emitted by no setting", parts.table(["line", "source"], rows, 10)),
    ]


def _model(generator: Generator) -> dict[str, Any]:
    """What the script needs to list the lines and to explain each, under any setting."""
    numbers, emitted = parts_of(generator).gate_numbers, emitted_by(generator)
    return {
        "gates": [gate and (numbers[gate.outer], gate.text, gate.line) for gate in numbers],
        "emitters": emitted.variants.lines.sum(axis=1).to_dict(),
        "unreached": emitted.variants.unreached,
        "undecided": generator.undecided["line"],
        "settings": emitted.settings,
    }


def _printed_gates(generator: Generator, setting: Setting) -> np.ndarray:
    """The number of the innermost gate of each line of output."""
    made = parts_of(generator)
    stops = made.stops(setting)
    return np.array([made.gate_numbers[piece.gate] for piece in made.layout.pieces if not stops[piece.gate]], int)


def _view(scene: Scene) -> View:
    source, key = _source(scene), _line_key(scene)
    generator = scene.value(source)
    emitted, (setting, why) = emitted_by(generator), _setting(generator, scene.get("setting", {}))
    refused, line, window = {"setting": why} if why else {}, scene.get(key), scene.get("lines_window")
    if line is not None and (type(line) is not int or line not in parts_of(generator).lines):
        refused[key], line = f"Line {line} is in no function of the generator", None
    is_pair = isinstance(window, list) and len(window) == 2 and all(type(end) in (int, float) for end in window)
    if window is not None and not (
        is_pair and window[0] < min(window[1], emitted.whole[1]) and window[1] > emitted.whole[0]
    ):
        refused["lines_window"], window = "The zoom lay beyond the generator's lines, so all of them are shown", None
    marks: dict[str, Any] = {"setting": setting, "line": line, "window": window}
    if not scene.live:  # A report has one figure for all settings. Its script marks that, and gives these names values.
        marks = {name: literal(None).named(name) for name in marks}
    figure, subject = call(plots.generator_lines, source, **marks), setting_text(setting) or generator.path.name
    zoom = Zoom("lines_window", emitted.whole, _FEWEST_LINES)
    body = [
        _controls(scene, generator, setting),
        Picture(MAP, figure, MAP, "a row for each setting; click to choose, scroll to zoom", [zoom]),
    ]
    undecided = (
        f"{plural(len(generator.undecided), 'condition')} undecided"
        if len(generator.undecided)
        else "every condition decided"
    )
    extent = "all combinations" if emitted.variants.complete else "one parameter changed at a time"
    common: dict[str, Any] = {
        "figure": figure,
        "refused": refused,
        "note": f"Read from {generator.path.name}, not run · {undecided} · {extent}",
    }
    data = {
        "model": call(_model, source),
        "key": key,
        "setting": setting,
        "held": None if scene.live else _held_in(scene),
    }
    try:
        gates, calls = _printed_gates(generator, setting), calls_of(generator, setting)
    except PimvizError as error:
        body.insert(1, parts.error_box(error_text(error)))
        headline = f"{subject} cannot be worked out"
        return View(
            headline=headline,
            detail=f"{emitted.sentence}.",
            body=body,
            inspector=_doubts(generator, key),
            data=data,
            **common,
        )
    frame = _lines(source, setting)
    broken = parts_of(generator).broken_assert(setting)
    forbidden = broken and paragraph(
        parts.fault("The generator's own assert forbids this setting: "),
        code(broken.text),
        " on ",
        link(f"line {broken.line}", go(**{key: broken.line})),
    )
    mix = Picture("Calls in this setting", call(plots.generator_calls, source, setting))
    return View(
        headline=f"{subject} emits {plural(len(gates), 'line')}, with {plural(calls.total(), 'call')}",
        detail=f"{emitted.sentence}.",
        body=[body[0], forbidden, body[1], parts.slot("listing")],
        inspector=[parts.slot("why"), bool(calls) and section(mix.name, mix), _doubts(generator, key)],
        frame=frame,
        data=data | {"lines": frame, "gates": gates},
        **common,
    )


def _lines(source: Expression[Generator], setting: Setting) -> Expression[Any]:
    lines = source.method("lines", **setting)
    if any(map(keyword.iskeyword, setting)):  # C++ allows a parameter named `lambda` or `pass`.
        return replace(lines, spell=lambda function, *_: f"{function}(**{setting!r})")
    return lines


def _held(scene: Scene) -> Iterator[Patch]:
    """The page takes the held view with most keys in the selection, so each has the opening's other keys too."""
    opening = scene.session.selection
    others = {key: opening[key] for key in (_line_key(scene), "lines_window") if key in opening}
    yield {"setting": opening.get("setting")}
    for setting in scene.value(_held_in(scene)):
        yield from ({"setting": setting} | more for more in ({}, others))


SCREEN = Screen(
    tab="generators",
    title="Generators",
    position=120,
    applies=lambda scene: scene.stage == scene.session.default_stage and scene.session.workspace.generator is not None,
    view=_view,
    follows=["setting", "line", "generator_line", "lines_window"],
    held=_held,
)
