"""A network's nodes, as the compiler lists them: its input, and then its layers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pimviz.support.errors import PimvizError, quote

INPUT, CONV, GEMM = "OP_INPUT", "OP_CONV", "OP_FC"
ACTIVATIONS = ("Relu", "Tanh", "Sigmoid")
"""By `act_type`."""

ONNX_OPS = {
    CONV: ("Conv",),
    GEMM: ("Gemm",),
    "OP_POOL": ("MaxPool", "AveragePool", "GlobalAveragePool"),
    "OP_ELTWISE": ("Add", "Sum", "Sub", "Mul"),
    "OP_BN": ("BatchNormalization",),
    "OP_LRN": ("LRN",),
    "OP_MATMUL": ("MatMul",),
    **{f"OP_{op.upper()}": (op,) for op in (*ACTIVATIONS, "Flatten", "Dropout", "Concat", "Reshape", "Transpose")},
    **{f"OP_{op.upper()}": (op,) for op in ("Softmax", "Pad", "Clip", "Squeeze", "Unsqueeze", "Shape", "Gather")},
}
"""The ONNX ops that the compiler knows, under its own names for them."""

_MATRIX_KEYS = {CONV: ("kernel_h", "kernel_w", "input_channel", "output_channel"), GEMM: ("num_input", "num_output")}
_SUBTRACTS = 4


class Node(NamedTuple):
    """`name` is that of the ONNX node's first output. `activation` is the one that is fused into it."""

    name: str
    operation: str
    providers: tuple[int, ...]
    shape: tuple[int, ...]
    param: Mapping[str, Any]
    activation: str | None = None
    with_bn: bool = False

    @property
    def op(self) -> str:
        """As ONNX names it."""
        if self.operation == "OP_POOL":
            return ONNX_OPS["OP_POOL"][2 if self.param.get("global") else 1 if self.param.get("pool_method") else 0]
        if self.operation == "OP_ELTWISE" and self.param.get("eletype") == _SUBTRACTS:
            return "Sub"
        return ONNX_OPS.get(self.operation, (self.operation.removeprefix("OP_").capitalize(),))[0]

    @property
    def matrix(self) -> tuple[int, int] | None:
        """The rows and columns of its weights on crossbars, with a grouped Conv's zeros."""
        if self.operation not in _MATRIX_KEYS:
            return None
        *rows, columns = (self.param[key] for key in _MATRIX_KEYS[self.operation])
        return math.prod(rows), columns

    @property
    def conv_groups(self) -> int:
        return self.param.get("group", 1)

    @property
    def operations(self) -> int | None:
        """The multiplications and additions of a Conv or a Gemm, for one input."""
        if self.matrix is None or not all(self.shape) or not self.shape:
            return None
        return 2 * math.prod(self.matrix) // self.conv_groups * math.prod(self.shape[2:])


def read_nodes(listed: Any, path: Path) -> tuple[Node, ...]:
    """From the notes' `node_list`."""
    if not isinstance(listed, list) or not listed:
        raise PimvizError("must be an array of nodes", path, place="node_list")
    nodes: dict[str, Node] = {}
    for index, entry in enumerate(listed):
        try:
            node = _node(entry, index)
            if nodes.setdefault(node.name, node) is not node:
                raise ValueError(f"the name {quote(node.name)} is given twice")
        except ValueError as error:
            raise PimvizError(str(error), path, place=f"node_list[{index}]") from None
    return tuple(nodes.values())


def _node(entry: Any, index: int) -> Node:
    if not isinstance(entry, dict) or not all(isinstance(entry.get(key), str) for key in ("name", "operation")):
        raise ValueError("must be an object with a `name` and an `operation`")
    providers, param = counts(entry.get("provider_index") or [], "provider_index"), entry.get("param") or {}
    if any(provider >= index for provider in providers):
        raise ValueError("`provider_index` names a node that does not come before this one")
    if not isinstance(param, dict):
        raise ValueError("`param` must be an object")
    for key in (*_MATRIX_KEYS.get(entry["operation"], ()), *{"group"} & param.keys()):
        if type(param.get(key)) is not int or not 0 < param[key] < 2**31:
            raise ValueError(f"`param.{key}` must be a whole number above 0, not {quote(param.get(key))}")
    activation = None
    if entry.get("with_act"):
        if entry.get("act_type") not in range(len(ACTIVATIONS)):
            raise ValueError(f"`act_type` must be 0, 1 or 2, not {quote(entry.get('act_type'))}")
        activation = ACTIVATIONS[int(entry["act_type"])]
    shape = counts(entry.get("output_dim"), "output_dim")
    return Node(entry["name"], entry["operation"], providers, shape, param, activation, bool(entry.get("with_bn")))


def counts(values: Any, key: str) -> tuple[int, ...]:
    """The values, if they are an array of whole numbers that are not negative. Raises `ValueError` if not."""
    if not isinstance(values, list) or not all(type(value) is int and 0 <= value < 2**31 for value in values):
        raise ValueError(f"`{key}` must hold whole numbers that are not negative, not {quote(values)}")
    return tuple(values)
