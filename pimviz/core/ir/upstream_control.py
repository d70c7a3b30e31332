"""The custom syntax of `scf` and `affine` loops, branches and maps, read as in the generic form."""

from __future__ import annotations

from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.affine import AffineExpr, AffineMap, AffineSet, constant
from pimviz.core.ir.attributes import UNIT, Array, Integer
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.form import Argument, Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.readers import reads, set_segments, signed, take_integer, take_mixed
from pimviz.core.ir.tokens import REGION, is_group, render, split
from pimviz.core.ir.types import I32, I64, INDEX, TensorType, Type
from pimviz.support.errors import quote


def _carried(op: Header, keyword: str) -> tuple[list[int], tuple[Type, ...]]:
    """Reads `keyword(%a = %b, …) -> (types)`, if it is there, and gives the initial values and the types."""
    parts = split(op.take_group("(")) if op.accept(keyword) else []
    types = op.take_result_types()
    if len(types) != len(parts) or any([type(item) for item in part] != [int, str, int] for part in parts):
        raise DamageError(f"expected {keyword}(%name = %value, …) -> (types), with a type for each")
    op.form.arguments += [Argument(0, part[0], type_) for part, type_ in zip(parts, types, strict=True)]
    op.form.operand_types = {part[2]: type_ for part, type_ in zip(parts, types, strict=True)}
    op.form.result_types = types
    return [part[2] for part in parts], types


def _body(op: Header) -> None:
    op.take_keywords()
    op.take_token(REGION)
    op.end()


@reads("scf.for")
def _scf_for(op: Header) -> None:
    if op.accept("unsigned"):
        op.form.attributes["unsignedCmp"] = UNIT
    if op.tail[-1:] == [REGION]:
        op.head.append(op.tail.pop())
    op.form.arguments = [Argument(0, op.take_value(), op.tail_types(1)[0] if op.tail else INDEX)]
    for word in ("=", "to", "step"):
        op.take_token(word)
        op.form.operands.append(op.take_value())
    op.form.operands += _carried(op, "iter_args")[0]
    _body(op)


def _counters(op: Header) -> int:
    op.form.arguments = [Argument(0, value, INDEX) for value in op.take_values("(")]
    return len(op.form.arguments)


@reads("scf.parallel")
def _scf_parallel(op: Header) -> None:
    count, segments = _counters(op), []
    for word in ("=", "to", "step"):
        op.take_token(word)
        segments.append(op.take_values("("))
    if any(len(segment) != count for segment in segments):
        raise DamageError("expected two bounds and a step for each counter")
    set_segments(op, *segments, op.take_values("(") if op.accept("init") else [])
    op.form.result_types = op.take_result_types()
    _body(op)


@reads("scf.forall")
def _scf_forall(op: Header) -> None:
    count = _counters(op)
    if op.accept("in"):
        op.form.attributes |= {"staticLowerBound": Array([0] * count, I64), "staticStep": Array([1] * count, I64)}
        segments = [[], take_mixed(op, "staticUpperBound", "("), []]
    else:
        segments = []
        for word, name in (("=", "staticLowerBound"), ("to", "staticUpperBound"), ("step", "staticStep")):
            op.take_token(word)
            segments.append(take_mixed(op, name, "("))
    set_segments(op, *segments, _carried(op, "shared_outs")[0])
    _body(op)


def _branches(op: Header) -> None:
    op.form.result_types = op.take_result_types()
    op.take_keywords()
    op.take_token(REGION)
    if op.accept("else"):
        op.take_token(REGION)
    op.end()


@reads("scf.if")
def _scf_if(op: Header) -> None:
    op.form.operands = [op.take_value()]
    _branches(op)


@reads("scf.index_switch")
def _index_switch(op: Header) -> None:
    op.form.operands = [op.take_value()]
    op.form.result_types = op.take_result_types()
    while op.accept(","):
        op.form.result_types += op.literals.types([op.take("a type")])
    cases = []
    while op.accept("case"):
        cases.append(take_integer(op))
        op.take_token(REGION)
    op.form.attributes["cases"] = Array(cases, I64)
    op.take_token("default")
    _body(op)
    op.form.last_region_first = True


def _applied(op: Header, kind: type[AffineMap] | type[AffineSet]) -> tuple[Any, list[int]]:
    """Reads `#map(%dims)[%symbols]`."""
    item = op.take("an affine map")
    function = op.literals.attribute([item])
    if not isinstance(function, AffineMap | AffineSet) or not isinstance(function, kind):
        raise DamageError(f"{quote(render([item]))} is not an affine {'map' if kind is AffineMap else 'set'}")
    dims = op.take_values("(")
    symbols = op.take_values("[") if is_group(op.peek(), "[") else []
    if (len(dims), len(symbols)) != (function.dims, function.symbols):
        raise DamageError(f"expected {function.dims} dimensions and {function.symbols} symbols for {quote(item)}")
    return function, dims + symbols


@reads("affine.apply affine.min affine.max")
def _affine_apply(op: Header) -> None:
    op.form.attributes["map"], op.form.operands = _applied(op, AffineMap)
    op.end()
    op.form.result_types = (INDEX,)


@reads("affine.delinearize_index")
def _delinearize(op: Header) -> None:
    index = op.take_value()
    op.take_token("into")
    op.form.operands = [index, *take_mixed(op, "static_basis", "(")]
    op.end()
    op.form.result_types = op.literals.types(op.tail)


@reads("affine.linearize_index")
def _linearize(op: Header) -> None:
    if op.accept("disjoint"):
        op.form.attributes["disjoint"] = UNIT
    indices = op.take_values("[")
    op.take_token("by")
    set_segments(op, indices, take_mixed(op, "static_basis", "("))
    op.end()
    op.form.result_types = tuple(op.tail_types(1))


@reads("affine.if")
def _affine_if(op: Header) -> None:
    op.form.attributes["condition"], op.form.operands = _applied(op, AffineSet)
    _branches(op)


def _bound(op: Header, extreme: str) -> tuple[AffineMap, list[int]]:
    op.accept(extreme)
    item = op.peek()
    if type(item) is int:
        return AffineMap(0, 1, (AffineExpr("symbol", 0),)), [op.take()]
    if type(item) is str and (item[0].isdigit() or item == "-"):
        return AffineMap(0, 0, (constant(take_integer(op)),)), []
    return _applied(op, AffineMap)


@reads("affine.for")
def _affine_for(op: Header) -> None:
    attributes = op.form.attributes
    op.form.arguments = [Argument(0, op.take_value(), INDEX)]
    op.take_token("=")
    attributes["lowerBoundMap"], lower = _bound(op, "max")
    op.take_token("to")
    attributes["upperBoundMap"], upper = _bound(op, "min")
    attributes["step"] = Integer(take_integer(op) if op.accept("step") else 1, INDEX)
    set_segments(op, lower, upper, _carried(op, "iter_args")[0])
    _body(op)


@reads("affine.parallel")
def _affine_parallel(op: Header) -> None:
    attributes, count = op.form.attributes, _counters(op)
    for word, side, extreme in (("=", "lower", "max"), ("to", "upper", "min")):
        op.take_token(word)
        parts = split(op.take_group("("))
        groups = [split(part[1]) if part[:1] == [extreme] and is_group(part[-1], "(") else [part] for part in parts]
        if len(groups) != count:
            raise DamageError("expected two bounds for each counter")
        attributes[f"{side}BoundsMap"], operands = affine_syntax.inline_map([e for group in groups for e in group])
        sizes = str([len(group) for group in groups])
        attributes[f"{side}BoundsGroups"] = Dense(sizes, TensorType((count,), I32))
        op.form.operands += operands
    attributes["steps"] = tuple(map(signed, split(op.take_group("(")))) if op.accept("step") else (1,) * count
    reductions = split(op.take_group("(")) if op.accept("reduce") else []
    attributes["reductions"] = tuple(map(op.literals.attribute, reductions))
    op.form.result_types = op.take_result_types()
    _body(op)
