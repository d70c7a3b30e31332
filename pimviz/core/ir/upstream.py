"""The custom syntax of MLIR's well-known ops, read into the operands and attributes of the generic form."""

from __future__ import annotations

from typing import Any

from pimviz.core.ir import affine_syntax
from pimviz.core.ir.attributes import UNIT, Integer, Opaque, Symbol
from pimviz.core.ir.damage import check_signs
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.form import Argument, Header
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.readers import reads, set_segments, signed, take_integer, take_mixed
from pimviz.core.ir.result_types import boolean_like, element_of
from pimviz.core.ir.tokens import REGION, is_group, is_word, render, split, values_in
from pimviz.core.ir.types import F64, I1, I32, I64, FunctionType, TensorType, Type
from pimviz.support.errors import quote

CMPI_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
CMPF_PREDICATES = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
)  # fmt: skip


_VISIBILITIES = ("public", "private", "nested")


def _slice_lists(op: Header) -> list[list[int]]:
    lists = [take_mixed(op, "static_offsets"), take_mixed(op, "static_sizes"), take_mixed(op, "static_strides")]
    found = op.form.attributes
    if not len(found["static_offsets"]) == len(found["static_sizes"]) == len(found["static_strides"]):
        raise DamageError("offsets, sizes and strides are not equally many")
    return lists


def _converts(op: Header) -> None:
    """Ends an op of the form `%source … : A to B`."""
    op.end()
    source, result = op.tail_types(2)
    op.form.operand_types = {op.form.operands[0]: source}
    op.form.result_types = (result,)


@reads("memref.subview tensor.extract_slice std.subview std.subtensor")
def _subview(op: Header) -> None:
    set_segments(op, [op.take_value()], *_slice_lists(op))
    _converts(op)


@reads("tensor.insert_slice tensor.parallel_insert_slice")
def _insert_slice(op: Header) -> None:
    source = op.take_value()
    op.take_token("into")
    set_segments(op, [source], [op.take_value()], *_slice_lists(op))
    _converts(op)
    if "parallel" in op.form.name:
        op.form.result_types = ()


@reads("memref.reinterpret_cast")
def _reinterpret_cast(op: Header) -> None:
    colons = [n for n, item in enumerate(op.items) if item == ":"]
    if len(colons) < 4:
        raise DamageError("expected to offset: […], sizes: […], strides: […] : type to type")
    op.head, op.tail = op.items[: colons[3]], op.items[colons[3] + 1 :]
    segments = [[op.take_value()]]
    for before, word, name in (("to", "offset", "offsets"), (",", "sizes", "sizes"), (",", "strides", "strides")):
        for token in (before, word, ":"):
            op.take_token(token)
        segments.append(take_mixed(op, f"static_{name}"))
    set_segments(op, *segments)
    _converts(op)


@reads("memref.collapse_shape memref.expand_shape tensor.collapse_shape tensor.expand_shape")
def _reassociate(op: Header) -> None:
    op.form.operands = [op.take_value()]
    groups = split(op.take_group("["))
    if not all(len(group) == 1 and is_group(group[0], "[") for group in groups):
        raise DamageError("expected lists of dimensions, such as [[0, 1], [2]]")
    op.form.attributes["reassociation"] = tuple(tuple(map(signed, split(group[0]))) for group in groups)
    if op.accept("output_shape"):
        op.form.operands += take_mixed(op, "static_output_shape")
    _converts(op)


@reads("memref.transpose")
def _transpose(op: Header) -> None:
    op.form.operands = [op.take_value()]
    op.form.attributes["permutation"] = affine_syntax.affine_map(op.take_rest())
    _converts(op)


@reads("memref.view")
def _view(op: Header) -> None:
    op.form.operands = [op.take_value(), *op.take_values("["), *op.take_values("[")]
    _converts(op)


@reads("memref.cast memref.memory_space_cast tensor.cast")
def _cast(op: Header) -> None:
    op.form.operands = [op.take_value()]
    _converts(op)


@reads("memref.copy")
def _copy(op: Header) -> None:
    source = op.take_value()
    op.take_token(",")
    op.form.operands = [source, op.take_value()]
    op.end()
    op.form.operand_types = dict(zip(op.form.operands, op.tail_types(2), strict=True))


@reads("memref.alloc memref.alloca")
def _alloc(op: Header) -> None:
    set_segments(op, op.take_values("("), op.take_values("[") if is_group(op.peek(), "[") else [])
    op.end()
    op.form.result_types = tuple(op.tail_types(1))


@reads("memref.assume_alignment")
def _assume_alignment(op: Header) -> None:
    op.form.operands = [op.take_value()]
    op.take_token(",")
    op.form.attributes["alignment"] = Integer(take_integer(op), I32)
    op.end()
    op.form.result_types = tuple(op.tail_types(1)[: op.form.results])


@reads("memref.load memref.store affine.load affine.store affine.vector_load affine.vector_store")
def _access(op: Header) -> None:
    form = op.form
    if form.name.endswith("store"):
        form.operands.append(op.take_value())
        op.take_token(",")
    memref = op.take_value()
    if form.name.startswith("affine"):
        form.attributes["map"], indices = affine_syntax.inline_map(split(op.take_group("[")))
    else:
        indices = op.take_values("[")
    op.end()
    form.operands += [memref, *indices]
    types = op.tail_types(2 if "vector" in form.name else 1)
    form.operand_types = {memref: types[0]}
    if form.name.endswith("load"):
        form.result_types = (types[1] if "vector" in form.name else element_of(types[0]),)


@reads("tensor.pad")
def _pad(op: Header) -> None:
    segments = [[op.take_value()]]
    if op.accept("nofold"):
        op.form.attributes["nofold"] = UNIT
    for side in ("low", "high"):
        op.take_token(side)
        segments.append(take_mixed(op, f"static_{side}"))
    set_segments(op, *segments)
    op.take_token(REGION)
    _converts(op)


@reads("arith.constant std.constant")
def _constant(op: Header) -> None:
    value = op.form.attributes["value"] = op.literals.attribute(op.items)
    if op.tail:
        type_: Type | None = op.literals.type(op.tail)
    elif value is UNIT:
        type_ = Type("none")
    else:
        type_ = I1 if isinstance(value, bool) else I64 if isinstance(value, int) else getattr(value, "type", None)
    if type_ is None and not isinstance(value, float):
        raise DamageError("the constant has no type")
    if type_ == I1 and isinstance(value, int):
        op.form.attributes["value"] = bool(value)
    op.form.result_types = (type_ or F64,)


@reads("arith.cmpi arith.cmpf std.cmpi std.cmpf")
def _compare(op: Header) -> None:
    predicates = CMPI_PREDICATES if op.form.name.endswith("i") else CMPF_PREDICATES
    predicate = render([op.take("a predicate")]).strip('"')
    if predicate not in predicates:
        raise DamageError(f"{quote(predicate)} is not a predicate")
    op.form.attributes["predicate"] = Integer(predicates.index(predicate), I64)
    for _ in range(2):
        op.take_token(",")
        op.form.operands.append(op.take_value())
    op.end()
    op.form.result_types = (boolean_like(op.tail_types(1)[0]),)


def _symbol(op: Header) -> Symbol:
    item = op.take("a symbol")
    if type(item) is not str or item[0] != "@" or len(item) == 1:
        raise DamageError(f"expected a symbol, not {quote(render([item]))}")
    return op.literals.token(item)


@reads("memref.global")
def _global(op: Header) -> None:
    attributes = op.form.attributes
    if render([op.peek() or ""]).strip('"') in _VISIBILITIES:
        attributes["sym_visibility"] = op.take().strip('"')
    if op.accept("constant"):
        attributes["constant"] = UNIT
    attributes["sym_name"] = str(_symbol(op))
    op.end()
    type_ = attributes["type"] = op.literals.type(op.tail[:1])
    op.go_to_tail(1)
    if op.accept("="):
        value = UNIT if op.accept("uninitialized") else op.literals.attribute([op.take("a value")])
        if isinstance(value, Opaque) and "<" not in value and value[0] != "#":
            raise DamageError(f"expected a constant, not {quote(value)}")
        if isinstance(value, Dense):
            tensor = TensorType(getattr(type_, "shape", None), element_of(type_) or type_)
            value = Dense(value.literal, tensor, value.resource, op.literals.resources)
        attributes["initial_value"] = value
        if op.accept(":"):
            op.literals.type([op.take("a type")])
    op.end()


@reads("memref.get_global")
def _get_global(op: Header) -> None:
    op.form.attributes["name"] = _symbol(op)
    op.end()
    op.form.result_types = tuple(op.tail_types(1))


@reads("func.call std.call")
def _call(op: Header) -> None:
    op.form.attributes["callee"] = _symbol(op)
    op.form.operands = op.take_values("(")
    op.end()
    signature = op.literals.type(op.tail)
    if not isinstance(signature, FunctionType) or len(signature.inputs) != len(op.form.operands):
        raise DamageError("expected a function type with a type for each operand")
    op.form.operand_types = dict(zip(op.form.operands, signature.inputs, strict=True))
    op.form.result_types = signature.results


@reads("func.return scf.yield affine.yield linalg.yield")
def _terminator(op: Header) -> None:
    if op.head:
        op.form.operands.append(op.take_value())
    while op.accept(","):
        op.form.operands.append(op.take_value())
    op.end()
    types = op.literals.types(op.tail)
    if len(types) != len(op.form.operands):
        raise DamageError("expected a type for each operand")
    op.form.operand_types = dict(zip(op.form.operands, types, strict=True))
    op.form.groups = ("",) * len(types)


def _parameters(op: Header, parts: list[list[Any]], attribute: str) -> tuple[Type, ...]:
    """Reads `[%name :] type [{attributes}]` from each part."""
    types, dictionaries = [], []
    for part in parts:
        dictionaries.append(op.literals.dictionary(part.pop()) if part and is_group(part[-1], "{") else {})
        named = len(part) > 2 and type(part[0]) is int and part[1] == ":"
        types.append(op.literals.type(part[2:] if named else part))
        if named and REGION in op.head:
            op.form.arguments.append(Argument(0, part[0], types[-1]))
    if any(dictionaries):
        op.form.attributes[attribute] = tuple(dictionaries)
    return tuple(types)


@reads("func.func builtin.func")
def function(op: Header) -> None:
    """Also reads the functions of other dialects. What they add, such as `kernel`, is left in `syntax`."""
    attributes, extras = op.form.attributes, []
    while is_word(op.peek()):
        word = op.take()
        if word in _VISIBILITIES:
            attributes["sym_visibility"] = word
        else:
            extras.append(word)
    attributes["sym_name"] = str(_symbol(op))
    parts = split(op.take_group("("))
    for part in parts:
        if part[-1:] == ["..."]:
            extras.append(part.pop())
    parts = [part for part in parts if part]
    inputs, results = _parameters(op, parts, "arg_attrs"), None
    if op.accept("->"):
        item = op.take("a type")
        results = _parameters(op, split(item) if is_group(item, "(") else [[item]], "res_attrs")
    attributes["function_type"] = FunctionType(inputs, results or ())
    check_signs(rest := op.take_rest())
    for item in rest:
        if item != REGION:
            extras.append(item)
        if is_group(item, "(") and values_in(item):  # `workgroup(%w : type)` and the like
            _parameters(op, split(item), "attribution_attrs")
    op.form.syntax = op.literals.text(render(extras + op.tail))
