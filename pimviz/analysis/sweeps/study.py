"""`sweep`: running every point of a grid once, whatever happens on the way."""

from __future__ import annotations

import hashlib
import itertools
import json
import queue
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from pimviz.analysis.sweeps.grid import Settings, check_size, expand
from pimviz.analysis.sweeps.journal import Journal, journal
from pimviz.analysis.sweeps.results import FAILED, GRID_SIZE, OK, Origin, Outcome, Row, sweep_frame
from pimviz.analysis.sweeps.workers import Job, Submit, Task, awaiting, invalid, submitting
from pimviz.core.isa import Chip, Program, as_chip
from pimviz.core.isa.chip import chip_digest, full_key, network_of
from pimviz.core.isa.fit import input_files
from pimviz.core.model import Compiled, find_files
from pimviz.core.sim.compiler_folder import chip_as_run
from pimviz.core.sim.simulation import read_inputs
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.files import StrPath, csv_text, write_text
from pimviz.support.outputs import check_outputs

Programs = Program | StrPath | Iterable[Program | StrPath] | Mapping[str, Program | StrPath]

_MOST_IN_FLIGHT = 1024
"""Enough to keep a cluster busy, and few enough that memory does not grow with the grid."""

_REPORT_SECONDS = 0.2
_NETWORK_FILE = "network_config.net_config_file_path"


def read_job(program: Programs, chip: Chip | StrPath | None) -> Job:
    """Each program, read once, under a name of its own. With no chip, that of the program with the most cores."""
    given = None if chip is None else as_chip(chip)
    several = [program] if isinstance(program, str) or not isinstance(program, Iterable) else program
    read = [_read(source, given) for source in (several.values() if isinstance(several, Mapping) else several)]
    if not read:
        raise PimvizError("there is no program to sweep")
    programs = [one for one, _ in read]
    names = map(str, several) if isinstance(several, Mapping) else _names(programs)
    return Job(dict(zip(names, programs, strict=True)), max(read, key=lambda pair: pair[0].core_count)[1])


def _read(source: Program | StrPath, given: Chip | None) -> tuple[Program, Chip]:
    """As `simulate` reads them, but PIMCOMP-NN's folder brings the chip that its workspace has."""
    program, chip = read_inputs(source, given)
    files = None if given is not None or isinstance(source, Program) else find_files(Path(source))
    if files is None or files.chip is None or files.program != program.path:
        return program, chip
    return program, chip_as_run(Compiled(files, program), as_chip(files.chip) if chip.assumed else chip)


def _names(programs: list[Program]) -> list[str]:
    """File names, with as many of their folders as tell them apart; or else with numbers."""
    paths = [one.path.absolute().parts[1:] if one.path else ("program",) for one in programs]
    for depth in range(1, 4):
        if len(set(names := ["/".join(parts[-depth:]) for parts in paths])) == len(names):
            return names
    return [f"{parts[-1]} {number}" for number, parts in enumerate(paths, 1)]


class Study:
    """Each program on each of some `settings` of the chip. Another thread may ask for `frame` while it runs."""

    def __init__(self, job: Job, settings: list[Settings]) -> None:
        check_size(len(job.programs) * len(settings))
        self.job, self.settings = job, settings
        self.points = [(name, one) for name in job.programs for one in settings]
        self.outcomes: list[Outcome | None] = [None] * len(self.points)
        self.done = 0
        self.origin = Origin.of(*job)
        self.origin[GRID_SIZE] = len(settings)
        self._journal: Journal | None = None

    def frame(self) -> pd.DataFrame:
        """The points in the grid's order, up to the first that is not done."""
        done = itertools.takewhile(bool, self.outcomes)
        rows = [Row(*point, outcome) for point, outcome in zip(self.points, done, strict=False) if outcome]
        return sweep_frame(rows, dict.fromkeys(key for one in self.settings for key in one), self.job.chip, self.origin)

    def run(self, executor: Any = None, output: Path | None = None) -> None:
        workers = submitting(self.job, executor)
        with nullcontext() if output is None else journal(output, self.origin, self.job.chip) as self._journal:
            self._run(workers, output)

    def _run(self, workers: AbstractContextManager[Submit], output: Path | None) -> None:
        try:
            with workers as submit, awaiting("Sweeping", len(self.points), "point") as report:
                for _ in self._running(submit):
                    report(self.done)
        except BrokenExecutor as error:
            kept = "" if output is None else f". The finished points are in {output}; the same call does the rest"
            raise PimvizError(f"the sweep's executor has stopped ({error}){kept}") from error
        if self._journal is not None:
            self._journal.rewrite(
                (self._digest(settings), Row(name, settings, outcome))
                for (name, settings), outcome in zip(self.points, self.outcomes, strict=True)
                if outcome is not None
            )

    def _running(self, submit: Submit) -> Iterator[None]:
        """Run what is missing. Yields whenever a point is done, and several times a second in between."""
        flying: dict[Future[Outcome], int] = {}
        landed: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        tasks = self._tasks()
        try:
            while self.done < len(self.points):
                if landed.empty() and len(flying) < _MOST_IN_FLIGHT and (started := next(tasks, None)):
                    flying[future := submit(started[1])] = started[0]
                    future.add_done_callback(landed.put)
                elif flying:
                    try:
                        future = landed.get(timeout=_REPORT_SECONDS)
                        self._finish(flying.pop(future), _outcome(future))
                    except queue.Empty:
                        pass
                    yield
        finally:
            for future in reversed(flying):
                future.cancel()

    def _tasks(self) -> Iterator[tuple[int, Task]]:
        """The points that need a simulation. Those that are saved already, or invalid, are finished on the way."""
        for index, (name, settings) in enumerate(self.points):
            saved = self._journal and self._journal.rows.get((name, self._digest(settings)))
            if saved and saved.outcome.status != FAILED:
                self.outcomes[index] = saved.outcome
                self.done += 1
                continue
            try:
                chip = self.job.chip.replace(settings)
            except PimvizError as error:
                self._finish(index, invalid(error))
                continue
            network = {} if network_of(chip) is network_of(self.job.chip) else {"_network": network_of(chip)}
            yield index, Task(name, {"values": chip.values, **network})

    def _finish(self, index: int, outcome: Outcome) -> None:
        name, settings = self.points[index]
        if self._journal is not None:
            self._journal.add(self._digest(settings), Row(name, settings, outcome))
        self.outcomes[index] = outcome
        self.done += 1

    def _digest(self, settings: Settings) -> str:
        """The same for all settings that give the same chip, whichever grid they are from."""
        chip = self.job.chip
        changes = {full_key(key): value for key, value in settings.items() if value != chip[key]}
        if _NETWORK_FILE in changes:  # The name says nothing of what the file holds now.
            try:
                changes["network"] = chip_digest(chip.replace(changes))
            except PimvizError as error:
                changes["network"] = error.cause
        return hashlib.sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()[:16]


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled():
        raise BrokenExecutor("its work was cancelled")
    error = future.exception()
    if isinstance(error, BrokenExecutor | KeyboardInterrupt):
        raise error
    return future.result() if error is None else Outcome(status=FAILED, cause=f"{type(error).__name__}: {error}")


def outputs_of(output: StrPath | None) -> list[Path]:
    """The file of the points and then, if `output` is CSV, that of the table."""
    if output is None:
        return []
    path = Path(output)
    return [path.with_name(f"{path.name}.jsonl"), path] if path.suffix.lower() == ".csv" else [path]


def files_of(job: Job) -> list[Path]:
    return [file for program in job.programs.values() for file in input_files(program, job.chip)]


def run_study(
    study: Study, table: Callable[[Study], pd.DataFrame], executor: Any, output: StrPath | None
) -> pd.DataFrame:
    """The study's `table`, once it has run. An `output` in CSV gets that table, and has the points kept beside it."""
    check_outputs(paths := outputs_of(output), files_of(study.job))
    study.run(executor, next(iter(paths), None))
    frame = table(study)
    for path in paths[1:]:
        write_text(path, csv_text(frame))
    return frame


def sweep(
    program: Programs,
    chip: Chip | StrPath | None,
    grid: Mapping[str, Any],
    executor: Any = None,
    *,
    output: StrPath | None = None,
) -> pd.DataFrame:
    """Simulate the program, or each of a list or dict of them, on every combination of the grid's values.

    `grid` maps chip keys, such as "core_config.rob_size", to their values. The result has a row for each point:
    `program`, the keys, `latency_ns, energy_pj, power_mw, outputs`, `status` (ok, stuck, invalid, failed) and `cause`.

    With no `chip`, that in the program's folder is used. PIMCOMP-NN's folder then runs one round, as with `load`.
    `executor` is a `concurrent.futures.Executor` or a Dask client; by default all the machine's cores are used.
    Points are kept in `output` as they finish, and the same call then does only what is missing. If `output` ends in
    `.csv` it gets the finished table, and the points are kept beside it.
    """
    settings = expand(grid)  # First, so that a misspelt key is refused before any work.
    frame = run_study(Study(read_job(program, chip), settings), Study.frame, executor, output)
    for cause in filter(None, frame["cause"][frame["status"] == OK].unique()):
        warnings.warn(cause, PimvizWarning, stacklevel=2)
    return frame
