"""A section of a dump with its loops unrolled, as arrays: steps, accesses and buffers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pimviz.core.memory.layouts import Layout

HOST = -1
"""The `core` of code and buffers outside every core."""

NONE = -1
"""In an array of indices: there is none, or it is not known."""


class Place(NamedTuple):
    """A view in one iteration. `buffer` may be `NONE`, and `byte_offset` may be `MISSING`."""

    buffer: int
    byte_offset: int
    layout: Layout


@dataclass(frozen=True, repr=False)
class Steps:
    """An entry for each executed op, in order of core (the host first) and then of step."""

    core: np.ndarray
    step: np.ndarray
    site: np.ndarray
    """An index into `Unrolled.sites`."""
    iteration: np.ndarray
    """Which of that site's executions this is: an index into the arrays of its scope."""
    line: np.ndarray
    peer: np.ndarray
    """The other core of a send or a receive, or else `MISSING`."""
    first_access: np.ndarray
    """Step `s` has the accesses from `first_access[s]` up to `first_access[s + 1]`."""

    def __len__(self) -> int:
        return len(self.site)


@dataclass(frozen=True, repr=False)
class Accesses:
    """An entry for each operand of each step, in the order of the steps; reads come before writes."""

    step: np.ndarray
    """An index into `Steps`, not the number of a step on its core."""
    operand: np.ndarray
    """An index into `Unrolled.operands`."""
    writes: np.ndarray
    buffer: np.ndarray
    """An index into `Buffers`, or `NONE`."""
    view_offset: np.ndarray
    """Bytes from the buffer's start to the view's first element, or `MISSING`."""
    layout: np.ndarray
    """An index into `Unrolled.layouts`."""
    skip: np.ndarray
    """The bytes of the view that a copy passes over first, or `MISSING`. 0 for other ops."""
    bytes: np.ndarray
    """The op's size if it has one, or else the whole view's; or `MISSING`."""

    def __len__(self) -> int:
        return len(self.step)


@dataclass(frozen=True, repr=False)
class Buffers:
    """An entry for each buffer. An allocation in a loop makes one for each iteration."""

    declaration: np.ndarray
    """An index into `Unrolled.declarations`."""
    core: np.ndarray
    bytes: np.ndarray
    """Or `MISSING`."""
    first_step: np.ndarray
    """On the buffer's own core; `MISSING` if that core never touches it."""
    last_step: np.ndarray
    given_address: np.ndarray
    """The address that the compiler chose, or `MISSING`."""

    def __len__(self) -> int:
        return len(self.declaration)
