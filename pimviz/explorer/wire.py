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

_INTEGERS = (np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32)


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
        self._texts.append(json.dumps(self._plain(value), separators=(",", ":"), allow_nan=False))
        self._letters += len(self._texts[-1])
        return len(self._texts) - 1

    def packed(self, level: int, hidden: Iterable[str] = ()) -> bytes:
        """The parcel as bytes, with every `hidden` piece of text left out."""
        text = f"[{','.join(self._texts)}]"
        for piece in hidden:
            text = text.replace(json.dumps(piece)[1:-1], "")
        return zlib.compress(struct.pack("<I", len(text)) + text.encode("ascii") + self._body, level)

    def _plain(self, value: Any) -> Any:
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | np.floating):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, dict | pd.DataFrame):
            return {str(name): self._plain(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(item) for item in value]
        if isinstance(value, Part):
            return {"$part": value.kind, "of": self._plain(value.arguments)}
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
        dtype: type[np.number] = np.float32 if array.dtype == np.float32 else np.float64
        if array.dtype.kind != "f":
            low, high = int(array.min(initial=0)), int(array.max(initial=0))
            dtype = next(
                (each for each in _INTEGERS if np.iinfo(each).min <= low and high <= np.iinfo(each).max), dtype
            )
        narrow = array.ravel().astype(np.dtype(dtype).newbyteorder("<"))
        start = len(self._body)
        # All first bytes, then all second bytes: high bytes are much alike, and compress better side by side.
        self._body += narrow.view(np.uint8).reshape(-1, narrow.itemsize).T.tobytes()
        return {"$array": narrow.dtype.name, "start": start, "shape": array.shape}


def _column(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {"codes": column.cat.codes.to_numpy(), "names": column.cat.categories.tolist()}
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        return column.tolist()
    return column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.to_numpy()
