"""What must hold of a program before compiled code may trust it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa.code import Code
from pimviz.core.isa.json_values import is_whole
from pimviz.core.isa.opcodes import (
    FIELD_RANGES,
    MAX_CORES,
    MAX_GROUPS,
    MAX_GROUPS_IN_ALL,
    MAX_INSTRUCTIONS,
    OP_NAMES,
    REGISTERS,
    Op,
    out_of_range,
)
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

MAX_CONFIG_DEPTH = 100
"""The deepest that `config` may be nested. It is kept, and saving or pickling it takes a call for each level."""

NO_SOFTMAX = "`vsoftmax` is not in the instruction set, and no simulator runs it"


def validate(
    code: Code,
    config: dict[str, Any],
    path: Path | None,
    file_of: Callable[[int], Path] | None = None,
    ranges_known: bool = False,
) -> None:
    """Raise a `PimvizError` at the first thing that no chip could run.

    `file_of` gives a core's own file, if it has one. `ranges_known` says that a reader has checked each op and field.
    """
    _check_sizes(code, config, path)
    faults = [*_bad_references(code), *([] if ranges_known else _bad_ranges(code.records))]
    if faults:
        row, cause = min(faults)
        core, pc = code.locate(row)
        raise PimvizError(cause, file_of(core) if file_of else path, code.line(row), place=place(core, pc))


def place(core: int, pc: int) -> str:
    """An instruction's place, for a message."""
    return f"core {core}, instruction {pc}"


def _check_sizes(code: Code, config: dict[str, Any], path: Path | None) -> None:
    def refuse(cause: str, place: str | None = None) -> PimvizError:
        return PimvizError(cause, path, place=place)

    if not len(code.core_ids):
        raise refuse("holds no core")
    if code.core_ids[0] < 0 or not code.core_ids[-1] < code.core_count <= MAX_CORES:
        raise refuse(f"its cores must be numbered from 0 to below its core count, whose limit is {MAX_CORES:,}")
    if len(code) > MAX_INSTRUCTIONS:
        raise refuse(f"has more than the limit of {MAX_INSTRUCTIONS:,} instructions")
    if len(code.group_crossbars) > MAX_GROUPS_IN_ALL:
        raise refuse(f"has more than the limit of {MAX_GROUPS_IN_ALL:,} array groups")
    if _is_deeper(config, MAX_CONFIG_DEPTH):
        raise refuse(f"is nested deeper than the limit of {MAX_CONFIG_DEPTH} levels", "config")
    shapes = config.get("array_group_shapes", {})
    for core in code.core_ids:
        crossbars = code.groups(core)
        if len(crossbars) > MAX_GROUPS or (crossbars <= 0).any():
            raise refuse(f"may have at most {MAX_GROUPS:,} array groups, each of one crossbar or more", f"core {core}")
        if not isinstance(shapes, dict) or not _are_shapes(shapes.get(f"core{core}"), len(crossbars)):
            raise refuse(f"must give [rows, columns] for each group of core {core}", "array_group_shapes")


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(part, levels - 1) for part in parts)


def _are_shapes(shapes: Any, groups: int) -> bool:
    def is_shape(shape: Any) -> bool:
        return isinstance(shape, list | tuple) and [is_whole(n, 1, 2**31 - 1) for n in shape] == [True, True]

    return shapes is None or (isinstance(shapes, list) and len(shapes) == groups and all(map(is_shape, shapes)))


def _bad_ranges(code: np.ndarray) -> Iterator[tuple[int, str]]:
    """The first row at which the op, or each field, is out of range."""
    for row in np.flatnonzero((code["op"] >= len(Op)) | (code["op"] == Op.VSOFTMAX))[:1]:
        yield row, NO_SOFTMAX if code["op"][row] == Op.VSOFTMAX else f"the opcode {code['op'][row]} is not known"
    for row in np.flatnonzero(code["unread_rs2"] >= REGISTERS)[:1]:
        yield row, out_of_range("rs2", code["unread_rs2"][row])
    for name, (low, high) in FIELD_RANGES.items():
        limits = np.iinfo(code.dtype[name])
        if (low, high) != (limits.min, limits.max):
            values = np.ascontiguousarray(code[name])
            for row in np.flatnonzero((values < low) | (values > high))[:1]:
                yield row, out_of_range(name, values[row])


def _bad_references(code: Code) -> Iterator[tuple[int, str]]:
    """The first row that names a core that is not there, and the first that misuses an array group."""
    records, ops = code.records, np.ascontiguousarray(code.records["op"])
    rows = np.flatnonzero((ops == Op.SEND.value) | (ops == Op.RECV.value) | (ops == Op.SYNC.value))
    for row in rows[~np.isin(records["core"][rows], code.core_ids, kind="table")][:1]:
        yield row, f"`{OP_NAMES[ops[row]]}` names core {records['core'][row]}, which does not exist in this program"

    rows = np.flatnonzero(ops == Op.MVMUL.value)
    counts = np.repeat(np.diff(code.group_starts), np.diff(np.searchsorted(rows, code.starts)))
    for index in np.flatnonzero(records["group"][rows] >= counts)[:1]:
        group, has = records["group"][rows[index]], plural(counts[index], "array group")
        yield rows[index], f"`mvmul` names group {group}, which does not exist; `array_group_map` gives this core {has}"
    for row in rows[records["mbiw"][rows] == 0][:1]:
        yield row, "`mvmul` needs `mbiw`, the bits of a weight, to be above 0"
