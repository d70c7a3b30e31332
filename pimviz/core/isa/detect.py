"""Telling programs and chip files from other files, cheaply."""

from __future__ import annotations

import os
import re
from pathlib import Path

from pimviz.core.isa.binary import MAGIC
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath, open_bytes

PROGRAM_NAMES = ("SimulationInfo.gz", "SimulationInfo", "SimulationInfo.json")
NOTES_NAMES = ("VerificationInfo.json", "VerificationInfo.json.gz")
MAPPING_NAMES = ("MappingResult.txt", "MappingResult.txt.gz")
"""What PIMCOMP-NN calls its files, and then what `gzip` or `gunzip` makes of those names."""

_HEAD_BYTES = 1 << 16
_KEY = re.compile(rb'"(?:(chip_config|sim_config)"\s*:|(?:core_cnt|array_group_map)"\s*:|core\d+"\s*:\s*\[)')


def file_kind(path: StrPath) -> str | None:
    """One of "program", "chip" and `None`, going by the file's first bytes."""
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if head.startswith(MAGIC):
        return "program"  # `read_program` then says that a lone binary core needs its folder.
    if not head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") or not (key := _KEY.search(head)):
        return None
    return "chip" if key[1] else "program"


def program_folder(path: StrPath) -> Path | None:
    """The folder with a program's core files: `path` itself, or its `pim/`."""
    for folder in (Path(path) / "pim", Path(path)):
        if is_folder(folder) and any(re.fullmatch(r"core_\d+\.(json|pim)", p.name) for p in folder_entries(folder)):
            return folder
    return None


def compiler_output(path: StrPath) -> Path | None:
    """The folder with PIMCOMP-NN's files: `path` itself, or its `output/`. A program alone does not make one."""
    for folder in (Path(path), Path(path) / "output"):
        is_named = is_folder(folder) and folder.resolve().name == "output"
        if first_file(folder, NOTES_NAMES + MAPPING_NAMES + PROGRAM_NAMES * is_named):
            return folder
    return None


def checkout_of(output: Path) -> Path:
    """The top of the checkout that has this `compiler_output`, or the folder itself if it was copied out."""
    if output.name == "output":
        return output.parent
    return output.resolve().parent if output.resolve().name == "output" else output


def first_file(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if is_file(folder / name)), None)


def only_file(folder: Path, kind: str) -> Path:
    """The folder's one file of this `file_kind`."""
    found = files_of_kind(folder, kind)
    if not found:
        raise PimvizError(f"this folder holds no {kind} file", folder)
    if len(found) > 1:
        raise PimvizError(f"holds {len(found):,} {kind} files; name one, such as {found[0].name}", folder)
    return found[0]


def is_folder(path: StrPath) -> bool:
    """Unlike `Path.is_dir`, this never raises: opening the path then gives the cause."""
    return os.path.isdir(path)  # noqa: PTH112


def is_file(path: StrPath) -> bool:
    """Unlike `Path.is_file`, this never raises."""
    return os.path.isfile(path)  # noqa: PTH113


def files_of_kind(folder: Path, kind: str) -> list[Path]:
    """The folder's files of this `file_kind`. PIMCOMP-NN has its program in `output/`, and its chip above that."""
    named = [path for path in folder_entries(folder) if path.suffix in (".json", ".gz") and is_file(path)]
    found = [path for path in named if path.name not in NOTES_NAMES and file_kind(path) == kind]
    if len(found) != 1 and (output := compiler_output(folder)):
        own = (
            first_file(output, PROGRAM_NAMES)
            if kind == "program"
            else first_file(checkout_of(output), ("config.json",))
        )
        return [own] if own else found
    return found


def folder_entries(folder: Path) -> list[Path]:
    """What the folder holds, in order of name."""
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise PimvizError(f"cannot be read: {(error.strerror or str(error)).lower()}", folder) from error
