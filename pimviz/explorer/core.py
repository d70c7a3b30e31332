"""What a screen is, in Python: where it applies, the queries that it answers, and which answers a report holds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from pimviz.explorer.session import Session, Stage

TABS = {
    "overview": "Overview",
    "source": "Source",
    "strided": "Strided view",
    "memory": "Memory",
    "timeline": "Timeline",
    "traffic": "Traffic",
    "schedule": "Schedule",
    "compare": "Compare",
    "values": "Values",
    "patterns": "Patterns",
    "generators": "Generators",
    "sweep": "Sweep",
}

Query = Callable[..., Any]
Call = tuple[Query, dict[str, Any]]
Q = TypeVar("Q", bound=Query)

QUERIES: dict[str, Query] = {}


def query(name: str) -> Callable[[Q], Q]:
    """Let the page call this function by `name`. It takes the session, then keyword arguments of plain JSON."""

    def register(function: Q) -> Q:
        QUERIES[name] = function
        return function

    return register


def typed_path(text: str) -> str:
    """A path as it is typed or pasted into a box: perhaps in quotes, or from `~`."""
    return os.path.expanduser(text.strip().strip("'\""))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


@dataclass(frozen=True)
class Screen:
    """Two screens may share a tab, as long as they do not apply to the same stage."""

    tab: str
    script: str
    """The module in `web/` that draws it, and exports `mount`."""
    applies: Callable[[Session, Stage], bool]
    """Whether the stage has this screen's data. Asked for every stage before the first screen, so keep it cheap."""
    embedded: Callable[[Session, Stage], Iterable[Call]]
    """The queries, with their arguments, whose answers a report holds for a stage to which the screen applies."""
