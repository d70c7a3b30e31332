"""Where PIMCOMP-NN is known not to compile an ONNX op as it is defined: the causes that need no instruction."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from pimviz.core.execution.network.graph import Graph, attributes_of
from pimviz.core.model.nodes import ACTIVATIONS, GEMM, ONNX_OPS

if TYPE_CHECKING:
    from onnx import NodeProto

DROPPED = ("BatchNormalization", "Softmax", "LRN", "Clip", "Dropout")
"""No instruction is emitted for these. Each keeps its input's shape, so a reference can do without it."""
_ALSO_DROPPED = ("MatMul", "Transpose", "Pad")
_KNOWN = {"Constant", *(op for ops in ONNX_OPS.values() for op in ops)}


class Departure(NamedTuple):
    """The op that makes `tensor` is not computed as defined. `clause` says how, starting "the compiler …"."""

    tensor: str
    op: str
    clause: str

    @property
    def is_harmless(self) -> bool:
        """At inference, a Dropout passes its input on."""
        return self.op == "Dropout"


def departures(graph: Graph, activated: Collection[int]) -> list[Departure]:
    """In the model's order. `activated` are the nodes that have an instruction for an activation."""
    found, index_of = list[Departure](), {node.name: index for index, node in enumerate(graph.notes.nodes)}
    for node in graph.model.graph.node:
        name = node.output[0] if node.output else ""
        if node.op_type not in _KNOWN and name not in graph.listed:
            clause = f"the compiler does not know {node.op_type} {name}, and leaves out all from there on"
            return [*found, Departure(name, node.op_type, clause)]
        clauses = list(_of_node(graph, node, name))
        if name in index_of and graph.notes.nodes[index_of[name]].matrix:
            clauses += _of_weights(graph, node, index_of[name], index_of[name] in activated)
        found += [Departure(name, node.op_type, f"the compiler {clause}") for clause in clauses]
    return found


def _of_node(graph: Graph, node: NodeProto, name: str) -> Iterator[str]:
    op, is_listed = node.op_type, name in graph.listed
    attributes = attributes_of(node) if op in ("Conv", "Gemm", *ONNX_OPS["OP_POOL"], "Concat") else {}
    if op == "BatchNormalization" or (is_listed and op in (*DROPPED, *_ALSO_DROPPED)):
        yield f"drops {op} {name}"
    elif op in ONNX_OPS["OP_ELTWISE"] and is_listed:
        if any(operand in graph.constants for operand in node.input):
            yield f"drops the constant operand of {op} {name}"
        elif op in ("Mul", "Sub"):
            yield f"adds the operands of Mul {name}" if op == "Mul" else f"subtracts both operands of Sub {name} from 0"
    ignored = {
        "dilations": any(step != 1 for step in attributes.get("dilations", ())),
        "auto_pad": attributes.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID"),
        "count_include_pad": attributes.get("count_include_pad") and any(attributes.get("pads", ())),
        "axis": op == "Concat" and is_listed and attributes.get("axis") not in (1, -3),
        "alpha": attributes.get("alpha", 1) != 1,
        "beta": attributes.get("beta", 1) != 1,
        "transA": attributes.get("transA"),
    }
    yield from (f"ignores `{key}` of {op} {name}" for key, matters in ignored.items() if matters)


def _of_weights(graph: Graph, node: NodeProto, index: int, is_activated: bool) -> Iterator[str]:
    notes, layer = graph.notes, graph.notes.nodes[index]
    fused, name = [], graph.tensors[index]
    while name != layer.name:
        fused.append(graph.makers[name])
        name = fused[-1].input[0]
    for each in fused:
        if each.op_type in ACTIVATIONS and not (is_activated and each.op_type == layer.activation):
            yield f"drops {each.op_type} {each.output[0]}"
        elif each.op_type in ("Tanh", "Sigmoid") and notes.pipeline == "batch":
            yield f"gives {each.op_type} {each.output[0]} no addresses in the batch pipeline"
    if layer.operation == GEMM and notes.pipeline == "element" and (not notes.reshape or notes.reshape.node != index):
        provider = layer
        while len(provider.shape) == 2 and provider.providers and (provider is layer or not provider.matrix):
            provider = notes.nodes[provider.providers[0]]
        if math.prod(provider.shape[2:]) > 1 and provider.shape[1] > 1:
            yield f"does not reorder the rows of Gemm {layer.name} for the layout of {provider.name} in memory"


def between(graph: Graph, tensor: str, starts: Collection[str]) -> set[str]:
    """The tensor, and those that it comes from back to, but without, any of `starts`."""
    found, waiting = set(), [tensor]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [
                each for each in (graph.makers[name].input if name in graph.makers else ()) if each not in starts
            ]
    return found
