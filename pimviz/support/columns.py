"""Columns of frames, made from lists. A long log has thousands of small frames, where pandas' inference is the cost."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

_MOST_SHARED_NAMES = 256


def _dtype(names: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(names, dtype=str))


_shared_dtype = functools.lru_cache(256)(_dtype)


def coded(codes: np.ndarray, names: Sequence[str]) -> pd.Categorical:
    """Each code is a position among the names, or -1 for a missing label."""
    dtype = (_shared_dtype if len(names) <= _MOST_SHARED_NAMES else _dtype)(tuple(names))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def categorical(labels: Sequence[str | None], names: Iterable[str] | None = None) -> pd.Categorical:
    """Its categories are the `names`, or else the distinct labels in sorted order."""
    names = sorted(each for each in set(labels) if each is not None) if names is None else list(names)
    codes = {name: code for code, name in enumerate(names)}
    return coded(np.array([codes.get(label, -1) for label in labels], np.int32), names)  # type: ignore[arg-type]


def nullable(numbers: Sequence[int | None]) -> pd.arrays.IntegerArray:
    """An `Int64` column, in which `None` is missing."""
    missing = np.array([number is None for number in numbers], bool)
    return pd.arrays.IntegerArray(np.array([number or 0 for number in numbers], np.int64), missing)
