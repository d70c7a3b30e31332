"""The queries of the frame itself: which stages and tabs a source has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pimviz.explorer.catalog import SCREENS
from pimviz.explorer.core import TABS, Call, Screen, query
from pimviz.explorer.session import Session, Stage
from pimviz.support.bundled import DESCRIPTIONS


def screens_of(session: Session, stage: Stage) -> list[Screen]:
    return [screen for screen in SCREENS if screen.applies(session, stage)]


@query("frame")
def describe(session: Session) -> dict[str, Any]:
    workspace = session.workspace
    stages = [_describe_stage(session, stage) for stage in session.stages]
    present = {tab for stage in stages for tab in stage["screens"]}
    return {
        "name": workspace.name,
        "python": workspace._python,
        "reloadable": workspace.path is not None,
        "stages": stages,
        "stage": session.default_stage.name,
        "tabs": [{"name": name, "title": title} for name, title in TABS.items() if name in present],
        "selection": session.selection,
        "examples": list(DESCRIPTIONS.items()),
    }


def _describe_stage(session: Session, stage: Stage) -> dict[str, Any]:
    return {
        "name": stage.name,
        "kind": stage.kind,
        "run": stage.run,
        "lines": _lines(session, stage),
        "screens": {screen.tab: screen.script for screen in screens_of(session, stage)},
    }


def _lines(session: Session, stage: Stage) -> tuple[int, int] | None:
    """The first and the last line that the jump box may name."""
    if stage.name and stage.kind == "dump":
        parts = session.dump(stage.name)._parts
        return parts[0].first_line, parts[-1].last_line
    generator = session.workspace.generator
    return None if generator is None else (generator._kept[0], generator._kept[-1])


@query("frame.cores")
def cores(session: Session, stage: str | None = None) -> list[int]:
    """The cores that the jump box may name."""
    if stage in session.workspace.dumps:
        return sorted(set(session.dump(stage)._core_ids().values()))
    if session.workspace.program is not None:
        return session.workspace.program.core_ids.tolist()
    return [] if session.workspace.trace is None else session.workspace.trace.cores["core"].tolist()


@query("frame.changed")
def changed(session: Session) -> bool:
    return session.workspace._changed_on_disk()


def embedded(session: Session) -> Iterator[Call]:
    """Every call whose answer a report holds; some more than once."""
    for stage in session.stages:
        yield cores, {"stage": stage.name}
        for screen in screens_of(session, stage):
            yield from screen.embedded(session, stage)
    yield describe, {}
