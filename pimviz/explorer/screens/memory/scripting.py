"""What the screens share whose scripts fill the figures that Python makes."""

from __future__ import annotations

from dataclasses import replace

from pimviz.analysis.occupancy.spans import checked_range
from pimviz.explorer.expression import Expression
from pimviz.explorer.scene import Scene
from pimviz.plots.theme import Spec
from pimviz.support.errors import PimvizError


def blank_in_report(scene: Scene, figure: Expression[Spec], blank: Expression[Spec]) -> Expression[Spec]:
    """The figure; but a report holds only its `blank`, which the script fills."""
    if scene.live:
        return figure
    callee, *arguments = figure.arguments
    instead = replace(callee, function=lambda: lambda *_, **__: scene.value(blank))
    return replace(figure, arguments=(instead, *arguments), key=blank.key)


def refused_ranges(scene: Scene, *keys: str) -> dict[str, str]:
    """Those of these keys that hold something else than a range, each with the reason."""
    refused = {}
    for key in keys:
        try:
            checked_range(scene.get(key), (0, 1), key)
        except PimvizError as error:
            refused[key] = f"The selection's {error.cause}"
    return refused
