"""The Sweep screen's results, and the work that makes more of them while the widget goes on answering."""

from __future__ import annotations

import contextlib
import functools
import threading
from concurrent.futures import CancelledError

import pandas as pd

from pimviz.analysis.sweeps import is_ranking, is_sweep, sweep_inputs
from pimviz.analysis.sweeps.ranking import ranking
from pimviz.analysis.sweeps.results import OK, STUCK, swept_keys
from pimviz.analysis.sweeps.study import Study
from pimviz.analysis.sweeps.workers import Job
from pimviz.core.isa import Chip, Program, as_chip
from pimviz.core.lowering import lower
from pimviz.core.sim import simulate
from pimviz.core.trace import Trace
from pimviz.explorer.answers import answer
from pimviz.explorer.session import Session
from pimviz.plots.sweeps import point_labels
from pimviz.support.errors import PimvizError
from pimviz.support.progress import watching

SWEEP, RANKING = "sweep", "ranking"


class Background(threading.Thread):
    """A study that runs beside the kernel's own thread."""

    def __init__(self, study: Study) -> None:
        super().__init__(name="pimviz-sweep", daemon=True)
        self.study = study
        self.error: str | None = None
        self._stopping = threading.Event()
        self.start()

    def run(self) -> None:
        self.error = answer(self._run_study).get("error")

    def _run_study(self) -> None:
        with contextlib.suppress(CancelledError), watching(self._heed):
            self.study.run()

    def _heed(self, label: str, fraction: float) -> None:
        if self._stopping.is_set():
            raise CancelledError

    def stop(self) -> None:
        self._stopping.set()
        self.join()


class Bench:
    """One session's sweep (`frame`), with a run in the session for each point, and its ranking (`ranked`)."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.frame: pd.DataFrame | None = None
        self.ranked: pd.DataFrame | None = None
        self.runs: list[str | None] = []
        self.working: dict[str, Background] = {}
        self.error: str | None = None
        subject = session.subject
        if isinstance(subject, pd.DataFrame) and is_ranking(subject):
            self.ranked = subject
        frame = subject if isinstance(subject, pd.DataFrame) and is_sweep(subject) else session.workspace.sweep
        self._given = self.ranked if frame is None else frame
        if frame is not None:
            self._show(frame)

    @functools.cached_property
    def job(self) -> Job:
        """The programs and the chip of the results that were given; or else the workspace's, or its lowered dump."""
        if self._given is not None:
            return Job(*sweep_inputs(self._given))
        workspace = self._session.workspace
        if (program := workspace.program) is not None:
            return Job({program.path.name if program.path else "program": program}, as_chip(workspace.chip, program))
        stage = self.lowered_stage
        program = lower(self._session.dump(str(stage)))
        return Job({f"lowered {stage}": program}, as_chip(workspace.chip, program))

    @property
    def lowered_stage(self) -> str | None:
        """The last dump that has cores, where there is no program to sweep."""
        session = self._session
        if self._given is not None or session.workspace._has_program:
            return None
        return next((name for name in reversed(session.workspace.dumps) if session.lowered_run(name)), None)

    def python(self, name: str | None = None) -> str:
        """An expression that gives the program of that name, or the first, where `ws` is the workspace."""
        if (stage := self.lowered_stage) is not None:
            return f"pimviz.lower(ws.dumps[{stage!r}])"
        program = self.job.programs.get(name or "")
        return (
            "ws.program" if program is None or program is self._session.workspace.program else repr(str(program.path))
        )

    def start(self, kind: str, study: Study) -> None:
        if not study.points:
            raise PimvizError("The programs of this sweep are gone or have changed, so no more points can be run")
        if kind in self.working:
            self.working[kind].stop()
        self.working[kind], self.error = Background(study), None

    def collect(self) -> None:
        """Take up what the work in the background has finished so far."""
        for kind, work in list(self.working.items()):
            is_over, study = not work.is_alive(), work.study
            if kind == SWEEP and study.done:
                self._show(frame := study.frame())
                self._session.workspace.sweep = frame
            if is_over:
                del self.working[kind]
                self.error = work.error or self.error
            if is_over and kind == RANKING and study.done == len(study.points):
                self.take_ranking(study)

    def take_ranking(self, study: Study) -> None:
        try:
            self.ranked = ranking(study)
        except PimvizError as error:
            self.error = str(error)

    def _show(self, frame: pd.DataFrame) -> None:
        """Earlier sweeps' runs stay in the session, as the selection's history may name them."""
        self.frame, self.runs = frame, []
        programs, chip = self.job
        keys, several = swept_keys(frame), len(programs) > 1
        for row, label in zip(frame.to_dict("records"), point_labels(frame, keys), strict=True):
            name = f"{row['program']}: {label}" if several else label
            opens = row["status"] in (OK, STUCK) and row["program"] in programs
            self.runs.append(name if opens else None)
            if opens:
                settings = {key: row[key] for key in keys}
                self._session.runs[name] = functools.partial(_run, programs[row["program"]], chip, settings)
                program = self.python(row["program"])
                base = f"pimviz.simulate({program}).chip" if chip.assumed else "ws.chip"
                self._session.points[name] = f"pimviz.simulate({program}, {base}.replace({settings!r}))"

    def close(self) -> None:
        for work in self.working.values():
            work.stop()


def _run(program: Program, chip: Chip, settings: dict[str, object]) -> Trace:
    return simulate(program, chip.replace(settings))


def bench(session: Session) -> Bench:
    if "sweep" not in session.state:
        session.state["sweep"] = Bench(session)
    return session.state["sweep"]
