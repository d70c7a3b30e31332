"""Signs of damage in an op whose grammar is not known. Each is something that no dialect's printer writes."""

from __future__ import annotations

from typing import Any

from pimviz.core.ir.attributes import Opaque
from pimviz.core.ir.form import Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.literals import is_type, unquote
from pimviz.core.ir.readers import READERS
from pimviz.core.ir.tokens import Group, is_group, is_word, render, split, values_in
from pimviz.support.errors import quote

UNFINISHED = frozenset([",", ":", "->", "=>", "=", "to", "into", "::"])
"""No op ends with one of these."""

_FOREIGN = frozenset("~`&;\\'$@#!^/\ufffd")
_SIGNS = frozenset("<>-")
_TYPED_DIALECTS = ("affine.", "arith.", "bufferization.", "linalg.", "math.", "memref.", "scf.", "tensor.", "vector.")
_BARE_OPS = frozenset(
    ["builtin.module", "builtin.func", "builtin.unrealized_conversion_cast", "func.return", "func.call",
     "func.call_indirect", "func.constant"]
)  # fmt: skip


def check_tokens(tokens: list[str]) -> None:
    if not _FOREIGN.isdisjoint(tokens):
        raise DamageError(f"{quote(next(token for token in tokens if token in _FOREIGN))} is not MLIR")
    if tokens and tokens[-1] in UNFINISHED:
        raise DamageError(f"it ends too soon, after {quote(tokens[-1])}")
    if tokens and tokens[-1][0] == '"':
        unquote(tokens[-1])


def check_bare_name(name: str) -> None:
    """Few ops are written without their dialect in a module or a function."""
    if name.startswith(("builtin.", "func.")) and name not in _BARE_OPS:
        raise DamageError(f"{quote(name.partition('.')[2])} is not the name of an op")


def check_alias(value: Any) -> None:
    """Few kinds of attribute are kept only as text."""
    if isinstance(value, Opaque) and not value.startswith(("#", "loc(", "distinct[", "sparse<", "opaque<", '"')):
        raise DamageError(f"{quote(value)} is not an attribute")


def check_signs(items: list[Any]) -> None:
    """Refuses what is left of an arrow or of angle brackets. A comparison or a difference is no such thing."""
    for at, item in enumerate(items):
        if type(item) is Group:
            check_signs(item)
        elif item in _SIGNS:
            before, after = items[at - 1] if at else None, items[at + 1] if at + 1 < len(items) else None
            if item == "-" and (after is None or is_type(after) or (is_group(after, "(") and not after)):
                raise DamageError("expected '->', not '-'")
            if item == "-" and is_group(before, "(") and is_group(after, "(") and not values_in([after]):
                raise DamageError("expected '->', not '-'")
            if item != "-" and int not in (type(before), type(after)):
                raise DamageError(f"{quote(item)} {'is not closed' if item == '<' else 'closes no bracket'}")


def check_custom(op: Header) -> None:
    form, items = op.form, op.items
    _check_lists(op.head)
    if op.tail and items[-2] in (":", "->") and is_word(items[-1]) and not is_type(items[-1]):
        raise DamageError(f"expected a type, not {quote(items[-1])}")
    if None in form.result_types and not form.written_types and form.name.startswith(_TYPED_DIALECTS):
        raise DamageError("a type is missing")
    if form.results and items[-2:] == ["->", []]:
        raise DamageError("it names results, but has none")
    if not items and form.name.startswith(_TYPED_DIALECTS) and any(name.startswith(form.name) for name in READERS):
        raise DamageError("its name is cut off")
    if form.name.startswith(("arith.", "math.")) and "," in op.head and not all(map(values_in, split(op.head))):
        raise DamageError(f"expected a list of values, not {quote(render(op.head))}")
    if op.head and is_group(op.head[0], "(") and "->" in op.tail:
        parts, types = split(op.head[0]), op.types_in(op.tail[: op.tail.index("->")])
        if len(parts) == len(types) > len(form.operands):
            raise DamageError(f"expected a value for each type, not {quote(render(op.head[:1]))}")


def _check_lists(head: list[Any]) -> None:
    """A printer may shorten a long list of values, as `%0 ... %7`, `%0 to %7` or `%0 x8`."""
    for items in [head, *(item for item in head if type(item) is Group)]:
        for part in split(items) if values_in(items) else ():
            ranged = items is not head and len(part) > 1 and type(part[0]) is int
            spanned = ranged and part[1] == "to" and len(part) in (3, 5) and "for" not in part
            repeated = ranged and type(part[1]) is str and part[1].rstrip("0123456789") == "x"
            if spanned or repeated or "..." in part or ".." in part:
                raise DamageError(f"the list {quote(render(items))} is shortened, so not all operands are known")
