"""The one selection: checking its form, and settling it on a screen that can show it."""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from pimviz.explorer.catalog import SCREENS, TABS, screens_of
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.keys import COMMON_KEYS, PLACE
from pimviz.explorer.scene import Scene
from pimviz.explorer.session import Session
from pimviz.explorer.view import Key, Limit
from pimviz.support.errors import PimvizError, quote

KEYS = {key.name: key for key in COMMON_KEYS} | {
    key.name: key for screen in SCREENS.values() for key in screen.follows if isinstance(key, Key)
}

_NAMES = sorted({"tab", *PLACE, *KEYS, *(key for screen in SCREENS.values() for key in screen.keys)})
_WHOLE_NUMBERS = ("core", "line", "step", "pc")
_TEXTS = ("stage", "value", "layer", "program", "typed")


def checked_selection(selection: Mapping[str, Any]) -> dict[str, Any]:
    """The selection as plain JSON, without the parts that are `None`. A tab may be given by its title."""
    parts = {key: _plain(value) for key, value in selection.items() if value is not None}
    for key, value in parts.items():
        if key not in _NAMES and (near := difflib.get_close_matches(str(key), _NAMES, 1, cutoff=0.8)):
            raise PimvizError(f"the selection has no key {quote(key)}; did you mean {near[0]!r}?")
        if key in _WHOLE_NUMBERS:
            if not isinstance(value, Real) or not float(value).is_integer():
                raise PimvizError(f"the selection's {key} must be a whole number, not {quote(value)}")
            parts[key] = int(float(value))
        if key in _TEXTS and not isinstance(value, str):
            raise PimvizError(f"the selection's {key} must be text, not {quote(value)}")
    if not parts.get("value", "%").startswith("%"):
        parts["value"] = "%" + parts["value"]
    if not isinstance(parts.get("changes", {}), dict):
        raise PimvizError(f"the selection's changes must be a dict of chip keys, not {quote(parts['changes'])}")
    if "window" in parts and not _is_window(parts["window"]):
        raise PimvizError(f"the selection's window must be (from_ns, to_ns), not {quote(parts['window'])}")
    if "tab" in parts:
        tab = next((name for name, title in TABS.items() if str(parts["tab"]).lower() in (name, title.lower())), None)
        if tab is None:
            raise PimvizError(f"there is no tab {quote(parts['tab'])}; there are {', '.join(TABS)}")
        parts["tab"] = tab
    return parts


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value


def _is_window(window: Any) -> bool:
    is_pair = isinstance(window, list) and len(window) == 2
    return is_pair and all(isinstance(end, Real) and math.isfinite(end) for end in window) and window[0] < window[1]


@dataclass(frozen=True)
class Settled:
    scene: Scene
    screen: str | None
    """`None` where the source has no screen at all."""
    refused: dict[str, str]
    """The keys that were cleared, each with the reason."""


def settle(session: Session, selection: Mapping[str, Any]) -> Settled:
    """The selection with a stage that has its tab, and without what that stage does not have."""
    refused = {}
    if selection.get("stage") not in (None, *session.stages):
        refused["stage"] = f"There is no stage {selection['stage']}, so this is {session.default_stage.name}"
    asked, tab = Scene(session, selection).stage, selection.get("tab")
    stages = [asked, session.default_stage, *reversed(session.stages.values())]
    stage = next((stage for stage in stages if tab is None or tab in screens_of(session, stage)), asked)
    screens = screens_of(session, stage)
    if tab is not None and screens and tab not in screens:
        refused["tab"] = f"This source has nothing for {TABS[tab]}"
    tab = tab if tab in screens else next(iter(screens), tab)
    scene = Scene(session, selection).selecting(stage=stage.name, tab=tab)
    for name in [name for name in KEYS if name in selection and screens]:
        if why := _refusal(scene, name):
            refused[name], scene = why, scene.selecting(**{name: None})
    return Settled(scene, screens.get(tab or ""), refused)


def limits(scene: Scene) -> dict[str, Expression[Limit]]:
    session = scene.session
    own, alike = (literal({key: each.get(key) for key in PLACE}) for each in (scene, scene.alike))
    itself, others = session.itself, literal(list(session.others))
    return {
        name: call(_limit, itself, own if name == "line" else alike, name, others)
        for name, key in KEYS.items()
        if key.limit
    }


def _limit(session: Session, place: dict[str, Any], name: str, _others: list[str]) -> Limit:
    """`_others` is part of the key alone: a path that is typed into Compare adds a run."""
    limit = KEYS[name].limit
    assert limit is not None
    try:
        return limit(Scene(session, {}).selecting(**place))
    except PimvizError as error:
        return Limit(f"There is no {name} {{}}: {error.cause}", members=[])


def _refusal(scene: Scene, name: str) -> str | None:
    value, core = scene.get(name), scene.get("core")
    if name == "value":
        is_known = scene.stage.kind == "dump" and value.partition("#")[0] in scene.value(call(_stems, scene.dump))
        return None if is_known else f"There is no value {value} in this stage"
    if KEYS[name].limit is None:
        return None
    limit = scene.value(limits(scene)[name])
    if limit.counts is not None:
        fits = 0 <= value < (max(limit.counts.values(), default=0) if core is None else limit.counts.get(core, 0))
    else:
        fits = limit.span[0] <= value <= limit.span[1] if limit.span else value in (limit.members or ())
    where = " on this core" if limit.counts is not None and core is not None else ""
    return None if fits else limit.refusal.replace("{}", str(value), 1) + where


def _stems(dump: Any) -> set[str]:
    return {name.partition("#")[0] for name in dump.values["name"]}
