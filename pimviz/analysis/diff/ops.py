"""How two paired ops differ in types and attributes, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pimviz.core.ir import Array, Block, Dense, Op, Region, Type, Value, attribute_key, attribute_text

_LONGEST_SIDE = 160
_TYPE_ATTRIBUTES = ("function_type", "type")


def sides(a: object, b: object) -> str:
    """`a → b`. Long sides are cut to the place where they begin to differ."""
    a, b = str(a), str(b)
    if max(len(a), len(b)) > _LONGEST_SIDE:
        same = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
        start = max(0, same - _LONGEST_SIDE // 2)
        end = start + _LONGEST_SIDE
        a, b = ("…" * (start > 0) + side[start:end] + "…" * (len(side) > end) for side in (a, b))
    return f"{a} → {b}"


def regions_of(op: Op) -> Sequence[Region]:
    """The op's regions, but for empty ones at the end, which custom syntax leaves out."""
    regions = op.regions
    while regions and not any(block.ops or block.arguments for block in regions[-1].blocks):
        regions = regions[:-1]
    return regions


def _listed(types: Sequence[Type | None]) -> str:
    return str(types[0] or "?") if len(types) == 1 else f"({', '.join(str(each or '?') for each in types)})"


def _differing_types(a: Sequence[Value], b: Sequence[Value]) -> str | None:
    """A type that the text does not tell agrees with any."""
    if len(a) == len(b) and all(not x.type or not y.type or x.type == y.type for x, y in zip(a, b, strict=True)):
        return None
    return sides(_listed([value.type for value in a]), _listed([value.type for value in b]))


def _same_attribute(a: Any, b: Any) -> bool:
    if isinstance(a, Dense) or isinstance(b, Dense):
        return a == b
    if type(a) is type(b) is tuple:
        return len(a) == len(b) and all(map(_same_attribute, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same_attribute(a[name], b[name]) for name in a)
    if any(type(each) is int or (isinstance(each, Array) and each.type is None) for each in (a, b)):
        return attribute_text(a, types=False) == attribute_text(b, types=False)  # As in `axis 1`, with no type.
    return attribute_key(a) == attribute_key(b)


def own_differences(x: Op, y: Op) -> Iterator[str]:
    """Differences in result types, attributes and custom syntax."""
    if types := _differing_types(x.results, y.results):
        yield f"type: {types}"
    for name in {**x.attributes, **y.attributes}:
        a, b = x.attributes.get(name), y.attributes.get(name)
        if a is not None and b is not None and _same_attribute(a, b):
            continue
        if name == "operandSegmentSizes" and (len(x.operands) != len(y.operands) or a is None or b is None):
            continue  # It follows from the operands, and custom syntax need not write it.
        old, new = ("none" if each is None else attribute_text(each) for each in (a, b))
        is_type = name in _TYPE_ATTRIBUTES and isinstance(a, Type)
        both = sides(old, new) + " (other data)" * (old == new)
        yield f"type: {both}" if is_type else f"attribute {name}: {both}"
    if not (x.generic or y.generic):
        if x.syntax.replace(" ", "") != y.syntax.replace(" ", ""):
            yield f"attribute: {sides(x.syntax or 'none', y.syntax or 'none')}"
        elif len(x.groups) == len(y.groups) and _parts(x) != _parts(y):
            yield f"operand groups: {sides(_parts(x), _parts(y))}"


def _parts(op: Op) -> str:
    """How many operands each kind of bracket holds. Plain round ones are only punctuation."""
    counts = Counter(group.removesuffix("(") for group in op.groups)
    return ", ".join(f"{count} in {group or '('}" for group, count in counts.items())


def written_difference(x: Op, y: Op) -> str | None:
    """A difference in the types that the ops write, other than those of their values. Those are their definitions'."""
    a, b = (_other_types(op) for op in (x, y))
    if a == b or x.generic != y.generic or any(value.type is None for op in (x, y) for value in op.operands):
        return None
    return f"type: {sides(_listed(a or x.written_types), _listed(b or y.written_types))}"


def _other_types(op: Op) -> list[Type]:
    arguments = [value for region in op.regions for block in region.blocks[:1] for value in block.arguments]
    of_values = {value.type for value in (*op.operands, *op.results, *arguments)}
    return [each for each in op.written_types if each not in of_values]


def block_differences(x: Op, y: Op, blocks: dict[Block, Block]) -> Iterator[str]:
    """Differences in the blocks of the ops' regions. `blocks` pairs them."""
    if any(len(region.blocks) > 1 for region in (*x.regions, *y.regions)):
        a, b = ([len(region.blocks) for region in regions_of(op)] for op in (x, y))
        if a != b and a and b and max(a + b) > 1:
            yield f"type: blocks {sides(sum(a), sum(b))}"
    signatures_differ = x.attributes.get("function_type") != y.attributes.get("function_type")
    for region in x.regions:
        for block in region.blocks[signatures_differ:]:
            if block in blocks and (types := _differing_types(block.arguments, blocks[block].arguments)):
                yield f"type: arguments {types}"
