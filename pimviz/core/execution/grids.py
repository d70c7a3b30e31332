"""An array of any rank as a matrix, and that matrix in bins that fit a picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_WIDE = 3
_MOST_BINS = {True: (48, 512), False: (160, 160)}


class Grid(NamedTuple):
    """The first `split` dimensions of `shape` run down the `rows`. A bin is `bin_rows` by `bin_columns` elements."""

    shape: tuple[int, ...]
    split: int
    rows: int
    columns: int
    bin_rows: int
    bin_columns: int
    wide: bool
    """Whether pictures of it go better above each other than side by side."""

    @classmethod
    def of(cls, shape: Sequence[int]) -> Grid:
        """The matrix that is nearest to a square."""

        def sides(split: int) -> tuple[int, int]:
            return math.prod(shape[:split]), math.prod(shape[split:])

        split = min(range(1, len(shape)), key=lambda at: max(sides(at)), default=0)
        rows, columns = sides(split)
        wide = columns > _WIDE * rows
        most_rows, most_columns = _MOST_BINS[wide]
        return cls(
            tuple(shape), split, rows, columns, -(-rows // most_rows) or 1, -(-columns // most_columns) or 1, wide
        )

    @property
    def is_binned(self) -> bool:
        return self.bin_rows * self.bin_columns > 1

    @property
    def bins(self) -> tuple[int, int]:
        """How many there are, down and across."""
        return -(-self.rows // self.bin_rows), -(-self.columns // self.bin_columns)

    def bin_of(self, position: int) -> tuple[int, int]:
        row, column = divmod(position, self.columns)
        return row // self.bin_rows, column // self.bin_columns

    def block(self, position: int, rows: int, columns: int) -> np.ndarray:
        """The positions of at most so many rows and columns around a position."""
        spans = []
        for at, most, length in zip(
            divmod(position, self.columns), (rows, columns), (self.rows, self.columns), strict=True
        ):
            start = max(0, min(length - most, at - (most - 1) // 2))
            spans.append(np.arange(start, min(start + most, length)))
        return np.add.outer(spans[0] * self.columns, spans[1]).ravel()

    def counts(self, chosen: np.ndarray) -> np.ndarray:
        """How many elements of each bin are chosen."""
        return self._reduced(np.add, chosen, np.int64)

    def firsts(self, chosen: np.ndarray) -> np.ndarray:
        """The position in the array of each bin's first chosen element, or -1."""
        positions = np.where(chosen.ravel(), np.arange(chosen.size, dtype=np.int32), chosen.size)
        firsts = self._reduced(np.minimum, positions, np.int32)
        return np.where(firsts == chosen.size, -1, firsts)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each bin's mean over its finite elements, or NaN if it has none."""
        finite = np.isfinite(values)
        with np.errstate(all="ignore"):
            return self._reduced(np.add, np.where(finite, values, 0), np.float64) / self.counts(finite)

    def _reduced(self, how: np.ufunc, values: np.ndarray, dtype: type) -> np.ndarray:
        matrix = values.reshape(self.rows, self.columns)
        across = how.reduceat(matrix, np.arange(0, self.columns, self.bin_columns), 1, dtype)
        return how.reduceat(across, np.arange(0, self.rows, self.bin_rows), 0)
