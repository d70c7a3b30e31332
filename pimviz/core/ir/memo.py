"""What the reader remembers. A dump spells few things in many places, so each spelling is parsed once."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from pimviz.core.ir.form import Form
from pimviz.core.ir.forms import read_form
from pimviz.core.ir.limits import MAX_INLINE_OPS, MAX_VALUES, TOO_MANY_VALUES, LimitError
from pimviz.core.ir.literals import Literals
from pimviz.core.ir.source import Source
from pimviz.core.ir.tokens import VALUE
from pimviz.core.ir.types import Type

split_at_names = re.compile(f"({VALUE})").split
"""A line's names at the odd places, and the text around them at the even ones."""


class Opening(NamedTuple):
    """A line that begins an op and opens its region: the tokens before the brace, and the brackets that are open."""

    name: str
    tokens: tuple[str, ...]
    opened: tuple[str, ...]


class Label(NamedTuple):
    """A line that begins a block."""

    label: str
    types: list[Type | None]


class Memo:
    """`lines` has the `Form`, `Opening` or `Label` that a line was, by the text around its names."""

    def __init__(self, literals: Literals) -> None:
        self.literals = literals
        self.lines: dict[str, Any] = {}
        self._forms: dict[str, Form] = {}
        self._local: list[str] = []
        self._results = self._inline_ops = 0

    def start_file(self, source: Source) -> None:
        self.literals.start_file(source)
        self._results = self._inline_ops = 0

    def count_inline_op(self) -> None:
        self._inline_ops += 1
        if self._inline_ops > MAX_INLINE_OPS:
            raise LimitError(f"has more than the limit of {MAX_INLINE_OPS:,} ops that do not begin a line")

    def start_section(self) -> None:
        """Forget whatever may depend on the last section's aliases and resources."""
        self.literals.start_section()
        for key in self._local:
            self.lines.pop(key, None)
            self._forms.pop(key, None)
        self._local.clear()

    def _keep(self, table: dict[str, Any], key: str, meaning: Any) -> Any:
        table[key] = meaning
        if Literals.is_local(key):
            self._local.append(key)
        return meaning

    def form(self, tokens: list[str], dialect: str) -> Form:
        key = dialect + "\n" + "\n".join(tokens)
        if (form := self._forms.get(key)) is None:
            form = self._keep(self._forms, key, read_form(tokens, dialect, self.literals))
            self._results += len(form.result_types)
            if self._results > MAX_VALUES:
                raise LimitError(TOO_MANY_VALUES)
        return form

    def learn(self, line: str, names: list[str], meaning: Form | Opening | Label) -> None:
        """Note what the line is, unless a string or a comment in it holds something that looks like a name."""
        parts = split_at_names(line)
        if parts[1::2] == names:
            self._keep(self.lines, "\n".join(parts[::2]), meaning)
