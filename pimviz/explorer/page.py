"""Putting a session's answers, the script and the style sheet into one page."""

from __future__ import annotations

import base64
import functools
from collections.abc import Mapping
from typing import Any

import jinja2

from pimviz import __version__
from pimviz.core.ir import without_collection
from pimviz.explorer import assets, frame, wire
from pimviz.explorer.answers import answer
from pimviz.explorer.core import QUERIES
from pimviz.explorer.session import Session
from pimviz.support.progress import progress

FORMAT = 1
"""The version of the page's layout. A report carries its own script, so it opens whatever pimviz is installed."""

_COMPRESSION = 6
_EARLY_BYTES = 200_000
"""How much of the smallest answers comes before the script, and so is ready for the first screen."""


def render(session: Session, selection: Mapping[str, Any]) -> str:
    """The report's HTML, opening on `selection`."""
    opened_on = session.selection
    session.selection, session.live = {**opened_on, **selection}, False
    try:
        with without_collection():
            answers = sorted(_answers(session).items(), key=lambda item: len(item[1]))
    finally:
        session.selection, session.live = opened_on, True
    total = 0
    early = sum((total := total + len(packed)) <= _EARLY_BYTES for _, packed in answers)
    scripts = [screen.script for stage in session.stages for screen in frame.screens_of(session, stage)]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return environment.get_template("page.html.jinja").render(
        name=session.workspace.name,
        version=__version__,
        format=FORMAT,
        style=assets.style(),
        script=assets.script("shell/report.js", scripts),
        contents={"keys": [key for key, _ in answers]},
        answers=[base64.b64encode(packed).decode("ascii") for _, packed in answers],
        early=early,
    )


def _answers(session: Session) -> dict[str, bytes]:
    names = {function: name for name, function in QUERIES.items()}
    calls = {wire.key(names[function], given): (function, given) for function, given in frame.embedded(session)}
    hidden = session.folders()
    packed = {}
    with progress("Writing the report", len(calls)) as done:
        for key, (function, given) in calls.items():
            packed[key] = wire.pack(answer(functools.partial(function, session, **given)), _COMPRESSION, hidden)
            done(len(packed))
    return packed
