"""What the first pass over a section makes, and its pieces that hold no op: a block's label, and a damaged line."""

from __future__ import annotations

import dataclasses
import functools
from typing import NamedTuple

from pimviz.core.ir import boundaries
from pimviz.core.ir.cursor import Cursor
from pimviz.core.ir.form import Form
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.memo import Label, Memo
from pimviz.core.ir.model import Problem
from pimviz.core.ir.tokens import render, split, tree
from pimviz.core.ir.types import Type
from pimviz.support.errors import quote

_FUNC_NAMES = frozenset(["return", "call", "call_indirect", "constant"])


class RawBlock(NamedTuple):
    """`arguments` are a name, a type and a line each."""

    label: str | None
    line: int
    arguments: list[tuple[str, Type | None, int]]
    statements: list[Statement]


Statement = tuple[Form, list[str], int, int, list[list[RawBlock]] | None, list[int] | None]
"""An op: its form, names, first and last line, regions, and each name's line if they are not all on the first."""


@dataclasses.dataclass(slots=True)
class Draft:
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
    closed_plainly: int | None = None
    """The row that begins with the brace that closes its region, if its first line opened that."""
    last_row_start: int = 0
    """How many of the tokens lie before the op's last line, if it has several."""


def dialect_of(name: str, outer: str) -> str:
    """The dialect of a name without a dot, in a region whose dialect is `outer`. "" for any other name."""
    if name[0] == '"' or "." in name:
        return ""
    if name == "unrealized_conversion_cast":
        return "builtin"
    return "func" if name in _FUNC_NAMES and outer == "builtin" else outer


@functools.lru_cache(maxsize=256)
def inner_dialect(name: str, outer: str) -> str:
    """The dialect of names without a dot, in the regions of the op of this name."""
    name = name.strip('"')
    if name in ("func", "builtin.func"):
        return "std"
    dialect = name.partition(".")[0] if "." in name else "builtin" if name == "module" else outer
    return dialect if dialect in ("builtin", "func") or dialect in boundaries.OWN_NAMES else outer


def read_label(cursor: Cursor, memo: Memo, problems: list[Problem]) -> RawBlock:
    label, row, starts_line, length = cursor.peek(), cursor.row(), cursor.starts_line(), cursor.label_length()
    start, end = cursor.at, cursor.at + (length or cursor.rest_of_line())
    places = [at for at in range(start, end) if cursor.tokens[at][0] == "%"]
    names = [cursor.tokens[at] for at in places]
    types: list[Type | None] = [None] * len(names)
    cursor.at = end
    try:
        if length is None:
            raise DamageError("expected ^name(arguments):")
        types = _argument_types(memo, cursor.tokens[start + 2 : end - 2], len(names))
        if starts_line and cursor.rows[end - 1] == row and cursor.between_lines():
            memo.learn(row, names, Label(label, types))
    except DamageError as damage:
        problems.append(Problem(row + 1, f"the block {quote(label)} is not understood: {damage}"))
    lines = [cursor.rows[at] + 1 for at in places]
    return RawBlock(label, row + 1, list(zip(names, types, lines, strict=True)), [])


def _argument_types(memo: Memo, tokens: list[str], count: int) -> list[Type | None]:
    parts = split(tree(tokens))
    if len(parts) != count or any(part[1:2] != [":"] for part in parts):
        raise DamageError(f"expected %name: type, not {quote(render(tree(tokens)))}")
    return [memo.literals.type(part[2:-2] if part[-2] == "loc" else part[2:]) for part in parts]


def skip_damage(cursor: Cursor, memo: Memo, problems: list[Problem], statements: list[Statement]) -> None:
    """Passes a line that is no op. If it names results, a nameless op defines them, so that their uses link."""
    row, at_name = cursor.row(), cursor.after_results()
    if at_name is None:
        shown = memo.literals.source.shown(row + 1).strip()
        problems.append(Problem(row + 1, f"{quote(shown)} is not an op"))
    else:
        tokens = cursor.tokens[cursor.at : cursor.at + at_name]
        form = memo.form([*("%" if token[0] == "%" else token for token in tokens), "unknown.op"], "")
        form = dataclasses.replace(form, name="?", problem="it has no name", is_plain=False)
        statements.append((form, [token for token in tokens if token[0] == "%"], row + 1, row + 1, None, None))
    cursor.skip_line()
