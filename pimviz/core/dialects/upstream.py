"""MLIR's own dialects: functions, loops, integers, memrefs, vectors and linalg."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pimviz.core.dialects.rows import Kind, OpRow


def _rows(kind: Kind, names: str, operands: str = "values...", like: str = "", **fields: Any) -> list[OpRow]:
    return [OpRow(name, kind, like or name, tuple(operands.split()), **fields) for name in names.split()]


def _in(dialect: str, names: str) -> str:
    return " ".join(f"{dialect}.{name}" for name in names.split())


def _divide_towards_zero(a: Any, b: Any) -> Any:
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


_SIGNED: dict[str, Callable[..., Any]] = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "divsi": _divide_towards_zero,
    "remsi": lambda a, b: a - b * _divide_towards_zero(a, b),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": np.minimum,
    "maxsi": np.maximum,
    "andi": lambda a, b: a & b,
    "ori": lambda a, b: a | b,
    "xori": lambda a, b: a ^ b,
    "shli": np.left_shift,
    "shrsi": np.right_shift,
    "index_cast": lambda a: a,
    "extsi": lambda a: a,
    "trunci": lambda a: a,
}
# These see their operands' bits as unsigned; `unsigned` below is the meaning that says so.
_UNSIGNED: dict[str, Callable[..., Any]] = {
    "divui": lambda a, b: a // b,
    "remui": lambda a, b: a % b,
    "ceildivui": lambda a, b: a // b + (a % b != 0),
    "minui": np.minimum,
    "maxui": np.maximum,
    "shrui": np.right_shift,
    "index_castui": lambda a: a,
    "extui": lambda a: a,
}
_INDEX_NAMES = {
    **{"add": "addi", "sub": "subi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori", "shl": "shli"},
    **{"casts": "index_cast", "castu": "index_castui"},
    **{name[:-1]: name for name in [*_SIGNED, *_UNSIGNED] if name.endswith(("si", "ui")) and "ext" not in name},
}


def _arithmetic(name: str, operation: str) -> OpRow:
    meaning = "signed" if operation in _SIGNED else "unsigned"
    return OpRow(name, Kind.INTEGER, meaning, ("values...",), compute=(_SIGNED | _UNSIGNED)[operation])


_VIEWS = "subview reinterpret_cast collapse_shape expand_shape transpose view reshape extract_strided_metadata"
_OVERWRITING = """fill copy transpose broadcast map add sub mul div div_unsigned max min powf exp log abs ceil floor
    negf reciprocal round sqrt rsqrt square tanh erf select elementwise elemwise_unary elemwise_binary softmax
    fill_rng_2d"""
_ACCUMULATING = """generic reduce contract dot matvec vecmat matmul matmul_transpose_a matmul_transpose_b mmt4d
    quantized_matmul batch_matmul batch_matmul_transpose_a batch_matmul_transpose_b batch_matvec batch_vecmat
    batch_mmt4d batch_reduce_matmul quantized_batch_matmul conv_1d conv_2d conv_3d conv_1d_nwc_wcf conv_1d_ncw_fcw
    conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc conv_2d_nchw_fchw conv_2d_nhwc_hwcf_q conv_2d_nhwc_fhwc_q conv_2d_ngchw_fgchw
    conv_2d_ngchw_gfchw conv_3d_ndhwc_dhwcf conv_3d_ncdhw_fcdhw depthwise_conv_1d_nwc_wc depthwise_conv_2d_nhwc_hwc
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nchw_chw depthwise_conv_3d_ndhwc_dhwc pooling_nhwc_sum
    pooling_nhwc_max pooling_nhwc_min pooling_nchw_sum pooling_nchw_max pooling_nwc_sum pooling_nwc_max
    pooling_ncw_sum pooling_ncw_max pooling_ndhwc_sum pooling_ndhwc_max pooling_ndhwc_min pooling_nhwc_max_unsigned
    pooling_nhwc_min_unsigned pooling_nwc_max_unsigned pooling_nwc_min_unsigned matmul_unsigned conv_2d_nchw_fchw_q
    conv_2d_ngchw_gfchw_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw
    depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwcm"""
_SILENT = """memref.global memref.dealloc gpu.dealloc memref.prefetch memref.extract_aligned_pointer_as_index
    bufferization.to_tensor bufferization.dealloc linalg.index cf.assert"""

ROWS = [
    *_rows(Kind.MODULE, "builtin.module gpu.module"),
    *_rows(Kind.FUNCTION, "func.func builtin.func gpu.func llvm.func util.func tt.func"),
    *_rows(Kind.CALL, "func.call std.call"),
    *_rows(Kind.LOOP, "scf.for affine.for scf.parallel affine.parallel scf.forall scf.while"),
    *_rows(Kind.BRANCH, "scf.if affine.if"),
    *_rows(Kind.SCOPE, "scf.execute_region memref.alloca_scope"),
    *_rows(Kind.YIELD, "func.return std.return gpu.return scf.yield affine.yield linalg.yield"),
    *_rows(Kind.YIELD, "memref.alloca_scope.return scf.reduce scf.forall.in_parallel scf.condition"),
    *_rows(Kind.SILENT, _SILENT),
    *_rows(Kind.ALLOCATE, "memref.alloc memref.alloca gpu.alloc"),
    *_rows(Kind.GLOBAL, "memref.get_global"),
    *_rows(Kind.VIEW, _in("memref", _VIEWS)),
    *_rows(Kind.VIEW, _in("memref", "cast memory_space_cast assume_alignment"), like="memref.cast"),
    *_rows(Kind.INTEGER, "arith.constant std.constant index.constant", like="arith.constant"),
    *_rows(Kind.INTEGER, "arith.cmpi arith.select affine.apply affine.min affine.max memref.dim memref.rank"),
    *[_arithmetic(f"arith.{name}", name) for name in [*_SIGNED, *_UNSIGNED]],
    *[_arithmetic(f"index.{name}", operation) for name, operation in _INDEX_NAMES.items()],
    *_rows(Kind.COPY, "memref.copy", "source dest", sources=("source",)),
    *_rows(Kind.INDEXED, "memref.load affine.load", "source indices..."),
    *_rows(Kind.INDEXED, "vector.load affine.vector_load vector.transfer_read", "source indices..."),
    *_rows(Kind.INDEXED, "memref.store affine.store", "value dest indices..."),
    *_rows(Kind.INDEXED, "vector.store affine.vector_store vector.transfer_write", "value dest indices..."),
    *_rows(Kind.INDEXED, "memref.atomic_rmw", "value dest indices...", roles={"dest": "update"}),
    *_rows(Kind.STRUCTURED, _in("linalg", _OVERWRITING), "ins... dest"),
    *_rows(Kind.STRUCTURED, _in("linalg", _ACCUMULATING), "ins... dest", roles={"dest": "update"}),
]
