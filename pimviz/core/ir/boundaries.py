"""Where an op ends and what a brace opens. Without a dialect's grammar, these follow from conventions and layout."""

from __future__ import annotations

import re

from pimviz.core.ir.cursor import BARE_NAMES, Cursor
from pimviz.core.ir.damage import UNFINISHED
from pimviz.core.ir.literals import is_type
from pimviz.core.ir.tokens import REGION, is_word

_CONTINUES = frozenset(
    """: -> => , = ( [ { < * to into ins outs iter_args step attributes attrs else do case default loc init reducer
    cond shared_outs from""".split()  # noqa: SIM905
)
_AFTER_RESULTS = re.compile(r"(?!(max|min|true|false)$)[a-z_]\w*$")
TERMINATOR = re.compile(r"(.*[._])?(return|yield|halt|end|terminator)")
_ACCESS_MODES = ("ro", "rw", "wo")
_PAYLOAD_OPS = ("linalg.map", "linalg.reduce")
OWN_NAMES = frozenset(["emitc", "irdl", "pdl", "pdl_interp", "shape", "transform"])
"""Dialects whose ops drop the dialect's name inside its regions."""


def is_bare_op(cursor: Cursor, dialect: str) -> bool:
    """Whether an op whose name has no dot comes next."""
    name = cursor.after_results()
    if name is not None:
        return _AFTER_RESULTS.match(cursor.peek(name)) is not None
    token = cursor.peek()
    own = dialect in OWN_NAMES and is_word(token) and cursor.peek(1) != "="
    return token in BARE_NAMES or (own and token not in _CONTINUES and not is_type(token))


def ends_at_line(cursor: Cursor, tokens: list[str], opened: list[str], indent: int, dialect: str) -> bool:
    """Whether the line that comes next is no part of the op that has `tokens` so far, with brackets `opened`."""
    token, last = cursor.peek(), tokens[-1]
    deeper = cursor.indent(cursor.row()) > indent
    if token == "}":
        return "{" not in opened or cursor.indent(cursor.row()) < indent
    if token[0] == "^":
        return cursor.label_length() is not None and (not opened or not deeper)
    if opened or last in UNFINISHED:  # Only a sure sign of the next op shows that this one is damaged.
        if token[0] == "%":  # Within a long list of operands, looking to its end on each line would be slow.
            return not (tokens[-2:] == ["%", ","] and deeper and cursor.peek(1) == ",") and cursor.starts_op()
        is_key = cursor.peek(1) in ("=", ",") or ("{" in opened and cursor.indent(cursor.row(1)) >= indent > 0)
        return cursor.starts_op() and not deeper and not (is_key and not cursor.starts_op(1))
    if cursor.starts_op():
        return True
    if token in _CONTINUES:
        return False
    if is_bare_op(cursor, dialect):
        return token[0] == "%" or token in BARE_NAMES or not deeper
    if deeper:
        return False
    is_clause = cursor.peek(1) in (("(", "{", "=") if is_word(token) else ("{",)) and not cursor.starts_line(1)
    lost_its_sign = cursor.peek(1) == "=" and cursor.names_op(2)  # As in `x = a.b`, for `%x = a.b`.
    return not is_clause or lost_its_sign or len(tokens) == 1


def ends_within_line(cursor: Cursor, tokens: list[str]) -> bool:
    """Whether another op, or a block, begins here on the same line. No bracket of this op is open."""
    token, last = cursor.peek(), tokens[-1]
    if last in UNFINISHED:
        return False
    if token[0] == "^":
        length = cursor.label_length()
        return length is not None and cursor.starts_op(length)
    if token[0] == "%":
        return cursor.after_results() is not None and cursor.starts_op()
    finished = last in (REGION, ")", "%", "]", "}") or is_type(last) or last[-1] == ">" or last in ("true", "false")
    return finished and cursor.starts_op() and (token[0] != '"' or last != "%")


def opens_region(cursor: Cursor, tokens: list[str], opened: list[str], generic: bool) -> bool:
    """Whether the `{` that comes next opens a region, and not attributes or a list of operands."""
    last, first, second = tokens[-1], cursor.peek(1), cursor.peek(2)
    if generic:
        return opened == ["("] or (first[:1] in ("%", "^") and "{" not in opened)
    if last in ("attributes", "=", *_PAYLOAD_OPS) or any(bracket != "(" for bracket in opened):
        return last == "=" and not opened and cursor.starts_op(1) and second not in ("=", ",", "}")
    if first == "}":
        return not opened
    if first[:1] == "^" or cursor.after_results(1) is not None:
        return True
    if second in ("=", ",") or first in _ACCESS_MODES:
        return second == "=" and cursor.starts_line(1) and cursor.names_op(3)  # The first op has lost its `%`.
    if second == "}":
        alone = cursor.starts_line(1) and cursor.starts_op(1)
        return alone or TERMINATOR.fullmatch(first) is not None
    if cursor.starts_op(1) or opened:
        return cursor.starts_op(1)
    row = cursor.row()  # Damage may come first in a region: in a line of its own, or after the brace.
    return cursor.starts_line(1) or ("}" not in cursor.lines[row] and cursor.plainly_new(row + 1))


def lacks_brace(cursor: Cursor, indent: int) -> bool:
    """Whether lines come next that lie deeper than `indent`, and then a closing brace at that indent."""
    for row in range(cursor.row(), cursor.stop):
        text = cursor.lines[row].lstrip()
        if text and cursor.indent(row) <= indent and not text.startswith(("^", "//")):
            return text[0] == "}" and cursor.indent(row) == indent and row > cursor.row()
    return False
