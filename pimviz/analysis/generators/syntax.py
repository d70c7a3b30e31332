"""A generator's control flow as a tree. Offsets say where each part lies; what lies between parts is plain text."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field

from pimviz.analysis.generators.conditions import Expression, Undecidable
from pimviz.analysis.generators.scopes import Scope, assigned
from pimviz.analysis.generators.tokens import Function, Source, functions, tokenize
from pimviz.support.errors import PimvizError

MAX_NESTING = 100
"""How deep statements may nest."""
MAX_CONDITIONS = 10_000
"""The most conditions and cases in one file."""

_CONTROL = {"if", "else", "switch", "for", "while", "do", "case", "default"}
_JUMPS = {"break", "continue", "return", "goto", "throw"}
_FILE_CONSTANT = re.compile(r"^(?:static |inline ){0,2}const(?:expr)? [^;\n]*(?=;)", re.MULTILINE)


@dataclass
class Condition:
    """What stands in an `if`, a `switch` or a `case`. It has an `expression`, or else a `reason` for having none."""

    text: str
    line: int
    names: list[str]
    expression: Expression | None = None
    reason: str = ""


@dataclass
class Statement:
    """A statement, from the offset `start` to `end`, with the statements in it.

    `kind` is a keyword (`if`, `switch`, `case`, `default`, `break`), or `jump` (any other way out of a case), `block`,
    `arm` (a branch of an `if`, whose body starts at `body_start`) or `plain`. A loop is plain text around its body.
    """

    kind: str
    start: int
    end: int
    inner: list[Statement] = field(default_factory=list)
    condition: Condition | None = None
    body_start: int = 0


@dataclass
class Syntax:
    functions: list[Statement] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    calls: dict[int, str] = field(default_factory=dict)
    """The mnemonic of each statement that is a call, by its offset."""
    asserts: dict[int, Condition] = field(default_factory=dict)
    """What each `assert` demands, by its offset. One that joins several with `&&` keeps those that can be read."""


def parse_source(source: Source) -> Syntax:
    syntax, scope, position = Syntax(), Scope(), 0
    for function in functions(source):
        for found in _FILE_CONSTANT.finditer(source.text, position, function.start):
            scope.declare([token.text for token in tokenize(source.text, *found.span())], source.line_at(found.start()))
        with scope.inner():
            syntax.functions.append(_Parser(source, function, scope, syntax).function())
        position = function.end
    return syntax


class _Parser:
    def __init__(self, source: Source, function: Function, scope: Scope, syntax: Syntax) -> None:
        self.source, self.stretch, self.scope, self.syntax = source, function, scope, syntax
        self.tokens, self.partner = function.tokens, function.partner
        self.words = [token.text for token in function.tokens]
        self.at = function.body
        self.depth = 0

    def function(self) -> Statement:
        if "(" in self.words[: self.at] and (opening := self.words.index("(")) in self.partner:
            self.scope.declare_arguments(self.words[opening + 1 : self.partner[opening]])
        return Statement("plain", self.stretch.start, self.stretch.end, [self.block()])

    def statement(self) -> Statement:
        self.depth += 1
        if self.depth > MAX_NESTING:
            cause = f"statements nest deeper than the limit of {MAX_NESTING}"
            raise self.source.error(cause, self.tokens[self.at].start)
        match self.words[self.at]:
            case "{":
                result = self.block()
            case "if":
                result = self.chain()
            case "switch":
                result = self.switch()
            case "for" | "while" | "do":
                result = self.loop()
            case "case" | "default":
                result = self.label()
            case "else":
                raise self.source.error("this else follows no if", self.tokens[self.at].start)
            case _:
                result = self.plain()
        self.depth -= 1
        return result

    def finished(self, kind: str, first: int, *inner: Statement) -> Statement:
        """The statement that runs from token `first` to here."""
        return Statement(kind, self.tokens[first].start, self.tokens[self.at - 1].end, list(inner))

    def block(self) -> Statement:
        first, closing, inner = self.at, self.partner[self.at], []
        self.at += 1
        with self.scope.inner():
            while self.at < closing:
                inner.append(self.statement())
        self.at = closing + 1
        return self.finished("block", first, *inner)

    def body(self) -> Statement:
        if self.words[self.at] == "}":
            raise self.source.error("a statement is missing before this }", self.tokens[self.at].start)
        return self.statement()

    def header(self) -> tuple[int, int]:
        """Pass a keyword and its round brackets, and give the range of tokens between them."""
        keyword = self.tokens[self.at]
        opening = self.at + 1 + (self.words[self.at + 1] == "constexpr")
        closing = self.partner.get(opening) if self.words[opening] == "(" else None
        inside = self.words[opening:closing]
        if closing is None or inside.count("{") != inside.count("}"):
            raise self.source.error(f"unbalanced brackets after this {keyword.text}", keyword.start)
        self.at = closing + 1
        return opening + 1, closing

    def condition(self, first: int, last: int) -> Condition:
        words, line = self.words[first:last], self.source.line_at(self.tokens[first - 1].start)
        text = " ".join(self.source.text[self.tokens[first - 1].end : self.tokens[last].start].split())
        condition = Condition(text, line, [word for word in words if word.isidentifier()])
        try:
            condition.expression = self.scope.expression(words, line)
        except Undecidable as why:
            condition.reason = str(why)
        self.syntax.conditions.append(condition)
        if len(self.syntax.conditions) > MAX_CONDITIONS:
            raise PimvizError(f"has more than the limit of {MAX_CONDITIONS:,} conditions and cases", line=line)
        return condition

    def chain(self) -> Statement:
        first, arms = self.at, list[Statement]()
        while not arms or (arms[-1].condition and self.words[self.at] == "else"):
            arm_first = self.at
            self.at += bool(arms)
            condition = self.condition(*self.header()) if self.words[self.at] == "if" else None
            if "".join(self.words[self.at : self.at + 5]) in ("[[likely]]", "[[unlikely]]"):
                self.at += 5
            body_start = self.tokens[self.at - 1].end
            arms.append(self.finished("arm", arm_first, self.body()))
            arms[-1].condition, arms[-1].body_start = condition, body_start
        return self.finished("if", first, *arms)

    def switch(self) -> Statement:
        first = self.at
        condition = self.condition(*self.header())
        switch = self.finished("switch", first, self.body())
        switch.condition = condition
        return switch

    def label(self) -> Statement:
        first = self.at
        while self.words[self.at] != ":":
            if self.words[self.at] in (";", "{", "}"):
                raise self.source.error(f"this {self.words[first]} has no colon", self.tokens[first].start)
            self.at += 1
        self.at += 1
        label = self.finished(self.words[first], first)
        if label.kind == "case":
            label.condition = self.condition(first + 1, self.at - 1)
        return label

    def loop(self) -> Statement:
        first, keyword = self.at, self.words[self.at]
        if keyword == "do":
            self.at += 1
            header = []
        else:
            header = self.words[slice(*self.header())]
        counters = assigned(header) | assigned(self.words[self.at : self.partner.get(self.at, self.at)])
        if keyword == "for" and ";" not in header and ":" in header:
            counters.update(header[: header.index(":")])
        with self.scope.inner(counters):
            inner = [self.body()]
        if keyword == "do" and self.words[self.at] == "while":
            inner.append(self.statement())
        return self.finished("plain", first, *inner)

    def plain(self) -> Statement:
        """Up to a semicolon, or to the next keyword after a macro or label that has none.

        Braces in it are read as blocks: those of a list hold nothing to resolve, and those of a lambda may.
        """
        first, words, inner, arguments = self.at, self.words, [], list[str]()
        while words[self.at] not in (";", "}") and words[self.at] not in _CONTROL:
            if words[self.at] == "{":
                with self.scope.inner(arguments, "an argument of a lambda"):
                    inner.append(self.block())
                continue
            if words[self.at] == "(" and words[self.at - 1] == "]":
                arguments = words[self.at : self.partner.get(self.at, self.at)]
            self.at += 1
        if words[self.at] == ";":
            if words[first] not in _JUMPS:
                self.note(first)
            self.at += 1
        kind = "break" if words[first] == "break" else "jump" if words[first] in _JUMPS else "plain"
        return self.finished(kind, first, *inner)

    def note(self, first: int) -> None:
        """Remember the statement from token `first` to here as a call, or as a declaration."""
        words, start, name = self.words[first : self.at], self.tokens[first].start, 0
        while name + 2 < len(words) and words[name + 1] in (".", "->", "::"):
            name += 2
        if name + 1 < len(words) and words[name].isidentifier() and words[name + 1] == "(":
            self.syntax.calls[start] = words[name]
            if words[0] == "assert" and self.partner.get(first + 1) == self.at - 1:
                self.demand(first + 2, self.at - 1, start)
        else:
            self.scope.declare(words, self.source.line_at(start))

    def demand(self, first: int, last: int, start: int) -> None:
        line, cuts, readable, at = self.source.line_at(start), [first - 1], [], first
        while at < last:
            if self.words[at] in ("||", "or", "?"):  # Its `&&` is then not the outermost operator.
                del cuts[1:]
                break
            cuts += [at] * (self.words[at] in ("&&", "and"))
            at = self.partner.get(at, at) + 1
        for before, end in zip(cuts, [*cuts[1:], last], strict=True):
            with suppress(Undecidable, PimvizError):
                readable.append(self.scope.expression(self.words[before + 1 : end], line))
        text = " ".join(self.source.text[self.tokens[first - 1].end : self.tokens[last].start].split())
        with suppress(PimvizError):
            self.syntax.asserts[start] = Condition(text, line, [], Expression("&&", *readable, line=line))
