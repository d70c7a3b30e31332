"""What the page is told, in the widget and in the report alike: the source's outline, and a selection's view."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pimviz.explorer.catalog import SCREENS, TABS, screens_of
from pimviz.explorer.expression import program
from pimviz.explorer.keys import PLACE
from pimviz.explorer.scene import Scene, changes_text
from pimviz.explorer.screens.compare.sides import own_name
from pimviz.explorer.screens.source.strip import strip
from pimviz.explorer.selection import KEYS, Settled, limits, settle
from pimviz.explorer.session import Session
from pimviz.explorer.view import View
from pimviz.plots.theme import PALETTE
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.units import plural
from pimviz.workspace.totals import NO_CHIP

_log = logging.getLogger("pimviz")


@contextmanager
def for_a_page() -> Iterator[None]:
    """Without the warning of a default chip, which the page's footer gives."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f".*{NO_CHIP}", PimvizWarning)
        yield


def attempt(compute: Callable[[], Any]) -> dict[str, Any]:
    """The result as `data`, or else an `error` to show in its place: one failed screen leaves the others working."""
    try:
        return {"data": compute()}
    except PimvizError as error:
        return {"error": str(error)}
    except Exception as error:
        _log.exception("a screen failed")
        return {"error": f"A fault in pimviz, not in the input: {type(error).__name__}: {error}"}


def outline(session: Session) -> dict[str, Any]:
    """Which stages, tabs and keys there are."""
    stages = [
        {"name": stage.name, "kind": stage.kind, "screens": screens_of(session, stage)}
        for stage in session.stages.values()
    ]
    present = {tab for stage in stages for tab in stage["screens"]}  # type: ignore[union-attr]
    return {
        "name": plural(len(session.named), "run") if session.named else session.workspace.name,
        "stages": stages,
        "stage": session.default_stage.name,
        "tabs": [{"name": name, "title": title} for name, title in TABS.items() if name in present],
        "screens": {name: {"follows": each.keys, "scripted": each.scripted} for name, each in SCREENS.items()},
        "keys": [{"name": key.name, "chip": key.chip, "of_stage": key.of_stage} for key in KEYS.values()],
        "dark": dict(PALETTE.values()),
    }


def view_of(screen: str, scene: Scene) -> View:
    """The screen's view. It sees only the keys that it follows, so the chips can say truly what it shows."""
    if scene.elsewhere and scene.stage.kind == "dump" and not SCREENS[screen].is_of_run:
        why = f"This screen shows the dump of {own_name(scene.selecting(program=None))}, not that of {own_name(scene)}"
        return View(headline=why, refused={"program": why})
    keys = [*PLACE, *SCREENS[screen].keys]
    return SCREENS[screen].view(Scene(scene.session, {key: scene.get(key) for key in keys if key in scene.selection}))


def shown(session: Session, selection: dict[str, Any]) -> tuple[Settled, View]:
    """The selection without all that cannot be shown, and its view."""
    settled = settle(session, selection)
    if settled.screen is None:
        raise PimvizError("nothing is open")
    view = view_of(settled.screen, settled.scene)
    if not (refused := {key: why for key, why in view.refused.items() if key in settled.scene.selection}):
        return settled, view
    rest, view = shown(session, dict(settled.scene.selecting(**dict.fromkeys(refused)).selection))
    return replace(rest, refused=settled.refused | refused | rest.refused), view


def code_of(view: View) -> str:
    return program({"frame": view.frame, "figure": view.figure})


def context(scene: Scene) -> dict[str, Any]:
    """What the frame around a screen needs of a stage and its run."""
    return {"limits": limits(scene), "strip": strip(scene), "changes": changes_text(scene.get("changes", {}))}
