"""Finding a pattern in one section: start from its rarest line, and reach the others along def-use links."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pimviz.analysis.matching.patterns import ANY_VALUE, Pattern, Slot, Step
from pimviz.analysis.matching.wildcards import same_attribute
from pimviz.core.ir import Op, Section, Value, without_collection
from pimviz.support.errors import PimvizError

MAX_TRIES = 500_000
"""How many pairings a search of one section may try, beyond `TRIES_PER_OP` for each of its ops."""
TRIES_PER_OP = 4

Bindings = dict[str, Value]

_PLACE = operator.attrgetter("line", "index")


class Hit(NamedTuple):
    """One occurrence: an op for each line of the pattern (a value, for a type), and what its names stand for."""

    found: tuple[Op | Value, ...]
    bindings: Bindings


@without_collection()
def search(section: Section, pattern: Pattern) -> list[Hit]:
    """The distinct occurrences in one section, in line order."""
    return _Search(section, pattern).run()


class _Search:
    def __init__(self, section: Section, pattern: Pattern) -> None:
        self.section, self.steps = section, pattern.steps
        self.shared = {name for name, count in pattern.names.items() if count > 1}
        self.tries_left = MAX_TRIES + TRIES_PER_OP * len(section.ops)

    def run(self) -> list[Hit]:
        fitting = [self.fitting(step) for step in self.steps]
        order = [min(range(len(self.steps)), key=lambda number: len(fitting[number]))]
        first = self.steps[order[0]]
        hits = [Hit((one,), bound) for one in fitting[order[0]] for bound in self.bind(first, one, {})]
        while hits and len(order) < len(self.steps):
            number, link = self.next_step(order, hits[0].bindings, fitting)
            hits = list(self.extended(hits, self.steps[number], link, set(fitting[number])))
            order.append(number)
        if order != sorted(order) and hits:
            places = [order.index(number) for number in range(len(order))]
            hits = [Hit(tuple([found[place] for place in places]), bound) for found, bound in hits]
        distinct = {hit.found: hit for hit in reversed(hits)}
        return sorted(distinct.values(), key=lambda hit: tuple(map(_PLACE, hit.found)))

    def fitting(self, step: Step) -> Sequence[Op | Value]:
        """What fits a line by its name and attributes. Ops that are spelled alike share both, and are tested once."""
        if step.op is None:
            return [value for value in self.section.values if _fits((step.results or [])[0], value, {})]
        ops = [op for op in self.section.ops if step.op(op.name)]
        if not step.attributes:
            return ops
        kinds = {id(op.attributes): op.attributes for op in ops}
        passing = {key for key, attributes in kinds.items() if _has_attributes(attributes, step.attributes)}
        return [op for op in ops if id(op.attributes) in passing]

    def next_step(self, done: list[int], bound: Bindings, fitting: list[Sequence[Op | Value]]) -> tuple[int, list[str]]:
        """The line to join next, and its names that are bound. A definition has one op, so it comes before any use."""
        links = {
            number: names
            for number, step in enumerate(self.steps)
            if number not in done and (names := [name for name in step.names if name in bound])
        }
        number = min(links, key=lambda n: (not _defines(self.steps[n], links[n][0]), len(fitting[n])))
        return number, links[number]

    def extended(self, hits: list[Hit], step: Step, link: list[str], fitting: set[Op | Value]) -> Iterator[Hit]:
        users: dict[Value, list[Op]] = {}
        defines = _defines(step, link[0])
        for found, bindings in hits:
            near: Sequence[Op | Value]
            if defines:
                value = bindings[link[0]]
                one = value if step.op is None else value.op
                near = [one] if one is not None and one in fitting else []
            else:
                value = min(map(bindings.__getitem__, link), key=_use_count) if link[1:] else bindings[link[0]]
                if value not in users:
                    users[value] = [op for op in dict.fromkeys(value.uses) if op in fitting]
                near = users[value]
            for one in near:
                for bound in self.bind(step, one, bindings):
                    yield Hit((*found, one), bound)

    def spend(self, tries: int, step: Step) -> None:
        self.tries_left -= tries
        if self.tries_left < 0:
            cause = f"the pattern pairs ops in more ways than the limit of {MAX_TRIES:,}; narrow this line of it"
            raise PimvizError(cause, line=step.line, column=step.column)

    def bind(self, step: Step, one: Op | Value, bindings: Bindings) -> list[Bindings]:
        """Each way in which the line's operands and results fit, but for those that no other line could tell apart."""
        self.spend(1, step)
        results = one.results if isinstance(one, Op) else [one]
        ways = [bindings]
        if step.results is not None:
            slots = [None, *step.results, None] if step.any_result and len(results) != 1 else step.results
            ways = self.aligned(slots, results, bindings, step)
        if step.operands is None or not isinstance(one, Op):
            return ways
        return [bound for way in ways for bound in self.aligned(step.operands, one.operands, way, step)]

    def aligned(
        self, slots: Sequence[Slot | None], values: Sequence[Value], way: Bindings, step: Step
    ) -> list[Bindings]:
        """The slots before the first `...` and after the last have one place each. Only those between are searched."""
        first, last, start, end = 0, len(slots), 0, len(values)
        while first < last and (slot := slots[first]):
            if start == end or not _fits(slot, values[start], way):
                return []
            way, first, start = _bound(slot, values[start], way), first + 1, start + 1
        if first == last:
            return [way] if start == end else []
        while slot := slots[last - 1]:
            if start == end or not _fits(slot, values[end - 1], way):
                return []
            way, last, end = _bound(slot, values[end - 1], way), last - 1, end - 1
        if last - first == 1:
            return [way]
        if last - first == 3 and (slot := slots[first + 1]) and slot.name in way:
            return [way] if way[slot.name] in values[start:end] and _fits(slot, way[slot.name], way) else []
        return self.floating(slots[first:last], values[start:end], way, step)

    def floating(
        self, slots: Sequence[Slot | None], values: Sequence[Value], way: Bindings, step: Step
    ) -> list[Bindings]:
        """Slots that start and end with `...`. A state is how many values the slots so far took, and their bindings."""
        states = [(0, way)]
        for before, slot in itertools.pairwise(slots):
            if slot is None:
                continue
            if before is None:
                states = [(at, way) for start, way in self.earliest(states) for at in self.rest(start, values, step)]
            states = [
                (at + 1, _bound(slot, values[at], way))
                for at, way in states
                if at < len(values) and _fits(slot, values[at], way)
            ]
        return [way for _, way in self.earliest(states)]

    def rest(self, start: int, values: Sequence[Value], step: Step) -> range:
        if len(values) - start > TRIES_PER_OP:
            self.spend((len(values) - start) // TRIES_PER_OP, step)
        return range(start, len(values))

    def earliest(self, states: list[tuple[int, Bindings]]) -> Iterable[tuple[int, Bindings]]:
        """Of the states that agree on the names that occur twice, the one that took the fewest values will do."""
        if len(states) < 2:
            return states
        kept: dict[tuple[Value | None, ...], tuple[int, Bindings]] = {}
        for state in sorted(states, key=lambda state: state[0]):
            kept.setdefault(tuple(map(state[1].get, self.shared)), state)
        return kept.values()


def _use_count(value: Value) -> int:
    return len(value.uses)


def _defines(step: Step, name: str) -> bool:
    return any(slot.name == name for slot in step.results or ())


def _fits(slot: Slot, value: Value, bindings: Bindings) -> bool:
    return (not slot.name or bindings.get(slot.name, value) is value) and (not slot.type or slot.type(value.type))


def _bound(slot: Slot, value: Value, bindings: Bindings) -> Bindings:
    return {**bindings, slot.name: value} if slot.name and slot.name not in bindings else bindings


def _has_attributes(found: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return all(
        name in found and (value is ANY_VALUE or same_attribute(value, found[name])) for name, value in wanted.items()
    )
