"""One explorer's or one report's source: its workspace and stages, and what has been computed from them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import pimviz
from pimviz.core.ir import Dump
from pimviz.core.isa import Program
from pimviz.explorer.expression import Expression, call, given
from pimviz.explorer.inputs import InputFiles
from pimviz.explorer.origins import origin
from pimviz.support.errors import PimvizError
from pimviz.workspace.workspace import Workspace, given_parts, has_run

T = TypeVar("T")

PROGRAM = "program"
"""The name of the stage that holds the workspace's program or trace."""

BASELINE = "baseline"
"""Among `Session.others`, the old side of a diff."""

_REMEMBERED = {"named": 24, "other": 256}
"""How many values are kept. Named ones, such as runs, are large, and must not be pushed out by a zoom's figures."""


@dataclass(frozen=True)
class Stage:
    """A dump, the program that follows the dumps, or (with no name) a source that has neither."""

    name: str | None
    kind: Literal["dump", "program", "none"]


@dataclass(eq=False)
class Session:
    workspace: Workspace
    subject: object = None
    """The result that `explore` or `write_report` was given, such as a `Schedule` or a frame of `find`."""
    others: dict[str, Session] = field(default_factory=dict)
    """What Compare has read, by name: the baseline, named runs and typed paths. The selection's `program` names one."""
    named: tuple[str, ...] = ()
    """The keys of a dict of sources. The last is the workspace's own, and the rest are among `others`."""
    reference: object = None
    """A right output to hold the source's against: an array, or the path of a `.npy` file."""
    inputs: object = None
    """The inputs that `reference` was computed from: arrays, or the paths of `.npy` files."""
    programs: dict[str, Program] = field(default_factory=dict)
    """The programs of a sweep. The selection's `program` names one."""
    selection: dict[str, Any] = field(default_factory=dict)
    """Where to open."""
    live: bool = True
    """False while a report is written: controls that need Python are then left out."""
    kept: dict[type, Any] = field(default_factory=dict)
    files: InputFiles = field(default_factory=InputFiles)
    _origins: dict[int, Expression[Any]] = field(default_factory=dict)
    _values: dict[str, OrderedDict[str, Any]] = field(default_factory=lambda: {k: OrderedDict() for k in _REMEMBERED})

    @cached_property
    def stages(self) -> dict[str | None, Stage]:
        stages = [Stage(name, "dump") for name in self.workspace.dumps]
        stages += [Stage(PROGRAM, "program")] if has_run(self.workspace) else []
        return {stage.name: stage for stage in stages or [Stage(None, "none")]}

    @cached_property
    def default_stage(self) -> Stage:
        """The last dump, or else the only stage."""
        stages = list(self.stages.values())
        return next((stage for stage in reversed(stages) if stage.kind == "dump"), stages[-1])

    @cached_property
    def source(self) -> Expression[Workspace]:
        return origin(self.workspace).named("workspace")

    @property
    def itself(self) -> Expression[Session]:
        """For a function that needs the session to make data for the page."""
        return given(self, "session", lambda: "session")

    def origin(self, result: T) -> Expression[T]:
        """A result that was handed in, such as a program, with the Python that gives it again."""
        if id(result) not in self._origins:
            self._origins[id(result)] = origin(result, given_parts(self.workspace).get("program"))
        return self._origins[id(result)]

    def part(self, name: str) -> Expression[Any]:
        """The workspace's `program`, `chip`, `trace`, `graph`, `generator` or `sweep`."""
        if name in given_parts(self.workspace) and (name != "chip" or len(given_parts(self.workspace)) > 1):
            return self.origin(getattr(self.workspace, name)).named(name)
        if name == "trace" and "program" in given_parts(self.workspace):  # Its file may not be the workspace's.
            run = call(pimviz.simulate, self.part("program"), self.part("chip"))
            return replace(run, function=lambda *_: self.workspace.trace)
        return self.source.attribute(name)

    def dump(self, stage: str) -> Expression[Dump]:
        if "dumps" in given_parts(self.workspace):
            return self.origin(self.workspace.dumps[stage]).named("dump")
        return self.source.attribute("dumps").item(stage).named("dump")

    def file(self, path: str | Path) -> Expression[str]:
        """The path of a file that a screen reads. Reload watches it, and the report names it."""
        self.files.note(Path(path))
        return given(str(path), f"file {path}", lambda: repr(str(path)))

    def value(self, expression: Expression[T]) -> T:
        """The expression's value, which is remembered. So is a `PimvizError`."""
        if expression.known is not None:
            return expression.known
        if not expression.arguments:
            return expression.function()
        kind = "other" if expression.name is None else "named"
        values = next((each for each in self._values.values() if expression.key in each), self._values[kind])
        if expression.key not in values:
            try:
                values[expression.key] = expression.function(*map(self.value, expression.arguments))
            except PimvizError as error:
                values[expression.key] = error.with_traceback(None)
            if len(values) > _REMEMBERED[kind]:
                values.popitem(last=False)
        values.move_to_end(expression.key)
        if isinstance(result := values[expression.key], PimvizError):
            raise result
        return result

    def keep(self, make: Callable[[], T]) -> T:
        """The one instance of the class `make`, which outlives Reload. Its `close`, if any, is called at the end."""
        assert isinstance(make, type)
        if make not in self.kept:
            self.kept[make] = make()
        return self.kept[make]

    def close(self) -> None:
        for kept in self.kept.values():
            if hasattr(kept, "close"):
                kept.close()
        self.kept.clear()
        self.others.clear()
        for values in self._values.values():
            values.clear()


class FrontEnd:
    """What shows a session: the widget. A report can be made of one without importing the widget's libraries."""

    _session: Session
    selection: Any


def session_of(front_end: FrontEnd) -> Session:
    return front_end._session
