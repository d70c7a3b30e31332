"""A loop nest as statements: what counts as a loop, a load or a store, and what is only part of an expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pimviz.core.dialects import Kind, table
from pimviz.core.ir import AffineMap, Block, MemRefType, Op, Section, Value

LOOPS = {"scf.for", "affine.for"}
LOADS = {"memref.load", "affine.load", "std.load"}
STORES = {"memref.store", "affine.store", "std.store"}
CONSTANTS = {"arith.constant", "std.constant", "index.constant"}

_YIELDS = {"scf.yield", "affine.yield"}
_PURE_DIALECTS = {"arith", "math", "complex", "index", "affine", "vector", "tensor", "std"}
_SPELLING = {"operandSegmentSizes", "lowerBoundMap", "upperBoundMap", "step", "map"}


class Access(NamedTuple):
    """A load's or a store's buffer, with the map that gives its indices from the `operands`, if it has one."""

    buffer: Value
    operands: Sequence[Value]
    map: AffineMap | None


def _fits(affine_map: Any, operands: Sequence[Value]) -> bool:
    return isinstance(affine_map, AffineMap) and affine_map.dims + affine_map.symbols == len(operands)


def mapped(op: Op, operands: Sequence[Value], name: str = "map") -> AffineMap | None:
    """An op's map, if it has one that takes these operands."""
    return op.attributes[name] if _fits(op.attributes.get(name), operands) else None


def access(op: Op) -> Access | None:
    """What a load or a store touches. `None` for any other op, or a damaged one."""
    if op.problem or not (op.name in LOADS or op.name in STORES):
        return None
    operands = op.operands[op.name in STORES :]
    if not operands or not isinstance(operands[0].type, MemRefType) or (op.name in LOADS and len(op.results) != 1):
        return None
    affine_map = mapped(op, operands[1:])
    return Access(operands[0], operands[1:], affine_map) if affine_map or "map" not in op.attributes else None


def is_loop(op: Op) -> bool:
    if op.name not in LOOPS or op.problem or not op.body or not op.body.arguments:
        return False
    carried = len(op.body.arguments) - 1
    if op.name == "scf.for":
        return len(op.operands) == 3 + carried
    lower, upper = op.attributes.get("lowerBoundMap"), op.attributes.get("upperBoundMap")
    if not all(isinstance(bound, AffineMap) and bound.results for bound in (lower, upper)):
        return False
    inputs = sum(bound.dims + bound.symbols for bound in (lower, upper) if bound)
    return len(op.operands) == inputs + carried and isinstance(op.attributes.get("step", 1), int)


def arguments(op: Op) -> list[Value]:
    """A loop's variable and then its carried values, or a function's arguments."""
    return op.body.arguments if op.body else []


def initial_values(loop: Op) -> Sequence[Value]:
    return loop.operands[len(loop.operands) - len(arguments(loop)) + 1 :]


def depths(section: Section) -> dict[Op, int]:
    """For each loop, in text order: the length of the longest chain of loops from it down, itself included."""
    depth = {op: 1 for op in section.ops if op.name in LOOPS and is_loop(op)}
    for loop in reversed(depth):
        if outer := next((op for op in loop.ancestors() if op in depth), None):
            depth[outer] = max(depth[outer], depth[loop] + 1)
    return depth


def is_view(op: Op) -> bool:
    row = table().get(op.name)
    return row is not None and row.kind is Kind.VIEW and bool(op.operands)


def is_expression(op: Op) -> bool:
    """Whether an op only computes its results. An unknown op counts if it touches no memory and its result is used."""
    if op.regions or op.problem or not op.results:
        return False
    if op.name in LOADS:
        return access(op) is not None
    kind = row.kind if (row := table().get(op.name)) else None
    if kind in (Kind.VIEW, Kind.INTEGER, Kind.GLOBAL):
        return True
    if kind is Kind.CALL or any(isinstance(value.type, MemRefType) for value in (*op.operands, *op.results)):
        return False
    return op.name.partition(".")[0] in _PURE_DIALECTS or any(result.uses for result in op.results)


def sort_of(op: Op) -> str:
    """A statement is a "loop", a "store", a "yield" or another "op"."""
    return "loop" if is_loop(op) else "yield" if op.name in _YIELDS else "store" if access(op) else "op"


def common_name(op: Op) -> str:
    """The name that an op shares with its other spellings."""
    return "load" if op.name in LOADS else "constant" if op.name in CONSTANTS else op.name


def own_attributes(op: Op) -> dict[str, Any]:
    """The attributes but for those that spell a loop's bounds, an access's indices or a constant's value."""
    spelled = op.name in LOOPS or op.name in LOADS or op.name in STORES
    hidden = _SPELLING if spelled else {"value"} if op.name in CONSTANTS else {"operandSegmentSizes"}
    return {name: value for name, value in op.attributes.items() if name not in hidden}


class Bodies:
    """The statements of blocks, and where each load stands among them. Each block is read once."""

    def __init__(self) -> None:
        self._statements: dict[Block, list[Op]] = {}
        self._places: dict[Op, int] = {}

    def statements(self, block: Block) -> list[Op]:
        if block not in self._statements:
            found = self._statements[block] = []
            for op in block.ops:
                if is_expression(op):
                    if op.name in LOADS:
                        self._places[op] = len(found)
                elif op.operands or op.name not in _YIELDS:
                    found.append(op)
        return self._statements[block]

    def place(self, load: Op) -> int:
        """How many statements of its block come before a load."""
        self.statements(load.block)
        return self._places[load]
