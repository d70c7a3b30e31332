"""What differs between two dumps, two runs or two workspaces."""

from __future__ import annotations

import os
from pathlib import Path

from pimviz.analysis.contents import survey
from pimviz.analysis.diff.dumps import DumpDiff, diff_dumps
from pimviz.analysis.diff.runs import TraceDiff
from pimviz.analysis.diff.totals import Names, side_names
from pimviz.core.ir import Dump, read_ir, reading_alike
from pimviz.core.ir.stages import stages_of
from pimviz.core.isa import Chip, Program, read_chip
from pimviz.core.sim import simulate
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath
from pimviz.workspace import Workspace, load
from pimviz.workspace.difference import WorkspaceDiff
from pimviz.workspace.workspace import has_run

__all__ = ["Side", "Source", "TraceDiff", "WorkspaceDiff", "as_run_diff", "as_side", "as_trace", "as_workspace", "diff"]

Side = Dump | Trace | Workspace
Source = Side | Program | StrPath


def diff(
    a: Source,
    b: Source,
    *,
    chip: Chip | StrPath | None = None,
    chip_b: Chip | StrPath | None = None,
    names: Names | None = None,
) -> DumpDiff | TraceDiff | WorkspaceDiff:
    """What changed from `a` to `b`: two dumps, two traces or programs, or two workspaces, or the paths of such.

    Programs are simulated on `chip`; give `chip_b` to run `b` on another. Against a single dump or run, a workspace
    stands for its last dump or its run. Sentences call two runs or workspaces by `names`: by default their own, or
    "A" and "B" where those are the same.
    """
    if names is not None and not (isinstance(names, tuple | list) and len(names) == 2):
        raise PimvizError(f'names are a pair, such as ("before", "after"), not {quote(names)}')
    with reading_alike():
        old, new = as_side(a, chip), as_side(b, chip if chip_b is None else chip_b)
        if isinstance(old, Dump) or isinstance(new, Dump):
            return diff_dumps(_dump_of(old), _dump_of(new))
    called = side_names(*map(str, names)) if names else side_names(old.name, new.name)
    if isinstance(old, Workspace) and isinstance(new, Workspace):
        return WorkspaceDiff(old, new, called)
    return TraceDiff(_trace_of(old), _trace_of(new), called)


def as_side(source: Source, chip: Chip | StrPath | None = None) -> Side:
    """A folder becomes a workspace, a file of MLIR a dump, and a program or a saved trace a run."""
    if isinstance(source, Program):
        return simulate(source, chip)
    if isinstance(source, Workspace) and chip is not None and source.path is not None:
        return load(source.path, chip)
    if isinstance(source, Side):
        return source
    if not isinstance(source, str | os.PathLike):
        raise PimvizError(f"a {type(source).__name__} cannot be compared: give dumps, traces, programs or workspaces")
    path = Path(source)
    if path.is_file() and survey(path).dumps:
        return read_ir(path)
    workspace = load(path, chip)
    if not has_run(workspace) and not workspace.dumps:
        raise PimvizError("holds no dump, program or trace to compare", path)
    return workspace if path.is_dir() else _trace_of(workspace)


def as_trace(source: Source) -> Trace:
    """The run of a trace, a program or a workspace."""
    side = as_side(source)
    if isinstance(side, Dump):
        raise PimvizError("is a dump, not a run: simulate(lower(dump)) gives one", side.path)
    return _trace_of(side)


def as_run_diff(a: Source | TraceDiff | WorkspaceDiff, b: Source | None) -> TraceDiff:
    """The diff of two runs, from the runs or from a result of `diff`."""
    result = a if b is None else diff(a, b)  # type: ignore[arg-type]
    if isinstance(run := result.run if isinstance(result, WorkspaceDiff) else result, TraceDiff):
        return run
    raise PimvizError("give two runs, or the diff of two runs; simulate(lower(dump)) gives the run of a dump")


def as_workspace(side: Side, chip: Chip | StrPath | None = None) -> Workspace:
    """A workspace that holds just this run, or this dump and the chip."""
    if isinstance(side, Dump):
        return Workspace(
            side.path, dumps=stages_of(side), chip=chip if chip is None or isinstance(chip, Chip) else read_chip(chip)
        )
    if isinstance(side, Trace):
        return Workspace(trace=side, program=side.program, chip=side.chip, name=side.name)
    return side


def _dump_of(side: Side) -> Dump:
    if isinstance(side, Dump):
        return side
    if isinstance(side, Trace) or not side.dumps:
        raise PimvizError("is a run, and the other side is a dump: compare two of one kind", side.name or None)
    return list(side.dumps.values())[-1]


def _trace_of(side: Trace | Workspace) -> Trace:
    trace = side if isinstance(side, Trace) else side.trace
    if trace is None:
        raise PimvizError("has no program or trace, so it has no run", side.name or None)
    return trace
