"""Telling programs and chip files from other files, cheaply."""

from __future__ import annotations

import re
from pathlib import Path

from pimviz.files import StrPath, open_bytes

_HEAD_BYTES = 1 << 16
_KEY = re.compile(rb'"(?:(chip_config|sim_config)"\s*:|(?:core_cnt|array_group_map)"\s*:|core\d+"\s*:\s*\[)')


def file_kind(path: StrPath) -> str | None:
    """ "program", "chip" or `None`, going by the file's first bytes."""
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if head.startswith(b"PIMB"):
        return "program"  # `read_program` then says that a lone binary core needs its folder.
    if not head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") or not (key := _KEY.search(head)):
        return None
    return "chip" if key[1] else "program"


def program_folder(path: StrPath) -> Path | None:
    """The folder with a program's `config.json` and core files: `path` itself, or its `pim/`."""
    for folder in (Path(path) / "pim", Path(path)):
        if (folder / "config.json").is_file() and any(folder.glob("core_*")):
            return folder
    return None
