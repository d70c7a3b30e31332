"""The ops that name cores, or whose body runs on them: one core, a tile, or a grid of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.dialects import Kind, OpRow
from pimviz.core.dialects.cores import core_name, holder_name
from pimviz.core.ir import Op, Value
from pimviz.core.ir.types import INDEX
from pimviz.core.memory.loops import nest_of, unrolling
from pimviz.core.memory.numbers import Number, Unknown, distinct_codes, first_unknown, simplest
from pimviz.core.memory.parameters import operand_names, parameter
from pimviz.core.memory.records import NotUnderstood
from pimviz.core.memory.regions import bind, body_of, run_region
from pimviz.core.memory.walk import MAX_CORES, Walk
from pimviz.support.errors import PimvizError

_MAX_CORE_ID = (1 << 31) - 1
_ON_THE_HOST = ("air.launch", "air.segment")


def tile(walk: Walk, op: Op, row: OpRow) -> None:
    """A tile's value is the id of its core."""
    if (found := walk.symbols.cores.tiles.get(op)) is None:
        raise NotUnderstood("its coordinates are not constants")
    walk.set(op.results[0], found.id)


def core_id(number: Number) -> Number:
    if np.any((number < 0) | (number > _MAX_CORE_ID)):
        raise NotUnderstood("its core's id is negative or too large")
    return simplest(number)


def core(walk: Walk, op: Op, row: OpRow) -> None:
    names = operand_names(op, row)
    position = walk.symbols.cores.positions[op]
    number, doubt = parameter(walk, op, row, names, "core", position), walk.doubt
    if type(number) is Unknown:
        if "core" in names:
            walk.gap(op, "dynamic", f"the id of this core is not static, so it is numbered {position}, by position")
            doubt = number
        number = position
    number = core_id(number)
    given = [(name, walk.get(value)) for name, value in zip(names, op.operands, strict=True) if name != "core"]
    weights = [held for name, held in given if name in ("weight", "weights")]
    walk.add_core(op, number, weights)
    if op.body is not None:
        bind(walk, op.body.arguments, [held for _, held in given])
        with walk.at(core=(number, walk.scope), weights=weights, doubt=doubt):
            if row.meaning == "aie.mem":  # Its blocks are descriptors, each of which runs.
                walk.run_regions(op)
            else:
                run_region(walk, op)


class _Grid(NamedTuple):
    """`passed` pairs the body's other arguments with the operands that they stand for."""

    counters: Sequence[Value]
    sizes: Sequence[Number]
    passed: Sequence[tuple[Value, Value]] = ()


def _grid(walk: Walk, op: Op, meaning: str) -> _Grid:
    arguments = body_of(op).arguments
    if meaning == "upmem.func":
        if not isinstance(count := op.attributes.get("num_tasklets"), int):
            raise NotUnderstood("it has no num_tasklets")
        return _Grid([Value("tasklet", INDEX, op.line, 0, None)], [int(count)])
    if meaning == "upmem.launch":  # ranks, DPUs and tasklets
        sizes = [value for value in op.operands if value.type == INDEX]
        if len(sizes) != 3 or len(arguments) < 3:
            raise NotUnderstood("it needs a number of ranks, of DPUs and of tasklets")
        return _Grid(
            arguments[:3], [walk.number(value) for value in sizes], list(zip(arguments[3:], sizes, strict=False))
        )
    _, extents, given = op.segments()
    passed = list(zip(arguments[len(extents) :], [*extents, *given], strict=True))
    return _Grid(arguments[: len(extents)], [walk.number(value) for value in extents], passed)


def _grid_ids(walk: Walk, op: Op, row: OpRow, points: list[Number]) -> Number:
    """A herd that has been placed has the chip's coordinates. Others count from their own corner, under their name."""
    corner: list[Any] = [op.attributes.get(name) for name in ("x_loc", "y_loc")]
    within = ""
    if all(isinstance(each, int) for each in corner):
        points = [at + start for at, start in zip([*points, 0][:2], corner, strict=True)]
    elif row.meaning != "upmem.launch":
        holders = [each for each in op.ancestors() if each.name == "air.segment" and "sym_name" in each.attributes]
        within = "/".join(map(holder_name, [*holders, op]))
    columns = [np.broadcast_to(each, walk.scope.count) for each in points]
    codes = distinct_codes(columns)[: walk.scope.count]
    firsts = np.unique(codes, return_index=True)[1]
    if len(firsts) > MAX_CORES:
        raise PimvizError(f"has more than the limit of {MAX_CORES:,} cores", line=op.line)
    places = zip(*[column[firsts].tolist() for column in columns], strict=True)
    return np.array([walk.symbols.cores.number(core_name(place, within)) for place in places], np.int64)[codes]


def _run_grid(walk: Walk, op: Op, row: OpRow) -> None:
    counters, sizes, passed = _grid(walk, op, row.meaning)
    has_cores = row.meaning not in _ON_THE_HOST
    with nest_of(walk, op, counters, [(0, size, 1) for size in sizes], whole=has_cores):
        for argument, value in passed:
            walk.set(argument, walk.get(value))
        if not has_cores:
            run_region(walk, op)
            return
        points = [walk.get(counter) for counter in counters] or [0]
        ids = _grid_ids(walk, op, row, [0] * len(points) if first_unknown(points) else points)
        walk.add_core(op, ids, [])
        with walk.at(core=(ids, walk.scope), point=(points[-1], walk.scope)):
            run_region(walk, op)


def grid(walk: Walk, op: Op, row: OpRow) -> None:
    """The body runs for each point, as in a nest of loops. A summary keeps every core."""
    unrolling(walk, op, lambda: _run_grid(walk, op, row))


HANDLERS = {Kind.CORE: core, Kind.TILE: tile, Kind.GRID: grid}
