"""Which note last wrote an address."""

from __future__ import annotations

import numpy as np

from pimviz.support import compiling as jit


@jit.kernel(plain_seconds=lambda asked, first, last, *_: 5e-7 * len(asked) + 1e-7 * int((last - first).sum()))
def last_writers(asked: np.ndarray, first: np.ndarray, last: np.ndarray, writer: np.ndarray, found: np.ndarray) -> None:
    """For one core's notes, in order. Addresses are positions in `writer`, which has one for each that is asked of.

    Note `i` asks of `asked[i]`, unless that is -1, and then writes `first[i]:last[i]`. Its answer goes to `found[i]`.
    """
    for note in range(len(asked)):
        if asked[note] >= 0:
            found[note] = writer[asked[note]]
        for address in range(first[note], last[note]):
            writer[address] = note
