"""Setting a grid and running it. The selection's `grid` is what is typed, and its `swept` what was run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pandas as pd

from pimviz.analysis.sweeps.grid import expand, short_key, value_text
from pimviz.analysis.sweeps.ranking import scaled
from pimviz.analysis.sweeps.results import swept_keys
from pimviz.core.isa import Chip
from pimviz.core.isa.chip import full_key
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content, Patch
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.sweep.results import Results, Studies, parsed
from pimviz.explorer.session import Session
from pimviz.plots.sweeps import ordered_values

_FIRST_KEYS = ("core_config.rob_size", "core_config.matrix_config.adc_count")


def offered(chip: Chip, key: str) -> str:
    """Values to try, around the chip's own."""
    value = chip[key]
    near = [True, False] if isinstance(value, bool) else [scaled(value, factor) for factor in (0.25, 0.5, 1, 2, 4)]
    return ", ".join(dict.fromkeys(value_text(one) for one in near if one is not None)) or value_text(value)


def grid_of(scene: Scene, chip: Chip, frame: pd.DataFrame | None) -> dict[str, str]:
    typed = scene.get("grid", scene.get("swept"))
    if isinstance(typed, dict):
        return {key: str(text) for key, text in typed.items() if key in chip}
    if frame is None:
        return {key: offered(chip, key) for key in _FIRST_KEYS}
    return {full_key(key): ", ".join(map(value_text, ordered_values(frame[key]))) for key in swept_keys(frame)}


def editor(scene: Scene, found: Results, grid: dict[str, str]) -> Content:
    chip, rows = found.job.chip, []
    names = {key: f"{short_key(key)} ({value_text(chip[key]) or 'none'})" for key in chip}
    for key, text in grid.items():
        others = {other: value for other, value in grid.items() if other != key}
        box = ui.text_box(
            f"Values of {short_key(key)}", ("grid", key), text, "1, 2, 4 or 1..8 or 1..64*2 or 128x128", grid=grid
        )
        rows.append(
            ui.toolbar(ui.box("pv-sweep-key", names[key], title=key), box, ui.link("Remove", ui.go(grid=others)))
        )
    more = [(grid | {key: offered(chip, key)}, name) for key, name in names.items() if key not in grid]
    running = [(label, work.study) for label, work in found.works.items() if work.is_alive()]
    actions = ui.toolbar(
        ui.button("Run", ui.act(call(_running, scene.session.itself, grid)), "Simulate every combination"),
        ui.picker("Add a parameter", "grid", [(None, "…"), *more], None),
        [ui.muted(f"{label}: {study.done:,} of {len(study.points):,}") for label, study in running],
        running and ui.button("Stop", ui.act(call(_stopping, scene.session.itself)), "Stop, and keep what is finished"),
    )
    return ui.box("pv-sweep-editor", rows, actions)


def _running(session: Session, shown: dict[str, str]) -> Callable[[dict[str, Any]], Patch]:
    def run(selection: dict[str, Any]) -> Patch:
        grid = selection.get("grid", shown)
        expand(parsed(grid))  # A grid that cannot be run is refused here, and the last results stay.
        session.keep(Studies).forget_stopped()
        return dict.fromkeys(["point", "marked", "latencies", "across", "up"]) | {"grid": grid, "swept": grid}

    return run


def _stopping(session: Session) -> Callable[[dict[str, Any]], None]:
    return lambda _: session.keep(Studies).close()
