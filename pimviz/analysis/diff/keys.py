"""What ops are told apart by, when two dumps are aligned. No key depends on a name of a value or a block."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

from pimviz.core.ir import Dense, Op, attribute_key


def _spelling(value: Any) -> Hashable:
    """As `attribute_key`, but constants go by their text: thousands may share a type, and decoding them is slow."""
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

    def number_all(self, ops: list[Op]) -> None:
        """As asking for each, but quicker: most ops have one result or none, and share their spelling with others."""
        plain: dict[tuple[int, int], int] = {}
        for op in ops:
            if not op.regions and len(results := op.results) < 2:
                key = id(op.attributes), id(results[0].type) if results else 0
                self[op] = plain[key] if key in plain else plain.setdefault(key, self[op])

    def __missing__(self, op: Op) -> int:
        form = self._by_form.get(id(op.attributes))  # Ops that are spelled alike share that dictionary.
        if form is None:
            spelled = (op.name, op.syntax, _spelling(op.attributes))
            form = self._by_form[id(op.attributes)] = self._numbers.setdefault(spelled, len(self._numbers))
        key = (form, op.groups, *[value.type and value.type.text for value in op.results])
        label = self[op] = self._numbers.setdefault(key, len(self._numbers))
        return label


class Fingerprints:
    """Hashes of an op's surroundings, which tell apart ops that have one label. `ops` are in text order."""

    def __init__(self, ops: list[Op], labels: Labels) -> None:
        self._ops, self._labels = ops, labels
        self._own = list(map(labels.__getitem__, ops))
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
            hashes[op] = hash((hashes[op], *map(hashes.get, op.children())))
        return hashes

    def neighbours(self, op: Op) -> int:
        """Of the op, and the labels of the ops that it uses and is used by."""
        labels = self._labels
        before = [value.op and labels[value.op] for value in op.operands]
        return hash((labels[op], *before, *[labels[user] for value in op.results for user in value.uses]))
