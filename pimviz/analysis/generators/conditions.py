"""C expressions over numbers and names: parsed into trees and worked out here, never run."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pimviz.support.errors import PimvizError

MAX_DEPTH = 100
"""How deep a condition may nest, with the constants that it uses."""

Number = bool | int | float

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "^": operator.xor, "|": operator.or_, "<<": operator.lshift, ">>": operator.rshift}
_LOOSEST_FIRST = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {sign: level for level, signs in enumerate(_LOOSEST_FIRST) for sign in signs.split()}
_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "not_eq": "!="}
_NOT_NAMES = {"nullptr", "NULL", "sizeof", "this"}
_LARGEST = 1 << 128

_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9][0-9]{0,32})(?:u?(?:ll?|z)?|(?:ll?|z)u)")
_FLOAT = re.compile(r"((?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)[fl]?")


class Undecidable(Exception):
    """A condition that no setting of the parameters decides. The message says why."""


class Expression:
    """A `number`, a parameter's `name`, a computed `constant`, or an operator, with what it applies to.

    `value` is the number, or the name. `type` is what a name was declared as, where that is known.
    """

    __slots__ = ("depth", "kind", "line", "operands", "size", "type", "value")

    def __init__(self, kind: str, *operands: Expression, line: int, value: Any = None, type: str | None = None) -> None:
        self.kind, self.operands, self.line, self.value, self.type = kind, operands, line, value, type
        self.depth: int = 1 + max((operand.depth for operand in operands), default=0)
        self.size: int = 1 + sum([operand.size for operand in operands])
        if self.depth > MAX_DEPTH:
            raise _too_deep(line)


def _too_deep(line: int) -> PimvizError:
    return PimvizError(f"the condition nests deeper than the limit of {MAX_DEPTH}", line=line)


def nodes(roots: Sequence[Expression]) -> Iterator[Expression]:
    """Each expression under the roots, once, from left to right."""
    seen: set[Expression] = set()
    stack = list(reversed(roots))
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            stack.extend(reversed(node.operands))
            yield node


def literal(text: str) -> Number | None:
    """The value of a C literal, or `None` if the text is not one."""
    if text in ("true", "false"):
        return text == "true"
    text = text.lower().replace("'", "") if not text.startswith("'") else ""
    if whole := _INTEGER.fullmatch(text):
        digits = whole[1]
        return int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0)
    return float(real[1]) if (real := _FLOAT.fullmatch(text)) else None


def parse(words: Sequence[str], line: int, resolve: Callable[[str], Expression]) -> Expression:
    """The tree of an expression's tokens. `resolve` says what a name stands for. Raises `Undecidable`."""
    rest = [_SPELLINGS.get(word, word) for word in reversed(words)]
    unreadable = Undecidable("it is more than arithmetic on numbers and names")

    def operand(depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise _too_deep(line)
        word = rest.pop() if rest else ""
        if word == "(":
            inner = binary(0, depth + 1)
            if not rest or rest.pop() != ")":
                raise unreadable
            return inner
        if word in ("!", "-", "~", "+"):
            return Expression(word, operand(depth + 1), line=line)
        if (number := literal(word)) is not None:
            return Expression("number", line=line, value=number)
        if not word.isidentifier() or word in _NOT_NAMES:
            raise unreadable
        return resolve(word)

    def binary(loosest: int, depth: int) -> Expression:
        left = operand(depth)
        while rest and _PRECEDENCE.get(rest[-1], -1) >= loosest:
            sign = rest.pop()
            operands = [left, binary(_PRECEDENCE[sign] + 1, depth + 1)]
            while sign in ("&&", "||") and rest and rest[-1] == sign:  # A long list of alternatives stays flat.
                operands.append(binary(_PRECEDENCE[rest.pop()] + 1, depth + 1))
            left = Expression(sign, *operands, line=line)
        return left

    result = binary(0, 0)
    if rest:
        raise unreadable
    return result


class Evaluator:
    """Works out expressions for one setting, each at most once, with C's division and short circuits."""

    def __init__(self, setting: Mapping[str, Number]) -> None:
        self._setting = setting
        self._known: dict[Expression, Number] = {}

    def __call__(self, node: Expression) -> Number:
        if node not in self._known:
            value = self._compute(node)
            if isinstance(value, int) and abs(value) > _LARGEST:
                raise PimvizError("the condition overflows", line=node.line)
            self._known[node] = value
        return self._known[node]

    def _compute(self, node: Expression) -> Number:
        match node.kind:
            case "number":
                return node.value
            case "name" | "constant" if node.value in self._setting:
                return _converted(self._setting[node.value], node)
            case "name":
                name = node.value
                raise PimvizError(f"this condition needs a value for {name}: give {name}=NUMBER", line=node.line)
            case "constant":
                return _converted(self(node.operands[0]), node)
            case "&&":
                return all(map(self, node.operands))
            case "||":
                return any(map(self, node.operands))
        values = list(map(self, node.operands))
        return _unary(node, values[0]) if len(values) == 1 else _binary(node, *values)


def _converted(value: Number, node: Expression) -> Number:
    if node.type == "bool":
        return bool(value)
    if node.type in ("signed", "unsigned") and math.isfinite(value):
        return int(value)
    return float(value) if node.type == "float" else value


def _unary(node: Expression, value: Number) -> Number:
    if node.kind == "~":
        return ~_whole(value, node)
    return not value if node.kind == "!" else -value if node.kind == "-" else value


def _binary(node: Expression, left: Number, right: Number) -> Number:
    sign = node.kind
    if sign in COMPARISONS:
        return COMPARISONS[sign](left, right)
    if sign in _ARITHMETIC:
        return _ARITHMETIC[sign](left, right)
    if sign in _BITWISE:
        if sign in ("<<", ">>") and not 0 <= right <= 63:
            raise PimvizError(f"the condition shifts by {right}, which is not from 0 to 63", line=node.line)
        return _BITWISE[sign](_whole(left, node), _whole(right, node))
    if not right:
        raise PimvizError("division by zero in the condition", line=node.line)
    if sign == "/" and (isinstance(left, float) or isinstance(right, float)):
        return left / right
    quotient = abs(_whole(left, node)) // abs(_whole(right, node)) * (1 if (left < 0) == (right < 0) else -1)
    return quotient if sign == "/" else left - quotient * right


def _whole(value: Number, node: Expression) -> int:
    if isinstance(value, float):
        raise PimvizError(f"{node.kind} takes integers, and the condition gives it {value}", line=node.line)
    return int(value)
