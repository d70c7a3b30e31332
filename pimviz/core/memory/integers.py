"""The ops that give index values."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pimviz.core.dialects import OpRow
from pimviz.core.ir import CMPI_PREDICATES, DYNAMIC
from pimviz.core.ir.affine import AffineMap
from pimviz.core.ir.model import Op, Value
from pimviz.core.ir.types import MemRefType, ScalarType
from pimviz.core.memory.numbers import Number, Unknown, constant, first_unknown, simplest
from pimviz.core.memory.records import NotUnderstood, either
from pimviz.core.memory.walk import Walk

_WORD_BITS = 64
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
_PREDICATES = (operator.eq, operator.ne, *_ORDERS, *_ORDERS)  # arith.cmpi's, by number: signed, then unsigned
_FIRST_UNSIGNED = 6
_TOO_LARGE = "which is negative, and so 2⁶³ or more when read as unsigned"


def bits_of(value: Value) -> int:
    return min(getattr(value.type, "bits", _WORD_BITS), _WORD_BITS)


def wrap(number: Any, bits: int = _WORD_BITS) -> Number:
    """The number as a signed integer of this width holds it; an `i1` is 0 or 1."""
    if type(number) is Unknown:
        return number
    if type(number) is np.ndarray:
        number = number.astype(np.int64, copy=False)
        if bits == _WORD_BITS:
            return number
    else:
        number = int(number)
    half = 1 << bits >> 1
    return number & 1 if bits == 1 else ((number + half) & (2 * half - 1)) - half


def _signed(walk: Walk, value: Value) -> Number:
    return -walk.number(value) if bits_of(value) == 1 else walk.number(value)


def unsigned(walk: Walk, value: Value) -> Number:
    number = walk.number(value)
    if type(number) is Unknown:
        return number
    if bits_of(value) < _WORD_BITS:
        return number & ((1 << bits_of(value)) - 1)
    return Unknown(value, _TOO_LARGE) if np.any(number < 0) else number


def apply_map(walk: Walk, affine_map: object, operands: Sequence[Value]) -> list[Number]:
    """The results of an affine map."""
    if not isinstance(affine_map, AffineMap) or affine_map.dims + affine_map.symbols != len(operands):
        raise NotUnderstood("its affine map does not fit its operands")
    try:
        return [wrap(result) for result in affine_map.evaluate([walk.number(value) for value in operands])]
    except (ZeroDivisionError, FloatingPointError):
        raise NotUnderstood("its affine map divides by zero") from None


def extreme(pick: np.ufunc, numbers: Sequence[Number]) -> Number:
    """The least or the greatest."""
    return first_unknown(numbers) or wrap(functools.reduce(pick, numbers))


def _arithmetic(read: Callable[[Walk, Value], Number], walk: Walk, op: Op, row: OpRow) -> Number:
    numbers = [read(walk, value) for value in op.operands]
    assert row.compute is not None
    try:
        return first_unknown(numbers) or row.compute(*numbers)
    except (ZeroDivisionError, FloatingPointError):
        return Unknown(op.results[0], "which divides by zero")


def _constant(walk: Walk, op: Op, row: OpRow) -> Number:
    number = op.attributes.get("value")
    return number if isinstance(number, int) else Unknown(op.results[0])


def _compare(walk: Walk, op: Op, row: OpRow) -> Number:
    if row.meaning == "index.cmp":
        predicate = CMPI_PREDICATES.index(re.findall(r"\w+", str(op.attributes["pred"]))[-1])
    else:
        predicate = op.attributes["predicate"]
    numbers = [(unsigned if predicate >= _FIRST_UNSIGNED else _signed)(walk, value) for value in op.operands]
    return first_unknown(numbers) or _PREDICATES[predicate](*numbers)


def _affine(pick: np.ufunc, walk: Walk, op: Op, row: OpRow) -> Number:
    results = apply_map(walk, op.attributes.get("map"), op.operands)
    if len(results) == 1:
        return results[0]
    # The size of a tile is often the same in every iteration, and all that follows is cheaper if it is one number.
    return extreme(pick, results) if walk.scope.summarised else simplest(extreme(pick, results))


def _dimension(walk: Walk, op: Op, row: OpRow) -> Number:
    shape, index = walk.view(op.operands[0]).shape, constant(walk.number(op.operands[1]))
    if shape is None or index is None:
        walk.require(op, "out-of-bounds", Unknown(op.operands[shape is not None]))
    elif not 0 <= index < len(shape):
        cause = f"asks for dim {index} of {op.operands[0].name}, which has {len(shape)}. Correct the index"
        walk.require(op, "out-of-bounds", True, lambda pick: cause)
    return Unknown(op.results[0]) if shape is None or index is None or not 0 <= index < len(shape) else shape[index]


def _rank(walk: Walk, op: Op, row: OpRow) -> Number:
    shape = walk.view(op.operands[0]).shape
    return Unknown(op.results[0]) if shape is None else len(shape)


def _tasklet(walk: Walk, op: Op, row: OpRow) -> Number:
    return walk.scope.lift(*walk.point) if walk.point else Unknown(op.results[0])


def _inner_basis(walk: Walk, op: Op, count: int) -> list[Number]:
    """The sizes of all but the first of `count` dimensions. The op need not give the first."""
    static = op.attributes["static_basis"]
    given = list(op.operands[len(op.operands) - static.count(DYNAMIC) :])
    basis = [walk.number(given.pop(0)) if size == DYNAMIC else int(size) for size in static]
    if len(basis) not in (count - 1, count):
        raise NotUnderstood("its basis does not fit its indices")
    return basis[len(basis) - count + 1 :]


def _linearize(walk: Walk, op: Op, row: OpRow) -> Number:
    position, *indices = op.operands[: len(op.operands) - op.attributes["static_basis"].count(DYNAMIC)]
    number = walk.number(position)
    for index, size in zip(indices, _inner_basis(walk, op, len(indices) + 1), strict=True):
        number = number * size + walk.number(index)
    return number


def _delinearize(walk: Walk, op: Op) -> None:
    number = walk.number(op.operands[0])
    for result, size in zip(op.results[:0:-1], _inner_basis(walk, op, len(op.results))[::-1], strict=True):
        if type(size) is not Unknown and np.any(size <= 0):
            size = Unknown(result, "whose basis is not positive")
        walk.set(result, number % size)
        number = number // size
    walk.set(op.results[0], number)


_MEANINGS: dict[str, Callable[[Walk, Op, OpRow], Number]] = {
    "arith.constant": _constant,
    "signed": functools.partial(_arithmetic, _signed),
    "unsigned": functools.partial(_arithmetic, unsigned),
    "arith.cmpi": _compare,
    "index.cmp": _compare,
    "affine.linearize_index": _linearize,
    "upmem.tasklet_id": _tasklet,
    "affine.apply": functools.partial(_affine, np.minimum),
    "affine.min": functools.partial(_affine, np.minimum),
    "affine.max": functools.partial(_affine, np.maximum),
    "memref.dim": _dimension,
    "memref.rank": _rank,
}


def evaluate(walk: Walk, op: Op, row: OpRow) -> None:
    """Give the op's result its value, if it is an integer. `arith.select` also chooses between memrefs."""
    if not op.results:
        return
    result = op.results[0]
    is_integer = result.type is None or (type(result.type) is ScalarType and result.type.kind != "float")
    if row.meaning == "arith.select":
        if is_integer or type(result.type) is MemRefType:
            condition, if_true, if_false = op.operands
            walk.set(result, either(walk.number(condition), walk.get(if_true), walk.get(if_false), result, walk.scope))
    elif is_integer and row.meaning == "affine.delinearize_index":
        _delinearize(walk, op)
    elif is_integer:
        walk.set(result, wrap(_MEANINGS[row.meaning](walk, op, row), bits_of(result)))
