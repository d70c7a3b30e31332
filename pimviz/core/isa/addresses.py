"""The real addresses of a program: the bytes that each instruction reads and writes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pimviz.core.isa.chip import Chip, as_chip
from pimviz.core.isa.fit import compiled_for
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.isa.program import Program, code_of, layers_of, named
from pimviz.core.isa.reading import as_program
from pimviz.core.isa.resolver.operands import IS_GLOBAL, D
from pimviz.core.isa.resolver.walk import ESTIMATED, EXACT, TOUCHES_MEMORY, UNKNOWN, resolve_core
from pimviz.support.files import StrPath


@dataclass(frozen=True, eq=False, repr=False)
class Addresses:
    """An entry for each instruction that touches memory, in the order of the program's rows.

    `address`, `bytes` and `quality` have three columns: the operand that is written, and the two that are read.
    A strided read covers `bytes` from its lowest address, with `stride` bytes from one element to the next.
    Slot `s` of the program has entries `starts[s]:starts[s + 1]`.
    """

    program: Program
    rows: np.ndarray
    starts: np.ndarray
    ops: np.ndarray
    address: np.ndarray
    bytes: np.ndarray
    quality: np.ndarray
    stride: np.ndarray

    def is_global(self) -> np.ndarray:
        """For each operand, whether it lies in global memory."""
        return IS_GLOBAL[self.ops]

    def certain_end(self) -> np.ndarray:
        """Where each operand is sure to reach. Of an estimated length, only the first byte is certain."""
        return self.address + np.where(self.quality == ESTIMATED, np.minimum(self.bytes, 1), self.bytes)

    def each_core(self) -> Iterator[slice]:
        """Each core's entries."""
        return map(slice, self.starts[:-1].tolist(), self.starts[1:].tolist())

    def frame(self) -> pd.DataFrame:
        """See `program_accesses`."""
        entry, operand = np.nonzero(self.quality >= ESTIMATED)
        rows, ops = self.rows[entry], self.ops[entry]
        slots = np.searchsorted(code_of(self.program).starts, rows, side="right") - 1
        return pd.DataFrame(
            {
                "core": self.program.core_ids[slots],
                "pc": (rows - code_of(self.program).starts[slots]).astype(np.int32),
                "op": named(ops, OP_NAMES),
                "role": named(operand == D, ("read", "write")),
                "space": named(IS_GLOBAL[ops, operand], ("local", "global")),
                "address": self.address[entry, operand],
                "bytes": self.bytes[entry, operand],
                "stride": np.where(operand == D, 0, self.stride[entry]),
                "exact": self.quality[entry, operand] == EXACT,
            }
        )


def addresses(program: Program | StrPath, chip: Chip | StrPath | None = None) -> Addresses:
    """The lengths of `mvmul` are those of the compiler's notes, where the program has them."""
    found = own_addresses(program := as_program(program), chip)
    layers = layers_of(program)
    if layers is not None and layers.mvmul_elements is not None and not len(wide_rows(program)):
        products = np.flatnonzero(found.ops == Op.MVMUL.value)
        is_known = found.quality[products, :2] != UNKNOWN
        found.bytes[products, :2] = np.where(is_known, layers.mvmul_elements, 0)
        found.quality[products, :2] = np.where(is_known, EXACT, UNKNOWN)
    return found


def wide_rows(program: Program) -> np.ndarray:
    """The rows that set elements of more than a byte."""
    records = code_of(program).records
    return np.flatnonzero(np.maximum(records["ibiw"], records["obiw"]) > 8)


def own_addresses(program: Program, chip: Chip | StrPath | None = None) -> Addresses:
    """Follow each core's registers once, from first instruction to last. The chip gives the lengths of `mvmul`."""
    chip = as_chip(chip, program)
    ops = np.ascontiguousarray(code_of(program).records["op"])
    rows = np.flatnonzero(TOUCHES_MEMORY[ops])
    starts = np.searchsorted(rows, code_of(program).starts)
    address, length = (np.zeros((len(rows), 3), np.int64) for _ in range(2))
    quality, stride = np.zeros((len(rows), 3), np.uint8), np.zeros(len(rows), np.int64)
    records = code_of(program).for_kernels()
    for slot, core in enumerate(program.core_ids):
        part = slice(starts[slot], starts[slot + 1])
        code, shapes = records[code_of(program).rows(core)], _group_shapes(program, chip, core)
        resolve_core(code.view(np.recarray), shapes, address[part], length[part], quality[part], stride[part])
    return Addresses(program, rows, starts, ops[rows], address, length, quality, stride)


def _group_shapes(program: Program, chip: Chip, core: int) -> np.ndarray:
    crossbars = program.groups(core)
    rows, columns = chip["core_config.matrix_config.xbar_size"]
    shapes = np.zeros((len(crossbars), 4), np.int64)
    bits_a_cell = chip["core_config.matrix_config.cell_precision"]
    if "cell_precision" in compiled_for(program):  # PIMCOMP-NN writes that key, but counts a cell for a whole weight.
        code = code_of(program)
        bits_a_cell = max(bits_a_cell, int(code.records["mbiw"][code.rows(core)].max(initial=0)))
    shapes[:, :3] = rows, 0, columns * bits_a_cell
    shapes[:, 3] = crossbars
    if known := program.config.get("array_group_shapes", {}).get(f"core{core}"):
        shapes[:, :2] = known
    return shapes
