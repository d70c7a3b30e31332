"""What each section of a pass log takes the place of.

A pass that runs on one function, or on an inner module, prints only that. The rest of the program stays as earlier
sections printed it. The log does not say which op was printed, so that is told from its name, its turn and what
it holds.
"""

from __future__ import annotations

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pimviz.core.ir.model import Block, Op, Section
from pimviz.core.ir.namesakes import Round, likeness, overlap, rounds, seats, symbol_of

_MAX_CANDIDATES = 16
_MODULE = "builtin.module"
_ANCHOR = "' operation"  # In a header, it marks `--mlir-print-ir-module-scope`, which prints the whole program.


def _may_be_printed(op: Op) -> bool:
    return bool(op.regions) or "function_type" in op.attributes


def _by_name(section: Section) -> dict[tuple[str, str], list[Op]]:
    found: dict[tuple[str, str], list[Op]] = {}
    for op in filter(_may_be_printed, section.ops):
        found.setdefault((op.name, symbol_of(op)), []).append(op)
    return found


def _all_rounds(sections: list[Section], held: list[dict[tuple[str, str], list[Op]]]) -> Iterator[tuple[Op, Round]]:
    printed: dict[tuple[str, str], list[tuple[Section, list[Op]]]] = {}
    for section, by_name in zip(sections, held, strict=True):
        for key, ops in by_name.items() if section.title else ():
            printed.setdefault(key, []).append((section, ops))
    alone = {section.block.ops[0].name for section in sections} - {_MODULE}
    for (name, symbol), namesakes in printed.items():
        yield from rounds(namesakes) if symbol or name in alone else ()


class _Versions(NamedTuple):
    """The ops that have held one place in the program, and the section from which each did. `None` is no op."""

    sections: list[int]
    ops: list[Op | None]


class History:
    """Follows a log's sections in order.

    `roots` has, for each section, the block that holds the program's top ops then. `earlier` pairs each outermost op
    of a section that was printed before with its last state; it is `None` where the section replaces everything.
    `guesses` has, for each section, the last op whose place is a guess, until the whole program is printed again.
    """

    def __init__(self, sections: list[Section]) -> None:
        self.roots: list[Block] = []
        self.earlier: list[dict[Op, Op] | None] = []
        self.guesses: list[Op | None] = []
        self._count = len(sections)
        self._versions: dict[Op, _Versions] = {}
        self._added: dict[Block, list[tuple[int, Op]]] = {}
        self._homes: dict[Op, Op | None] = {}
        self._patched: dict[Op, int] = {}
        self._ends: dict[Op, int] = {}
        self._live: dict[tuple[str, str], dict[Op, None]] = {}
        self._named: dict[str, dict[Op, None]] = {}
        self._guess: Op | None = None
        self._inner: set[Op] = set()  # Printed before any of the whole program, and known not to be that.
        self._seats: dict[Op, tuple[int, bool]] = {}
        held = [_by_name(section) for section in sections]
        self._rounds = dict(_all_rounds(sections, held))
        seen: set[tuple[str, str]] = set()
        for section, by_name in zip(sections, held, strict=True):
            self._follow(section)
            for op in (ops[0] for ops in by_name.values()):
                turns, leads = self._rounds.get(op, Round([]))
                if leads and turns:
                    self._inner.add(section.block.ops[0])
                elif leads and (op.name, symbol_of(op)) in seen:
                    self._guess = op
            self.guesses.append(self._guess)
            seen |= by_name.keys()
            for (name, symbol), ops in by_name.items():
                self._live.setdefault((name, symbol), {}).update(dict.fromkeys(ops))
                self._named.setdefault(symbol, {}).update(dict.fromkeys(ops))

    def ops_in(self, block: Block, section: int) -> list[Op]:
        """The block's ops as they are after that section."""
        ops = block.ops
        if block.parent is not None and self.is_as_printed(block.parent, section):
            return ops
        if block in self._added:
            ops = ops + [op for since, op in self._added[block] if since <= section]
        return [now for op in ops if (now := self._current(op, section)) is not None]

    def children(self, op: Op, section: int) -> list[Op]:
        return [child for region in op.regions for block in region.blocks for child in self.ops_in(block, section)]

    def walk(self, ops: list[Op], section: int) -> Iterator[Op]:
        """The ops and all inside them, as they are after that section."""
        stack = ops[::-1]
        while stack:
            yield (op := stack.pop())
            if op.regions:
                stack += self.children(op, section)[::-1]

    def end(self, op: Op) -> int:
        """The section that replaces the op, or one around it. If none does, the number of sections."""
        while op not in self._ends and op.parent is not None:
            op = op.parent
        return self._ends.get(op, self._count)

    def is_as_printed(self, op: Op, section: int) -> bool:
        """Whether no later section, up to that one, has changed anything inside the op."""
        return self._patched.get(op, self._count) > section

    def _current(self, op: Op, section: int) -> Op | None:
        versions = self._versions.get(op)
        return op if versions is None else versions.ops[bisect.bisect_right(versions.sections, section) - 1]

    def _parent(self, op: Op) -> Op | None:
        """The op around it in the program, also if it was printed alone."""
        first = self._versions[op].ops[0] if op in self._versions else op
        return (first.parent or self._homes.get(first)) if first else None

    def _ancestors(self, op: Op) -> Iterator[Op]:
        while parent := self._parent(op):
            yield (op := parent)

    def _follow(self, section: Section) -> None:
        now, new = section.index, section.block.ops[0]
        if not self.roots or not section.title or len(section.block.ops) > 1 or not _may_be_printed(new):
            return self._replace_all(section)
        if new.name == _MODULE and _ANCHOR in section.title:
            return self._replace_all(section)
        top = self._current(self.roots[-1].ops[0], now)
        module = top if top is not None and self._is_whole(top) else None
        old = self._last_state(new, now)
        if new.name == _MODULE and (self._parent(old) is None if old else not (symbol_of(new) or module)):
            return self._replace_all(section)
        is_another = new in self._seats  # It has a turn of its own, so it replaces no namesake.
        earlier = {new: old} if old else {} if is_another else self._earlier_parts(new, now)
        places = [old] if old else [] if is_another else self._places(new, earlier)
        self.roots.append(self.roots[-1])
        self.earlier.append(earlier)
        for number, place in enumerate(places):
            self._replace(place, None if number else new, now)
        if not places:  # A pass that printed nothing has made it.
            home = (module.body if module else None) or self.roots[-1]
            self._added.setdefault(home, []).append((now, new))
            self._homes[new] = home.parent
            self._mark_patched(home.parent, now)
        return None

    def _is_whole(self, top: Op) -> bool:
        return top.name == _MODULE and top not in self._inner

    def _mark_patched(self, op: Op | None, now: int) -> None:
        while op is not None and op not in self._patched:
            self._patched[op], op = now, self._parent(op)

    def _replace_all(self, section: Section) -> None:
        now = section.index
        tops = self.ops_in(self.roots[-1], now) if self.roots else []
        was_whole = not section.title or len(section.block.ops) > 1 or any(map(self._is_whole, tops))
        parts = {} if was_whole else self._earlier_parts(section.block.ops[0], now)
        self.earlier.append(parts or None)
        self.roots.append(section.block)
        self._ends.update(dict.fromkeys(tops, now))
        self._retire(tops, now)
        self._guess = None

    def _replace(self, old: Op, new: Op | None, now: int) -> None:
        self._retire([old], now)
        self._mark_patched(self._parent(old), now)
        versions = self._versions.setdefault(old, _Versions([-1], [old]))
        versions.sections.append(now)
        versions.ops.append(new)
        if new is not None:
            self._versions[new] = versions

    def _retire(self, ops: list[Op], now: int) -> None:
        for op in filter(_may_be_printed, ops):
            self._retire(self.children(op, now), now)
            self._ends[op] = now
            self._live[op.name, symbol := symbol_of(op)].pop(op, None)
            self._named[symbol].pop(op, None)

    def _last_state(self, op: Op, now: int) -> Op | None:
        """The op of the same kind and name that holds the same symbols, or else whose turn it is.

        Failing both, it is a guess: the one that is most alike, and of equals the one that has waited longest.
        """
        live = self._live.get((op.name, symbol_of(op)), {})
        candidates = list(itertools.islice(live, _MAX_CANDIDATES**2))
        turns, leads = self._rounds.get(op, Round([]))
        if len(candidates) > 1:
            symbols = Counter(map(symbol_of, op.children()))
            alike = {each: overlap(symbols, map(symbol_of, self.children(each, now))) for each in candidates}
            best = max(alike.values())
            if len(candidates := [each for each in candidates if alike[each] == best]) == 1:
                return candidates[0]
        if turns and (len(live) == len(turns) or (leads and len(live) < len(turns))):
            return self._in_turn(op, turns, sorted(live, key=self._position), now)
        if len(candidates) < 2:
            return next(iter(candidates), None)
        self._guess, inside = op, list(op.walk())
        return max(candidates[:_MAX_CANDIDATES], key=lambda each: likeness(inside, list(self.walk([each], now))))

    def _position(self, op: Op) -> list[int]:
        """Sorts ops in the order of the program."""
        places = [
            self._versions[each].ops[0] if each in self._versions else each for each in (op, *self._ancestors(op))
        ]
        return [place.line for place in reversed(places) if place]

    def _in_turn(self, op: Op, turns: list[list[Op]], candidates: list[Op], now: int) -> Op | None:
        """The candidate whose turn the op has. `None` if that one has not been printed yet."""
        if op not in self._seats:
            order, is_sure = list(range(len(turns))), True
            if len(turns) == len(candidates):
                new, old = [[*turn[0].walk()] for turn in turns], [[*self.walk([each], now)] for each in candidates]
                order, is_sure = seats(new, old) if len(turns) <= _MAX_CANDIDATES else (order, False)
            self._seats |= {each: (seat, is_sure) for turn, seat in zip(turns, order, strict=True) for each in turn}
        seat, is_sure = self._seats[op]
        self._guess = self._guess if is_sure else op
        return candidates[seat] if seat < len(candidates) else None

    def _earlier_parts(self, op: Op, now: int) -> dict[Op, Op]:
        """The outermost named ops in it that the program has already, each with its last state.

        Inner modules may each have a function of one name. A state is then that of the first.
        """
        heirs: dict[Op, Op] = {}
        for new, old in self._parts_printed_before(op, now):
            heirs.setdefault(old, new)
        return {new: old for old, new in heirs.items() if heirs.keys().isdisjoint(self._ancestors(old))}

    def _parts_printed_before(self, op: Op, now: int) -> Iterator[tuple[Op, Op]]:
        for child in filter(_may_be_printed, op.children()):
            if symbol_of(child) and (old := self._last_state(child, now)):
                yield child, old
            elif "function_type" not in child.attributes:
                yield from self._parts_printed_before(child, now)

    def _places(self, new: Op, earlier: dict[Op, Op]) -> list[Op]:
        """What an op of a new kind replaces: the op that had its name, or else those that it now holds."""
        symbol = symbol_of(new)
        if symbol and len(named := self._named.get(symbol, {})) == 1:
            return list(named)
        places = []
        for inner, old in earlier.items():
            while (outer := self._parent(old)) and self._parent(outer) and inner.parent is not new:
                if inner.parent is None or inner.parent.name != outer.name:
                    break
                inner, old = inner.parent, outer
            places.append(old)
        outermost = dict.fromkeys(places)
        return [place for place in outermost if outermost.keys().isdisjoint(self._ancestors(place))]
