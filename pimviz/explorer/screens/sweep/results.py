"""The Sweep screen's results: those that were given, or those of the selected grid, which run in the background."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import pimviz
from pimviz.analysis.sweeps import is_ranking, is_sweep
from pimviz.analysis.sweeps.grid import expand, parse_values
from pimviz.analysis.sweeps.ranking import ranking, sensitivity_study
from pimviz.analysis.sweeps.results import per_output, swept_keys
from pimviz.analysis.sweeps.study import Study
from pimviz.analysis.sweeps.workers import Job, Task, run_task
from pimviz.core.isa import Chip, Program, as_chip
from pimviz.core.isa.chip import chip_digest
from pimviz.explorer.expression import Expression, call, given, literal
from pimviz.explorer.scene import Scene
from pimviz.explorer.session import Session
from pimviz.support.errors import PimvizError
from pimviz.support.progress import watching
from pimviz.workspace.workspace import contents_of

_QUICK_INSTRUCTIONS = 100_000
"""With up to this many in a run, the parameters are ranked without being asked for."""
_PATIENCE_SECONDS = 0.3


class Background(threading.Thread):
    """A study that runs beside the kernel's own thread."""

    def __init__(self, study: Study) -> None:
        super().__init__(name="pimviz-sweep", daemon=True)
        self.study = study
        self.error: str | None = None
        self._stopping = threading.Event()
        self.start()

    def run(self) -> None:
        try:
            with contextlib.suppress(CancelledError), watching(self._heed):
                self.study.run()
        except PimvizError as error:
            self.error = str(error)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return ranking(self.study)

    def _heed(self, label: str, fraction: float) -> None:
        if self._stopping.is_set():
            raise CancelledError

    def stop(self) -> None:
        self._stopping.set()
        self.join()


class Studies:
    """An explorer's studies, by their programs, chip and grid. They outlive Reload, and one of each kind runs."""

    def __init__(self) -> None:
        self.works: dict[tuple[Any, ...], Background] = {}

    def get(self, job: Job, grid: object, make: Callable[[], Study]) -> Background:
        key = (grid is None, repr(grid), chip_digest(job.chip), *((n, p.digest) for n, p in job.programs.items()))
        if key not in self.works:
            study = make()
            for other in [work for known, work in self.works.items() if known[0] == key[0]]:
                other.stop()
            self.works[key] = Background(study)
            self.works[key].join(_PATIENCE_SECONDS)
        return self.works[key]

    def forget_stopped(self) -> None:
        self.works = {k: w for k, w in self.works.items() if w.is_alive() or w.study.done == len(w.study.points)}

    def close(self) -> None:
        for work in self.works.values():
            work.stop()


@dataclass(frozen=True)
class Results:
    job: Job
    """It has no programs where their files are gone or have changed."""
    swept: Expression[pd.DataFrame] | None
    ranked: Expression[pd.DataFrame] | None
    works: Mapping[str, Background]


def given_frame(session: Session) -> Any:
    """The sweep or the ranking that was opened, if any."""
    if is_sweep(session.subject) or is_ranking(session.subject):
        return session.subject
    path = contents_of(session.workspace).sweep
    return path and session.value(call(pimviz.read_sweep, path).named("sweep"))


def parsed(grid: object) -> dict[str, list[Any]]:
    if not isinstance(grid, dict):
        raise PimvizError("a grid is a dict from a chip's key to its values, as they are typed")
    return {key: parse_values(key, str(text)) for key, text in grid.items()}


def results(scene: Scene) -> Results:
    base, session = scene.selecting(changes=None), scene.session
    opened = given_frame(session)
    programs = {name: session.origin(program) for name, program in session.programs.items()}
    if opened is None:
        path = scene.value(base.program).path
        programs = {f"lowered {scene.stage.name}" if scene.is_lowered or not path else path.name: base.program}
    named, values = literal(programs).named("programs"), {name: scene.value(each) for name, each in programs.items()}
    job = Job(values, as_chip(scene.value(base.chip), next(iter(values.values()), None)))
    works: dict[str, Background] = {}
    swept = ranked = None
    if scene.get("swept") is not None and values:
        grid = parsed(scene.get("swept"))
        work = works["Sweeping"] = session.keep(Studies).get(job, grid, lambda: Study(job, expand(grid)))
        if len(frame := work.study.frame()):
            whole = call(pimviz.sweep, named, base.chip, grid)
            swept = (whole if len(frame) == len(work.study.points) else whole.method("head", len(frame))).giving(frame)
            session.workspace.sweep = frame
    elif is_sweep(opened):
        swept = _origin(session, opened, named, base.chip)
    if is_ranking(opened):
        ranked = call(pimviz.sensitivity, named, base.chip, list(dict.fromkeys(opened["key"]))).giving(opened)
    elif values and (scene.get("rank") or _is_quick(scene, job)):
        work = works["Ranking"] = session.keep(Studies).get(job, None, lambda: sensitivity_study(job))
        work.join(0 if scene.live else None)
        if work.study.done == len(work.study.points):
            try:
                ranked = call(pimviz.sensitivity, named, base.chip).giving(work.ranking)
            except PimvizError as error:
                work.error = str(error)
    return Results(job, swept and swept.named("sweep"), ranked and ranked.named("ranked"), works)


def _origin(session: Session, frame: pd.DataFrame, programs: Expression[Any], chip: Expression[Any]) -> Expression[Any]:
    """The sweep's file; or else the call that makes it, and which of that call's rows the frame has."""
    if frame is not session.subject:
        return call(pimviz.read_sweep, contents_of(session.workspace).sweep)
    grid = {key: list(dict.fromkeys(frame[key].tolist())) for key in swept_keys(frame)}
    if list(frame["program"].cat.categories) != list(session.programs):
        return given(frame, f"object {id(frame)}", lambda: "YOUR_SWEEP")
    points = {
        point: row
        for row, point in enumerate((name, *each.values()) for name in session.programs for each in expand(grid))
    }
    rows = [points[point] for point in zip(*(frame[name].tolist() for name in ("program", *grid)), strict=True)]
    made = call(pimviz.sweep, programs, chip, grid)
    if rows != list(range(len(points))):
        made = made.method("take", rows).method("reset_index", drop=True)
    return made.giving(frame.reset_index(drop=True))


def as_it_is(scene: Scene, job: Job, name: str) -> tuple[float, float, int] | None:
    """Time and energy for one output on the unchanged chip, and the instructions that the run takes."""
    if (program := job.programs.get(name)) is None:
        return None
    return scene.value(call(_outcome, scene.session.origin(program), given(job.chip, chip_digest(job.chip), str)))


def _outcome(program: Program, chip: Chip) -> tuple[float, float, int] | None:
    outcome = run_task(Job({"": program}, chip), Task("", {}))
    (time,), (energy,) = per_output(pd.DataFrame([outcome]).astype({"latency_ns": float, "energy_pj": float}))
    return None if np.isnan(time) else (float(time), float(energy), len(program) * max(1, outcome.outputs or 1))


def _is_quick(scene: Scene, job: Job) -> bool:
    if sum(map(len, job.programs.values())) > _QUICK_INSTRUCTIONS:
        return False
    runs = [as_it_is(scene, job, name) for name in job.programs]
    return all(runs) and sum(run[2] for run in runs if run) <= _QUICK_INSTRUCTIONS
