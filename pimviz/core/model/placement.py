"""Which crossbar of which core holds which part of which layer's matrix."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pimviz.core.isa.code import Code
from pimviz.core.isa.opcodes import Op
from pimviz.core.model.groups import GROUP, NONE, TILE
from pimviz.core.model.kernels.records import Operation
from pimviz.core.model.mapping import crossbars_of
from pimviz.core.model.nodes import Node
from pimviz.core.model.notes import Notes
from pimviz.core.model.pairing import different_compiles
from pimviz.support.errors import quote


class Placement(NamedTuple):
    """`GROUP` and `TILE` records, in which a size that is not known is `NONE`; and for each group its core and reads.

    `order` has the groups as they lie on their cores. `reads` is `None` without the notes.
    """

    groups: np.ndarray
    tiles: np.ndarray
    cores: np.ndarray
    order: np.ndarray
    reads: np.ndarray | None


def from_notes(notes: Notes, placed: np.ndarray | None, path: Path | None) -> Placement:
    """Without the mapping, a group lies on the core that reads it, and one that is never read on none."""
    reads = np.flatnonzero(notes.records["operation"] == Operation.MVMUL)
    groups, read, readers = notes.groups, notes.records["group"][reads], notes.cores_of(reads)
    cores = np.full(len(groups), NONE, np.int32)
    if placed is None:
        cores[read] = readers
        order = np.argsort(cores, kind="stable")
    else:
        order = placed["group"]
        if len(placed) != len(groups):
            raise different_compiles(
                path, "the notes", f"it has {len(placed):,} array groups, and they {len(groups):,}"
            )
        if len(wrong := order[placed["node"] != groups["node"][order]]):
            raise different_compiles(path, "the notes", f"it gives array group {wrong[0]} to another layer")
        cores[order] = placed["core"]
        if len(wrong := read[cores[read] != readers]):
            how = f"it puts array group {wrong[0]} on core {cores[wrong[0]]}, but another core reads it"
            raise different_compiles(path, "the notes", how)
    return Placement(groups, notes.tiles, cores, order, np.bincount(read, minlength=len(groups)))


def check_against(code: Code, placed: np.ndarray, per_core: int | None, path: Path | None) -> None:
    """Insist that the mapping has a group, of the right size, on each core for each `mvmul`."""
    crossbars = crossbars_of(placed, per_core)
    for core in code.core_ids.tolist():
        records = code.records[code.rows(core)]
        used = code.groups(core)[np.unique(records["group"][records["op"] == Op.MVMUL.value])]
        if lacking := set(used.tolist()) - set(crossbars[placed["core"] == core].tolist()):
            how = f"core {core} reads an array group of {min(lacking)} crossbars, which it does not list there"
            raise different_compiles(path, "the program", how)
    if len(idle := np.setdiff1d(placed["node"], placed["node"][np.isin(placed["core"], code.core_ids)])):
        raise different_compiles(path, "the program", f"no core that holds node {idle[0]} has any instruction")


def from_mapping(placed: np.ndarray, nodes: tuple[Node, ...] | None, size: tuple[int, int], per_core: int) -> Placement:
    """Cut the matrices as the compiler does, for crossbars of this size. Raises `ValueError` if they are not these.

    Without `nodes`, a group's node is its place among those with weights, and the last tile's size is not known.
    """
    order, by_group = placed["group"], placed[np.argsort(placed["group"])]
    numbers, rank = np.unique(by_group["node"], return_inverse=True)
    groups, parts = np.zeros(len(by_group), GROUP), -(-by_group["width"] // per_core)
    groups["copy"], groups["crossbars"] = by_group["part"] // parts, crossbars_of(by_group, per_core)
    groups["first_row"] = by_group["band"] * size[0]
    groups["first_column"] = by_group["part"] % parts * per_core * size[1]
    bands = np.zeros(len(numbers), np.int32)
    np.maximum.at(bands, rank, by_group["band"] + 1)
    tiles = np.zeros(groups["crossbars"].sum(), TILE)
    owner = tiles["group"] = np.repeat(np.arange(len(groups)), groups["crossbars"])
    tiles["first_column"] = (
        groups["first_column"][owner] + (np.arange(len(tiles)) - np.searchsorted(owner, owner)) * size[1]
    )
    if nodes is None:
        groups["node"], groups["columns"] = rank, NONE
        groups["rows"] = np.where(by_group["band"] + 1 < bands[rank], size[0], NONE)
        tiles["columns"] = np.where(tiles["first_column"] // size[1] + 1 < by_group["width"][owner], size[1], NONE)
    else:
        weighted = np.array([index for index, node in enumerate(nodes) if node.matrix], np.int32)
        if len(weighted) != len(numbers):
            raise ValueError(f"it has {len(weighted):,} layers with weights, not {len(numbers):,}")
        groups["node"] = weighted[rank]
        height, width = np.array([nodes[index].matrix for index in weighted])[rank].T
        if len(
            wrong := groups["node"][
                (-(-height // size[0]) != bands[rank]) | (-(-width // size[1]) != by_group["width"])
            ]
        ):
            raise ValueError(f"its {quote(nodes[wrong[0]].name)} would take other crossbars than the mapping lists")
        groups["rows"] = np.minimum(size[0], height - groups["first_row"])
        tiles["columns"] = np.minimum(size[1], width[owner] - tiles["first_column"])
        groups["columns"] = np.bincount(owner, tiles["columns"])
    return Placement(groups, tiles, by_group["core"], order, None)
