"""The generator functions of a C++ file, as tokens whose brackets are paired."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pimviz.support.errors import PimvizError

FUNCTION_START = re.compile(r"^void Generator::generate", re.MULTILINE)

MAX_TOKENS = 300_000
"""The most tokens in one function."""
MAX_LINE_CHARS = 50_000
"""The longest line of a function."""

_FUNCTION_END = re.compile(r"^\}$", re.MULTILINE)
_TOKEN = re.compile(
    r"""
    (?P<comment> //[^\n]* | /\*.*?(?:\*/|\Z) )
  | (?P<directive> (?<![^\n])[ \t]*\#(?:\\\n|[^\n])* )
  | R"(?P<fence>\w{0,16})\(.*?(?:\)(?P=fence)"|\Z)
  | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'?
  | \.?\d(?:[eEpP][-+]|[\w.]|'\w)*
  | \w+
  | <<= | >>= | -> | :: | \+\+ | -- | && | \|\| | << | >> | [-+*/%&|^<>=!]=
  | \S
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    text: str
    start: int
    end: int


class Source:
    """A file's text, and the lines that offsets in it fall on."""

    def __init__(self, text: str, path: str) -> None:
        self.text = text
        self.path = path
        self.lines = text.removesuffix("\n").split("\n")
        self._indents = [len(line) - len(line.lstrip(" \t")) for line in self.lines]
        self.starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line_at(self, offset: int) -> int:
        return bisect.bisect_right(self.starts, offset)

    def line_end(self, offset: int) -> int:
        """The offset of the line feed that ends the line."""
        line = self.line_at(offset)
        return self.starts[line] - 1 if line < len(self.starts) else len(self.text)

    def indent(self, line: int) -> int:
        return self._indents[line - 1]

    def error(self, cause: str, offset: int) -> PimvizError:
        return PimvizError(cause, self.path, self.line_at(offset))


@dataclass
class Function:
    """The stretch of one function. `partner` leads from an opening bracket's token to the closing one's."""

    start: int
    end: int = 0
    body: int = 0
    tokens: list[Token] = field(default_factory=list)
    partner: dict[int, int] = field(default_factory=dict)


def tokenize(text: str, start: int, end: int) -> Iterator[Token]:
    """The tokens between two offsets, without comments and preprocessor lines."""
    for found in _TOKEN.finditer(text, start, end):
        if found.lastgroup not in ("comment", "directive"):
            yield Token(found.group(), found.start(), found.end())


def functions(source: Source) -> Iterator[Function]:
    """Each function whose first line starts with `void Generator::generate`."""
    position = limit = 0
    while start := FUNCTION_START.search(source.text, position):
        if limit <= start.start():
            end = _FUNCTION_END.search(source.text, start.start())
            limit = end.end() if end else len(source.text)
        function = _function(source, start.start(), limit)
        for line in range(source.line_at(function.start), source.line_at(function.end) + 1):
            if len(source.lines[line - 1]) > MAX_LINE_CHARS:
                raise PimvizError(f"the line is longer than the limit of {MAX_LINE_CHARS:,}", source.path, line)
        position = function.end
        yield function


def _function(source: Source, start: int, limit: int) -> Function:
    function = Function(start)
    tokens, partner = function.tokens, function.partner
    rounds: list[int] = []
    braces: list[int] = []
    for index, token in enumerate(tokenize(source.text, start, limit)):
        if index == MAX_TOKENS:
            raise source.error(f"the function is longer than the limit of {MAX_TOKENS:,} tokens", start)
        tokens.append(token)
        if token.text in ("(", "{"):
            (rounds if token.text == "(" else braces).append(index)
        elif token.text == ")" and rounds:
            partner[rounds.pop()] = index
        elif token.text == "}":
            if not braces:
                raise source.error("unbalanced braces: this } closes nothing", token.start)
            opening = braces.pop()
            partner[opening] = index
            if braces or (rounds and rounds[0] < opening):
                continue
            line = source.line_at(token.start)
            if token.start != source.starts[line - 1] and line != source.line_at(start):
                raise _unbalanced(source, function, token, surplus=True)
            function.body, function.end = opening, source.line_end(token.start)
            return function
    raise _unbalanced(source, function, tokens[braces[-1] if braces else 0], surplus=False)


def _unbalanced(source: Source, function: Function, fallback: Token, surplus: bool) -> PimvizError:
    """Counting finds a brace too many or too few only at the function's end. The indentation tells where it is."""
    culprit = fallback
    for opening, closing in function.partner.items():
        left, right = function.tokens[opening], function.tokens[closing]
        line = source.line_at(right.start)
        if left.text == "{" and right.start == source.starts[line - 1] + source.indent(line):
            deeper = source.indent(line) - source.indent(source.line_at(left.start))
            if deeper and (deeper > 0) == surplus:
                culprit = right if surplus else left
                break
    unclosed = "what this line opens is never closed; a line that is only } ends the function"
    cause = "this } closes nothing" if surplus else unclosed
    return source.error(f"unbalanced braces: {cause}", culprit.start)
