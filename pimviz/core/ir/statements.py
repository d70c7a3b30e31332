"""The first pass over a section: its text as nested statements, whose values are still names."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable

from pimviz.core.ir import boundaries
from pimviz.core.ir.cursor import BARE_NAMES, END, Cursor
from pimviz.core.ir.drafts import Draft, RawBlock, Statement, dialect_of, inner_dialect, read_label, skip_damage
from pimviz.core.ir.form import Form
from pimviz.core.ir.limits import MAX_DEPTH, MAX_OP_TOKENS, LimitError
from pimviz.core.ir.memo import Label, Memo, Opening
from pimviz.core.ir.model import Problem
from pimviz.core.ir.tokens import REGION
from pimviz.support.errors import quote

_OPENER = {")": "(", "]": "[", "}": "{", ">": "<"}
_STRUCTURE = frozenset(["(", "[", "{", "<", "loc", *_OPENER])
PROGRESS_ROWS = 20_000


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
        draft = Draft(written[-1], dialect, depth, row, cursor.rows[end - 1], tokens, names, lines, [], [], starts_line)
        if draft.row != row:
            draft.results_apart = cursor.indent(draft.row) <= cursor.indent(row)
        return self._finish(draft)

    def _finish(self, draft: Draft) -> Statement:
        cursor = self._cursor
        self._read_rest(draft)
        bare_dialect = dialect_of(draft.name, draft.dialect)
        form = self._memo.form(draft.tokens, bare_dialect)
        problem = draft.problem or (f"{quote(draft.opened[-1])} is not closed" if draft.opened else None)
        is_as_written = not (problem or form.problem)
        if draft.results_apart and None in form.result_types:  # It has taken the next op for its own.
            problem = problem or "it ends too soon, after '='"
        elif draft.last_row_start and not draft.problem and (problem or form.problem):
            form, problem = self._without_last_line(draft, form, problem or form.problem)
        if problem is not None or draft.location:
            form = dataclasses.replace(form, problem=problem or form.problem, location=draft.location, is_plain=False)
        elif is_as_written and not bare_dialect:
            self._learn(draft, form)
        lines = draft.lines if draft.lines and draft.lines[-1] != draft.first_row + 1 else None
        statement = (form, draft.names, draft.first_row + 1, draft.row + 1, draft.regions or None, lines)
        if problem is not None and self.unclosed is None and cursor.peek() == END:
            self.unclosed = statement
        return statement

    def _learn(self, draft: Draft, form: Form) -> None:
        """Notes an op that is one line, or one line that opens its only region and one that closes it."""
        if not draft.regions and self._is_one_line(draft):
            self._memo.learn(draft.row, draft.names, form)
        elif len(draft.regions) == 1 and draft.closed_plainly == draft.row and self._cursor.between_lines():
            self._memo.learn_holder(draft.first_row, draft.row, draft.names, form)

    def _without_last_line(self, draft: Draft, form: Form, problem: str | None) -> tuple[Form, str | None]:
        """Of a damaged op of several lines, names the last line if the damage may be there, and keeps a sound rest."""
        if REGION in draft.tokens[draft.last_row_start :] or (draft.opened and self._cursor.peek() == END):
            return form, problem
        before = self._memo.form(draft.tokens[: draft.last_row_start], dialect_of(draft.name, draft.dialect))
        if before.problem is None or draft.name[0] == '"':
            self.problems.append(Problem(draft.row + 1, f"the end of {form.name} is not understood: {problem}"))
        return (before, None) if before.problem is None else (form, problem)

    def _is_one_line(self, draft: Draft) -> bool:
        """Whether what has been read of the op is one whole line."""
        return draft.starts_line and draft.row == draft.first_row and self._cursor.between_lines()

    def _read_rest(self, draft: Draft) -> None:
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

    def _read_structure(self, token: str, draft: Draft) -> bool:
        """Reads a bracket, a region or a location. False if it is the brace that ends the region around the op."""
        cursor, tokens, opened = self._cursor, draft.tokens, draft.opened
        if token == "{" and boundaries.opens_region(cursor, tokens, opened, draft.name[0] == '"'):
            cursor.at += 1
            if not draft.regions and self._is_one_line(draft):
                opening = Opening(draft.name, tuple(tokens), tuple(opened))
                self._memo.learn(draft.row, draft.names, opening)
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

    def _ends_at_line(self, draft: Draft) -> bool:
        cursor = self._cursor
        indent = cursor.indent(draft.first_row)
        at_top = draft.depth == 0 and cursor.indent(cursor.row()) <= indent
        if at_top and (cursor.starts_alias() or cursor.peek() == "{-#" or (self._in_log and not draft.opened)):
            return True
        return boundaries.ends_at_line(cursor, draft.tokens, draft.opened, indent, draft.dialect)

    def _read_region(self, draft: Draft, begun: list[RawBlock] | None = None) -> None:
        """Reads a region of the op, up to and with its `}`."""
        if draft.depth >= MAX_DEPTH:
            raise LimitError(f"regions nest deeper than the limit of {MAX_DEPTH}")
        cursor, dialect = self._cursor, inner_dialect(draft.name, draft.dialect)
        blocks = begun or [RawBlock(None, draft.row + 1, [], [])]
        draft.tokens.append(REGION)
        draft.regions.append(blocks)
        while True:
            if not self._by_indent and cursor.between_lines():
                start = cursor.next_row()
                row = self._read_familiar_lines(start, blocks, dialect, draft.depth + 1)
                if row is not None and (row > start or cursor.at == len(cursor.tokens)):
                    cursor.seek(row)
            token, self._region_row = cursor.peek(), draft.row
            if token == END or (self._by_indent and self._has_left(draft, blocks)):
                draft.row = blocks[-1].statements[-1][3] - 1 if blocks[-1].statements else draft.row
                draft.problem = f"its region is not closed: a brace is missing at line {draft.row + 2}"
                return
            if token == "}" and not (self._by_indent and self._is_inside(draft)):
                is_plain = draft.starts_line and draft.row == draft.first_row and cursor.starts_line()
                draft.row, draft.last_row_start = cursor.rows[cursor.at], len(draft.tokens)
                draft.closed_plainly = draft.row if is_plain else None
                cursor.at += 1
                return
            if token[0] == "^":
                blocks.append(read_label(cursor, self._memo, self.problems))
            elif cursor.starts_op() or boundaries.is_bare_op(cursor, dialect):
                blocks[-1].statements.append(self.op(dialect, draft.depth + 1))
            else:
                skip_damage(cursor, self._memo, self.problems, blocks[-1].statements)

    def _is_inside(self, draft: Draft) -> bool:
        """Whether a line comes next that is indented more than the op."""
        cursor = self._cursor
        return cursor.starts_line() and cursor.indent(cursor.row()) > cursor.indent(draft.first_row)

    def _has_left(self, draft: Draft, blocks: list[RawBlock]) -> bool:
        """Whether the indentation of what comes next shows that the region should have been closed."""
        cursor, indent = self._cursor, self._cursor.indent(draft.first_row)
        first = next((block.statements[0] for block in blocks[:2] if block.statements), None)
        is_indented = self._in_log or (first is not None and cursor.indent(first[2] - 1) > indent)
        if not (is_indented and cursor.starts_line()):
            return False
        here = cursor.indent(cursor.row())
        return here < indent if cursor.peek() == "}" else here <= indent and cursor.starts_op()

    def _read_familiar_lines(self, row: int, blocks: list[RawBlock], dialect: str, depth: int) -> int | None:
        """Reads on from the row for as long as each line is, but for its names, like one that has been read before.

        Gives the row at which it stopped, or `None` if it has left the cursor within a line.
        """
        cursor, memo, statements = self._cursor, self._memo, blocks[-1].statements
        familiar, keys, names, starts = memo.known.get, memo.lines.keys, memo.lines.names, memo.lines.starts
        stop, may_go_on = cursor.stop, False
        while row < stop:
            meaning = familiar(keys[row]) or memo.form_by_likeness(row)
            if type(meaning) is Form:
                own = names[starts[row] : starts[row := row + 1]]
                statements.append((meaning, own, row, row, None, None))
                may_go_on = True
                continue
            if type(meaning) is Label:
                own = names[starts[row] : starts[row := row + 1]]
                arguments = [*zip(own, meaning.types, itertools.repeat(row), strict=False)]
                blocks.append(RawBlock(meaning.label, row, arguments, statements := []))
            elif type(meaning) is Opening and depth < MAX_DEPTH and self._begins_anew(row + 1):
                if (after := self._read_familiar_holder(row, meaning, statements, dialect, depth)) is None:
                    return None
                row = after
            else:
                break
            may_go_on = False
        if may_go_on and not cursor.plainly_new(row):
            statements.pop()
            row -= 1
        if row > self._reported + PROGRESS_ROWS:
            self._reported = row
            self._report(row)
        return row

    def _begins_anew(self, row: int) -> bool:
        return (row < self._cursor.stop and self._memo.lines.keys[row] in self._memo.known) or self._cursor.plainly_new(
            row
        )

    def _read_familiar_holder(
        self, row: int, opening: Opening, statements: list[Statement], dialect: str, depth: int
    ) -> int | None:
        """Reads an op whose familiar first line opens its region. Gives the row after it, if it ends its line."""
        cursor, names, blocks = self._cursor, self._memo.lines.names_at(row), [RawBlock(None, row + 1, [], [])]
        end = self._read_familiar_lines(row + 1, blocks, inner_dialect(opening.name, dialect), depth + 1)
        if end is not None:
            if (form := self._memo.holder(row, end)) and self._begins_anew(end + 1):
                statements.append((form, names, row + 1, end + 1, [blocks], None))
                return end + 1
            cursor.seek(end)
        tokens, opened, places = list(opening.tokens), list(opening.opened), [row + 1] * len(names)
        draft = Draft(opening.name, dialect, depth, row, row, tokens, names, places, opened, [])
        self._read_region(draft, blocks)
        statements.append(self._finish(draft))
        return cursor.next_row() if cursor.between_lines() else None
