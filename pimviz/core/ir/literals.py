"""Reading types and attributes, with the aliases and resources of one section."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.affine import AffineMap
from pimviz.core.ir.attributes import UNIT, Array, Integer, Opaque, Symbol, attribute_text
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.leaves import SCALAR, read_extent, read_number, read_scalar, read_strided
from pimviz.core.ir.limits import MAX_ALIAS_CHARS, MAX_ALIAS_GROWTH, MAX_DEPTH, MAX_RANK, DamageError, LimitError
from pimviz.core.ir.source import Source
from pimviz.core.ir.tokens import STRING, Group, is_group, is_word, render, split, tokenize, tree
from pimviz.core.ir.types import (
    ComplexType,
    FunctionType,
    MemRefType,
    Strided,
    TensorType,
    Type,
    VectorType,
)
from pimviz.support.errors import quote

_TYPE = re.compile(rf"(?:{SCALAR.pattern}|index|none)$|(?:memref|tensor|vector|complex|tuple)<|!.")
_SHAPE = re.compile(r"\s*+(?:(?:\d{1,19}|[?*]|\[\s*\d{1,19}\s*\])\s*+x\s*+)*+")
_USUAL_SHAPED = re.compile(
    rf"((?:\d{{1,19}}x){{0,{MAX_RANK}}})(i\d\d?|b?f16|f32|f64|index)"
    r"(?:, strided<\[(\d{1,19}(?:, \d{1,19})*)\](?:, offset: (\d{1,19}|\?))?>)?"
)
_ALIAS = re.compile(rf"{STRING}|[#!][\w$-]++(?![.<])")
_ALIAS_NAME = re.compile(r"[#!][\w$-]++(?![.<])")
_SPACES = re.compile(rf"({STRING})|\s+")
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_WORDS = {"true": True, "false": False, "unit": UNIT}
_MAX_TYPE_DEPTH = MAX_DEPTH // 2
_REUSE_DISCOUNT = 16  # Text that is used again is copied and compared, but not parsed.


def is_type(item: Any) -> bool:
    """Whether the item is a token that begins as a type does."""
    return type(item) is str and _TYPE.match(item) is not None


def uses_aliases(text: str) -> bool:
    return ("#" in text or "!" in text) and _ALIAS_NAME.search(text) is not None


def holds_data(text: str) -> bool:
    """Whether the text stands for a constant's data, which is its own section's."""
    return "\0" in text or "dense_resource" in text


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 16)]) if len(code) == 2 else {b"n": b"\n", b"t": b"\t"}.get(code, code)


def unquote(token: str) -> str:
    """The text of a string token."""
    if len(token) < 2 or token[-1] != '"':
        raise DamageError("a string is not closed")
    if "\\" not in token:
        return token[1:-1]
    return _ESCAPE.sub(_unescape, token[1:-1].encode(errors="replace")).decode(errors="backslashreplace")


class Literals:
    """Turns items into types and attributes. Each distinct token is read once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.aliases: dict[str, str] = {}
        self.resources: dict[str, str] = {}
        self._expanded: dict[str, str] = {}
        self._plain: dict[str, Any] = {}
        self._local: dict[str, tuple[Any, int]] = {}  # with the characters that aliases added
        self._alias_chars = 0
        self._depth = 0

    def start_file(self, source: Source) -> None:
        self.source, self._alias_chars = source, 0

    def start_section(self) -> None:
        self.aliases, self.resources, self._expanded, self._local = {}, {}, {}, {}

    def expand(self, text: str, depth: int = 0) -> str:
        """The text with aliases written out."""
        if not self.aliases or not uses_aliases(text):
            return text

        def written_out(match: re.Match[str]) -> str:
            name = match[0]
            if name not in self.aliases:
                return name
            if name not in self._expanded:
                if depth == MAX_DEPTH:
                    raise DamageError(f"the alias {quote(name)} is defined by itself, or by over {MAX_DEPTH} others")
                self._expanded[name] = self.expand(self.aliases[name], depth + 1)
            self._count_added(len(self._expanded[name]))
            return self._expanded[name]

        return _ALIAS.sub(written_out, text)

    def is_used(self, alias: str) -> bool:
        return alias in self._expanded

    def _count_added(self, chars: int) -> None:
        self._alias_chars += chars
        if self._alias_chars > (limit := MAX_ALIAS_CHARS + MAX_ALIAS_GROWTH * self.source.text_chars):
            raise LimitError(f"aliases add more than this file's limit of {limit:,} characters")

    def text(self, text: str) -> str:
        """Text that is kept as it is, but for aliases, runs of spaces and constants' data."""
        return self.source.digested(_SPACES.sub(lambda match: match[1] or " ", self.expand(text)))

    def type(self, items: Sequence[Any]) -> Type:
        """The type that is all of `items`."""
        if len(items) == 1 and type(items[0]) is str and isinstance(found := self.token(items[0]), Type):
            return found
        if len(items) == 3 and items[1] == "->" and is_group(items[0], "("):
            return FunctionType(self.types(items[0]), self.types(items[2] if is_group(items[2], "(") else items[2:]))
        raise DamageError(f"expected a type, not {quote(render(items))}" if items else "a type is missing")

    def types(self, items: Sequence[Any]) -> tuple[Type, ...]:
        return tuple([self.type(part) for part in split(items)])

    def dictionary(self, items: Sequence[Any]) -> dict[str, Any]:
        """The attributes in a pair of braces."""
        entries = {}
        for part in split(items):
            named = part and (is_word(part[0]) or (type(part[0]) is str and part[0][0] == '"'))
            if not named or (len(part) > 1 and part[1] != "="):
                raise DamageError(f"expected name = value, not {quote(render(part))}")
            name = unquote(part[0]) if part[0][0] == '"' else part[0]
            entries[name] = self.attribute(part[2:]) if len(part) > 1 else UNIT
        return entries

    def attribute(self, items: Sequence[Any]) -> Any:
        """The attribute that is all of `items`. One of a form that is not known is `Opaque`."""
        if not items:
            raise DamageError("an attribute's value is missing")
        first = items[0]
        type_ = None
        if len(items) > 2 and items[-2] == ":":
            items, type_ = items[:-2], self.type(items[-1:])
        if type(first) is str and (first[0].isdigit() or first == "-") and len(items) == 1 + (first == "-"):
            return read_number(items[-1], first == "-", type_)
        if len(items) == 1 and type(first) is str:
            value = self.token(first)
            if isinstance(value, Dense) and type_ is not None:
                return Dense(value.literal, type_, value.resource, self.resources)
            return value if type_ is None else Opaque(f"{attribute_text(value)} : {type_}")
        if len(items) == 1 and type(first) is Group and first.bracket in "[{":
            return self.dictionary(first) if first.bracket == "{" else tuple(map(self.attribute, split(first)))
        if len(items) == 3 and items[1] == "->" and is_group(first, "("):
            return self.type(items)
        names, signs = items[::2], items[1::2]
        if all(type(name) is str and name[0] == "@" for name in names) and signs == ["::"] * (len(names) - 1):
            return Symbol("::".join(map(self.token, names)))
        lacks_colon = len(items) > 1 and is_type(items[-1]) and items[-2] != ":"
        if lacks_colon or "=" in items or ">" in items or (is_group(first, "(") and items[1:2] == ["-"]):
            raise DamageError(f"{quote(render(items))} is not an attribute")
        return Opaque(self.text(render(items)) + ("" if type_ is None else f" : {type_}"))

    def token(self, token: str) -> Any:
        """The type or attribute that one token spells."""
        found = self._plain.get(token)
        if found is not None:
            return found
        if token in self._local:
            found, added = self._local[token]
            self._count_added(added // _REUSE_DISCOUNT)
            return found
        before = self._alias_chars
        self._depth += 1
        try:
            if self._depth > _MAX_TYPE_DEPTH:
                raise LimitError(f"types nest deeper than the limit of {_MAX_TYPE_DEPTH}")
            found = self._read(token)
        finally:
            self._depth -= 1
        if uses_aliases(token) or holds_data(token):
            self._local[token] = found, self._alias_chars - before
        else:
            self._plain[token] = found
        return found

    def _items(self, text: str) -> list[Any]:
        return tree(tokenize(text), depth=2 * self._depth)

    def _read(self, token: str) -> Any:
        if token.startswith(("memref<", "tensor<", "vector<")):
            return self._shaped(token[:6], token[7:-1])
        if token[0] == '"':
            return unquote(self.source.digested(token))
        if token[0] == "@":
            return Symbol(unquote(token[1:]) if token[1:2] == '"' else token[1:])
        if token in self.aliases:
            return self.attribute(self._items(self.expand(token)))
        head, bracket, body = token[:-1].partition("<")
        if not bracket:
            return _WORDS.get(token, read_scalar(token))
        if head == "strided":
            return read_strided(body)
        if head.removeprefix("#") == "affine_map":
            return affine_syntax.affine_map(self._items(body))
        if head.removeprefix("#") == "affine_set":
            return affine_syntax.affine_set(self._items(body))
        if head == "dense":
            return Dense(self.source.data(body.strip()), None)
        if head == "dense_resource":
            return Dense("", None, body.strip().strip('"'), self.resources)
        if head == "array":
            return self._array(self._items(body))
        if head == "complex":
            return ComplexType(self.type(self._items(body)))
        if head == "tuple":
            return Type(f"tuple<{', '.join(map(str, self.types(self._items(body))))}>")
        return (Type if token[0] == "!" else Opaque)(self.text(token))

    def _array(self, items: list[Any]) -> Any:
        element = self.type(items[:1])
        if items[1:2] not in ([], [":"]):
            raise DamageError(f"expected array<type: values>, not {quote(render(items))}")
        values = [self.attribute(part) for part in split(items[2:])]
        if not all(isinstance(value, int | float) for value in values):
            raise DamageError(f"expected numbers, not {quote(render(items[2:]))}")
        return Array([int(value) if type(value) is Integer else value for value in values], element)

    def _shaped(self, kind: str, body: str) -> Type:
        if kind != "vector" and (usual := _USUAL_SHAPED.fullmatch(body)):  # Most are read here, without tokens.
            sizes, element, strides, offset = usual.groups()
            shape = tuple(map(int, sizes.split("x")[:-1]))
            if strides is None:
                return (MemRefType if kind == "memref" else TensorType)(shape, self.token(element))
            layout = Strided(tuple(map(int, strides.split(","))), read_extent(offset or "0"))
            if kind == "memref" and len(layout.strides) == len(shape):
                return MemRefType(shape, self.token(element), layout)
        return self._any_shaped(kind, body)

    def _any_shaped(self, kind: str, body: str) -> Type:
        written = _SHAPE.match(body)[0]  # type: ignore[index]
        sizes = written.split("x")[:-1]
        if len(sizes) > MAX_RANK:
            raise LimitError(f"a {kind} has more than the limit of {MAX_RANK} dimensions")
        element_items, *extras = split(self._items(body[len(written) :])) or [[]]
        element = self.type(element_items)
        if ("*" in written and (len(sizes) > 1 or kind == "vector")) or ("[" in written and kind != "vector"):
            raise DamageError(f"{quote(written)} is not the shape of a {kind}")
        shape = tuple([read_extent(size.strip().strip("[]").strip()) for size in sizes]) if "*" not in written else None
        if kind == "vector":
            return VectorType(shape or (), element, tuple(n for n, size in enumerate(sizes) if "[" in size))
        if kind == "tensor":
            return TensorType(shape, element, ", ".join(attribute_text(self.attribute(e)) for e in extras) or None)
        return self._memref(shape, element, extras)

    def _memref(self, shape: Any, element: Type, extras: list[list[Any]]) -> MemRefType:
        layout = space = None
        if len(extras) >= 2 and extras[0][:2] == ["offset", ":"] and extras[1][:2] == ["strides", ":"]:
            layout = read_strided(f"{render(extras[1][2:])}, {render(extras[0])}")
            extras = extras[2:]
        for position, extra in enumerate(extras):
            value = self.attribute(extra)
            if isinstance(value, Strided | AffineMap) or position + 1 < len(extras) or _is_dialect_layout(value):
                layout = value
            elif value != 0:
                space = attribute_text(value).removesuffix(" : i64")
        if isinstance(layout, AffineMap) and layout.is_identity:
            layout = None
        if isinstance(layout, Strided) and (shape is None or len(layout.strides) != len(shape)):
            raise DamageError(f"{quote(layout)} does not have a stride for each dimension")
        return MemRefType(shape, element, layout, space)


def _is_dialect_layout(value: Any) -> bool:
    """A lone dialect attribute may be a layout or a space. A layout says so, or maps indices to something."""
    if not isinstance(value, Opaque):
        return False
    head, _, body = value.partition("<")
    return "space" not in head and ("layout" in head or "->" in body)
