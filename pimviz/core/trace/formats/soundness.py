"""What must hold of a reopened trace. The analyses and screens index by its links without looking."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa import Program, code_of
from pimviz.core.isa.opcodes import MAX_CORES
from pimviz.core.run_terms import CAUSES, GLOBAL_MEMORY
from pimviz.core.trace.formats.foreign import MAX_TIME_NS
from pimviz.core.trace.run import EVENT_COLUMNS, NONE, UNKNOWN, Run, energy_of, steps_of
from pimviz.support.errors import PimvizError

Facts = Iterator[tuple[str, Any]]
"""What would be wrong, and whether all is well. Each may rely on those before it."""

_MODES = ("latency", "throughput", UNKNOWN)
_MOST_PJ = 1e200  # Beyond any chip's numbers, yet safe to add up.


def check_trace(trace: Run) -> None:
    """Raise a `PimvizError` at the first thing that no run could have given."""
    for facts in (_of_totals(trace), _of_links(trace), _of_program(trace, trace.program) if trace.program else ()):
        for fault, holds in facts:
            if not holds:
                raise PimvizError(fault)


def _in_range(frame: pd.DataFrame, suffix: str, most: float) -> bool:
    """Whether each value of the columns so named is from 0 to `most`, or not known."""
    columns = (frame[name] for name in frame.select_dtypes("float") if str(name).endswith(suffix))
    return not any(column.min() < 0 or column.max() > most for column in columns)


def _of_totals(trace: Run) -> Facts:
    totals = (trace.latency_ns, trace.energy_pj, trace.power_mw, trace.outputs)
    events, cores = trace.events[[*EVENT_COLUMNS]], trace.cores
    yield "its mode is not known", trace.mode in _MODES
    yield "its length is no time", 0 <= trace.length_ns <= MAX_TIME_NS
    yield "a total is no amount", all(total is None or 0 <= total <= _MOST_PJ for total in totals)
    yield (
        "a time is out of range",
        all(_in_range(frame, "_ns", MAX_TIME_NS) for frame in (events, cores, steps_of(trace))),
    )
    yield "an energy is out of range", all(_in_range(frame, "pj", _MOST_PJ) for frame in (events, energy_of(trace)))
    yield "a count is negative", not (cores.select_dtypes("integer") < 0).any(axis=None)
    yield "a core has no count of rounds", trace.mode != "throughput" or not cores["rounds"].hasnans
    labels = (
        events[["op", "unit", "cause"]],
        trace.halted[["op", "reason", "message"]],
        energy_of(trace),
        steps_of(trace),
    )
    yield "a value is missing", not any(frame.isna().any(axis=None) for frame in labels)
    yield "a step's cause is not known", steps_of(trace)["cause"].cat.categories.isin(CAUSES).all()


def _of_links(trace: Run) -> Facts:
    events, steps, cores = trace.events, steps_of(trace), trace.cores["core"]
    yield "its cores are not in order", len(cores) <= MAX_CORES and cores.is_monotonic_increasing and cores.is_unique
    yield "its events are not in order of core", events["core"].is_monotonic_increasing
    yield "an event is on no core", events["core"].drop_duplicates().isin(cores).all()
    yield "a stuck core is no core", trace.halted["core"].isin(cores).all()
    yield "energy is spent by no core", energy_of(trace)["core"].isin([*cores, GLOBAL_MEMORY]).all()
    yield "an event's partner is no event", events["partner"].between(NONE, len(events) - 1).all()
    yield "an event's cause is no event", events["cause_event"].between(NONE, len(events) - 1).all()
    yield "an event's step is no step", events["step"].between(NONE, len(steps) - 1).all()
    yield "a step is of no event", steps["event"].between(0, len(events) - 1).all()
    yield "a step follows no earlier one", steps["previous"].between(NONE, np.arange(len(steps)) - 1).all()


def _of_program(trace: Run, program: Program) -> Facts:
    yield "its program has other cores", np.array_equal(program.core_ids, trace.cores["core"])
    yield "its program has other instructions", trace.mode != "latency" or len(trace.events) in (0, len(program))
    for frame in (trace.events, trace.halted):
        lengths = np.diff(code_of(program).starts)[np.searchsorted(program.core_ids, frame["core"])]
        yield "a pc is not in its program", frame["pc"].between(0, lengths - 1).all()
