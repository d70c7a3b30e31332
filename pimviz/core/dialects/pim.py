"""Raptor's `pim` and `spat` dialects."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pimviz.core.dialects.rows import Kind, OpRow


def _vector_times_matrix(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return x.reshape(-1, weight.shape[0]) @ weight


def _matrix_times_vector(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return weight @ x.reshape(weight.shape[-1], -1)


def _pairwise(function: np.ufunc) -> Callable[..., np.ndarray]:
    # The chip pairs elements by position, so shapes of one size need not be equal.
    return lambda a, b: function(a, b.reshape(a.shape) if a.size == b.size else b)


def _logistic(a: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -a))


def _softmax(a: np.ndarray) -> np.ndarray:
    powers = np.exp(a - a.max())
    return powers / powers.sum()


def _concat(*inputs: np.ndarray, axis: int) -> np.ndarray:
    return np.concatenate(inputs, axis)


def _transpose(a: np.ndarray, permutation: Sequence[int]) -> np.ndarray:
    return a.transpose(permutation)


def _all_equal(sources: Sequence[Any], dest: Any) -> Any:
    return (sources[0] == dest) & (sources[-1] == dest)


def _fits_matrix(inputs: int, sources: Sequence[Any], dest: Any, shape: Sequence[Any]) -> Any:
    """`inputs` is the dimension of the matrix that the vector lies along."""
    length = np.maximum(shape[inputs], 1)
    return (sources[0] % length == 0) & (sources[0] // length * (math.prod(shape) // length) == dest)


_FITS: dict[str, Callable[..., Any]] = {
    "mvmul": partial(_fits_matrix, 0),
    "mvmul_transposed": partial(_fits_matrix, -1),
    "vvdmul": lambda sources, dest: (sources[0] == sources[1]) & (dest > 0),
    "vavg": lambda sources, dest: dest > 0,
    "concat": lambda sources, dest: sum(sources) == dest,
}


def _row(name: str, kind: Kind, operands: str, **fields: Any) -> OpRow:
    return OpRow(name, kind, name, tuple(operands.split()), **fields)


def _copy(name: str, dest_offset: str, source_offset: str, **fields: Any) -> OpRow:
    attributes = {"dest_offset": dest_offset, "source_offset": source_offset, "size": "size"}
    return _row(name, Kind.COPY, "dest source", attributes=attributes, sources=("source",), **fields)


def _channel(name: str, kind: Kind, operand: str, peer: str, instruction: str) -> OpRow:
    attributes = {"size": "size", "peer": peer}
    return _row(name, kind, operand, attributes=attributes, instruction=instruction, unit=kind.value)


def _compute(
    name: str, sources: str, compute: Callable[..., Any], instruction: str, unit: str = "vector", **attributes: str
) -> OpRow:
    return _row(
        name,
        Kind.COMPUTE,
        f"{sources} dest",
        attributes=attributes,
        sources=tuple(sources.replace(".", "").split()),
        compute=compute,
        fits=_FITS.get(instruction, _all_equal),
        instruction=instruction,
        unit=unit,
    )


_TENSORS = "it is taken to work on tensors, so what it does to a memref is not known"

ROWS = [
    _row("pim.core", Kind.CORE, "weights...", attributes={"core": "coreId"}),
    _row("pim.halt", Kind.SILENT, ""),
    _copy("pim.memcp_hd", "deviceTargetOffset", "hostSourceOffset", instruction="ld", unit="load", host=("source",)),
    _copy("pim.memcp_dh", "hostTargetOffset", "deviceSourceOffset", instruction="st", unit="store", host=("dest",)),
    _copy("pim.memcp", "targetOffset", "sourceOffset", instruction="lmv", unit="copy"),
    _channel("pim.send", Kind.SEND, "source", "targetCoreId", "send"),
    _channel("pim.receive", Kind.RECEIVE, "dest", "sourceCoreId", "recv"),
    _compute("pim.vmm", "x", _vector_times_matrix, "mvmul", "crossbar", weight_index="weightIndex"),
    _compute("pim.mvm", "x", _matrix_times_vector, "mvmul_transposed", "crossbar", weight_index="weightIndex"),
    _compute("pim.vvadd", "a b", _pairwise(np.add), "vvadd"),
    _compute("pim.vvsub", "a b", _pairwise(np.subtract), "vvsub"),
    _compute("pim.vvmul", "a b", _pairwise(np.multiply), "vvmul"),
    _compute("pim.vvmax", "a b", _pairwise(np.maximum), "vvmax"),
    _compute("pim.vvdmul", "a b", lambda a, b: np.dot(a.ravel(), b.ravel()), "vvdmul"),
    _compute("pim.vavg", "a", np.mean, "vavg"),
    _compute("pim.vrelu", "a", lambda a: np.maximum(a, 0), "vrelu"),
    _compute("pim.vtanh", "a", np.tanh, "vtanh"),
    _compute("pim.vsigm", "a", _logistic, "vsigm"),
    _compute("pim.vsoftmax", "a", _softmax, "vsoftmax"),
    _compute("pim.concat", "inputs...", _concat, "concat", "copy", axis="axis"),
    _compute("pim.transpose", "a", _transpose, "transpose", "copy", permutation="permutation"),
    # Before bufferization, ops work on tensors and touch no memory.
    _row("spat.compute", Kind.TASK, "inputs..."),
    _row("spat.compute_batch", Kind.TASK, "inputs..."),
    _row("spat.yield", Kind.YIELD, "values..."),
    _row("spat.vmm", Kind.SILENT, "x", attributes={"weight_index": "weightIndex"}, caveat=_TENSORS),
    _row("spat.mvm", Kind.SILENT, "x", attributes={"weight_index": "weightIndex"}, caveat=_TENSORS),
    *[_row(f"spat.{name}", Kind.SILENT, "inputs...", caveat=_TENSORS) for name in ("relu", "sigmoid", "transpose")],
]
