"""What a name in a condition stands for: a parameter, a computed constant, or something that varies."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from pimviz.analysis.generators.conditions import Expression, Undecidable, parse

SCRIPT_SWITCHES = ("prefetch", "clamp_min", "clamp_max")
SCRIPT_NAMES = ("max_mr", *SCRIPT_SWITCHES)
"""The flags of XNNPACK's dump-jit-output. They are parameters however the source declares them."""

_TYPES = {
    "bool": re.compile("bool"),
    "float": re.compile("float|double"),
    "unsigned": re.compile(r"unsigned|size_t|uint\w+_t"),
    "signed": re.compile(r"int|long|short|char|ssize_t|ptrdiff_t|int\w+_t"),
}
_ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"}
_TYPE_SIGNS = {"::", "<", ">", "*", "&"}


def _split_at_commas(words: Sequence[str]) -> Iterator[Sequence[str]]:
    depth = start = 0
    for index, word in enumerate(words):
        depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
        if word == "," and not depth:
            yield words[start:index]
            start = index + 1
    yield words[start:]


def _type_of(words: Sequence[str]) -> str | None:
    if "*" in words or "<" in words:
        return None
    return next((name for name, spelling in _TYPES.items() if any(map(spelling.fullmatch, words))), None)


def assigned(words: Sequence[str]) -> set[str]:
    """The plain names that the tokens assign to, count up or count down."""
    around = zip(["", *words], words, [*words[1:], ""], strict=False)
    return {
        word
        for before, word, after in around
        if word.isidentifier() and before not in (".", "->") and (after in _ASSIGNMENTS or before in ("++", "--"))
    }


class Scope:
    """The names in sight. Each leads to a constant's expression, to a parameter's type, or to why it is undecidable."""

    def __init__(self) -> None:
        self._names: ChainMap[str, Expression | Undecidable | str | None] = ChainMap()

    @contextmanager
    def inner(self, varying: Iterable[str] = (), why: str = "a loop counter") -> Iterator[None]:
        """A block, in which the `varying` names take several values in one run of the generator."""
        self._names = self._names.new_child({name: Undecidable(f"{name} is {why}") for name in varying})
        try:
            yield
        finally:
            self._names = self._names.parents

    def expression(self, words: Sequence[str], line: int) -> Expression:
        def resolve(name: str) -> Expression:
            meaning = self._names.get(name)
            if isinstance(meaning, Undecidable):
                raise Undecidable(str(meaning))
            if isinstance(meaning, Expression):
                return meaning
            return Expression("name", line=line, value=name, type=meaning)

        return parse(words, line, resolve)

    def declare_arguments(self, words: Sequence[str]) -> None:
        for argument in _split_at_commas(words):
            head = argument[: argument.index("=")] if "=" in argument else argument
            if len(head) > 1:
                self._names[head[-1]] = _type_of(head[:-1])

    def declare(self, words: Sequence[str], line: int) -> None:
        """Note the locals of a statement, if it is a declaration."""
        specifiers: Sequence[str] = ()
        for declarator in _split_at_commas(words):
            cut = next((i for i, word in enumerate(declarator) if word in ("=", "(", "{", "[")), len(declarator))
            head, initialiser = declarator[:cut], declarator[cut:]
            specifiers = specifiers or head[:-1]
            if not head or not specifiers or not all(word.isidentifier() or word in _TYPE_SIGNS for word in head):
                return
            if initialiser and initialiser[0] == "=":
                initialiser = initialiser[1:]
            if initialiser and initialiser[0] == "{":
                initialiser = initialiser[1:-1]
            self._declare_local(head[-1], specifiers, initialiser, line)

    def _declare_local(self, name: str, specifiers: Sequence[str], initialiser: Sequence[str], line: int) -> None:
        kind = _type_of(specifiers)
        meaning: Expression | Undecidable | str | None = kind
        if name not in SCRIPT_NAMES:
            if varying := [word for word in initialiser if isinstance(self._names.get(word), Undecidable)]:
                meaning = Undecidable(f"{name} varies with {varying[0]}")
            elif "const" in specifiers or "constexpr" in specifiers:
                with suppress(Undecidable):
                    value = self.expression(initialiser, line)
                    meaning = Expression("constant", value, line=line, value=name, type=kind)
        self._names[name] = meaning
