"""A place in a section's text, and what the tokens ahead of it begin."""

from __future__ import annotations

import bisect
import re

from pimviz.core.ir.tokens import VALUE, tokenize

END = ""
"""The token after the last."""

BARE_NAMES = frozenset(
    """module func return call call_indirect constant yield unrealized_conversion_cast br cond_br store dealloc
    assert dma_start dma_wait tensor_store""".split()  # noqa: SIM905
)
"""Ops that are written without their dialect, and may have no results."""

_MAX_RESULT_LINES = 100  # Each line of a longer list of values would be followed to its end.
_DOTTED = re.compile(r"[A-Za-z_]\w*\.[\w$]")
_PLAINLY_NEW = re.compile(rf'\s*(?:[}}^]|(?:{VALUE} = )?(?:[a-z]\w*\.\w|"\w+\.[\w.]+"\()|return\b)')


class Cursor:
    """Tokenizes lines as they are needed. A row is a line's index, from 0. `tokens[at]` is next, in `rows[at]`."""

    def __init__(self, lines: list[str], start: int, stop: int) -> None:
        self.lines, self.stop = lines, stop
        self.seek(start)

    def seek(self, row: int) -> None:
        """Go to the start of a row."""
        self.tokens: list[str] = []
        self.rows: list[int] = []
        self.at = 0
        self.unread = row

    def peek(self, ahead: int = 0) -> str:
        while self.at + ahead >= len(self.tokens):
            if self.unread >= self.stop:
                return END
            tokens = tokenize(self.lines[self.unread])
            self.tokens += tokens
            self.rows += [self.unread] * len(tokens)
            self.unread += 1
        return self.tokens[self.at + ahead]

    def take(self) -> str:
        token = self.peek()
        self.at += token != END
        return token

    def row(self, ahead: int = 0) -> int:
        return self.rows[self.at + ahead] if self.peek(ahead) else self.stop

    def starts_line(self, ahead: int = 0) -> bool:
        at = self.at + ahead
        return at == 0 or not self.peek(ahead) or self.rows[at - 1] != self.rows[at]

    def between_lines(self) -> bool:
        """As `starts_line`, without reading on."""
        return self.at in (0, len(self.tokens)) or self.rows[self.at - 1] != self.rows[self.at]

    def next_row(self) -> int:
        """As `row`, without reading on: it may be blank."""
        return self.rows[self.at] if self.at < len(self.tokens) else self.unread

    def last_line(self) -> int | None:
        """The number of the line that the last token was taken from."""
        return self.rows[min(self.at, len(self.rows)) - 1] + 1 if self.rows else None

    def rest_of_line(self) -> int:
        """The number of tokens that are left in this line."""
        return bisect.bisect_right(self.rows, self.row()) - self.at

    def skip_line(self) -> None:
        self.seek(self.row() + 1)

    def indent(self, row: int) -> int:
        line = self.lines[row] if row < self.stop else ""
        return len(line) - len(line.lstrip())

    def plainly_new(self, row: int) -> bool:
        """Whether the row begins an op or ends a region, at a glance. `False` only means that tokens must tell."""
        return row < self.stop and _PLAINLY_NEW.match(self.lines[row]) is not None

    def after_results(self, ahead: int = 0) -> int | None:
        """How far ahead the token after `%a, %b:2 =` is, if such a list lies `ahead`."""
        first = self.at + ahead
        while self.peek(ahead)[:1] == "%" and self.rows[self.at + ahead] - self.rows[first] < _MAX_RESULT_LINES:
            ahead += 3 if self.peek(ahead + 1) == ":" and self.peek(ahead + 2).isdecimal() else 1
            if self.peek(ahead) != ",":
                return ahead + 1 if self.peek(ahead) == "=" else None
            ahead += 1
        return None

    def names_op(self, ahead: int = 0) -> bool:
        """Whether a full op name lies `ahead`: with its dialect, or quoted before a bracket."""
        token = self.peek(ahead)
        if token[:1] == '"':
            return self.peek(ahead + 1) == "(" and (
                _DOTTED.match(token, 1) is not None or self.peek(ahead + 2)[:1] in ("%", ")")
            )
        return _DOTTED.match(token) is not None

    def starts_op(self, ahead: int = 0) -> bool:
        """Whether an op begins `ahead`, in any dialect."""
        name = self.after_results(ahead)
        if name is None:
            return self.names_op(ahead) or self.peek(ahead) in BARE_NAMES
        return self.names_op(name) or self.peek(name) in BARE_NAMES

    def starts_alias(self) -> bool:
        return self.peek()[:1] in ("#", "!") and self.peek(1) == "="

    def label_length(self) -> int | None:
        """The number of tokens in `^name(arguments):`, if that comes next."""
        ahead, depth = 1, 0
        while (depth or (ahead == 1 and self.peek(1) == "(")) and self.peek(ahead) not in (END, "{", "}"):
            depth += (self.peek(ahead) == "(") - (self.peek(ahead) == ")")
            ahead += 1
            if self.peek(ahead)[:1] == "^":
                return None
        return ahead + 1 if self.peek(ahead) == ":" else None

    def location_length(self) -> int | None:
        """The number of tokens in `loc(…)`, if that comes next."""
        ahead, depth = 2, int(self.peek(1) == "(")
        while depth:
            token = self.peek(ahead)
            if token[:1] in (END, "%") or token in ("loc", "{", "}"):
                return None
            depth += (token == "(") - (token == ")")
            ahead += 1
        return ahead if ahead > 2 else None
