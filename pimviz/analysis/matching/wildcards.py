"""Whether a dump's op name, type or attribute fits the one in a pattern, however each is spelled."""

from __future__ import annotations

import fnmatch
import functools
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from pimviz.core.ir import (
    CMPF_PREDICATES,
    CMPI_PREDICATES,
    AffineMap,
    MemRefType,
    ShapedType,
    Strided,
    TensorType,
    Type,
    attribute_key,
    parse_type,
)
from pimviz.support.errors import PimvizError

TypeTest = Callable[[Type | None], bool]

_SHAPED = re.compile(r"(memref|tensor|vector)<((?:(?:\d+|[?*]|\[(?:\d+|\*)\])x)*)(.+)>")
_ONE = r"(?:-?\d++|\?|[a-zA-Z_]\w*+)"
_BRACKET = re.compile(r"->|[<(\[{,}\])>]")
_LAYOUT_STARTS = ("strided<", "affine_map<")


def name_test(pattern: str) -> Callable[[str], bool]:
    """Op names take `*` and `a|b`. A name without a dialect, such as `return`, is also `func`'s or `builtin`'s."""
    names = [name.strip(' \t"') for name in pattern.split("|")]
    names += [f"{dialect}.{name}" for name in names if name.isidentifier() for dialect in ("func", "builtin")]
    return functools.cache(lambda found: any(fnmatch.fnmatchcase(found, name) for name in names))


def type_test(pattern: str) -> TypeTest:
    """In a type, `*` is one number, dimension or element type. A layout or a space that is left out may be any."""
    text = "".join(pattern.split())
    shaped = _SHAPED.fullmatch(text)
    test: Callable[[Type], object]
    if "*" not in text:
        test = _exact(parse_type(pattern))
    elif shaped:
        test = _shaped(shaped[1], shaped[2], *_split(shaped[3]))
    else:
        test = _by_text(text)
    return functools.cache(lambda found: found is not None and bool(test(found)))


def _split(text: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for sign in _BRACKET.finditer(text):
        depth += (sign[0] in "<([{") - (sign[0] in ">)]}")
        if sign[0] == "," and not depth:
            parts.append(text[start : sign.start()])
            start = sign.end()
    return [*parts, text[start:]]


def _by_text(pattern: str) -> Callable[[object], object]:
    if pattern == "*":
        return lambda found: True
    regex = re.compile(_ONE.join(map(re.escape, pattern.split("*"))))
    return lambda found: regex.fullmatch("".join(str(found).split()))


def _layout(found: MemRefType) -> object:
    """Strides are the same layout whether they are written as strides or as an affine map."""
    return found.layout if found.layout is None else found.strided or found.layout


def _exact(wanted: Type) -> Callable[[Type], bool]:
    if not isinstance(wanted, MemRefType):
        return lambda found: found == wanted
    return lambda found: (
        isinstance(found, MemRefType)
        and (found.shape, found.element) == (wanted.shape, wanted.element)
        and (wanted.layout is None or _layout(found) == _layout(wanted))
        and wanted.space in (None, found.space)
    )


def _shaped(kind: str, sizes: str, element: str, *extras: str) -> Callable[[Type], bool]:
    if len(extras) > (kind != "vector") + (kind == "memref") or not all((element, *extras)):
        raise PimvizError(f"a {kind} type does not have these parts")
    shape_fits, element_fits = _by_text(sizes), type_test(element)
    layout = extras[0] if len(extras) == 2 or (extras and extras[0].startswith(_LAYOUT_STARTS)) else None
    layout_fits = layout and _by_text(layout.removesuffix("]>") + "],offset:0>" if layout.endswith("]>") else layout)
    space_fits = _by_text(extras[-1]) if len(extras) > bool(layout) else None

    def test(found: Type) -> bool:
        written = _SHAPED.fullmatch("".join(found.text.split()))
        if not isinstance(found, ShapedType) or not written or written[1] != kind:
            return False
        if not (written[2] == sizes or shape_fits(written[2])) or not element_fits(found.element):
            return False
        if isinstance(found, MemRefType):
            text = _layout(found)
            if isinstance(text, Strided) and text.offset == 0:
                text = f"{str(text)[:-1]}, offset: 0>"
            if layout_fits and not layout_fits(text):
                return False
            return not space_fits or any(map(space_fits, [found.space or 0, str(found.space).partition(" :")[0]]))
        return not space_fits or (isinstance(found, TensorType) and bool(space_fits(found.encoding)))

    return test


def same_attribute(wanted: Any, found: Any) -> bool:
    """Equality, where a number that the pattern gives no type has any, and `[1, 2]` is also `array<i64: 1, 2>`."""
    if isinstance(wanted, bool) or isinstance(found, bool):
        return wanted is found
    if isinstance(wanted, int | float):
        wanted_type, found_type = getattr(wanted, "type", None), getattr(found, "type", None)
        if not isinstance(found, int if isinstance(wanted, int) else float):
            return False
        if wanted_type and found_type and wanted_type != found_type:
            return False
        if isinstance(wanted, float) and (dtype := getattr(found_type, "dtype", None)):
            with np.errstate(over="ignore"):
                return bool(dtype.type(wanted) == found) or (math.isnan(wanted) and math.isnan(found))
        return wanted == found
    if isinstance(wanted, tuple) and isinstance(found, tuple):
        return len(wanted) == len(found) and all(map(same_attribute, wanted, found))
    if isinstance(wanted, tuple) and isinstance(found, AffineMap):
        return [str(result) for result in found.results] == [f"d{position}" for position in wanted]
    if isinstance(wanted, str) and isinstance(found, str):
        return str(wanted) == str(found)
    return attribute_key(wanted) == attribute_key(found)


def predicate_number(op_name: str, word: str) -> int | None:
    """The number that `arith.cmpi` or `arith.cmpf` keeps for a predicate such as `slt`."""
    names = list(CMPF_PREDICATES if op_name.endswith("cmpf") else CMPI_PREDICATES)
    return names.index(word) if word in names else None
