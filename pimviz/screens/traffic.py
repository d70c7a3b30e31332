"""Traffic: who talks to whom?"""

from __future__ import annotations

from typing import Any

from pimviz.plots.activities import traffic_summary
from pimviz.plots.network import grid_places
from pimviz.screens import runs
from pimviz.screens.core import Screen, query
from pimviz.screens.session import Session
from pimviz.sim import traffic


@query("traffic")
def flows(session: Session, run: str) -> dict[str, Any]:
    trace = session.trace(run)
    pairs = traffic(trace)
    headline, detail = traffic_summary(pairs)
    places, laid_out = grid_places(trace)
    return {
        "headline": headline,
        "detail": detail,
        "origin": runs.origin(session, run),
        "python": runs.python_name(session, run),
        "stage": runs.stage_of(session, run),
        "pairs": pairs,
        "places": places,
        "layout": trace.chip["network_config.layout"] if trace.chip and laid_out else None,
    }


# Timeline applies to the same stages, and embeds this screen's answer with its own.
SCREEN = Screen(tab="traffic", script="traffic.js", applies=runs.has_run, embedded=lambda session, stage: [])
