"""What `first_divergence` and `trace_output` both give: an array beside what it should be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.execution.data import Inputs
from pimviz.core.execution.elements import number_text
from pimviz.support.units import plural

if TYPE_CHECKING:
    from pimviz.core.model import Files

RTOL, ATOL = 1e-3, 1e-4
"""The tolerances of `numpy.isclose` against a reference from elsewhere."""


class Comparison(NamedTuple):
    """What a result knows for its pictures and its screen: the array's `name`, what the two sides are called, which
    elements are `wrong`, and how to run it again. `access` is a dump's strided one, and `files` are a network's.
    """

    name: str
    sides: tuple[str, str]
    wrong: np.ndarray
    inputs: Inputs
    seed: int
    access: int | None = None
    files: Files | None = None
    skip_dropped: bool = False


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mismatch:
    """Two arrays, and the element at `index` of each. `assumptions` says what was made up for the run."""

    index: tuple[int, ...]
    expected_values: np.ndarray
    actual_values: np.ndarray
    assumptions: tuple[str, ...]
    _comparison: Comparison

    @property
    def expected(self) -> Any:
        return self.expected_values[self.index].item()

    @property
    def actual(self) -> Any:
        return self.actual_values[self.index].item()

    @property
    def wrong(self) -> int:
        """How many elements differ."""
        return int(self._comparison.wrong.sum())

    @property
    def differences(self) -> pd.DataFrame:
        """A row for each element that differs: its index as `dim_0`, `dim_1` and so on, `expected` and `actual`."""
        wrong = self._comparison.wrong
        frame = pd.DataFrame(np.argwhere(wrong), columns=[f"dim_{dim}" for dim in range(wrong.ndim)])
        return frame.assign(expected=self.expected_values[wrong], actual=self.actual_values[wrong])

    def _share_text(self) -> str:
        return f"{self.wrong:,} of {plural(self.expected_values.size, 'element')}"


def values_text(found: Mismatch) -> str:
    return f"expected {number_text(found.expected)}, actual {number_text(found.actual)}"


def comparison_of(found: Mismatch) -> Comparison:
    return found._comparison
