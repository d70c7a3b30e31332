"""Packing values for the page: JSON and typed arrays, compressed together. `shell/wire.js` unpacks them."""

from __future__ import annotations

import dataclasses
import json
import math
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pimviz.explorer.expression import Expression
from pimviz.explorer.parts import Part, Picture

_INTEGERS = [
    (np.dtype(code), np.iinfo(code).min, np.iinfo(code).max) for code in ("<u1", "<i1", "<u2", "<i2", "<u4", "<i4")
]
_JSON = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)
_AS_THEY_ARE = frozenset([str, int, bool, type(None)])


@dataclasses.dataclass(frozen=True)
class Differences:
    """Integers that travel as their differences, which compress well. They arrive summed, as a `Float64Array`."""

    values: np.ndarray


class Parcel:
    """Values that are compressed together. An expression in one travels as the handle that `handle_of` gives it.

    An array arrives as the narrowest typed array that holds it, or as a list of rows. A frame arrives as an object of
    columns, in which a categorical is `{codes, names}` and a missing number is NaN. Elsewhere, what is not finite is
    null. A record arrives as an object of its fields.
    """

    def __init__(self, handle_of: Callable[[Expression[Any]], str | int]) -> None:
        self._handle_of = handle_of
        self._texts: list[str] = []
        self._body = bytearray()
        self._letters = 0

    @property
    def size(self) -> int:
        return self._letters + len(self._body)

    def add(self, value: Any) -> int:
        """Gives the value's position in the parcel."""
        self._texts.append(_JSON.encode(self._plain(value)))
        self._letters += len(self._texts[-1])
        return len(self._texts) - 1

    def packed(self, level: int, hidden: Iterable[str] = ()) -> bytes:
        """The parcel as bytes, with every `hidden` piece of text left out."""
        text = f"[{','.join(self._texts)}]"
        for piece in hidden:
            text = text.replace(json.dumps(piece)[1:-1], "")
        return zlib.compress(struct.pack("<I", len(text)) + text.encode("ascii") + self._body, level)

    def _plain(self, value: Any) -> Any:
        if isinstance(value, Part):
            return {"$part": value.kind, "of": self._plain(value.arguments)}
        if isinstance(value, (dict, pd.DataFrame)):
            return {str(key): item if type(item) in _AS_THEY_ARE else self._plain(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [item if type(item) in _AS_THEY_ARE else self._plain(item) for item in value]
        if value is None or isinstance(value, (str, int)):
            return value
        if isinstance(value, (float, np.floating)):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, Picture):
            return {"$part": "picture", "of": [self._plain(vars(value))]}
        if isinstance(value, Expression):
            return self._handle_of(value)
        if isinstance(value, pd.Series):
            return self._plain(_column(value))
        if isinstance(value, Differences):
            return self._array(np.diff(value.values.astype(np.int64), prepend=0)) | {"differences": True}
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._array(value)
        if isinstance(value, np.generic):
            return value.item()
        if dataclasses.is_dataclass(value):
            return {field.name: self._plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return self._plain(dict(value))
        return None if value is pd.NA else [self._plain(item) for item in value]

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        dtype: np.dtype = np.dtype("<f4" if array.dtype == np.float32 else "<f8")
        if array.dtype.kind != "f":
            low, high = int(array.min(initial=0)), int(array.max(initial=0))
            dtype = next((each for each, least, most in _INTEGERS if least <= low and high <= most), dtype)
        narrow = array.ravel().astype(dtype)
        start = len(self._body)
        # All first bytes, then all second bytes: high bytes are much alike, and compress better side by side.
        self._body += narrow.view(np.uint8).reshape(-1, narrow.itemsize).T.tobytes()
        return {"$array": narrow.dtype.name, "start": start, "shape": array.shape}


def _column(column: pd.Series) -> Any:
    if isinstance(array := column.array, pd.Categorical):
        return {"codes": array.codes, "names": array.categories.tolist()}
    if column.dtype.kind not in "iuf":
        return column.tolist()
    return column.to_numpy(np.float64, na_value=np.nan) if pd.isna(array).any() else column.to_numpy()
