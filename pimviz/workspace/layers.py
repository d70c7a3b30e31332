"""`layers` and `crossbars`, of whatever a user has."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pimviz.analysis.layers import crossbars as tables
from pimviz.analysis.layers.costs import layer_table
from pimviz.core.ir import Dump, core_ids, without_collection
from pimviz.core.ir.stages import stages_of
from pimviz.core.isa import Chip, Program, as_chip, has_layers
from pimviz.core.isa.chip import is_as_filed, one_round
from pimviz.core.lowering import LoweredProgram, lower
from pimviz.core.model import Compiled, Model, compiled_of
from pimviz.core.model.dump_layers import model_of_dumps
from pimviz.core.model.model import layers_of_model, model_of_compile, model_of_run
from pimviz.core.sim import simulate
from pimviz.core.trace import Trace, sourced
from pimviz.support.errors import PimvizError, PimvizWarning, expect
from pimviz.support.files import StrPath
from pimviz.workspace.workspace import Workspace, contents_of, given_parts, has_run, inputs_of, load, with_parts

Source = Workspace | Trace | Program | Dump | StrPath

_NAMES_NONE = (
    "nothing here names layers. PIMCOMP-NN writes them to output/VerificationInfo.json with -v=YES; a dump has them as"
    ' loc("name") or `onnx_node_name`, which mlir-opt prints with --mlir-print-debuginfo'
)


class _Run(NamedTuple):
    """The run that layers are asked of. `lack` says why a part is missing, if one is."""

    trace: Trace | None
    compiled: Compiled | None = None
    lack: str | None = None


@without_collection()  # Loading numba and onnx makes very many objects, and frees none.
def layers(source: Source, chip: Chip | StrPath | None = None, model: Model | StrPath | None = None) -> pd.DataFrame:
    """A row for each layer, in the model's order: its instructions and crossbars, and its time and energy.

    `critical_ns` adds up to the latency, and `energy_pj` to the run's dynamic energy. Instructions of no layer have a
    last row. `chip` and `model` are as for `load`. A dump is lowered, so its figures are estimates.
    """
    workspace = as_workspace(source, chip, model)
    if (compiled := inputs_of(workspace).compiled) is not None and compiled.files.notes is None:
        lack = f"the layer of each instruction is not known: {compiled.files.lack('notes')}"
        raise PimvizError(
            lack + ". `crossbars` shows where the weights are without it" * bool(compiled.files.mapping), workspace.path
        )
    if (network := workspace.model) is None:
        raise PimvizError(_NAMES_NONE, workspace.path)
    run = layered_run(workspace)
    if run.trace is not None and "layer" not in run.trace.events and len(run.trace.events):
        raise PimvizError(f"the layer of each instruction is not known: {_NAMES_NONE}", workspace.path)
    if run.lack:
        warnings.warn(f"times and energies are not known: {run.lack}", PimvizWarning, stacklevel=3)
    return _sourced(layer_table(layers_of_model(network), run.trace, _crossbars(run, workspace)), workspace, run)


def crossbars(source: Source, chip: Chip | StrPath | None = None, model: Model | StrPath | None = None) -> pd.DataFrame:
    """A row for each crossbar in use: the part of a layer's matrix that it holds, and how often and long it is read.

    `cells_filled` and `time_busy` are its two utilisations, from 0 to 1. A dump's weights are placed by `lower`.
    """
    workspace = as_workspace(source, chip, model)
    run = layered_run(workspace)
    if (frame := _crossbars(run, workspace)) is None:
        known = "PIMCOMP-NN's output/ folder has that, and so has a bufferized dump with weights"
        raise PimvizError(run.lack or f"does not say which weights each crossbar holds; {known}", workspace.path)
    if run.compiled is not None and (run.compiled.files.notes is None or run.lack):
        lack = run.lack or run.compiled.files.lack("notes")
        warnings.warn(f"how busy each crossbar is, is not known: {lack}", PimvizWarning, stacklevel=2)
    return _sourced(frame, workspace, run)


def as_workspace(source: Source, chip: Chip | StrPath | None, model: Model | StrPath | None) -> Workspace:
    expect(source, Workspace | Trace | Program | Dump | str | os.PathLike, "a path, a workspace, a run or a dump")
    onnx, chip = None if isinstance(model, Model) else model, None if chip is None else as_chip(chip)
    if isinstance(source, str | os.PathLike):
        return load(source, chip, onnx)
    if isinstance(source, Workspace):
        return source if chip is None and onnx is None else with_parts(source, chip, onnx)
    if isinstance(source, Dump):
        dumps = stages_of(source)
        network = (
            model if isinstance(model, Model) else model_of_dumps(list(dumps.values()), Path(onnx) if onnx else None)
        )
        return Workspace(source.path, dumps=dumps, chip=chip, model=network)
    if isinstance(source, Trace) and chip is not None:
        raise PimvizError("a trace has its own chip; give its .program to run on another")
    trace = source if isinstance(source, Trace) else simulate(source, chip)
    if onnx is not None and (compiled := compiled_of(trace.program, onnx)) is not None:
        model = model_of_compile(compiled)
    network = model if isinstance(model, Model) else model_of_run(trace)
    path = trace.path or getattr(trace.program, "path", None)
    return Workspace(path, trace=trace, program=trace.program, chip=trace.chip, model=network)


def layered_run(workspace: Workspace) -> _Run:
    """The workspace's own run; or that of its last bufferized dump, if only the dumps know layers or weights."""
    if (compiled := inputs_of(workspace).compiled) is not None:
        compiled.check()
        return _Run(workspace.trace, compiled, None if has_run(workspace) else compiled.files.lack("program"))
    if not workspace.dumps or (has_run(workspace) and workspace.program and has_layers(workspace.program)):
        trace = workspace.trace
        is_live = trace is not None and trace.path is None and not isinstance(trace.program, LoweredProgram)
        return _Run(trace, compiled_of(trace.program) if trace and is_live else None)
    dumps = list(workspace.dumps.values())
    try:
        program = lower(next((dump for dump in reversed(dumps) if core_ids(dump)), dumps[-1]), workspace.chip)
        return _Run(simulate(program, workspace.chip and one_round(workspace.chip)))
    except PimvizError as error:
        return _Run(None, lack=str(error))


def _crossbars(run: _Run, workspace: Workspace) -> pd.DataFrame | None:
    if run.compiled is not None and (run.compiled.files.notes or run.compiled.files.mapping):
        run.compiled.check()
        return tables.of_compile(run.compiled, run.trace, workspace.chip)
    if run.trace is not None and isinstance(run.trace.program, LoweredProgram):
        return tables.of_lowering(run.trace.program, run.trace)
    return None


def _sourced(frame: pd.DataFrame, workspace: Workspace, run: _Run) -> pd.DataFrame:
    """Marked with the files that `explore` opens for it, if they give the same again."""
    if run.trace is not None and "trace" in given_parts(workspace):
        frame.attrs |= sourced(run.trace, pd.DataFrame()).attrs
    elif workspace.path is not None and (workspace.chip is None or is_as_filed(workspace.chip)):
        chip = contents_of(workspace).chip
        frame.attrs |= {"source": str(workspace.path)} | ({"chip": str(chip)} if chip else {})
    return frame
