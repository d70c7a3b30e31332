"""What an op's text says, apart from the names of its values. Ops that are spelled alike share one `Form`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pimviz.core.ir.attributes import untyped
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.literals import Literals, is_type
from pimviz.core.ir.tokens import REGION, Group, is_group, is_word, render, split, values_in
from pimviz.core.ir.types import Type
from pimviz.support.errors import quote

_LINKS = (",", "to", "into", "->")

TypeOf = Type | int | None
"""A type, or the number of a value whose type it is."""


class Argument(NamedTuple):
    """A name in an op's header that belongs to a region. Unless it is `sure`, it does so only if it is not visible."""

    region: int
    value: int
    type: TypeOf
    sure: bool = True


@dataclass(slots=True)
class Form:
    """Values are numbers: places among the names in the text. The first names are the results', `counts` each.

    `guessed` result types give way to the `operand_types` of a use. `location` is one that does not end its line.
    """

    name: str
    counts: tuple[int, ...]
    generic: bool = False
    result_types: tuple[TypeOf, ...] = ()
    guessed: bool = False
    operands: list[int] = field(default_factory=list)
    operand_types: dict[int, Type] = field(default_factory=dict)
    arguments: list[Argument] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    successors: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    syntax: str = ""
    written_types: tuple[Type, ...] = ()
    problem: str | None = None
    location: str = ""
    is_plain: bool = False  # It is sound, has no successors, and has no result or one with a name and a sure type.
    last_region_first: bool = False  # A switch writes its default last, but the generic form has it first.

    @property
    def results(self) -> int:
        return sum(self.counts)


class Header:
    """The items of an op in custom syntax. Dictionaries have gone into the form's attributes.

    `head` is what comes before the first colon, and `tail` what comes after it. The `take` methods read `head` from
    its start, and raise `DamageError` where it has something else.
    """

    def __init__(self, form: Form, items: list[Any], literals: Literals) -> None:
        self.form, self.literals = form, literals
        self.items: list[Any] = []
        for item in items:
            if type(item) is not Group or item.bracket in "([" or not self._take_dictionary(item):
                self.items.append(item)
        colon = self.items.index(":") if ":" in self.items else len(self.items)
        self.head, self.tail = self.items[:colon], self.items[colon + 1 :]
        self._at = 0

    def _take_dictionary(self, item: Any) -> bool:
        if item.bracket == "<" and len(item) == 1:
            item = item[0]
        if not is_group(item, "{") or values_in(item):
            return False
        if self.items[-2:] == ["attrs", "="]:
            self.items.pop()
        if self.items[-1:] == ["="] or (item and type(item[0]) is Group):
            return False
        if "=" not in item and item[2:3] != [":"] and any(len(part) > 1 for part in split(item)):
            return False  # A dialect's own syntax, such as a payload op with attributes.
        self.form.attributes.update(self.literals.dictionary(item))
        if self.items[-1:] in (["attributes"], ["attrs"]):
            self.items.pop()
        return True

    def peek(self) -> Any:
        return self.head[self._at] if self._at < len(self.head) else None

    def take(self, expected: str = "more") -> Any:
        if self._at == len(self.head):
            raise DamageError(f"expected {expected}")
        self._at += 1
        return self.head[self._at - 1]

    def _refuse(self, expected: str) -> DamageError:
        found = self.peek()
        return DamageError(f"expected {expected}" + ("" if found is None else f", not {quote(render([found]))}"))

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self._at += found
        return found

    def take_token(self, token: str) -> None:
        if not self.accept(token):
            raise self._refuse("a region" if token == REGION else quote(token))

    def take_value(self) -> int:
        if type(item := self.peek()) is not int:
            raise self._refuse("a value")
        self._at += 1
        return item

    def take_group(self, bracket: str) -> Group:
        if type(item := self.peek()) is not Group or item.bracket != bracket:
            raise self._refuse(quote(bracket))
        self._at += 1
        return item

    def take_values(self, bracket: str) -> list[int]:
        """A list in brackets that holds values alone."""
        group = self.take_group(bracket)
        if any(len(part) != 1 or type(part[0]) is not int for part in split(group)):
            raise DamageError(f"expected a list of values, not {quote(render([group]))}")
        return group[::2]

    def take_rest(self) -> list[Any]:
        rest, self._at = self.head[self._at :], len(self.head)
        return rest

    def take_result_types(self) -> tuple[Type, ...]:
        """The types after `->`, if that comes next."""
        if not self.accept("->"):
            return ()
        item = self.take("a type")
        return self.literals.types(item if is_group(item, "(") else [item])

    def take_keywords(self) -> None:
        """Reads the attributes that newer MLIR writes outside the braces: `a = 64`, `a(8)`, or a bare `a`."""
        while is_word(name := self.peek()) and name.isidentifier() and not is_type(name):
            self._at += 1
            value = ["unit"]
            if self.accept("="):
                value = ["-", self.take("a number")] if self.accept("-") else [self.take("a value")]
            elif is_group(self.peek(), "("):
                value = self.take()
            if values_in(value) or REGION in value or name in self.form.attributes:
                raise DamageError(f"expected an attribute, not {quote(f'{name} {render(value)}')}")
            self.form.attributes[name] = untyped(self.literals.attribute(value))

    def end(self) -> None:
        if self._at < len(self.head):
            self.take_keywords()
            if self._at < len(self.head):
                raise self._refuse("the end of the op")

    def go_to_tail(self, start: int) -> None:
        """From now on, the `take` methods read what follows that many items after the colon."""
        self.head, self.tail, self._at = self.tail[start:], self.tail[:start], 0

    def tail_types(self, count: int) -> list[Type]:
        """The types after the colon, of which there must be `count`."""
        if (
            len(self.tail) >= 2 * count > 0
            and is_word(self.tail[2 * count - 1])
            and self.tail[2 * count - 1] not in _LINKS
        ):
            self.go_to_tail(2 * count - 1)
            self.end()
        types = [self.literals.type([item]) for item in self.tail[::2]]
        if len(types) != count or not all(map(_LINKS.__contains__, self.tail[1::2])):
            raise DamageError(f"expected {count} type{'s' * (count != 1)} after a colon")
        return types

    def types_in(self, items: list[Any]) -> list[Type]:
        """The types among the items, at any depth."""
        found = []
        for item in items:
            if type(item) is Group:
                found += self.types_in(item)
            elif item != "none" and is_type(item):
                found.append(self.literals.type([item]))
        return found
