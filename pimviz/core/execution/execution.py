"""`execute`: the outputs of a dump or of a lowered program."""

from __future__ import annotations

import os
import warnings
from pathlib import Path

import numpy as np

from pimviz.core.execution.data import Inputs, load
from pimviz.core.execution.interpreter import interpret
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.ir import Dump, dump_files
from pimviz.core.isa import Program, file_kind, program_folder
from pimviz.core.isa.detect import files_of_kind, is_file, is_folder
from pimviz.core.lowering import LoweredProgram, lowering_of
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_NO_WEIGHTS = (
    "a program file holds no weights, and does not say where its inputs and outputs lie, so it can be timed but not"
    " executed; execute its dump, or the result of lower(dump)"
)


@np.errstate(all="ignore")
def execute(
    dump_or_program: Dump | Program | StrPath, inputs: Inputs = None, *, seed: int = 0, flat: bool = False
) -> list[np.ndarray]:
    """The outputs, for `inputs`: a list of arrays or `.npy` files, or `None` for random ones from `seed`.

    A dump runs as written, or with `flat` as the chip does it: each strided operand is one run from its first element.
    A program must come from `lower`. Bytes that nothing wrote read as NaN, or in an integer as all ones. Constants
    without data get seeded stand-ins, with a `PimvizWarning`. A fault that leaves no values, such as a deadlock or an
    access beyond a buffer, raises `PimvizError` at its line.
    """
    source = dump_or_program
    if isinstance(source, LoweredProgram):
        if flat:
            raise PimvizError("`flat` is for a dump; for a program, use lower(dump, flat=True)")
        loaded = load(lowering_of(source).host, inputs, seed)
        outputs = interpret(source, loaded)
    elif isinstance(source, Program):
        raise PimvizError(_NO_WEIGHTS, source.path)
    elif isinstance(source, str | os.PathLike) and _is_program(Path(source)):
        raise PimvizError(_NO_WEIGHTS, source)
    else:
        script = Script(source)
        loaded = load(script.host, inputs, seed)
        outputs = Run(script, loaded, flat).finish()
    loaded.warn()
    for number, output in enumerate(outputs):
        if count := int(np.count_nonzero(output != output)):
            said = f"Output {number} has {plural(count, 'NaN')}. Unwritten bytes read as NaN; check() finds those."
            warnings.warn(said, PimvizWarning, stacklevel=3)
    return outputs


def _is_program(path: Path) -> bool:
    if is_folder(path):
        return not dump_files(path) and bool(program_folder(path) or files_of_kind(path, "program"))
    return is_file(path) and file_kind(path) == "program"
