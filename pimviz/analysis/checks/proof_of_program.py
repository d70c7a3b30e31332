"""Of each instruction that touches memory: whether it is proved in bounds, faulty or unchecked, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from pimviz.analysis.checks.findings import Counts, Finding, Unchecked
from pimviz.analysis.checks.program_memory import MemorySubject
from pimviz.core.isa import code_of
from pimviz.core.isa.opcodes import OP_NAMES
from pimviz.core.isa.resolver.walk import ESTIMATED, UNKNOWN

_FROM_DATA = "its address comes from `sld`, which is data that the program does not hold"
_NO_LENGTH = "the program does not give its length, and the estimate would leave the memory"
_NO_CHIP = "no chip file gives the size of the memory, so only the lower bounds of addresses were checked"


def _any_operand(marked: np.ndarray) -> np.ndarray:
    return marked[:, 0] | marked[:, 1] | marked[:, 2]


def _by_core_and_op(subject: MemorySubject, chosen: np.ndarray, reason: str) -> Iterator[Unchecked]:
    code, rows, ops = code_of(subject.program), subject.addresses.rows[chosen], subject.addresses.ops[chosen]
    for first, count in subject.firsts(rows, ops):
        core, pc = code.locate(rows[first])
        yield Unchecked(code.line(rows[first]), core, OP_NAMES[ops[first]], reason, count, pc)


def prove(subject: MemorySubject, errors: Iterable[Finding]) -> tuple[Counts, list[Unchecked]]:
    """A row stands for all such instructions of one op on a core, or for all that only lack a chip file."""
    found, code = subject.addresses, code_of(subject.program)
    blamed = [code.rows(each.core).start + each.pc for each in errors if each.core is not None and each.pc is not None]
    faulty = _any_operand(subject.outside) | np.isin(found.rows, blamed)
    from_data = _any_operand(found.quality == UNKNOWN) & ~faulty
    rows = list(_by_core_and_op(subject, from_data, _FROM_DATA))
    rest = ~(faulty | from_data)
    if subject.chip.assumed:
        rows += [Unchecked(None, None, None, _NO_CHIP, int(rest.sum()))] if rest.any() else []
    else:
        entry, operand = np.nonzero(found.quality == ESTIMATED)
        room = np.array(subject.capacity)[subject.is_global[entry, operand].astype(np.intp)]
        too_long = np.zeros(len(rest), bool)
        too_long[entry[found.address[entry, operand] + found.bytes[entry, operand] > room]] = True
        rows += _by_core_and_op(subject, too_long & rest, _NO_LENGTH)
    unchecked, wrong = sum(row.count for row in rows), int(faulty.sum())
    return Counts(len(rest) - unchecked - wrong, wrong, unchecked), rows
