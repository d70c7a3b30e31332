"""The CSV table of events: writing it, and reading it as people and spreadsheets save it."""

from __future__ import annotations

import csv
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pimviz.core.trace.formats import foreign
from pimviz.core.trace.formats.cells import number_columns, text_column
from pimviz.core.trace.formats.summary import (
    VERSION,
    known_version,
    naming_damage,
    summary_of,
    warn_of_edits,
    with_summary,
)
from pimviz.core.trace.formats.unfinished import with_ending
from pimviz.core.trace.run import Run
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import read_text, spreadsheet_text

MAX_CSV_BYTES = 1 << 29
"""The largest table, after decompression."""
MAX_CELLS = 120_000_000

_STAMP = re.compile(r"version\s(\d{1,9})\swith\s(\d{1,12})\sevents(?:,\spart\s(\d{1,9})\sof\s(\d{1,9}):\s<(.*)>)?")
_PART_CHARACTERS = 30_000  # Excel's cell holds 32,767.
_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 30
_LONGEST_HEADER = 1 << 16
_MOST_RAGGED = 100_000  # Python is called for each.


class _Header(NamedTuple):
    line: int
    offset: int
    delimiter: str
    meanings: list[tuple[str, float]]


class _Stamp(NamedTuple):
    """What the column `pimviz_format` says. `summary` is JSON; `None` in version 1, or if a part of it is missing."""

    version: int
    events: int
    summary: str | None


def write(trace: Run, file: Any) -> None:
    """A row for each event. The last column's first cells hold the number of events and the run's summary."""
    events = trace.events.drop(columns="step")
    columns = {str(spreadsheet_text(name)): _cells(events[name]) for name in events}
    text = json.dumps(summary_of(trace, events), separators=(",", ":"))
    size = max(_PART_CHARACTERS, -(-len(text) // max(len(events), 1)))
    parts = [text[start : start + size] for start in range(0, len(text), size)][: len(events)]
    head = f"version {VERSION} with {len(events)} events"
    stamp = [f"{head}, part {number} of {len(parts)}: <{part}>" for number, part in enumerate(parts, 1)]
    columns["event_id"] = pa.array(np.arange(len(events)))
    columns[foreign.STAMP_COLUMN] = pa.chunked_array(
        [stamp, pa.nulls(len(events) - len(stamp), pa.string())], pa.string()
    )
    pyarrow.csv.write_csv(pa.table(columns), file)


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True)
    codes, texts = pd.factorize(column)
    safe = pa.array([spreadsheet_text(str(text)) for text in texts], pa.string())
    return safe.take(pa.array(codes, mask=codes < 0))


def read(path: Path) -> Run:
    text = read_text(path, MAX_CSV_BYTES)
    header = _find_header(text, path)
    names = [name for name, _ in header.meanings]
    foreign.check_columns(names, path, header.line)
    if text.count("\n") > min(foreign.MAX_EVENTS + _MOST_TITLE_LINES, MAX_CELLS // len(names)):
        raise PimvizError(f"has more than the limit of {foreign.MAX_EVENTS:,} rows or {MAX_CELLS:,} cells", path)
    data = pa.py_buffer(text.encode())[len(text[: header.offset].encode()) :]
    del text
    cells, lines = _read_cells(data, header, path)

    def fault(position: int, cause: str) -> PimvizError:
        return PimvizError(cause, path, int(lines[position]))

    is_own = foreign.STAMP_COLUMN in cells
    stamp = _stamp(cells.pop(foreign.STAMP_COLUMN).drop_null(), path) if is_own else None
    declared = stamp and stamp.events
    texts = {*foreign.EVENT_COLUMNS, *["layer"] * is_own}
    numeric = {name: cells[name] for name in cells if name in foreign.NUMBER_COLUMNS}
    numbers = number_columns(numeric, header.delimiter, fault)
    columns: dict[str, Any] = {}
    for name, factor in header.meanings:
        if name in numbers:
            columns[name] = foreign.scaled(numbers[name], factor)
        elif name in cells:
            columns[name] = text_column(cells[name], may_be_numbers=name not in texts)
    rows = len(lines)
    # Rows that were filtered out on purpose leave gaps among the ids. A cut leaves just the first ones.
    if declared and rows < declared and np.array_equal(numbers.get("event_id", []), np.arange(rows)):
        advice = f"if the rest were taken out on purpose, delete the column {foreign.STAMP_COLUMN}"
        raise PimvizError(f"is cut off: it has {rows:,} of the {declared:,} events that were saved; {advice}", path)
    if not rows:
        raise PimvizError("has a header, but no events", path, header.line)
    run = foreign.foreign_trace(pd.DataFrame(columns, copy=False), path, fault)
    if stamp and stamp.summary is not None:
        with naming_damage(path):
            summary = json.loads(stamp.summary)
        return with_summary(run, summary, path)
    is_whole = stamp is not None and stamp.version == 1 and rows == declared
    if is_own and not is_whole:
        warn_of_edits(path)
    return with_ending(run, path, is_own, is_whole)


def _stamp(cells: pa.ChunkedArray, path: Path) -> _Stamp | None:
    """Each cell stands alone and numbers its part, so the rows may be in any order."""
    parts, found = {}, None
    for cell in cells.unique().to_pylist():
        if version := re.match(r"version\s(\d{1,9})", cell):
            known_version(version[1], path)
        if not (found := _STAMP.fullmatch(cell)) or (found[1] != "1" and not found[3]):
            raise PimvizError(f"is cut off or damaged: {foreign.STAMP_COLUMN} is {quote(cell)}", path)
        parts[int(found[3] or 0)] = found[5] or ""
    if found is None:
        return None
    is_whole = len(parts) == len(cells) == int(found[4] or 0)
    return _Stamp(int(found[1]), int(found[2]), "".join(map(parts.__getitem__, sorted(parts))) if is_whole else None)


def _find_header(text: str, path: Path) -> _Header:
    """The line, below any title, and the delimiter, that give the most of the columns that are needed."""
    candidates = []
    for line, found in zip(range(1, _MOST_TITLE_LINES + 1), re.finditer(r".*\n|.+", text), strict=False):
        for delimiter in _DELIMITERS:
            try:
                headings = next(csv.reader([found[0][:_LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            header = _Header(line, found.end(), delimiter, foreign.column_meanings(headings))
            missing = foreign.missing_columns([name for name, _ in header.meanings])
            if not missing:
                return header
            candidates.append((len(missing), header))
    if not candidates:
        raise PimvizError("is not a table of events", path)
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _read_cells(data: pa.Buffer, header: _Header, path: Path) -> tuple[dict[str, pa.ChunkedArray], np.ndarray]:
    """Each named column as trimmed text, null where a cell is empty, without empty rows; and the rows' lines."""
    names = [str(position) for position in range(len(header.meanings))]
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        ragged.append(row)
        return "error" if row.text.strip(f' "{header.delimiter}') or len(ragged) > _MOST_RAGGED else "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data if data.size else b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        if not ragged:
            raise PimvizError("is not valid CSV: a quote is never closed, or a row is too long", path) from error
        row = ragged[-1]
        hint = "the file may be cut off" if row.actual_columns < len(names) else "a comma in a cell needs quotes"
        cause = f"this row has {row.actual_columns} cells, but the header has {len(names)}; {hint}"
        raise PimvizError(cause, path, header.line + row.number) from error
    cells = {}
    filled = np.zeros(len(table), bool)
    for (name, _), column in zip(header.meanings, table.columns, strict=True):
        if name:
            trimmed = pc.utf8_trim_whitespace(column)
            cells[name] = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
            filled |= cells[name].is_valid().to_numpy()
    lines = np.delete(np.arange(len(table) + len(ragged)), [row.number - 1 for row in ragged]) + header.line + 1
    return cells if filled.all() else {name: column.filter(filled) for name, column in cells.items()}, lines[filled]
