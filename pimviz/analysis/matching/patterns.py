"""A pattern, read into steps. Each line is `[%name =] op[(operands)] [{attributes}] [-> type]`, or a type."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pimviz.analysis.matching.wildcards import TypeTest, name_test, predicate_number, type_test
from pimviz.core.ir import parse_attribute
from pimviz.support.errors import PimvizError, quote

MAX_PATTERN_CHARACTERS = 20_000
MAX_PATTERN_LINES = 64
MAX_PATTERN_NESTING = 32

ANY_VALUE = object()
"""The value of an attribute that only has to be present."""

T = TypeVar("T")

_NAME = re.compile(r"%[\w$.\-]+")
_OP_NAMES = re.compile(r'"?[\w$.*]+"?(?:[ \t]*\|[ \t]*"?[\w$.*]+"?)*')
_TYPE_START = re.compile(r"!|\w+[ \t]*<|(?:[su]?i[\d*]+|[bt]?f[\d*]+(?:E\w+)?|index|none)[ \t]*(?:$|;|//)")
_ATTRIBUTE_NAME = re.compile(r'[A-Za-z_][\w$.]*|"[^"]*"')
_SPACE = re.compile(r"\s*(?://.*)?")
_SIGN = re.compile(r'"(?:\\.|[^"\\])*"?|->|//|>=(?= *-?\d)|<=|[<(\[{,;}\])>]')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


class Slot(NamedTuple):
    """One operand or result: the `name` that it binds, and the test of its `type`. Either may be absent."""

    name: str | None = None
    type: TypeTest | None = None


@dataclass
class Step:
    """One line of a pattern. `op` tests an op's name; a line without one finds the values that fit `results[0]`.

    `None` among `operands` is any run of them. `operands` and `results` are `None` where they are unconstrained.
    With `any_result`, the one slot in `results` may be any of the op's results.
    """

    line: int
    column: int
    op: Callable[[str], bool] | None = None
    operands: list[Slot | None] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    results: list[Slot] | None = None
    any_result: bool = False
    op_names: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [slot.name for slot in [*(self.results or ()), *(self.operands or ())] if slot and slot.name]


class Pattern(NamedTuple):
    steps: list[Step]
    names: Counter[str]
    """How often each name occurs, in the order written."""


def parse_pattern(text: str) -> Pattern:
    """Raises `PimvizError` with the line and column, and with that line and a mark under it in the cause."""
    if not isinstance(text, str):
        raise PimvizError(f"a pattern is text, not {type(text).__name__}")
    if len(text) > MAX_PATTERN_CHARACTERS:
        raise PimvizError(f"the pattern is longer than the limit of {MAX_PATTERN_CHARACTERS:,} characters")
    lines = text.removeprefix("\ufeff").splitlines()
    steps = [step for number, line in enumerate(lines, 1) for step in _Reader(line, number).steps()]
    if not steps:
        raise PimvizError("the pattern is empty; try an op name, such as memref.subview", line=1, column=1)
    if len(steps) > MAX_PATTERN_LINES:
        raise PimvizError(f"the pattern has more lines than the limit of {MAX_PATTERN_LINES}")
    joined, apart = set(steps[0].names), steps[1:]
    while near := [step for step in apart if joined.intersection(step.names)]:
        joined.update(name for step in near for name in step.names)
        apart = [step for step in apart if step not in near]
    if apart:
        cause = "this line shares no %name with the first, so every hit of one would pair with every hit of the other"
        raise _Reader(lines[apart[0].line - 1], apart[0].line).error(cause, apart[0].column - 1)
    return Pattern(steps, Counter(name for step in steps for name in step.names))


class _Reader:
    def __init__(self, text: str, line: int) -> None:
        self.text, self.line, self.at = text, line, 0

    def error(self, cause: str, at: int | None = None) -> PimvizError:
        at = self.at if at is None else at
        start = max(0, at - 60)
        shown = self.text[start : at + 40].replace("\t", " ")
        return PimvizError(f"bad pattern: {cause}\n  {shown}\n  {' ' * (at - start)}^", line=self.line, column=at + 1)

    def expected(self, what: str) -> PimvizError:
        rest = self.text[self.at :].split()
        return self.error(f"expected {what}, found {quote(rest[0][:20]) if rest else 'the end of the line'}")

    def match(self, regex: re.Pattern[str]) -> str | None:
        if found := regex.match(self.text, self.at):
            self.advance(found.end())
        return found[0] if found else None

    def advance(self, to: int) -> None:
        self.at = _SPACE.match(self.text, to).end()  # type: ignore[union-attr]

    def take(self, sign: str) -> bool:
        if found := self.text.startswith(sign, self.at):
            self.advance(self.at + len(sign))
        return found

    def steps(self) -> list[Step]:
        """A semicolon parts lines too, for the sake of the command line."""
        steps = []
        self.advance(0)
        while self.at < len(self.text):
            steps.append(self.step())
            if not self.take(";") and self.at < len(self.text):
                raise self.expected("(operands), {attributes}, -> type or the end of the line, in that order")
        return steps

    def step(self) -> Step:
        step, names = Step(self.line, self.at + 1), list[str | None]()
        while name := self.match(_NAME):
            names.append(name)
            if not self.take(","):
                break
        if (len(names) == 1 and self.take(":")) or (not names and _TYPE_START.match(self.text, self.at)):
            step.results = [Slot(names[0] if names else None, self.type())]
            return step
        if names and not self.take("="):
            raise self.expected("= after the name")
        if not (op_names := self.match(_OP_NAMES)):
            raise self.expected("an op name or a type")
        step.op, step.op_names = name_test(op_names), tuple(name.strip(' \t"') for name in op_names.split("|"))
        if self.take("("):
            step.operands = self.listed(self.operand, ")")
        if self.take("{"):
            step.attributes = dict(self.listed(lambda: self.attribute(op_names), "}"))
        self.results(step, names)
        return step

    def results(self, step: Step, names: list[str | None]) -> None:
        arrow, listed = self.at, False
        types: list[TypeTest | None] = [None] * len(names)
        if self.take("->"):
            listed = self.take("(")
            types = self.listed(self.type, ")") if listed else [self.type()]
        elif not names:
            return
        if names and len(names) != len(types):
            raise self.error("there must be as many result types as names", arrow)
        step.results = [Slot(name, type) for name, type in zip(names or [None] * len(types), types, strict=True)]
        step.any_result = len(types) == 1 and not listed

    def listed(self, item: Callable[[], T], closer: str) -> list[T]:
        items: list[T] = []
        while not self.take(closer):
            if items and not self.take(","):
                raise self.expected(f"a comma or {closer}")
            items.append(item())
        return items

    def operand(self) -> Slot | None:
        if self.take("...") or self.take("…"):
            return None
        name = self.match(_NAME)
        if not name and not self.take("_"):
            raise self.expected("an operand: %name, _ or ...")
        return Slot(name, self.type() if self.take(":") else None)

    def attribute(self, op_names: str) -> tuple[str, Any]:
        def value(text: str) -> Any:
            number = predicate_number(op_names, text) if name == "predicate" else None
            return ANY_VALUE if text in ("*", "_") else parse_attribute(text) if number is None else number

        if not (name := self.match(_ATTRIBUTE_NAME)):
            raise self.expected("an attribute's name")
        return name.strip('"'), self.embedded(value, "a value") if self.take("=") else ANY_VALUE

    def type(self) -> TypeTest:
        def checked(text: str) -> TypeTest:
            if "*" in text and not (text == "*" or _TYPE_START.match(text)):
                raise PimvizError(f"{quote(text)} is not a type")
            return type_test(text)

        return self.embedded(checked, "a type")

    def embedded(self, read: Callable[[str], T], what: str) -> T:
        """Read a piece of MLIR, which runs to a comma or a closing bracket that is not its own."""
        start, end, opened = self.at, len(self.text), list[re.Match[str]]()
        for sign in _SIGN.finditer(self.text, start):
            if sign[0] in _CLOSERS:
                opened.append(sign)
                if len(opened) > MAX_PATTERN_NESTING:
                    raise self.error(f"brackets nest deeper than the limit of {MAX_PATTERN_NESTING}", sign.start())
            elif not opened and sign[0] in (",", ";", "//", *_CLOSERS.values()):
                end = sign.start()
                break
            elif sign[0] in _CLOSERS.values():
                if sign[0] != _CLOSERS[opened[-1][0]]:
                    break
                opened.pop()
        if opened:
            raise self.error(f"this {opened[-1][0]} is never closed", opened[-1].start())
        if not (text := self.text[start:end].strip()):
            raise self.expected(what)
        try:
            result = read(text)
        except PimvizError as error:
            raise self.error(error.cause, start + (error.column or 1) - 1) from error
        self.advance(end)
        return result
