"""A chip: the values of a chip file, and its network."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa.chip_file import check_memory_ids, checked_value, full_key, given_values, read_keys
from pimviz.core.isa.chip_keys import DEFAULTS, checked
from pimviz.core.isa.detect import is_file, is_folder, only_file
from pimviz.core.isa.json_values import is_whole
from pimviz.core.isa.network import HOP_NS, HOP_PJ, Network
from pimviz.core.isa.program import Program, code_of
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.files import StrPath
from pimviz.support.units import format_bytes, plural

MAX_CHIP_BYTES = 1 << 24
MAX_NETWORK_BYTES = 1 << 26
"""Enough for full tables of 1,500 cores."""

_NETWORK_FILE = "network_config.net_config_file_path"
_LAYOUT = "network_config.layout"
_MODE = "sim_config.sim_mode"
_STOCK_NETWORK = "network.json"
_NO_STOCK_NETWORK = f"The chip file names a {_STOCK_NETWORK} that does not exist, so the network is taken to be"
_ONE_ROUND = "The run is one round, in latency mode."
_NO_NETWORK = "The chip file names no network file, so messages are taken to cost no time or energy on the network."


@dataclasses.dataclass(frozen=True, repr=False)
class Chip:
    """A chip's parameters. `chip["core_config.rob_size"]` reads one, and `replace` gives a changed copy.

    `assumptions` says what did not come from a file, and `assumed` is true where there was no file at all.
    """

    values: dict[str, Any]
    _network: Network
    assumptions: tuple[str, ...] = dataclasses.field(default=(), compare=False)
    assumed: bool = dataclasses.field(default=False, compare=False)
    path: Path | None = dataclasses.field(default=None, compare=False)
    _is_changed: bool = dataclasses.field(default=False, compare=False)
    _is_of_folder: bool = dataclasses.field(default=False, compare=False)

    def __getitem__(self, key: str) -> Any:
        return self.values[full_key(key)]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key.removeprefix("chip_config.") in self.values

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def __hash__(self) -> int:
        return hash(tuple(self.values.items()))

    def replace(self, changes: Mapping[str, Any]) -> Chip:
        """A copy with these keys changed. A new `net_config_file_path` is read, from the chip file's folder."""
        changed = {full_key(key): checked_value(full_key(key), value, None) for key, value in changes.items()}
        values = self.values | changed
        check_memory_ids(values, None)
        kept = tuple(said for said in self.assumptions if values[_MODE] or not said.startswith(_ONE_ROUND))
        is_changed = self._is_changed or values != self.values
        chip = dataclasses.replace(self, values=values, assumptions=kept, _is_changed=is_changed)
        follows_layout = any(said.startswith(_NO_STOCK_NETWORK) for said in kept)
        if all(values[key] == self.values[key] for key in [_NETWORK_FILE, *[_LAYOUT] * follows_layout]):
            return chip
        kept = tuple(said for said in kept if not said.startswith((_NO_NETWORK, _NO_STOCK_NETWORK)))
        network, more = (
            _network_for(values, self.path) if follows_layout else _read_network(values[_NETWORK_FILE], self.path)
        )
        return dataclasses.replace(chip, _network=network, assumptions=kept + more)

    def to_dict(self) -> dict[str, Any]:
        """The chip as its file would hold it, with every key, and with the network's tables under "network"."""
        data: dict[str, Any] = {}
        for key, value in self.values.items():
            *sections, name = (key if key.startswith("sim_config.") else f"chip_config.{key}").split(".")
            section = data
            for part in sections:
                section = section.setdefault(part, {})
            section[name] = list(value) if isinstance(value, tuple) else value
        return data | {"network": self._network.to_dict(), "assumptions": [*self.assumptions], "assumed": self.assumed}

    @classmethod
    def from_dict(cls, data: Any, path: StrPath | None = None) -> Chip:
        """From what a chip file holds, or from `to_dict`. `path` is for messages, and for finding the network file."""
        path = None if path is None else Path(path)
        values = DEFAULTS | given_values(data, path)
        check_memory_ids(values, path)
        if "network" not in data:
            return cls(values, *_network_for(values, path), path=path)
        said = data.get("assumptions")
        assumptions = tuple(map(str, said)) if isinstance(said, list) else ()
        return cls(values, Network.from_dict(data["network"], path), assumptions, data.get("assumed") is True, path)

    def __repr__(self) -> str:
        rows, columns = self["core_config.matrix_config.xbar_size"]
        parts = [
            plural(self["core_cnt"], "core"),
            f"each with {plural(self['core_config.matrix_config.xbar_array_count'], 'crossbar')} of {rows}×{columns}"
            f" and {format_bytes(self['core_config.local_memory_config.memory_size'])}",
            f"reorder buffer of {self['core_config.rob_size']}",
            "latency mode" if self["sim_config.sim_mode"] else "throughput mode",
        ]
        head = f"<Chip{'' if self.path is None else ' ' + self.path.name}: {', '.join(parts)}>"
        return "\n".join([head, *(f"  assumed: {assumption}" for assumption in self.assumptions)])


def read_chip(path: StrPath) -> Chip:
    """The chip in a pimsim-nn chip file. A key that is not known gets a `PimvizWarning` with the nearest real one."""
    if is_folder(path):
        path = only_file(Path(path), "chip")
    return Chip.from_dict(read_keys(path, MAX_CHIP_BYTES), path)


def saved_chip(data: Any, path: StrPath | None = None) -> Chip:
    """From `to_dict`, as a trace or a sweep holds it. No network file is looked for."""
    if isinstance(data, dict) and "network" not in data:
        raise PimvizError("its chip has no network", path)
    return Chip.from_dict(data, path)


def network_of(chip: Chip) -> Network:
    return chip._network


def network_file(chip: Chip) -> Path | None:
    """Where the chip's network is read from, or would be if the file were there."""
    return _beside(chip.path, chip[_NETWORK_FILE]) if chip[_NETWORK_FILE] else None


def network_matrices(chip: Chip, core_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ns and pJ a flit, from each of these cores (rows) to each and, in a last column, to global memory."""
    return network_of(chip).matrices(core_ids, chip["global_memory_switch_id"])


def chip_digest(chip: Chip) -> str:
    """A hash of all that decides a run."""
    return hashlib.sha256(json.dumps([chip.values, network_of(chip).to_dict()], sort_keys=True).encode()).hexdigest()


def is_as_filed(chip: Chip) -> bool:
    """Whether `replace` has changed nothing, so that the chip's file gives it again."""
    return not chip._is_changed


def one_round(chip: Chip) -> Chip:
    """The chip in latency mode, which runs a program once."""
    if chip[_MODE]:
        return chip
    asked = f"The chip file asks for {chip['sim_config.sim_time']:g} ms in throughput mode"
    said = (*chip.assumptions, f"{_ONE_ROUND} {asked}, which `pimviz simulate` runs.")
    return dataclasses.replace(chip, values=chip.values | {_MODE: 1}, assumptions=said, _is_of_folder=True)


def with_cores_of_layout(chip: Chip, needed: int) -> Chip:
    """PIMCOMP-NN compiles for all the cores of `layout`, which in its stock chip file are more than `core_cnt`."""
    rows, columns = chip[_LAYOUT]
    if not chip["core_cnt"] < needed <= rows * columns:
        return chip
    said = f"`core_cnt` is {chip['core_cnt']}, but the compiler used {needed} cores, so the chip is taken to have"
    assumptions = (*chip.assumptions, f"{said} the {rows * columns} of its `layout`.")
    values = chip.values | {"core_cnt": rows * columns}
    return dataclasses.replace(chip, values=values, assumptions=assumptions, _is_of_folder=True)


def as_chip(source: Chip | StrPath | None, program: Program | None = None) -> Chip:
    """The chip itself, the one at that path, or for `None` the default chip for the program."""
    if source is None:
        return default_chip(program)
    expect(source, Chip | str | PathLike, "a chip or the path of one", "chip")
    return source if isinstance(source, Chip) else read_chip(source)


def default_chip(program: Program | None = None) -> Chip:
    """A plausible chip in latency mode that is large enough for the program, for when no chip file is given."""
    cores = 1 if program is None else program.core_count
    network = Network.mesh(cores)
    matrix, local, shared = "core_config.matrix_config.", "core_config.local_memory_config.", "global_memory_config."
    values: dict[str, Any] = DEFAULTS | {
        "core_cnt": cores,
        "core_config.vector_width": 32,
        "core_config.vector_latency_cycle": 4,
        "core_config.vector_alu_dynamic_energy": 3.0,
        matrix + "xbar_array_count": max([64, *([] if program is None else code_of(program).crossbars().values())]),
        matrix + "cell_precision": 8,
        matrix + "period": 1.0,
        matrix + "xbar_latency": 10.0,
        matrix + "xbar_read_power": 1.5,
        matrix + "adc_count": 16,
        matrix + "adc_latency_cycle": 2,
        matrix + "adc_dynamic_power": 0.25,
        local + "data_width": 64,
        local + "read_latency_cycle": 2,
        local + "write_latency_cycle": 3,
        local + "read_dynamic_energy": 5.0,
        local + "write_dynamic_energy": 7.0,
        shared + "data_width": 32,
        shared + "read_latency_cycle": 5,
        shared + "write_latency_cycle": 6,
        shared + "read_dynamic_energy": 40.0,
        shared + "write_dynamic_energy": 55.0,
        shared + "static_power": 10.0,
        shared + "memory_size": 1 << 31,
        "network_config.bus_width": 32,
        "network_config.layout": (-(-cores // network.mesh_columns), network.mesh_columns),
        "sim_config.sim_mode": 1,
    }
    # The compiler's own crossbars, where the program names them, so that each `mvmul` has the lengths that were meant.
    for name in ("xbar_size", "cell_precision"):
        if program is not None and name in program.config:
            with contextlib.suppress(ValueError):  # pimsim-nn ignores these keys, so a bad one is no error.
                values[matrix + name] = checked(matrix + name, program.config[name])
    # A program that pimviz lowered says how much memory it was given.
    needed = 0 if program is None else program.config.get("local_memory_bytes", 0)
    if is_whole(needed, values[local + "memory_size"] + 1, 1 << 31):
        values[local + "memory_size"] = 1 << (int(needed) - 1).bit_length()
    said = "No chip file was given, so times and energies are those of pimviz's default chip, in latency mode."
    return Chip(values, network, (said,), assumed=True)


def source_attrs(program: Program, chip: Chip) -> dict[str, str]:
    """For a frame's `attrs`: the files that `explore` opens. Nothing, if they would give another run."""
    if program.path is None or not is_as_filed(chip) or (chip.path is None and not chip.assumed):
        return {}
    source = program.path.parent if chip._is_of_folder else program.path  # Only the folder gives such a chip.
    return {"source": str(source)} | ({} if chip.path is None else {"chip": str(chip.path)})


def _read_network(name: str, chip_path: Path | None) -> tuple[Network, tuple[str, ...]]:
    """The network in the named file, with what had to be assumed."""
    if not name:
        return Network(), (_NO_NETWORK,)
    path = _beside(chip_path, name)
    if not is_file(path):
        cause = f"the network file {quote(name)} does not exist (a relative path starts at the chip file's folder)"
        raise PimvizError(
            f"{cause}; leave the key out for a network that costs nothing", chip_path, place=_NETWORK_FILE
        )
    return Network.from_dict(read_keys(path, MAX_NETWORK_BYTES), path), ()


def _network_for(values: dict[str, Any], chip_path: Path | None) -> tuple[Network, tuple[str, ...]]:
    """As `_read_network`. PIMCOMP-NN's chip file names a network file that nothing writes: its `layout` stands in."""
    name, (rows, columns) = values[_NETWORK_FILE], values[_LAYOUT]
    is_mesh = rows and columns and values["network_config.bus_topology"] == "mesh"
    if name != _STOCK_NETWORK or not is_mesh or is_file(_beside(chip_path, name)):
        return _read_network(name, chip_path)
    costs = f"{HOP_NS:g} ns and {HOP_PJ:g} pJ a flit for each hop"
    return Network(mesh_columns=columns), (
        f"{_NO_STOCK_NETWORK} the {rows} × {columns} mesh of its `layout`, at {costs}.",
    )


def _beside(chip_path: Path | None, name: str) -> Path:
    return Path(name) if chip_path is None else chip_path.parent / name
