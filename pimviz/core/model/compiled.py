"""One compile by PIMCOMP-NN: each of its files read on first use, and held against the others."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from pimviz.core.isa import Program, read_chip, read_program
from pimviz.core.isa.fit import MATRIX, compiled_for
from pimviz.core.isa.layers import LayerFacts, Layers
from pimviz.core.isa.program import attach_layers, code_of
from pimviz.core.model import onnx_file, pairing, placement
from pimviz.core.model.files import Files
from pimviz.core.model.groups import NONE
from pimviz.core.model.mapping import crossbars_of, read_mapping
from pimviz.core.model.nodes import INPUT, ONNX_OPS, Node
from pimviz.core.model.notes import Notes, read_notes
from pimviz.support.errors import PimvizError, PimvizWarning

if TYPE_CHECKING:
    from onnx import ModelProto

# The files that each kept member comes from.
_SOURCES = {
    "notes": ("notes",),
    "note_nodes": ("notes",),
    "mapping": ("mapping",),
    "pairs": ("program", "notes"),
    "_onnx_model": ("onnx",),
}


_ATTACHED: WeakValueDictionary[int, Compiled] = WeakValueDictionary()


class Compiled:
    """A member whose file is missing raises a `PimvizError` that says how to get it."""

    def __init__(self, files: Files, program: Program | None = None) -> None:
        self.files = files
        self.set_aside: dict[str, str] = {}
        """Why a file that is there, "notes" or "onnx", is not used."""
        if program is not None:
            self.program = program

    def reopened(self, files: Files, unchanged: Collection[Path]) -> Compiled:
        """For these files, with all that was read from the unchanged ones."""
        kept = {
            part for part, path in files._asdict().items() if path == getattr(self.files, part) and path in unchanged
        }
        fresh, known = Compiled(files), vars(self)
        vars(fresh).update({name: known[name] for name in known if kept.issuperset(_SOURCES.get(name, ["nothing"]))})
        if "program" in kept and "program" in known:
            has_same_layers = "notes" in kept or files.notes == self.files.notes is None
            fresh.program = self.program if has_same_layers else copy.copy(self.program)
            if has_same_layers and "notes" in self.set_aside:
                fresh.set_aside["notes"] = self.set_aside["notes"]
            elif not (has_same_layers and "pairs" in known):
                fresh.attach_to(fresh.program)
            _ATTACHED[id(fresh.program)] = fresh
        return fresh

    def _path(self, part: str) -> Path:
        if (path := getattr(self.files, part)) is None:
            raise PimvizError(self.files.lack(part), self.files.output)
        return path

    @cached_property
    def program(self) -> Program:
        return self.attach_to(read_program(self._path("program")))

    def attach_to(self, program: Program) -> Program:
        """Have the program find its layers here, when they are first asked for."""
        attach_layers(program, self._layers_or_warning if self.files.notes else None)
        _ATTACHED[id(program)] = self
        return program

    @cached_property
    def notes(self) -> Notes:
        return read_notes(self._path("notes"))

    @cached_property
    def mapping(self) -> np.ndarray:
        """`PLACED` records."""
        return read_mapping(self._path("mapping"))

    @cached_property
    def pairs(self) -> pairing.Pairs:
        notes = self.notes
        return pairing.pair(code_of(self.program), notes)

    @cached_property
    def note_nodes(self) -> np.ndarray:
        """Each note's node, or -1."""
        return pairing.nodes_of_notes(self.notes)

    def _layers_or_warning(self) -> Layers | None:
        """Notes that an older compile left behind cost the layers, but not the program."""
        try:
            pairs, nodes = self.pairs, self.notes.nodes
        except PimvizError as error:
            self.set_aside["notes"] = str(error)
            warnings.warn(f"layers are not known: {error}", PimvizWarning, stacklevel=2)
            return None
        is_layer = np.array([node.operation != INPUT for node in nodes])
        position = np.append(np.cumsum(is_layer) - 1, NONE).astype(np.int16 if len(nodes) < 2**15 else np.int32)
        codes = pairing.nodes_of_rows(code_of(self.program), pairs, position[self.note_nodes])
        names = tuple(node.name for node in nodes if node.operation != INPUT)
        return Layers(names, codes, partial(_layer_facts, self.files), pairing.mvmul_elements(self.notes))

    @cached_property
    def _onnx_model(self) -> ModelProto:
        return onnx_file.read_onnx(self._path("onnx"))

    @cached_property
    def onnx(self) -> ModelProto:
        """The ONNX model, if it is that of the network that was compiled."""
        model, path = self._onnx_model, self._path("onnx")
        try:
            if self.files.notes:
                if how := onnx_file.difference(onnx_file.onnx_nodes(model, path, fuse=False), self.notes.nodes):
                    raise ValueError(how)
            elif self.files.mapping:
                placement.from_mapping(self.mapping, onnx_file.onnx_nodes(model, path), *self.crossbars)
        except ValueError as how:
            cause = f"is not the network that was compiled: {how}. Name the right file with model= (--model)"
            raise PimvizError(cause, path) from None
        return model

    @cached_property
    def has_onnx(self) -> bool:
        """Whether there is one to use. A wrong one is an error, but for one that only happened to be in `models/`."""
        try:
            return self.files.onnx is not None and self.onnx is not None
        except PimvizError as error:
            if not self.files.is_onnx_a_guess or error.file != str(self.files.onnx):
                raise
            self.set_aside["onnx"] = str(error)
            return False

    @cached_property
    def nodes(self) -> tuple[Node, ...] | None:
        """From the notes, or else from the ONNX file."""
        if self.files.notes:
            return self.notes.nodes
        return onnx_file.onnx_nodes(self.onnx, self._path("onnx")) if self.has_onnx else None

    def network(self) -> list[LayerFacts]:
        """Each layer's op, providers and operations."""
        nodes, graph = self.nodes or (), self.onnx.graph.node if self.has_onnx else ()
        # The notes call a Mul an Add.
        ops = {node.output[0]: node.op_type for node in graph if node.op_type in ONNX_OPS["OP_ELTWISE"]}
        return [
            LayerFacts(
                node.name,
                ops.get(node.name, node.op),
                tuple(nodes[index].name for index in node.providers if nodes[index].operation != INPUT),
                node.operations,
            )
            for node in nodes
            if node.operation != INPUT
        ]

    @cached_property
    def crossbars(self) -> tuple[tuple[int, int], int]:
        """The size of a crossbar, and how many a core has: as the program says, or else the compiler's chip file."""
        said = compiled_for(self.program) if self.files.program else {}
        keys = ("xbar_size", "xbar_array_count")
        if not all(said.get(key) for key in keys):
            if self.files.chip is None:
                cause = (
                    f"the size of a crossbar is not known: there is no config.json, and {self.files.lack('program')}"
                )
                raise PimvizError(cause, self.files.output)
            chip = read_chip(self.files.chip)
            said = {key: said.get(key) or chip[MATRIX + key] for key in keys}
        return said["xbar_size"], max(1, said["xbar_array_count"])

    @cached_property
    def placement(self) -> placement.Placement:
        files = self.files
        if files.notes or not files.mapping:
            return placement.from_notes(self.notes, self.mapping if files.mapping else None, files.mapping)
        if files.program:
            placement.check_against(code_of(self.program), self.mapping, self.crossbars[1], files.mapping)
        return placement.from_mapping(self.mapping, self.nodes, *self.crossbars)

    def crossbars_by_core(self) -> dict[int, int]:
        """How many crossbars the weights take on each core. The mapping is read if it is there, being the smaller."""
        if self.files.mapping:
            per_core = compiled_for(self.program).get("xbar_array_count") or None
            placement.check_against(code_of(self.program), self.mapping, per_core, self.files.mapping)
            cores, counts = self.mapping["core"], crossbars_of(self.mapping, per_core)
        else:
            self.check()
            cores, counts = self.placement.cores, self.placement.groups["crossbars"]
        return {core: int(counts[cores == core].sum()) for core in np.unique(cores).tolist() if core != NONE}

    def check(self) -> None:
        """Raise the error of a file that cannot be read, or that does not go with the others."""
        if self.files.notes and self.files.program:
            _ = self.pairs
        _ = self.has_onnx
        if self.files.notes or self.files.mapping:
            _ = self.placement


def _layer_facts(files: Files, program: Program) -> list[LayerFacts]:
    """Each layer with its crossbars' counts, and last what belongs to no layer."""
    compiled = attached_to(program) or Compiled(files, program)
    try:
        compiled.check()
        network, placed = compiled.network(), compiled.placement
    except PimvizError as error:
        warnings.warn(f"the layers' ops and crossbars are not saved: {error}", PimvizWarning, stacklevel=2)
        return []
    tiles, names = placed.tiles, [node.name for node in compiled.notes.nodes]
    groups, reads = placed.groups[tiles["group"]], placed.reads
    assert reads is not None  # The notes have them.
    facts = []
    for layer in [*network, LayerFacts("")]:
        own = np.flatnonzero(groups["node"] == names.index(layer.name)) if layer.name else np.empty(0, np.intp)
        facts.append(
            layer._replace(
                copies=int(groups["copy"][own].max(initial=-1)) + 1,
                crossbars=len(own),
                cells=int((groups["rows"][own].astype(np.int64) * tiles["columns"][own]).sum()),
                reads=int(reads[tiles["group"][own]].sum()),
            )
        )
    return facts


def attached_to(program: Program) -> Compiled | None:
    """The compile that gave the program its layers, while a workspace still holds it and all that it has read."""
    compiled = _ATTACHED.get(id(program))
    return compiled if compiled is not None and vars(compiled).get("program") is program else None
