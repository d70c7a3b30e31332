"""Values: where does my output first go wrong?"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pimviz.core.execution import Divergence, OutputTrace
from pimviz.core.execution.data import Loaded, load
from pimviz.core.execution.divergence import find_divergence
from pimviz.core.execution.elements import differ
from pimviz.core.execution.grids import Grid
from pimviz.core.execution.outputs import ATOL, RTOL, Compared, Tracer
from pimviz.core.execution.runs import Run
from pimviz.core.execution.script import Script
from pimviz.core.ir.types import MemRefType
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.wire import Differences
from pimviz.support.errors import PimvizError

PAGE = 1 << 13
"""The elements that travel together, in row-major order."""
REPORT_PAGES = 16
"""The pages of an array with wrong elements that a report holds: those nearest to the element that it opens on."""
REPORT_OUTPUTS = 8

FIRST_WRONG_OP = -1
"""In place of the number of an output."""

_PAGES_IF_RIGHT = 4
_QUICK_STEPS = 20_000
_STAND_INS = "A report holds no weights, so the constants are replaced by seeded stand-ins."
_LEFT_OUT = "A report holds no weights, so only the outputs come from the true constants."


class Given(NamedTuple):
    """What the user has supplied. `output` is the one that a single reference is for, where that is known."""

    reference: Any = None
    inputs: Any = None
    seed: int = 0
    output: int | None = None


@dataclass
class Study:
    """The runs of one dump. With `hide`, no value that is shown gives a constant away."""

    script: Script
    given: Given
    hide: bool

    def _load(self, hide: bool) -> Loaded:
        return load(self.script.host, self.given.inputs, self.given.seed, hide_constants=hide)

    @cached_property
    def loaded(self) -> Loaded:
        return self._load(self.hide)

    @cached_property
    def tracer(self) -> Tracer:
        """Only the true constants can be held against a reference."""
        return Tracer(self.script, self._load(False) if self.hide and self.given.reference is not None else self.loaded)

    @cached_property
    def divergence(self) -> Divergence | None:
        try:
            return find_divergence(self.script, self.loaded) if self.script.strided.any() else None
        except PimvizError:
            return None  # The run of the outputs meets the same fault, and reports it.

    @cached_property
    def outputs(self) -> dict[int, Compared]:
        """Against the reference, or else against the dump as written. Then NaN is wrong too: nothing wrote it."""
        if self.given.reference is not None:
            return {each.output: each for each in self.tracer.compare(self.given.reference, self.given.output)}
        on_chip = self.tracer.outputs
        written = Run(self.script, self.loaded).finish() if self.divergence else on_chip
        return {
            number: Compared(number, meant, got, np.asarray(differ(meant, got) | (got != got)))
            for number, (meant, got) in enumerate(zip(written, on_chip, strict=True))
        }

    def subject(self, output: int) -> Compared:
        if output == FIRST_WRONG_OP and (found := self.divergence):
            return Compared(output, found.expected_values, found.actual_values, found._wrong)
        if output not in self.outputs:
            raise PimvizError(f"there are no values of output {output}")
        return self.outputs[output]


def _given(session: Session) -> Given:
    """What was typed into the screen, or else what the explorer was opened with."""
    subject, inputs = session.subject, session.inputs
    given = Given(session.reference, inputs)
    if isinstance(subject, Divergence | OutputTrace):
        given = given._replace(inputs=subject._inputs if inputs is None else inputs, seed=subject._seed)
    if isinstance(subject, OutputTrace) and session.reference is None:
        given = given._replace(reference=subject.expected_values, output=subject.output)
    reference, inputs = map(_paths, session.state.get("values", (None, None)))
    if reference:
        given = given._replace(reference=reference[0] if len(reference) == 1 else reference, output=None)
    return given._replace(inputs=inputs) if inputs else given


def given_files(session: Session) -> list[Path]:
    """The files of the reference and of its inputs. A typed path that is faulty is reported on this screen."""
    try:
        given = _given(session)
    except PimvizError:
        return []
    parts = [part if isinstance(part, list | tuple) else [part] for part in (given.reference, given.inputs)]
    return [Path(each) for part in parts for each in part if isinstance(each, str | os.PathLike)]


def _paths(text: str | None) -> list[Path]:
    try:
        words = [] if not text else [text] if Path(text).is_file() else shlex.split(text)
        return [Path(word).expanduser() for word in words]
    except (ValueError, OSError, RuntimeError) as error:
        raise PimvizError(f"those are not paths with spaces between them ({error})") from error


def _study(session: Session, stage: str, hide: bool, reference: str | None, inputs: str | None) -> Study:
    if not hide:  # A report goes by what was last typed, and so holds no paths.
        session.state["values"] = (reference, inputs)
    key = (stage, hide, session.state.get("values"))
    if session.state.get("values.study", (None,))[0] != key:  # Only one is kept, since each holds whole outputs.
        script = Script(session.dump(stage))
        session.state["values.study"] = key, Study(script, _given(session), hide and bool(script.host.constants))
    return session.state["values.study"][1]


@query("values")
def summary(
    session: Session, stage: str, hide: bool = False, reference: str | None = None, inputs: str | None = None
) -> dict[str, Any]:
    """`stopped` is the fault that leaves the dump without outputs, or the reason that a given file is of no use."""
    answer: dict[str, Any] = {"errors": {}, "outputs": [], "assumptions": [], "page": PAGE}
    try:
        findings = session.findings(stage)
        answer["errors"] = findings.loc[findings["severity"] == "error", ["rule", "line"]]
        study = _study(session, stage, hide, reference, inputs)
        script, found = study.script, study.divergence
        answer |= {
            "steps": len(script.strided),
            "cores": len(script.unrolled.cores),
            "strided": int(script.strided.sum()),
            "quick": len(script.strided) <= _QUICK_STEPS,
            "inputs": [{"name": view.name, "shape": view.layout.shape} for view in script.host.inputs],
            "tolerance": None if study.given.reference is None else {"rtol": RTOL, "atol": ATOL},
            "divergence": found and _divergence(script, found),
            "seeded": study.loaded.seeded,
            "assumptions": list(study.loaded.assumptions),
        }
        if study.hide:
            answer["assumptions"].append(_STAND_INS if study.given.reference is None else _LEFT_OUT)
        for number, each in study.outputs.items():
            name, size = script.host.outputs[number].name, each.wrong.size
            answer["outputs"].append({"output": number, "name": name, "size": size, "wrong": int(each.wrong.sum())})
    except PimvizError as error:
        ours = error.file is None or Path(error.file) == session.dump(stage).path
        cause = error.cause if ours else f"{Path(error.file or '').name}: {error.cause}"
        answer["stopped"] = {"line": error.line if ours else None, "place": error.place, "cause": cause}
    return answer


def _divergence(script: Script, found: Divergence) -> dict[str, Any]:
    unrolled = script.unrolled
    operand = unrolled.operands[unrolled.accesses.operand[found._access]]
    shown = ("line", "core", "step", "op", "iteration", "value", "operand", "wrong", "headline")
    return {name: getattr(found, name) for name in shown} | {
        "position": operand.position,
        "writes": operand.writes,
        "runs": unrolled.layouts[unrolled.accesses.layout[found._access]].runs,
        "size": found.expected_values.size,
    }


@query("values.maps")
def maps(
    session: Session,
    stage: str,
    output: int,
    hide: bool = False,
    reference: str | None = None,
    inputs: str | None = None,
) -> dict[str, Any]:
    """A whole array in bins, with the position of its `first` wrong element, and of each bin's."""
    _, expected, actual, wrong = _study(session, stage, hide, reference, inputs).subject(output)
    grid = Grid.of(actual.shape)
    with np.errstate(over="ignore"):
        means = {"expected": grid.means(expected).astype(np.float32), "actual": grid.means(actual).astype(np.float32)}
    faults = {"wrong": grid.counts(wrong), "firsts": Differences(grid.firsts(wrong).ravel()), "first": wrong.argmax()}
    return {"grid": grid._asdict(), **means, **faults}


@query("values.page")
def elements(
    session: Session,
    stage: str,
    output: int,
    page: int,
    hide: bool = False,
    reference: str | None = None,
    inputs: str | None = None,
) -> dict[str, Any]:
    """`expected` is left out where it is the same as `actual`."""
    _, *arrays = _study(session, stage, hide, reference, inputs).subject(output)
    expected, actual, wrong = (array.flat[page * PAGE : (page + 1) * PAGE] for array in arrays)
    return {"expected": expected if differ(expected, actual).any() else None, "actual": actual, "wrong": wrong}


@query("values.trace")
def way_back(
    session: Session,
    stage: str,
    output: int,
    element: int,
    hide: bool = False,
    reference: str | None = None,
    inputs: str | None = None,
) -> dict[str, Any]:
    study = _study(session, stage, hide, reference, inputs)
    found = study.tracer.trace(study.subject(output), element)
    # On the way, some elements are those of constants.
    secret = ["as_written", "on_chip"] if study.hide and study.given.reference is not None else []
    return {
        "ops": found.ops.drop(columns=secret),
        "sources": found.sources,
        "line": found.line,
        "verdict": found.verdict,
    }


def _applies(session: Session, stage: Stage) -> bool:
    if stage.kind != "dump" or not (dump := session.dump(stage.name or ""))._core_ids():
        return False
    return any(isinstance(value.type, MemRefType) for value in dump._all_values())


def _pages_around(element: int, grid: Grid) -> list[int]:
    """Pages by their distance from the element in the picture: those of the rows above and below it come early."""
    size = grid.rows * grid.columns
    steps = sorted(range(-REPORT_PAGES, REPORT_PAGES + 1), key=abs)
    near = [element + rows * grid.columns for rows in steps[: REPORT_PAGES // 2 + 1]] + [
        element + n * PAGE for n in steps
    ]
    return list(dict.fromkeys(position // PAGE for position in near if 0 <= position < size))


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    if stage.name not in (session.default_stage.name, session.selection.get("stage")):
        return
    common: dict[str, Any] = {"stage": stage.name, "hide": True}
    yield summary, common
    answer, selected = summary(session, **common), session.selection.get("output", FIRST_WRONG_OP)
    ranked = sorted(answer["outputs"], key=lambda each: (each["output"] != selected, not each["wrong"]))
    outputs = [each["output"] for each in ranked[:REPORT_OUTPUTS] if each["size"]]
    for output in [FIRST_WRONG_OP] * bool(answer.get("divergence")) + outputs:
        wrong = _study(session, **common, reference=None, inputs=None).subject(output).wrong
        picked = session.selection.get("element") if output == selected else None
        element = picked if type(picked) is int and picked in range(wrong.size) else int(wrong.argmax())
        yield maps, common | {"output": output}
        for page in _pages_around(element, Grid.of(wrong.shape))[: REPORT_PAGES if wrong.any() else _PAGES_IF_RIGHT]:
            yield elements, common | {"output": output, "page": page}
        if output != FIRST_WRONG_OP and (answer["quick"] or wrong.any()):
            yield way_back, common | {"output": output, "element": element}


SCREEN = Screen(tab="values", script="screens/values/values.js", applies=_applies, embedded=_embedded)
