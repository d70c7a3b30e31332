"""Integers as the walk knows them: one for all iterations, one for each, or not at all."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter, is_
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.ir import AffineExpr, Value

MISSING = -(1 << 63)
"""In an array of offsets, sizes, steps or addresses: not known."""

LARGEST = 1 << 62

_CHUNK = 1 << 16


class Unknown:
    """An integer that is not static, because the value `cause` is not. Arithmetic on it gives it back.

    `why` is a clause on a `cause` that is static, but gives no number that can be followed.
    """

    __slots__ = ("cause", "why")
    __array_ufunc__ = None  # So that an array leaves `array + unknown` to this class.

    def __init__(self, cause: Value | None = None, why: str = "which is not static") -> None:
        self.cause, self.why = cause, why

    def _same(self, *_: object) -> Unknown:
        return self

    def __mul__(self, other: object) -> Unknown | int:
        return 0 if type(other) is int and other == 0 else self

    __rmul__ = __mul__
    __add__ = __radd__ = __sub__ = __rsub__ = __neg__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _same

    def __repr__(self) -> str:
        return "?"


Number = Any
"""An `int`, an `int64` array with an entry for each iteration of a scope, or an `Unknown`."""


def first_unknown(numbers: Sequence[Number]) -> Unknown | None:
    for number in numbers:
        if type(number) is Unknown:
            return number
    return None


def constant(number: Number) -> int | None:
    """The value, if it is known and the same in every iteration."""
    if type(number) is np.ndarray:
        return int(number[0]) if len(number) and (number == number[0]).all() else None
    return None if type(number) is Unknown else number


def simplest(number: Number) -> Number:
    """An `int` in place of an array of equal entries."""
    value = constant(number)
    return number if value is None else value


def choose(condition: Number, if_true: Number, if_false: Number) -> Number:
    """`if_true` where the condition holds, and `if_false` elsewhere."""
    if type(condition) not in (np.ndarray, Unknown):
        return if_true if condition else if_false
    if if_true is if_false or (type(if_true) is type(if_false) is int and if_true == if_false):
        return if_true
    return first_unknown((condition, if_true, if_false)) or np.where(condition, if_true, if_false)


def differs(a: Number, b: Number) -> Number:
    """Whether two numbers differ; an `Unknown` if one is."""
    return a if type(a) is Unknown else b if type(b) is Unknown else a != b


def both(a: Number, b: Number) -> Number:
    """Whether two conditions hold. One that plainly does not settles it, even if the other is not known."""
    return False if a is False or b is False else first_unknown((a, b)) or a & b


def extremes(index: AffineExpr, lasts: Sequence[Number]) -> tuple[Number, Number] | None:
    """Bounds on an expression whose dimensions go from 0 to `lasts`. `None` for one that is not affine in them."""
    if index.kind == "const":
        return index.value, index.value
    if index.kind == "dim":
        return (0, lasts[index.value]) if index.value < len(lasts) else None
    if index.left is None or (left := extremes(index.left, lasts)) is None:
        return None
    if index.kind == "+":
        right = extremes(index.right, lasts)
        return right and (left[0] + right[0], left[1] + right[1])
    factor = index.right.value
    if index.right.kind != "const" or (factor <= 0 and index.kind != "*"):
        return None
    if index.kind == "mod":
        return 0, first_unknown(left) or choose((left[0] >= 0) & (left[1] < factor), left[1], factor - 1)
    low, high = (AffineExpr(index.kind, 0, AffineExpr("dim"), index.right).evaluate([end]) for end in left)
    return (low, high) if factor >= 0 else (high, low)


def chunks(count: int) -> list[slice]:
    """Parts of an array that are short enough for what is worked out of one to stay in the processor's cache."""
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


def column(records: Iterable[Any], field: str) -> list[Any]:
    """One field of each record. `field` may have dots."""
    return list(map(attrgetter(field), records))


def plain_integers(numbers: Sequence[Number], limit: int) -> np.ndarray | None:
    """The numbers as an array, if each is one integer whose magnitude is less than `limit`."""
    try:
        plain = np.frombuffer(array("q", numbers), np.int64)
    except (TypeError, OverflowError):
        return None
    return plain if -limit < int(plain.min(initial=0)) and int(plain.max(initial=0)) < limit else None


def spread(numbers: Sequence[Number], owner: np.ndarray, iteration: np.ndarray, missing: int = MISSING) -> np.ndarray:
    """For each row, `numbers[owner]` in that row's iteration."""
    if (plain := plain_integers(numbers, LARGEST)) is not None:
        return plain[owner]
    kinds = set(map(type, numbers))
    if kinds <= {type(None)}:
        return np.full(len(owner), missing, np.int64)
    plain = np.array([n if type(n) is int and -LARGEST < n < LARGEST else missing for n in numbers], np.int64)
    varying = [at for at, number in enumerate(numbers) if type(number) is np.ndarray] if np.ndarray in kinds else []
    if not varying:
        return plain[owner]
    arrays = [numbers[at] for at in varying]
    start, moves = np.arange(len(numbers)), np.zeros(len(numbers), bool)
    start[varying] = np.cumsum([len(plain), *map(len, arrays)])[:-1]
    moves[varying] = True
    pool, found = np.concatenate([plain, *arrays]), np.empty(len(owner), np.int64)
    for part in chunks(len(owner)):
        owners = owner[part].astype(np.intp)
        found[part] = pool[start[owners] + iteration[part] * moves[owners]]
    return found


def spread_rare(numbers: Sequence[Number], owner: np.ndarray, iteration: np.ndarray, usual: int | None) -> np.ndarray:
    """As `spread`. Where all of the numbers are the usual one, the array is read-only and takes no memory."""
    if all(map(is_, numbers, repeat(usual))):
        return np.broadcast_to(np.int64(MISSING if usual is None else usual), len(owner))
    return spread(numbers, owner, iteration)


def distinct_codes(numbers: Sequence[Number]) -> np.ndarray:
    """A code for each iteration, counting from 0. Iterations share one where all of the numbers agree."""
    codes = np.zeros(1, np.int64)
    for number in numbers:
        if type(number) is np.ndarray:
            own = pd.factorize(number)[0]
            codes = pd.factorize(codes * len(number) + own)[0] if codes.any() else own
    return codes


def is_vast(number: Number) -> bool:
    """Whether it is too large to be a size, a stride or an offset, and to be added to another in an array."""
    return type(number) is int and not -LARGEST < number < LARGEST


def count_up(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end: each member's group, and its place in that group."""
    group = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(group))
    place -= np.repeat(np.cumsum(counts) - counts, counts)
    return group, place


def groups_by(keys: np.ndarray, members: np.ndarray) -> list[np.ndarray]:
    """The members of each key, in order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(members[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def greatest_over(values: np.ndarray, starts: np.ndarray, stops: np.ndarray, length: int, empty: int = 0) -> np.ndarray:
    """At each of `length` positions, the greatest of the values whose range covers it. No range may be empty."""
    # Two spans of a power of two cover each range. Longer spans hand their value down to their halves.
    level = (np.frexp(stops - starts)[1] - 1).astype(np.int8)
    greatest = np.full(length, empty, np.int64)
    for power in range(level.max(initial=0), -1, -1):
        span, chosen = 1 << power, np.flatnonzero(level == power)
        greatest[span:] = np.maximum(greatest[span:], greatest[:-span])
        np.maximum.at(greatest, starts[chosen], values[chosen])
        if power:
            np.maximum.at(greatest, stops[chosen] - span, values[chosen])
    return greatest
