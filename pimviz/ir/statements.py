"""The first pass over a section: its text as nested statements, whose values are still names."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import NamedTuple

from pimviz.errors import quote
from pimviz.ir import boundaries
from pimviz.ir.cursor import BARE_NAMES, END, Cursor
from pimviz.ir.form import Form
from pimviz.ir.forms import read_form
from pimviz.ir.limits import MAX_DEPTH, DamageError, LimitError
from pimviz.ir.literals import Literals
from pimviz.ir.model import Problem
from pimviz.ir.tokens import REGION, VALUE, render, split, tree
from pimviz.ir.types import Type

_AT_VALUES = re.compile(f"({VALUE})")
_OPENER = {")": "(", "]": "[", "}": "{", ">": "<"}
_STRUCTURE = frozenset(["(", "[", "{", "<", "loc", *_OPENER])
_FUNC_NAMES = frozenset(["return", "call", "call_indirect", "constant"])
_PROGRESS_ROWS = 20_000


class RawBlock(NamedTuple):
    label: str | None
    line: int
    arguments: list[tuple[str, Type | None, int]]
    statements: list[Statement]


Statement = tuple[Form, list[str], int, int, "list[list[RawBlock]] | None", list[int] | None]
"""An op: its form, names, first and last line, regions, and each name's line if they are not all on the first."""


class Forms:
    """Forms by their tokens, and by the text of a line without its names. A dump spells few ops in many places."""

    def __init__(self, literals: Literals) -> None:
        self.literals = literals
        self.by_line: dict[str, Form] = {}
        self._by_tokens: dict[str, Form] = {}
        self._local: list[str] = []

    def start_section(self) -> None:
        self.literals.start_section()
        for key in self._local:
            self.by_line.pop(key, None)
            self._by_tokens.pop(key, None)
        self._local.clear()

    def _keep(self, table: dict[str, Form], key: str, form: Form) -> Form:
        table[key] = form
        if Literals.is_local(key):
            self._local.append(key)
        return form

    def of(self, tokens: list[str], dialect: str) -> Form:
        key = dialect + "\n" + "\n".join(tokens)
        return self._by_tokens.get(key) or self._keep(self._by_tokens, key, read_form(tokens, dialect, self.literals))

    def learn_line(self, line: str, names: list[str], form: Form) -> None:
        """Note that this line is one whole op, unless a string or a comment in it holds what looks like a name."""
        parts = _AT_VALUES.split(line)
        if parts[1::2] == names:
            self._keep(self.by_line, "\n".join(parts[::2]), form)


class StatementReader:
    """Reads ops by their brackets. With `by_indent`, indentation overrules a region's braces, to get past damage.

    `unclosed` is the innermost op that was still open where the text ended.
    """

    def __init__(self, cursor: Cursor, forms: Forms, by_indent: bool, report: Callable[[float], None]) -> None:
        self.cursor, self.forms, self.by_indent, self._report = cursor, forms, by_indent, report
        self.problems: list[Problem] = []
        self.unclosed: Statement | None = None
        self.in_log = False
        self._reported = self._opened_row = 0

    def op(self, dialect: str, depth: int) -> Statement:
        """Reads the op that comes next."""
        cursor = self.cursor
        row, whole_line = cursor.row(), cursor.starts_line()
        start, at_name = cursor.at, cursor.at + (cursor.after_results() or 0)
        tokens = cursor.tokens[start : at_name + 1]
        rows = [cursor.rows[start + n] for n, token in enumerate(tokens) if token[0] == "%"]
        cursor.at = at_name + 1
        name = tokens[-1]
        if name[0] == '"' or "." in name:
            dialect_of_name = ""
        elif name == "unrealized_conversion_cast":
            dialect_of_name = "builtin"
        else:
            dialect_of_name = "func" if name in _FUNC_NAMES and dialect == "builtin" else dialect
        regions: list[list[RawBlock]] = []
        last_row, problem = self._rest(tokens, rows, regions, row, _inner_dialect(name, dialect), depth)
        names = [token for token in tokens if token[0] == "%" and len(token) > 1]
        if "%" in tokens:
            tokens = ["$" if token == "%" else token for token in tokens]
        form = self.forms.of(["%" if token[0] == "%" else token for token in tokens], dialect_of_name)
        if problem is not None:
            form = dataclasses.replace(form, problem=problem)
        ends_line = cursor.at == len(cursor.tokens) or cursor.starts_line()
        if last_row == row and whole_line and ends_line and not (regions or dialect_of_name or form.problem):
            self.forms.learn_line(cursor.lines[row], names, form)
        lines = [each + 1 for each in rows] if rows and rows[-1] != row else None
        statement = (form, names, row + 1, last_row + 1, regions or None, lines)
        if problem is not None and self.unclosed is None and cursor.peek() == END:
            self.unclosed = statement
        return statement

    def _rest(
        self, tokens: list[str], rows: list[int], regions: list[list[RawBlock]], row: int, dialect: str, depth: int
    ) -> tuple[int, str | None]:
        """Adds what follows the op's name to `tokens`, `rows` and `regions`. Gives its last row, and any problem."""
        cursor, generic = self.cursor, tokens[-1][0] == '"'
        opened: list[str] = []
        first_row, indent, problem = row, cursor.indent(row), None
        row = cursor.rows[cursor.at - 1]
        while True:
            if cursor.at == len(cursor.tokens):
                quickly = not (opened or self.by_indent) and cursor.plainly_new(cursor.unread)
                if (quickly and tokens[-1] not in (",", "=")) or cursor.peek() == END:
                    break
            token = cursor.tokens[cursor.at]
            if cursor.rows[cursor.at] != row:
                if self._ends_at_line(tokens, opened, indent, dialect, depth):
                    if not (self.by_indent and self._lacks_brace(indent)):
                        break
                    problem = "the brace that opens its region is missing"
                    row = self._add_region(tokens, regions, row, indent, dialect, depth)[0]
                    continue
                row = cursor.rows[cursor.at]
            elif (
                not opened
                and token not in _STRUCTURE
                and _may_begin(token)
                and boundaries.ends_within_line(cursor, tokens)
            ):
                break
            if token == "{" and boundaries.opens_region(cursor, tokens, opened, generic):
                cursor.at += 1
                row, closed = self._add_region(tokens, regions, row, indent, dialect, depth)
                problem = problem if closed else "its region is not closed"
                continue
            if token in _STRUCTURE:
                if token == "loc" and tokens[-1] != "=" and cursor.peek(1) == "(" and (end := self._skip_location()):
                    row = end - 1
                    continue
                if token == "}" and "{" not in opened and depth and not (self.by_indent and self._is_stray(first_row)):
                    break
                _track(token, opened, tokens[-1])
            elif token[0] == "%" and len(token) > 1:
                rows.append(row)
            tokens.append(token)
            cursor.at += 1
        return row, problem or (f"{quote(opened[-1])} is not closed" if opened else None)

    def _ends_at_line(self, tokens: list[str], opened: list[str], indent: int, dialect: str, depth: int) -> bool:
        cursor = self.cursor
        if depth == 0 and cursor.indent(cursor.row()) <= indent:
            starts_alias = cursor.peek()[0] in "#!" and cursor.peek(1) == "="
            if starts_alias or cursor.peek() == "{-#" or (self.in_log and not opened):
                return True
        return boundaries.ends_at_line(cursor, tokens, opened, indent, dialect)

    def _lacks_brace(self, indent: int) -> bool:
        """Whether deeper lines come next, and then a closing brace at this indent."""
        cursor = self.cursor
        if cursor.peek()[0] != "^" and cursor.indent(cursor.row()) <= indent:
            return False
        for row in range(cursor.row(), cursor.stop):
            text = cursor.lines[row].lstrip()
            if text and cursor.indent(row) <= indent and not text.startswith(("^", "//")):
                return text[0] == "}" and cursor.indent(row) == indent and row > cursor.row()
        return False

    def _is_stray(self, first_row: int) -> bool:
        """Whether the `}` that comes next, within a line, cannot close a region, since none opens in that line."""
        return not self.cursor.starts_line() and first_row > self._opened_row

    def _skip_location(self) -> int:
        """Passes `loc(…)` and gives the number of its last line, or 0 if it is not closed."""
        cursor, ahead, depth = self.cursor, 2, 1
        while depth:
            token = cursor.peek(ahead)
            if token == END or token[0] == "%" or token == "loc" or (cursor.starts_line(ahead) and token == "}"):
                return 0
            depth += (token == "(") - (token == ")")
            ahead += 1
        cursor.at += ahead
        return cursor.rows[cursor.at - 1] + 1

    def _add_region(
        self, tokens: list[str], regions: list[list[RawBlock]], row: int, indent: int, dialect: str, depth: int
    ) -> tuple[int, bool]:
        """Reads a region, up to its `}`. Gives its last row, and whether that brace was there."""
        if depth >= MAX_DEPTH:
            raise LimitError(f"regions nest deeper than the limit of {MAX_DEPTH}")
        cursor = self.cursor
        blocks = [RawBlock(None, row + 1, [], [])]
        tokens.append(REGION)
        regions.append(blocks)
        while True:
            if cursor.at == len(cursor.tokens) or cursor.starts_line():
                self._familiar_lines(blocks[-1].statements, indent)
            token, self._opened_row = cursor.peek(), row
            if token == END or (self.by_indent and self._has_left(indent, blocks)):
                statements = blocks[-1].statements
                return (statements[-1][3] - 1 if statements else row), False
            if token == "}" and not (self.by_indent and cursor.starts_line() and cursor.indent(cursor.row()) > indent):
                cursor.at += 1
                return cursor.rows[cursor.at - 1], True
            if token[0] == "^":
                if blocks[-1].label is None and not blocks[-1].statements:
                    blocks.pop()
                blocks.append(self._label())
            elif cursor.starts_op() or boundaries.is_bare_op(cursor, dialect):
                blocks[-1].statements.append(self.op(dialect, depth + 1))
            else:
                self._skip_damage(blocks[-1].statements)

    def _has_left(self, indent: int, blocks: list[RawBlock]) -> bool:
        """Whether the indentation of what comes next shows that the region should have been closed."""
        cursor = self.cursor
        if not cursor.starts_line():
            return False
        first = next((block.statements[0] for block in blocks if block.statements), None)
        if not self.in_log and (first is None or cursor.indent(first[2] - 1) <= indent):
            return False
        here = cursor.indent(cursor.row())
        return here < indent if cursor.peek() == "}" else here <= indent and cursor.starts_op()

    def _familiar_lines(self, statements: list[Statement], indent: int) -> None:
        """Takes lines that, but for their names, were each a whole op before. The cursor is at the start of a line."""
        cursor, lookup, at_values = self.cursor, self.forms.by_line.get, _AT_VALUES.split
        lines, stop = cursor.lines, cursor.stop
        start = row = cursor.unread if cursor.at == len(cursor.tokens) else cursor.row()
        while row < stop:
            parts = at_values(lines[row])
            form = lookup("\n".join(parts[::2]))
            if form is None or (self.by_indent and cursor.indent(row) <= indent):
                break
            row += 1
            statements.append((form, parts[1::2], row, row, None, None))
        if row > start and (self.by_indent or not cursor.plainly_new(row)):  # The last of them may go on.
            statements.pop()
            row -= 1
        if row > start or cursor.at == len(cursor.tokens):
            cursor.seek(row)
        if row > self._reported + _PROGRESS_ROWS:
            self._reported = row
            self._report(row)

    def _label(self) -> RawBlock:
        cursor = self.cursor
        block = RawBlock(cursor.peek(), cursor.row() + 1, [], [])
        length = cursor.label_length()
        end = cursor.at + (length or cursor.rows[cursor.at :].count(block.line - 1))
        named = [
            (cursor.tokens[at], cursor.rows[at] + 1) for at in range(cursor.at, end) if cursor.tokens[at][0] == "%"
        ]
        tokens = cursor.tokens[cursor.at + 2 : end - 2]
        cursor.at = end
        try:
            if length is None:
                raise DamageError("expected ^name(arguments):")
            parts = split(tree(tokens))
            if len(parts) != len(named) or any(part[1:2] != [":"] for part in parts):
                raise DamageError(f"expected %name: type, not {quote(render(tree(tokens)))}")
            literals = self.forms.literals
            types: list[Type | None] = [literals.type(p[2:-2] if p[-2] == "loc" else p[2:]) for p in parts]
        except DamageError as damage:
            self.problems.append(Problem(block.line, f"the block {quote(block.label)} is not understood: {damage}"))
            types = [None] * len(named)
        block.arguments.extend((name, type_, line) for (name, line), type_ in zip(named, types, strict=True))
        return block

    def _skip_damage(self, statements: list[Statement]) -> None:
        """Passes a line that is no op. If it names results, a nameless op defines them, so that their uses link."""
        cursor = self.cursor
        row, at_name = cursor.row(), cursor.after_results()
        if at_name is None:
            shown = self.forms.literals.source.shown(row + 1).strip()
            self.problems.append(Problem(row + 1, f"{quote(shown)} is not an op"))
        else:
            tokens = cursor.tokens[cursor.at : cursor.at + at_name]
            form = self.forms.of([*("%" if token[0] == "%" else token for token in tokens), "unknown.op"], "")
            form = dataclasses.replace(form, name="?", problem="it has no name")
            statements.append((form, [token for token in tokens if token[0] == "%"], row + 1, row + 1, None, None))
        cursor.skip_line()


def _may_begin(token: str) -> bool:
    return token[0] in '%^"' or "." in token or token in BARE_NAMES


def _track(token: str, opened: list[str], before: str) -> None:
    """Follow a bracket. One that closes closes all inside it too, so that damage does not spread."""
    if token in _OPENER:
        if token == ">" and opened[-1:] != ["<"]:
            return
        if _OPENER[token] in opened:
            while opened.pop() != _OPENER[token]:
                pass
    elif token != "loc" and not (token == "<" and before[0] == "%"):
        if len(opened) == MAX_DEPTH:
            raise LimitError(f"brackets nest deeper than the limit of {MAX_DEPTH}")
        opened.append(token)


def _inner_dialect(name: str, outer: str) -> str:
    """The dialect of names without a dot, in the regions of the op of this name."""
    name = name.strip('"')
    if name in ("func", "builtin.func"):
        return "std"
    dialect = name.partition(".")[0] if "." in name else "builtin" if name == "module" else outer
    return dialect if dialect in ("builtin", "func") or dialect in boundaries.OWN_NAMES else outer
