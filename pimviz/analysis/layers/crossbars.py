"""A row for each crossbar in use: what it holds, how full it is, and how busy."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.ir.types import ScalarType
from pimviz.core.isa import Chip, code_of, layers_of
from pimviz.core.isa.fit import MATRIX
from pimviz.core.isa.opcodes import Op
from pimviz.core.lowering import LoweredProgram, lowering_of
from pimviz.core.lowering.host import Host, HostView
from pimviz.core.model import Compiled, Node, Operation
from pimviz.core.model.nodes import INPUT
from pimviz.core.trace import NONE, Trace, require_events


class Shape(NamedTuple):
    """A chip's `cores`, each with `crossbars` of `rows` by `columns` cells. Its `layout` may say how they lie."""

    cores: int
    crossbars: int
    rows: int
    columns: int
    layout_columns: int


def _shape(chip: Chip | None, crossbars: int, size: tuple[int, int]) -> Shape:
    cores = 0 if chip is None else chip["core_cnt"]
    return Shape(cores, crossbars, *size, 0 if chip is None or chip.assumed else chip["network_config.layout"][1])


def of_compile(compiled: Compiled, trace: Trace | None, chip: Chip | None) -> pd.DataFrame:
    """The crossbars as PIMCOMP-NN filled them, a cell for a weight. What needs a missing file is missing."""
    placed, nodes = compiled.placement, compiled.nodes
    place = np.argsort(placed.order)
    tiles = placed.tiles[np.argsort(place[placed.tiles["group"]], kind="stable")]
    owner = tiles["group"]
    groups = placed.groups[owner]
    numbered = [f"node {number}" for number in np.unique(compiled.mapping["node"])] if nodes is None else []
    names = np.array(numbered or [node.name for node in nodes or ()], object)
    listed = numbered or [node.name for node in nodes or () if node.operation != INPUT]
    busy = None
    if trace is not None and placed.reads is not None:
        records = compiled.notes.records
        is_read = records["operation"][compiled.pairs.notes] == Operation.MVMUL
        rows, read = compiled.pairs.rows[is_read], records["group"][compiled.pairs.notes[is_read]]
        busy = _busy(trace, rows, read, len(placed.groups))[owner]
    layer = pd.Categorical(names[groups["node"]], listed)
    (height, width), per_core = compiled.crossbars
    frame = pd.DataFrame(
        {
            "core": placed.cores[owner],
            "layer": layer,
            "copy": groups["copy"],
            "first_row": groups["first_row"],
            "rows": _known(groups["rows"]),
            "first_column": tiles["first_column"],
            "columns": _known(tiles["columns"]),
            "reads": _known(np.full(len(owner), NONE) if placed.reads is None else placed.reads[owner]),
            "busy_ns": np.nan if busy is None else busy,
            "weight": layer,
            "group": owner,
            "zeros": _known(np.full(len(owner), NONE)) if nodes is None else _zeros(nodes, groups, tiles),
        }
    )
    return _finished(frame, width, _shape(chip, per_core, (height, width)), trace)


def of_lowering(program: LoweredProgram, trace: Trace) -> pd.DataFrame:
    """The crossbars as pimviz's lowering fills them, where a weight takes as many cells as its bits need."""
    code, lowering, layers = code_of(program), lowering_of(program), layers_of(program)
    (height, width), bits = program.config["xbar_size"], program.config["cell_precision"]
    rows = np.flatnonzero(code.records["op"] == Op.MVMUL.value)
    read = code.group_starts[np.searchsorted(code.starts, rows, side="right") - 1] + code.records["group"][rows]
    count = len(code.group_crossbars)
    reads, busy = np.bincount(read, minlength=count), _busy(trace, rows, read, count)
    layer = np.full(count, NONE)
    if layers is not None:
        layer[read[::-1]] = layers.codes[rows][::-1]  # A weight that layers share goes to the first.
    tiles = []
    for slot, core in enumerate(code.core_ids.tolist()):
        for number, matrix in enumerate(lowering.matrices.get(core, ())):
            assert isinstance(matrix.layout.element, ScalarType) and matrix.layout.shape
            (inputs, outputs), room = matrix.layout.shape, width * bits // matrix.layout.element.bits
            row, column = _corner(matrix, lowering.host)
            group = code.group_starts[slot] + number
            tiles += [
                (core, group, number, matrix.name, row, inputs, column + first, min(room, (outputs or 0) - first), room)
                for first in range(0, outputs or 0, room)
            ]
    names = ["core", "owner", "group", "weight", "first_row", "rows", "first_column", "columns", "room"]
    frame = pd.DataFrame(tiles, columns=names).astype(dict.fromkeys(names, "int64") | {"weight": "category"})
    owner = frame.pop("owner").to_numpy()
    frame = frame.assign(
        layer=pd.Categorical.from_codes(layer[owner], pd.Index(layers.names if layers else (), dtype=str)),
        copy=frame.groupby(["weight", "first_row", "first_column"], observed=True).cumcount(),
        reads=reads[owner],
        busy_ns=busy[owner],
        zeros=0,
    )
    assert trace.chip is not None
    shape = _shape(trace.chip, trace.chip[MATRIX + "xbar_array_count"], (height, width))
    return _finished(frame, frame.pop("room"), shape, trace)


def _corner(matrix: HostView, host: Host) -> tuple[int, int]:
    """The row and column, in its buffer, of a matrix's first element."""
    base = max(start for start in host.addresses.values() if start <= matrix.address)
    offset = (matrix.address - base) // (matrix.layout.element.bytes or 1)
    down, across = (max(1, stride or 1) for stride in matrix.layout.strides)
    return (offset // down, offset % down // across) if down >= across else (offset % across // down, offset // across)


def _busy(trace: Trace, rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """For each of so many groups, the time of its `mvmul`s. Those are at these rising rows, and read these groups."""
    events = require_events(trace)
    assert trace.program is not None
    reads = events.loc[events["op"] == "mvmul", ["core", "pc", "start_ns", "end_ns"]]
    own = groups[np.searchsorted(rows, code_of(trace.program).rows_at(reads["core"], reads["pc"]))]
    spent = (reads["end_ns"].fillna(trace.length_ns) - reads["start_ns"]).fillna(0)
    return np.bincount(own, spent, count).astype(float)


def _zeros(nodes: tuple[Node, ...], groups: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """How many of each crossbar's cells hold a zero that only keeps a grouped Conv's groups apart."""
    zeros = np.zeros(len(tiles), np.int64)
    is_grouped = np.array([node.matrix is not None and node.conv_groups > 1 for node in nodes])
    for index in np.flatnonzero(is_grouped[groups["node"]]):
        node, band, tile = nodes[groups["node"][index]], groups[index], tiles[index]
        inputs, outputs, count = node.param["input_channel"], node.param["output_channel"], node.conv_groups
        of_rows = (band["first_row"] + np.arange(band["rows"])) % inputs * count // inputs
        of_columns = (tile["first_column"] + np.arange(tile["columns"])) * count // outputs
        zeros[index] = np.count_nonzero(of_rows[:, None] != of_columns)
    return zeros


def _known(values: np.ndarray) -> Any:
    whole = values.astype(np.int64)
    return pd.arrays.IntegerArray(whole, whole == NONE) if (whole == NONE).any() else whole


def _finished(frame: pd.DataFrame, room: Any, shape: Shape, trace: Trace | None) -> pd.DataFrame:
    """`room` is how many weights a row of the crossbar holds."""
    frame = frame.assign(
        crossbar=frame.groupby("core").cumcount(),
        cells_filled=(frame["rows"] * frame["columns"] / (shape.rows * room)).astype(float),
        time_busy=frame["busy_ns"] / (trace.length_ns if trace is not None and trace.length_ns else np.nan),
        room=room,
    )
    first = ["core", "crossbar", "layer", "copy", "first_row", "rows", "first_column", "columns", "reads", "busy_ns"]
    frame = frame[[*first, "cells_filled", "time_busy", "zeros", "weight", "group", "room"]]
    frame = frame.sort_values(["core", "crossbar"], ignore_index=True)
    cores, crossbars = (int(frame[name].to_numpy().max(initial=NONE)) + 1 for name in ("core", "crossbar"))
    frame.attrs["shape"] = [max(shape.cores, cores), max(shape.crossbars, crossbars), *shape[2:]]
    return frame


def shape_of(crossbars: pd.DataFrame) -> Shape:
    return Shape(*crossbars.attrs["shape"])
