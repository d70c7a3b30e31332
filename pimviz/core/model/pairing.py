"""Pairing a program's instructions with their notes, and finding the layer of each."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from pimviz.core.isa.code import Code
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.model.groups import NONE
from pimviz.core.model.kernels.records import Operation
from pimviz.core.model.nodes import INPUT
from pimviz.core.model.notes import Notes
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

_OP_OF = np.array([NONE if operation == Operation.VER else Op[operation.name] for operation in Operation])
# One of these can be run with another's note, which says nothing that the instruction does not.
_IS_PLAIN = np.isin(np.arange(len(Op)), _OP_OF[Operation.VVADD : Operation.LLDI])
_MOST_WRITES = 1 << 22
_MOST_CHANGED, _MOST_CHANGED_SHARE = 8, 0.02
_ACTIVATIONS = [Operation.VRELU, Operation.VTANH, Operation.VSIGM]


class Pairs(NamedTuple):
    """Row `rows[i]` of the program goes with the note at `notes[i]`. Both rise."""

    rows: np.ndarray
    notes: np.ndarray


def different_compiles(path: object, other: str, how: str) -> PimvizError:
    advice = "Compile again with -s=YES -v=YES, which writes all the files"
    return PimvizError(f"is not from the same compile as {other}: {how}. {advice}", str(path))


def pair(code: Code, notes: Notes) -> Pairs:
    """Raises `PimvizError` unless they are of one compile. A few edited instructions leave them so."""
    ops, operations = np.ascontiguousarray(code.records["op"]), notes.records["operation"]
    rows = np.flatnonzero((ops != Op.SLDI.value) & (ops != Op.SETBW.value))
    noted = np.flatnonzero(operations != Operation.VER)
    counts = np.zeros((2, max(code.core_count, len(notes.starts))), np.int64)
    counts[0, code.core_ids] = np.diff(np.searchsorted(rows, code.starts))
    counts[1, : len(notes.starts) - 1] = np.diff(np.searchsorted(noted, notes.starts))
    if len(unequal := np.flatnonzero(counts[0] != counts[1])):
        has, listed = counts[:, unequal[0]]
        how = f"core {unequal[0]} has {plural(has, 'instruction')} beside its scalars, but {plural(listed, 'note')}"
        raise different_compiles(notes.path, "the program", how)

    ops, meant = ops[rows], _OP_OF[operations[noted]]
    lengths = np.maximum(code.records["len"][rows], code.records["size"][rows])
    changed = (ops != meant) | ((lengths != notes.records["length"][noted]) & (ops != Op.MVMUL.value))
    if len(unfit := np.flatnonzero((ops != meant) & ~(_IS_PLAIN[ops] & _IS_PLAIN[meant]))):
        core, pc = code.locate(rows[unfit[0]])
        how = (
            f"core {core} has `{OP_NAMES[ops[unfit[0]]]}` at pc {pc}, but its note is of `{OP_NAMES[meant[unfit[0]]]}`"
        )
        raise different_compiles(notes.path, "the program", how)
    if (count := int(changed.sum())) > max(_MOST_CHANGED, _MOST_CHANGED_SHARE * len(rows)):
        raise different_compiles(notes.path, "the program", f"{count:,} instructions have another op or length")
    return Pairs(rows, noted)


def mvmul_elements(notes: Notes) -> np.ndarray:
    """For each `mvmul`, the elements that it writes and those that it reads."""
    products = np.flatnonzero(notes.records["operation"] == Operation.MVMUL)
    return np.column_stack([notes.records[name][products] for name in ("output_length", "length")])


def nodes_of_notes(notes: Notes) -> np.ndarray:
    """Each note's node, or `NONE`.

    A `SEND` names none, and an activation of the batch pipeline may name noise: each belongs where the data that it
    reads does. A `RECV` belongs where its `SEND` does.
    """
    records = notes.records
    operations, nodes = np.ascontiguousarray(records["operation"]), np.append(records["node"], np.int32(NONE))
    asks = np.isin(operations, [Operation.SEND, *(_ACTIVATIONS if notes.pipeline == "batch" else ())])
    # Each note points at the one from which it takes its node: at first itself. The last place stands for none.
    origin = np.append(np.arange(len(records), dtype=np.int32), np.int32(NONE))
    for start, end in itertools.pairwise(notes.starts.tolist()):
        if (asking := asks[start:end]).any():
            found = _last_writers(records[start:end], asking)
            origin[start:end][asking] = np.where(found == NONE, NONE, found + start)
    sends, receives = (np.flatnonzero(operations == kind) for kind in (Operation.SEND, Operation.RECV))
    origin[receives] = _partners(notes, sends, receives)
    borrowing = np.append(np.flatnonzero(asks), receives)
    nodes[borrowing] = NONE  # Which is what remains of a ring of messages.
    for _ in range(len(borrowing).bit_length()):
        origin[borrowing] = origin[origin[borrowing]]
    nodes = nodes[origin[:-1]]
    is_layer = np.array([*(node.operation != INPUT for node in notes.nodes), False])
    return np.where(is_layer[nodes.clip(NONE, len(notes.nodes))], nodes, NONE).astype(np.int32)


def _last_writers(records: np.ndarray, asking: np.ndarray) -> np.ndarray:
    """For each asking note of one core, the note that last wrote the first element that it reads."""
    operations = records["operation"]
    reads = records["source"][asking].astype(np.int64) + records["source_offset"][asking]
    addresses, positions = np.unique(reads, return_inverse=True)
    start = records["destination"].astype(np.int64) + records["destination_offset"]
    lengths = np.where(operations == Operation.MVMUL, records["output_length"], records["length"])
    lengths[np.isin(operations, [Operation.ST, Operation.SEND, Operation.VER])] = 0
    first = np.searchsorted(addresses, start)
    counts = np.searchsorted(addresses, start + lengths) - first
    # Each write of an address that is asked of is a number, address and then note. So is each question.
    questions, found = positions << 32 | np.flatnonzero(asking), np.full(len(reads), NONE)
    pieces = np.flatnonzero(np.diff(np.cumsum(counts) // _MOST_WRITES)) + 1
    for notes in np.split(np.arange(len(records)), pieces):
        ends = np.cumsum(counts[notes])
        written = np.arange(ends[-1]) + np.repeat(first[notes] + counts[notes] - ends, counts[notes])
        writes = np.append(NONE, np.sort(written << 32 | np.repeat(notes, counts[notes])))
        before = writes[np.searchsorted(writes, questions) - 1]
        found = np.where(before >> 32 == positions, before & 0xFFFFFFFF, found)
    return found


def _partners(notes: Notes, sends: np.ndarray, receives: np.ndarray) -> np.ndarray:
    """The `SEND` of each `RECV`: the one with its `comm_index`, on the core that it names."""
    records = notes.records
    offered = notes.cores_of(sends) << 32 | records["message"][sends].astype(np.uint32)
    wanted = records["peer"][receives].astype(np.int64) << 32 | records["message"][receives].astype(np.uint32)
    order = np.argsort(offered)
    place = np.searchsorted(offered[order], wanted)
    offered, sends = np.append(offered[order], NONE), np.append(sends[order], NONE)
    return np.where(offered[place] == wanted, sends[place], NONE)


def nodes_of_rows(code: Code, pairs: Pairs, note_nodes: np.ndarray) -> np.ndarray:
    """Each instruction's node. A scalar belongs to the next other instruction of its core."""
    nodes = np.full(len(code), NONE, note_nodes.dtype)
    if len(pairs.rows):
        nodes[: pairs.rows[-1] + 1] = np.repeat(note_nodes[pairs.notes], np.diff(pairs.rows, prepend=NONE))
    after_last = np.append(0, pairs.rows + 1)[np.searchsorted(pairs.rows, code.starts[1:])]
    for start, end in zip(np.maximum(after_last, code.starts[:-1]), code.starts[1:], strict=True):
        nodes[start:end] = NONE
    return nodes
