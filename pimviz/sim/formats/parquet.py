"""The Parquet file, which holds a trace whole.

Its table is the events, so that any tool can read it. The two other long tables, the causal steps and the program's
instructions, are dealt out in order over list columns. All else is JSON in the schema's metadata.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pimviz.errors import PimvizError, quote
from pimviz.isa import Chip, Program
from pimviz.isa.opcodes import INSTRUCTION, MAX_CORES
from pimviz.sim.formats import foreign
from pimviz.sim.trace import (
    CORE_COLUMNS,
    ENERGY_COLUMNS,
    EVENT_COLUMNS,
    NONE,
    STEP_COLUMNS,
    STUCK_COLUMNS,
    Trace,
    empty_frame,
)

MAGIC = b"PAR1"
VERSION = 1
MAX_DECODED_BYTES = 1 << 32
"""The most that a file's columns may take up once they are decoded."""

_VERSION_KEY = b"pimviz.format_version"
_HEADER_KEY = b"pimviz.trace"
_TOTALS = ("latency_ns", "energy_pj", "power_mw", "outputs", "length_ns")
_SHORT_TABLES = {"cores": CORE_COLUMNS, "stuck": STUCK_COLUMNS, "_energy": ENERGY_COLUMNS}
_MODES = ("latency", "throughput", "unknown")
_VALUE_BYTES = {"DOUBLE": 8, "INT64": 8, "INT96": 12}
_ROW_GROUP = 1 << 19


def write(trace: Trace, file: Any) -> None:
    rows = max(len(trace.events), 1)  # With no events, one row of nulls carries the list columns.
    table = _arrow(trace.events)
    table = table if len(trace.events) else table.take(pa.nulls(1, pa.int32()))
    long_tables = {"_steps": _arrow(trace._steps)}
    if trace.program is not None:
        fields = {name: trace.program.code[name] for name in INSTRUCTION.names or ()}
        lines = {} if trace.program.lines is None else {"line": trace.program.lines}
        long_tables["_instructions"] = pa.table(fields | lines)
    for name, long_table in long_tables.items():
        offsets = pa.array(np.arange(rows + 1) * len(long_table) // rows, pa.int32())
        records = pa.StructArray.from_arrays([c.combine_chunks() for c in long_table.columns], long_table.column_names)
        table = table.append_column(name, pa.ListArray.from_arrays(offsets, records))
    header = {
        **{name: getattr(trace, name) for name in (*_TOTALS, "mode", "name")},
        **{name: _plain(getattr(trace, name)) for name in _SHORT_TABLES},
        "event_count": len(trace.events),
        "categories": {name: _categories(getattr(trace, name)) for name in ("events", "_steps")},
        "chip": None if trace.chip is None else trace.chip.to_dict(),
        "program": None if trace.program is None else _program_header(trace.program),
    }
    table = table.replace_schema_metadata({_VERSION_KEY: str(VERSION), _HEADER_KEY: json.dumps(header)})
    # Times and links rise steadily, so each of their bytes compresses best among its own kind.
    leaves = {field.name: field.type for field in table.schema} | {
        f"_steps.list.element.{field.name}": field.type for field in long_tables["_steps"].schema
    }
    split = [name for name, kind in leaves.items() if pa.types.is_floating(kind)]
    rising = [name for name, kind in leaves.items() if pa.types.is_int32(kind)]
    pq.write_table(
        table,
        file,
        row_group_size=_ROW_GROUP,
        compression="zstd",
        write_page_checksum=True,
        use_dictionary=[name for name, kind in leaves.items() if pa.types.is_dictionary(kind)],
        column_encoding=dict.fromkeys(split, "BYTE_STREAM_SPLIT") | dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
    )


def _arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(frame[name]) for name in frame})


def _plain(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return _arrow(frame).to_pydict()


def _categories(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Parquet keeps neither the order of categories nor those that are not used."""
    return {str(name): frame[name].cat.categories.tolist() for name in frame.select_dtypes("category")}


def _program_header(program: Program) -> dict[str, Any]:
    cores = [[core, program.rows(core).stop, program.groups(core).tolist()] for core in program.core_ids.tolist()]
    return {"cores": cores, **{name: getattr(program, name) for name in ("core_count", "config", "assumptions")}}


def read(path: Path) -> Trace:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            metadata = file.schema_arrow.metadata or {}
            _check_version(metadata.get(_VERSION_KEY), path)
            _check_size(file.metadata, path)
            table = file.read(use_threads=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise PimvizError(f"is cut off, damaged or not Parquet ({str(error).splitlines()[0][:200]})", path) from error
    try:
        if _VERSION_KEY not in metadata:
            return _foreign(table, path)
        trace = _trace(table, json.loads(metadata[_HEADER_KEY]))
        _check_trace(trace)
    except PimvizError as error:
        raise error if error.file else PimvizError(f"is damaged: {error}", path) from None
    except (
        pa.ArrowException,
        AttributeError,
        LookupError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise PimvizError(f"is damaged: it does not hold what a trace holds ({quote(error)})", path) from error
    return trace


def _check_version(version: bytes | None, path: Path) -> None:
    if version is not None and version != str(VERSION).encode():
        named = version.decode(errors="replace")[:20]
        raise PimvizError(f"is a trace of version {named}, but this pimviz reads up to {VERSION}; upgrade pimviz", path)


def _check_size(metadata: Any, path: Path) -> None:
    if metadata.num_rows > foreign.MAX_EVENTS:
        raise foreign.too_many_events(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(column) for group in groups for column in range(group.num_columns)]
    sizes = (max(c.num_values * _VALUE_BYTES.get(c.physical_type, 4), c.total_uncompressed_size) for c in chunks)
    if sum(sizes) > MAX_DECODED_BYTES:
        raise PimvizError(f"is larger than the limit of {MAX_DECODED_BYTES:,} bytes when decoded", path)


def _foreign(table: pa.Table, path: Path) -> Trace:
    """A table of events that another program wrote."""
    meanings = foreign.column_meanings(table.column_names)
    foreign.check_columns([name for name, _ in meanings], path)
    columns = {}
    for (name, factor), column in zip(meanings, table.columns, strict=True):
        if name in foreign.NUMBER_COLUMNS:
            columns[name] = column.cast(pa.float64(), safe=False).to_pandas() * factor
        elif not pa.types.is_nested(column.type):
            is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            plain = is_number and name not in EVENT_COLUMNS
            columns[name] = (column if plain else column.cast(pa.string()).dictionary_encode()).to_pandas()
    return foreign.foreign_trace(
        pd.DataFrame(columns), path, lambda position, cause: PimvizError(cause, path, place=f"row {position}")
    )


def _trace(table: pa.Table, header: dict[str, Any]) -> Trace:
    def long_table(name: str) -> pa.Table:
        return pa.Table.from_struct_array(pc.list_flatten(table[name]))

    def frame(source: pa.Table, name: str, kinds: dict[str, str]) -> pd.DataFrame:
        columns = {column: source[column].to_pandas() for column in source.column_names}
        for column, categories in header["categories"][name].items():
            columns[column] = columns[column].astype("category").cat.set_categories(categories)
        columns |= {column: columns[column].astype(kind) for column, kind in kinds.items() if kind != "category"}
        return pd.DataFrame(columns, copy=False)

    if max(header["event_count"], 1) != len(table):
        raise PimvizError(f"it has {len(table):,} of its {header['event_count']:,} events")
    events = table.drop_columns([name for name in ("_steps", "_instructions") if name in table.column_names])
    totals = {name: None if header[name] is None else float(header[name]) for name in _TOTALS}
    fields: dict[str, Any] = {
        **totals,
        "outputs": None if header["outputs"] is None else int(header["outputs"]),
        "mode": str(header["mode"]),
        "name": str(header["name"]),
        "events": frame(events.slice(0, header["event_count"]), "events", EVENT_COLUMNS),
        "_steps": frame(long_table("_steps"), "_steps", STEP_COLUMNS),
        **{name: _short_table(header[name], kinds) for name, kinds in _SHORT_TABLES.items()},
        "chip": None if header["chip"] is None else _chip(header["chip"]),
        "program": None if header["program"] is None else _program(header["program"], long_table("_instructions")),
    }
    return Trace(**fields)


def _short_table(columns: dict[str, list[Any]], kinds: dict[str, str]) -> pd.DataFrame:
    frame = pd.DataFrame({name: columns[name] for name in kinds})
    return frame.astype(kinds) if len(frame) else empty_frame(kinds)


def _chip(data: dict[str, Any]) -> Chip:
    if "network" not in data:  # `from_dict` would go looking for the file that the chip names.
        raise PimvizError("its chip has no network")
    return Chip.from_dict(data)


def _program(header: dict[str, Any], table: pa.Table) -> Program:
    code = np.zeros(len(table), INSTRUCTION)
    for name in INSTRUCTION.names or ():
        code[name] = table[name].to_numpy()
    ids, ends, groups = zip(*header["cores"], strict=True)
    rows = dict(zip(ids, map(slice, (0, *ends), ends), strict=False))
    lines = table["line"].to_numpy() if "line" in table.column_names else None
    return Program.from_cores(
        {core: code[own] for core, own in rows.items()},
        dict(zip(ids, groups, strict=True)),
        lines=None if lines is None else {core: lines[own] for core, own in rows.items()},
        core_count=int(header["core_count"]),
        config=dict(header["config"]),
        assumptions=map(str, header["assumptions"]),
    )


def _check_trace(trace: Trace) -> None:
    """The analyses index by these links without looking, so each must lead somewhere."""
    events, steps, cores = trace.events, trace._steps, trace.cores["core"]
    program = trace.program
    facts = {
        "its length is no time": 0 <= trace.length_ns <= foreign.MAX_TIME_NS,
        "its mode is not known": trace.mode in _MODES,
        "its cores are not in order": len(cores) <= MAX_CORES and cores.is_monotonic_increasing and cores.is_unique,
        "its events are not in order of core": events["core"].is_monotonic_increasing,
        "an event is on no core": events["core"].drop_duplicates().isin(cores).all(),
        "a stuck core is no core": trace.stuck["core"].isin(cores).all(),
        "an event has no op or unit": (events["op"].cat.codes >= 0).all() and (events["unit"].cat.codes >= 0).all(),
        "an event's partner is no event": events["partner"].between(NONE, len(events) - 1).all(),
        "an event's cause is no event": events["cause_event"].between(NONE, len(events) - 1).all(),
        "an event's step is no step": events["step"].between(NONE, len(steps) - 1).all(),
        "a step is of no event": steps["event"].between(0, len(events) - 1).all()
        and (steps["cause"].cat.codes >= 0).all(),
        "a step follows no earlier one": steps["previous"].between(NONE, np.arange(len(steps)) - 1).all(),
        "its program has other cores": program is None or np.array_equal(program.core_ids, cores),
        "its program has other instructions": program is None
        or trace.mode != "latency"
        or len(events) in (0, len(program)),
    }
    for fault, holds in facts.items():
        if not holds:
            raise PimvizError(fault)
