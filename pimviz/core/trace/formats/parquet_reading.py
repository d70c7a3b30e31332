"""Reading a Parquet file: a saved trace, or another program's table of events."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pimviz.core.isa import Layers, Program, attach_layers, code_of, program_from_cores
from pimviz.core.isa.chip import saved_chip
from pimviz.core.isa.opcodes import INSTRUCTION
from pimviz.core.trace.formats import foreign
from pimviz.core.trace.formats.parquet_writing import HEADER_KEY, VERSION_KEY
from pimviz.core.trace.formats.soundness import check_trace
from pimviz.core.trace.formats.summary import MISFITS, known_version, naming_damage, summary_fields
from pimviz.core.trace.formats.unfinished import with_deadlock, with_ending
from pimviz.core.trace.run import EVENT_COLUMNS, NONE, STEP_COLUMNS, Run, event_layers, recorded_run
from pimviz.support.errors import PimvizError, quote

MAGIC = b"PAR1"
MAX_DECODED_BYTES = 1 << 32
"""The most that a file's columns may take up once they are decoded."""

_VALUE_BYTES = {"DOUBLE": 8, "INT64": 8, "INT96": 12}
_LONG_TABLES = ("_steps", "_instructions")


def read(path: Path) -> Run:
    table = _read_table(path)
    metadata = table.schema.metadata or {}
    with naming_damage(path):
        if VERSION_KEY not in metadata:
            return with_ending(_foreign(table, path), path, is_own=False)
        trace = _trace(table, json.loads(metadata[HEADER_KEY]))
        check_trace(trace)
        _share_layers(trace)
    # Version 1 does not list the cores that are stuck in throughput mode.
    lacks_halted = metadata[VERSION_KEY] == b"1" and trace.mode == "throughput" and trace.halted.empty
    return with_deadlock(trace) if lacks_halted else trace


def _read_table(path: Path) -> pa.Table:
    try:
        footer = pq.read_metadata(path)
        known_version((footer.metadata or {}).get(VERSION_KEY, b"1").decode(errors="replace"), path)
        if footer.num_rows > foreign.MAX_EVENTS:
            raise foreign.too_many_events(path)
        chunks = _chunks(path, footer)
        # A text that is stored once stays so: written out for every row, it could be of any size.
        texts = {column.path for chunk, column in chunks if chunk.has_dictionary_page}
        texts -= {column.path for chunk, column in chunks if "DELTA" in "".join(chunk.encodings)}
        with pq.ParquetFile(path, read_dictionary=texts, page_checksum_verification=True) as file:
            return file.read(use_threads=False)
    except (OSError, *MISFITS) as error:
        cause = str(error).partition("\n")[0][:200]
        raise PimvizError(f"is cut off, damaged or not Parquet ({cause})", path) from error


def _chunks(path: Path, footer: Any) -> list[tuple[Any, Any]]:
    """What the footer says of each column of each row group, with that column. They must be within the limit."""
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    if sum(max(group.total_byte_size, 0) for group in groups) <= MAX_DECODED_BYTES:
        # Asked for a damaged chunk, pyarrow aborts the process. Buffering a read looks at them all, and raises.
        with pq.ParquetFile(path, pre_buffer=True) as file:
            next(file.iter_batches(batch_size=1, use_threads=False), None)
        chunks = [(group.column(n), footer.schema.column(n)) for group in groups for n in range(footer.num_columns)]
        if sum(_decoded_bytes(chunk, column) for chunk, column in chunks) <= MAX_DECODED_BYTES:
            return chunks
    raise PimvizError(f"is larger than the limit of {MAX_DECODED_BYTES:,} bytes when decoded", path)


def _decoded_bytes(chunk: Any, column: Any) -> int:
    width = max(_VALUE_BYTES.get(column.physical_type, 4), column.length)
    return max(chunk.num_values * width, chunk.total_uncompressed_size, 0)


def _numbers(column: pa.ChunkedArray, kind: Any, safe: bool = True) -> np.ndarray:
    """The column in a numpy type. Unless `safe` is off, a value that the type cannot hold is an error."""
    target = pa.from_numpy_dtype(np.dtype(kind))
    if pa.types.is_dictionary(column.type):
        column = pa.chunked_array([part.dictionary.cast(target).take(part.indices) for part in column.chunks], target)
    if column.null_count and pa.types.is_integer(target):
        raise ValueError("a whole number is missing")
    return column.cast(target, safe=safe).to_pandas().to_numpy()


def _texts(column: pa.ChunkedArray) -> pd.Series:
    """The column as categories of text."""
    if not pa.types.is_dictionary(column.type):
        column = column.cast(pa.string()).dictionary_encode()
    column = column.cast(pa.dictionary(pa.int32(), pa.string()))
    column.validate(full=True)  # Parquet's reader does not look whether text is UTF-8.
    return column.to_pandas()


def _is_number(column: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _foreign(table: pa.Table, path: Path) -> Run:
    """A table of events that another program wrote."""
    meanings = foreign.column_meanings(table.column_names)
    foreign.check_columns([name for name, _ in meanings], path)
    columns: dict[str, Any] = {}
    for (name, factor), column in zip(meanings, table.columns, strict=True):
        if name in foreign.NUMBER_COLUMNS:
            columns[name] = foreign.scaled(_numbers(column, "float64", safe=False), factor)
        elif not pa.types.is_nested(column.type):
            columns[name] = column.to_pandas() if _is_number(column) and name not in EVENT_COLUMNS else _texts(column)
    return foreign.foreign_trace(
        pd.DataFrame(columns), path, lambda position, cause: PimvizError(cause, path, place=f"row {position}")
    )


def _trace(table: pa.Table, header: dict[str, Any]) -> Run:
    def long_table(name: str) -> pa.Table:
        rows = pc.list_flatten(table[name])
        return pa.table(rows.flatten(), names=[field.name for field in rows.type])

    if max(header["event_count"], 1) != len(table):
        raise PimvizError(f"it has {len(table):,} of its {header['event_count']:,} events")
    events = table.drop_columns([name for name in _LONG_TABLES if name in table.column_names])
    event_kinds = EVENT_COLUMNS | ({"line": "int32"} if "line" in events.column_names else {})
    if "bytes" in events.column_names and events["bytes"].type == pa.int64():
        event_kinds["bytes"] = "int64"
    return recorded_run(
        events=_long_frame(events.slice(0, header["event_count"]), event_kinds, header["categories"]["events"]),
        steps=_long_frame(long_table("_steps"), STEP_COLUMNS, header["categories"]["_steps"]),
        chip=None if header["chip"] is None else saved_chip(header["chip"]),
        program=None if header["program"] is None else _program(header["program"], long_table("_instructions")),
        **summary_fields(header),
    )


def _share_layers(run: Run) -> None:
    """Give the run's program the layers that its events were saved with."""
    if run.program is not None and (layers := event_layers(run)) is not None:
        codes = np.full(len(run.program), NONE, np.int32)
        codes[code_of(run.program).rows_at(run.events["core"], run.events["pc"])] = layers.codes
        attach_layers(run.program, Layers(layers.names, codes))


def _long_frame(table: pa.Table, kinds: dict[str, str], categories: dict[str, list[str]]) -> pd.DataFrame:
    """The columns of `kinds` in their types, and any others, which must be numbers or text."""
    columns: dict[str, Any] = {}
    for name in dict.fromkeys([*kinds, *table.column_names]):
        if name not in table.column_names:
            raise PimvizError(f"it has no column {quote(name)}")
        column, kind = table[name], kinds.get(name)
        if kind == "category" or (kind is None and name in categories):
            columns[name] = _texts(column).cat.set_categories(pa.array(categories[name], pa.string()).to_pylist())
        elif kind is None:
            columns[name] = column.to_pandas() if _is_number(column) else _texts(column)
        else:
            columns[name] = _numbers(column, kind)
    return pd.DataFrame(columns, copy=False)


def _program(header: dict[str, Any], table: pa.Table) -> Program:
    code = np.zeros(len(table), INSTRUCTION)
    for name in INSTRUCTION.names or ():
        code[name] = _numbers(table[name], INSTRUCTION[name])
    ids, ends, groups = zip(*header["cores"], strict=True)
    if not all(type(core) is int for core in ids) or not np.array_equal(ends, np.sort(ends)) or ends[-1] != len(code):
        raise PimvizError("its program's cores do not hold its instructions")
    rows = dict(zip(ids, map(slice, (0, *ends), ends), strict=False))
    lines = _numbers(table["line"], "int32") if "line" in table.column_names else None
    return program_from_cores(
        {core: code[own] for core, own in rows.items()},
        dict(zip(ids, groups, strict=True)),
        lines=None if lines is None else {core: lines[own] for core, own in rows.items()},
        core_count=int(header["core_count"]),
        config=dict(header["config"]),
        assumptions=map(foreign.as_text, header["assumptions"]),
    )
