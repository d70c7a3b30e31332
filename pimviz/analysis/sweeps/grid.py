"""The grid of a sweep: chip keys and their values, from Python or as people type them."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from pimviz.core.isa.chip import full_key
from pimviz.core.isa.chip_keys import DEFAULTS, checked
from pimviz.support.errors import PimvizError, quote

MAX_POINTS = 1_000_000
"""The most points of one sweep, all programs together."""

Settings = dict[str, Any]
"""One point's value for each key of the grid."""

_SIZE = re.compile(r"(\d{1,10})\s*[x×]\s*(\d{1,10})")
_RANGE = re.compile(r"(\d{1,10})\s*\.\.\s*(\d{1,10})(?:\s*([+*])\s*(\d{1,10}))?")
_ITEM = re.compile(r"(?:\[[^\]]*\]|[^,])+")


def settled(key: str, value: Any) -> Any:
    """The value in the key's own type. One that the key cannot have stays as near to itself as JSON allows."""
    try:
        return checked(full_key(key), value)
    except (ValueError, TypeError):
        value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and all(type(part) is int for part in value):
        return tuple(value)
    is_plain = type(value) in (int, float) and abs(value) < 2**63
    return value if is_plain else quote(value)[1:-1]


def check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise PimvizError(f"the sweep has more than the limit of {MAX_POINTS:,} points")


def expand(grid: Mapping[str, Any]) -> list[Settings]:
    """Every combination, each once, with the last key changing fastest. Keys keep the spelling that they were given."""
    if not isinstance(grid, Mapping):
        raise PimvizError('the grid must map chip keys to their values, as in {"core_config.rob_size": [1, 2, 4]}')
    axes: dict[str, list[Any]] = {}
    for key, given in grid.items():
        if full_key(key) in map(full_key, axes):
            raise PimvizError(f"the grid has {quote(full_key(key))} twice")
        values = given if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
        axes[key] = list(dict.fromkeys(settled(key, value) for value in itertools.islice(values, MAX_POINTS + 1)))
        if not axes[key]:
            raise PimvizError(f"the grid has no values for {quote(key)}")
        check_size(math.prod(map(len, axes.values())))
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def parse_values(key: str, text: str) -> list[Any]:
    """Values between commas: `4`, `0.5`, `true`, `128x128`, or a range such as `1..8`, `0..100+25` or `1..64*2`."""
    values: list[Any] = []
    for item in filter(None, map(str.strip, _ITEM.findall(text))):
        if isinstance(DEFAULTS[full_key(key)], str):
            values.append(item)
        elif size := _SIZE.fullmatch(item):
            values.append(tuple(map(int, size.groups())))
        elif span := _RANGE.fullmatch(item):
            values += _range(key, span)
        else:
            try:
                values.append(json.loads(re.sub(r"^\.", "0.", item.lower())))
            except (ValueError, RecursionError):
                advice = "give values between commas, such as 1,2,4 or 1..8 or 1..64*2 or 128x128"
                raise PimvizError(f"{quote(item)} is not a value; {advice}", place=key) from None
        check_size(len(values))
    return values


def _range(key: str, span: re.Match[str]) -> list[int]:
    first, last, step = int(span[1]), int(span[2]), int(span[4] or 1)
    if first > last or step < 1 or (span[3] == "*" and (step < 2 or first < 1)):
        raise PimvizError(f"the range {quote(span[0])} never reaches its end", place=key)
    if span[3] == "*":
        return list(itertools.takewhile(lambda value: value <= last, (first * step**n for n in itertools.count())))
    return list(range(first, last + 1, step)[: MAX_POINTS + 1])


def value_text(value: Any) -> str:
    """A value as `parse_values` reads it."""
    if isinstance(value, tuple):
        return "×".join(map(str, value))
    return (
        str(value).lower() if isinstance(value, bool) else f"{value:.12g}" if isinstance(value, float) else str(value)
    )


def short_key(key: str) -> str:
    """The shortest end of the key that no other key has, such as `rob_size` or `global_memory.data_width`."""
    key = full_key(key)
    *sections, name = key.split(".")
    if not sections or sum(other.rpartition(".")[2] == name for other in DEFAULTS) == 1:
        return name
    return f"{sections[-1].removesuffix('_config')}.{name}"
