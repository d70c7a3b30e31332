"""Traffic: who talks to whom?"""

from __future__ import annotations

from typing import Any

from pimviz.analysis.timing import traffic
from pimviz.explorer.core import Screen, query
from pimviz.explorer.screens.timeline import runs
from pimviz.explorer.session import Session
from pimviz.plots.activities import traffic_summary
from pimviz.plots.network import grid_places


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


# Timeline embeds this answer with its own.
SCREEN = Screen(
    tab="traffic", script="screens/traffic/traffic.js", applies=runs.has_run, embedded=lambda session, stage: []
)
