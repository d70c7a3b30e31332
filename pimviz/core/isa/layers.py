"""Which layer of the network each instruction, or each event, works for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Layers:
    """The layers' `names`, in the model's order, and for each row its position in them, or -1 if it has no layer."""

    names: tuple[str, ...]
    codes: np.ndarray

    def column(self) -> pd.Categorical[str]:
        """The `layer` column. Every name is a category, also that of a layer with no rows."""
        import pandas as pd  # On first use: `pimviz simulate` does without it.

        return pd.Categorical.from_codes(self.codes, pd.Index(self.names, dtype=str))


def layers_in(column: pd.Series) -> Layers:
    """The layers that a `layer` column holds."""
    values = column.astype("category").cat
    return Layers(tuple(map(str, values.categories)), values.codes.to_numpy())
