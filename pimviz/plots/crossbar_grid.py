"""Where each core and crossbar lies in the picture of a chip."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pimviz.analysis.layers.crossbars import Shape
from pimviz.plots import theme
from pimviz.plots.theme import Spec


class Grid(NamedTuple):
    """Where things lie in the picture of a chip, in crossbars from its top left corner.

    A core is `across` by `down` crossbars, under its label; `columns` by `rows` cores lie `gap` apart.
    """

    across: int
    down: int
    columns: int
    rows: int
    gap: float

    @property
    def label(self) -> float:
        """The room above a core."""
        return max(0.4, self.columns * (self.across + self.gap) / 32)

    @property
    def size(self) -> tuple[float, float]:
        return self.columns * (self.across + self.gap), self.rows * (self.down + self.label) + 0.1

    @property
    def pixels(self) -> int:
        """The height of the picture, where there is width enough."""
        width, height = self.size
        return int(min(680, max(200, min(860, 60 * width) * height / width)))

    def corner(self, core: Any, crossbar: Any = 0) -> tuple[np.ndarray, np.ndarray]:
        row, column = np.divmod(core, self.columns)
        down, across = np.divmod(crossbar, self.across)
        return column * (self.across + self.gap) + across + self.gap / 2, row * (
            self.down + self.label
        ) + down + self.label

    def outline(self, core: int) -> Spec:
        x, y = map(float, self.corner(core))
        return theme.outline(x - 0.06, x + self.across + 0.06, y - 0.06, y + self.down + 0.06)


def grid_of(shape: Shape) -> Grid:
    """Cores lie as the chip's `layout` has them; without one, so that the picture is about twice as wide as high."""
    across = 1 << math.ceil(math.log2(max(1, shape.crossbars)) / 2)
    down = -(-max(1, shape.crossbars) // across)
    columns = shape.layout_columns or min(shape.cores, math.ceil(math.sqrt(2 * shape.cores * down / across)))
    return Grid(across, down, max(1, columns), -(-shape.cores // max(1, columns)), 0.3 + across / 16)
