"""The ids and names of cores, as far as the text shows them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pimviz.core.dialects.rows import Kind, OpRow
from pimviz.core.ir import Op, Section

_BEYOND_NUMBERED = 1 << 20
_OF_CORES = (Kind.CORE, Kind.TILE)


class Tile(NamedTuple):
    """A core that is a value. It has a `name` unless it is known by its `id` alone."""

    id: int
    name: str | None


def core_name(coordinates: Sequence[int], within: str = "") -> str:
    """Such as "(0, 2)", or "herd_0 (0, 2)"."""
    return f"{within} ({', '.join(map(str, coordinates))})".lstrip()


def _written(op: Op, row: OpRow, key: str) -> int | None:
    """A parameter that is an attribute, or an operand that is a constant."""
    names = row.names_for(len(op.operands)) or ()
    if key in names:
        maker = op.operands[names.index(key)].op
        number = maker and maker.attributes.get("value")
    else:
        number = op.attributes.get(row.attributes.get(key, ""))
    return int(number) if isinstance(number, int) else None


def _coordinates(op: Op, row: OpRow) -> tuple[int, ...]:
    """A tile's number, or its column and row, or the integers of its custom syntax. Empty if they are not static."""
    for keys in (["core"], ["column", "row"]):
        if None not in (found := [_written(op, row, key) for key in keys]):
            return tuple(found)  # type: ignore[arg-type]
    listed = None if op.operands else re.fullmatch(r"[(\[<]?(\d{1,9}(?:, \d{1,9})*)[)\]>]?", op.syntax)
    return tuple(map(int, listed[1].split(", "))) if listed else ()


def _tile_of(op: Op, row: OpRow) -> Op | None:
    names = row.names_for(len(op.operands)) or ()
    return op.operands[names.index("core")].op if "core" in names else None


class Cores:
    """The cores of one section. Those with names are numbered from 0: tiles in order of their coordinates, and then
    the others as `number` is asked for them. Beside cores that have numbers of their own, they start far above.
    """

    def __init__(self, section: Section, rows: Mapping[str, OpRow]) -> None:
        self._rows = rows
        names = {name for name, row in rows.items() if row.kind in _OF_CORES}
        ops = [op for op in section.ops if op.name in names]
        self.positions = {op: at for at, op in enumerate(op for op in ops if rows[op.name].kind is Kind.CORE)}
        """Each op that is a core, with its place among them."""
        places = {op: at for op in ops if op not in self.positions and (at := _coordinates(op, rows[op.name]))}
        named = {op: at for op, at in places.items() if len(at) > 1}
        mixed = len(named) < len(places) or any(_tile_of(op, rows[op.name]) not in named for op in self.positions)
        self._first = _BEYOND_NUMBERED if mixed else 0
        self.ids: dict[str, int] = {}
        self.tiles = {op: Tile(at[0], None) for op, at in places.items() if op not in named}
        # Two devices of one module each have a tile (0, 2) of their own.
        shared = any(
            count > 1 for count in Counter(at for _, at in {(op.parent, at) for op, at in named.items()}).values()
        )
        for op in sorted(named, key=lambda op: (op.block.line if shared else 0, named[op])):
            name = core_name(named[op], holder_name(op.parent) if shared and op.parent else "")
            self.tiles[op] = Tile(self.number(name), name)

    def number(self, name: str) -> int:
        return self.ids.setdefault(name, self._first + len(self.ids))

    def written_ids(self) -> dict[Op, int]:
        """Each op that is a core, with the id that the text gives it, or else its position."""
        found = {}
        for op, position in self.positions.items():
            maker = _tile_of(op, self._rows[op.name])
            number = self.tiles[maker].id if maker in self.tiles else _written(op, self._rows[op.name], "core")
            found[op] = position if number is None or abs(number) >> 62 else number
        return found


def holder_name(op: Op) -> str:
    """What tells one device or herd from another: its symbol, or else its line."""
    return str(op.attributes.get("sym_name", f"line {op.line}"))
