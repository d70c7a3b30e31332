"""Running a program: its time and energy, the trace of the run, and the analyses that explain it."""

from pimviz.sim.explain.chains import critical_path, wait_chain
from pimviz.sim.explain.states import STATES, core_states, stalls
from pimviz.sim.explain.totals import energy, line_costs, traffic
from pimviz.sim.peer.reading import PeerReport, is_peer_report, read_peer_report
from pimviz.sim.simulation import simulate
from pimviz.sim.trace import GLOBAL_MEMORY, NONE, UNKNOWN, Trace, trace_from_events

__all__ = [
    "GLOBAL_MEMORY",
    "NONE",
    "STATES",
    "UNKNOWN",
    "PeerReport",
    "Trace",
    "core_states",
    "critical_path",
    "energy",
    "is_peer_report",
    "line_costs",
    "read_peer_report",
    "simulate",
    "stalls",
    "trace_from_events",
    "traffic",
    "wait_chain",
]
