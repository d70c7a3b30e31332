"""What the rules about a dump share: its unrolled accesses, and a way to word a finding."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.checks.findings import Finding
from pimviz.core.ir import Op
from pimviz.core.isa import Chip
from pimviz.core.memory import HOST, MISSING, Declaration, Layout, Operand, Site, Unknown, Unrolled
from pimviz.core.memory.assembly import or_missing
from pimviz.core.memory.numbers import column
from pimviz.core.memory.scopes import Scope
from pimviz.core.memory.unknowns import unresolved


def span(start: int, stop: int) -> str:
    start, stop = int(start), int(stop)  # numpy's integers would overflow
    return f"byte {start:,}" if stop - start == 1 else f"bytes {start:,} to {stop - 1:,}"


def iterations(scope: Scope, first: int, count: int, total: int) -> list[str]:
    """The sentence that says in which iterations something shows, if it is in a loop."""
    if total < 2 or not (counters := scope.describe(first)):
        return []
    share = f"all {total:,}" if count == total else f"{count:,} of {total:,}"
    kept = " that were kept" if scope.summarised else ""
    return [f"This is in {share} iterations{kept}, {'at' if count == 1 else 'first at'} {counters}"]


class Access(NamedTuple):
    """One access, in full, for a message."""

    site: Site
    iteration: int
    operand: Operand
    layout: Layout
    buffer: Declaration
    start: int
    bytes: int

    @property
    def does(self) -> str:
        """Such as "pim.vvadd reads %3"."""
        return f"{self.site.op.name} {'writes' if self.operand.writes else 'reads'} {self.operand.value.name}"

    @property
    def home(self) -> str:
        """Such as "%alloc (line 7)"."""
        return f"{self.buffer.value.name} (line {self.buffer.line})"


class DumpSubject:
    """One section, and the chip if one is given. The masks have an entry for each access.

    Rules run in the order of their table. One that finds an error calls `blame`, so that later ones keep quiet
    about the same cause.
    """

    def __init__(self, unrolled: Unrolled, chip: Chip | None) -> None:
        self.unrolled = unrolled
        self.chip = None if chip is None or chip.assumed else chip
        self.steps, self.accesses = unrolled.steps, unrolled.accesses
        self.blamed = np.zeros(len(unrolled.operands), bool)
        self.faulty_cores: set[int] = set()
        self.missing_receives: set[tuple[int, int]] = set()
        """The target core and the size of each send that nothing receives."""
        self.oversized = self.blamed.copy()
        """For each operand, whether its op's size is more than it holds."""
        self.astray, self.unbounded = self.blamed.copy(), self.blamed.copy()
        """For each operand, whether it is out of bounds if its op runs; and whether its bounds are not known."""
        self.faulty_ops: set[Op] = set()
        self.skipped: list[Finding] = []
        self.undecided: list[tuple[Op, str]] = []
        # What two or more rules of one module share, once the first has made it.
        self.channel_ends: pd.DataFrame | None = None
        self.byte_flow: Any = None

    def unchecked(self, step: int, rule: str, why: str) -> None:
        """Own up to a rule that stopped at a limit."""
        self.skipped.append(Finding(f"The rule {rule} stops at this op: {why}.", int(self.steps.line[step])))
        self.undecided.append((self.site(step).op, f"the rule {rule} stops at this op: {why}"))

    def site(self, step: int) -> Site:
        return self.unrolled.sites[self.steps.site[step]]

    def counters(self, step: int) -> str:
        """Such as "%i = 1, %j = 4"; empty outside loops."""
        return self.site(step).scope.describe(self.steps.iteration[step])

    @cached_property
    def misread(self) -> set[Op]:
        """The ops that are damaged, or do not fit their row. What follows from that is no fault of the dump's."""
        return {gap.op for gap in self.unrolled.gaps if gap.kind == "malformed"}

    def blame(self, rows: np.ndarray) -> None:
        self.blamed[self.accesses.operand[rows]] = True
        self.faulty_cores.update(pd.unique(self.steps.core[self.accesses.step[rows]]).tolist())

    def of_sites(self, holds: Callable[[Site], object]) -> np.ndarray:
        """For each operand, whether its site passes the test."""
        sites = self.unrolled.sites
        return np.repeat(np.array([bool(holds(site)) for site in sites], bool), self.operand_counts)

    def of_layouts(self, numbers: Callable[[Layout], int | None]) -> np.ndarray:
        return or_missing([numbers(layout) for layout in self.unrolled.layouts])

    def open_rows(self, operands: np.ndarray) -> np.ndarray:
        """A mask of the accesses of these operands that are static, touch a byte, and are not yet blamed."""
        return (operands & self.static & ~self.blamed)[self.accesses.operand] & (self.accesses.bytes != 0)

    @cached_property
    def operand_counts(self) -> np.ndarray:
        return np.array([len(site.operands) for site in self.unrolled.sites], np.int64)

    @cached_property
    def unresolved(self) -> dict[Site, tuple[Unknown, Operand | None]]:
        return {site: found for site in self.unrolled.sites if site.scope.count and (found := unresolved(site))}

    @cached_property
    def static(self) -> np.ndarray:
        """For each operand, whether its op is understood and all about it is known."""
        known = self.of_sites(lambda site: site.row is not None and site not in self.unresolved)
        vast = (self.accesses.view_offset == MISSING) | (self.accesses.bytes == MISSING)
        known[self.accesses.operand[vast]] = False
        return known

    @cached_property
    def on_chip(self) -> np.ndarray:
        return self.of_sites(lambda site: site.row is not None and site.row.on_chip)

    @cached_property
    def contiguous(self) -> np.ndarray:
        return np.array([bool(layout.contiguous) for layout in self.unrolled.layouts], bool)[self.accesses.layout]

    @cached_property
    def starts(self) -> np.ndarray:
        found = self.accesses
        return found.view_offset + found.skip if found.skip.any() else found.view_offset

    def of_buffers(self, values: np.ndarray, unknown: Any) -> np.ndarray:
        """A column of the buffers, for each access."""
        return np.append(values, np.array(unknown, values.dtype))[self.accesses.buffer]

    def access(self, row: int) -> Access:
        found, unrolled, step = self.accesses, self.unrolled, self.accesses.step[row]
        return Access(
            unrolled.sites[self.steps.site[step]],
            int(self.steps.iteration[step]),
            unrolled.operands[found.operand[row]],
            unrolled.layouts[found.layout[row]],
            unrolled.declarations[unrolled.buffers.declaration[found.buffer[row]]],
            int(self.starts[row]),
            int(found.bytes[row]),
        )

    @cached_property
    def _op_of_site(self) -> np.ndarray:
        return np.unique(column(self.unrolled.sites, "op.index"), return_inverse=True)[1]

    def once_per_op(self, steps: np.ndarray) -> Iterator[tuple[int, int]]:
        """For each op among these rising steps: the position of its first, and how many distinct steps it has."""
        if not len(steps):
            return iter(())
        distinct = np.flatnonzero(np.append(True, steps[1:] != steps[:-1]))
        ops = self._op_of_site[self.steps.site[steps[distinct]]]
        counts = np.bincount(ops)
        firsts = np.full(len(counts), len(steps))
        np.minimum.at(firsts, ops, distinct)
        return zip(firsts[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)

    def rows_once_per_op(self, rows: np.ndarray) -> Iterator[tuple[int, int]]:
        return ((int(rows[at]), count) for at, count in self.once_per_op(self.accesses.step[rows]))

    def finding(self, step: int, count: int, sentences: Sequence[str], operand: Operand | None = None) -> Finding:
        """A finding at a step. The last sentence is the fix, and before it goes the iteration."""
        site, core = self.unrolled.sites[self.steps.site[step]], int(self.steps.core[step])
        total = sum(each.scope.count for each in self.unrolled.sites_of(site.op))
        when = [] if site.doubt else iterations(site.scope, self.steps.iteration[step], count, total)
        return Finding(
            ". ".join([*sentences[:-1], *when, sentences[-1]]) + ".",
            site.op.line,
            None if core == HOST else core,
            count=count,
            step=int(self.steps.step[step]),
            operand=operand.position if operand else None,
            value=operand.value.name if operand else None,
        )

    def at_row(self, row: int, count: int, *sentences: str) -> Finding:
        return self.finding(
            self.accesses.step[row], count, sentences, self.unrolled.operands[self.accesses.operand[row]]
        )
