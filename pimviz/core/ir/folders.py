"""The dumps that a folder holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from pimviz.core.ir.limits import MAX_DEPTH
from pimviz.support.files import StrPath

_COUNTERS = re.compile(r"(?:\d{1,9}_)+")
_OP_FOLDER = re.compile(r"[a-z]\w*_\w+_.+")
"""An op's name with `_` for its dot, and its symbol: `func_func_main`."""


def counters(path: Path) -> tuple[int, ...]:
    """The numbers that a file's name begins with: (1, 0) for `1_0_cse.mlir`. They rise in the order of the passes."""
    found = _COUNTERS.match(path.name)
    return tuple(map(int, found[0].split("_")[:-1])) if found else ()


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        path for pattern in ("*.mlir", "*.mlir.gz") for path in folder.glob(f"[!.]{pattern}") if path.is_file()
    )


def _files_below(folder: Path, depth: int = 1) -> Iterator[Path]:
    for inner in sorted(folder.glob("*/")) if depth < MAX_DEPTH else ():
        if _OP_FOLDER.fullmatch(inner.name) and not inner.is_symlink():
            yield from _files_in(inner)
            yield from _files_below(inner, depth + 1)


def tree_files(folder: Path) -> list[Path]:
    """The files that `--mlir-print-ir-tree-dir` wrote, in the order of the passes. Any other folder has none."""
    own = _files_in(folder)
    below = list(filter(counters, _files_below(folder))) if all(map(counters, own)) else []
    return sorted(own + below, key=counters) if below else []


def dump_files(folder: StrPath) -> list[Path]:
    """The dumps of a workspace, or of its `dialects` folder, by name. A tree of passes is one dump, a log."""
    inner = Path(folder) / "dialects"
    where = inner if inner.is_dir() else Path(folder)
    return [where] if tree_files(where) else _files_in(where)
