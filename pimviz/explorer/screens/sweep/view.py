"""Sweep: would another chip be faster?"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import expand, parse_values, short_key, value_text
from pimviz.analysis.sweeps.ranking import scaled, sensitivity_study
from pimviz.analysis.sweeps.results import Outcome, on_front, per_output, swept_keys
from pimviz.analysis.sweeps.study import Study
from pimviz.analysis.sweeps.workers import Task, run_task
from pimviz.core.isa.chip import full_key
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.compare import view as compare
from pimviz.explorer.screens.sweep.editor import RANKING, SWEEP, Bench, bench
from pimviz.explorer.screens.timeline import view as timeline
from pimviz.explorer.session import Session, Stage
from pimviz.plots.sweeps import ordered_values, point_labels, ranking_summary, sweep_summary
from pimviz.support.errors import PimvizError, quote

_QUICK_INSTRUCTIONS = 100_000
"""With up to this many in a run, the parameters are ranked without being asked for."""

_EMBEDDED_INSTRUCTIONS = 600_000
_MOST_EMBEDDED_RUNS = 25
_MOST_EMBEDDED_FOR_COMPARE = 4
"""A report holds the timelines of as many points as these allow, the front first, and the pairs of the first few."""


def _as_it_is(session: Session, program: str) -> tuple[float, float, int]:
    """Time and energy for one output on the unchanged chip (NaN if there are none), and the instructions run."""
    job = bench(session).job
    if program not in job.programs:
        return np.nan, np.nan, 0
    outcome: Outcome = session.once(("sweep", program), lambda: run_task(job, Task(program, {})))
    time, energy = per_output(pd.DataFrame([outcome]).astype({"latency_ns": float, "energy_pj": float}))
    return time[0], energy[0], len(job.programs[program]) * max(1, outcome.outputs or 1)


def _is_quick(session: Session) -> bool:
    programs = bench(session).job.programs
    small = 0 < sum(map(len, programs.values())) <= _QUICK_INSTRUCTIONS
    return small and sum(_as_it_is(session, name)[2] for name in programs) <= _QUICK_INSTRUCTIONS


def _points(kept: Bench, frame: pd.DataFrame, program: str, own_ns: float) -> dict[str, Any] | None:
    rows = np.flatnonzero(frame["program"] == program)
    if not len(rows):
        return None
    frame = frame.iloc[rows]
    time, energy = per_output(frame)
    axes = []
    for key in swept_keys(frame):
        values = {value: at for at, value in enumerate(ordered_values(frame[key]))}
        at = np.array([values[value] for value in frame[key].tolist()])
        axes.append({"key": full_key(key), "name": short_key(key), "values": list(map(value_text, values)), "at": at})
    headline, detail = sweep_summary(frame, own_ns)
    return {
        "headline": headline,
        "detail": detail,
        "axes": axes,
        "labels": point_labels(frame),
        "runs": [kept.runs[row] for row in rows],
        "time": time,
        "energy": energy,
        "front": on_front(frame),
        "outcomes": frame[list(Outcome._fields)],
        "grid": repr({key: list(dict.fromkeys(frame[key].tolist())) for key in swept_keys(frame)}),
    }


def _ranks(ranked: pd.DataFrame, program: str) -> dict[str, Any] | None:
    ranked = ranked[ranked["program"] == program]
    texts = {name: ranked[name].map(value_text, na_action="ignore") for name in ("value", "halved", "doubled")}
    rows = ranked.assign(**texts, name=ranked["key"].map(short_key))
    return {"headline": ranking_summary(ranked), "rows": rows} if len(rows) else None


@query("sweep.results")
def results(session: Session) -> dict[str, Any]:
    """All that is known by now. The page asks again while there is `working`."""
    kept = bench(session)
    kept.collect()
    frame, ranked, (programs, chip) = kept.frame, kept.ranked, kept.job
    named = [name for table in (frame, ranked) if table is not None for name in table["program"].unique()]
    described = []
    for name in dict.fromkeys(named or programs):
        time, energy, _ = _as_it_is(session, name)
        points = None if frame is None else _points(kept, frame, name, time)
        ranks = None if ranked is None else _ranks(ranked, name)
        described.append({"name": name, "own": {"time": time, "energy": energy}, "points": points, "ranks": ranks})
    return {
        "programs": described,
        "working": {kind: [work.study.done, len(work.study.points)] for kind, work in kept.working.items()},
        "error": kept.error,
        "canRun": bool(programs),
        "defaultChip": chip.assumed,
        "throughput": chip["sim_config.sim_mode"] == 0,
        "lowered": kept.lowered_stage is not None,
        "python": kept.python(),
    }


@query("sweep.keys")
def keys(session: Session) -> dict[str, Any]:
    """Every key of the chip, with its value and some to try; and whether ranking them is quick."""
    chip, described = bench(session).job.chip, []
    for key in chip:
        value = chip[key]
        near = [True, False] if isinstance(value, bool) else [scaled(value, factor) for factor in (0.25, 0.5, 1, 2, 4)]
        offered = dict.fromkeys(value_text(one) for one in near if one is not None) or [value_text(value)]
        described.append(
            {"key": key, "name": short_key(key), "value": value_text(value), "offered": ", ".join(offered)}
        )
    return {"keys": described, "quick": _is_quick(session)}


@query("sweep.start")
def start(session: Session, grid: list[tuple[str, str]]) -> None:
    """Run a grid of keys and their values as typed, in the background."""
    if twice := [key for at, (key, _) in enumerate(grid) if key in dict(grid[:at])]:
        raise PimvizError(f"the grid has {quote(twice[0])} twice")
    kept = bench(session)
    kept.start(SWEEP, Study(kept.job, expand({key: parse_values(key, text) for key, text in grid})))


@query("sweep.rank")
def rank(session: Session) -> None:
    kept = bench(session)
    kept.start(RANKING, sensitivity_study(kept.job))


@query("sweep.stop")
def stop(session: Session) -> None:
    """The points that are finished stay."""
    bench(session).close()


def _applies(session: Session, stage: Stage) -> bool:
    kept = bench(session)
    if kept.frame is not None or kept.ranked is not None:
        return stage.run is not None or stage == session.default_stage
    has_program = session.workspace._has_program or (not session.workspace._has_run and kept.lowered_stage is not None)
    return session.live and stage.run is not None and has_program


def _embedded_runs(session: Session, frame: pd.DataFrame) -> list[str]:
    """The points most likely to be opened: the selected ones, the front, and then the fastest."""
    runs, selected = bench(session).runs, {session.selection.get(key) for key in ("run", "against", "point")}
    is_other = np.array([run not in selected for run in runs])
    order = np.lexsort((per_output(frame)[0], ~on_front(frame), is_other))
    chosen: list[str] = []
    instructions = 0
    for row in order:
        if (run := runs[row]) is not None:
            instructions += _as_it_is(session, frame["program"].iloc[row])[2]
            if len(chosen) == _MOST_EMBEDDED_RUNS or (chosen and instructions > _EMBEDDED_INSTRUCTIONS):
                break
            chosen.append(run)
    return chosen


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    kept = bench(session)
    kept.collect()
    if kept.ranked is None and kept.error is None and _is_quick(session):
        (study := sensitivity_study(kept.job)).run()
        kept.take_ranking(study)
    yield results, {}
    if kept.frame is not None and stage.run is not None:
        runs = _embedded_runs(session, kept.frame)
        for run in runs:
            yield from timeline.run_calls(session, run)
        for run, against in itertools.permutations(runs[:_MOST_EMBEDDED_FOR_COMPARE], 2):
            yield from compare.pair_calls(session, run, against, stage.name)


SCREEN = Screen(tab="sweep", script="screens/sweep/sweep.js", applies=_applies, embedded=_embedded)
