"""`trace_output`: from an output that differs from a reference, back to the ops that wrote it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.execution.data import Array, Inputs, Loaded, as_array, fits, load, shaped
from pimviz.core.execution.elements import codec, differ, index_of, number_text
from pimviz.core.execution.mismatch import Mismatch
from pimviz.core.execution.origins import Link, Origins
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.ir import Dump
from pimviz.core.memory import NONE
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.support.units import plural

RTOL, ATOL = 1e-3, 1e-4

NEVER_WRITTEN = "never written"
_ORIGINS = {"argument": "input", "global": "constant"}
_OP_COLUMNS = [
    *("core", "step", "line", "op", "iteration", "buffer", "index", "elements"),
    *("as_written", "on_chip", "fault", "operand"),
]
_SOURCE_COLUMNS = ["origin", "buffer", "line", "index", "elements"]
_SHOWN_OPS = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OutputTrace(Mismatch):
    """Element `index` of output number `output` is `actual`, where the reference has `expected`.

    `ops` has a row for each step that the element comes from, the latest first, and `sources` one for each input,
    constant, weight and unwritten buffer that they start from. `line` is the op to blame, if one can be told, and
    `verdict` says why. `expected_values` and `actual_values` are the whole output, of which `wrong` elements differ.
    """

    output: int
    line: int | None
    verdict: str
    ops: pd.DataFrame
    sources: pd.DataFrame

    @property
    def headline(self) -> str:
        return f"Output {self.output} differs from the reference in {self._share_text()}"

    def __repr__(self) -> str:
        shown = self.ops[["core", "line", "op", "buffer", "index", "as_written", "on_chip", "fault"]]
        table = shown.to_string(index=False, max_rows=_SHOWN_OPS).splitlines() if len(shown) else []
        element = f"{list(self.index)}: {self._values_text()}"
        return "\n  ".join([f"<OutputTrace: {self.headline}>", element, self.verdict, *table, *self.assumptions])


class Compared(NamedTuple):
    """One output beside what it should be."""

    output: int
    expected: np.ndarray
    actual: np.ndarray
    wrong: np.ndarray


@np.errstate(all="ignore")
def trace_output(
    dump: Dump | StrPath,
    reference: Array | Sequence[Array],
    inputs: Inputs = None,
    *,
    output: int | None = None,
    index: int | Sequence[int] | None = None,
    rtol: float = RTOL,
    atol: float = ATOL,
    seed: int = 0,
    flat: bool = True,
) -> OutputTrace | None:
    """Leads from an element that differs from the `reference` back to the ops that wrote it. `None` if none differs.

    `reference` is an array or a `.npy` file, or a list with one for each output, computed from the same `inputs`. It
    is compared with what the chip gives, or without `flat` with the dump as written. The element is the first that
    `numpy.isclose` rejects, unless `index` names one.
    """
    script = Script(dump)
    loaded = load(script.host, inputs, seed)
    loaded.warn()
    tracer = Tracer(script, loaded, flat, inputs)
    compared = tracer.compare(reference, output, rtol, atol)
    first = next((each for each in compared if each.wrong.any()), compared[0])
    return tracer.trace(first, index) if index is not None or first.wrong.any() else None


@dataclass
class Tracer:
    script: Script
    loaded: Loaded
    flat: bool = True
    inputs: Inputs = None

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        return Run(self.script, self.loaded, self.flat).finish()

    def compare(
        self, reference: Any, output: int | None = None, rtol: float = RTOL, atol: float = ATOL
    ) -> list[Compared]:
        """Each output that has a reference, or else only `output`."""
        compared = []
        for number, expected in self._references(reference, output).items():
            actual = self.outputs[number]
            wrong = ~np.isclose(actual, expected, rtol, atol, equal_nan=True)
            compared.append(Compared(number, expected, actual, np.asarray(wrong)))
        return compared

    def _references(self, reference: Any, output: int | None) -> dict[int, np.ndarray]:
        views, path = self.script.host.outputs, self.script.host.path
        if not views or (output is not None and output not in range(len(views))):
            raise PimvizError(f"has {plural(len(views), 'output')}, so there is no output {output or 0}", path)
        listed = isinstance(reference, list | tuple) and all(
            isinstance(e, np.ndarray | str | os.PathLike) for e in reference
        )
        if listed and len(reference) != len(views):
            raise PimvizError(f"has {plural(len(views), 'output')}, but there are {len(reference)} references", path)
        if listed:
            numbers = range(len(views)) if output is None else [output]
            arrays = {number: as_array(reference[number], f"reference {number}") for number in numbers}
        else:
            array = as_array(reference, "the reference")
            fitting = [number for number, view in enumerate(views) if fits(array, view)] or [0]
            if output is None and len(fitting) > 1:
                raise PimvizError(f"the reference has the shape of outputs {fitting}; say which, with output=", path)
            arrays = {fitting[0] if output is None else output: array}
        return {number: shaped(array, views[number], "the reference") for number, array in arrays.items()}

    def trace(self, compared: Compared, index: int | Sequence[int] | None = None) -> OutputTrace:
        """The way back from an element, which by default is the first wrong one."""
        script, at = self.script, _checked(index, compared)
        origins = Origins(script, self.flat, script.unrolled.outputs[compared.output], at)
        written, outputs = self._values(origins.links, False)
        on_chip = self._values(origins.links, True)[0] if script.strided.any() else written
        ops = pd.DataFrame(list(map(self._row, origins.links, written, on_chip)), columns=_OP_COLUMNS)
        sources = pd.DataFrame(self._sources(origins), columns=_SOURCE_COLUMNS)
        line, verdict = _verdict(ops, sources, compared, at, outputs[compared.output][at])
        for frame, repeated in ((ops, ["op", "buffer", "fault", "operand"]), (sources, ["origin"])):
            frame[repeated] = frame[repeated].astype("category")
            frame.attrs["source"] = script.host.path and str(script.host.path)
        return OutputTrace(
            output=compared.output,
            index=at,
            line=line,
            verdict=verdict,
            ops=ops,
            sources=sources,
            expected_values=compared.expected,
            actual_values=compared.actual,
            assumptions=self.loaded.assumptions,
            dump=script.dump,
            _wrong=compared.wrong,
            _inputs=self.inputs,
            _seed=self.loaded.seed,
        )

    def _values(self, links: list[Link], flat: bool) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The elements of each link straight after its step, and the outputs."""
        run, values = Run(self.script, self.loaded, flat), [np.empty(0)] * len(links)
        watched, links_of = np.zeros(len(self.script.strided), bool), dict[int, list[int]]()
        for number, link in enumerate(links):
            watched[link.step] = True
            links_of.setdefault(link.step, []).append(number)
        for step in run.steps(watched):
            run.do(step, flat)
            for number in links_of[step]:
                link, sent = links[number], not self.script.unrolled.accesses.writes[links[number].access]
                data = run.message if sent else run.storage[run.storage.buffer[link.access]]
                coder = codec(run.storage.layouts[run.storage.layout[link.access]].element)
                width = coder.stored.itemsize
                starts = np.unique((link.positions if sent else link.offsets) // width) * width
                values[number] = coder.decode(data.take((starts[:, None] + np.arange(width)).ravel(), mode="clip"))
        return values, run.outputs()

    def _row(self, link: Link, written: np.ndarray, on_chip: np.ndarray) -> tuple[Any, ...]:
        """The element that it shows is the first on which the two ways differ, or else the first."""
        unrolled, accesses, op = self.script.unrolled, self.script.unrolled.accesses, self.script.site(link.step).op
        width, shown = (
            unrolled.layouts[accesses.layout[link.access]].element.bytes or 1,
            differ(written, on_chip).argmax(),
        )
        starts = np.unique(link.offsets // width) * width
        name, _, index = self._element(accesses.buffer[link.access], starts[min(shown, len(starts) - 1)])
        fault = operand = ""
        if link.astray != NONE:
            writes = accesses.writes[link.astray]
            fault = "does not write it" if link.missed else f"{'writes' if writes else 'reads'} the wrong address"
            operand = unrolled.operands[accesses.operand[link.astray]].value.name
        where = int(unrolled.steps.core[link.step]), int(unrolled.steps.step[link.step]), op.line, op.name
        values = float(written[shown]), float(on_chip[shown])
        return *where, self.script.iteration(link.step), name, index, len(written), *values, fault, operand

    def _element(self, buffer: int, offset: int) -> tuple[str, int, str]:
        """A buffer's name and line, and the index in it of a byte."""
        declared = self.script.unrolled.declarations[self.script.unrolled.buffers.declaration[buffer]]
        position = int(offset) // (declared.type.element.bytes or 1)
        index = index_of(position, declared.type.shape) if position < (declared.type.size or 0) else (position,)
        return f"@{declared.symbol}" if declared.symbol else declared.value.name, declared.line, str(list(index))

    def _sources(self, origins: Origins) -> list[tuple[Any, ...]]:
        unrolled, rows = self.script.unrolled, []
        for buffer, mask in origins.wanted.items():
            if count := int(np.count_nonzero(mask)):
                declared = unrolled.declarations[unrolled.buffers.declaration[buffer]]
                elements = -(-count // (declared.type.element.bytes or 1))
                rows.append(
                    (_ORIGINS.get(declared.origin, NEVER_WRITTEN), *self._element(buffer, int(mask.argmax())), elements)
                )
        for weight in sorted({int(unrolled.step_weight[link.step]) for link in origins.links} - {NONE}):
            place = unrolled.weights[weight]
            rows.append(("weight", *self._element(place.buffer, place.byte_offset), place.layout.size or 0))
        return list(dict.fromkeys(rows))


def _checked(index: Any, compared: Compared) -> tuple[int, ...]:
    """An index, from a whole one or from a position in row-major order."""
    shape = compared.actual.shape
    try:
        if index is None or np.ndim(index) == 0:
            return index_of(int(compared.wrong.argmax()) if index is None else index, shape)
        return index_of(int(np.ravel_multi_index(tuple(index), shape)), shape)
    except (ValueError, TypeError) as error:
        raise PimvizError(f"output {compared.output} has the shape {shape}, and so no element {index}") from error


def _verdict(
    ops: pd.DataFrame, sources: pd.DataFrame, compared: Compared, at: tuple[int, ...], as_written: Any
) -> tuple[int | None, str]:
    if not compared.wrong[at]:
        return None, f"This element is as expected. It comes from {plural(len(ops), 'op')}."
    faults, unwritten = ops[ops["fault"] != ""], sources[sources["origin"] == NEVER_WRITTEN]
    if len(faults) and differ(np.asarray(as_written), compared.actual[at]):
        first = faults.iloc[-1]
        meant = f"As written, the dump gives {number_text(as_written)}."
        cause = f"{first['operand']} is strided, and the chip takes it as one flat run"
        return int(first["line"]), f"{first['op']} at line {first['line']} {first['fault']}: {cause}. {meant}"
    if len(unwritten):
        first = unwritten.iloc[0]
        name = f"{first['buffer']}{first['index']} (line {first['line']})"
        return int(first["line"]), f"It comes from {name}, which nothing has written by then."
    return None, (
        f"The dump as written gives this value too, so the fault is in what its {plural(len(ops), 'op')} were told to"
        " compute, or in their inputs and constants."
    )
