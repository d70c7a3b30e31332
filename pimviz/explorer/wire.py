"""Packing an answer for the page: JSON and typed arrays, compressed together. `web/frame/wire.js` unpacks it."""

from __future__ import annotations

import json
import math
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

_INTEGERS = (np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32)


@dataclass(frozen=True)
class Differences:
    """Integers that travel as their differences, which compress well. They arrive summed, as a `Float64Array`."""

    values: np.ndarray


def key(name: str, arguments: Mapping[str, Any]) -> str:
    """The name of a query's answer, as the page spells it. An argument of `None` is one that is not given."""
    given = sorted((argument, value) for argument, value in arguments.items() if value is not None)
    return json.dumps([name, *given], separators=(",", ":"), ensure_ascii=False, default=int)


def pack(answer: Mapping[str, Any], level: int, hidden: Iterable[str] = ()) -> bytes:
    """The answer as bytes, with every `hidden` piece of text left out.

    An array arrives flat, as the narrowest typed array that holds it. A frame arrives as an object of columns, in
    which a categorical is `{codes, names}` and a missing number is NaN. Elsewhere, what is not finite is null.
    """
    body = bytearray()
    text = json.dumps(_plain(answer, body), separators=(",", ":"), allow_nan=False)
    for piece in hidden:
        text = text.replace(json.dumps(piece)[1:-1], "")
    return zlib.compress(struct.pack("<I", len(text)) + text.encode("ascii") + body, level)


def _plain(value: Any, body: bytearray) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_plain(item, body) for item in value]
    if isinstance(value, dict | Mapping | pd.DataFrame):
        return {str(name): _plain(item, body) for name, item in value.items()}
    if isinstance(value, pd.Series):
        return _plain(_column(value), body)
    if isinstance(value, Differences):
        return _array(np.diff(value.values.astype(np.int64), prepend=0), body) | {"differences": True}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _array(value.ravel(), body)
    if isinstance(value, np.generic):
        return value.item()
    return None if value is pd.NA else [_plain(item, body) for item in value]


def _column(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {"codes": column.cat.codes.to_numpy(), "names": column.cat.categories.tolist()}
    if not pd.api.types.is_numeric_dtype(column):
        return column.tolist()
    return column.to_numpy(np.float64, na_value=np.nan) if column.hasnans else column.to_numpy()


def _array(array: np.ndarray, body: bytearray) -> dict[str, Any]:
    dtype: type[np.number] = np.float32 if array.dtype == np.float32 else np.float64
    if array.dtype.kind != "f":
        low, high = int(array.min(initial=0)), int(array.max(initial=0))
        dtype = next((kind for kind in _INTEGERS if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max), dtype)
    narrow = array.astype(np.dtype(dtype).newbyteorder("<"))
    start = len(body)
    # All first bytes, then all second bytes: high bytes are much alike, and compress better side by side.
    body += narrow.view(np.uint8).reshape(-1, narrow.itemsize).T.tobytes()
    return {"$array": narrow.dtype.name, "start": start, "length": len(narrow)}
