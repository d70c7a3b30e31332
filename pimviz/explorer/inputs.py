"""The files that an explorer has read, as they were when it read them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from pimviz.analysis.contents import Stamp, stamp_of


@dataclass(frozen=True)
class InputFile:
    name: str
    bytes: int
    sha256: str | None
    """`None` if the file has changed since it was read, so that its hash would be of other content."""


@dataclass
class InputFiles:
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)
    _hashes: dict[Path, str] = field(default_factory=dict)

    def note(self, *paths: Path) -> None:
        for path in paths:
            if path not in self.stamps:
                self.stamps[path] = stamp_of(path)

    def changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.stamps.items())

    def described(self) -> list[InputFile]:
        return [InputFile(path.name, stamp.bytes, self._hash(path)) for path, stamp in self.stamps.items() if stamp]

    def _hash(self, path: Path) -> str | None:
        if path not in self._hashes and stamp_of(path) == self.stamps[path]:
            with path.open("rb") as file:
                self._hashes[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return self._hashes.get(path)
