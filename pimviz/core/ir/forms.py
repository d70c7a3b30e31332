"""From an op's tokens to its `Form`, in generic or custom syntax."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from pimviz.core.ir import custom, tiled, upstream, upstream_control, upstream_vector  # noqa: F401  (they add to READERS)
from pimviz.core.ir.affine_syntax import integer
from pimviz.core.ir.attributes import DYNAMIC, Array, Opaque
from pimviz.core.ir.damage import check_bare_name, check_signs, check_tokens
from pimviz.core.ir.dense import Dense
from pimviz.core.ir.form import Argument, Form, Header
from pimviz.core.ir.limits import MAX_VALUES, TOO_MANY_VALUES, DamageError, LimitError
from pimviz.core.ir.literals import Literals, is_type
from pimviz.core.ir.readers import READERS
from pimviz.core.ir.tokens import REGION, is_group, render, split, tokenize, tree
from pimviz.core.ir.types import I32, I64, FunctionType, Type
from pimviz.support.errors import PimvizError, quote

_FUNCTION = re.compile(r".*[._](func|import|function|named_sequence)")
_FLAGS = re.compile(r"(fastmath|overflow)<")
_DEFAULTS = {
    "fastmath": "#arith.fastmath<none>",
    "overflowFlags": "#arith.overflow<none>",
    "nontemporal": False,
}
_RENAMED = {"operand_segment_sizes": "operandSegmentSizes"}
_RENAMED_IN = {
    "affine.for": {"lower_bound": "lowerBoundMap", "upper_bound": "upperBoundMap"},
    "builtin.func": {"type": "function_type"},
    "func.func": {"type": "function_type"},
}
_RESPELLED = frozenset([*_DEFAULTS, *_RENAMED, "iterator_types", "linalg.memoized_indexing_maps"])
"""The attributes that custom syntax, too, may spell in another way."""
_ITERATOR = re.compile(r"#(?:linalg|vector)\.iterator_type<\s*(\w+)\s*>")


def _name_position(tokens: Sequence[str]) -> int:
    """Where the op's name is among its tokens: after its results, if it has any."""
    return tokens.index("=") + 1 if tokens[0][0] == "%" and "=" in tokens else 0


def _counts(tokens: Sequence[str]) -> tuple[int, ...]:
    """How many results each name in `%a, %b:2` stands for."""
    counts = tuple(integer(part[2]) if len(part) == 3 else 1 for part in split(tokens))
    if sum(counts) > MAX_VALUES:
        raise LimitError(TOO_MANY_VALUES)
    return counts


def read_form(tokens: Sequence[str], dialect: str, literals: Literals) -> Form:
    """The form of the op with these tokens, in which each value is `%`. A name without a dot is of the `dialect`."""
    at = _name_position(tokens)
    counts = (1,) if at == 2 else _counts(tokens[: at - 1]) if at else ()
    generic = tokens[at][0] == '"'
    rest = list(tokens[at + 1 :])
    if generic:
        name = tokens[at].strip('"')
    else:
        name, bracket, inside = tokens[at].partition("<")
        rest[:0] = tokenize(bracket + inside) if bracket else []
        name = name if "." in name else f"{'builtin' if name in ('module', 'func') else dialect}.{name}"
    form = Form(name, counts, generic)
    try:
        check_tokens(rest)
        if dialect:
            check_bare_name(name)
        items = tree(rest, len(counts))
        if generic:
            _read_generic(form, items, literals)
        else:
            form = _read_custom(form, items, literals)
        _normalise(form)
    except DamageError as damage:
        form = _salvage(name, counts, rest, literals, str(damage))
    if counts and len(form.result_types) != form.results:
        if form.problem is None:
            form.problem = f"it names {form.results} results, but has {len(form.result_types)}"
        form.result_types = (None,) * form.results
    is_sure = counts == (1,) and isinstance(form.result_types[0], Type) and not form.guessed
    form.is_plain = (is_sure or not (counts or form.result_types)) and not (form.problem or form.successors)
    return form


def _read_custom(form: Form, items: list[Any], literals: Literals) -> Form:
    if form.name.startswith(("arith.", "math.", "complex.")):
        for item in [item for item in items if type(item) is str and _FLAGS.match(item)]:
            items.remove(item)
            form.attributes["fastmath" if item[0] == "f" else "overflowFlags"] = Opaque(f"#arith.{item}")
    header = Header(form, items, literals)
    if reader := READERS.get(form.name):
        reader(header)
        form.written_types = tuple(form.operand_types.values())
        return form
    check_signs(items)
    if not form.counts and _FUNCTION.fullmatch(form.name) and form.name != "gpu.launch_func":
        try:
            upstream.function(header)
            return form
        except DamageError:  # Only named like a function.
            form = Form(form.name, form.counts)
            header = Header(form, items, literals)
    custom.read(header)
    return form


def _read_generic(form: Form, items: list[Any], literals: Literals) -> None:
    header = Header(form, items, literals)
    form.operands = header.take_values("(")
    if is_group(header.peek(), "["):
        form.successors = tuple(render(part) for part in split(header.take()))
    if is_group(header.peek(), "(") and any(part != [REGION] for part in split(header.take())):
        raise DamageError("expected a list of regions")
    header.end()
    signature = literals.type(header.tail)
    if not isinstance(signature, FunctionType):
        raise DamageError(f"expected (types) -> types, not {quote(signature)}")
    if len(signature.inputs) != len(form.operands):
        raise DamageError(f"it has {len(form.operands)} operands, but types for {len(signature.inputs)}")
    form.operand_types = dict(zip(form.operands, signature.inputs, strict=True))
    form.written_types, form.result_types = signature.inputs, signature.results


def _normalise(form: Form) -> None:
    """Gives one spelling to what MLIR's versions, and its two syntaxes, spell differently."""
    attributes = form.attributes
    if not (form.generic and attributes) and _RESPELLED.isdisjoint(attributes):
        return
    for old, new in (*_RENAMED.items(), *_RENAMED_IN.get(form.name, {}).items()):
        if old in attributes:
            attributes[new] = attributes.pop(old)
    attributes.pop("linalg.memoized_indexing_maps", None)
    for name, default in _DEFAULTS.items():
        if name in attributes and attributes[name] == default:
            del attributes[name]
    if isinstance(sizes := attributes.get("operandSegmentSizes"), Dense):
        try:
            attributes["operandSegmentSizes"] = Array(sizes.short_list(), I32)
        except PimvizError as error:
            raise DamageError(error.cause) from None
    if type(iterators := attributes.get("iterator_types")) is tuple:
        matches = [_ITERATOR.fullmatch(each) if isinstance(each, str) else None for each in iterators]
        attributes["iterator_types"] = tuple(m[1] if m else each for m, each in zip(matches, iterators, strict=True))
    for name in ("static_offsets", "static_sizes", "static_strides") if form.generic else ():
        if type(entries := attributes.get(name)) is tuple and all(isinstance(entry, int) for entry in entries):
            attributes[name] = Array([DYNAMIC if name == "static_sizes" and n == -1 else int(n) for n in entries], I64)


def _salvage(name: str, counts: tuple[int, ...], tokens: list[str], literals: Literals, problem: str) -> Form:
    """What can be told of a damaged op without its brackets: its values, and the type that ends it."""
    form = Form(name, counts, problem=problem, syntax=literals.source.digested(" ".join(tokens)))
    form.operands = list(range(len(counts), len(counts) + tokens.count("%")))
    form.groups = ("",) * len(form.operands)
    if REGION in tokens:
        before = tokens[: tokens.index(REGION)]
        places = [at for at, token in enumerate(before) if token == "%"]
        for value, at in zip(form.operands, places, strict=False):
            form.arguments.append(Argument(0, value, _type_after(before[at + 1 : at + 3], ":", literals), sure=False))
    if counts == (1,):
        form.result_types = (_type_after(tokens[-2:], "-> to into", literals),)
    return form


def _type_after(pair: list[str], markers: str, literals: Literals) -> Any:
    try:
        return literals.type(pair[1:]) if len(pair) == 2 and pair[0] in markers.split() and is_type(pair[1]) else None
    except DamageError:
        return None
