"""A visual explorer for people who write compilers for processing-in-memory chips.

The names in `__all__` are the public interface. Every module but `plots` and `static` is private.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `import pimviz` waits for neither pandas, numba nor plotly.
_HOMES = {
    "support.errors": ["PimvizError", "PimvizWarning"],
    "support.bundled": ["example", "examples"],
    "core.ir": ["Dump"],
    "core.dialects": ["read_ir", "register_op"],
    "core.memory": ["accesses", "buffers", "peak_memory", "views"],
    "core.isa": ["Chip", "Program", "read_chip"],
    "core.model.programs": ["program_accesses", "read_program"],
    "core.lowering": ["lower"],
    "core.execution": ["execute", "first_divergence", "trace_output", "verify"],
    "core.trace": ["Trace", "read_trace"],
    "core.sim": ["simulate"],
    "core.sim.pimsim_report.reading": ["read_peer_report"],
    "analysis.timing": ["critical_path", "energy", "events_in", "stalls", "traffic"],
    "analysis.sweeps": ["read_sweep", "sensitivity", "sweep"],
    "analysis.scheduling": ["Schedule", "TaskGraph", "read_graph", "schedule", "task_graph"],
    "analysis.matching": ["find", "match_instructions", "match_intrinsic", "signature"],
    "analysis.generators": ["read_generator", "specialize"],
    "analysis.occupancy.footprints": ["timed_accesses"],
    "analysis.strided.cells": ["view_elements"],
    "analysis.checks": ["check", "unchecked"],
    "workspace": ["Workspace", "load"],
    "analysis.timing.power": ["power"],
    "workspace.totals": ["totals"],
    "workspace.layers": ["crossbars", "layers"],
    "workspace.what_if": ["what_if"],
    "workspace.compare": ["diff"],
    "explorer.widget": ["explore"],
    "explorer.report": ["write_report"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
_MODULES = ["plots", "static"]

__all__ = sorted([*_HOME_OF, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"pimviz.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'pimviz' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pimviz.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
