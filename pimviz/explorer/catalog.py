"""Every screen: one for each folder of `screens/`."""

from __future__ import annotations

import importlib
import pkgutil

from pimviz.explorer import screens
from pimviz.explorer.scene import Scene
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.view import Screen

_found = {}
for _folder in pkgutil.iter_modules(screens.__path__):
    try:
        _found[_folder.name] = importlib.import_module(f"{screens.__name__}.{_folder.name}.view").SCREEN
    except Exception as _error:  # A screen that is not converted yet.
        if "explorer.core" not in str(_error):
            print(f"screen {_folder.name} left out: {_error!r}")

SCREENS: dict[str, Screen] = dict(sorted(_found.items(), key=lambda item: item[1].position))
TABS = {screen.tab: screen.title for screen in SCREENS.values()}


def screens_of(session: Session, stage: Stage) -> dict[str, str]:
    """For each tab that the stage has, the name of its screen."""
    scene = Scene(session, {**session.selection, "stage": stage.name})
    return {screen.tab: name for name, screen in SCREENS.items() if screen.applies(scene)}
