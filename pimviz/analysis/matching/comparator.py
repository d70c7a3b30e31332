"""One attempt: walk a description and a candidate's nest side by side, pairing as it goes, up to the first difference.

Throughout, `ours` is of the description and `theirs` of the candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pimviz.analysis.matching import advice, nests
from pimviz.analysis.matching.forms import Form, Forms, Invariance, Term, constant_key, constant_text, single
from pimviz.core.ir import Block, MemRefType, Op, Value, attribute_key, attribute_text
from pimviz.core.ir.types import INDEX
from pimviz.support.units import plural

MAX_TERM_TRIALS = 10_000
"""How many pairings of opaque index terms one attempt may try."""

Ops = tuple[Op, Op]


class Difference(Exception):
    def __init__(self, kind: str, ops: Ops, message: str, fix: str | None = None) -> None:
        super().__init__(message)
        self.kind, self.ops, self.message, self.fix = kind, ops, message, fix


class Buffer(NamedTuple):
    value: Value
    base: tuple[Form, ...] | None
    line: int


class Attempt:
    """`run` raises `Difference`, or leaves the pairs in `values`, `scalars`, `buffers` and `ops`."""

    def __init__(self, ours: Forms, theirs: Forms, nest: Op, root: Op) -> None:
        self.ours, self.theirs, self.nest, self.root = ours, theirs, nest, root
        self.invariant = Invariance(root)
        self.compared = self.trials = 0
        self.values: dict[Value, Value] = {}
        self.scalars: dict[Value, tuple[Form, str]] = {}
        self.buffers: dict[Value, Buffer] = {}
        self.ops: dict[Ops, None] = {}
        self.blocks: dict[Block, Block] = {}
        self.loops: dict[Op, Op] = {}
        self.equal: dict[tuple[Value, Value], None] = {}
        self.postponed: list[tuple[Ops, Value, Value, list[Form], list[Form]]] = []

    def run(self) -> None:
        self.loop(self.nest, self.root)
        for waiting in self.postponed:
            self.base(*waiting)

    # Statements

    def loop(self, ours: Op, theirs: Op) -> None:
        self.compared += 1
        ops, wanted, found = (ours, theirs), self.ours.bounds(ours).trips, self.theirs.bounds(theirs).trips
        if not self.same_number(wanted, found, ops):
            inner = self.inner_trips(self.ours, ours), self.inner_trips(self.theirs, theirs)
            fix = advice.for_extent(wanted, found, inner == (found, wanted), theirs is self.root)
            counts = f"{self.ours.text(wanted)} trips against {self.theirs.text(found)}"
            raise Difference("extent", ops, f"the loops differ in length: {counts}", fix)
        self.attributes(ops)
        starts = nests.initial_values(ours), nests.initial_values(theirs)
        if len(starts[0]) != len(starts[1]):
            fix = "keep the running value in " + ("iter_args" if len(starts[0]) > len(starts[1]) else "memory")
            counts = f"{plural(len(starts[0]), 'value')} against {len(starts[1])}"
            raise Difference("structure", ops, f"the loops carry {counts}", fix)
        for pair in zip(*starts, strict=True):
            self.value(*pair, ops)
        self.loops[ours] = theirs
        self.regions(ops)

    def inner_trips(self, forms: Forms, loop: Op) -> Form | None:
        return next((forms.bounds(op).trips for op in loop.children() if nests.is_loop(op)), None)

    def regions(self, ops: Ops) -> None:
        self.ops[ops] = None
        ours, theirs = ([block for region in op.regions for block in region.blocks] for op in ops)
        if [len(block.arguments) for block in ours] != [len(block.arguments) for block in theirs]:
            raise Difference("structure", ops, f"the regions of {ops[0].name} differ in their blocks")
        for wanted, found in zip(ours, theirs, strict=True):
            self.blocks[wanted] = found
            self.values.update(zip(wanted.arguments, found.arguments, strict=True))
            self.body(self.ours.bodies.statements(wanted), self.theirs.bodies.statements(found), ops)
        self.values.update(zip(ops[0].results, ops[1].results, strict=False))

    def body(self, ours: Sequence[Op], theirs: Sequence[Op], owners: Ops) -> None:
        if len(ours) != len(theirs):
            counts = f"{plural(len(ours), 'statement')} against {len(theirs)}"
            raise Difference("structure", owners, f"the bodies have {counts}", advice.for_statements(ours, theirs))
        pairs = list(zip(ours, theirs, strict=True))
        for ops in pairs:
            wanted, found = map(nests.sort_of, ops)
            if wanted != found:
                names = [op.name if nests.sort_of(op) == "op" else f"a {nests.sort_of(op)}" for op in ops]
                raise Difference("structure", ops, f"the description has {names[0]} where the candidate has {names[1]}")
        for ops in pairs:
            if nests.sort_of(ops[0]) == "loop":
                self.loop(*ops)
            else:
                self.statement(ops)

    def statement(self, ops: Ops) -> None:
        self.compared += 1
        sort = nests.sort_of(ops[0])
        if sort == "store":
            self.access(ops)
            self.value(ops[0].operands[0], ops[1].operands[0], ops)
            self.attributes(ops)
        else:
            if sort != "yield":
                self.heads(ops)
            self.operands(ops)
        self.regions(ops)

    # Values

    def value(self, ours: Value, theirs: Value, users: Ops) -> None:
        if (ours, theirs) not in self.equal:
            self.compared += 1
            if ours.type == theirs.type == INDEX and (self.ours.folds(ours) or self.theirs.folds(theirs)):
                self.index_value(ours, theirs, users)
            else:
                self.plain_value(ours, theirs, users)
            self.equal[ours, theirs] = None

    def index_value(self, ours: Value, theirs: Value, users: Ops) -> None:
        wanted, found = self.ours.of(ours), self.theirs.of(theirs)
        if not self.same_number(wanted, found, users):
            texts = f"{self.ours.text(wanted)} against {self.theirs.text(found)}"
            if not wanted.terms and not self.theirs.folds(theirs):
                self.plain_value(ours, theirs, users)
            if wanted.terms or found.terms:
                raise Difference("operand", users, f"{users[1].name} is given another index: {texts}")
            ops = ours.op or users[0], theirs.op or users[1]
            raise Difference("constant", ops, f"the constants differ: {texts}", f"use {wanted.constant}")

    def plain_value(self, ours: Value, theirs: Value, users: Ops) -> None:
        if isinstance(ours.type, MemRefType) and self.is_argument(ours):
            self.buffer(ours, theirs, users)
        elif self.is_argument(ours):
            self.scalar(ours, theirs, users)
        elif ours in self.values or theirs in self.values.values():
            paired_here = self.values.get(ours) is theirs
            if not paired_here or not self.same_number(self.ours.of(ours), self.theirs.of(theirs), users):
                paired = f", which is paired with {self.values[ours].name}," if ours in self.values else ""
                message = f"the description uses {ours.name}{paired} where the candidate uses {theirs.name}"
                raise Difference("operand", users, message)
        elif ours.op and theirs.op:
            self.expression(ours, theirs, (ours.op, theirs.op))
        else:
            message = f"the description has {ours.op.name if ours.op else ours.name} where the candidate has "
            raise Difference("op", (ours.op or users[0], users[1]), f"{message}the argument {theirs.name}")

    def is_argument(self, ours: Value) -> bool:
        return ours.block is self.nest.block

    def scalar(self, ours: Value, theirs: Value, users: Ops) -> None:
        form = self.theirs.of(theirs)
        if not self.invariant.holds(form):
            message = f"{ours.name} is one value for the whole nest, but {theirs.name} changes inside it"
            raise Difference("operand", users, message, f"compute {theirs.name} before the nest")
        bound, name = self.scalars.setdefault(ours, (form, theirs.name))
        if bound != form:
            raise Difference(
                "operand", users, f"{ours.name} is already paired with {name}, but here it is {theirs.name}"
            )
        if ours.type != theirs.type:
            raise Difference("type", users, f"{ours.name} is {ours.type}, but {theirs.name} is {theirs.type}")

    def expression(self, ours: Value, theirs: Value, ops: Ops) -> None:
        self.heads(ops)
        if ours.index != theirs.index:
            raise Difference(
                "operand", ops, f"result {ours.index} of {ops[0].name} is used, against result {theirs.index}"
            )
        if nests.access(ops[0]) and nests.access(ops[1]):
            self.access(ops)
            self.load_place(ops)
        else:
            self.operands(ops)
        self.ops[ops] = None

    def heads(self, ops: Ops) -> None:
        """Names, result types, constants' values and attributes."""
        ours, theirs = ops
        if nests.common_name(ours) != nests.common_name(theirs):
            message = f"the description has {ours.name} where the candidate has {theirs.name}"
            raise Difference("op", ops, message, advice.for_op(ours, theirs))
        wanted, found = (", ".join(str(result.type) for result in op.results) or "nothing" for op in ops)
        if wanted != found:
            raise Difference("type", ops, f"{ours.name} gives {wanted} against {found}", f"compute in {wanted}")
        if ours.name in nests.CONSTANTS and constant_key(ours) != constant_key(theirs):
            wanted, found = map(constant_text, ops)
            raise Difference("constant", ops, f"the constants differ: {wanted} against {found}", f"use {wanted}")
        self.attributes(ops)

    def attributes(self, ops: Ops) -> None:
        ours, theirs = map(nests.own_attributes, ops)
        for name in sorted(ours.keys() | theirs.keys()):
            if name not in ours or name not in theirs or attribute_key(ours[name]) != attribute_key(theirs[name]):
                wanted, found = (attribute_text(each[name]) if name in each else "absent" for each in (ours, theirs))
                fix = f"set {name} to {wanted}" if name in ours else f"remove {name}"
                raise Difference("attribute", ops, f"the attribute {name} is {wanted} against {found}", fix)
        if ops[0].syntax != ops[1].syntax and not (ops[0].generic or ops[1].generic or ops[0].name != ops[1].name):
            raise Difference("attribute", ops, f"{ops[0].name} has {ops[0].syntax!r} against {ops[1].syntax!r}")

    def operands(self, ops: Ops) -> None:
        ours, theirs = (op.operands for op in ops)
        if len(ours) != len(theirs):
            raise Difference(
                "structure", ops, f"{ops[0].name} has {plural(len(ours), 'operand')} against {len(theirs)}"
            )
        try:
            for pair in zip(ours, theirs, strict=True):
                self.value(*pair, ops)
        except Difference as difference:
            difference.fix = advice.for_operands(*ops) or difference.fix
            raise

    def load_place(self, ops: Ops) -> None:
        ours, theirs = ops
        if self.blocks.get(ours.block) is not theirs.block:
            paired = self.blocks.get(ours.block)
            fix = f"move the load into the loop at line {paired.parent.line}" if paired and paired.parent else None
            raise Difference("structure", ops, "the loads stand in different loops", fix)
        wanted, found = self.ours.bodies.place(ours), self.theirs.bodies.place(theirs)
        if wanted != found:
            statement = self.theirs.bodies.statements(theirs.block)[min(wanted, found)]
            fix = f"move the load {'after' if wanted > found else 'before'} line {statement.line}"
            raise Difference(
                "structure", ops, f"the load comes after {plural(wanted, 'statement')} against {found}", fix
            )

    # Accesses

    def buffer(self, ours: Value, theirs: Value, ops: Ops) -> None:
        form = self.theirs.of(theirs)
        if not isinstance(theirs.type, MemRefType) or not self.invariant.holds(form):
            message = f"{ours.name} is one buffer for the whole nest, but {theirs.name} is not"
            raise Difference("buffer", ops, message, f"make {theirs.name} before the nest, and index into it")
        for paired, (value, _, line) in self.buffers.items():
            if paired is ours and self.theirs.of(value) != form:
                message = (
                    f"{ours.name} is paired with {value.name} at line {line}, but here the buffer is {theirs.name}"
                )
                raise Difference("buffer", ops, message, f"copy {theirs.name} into {value.name} first, and use that")
            if paired is not ours and self.theirs.of(value) == form:
                message = (
                    f"{paired.name} and {ours.name} are two buffers, but the candidate uses {theirs.name} for both"
                )
                raise Difference("buffer", ops, message, f"give one of the two a copy of {theirs.name}")
        wanted, found = ours.type, theirs.type
        assert isinstance(wanted, MemRefType)
        if wanted.element != found.element:
            message = f"{ours.name} holds {wanted.element}, but {theirs.name} holds {found.element}"
            raise Difference("type", ops, message, f"convert {theirs.name} to {wanted.element} outside the nest")
        if wanted.space != found.space:
            spaces = [f"space {space}" if space else "the default space" for space in (wanted.space, found.space)]
            message = f"{ours.name} is in {spaces[0]}, but {theirs.name} is in {spaces[1]}"
            raise Difference("memory-space", ops, message, f"copy {theirs.name} into {spaces[0]} before the nest")
        self.buffers.setdefault(ours, Buffer(theirs, None, ops[1].line))

    def access(self, ops: Ops) -> None:
        self.compared += 1
        ours, theirs = map(nests.access, ops)
        assert ours and theirs
        if self.is_argument(ours.buffer):
            self.buffer(ours.buffer, theirs.buffer, ops)
        else:
            self.value(ours.buffer, theirs.buffer, ops)
        wanted, found = self.ours.indices(ops[0], ours), self.theirs.indices(ops[1], theirs)
        if len(found) < len(wanted):
            message = (
                f"{ours.buffer.name} has {plural(len(wanted), 'dimension')}, but {theirs.buffer.name} has {len(found)}"
            )
            fix = f"view {theirs.buffer.name} in {plural(len(wanted), 'dimension')} with memref.expand_shape"
            raise Difference("rank", ops, message, fix)
        waiting = (ops, ours.buffer, theirs.buffer, wanted, found)
        if any(map(self.unbound, wanted)):  # A later use may tell what the scalar is.
            self.postponed.append(waiting)
        else:
            self.base(*waiting)

    def base(self, ops: Ops, ours: Value, theirs: Value, wanted: list[Form], found: list[Form]) -> None:
        padded = [Form()] * (len(found) - len(wanted)) + wanted
        rests = [self.less(*pair, ops) for pair in zip(padded, found, strict=True)]
        base = tuple(rest for rest in rests if rest is not None and self.invariant.holds(rest))
        if len(base) < len(rests):
            texts = (
                f"{ours.name}{self.listed(self.ours, wanted)} against {theirs.name}{self.listed(self.theirs, found)}"
            )
            moving = [self.moving(self.less(form, Form(), ops) or Form(), -1) for form in wanted]
            fix = advice.for_indices(moving, [self.moving(form, 1) for form in found], theirs.name)
            raise Difference("index", ops, f"the indices do not move alike: {texts}", fix)
        known = self.buffers.get(ours) or Buffer(theirs, (Form(),) * len(base), ops[1].line)
        if known.base is not None and known.base != base:
            texts = f"{self.listed(self.theirs, base)} here, but at {self.listed(self.theirs, known.base)}"
            message = f"{ours.name} starts in {theirs.name} at {texts} on line {known.line}"
            raise Difference("index", ops, message, "use the same offset in both places")
        if ours in self.buffers:
            self.buffers[ours] = known._replace(base=base)

    def listed(self, forms: Forms, indices: Sequence[Form]) -> str:
        return f"[{', '.join(map(forms.text, indices))}]"

    def moving(self, form: Form, sign: int) -> Form:
        return Form(0, {term: sign * n for term, n in form.terms.items() if not self.invariant.holds(single(term))})

    # Index arithmetic

    def same_number(self, ours: Form, theirs: Form, ops: Ops) -> bool:
        return self.less(ours, theirs, ops) == Form()

    def unbound(self, ours: Form) -> list[Term]:
        scalars = [term for term in ours.terms if term.value and self.is_argument(term.value)]
        return [term for term in scalars if term.value not in self.scalars]

    def less(self, ours: Form, theirs: Form, ops: Ops) -> Form | None:
        """The candidate's form less the description's, or `None` if a term of the description has no counterpart.

        A scalar argument that is still free takes what is left.
        """
        rest, free = theirs.plus(Form(ours.constant), -1), self.unbound(ours)
        for term, factor in ours.terms.items():
            if term not in free:
                if (counterpart := self.counterpart(term, factor, rest, ops)) is None:
                    return None
                rest = rest.plus(counterpart, -factor)
        for term in free:
            assert term.value
            share = (rest.over(ours.terms[term]) if self.invariant.holds(rest) else None) or Form()
            self.scalars.setdefault(term.value, (share, self.theirs.text(share)))
            rest = rest.plus(self.scalars[term.value][0], -ours.terms[term])
        return rest

    def counterpart(self, term: Term, factor: int, among: Form, ops: Ops) -> Form | None:
        if term.kind == "counter":
            return single(self.theirs.counter(self.loops[term.op])) if term.op in self.loops else None
        if term.kind == "source":
            if term.value in self.scalars:
                return self.scalars[term.value][0]
            return self.theirs.of(self.values[term.value]) if term.value in self.values else None
        options = [other for other, n in among.terms.items() if n == factor and other.kind == term.kind]
        return next((single(other) for other in options if self.same_term(term, other, ops)), None)

    def same_term(self, ours: Term, theirs: Term, ops: Ops) -> bool:
        """Whether two opaque terms have the same structure. A trial that fails leaves no pairs behind."""
        self.trials += 1
        if self.trials > MAX_TERM_TRIALS or (len(ours.inputs) != len(theirs.inputs) and ours.kind != "op"):
            return False
        before = dict(self.scalars), dict(self.buffers), dict(self.ops), dict(self.equal), list(self.postponed)
        try:
            if ours.value and theirs.value:
                self.plain_value(ours.value, theirs.value, ops)
                return True
            if all(self.same_number(*pair, ops) for pair in zip(ours.inputs, theirs.inputs, strict=True)):
                return True
        except Difference:
            pass
        self.scalars, self.buffers, self.ops, self.equal, self.postponed = before
        return False
