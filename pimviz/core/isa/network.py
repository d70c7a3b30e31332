"""A chip's network: what one flit costs from each core to each other core and to global memory."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pimviz.core.isa.chip_keys import MAX_VALUE
from pimviz.core.isa.json_values import described, is_whole
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath

Table = dict[int, dict[int, float]]

_ID = re.compile(r"-?[0-9]{1,10}")
HOP_NS = 2.0
HOP_PJ = 8.0


@dataclass(frozen=True)
class Network:
    """Tables of ns and pJ a flit, by source and then target; a missing pair costs nothing.

    Or, where `mesh_columns` is set, a mesh that pimviz assumes, with global memory one hop beyond core 0.
    """

    latency: Table = field(default_factory=dict)
    energy: Table = field(default_factory=dict)
    mesh_columns: int = 0

    @classmethod
    def mesh(cls, cores: int) -> Network:
        """The squarest mesh that holds so many cores."""
        return cls(mesh_columns=math.isqrt(cores - 1) + 1)

    @classmethod
    def from_dict(cls, data: Any, path: StrPath | None = None) -> Network:
        """From what a network file holds, or from `to_dict`."""
        if isinstance(data, dict) and is_whole(data.get("mesh_columns"), 1, MAX_VALUE):
            return cls(mesh_columns=int(data["mesh_columns"]))
        if not isinstance(data, dict) or (data and not {"latency", "energy"} & data.keys()):
            raise PimvizError('is not a network file, which is an object with "latency" and "energy" tables', path)
        return cls(_table(data, "latency", path), _table(data, "energy", path))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        if self.mesh_columns:
            return {"mesh_columns": self.mesh_columns}
        return {
            name: {str(source): {str(target): cost for target, cost in row.items()} for source, row in table.items()}
            for name, table in (("latency", self.latency), ("energy", self.energy))
        }

    def matrices(self, core_ids: np.ndarray, memory_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Latency and energy with a row for each of these cores, a column for each, and a last for global memory."""
        if self.mesh_columns:
            y, x = np.divmod(np.asarray(core_ids, np.int32), self.mesh_columns)
            hops = np.column_stack([abs(x[:, None] - x) + abs(y[:, None] - y), x + y + 1])
            return hops * HOP_NS, hops * HOP_PJ
        targets = [*map(int, core_ids), memory_id]
        latency, energy = (np.zeros((len(core_ids), len(targets))) for _ in range(2))
        for matrix, table in ((latency, self.latency), (energy, self.energy)):
            for slot, source in enumerate(targets[:-1]):
                if row := table.get(source):
                    matrix[slot] = [row.get(target, 0.0) for target in targets]
        return latency, energy


def _table(data: dict[str, Any], name: str, path: StrPath | None) -> Table:
    table: Table = {}
    for source, row in _by_id(data.get(name, {}), name, path).items():
        table[source] = _by_id(row, f"{name}.{source}", path)
        for target, cost in table[source].items():
            if type(cost) not in (int, float) or not 0 <= cost <= MAX_VALUE:
                cause = f"must be a number from 0 to {MAX_VALUE:,}, not {described(cost)}"
                raise PimvizError(cause, path, place=f"{name}.{source}.{target}")
            table[source][target] = float(cost)  # 4 and 4.0 are one network, also to a sweep that resumes.
    return table


def _by_id(entries: Any, place: str, path: StrPath | None) -> dict[int, Any]:
    if not isinstance(entries, dict):
        raise PimvizError(f"must be an object whose keys are core numbers, not {quote(entries)}", path, place=place)
    for key in entries:
        if not _ID.fullmatch(str(key)):
            raise PimvizError(f"the key {quote(key)} is not a core's number", path, place=place)
    return {int(key): value for key, value in entries.items()}
