"""The public calls, each of which takes a dump, or a network as PIMCOMP-NN compiled it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.execution.data import Array, Inputs, load
from pimviz.core.execution.divergence import Divergence
from pimviz.core.execution.elements import checked_index
from pimviz.core.execution.interpreter import interpret
from pimviz.core.execution.mismatch import ATOL, RTOL, comparison_of
from pimviz.core.execution.network.divergence import LayerDivergence, divergence_in
from pimviz.core.execution.network.verification import Verification, outputs_of
from pimviz.core.execution.outputs import OutputTrace
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.execution.sources import dump_of, network_in, tracer_of, verification_of
from pimviz.core.ir import dump_files
from pimviz.core.isa import Program, file_kind, program_folder
from pimviz.core.isa.detect import files_of_kind, is_file, is_folder
from pimviz.core.lowering import LoweredProgram, lowering_of
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_NO_WEIGHTS = (
    "a program file holds no weights, and does not say where its inputs and outputs lie, so it can be timed but not"
    " executed; execute its dump, the result of lower(dump), or the folder that PIMCOMP-NN wrote it in"
)
_NO_NETWORK = (
    "is not a network compiled by PIMCOMP-NN: a checkout, or its output/ after a run with -s=YES -v=YES."
    " For a dump, use first_divergence"
)


def execute(
    dump_or_program: Any, inputs: Inputs = None, *, seed: int = 0, flat: bool = False, model: StrPath | None = None
) -> list[np.ndarray]:
    """The outputs, for `inputs`: a list of arrays or `.npy` files, or `None` for random ones from `seed`.

    A dump runs as written, or with `flat` as the chip does it: each strided operand is one run from its first element.
    A program must come from `lower`. Bytes that nothing wrote read as NaN, or in an integer as all ones. Constants
    without data get seeded stand-ins, with a `PimvizWarning`. A fault that leaves no values, such as a deadlock or an
    access beyond a buffer, raises `PimvizError` at its line.

    PIMCOMP-NN's folder, or its workspace, runs its real program with the weights of the ONNX file `model`.
    """
    source = dump_or_program
    if (network := network_in(source, model)) is not None:
        _refuse("a dump", flat=flat)
        outputs, said = outputs_of(network, inputs, seed)
        _warn(said)
        return outputs
    with np.errstate(all="ignore"):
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
            script = Script(dump_of(source))
            loaded = load(script.host, inputs, seed)
            outputs = Run(script, loaded, flat).finish()
    loaded.warn()
    counts = {number: int(np.count_nonzero(output != output)) for number, output in enumerate(outputs)}
    advice = "Unwritten bytes read as NaN; check() finds those."
    _warn(f"Output {number} has {plural(count, 'NaN')}. {advice}" for number, count in counts.items() if count)
    return outputs


def verify(
    source: Any, inputs: Inputs = None, seed: int = 0, *, model: StrPath | None = None, skip_dropped: bool = False
) -> pd.DataFrame:
    """Runs a network's real program, and holds each layer against onnxruntime.

    A row for each layer whose values the program shows: `layer, elements, wrong, max_error, cause`. An element is
    wrong if `numpy.isclose(rtol=1e-3, atol=1e-4)` rejects it. `inputs` are as for `execute`, and `model` names the
    ONNX file. With `skip_dropped`, the reference does without the ops that the compiler drops, such as
    BatchNormalization. What no layer shows, such as a program that disagrees with its notes, is a `PimvizWarning`.
    """
    run = verification(source, inputs, seed, model=model, skip_dropped=skip_dropped)
    _warn(run.warnings)
    return run.frame


def verification(
    source: Any, inputs: Inputs = None, seed: int = 0, *, model: StrPath | None = None, skip_dropped: bool = False
) -> Verification:
    """The run behind `verify`. A workspace keeps its last one."""
    if (network := network_in(source, model)) is None:
        path = source if isinstance(source, str | os.PathLike) else getattr(source, "path", None)
        raise PimvizError(_NO_NETWORK if path is None or os.path.lexists(path) else "no such file or folder", path)
    return verification_of(network, inputs, seed, skip_dropped)


def first_divergence(
    dump: Any,
    inputs: Inputs = None,
    *,
    seed: int = 0,
    stand_ins: bool = False,
    model: StrPath | None = None,
    layer: str | None = None,
    index: int | Sequence[int] | None = None,
    skip_dropped: bool = False,
) -> Divergence | LayerDivergence | None:
    """Where values first go wrong, or `None`. `inputs` are as for `execute`.

    A dump runs as written and as the chip does it, which takes each operand as one flat run from its first element.
    The result is the first op at which they part. With `stand_ins`, seeded numbers take the place of all constants.

    For a compiled network it is the first wrong element of the first layer that `verify` finds wrong, with the
    instructions that made it, and `layer` names another layer. For either, `index` names another element.
    """
    if (network := network_in(dump, model)) is not None:
        _refuse("a dump", stand_ins=stand_ins)
        run = verification_of(network, inputs, seed, skip_dropped)
        _warn(run.warnings)
        return divergence_in(run, layer, index)
    _refuse("a compiled network", layer=layer, skip_dropped=skip_dropped)
    tracer = tracer_of(dump, inputs, seed, stand_ins=stand_ins)
    tracer.loaded.warn()
    if (found := tracer.divergence) is None or index is None:
        return found
    return replace(found, index=checked_index(index, comparison_of(found).wrong, found.value))


def trace_output(
    dump: Any,
    reference: Array | Sequence[Array] | None,
    inputs: Inputs = None,
    *,
    output: int | None = None,
    index: int | Sequence[int] | None = None,
    rtol: float = RTOL,
    atol: float = ATOL,
    seed: int = 0,
    flat: bool = True,
    stand_ins: bool = False,
) -> OutputTrace | None:
    """Leads from an element that differs from the `reference` back to the ops that wrote it. `None` if none differs.

    `reference` is an array or a `.npy` file, or a list with one for each output, computed from the same `inputs`. It
    is compared with what the chip gives, or without `flat` with the dump as written. The element is the first that
    `numpy.isclose` rejects, unless `index` names one. With `None` for a reference, the chip must give exactly what
    the dump does as written, and no NaN. `stand_ins` is as for `first_divergence`.
    """
    tracer = tracer_of(dump, inputs, seed, flat, stand_ins)
    tracer.loaded.warn()
    compared = tracer.compare(reference, output, rtol, atol)
    first = next((each for each in compared if each.wrong.any()), compared[0])
    return tracer.trace(first, index) if index is not None or first.wrong.any() else None


def _refuse(kind: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise PimvizError(f"`{name}` is for {kind}")


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, PimvizWarning, stacklevel=3)


def _is_program(path: Path) -> bool:
    if is_folder(path):
        return not dump_files(path) and bool(program_folder(path) or files_of_kind(path, "program"))
    return is_file(path) and file_kind(path) == "program"
