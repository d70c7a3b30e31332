"""What a folder or a file holds, each part read or computed on first use."""

from __future__ import annotations

import html
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.contents import Contents
from pimviz.analysis.generators import Generator
from pimviz.analysis.scheduling import TaskGraph
from pimviz.core.ir import Dump
from pimviz.core.ir.stages import read_stages
from pimviz.core.isa import Chip, Program, read_chip, read_program
from pimviz.core.isa.chip import is_as_filed
from pimviz.core.isa.fit import crossbar_mismatch
from pimviz.core.model import Model
from pimviz.core.model.dump_layers import model_of_dumps
from pimviz.core.model.model import model_of_compile, model_of_run
from pimviz.core.sim.compiler_folder import chip_as_run
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural
from pimviz.workspace.inputs import Inputs, contents_at, missing_files

_LISTED_STAGES = 6
_SINGLE_FILES = ("program", "chip", "trace", "graph", "generator", "sweep")


class Workspace:
    """A compiler's output: `dumps`, `program`, `chip`, `trace` and `model`. A part that is absent is `None`.

    A workspace of another kind of file has it as `graph`, `generator` or `sweep`.
    """

    def __init__(self, path: Path | None = None, contents: Contents | None = None, **parts: Any) -> None:
        self.path = path
        given = {name: part for name, part in parts.items() if part is not None}
        self._inputs = Inputs(path, contents or Contents(), given)
        vars(self).update(given)  # A part that is given takes the place of the property that would read it.
        if "chip" in given and "trace" not in given:
            self.chip = self._as_run(given["chip"])

    @cached_property
    def name(self) -> str:
        if self.path is None:
            return ""
        path = self.path.resolve()
        is_part = path.name in ("dialects", "pim") or (path.name == "output" and self._inputs.compiled)
        return path.parent.name if path.is_dir() and is_part else path.name

    @cached_property
    def dumps(self) -> dict[str, Dump]:
        """Stage name → dump, in pipeline order. Each section of a pass log is a stage."""
        return read_stages(self._inputs.contents.dumps, self._inputs.read_dump)

    @cached_property
    def program(self) -> Program | None:
        contents, compiled = self._inputs.contents, self._inputs.compiled
        if contents.program is not None:
            return read_program(contents.program) if compiled is None else compiled.program
        return self.trace.program if contents.trace and self.trace else None

    @cached_property
    def chip(self) -> Chip | None:
        """The chip that was given, or that lies with the program. For PIMCOMP-NN's folder it is in latency mode."""
        contents = self._inputs.contents
        if contents.chip is not None:
            return self._as_run(read_chip(contents.chip))
        return self.trace.chip if contents.trace and self.trace else None

    @cached_property
    def trace(self) -> Trace | None:
        """The saved trace, or else the program's run on `chip`; on a default chip, if there is none."""
        if self._inputs.contents.trace is not None:
            return pimviz.read_trace(self._inputs.contents.trace)
        return None if self.program is None else pimviz.simulate(self.program, self.chip)

    @cached_property
    def model(self) -> Model | None:
        """The network's layers, where the compiler's notes, an ONNX file, a dump or a saved trace names them."""
        inputs = self._inputs
        if inputs.compiled is not None:
            return model_of_compile(inputs.compiled)
        if self.dumps or inputs.contents.onnx:
            return model_of_dumps(list(self.dumps.values()), inputs.contents.onnx)
        return model_of_run(self.trace if inputs.contents.trace or "trace" in inputs.given else self.program)

    @cached_property
    def graph(self) -> TaskGraph | None:
        return None if (path := self._inputs.contents.graph) is None else pimviz.read_graph(path)

    @cached_property
    def generator(self) -> Generator | None:
        return None if (path := self._inputs.contents.generator) is None else pimviz.read_generator(path)

    @cached_property
    def sweep(self) -> pd.DataFrame | None:
        return None if (path := self._inputs.contents.sweep) is None else pimviz.read_sweep(path)

    def _as_run(self, chip: Chip) -> Chip:
        self._inputs.watch_network(chip)
        compiled = self._inputs.compiled
        if compiled is None or not self._inputs.is_compiler_folder:
            return chip
        return chip_as_run(compiled, chip)

    def _summary(self) -> list[tuple[str, str]]:
        contents, rows = self._inputs.contents, []
        if "dumps" in vars(self) or contents.dumps:
            names = list(self.dumps) if "dumps" in vars(self) else [path.stem for path in contents.dumps]
            more = f", … ({plural(len(names), 'stage')})" if len(names) > _LISTED_STAGES else ""
            rows += [("dumps", ", ".join(names[:_LISTED_STAGES]) + more)] if names else []
        files = {part: getattr(contents, part) for part in _SINGLE_FILES}
        for part, path in (files | {"model": contents.onnx or (contents.compile and contents.compile.notes)}).items():
            if (known := vars(self).get(part)) is not None:
                rows.append((part, plural(len(known), "point") if part == "sweep" else repr(known).splitlines()[0]))
            elif path is not None:
                rows.append((part, path.name))
        return rows + [("missing", said) for said in missing_files(self._inputs)]

    def __repr__(self) -> str:
        return "\n".join([f"Workspace {self.name}", *(f"  {part}: {text}" for part, text in self._summary())])

    def _repr_html_(self) -> str:
        cell = '<td style="text-align: left">{}</td>'.format
        rows = "".join(f"<tr>{cell(part)}{cell(html.escape(text))}</tr>" for part, text in self._summary())
        return f"<b>Workspace</b> {html.escape(self.name)}<table>{rows}</table>"


def load(path: StrPath, chip: Chip | StrPath | None = None, model: StrPath | None = None) -> Workspace:
    """Open a workspace folder, a checkout of PIMCOMP-NN or its `output/`, or any one file that pimviz reads.

    A single file is read at once, and the parts of a folder on first use. `chip` is the chip to simulate on, and
    `model` the network's ONNX file; by default each is the folder's own, if it has just one.
    """
    workspace = _opened(Path(path), chip, model)
    if Path(path).is_file():
        read_all(workspace)
    return workspace


def _opened(path: Path, chip: Chip | StrPath | None, model: StrPath | None) -> Workspace:
    chip = chip if chip is None or isinstance(chip, Chip) else read_chip(chip)
    workspace = Workspace(path, contents_at(path, chip, model), chip=chip)
    inputs_of(workspace).mark_loaded(model)
    return workspace


def reopened(workspace: Workspace) -> Workspace:
    """What its path holds now. Each dump, the program, the trace and the model stay if their files did."""
    old, known = inputs_of(workspace), vars(workspace)
    if workspace.path is None:
        return workspace
    chip, unchanged = old.given.get("chip"), old.unchanged()
    if chip is not None and chip.path and is_as_filed(chip) and not old.is_chip_unchanged():
        chip = chip.path
    fresh = _opened(workspace.path, chip, old.named_onnx)
    new = inputs_of(fresh)
    same = new.adopt(old, unchanged)
    if new.compiled is not None:  # It has kept the program itself, unless that has other layers now.
        same -= {"program"} if vars(new.compiled).get("program") is not known.get("program") else set()
    if new.contents.trace is None and not ({"program", "chip"} <= same and "trace" not in old.given):
        same.discard("trace")
    if new.contents.trace is not None and "trace" not in same:
        same -= {"program", "chip", "model"}
    vars(fresh).update({part: known[part] for part in same & known.keys()})
    if (kept := vars(fresh).get("chip")) is not None:
        new.watch_network(kept)
    if workspace.path.is_file():
        read_all(fresh)
    return fresh


def with_parts(workspace: Workspace, chip: Chip | None = None, model: StrPath | None = None) -> Workspace:
    """The workspace with another chip or ONNX file. What it has read of its other files is shared."""
    old = inputs_of(workspace)
    contents = old.contents if chip is None else old.contents.with_chip(chip.path)
    given = old.given if chip is None else {name: part for name, part in old.given.items() if name != "trace"}
    other = Workspace(
        workspace.path,
        contents.with_onnx(Path(model)) if model else contents,
        **given | {"chip": chip or given.get("chip")},
    )
    inputs_of(other).named_onnx = Path(model) if model else old.named_onnx
    kept = inputs_of(other).adopt(old, list(old.stamps)) & {"dumps", "program"} & vars(workspace).keys()
    vars(other).update({part: vars(workspace)[part] for part in kept})
    return other


def inputs_of(workspace: Workspace) -> Inputs:
    return workspace._inputs


def contents_of(workspace: Workspace) -> Contents:
    """Where each part is."""
    return inputs_of(workspace).contents


def given_parts(workspace: Workspace) -> dict[str, Any]:
    """The parts that were handed over as objects, by name."""
    return inputs_of(workspace).given


def has_program(workspace: Workspace) -> bool:
    """Without reading the program, which may be large or faulty."""
    return contents_of(workspace).program is not None or workspace.program is not None


def has_run(workspace: Workspace) -> bool:
    """Without simulating."""
    return contents_of(workspace).trace is not None or "trace" in given_parts(workspace) or has_program(workspace)


def read_all(workspace: Workspace) -> None:
    """Raise the error of any file that cannot be read. The compiler's notes and the ONNX file wait until asked for."""
    for part in ("dumps", "program", "chip", "graph", "generator", "sweep"):
        getattr(workspace, part)


def changed_on_disk(workspace: Workspace) -> bool:
    """Whether an input file has changed, appeared or vanished."""
    try:
        return inputs_of(workspace).has_changed()
    except (PimvizError, OSError):
        return True


def remarks(workspace: Workspace) -> list[str]:
    """Sentences on what was assumed, and on which missing file or compiler flag would give more.

    It reads no large file: what the program's reader assumed is there once that has been read.
    """
    said: list[str] = []
    try:
        chip = workspace.chip or getattr(vars(workspace).get("trace"), "chip", None)
    except PimvizError:  # Whatever needs the chip shows that error.
        chip = None
    said += chip.assumptions if chip else ()
    if (program := vars(workspace).get("program")) is not None:
        said += [*program.assumptions, *filter(None, [chip and crossbar_mismatch(program, chip)])]
    return said + missing_files(inputs_of(workspace))
