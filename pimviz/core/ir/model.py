"""The tree of a dump: ops hold regions, regions hold blocks, blocks hold ops; values link definitions to uses.

All of these compare and hash by identity. Treat them as read-only: ops that are spelled alike share their attributes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pimviz.core.ir.form import Form
from pimviz.core.ir.types import Type


class Problem(NamedTuple):
    """Something that was not understood. `op` is the op that it cost, if there is one."""

    line: int
    message: str
    op: Op | None = None


class Value:
    """A result of `op`, or an argument of `block`; `index` is its place among them.

    `name` is as a use would spell it: `%0`, `%p#1`. `type` is `None` where the text does not tell. `uses` has the
    using op once for each operand. A name that nothing defines gives a value with neither `op` nor `block`.
    """

    __slots__ = ("block", "index", "line", "name", "op", "type", "uses")

    def __init__(
        self, name: str, type: Type | None, line: int, index: int, op: Op | None, block: Block | None = None
    ) -> None:
        self.name = name
        self.type = type
        self.line = line
        self.index = index
        self.op = op
        self.block = block
        self.uses: list[Op] = []

    @property
    def owner(self) -> Op | None:
        """The op that defines it, as a result or as an argument of one of its blocks."""
        return self.op if self.block is None else self.block.parent

    def __repr__(self) -> str:
        return f"<{self.name}: {self.type or '?'} at line {self.line}>"


class Op:
    """One operation, from `line` to `end_line`. `index` is its place among all ops of the file, in text order.

    Properties count as `attributes`. Custom syntax of well-known ops is given the operands and attributes of the
    generic form. For any other op in custom syntax, `groups` has the bracket that each operand stands in (`"["`,
    `"ins("`, or `""` for none), and `syntax` has the text that became neither attributes nor `written_types`.
    `problem` says why an op could not be read in full; its operands and attributes are then a best guess.
    `layer` is the layer of the network that its location or `onnx_node_name` names, or else that of the op around it.
    """

    __slots__ = (
        "attributes", "block", "end_line", "form", "groups", "index", "layer", "line", "name", "operands", "regions",
        "results", "successors",
    )  # fmt: skip
    name: str
    line: int
    end_line: int
    index: int
    block: Block
    operands: Sequence[Value]
    results: Sequence[Value]
    attributes: dict[str, Any]
    regions: Sequence[Region]
    successors: Sequence[Block]
    groups: tuple[str, ...]
    layer: str | None
    form: Form

    @property
    def generic(self) -> bool:
        return self.form.generic

    @property
    def syntax(self) -> str:
        return self.form.syntax

    @property
    def written_types(self) -> tuple[Type, ...]:
        return self.form.written_types

    @property
    def problem(self) -> str | None:
        return self.form.problem

    @property
    def parent(self) -> Op | None:
        return self.block.parent

    @property
    def body(self) -> Block | None:
        """The first block of the first region."""
        return self.regions[0].blocks[0] if self.regions and self.regions[0].blocks else None

    def segments(self) -> list[Sequence[Value]]:
        """The operands, parted by `operandSegmentSizes`. One segment if that is absent or does not fit."""
        sizes: Any = self.attributes.get("operandSegmentSizes")
        fits = isinstance(sizes, tuple) and all(isinstance(size, int) and size >= 0 for size in sizes)
        if not fits or sum(sizes) != len(self.operands):
            return [self.operands]
        parts, start = [], 0
        for size in sizes:
            parts.append(self.operands[start : start + size])
            start += size
        return parts

    def ancestors(self) -> Iterator[Op]:
        """The ops around this one, innermost first."""
        op = self.parent
        while op is not None:
            yield op
            op = op.parent

    def children(self) -> list[Op]:
        """The ops directly inside this one."""
        return [op for region in self.regions for block in region.blocks for op in block.ops]

    def walk(self) -> Iterator[Op]:
        """This op and all inside it, in text order."""
        stack = [self]
        while stack:
            op = stack.pop()
            yield op
            if op.regions:
                stack.extend(reversed(op.children()))

    def __repr__(self) -> str:
        return f"<{self.name} at line {self.line}>"


class Block:
    """`arguments` include those of the op's header, such as a loop's counter. `parent` is `None` at the top."""

    __slots__ = ("arguments", "label", "line", "ops", "parent")

    def __init__(self, parent: Op | None, line: int, label: str | None = None) -> None:
        self.parent = parent
        self.line = line
        self.label = label
        self.arguments: list[Value] = []
        self.ops: list[Op] = []

    def __repr__(self) -> str:
        return f"<block at line {self.line}>"


class Region:
    __slots__ = ("blocks",)

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks


@dataclass(eq=False, repr=False)
class Section:
    """One dump of a file, such as the state after one pass. `index` counts from 0.

    `title` is the header's text ("After CSE (cse)") and `name` the pass in it ("CSE"); both are "" without one.
    `block` holds the ops at the top; `ops` and `values` hold all, in text order. `skipped_lines` are other output.
    `first_value` counts the values of the sections before.
    """

    index: int
    title: str
    name: str
    first_line: int
    last_line: int
    block: Block
    first_value: int
    ops: list[Op] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped_lines: list[int] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<section {self.index} {self.title!r}: {len(self.ops):,} ops, lines {self.first_line}–{self.last_line}>"
