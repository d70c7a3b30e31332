"""Values in a normal form: a constant plus a sum of multiples of terms. Two spellings of one value get equal forms."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pimviz.analysis.matching import nests
from pimviz.core.ir import AffineExpr, AffineMap, MemRefType, Op, ScalarType, Value, attribute_key, attribute_text

MAX_TERMS = 64
"""A sum of more terms than this is itself a term, so that a long chain of additions costs no more than its length."""

N = TypeVar("N", bound=Hashable)
R = TypeVar("R")

_LARGEST = 1 << 64
_SHOWN_DEPTH = 4
_SHOWN_CHARS = 200
_SUMS = {"addi": "+", "add": "+", "subi": "-", "sub": "-", "muli": "*", "mul": "*"}
_DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": lambda a, b: a % b,
}


@dataclass(eq=False)
class Term:
    """What does not fold. Terms of the same structure are one object.

    `kind` is "counter" (the trips that the loop `op` has made), "source" (a `value` that is only itself), "op" (a
    `value` that is computed from the `inputs`), or an affine operator on the `inputs`, which `op` holds.
    """

    kind: str
    inputs: tuple[Form, ...]
    op: Op | None
    value: Value | None = None


@dataclass(frozen=True)
class Form:
    constant: int = 0
    terms: Mapping[Term, int] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.terms.items())))

    def plus(self, other: Form, times: int = 1) -> Form:
        if not other.terms:
            return Form(self.constant + other.constant * times, self.terms)
        terms = dict(self.terms)
        for term, factor in other.terms.items():
            terms[term] = terms.get(term, 0) + factor * times
        return Form(self.constant + other.constant * times, {term: factor for term, factor in terms.items() if factor})

    def over(self, divisor: int) -> Form | None:
        """The quotient, if it is exact."""
        if self.constant % divisor or any(factor % divisor for factor in self.terms.values()):
            return None
        return Form(self.constant // divisor, {term: factor // divisor for term, factor in self.terms.items()})

    @property
    def only_term(self) -> Term | None:
        return next(iter(self.terms)) if not self.constant and list(self.terms.values()) == [1] else None


def single(term: Term) -> Form:
    return Form(0, {term: 1})


class Bounds(NamedTuple):
    lower: Form
    step: Form
    trips: Form


def bottom_up(top: N, known: dict[N, R], below: Callable[[N], Iterable[N]], compute: Callable[[N], R]) -> R:
    """Fill `known` for a node, after those below it. Chains are as long as the dump, so this does not recurse."""
    if top in known:
        return known[top]
    stack, opened = [top], set()
    while stack:
        node = stack[-1]
        if node not in known and node not in opened:
            opened.add(node)
            stack.extend(each for each in below(node) if each not in opened)
            continue
        stack.pop()
        if node not in known:
            known[node] = compute(node)
    return known[top]


class Forms:
    """The forms of one dump's values, each worked out on first use."""

    def __init__(self) -> None:
        self.bodies = nests.Bodies()
        self._forms: dict[Value, Form] = {}
        self._terms: dict[Hashable, Term] = {}
        self._bounds: dict[Op, Bounds] = {}
        self._indices: dict[Op, list[Form]] = {}
        self._texts: dict[tuple[Term, int], str] = {}

    def of(self, value: Value) -> Form:
        return bottom_up(value, self._forms, self._inputs, self._compute)

    def folds(self, value: Value) -> bool:
        """Whether a value's form says more than that it is the result of its op."""
        term = self.of(value).only_term
        return not (term and term.value) or (term.value.op and term.value.op.name) != (value.op and value.op.name)

    def counter(self, loop: Op) -> Term:
        return self._terms.setdefault(loop, Term("counter", (), loop))

    def source(self, value: Value) -> Term:
        return self._terms.setdefault(value, Term("source", (), value.owner, value))

    def indices(self, op: Op, access: nests.Access) -> list[Form]:
        if op not in self._indices:
            operands = [self.of(operand) for operand in access.operands]
            self._indices[op] = self._applied(access.map, operands, op) if access.map else operands
        return self._indices[op]

    def bounds(self, loop: Op) -> Bounds:
        if loop not in self._bounds:
            operands = [self.of(operand) for operand in self._bound_operands(loop)]
            if loop.name == "scf.for":
                lower, upper, step = operands
            else:
                first, last = loop.attributes["lowerBoundMap"], loop.attributes["upperBoundMap"]
                lower = self._extreme("max", self._applied(first, operands, loop), loop)
                upper = self._extreme("min", self._applied(last, operands[first.dims + first.symbols :], loop), loop)
                step = Form(int(loop.attributes.get("step", 1)))
            trips = self._operator("ceildiv", upper.plus(lower, -1), step, loop)
            self._bounds[loop] = Bounds(lower, step, trips if trips.terms else Form(max(trips.constant, 0)))
        return self._bounds[loop]

    def _bound_operands(self, loop: Op) -> Sequence[Value]:
        return loop.operands[: len(loop.operands) - len(nests.initial_values(loop))]

    def _inputs(self, value: Value) -> Sequence[Value]:
        if value.op:
            return value.op.operands if nests.is_expression(value.op) else ()
        loop = value.owner
        return self._bound_operands(loop) if loop and value.index == 0 and nests.is_loop(loop) else ()

    def _compute(self, value: Value) -> Form:
        op, inputs = value.owner, self._inputs(value)
        if op is None or any(each not in self._forms for each in inputs):  # Undefined, or part of a cycle.
            return single(self.source(value))
        if value.op and nests.is_expression(op):
            form = self._expression(value, op, [self._forms[each] for each in inputs])
        elif value.block and value.index == 0 and nests.is_loop(op):
            lower, step, _ = self.bounds(op)
            form = lower.plus(self._operator("*", single(self.counter(op)), step, op))
        else:
            return single(self.source(value))
        if len(form.terms) > MAX_TERMS or max(map(abs, [form.constant, *form.terms.values()])) > _LARGEST:
            return self._term("sum", [form], op)
        return form

    def _expression(self, value: Value, op: Op, inputs: list[Form]) -> Form:
        dialect, _, name = op.name.partition(".")
        literal = op.attributes.get("value")
        if isinstance(value.type, ScalarType) and value.type.kind != "float":
            if op.name in nests.CONSTANTS and isinstance(literal, int):
                return Form(int(literal))
            if dialect in ("arith", "std", "index") and name in _SUMS and len(inputs) == 2:
                if _SUMS[name] == "-":
                    return inputs[0].plus(inputs[1], -1)
                if _SUMS[name] == "+" or not (inputs[0].terms and inputs[1].terms):
                    return self._operator(_SUMS[name], inputs[0], inputs[1], op)
            affine_map = nests.mapped(op, op.operands)
            if op.name in ("affine.apply", "affine.min", "affine.max") and affine_map and affine_map.results:
                return self._extreme(name, self._applied(affine_map, inputs, op), op)
        label: Any = (nests.common_name(op), value.index, value.type, attribute_key(nests.own_attributes(op)))
        if access := nests.access(op):
            inputs, label = [inputs[0], *self.indices(op, access)], (label, op.block, self.bodies.place(op))
        elif op.name in nests.CONSTANTS:
            label = (label, constant_key(op))
        return single(self._terms.setdefault((label, *inputs), Term("op", tuple(inputs), op, value)))

    def _term(self, kind: str, inputs: Sequence[Form], op: Op) -> Form:
        return single(self._terms.setdefault((kind, *inputs), Term(kind, tuple(inputs), op)))

    def _applied(self, affine_map: AffineMap, operands: Sequence[Form], op: Op) -> list[Form]:
        def form(expression: AffineExpr) -> Form:
            if expression.kind == "const":
                return Form(expression.value)
            if expression.left is None:
                return operands[expression.value + (affine_map.dims if expression.kind == "symbol" else 0)]
            return self._operator(expression.kind, form(expression.left), form(expression.right), op)

        return [form(result) for result in affine_map.results]

    def _operator(self, kind: str, left: Form, right: Form, op: Op) -> Form:
        if kind == "+":
            return left.plus(right)
        if kind == "*" and not (left.terms and right.terms):
            return Form().plus(right, left.constant) if right.terms else Form().plus(left, right.constant)
        if kind in _DIVISIONS and not right.terms and right.constant > 0:
            whole = Form(0, left.terms).over(right.constant)
            if whole is not None:
                rest = Form(_DIVISIONS[kind](left.constant, right.constant))
                return rest if kind == "mod" else whole.plus(rest)
        return self._term(kind, (left, right), op)

    def _extreme(self, kind: str, forms: list[Form], op: Op) -> Form:
        if all(form.terms == forms[0].terms for form in forms):
            return (min if kind == "min" else max)(forms, key=lambda form: form.constant)
        return self._term(kind, forms, op)

    def text(self, form: Form, depth: int = 0) -> str:
        """A form in the dump's own names, such as `8*%po + 1`."""
        parts: list[tuple[int, str]] = []
        while counters := [term for term in form.terms if term.kind == "counter" and term.op]:
            counter = max(counters, key=lambda term: term.op.index if term.op else 0)
            assert counter.op
            variable = nests.arguments(counter.op)[0]
            step = self.of(variable).terms.get(counter)
            if step and form.terms[counter] % step == 0:
                parts.insert(0, (form.terms[counter] // step, variable.name))
                form = form.plus(self.of(variable), -parts[0][0])
            else:
                parts.insert(0, (form.terms[counter], f"trip({variable.name})"))
                form = form.plus(single(counter), -parts[0][0])
        parts += [(factor, self._term_text(term, depth)) for term, factor in form.terms.items()]
        words = [name if factor == 1 else f"-{name}" if factor == -1 else f"{factor}*{name}" for factor, name in parts]
        return " + ".join([*words, str(form.constant)] if form.constant or not words else words).replace("+ -", "- ")

    def _term_text(self, term: Term, depth: int) -> str:
        if term.value:
            return term.value.name
        if (term, depth) not in self._texts:
            inputs = ", ".join([self.text(each, depth + 1) for each in term.inputs]) if depth < _SHOWN_DEPTH else "…"
            name = {"sum": "", "*": "product"}.get(term.kind, term.kind)
            self._texts[term, depth] = f"{name}({inputs if len(inputs) <= _SHOWN_CHARS else '…'})"
        return self._texts[term, depth]


def constant_key(op: Op) -> Hashable:
    """A constant's value, however it is spelled. -1 and 255 are one `i8`; 0.0 and -0.0 are two floats."""
    value, type_ = op.attributes.get("value"), op.results[0].type
    if isinstance(type_, ScalarType) and isinstance(value, float if type_.kind == "float" else int):
        return value.hex() if isinstance(value, float) else value % (1 << min(type_.bits, 1024))
    return attribute_key(value)


def constant_text(op: Op) -> str:
    return attribute_text(op.attributes.get("value"), types=False)


class Invariance:
    """Tells whether a form depends on anything that varies inside one root loop."""

    def __init__(self, root: Op) -> None:
        self._root, last = root, root
        while inner := last.children():
            last = inner[-1]
        self._inside = range(root.index, last.index + 1)
        self._known: dict[Term, bool] = {}

    def holds(self, form: Form) -> bool:
        return all(bottom_up(term, self._known, self._below, self._compute) for term in form.terms)

    def contains(self, op: Op | None) -> bool:
        return op is not None and op.index in self._inside

    def _below(self, term: Term) -> list[Term]:
        return [inner for form in term.inputs for inner in form.terms] if self.contains(term.op) else []

    def _compute(self, term: Term) -> bool:
        if term.op is None or not self.contains(term.op):
            return True
        if term.kind in ("counter", "source"):
            return False
        if term.kind == "op" and (access := nests.access(term.op)) and _storage(access.buffer) in self._written:
            return False
        return all(self._known[inner] for inner in self._below(term))

    @functools.cached_property
    def _written(self) -> set[Hashable]:
        statements = [op for op in self._root.walk() if not nests.is_expression(op)]
        return {_storage(value) for op in statements for value in op.operands if isinstance(value.type, MemRefType)}


def _storage(buffer: Value) -> Hashable:
    """What lies under a chain of views."""
    seen = set()
    while buffer.op and nests.is_view(buffer.op) and buffer not in seen:
        seen.add(buffer)
        buffer = buffer.op.operands[0]
    if buffer.op and buffer.op.name == "memref.get_global":
        return str(buffer.op.attributes.get("name"))
    return buffer
