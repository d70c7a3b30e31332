"""What the rules about a program share: its addresses, its channels and one run of it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pimviz.analysis.checks.findings import Finding
from pimviz.core.isa import Chip, Program, as_chip, code_of
from pimviz.core.isa.addresses import Addresses, addresses
from pimviz.core.isa.chip_keys import DEFAULTS
from pimviz.core.isa.opcodes import OP_NAMES, Op
from pimviz.core.model import compiled_of
from pimviz.core.sim import simulate
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural


class Channel(NamedTuple):
    """The rows of the sends from one core to another, and of that one's receives. The k-th of each are a pair."""

    sends: np.ndarray
    receives: np.ndarray


class Crossbars(NamedTuple):
    """How many each core needs. `why_too_few` says why that is only a lower bound, if it is."""

    by_core: dict[int, int]
    why_too_few: str | None = None


class ProgramSubject:
    """A program on a chip. Each part is computed when a rule first asks for it."""

    def __init__(self, program: Program, chip: Chip | None) -> None:
        self.program = program
        self.chip = as_chip(chip, program)
        self.ops = np.ascontiguousarray(code_of(program).records["op"])

    @cached_property
    def addresses(self) -> Addresses:
        return addresses(self.program, self.chip)

    @cached_property
    def trace(self) -> Trace:
        """One round, even on a chip that is too small or in throughput mode. It has events only if they can overlap."""
        crossbars, timeout = "core_config.matrix_config.xbar_array_count", "sim_config.latency_timeout_ms"
        roomy = {"core_cnt": self.program.core_count, crossbars: 2**31 - 1, timeout: DEFAULTS[timeout]}
        chip = self.chip.replace(roomy | {"sim_config.sim_mode": 1})
        chip = dataclasses.replace(chip, assumed=True)  # So that `simulate` does not warn of its crossbars.
        return simulate(self.program, chip, events=chip["core_config.rob_size"] > 1)

    @cached_property
    def crossbars(self) -> Crossbars:
        """PIMCOMP-NN's program shows only one group of each size on a core, so its other files are asked."""
        own, compiled = code_of(self.program).crossbars(), compiled_of(self.program)
        if compiled is None or self.chip.assumed:
            return Crossbars(own)
        try:
            return Crossbars(compiled.crossbars_by_core())
        except PimvizError as error:
            return Crossbars(own, str(error))

    @cached_property
    def channels(self) -> dict[tuple[int, int], Channel]:
        """By source and target."""
        sends = self.rows_by(Op.SEND, lambda own, code: (own, code["core"]))
        receives = self.rows_by(Op.RECV, lambda own, code: (code["core"], own))
        none = np.empty(0, np.int64)
        return {ends: Channel(sends.get(ends, none), receives.get(ends, none)) for ends in sorted({*sends, *receives})}

    def rows_by(
        self, op: Op, key: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    ) -> dict[tuple[int, int], np.ndarray]:
        """The op's rows, in groups by the two numbers that `key` gives from their cores and their records."""
        rows = np.flatnonzero(self.ops == op.value)
        first, second = key(self.cores_of(rows), code_of(self.program).records[rows])
        keys = first.astype(np.int64) << 16 | second
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        parts = np.split(rows[order], starts[1:])
        return {divmod(packed, 1 << 16): part for packed, part in zip(distinct.tolist(), parts, strict=False)}

    def cores_of(self, rows: np.ndarray) -> np.ndarray:
        return self.program.core_ids[np.searchsorted(code_of(self.program).starts, rows, side="right") - 1]

    def name(self, row: int) -> str:
        """Such as "`vvadd` at pc 12"."""
        return f"`{OP_NAMES[self.ops[row]]}` at pc {code_of(self.program).locate(row)[1]}"

    def finding(self, row: int, wrong: str, fix: str, count: int = 1) -> Finding:
        """A finding at this row. `wrong` goes on from "core 3: `vvadd` at pc 12"."""
        core, pc = code_of(self.program).locate(row)
        line = code_of(self.program).line(row)
        more = f" The same goes for {plural(count - 1, 'later instruction')}." if count > 1 else ""
        return Finding(f"core {core}: {self.name(row)} {wrong}.{more} {fix}.", line, core, pc, int(count))

    def firsts(self, rows: np.ndarray, kinds: np.ndarray | int = 0) -> Iterator[tuple[int, int]]:
        """For each core, line and kind among these rising rows: the position of its first row, and how many it has.

        A compiler's mistake repeats wherever a loop was unrolled, and a finding for each would bury the others.
        """
        keys = self.cores_of(rows).astype(np.int64) << 8 | kinds
        if (lines := code_of(self.program).lines) is not None:
            keys = keys << 32 | lines[rows].astype(np.uint32)
        _, positions, counts = np.unique(keys, return_index=True, return_counts=True)
        return iter(sorted(zip(positions.tolist(), counts.tolist(), strict=True)))
