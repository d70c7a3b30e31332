"""What the reader remembers. A dump spells few things in many places, so each spelling is parsed once."""

from __future__ import annotations

from typing import Any, NamedTuple

from pimviz.core.ir.form import Form
from pimviz.core.ir.forms import read_form
from pimviz.core.ir.limits import MAX_INLINE_OPS, MAX_VALUES, TOO_MANY_VALUES, LimitError
from pimviz.core.ir.lines import NAME, Lines
from pimviz.core.ir.literals import Literals, holds_data, uses_aliases
from pimviz.core.ir.source import Source
from pimviz.core.ir.tokens import tokenize
from pimviz.core.ir.types import Type


def _without_digits(key: str) -> bytes:
    return key.encode(errors="replace").translate(None, b"0123456789")


class Opening(NamedTuple):
    """A line that begins an op and opens its region: the tokens before the brace, and the brackets that are open."""

    name: str
    tokens: tuple[str, ...]
    opened: tuple[str, ...]


class Label(NamedTuple):
    """A line that begins a block."""

    label: str
    types: list[Type | None]


class _Part(NamedTuple):
    """Entries of the memo that hold only for a while."""

    lines: dict[str, Any]
    forms: dict[str, Form]


class Memo:
    """`known` has the `Form`, `Opening` or `Label` that a line was, by its key among the `lines`.

    What uses an alias is known only while the same aliases are defined, and a constant's data only in its section.
    """

    def __init__(self, literals: Literals) -> None:
        self.literals = literals
        self.lines = Lines([])
        self.known: dict[str, Any] = {}
        self.most_results = 1
        self._whole_ops: set[bytes] = set()
        self.aliases_changed = self._settled = False
        self._forms: dict[str, Form] = {}
        self._by_aliases: dict[frozenset[tuple[str, str]], _Part] = {}
        self._aliased, self._of_section = _Part({}, {}), _Part({}, {})
        self._results = self._inline_ops = 0

    def start_file(self, source: Source, lines: Lines) -> None:
        self.literals.start_file(source)
        self.lines = lines
        self._results = self._inline_ops = 0

    def count_inline_op(self) -> None:
        self._inline_ops += 1
        if self._inline_ops > MAX_INLINE_OPS:
            raise LimitError(f"has more than the limit of {MAX_INLINE_OPS:,} ops that do not begin a line")

    def start_section(self) -> None:
        self.literals.start_section()
        self._forget(self._of_section)
        self._of_section, self.aliases_changed, self._settled = _Part({}, {}), True, False

    def settle_aliases(self) -> None:
        """Call before an op at the top. Recalls what was read in earlier sections that had the same aliases."""
        if not self.aliases_changed:
            return
        self._forget(self._aliased)
        aliases = self.literals.aliases
        if self._settled or any(map(holds_data, aliases.values())):
            self._aliased = _Part({}, {})
        else:
            self._aliased = self._by_aliases.setdefault(frozenset(aliases.items()), _Part({}, {}))
        self.known.update(self._aliased.lines)
        self._forms.update(self._aliased.forms)
        self.aliases_changed, self._settled = False, True

    def _forget(self, part: _Part) -> None:
        for table, keys in ((self.known, part.lines), (self._forms, part.forms)):
            for key in keys:
                table.pop(key, None)

    def _part_for(self, key: str) -> _Part | None:
        return self._of_section if holds_data(key) else self._aliased if uses_aliases(key) else None

    def form(self, tokens: list[str], dialect: str) -> Form:
        key = dialect + "\n" + "\n".join(tokens)
        if (form := self._forms.get(key)) is None:
            form = self._forms[key] = self._read(tokens, dialect)
            if part := self._part_for(key):
                part.forms[key] = form
        return form

    def _read(self, tokens: list[str], dialect: str) -> Form:
        form = read_form(tokens, dialect, self.literals)
        if (results := len(form.result_types)) > 1:
            self.most_results = max(self.most_results, results)
            self._results += results
            if self._results > MAX_VALUES:
                raise LimitError(TOO_MANY_VALUES)
        return form

    def learn(self, row: int, names: list[str], meaning: Form | Opening | Label) -> None:
        """Note what the line is, unless a string or a comment in it holds something that looks like a name."""
        if self.lines.names_at(row) == names:
            self._keep(key := self.lines.keys[row], meaning)
            if type(meaning) is Form and meaning.counts in ((), (1,)):
                self._whole_ops.add(_without_digits(key))

    def learn_holder(self, first: int, last: int, names: list[str], form: Form) -> None:
        if self.lines.names_at(first) == names:
            self._keep(f"{self.lines.keys[first]}\n{self.lines.keys[last]}", form)

    def holder(self, first: int, last: int) -> Form | None:
        """The op that those two lines were, with a region between them."""
        return self.known.get(f"{self.lines.keys[first]}\n{self.lines.keys[last]}")

    def form_by_likeness(self, row: int) -> Form | None:
        """A line that differs only in its digits from one that was a whole op is one too, so it is read straight."""
        key = self.lines.keys[row]
        if _without_digits(key) not in self._whole_ops:
            return None
        form = self._read(tokenize(key.replace(NAME, "% ")), "")
        return None if form.problem else self._keep(key, form)

    def _keep(self, key: str, meaning: Any) -> Any:
        self.known[key] = meaning
        if part := self._part_for(key):
            part.lines[key] = meaning
        return meaning
