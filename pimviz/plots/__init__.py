"""Each picture of the explorer as a plain plotly figure."""

import importlib
from typing import Any

_HOMES = {
    "overview": ["instruction_mix"],
    "layers": ["layer_graph", "layer_lanes", "layer_ranking", "layer_savings"],
    "crossbars": ["crossbar_map", "layer_tiles"],
    "strided": ["strided_view"],
    "memory": ["live_bytes", "memory_map", "peaks"],
    "addresses": ["highest_addresses", "program_memory"],
    "timelines": ["stall_breakdown", "timeline"],
    "network": ["traffic_matrix"],
    "network_grid": ["traffic_grid"],
    "values": ["divergence", "wrong_layers"],
    "schedules": ["dcp_steps", "gantt", "schedule_methods"],
    "task_graphs": ["task_graph"],
    "comparison": ["compare_layers", "op_changes"],
    "comparison_runs": ["compare_runs"],
    "patterns": ["intrinsic_match"],
    "hits": ["hits_by_line", "hits_by_stage"],
    "generators": ["generator_calls", "generator_lines"],
    "papers": [
        "crossbar_utilisation",
        "energy_by_component",
        "energy_by_layer",
        "latency_and_energy",
        "power_over_time",
        "time_by_cause",
    ],
    "saving": ["save"],
    "sweeps": ["pareto", "sensitivity", "sweep_parameters"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'pimviz.plots' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pimviz.plots.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
