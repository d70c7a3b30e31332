"""Parting a file into sections, and reading the top level of each: ops, aliases, resources and other output."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pimviz.core.ir.boundaries import TERMINATOR
from pimviz.core.ir.cursor import BARE_NAMES, END, Cursor
from pimviz.core.ir.damage import UNFINISHED, check_alias
from pimviz.core.ir.drafts import Statement
from pimviz.core.ir.limits import MAX_INLINE_OPS, MAX_SECTIONS, MAX_VALUES, TOO_MANY_VALUES, DamageError, LimitError
from pimviz.core.ir.lines import Lines
from pimviz.core.ir.linking import Linker, count_results
from pimviz.core.ir.locations import Locations
from pimviz.core.ir.memo import Memo
from pimviz.core.ir.model import Block, Problem, Section
from pimviz.core.ir.source import Source
from pimviz.core.ir.statements import StatementReader
from pimviz.core.ir.tokens import render, tree
from pimviz.support.errors import PimvizError, quote

_SPLIT = re.compile(r"\s*// -----(?:\s*$|\s|//)")
_TITLE = re.compile(r"(?:// -----// |(?:// |^)\*\*\* )IR Dump ((?:After|Before).*)")
_TITLE_END = re.compile(r"(?://-----|\*\*\*).*")
_PASS_OPTIONS = re.compile(r"\{.*\}")
_NAME_END = re.compile(r" \(|: ")
_DIAGNOSTIC = re.compile(r"\s*[^\s:]+:\d+:")
_PROSE = re.compile(rf"\s*+(?!(?:{'|'.join(BARE_NAMES)})\b)(?:[\d\[(,*=-]|[A-Za-z_]\w*+(?!\.))")
_ALIAS_LIKE = re.compile(r"[#!][A-Za-z_][\w$-]*(?: |$)|\w+ = affine_(?:map|set)<")
_CARET = re.compile(r"\s*\^~*\s*$")
_BRACKETS = {"(": 1, "[": 1, "{": 1, "<": 1, ")": -1, "]": -1, "}": -1, ">": -1}


class _Span(NamedTuple):
    """Rows `start` up to `stop`, under a header."""

    title: str
    name: str
    start: int
    stop: int


class _Text(NamedTuple):
    """A file's lines, without the locations that ended them."""

    lines: list[str]
    in_log: bool
    report: Callable[[float], None]


def _spans(lines: list[str]) -> Iterator[_Span]:
    title, name, start = "", "", 0
    for row in [row for row, line in enumerate(lines) if "-----" in line or "IR Dump" in line]:
        line = lines[row].replace("\xa0", " ")
        header = _TITLE.search(line)
        if header and line[: header.start()].lstrip().startswith("//"):
            continue  # Quoted in a comment, as a test's expectation is.
        if header or _SPLIT.match(line):
            yield _Span(title, name, start, row)
            title, start = _PASS_OPTIONS.sub("", _TITLE_END.sub("", header[1])).strip() if header else "", row + 1
            name = _NAME_END.split(title.partition(" ")[2])[0].strip()
    yield _Span(title, name, start, len(lines))


class _TopLevel:
    """One attempt at a section."""

    def __init__(self, span: _Span, text: _Text, memo: Memo, locations: Locations, by_indent: bool) -> None:
        self._span, self._memo, self._literals, self._locations = span, memo, memo.literals, locations
        self.cursor = Cursor(text.lines, span.start, span.stop)
        self.reader = StatementReader(self.cursor, memo, text.in_log, by_indent, text.report)
        self._in_log = text.in_log
        self.statements: list[Statement] = []
        self.skipped: list[int] = []
        self.cut: tuple[int, str] | None = None
        self.stray_brace = False
        self.alias_lines: dict[str, int] = {}

    def read(self) -> _TopLevel:
        cursor = self.cursor
        while (token := self._skip_prose()) != END:
            row = cursor.row()
            if cursor.starts_alias():
                self._alias()
            elif token == "{-#":
                self._resources()
            elif cursor.starts_op() and self._may_be_op(row):
                self._memo.settle_aliases()
                statement = self.reader.op()
                if self._is_op(statement):
                    self.statements.append(statement)
                else:
                    self.skipped += range(row + 1, statement[3] + 1)
                    self.reader.unclosed = None
            else:
                self.stray_brace |= token == "}" and bool(self.statements)
                self.skipped.append(row + 1)
                cursor.skip_line()
        if self.reader.unclosed is not None:
            self.cut = self.reader.unclosed[2], self.reader.unclosed[0].name
        return self

    def _skip_prose(self) -> str:
        """Passes the lines that plainly begin nothing, without tokenizing them, and gives the next token."""
        cursor = self.cursor
        while cursor.at == len(cursor.tokens) and cursor.unread < cursor.stop:
            if not _PROSE.match(cursor.lines[cursor.unread]):
                break
            self.skipped.append(cursor.unread + 1)
            cursor.seek(cursor.unread + 1)
        return cursor.peek()

    def _may_be_op(self, row: int) -> bool:
        """Rules out a diagnostic and the line it quotes, and in a log the insides of an op in a message."""
        cursor = self.cursor
        if _DIAGNOSTIC.match(cursor.lines[row]):
            return False
        if row + 1 < cursor.stop and _CARET.match(cursor.lines[row + 1]):
            return False
        return not (self._in_log and self.statements and cursor.indent(row) > cursor.indent(self.statements[0][2] - 1))

    def _is_op(self, statement: Statement) -> bool:
        """Other output may begin as an op does: a pipeline does, `builtin.module(cse)`."""
        form, names, _, _, regions, _ = statement
        if regions:
            return not (form.problem and self._in_log and not any(block.statements for block in regions[0]))
        if self._in_log and not self._span.title:
            return False
        if form.problem is not None:
            return bool(form.counts and not self.statements if self._in_log else form.counts or names)
        declares = "sym_name" in form.attributes or "@" in form.syntax[:24]
        if declares or names or form.generic or form.attributes or form.written_types:
            return True
        # It is only a name, or one with words after it. In a log, so is a file's name or a message about a pass.
        plainly = TERMINATOR.fullmatch(form.name) is not None or form.syntax.startswith(('"', "<"))
        return bool(self.statements) and (plainly or not self._in_log)

    def _alias(self) -> None:
        cursor = self.cursor
        row, name = cursor.row(), cursor.take()
        tokens, depth = [cursor.take()], 0
        while (token := cursor.peek()) != END:
            if cursor.starts_line():
                next_op = cursor.indent(cursor.row()) <= cursor.indent(row) and cursor.starts_op()
                if cursor.starts_alias() or (next_op and cursor.peek(1) not in ("=", ",")):
                    break
            if depth <= 0 and tokens[-1] not in (*UNFINISHED, "-") and token not in (":", "->", "::", "<", "("):
                break
            depth += _BRACKETS.get(token, 0)
            tokens.append(cursor.take())
        self.alias_lines[name], self._memo.aliases_changed = row + 1, True
        if tokens[1:2] == ["loc"]:
            self._locations.aliases[name] = " ".join(tokens[1:])
        try:
            self._literals.aliases[name] = "loc(unknown)" if tokens[1:2] == ["loc"] else render(tree(tokens[1:]))
        except DamageError as damage:
            self.reader.problems.append(Problem(row + 1, f"the alias {quote(name)} is not understood: {damage}"))
            if token == END:
                self.cut = row + 1, f"the alias {quote(name)}"

    def damaged_lines(self) -> Iterator[Problem]:
        """The skipped lines that are not other output, and the aliases that mean nothing."""
        source, first = self._literals.source, self.statements[0][2]
        is_indented = self.cursor.indent(first - 1) > 0 and any(source.shown(n)[:1] == "}" for n in self.skipped)
        heading = max((line for line in self.skipped if line < first), default=0) if is_indented else 0
        for line in self.skipped:
            if (line > first and not self._in_log) or line == heading or _ALIAS_LIKE.match(source.shown(line)):
                yield Problem(line, f"{quote(source.shown(line).strip())} is not an op")
        for name, line in self.alias_lines.items():
            try:
                if self._literals.is_used(name):
                    check_alias(self._literals.token(name))
            except DamageError as damage:
                yield Problem(line, f"the alias {quote(name)} is not understood: {damage}")

    def _resources(self) -> None:
        cursor, literals = self.cursor, self._literals
        row = cursor.row()
        while (token := cursor.take()) != "#-}":
            if token == END:
                self.cut = row + 1, "the resources"
                return
            if cursor.peek() == ":" and cursor.peek(1)[:1] == '"':
                literals.resources[token.strip('"')] = literals.source.data(cursor.peek(1))


def _read_span(span: _Span, text: _Text, memo: Memo, locations: Locations) -> _TopLevel:
    """Reads by brackets. If those do not pair up, indentation may show where one is missing or too many."""
    memo.start_section()
    memo.literals.aliases.update(dict.fromkeys(locations.aliases, "loc(unknown)"))
    attempt = _TopLevel(span, text, memo, locations, False)
    try:
        attempt.read()
        if attempt.cut or attempt.stray_brace:
            first, attempt = attempt, _TopLevel(span, text, memo, locations, True)
            if attempt.read().cut and not first.cut:
                attempt = first
        if attempt.statements:
            attempt.reader.problems += attempt.damaged_lines()
    except (LimitError, RecursionError) as error:
        cause = str(error) if isinstance(error, LimitError) else "regions, brackets and types together nest too deeply"
        raise PimvizError(cause, memo.literals.source.path, attempt.cursor.last_line()) from None
    return attempt


def read_sections(
    source: Source, memo: Memo, report: Callable[[float], None]
) -> tuple[list[Section], list[int], list[Problem]]:
    """The sections that hold ops, the lines skipped outside them, and the problems outside them."""
    spans = list(itertools.islice(_spans(source.lines), MAX_SECTIONS + 1))
    if len(spans) > MAX_SECTIONS:
        raise PimvizError(f"has more than the limit of {MAX_SECTIONS:,} sections", source.path, spans[-1].start)
    in_log = any(span.title for span in spans)
    sections: list[Section] = []
    skipped: list[int] = []
    problems: list[Problem] = []
    ops = values = 0
    text = _Text(source.lines.copy(), in_log, report)
    taken = [Locations() for _ in spans]
    for span, locations in zip(spans, taken, strict=True):
        locations.take_from(text.lines, span.start, span.stop)
    memo.start_file(source, Lines(text.lines))
    for span, locations in zip(spans, taken, strict=True):
        found = _read_span(span, text, memo, locations)
        notes = found.reader.problems
        if found.cut is not None:
            line, what = found.cut
            if span is spans[-1] and not (in_log and sections):
                cause = f"the file is cut off: it ends inside {what}, which begins at line {line}"
                raise PimvizError(cause, source.path, len(source.lines))
            notes.append(Problem(span.stop, f"the dump is cut off: it ends inside {what}, which begins at line {line}"))
        if not found.statements:
            skipped += found.skipped
            problems += notes
            continue
        block = Block(None, span.start + 1)
        first_line = span.start if span.title else span.start + 1
        section = Section(len(sections), span.title, span.name, first_line, span.stop, block, values)
        section.problems, section.skipped_lines, section.aliases = notes, found.skipped, memo.literals.aliases
        may_be_too_many = values + (span.stop - span.start + MAX_INLINE_OPS) * memo.most_results > MAX_VALUES
        if may_be_too_many and values + count_results(found.statements) > MAX_VALUES:
            raise PimvizError(TOO_MANY_VALUES, source.path, first_line)
        Linker(section, ops).link(found.statements)
        locations.name_layers(section)
        section.problems.sort(key=lambda problem: problem.line)
        ops, values = ops + len(section.ops), values + len(section.values)
        sections.append(section)
    return sections, skipped, problems
