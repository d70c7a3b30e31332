"""The report's page: the views of a session, with the script, the style sheet and plotly.js."""

from __future__ import annotations

import base64
import functools
import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from pimviz import __version__
from pimviz.core.ir import without_collection
from pimviz.explorer import answers, assets, parts
from pimviz.explorer.catalog import SCREENS
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.keys import PLACE
from pimviz.explorer.scene import Scene
from pimviz.explorer.selection import settle
from pimviz.explorer.session import Session
from pimviz.explorer.view import Amendment, View
from pimviz.explorer.wire import Parcel
from pimviz.support.progress import progress

FORMAT = 2
"""The version of the page's layout. A report carries its own script, so it opens whatever pimviz is installed."""

_COMPRESSION = 6
_PARCEL_BYTES = 1 << 18
"""Small values are compressed together up to this size, since they are much alike."""


@answers.for_a_page()
def render(session: Session, selection: Mapping[str, Any], title: str | None = None, note: str | None = None) -> str:
    """The report's HTML, opening on `selection`."""
    opened_on = session.selection
    session.selection, session.live = {**opened_on, **selection}, False
    try:
        session.selection = dict(settle(session, session.selection).scene.selection)
        with without_collection():
            store = _Store(session)
            root: dict[str, Any] = answers.outline(session) | {
                "selection": session.selection,
                "title": title,
                "note": note,
            }
            parcels = store.closed(root | {"places": _places(session, store, root["stages"])})
    finally:
        session.selection, session.live = opened_on, True
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return environment.get_template("page.html.jinja").render(
        name=title or session.workspace.name,
        version=__version__,
        format=FORMAT,
        style=assets.style(),
        script=assets.script(),
        parcels=[base64.b64encode(packed).decode("ascii") for packed in parcels],
        plotly=base64.b64encode(assets.plotly_js(_COMPRESSION)).decode("ascii"),
    )


class _Store:
    """The values of expressions, and of all that those refer to, each packed once. A handle is a value's number."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._handles: dict[str, int] = {}
        self._waiting: deque[Expression[Any]] = deque()
        self._places: list[tuple[int, int]] = []
        self._parcels: list[Parcel | bytes] = [Parcel(self.handle)]

    def handle(self, expression: Expression[Any]) -> int:
        if expression.key not in self._handles:
            self._handles[expression.key] = len(self._handles)
            self._waiting.append(expression)
        return self._handles[expression.key]

    def flush(self) -> None:
        while self._waiting:
            value = answers.attempt(functools.partial(self._session.value, self._waiting.popleft()))
            if isinstance(parcel := self._parcels[-1], bytes):
                self._parcels.append(parcel := Parcel(self.handle))
            self._places.append((len(self._parcels) - 1, parcel.add(value)))
            if parcel.size > _PARCEL_BYTES:
                self._parcels[-1] = parcel.packed(_COMPRESSION, _folders(self._session))

    def closed(self, root: dict[str, Any]) -> list[bytes]:
        """Every parcel. The last holds `root`, with the place of each value."""
        last = Parcel(self.handle)
        last.add({"data": root | {"values": self._places}})
        hidden = _folders(self._session)
        return [
            each if isinstance(each, bytes) else each.packed(_COMPRESSION, hidden) for each in (*self._parcels, last)
        ]


def _places(session: Session, store: _Store, stages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each stage, and each other run that a screen leads to, with the handles of its screens' views."""
    places: list[dict[str, Any]] = [{"stage": name} if name else {} for name in session.stages]
    more, screens = [session.selection], {stage["name"]: stage["screens"].values() for stage in stages}
    for stage in session.stages.values():
        scene = Scene(session, {**session.selection, "stage": stage.name}).selecting(program=None, changes=None)
        for name in screens[stage.name]:
            more += answers.attempt(lambda: list(SCREENS[name].runs(scene))).get("data", [])  # noqa: B023
    for patch in more:
        place = {"stage": session.default_stage.name} | {key: patch[key] for key in PLACE if patch.get(key)}
        places += [place] if place not in places and place["stage"] else []
    with progress("Writing the report", len(places)) as done:
        for count, place in enumerate(_alike_together(session, places), 1):
            names = screens[Scene(session, place).stage.name]
            held = {name: call(_held, session.itself, _as_seen_by(name, place), name) for name in names}
            handles = {name: store.handle(views) for name, views in held.items()}
            context = store.handle(call(_context, session.itself, place))
            store.flush()
            place |= {"views": handles, "context": context}
            done(count)
    return places


def _alike_together(session: Session, places: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each stage that repeats another comes right after it, while the session still remembers what they share."""
    groups: dict[str | int, list[dict[str, Any]]] = {}
    for number, place in enumerate(places):
        is_stage = list(place) == ["stage"]
        groups.setdefault(Scene(session, place).alike.get("stage") if is_stage else number, []).append(place)
    return [place for group in groups.values() for place in group]


def _context(session: Session, place: dict[str, Any]) -> dict[str, Any]:
    return answers.context(Scene(session, place))


def _as_seen_by(name: str, place: Mapping[str, Any]) -> dict[str, Any]:
    return {key: place[key] for key in PLACE if place.get(key) and (key != "changes" or SCREENS[name].follows_changes)}


def _held(session: Session, place: dict[str, Any], name: str) -> list[Any]:
    opened_on = session.selection
    screen, scene = SCREENS[name], Scene(session, place)
    if screen.is_of_text and (earlier := scene.repeats):
        detail = parts.link(f"Show {earlier}", parts.go(stage=earlier, tab=screen.tab))
        view = View(headline=f"This stage has the same text as {earlier}", detail=detail, note="Read from the log")
        return [{"selection": {}, "data": {"view": view}}]
    keys = [key for key in screen.keys if key not in screen.scripted]
    patches: list[Any] = [{}]
    if _as_seen_by(name, opened_on) == place:
        patches.append({key: opened_on[key] for key in keys if key in opened_on})
    listed = answers.attempt(lambda: list(screen.held(scene))).get("data", [])
    views = {_identity(patch): patch for patch in [*patches, *listed] if not isinstance(patch, Amendment)}
    amendments = [
        {"selection": dict(_given(each.selection)), "amendment": each} for each in listed if isinstance(each, Amendment)
    ]
    return [*(_entry(name, scene, dict(_given(patch))) for patch in views.values()), *amendments]


def _entry(name: str, scene: Scene, patch: dict[str, Any]) -> dict[str, Any]:
    def made() -> dict[str, Any]:
        view = answers.view_of(name, scene.selecting(**patch))
        return {"view": replace(view, frame=None) if view.script_makes_frame else view, "code": answers.code_of(view)}

    return {"selection": patch, **answers.attempt(made)}


def _given(patch: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((key, patch[key]) for key in sorted(patch) if patch[key] is not None)


def _identity(patch: Mapping[str, Any]) -> str:
    return str([(key, str(value)) for key, value in _given(patch)])


def _folders(session: Session) -> list[str]:
    """The absolute folders of the inputs, longest first. A report leaves them out of every text."""
    sources = [session.workspace, *(other.workspace for other in session.others.values()), *session.programs.values()]
    roots = [path for source in sources if isinstance(path := getattr(source, "path", source), Path)]
    files = [path for path in session.files.stamps if not any(root in path.parents for root in roots)]
    parents = {form.parent for path in roots + files for form in (path.absolute(), path.resolve())}
    return sorted((f"{parent}{os.sep}" for parent in parents if parent.name), key=len, reverse=True)
