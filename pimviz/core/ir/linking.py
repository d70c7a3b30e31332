"""The second pass over a section: statements become ops, and each name becomes the value that it means there."""

from __future__ import annotations

from typing import Any

from pimviz.core.ir.drafts import RawBlock, Statement
from pimviz.core.ir.form import Argument, Form, TypeOf
from pimviz.core.ir.model import Block, Op, Problem, Region, Section, Value
from pimviz.core.ir.types import Type
from pimviz.support.errors import quote


class _Scope:
    """A region that is being linked: the names that it hides, and the uses in it that have no definition yet."""

    __slots__ = ("hidden", "pending")

    def __init__(self) -> None:
        self.hidden: dict[str, Value | None] = {}
        self.pending: list[tuple[Op, int, str]] = []


class Linker:
    """Fills a section with ops, numbered from `first_op`, and values."""

    def __init__(self, section: Section, first_op: int) -> None:
        self._section, self._first_op = section, first_op
        self._visible: dict[str, Any] = {}
        self._guessed: set[Value] = set()
        self._branches: list[tuple[Op, tuple[str, ...]]] = []

    def link(self, statements: list[Statement]) -> None:
        scope, outside = _Scope(), _Scope()
        self._ops(statements, self._section.block, scope)
        self._close(scope, outside)
        undefined: dict[str, Value] = {}
        for op, position, name in outside.pending:
            if name not in undefined:
                undefined[name] = Value(name, None, op.line, 0, None)
                self._section.problems.append(Problem(op.line, f"{op.name} uses {quote(name)}, which is not defined"))
            _use(op, position, undefined[name])

    def _define(self, value: Value, scope: _Scope) -> None:
        name = value.name
        if name in scope.hidden:
            self._section.problems.append(Problem(value.line, f"{quote(name)} is defined a second time"))
        else:
            scope.hidden[name] = self._visible.get(name)
        self._visible[name] = value

    def _find(self, name: str) -> Value | None:
        """The visible value of this name. `%p` is `%p#0`, and the other way round."""
        return self._visible.get(name) or self._visible.get(name[:-2] if name.endswith("#0") else name + "#0")

    def _close(self, scope: _Scope, outer: _Scope) -> None:
        for op, position, name in scope.pending:
            value = self._find(name)
            own = (
                value is not None and value.op is not None and value.op.index < op.index and value.op in op.ancestors()
            )
            if value is None or own:
                outer.pending.append((op, position, name))
            else:
                _use(op, position, value)
        for name, hidden in scope.hidden.items():
            if hidden is None:
                del self._visible[name]
            else:
                self._visible[name] = hidden

    def _ops(self, statements: list[Statement], block: Block, scope: _Scope) -> None:
        """Makes the block's ops. This loop runs once for each op of a dump, so what is usual is done in place."""
        all_ops, all_values, visible, hidden = self._section.ops, self._section.values, self._visible, scope.hidden
        first_op, guessed = self._first_op, self._guessed
        for form, names, line, end_line, regions, lines in statements:
            op = Op()
            op.form, op.name, op.attributes = form, form.name, form.attributes
            op.line, op.end_line, op.block = line, end_line, block
            op.index, op.groups, op.layer = first_op + len(all_ops), form.groups, None
            op.regions = op.successors = op.results = ()
            all_ops.append(op)
            block.ops.append(op)
            places = form.operands if regions is None else self._operand_places(op, form, names, regions)
            operands: list[Any] = []
            op.operands = operands
            for place in places:
                if value := visible.get(names[place]) or self._find(names[place]):
                    value.uses.append(op)
                else:
                    scope.pending.append((op, len(operands), names[place]))
                operands.append(value)
            if guessed and form.operand_types:
                self._learn_types(form, places, operands)
            if not form.is_plain or regions is not None:
                self._finish(op, names, places, regions, lines, scope)
            elif form.counts:
                op.results = [value := Value(name := names[0], form.result_types[0], line, 0, op)]  # type: ignore[arg-type]
                all_values.append(value)
                if name in visible:
                    self._define(value, scope)
                else:
                    hidden[name], visible[name] = None, value
        statements.clear()

    def _finish(
        self,
        op: Op,
        names: list[str],
        places: list[int],
        regions: list[list[RawBlock]] | None,
        lines: list[int] | None,
        scope: _Scope,
    ) -> None:
        """Gives any op its results, successors and regions."""
        form = op.form
        if form.problem is not None:
            self._section.problems.append(Problem(op.line, f"{form.name} is not understood: {form.problem}", op))
        if form.result_types:
            op.results = self._results(op, form, names)
            self._section.values += op.results
        if form.successors:
            self._branches.append((op, form.successors))
        named = op.results if form.counts else ()
        for value in named:
            if form.guessed or value.type is None:
                self._guessed.add(value)
        if regions is not None:
            headers = _arguments_by_region(form, places)
            made = [self._region(op, raw, headers.get(n, []), names, lines, scope) for n, raw in enumerate(regions)]
            op.regions = made[-1:] + made[:-1] if form.last_region_first else made
        for value in named:
            self._define(value, scope)

    def _operand_places(self, op: Op, form: Form, names: list[str], regions: list[list[RawBlock]]) -> list[int]:
        """Which names of an op with regions are operands. Of those in doubt, the visible ones are."""
        defined, seen = set(), set()
        for argument in form.arguments:
            if argument.sure:
                continue
            name = names[argument.value]
            has_own = argument.region >= len(regions) or _has_arguments(regions[argument.region])
            if not (has_own or name in seen or "#" in name or self._find(name)):
                defined.add(argument.value)
                seen.add(name)
        if not defined:
            return form.operands
        op.groups = tuple(
            group for group, place in zip(form.groups, form.operands, strict=True) if place not in defined
        )
        return [place for place in form.operands if place not in defined]

    def _learn_types(self, form: Form, places: list[int], operands: list[Any]) -> None:
        for place, value in zip(places, operands, strict=True):
            if value in self._guessed and place in form.operand_types:
                value.type = form.operand_types[place]
                self._guessed.remove(value)

    def _type(self, type_of: TypeOf, names: list[str]) -> Type | None:
        if not isinstance(type_of, int):
            return type_of
        value = self._find(names[type_of])
        return value.type if value else None

    def _results(self, op: Op, form: Form, names: list[str]) -> list[Value]:
        if form.counts == (1,):
            return [Value(names[0], self._type(form.result_types[0], names), op.line, 0, op)]
        spelled = [
            name if count == 1 else f"{name}#{n}"
            for name, count in zip(names, form.counts, strict=False)
            for n in range(count)
        ]
        pairs = enumerate(
            zip(spelled if form.counts else [""] * len(form.result_types), form.result_types, strict=True)
        )
        return [Value(name, self._type(type_of, names), op.line, n, op) for n, (name, type_of) in pairs]

    def _region(
        self,
        op: Op,
        raw: list[RawBlock],
        header: list[Argument],
        names: list[str],
        lines: list[int] | None,
        outer: _Scope,
    ) -> Region:
        scope, blocks = _Scope(), []
        outer_branches, self._branches = self._branches, []
        defined = [(names[a.value], self._type(a.type, names), lines[a.value] if lines else op.line) for a in header]
        for label, line, arguments, statements in raw:
            if label is None and not statements and (not defined or len(raw) > 1):
                continue
            block = Block(op, line, label)
            blocks.append(block)
            for index, (name, type_, at) in enumerate(defined + arguments):
                value = Value(name, type_, at, index, None, block)
                block.arguments.append(value)
                self._define(value, scope)
                if type_ is None:
                    self._guessed.add(value)
            defined = []
            self._section.values += block.arguments
            self._ops(statements, block, scope)
        self._close(scope, outer)
        if self._branches:
            self._resolve_branches(blocks)
        self._branches = outer_branches
        return Region(blocks)

    def _resolve_branches(self, blocks: list[Block]) -> None:
        labelled = {block.label: block for block in blocks}
        for op, labels in self._branches:
            op.successors = [labelled[label] for label in labels if label in labelled]
            for label in labels:
                if label not in labelled:
                    self._section.problems.append(Problem(op.line, f"there is no block {quote(label)}"))


def count_results(statements: list[Statement]) -> int:
    """The results that linking would make, at any depth."""
    count = 0
    for statement in statements:
        count += len(statement[0].result_types)
        if statement[4]:
            count += sum([count_results(block.statements) for blocks in statement[4] for block in blocks])
    return count


def _arguments_by_region(form: Form, operands: list[int]) -> dict[int, list[Argument]]:
    found: dict[int, list[Argument]] = {}
    used = set(operands) if form.arguments else ()
    for argument in form.arguments:
        if argument.value not in used:
            found.setdefault(argument.region, []).append(argument)
    return found


def _has_arguments(blocks: list[RawBlock]) -> bool:
    """Whether a region's first block lists arguments of its own."""
    return not blocks[0].statements and len(blocks) > 1 and bool(blocks[1].arguments)


def _use(op: Op, position: int, value: Value) -> None:
    op.operands[position] = value  # type: ignore[index]
    value.uses.append(op)
