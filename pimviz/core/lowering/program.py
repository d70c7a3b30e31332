"""A program that also knows what a program file leaves out: its weights, its inputs and its outputs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.ir.types import Type
from pimviz.core.isa.layers import Layers
from pimviz.core.isa.program import Program, code_of
from pimviz.core.lowering.host import Host, HostView


class Lowering(NamedTuple):
    """What lowering knows beyond the instructions."""

    steps: np.ndarray
    """The step that each row comes from."""
    host: Host
    matrices: dict[int, list[HostView]]
    """Core → the matrix of each of its array groups, as a part of a weight."""
    elements: dict[int, tuple[Type, Type]]
    """The row of each `setbw` → the types of the inputs and outputs, of which it gives only the widths."""
    local_bytes: dict[int, int]


@dataclass(eq=False, repr=False, kw_only=True)
class LoweredProgram(Program):
    """A `Program` whose `instructions` have the `line` and `step` of the op that they come from."""

    _lowering: Lowering

    @cached_property
    def instructions(self) -> pd.DataFrame:
        frame = super().instructions
        frame["step"] = self._lowering.steps.copy()
        return frame


def lowered(program: Program, lowering: Lowering, layers: Layers | None) -> LoweredProgram:
    """The program, with what its lowering knows."""
    return LoweredProgram(
        code_of(program), program.config, program.assumptions, program.path, layers, _lowering=lowering
    )


def lowering_of(program: LoweredProgram) -> Lowering:
    """What is needed to execute the program."""
    return program._lowering
