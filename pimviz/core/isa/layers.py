"""Which layer of the network each instruction, or each event, works for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class LayerFacts(NamedTuple):
    """What a saved trace keeps of a layer, because its events do not show it. `None` is not known."""

    name: str
    op: str | None = None
    providers: tuple[str, ...] = ()
    operations: int | None = None
    copies: int | None = None
    crossbars: int | None = None
    cells: int | None = None
    reads: int | None = None
    instructions: int | None = None
    cores: int | None = None
    energy_pj: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Layers:
    """The layers' `names`, in the model's order, and for each row its position in them, or -1 if it has no layer.

    `facts` finds out more of each layer, given the program. That may read the compiler's files. `mvmul_elements` has a
    row for each `mvmul`, where the layers' matrices are known: how many elements it writes, and how many it reads.
    """

    names: tuple[str, ...]
    codes: np.ndarray
    facts: Callable[[Any], list[LayerFacts]] | None = None
    mvmul_elements: np.ndarray | None = None

    def column(self) -> pd.Categorical[str]:
        """The `layer` column. Every name is a category, also that of a layer with no rows."""
        import pandas as pd  # On first use: `pimviz simulate` does without it.

        return pd.Categorical.from_codes(self.codes, pd.Index(self.names, dtype=str))


def layers_in(column: pd.Series) -> Layers:
    """The layers that a `layer` column holds."""
    values = column.astype("category").cat
    return Layers(tuple(map(str, values.categories)), values.codes.to_numpy())
