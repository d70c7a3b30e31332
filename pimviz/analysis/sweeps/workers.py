"""Running points on threads, in processes or on a Dask cluster. The programs go to each worker once."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pimviz.analysis.sweeps.quirks import rounded_to_none
from pimviz.analysis.sweeps.results import INVALID, STUCK, Outcome
from pimviz.core.isa import Chip, Program
from pimviz.core.isa.fit import crossbar_mismatch
from pimviz.core.sim.simulation import simulate_totals
from pimviz.core.sim.speedup import Speedup
from pimviz.support.errors import PimvizError
from pimviz.support.progress import Watcher, progress, watching
from pimviz.support.units import plural


class Job(NamedTuple):
    """What all points share."""

    programs: Mapping[str, Program]
    chip: Chip


class Task(NamedTuple):
    """One point: its program's name, the fields in which its chip differs from the job's, and what is made faster."""

    program: str
    chip_fields: dict[str, Any]
    speedup: Speedup | None = None


Submit = Callable[[Task], Future[Outcome]]


def run_task(job: Job, task: Task, watcher: Watcher = lambda label, fraction: None) -> Outcome:
    chip = dataclasses.replace(job.chip, **task.chip_fields)
    try:
        with watching(watcher):
            # The row's `cause` tells of other crossbars. On an assumed chip, no worker warns of them as well.
            run = simulate_totals(job.programs[task.program], dataclasses.replace(chip, assumed=True), task.speedup)
    except PimvizError as error:
        return invalid(error)
    outcome = Outcome(run.latency_ns, run.energy_pj, run.power_mw, run.outputs)
    if not run.halted:
        doubts = (doubt(job.programs[task.program], chip) for doubt in (crossbar_mismatch, rounded_to_none))
        return outcome._replace(cause=" ".join(filter(None, doubts)))
    first = min(run.halted, key=lambda row: row.reason == "behind")
    return outcome._replace(status=STUCK, cause=f"{plural(len(run.halted), 'core')} stuck: {first.message}")


def invalid(error: PimvizError) -> Outcome:
    """The outcome of a point that was refused. It names no file: the row says which program it is."""
    return Outcome(status=INVALID, cause=": ".join(filter(None, [error.place, error.cause])))


def _machine_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def submitting(job: Job, executor: Any) -> AbstractContextManager[Submit]:
    """A way to start the job's tasks on the executor, which is left running afterwards."""
    if executor is None or isinstance(executor, ThreadPoolExecutor):
        return _on_threads(job, executor)
    if isinstance(executor, Executor):
        return _in_processes(job, executor)
    if hasattr(executor, "register_plugin"):  # A Dask client. Dask is an extra, so only such a caller imports it.
        return importlib.import_module("pimviz.analysis.sweeps.cluster").on_cluster(job, executor)
    raise PimvizError(f"the executor must be a concurrent.futures.Executor or a Dask client, not {type(executor)}")


@contextmanager
def awaiting(label: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """As `progress`, for a loop that handles futures. Ctrl-C takes effect at its next report.

    Raised at any other moment, it can leave a future's lock held, and a worker then waits for that for ever.
    """
    handler, held = signal.getsignal(signal.SIGINT), list[Callable[[], object]]()

    def heed() -> None:
        while held:
            held.pop()()

    with ExitStack() as afterwards:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            afterwards.callback(signal.signal, signal.SIGINT, handler)
            signal.signal(signal.SIGINT, lambda *given: held.append(functools.partial(handler, *given)))
        show = afterwards.enter_context(progress(label, total, unit))

        def report(done: int) -> None:
            heed()
            show(done)

        yield report
    heed()


@contextmanager
def _on_threads(job: Job, executor: Executor | None) -> Iterator[Submit]:
    """The simulator releases the GIL, so threads use every core, and share the one copy of each program."""
    over = threading.Event()

    def stop_when_over(label: str, fraction: float) -> None:
        if over.is_set():
            raise CancelledError

    # One thread more than cores keeps them busy while another waits for the GIL. None starts until it is used.
    with ThreadPoolExecutor(_machine_cores() + 1, "pimviz-sweep") as own:
        try:
            yield lambda task: (executor or own).submit(run_task, job, task, stop_when_over)
        finally:
            over.set()


def _can_see(parcel: str) -> bool:
    return Path(parcel).is_file()


@functools.lru_cache(maxsize=1)
def _unpacked(parcel: str) -> Job:
    return pickle.loads(Path(parcel).read_bytes())  # noqa: S301  Not input: `_in_processes` wrote it, in a private folder.


def _run_parcel(parcel: str, task: Task) -> Outcome:
    return run_task(_unpacked(parcel), task)


@contextmanager
def _in_processes(job: Job, executor: Executor) -> Iterator[Submit]:
    """An executor cannot be told to reach each of its workers, so each reads the job from a file, once.

    Only workers that cannot see the file, being on another machine, get the job with every task.
    """
    with tempfile.TemporaryDirectory(prefix="pimviz-sweep-") as folder:
        parcel = str(Path(folder, "job"))
        with Path(parcel).open("wb") as file:
            pickle.dump(job, file)
        if executor.submit(_can_see, parcel).result():
            yield lambda task: executor.submit(_run_parcel, parcel, task)
        else:
            yield lambda task: executor.submit(run_task, job, task)
