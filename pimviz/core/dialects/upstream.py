"""MLIR's own dialects: functions, loops, integers, memrefs and vectors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pimviz.core.dialects.rows import Kind, OpRow, rows_of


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
_SILENT = """memref.global memref.dealloc gpu.dealloc memref.prefetch bufferization.to_tensor
    bufferization.dealloc linalg.index cf.assert"""
_POINTER = "what is done with the pointer is not followed"

ROWS = [
    *rows_of(Kind.MODULE, "builtin.module gpu.module"),
    *rows_of(Kind.FUNCTION, "func.func builtin.func gpu.func llvm.func util.func tt.func"),
    *rows_of(Kind.CALL, "func.call std.call"),
    *rows_of(Kind.LOOP, "scf.for affine.for scf.parallel affine.parallel scf.forall scf.while"),
    *rows_of(Kind.BRANCH, "scf.if affine.if scf.index_switch"),
    *rows_of(Kind.SCOPE, "scf.execute_region memref.alloca_scope vector.mask"),
    *rows_of(Kind.YIELD, "func.return std.return gpu.return scf.yield affine.yield linalg.yield vector.yield"),
    *rows_of(Kind.YIELD, "memref.alloca_scope.return scf.reduce scf.forall.in_parallel scf.condition"),
    *rows_of(Kind.SILENT, _SILENT),
    *rows_of(Kind.SILENT, "memref.extract_aligned_pointer_as_index", caveat=_POINTER),
    *rows_of(Kind.ALLOCATE, "memref.alloc memref.alloca gpu.alloc", attributes={"alignment": "alignment"}),
    *rows_of(Kind.GLOBAL, "memref.get_global"),
    *rows_of(Kind.VIEW, _in("memref", _VIEWS)),
    *rows_of(Kind.VIEW, _in("memref", "cast memory_space_cast assume_alignment"), like="memref.cast"),
    *rows_of(Kind.INTEGER, "arith.constant std.constant index.constant index.bool.constant", like="arith.constant"),
    *rows_of(Kind.INTEGER, "arith.cmpi arith.select affine.apply affine.min affine.max memref.dim memref.rank"),
    *rows_of(Kind.INTEGER, "index.cmp affine.linearize_index affine.delinearize_index"),
    *[_arithmetic(f"arith.{name}", name) for name in [*_SIGNED, *_UNSIGNED]],
    *[_arithmetic(f"index.{name}", operation) for name, operation in _INDEX_NAMES.items()],
    *rows_of(Kind.COPY, "memref.copy", "source dest", sources=("source",)),
    *rows_of(Kind.INDEXED, "memref.load affine.load", "source indices..."),
    *rows_of(Kind.INDEXED, "vector.load affine.vector_load vector.transfer_read", "source indices..."),
    *rows_of(Kind.INDEXED, "memref.store affine.store", "value dest indices..."),
    *rows_of(Kind.INDEXED, "vector.store affine.vector_store vector.transfer_write", "value dest indices..."),
    *rows_of(Kind.INDEXED, "vector.maskedload vector.expandload", "source indices... mask value"),
    *rows_of(Kind.INDEXED, "vector.maskedstore vector.compressstore", "dest indices... mask value"),
    *rows_of(Kind.INDEXED, "memref.atomic_rmw", "value dest indices...", roles={"dest": "update"}),
]
