"""`what_if`, of whatever a user has."""

from __future__ import annotations

from typing import Any

import pandas as pd

from pimviz.analysis.what_if import check_question, savings
from pimviz.core.isa import Chip, Program, as_chip
from pimviz.core.isa.chip import one_round
from pimviz.core.sim import simulate
from pimviz.core.trace import Trace, events_of
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath
from pimviz.workspace.layers import Source, as_workspace, layered_run
from pimviz.workspace.workspace import has_program, has_run


def what_if(
    source: Source,
    by: str = "layer",
    speedup: float = 2.0,
    *,
    chip: Chip | StrPath | None = None,
    top: int | None = None,
    executor: Any = None,
) -> pd.DataFrame:
    """A row for each "layer", "op" or "core", best first: `latency_ns` if its work alone were `speedup` times as fast.

    `saved_ns` and `saved_share` are against the run as it is, in latency mode. They bound what a change could give.
    Work is the time of memories, units and the network; the clock, and so each scalar's cycle, stays as it is.
    Each row is a simulation. With `top`, only that many are tried: those with the most work on the critical path,
    `critical_ns`. `chip` is as for `load`, and `executor` as for `sweep`.
    """
    check_question(by, speedup, top)
    return savings(_one_round(source, chip, by), by, speedup, top, executor)


def _one_round(source: Source, chip: Chip | StrPath | None, by: str) -> Trace:
    """The source's run in latency mode, with its events."""
    if isinstance(source, Program):
        return simulate(source, one_round(as_chip(chip, source)))
    workspace = as_workspace(source, chip, None)
    if has_program(workspace) and workspace.program and workspace.chip and not workspace.chip["sim_config.sim_mode"]:
        if by != "layer" or not workspace.dumps:
            return simulate(workspace.program, one_round(workspace.chip))
        workspace = as_workspace(workspace, one_round(workspace.chip), None)
    if has_run(workspace) and by != "layer":
        trace, lack = workspace.trace, None
    else:
        trace, _, lack = layered_run(workspace)
    if trace is None:
        raise PimvizError(lack or "holds no program, and no dump to lower, so nothing can be simulated", workspace.path)
    return simulate(trace.program, trace.chip) if trace.program and events_of(trace).empty else trace
