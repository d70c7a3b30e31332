"""Ranges of addresses over stretches of time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pimviz.core.isa import Chip
from pimviz.support.errors import PimvizError, quote

Range = tuple[float, float]

HEADROOM = 1.06
"""An axis of addresses goes this far beyond its `ceiling`, to have room for a label."""


class Spans(NamedTuple):
    """Each covers the addresses from `low` up to `high`, between `start` and `end`."""

    start: np.ndarray
    end: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def within(self, times: Range, addresses: Range) -> np.ndarray:
        """The positions of those that show between these times and addresses."""
        in_time = (self.end >= times[0]) & (self.start <= times[1])
        return np.flatnonzero(in_time & (self.high > addresses[0]) & (self.low < addresses[1]))


def checked_range(given: Sequence[float] | None, whole: Range, name: str) -> Range:
    """The range that was asked for, or else the whole."""
    if given is None:
        return whole
    try:
        low, high = map(float, given)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise PimvizError(f"{name} must be two numbers, the lower first, not {quote(given)}")
    return low, high


def ceiling(used: int, capacity: int | None) -> int:
    """The top of an axis of bytes: the capacity, unless that would flatten all that is under it."""
    return max(used, capacity if capacity is not None and capacity <= 3 * used else 0, 1)


def capacity_of(chip: Chip | None, space: str = "local") -> int | None:
    """The bytes of a core's local memory, or of global memory. Those of an assumed chip mean nothing."""
    config = "global_memory_config" if space == "global" else "core_config.local_memory_config"
    return None if chip is None or chip.assumed else chip[f"{config}.memory_size"]
