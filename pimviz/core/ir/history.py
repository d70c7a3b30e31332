"""What each section of a pass log takes the place of.

A pass that runs on one function, or on an inner module, prints only that. The rest of the program stays as earlier
sections printed it. The log does not say which op was printed, so that is told from its name and what it holds.
"""

from __future__ import annotations

import bisect
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pimviz.core.ir.model import Block, Op, Section

_MAX_CANDIDATES = 16
_MODULE = "builtin.module"


def symbol_of(op: Op) -> str:
    """The name that the op defines, without its `@`, or ""."""
    symbol = op.attributes.get("sym_name")
    if symbol is None and op.regions and "@" in op.syntax:
        symbol = next((word for word in op.syntax.split() if word[0] == "@"), "").partition("(")[0].strip("@,")
    return str(symbol or "")


def _may_be_printed(op: Op) -> bool:
    return bool(op.regions) or "function_type" in op.attributes


class _Versions(NamedTuple):
    """The ops that have held one place in the program, and the section from which each did. `None` is no op."""

    sections: list[int]
    ops: list[Op | None]


class History:
    """Follows a log's sections in order.

    `roots` has, for each section, the block that holds the program's top ops then. `earlier` pairs each outermost op
    of a section that was printed before with its last state; it is `None` where the section replaces everything.
    """

    def __init__(self, sections: list[Section]) -> None:
        self.roots: list[Block] = []
        self.earlier: list[dict[Op, Op] | None] = []
        self._count = len(sections)
        self._versions: dict[Op, _Versions] = {}
        self._added: dict[Block, list[tuple[int, Op]]] = {}
        self._homes: dict[Op, Op | None] = {}
        self._patched: dict[Op, int] = {}
        self._ends: dict[Op, int] = {}
        self._live: dict[tuple[str, str], dict[Op, None]] = {}
        self._named: dict[str, dict[Op, None]] = {}
        for section in sections:
            self._follow(section)
            for op in filter(_may_be_printed, section.ops):
                self._live.setdefault((op.name, symbol := symbol_of(op)), {})[op] = None
                self._named.setdefault(symbol, {})[op] = None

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
        top = self._current(self.roots[-1].ops[0], now)
        module = top if top is not None and top.name == _MODULE else None
        old = self._last_state(new, now)
        if new.name == _MODULE and (self._parent(old) is None if old else not (symbol_of(new) or module)):
            return self._replace_all(section)
        earlier = {new: old} if old else self._earlier_parts(new, now)
        places = [old] if old else self._places(new, earlier)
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

    def _mark_patched(self, op: Op | None, now: int) -> None:
        while op is not None and op not in self._patched:
            self._patched[op], op = now, self._parent(op)

    def _replace_all(self, section: Section) -> None:
        now = section.index
        tops = self.ops_in(self.roots[-1], now) if self.roots else []
        was_whole = not section.title or len(section.block.ops) > 1 or any(op.name == _MODULE for op in tops)
        parts = {} if was_whole else self._earlier_parts(section.block.ops[0], now)
        self.earlier.append(parts or None)
        self.roots.append(section.block)
        self._ends.update(dict.fromkeys(tops, now))
        self._retire(tops, now)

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
        """The op of the same kind and name that is most alike. Of equals, the one that has waited longest."""
        candidates = list(itertools.islice(self._live.get((op.name, symbol_of(op)), ()), _MAX_CANDIDATES**2))
        if len(candidates) < 2:
            return next(iter(candidates), None)
        symbols = Counter(map(symbol_of, op.children()))
        alike = {each: _overlap(symbols, map(symbol_of, self.children(each, now))) for each in candidates}
        best = max(alike.values())
        candidates = [each for each in candidates if alike[each] == best][:_MAX_CANDIDATES]
        if len(candidates) == 1:
            return candidates[0]
        names = Counter(inner.name for inner in op.walk())
        return max(candidates, key=lambda each: _overlap(names, (inner.name for inner in self.walk([each], now))))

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


def _overlap(ours: Counter[str], others: Iterable[str]) -> float:
    """The share of names that both have. An op without a name does not count."""
    theirs = Counter(others)
    ours[""] = theirs[""] = 0
    return (ours & theirs).total() / ((ours | theirs).total() or 1)
