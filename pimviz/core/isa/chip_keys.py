"""Every key of a chip file, by its dotted name, with its default and the values that it may take."""

from __future__ import annotations

import difflib
import math
from typing import Any

import numpy as np

from pimviz.core.isa.json_values import described

# A default's type is the key's type: a key whose default is an `int` takes whole numbers only.
_MEMORY = {
    "data_width": 16,
    "period": 1.0,
    "read_latency_cycle": 8,
    "write_latency_cycle": 10,
    "read_dynamic_energy": 0.0,
    "write_dynamic_energy": 0.0,
    "static_power": 1.0,
    "memory_size": 1_048_576,
}
_MATRIX_PARTS = ("dac", "sample_hold", "adc", "shift_adder", "input_buffer", "output_buffer")
_MATRIX = {
    "xbar_array_count": 1,
    "xbar_size": (128, 128),
    "cell_precision": 2,
    "period": 0.78125,
    "pipeline_mode": True,
    "xbar_latency": 30.0,
    "xbar_read_power": 0.0,
    "dac_resolution": 1,
    "dac_count": 128,
    "adc_resolution": 8,
    "adc_count": 1,
    **{f"{part}_latency_cycle": 1 for part in _MATRIX_PARTS},
    **{f"{part}_{kind}_power": 0.0 for part in _MATRIX_PARTS for kind in ("static", "dynamic")},
    "xbar_static_power": 0.0,
}
_FRONT_END = ("controller", "inst_fetch", "inst_decode", "inst_decode_offset", "scalar", "transfer")
_CORE = {
    "period": 1.0,
    "rob_size": 1,
    "vector_width": 16,
    "vector_latency_cycle": 8,
    "global_memory_switch_id": -10,
    **{f"{part}_static_power": 0.0 for part in (*_FRONT_END, "reg_file", "vector_alu", "vector_reg")},
    **{f"{part}_dynamic_power": 0.0 for part in (*_FRONT_END, "reg_file_read", "reg_file_write")},
    **{f"{part}_dynamic_energy": 0.0 for part in ("vector_alu", "vector_reg_read", "vector_reg_write")},
}
_SECTIONS: dict[str, dict[str, Any]] = {
    "": {"core_cnt": 1, "global_memory_switch_id": -10},
    "core_config.": _CORE,
    "core_config.matrix_config.": _MATRIX,
    "core_config.local_memory_config.": _MEMORY,
    "global_memory_config.": _MEMORY,
    "network_config.": {"bus_width": 16, "net_config_file_path": "", "layout": (0, 0), "bus_topology": "mesh"},
    "sim_config.": {"sim_mode": 0, "sim_time": 1.0, "latency_timeout_ms": 60_000.0, "report_verbose_level": 0},
}
DEFAULTS: dict[str, Any] = {
    section + name: default for section, keys in _SECTIONS.items() for name, default in keys.items()
}
"""Keys under `chip_config` go without that prefix."""

SECTIONS = [section.rstrip(".") for section in _SECTIONS if section]

MAX_VALUE = 2**31 - 1
"""The greatest number that a key may have, but for `memory_size`."""
MAX_MEMORY_SIZE = 2**62
MIN_PERIOD_NS = 0.001
"""Time is counted in whole picoseconds, so a faster clock would never tick."""

# Each of these is divided by, or leaves nothing to simulate at 0.
_POSITIVE = {
    *("core_cnt", "rob_size", "vector_width", "data_width", "bus_width", "xbar_size", "cell_precision"),
    *("dac_resolution", "dac_count", "adc_count", "sim_time", "latency_timeout_ms"),
}
_DIVIDING_PERIODS = ("core_config.period", "core_config.matrix_config.period")


def nearest_key(key: str) -> str:
    """The real key or section that was most likely meant."""
    section, _, name = key.rpartition(".")

    def likeness(real: str) -> float:
        real_section, _, real_name = real.rpartition(".")
        names = difflib.SequenceMatcher(None, name[:100].lower(), real_name).ratio()
        begun = len(name) > 2 and real_name.startswith(name.lower())
        return max(names, 0.8 * begun) + 0.3 * difflib.SequenceMatcher(None, section[:100], real_section).ratio()

    return max([*DEFAULTS, *SECTIONS], key=likeness)


def checked(key: str, value: Any) -> Any:
    """The value in the key's own type. Raises `ValueError` with the cause if the key cannot have it."""
    default = DEFAULTS[key]
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        value = [part.item() if isinstance(part, np.generic) else part for part in value]
    if isinstance(default, str):
        if not isinstance(value, str):
            raise ValueError(f"must be text, not {described(value)}")
        return value
    if isinstance(default, bool):
        if value not in (True, False):
            raise ValueError(f"must be true or false, not {described(value)}")
        return bool(value)
    if isinstance(default, tuple):
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError(f"must be two numbers, [rows, columns], not {described(value)}")
        return tuple(_number(key, part, whole=True) for part in value)
    return _number(key, value, whole=isinstance(default, int))


def _number(key: str, value: Any, whole: bool) -> float:
    name = key.rpartition(".")[2]
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise ValueError(f"must be a number, not {described(value)}")
    most = MAX_MEMORY_SIZE if name == "memory_size" else MAX_VALUE
    if abs(value) > most:
        raise ValueError(f"is past the limit of {most:,}")
    number = float(value)
    if whole and number != math.floor(number):
        raise ValueError(f"must be a whole number, not {value}")
    if number <= 0 and name in _POSITIVE:
        raise ValueError(f"must be positive, not {value}")
    if number < 0 and name != "global_memory_switch_id":
        raise ValueError(f"must not be negative, but is {value}")
    if number < MIN_PERIOD_NS and key in _DIVIDING_PERIODS:
        raise ValueError(f"must be at least {MIN_PERIOD_NS} ns, not {value}")
    if name == "sim_mode" and number not in (0, 1):
        raise ValueError(f"must be 0 (throughput) or 1 (latency), not {value}")
    return math.floor(value) if whole else number
