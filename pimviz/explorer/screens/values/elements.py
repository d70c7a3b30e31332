"""What the screen has for a dump and for a network alike: the maps of one array, and the data for its script."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import pimviz
from pimviz.core.execution.elements import differ
from pimviz.core.execution.grids import Grid
from pimviz.core.execution.mismatch import Mismatch, comparison_of
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.scene import Scene
from pimviz.explorer.view import Key
from pimviz.explorer.wire import Differences
from pimviz.plots.values import PICKED
from pimviz.support.units import plural

ELEMENT = Key("element", of_stage=True)
"""A position in the array that is shown, in row-major order."""
MAPS = "values"
LISTED = 6
NEAR = (13, 49)
"""The rows and columns around an element that the table of exact values can show."""


class Way(NamedTuple):
    """The way back from one element: for the body, for the inspector, and as a frame."""

    body: ui.Content
    inspector: ui.Content
    frame: Expression[Any] | None


NOT_HELD = ui.paragraph(
    ui.muted("This report does not hold the way back from this element. The explorer can trace any.")
)


def picked_in(scene: Scene, wrong: np.ndarray) -> tuple[int, dict[str, str]]:
    """The position of the selected element, or else of the first wrong one; and why a selected one is refused."""
    element = scene.get("element")
    if type(element) is int and element in range(wrong.size):
        return element, {}
    refusal = f"There is no element {element}: this array has {plural(wrong.size, 'element')}"
    return int(wrong.argmax()), {} if element is None else {"element": refusal}


def maps(found: Expression[Any], value: Mismatch, shades: int | None = None) -> ui.Picture:
    shape = "×".join(map(str, value.actual_values.shape))
    figure = call(pimviz.plots.divergence, found, shades=shades)
    return ui.Picture(MAPS, figure, [ui.code(comparison_of(value).name), f" {shape}"], "click an element")


def shown_text(value: Mismatch) -> str:
    is_binned = Grid.of(value.actual_values.shape).is_binned
    return f"all {plural(value.actual_values.size, 'element')} {'binned to pixels' if is_binned else 'shown'}"


def exact_values(found: Mismatch, around: Sequence[int], size: tuple[int, int], also: Sequence[int]) -> dict[str, Any]:
    """In a block of `size` around each of some positions, and at those of `also`; with each bin's first fault."""
    grid, wrong = Grid.of(found.actual_values.shape), comparison_of(found).wrong
    positions = np.unique(np.concatenate([np.array(also, np.int64), *(grid.block(each, *size) for each in around)]))
    expected, actual = found.expected_values.flat[positions], found.actual_values.flat[positions]
    return {
        "positions": Differences(positions),
        "expected": expected if differ(expected, actual).any() else None,
        "actual": actual,
        "wrong": wrong.flat[positions],
        "firsts": Differences(grid.firsts(wrong).ravel()),
    }


def script_data(value: Mismatch, picked: int, exact: Expression[Any], pins: ui.Patch, **more: Any) -> dict[str, Any]:
    """`pins` go into the selection with a picked element. `ways` are those from other elements, for a report."""
    comparison, grid = comparison_of(value), Grid.of(value.actual_values.shape)
    names = {
        "picture": MAPS,
        "outline": PICKED,
        "name": comparison.name,
        "sides": list(dict.fromkeys(comparison.sides)),
    }
    return {**names, "grid": grid._asdict(), "picked": picked, "exact": exact, "pins": pins, "ways": None, **more}


def run_section(sentences: Sequence[str], facts: Sequence[Any], inputs: Sequence[tuple[str, Any]]) -> ui.Part:
    shapes = [(ui.code(name), "×".join(map(str, shape or ()))) for name, shape in inputs[:LISTED]]
    more = ("", f"and {plural(len(inputs) - LISTED, 'more input')}") if len(inputs) > LISTED else None
    return ui.section(
        "This run", [ui.paragraph(ui.muted(each)) for each in sentences], ui.facts([*facts, *shapes, more])
    )
