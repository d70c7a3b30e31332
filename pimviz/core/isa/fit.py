"""Whether a program fits a chip, and whether that chip's crossbars are those that it was compiled for."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

from pimviz.core.isa.chip import Chip, network_file
from pimviz.core.isa.chip_keys import checked
from pimviz.core.isa.detect import MAPPING_NAMES, NOTES_NAMES, is_file
from pimviz.core.isa.program import Program, code_of
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.units import plural

MATRIX = "core_config.matrix_config."
COMPILED_KEYS = ("xbar_size", "xbar_array_count", "cell_precision")
"""The keys of a chip that decide how a compiler cuts up the weights."""


def compiled_for(program: Program) -> dict[str, Any]:
    """What the program's `config` says of the crossbars. pimsim-nn ignores these keys, so a bad one is no error."""
    values = {}
    for key in COMPILED_KEYS:
        try:
            values[key] = checked(MATRIX + key, program.config.get(key))
        except ValueError:
            continue
    return values


def crossbar_mismatch(program: Program, chip: Chip) -> str | None:
    """The warning for a chip with other crossbars than the program was compiled for, or `None`."""

    def shown(value: Any) -> str:
        return " × ".join(map(str, value)) if isinstance(value, tuple) else str(value)

    meant = {} if chip.assumed else compiled_for(program)
    differing = [
        f"`{key}` {shown(value)}, not {shown(chip[MATRIX + key])}"
        for key, value in meant.items()
        if value != chip[MATRIX + key]
    ]
    if not differing:
        return None
    said = f"The program was compiled for other crossbars than this chip's ({'; '.join(differing)})"
    return f"{said}, so a result on this chip means nothing without a recompile."


def input_files(program: Program, chip: Chip) -> list[Path]:
    """The files that they were read from, and those in which PIMCOMP-NN describes the program."""
    named = [path for path in (program.path, chip.path, network_file(chip)) if path is not None]
    if program.path is not None:
        named += filter(is_file, (program.path.parent / name for name in NOTES_NAMES + MAPPING_NAMES))
    parts = ("config.json", "core_*", "pim/config.json", "pim/core_*")
    return [*named, *(file for folder in named if folder.is_dir() for part in parts for file in folder.glob(part))]


def check_fit(chip: Chip, program: Program) -> None:
    """Raise a `PimvizError` if the program needs more cores or crossbars than the chip has; warn if they differ."""
    name = "the chip" if chip.path is None else f"the chip in {chip.path}"
    if program.core_count > chip["core_cnt"]:
        cause = f"needs {plural(program.core_count, 'core')}, but {name} has a `core_cnt` of {chip['core_cnt']}"
        raise PimvizError(cause, program.path)
    most = chip["core_config.matrix_config.xbar_array_count"]
    for core, crossbars in code_of(program).crossbars().items():
        if crossbars > most:
            cause = f"its groups need {plural(crossbars, 'crossbar')}, but {name} has an `xbar_array_count` of {most}"
            raise PimvizError(cause, program.path, place=f"core {core}")
    if said := crossbar_mismatch(program, chip):
        warnings.warn(said, PimvizWarning, stacklevel=3)
