"""The shape of a row of the op table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any


class Kind(Enum):
    """What sort of thing an op is. The analyses go by this and by the row's other fields, never by the op's name."""

    __hash__ = object.__hash__  # An enum's own is written in Python, and the walk looks a kind up for each op.

    # Steps: ops that touch memory.
    COMPUTE = "compute"
    COPY = "copy"
    SEND = "send"
    RECEIVE = "receive"
    INDEXED = "indexed"  # a load or a store at indices
    STRUCTURED = "structured"  # linalg's ins and outs
    TRANSFER = "transfer"  # a DMA, with sizes and strides of its own
    # Ops that only give values.
    ALLOCATE = "allocate"
    GLOBAL = "global"
    VIEW = "view"
    INTEGER = "integer"
    TILE = "tile"  # a core, as a value that other ops take
    SILENT = "silent"
    # Ops that hold, or leave, a region.
    MODULE = "module"
    FUNCTION = "function"
    CALL = "call"
    CORE = "core"
    GRID = "grid"  # a body for each point of a grid, which may be a core
    TASK = "task"
    LOOP = "loop"
    BRANCH = "branch"
    SCOPE = "scope"
    YIELD = "yield"


ROLES = ("read", "write", "update", "none")
"""What an op does with an operand. To update is to read and then write."""

PARAMETERS = ("size", "dest_offset", "source_offset", "peer", "core", "weight_index", "axis", "permutation")
"""What a row can take from an operand (by naming it in `operands`) or from an attribute (in `attributes`)."""

OTHER_PARAMETERS = ("address", "alignment", "column", "row", "offset", "length", "dimensions")
"""Those of allocations, tiles and DMA descriptors. A compute op is free to give these names to memrefs."""

SAME_SHAPE = "="
"""The `indexing` of an op that works element by element."""

WEIGHTS = ("weight", "weights")
"""Operands that live on crossbars, and so are not accesses."""

UNITS = ("crossbar", "vector", "load", "store", "copy", "send", "receive")

MANY = "..."

_READING = ("read", "update")
_WRITING = ("write", "update")


@dataclass(frozen=True)
class OpRow:
    """What one op means.

    `operands` names the operands in the order written; one name may end in "..." and stand for any number. The
    operand named `dest` is written, and the op's result is an alias of it. `compute` takes the operands that are
    read, in the order of `sources`, then the weight if there is one, then `axis` or `permutation` by keyword.
    """

    name: str
    kind: Kind
    meaning: str
    """The built-in op whose meaning this row has, or else the row's own name."""
    operands: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    """The exceptions to `role`'s rule."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """Parameter → the attribute that holds it."""
    sources: tuple[str, ...] = ()
    compute: Callable[..., Any] | None = None
    fits: Callable[..., Any] | None = None
    """Whether the operands' numbers of elements suit the op: it takes those of `sources` as a list, that of `dest`,
    and the weight's shape if there is one. Any may be an array."""
    instruction: str | None = None
    """The chip's instruction, or what lowering builds from several: `mvmul_transposed`, `concat`, `transpose`."""
    unit: str | None = None
    """One of `UNITS`; `None` for an op that is not the chip's."""
    host: tuple[str, ...] = ()
    """The operands that belong in host memory."""
    space: str | None = None
    """The memory that an allocation lies in, unless its type names one."""
    lasting: bool = False
    """Whether an allocation is static: live throughout, and shared by a core and its DMA engines in any order."""
    indexing: str = ""
    """A letter for each dimension of each memref operand, as in "mk,kn,mn"; or `SAME_SHAPE`. A capital is a window:
    in the second operand it counts the filter's taps, and in the first it moves with both those and the small letter.
    """
    caveat: str = ""
    """Why the row does not tell all that the op does to memory, if it does not."""

    @property
    def on_chip(self) -> bool:
        """Whether the chip runs this op, and so sees only a start address and a length for each operand."""
        return self.unit is not None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The operands' names, without the dots."""
        return tuple(name.removesuffix(MANY) for name in self.operands)

    @cached_property
    def takes_weight(self) -> bool:
        return "weight" in self.names or "weight_index" in self.names or "weight_index" in self.attributes

    def role(self, operand: str) -> str:
        """One of `ROLES`: `dest` is written, parameters and weights are neither, and the rest are read."""
        if operand in self.roles:
            return self.roles[operand]
        return "write" if operand == "dest" else "none" if operand in PARAMETERS or operand in WEIGHTS else "read"

    @cached_property
    def directions(self) -> dict[str, tuple[bool, bool]]:
        """Whether each operand is read, and whether it is written."""
        return {name: (self.role(name) in _READING, self.role(name) in _WRITING) for name in self.names}

    @cached_property
    def _accesses(self) -> dict[int, list[tuple[int, str, bool]]]:
        return {}

    def accesses_for(self, names: tuple[str, ...]) -> list[tuple[int, str, bool]]:
        """For operands of these names, each access: its position, its name and whether it writes. Reads come first."""
        if (found := self._accesses.get(len(names))) is None:
            found = self._accesses[len(names)] = [
                (at, name, writes)
                for writes in (False, True)
                for at, name in enumerate(names)
                if self.directions[name][writes]
            ]
        return found

    @cached_property
    def has_parameters(self) -> bool:
        return bool(self.attributes) or any(name in PARAMETERS or name in WEIGHTS for name in self.names)

    @cached_property
    def _many(self) -> int | None:
        return next((at for at, name in enumerate(self.operands) if name.endswith(MANY)), None)

    def names_for(self, count: int) -> tuple[str, ...] | None:
        """The name of each of `count` operands, or `None` if the op cannot have that many."""
        if count == len(self.names):
            return self.names
        if self._many is None:
            return None
        many, spare = self._many, count - len(self.names) + 1
        if spare < 0:
            return None
        return self.names[:many] + (self.names[many],) * spare + self.names[many + 1 :]


def rows_of(kind: Kind, names: str, operands: str = "values...", like: str = "", **fields: Any) -> list[OpRow]:
    """A row for each of several ops. With `like`, they share that meaning."""
    return [OpRow(name, kind, like or name, tuple(operands.split()), **fields) for name in names.split()]
