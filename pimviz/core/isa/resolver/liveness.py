"""How many of a core's bytes hold a value that is still to be read."""

from __future__ import annotations

import numpy as np

from pimviz.core.isa.resolver.operands import D
from pimviz.support import compiling as jit

NEVER_WRITTEN = -1


@jit.kernel(plain_seconds=lambda first, end, *_: 3e-6 * len(first) + 1e-6 * float((end - first).sum()))
def add_live_changes(
    first: np.ndarray, end: np.ndarray, sizes: np.ndarray, touched: np.ndarray, changes: np.ndarray
) -> None:
    """Add to `changes[i]` how many more bytes are live at instruction `i` than at the one before.

    Memory is in pieces of `sizes` bytes, and an operand covers pieces `first[i, k]:end[i, k]`. `touched` starts as
    `NEVER_WRITTEN`, and holds for each piece the last instruction at which it has been counted.
    """
    for i in range(len(first)):
        for operand in range(2, -1, -1):  # The reads come first.
            for piece in range(first[i, operand], end[i, operand]):
                if touched[piece] == i or (operand != D and touched[piece] == NEVER_WRITTEN):
                    continue
                changes[i if operand == D else touched[piece] + 1] += sizes[piece]
                changes[i + 1] -= sizes[piece]
                touched[piece] = i
