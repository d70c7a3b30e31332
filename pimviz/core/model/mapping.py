"""Reading MappingResult.txt: which core holds which array group."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import read_text

MAX_MAPPING_BYTES = 1 << 26

PLACED = np.dtype([(name, "i4") for name in ("core", "node", "part", "band", "group", "width")])
"""A row of the file. `width` is the crossbars across the node's whole matrix.

A matrix that is wider than a core is cut into several *parts*, side by side; a narrower one has a part for each copy.
"""

_NUMBER = r"([0-9]{1,9})"
_CORE = re.compile(rf"core_{_NUMBER}")
_ROW = re.compile(rf"{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}\s*\|\s*{_NUMBER}\s+{_NUMBER}\s+[0-9.e+]+")
_OTHER = re.compile(r"\*+ Mapping Result \*+|node\s+r_index\s+index_r\s*\|\s*AG_index\s+xbar_num\s+input_cycle|")


def read_mapping(path: Path) -> np.ndarray:
    """`PLACED` records, in the file's order: core by core."""
    rows, core = [], None
    for number, line in enumerate(map(str.strip, read_text(path, MAX_MAPPING_BYTES).split("\n")), 1):
        if named := _CORE.fullmatch(line):
            core = int(named[1])
        elif core is not None and (row := _ROW.fullmatch(line)) and int(row[5]):
            rows.append((core, *map(int, row.groups())))
        elif not _OTHER.fullmatch(line) and not (core is None and line.isdecimal()):
            raise PimvizError(
                f"expected `core_N` or the six numbers of an array group, not {quote(line)}", path, number
            )
    placed = np.array(rows, PLACED)
    if not rows or not np.array_equal(np.sort(placed["group"]), np.arange(len(placed))):
        raise PimvizError("does not list each `AG_index` from 0 on once; is it cut off?", path)
    return placed


def crossbars_of(placed: np.ndarray, per_core: int | None) -> np.ndarray:
    """The crossbars of each row's group, if the program was compiled for so many a core."""
    if per_core is None:
        return placed["width"]
    parts = -(-placed["width"] // per_core)
    return np.minimum(per_core, placed["width"] - placed["part"] % parts * per_core)
