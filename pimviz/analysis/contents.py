"""Telling what kind of file a path is, and which files of a folder matter."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pimviz.analysis.generators import is_generator
from pimviz.core import ir, isa
from pimviz.core.ir.folders import tree_files
from pimviz.core.isa import detect
from pimviz.core.model import Files, find_files
from pimviz.core.model.files import onnx_files
from pimviz.support.errors import PimvizError
from pimviz.support.files import open_bytes, read_json, read_text
from pimviz.support.units import plural

_HEAD_BYTES = 1 << 16
_BY_SUFFIX = {
    ".mlir": "dump",
    ".parquet": "trace",
    ".csv": "trace",
    ".tsv": "trace",
    ".jsonl": "sweep",
    ".pim": "program",
    ".cc": "generator",
    ".cpp": "generator",
    ".cxx": "generator",
    ".onnx": "onnx",
    ".html": "page",
    ".htm": "page",
}
_REFUSED = {
    "onnx": "is an ONNX model; open the folder that the compiler wrote, and name this file with model= (--model)",
    "page": "is a web page; open a report in a browser, and give pimviz the files that it was made from",
}
_JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\{(?!-#)|\[\s*[{\]])")
_PAGE_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype\s+)?html\b", re.IGNORECASE)
_MLIR_SIGN = re.compile(rb"%[\w.]+ = |\bmodule\b|\bfunc\.func\b")
_BY_JSON_KEY = {
    b'"pimviz sweep"': "sweep",
    b'"traceEvents"': "trace",
    b'"ph"': "trace",
    b'"tasks"': "graph",
    b'"edges"': "graph",
}


class Stamp(NamedTuple):
    bytes: int
    modified_ns: int
    changed_ns: int
    """A copy that keeps the time of modification still moves this."""


@dataclass(frozen=True)
class Contents:
    """Where each part of a workspace is."""

    dumps: tuple[Path, ...] = ()
    program: Path | None = None
    chip: Path | None = None
    trace: Path | None = None
    graph: Path | None = None
    generator: Path | None = None
    sweep: Path | None = None
    onnx: Path | None = None
    compile: Files | None = None
    """Where PIMCOMP-NN wrote the program: its other files."""
    reports: tuple[Path, ...] = ()
    """Text that the compiler or another simulator printed."""
    passed_over: tuple[Path, ...] = ()
    """Files of a kind of which the folder has several, so that none was picked."""
    chip_given: bool = False

    def with_chip(self, path: Path | None) -> Contents:
        others = tuple(other for other in self.passed_over if kind_of(other) != "chip")
        return dataclasses.replace(self, chip=path, chip_given=True, passed_over=others)

    def with_onnx(self, path: Path) -> Contents:
        return dataclasses.replace(self, onnx=path, compile=self.compile and self.compile.with_onnx(path))

    def stamps(self) -> dict[Path, Stamp]:
        """Each input file that exists, with what would show a change to it."""
        parts = [*self.dumps, self.program, self.chip, self.trace, self.graph, self.generator, self.sweep, self.onnx]
        parts += [self.compile.notes, self.compile.mapping] if self.compile else []
        paths = [file for part in parts if part for file in files_of(part)]
        return {path: stamp for path in paths if (stamp := stamp_of(path))}


def files_of(part: Path) -> list[Path]:
    """The file itself, or those of a program's folder or of a tree of passes."""
    return (tree_files(part) or sorted(part.iterdir())) if part.is_dir() else [part]


def stamp_of(path: Path) -> Stamp | None:
    if not detect.is_file(path):
        return None
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def kind_of(path: Path) -> str | None:
    """The field of `Contents` that a file belongs in ("dump" for `dumps`), "page" for HTML, `None` for other JSON."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind := _BY_SUFFIX.get(suffix):
        return kind
    if path.name in detect.NOTES_NAMES + detect.MAPPING_NAMES and detect.is_file(path):
        return "compile"
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if _PAGE_START.match(head):
        return "page"
    if _JSON_START.match(head) or (suffix == ".json" and not _MLIR_SIGN.search(head)):
        return next((kind for key, kind in _BY_JSON_KEY.items() if key in head), None) or isa.file_kind(path)
    return isa.file_kind(path) or ("generator" if is_generator(path) else "dump")


def survey(path: Path) -> Contents:
    """What a file is, or what a folder holds."""
    if detect.is_folder(path):
        return _survey_folder(path)
    if (kind := kind_of(path)) is None:
        read_text(path), read_json(path)  # Each names its own cause, if there is one.
        raise PimvizError("is JSON, but not a program, a chip, a task graph or a Chrome trace", path)
    if kind in _REFUSED:
        raise PimvizError(_REFUSED[kind], path)
    if kind == "compile":
        return _survey_folder(path.parent)
    if kind == "program" and (files := find_files(path.parent)) and files.program == path:
        return Contents(program=path, onnx=files.onnx, compile=files)
    return Contents(dumps=(path,)) if kind == "dump" else Contents(**{kind: path})  # type: ignore[arg-type]


def _survey_folder(folder: Path) -> Contents:
    name = folder.resolve().name
    if name == "dialects" or (name == "pim" and (folder / "config.json").is_file()):
        folder = folder.parent if folder.name == name else folder.resolve().parent
    found: dict[str, list[Path]] = {}
    program = isa.program_folder(folder)
    for file in _files_in(folder):
        is_part_of_program = program == folder and (file.name == "config.json" or file.name.startswith("core_"))
        if file.suffix in (".json", ".gz", ".parquet") and not is_part_of_program and (kind := _kind_or_none(file)):
            found.setdefault(kind, []).append(file)
    if program is not None:
        found["program"] = [program]
    found["onnx"], compile = list(onnx_files(folder)), find_files(folder)
    if compile and len(programs := found.get("program", [])) == 1 and compile.program not in programs:
        compile = None  # The folder has a program of its own.
    if compile:
        found["onnx"] = list(compile.onnx_files)
        found |= {kind: [file] for kind in ("program", "chip") if (file := getattr(compile, kind))}
    if "program" in found or compile:  # A saved trace may be of an older compile.
        found.pop("trace", None)
    kinds = {kind: files for kind, files in found.items() if kind in ("program", "chip", "trace", "graph", "onnx")}
    contents = Contents(
        dumps=tuple(ir.dump_files(folder)),
        compile=compile,
        reports=tuple(_files_in(folder / "reports")),
        passed_over=tuple(file for kind, files in kinds.items() if len(files) > 1 and kind != "onnx" for file in files),
        **{kind: files[0] for kind, files in kinds.items() if len(files) == 1},  # type: ignore[arg-type]
    )
    if not (contents.dumps or contents.program) and (inner := sorted(folder.glob("*/dialects"))):
        names = ", ".join(path.parent.name for path in inner[:3]) + (", …" if inner[3:] else "")
        raise PimvizError(f"holds {plural(len(inner), 'workspace')} ({names}): name one", folder)
    if not (contents.dumps or contents.program or contents.trace or contents.graph or compile):
        cause = "holds no dump (dialects/*.mlir), program (pim/config.json) or trace"
        if several := ", ".join(file.name for file in contents.passed_over[:3]):
            cause = f"holds several files that could be meant ({several}, …): name one"
        elif found["onnx"] or name == "output" or detect.is_folder(folder / "output"):
            cause += "; PIMCOMP-NN writes its program to output/ with -s=YES, and its notes with -v=YES"
        raise PimvizError(cause, folder)
    return contents


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.is_file() and not path.name.startswith("."))


def _kind_or_none(path: Path) -> str | None:
    """A folder holds other things too. One of those that cannot be read is no reason to refuse the folder."""
    try:
        return kind_of(path)
    except PimvizError:
        return None
