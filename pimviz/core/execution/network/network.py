"""A compiled network, ready to run on any input."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from pimviz.core.execution.kernels.machine import run_steps
from pimviz.core.execution.network.departures import Departure, departures
from pimviz.core.execution.network.graph import Graph, to_chip_layout
from pimviz.core.execution.network.instructions import Finding
from pimviz.core.execution.network.steps import BIAS, INPUT, SHOWN, STORED, Region, Steps
from pimviz.core.isa.opcodes import Op
from pimviz.core.model import Compiled
from pimviz.support.errors import PimvizError
from pimviz.support.progress import progress
from pimviz.support.units import plural

MAX_LISTED = 100
"""The most disagreements between program and notes that are listed one by one. All are counted."""

_STEPS_A_REPORT = 1 << 17


class Network:
    """`layers` gives, for each node whose values the program shows, where they end up: as stored, if they are."""

    def __init__(self, compiled: Compiled) -> None:
        for part in ("program", "notes", "onnx"):  # Before the long wait for the others to be read.
            if getattr(compiled.files, part) is None:
                raise PimvizError(f"cannot be run: {compiled.files.lack(part)}", compiled.files.output)
        compiled.check()
        self.files, self.notes = compiled.files, compiled.notes
        self.graph, self.steps = Graph(compiled), Steps(compiled)
        shown = {region.node: region for region in self.steps.regions if region.kind in (SHOWN, STORED)}
        self.layers: dict[int, Region] = dict(sorted(shown.items()))
        if not self.layers:
            raise PimvizError("shows no layer's values: it has neither a VER nor an ST", self.notes.path)

    @cached_property
    def departures(self) -> list[Departure]:
        listed = self.steps.instructions
        activations = listed.notes[listed.entries_of(Op.VRELU, Op.VTANH, Op.VSIGM)]
        # In the batch pipeline an activation's node is noise, and none is left out.
        is_batch = self.notes.pipeline == "batch"
        return departures(
            self.graph, self.layers if is_batch else set(self.notes.records["node"][activations].tolist())
        )

    @cached_property
    def findings(self) -> list[Finding]:
        listed = self.steps.instructions
        entries = listed.disagreeing[:MAX_LISTED].tolist()
        differing = [listed.finding(entry, "notes-differ", listed.disagreement(entry) or "") for entry in entries]
        return [*self.steps.findings[:MAX_LISTED], *differing]

    def finding_sentences(self) -> list[str]:
        """One for each rule that is broken, with its first instruction."""
        counts = {"notes-differ": len(self.steps.instructions.disagreeing)}
        sentences: dict[str, str] = {}
        for found in self.findings:
            if found.rule not in sentences:
                count = counts.get(found.rule) or sum(each.rule == found.rule for each in self.steps.findings)
                more = f" The same goes for {plural(count - 1, 'more instruction')}." if count > 1 else ""
                lead = (
                    "Program and notes disagree, and the program is what runs: the " if found.rule in counts else "The "
                )
                sentences[found.rule] = f"{lead}{found.message}.{more}"
        return list(sentences.values())

    def _weights(self) -> np.ndarray:
        bands = self.steps.bands
        weights, start = np.empty((bands["rows"].astype(np.int64) * bands["columns"]).sum(), np.float32), 0
        for node in np.unique(bands["node"]).tolist():
            matrix = self.graph.matrix(node)
            for _, row, rows, column, columns in bands[bands["node"] == node].tolist():
                band = weights[start : (start := start + rows * columns)]
                band.reshape(rows, columns)[:] = matrix[row : row + rows, column : column + columns]
        return weights

    @np.errstate(all="ignore")
    def run(self, tensors: Mapping[int, np.ndarray]) -> np.ndarray:
        """The array after a run that loads these nodes' values. Memory starts as 0, and what is never shown is NaN."""
        steps = self.steps
        memory = np.zeros(steps.size)
        memory[: len(steps.constants)] = steps.constants
        for region in steps.regions:
            if region.kind == BIAS and len(bias := self.graph.bias(region.node)) != region.size:
                raise PimvizError(f"a bias has {len(bias):,} elements, for {region.size:,} channels", self.graph.path)
            loaded = (
                bias if region.kind == BIAS else to_chip_layout(tensors[region.node]) if region.kind == INPUT else None
            )
            region.of(memory)[:] = np.nan if loaded is None else loaded
        weights, scratch = self._weights(), (np.empty(steps.longest), np.empty(steps.longest, np.int64))
        with progress("Computing values", len(steps.order), "instructions") as report:
            for start in range(0, len(steps.order), _STEPS_A_REPORT):
                run_steps(steps.table.take(steps.order[start : start + _STEPS_A_REPORT], 0), memory, weights, *scratch)
                report(start)
        return memory
