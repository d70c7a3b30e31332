"""Writing a program in each of its formats."""

from __future__ import annotations

import gzip
import json
import os
import secrets
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa import binary
from pimviz.core.isa.code import Code
from pimviz.core.isa.detect import is_folder
from pimviz.core.isa.opcodes import FIELD_RANGES, FIELDS_OF, INSTRUCTION, OP_NAMES, Op, by_op
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import StrPath, replacing

FORMATS = ("json", "gzip", "json_folder", "binary_folder")

_FORMAT_OF_SUFFIX = {".json": "json", ".gz": "gzip", "": "binary_folder"}
_BATCH = 1 << 16


def save(code: Code, config: dict[str, Any], path: StrPath, format: str | None) -> None:
    """Write the program. Whatever was at `path` stays whole unless all goes well."""
    if format is None:
        format = "binary_folder" if is_folder(path) else _FORMAT_OF_SUFFIX.get(Path(path).suffix.lower())
        if format is None:
            cause = "the name does not tell the format: end it in .json or .gz, or in no suffix for a folder"
            raise PimvizError(f"{cause}, or give `format`", path)
    if format not in FORMATS:
        raise PimvizError(f"there is no program format {quote(format)}; there are {', '.join(FORMATS)}", path)
    if format.endswith("folder"):
        _save_folder(code, config, path, format == "binary_folder")
        return
    with replacing(path) as temporary, temporary.open("wb") as file:
        if format == "json":
            file.writelines(_one_file(code, config))
        else:
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
                packed.writelines(_one_file(code, config))


def _config(code: Code, config: dict[str, Any], cores: list[int]) -> dict[str, Any]:
    groups: dict[str, list[int]] = {f"core{core}": [] for core in cores}
    groups |= {f"core{core}": code.groups(core).tolist() for core in code.core_ids}
    return config | {"core_cnt": code.core_count, "array_group_map": groups}


def _one_file(code: Code, config: dict[str, Any]) -> Iterator[bytes]:
    yield b'{"config": ' + json.dumps(_config(code, config, [])).encode()
    for core in code.core_ids:
        yield f',\n"core{core}": '.encode()
        yield from _json_array(code.records[code.rows(core)])
    yield b"}\n"


def _json_array(code: np.ndarray) -> Iterator[bytes]:
    yield b"["
    for start in range(0, len(code), _BATCH):
        # Programs repeat themselves, so only the distinct instructions are spelled out.
        distinct, which = np.unique(code[start : start + _BATCH].view(f"V{INSTRUCTION.itemsize}"), return_inverse=True)
        texts = np.array([_json_object(values) for values in distinct.view(INSTRUCTION).tolist()], object)
        yield (("," if start else "") + "\n" + ",\n".join(texts[which])).encode()
    yield b"]"


def _json_object(values: tuple[int, ...]) -> str:
    fields = dict(zip(INSTRUCTION.names or (), values, strict=True))
    op = Op(fields["op"])
    fields["rs2"] |= fields["unread_rs2"]
    used = set(FIELDS_OF[op])
    if op == Op.SEND:  # Whichever key is present names the source.
        used.remove("rs1" if fields["rd"] or not fields["rs1"] else "rd")
    # A field that the op does not use is kept unless it is 0, because the front end's energy depends on it.
    given = {name: fields[name] for name in FIELD_RANGES if name in used or fields[name]}
    offset = {name: given.pop(name, 0) for name in ("offset_select", "offset_value")}
    parts = [f'"op":"{OP_NAMES[op]}"', *(f'"{name}":{value}' for name, value in given.items())]
    if op == Op.SLD:
        parts.append(f'"offset_value":{offset.pop("offset_value")}')
    if "offset_select" in used or any(offset.values()):
        parts.append('"offset":{' + ",".join(f'"{name}":{value}' for name, value in offset.items()) + "}")
    return "{" + ",".join(parts) + "}"


def _save_folder(code: Code, config: dict[str, Any], path: StrPath, as_binary: bool) -> None:
    cores = list(range(code.core_count))
    if absent := sorted({*cores} - {*code.core_ids.tolist()}):
        _warn(path, f"a folder holds every core, so absent ones (core {absent[0]} is the first) become empty ones")
    records = code.records
    if as_binary and records["rs2"][by_op(lambda row: "unread_rs2" in row.form.slots)[records["op"]]].any():
        _warn(path, "pimsim-nn takes r0 for the `rs2` of sadd, ssub and smul in a binary file, so times may change")
    with _replacing_folder(path) as folder:
        (folder / "config.json").write_text(json.dumps(_config(code, config, cores)) + "\n")
        for core in cores:
            own = records[code.rows(core)] if core in code.core_ids else records[:0]
            with (folder / f"core_{core}.{'pim' if as_binary else 'json'}").open("wb") as file:
                file.writelines([binary.core_bytes(own)] if as_binary else _json_array(own))


def _warn(path: StrPath, message: str) -> None:
    warnings.warn(f"{os.fspath(path)}: {message}", PimvizWarning, stacklevel=5)


def _is_program_file(path: Path) -> bool:
    is_core = path.name.startswith("core_") and path.suffix in (".json", ".pim")
    return (is_core or path.name == "config.json") and not path.is_dir()


@contextmanager
def _replacing_folder(path: StrPath) -> Iterator[Path]:
    """An empty folder whose files, once all are written, take the place of the program at `path`.

    Other files there, such as weights, stay where they are, and so does the folder, which may be the working one.
    """
    target = Path(os.path.realpath(path))
    staging = (target if target.is_dir() else target.parent) / f".{secrets.token_hex(4)}.saving"
    try:
        staging.mkdir()
        (staging / "new").mkdir()
        yield staging / "new"
        if target.is_dir():
            _swap_files(target, staging)
        else:
            (staging / "new").rename(target)
    except OSError as error:
        raise PimvizError(f"cannot be written: {(error.strerror or str(error)).lower()}", path) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _swap_files(target: Path, staging: Path) -> None:
    # config.json leaves first and arrives last, so that not even a killed process leaves a readable mixture.
    old = sorted(filter(_is_program_file, target.iterdir()))
    new = sorted((staging / "new").iterdir(), reverse=True)
    moves = [(file, staging / file.name) for file in old] + [(file, target / file.name) for file in new]
    done = []
    try:
        for source, destination in moves:
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise
