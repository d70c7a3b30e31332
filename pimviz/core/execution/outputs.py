"""From an output that differs from a reference, back to the ops that wrote it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.execution.data import Inputs, Loaded, as_array, fits, shaped
from pimviz.core.execution.divergence import Divergence, find_divergence
from pimviz.core.execution.elements import checked_index, codec, differ, index_of, number_text
from pimviz.core.execution.mismatch import ATOL, RTOL, Comparison, Mismatch, values_text
from pimviz.core.execution.origins import Link, Origins
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.ir import Dump
from pimviz.core.memory import NONE
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

REFERENCE, AS_WRITTEN, EITHER_WAY = "reference", "as written", "as written and on the chip"
_AS_SAID = "The chip computes what the dump says"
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
    dump: Dump
    _follow: Callable[[], WayBack]

    @cached_property
    def _way_back(self) -> WayBack:
        return self._follow()  # On first use, since it runs the dump again.

    @property
    def ops(self) -> pd.DataFrame:
        return self._way_back.ops

    @property
    def sources(self) -> pd.DataFrame:
        return self._way_back.sources

    @property
    def line(self) -> int | None:
        return self._way_back.line

    @property
    def verdict(self) -> str:
        return self._way_back.verdict

    @property
    def headline(self) -> str:
        name, share, against = f"output {self.output}", self._share_text(), self._comparison.sides[0]
        if against == REFERENCE:
            differs = f"Output {self.output} differs from the reference in {share}"
            return differs if self.wrong else f"Every element of {name} matches the reference"
        if against == AS_WRITTEN:
            return (
                f"The chip gets {share} of {name} wrong"
                if self.wrong
                else f"The chip gets every element of {name} right"
            )
        return f"Output {self.output} is NaN in {share}" if self.wrong else _AS_SAID

    def __repr__(self) -> str:
        shown = self.ops[["core", "line", "op", "buffer", "index", "as_written", "on_chip", "fault"]]
        table = shown.to_string(index=False, max_rows=_SHOWN_OPS).splitlines() if len(shown) else []
        element = f"{list(self.index)}: {values_text(self)}"
        return "\n  ".join([f"<OutputTrace: {self.headline}>", element, self.verdict, *table, *self.assumptions])


class Compared(NamedTuple):
    """One output beside what it should be."""

    output: int
    expected: np.ndarray
    actual: np.ndarray
    wrong: np.ndarray
    sides: tuple[str, str]


class WayBack(NamedTuple):
    ops: pd.DataFrame
    sources: pd.DataFrame
    line: int | None
    verdict: str


@dataclass
class Tracer:
    """The runs of one dump on one set of inputs, each made when it is first needed."""

    script: Script
    loaded: Loaded
    flat: bool = True
    inputs: Inputs = None

    @cached_property
    def outputs(self) -> list[np.ndarray]:
        with np.errstate(all="ignore"):
            return Run(self.script, self.loaded, self.flat).finish()

    @cached_property
    def divergence(self) -> Divergence | None:
        return find_divergence(self.script, self.loaded, self.inputs)

    @cached_property
    def _against_itself(self) -> list[Compared]:
        """Against the dump as written. NaN is wrong too: nothing wrote it."""
        parts = bool(self.flat and self.script.strided.any() and self.divergence)
        with np.errstate(all="ignore"):
            written = Run(self.script, self.loaded).finish() if parts else self.outputs
        sides = (AS_WRITTEN, "on the chip") if parts else (EITHER_WAY, EITHER_WAY)
        return [
            Compared(number, meant, got, np.asarray(differ(meant, got) | (got != got)), sides)
            for number, (meant, got) in enumerate(zip(written, self.outputs, strict=True))
        ]

    @np.errstate(all="ignore")
    def compare(
        self, reference: Any, output: int | None = None, rtol: float = RTOL, atol: float = ATOL
    ) -> list[Compared]:
        """Each output that has a reference, or else only `output`."""
        views, path = self.script.host.outputs, self.script.host.path
        if not views or (output is not None and output not in range(len(views))):
            raise PimvizError(f"has {plural(len(views), 'output')}, so there is no output {output or 0}", path)
        if reference is None:
            return self._against_itself if output is None else [self._against_itself[output]]
        compared, sides = [], (REFERENCE, "on the chip" if self.flat else AS_WRITTEN)
        for number, expected in self._references(reference, output).items():
            actual = self.outputs[number]
            wrong = ~np.isclose(actual, expected, rtol, atol, equal_nan=True)
            compared.append(Compared(number, expected, actual, np.asarray(wrong), sides))
        return compared

    def _references(self, reference: Any, output: int | None) -> dict[int, np.ndarray]:
        views, path = self.script.host.outputs, self.script.host.path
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
            fitting = [number for number, view in enumerate(views) if fits(array, view.layout.shape or ())] or [0]
            if output is None and len(fitting) > 1:
                raise PimvizError(f"the reference has the shape of outputs {fitting}; say which, with output=", path)
            arrays = {fitting[0] if output is None else output: array}
        return {number: shaped(array, views[number], "the reference") for number, array in arrays.items()}

    def trace(self, compared: Compared, index: int | Sequence[int] | None = None) -> OutputTrace:
        """Of an element, which by default is the first wrong one."""
        at = checked_index(index, compared.wrong, f"output {compared.output}")
        name = self.script.host.outputs[compared.output].name
        return OutputTrace(
            output=compared.output,
            index=at,
            expected_values=compared.expected.copy(),
            actual_values=compared.actual.copy(),
            assumptions=self.loaded.assumptions,
            dump=self.script.dump,
            _comparison=Comparison(name, compared.sides, compared.wrong, self.inputs, self.loaded.seed),
            _follow=partial(self._way_back, compared, at),
        )

    @np.errstate(all="ignore")
    def _way_back(self, compared: Compared, at: tuple[int, ...]) -> WayBack:
        script = self.script
        origins = Origins(script, self.flat, script.unrolled.outputs[compared.output], at)
        written, outputs = self._values(origins.links, False)
        on_chip = self._values(origins.links, True)[0] if script.strided.any() else written
        ops = pd.DataFrame(list(map(self._row, origins.links, written, on_chip)), columns=_OP_COLUMNS)
        sources = pd.DataFrame(self._sources(origins), columns=_SOURCE_COLUMNS)
        line, verdict = _verdict(ops, sources, compared, at, outputs[compared.output][at])
        for frame, repeated in ((ops, ["op", "buffer", "fault", "operand"]), (sources, ["origin"])):
            frame[repeated] = frame[repeated].astype("category")
            frame.attrs["source"] = script.host.path and str(script.host.path)
        return WayBack(ops, sources, line, verdict)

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
