"""From whatever `explore` and `write_report` are given, to a session that opens on the right screen."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pimviz.analysis.contents import Contents
from pimviz.analysis.generators import Generator
from pimviz.analysis.matching import MatchResult, Signature
from pimviz.analysis.scheduling import Schedule, TaskGraph
from pimviz.analysis.sweeps import is_ranking, is_sweep, sweep_inputs
from pimviz.core.execution import Divergence, LayerDivergence, OutputTrace
from pimviz.core.ir import Dump
from pimviz.core.ir.stages import stages_of
from pimviz.core.isa import Chip, Program, read_chip
from pimviz.core.sim.pimsim_report.reading import PeerReport
from pimviz.core.trace import Trace
from pimviz.explorer.screens.patterns.questions import opening_of
from pimviz.explorer.screens.schedule.choices import settings_of
from pimviz.explorer.screens.values.opening import opened_on
from pimviz.explorer.session import BASELINE, PROGRAM, Session
from pimviz.support.errors import PimvizError, expect
from pimviz.workspace.workspace import (
    Workspace,
    contents_of,
    has_program,
    has_run,
    inputs_of,
    load,
    reopened,
    with_parts,
)

_TAB_OF_PART = {"graph": "schedule", "generator": "generators"}
_TAB_OF_COLUMN = {
    "cells_filled": "crossbars",
    "critical_copy_ns": "layers",
    "strides": "strided",
    "buffer": "memory",
    "live_bytes": "memory",
    "messages": "traffic",
    "max_error": "values",
    "cause": "timeline",
}


def open_session(
    source: Any,
    *,
    chip: Any = None,
    model: Any = None,
    reference: object = None,
    inputs: object = None,
    before: Workspace | None = None,
) -> Session:
    """With the workspace that was open `before`, what came from files is replaced by what those files hold now."""
    if chip is not None and not isinstance(chip, Chip):
        chip = read_chip(chip)
    if model is not None and (before is None or before.path is None):
        expect(source, str | os.PathLike | Workspace, "a path or a workspace to go with the model")
        opened = with_parts(source, chip, model) if isinstance(source, Workspace) else load(source, chip, model)
        session = _session_of(opened, None)
    elif before is None or before.path is None:
        session = _session_of(source, chip)
    elif isinstance(source, str | os.PathLike):
        session = _session_of(reopened(before), None)
    else:
        session = replace(_session_of(source, chip), workspace=reopened(before))
    session.subject, session.reference, session.inputs = source, reference, inputs
    for other in session.others.values() if before is not None else ():
        other.workspace = reopened(other.workspace)
    for each in (session, *session.others.values()):
        session.files.note(*inputs_of(each.workspace).stamps)
    for given in (reference, inputs):
        listed = given if isinstance(given, list | tuple) else [given]
        session.files.note(*(Path(each) for each in listed if isinstance(each, str | os.PathLike)))
    return session


def _session_of(source: Any, chip: Chip | None) -> Session:
    def on(tab: str, workspace: Workspace, **rest: Any) -> Session:
        return Session(workspace, selection={"tab": tab}, **rest)

    if isinstance(source, str) and source.startswith("memref<"):
        return Session(Workspace(name="typed view"), selection={"tab": "strided", "typed": source})
    if isinstance(source, Schedule | TaskGraph):
        graph = source.graph if isinstance(source, Schedule) else source
        return Session(_workspace_of(graph, chip), selection={"tab": "schedule", **settings_of(source)})
    if isinstance(source, MatchResult | Signature):
        dump = source.candidate if isinstance(source, MatchResult) else source.dump
        return Session(_workspace_of(dump, chip), selection=opening_of(source))
    if isinstance(source, Divergence | OutputTrace | LayerDivergence):
        holder, at = opened_on(source)
        return Session(_workspace_of(holder, chip), selection=at)
    if isinstance(source, PeerReport):
        return on("timeline", _reported_on(source, chip))
    if hasattr(source, "equal"):
        others = {BASELINE: Session(_workspace_of(source.a, chip))}
        return on("compare", _workspace_of(source.b, chip), others=others)
    if isinstance(source, Mapping):
        return _on_named(source, chip)
    if isinstance(source, pd.DataFrame) and source.attrs.keys() & {"pattern", "instructions"}:
        return Session(_workspace_of(source, chip), selection=opening_of(source))
    if is_sweep(source) or is_ranking(source):
        return on("sweep", _swept(source, Workspace()), programs=sweep_inputs(source)[0])
    workspace = _workspace_of(source, chip)
    if workspace.sweep is not None:
        return on("sweep", _swept(workspace.sweep, workspace), programs=sweep_inputs(workspace.sweep)[0])
    return Session(workspace, selection=_first_tab(source, workspace))


def _on_named(sources: Mapping[str, Any], chip: Chip | None) -> Session:
    """Compare, on all of them. The other screens show the last, until the selection's `program` names another."""
    named = {str(name): _workspace_of(source, chip) for name, source in sources.items()}
    if not named:
        raise PimvizError("there are no runs: give a dict from name to source")
    for name, workspace in named.items():
        if not has_run(workspace) and not workspace.dumps:
            raise PimvizError(f"{name!r} holds no dump, program or trace to compare")
    *names, last = named
    selection = {"tab": "compare"} | ({"stage": PROGRAM} if has_run(named[last]) else {})
    others = {name: Session(named[name]) for name in names}
    return Session(named[last], others=others, named=tuple(named), selection=selection)


def _reported_on(report: PeerReport, chip: Chip | None) -> Workspace:
    """The program and chip that a report names. It has them as they were typed, so they are looked for near it too."""
    for folder in (Path(), *report.path.resolve().parents[:2]) if report.program_file and report.chip_file else ():
        program, chip_file = (folder / str(name) for name in (report.program_file, report.chip_file))
        if os.path.exists(program):  # noqa: PTH110  (Path.exists raises for a name that is too long)
            return load(program, chip or chip_file)
    cause = "its program is not at hand: put the report in the workspace's reports/ folder, and open the workspace"
    raise PimvizError(cause, report.path)


def _first_tab(source: Any, workspace: Workspace) -> dict[str, Any]:
    if isinstance(source, Trace) or contents_of(workspace).trace is not None:
        return {"tab": "timeline"}
    columns = source.columns if isinstance(source, pd.DataFrame) else ()
    tabs = [tab for column, tab in _TAB_OF_COLUMN.items() if column in columns]
    tabs += [tab for part, tab in _TAB_OF_PART.items() if vars(workspace).get(part) is not None]
    return {"tab": tabs[0]} if tabs else {}


def _swept(frame: pd.DataFrame, holder: Workspace) -> Workspace:
    """The workspace that holds a sweep, with the sweep's first program and its chip if it has none of its own."""
    if has_program(holder) or holder.dumps:
        return holder
    programs, chip = sweep_inputs(frame)
    program = next(iter(programs.values()), None)
    path = None if program is None else program.path
    contents = replace(contents_of(holder), program=path, chip=chip.path if path else None)
    parts = {"program": program, "chip": chip, "sweep": frame if is_sweep(frame) else None}
    return Workspace(holder.path or path, contents, name=None if holder.path or path else "sweep", **parts)


def _workspace_of(source: Any, chip: Chip | None) -> Workspace:
    path = getattr(source, "path", None)
    match source:
        case None:
            return Workspace()
        case str() | os.PathLike():
            return load(source, chip)
        case Workspace():
            return source if chip is None else with_parts(source, chip)
        case Dump():
            return Workspace(path, Contents(dumps=(path,) if path else ()), dumps=stages_of(source), chip=chip)
        case Program():
            return Workspace(path, Contents(program=path), program=source, chip=chip)
        case Trace() if path is not None:
            return Workspace(path, Contents(trace=path), trace=source)
        case Trace():
            program, chip_path = getattr(source.program, "path", None), getattr(source.chip, "path", None)
            parts = {"trace": source, "program": source.program, "chip": source.chip, "name": source.name}
            return Workspace(program, Contents(program=program, chip=chip_path), **parts)
        case Chip():
            return Workspace(path, Contents(chip=path), chip=source)
        case TaskGraph() if source.dump is not None:
            return Workspace(path, Contents(dumps=(path,) if path else ()), dumps=stages_of(source.dump), graph=source)
        case TaskGraph():
            return Workspace(path, Contents(graph=path), graph=source)
        case Generator():
            return Workspace(path, Contents(generator=path), generator=source)
        case pd.DataFrame() if source.attrs.get("source"):
            return load(Path(source.attrs["source"]), chip or source.attrs.get("chip"))
    raise PimvizError(f"a {type(source).__name__} cannot be shown: give a path, a Workspace or a result of pimviz")
