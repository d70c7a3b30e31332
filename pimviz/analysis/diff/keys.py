"""What ops are told apart by, when two dumps are aligned. No key depends on a name of a value or a block."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from typing import Any

from pimviz.core.ir import Array, Dense, Op, Type, attribute_key
from pimviz.core.ir.states import State


def _spelling(value: Any) -> Hashable:
    """As `attribute_key`, but constants go by their text: thousands may share a type, and decoding them is slow."""
    if type(value) is Array and value.type and value.type.text in ("i32", "i64"):  # Most attributes of most dumps.
        return value.type.text, value
    if isinstance(value, Dense):
        return value.type, value.text() or value.resource
    if isinstance(value, dict):
        return frozenset([(name, _spelling(item)) for name, item in value.items()])
    return tuple(map(_spelling, value)) if type(value) is tuple else attribute_key(value)


class Labels(dict[Op, int]):
    """Numbers for ops of either dump. Ops with the same number differ in their operands and regions at most."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._by_form: dict[int, int] = {}
        self._plain: dict[int, int] = {}
        self._names: dict[int, str] = {}

    def number_all(self, ops: list[Op]) -> list[int]:
        """As asking for each, but quicker: most ops have one result or none, and share their form with others."""
        numbers, plain = [], self._plain
        for op in ops:
            form = op.form
            if (number := plain.get(id(form))) is None:
                number = self[op]
                if not (form.guessed or form.arguments) and all(isinstance(each, Type) for each in form.result_types):
                    plain[id(form)] = number  # The form alone tells the types of its results.
            numbers.append(number)
        self.update(zip(ops, numbers, strict=True))
        return numbers

    def fewest_changes(self, a: list[int], b: list[int]) -> int:
        """How many ops at least are added, removed or given another label, between ops with these labels."""
        counts, sides = Counter(a), (Counter[str](), Counter[str]())
        counts.subtract(Counter(b))
        for label, surplus in counts.items():
            sides[surplus > 0][self._names[label]] += abs(surplus)
        return (sides[0] | sides[1]).total()

    def __missing__(self, op: Op) -> int:
        form = self._by_form.get(id(op.attributes))  # Ops that are spelled alike share that dictionary.
        if form is None:
            spelled = (op.name, op.syntax, _spelling(op.attributes))
            form = self._by_form[id(op.attributes)] = self._numbers.setdefault(spelled, len(self._numbers))
        key = (form, op.groups, *[value.type and value.type.text for value in op.results])
        label = self[op] = self._numbers.setdefault(key, len(self._numbers))
        self._names[label] = op.name
        return label


class Fingerprints:
    """Hashes of an op's surroundings, which tell apart ops that have one label. `own` are the `ops`' labels."""

    def __init__(self, side: State, ops: list[Op], own: list[int], labels: Labels) -> None:
        self.side, self._ops, self._own, self._labels = side, ops, own, labels
        self._holders = [op for op in ops if op.regions]

    @cached_property
    def sources(self) -> dict[Op, int]:
        """Of the op, what is inside it, and all that it is computed from."""
        of_value = {
            value: hash((op.name, value.index))
            for op in self._holders
            for region in op.regions
            for block in region.blocks
            for value in block.arguments
        }
        hashes, known = {}, of_value.get
        for op, label in zip(self._ops, self._own, strict=True):
            own = hashes[op] = hash((label, *map(known, op.operands)))
            for value in op.results:
                of_value[value] = own + value.index
        return self._with_insides(hashes)

    @cached_property
    def users(self) -> dict[Op, int]:
        """Of the op, and all that is computed from it."""
        hashes: dict[Op, int] = {}
        flowing: dict[Op | None, int] = {}  # Only into ops that are yet to come, so it stays small.
        for op, label in zip(reversed(self._ops), reversed(self._own), strict=True):
            own = hashes[op] = hash((label, flowing.pop(op, 0)))
            for position, value in enumerate(op.operands):
                flowing[value.op] = hash((flowing.get(value.op, 0), own, position))
        return hashes

    @cached_property
    def contents(self) -> dict[Op, int]:
        """Of the op and what is inside it."""
        return self._with_insides(dict(zip(self._ops, self._own, strict=True)))

    def _with_insides(self, hashes: dict[Op, int]) -> dict[Op, int]:
        for op in reversed(self._holders):
            hashes[op] = hash((hashes[op], *map(hashes.get, self.side.children(op))))
        return hashes

    def neighbours(self, op: Op) -> int:
        """Of the op, and the labels of the ops that it uses and is used by."""
        labels = self._labels
        before = [value.op and labels[value.op] for value in op.operands]
        return hash((labels[op], *before, *[labels[user] for value in op.results for user in value.uses]))
