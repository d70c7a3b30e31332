"""Reading affine maps and sets, and the expressions that affine ops write over values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pimviz.core.ir.affine import AffineExpr, AffineMap, AffineSet, combine, constant
from pimviz.core.ir.limits import MAX_AFFINE_OPERATORS, DamageError, LimitError
from pimviz.core.ir.tokens import Group, is_group, render, split, values_in
from pimviz.support.errors import quote

_PRODUCTS = ("*", "floordiv", "ceildiv", "mod")
_MINUS_ONE = constant(-1)

Leaves = Callable[[Any], AffineExpr | None]
"""Gives the dimension or symbol that a name or a value stands for."""


def integer(token: Any) -> int:
    """A decimal or hexadecimal literal without a sign."""
    try:
        return int(token, 16 if token.startswith("0x") and len(token) < 1000 else 10)
    except (ValueError, AttributeError):
        raise DamageError(f"expected an integer, not {quote(render([token]))}") from None


def _operators(items: Sequence[Any]) -> int:
    return sum(_operators(item) if type(item) is Group else item in ("+", "-", *_PRODUCTS) for item in items)


def expression(items: Sequence[Any], leaves: Leaves) -> AffineExpr:
    if _operators(items) > MAX_AFFINE_OPERATORS:
        raise LimitError(f"an affine expression has more than the limit of {MAX_AFFINE_OPERATORS} operators")
    return _sum(list(reversed(items)), leaves)


def _sum(rest: list[Any], leaves: Leaves) -> AffineExpr:
    """Reads all of `rest`, which holds the items last first."""
    total = _product(rest, leaves)
    while rest:
        sign = rest.pop()
        if sign not in ("+", "-"):
            raise DamageError(f"{quote(render([sign]))} does not belong in an affine expression")
        term = _product(rest, leaves)
        total = combine("+", total, term if sign == "+" else combine("*", term, _MINUS_ONE))
    return total


def _product(rest: list[Any], leaves: Leaves) -> AffineExpr:
    product = _factor(rest, leaves)
    while rest and rest[-1] in _PRODUCTS:
        product = combine(rest.pop(), product, _factor(rest, leaves))
    return product


def _factor(rest: list[Any], leaves: Leaves) -> AffineExpr:
    if not rest:
        raise DamageError("an affine expression ends too soon")
    item = rest.pop()
    if item == "-":
        return combine("*", _factor(rest, leaves), _MINUS_ONE)
    if is_group(item, "("):
        return _sum(item[::-1], leaves)
    if item == "symbol" and rest and is_group(rest[-1], "(") and len(rest[-1]) == 1:
        item = rest.pop()[0]
    return (None if type(item) is Group else leaves(item)) or constant(integer(item))


def _signature(items: Sequence[Any], separator: str) -> tuple[int, int, Leaves, list[list[Any]]]:
    """Reads `(dims)[symbols] separator (parts)`."""
    shaped = len(items) in (3, 4) and items[-2] == separator and is_group(items[0], "(") and is_group(items[-1], "(")
    if not shaped or (len(items) == 4 and not is_group(items[1], "[")):
        raise DamageError(f"expected (dimensions)[symbols] {separator} (…), not {quote(render(items))}")
    dims, symbols = split(items[0]), split(items[1]) if len(items) == 4 else []
    names = {render(name): AffineExpr("dim", n) for n, name in enumerate(dims)}
    names |= {render(name): AffineExpr("symbol", n) for n, name in enumerate(symbols)}
    return len(dims), len(symbols), names.get, split(items[-1])


def affine_map(items: Sequence[Any]) -> AffineMap:
    dims, symbols, leaves, results = _signature(items, "->")
    return AffineMap(dims, symbols, tuple(expression(result, leaves) for result in results))


def affine_set(items: Sequence[Any]) -> AffineSet:
    dims, symbols, leaves, parts = _signature(items, ":")
    constraints, equalities = [], []
    for part in parts:
        at = next((n for n, item in enumerate(part) if item in (">=", "<=", "==")), None)
        if at is None:
            raise DamageError(f"the constraint {quote(render(part))} compares nothing")
        left, right = expression(part[:at], leaves), expression(part[at + 1 :], leaves)
        greater, lesser = (right, left) if part[at] == "<=" else (left, right)
        constraints.append(combine("+", greater, combine("*", lesser, _MINUS_ONE)))
        equalities.append(part[at] == "==")
    return AffineSet(dims, symbols, tuple(constraints), tuple(equalities))


def _symbols(items: Sequence[Any]) -> list[int]:
    found = []
    for before, item in zip([None, *items], items, strict=False):
        if type(item) is Group:
            found += values_in(item) if before == "symbol" else _symbols(item)
    return found


def inline_map(results: Sequence[Sequence[Any]]) -> tuple[AffineMap, list[int]]:
    """The map and its operands, for expressions over values such as `%i + 1` and `symbol(%n)`."""
    symbols = {value: n for n, value in enumerate(value for result in results for value in _symbols(result))}
    dims = [value for result in results for value in values_in(result) if value not in symbols]
    leaves = {value: AffineExpr("dim", n) for n, value in enumerate(dims)}
    leaves |= {value: AffineExpr("symbol", n) for value, n in symbols.items()}
    expressions = tuple(expression(result, leaves.get) for result in results)
    return AffineMap(len(dims), len(symbols), expressions), [*dims, *symbols]
