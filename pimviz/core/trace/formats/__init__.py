"""Trace files: Parquet, which holds a trace whole, a CSV table of events, and Chrome trace JSON."""

from __future__ import annotations

import dataclasses
import gzip
from collections.abc import Callable
from pathlib import Path

from pimviz.core.isa import Chip, Program
from pimviz.core.isa.fit import input_files
from pimviz.core.trace.formats import chrome_reading, chrome_writing, parquet_reading, parquet_writing, spreadsheet
from pimviz.core.trace.run import Run, require_events
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath, open_bytes, replacing
from pimviz.support.outputs import check_outputs

_WRITERS = {".parquet": parquet_writing.write, ".csv": spreadsheet.write, ".json": chrome_writing.write}
_HEAD_BYTES = 4096


def check_destination(path: StrPath, program: Program | None, chip: Chip | None) -> None:
    """Refuse a path that names no format, cannot be written, or is that of the run's program or chip."""
    suffix, packed = _suffix(Path(path))
    if suffix not in _WRITERS or (packed and suffix == ".parquet"):
        raise PimvizError("the name of a trace must end in .parquet, .csv, .json, .csv.gz or .json.gz", path)
    check_outputs([path], input_files(program, chip) if program and chip else ())


def save_run(trace: Run, path: StrPath) -> None:
    """Write the trace in the format that the suffix names. A `.csv` or `.json` may have `.gz` after it."""
    check_destination(path, *((trace.program, trace.chip) if trace.path is None else (None, None)))
    suffix, packed = _suffix(Path(path))
    if suffix != ".parquet":
        require_events(trace)
    with replacing(path) as temporary, gzip.open(temporary, "wb", 4) if packed else temporary.open("wb") as file:
        _WRITERS[suffix](trace, file)


def read_run(path: Path) -> Run:
    """The run in a file of any of the formats, which is told by its content."""
    try:
        trace = _reader(path)(path)
    except MemoryError:
        raise PimvizError("takes more memory to read than there is", path) from None
    return dataclasses.replace(trace, name=trace.name or path.name, path=path)


def _reader(path: Path) -> Callable[[Path], Run]:
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if not head:
        raise PimvizError("the file is empty", path)
    if head.startswith(parquet_reading.MAGIC) or _suffix(path)[0] == ".parquet":
        return parquet_reading.read
    if head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"[")) or _suffix(path)[0] == ".json":
        return chrome_reading.read
    return spreadsheet.read


def _suffix(path: Path) -> tuple[str, bool]:
    name = path.name.lower()
    return Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
