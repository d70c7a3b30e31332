"""Reading files as people save them, and writing files without losing the old ones."""

from __future__ import annotations

import csv
import gzip
import io
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from pimviz.support.errors import PimvizError, quote

if TYPE_CHECKING:
    import pandas as pd

StrPath = str | os.PathLike[str]

MAX_BYTES = 1 << 30
"""The largest file that is read whole, after decompression."""

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 24
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def open_bytes(path: StrPath) -> Iterator[BinaryIO]:
    """The file's bytes as a stream, through gzip where it is compressed. Failures to read become `PimvizError`."""
    try:
        with Path(path).open("rb") as file:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == _GZIP_MAGIC else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise PimvizError(f"the gzip data is cut off or damaged ({error})", path) from error
    except OSError as error:
        raise PimvizError(f"cannot be read: {(error.strerror or str(error)).lower()}", path) from error


def read_bytes(path: StrPath, limit: int = MAX_BYTES) -> bytes:
    """The whole file, decompressed. An empty file, or one of more than `limit` bytes, is refused."""
    data = io.BytesIO()
    with open_bytes(path) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            data.write(chunk)
            if data.tell() > limit:
                raise PimvizError(f"is larger than the limit of {limit:,} bytes", path)
    if not data.tell():
        raise PimvizError("the file is empty", path)
    return data.getvalue()


def read_text(path: StrPath, limit: int = MAX_BYTES) -> str:
    """The whole file as UTF-8 text, without a byte-order mark, and with every line ending in a line feed."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, limit)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PimvizError("is not UTF-8 text; save it as UTF-8", path, line) from error


def read_json(path: StrPath, limit: int = MAX_BYTES >> 2, objects: Callable[[Any], Any] | None = None) -> Any:
    """The file's JSON value. `objects` makes each object of its list of keys and values."""
    try:
        return json.loads(read_bytes(path, limit), object_pairs_hook=objects)
    except json.JSONDecodeError as error:
        raise PimvizError(f"is not valid JSON: {error.msg}", path, error.lineno, column=error.colno) from error
    except UnicodeDecodeError as error:
        raise PimvizError("is not UTF-8 text; save it as UTF-8", path, offset=error.start) from error
    except (RecursionError, ValueError) as error:
        raise PimvizError("holds JSON that is nested too deeply, or a number that is too long", path) from error


def check_version(kind: str, found: object, known: int, path: StrPath) -> None:
    """Refuse a file that another version of its format was written in."""
    if found not in (known, str(known)):
        cause = f"is a {kind} of version {quote(found)[1:-1]}, but this pimviz reads up to {known}; upgrade pimviz"
        raise PimvizError(cause, path)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` only once the block has succeeded."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield temporary
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise PimvizError(f"cannot be written: {(error.strerror or str(error)).lower()}", path) from error
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text, atomically."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def spreadsheet_text(cell: object) -> object:
    """The cell, with an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def csv_text(frame: pd.DataFrame) -> str:
    """The frame as CSV in which no text is a formula."""
    safe = frame.copy(deep=False)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(spreadsheet_text, na_action="ignore")
    header = [str(spreadsheet_text(name)) for name in safe.columns]
    return safe.to_csv(index=False, header=header, quoting=csv.QUOTE_MINIMAL, lineterminator="\r\n")
