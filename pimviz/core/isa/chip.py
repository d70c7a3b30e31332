"""A chip: the values of a chip file, and its network."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import hashlib
import json
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa.chip_keys import DEFAULTS, SECTIONS, checked, nearest_key
from pimviz.core.isa.detect import is_file, is_folder, only_file
from pimviz.core.isa.json_values import is_whole
from pimviz.core.isa.network import Network
from pimviz.core.isa.program import Program
from pimviz.support.errors import PimvizError, PimvizWarning, expect, quote
from pimviz.support.files import StrPath, read_json
from pimviz.support.units import format_bytes, plural

MAX_CHIP_BYTES = 1 << 24
MAX_NETWORK_BYTES = 1 << 26
"""Enough for full tables of 1,500 cores."""

_NETWORK_FILE = "network_config.net_config_file_path"
_MEMORY_IDS = ("global_memory_switch_id", "core_config.global_memory_switch_id")
_PARTS = ("chip_config", "sim_config")
_MOST_WARNINGS = 20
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

    def __getitem__(self, key: str) -> Any:
        return self.values[full_key(key)]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key.removeprefix("chip_config.") in self.values

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def __hash__(self) -> int:
        return hash(self._digest)

    def replace(self, changes: Mapping[str, Any]) -> Chip:
        """A copy with these keys changed. A new `net_config_file_path` is read, from the chip file's folder."""
        changed = {full_key(key): _value(full_key(key), value, None) for key, value in changes.items()}
        values = self.values | changed
        _check_memory_ids(values, None)
        chip = dataclasses.replace(self, values=values, _is_changed=self._is_changed or values != self.values)
        if values[_NETWORK_FILE] == self.values[_NETWORK_FILE]:
            return chip
        kept = tuple(assumption for assumption in self.assumptions if assumption != _NO_NETWORK)
        network, said = _read_network(values[_NETWORK_FILE], self.path)
        return dataclasses.replace(chip, _network=network, assumptions=kept + said)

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
        if not isinstance(data, dict) or (data and not any(_nearest_part(str(name)) for name in data)):
            raise PimvizError('is not a chip file, which is an object with "chip_config" and "sim_config"', path)
        path = None if path is None else Path(path)
        values = DEFAULTS | _given_values(data, path)
        _check_memory_ids(values, path)
        if "network" not in data:
            return cls(values, *_read_network(values[_NETWORK_FILE], path), path=path)
        said = data.get("assumptions")
        assumptions = tuple(map(str, said)) if isinstance(said, list) else ()
        return cls(values, Network.from_dict(data["network"], path), assumptions, data.get("assumed") is True, path)

    @classmethod
    def _from_saved(cls, data: Any, path: StrPath | None = None) -> Chip:
        """From `to_dict`, as a trace or a sweep holds it. No network file is looked for."""
        if isinstance(data, dict) and "network" not in data:
            raise PimvizError("its chip has no network", path)
        return cls.from_dict(data, path)

    @cached_property
    def _digest(self) -> str:
        """A hash of all that decides a run."""
        return hashlib.sha256(json.dumps([self.values, self._network.to_dict()], sort_keys=True).encode()).hexdigest()

    def _network_matrices(self, core_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ns and pJ a flit, from each of these cores (rows) to each and, in a last column, to global memory."""
        return self._network.matrices(core_ids, self.values["global_memory_switch_id"])

    def _check_fit(self, program: Program) -> None:
        """Raise a `PimvizError` if the program needs more cores or crossbars than the chip has."""
        name = "the chip" if self.path is None else f"the chip in {self.path}"
        if program.core_count > self["core_cnt"]:
            cause = f"needs {plural(program.core_count, 'core')}, but {name} has a `core_cnt` of {self['core_cnt']}"
            raise PimvizError(cause, program.path)
        most = self["core_config.matrix_config.xbar_array_count"]
        for core, crossbars in program._crossbars().items():
            if crossbars > most:
                cause = (
                    f"its groups need {plural(crossbars, 'crossbar')}, but {name} has an `xbar_array_count` of {most}"
                )
                raise PimvizError(cause, program.path, place=f"core {core}")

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
    return Chip.from_dict(read_json(path, MAX_CHIP_BYTES), path)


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
        matrix + "xbar_array_count": max([64, *([] if program is None else program._crossbars().values())]),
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
    if program.path is None or chip._is_changed or (chip.path is None and not chip.assumed):
        return {}
    return {"source": str(program.path)} | ({} if chip.path is None else {"chip": str(chip.path)})


def full_key(key: str) -> str:
    """The key as `Chip.values` spells it. One that does not exist raises a `PimvizError` with the nearest."""
    name = str(key).removeprefix("chip_config.")
    if name in SECTIONS:
        first = next(real for real in DEFAULTS if real.startswith(f"{name}."))
        raise PimvizError(f"{quote(key)} is a section of the chip, not a key such as {first!r}")
    if name not in DEFAULTS:
        raise PimvizError(f"a chip has no key {quote(key)}; did you mean {nearest_key(name)!r}?")
    return name


def _value(key: str, value: Any, path: Path | None) -> Any:
    try:
        return checked(key, value)
    except ValueError as error:
        raise PimvizError(str(error), path, place=key) from None


def _nearest_part(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name[:100].lower(), _PARTS, 1, cutoff=0.8)), None)


def _given_values(data: dict[str, Any], path: Path | None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    unknown: list[tuple[str, str]] = []

    def visit(entries: Any, section: str, prefix: str) -> None:
        if not isinstance(entries, dict):
            raise PimvizError(f"must be an object, not {quote(entries)}", path, place=section)
        for name, value in entries.items():
            key = f"{prefix}{name}"
            if key == "sim_config":
                unknown.append((key, "it belongs beside 'chip_config', not inside it"))
            elif "." in str(name):
                unknown.append((key, "in a file, each part of a dotted key is an object of its own"))
            elif key in SECTIONS:
                visit(value, key, f"{key}.")
            elif key in DEFAULTS:
                values[key] = _value(key, value, path)
            elif len(unknown) < _MOST_WARNINGS:
                unknown.append((key, f"did you mean {nearest_key(key)!r}?"))

    visit(data.get("chip_config", {}), "chip_config", "")
    visit(data.get("sim_config", {}), "sim_config", "sim_config.")
    tops = [*_PARTS, "network", "assumptions", "assumed"]
    for name in [str(name) for name in data if name not in tops][:_MOST_WARNINGS]:
        unknown.append((name, f"did you mean {_nearest_part(name) or nearest_key(name)!r}?"))
    for key, hint in unknown[:_MOST_WARNINGS]:
        warnings.warn(f"{path or 'chip'}: the key {quote(key)} is ignored; {hint}", PimvizWarning, stacklevel=4)
    return values


def _check_memory_ids(values: dict[str, Any], path: Path | None) -> None:
    chip_id, core_id = (values[key] for key in _MEMORY_IDS)
    if chip_id != core_id:
        cause = f"is {core_id}, but global memory is at the chip's `global_memory_switch_id`, {chip_id}"
        raise PimvizError(cause, path, place=_MEMORY_IDS[1])


def _read_network(name: str, chip_path: Path | None) -> tuple[Network, tuple[str, ...]]:
    """The network in the named file, with what had to be assumed."""
    if not name:
        return Network(), (_NO_NETWORK,)
    path = Path(name) if chip_path is None else chip_path.parent / name
    if not is_file(path):
        cause = f"the network file {quote(name)} does not exist (a relative path starts at the chip file's folder)"
        raise PimvizError(
            f"{cause}; leave the key out for a network that costs nothing", chip_path, place=_NETWORK_FILE
        )
    return Network.from_dict(read_json(path, MAX_NETWORK_BYTES), path), ()
