"""What can be told of a section without walking it: its symbols, its entry function, and what aliases what."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.dialects.cores import Cores
from pimviz.core.ir.model import Op, Section, Value

_ENTRY_NAMES = ("main_graph", "main")


class Symbols:
    def __init__(self, section: Section, rows: Mapping[str, OpRow]) -> None:
        self._section = section
        self._rows = rows
        self._origins: dict[Value, Value] = {}

    def of_kind(self, kind: Kind) -> list[Op]:
        """The section's ops of one kind, in text order."""
        names = {name for name, row in self._rows.items() if row.kind is kind}
        return [op for op in self._section.ops if op.name in names]

    @cached_property
    def _named(self) -> dict[tuple[Op | None, str], Op]:
        return {
            (op.parent, str(op.attributes["sym_name"])): op for op in self._section.ops if "sym_name" in op.attributes
        }

    def look_up(self, name: object, user: Op) -> Op | None:
        """The op that the symbol `name` stands for, seen from `user`."""
        found = (self._named.get((parent, str(name))) for parent in [*user.ancestors(), None])
        return next(filter(None, found), None)

    @cached_property
    def called(self) -> set[Op]:
        """The functions that another function calls."""
        callees = [(call, self.look_up(call.attributes.get("callee"), call)) for call in self.of_kind(Kind.CALL)]
        return {callee for call, callee in callees if callee is not None and callee not in call.ancestors()}

    @cached_property
    def cores(self) -> Cores:
        return Cores(self._section, self._rows)

    @cached_property
    def _spelled(self) -> dict[tuple[Op | None, str], Op]:
        return {(op.parent, op.syntax[1:].partition(" ")[0]): op for op in self._section.ops if op.syntax[:1] == "@"}

    def declaring(self, name: object, user: Op) -> Op | None:
        """As `look_up`, but first among the ops in a dialect's own syntax that begin with the symbol."""
        found = (self._spelled.get((parent, str(name))) for parent in user.ancestors())
        return next(filter(None, found), None) or self.look_up(name, user)

    @cached_property
    def entry(self) -> Op | None:
        """The function that an entry point op names; or `main_graph`; or `main`; or the first that nothing calls."""
        functions = [op for op in self.of_kind(Kind.FUNCTION) if op.body is not None]
        neighbours = [op for block in {function.block for function in functions} for op in block.ops]
        marked = [op.attributes.get("func") for op in neighbours if op.name.endswith(("EntryPoint", "entry_point"))]
        wanted = [*marked, *_ENTRY_NAMES]

        def rank(function: Op) -> tuple[int, bool, bool]:
            name, private = function.attributes.get("sym_name"), function.attributes.get("sym_visibility") == "private"
            return wanted.index(name) if name in wanted else len(wanted), function in self.called, private

        return min(functions, key=rank, default=None)

    def origin(self, value: Value) -> Value:
        """The first value that this one is the very same as, through destinations and loops that hand it on."""
        passed = []
        while value not in self._origins:
            self._origins[value] = value  # This also ends a cycle, which a use before its definition can make.
            passed.append(value)
            value = self._alias(value) or value
        found = self._origins[value]
        self._origins.update(dict.fromkeys(passed, found))
        return found

    def _alias(self, value: Value) -> Value | None:
        op = value.op
        if op is None or op.problem or (row := self._rows.get(op.name)) is None:
            return None
        if row.meaning.endswith(".for") and value.index < len(op.results) <= len(op.operands):
            return op.operands[value.index - len(op.results)] if self.hands_on(op, value.index) else None
        if row.kind in (Kind.COMPUTE, Kind.COPY, Kind.RECEIVE):
            names = row.names_for(len(op.operands)) or ()
            written = [at for at, name in enumerate(names) if row.directions[name][1]]
            return op.operands[written[value.index]] if value.index < len(written) else None
        return None

    def hands_on(self, loop: Op, index: int) -> bool:
        """Whether a loop's carried value is plainly the same in every iteration."""
        body, back = loop.body, index - len(loop.results)
        if body is None or not body.ops or min(len(body.arguments), len(body.ops[-1].operands)) < -back:
            return False
        yielded = self.origin(body.ops[-1].operands[back])
        return yielded is body.arguments[back] or yielded is self._origins.get(loop.operands[back], loop.operands[back])
