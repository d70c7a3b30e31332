"""Writing the Parquet file, which holds a trace whole.

Its table is the events, so that any tool can read it. The two other long tables, the causal steps and the program's
instructions, are dealt out in order over list columns. All else is JSON in the schema's metadata.
"""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pimviz.core.isa import Program, code_of
from pimviz.core.isa.opcodes import INSTRUCTION
from pimviz.core.trace.formats.summary import VERSION, summary_of
from pimviz.core.trace.run import Run, steps_of

VERSION_KEY = b"pimviz.format_version"
HEADER_KEY = b"pimviz.trace"

_ROW_GROUP = 1 << 19


def write(trace: Run, file: Any) -> None:
    rows = max(len(trace.events), 1)  # With no events, one row of nulls carries the list columns.
    table = _arrow(trace.events)
    table = table if len(trace.events) else table.take(pa.nulls(1, pa.int32()))
    long_tables = {"_steps": _arrow(steps_of(trace))}
    if trace.program is not None:
        fields = {name: code_of(trace.program).records[name] for name in INSTRUCTION.names or ()}
        lines = {} if code_of(trace.program).lines is None else {"line": code_of(trace.program).lines}
        long_tables["_instructions"] = pa.table(fields | lines)
    for name, long_table in long_tables.items():
        offsets = pa.array(np.arange(rows + 1) * len(long_table) // rows, pa.int32())
        records = pa.StructArray.from_arrays([c.combine_chunks() for c in long_table.columns], long_table.column_names)
        table = table.append_column(name, pa.ListArray.from_arrays(offsets, records))
    header = {
        **summary_of(trace, trace.events),
        "categories": {"events": _categories(trace.events), "_steps": _categories(steps_of(trace))},
        "chip": None if trace.chip is None else trace.chip.to_dict(),
        "program": None if trace.program is None else _program_header(trace.program),
    }
    table = table.replace_schema_metadata({VERSION_KEY: str(VERSION), HEADER_KEY: json.dumps(header)})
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


def _categories(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Parquet keeps neither the order of categories nor those that are not used."""
    return {str(name): frame[name].cat.categories.tolist() for name in frame.select_dtypes("category")}


def _program_header(program: Program) -> dict[str, Any]:
    cores = [
        [core, code_of(program).rows(core).stop, program.groups(core).tolist()] for core in program.core_ids.tolist()
    ]
    return {"cores": cores, **{name: getattr(program, name) for name in ("core_count", "config", "assumptions")}}
