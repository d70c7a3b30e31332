"""Running a program: its time and energy, the trace of the run, and the analyses that explain it."""

from pimviz.sim.simulation import simulate
from pimviz.sim.trace import GLOBAL_MEMORY, NONE, UNKNOWN, Trace, trace_from_events

__all__ = ["GLOBAL_MEMORY", "NONE", "UNKNOWN", "Trace", "simulate", "trace_from_events"]
