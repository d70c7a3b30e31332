"""The trace of a run, and its files."""

from pimviz.core.run_terms import CAUSES, GLOBAL_MEMORY
from pimviz.core.trace.run import (
    EVENT_COLUMNS,
    NONE,
    STUCK_COLUMNS,
    UNKNOWN,
    empty_frame,
    energy_of,
    event_layers,
    events_of,
    require_events,
    saved_layers,
    sourced,
    steps_of,
)
from pimviz.core.trace.trace import Trace, expect_trace, read_trace, trace_from_events

__all__ = [
    "CAUSES",
    "EVENT_COLUMNS",
    "GLOBAL_MEMORY",
    "NONE",
    "STUCK_COLUMNS",
    "UNKNOWN",
    "Trace",
    "empty_frame",
    "energy_of",
    "event_layers",
    "events_of",
    "expect_trace",
    "read_trace",
    "require_events",
    "saved_layers",
    "sourced",
    "steps_of",
    "trace_from_events",
]
