"""`first_divergence`: the first op at which the chip's way gives other values than the dump means."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.dialects import Kind
from pimviz.core.execution.data import Inputs, Loaded
from pimviz.core.execution.elements import differ, index_of
from pimviz.core.execution.mismatch import Comparison, Mismatch, values_text
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.ir import Dump
from pimviz.core.lowering.reach import extents


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Divergence(Mismatch):
    """The op `op` at `line` gives `actual` on the chip, at `index` of `value`, where the dump means `expected`.

    `expected_values` and `actual_values` are all of `value`, of which `wrong` elements differ. The cause is the
    strided operand `operand`. `iteration` gives the loop counters, and `assumptions` what was made up for the run.
    """

    line: int
    core: int
    step: int
    op: str
    iteration: str
    value: str
    operand: str
    dump: Dump

    @property
    def headline(self) -> str:
        return f"Values first go wrong at line {self.line}, where {self.op} gets {self._share_text()} wrong"

    def __repr__(self) -> str:
        where = ", ".join(filter(None, [f"core {self.core}", f"step {self.step}", self.iteration]))
        return "\n  ".join(
            [
                f"<Divergence: {self.headline}>",
                f"{self.value}{list(self.index)} ({where}): {values_text(self)}",
                f"{self.operand} is strided, and the chip takes it as one flat run",
                *self.assumptions,
            ]
        )


class _Difference(NamedTuple):
    name: str
    expected: np.ndarray
    actual: np.ndarray


@np.errstate(all="ignore")
def find_divergence(script: Script, loaded: Loaded, inputs: Inputs = None) -> Divergence | None:
    """Runs the dump as written and as the chip does it, and gives the first op at which they part."""
    # The two ways hold the same bytes until they part, so one run will do, which tries each strided step both ways.
    run = Run(script, loaded)
    reaches = [extents(script.unrolled, single) for single in script.single.values()]
    low, high = np.minimum(reaches[0][0], reaches[1][0]), np.maximum(reaches[0][1], reaches[1][1])
    for step in run.steps(script.strided):
        if (difference := _both_ways(run, step, low, high)) is not None:
            return _divergence(script, loaded, inputs, step, difference)
    return None


def _both_ways(run: Run, step: int, low: np.ndarray, high: np.ndarray) -> _Difference | None:
    """Does the step as written, and says how the chip's way would have differed."""
    script, storage, site = run.script, run.storage, run.script.site(step)
    accesses, contiguous = script.accesses(step), script.single[False]
    if site.row is not None and site.row.kind is Kind.SEND:
        run.do(step, True)
        on_chip = run.numbers(accesses[0], run.message)
        run.do(step, False)
        return _compared(site.operands[0].value.name, run.numbers(accesses[0], run.message), on_chip)

    writes = [(access, operand) for access, operand in zip(accesses, site.operands, strict=True) if operand.writes]
    spans = [storage[storage.buffer[access]][low[access] : high[access]] for access, _ in writes]
    before = [span.copy() for span in spans]
    run.do(step, True)
    after = [span.copy() for span in spans]
    views = [storage.read(access, contiguous[access]).copy() for access, _ in writes]
    for span, old in zip(spans, before, strict=True):
        span[:] = old
    run.do(step, False)
    for (access, operand), view, span, chips in zip(writes, views, spans, after, strict=True):
        meant = run.numbers(access, storage.read(access, contiguous[access]).copy())
        if difference := _compared(operand.value.name, meant, run.numbers(access, view)):
            return difference
        beside_the_view = not contiguous[access] and not np.array_equal(span, chips)
        if beside_the_view and (difference := _in_buffer(run, access, int(low[access]), chips)):
            return difference
    return None


def _in_buffer(run: Run, access: int, start: int, chips: np.ndarray) -> _Difference | None:
    unrolled, buffer = run.script.unrolled, run.storage.buffer[access]
    declared = unrolled.declarations[unrolled.buffers.declaration[buffer]]
    meant, got = run.storage[buffer].copy(), run.storage[buffer].copy()
    got[start : start + len(chips)] = chips
    expected, actual = run.numbers(access, meant).ravel(), run.numbers(access, got).ravel()
    shape: Any = declared.type.shape if declared.type.size == expected.size else -1
    return _compared(declared.value.name, expected.reshape(shape), actual.reshape(shape))


def _compared(name: str, expected: np.ndarray, actual: np.ndarray) -> _Difference | None:
    return _Difference(name, expected, actual) if differ(expected, actual).any() else None


def _divergence(script: Script, loaded: Loaded, inputs: Inputs, step: int, difference: _Difference) -> Divergence:
    steps, site, (name, expected, actual) = script.unrolled.steps, script.site(step), difference
    wrong = differ(expected, actual)
    index = index_of(int(wrong.argmax()), wrong.shape)
    access = next(access for access in script.accesses(step) if not script.single[False][access])
    return Divergence(
        line=site.op.line,
        core=int(steps.core[step]),
        index=index,
        step=int(steps.step[step]),
        op=site.op.name,
        iteration=script.iteration(step),
        value=name,
        operand=site.operands[access - script.accesses(step).start].value.name,
        expected_values=expected,
        actual_values=actual,
        assumptions=loaded.assumptions,
        dump=script.dump,
        _comparison=Comparison(name, ("as written", "on the chip"), np.asarray(wrong), inputs, loaded.seed, access),
    )
