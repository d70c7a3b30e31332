"""The ways in: a file, a string, a workspace, or one type or attribute."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pimviz.core.ir.collector import without_collection
from pimviz.core.ir.dump import Dump, all_values
from pimviz.core.ir.folders import dump_files, tree_files
from pimviz.core.ir.limits import DamageError, LimitError
from pimviz.core.ir.literals import Literals
from pimviz.core.ir.memo import Memo
from pimviz.core.ir.sections import read_sections
from pimviz.core.ir.source import Source
from pimviz.core.ir.statements import PROGRESS_ROWS
from pimviz.core.ir.tokens import tokenize, tree
from pimviz.core.ir.types import MemRefType, Type
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.files import StrPath
from pimviz.support.progress import progress

_BUFFERIZED = "pim1_buff"
_shared_memo: ContextVar[Memo | None] = ContextVar("shared memo", default=None)


@contextmanager
def reading_alike() -> Iterator[None]:
    """Within the block, what one dump spells is not parsed again for the next. For dumps that are to be compared."""
    token = _shared_memo.set(_shared_memo.get() or Memo(Literals(Source([], None))))
    try:
        with without_collection():
            yield
    finally:
        _shared_memo.reset(token)


def _parse(source: Source) -> Dump:
    lines = len(source.lines)
    watched: Any = progress("Reading IR", lines, " lines") if lines > PROGRESS_ROWS else nullcontext(lambda done: None)
    with without_collection(), watched as report:
        sections, skipped, problems = read_sections(source, _shared_memo.get() or Memo(Literals(source)), report)
    if sections:
        return Dump(source, sections, skipped, problems)
    if skipped:
        shown = quote(source.shown(skipped[0]).strip())
        raise PimvizError(f"is not MLIR text: it holds no op, and has {shown}", source.path, skipped[0])
    empty = not any(line.strip() for line in source.lines)
    raise PimvizError("the file is empty" if empty else "holds no op", source.path)


def read_ir(path: StrPath) -> Dump:
    """Read a file of MLIR text, plain or gzip: one dump, or a log of passes. A workspace gives its bufferized dump,
    and the folder of `--mlir-print-ir-tree-dir` gives a log.

    Ops of any dialect are kept, in generic or custom syntax. Damage costs the op that it is in, and is listed in the
    dump's `problems`. Raises `PimvizError` for a file that is missing, empty, cut off, not MLIR, or past a limit.
    """
    expect(path, str | os.PathLike, "the path of a dump", "path")
    try:
        return _bufferized(Path(path)) if os.path.isdir(path) else _parse(Source.read(path))  # noqa: PTH112
    except MemoryError:
        pass  # Leaving the handler frees what was read.
    raise PimvizError("is too large for the memory that is free", path)


def parse_ir(text: str, path: StrPath | None = None) -> Dump:
    """As `read_ir`, from a string. `path` is only for messages."""
    return _parse(Source([io.StringIO(text.removeprefix("\ufeff"), newline=None).read()], Path(path) if path else None))


def _bufferized(folder: Path) -> Dump:
    """The dump of that name, or else the one with the largest share of memrefs among its values."""
    paths = dump_files(folder)
    if not paths:
        raise PimvizError("the folder holds no dump: there is no .mlir file in it, or in its dialects folder", folder)

    if paths[0].is_dir():
        return _parse(Source.read(paths[0], tree_files(paths[0])))

    def share(dump: Dump) -> float:
        values = all_values(dump)
        return sum(isinstance(value.type, MemRefType) for value in values) / max(1, len(values))

    named = [path for path in paths if path.name.partition(".")[0] == _BUFFERIZED]
    return max(map(read_ir, named[:1] or paths[::-1]), key=share) if len(paths) > 1 else read_ir(paths[0])


def as_dump(source: Dump | StrPath) -> Dump:
    """The dump itself, or the one that is read from a file or a workspace."""
    expect(source, Dump | str | os.PathLike, "a dump or the path of one", "path" if hasattr(source, "dumps") else "")
    return source if isinstance(source, Dump) else read_ir(source)


def _fragment(text: str, read: Callable[[Literals, Sequence[Any]], Any]) -> Any:
    source = Source([text], None)
    try:
        return read(Literals(source), tree([token for line in source.lines for token in tokenize(line)]))
    except (DamageError, LimitError, RecursionError) as error:
        raise PimvizError(f"{quote(text)} is not understood: {error}") from None


def parse_type(text: str) -> Type:
    """The type that the text spells, such as `memref<4x8xf32, strided<[16, 1]>>`."""
    return _fragment(text, Literals.type)


def parse_attribute(text: str) -> Any:
    """The attribute that the text spells, such as `3 : i32`."""
    return _fragment(text, Literals.attribute)
