"""Reading the custom syntax of an op that is not known, by the conventions that dialects share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pimviz.core.ir.attributes import Array, untyped
from pimviz.core.ir.damage import check_custom
from pimviz.core.ir.form import Argument, Header, TypeOf
from pimviz.core.ir.limits import DamageError
from pimviz.core.ir.literals import is_type
from pimviz.core.ir.result_types import RULES
from pimviz.core.ir.tokens import REGION, Group, is_group, is_word, render, values_in
from pimviz.core.ir.types import I32, I64, INDEX, Type

# In these dialects, the last of several types after the colon is the result's.
_LAST_TYPE_DIALECTS = frozenset(
    ["arith", "bufferization", "complex", "llvm", "math", "memref", "spirv", "std", "stablehlo", "tensor", "vector"]
)
_NOT_NAMES = frozenset(["to", "into", "step", "x", "in", "for", "at", "of", "by", "upto", "from", "case"])
_PUNCTUATION = frozenset([",", ":", "->", REGION])
_TYPE_LINKS = frozenset([*_PUNCTUATION, "to", "into", "=>"])
_LINALG_ARRAYS = ("permutation", "dimensions")


def read(op: Header) -> None:
    form = op.form
    form.written_types = tuple(op.types_in(op.items))
    form.successors = tuple(_labels(op.items))
    if REGION in op.items:
        form.arguments = list(_arguments(op))
    defined = {argument.value for argument in form.arguments if argument.sure}
    placed = [(value, group) for value, group in _placed(op.items) if value not in defined]
    form.operands = [value for value, _ in placed]
    form.groups = tuple(group for _, group in placed)
    if form.results:
        _result_types(op)
    _operand_types(op)
    rest = _take_attributes(op)
    if form.name.startswith("linalg.") and ("outs" in rest or "ins" in rest):
        _linalg(op)
    rest = _without_types(rest)
    form.syntax = op.literals.text(render(rest)) if _says_something(rest) else ""
    check_custom(op)


def _placed(items: list[Any]) -> Iterator[tuple[int, str]]:
    """Each value, with the outermost bracket around it and the keyword before that."""
    for before, item in zip([None, *items], items, strict=False):
        if type(item) is int:
            yield item, ""
        elif type(item) is Group:
            group = (str(before) if is_word(before) and not is_type(before) else "") + item.bracket
            yield from ((value, group) for value in values_in(item))


def _labels(items: list[Any]) -> Iterator[str]:
    for item in items:
        if type(item) is Group:
            yield from _labels(item)
        elif type(item) is str and item[0] == "^":
            yield item


def _arguments(op: Header) -> Iterator[Argument]:
    """The names before each region that it may define."""
    region, regions, past_types = 0, op.items.count(REGION), False
    for at, item in enumerate(op.items):
        region += item == REGION
        past_types |= item in (":", REGION)
        if region == regions:
            return
        if type(item) is int:
            yield _argument(op, op.items, at, region, sure=False)
        elif is_group(item, "(") or is_group(item, "["):
            counters = op.items[at + 1] in ("in", "=") and all(type(each) is int for each in item[::2])
            after_symbol = at > 0 and type(op.items[at - 1]) is str and op.items[at - 1][0] == "@"
            for position, inner in enumerate(item):
                if type(inner) is int and counters:
                    yield Argument(region, inner, INDEX)
                elif type(inner) is int:
                    yield _argument(op, item, position, region, sure=past_types or after_symbol, typed=True)


def _argument(op: Header, items: list[Any], at: int, region: int, sure: bool, typed: bool = False) -> Argument:
    """What the value at `at` would be as an argument. It is one if it is `sure` and has a type, or is assigned."""
    before, (after, following, *_) = items[at - 1] if at else None, [*items[at + 1 : at + 3], None, None]
    if after == "=":
        return Argument(region, items[at], following if type(following) is int else INDEX)
    if typed and after == ":" and is_type(following):
        return Argument(region, items[at], op.literals.type([following]), before == "as" or (sure and before != "="))
    if before == "as" and at > 1 and type(items[at - 2]) is int:
        return Argument(region, items[at], items[at - 2])
    return Argument(region, items[at], INDEX if after == "upto" else None, sure=False)


def _type_list(op: Header, items: list[Any], at: int) -> list[TypeOf]:
    """The types from `at` on, for as long as commas join them. A tied result, `%0`, has the type of that value."""
    if at < len(items) and is_group(items[at], "(") and items[at + 1 : at + 2] != ["->"]:
        return _type_list(op, items[at], 0)
    types: list[TypeOf] = []
    while at < len(items):
        item = items[at]
        if is_group(item, "(") and items[at + 1 : at + 2] == ["->"]:
            types.append(op.literals.type(items[at : at + 3]))
            at += 2
        elif type(item) is int or is_type(item):
            types.append(item if type(item) is int else op.literals.type([item]))
        else:
            break
        at += 2 if at + 1 < len(items) and is_group(items[at + 1], "{") else 1
        if items[at : at + 1] in (["as"], ["in"]) and is_type((items[at + 1 : at + 2] or [None])[0]):
            types.pop()
        elif items[at : at + 1] != [","]:
            break
        at += 1
    return types


def _result_types(op: Header) -> None:
    form, items, count = op.form, op.items, op.form.results
    if form.name in RULES:
        try:
            found = RULES[form.name](op, op.types_in(op.tail))
        except (AttributeError, LookupError, TypeError, ValueError, DamageError):
            found = []  # Another version of the op. The conventions below may still fit it.
        found = found if isinstance(found, list) else [found]
        if len(found) == count:
            form.result_types = tuple(found)
            return
    lists = [
        types
        for at, item in enumerate(items)
        if item in ("->", "=>", "to", "into") and not _is_signature(items, at)
        if (types := _type_list(op, items, at + 1)) and (at > len(op.head) or any(type(t) is not int for t in types))
    ]
    fitting = [types for types in (*lists[::-1], [each for types in lists for each in types]) if len(types) == count]
    if not lists:
        types = _type_list(op, op.tail, 0) or list(op.types_in(op.tail))
        last_is_result = count == 1 and form.name.partition(".")[0] in _LAST_TYPE_DIALECTS
        fitting = [types] if len(types) == count else [types[-1:]] if last_is_result and types else []
        form.guessed = True
    form.result_types = tuple(fitting[0]) if fitting else (None,) * count


def _is_signature(items: list[Any], arrow: int) -> bool:
    """Whether the arrow follows the arguments of a later region, as in `count(%x: index) -> index {`."""
    return is_group(items[arrow - 1], "(") and ":" in items[arrow - 1] and REGION in items[:arrow]


def _operand_types(op: Header) -> None:
    """Pairs operands with types where the text leaves no doubt."""
    form = op.form
    for item in op.items:
        if is_group(item, "(") and item.count(":") == 1:
            colon = item.index(":")
            _pair(op, values_in(item[:colon]), op.types_in(item[colon:]))
    arrow = op.tail.index("->") if "->" in op.tail else None
    if (arrow is not None or not form.results) and "into" not in op.tail:  # `a, mask into p` has an order of its own
        _pair(op, values_in(op.head), op.types_in(op.tail[:arrow]))


def _pair(op: Header, values: list[int], types: list[Type]) -> None:
    if len(values) == len(types):
        op.form.operand_types.update(zip(values, types, strict=True))


def _take_attributes(op: Header) -> list[Any]:
    """Moves `name = value`, `name 3`, `name(3)` and `name [1, 0]` to the attributes, and gives the other items."""
    items, attributes, rest, at = op.items, op.form.attributes, [], 0
    while at < len(items):
        item = items[at]
        if is_word(item) and item not in _NOT_NAMES and item not in attributes and not is_type(item):
            start = at + 1 + (items[at + 1 : at + 2] == ["="])
            end = start + 1 + (items[start : start + 1] == ["-"])
            value = items[start:end]
            if in_brackets := start == at + 1 and len(value) == 1 and is_group(value[0], "("):
                value = value[0] if _is_plain(value[0]) else []
            if (
                value
                and not values_in(value)
                and (start > at + 1 or in_brackets or _is_number(value) or is_group(value[0], "["))
            ):
                try:
                    attributes[item] = untyped(op.literals.attribute(value))
                    at = end
                    continue
                except DamageError:
                    pass  # Not MLIR's syntax for an attribute, so it stays text.
        elif type(item) is str and item[0] == "@" and op.form.name.endswith("module") and "sym_name" not in attributes:
            attributes["sym_name"] = str(op.literals.token(item))
            at += 1
            continue
        rest.append(item)
        at += 1
    return rest


def _is_number(items: list[Any]) -> bool:
    return bool(items) and type(items[-1]) is str and items[-1][0].isdigit() and items[:-1] in ([], ["-"])


def _is_plain(items: list[Any]) -> bool:
    """Whether the items are one number, truth value or string."""
    return _is_number(items) or items in (["true"], ["false"]) or (len(items) == 1 and str(items[0])[0] == '"')


def _linalg(op: Header) -> None:
    form = op.form
    sizes = [form.groups.count("ins("), form.groups.count("outs(")]
    form.attributes["operandSegmentSizes"] = Array(sizes, I32)
    for name in _LINALG_ARRAYS:
        if type(form.attributes.get(name)) is Array:
            form.attributes[name] = Array(form.attributes[name], I64)


def _without_types(items: list[Any]) -> list[Any]:
    """The items without types, the words that link types, and blocks' labels."""
    kept: list[Any] = []
    typed = False
    for item in items:
        typed |= item in (":", "->")
        if type(item) is Group:
            inner = Group(_without_types(item))
            inner.bracket = item.bracket
            if inner or not typed:
                kept.append(inner)
        elif not (item == REGION or (item != "none" and is_type(item)) or (typed and item in _TYPE_LINKS)):
            kept.append("^" if type(item) is str and item[0] == "^" else item)
    return kept


def _says_something(items: list[Any]) -> bool:
    return any(
        _says_something(item) if type(item) is Group else type(item) is str and item not in _PUNCTUATION
        for item in items
    )
