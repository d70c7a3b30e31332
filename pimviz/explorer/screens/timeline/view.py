"""Timeline: where does the time go, and who waits for whom?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pimviz.analysis.diff.totals import format_quantity, quantity_label
from pimviz.core.sim.pimsim_report.reading import PeerReport, is_peer_report, read_peer_report
from pimviz.core.trace import Trace
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.timeline import runs
from pimviz.explorer.screens.traffic import view as traffic
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.support.errors import PimvizError

_MOST_LOWERED_STAGES = 6
_PRINTED_PRECISION = 1e-6


@query("timeline.notes")
def notes(session: Session, run: str) -> dict[str, Any]:
    """What stands beside the picture: the totals, the stuck cores, what was assumed, and the peer's own figures."""
    trace = session.trace(run)
    assumptions = [note for part in (trace.program, trace.chip) if part is not None for note in part.assumptions]
    return {
        "energy": trace.energy_pj,
        "power": trace.power_mw,
        "outputs": trace.outputs,
        "cores": trace.cores[["core", "finish_ns", "rounds"]],
        "stuck": trace.halted,
        "assumptions": assumptions,
        "stage": runs.stage_of(session, run),
        "peer": list(_peer_reports(session, trace)) if run == PROGRAM else [],
    }


@query("timeline.runs")
def choices(session: Session, stage: str) -> list[tuple[str, str]]:
    """The runs that a stage can show, each with a label: the workspace's own, and that of the dump's lowering."""
    own = [(PROGRAM, "the program")] if session.workspace._has_run else []
    lowered = session.lowered_run(stage) if stage in session.workspace.dumps else None
    return [*own, (lowered, "pimviz's lowering")] if lowered else own


def _peer_reports(session: Session, trace: Trace) -> Iterator[dict[str, Any]]:
    """Each printed report of pimsim-nn in the workspace's `reports/`, or given to the explorer, beside our run."""
    if isinstance(session.subject, PeerReport):
        yield _beside(session.subject, trace)
    for path in session.workspace._contents.reports:
        try:
            if is_peer_report(path):
                yield _beside(read_peer_report(path), trace)
        except PimvizError as error:
            yield {"name": path.name, "note": f"It cannot be read: {error.cause}.", "figures": []}


def _beside(report: PeerReport, trace: Trace) -> dict[str, Any]:
    table = report.beside(trace).dropna(how="all", subset=["pimsim_nn", "pimviz"])
    totals = table[~table["figure"].str.startswith("core ")]
    totals = totals[(totals["figure"] != "stuck_cores") | totals["pimsim_nn"].gt(0) | totals["pimviz"].gt(0)]
    gap = totals["relative_difference"].abs().fillna(np.inf).max()
    if report.mode != trace.mode:
        note = f"It ran in {report.mode} mode, and this run did not."
    elif gap <= _PRINTED_PRECISION:
        note = "The totals agree."
    else:
        note = f"The totals differ{f' by up to {100 * gap:.2g}%' if np.isfinite(gap) else ''}."
    figures = [
        [quantity_label(name), format_quantity(name, theirs), format_quantity(name, ours)]
        for name, theirs, ours, _ in totals.itertuples(index=False)
    ]
    return {"name": report.path.name, "note": note, "figures": figures}


def run_calls(session: Session, run: str) -> list[Call]:
    """All that Timeline and Traffic ask about a run."""
    queries = (runs.lanes, runs.events, runs.causes, notes, traffic.flows)
    return [(function, {"run": run}) for function in queries]


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    yield choices, {"stage": stage.name}
    chosen = stage in (session.default_stage, session.stage(session.selection.get("stage")))
    few = sum(other.kind == "dump" and other.run is not None for other in session.stages) <= _MOST_LOWERED_STAGES
    names = [name for name, _ in choices(session, str(stage.name)) if chosen or few or name == PROGRAM]
    for run in [*names, *([session.selection["run"]] if "run" in session.selection else [])]:
        yield from run_calls(session, run)


SCREEN = Screen(tab="timeline", script="screens/timeline/timeline.js", applies=runs.has_run, embedded=_embedded)
