"""The inks of a run's lanes, for each way to colour them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pimviz.core.isa.layers import Layers
from pimviz.plots import theme
from pimviz.plots.activities import Activity
from pimviz.plots.lanes import Ink
from pimviz.plots.tracks import Track

COLOURINGS = ("unit", "cause", "path", "layer")
"""By what works; also by why a core waits; only what is on the critical path; by the layer that is worked for."""

_NAMES = {colour: name for name, colour in theme.COLOURS.items()}
_LABEL_LETTERS = 32
_OFF_THE_PATH = Ink("off the path", "waiting", works=True)


@dataclass(frozen=True)
class RunInks:
    """Everything but `inks` holds positions in it."""

    inks: list[Ink]
    tables: dict[str, np.ndarray]
    """For each of `COLOURINGS`, the ink of each activity."""
    of_layers: np.ndarray
    """The ink of each layer, and in the last place that of no layer."""
    other_layers: int

    def painted(self, track: Track, colouring: str, layers: Layers | None = None, layer: str | None = None) -> Track:
        """A track of activities as one of inks. With a `layer`, the bars of all others are grey."""
        kinds = self.tables[colouring][track.kinds]
        if layers is None or (colouring != "layer" and layer is None):
            return replace(track, kinds=kinds)
        codes = np.where(track.events < 0, -1, layers.codes[track.events])
        is_bar = np.array([ink.shape == "bar" for ink in self.inks])[kinds]
        if colouring == "layer":
            kinds = np.where(is_bar, self.of_layers[codes], kinds)
        if layer is not None:
            kinds = np.where(is_bar & (codes != layers.names.index(layer)), self.other_layers, kinds)
        return replace(track, kinds=kinds)

    def legend(self, positions: Iterable[int]) -> list[int]:
        return sorted({int(at) for at in positions if self.inks[at].shape != "none"})


def run_inks(activities: Sequence[Activity], layers: Layers | None = None) -> RunInks:
    """Activities that look alike share the ink, and the label, of the first."""
    inks: dict[Ink, Ink] = {}

    def position(ink: Ink) -> int:
        inks.setdefault(key := replace(ink, label=""), ink)
        return list(inks).index(key)

    def table(colouring: str) -> np.ndarray:
        return np.array([position(_ink(activity, colouring)) for activity in activities], np.uint8)

    # Inks lie on each other in this order, so the grey ones come first.
    other_layers = position(Ink("other layers", "line"))
    position(_OFF_THE_PATH)
    for activity in (each for each in activities if each.role == "work"):
        position(_ink(activity, "unit"))
    of_layers = [position(ink) for ink in _layer_inks(layers)] if layers else []
    tables = {colouring: table(colouring) for colouring in COLOURINGS}
    return RunInks(list(inks.values()), tables, np.array(of_layers, np.uint8), other_layers)


def _ink(activity: Activity, colouring: str) -> Ink:
    if activity.role == "work":
        return _OFF_THE_PATH if colouring == "path" else Ink(activity.label, activity.colour, works=True)
    if activity.role == "wait":
        return Ink(activity.label, activity.colour) if colouring == "cause" else Ink("waiting", "waiting", "line")
    if activity.role == "unknown":
        return Ink(activity.label, "waiting", "dots")
    return Ink("stuck", "fault", "hatch") if activity.role == "stuck" else Ink("", "paper", "none")


def _layer_inks(layers: Layers) -> list[Ink]:
    """There are fewer colours than layers in most networks: a label names those that have instructions."""
    colours = [_NAMES[theme.layer_colour(at)] for at in range(len(layers.names))]
    sharing: dict[str, list[str]] = {}
    for at in np.flatnonzero(np.bincount(layers.codes + 1, minlength=1)[1:]):
        sharing.setdefault(colours[at], []).append(layers.names[at])

    def label(names: list[str]) -> str:
        whole = ", ".join(names)
        more = f" +{len(names) - 1}" if len(names) > 1 else ""
        return (
            whole
            if len(whole) <= _LABEL_LETTERS
            else f"{'…' * (len(names[0]) > _LABEL_LETTERS)}{names[0][-_LABEL_LETTERS:]}{more}"
        )

    return [
        *(Ink(label(sharing.get(colour, [])), colour, works=True) for colour in colours),
        Ink("no layer", "muted", works=True),
    ]
