"""Reading a program from one file or from a folder."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa import binary
from pimviz.core.isa.code import code_from_cores
from pimviz.core.isa.detect import folder_entries, is_folder, only_file, program_folder
from pimviz.core.isa.json_cores import CoreReader
from pimviz.core.isa.json_stream import MAX_VALUE_BYTES, JsonStream
from pimviz.core.isa.json_values import described, is_whole
from pimviz.core.isa.opcodes import MAX_CORES, MAX_INSTRUCTIONS, Op
from pimviz.core.isa.program import Program
from pimviz.core.isa.validation import place, validate
from pimviz.support.errors import PimvizError, expect, quote
from pimviz.support.files import StrPath, read_json
from pimviz.support.units import plural

Cores = dict[int, np.ndarray]

_NUMBER = "(0|[1-9][0-9]{0,8})"
_CORE_KEY = re.compile(f"core{_NUMBER}")
_CORE_FILE = re.compile(rf"core_{_NUMBER}\.(json|pim)")
_MAX_KEYS = 2 * MAX_CORES
_NOT_A_PROGRAM = 'is not a program, which is a JSON object with "config" and "core0", "core1", …'
_GIVE_THE_FOLDER = "holds the instructions of one core; give the folder that has it and config.json"


def read_program(path: StrPath) -> Program:
    """The program in a JSON file (plain or gzip), or in a folder of JSON or binary files.

    The folder may also be the workspace above `pim/`, or one that holds a single program file.
    """
    path = Path(path)
    if not is_folder(path):
        return _read_file(path)
    if folder := program_folder(path):
        return _read_folder(folder)
    return _read_file(only_file(path, "program"))


def as_program(source: Program | StrPath) -> Program:
    """The program itself, or the one at that path."""
    expect(source, Program | str | PathLike, "a program (lower makes one of a dump) or the path of one", "program")
    return source if isinstance(source, Program) else read_program(source)


def _read_file(path: Path) -> Program:
    reader = CoreReader()
    with reader.open(path) as stream:
        if stream.text.startswith(binary.MAGIC) or (stream.peek() == b"[" and _CORE_FILE.fullmatch(path.name)):
            raise PimvizError(_GIVE_THE_FOLDER, path)
        if stream.peek() != b"{":
            raise stream.error(_NOT_A_PROGRAM)
        cores, others = _read_members(stream, reader)
    if "config" not in others:
        if "core_cnt" in others and path.name == "config.json" and not cores:
            return _read_folder(path.parent)
        if "chip_config" in others or "sim_config" in others:
            raise PimvizError("is a chip file, not a program", path)
        raise PimvizError('has no "config", which gives `core_cnt`' if cores else _NOT_A_PROGRAM, path)
    config = others.pop("config")
    count = _core_count(config, path)
    assumptions = reader.assumptions()
    if others:
        assumptions.append(f"{plural(len(others), 'key')} beside the cores ignored, such as {quote(min(others))}.")
    if beyond := sorted(core for core in cores if core >= count):
        if len(cores) == count:
            said = f"`core_cnt` is {count}, but the cores go up to {beyond[-1]}. It is taken to count the cores written"
            assumptions.append(f"{said}, as PIMCOMP-NN means it; pimsim-nn would leave out {_listed(beyond)}.")
            count = beyond[-1] + 1
        else:
            assumptions.append(f"`core_cnt` is {count}, so {_listed(beyond)} beyond it left out, as by pimsim-nn.")
            cores = {core: code for core, code in cores.items() if core < count}
    return _program(cores, count, config, assumptions, path, path, lambda _: path)


def _read_members(stream: JsonStream, reader: CoreReader) -> tuple[Cores, dict[str, Any]]:
    """The cores of the file's object, and its other keys. Of their values, only that of `config` is kept."""
    cores: Cores = {}
    others: dict[str, Any] = {}
    stream.take("{")
    mark = stream.take("}") if stream.peek() == b"}" else ","
    while mark == ",":
        key, offset = stream.value()
        if not isinstance(key, str):
            raise stream.error("is not valid JSON: expected a key in double quotes", offset)
        numbered = _CORE_KEY.fullmatch(key)
        if int(numbered[1]) in cores if numbered else key in others:
            raise stream.error(f"the key {quote(key)} is given twice", offset)
        if len(cores) + len(others) >= _MAX_KEYS:
            raise stream.error(f"has more keys than the limit of {MAX_CORES:,} cores allows", offset)
        stream.take(":")
        if numbered:
            cores[int(numbered[1])] = reader.read(stream, int(numbered[1]))
        else:
            value, _ = stream.value()
            others[key] = value if key == "config" else None
        mark = stream.take(",}")
    stream.finish()
    return cores, others


def _read_folder(folder: Path) -> Program:
    config_path = folder / "config.json"
    config = read_json(config_path, MAX_VALUE_BYTES)
    files = _core_files(folder, _core_count(config, config_path))
    reader = CoreReader()
    cores: Cores = {}
    for core, path in enumerate(files):
        if path.suffix == ".pim":
            cores[core] = binary.read_core(path, core, MAX_INSTRUCTIONS - reader.instructions)
            reader.instructions += len(cores[core])
        else:
            with reader.open(path) as stream:
                cores[core] = reader.read(stream, core)
                stream.finish()
    assumptions = reader.assumptions()
    if unread := sum(int(np.count_nonzero(code["unread_rs2"])) for code in cores.values()):
        said = (
            f"pimsim-nn does not read `rs2` of sadd, ssub and smul from a binary file ({plural(unread, 'instruction')})"
        )
        assumptions.append(f"{said}. Times use r0, as it does; addresses use the register that the file names.")
    return _program(cores, len(files), config, assumptions, folder, config_path, files.__getitem__)


def _core_files(folder: Path, count: int) -> list[Path]:
    """Each core's file."""
    files: dict[int, Path] = {}
    for path in folder_entries(folder):  # In order of name, so that .pim comes after .json, and wins.
        if not path.name.startswith("core_") or is_folder(path):
            continue
        if not (named := _CORE_FILE.fullmatch(path.name)):
            raise PimvizError("starts with core_, but is not named core_<N>.json or core_<N>.pim", path)
        if int(named[1]) >= count:
            raise PimvizError(f"is for core {named[1]}, but `core_cnt` in config.json is {count}", path)
        files[int(named[1])] = path
    for core in range(count):
        if core not in files:
            cause = f"has neither core_{core}.json nor core_{core}.pim, but `core_cnt` in config.json is {count}"
            raise PimvizError(cause, folder)
    return [files[core] for core in range(count)]


def _core_count(config: Any, path: Path) -> int:
    if not isinstance(config, dict) or "core_cnt" not in config:
        raise PimvizError("must be an object that gives `core_cnt`", path, place="config")
    if not is_whole(config["core_cnt"], 1, MAX_CORES):
        cause = f"must be a whole number from 1 to the limit of {MAX_CORES:,}, not {described(config['core_cnt'])}"
        raise PimvizError(cause, path, place="core_cnt")
    return int(config["core_cnt"])


def _program(
    cores: Cores,
    count: int,
    config: dict[str, Any],
    assumptions: list[str],
    path: Path,
    config_path: Path,
    file_of: Callable[[int], Path],
) -> Program:
    group_map = config.get("array_group_map")
    groups: dict[int, Any]
    if group_map is not None:
        groups = _mapped_groups(group_map, cores, config_path)
        if unmapped := sorted(cores.keys() - groups.keys()):
            assumptions.append(f"`array_group_map` leaves out {_listed(unmapped)}, taken to have no array groups.")
    else:
        groups = {core: _stand_in_groups(code, core, file_of(core)) for core, code in cores.items()}
        assumptions.append(
            "The file has no `array_group_map`, so each `group` is taken to be a count of crossbars, as PIMCOMP-NN"
            " writes it, with one array group for each distinct count. Groups that really differ then take turns,"
            " so times may be too long where the reorder buffer holds more than one instruction."
            if any(map(len, groups.values()))
            else "The file has no `array_group_map`, so the cores are taken to have no array groups."
        )
    config = {key: value for key, value in config.items() if key not in ("core_cnt", "array_group_map")}
    code = code_from_cores(cores, groups, core_count=count)
    validate(code, config, path, file_of, ranges_known=True)
    return Program(code, config, tuple(assumptions), path)


def _mapped_groups(group_map: Any, cores: Collection[int], path: Path) -> dict[int, list[int]]:
    if not isinstance(group_map, dict):
        raise PimvizError('must be an object such as {"core0": [1, 4]}', path, place="array_group_map")
    groups = {}
    for core in cores:
        if (counts := group_map.get(f"core{core}")) is None:
            continue
        if not isinstance(counts, list) or not all(is_whole(count, 1, 2**31 - 1) for count in counts):
            cause = f"must be an array of crossbar counts, each a whole number above 0, not {quote(counts)}"
            raise PimvizError(cause, path, place=f"array_group_map.core{core}")
        groups[core] = [int(count) for count in counts]
    return groups


def _stand_in_groups(code: np.ndarray, core: int, path: Path) -> np.ndarray:
    """Make a group for each distinct `group`, with that many crossbars, and renumber the instructions to match."""
    pcs = np.flatnonzero(code["op"] == Op.MVMUL.value)
    counts, first, numbers = np.unique(code["group"][pcs], return_index=True, return_inverse=True)
    if len(counts) and counts[0] == 0:
        cause = "`mvmul` names group 0, which does not exist: the program's config has no `array_group_map`"
        raise PimvizError(cause, path, place=place(core, pcs[first[0]]))
    code["group"][pcs] = numbers
    return counts


def _listed(cores: list[int]) -> str:
    shown = ", ".join(map(str, cores[:5])) + (f" and {len(cores) - 5:,} more" if len(cores) > 5 else "")
    return f"core {shown}" if len(cores) == 1 else f"cores {shown}"
