"""Reading a program from one file or from a folder."""

from __future__ import annotations

from pathlib import Path

from pimviz.files import StrPath, read_json
from pimviz.isa.program import Program, assemble


def read_program(path: StrPath) -> Program:
    """The program in a JSON file (plain or gzip), or in a folder of JSON or binary files."""
    data = read_json(path)
    config = data.pop("config")
    groups = {int(key[4:]): counts for key, counts in config.get("array_group_map", {}).items()}
    cores = {int(key[4:]): assemble(listed) for key, listed in data.items()}
    return Program.from_cores(cores, groups, core_count=config["core_cnt"], config=config, path=Path(path))


def as_program(source: Program | StrPath) -> Program:
    """The program itself, or the one at that path."""
    return source if isinstance(source, Program) else read_program(source)
