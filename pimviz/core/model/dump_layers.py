"""The layers that dumps name, in their locations or as `onnx_node_name`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pimviz.core.dialects import Kind, table
from pimviz.core.ir import Dump, Op, Value, all_ops
from pimviz.core.model.model import Layer, Model, layers_of_nodes
from pimviz.core.model.onnx_file import onnx_nodes, read_onnx
from pimviz.support.errors import PimvizError, quote


def model_of_dumps(dumps: Sequence[Dump], onnx: Path | None) -> Model | None:
    """The layers of all the dumps, which are in pipeline order, as the first to name each has it.

    The ONNX file adds what each is and how much it computes. With no layer in the dumps, its nodes are the layers.
    """
    layers: dict[str, Layer] = {}
    for dump in dumps:
        layers |= {layer.name: layer for layer in _layers_of(dump) if layer.name not in layers}
    if onnx is None:
        return Model(tuple(layers.values())) if layers else None
    model = read_onnx(onnx)
    nodes = {layer.name: layer for layer in layers_of_nodes(onnx_nodes(model, onnx, fuse=False))}
    if not layers:
        return Model(tuple(nodes.values()), onnx)
    nodes |= {node.name: nodes[node.output[0]] for node in model.graph.node if nodes.keys() & node.output[:1]}
    if not nodes.keys() & layers.keys():
        cause = f"is not the network of these dumps: it has none of their layers, such as {quote(next(iter(layers)))}"
        raise PimvizError(cause, onnx)
    known = {name: nodes[name]._replace(name=name, providers=layers[name].providers) for name in nodes.keys() & layers}
    return Model(tuple((layers | known).values()), onnx)


def _layers_of(dump: Dump) -> list[Layer]:
    """A layer's `op` is the ONNX op that it still is, or else its only op. Its providers made what it reads."""
    ops: dict[str, set[str]] = {}
    providers: dict[str, dict[str, None]] = {}
    makers: dict[Value, str] = {}
    roots: dict[Value, Value] = {}
    rows = table()
    if all(op.layer is None for op in all_ops(dump)):
        return []
    for op in all_ops(dump):
        row = rows.get(op.name)
        if row is not None and row.kind is Kind.VIEW and op.operands:
            roots.update(dict.fromkeys(op.results, roots.get(op.operands[0], op.operands[0])))
        if op.layer is None:
            continue
        ops.setdefault(op.layer, set()).add(op.name)
        used = [roots.get(value, value) for value in op.operands]
        read = providers.setdefault(op.layer, {})
        read.update(dict.fromkeys(makers[value] for value in used if makers.get(value, op.layer) != op.layer))
        if op.operands:  # A constant or an empty buffer is nobody's result, until an op takes it.
            makers.update(dict.fromkeys([*(value for value in used if _is_new(value, makers)), *op.results], op.layer))
    order = {name: index for index, name in enumerate(ops)}
    return [
        Layer(name, _main_op(ops[name]), tuple(other for other in providers[name] if order[other] < order[name]))
        for name in ops
    ]


def _is_new(value: Value, makers: dict[Value, str]) -> bool:
    """Whether it is a buffer that was allocated, and that no op has taken yet: the first to do so fills it."""
    return value not in makers and isinstance(value.op, Op) and value.op.name.endswith((".alloc", ".alloca"))


def _main_op(names: set[str]) -> str | None:
    onnx = {name.removeprefix("onnx.") for name in names if name.startswith("onnx.")} - {"Constant", "NoValue"}
    return "+".join(sorted(onnx)) or (next(iter(names)) if len(names) == 1 else None)
