"""The first pass over a section: its text as nested statements, whose values are still names."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

from pimviz.core.ir import boundaries
from pimviz.core.ir.cursor import BARE_NAMES, END, Cursor
from pimviz.core.ir.form import Form
from pimviz.core.ir.limits import MAX_DEPTH, MAX_OP_TOKENS, DamageError, LimitError
from pimviz.core.ir.memo import Label, Memo, Opening, split_at_names
from pimviz.core.ir.model import Problem
from pimviz.core.ir.tokens import REGION, render, split, tree
from pimviz.core.ir.types import Type
from pimviz.support.errors import quote

_OPENER = {")": "(", "]": "[", "}": "{", ">": "<"}
_STRUCTURE = frozenset(["(", "[", "{", "<", "loc", *_OPENER])
_FUNC_NAMES = frozenset(["return", "call", "call_indirect", "constant"])
PROGRESS_ROWS = 20_000


class RawBlock(NamedTuple):
    """`arguments` are a name, a type and a line each."""

    label: str | None
    line: int
    arguments: list[tuple[str, Type | None, int]]
    statements: list[Statement]


Statement = tuple[Form, list[str], int, int, list[list[RawBlock]] | None, list[int] | None]
"""An op: its form, names, first and last line, regions, and each name's line if they are not all on the first."""


@dataclasses.dataclass(slots=True)
class _Draft:
    """An op that is being read. In `tokens` each value is `%`; `names` and `lines` tell which, and where."""

    name: str
    dialect: str
    depth: int
    first_row: int
    row: int
    tokens: list[str]
    names: list[str]
    lines: list[int]
    opened: list[str]
    regions: list[list[RawBlock]]
    starts_line: bool = True
    problem: str | None = None
    location: str = ""
    results_apart: bool = False
    last_row_start: int = 0
    """How many of the tokens lie before the op's last line, if it has several."""


class StatementReader:
    """Reads ops by their brackets. With `by_indent`, indentation overrules a region's braces, to get past damage.

    `unclosed` is the innermost op that was still open where the text ended.
    """

    def __init__(
        self, cursor: Cursor, memo: Memo, in_log: bool, by_indent: bool, report: Callable[[float], None]
    ) -> None:
        self.problems: list[Problem] = []
        self.unclosed: Statement | None = None
        self._cursor, self._memo, self._report = cursor, memo, report
        self._in_log, self._by_indent = in_log, by_indent
        self._reported = self._region_row = 0

    def op(self, dialect: str = "builtin", depth: int = 0) -> Statement:
        """Reads the op that comes next. A name without a dot is of the `dialect`."""
        cursor = self._cursor
        row, starts_line = cursor.row(), cursor.starts_line()
        if not starts_line:
            self._memo.count_inline_op()
        start, end = cursor.at, cursor.at + (cursor.after_results() or 0) + 1
        written = cursor.tokens[start:end]
        names = [token for token in written if token[0] == "%"]
        tokens = ["%" if token[0] == "%" else token for token in written]
        cursor.at = end
        lines = [row + 1] * len(names)
        draft = _Draft(
            written[-1], dialect, depth, row, cursor.rows[end - 1], tokens, names, lines, [], [], starts_line
        )
        if draft.row != row:
            draft.results_apart = cursor.indent(draft.row) <= cursor.indent(row)
        return self._finish(draft)

    def _finish(self, draft: _Draft) -> Statement:
        cursor = self._cursor
        self._read_rest(draft)
        bare_dialect = _dialect_of(draft.name, draft.dialect)
        form = self._memo.form(draft.tokens, bare_dialect)
        problem = draft.problem or (f"{quote(draft.opened[-1])} is not closed" if draft.opened else None)
        if draft.results_apart and None in form.result_types:  # It has taken the next op for its own.
            problem = problem or "it ends too soon, after '='"
        elif draft.last_row_start and not draft.problem and (problem or form.problem):
            form, problem = self._without_last_line(draft, form, problem or form.problem)
        if problem is not None or draft.location:
            form = dataclasses.replace(form, problem=problem or form.problem, location=draft.location)
        elif not (draft.regions or bare_dialect or form.problem) and self._is_one_line(draft):
            self._memo.learn(cursor.lines[draft.row], draft.names, form)
        lines = draft.lines if draft.lines and draft.lines[-1] != draft.first_row + 1 else None
        statement = (form, draft.names, draft.first_row + 1, draft.row + 1, draft.regions or None, lines)
        if problem is not None and self.unclosed is None and cursor.peek() == END:
            self.unclosed = statement
        return statement

    def _without_last_line(self, draft: _Draft, form: Form, problem: str | None) -> tuple[Form, str | None]:
        """Of a damaged op of several lines, names the last line if the damage may be there, and keeps a sound rest."""
        if REGION in draft.tokens[draft.last_row_start :] or (draft.opened and self._cursor.peek() == END):
            return form, problem
        before = self._memo.form(draft.tokens[: draft.last_row_start], _dialect_of(draft.name, draft.dialect))
        if before.problem is None or draft.name[0] == '"':
            self.problems.append(Problem(draft.row + 1, f"the end of {form.name} is not understood: {problem}"))
        return (before, None) if before.problem is None else (form, problem)

    def _is_one_line(self, draft: _Draft) -> bool:
        """Whether what has been read of the op is one whole line."""
        return draft.starts_line and draft.row == draft.first_row and self._cursor.between_lines()

    def _read_rest(self, draft: _Draft) -> None:
        cursor, tokens, opened = self._cursor, draft.tokens, draft.opened
        while True:
            if cursor.at == len(cursor.tokens):
                plain = not (opened or self._by_indent) and tokens[-1] not in (",", "=")
                if (plain and cursor.plainly_new(cursor.unread)) or cursor.peek() == END:
                    return
            token = cursor.tokens[cursor.at]
            if cursor.rows[cursor.at] != draft.row:
                if len(tokens) > MAX_OP_TOKENS:
                    raise LimitError(f"an op's lines hold more than the limit of {MAX_OP_TOKENS:,} tokens")
                if not self._ends_at_line(draft):
                    draft.row, draft.last_row_start = cursor.rows[cursor.at], len(tokens)
                elif self._by_indent and boundaries.lacks_brace(cursor, cursor.indent(draft.first_row)):
                    draft.problem = "the brace that opens its region is missing"
                    self._read_region(draft)
                    continue
                else:
                    return
            elif (
                not opened
                and (token[0] in '%^"' or "." in token or token in BARE_NAMES)
                and boundaries.ends_within_line(cursor, tokens)
            ):
                return
            if token in _STRUCTURE:
                if not self._read_structure(token, draft):
                    return
                continue
            if token[0] == "%":
                if token != "%":
                    draft.names.append(token)
                    draft.lines.append(draft.row + 1)
                token = "$" if token == "%" else "%"  # A lone `%` is damage, as `$` is.
            tokens.append(token)
            cursor.at += 1

    def _read_structure(self, token: str, draft: _Draft) -> bool:
        """Reads a bracket, a region or a location. False if it is the brace that ends the region around the op."""
        cursor, tokens, opened = self._cursor, draft.tokens, draft.opened
        if token == "{" and boundaries.opens_region(cursor, tokens, opened, draft.name[0] == '"'):
            cursor.at += 1
            if not draft.regions and self._is_one_line(draft):
                opening = Opening(draft.name, tuple(tokens), tuple(opened))
                self._memo.learn(cursor.lines[draft.row], draft.names, opening)
            self._read_region(draft)
            return True
        if token == "loc":
            if tokens[-1] != "=" and (length := cursor.location_length()):
                draft.row = cursor.row(length - 1)
                if not opened:  # Otherwise it is an argument's.
                    draft.location = " ".join(cursor.tokens[cursor.at : cursor.at + length])
                cursor.at += length
                return True
        elif token not in _OPENER:
            if len(opened) == MAX_DEPTH:
                raise LimitError(f"brackets nest deeper than the limit of {MAX_DEPTH}")
            if token != "<" or tokens[-1] != "%":
                opened.append(token)
        elif _OPENER[token] in (opened[-1:] if token == ">" else opened):
            while opened.pop() != _OPENER[token]:  # Closing all that is inside it keeps damage from spreading.
                pass
        elif token == "}" and draft.depth and not (self._by_indent and draft.first_row > self._region_row):
            return False
        tokens.append(token)
        cursor.at += 1
        return True

    def _ends_at_line(self, draft: _Draft) -> bool:
        cursor = self._cursor
        indent = cursor.indent(draft.first_row)
        at_top = draft.depth == 0 and cursor.indent(cursor.row()) <= indent
        if at_top and (cursor.starts_alias() or cursor.peek() == "{-#" or (self._in_log and not draft.opened)):
            return True
        return boundaries.ends_at_line(cursor, draft.tokens, draft.opened, indent, draft.dialect)

    def _read_region(self, draft: _Draft) -> None:
        """Reads a region of the op, up to and with its `}`."""
        if draft.depth >= MAX_DEPTH:
            raise LimitError(f"regions nest deeper than the limit of {MAX_DEPTH}")
        cursor, dialect = self._cursor, _inner_dialect(draft.name, draft.dialect)
        blocks = [RawBlock(None, draft.row + 1, [], [])]
        draft.tokens.append(REGION)
        draft.regions.append(blocks)
        while True:
            if not self._by_indent and cursor.between_lines():
                self._read_familiar_lines(blocks, dialect, draft.depth + 1)
            token, self._region_row = cursor.peek(), draft.row
            if token == END or (self._by_indent and self._has_left(draft, blocks)):
                draft.row = blocks[-1].statements[-1][3] - 1 if blocks[-1].statements else draft.row
                draft.problem = f"its region is not closed: a brace is missing at line {draft.row + 2}"
                return
            if token == "}" and not (self._by_indent and self._is_inside(draft)):
                draft.row, draft.last_row_start = cursor.rows[cursor.at], len(draft.tokens)
                cursor.at += 1
                return
            if token[0] == "^":
                blocks.append(self._read_label())
            elif cursor.starts_op() or boundaries.is_bare_op(cursor, dialect):
                blocks[-1].statements.append(self.op(dialect, draft.depth + 1))
            else:
                self._skip_damage(blocks[-1].statements)

    def _is_inside(self, draft: _Draft) -> bool:
        """Whether a line comes next that is indented more than the op."""
        cursor = self._cursor
        return cursor.starts_line() and cursor.indent(cursor.row()) > cursor.indent(draft.first_row)

    def _has_left(self, draft: _Draft, blocks: list[RawBlock]) -> bool:
        """Whether the indentation of what comes next shows that the region should have been closed."""
        cursor, indent = self._cursor, self._cursor.indent(draft.first_row)
        first = next((block.statements[0] for block in blocks[:2] if block.statements), None)
        is_indented = self._in_log or (first is not None and cursor.indent(first[2] - 1) > indent)
        if not (is_indented and cursor.starts_line()):
            return False
        here = cursor.indent(cursor.row())
        return here < indent if cursor.peek() == "}" else here <= indent and cursor.starts_op()

    def _read_familiar_lines(self, blocks: list[RawBlock], dialect: str, depth: int) -> None:
        """Reads on for as long as each line is, but for its names, one that has been read before."""
        cursor, familiar = self._cursor, self._memo.lines.get
        lines, stop, statements = cursor.lines, cursor.stop, blocks[-1].statements
        start = row = cursor.next_row()
        may_go_on = False
        while row < stop:
            parts = split_at_names(lines[row])
            meaning = familiar("\n".join(parts[::2]))
            if type(meaning) is Form:
                row += 1
                statements.append((meaning, parts[1::2], row, row, None, None))
                may_go_on = True
                continue
            names = parts[1::2]
            if type(meaning) is Label:
                row += 1
                statements = []
                arguments = [(name, type_, row) for name, type_ in zip(names, meaning.types, strict=True)]
                blocks.append(RawBlock(meaning.label, row, arguments, statements))
            elif type(meaning) is Opening and cursor.plainly_new(row + 1):
                tokens, opened, places = list(meaning.tokens), list(meaning.opened), [row + 1] * len(names)
                draft = _Draft(meaning.name, dialect, depth, row, row, tokens, names, places, opened, [])
                cursor.seek(row + 1)
                self._read_region(draft)
                statements.append(self._finish(draft))
                if not cursor.between_lines():
                    return
                start = row = cursor.next_row()
            else:
                break
            may_go_on = False
        if may_go_on and not cursor.plainly_new(row):
            statements.pop()
            row -= 1
        if row > start or cursor.at == len(cursor.tokens):
            cursor.seek(row)
        if row > self._reported + PROGRESS_ROWS:
            self._reported = row
            self._report(row)

    def _read_label(self) -> RawBlock:
        cursor = self._cursor
        label, row, starts_line, length = cursor.peek(), cursor.row(), cursor.starts_line(), cursor.label_length()
        start, end = cursor.at, cursor.at + (length or cursor.rest_of_line())
        places = [at for at in range(start, end) if cursor.tokens[at][0] == "%"]
        names = [cursor.tokens[at] for at in places]
        types: list[Type | None] = [None] * len(names)
        cursor.at = end
        try:
            if length is None:
                raise DamageError("expected ^name(arguments):")
            types = self._argument_types(cursor.tokens[start + 2 : end - 2], len(names))
            if starts_line and cursor.rows[end - 1] == row and cursor.between_lines():
                self._memo.learn(cursor.lines[row], names, Label(label, types))
        except DamageError as damage:
            self.problems.append(Problem(row + 1, f"the block {quote(label)} is not understood: {damage}"))
        lines = [cursor.rows[at] + 1 for at in places]
        return RawBlock(label, row + 1, list(zip(names, types, lines, strict=True)), [])

    def _argument_types(self, tokens: list[str], count: int) -> list[Type | None]:
        parts = split(tree(tokens))
        if len(parts) != count or any(part[1:2] != [":"] for part in parts):
            raise DamageError(f"expected %name: type, not {quote(render(tree(tokens)))}")
        return [self._memo.literals.type(part[2:-2] if part[-2] == "loc" else part[2:]) for part in parts]

    def _skip_damage(self, statements: list[Statement]) -> None:
        """Passes a line that is no op. If it names results, a nameless op defines them, so that their uses link."""
        cursor = self._cursor
        row, at_name = cursor.row(), cursor.after_results()
        if at_name is None:
            shown = self._memo.literals.source.shown(row + 1).strip()
            self.problems.append(Problem(row + 1, f"{quote(shown)} is not an op"))
        else:
            tokens = cursor.tokens[cursor.at : cursor.at + at_name]
            form = self._memo.form([*("%" if token[0] == "%" else token for token in tokens), "unknown.op"], "")
            form = dataclasses.replace(form, name="?", problem="it has no name")
            statements.append((form, [token for token in tokens if token[0] == "%"], row + 1, row + 1, None, None))
        cursor.skip_line()


def _dialect_of(name: str, outer: str) -> str:
    """The dialect of a name without a dot, in a region whose dialect is `outer`. "" for any other name."""
    if name[0] == '"' or "." in name:
        return ""
    if name == "unrealized_conversion_cast":
        return "builtin"
    return "func" if name in _FUNC_NAMES and outer == "builtin" else outer


@functools.lru_cache(maxsize=256)
def _inner_dialect(name: str, outer: str) -> str:
    """The dialect of names without a dot, in the regions of the op of this name."""
    name = name.strip('"')
    if name in ("func", "builtin.func"):
        return "std"
    dialect = name.partition(".")[0] if "." in name else "builtin" if name == "module" else outer
    return dialect if dialect in ("builtin", "func") or dialect in boundaries.OWN_NAMES else outer
