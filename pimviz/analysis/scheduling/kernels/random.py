"""Random numbers that are the same on every machine and in every version of numpy and numba."""

from __future__ import annotations

import numpy as np

from pimviz.support.compiling import inlined


def new_dice() -> np.ndarray:
    return np.ones(1, dtype=np.uint64)


@inlined
def uniform(dice: np.ndarray) -> float:
    """The next number between 0 and 1 from Knuth's MMIX generator, whose whole state is `dice[0]`."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(dice[0] >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def below(dice: np.ndarray, count: int) -> int:
    return int(uniform(dice) * count)
