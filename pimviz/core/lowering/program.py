"""A program that also knows what a program file leaves out: its weights, its inputs and its outputs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pimviz.core.ir.types import Type
from pimviz.core.isa.program import Program
from pimviz.core.lowering.host import Host, HostView


@dataclass(eq=False, repr=False, kw_only=True)
class LoweredProgram(Program):
    """A `Program` whose `instructions` have the `line` and `step` of the op that they come from."""

    _steps: np.ndarray
    _host: Host
    _matrices: dict[int, list[HostView]]
    """Core → the matrix of each of its array groups, as a part of a weight."""
    _elements: dict[int, tuple[Type, Type]]
    """The row of each `setbw` → the types of the inputs and outputs, of which it gives only the widths."""
    _local_bytes: dict[int, int]

    @cached_property
    def instructions(self) -> pd.DataFrame:
        frame = super().instructions
        frame["step"] = self._steps.copy()
        return frame
