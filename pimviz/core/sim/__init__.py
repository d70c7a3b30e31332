"""Running a program, to find its time and energy."""

from pimviz.core.sim.pimsim_report.reading import PeerReport, is_peer_report, read_peer_report
from pimviz.core.sim.simulation import simulate

__all__ = ["PeerReport", "is_peer_report", "read_peer_report", "simulate"]
