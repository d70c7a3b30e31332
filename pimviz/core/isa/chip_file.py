"""The keys that a chip file gives, checked, with a warning for each that is ignored."""

from __future__ import annotations

import difflib
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from pimviz.core.isa.chip_keys import DEFAULTS, SECTIONS, checked, nearest_key
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import StrPath, read_json

_MEMORY_IDS = ("global_memory_switch_id", "core_config.global_memory_switch_id")
_PARTS = ("chip_config", "sim_config")
_MOST_WARNINGS = 20


def read_keys(path: StrPath, limit: int) -> Any:
    """The JSON of a chip or network file. Of a key that an object has twice the last counts, as in pimsim-nn."""
    repeated: list[str] = []

    def collect(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(entries := dict(pairs)) < len(pairs):
            repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return entries

    data = read_json(path, limit, collect)
    for key in repeated[:_MOST_WARNINGS]:
        warnings.warn(
            f"{path}: the key {quote(key)} is given twice; the last value counts", PimvizWarning, stacklevel=3
        )
    return data


def full_key(key: str) -> str:
    """The key as `Chip.values` spells it. One that does not exist raises a `PimvizError` with the nearest."""
    name = str(key).removeprefix("chip_config.")
    if name in SECTIONS:
        first = next(real for real in DEFAULTS if real.startswith(f"{name}."))
        raise PimvizError(f"{quote(key)} is a section of the chip, not a key such as {first!r}")
    if name not in DEFAULTS:
        raise PimvizError(f"a chip has no key {quote(key)}; did you mean {nearest_key(name)!r}?")
    return name


def checked_value(key: str, value: Any, path: Path | None) -> Any:
    try:
        return checked(key, value)
    except ValueError as error:
        raise PimvizError(str(error), path, place=key) from None


def _nearest_part(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name[:100].lower(), _PARTS, 1, cutoff=0.8)), None)


def given_values(data: Any, path: Path | None) -> dict[str, Any]:
    """What a chip file holds, by dotted key."""
    if not isinstance(data, dict) or (data and not any(_nearest_part(str(name)) for name in data)):
        raise PimvizError('is not a chip file, which is an object with "chip_config" and "sim_config"', path)
    values: dict[str, Any] = {}
    unknown: list[tuple[str, str]] = []

    def visit(entries: Any, section: str, prefix: str) -> None:
        if not isinstance(entries, dict):
            raise PimvizError(f"must be an object, not {quote(entries)}", path, place=section)
        for name, value in entries.items():
            key = f"{prefix}{name}"
            if key == "sim_config":
                unknown.append((key, "it belongs beside 'chip_config', not inside it"))
            elif "." in str(name):
                unknown.append((key, "in a file, each part of a dotted key is an object of its own"))
            elif key in SECTIONS:
                visit(value, key, f"{key}.")
            elif key in DEFAULTS:
                values[key] = checked_value(key, value, path)
            elif len(unknown) < _MOST_WARNINGS:
                unknown.append((key, f"did you mean {nearest_key(key)!r}?"))

    visit(data.get("chip_config", {}), "chip_config", "")
    visit(data.get("sim_config", {}), "sim_config", "sim_config.")
    tops = [*_PARTS, "network", "assumptions", "assumed"]
    for name in [str(name) for name in data if name not in tops][:_MOST_WARNINGS]:
        unknown.append((name, f"did you mean {_nearest_part(name) or nearest_key(name)!r}?"))
    for key, hint in unknown[:_MOST_WARNINGS]:
        warnings.warn(f"{path or 'chip'}: the key {quote(key)} is ignored; {hint}", PimvizWarning, stacklevel=4)
    return values


def check_memory_ids(values: dict[str, Any], path: Path | None) -> None:
    chip_id, core_id = (values[key] for key in _MEMORY_IDS)
    if chip_id != core_id:
        cause = f"is {core_id}, but global memory is at the chip's `global_memory_switch_id`, {chip_id}"
        raise PimvizError(cause, path, place=_MEMORY_IDS[1])
