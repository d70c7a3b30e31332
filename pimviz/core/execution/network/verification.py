"""One run of a compiled network, with each layer held against onnxruntime."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.execution.data import Inputs
from pimviz.core.execution.mismatch import ATOL, RTOL
from pimviz.core.execution.network.departures import DROPPED, Departure, between
from pimviz.core.execution.network.graph import from_chip_layout
from pimviz.core.execution.network.network import Network
from pimviz.core.execution.network.steps import INPUT, STORED
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import plural

_NAMED = 3
_ROUNDING = 1e-5


class LayerValues(NamedTuple):
    """A layer's values in the ONNX layout: onnxruntime's, the program's, and where they differ."""

    node: int
    layer: str
    expected: np.ndarray
    actual: np.ndarray
    wrong: np.ndarray


def is_wrong(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return ~np.isclose(actual, expected, RTOL, ATOL)


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}." if clause else ""


def _clauses(departures: list[Departure]) -> str:
    named = [each.clause.removeprefix("the compiler ") for each in departures[:_NAMED]]
    more = [f"departs from {plural(len(departures) - _NAMED, 'more op')}"] * (len(departures) > _NAMED)
    return "the compiler " + ", and ".join(named + more)


class Verification:
    """With `skip_dropped`, the reference too does without the ops that the compiler drops."""

    def __init__(
        self, network: Network, arrays: list[np.ndarray], inputs: Inputs, seed: int, skip_dropped: bool
    ) -> None:
        self.arrays = arrays
        self.network, self.inputs, self.seed, self.skip_dropped = network, inputs, seed, skip_dropped
        graph, nodes = network.graph, network.notes.nodes
        self.dropped = [each for each in network.departures if each.op in DROPPED and not each.is_harmless]
        skipped = self.dropped if skip_dropped else []
        self._departures = [each for each in network.departures if not each.is_harmless and each not in skipped]
        self._loaded = {region.node for region in network.steps.regions if region.kind == INPUT}
        self.reference = graph.reference(arrays, {*network.layers, *self._loaded}, {each.tensor for each in skipped})
        self.memory = network.run(self.reference)
        self.layers: dict[str, LayerValues] = {}
        for node, region in network.layers.items():
            name, expected = nodes[node].name, self.reference[node]
            if not np.isfinite(expected).all():
                cause = f"onnxruntime gives NaN or infinity in {quote(name)}, with which wrong values cannot be told"
                raise PimvizError(cause, graph.path)
            actual = from_chip_layout(region.of(self.memory), expected.shape)
            self.layers[name] = LayerValues(node, name, expected, actual, is_wrong(actual, expected))
        self.wrong = [values for values in self.layers.values() if values.wrong.any()]

    def layer(self, name: str) -> LayerValues:
        if name not in self.layers:
            raise PimvizError(f"the program shows no values of a layer {quote(name)}", self.network.files.output)
        return self.layers[name]

    @property
    def frame(self) -> pd.DataFrame:
        """See `verify`."""
        rows = [
            (name, each.wrong.size, int(each.wrong.sum()), np.abs(each.actual - each.expected).max(), self.cause(name))
            for name, each in self.layers.items()
        ]
        frame = pd.DataFrame(rows, columns=["layer", "elements", "wrong", "max_error", "cause"])
        frame.attrs.update(source=str(self.network.files.output), headline=self.headline, remarks=self.remarks)
        return frame

    def _cone(self, tensor: str) -> set[str]:
        """The tensors from the values that this one is computed from, up to itself."""
        graph, is_batch = self.network.graph, self.network.notes.pipeline == "batch"
        return between(
            graph, tensor, {graph.tensors[node] for node in (self._loaded if is_batch else self.network.layers)}
        )

    @cached_property
    def _without_dropped(self) -> Verification | None:
        if self.skip_dropped or not self.dropped:
            return None
        return Verification(self.network, self.arrays, self.inputs, self.seed, skip_dropped=True)

    def departures_of(self, layer: str) -> list[Departure]:
        cone = self._cone(self.network.graph.tensors[self.layers[layer].node])
        return [each for each in self._departures if each.tensor in cone]

    def cause(self, layer: str) -> str:
        """Why a layer is wrong, as far as that is known without its instructions."""
        values, graph = self.layers[layer], self.network.graph
        if not values.wrong.any():
            return ""
        cone = self._cone(graph.tensors[values.node])
        read = {name for tensor in cone if tensor in graph.makers for name in graph.makers[tensor].input}
        providers = [each.layer for each in self.wrong if each is not values and graph.tensors[each.node] in read]
        clauses = []
        if own := self.departures_of(layer):
            clauses.append(_clauses(own))
        if providers and self.network.notes.pipeline == "element":
            clauses.append(f"it reads the wrong values of {' and '.join(providers)}")
        if unshown := int(np.isnan(values.actual).sum()):
            clauses.append(f"the program never gives {plural(unshown, 'element')}")
        if not clauses and np.abs(values.actual - values.expected).max() < _ROUNDING * np.abs(values.expected).max():
            return "the differences are as small as onnxruntime's own rounding, beside the layer's largest value"
        if clauses and (plain := self._without_dropped) is not None:
            if count := int(plain.layers[layer].wrong.sum()):
                clauses.append(f"even against the network without its dropped ops, {count:,} are wrong")
            elif own:
                clauses.append("it agrees with the network without its dropped ops")
        return "; ".join(clauses)

    @property
    def is_fine(self) -> bool:
        return not self.wrong and not self.network.findings

    @cached_property
    def unseen(self) -> list[Departure]:
        """The departures that no layer's values can show, such as a Softmax at the end."""
        cones = set().union(*(self._cone(self.network.graph.tensors[node]) for node in self.network.layers))
        return [each for each in self._departures if each.tensor not in cones]

    def headline_of(self, layer: str) -> str:
        wrong = self.layers[layer].wrong
        share = f"{int(wrong.sum()):,} of {plural(wrong.size, 'element')}"
        if self.wrong and self.wrong[0].layer == layer:
            return f"Values first go wrong in {layer}, where the program gets {share} wrong"
        return f"The program gets {share} of {layer} wrong" if wrong.any() else f"The program gets all of {layer} right"

    @property
    def headline(self) -> str:
        layers, network = plural(len(self.layers), "layer"), "the network without its dropped ops"
        against = network if self.skip_dropped and self.dropped else "onnxruntime"
        if self.wrong:
            return self.headline_of(self.wrong[0].layer)
        agree = f"All {layers} agree with {against}" if len(self.layers) > 1 else f"The one layer agrees with {against}"
        if self.network.findings:
            return f"{agree}, but the program has {'a fault' if len(self.network.findings) == 1 else 'faults'}"
        return f"{agree}, but {_clauses(self.unseen)}" if self.unseen else agree

    @property
    def warnings(self) -> list[str]:
        """What a table of layers does not show."""
        said = self.network.finding_sentences()
        if self.unseen:
            said.append(sentence(f"{_clauses(self.unseen)}, which no layer's values show"))
        return said

    @property
    def assumptions(self) -> tuple[str, ...]:
        said = [f"The inputs are random, from seed {self.seed}."] * (self.inputs is None)
        if self.network.notes.pipeline == "batch":
            said.append("The batch pipeline runs only Conv and Gemm layers, each checked from onnxruntime's values.")
        if self.skip_dropped and self.dropped:
            said.append(sentence(f"{_clauses(self.dropped)}, and so does this reference"))
        if harmless := [each for each in self.network.departures if each.is_harmless]:
            said.append(sentence(f"{_clauses(harmless)}, which changes no value at inference"))
        return tuple(said)

    @property
    def remarks(self) -> tuple[str, ...]:
        return *self.warnings, *self.assumptions


def outputs_of(network: Network, inputs: Inputs, seed: int) -> tuple[list[np.ndarray], list[str]]:
    """What the program stores, in the shapes of the network's outputs, and what to warn of."""
    graph, nodes, folder = network.graph, network.notes.nodes, network.files.output
    if network.notes.pipeline == "batch":
        cause = "a program of the batch pipeline runs each layer on an input of its own, and so gives no output"
        raise PimvizError(f"{cause} of the network; use verify, or compile with -p=element", folder)
    if network.steps.fault is not None:
        raise network.steps.fault
    if not (stored := [region for region in network.layers.values() if region.kind == STORED]):
        raise PimvizError("the program stores no output; verify compares the layers that it computes", folder)
    memory, outputs = network.run({0: graph.input_arrays(inputs, seed)[0]}), []
    for region in stored:
        values = from_chip_layout(region.of(memory), nodes[region.node].shape)
        # Ops such as Flatten may follow, for which there is no instruction.
        is_last = len(stored) == 1 and values.size == np.prod(nodes[-1].shape)
        outputs.append(values.astype(np.float32).reshape(nodes[-1].shape if is_last else values.shape))
    said = network.finding_sentences()
    if departures := [each for each in network.departures if not each.is_harmless]:
        said.append(sentence(f"the output is not the network's: {_clauses(departures)}"))
    return outputs, said
