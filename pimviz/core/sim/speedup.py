"""A part of a program whose work is made faster, to see what that would save."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pimviz.core.isa import Program, code_of, layers_of


class Speedup(NamedTuple):
    """The instructions of this `layer` (by its code), `op` and `core`, where given, work `factor` times as fast.

    Their work is what they ask of memories, the vector unit, crossbars and the network. The clock is not changed.
    """

    factor: float
    layer: int | None = None
    op: int | None = None
    core: int | None = None

    def rows(self, program: Program) -> np.ndarray:
        """For each row of the program, whether it is one of these."""
        code = code_of(program)
        chosen = np.zeros(len(code), np.bool_)
        chosen[slice(None) if self.core is None else code.rows(self.core)] = True
        if self.op is not None:
            chosen &= code.records["op"] == self.op
        if self.layer is not None:
            layers = layers_of(program)
            chosen &= layers is not None and layers.codes == self.layer
        return chosen
