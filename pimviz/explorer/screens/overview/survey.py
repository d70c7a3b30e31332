"""All that Overview finds out about a stage."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import pimviz
from pimviz.analysis.checks import Verdict, verdict
from pimviz.core.ir import Dump
from pimviz.core.isa import Program
from pimviz.core.memory import HOST
from pimviz.core.trace import Trace, events_of
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.keys import core_names
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.values_network import view as values_view
from pimviz.explorer.session import PROGRAM
from pimviz.plots.overview import op_counts
from pimviz.support.errors import PimvizError, PimvizWarning

MOST_ROWS = 2000

Record = dict[str, Any]


@dataclass(frozen=True)
class Peak:
    bytes: int
    is_lower_bound: bool
    core: int | None
    place: str


@dataclass(frozen=True)
class Listed:
    """A verdict with the first rows of its frames, in which `None` stands for what is missing."""

    verdict: Verdict
    findings: list[Record]
    unchecked: list[Record]
    errors: int


@dataclass
class Survey:
    """A part that could not be found is left as it is here, and `troubles` says why."""

    subject: Expression[Any] | None = None
    """The stage's dump, program or trace."""
    frame: Expression[pd.DataFrame] | None = None
    size: int = 0
    cores: int = 0
    verdicts: dict[str, Listed] = field(default_factory=dict)
    """By stage: this one's, and the program's."""
    peak: Peak | None = None
    trace: Trace | None = None
    values: values_view.Verdict | None = None
    troubles: list[str] = field(default_factory=list)

    @property
    def has_events(self) -> bool:
        return self.trace is not None and len(events_of(self.trace)) > 0

    @contextmanager
    def trying(self, otherwise: str) -> Iterator[None]:
        try:
            yield
        except PimvizError as error:
            if not any(trouble.endswith(str(error)) for trouble in self.troubles):
                self.troubles.append(f"{otherwise}: {error}")


def survey(scene: Scene) -> Survey:
    found, is_dump, alike = Survey(), scene.stage.kind == "dump", scene.alike
    with found.trying("Not read"):
        _count(alike, found, alike.dump if is_dump else scene.program if scene.has_program else scene.trace)
    checked: dict[str, Expression[Any]] = {alike.stage.name or "": alike.dump} if is_dump else {}
    if not scene.is_lowered and scene.has_program:
        checked[PROGRAM] = scene.program
    for stage, subject in checked.items():
        with found.trying("Not checked"):
            found.verdicts[stage] = scene.value(call(_listed, call(verdict, subject, scene.chip)))
    if scene.stage.name in found.verdicts and found.verdicts[scene.stage.name].findings:
        found.frame = scene.findings
    if not scene.is_held_in_full:
        return found
    if scene.has_memrefs:
        with found.trying("No peak"), warnings.catch_warnings():
            warnings.simplefilter("ignore", PimvizWarning)  # The card says "at least" instead.
            found.peak = _peak(scene.value(call(pimviz.peak_memory, scene.dump)))
    if scene.has_run:
        with found.trying("No timeline"):
            found.trace = scene.value(scene.trace)
    found.values = values_view.verdict(scene)
    return found


def _listed(found: Verdict) -> Listed:
    errors = found.findings["severity"].tolist().count("error")
    return Listed(found, _records(found.findings), _records(found.unchecked), errors)


def _records(frame: pd.DataFrame) -> list[Record]:
    rows = frame.head(MOST_ROWS).to_dict("records") if len(frame) else []
    return [{str(name): None if pd.isna(value) else value for name, value in row.items()} for row in rows]


def _count(scene: Scene, found: Survey, subject: Expression[Any]) -> None:
    source = scene.value(subject)
    if isinstance(source, Dump):
        cores, table, column = len(core_names(scene).keys() - {HOST}), "ops", "name"
    elif isinstance(source, Program):
        cores, table, column = len(source.core_ids), "instructions", "op"
    else:
        cores, table, column = len(source.cores), "events", "op"
    found.subject, found.cores, found.size = subject, cores, sum(each.times for each in op_counts(source))
    groups = subject.attribute(table).method("groupby", column, observed=True)
    found.frame = groups.method("size").method("reset_index", name="count")


def _peak(peaks: pd.DataFrame) -> Peak | None:
    if peaks.empty:
        return None
    top = peaks.iloc[int(peaks["live_bytes"].argmax())]
    core = None if top["core"] < 0 else int(top["core"])
    place = [] if core is None else [f"core {top['core_name']}"]
    place += [] if pd.isna(top["step"]) else [f"step {int(top['step']):,}"]
    return Peak(int(top["live_bytes"]), bool(peaks[["unsized", "unfollowed"]].to_numpy().any()), core, ", ".join(place))
