"""Numbers and text from the cells of a table, as spreadsheets spell them."""

from __future__ import annotations

import contextlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pimviz.core.trace.formats.foreign import Fault
from pimviz.support.errors import quote
from pimviz.support.files import spreadsheet_text

_NO_VALUE = pa.array(["nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-"])
_GROUPING_SPACE = "([0-9])[ '’\u00a0\u202f]([0-9]{3})"
_CORE_LABEL = r"^(?P<prefix>\pL+)[ _#]?(?P<number>[0-9]+)$"


def _spelling(decimal: str, thousands: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+)"
    return f"^[-+]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]{{1,3}})?$"


_THOUSANDS = {".": ",", ",": "."}
"""By decimal mark."""


def number_columns(columns: dict[str, pa.ChunkedArray], delimiter: str, fault: Fault) -> dict[str, np.ndarray]:
    """The columns as floats. One decimal mark, the point or the comma, must fit them all, and only one may."""
    if delimiter != ";":  # A spreadsheet that writes semicolons may well mean a thousand by 1.000.
        with contextlib.suppress(pa.ArrowInvalid):
            return {name: column.cast(pa.float64()).to_numpy() for name, column in columns.items()}
    columns = {name: _tidied(name, column) for name, column in columns.items()}
    misfits = {mark: _first(columns, _spelling(mark, other), matching=False) for mark, other in _THOUSANDS.items()}
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        position, name, cell = max(misfit for misfit in misfits.values() if misfit)
        raise fault(position, f"`{name}` is {quote(cell)}, which is not a number, or not spelled as the others are")
    if len(marks) > 1 and (doubt := _first(columns, "," if delimiter != ";" else "[.,]", matching=True)):
        position, name, cell = doubt
        cause = f"`{name}` is {quote(cell)}, where the mark may be for decimals or for thousands"
        raise fault(position, f"{cause}; save the table with commas between cells and plain numbers, such as 1234.5")
    plain = {name: pc.replace_substring(column, _THOUSANDS[marks[0]], "") for name, column in columns.items()}
    return {
        name: pc.replace_substring(column, ",", ".").cast(pa.float64()).to_numpy() for name, column in plain.items()
    }


def _tidied(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.if_else(pc.is_in(pc.utf8_lower(column), _NO_VALUE), None, pc.replace_substring(column, "−", "-"))
    if name == "core":  # Such as "core3" or "PE 3", so long as all are of one kind.
        labels = pc.extract_regex(column, _CORE_LABEL)
        if len(pc.struct_field(labels, "prefix").drop_null().unique()) == 1:
            column = pc.coalesce(pc.struct_field(labels, "number"), column)
    for _ in range(2):  # A match takes up the digit that the next one would start with.
        column = pc.replace_substring_regex(column, _GROUPING_SPACE, r"\1\2")
    return column


def _first(columns: dict[str, pa.ChunkedArray], pattern: str, matching: bool) -> tuple[int, str, str] | None:
    """The position, column and text of the first cell that matches the pattern, or that does not."""
    found = []
    for name, column in columns.items():
        if (position := pc.index(pc.match_substring_regex(column, pattern), matching).as_py()) >= 0:
            found.append((position, name, column[position].as_py()))
    return min(found, default=None)


def text_column(column: pa.ChunkedArray, may_be_numbers: bool) -> pd.Series:
    """The column as categories, without the apostrophes that kept formulas from running; or as plain numbers."""
    for kind in (pa.int64(), pa.float64()) if may_be_numbers else ():
        with contextlib.suppress(pa.ArrowInvalid):
            return column.cast(kind).to_pandas()
    texts = column.dictionary_encode().to_pandas()
    return texts.map(lambda text: text[1:] if spreadsheet_text(text[1:]) == text else text, na_action="ignore")
