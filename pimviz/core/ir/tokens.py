"""Tokens, and the trees that brackets make of them.

A token is a string. A word with its angle brackets, such as `memref<4xf32>`, is one token, so that a type is looked
at once however often it is written. In a tree, a value is an `int`: its place among the names in the op's text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pimviz.core.ir.limits import MAX_DEPTH, DamageError, LimitError
from pimviz.support.errors import quote

STRING = r'"(?:[^"\\]++|\\.)*+"'
VALUE = r"%(?:\d\w*+|[\w$.-]+(?<!-(?=>)))(?:\#\d+)?"
REGION = "{…}"
"""Stands for a region among an op's tokens."""

# `>=` compares only in an affine set, so `memref<4xf32>= dense<0.0>` still closes its bracket.
_AT_LEAST = r"(?<=\s)>=|>=(?=\s*[-\d(]|\s*[ds]\d)"


def _angles(depth: int) -> str:
    """Angle brackets that hold no value, comment or stray quote. Deeper ones are matched by `tree`."""
    inner = f"|{_angles(depth - 1)}" if depth else ""
    return rf'<(?:[^<>"%/=-]++|[-=]>?+|<=|{_AT_LEAST}|{STRING}{inner})*+>'


_TOKEN = re.compile(
    rf"""\s*+(
    [,()\[\]}}] | \d++(?![\w.]) | [%:=](?=\ ) | \#-\}} | {VALUE}
    | (?:[A-Za-z_][\w$.]*+|[#!][\w$.-]+(?<!-(?=>)))(?:(?!<=){_angles(4)})?
    | \d+\.\d*(?:[eE][-+]?\d+)? | \0?\d\w*+ | @?{STRING} | [@^][\w$.-]+(?<!-(?=>))
    | //.* | ".* | -> | => | == | <= | {_AT_LEAST} | :: | \.\.\.? | \{{-\# | \S
    )""",
    re.VERBOSE,
)
_CLOSER = {"(": ")", "[": "]", "{": "}", "<": ">"}
_NOT_LEAVES = frozenset("()[]{}<>%")
_NO_SPACE_AFTER = frozenset(["(", "[", "{", "<", "::", ""])
_NO_SPACE_BEFORE = frozenset([")", "]", "}", ">", ",", "::"])


def tokenize(line: str) -> list[str]:
    """The tokens of one line, without its comment. No token spans lines."""
    tokens = _TOKEN.findall(line.rstrip())
    if tokens and tokens[-1].startswith("//"):
        tokens.pop()
    return tokens


def is_word(item: Any) -> bool:
    return type(item) is str and (item[0].isalpha() or item[0] == "_")


class Group(list[Any]):
    """The items between two brackets."""

    __slots__ = ("bracket",)
    bracket: str


def is_group(item: Any, bracket: str) -> bool:
    return type(item) is Group and item.bracket == bracket


def tree(tokens: Iterable[str], first_value: int = 0, depth: int = 0) -> list[Any]:
    """Items: tokens, a `Group` for each pair of brackets, and a number for each `%`. They lie `depth` brackets deep."""
    items: Any = []
    outer: list[Any] = []
    value = first_value
    for token in tokens:
        if token not in _NOT_LEAVES:
            items.append(token)
        elif token == "%":
            items.append(value)
            value += 1
        elif token == ">" and not (outer and items.bracket == "<"):
            items.append(token)
        elif token in _CLOSER:
            if depth + len(outer) >= MAX_DEPTH:
                raise LimitError(f"brackets nest deeper than the limit of {MAX_DEPTH}")
            outer.append(items)
            items = Group()
            items.bracket = token
        elif token != ">" and outer and _CLOSER[items.bracket] == token:
            group, items = items, outer.pop()
            items.append(group)
        else:
            while token != ">" and outer and items.bracket == "<":  # That one was a comparison.
                items = _dissolve(items, outer)
            if not outer or _CLOSER[items.bracket] != token:
                raise DamageError(f"{quote(token)} closes no bracket")
            group, items = items, outer.pop()
            if token == ">" and items and _takes_angles(items[-1]) and not values_in(group):
                items[-1] += render([group])
            else:
                items.append(group)
    while outer and items.bracket == "<" and outer[-1] and type(outer[-1][-1]) is int:
        items = _dissolve(items, outer)
    if outer:
        raise DamageError(f"{quote(items.bracket)} is not closed")
    return items


def _dissolve(group: Group, outer: list[Any]) -> Any:
    items = outer.pop()
    items += ["<", *group]
    return items


def _takes_angles(item: Any) -> bool:
    return (is_word(item) or (type(item) is str and item[0] in "#!")) and item[-1] != ">"


def values_in(items: Iterable[Any]) -> list[int]:
    """The values among the items, at any depth, in order."""
    found = []
    for item in items:
        if type(item) is int:
            found.append(item)
        elif type(item) is Group:
            found += values_in(item)
    return found


def split(items: Sequence[Any]) -> list[list[Any]]:
    """The items, parted at commas. No items give no parts."""
    if "," not in items:
        return [list(items)] if items else []
    part: list[Any] = []
    parts = [part]
    for item in items:
        if item == ",":
            parts.append(part := [])
        else:
            part.append(item)
    return parts


def render(items: Iterable[Any]) -> str:
    """The items as text with regular spacing, and `%` for each value."""
    pieces: list[str] = []
    previous = ""
    for item in items:
        if type(item) is Group:
            text = item.bracket + render(item) + _CLOSER[item.bracket]
            tight = previous == "%" or (item.bracket == "(" and is_word(previous or " "))
        else:
            text = "%" if type(item) is int else item
            tight = text in _NO_SPACE_BEFORE or (previous == "-" and len(pieces) == 1)
        pieces.append(text if tight or previous in _NO_SPACE_AFTER else " " + text)
        previous = text
    return "".join(pieces)
