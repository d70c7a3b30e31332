"""Affine expressions, maps and sets. They evaluate on integers and on numpy arrays alike."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}


class AffineExpr(NamedTuple):
    """A constant, dimension or symbol with its `value` or position, or an operator with `left` and `right`.

    `kind` is "const", "dim", "symbol", "+", "*", "floordiv", "ceildiv" or "mod". `a - b` is `a + b * -1`.
    """

    kind: str
    value: int = 0
    left: Any = None
    right: Any = None

    def evaluate(self, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
        """The value. Any objects with Python's integer operators will do; a divisor of 0 fails as it does for them."""
        if self.kind == "const":
            return self.value
        if self.left is None:
            return (dims if self.kind == "dim" else symbols)[self.value]
        return _OPERATORS[self.kind](self.left.evaluate(dims, symbols), self.right.evaluate(dims, symbols))

    def uses(self, kind: str) -> bool:
        """Whether a node of this kind occurs in the expression."""
        return self.kind == kind or (self.left is not None and (self.left.uses(kind) or self.right.uses(kind)))

    def __str__(self) -> str:
        if self.left is None:
            return {"const": "", "dim": "d", "symbol": "s"}[self.kind] + str(self.value)
        left, right = self.left, self.right
        if self.kind != "+":
            if self.kind == "*" and right == constant(-1):
                return f"-{_tight(left)}"
            return f"{_tight(left)} {self.kind} {_tight(right)}"
        if right.kind == "const" and right.value < 0:
            return f"{left} - {-right.value}"
        if right.kind == "*" and right.right.kind == "const" and right.right.value < 0:
            if right.right.value == -1:
                return f"{left} - {_tight(right.left) if right.left.kind == '+' else right.left}"
            return f"{left} - {_tight(right.left)} * {-right.right.value}"
        return f"{left} + {right}"


def _tight(expression: AffineExpr) -> str:
    return str(expression) if expression.left is None else f"({expression})"


def constant(value: int) -> AffineExpr:
    return AffineExpr("const", value)


def combine(kind: str, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    """`left kind right`, with constants folded and put last, and symbols after dimensions, as MLIR stores it."""
    if left.kind == right.kind == "const" and (kind in ("+", "*") or right.value > 0):
        folded = _OPERATORS[kind](left.value, right.value)
        if folded.bit_length() <= 64:
            return constant(folded)
    if kind in ("+", "*") and (left.kind == "const" or (not left.uses("dim") and right.uses("dim"))):
        left, right = right, left
    if right.kind == "const":
        if (kind, right.value) in (("+", 0), ("*", 1), ("floordiv", 1), ("ceildiv", 1)):
            return left
        if (kind, right.value) in (("*", 0), ("mod", 1)):
            return constant(0)
        if kind in ("+", "*") and left.kind == kind and left.right.kind == "const":
            merged = combine(kind, left.right, right)
            if merged.kind == "const":
                return combine(kind, left.left, merged)
    elif kind in ("+", "*") and left.kind == kind and left.right.kind == "const":
        return AffineExpr(kind, 0, combine(kind, left.left, right), left.right)
    return AffineExpr(kind, 0, left, right)


def _inputs(dims: int, symbols: int) -> str:
    text = "(" + ", ".join(f"d{n}" for n in range(dims)) + ")"
    return text + ("[" + ", ".join(f"s{n}" for n in range(symbols)) + "]" if symbols else "")


@dataclass(frozen=True, repr=False)
class AffineMap:
    """`(dims)[symbols] -> (results)`; the first two are counts."""

    dims: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def evaluate(self, operands: Sequence[Any]) -> list[Any]:
        """A value for each result. `operands` are the dimensions and then the symbols, as an op lists them."""
        dims, symbols = operands[: self.dims], operands[self.dims :]
        return [result.evaluate(dims, symbols) for result in self.results]

    @property
    def is_identity(self) -> bool:
        return not self.symbols and self.results == tuple(AffineExpr("dim", n) for n in range(self.dims))

    def __repr__(self) -> str:
        return f"affine_map<{_inputs(self.dims, self.symbols)} -> ({', '.join(map(str, self.results))})>"


@dataclass(frozen=True, repr=False)
class AffineSet:
    """The points at which each constraint is at least 0, or exactly 0 where `equalities` says so."""

    dims: int
    symbols: int
    constraints: tuple[AffineExpr, ...]
    equalities: tuple[bool, ...]

    def contains(self, operands: Sequence[Any]) -> Any:
        """A bool, or an array of them. `operands` are the dimensions and then the symbols."""
        inside: Any = True
        for constraint, equality in zip(self.constraints, self.equalities, strict=True):
            value = constraint.evaluate(operands[: self.dims], operands[self.dims :])
            inside = inside & (value == 0 if equality else value >= 0)
        return inside

    def __repr__(self) -> str:
        pairs = zip(self.constraints, self.equalities, strict=True)
        constraints = ", ".join(f"{constraint} {'==' if equality else '>='} 0" for constraint, equality in pairs)
        return f"affine_set<{_inputs(self.dims, self.symbols)} : ({constraints})>"
