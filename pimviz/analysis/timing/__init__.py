"""The analyses that explain a run. They need only a `Trace`, so they work on one that was saved and reopened."""

from pimviz.analysis.timing.chains import critical_path, wait_chain
from pimviz.analysis.timing.states import STATES, core_states, stalls
from pimviz.analysis.timing.totals import energy, line_costs, traffic
from pimviz.analysis.timing.windows import events_in

__all__ = [
    "STATES",
    "core_states",
    "critical_path",
    "energy",
    "events_in",
    "line_costs",
    "stalls",
    "traffic",
    "wait_chain",
]
