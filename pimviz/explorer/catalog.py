"""Every screen: one for each folder of `screens/`."""

from __future__ import annotations

import importlib
import pkgutil

from pimviz.explorer import screens
from pimviz.explorer.scene import Scene
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.view import Screen

_found = {
    folder.name: importlib.import_module(f"{screens.__name__}.{folder.name}.view").SCREEN
    for folder in pkgutil.iter_modules(screens.__path__)
}

SCREENS: dict[str, Screen] = dict(sorted(_found.items(), key=lambda item: item[1].position))
TABS = {screen.tab: screen.title for screen in SCREENS.values()}


def screens_of(session: Session, stage: Stage) -> dict[str, str]:
    """For each tab that the stage has, the name of its screen."""
    scene = Scene(session, {**session.selection, "stage": stage.name})
    return {screen.tab: name for name, screen in SCREENS.items() if screen.applies(scene)}
