"""The ONNX model of a compiled network: its inputs, each layer's tensor and weights, and onnxruntime's values."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pimviz.core.execution.data import Inputs, as_array, fits, require_seed
from pimviz.core.model import Compiled, Node
from pimviz.core.model.nodes import ACTIVATIONS, GEMM, INPUT
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import plural

if TYPE_CHECKING:
    from onnx import NodeProto

_FUSED = (*ACTIVATIONS, "BatchNormalization")
_QUIET = 4  # onnxruntime's level for fatal errors; the others come as exceptions.


def to_chip_layout(tensor: np.ndarray) -> np.ndarray:
    """Its elements in one row, by (row, column, channel)."""
    return (np.moveaxis(tensor, 1, -1) if tensor.ndim > 2 else tensor).ravel()


def from_chip_layout(elements: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A view of them as ONNX orders a tensor of this shape."""
    if len(shape) <= 2:
        return elements.reshape(shape)
    return np.moveaxis(elements.reshape(shape[0], *shape[2:], shape[1]), -1, 1)


def attributes_of(node: NodeProto) -> dict[str, Any]:
    from onnx import helper

    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class Graph:
    """`tensors[i]` names the ONNX tensor with the values of the notes' node `i`: that after the ops fused into it."""

    def __init__(self, compiled: Compiled) -> None:
        self.notes, self.model, self.path = compiled.notes, compiled.onnx, compiled.files.onnx
        self.makers = {name: node for node in self.model.graph.node for name in node.output}
        self.constants = {tensor.name: tensor for tensor in self.model.graph.initializer}
        self.users: dict[str, list[NodeProto]] = defaultdict(list)
        for node in self.model.graph.node:
            for name in node.input:
                self.users[name].append(node)
            if node.op_type == "Constant" and "value" in (attributes := attributes_of(node)):
                self.constants[node.output[0]] = attributes["value"]
        self.listed = {node.name for node in self.notes.nodes}
        self.tensors = [self._after_fused(node) for node in self.notes.nodes]
        self.inputs = [node for node in self.notes.nodes if node.operation == INPUT]
        self._load_external_data()

    def _after_fused(self, node: Node) -> str:
        name = node.name
        while (node.activation or node.with_bn) and len(users := self.users[name]) == 1:
            if users[0].op_type not in _FUSED or users[0].output[0] in self.listed:
                break
            name = users[0].output[0]
        return name

    def _load_external_data(self) -> None:
        import onnx

        try:
            onnx.load_external_data_for_model(self.model, str(self.path and self.path.parent))
        except (onnx.checker.ValidationError, OSError, ValueError) as error:
            raise PimvizError(f"keeps its weights in a file that cannot be read: {error}", self.path) from error

    def input_arrays(self, inputs: Inputs, seed: int) -> list[np.ndarray]:
        """The given inputs in the network's shapes, or seeded ones."""
        require_seed(seed)
        if inputs is None:
            rng = np.random.default_rng(seed)
            return [rng.standard_normal(node.shape, dtype=np.float32) for node in self.inputs]
        listed: Sequence[Any] = inputs if isinstance(inputs, list | tuple) else [inputs]
        if len(listed) != len(self.inputs):
            shapes = "".join(f"; {quote(node.name)} of shape {node.shape}" for node in self.inputs[:8])
            raise PimvizError(
                f"takes a list of {plural(len(self.inputs), 'input')}, not of {len(listed)}{shapes}", self.path
            )
        arrays = [as_array(given, f"input {number}") for number, given in enumerate(listed)]
        for number, (array, node) in enumerate(zip(arrays, self.inputs, strict=True)):
            if not fits(array, node.shape):
                cause = f"input {number} has the shape {array.shape}, but {quote(node.name)} has {node.shape}"
                raise PimvizError(cause, self.path)
            if not np.isfinite(array.astype(np.float32)).all():
                raise PimvizError(f"input {number} holds NaN or infinity, with which wrong values cannot be told")
        return [array.reshape(node.shape).astype(np.float32) for array, node in zip(arrays, self.inputs, strict=True)]

    def _operand(self, node: Node, position: int, what: str) -> np.ndarray:
        from onnx import numpy_helper

        names = self.makers[node.name].input if node.name in self.makers else ()
        if len(names) <= position or names[position] not in self.constants:
            raise PimvizError(f"has no constant {what} for {quote(node.name)}, which the program uses", self.path)
        try:
            return numpy_helper.to_array(self.constants[names[position]]).astype(np.float32, copy=False)
        except (ValueError, TypeError, KeyError) as error:
            raise PimvizError(f"the {what} of {quote(node.name)} cannot be read: {error}", self.path) from error

    def bias(self, index: int) -> np.ndarray:
        node = self.notes.nodes[index]
        bias = self._operand(node, 2, "bias").ravel()
        return np.repeat(bias, node.shape[1]) if bias.size == 1 else bias

    def matrix(self, index: int) -> np.ndarray:
        """A Conv's or a Gemm's weights as the crossbars hold them: a row for each input, a column for each output."""
        node, reshape = self.notes.nodes[index], self.notes.reshape
        weights = self._operand(node, 1, "weights")
        if node.operation == GEMM:
            matrix = weights.T if attributes_of(self.makers[node.name]).get("transB") else weights
            if self.notes.pipeline == "batch" or reshape is None or reshape.node != index:
                return matrix
            if math.prod(reshape.input_shape) != len(matrix):
                cause = (
                    f"gives the shape {list(reshape.input_shape)} to the {len(matrix):,} inputs of {quote(node.name)}"
                )
                raise PimvizError(cause, self.notes.path, place="reshape_info")
            return matrix[to_chip_layout(np.arange(len(matrix)).reshape(reshape.input_shape))]
        outputs, inputs, groups = len(weights), weights.shape[1], node.conv_groups
        by_tap = weights.reshape(outputs, inputs, -1).transpose(2, 1, 0)
        if groups == 1:
            return by_tap.reshape(-1, outputs)
        whole = np.zeros((len(by_tap), groups, inputs, outputs), np.float32)
        for group, columns in enumerate(np.split(np.arange(outputs), groups)):
            whole[:, group][..., columns] = by_tap[..., columns]
        return whole.reshape(-1, outputs)

    def reference(
        self, inputs: list[np.ndarray], indices: Iterable[int], without: Collection[str] = ()
    ) -> dict[int, np.ndarray]:
        """onnxruntime's values of these nodes. The ops that make the tensors in `without` pass their input on."""
        import onnx
        import onnxruntime

        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        for node in model.graph.node:
            if node.output and node.output[0] in without:
                node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output[:1]))
        wanted = {index: self.tensors[index] for index in indices}
        names = list(dict.fromkeys(wanted.values()))
        del model.graph.output[:], model.graph.value_info[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        types, feeds = {one.name: one.type.tensor_type for one in model.graph.input}, {}
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level, options.intra_op_num_threads, options.enable_cpu_mem_arena = _QUIET, 1, False
        try:
            for given, array in zip(self.inputs, inputs, strict=True):
                types[given.name].ClearField("shape")  # The compiler takes a batch of one, whatever the file says.
                feeds[given.name] = array.astype(onnx.helper.tensor_dtype_to_np_dtype(types[given.name].elem_type))
            onnxruntime.disable_telemetry_events()
            session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
            # Copied, since some releases give an input back in the memory of its feed, and do not keep that alive.
            values = {name: np.array(value) for name, value in zip(names, session.run(names, feeds), strict=True)}
        except Exception as error:  # onnxruntime's exceptions have no base class of their own.
            raise PimvizError(f"onnxruntime cannot run it: {' '.join(str(error).split())[:300]}", self.path) from error
        for index, name in wanted.items():
            if values[name].size != math.prod(shape := self.notes.nodes[index].shape):
                cause = f"gives {quote(name)} the shape {list(values[name].shape)}, but the notes give it {list(shape)}"
                raise PimvizError(cause, self.path)
        return {index: values[name].reshape(self.notes.nodes[index].shape) for index, name in wanted.items()}
