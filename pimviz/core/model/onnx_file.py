"""Reading an ONNX file, and holding it against the compiler's list of nodes."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pimviz.core.model.nodes import ACTIVATIONS, CONV, GEMM, INPUT, ONNX_OPS, Node
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import read_bytes

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

MAX_ONNX_BYTES = (1 << 31) - 1
"""The most that the format can hold."""

_OPERATION_OF = {op: operation for operation, ops in ONNX_OPS.items() for op in ops}
_SHAPED = (INPUT, CONV, GEMM, "OP_POOL", "OP_ELTWISE")
_MOST_SHAPE_ELEMENTS = 64


def read_onnx(path: Path) -> ModelProto:
    """The model. Weights that lie in other files are not loaded."""
    import onnx  # On first use: it is slow to import.
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(read_bytes(path, MAX_ONNX_BYTES))
    except DecodeError as error:
        raise PimvizError("is not an ONNX model, or is cut off", path) from error
    if not model.graph.node or not model.graph.input:
        raise PimvizError("is not an ONNX model: it holds no graph with an input", path)
    return model


def onnx_nodes(model: ModelProto, path: Path, fuse: bool = True) -> tuple[Node, ...]:
    """The model's inputs and nodes, in its own order.

    With `fuse`, a BatchNormalization or an activation becomes a part of the Conv or Gemm before it, as in the compiler.
    """
    graph, shapes = model.graph, _shapes(model, path)
    weights = {tensor.name for tensor in graph.initializer}
    nodes = [Node(one.name, INPUT, (), shapes.get(one.name, ()), {}) for one in graph.input if one.name not in weights]
    index_of = {node.name: index for index, node in enumerate(nodes)}
    users = Counter(name for node in graph.node for name in node.input)
    for node in graph.node:
        if node.op_type == "Constant" or not node.output:
            continue
        providers, name = tuple(index_of[name] for name in node.input if name in index_of), node.output[0]
        follows_weights = len(providers) == 1 and nodes[providers[0]].matrix and users[node.input[0]] == 1
        if fuse and follows_weights and node.op_type in (*ACTIVATIONS, "BatchNormalization"):
            fused: dict[str, Any] = {"activation": node.op_type} if node.op_type in ACTIVATIONS else {"with_bn": True}
            nodes[providers[0]], index_of[name] = nodes[providers[0]]._replace(**fused), providers[0]
        else:
            index_of[name] = len(nodes)
            operation = _OPERATION_OF.get(node.op_type, node.op_type)
            nodes.append(Node(name, operation, providers, shapes.get(name, ()), _param(node, shapes, path)))
    return tuple(nodes)


def _shapes(model: ModelProto, path: Path) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor, for a batch of one. An extent that is not known is 0."""
    import onnx

    graph = model.graph
    # Shape inference copies its model twice, so it is given one without the weights.
    small = [tensor for tensor in graph.initializer if math.prod(tensor.dims) <= _MOST_SHAPE_ELEMENTS]
    weights = {
        one.name: onnx.helper.make_tensor_value_info(one.name, one.data_type, one.dims) for one in graph.initializer
    }
    inputs = [one for one in graph.input if one.name not in weights]
    light = onnx.helper.make_model(
        onnx.helper.make_graph(graph.node, "", [*inputs, *weights.values()], [], small),
        opset_imports=model.opset_import,
    )
    for batch in light.graph.input[0].type.tensor_type.shape.dim[:1] if inputs else ():
        batch.dim_value = 1
    try:
        light = onnx.shape_inference.infer_shapes(light, data_prop=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
        raise PimvizError(f"is not a valid ONNX model: {quote(error)}", path) from error
    known = [*light.graph.input, *light.graph.value_info]
    return {one.name: tuple(dim.dim_value for dim in one.type.tensor_type.shape.dim) for one in known}


def _param(node: NodeProto, shapes: dict[str, tuple[int, ...]], path: Path) -> dict[str, Any]:
    """Those of the compiler's parameters that say what the node is, and how large its matrix."""
    if node.op_type not in ("Conv", "Gemm"):
        is_global = node.op_type.startswith("Global")
        return {"global": is_global, "pool_method": "Average" in node.op_type, "eletype": 4 * (node.op_type == "Sub")}
    whole = {attribute.name: attribute.i for attribute in node.attribute}
    shape = shapes.get(node.input[1], ()) if len(node.input) > 1 else ()
    if len(shape) not in ((2,) if node.op_type == "Gemm" else (3, 4)) or not all(shape):
        raise PimvizError(
            f"the shape of the weights of {quote(node.output[0])} is not one that the compiler takes", path
        )
    if node.op_type == "Gemm":
        return dict(zip(("num_input", "num_output"), shape[::-1] if whole.get("transB") else shape, strict=True))
    group = max(1, whole.get("group", 1))
    sizes = (shape[0], shape[1] * group, *shape[2:], 1)
    return dict(zip(("output_channel", "input_channel", "kernel_h", "kernel_w"), sizes, strict=False), group=group)


def difference(own: tuple[Node, ...], compiled: tuple[Node, ...]) -> str | None:
    """What shows that the unfused nodes of an ONNX file are not those of the network that was compiled."""
    by_name = {node.name: node for node in own}
    for node in compiled:
        if (twin := by_name.get(node.name)) is None:
            return f"it has no tensor {quote(node.name)}"
        if node.operation not in _SHAPED:
            continue
        if twin.operation != node.operation:
            return f"its {quote(node.name)} is a {twin.op}, not a {node.op}"
        if (twin.matrix, twin.conv_groups) != (node.matrix, node.conv_groups):
            return f"its {quote(node.name)} has weights of {_matrix(twin)}, not {_matrix(node)}"
        if all((*twin.shape, *node.shape)) and twin.shape and node.shape and twin.shape[1:] != node.shape[1:]:
            return f"its {quote(node.name)} has the shape {list(twin.shape)}, not {list(node.shape)}"
    names = {node.name for node in compiled}
    for node in own:
        if node.operation not in (INPUT, *ONNX_OPS):  # The compiler stops at an op that it does not know.
            break
        if node.matrix and node.name not in names:
            return f"its {node.op} {quote(node.name)} is not in the notes"
    return None


def _matrix(node: Node) -> str:
    return " × ".join(map(str, node.matrix or ())) + f" in {node.conv_groups} groups" * (node.conv_groups > 1)
