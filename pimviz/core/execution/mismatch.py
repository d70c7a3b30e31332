"""What `first_divergence` and `trace_output` both give: an array beside what it should be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pimviz.core.execution.data import Inputs
from pimviz.core.execution.elements import number_text
from pimviz.core.ir import Dump
from pimviz.support.units import plural


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Mismatch:
    """Two arrays, and the element at `index` of each. `assumptions` says what was made up for the run of `dump`."""

    index: tuple[int, ...]
    expected_values: np.ndarray
    actual_values: np.ndarray
    assumptions: tuple[str, ...]
    dump: Dump
    _wrong: np.ndarray
    _inputs: Inputs
    _seed: int

    @property
    def expected(self) -> Any:
        return self.expected_values[self.index].item()

    @property
    def actual(self) -> Any:
        return self.actual_values[self.index].item()

    @property
    def wrong(self) -> int:
        """How many elements differ."""
        return int(self._wrong.sum())

    def _share_text(self) -> str:
        return f"{self.wrong:,} of {plural(self.expected_values.size, 'element')}"

    def _values_text(self) -> str:
        return f"expected {number_text(self.expected)}, actual {number_text(self.actual)}"
