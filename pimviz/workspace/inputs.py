"""A workspace's files: where they are, what has been read from them, and whether they have changed since."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pimviz.analysis.contents import Contents, Stamp, stamp_of, survey
from pimviz.core.ir import Dump, read_ir
from pimviz.core.isa import Chip, detect
from pimviz.core.isa.chip import network_file
from pimviz.core.model import Compiled
from pimviz.support.errors import PimvizError
from pimviz.support.files import StrPath

_WITHOUT = {
    "program": "Times, energies and values need the program",
    "notes": "Each instruction's layer, and the check of values, need the compiler's notes",
    "mapping": "The core of an array group that is never read is not known",
    "onnx": "The check of values needs the network",
}


class Inputs:
    """`given` has the parts that were handed over as objects, and `stamps` each file's state when opened."""

    def __init__(self, path: Path | None, contents: Contents, given: dict[str, Any]) -> None:
        self.path = path
        self.contents = contents
        self.given = given
        self.stamps = contents.stamps()
        self.compiled = contents.compile and Compiled(contents.compile, given.get("program"))
        self.named_onnx: Path | None = None
        self.dumps: dict[Path, Dump] = {}
        self.network: dict[Path, Stamp | None] = {}
        """The chip's network file, which may not exist yet."""
        self._is_loaded = False

    @property
    def is_compiler_folder(self) -> bool:
        """Whether it is all of PIMCOMP-NN's output, and not its program file alone."""
        return self.compiled is not None and self.path != self.contents.program

    def mark_loaded(self, model: StrPath | None) -> None:
        """The contents are all that the path holds, so a file that appears there later is a change."""
        self._is_loaded, self.named_onnx = True, None if model is None else Path(model)

    def read_dump(self, path: Path) -> Dump:
        if path not in self.dumps:
            self.dumps[path] = read_ir(path)
        return self.dumps[path]

    def watch_network(self, chip: Chip) -> None:
        if chip.path is not None and (path := network_file(chip)) is not None:
            self.network = {path: stamp_of(path)}

    def unchanged(self) -> list[Path]:
        return [path for path, stamp in self.stamps.items() if stamp_of(path) == stamp]

    def is_chip_unchanged(self) -> bool:
        files = self.network | ({} if (chip := self.contents.chip) is None else {chip: self.stamps.get(chip)})
        return all(stamp_of(path) == stamp for path, stamp in files.items())

    def has_changed(self) -> bool:
        contents = self.contents
        if self._is_loaded and self.path is not None and detect.is_folder(self.path):
            contents = contents_at(self.path, self.given.get("chip"), self.named_onnx)
        return contents != self.contents or contents.stamps() != self.stamps or not self.is_chip_unchanged()

    def adopt(self, old: Inputs, unchanged: list[Path]) -> set[str]:
        """Keep what `old` read from unchanged files. Gives the parts whose own files are all as they were."""
        self.dumps = {path: dump for path, dump in old.dumps.items() if path in unchanged and path in self.stamps}
        if self.compiled and old.compiled:
            self.compiled = old.compiled.reopened(self.compiled.files, unchanged)

        def stamps(inputs: Inputs, part: str) -> object:
            place = getattr(inputs.contents, part)
            return place, {path: stamp for path, stamp in inputs.stamps.items() if _is_of(path, place)}

        parts = ("dumps", "program", "chip", "trace", "graph", "generator", "sweep", "onnx")
        same = {part for part in parts if stamps(self, part) == stamps(old, part)} - (old.given.keys() - {"chip"})
        mapping = self.compiled and self.compiled.files.mapping  # It can raise the chip's count of cores.
        if not old.is_chip_unchanged() or (mapping and mapping not in unchanged):
            same.discard("chip")
        sources = {"dumps", "program", "trace", "onnx"}
        if sources <= same and self.contents.compile == old.contents.compile:
            notes = [self.compiled.files.notes, self.compiled.files.mapping] if self.compiled else []
            same |= {"model"} if all(path in unchanged for path in notes if path) else set()
        return same


def _is_of(file: Path, part: Path | tuple[Path, ...] | None) -> bool:
    return not {file, *file.parents}.isdisjoint(part if isinstance(part, tuple) else [part])


def contents_at(path: Path, chip: Chip | None, model: StrPath | None) -> Contents:
    """What the path holds, with the chip and the ONNX file that were named."""
    contents = survey(path)
    if chip is not None:
        contents = contents.with_chip(chip.path)
    if model is not None and not detect.is_file(model):
        raise PimvizError("cannot be read: no such file", model)
    return contents if model is None else contents.with_onnx(Path(model))


def missing_files(inputs: Inputs) -> list[str]:
    """A sentence for each of the compiler's files that is missing or not used: what needs it, and how to get it."""
    if (compiled := inputs.compiled) is None:
        return []
    files = compiled.files
    said = [f"{cost}, but {files.lack(part)}." for part, cost in _WITHOUT.items() if getattr(files, part) is None]
    said += [f"{_WITHOUT[part]}, but {why}." for part, why in compiled.set_aside.items()]
    if inputs.contents.chip is None and "chip" not in inputs.given and files.program:
        where = (
            "open the folder for the compiler's own" if files.chip else "there is no config.json; name it with chip="
        )
        said.append(f"Real times and energies need the chip: {where}.")
    return said
