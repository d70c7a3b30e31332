"""A visual explorer for people who write compilers for processing-in-memory chips.

The names in `__all__` are the public interface. Every module but `plots` and `static` is private.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that `import pimviz` waits for neither pandas, numba nor plotly.
_HOMES = {
    "errors": ["PimvizError", "PimvizWarning"],
    "bundled": ["example", "examples"],
    "ir": ["Dump", "read_ir"],
    "dialects": ["register_op"],
    "memory": ["accesses", "buffers", "peak_memory", "views"],
    "isa": ["Chip", "Program", "read_chip", "read_program"],
    "isa.addresses": ["program_accesses"],
    "isa.lowering": ["lower"],
    "sim": ["Trace", "critical_path", "energy", "read_peer_report", "simulate", "stalls", "traffic"],
    "sim.formats": ["read_trace"],
    "sim.values": ["execute", "first_divergence", "trace_output"],
    "sim.sweeps": ["read_sweep", "sensitivity", "sweep"],
    "scheduling": ["Schedule", "TaskGraph", "read_graph", "schedule", "task_graph"],
    "matching": ["find", "match_instructions", "match_intrinsic", "signature"],
    "generators": ["read_generator", "specialize"],
    "checks": ["check"],
    "workspace": ["Workspace", "load"],
    "compare": ["diff"],
    "widgets": ["explore"],
    "report": ["write_report"],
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
