"""The trace of a run, and its files."""

from pimviz.core.trace.trace import GLOBAL_MEMORY, NONE, UNKNOWN, Trace, trace_from_events

__all__ = ["GLOBAL_MEMORY", "NONE", "UNKNOWN", "Trace", "trace_from_events"]
