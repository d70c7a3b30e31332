"""Figures of two sides, set beside each other."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pimviz.support.units import format_bytes, format_ns, format_pj

ALWAYS_WATCHED = ("stuck_cores", "unfinished", "new_errors")
"""Quantities in which any growth is a regression, whatever the threshold."""

_BETTER_WHEN_LARGER = ("outputs_per_s",)

# Sums of floats differ in their last digits with the order of adding.
RELATIVE_NOISE = 1e-12

Figures = Mapping[str, float | None]
Names = tuple[str, str]

LETTERS = ("A", "B")


def side_names(a: str | None, b: str | None) -> Names:
    """What to call two sides: their own names, where those tell them apart."""
    return (a, b) if a and b and a != b else LETTERS


def totals_frame(a: Figures, b: Figures) -> pd.DataFrame:
    """`quantity, a, b, change, percent`, for each quantity that either side knows. Growth from 0 is infinite."""
    names = [name for name in {**a, **b} if a.get(name) is not None or b.get(name) is not None]
    sides = {
        side: pd.Series([figures.get(name) for name in names], dtype=float)
        for side, figures in zip("ab", (a, b), strict=True)
    }
    frame = pd.DataFrame({"quantity": pd.Series(names, dtype=object), **sides})
    frame["change"] = change(frame["a"], frame["b"])
    frame["percent"] = (100 * frame["change"] / frame["a"]).mask(frame["change"] == 0, 0.0)
    return frame


def change(a: pd.Series, b: pd.Series) -> pd.Series:
    """`b - a`, which is exactly 0 where only rounding separates them."""
    return (b - a).mask(np.isclose(a, b, rtol=RELATIVE_NOISE, atol=0), 0.0)


def side_by_side(a: pd.DataFrame, b: pd.DataFrame, keys: list[str], values: list[str]) -> pd.DataFrame:
    """A row for each key of either frame, with the sums `a_<value>`, `b_<value>` and `change_<value>`."""
    words = {key: object for key in keys if isinstance(a[key].dtype, pd.CategoricalDtype)}
    left, right = (frame.astype(words).groupby(keys)[values].sum() for frame in (a, b))
    left, right = left.align(right, fill_value=0)
    result = pd.DataFrame(index=left.index)
    for name in values:
        kind = a[name].dtype
        result[f"a_{name}"], result[f"b_{name}"] = left[name].astype(kind), right[name].astype(kind)
        result[f"change_{name}"] = change(left[name], right[name]).astype(kind)
    return result.sort_index().reset_index().astype(dict.fromkeys(words, "category"))


def worse_by(totals: pd.DataFrame, percent: float) -> pd.DataFrame:
    """The rows of `totals` in which `b` is worse than `a` by more than `percent`."""
    harm = totals["percent"].where(~totals["quantity"].isin(_BETTER_WHEN_LARGER), -totals["percent"])
    return totals[(harm > percent) | (totals["quantity"].isin(ALWAYS_WATCHED) & (harm > 0))].reset_index(drop=True)


def format_quantity(quantity: str, value: float, signed: bool = False) -> str:
    """The value with the unit that the quantity's name ends in."""
    if pd.isna(value):
        return "unknown"
    formats = {
        "ns": format_ns,
        "pj": format_pj,
        "bytes": format_bytes,
        "s": "{:,.0f}/s".format,
        "mw": "{:,.4g} mW".format,
    }
    text = formats.get(quantity.rpartition("_")[2], "{:,.0f}".format)(value)
    return f"+{text}" if signed and value > 0 else text


def quantity_label(quantity: str) -> str:
    """`"peak_memory_bytes"` gives "peak memory"."""
    for unit in ("_ns", "_pj", "_bytes", "_mw", "_per_s"):
        quantity = quantity.removesuffix(unit)
    return quantity.replace("_", " ")


def totals_text(totals: pd.DataFrame, names: Names = LETTERS) -> str:
    """The totals as an aligned table, with units."""
    rows = {
        quantity_label(quantity): [
            format_quantity(quantity, a),
            format_quantity(quantity, b),
            format_quantity(quantity, difference, signed=True),
            f"{percent:+.1f}%" if difference and np.isfinite(percent) else "",
        ]
        for quantity, a, b, difference, percent in totals.itertuples(index=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=[*names, "change", ""]).to_string() if rows else ""


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain JSON values, with `None` for what is missing or infinite."""
    return json.loads(frame.to_json(orient="records", double_precision=15))
