"""A value together with the Python that gives it. What a screen shows and what it lets you copy are one expression."""

from __future__ import annotations

import functools
import hashlib
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

import pimviz

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Expression(Generic[T]):
    """`function(*arguments)`, which `spell` writes as Python, given the text of each argument.

    Nothing is computed until `Session.value` is asked. Expressions of one `key` have one value.
    """

    function: Callable[..., T]
    arguments: tuple[Expression[Any], ...]
    spell: Callable[..., str]
    key: str
    name: str | None = None
    known: T | None = None

    def giving(self, value: T) -> Expression[T]:
        """The same, with its value at hand: from work in the background, say."""
        return replace(self, known=value)

    def named(self, name: str) -> Expression[T]:
        """The same, but on a line of its own in the copied Python, as `name = ...`."""
        return replace(self, name=name)

    def attribute(self, name: str) -> Expression[Any]:
        return _apply(lambda owner: getattr(owner, name), [self], lambda owner: f"{owner}.{name}", f".{name}")

    def item(self, index: object) -> Expression[Any]:
        return _apply(lambda owner, at: owner[at], [self, index], "{}[{}]".format, "[]")

    def method(self, name: str, /, *arguments: object, **keywords: object) -> Expression[Any]:
        return _invoke(self.attribute(name), arguments, keywords)


def call(function: Callable[..., T], /, *arguments: object, **keywords: object) -> Expression[T]:
    """A call whose arguments are plain values or expressions. A keyword that is `None` is left out.

    Only a public function can be copied as Python. Any other function of a module can still make data for the page.
    """
    return _invoke(_callee(function), arguments, keywords)


@functools.lru_cache(512)
def _callee(function: Callable[..., Any]) -> Expression[Any]:
    direct = getattr(function, "spec", function)  # The page needs no validated `Figure`.
    identity = f"{function.__module__}.{function.__qualname__}"
    if "<" in identity:
        raise ValueError(f"{identity} is not a function of a module, so its name does not identify it")
    return Expression(lambda: direct, (), lambda: _public_name(function), identity)


def given(value: T, identity: str, spell: Callable[[], str]) -> Expression[T]:
    """A value that is at hand. `identity` must change when the value does."""
    return Expression(lambda: value, (), spell, _digest("given", identity))


def literal(value: Any) -> Expression[Any]:
    """A plain value, or a list or dict of expressions."""
    if isinstance(value, Expression):
        return value
    if type(value) in (str, int):
        return _simple(value)
    if isinstance(value, Mapping) and any(isinstance(item, Expression) for item in value.values()):
        names = list(value)
        spell = lambda *items: "{" + ", ".join(map("{!r}: {}".format, names, items)) + "}"  # noqa: E731
        return _apply(lambda *items: dict(zip(names, items, strict=True)), value.values(), spell, repr(names))
    if isinstance(value, list) and any(isinstance(item, Expression) for item in value):
        return _apply(lambda *items: list(items), value, lambda *items: f"[{', '.join(items)}]", "list")
    plain = _plain(value)
    text = repr(plain)
    return given(plain, text, lambda: text)


@functools.lru_cache(4096)
def _simple(value: str | int) -> Expression[Any]:
    text = repr(value)
    return given(value, text, lambda: text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {_plain(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | range | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise TypeError(f"this {type(value).__name__} cannot be written as Python: give the expression that makes it")


def program(results: Mapping[str, Expression[Any] | None]) -> str:
    """Python that runs by itself, and sets each name to its result."""
    lines: list[str] = []
    held: dict[str, str] = {}

    def text(expression: Expression[Any]) -> str:
        if expression.name is not None and held.get(expression.name) == expression.key:
            return expression.name
        spelled = expression.spell(*map(text, expression.arguments))
        if expression.name is None:
            return spelled
        name = next(name for name in _names(expression.name) if held.get(name, expression.key) == expression.key)
        if name not in held:
            held[name] = expression.key
            lines.append(f"{name} = {spelled}")
        return name

    for name, result in results.items():
        spelled = "None" if result is None else text(result)
        if spelled != name:
            lines.append(f"{name} = {spelled}")
    return "\n".join(["import pimviz", "", *lines, ""])


def _names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, 1 << 20))


def _public_name(function: Callable[..., Any]) -> str:
    name = function.__name__
    for module in (pimviz.plots,) if hasattr(function, "spec") else (pimviz, pimviz.static):
        if name in module.__all__ and getattr(module, name) is function:
            return f"{module.__name__}.{name}"
    raise ValueError(f"{function.__module__}.{name} is private, so it cannot be copied as Python")


def _invoke(callee: Expression[Any], arguments: tuple[object, ...], keywords: dict[str, object]) -> Expression[Any]:
    names = [name for name, value in keywords.items() if value is not None]
    count = len(arguments)

    def run(function: Callable[..., Any], *values: object) -> Any:
        return function(*values[:count], **dict(zip(names, values[count:], strict=True)))

    def spell(function: str, *texts: str) -> str:
        return f"{function}({', '.join([*texts[:count], *map('{}={}'.format, names, texts[count:])])})"

    return _apply(run, [callee, *arguments, *map(keywords.get, names)], spell, f"call {names}")


def _apply(function: Callable[..., T], arguments: Any, spell: Callable[..., str], identity: str) -> Expression[T]:
    parts = tuple(map(literal, arguments))
    return Expression(function, parts, spell, _digest(identity, *[part.key for part in parts]))


def _digest(*texts: str) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="backslashreplace"), digest_size=8).hexdigest()
