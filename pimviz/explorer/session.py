"""One explorer's or one report's source: its workspace, stages and runs, and what has been computed from them."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import pandas as pd

import pimviz
from pimviz.core.ir import Dump
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace import Workspace

T = TypeVar("T")

PROGRAM = "program"
"""The name of the stage that holds the workspace's program or trace, and of its run."""

_LOWERED = "lowered "


@dataclass(frozen=True)
class Stage:
    """A dump, the program that follows the dumps, or (with no name) a source that has neither."""

    name: str | None
    kind: Literal["dump", "program", "none"]
    run: str | None = None
    """The run that Timeline shows: the workspace's own if it has one, or else that of pimviz's lowering."""


@dataclass(eq=False)
class Session:
    workspace: Workspace
    subject: object = None
    """The result that `explore` or `write_report` was given, such as a `Schedule` or a frame of `find`."""
    baseline: object = None
    """What Compare holds the workspace against: a `Dump`, a `Trace` or a `Workspace`."""
    reference: object = None
    """A right output to hold the dump's against: an array, or the path of a `.npy` file."""
    inputs: object = None
    """The inputs that `reference` was computed from: arrays, or the paths of `.npy` files."""
    selection: dict[str, Any] = field(default_factory=dict)
    """Where to open. A report must hold what this needs."""
    runs: dict[str, Callable[[], Trace]] = field(default_factory=dict)
    """More runs by name, such as the points of a sweep."""
    points: dict[str, str] = field(default_factory=dict)
    """For each run that is a point of a sweep, the Python that gives it."""
    state: dict[str, Any] = field(default_factory=dict)
    """What a screen keeps between queries, under its tab's name. A value with `close` is closed with the session."""
    live: bool = True
    """False while a report is written: a screen that has nothing to show without Python does not apply."""
    _computed: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def stages(self) -> list[Stage]:
        own = PROGRAM if self.workspace._has_run else None
        stages = [Stage(name, "dump", own or self.lowered_run(name)) for name in self.workspace.dumps]
        return [*stages, Stage(PROGRAM, "program", own)] if own else stages or [Stage(None, "none")]

    @cached_property
    def default_stage(self) -> Stage:
        """The last dump, or else the only stage."""
        return next((stage for stage in reversed(self.stages) if stage.kind == "dump"), self.stages[-1])

    def stage(self, name: str | None) -> Stage:
        return next((stage for stage in self.stages if stage.name == name), self.default_stage)

    def dump(self, stage: str) -> Dump:
        if stage not in self.workspace.dumps:
            raise PimvizError(f"there is no stage {quote(stage)}")
        return self.workspace.dumps[stage]

    def trace(self, run: str) -> Trace:
        """A run by name, simulated on first use."""
        if run == PROGRAM and self.workspace.trace is not None:
            return self.workspace.trace
        if run.startswith(_LOWERED):
            dump = self.dump(run.removeprefix(_LOWERED))
            return self.once(run, lambda: pimviz.simulate(pimviz.lower(dump, self.workspace.chip), self.workspace.chip))
        if run not in self.runs:
            raise PimvizError(f"there is no run {quote(run)}")
        return self.once(("run", run), self.runs[run])

    def lowered_run(self, stage: str) -> str | None:
        """The name of the run of pimviz's lowering of a dump, if the dump has cores."""
        return _LOWERED + stage if self.dump(stage)._core_ids() else None

    def findings(self, stage: str) -> pd.DataFrame:
        """`check` of a dump, or of the program."""
        source = self.workspace.program if stage == PROGRAM else self.dump(stage)
        return self.once(("findings", stage), lambda: pimviz.check(source, self.workspace.chip))

    def folders(self) -> list[str]:
        """The absolute folders of the inputs, longest first. A report leaves them out of every text."""
        others = [other.workspace for other in self.state.get("compare", {}).values()]
        sources = [self.workspace, self.baseline, self.workspace.chip, *others, *(other.chip for other in others)]
        paths = [getattr(source, "path", source) for source in sources]
        parents = {
            form.parent for path in paths if isinstance(path, Path) for form in (path.absolute(), path.resolve())
        }
        return sorted((f"{parent}{os.sep}" for parent in parents if parent.name), key=len, reverse=True)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, the first time that `key` is asked for. A `PimvizError` is remembered too."""
        if key not in self._computed:
            try:
                self._computed[key] = compute()
            except PimvizError as error:
                self._computed[key] = error.with_traceback(None)
        if isinstance(result := self._computed[key], PimvizError):
            raise result
        return result

    def close(self) -> None:
        for kept in self.state.values():
            if hasattr(kept, "close"):
                kept.close()
        self.state.clear()
        self._computed.clear()
