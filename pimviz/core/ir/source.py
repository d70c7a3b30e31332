"""A dump's lines. Constants' data is set aside as it is read, so lines are short and the data is held only once."""

from __future__ import annotations

import hashlib
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from pimviz.core.ir.dense import MAX_SHOWN_DATA
from pimviz.core.ir.limits import MAX_LINE_CHARS, MAX_LINES, MAX_TEXT_CHARS
from pimviz.support import files
from pimviz.support.errors import PimvizError

MAX_SHOWN_CHARS = 2000
"""A longer line is shown by its two ends."""

_CHUNK_CHARS = 1 << 20
_HEX = re.compile(rf'"0x[0-9a-fA-F]{{{MAX_SHOWN_DATA - 3}}}[^"]*+"')
_DECIMAL = re.compile(rf"dense<([-+.,\[\]()\s\da-fA-Fxtruls]{{{MAX_SHOWN_DATA + 1},}}+)>")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_HANDLE = re.compile(r"\0(\d+)")


def _chunks(paths: Sequence[Path]) -> Iterator[str]:
    for number, path in enumerate(paths):
        if number:
            yield "\n"
        with files.open_bytes(path) as stream:
            text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
            yield from iter(partial(text.read, _CHUNK_CHARS), "")


class Source:
    """`lines` holds the text, in which a NUL and a number stand for each long run of data."""

    def __init__(self, chunks: Iterable[str], path: Path | None) -> None:
        self.path = path
        self.lines: list[str] = []
        self._data: list[str] = []
        self._numbers: dict[str, int] = {}
        self.text_chars = 0
        waiting: list[str] = []
        total = 0
        for chunk in chunks:
            if not total and "\0" in chunk[:64]:
                kind = "MLIR bytecode; print it as text with mlir-opt" if chunk[:4] == "ML\ufffdR" else None
                raise PimvizError(f"is {kind or 'not UTF-8 text; a dump is MLIR text, saved as UTF-8'}", path)
            total += len(chunk)
            if total > files.MAX_BYTES:
                raise PimvizError(f"is larger than the limit of {files.MAX_BYTES:,} bytes", path)
            before, newline, after = chunk.replace("\0", "\ufffd").rpartition("\n")
            waiting.append(before)
            if newline and not before.endswith((",", "[")):  # Those may be in the midst of a constant.
                self._add(waiting)
            else:
                waiting.append(newline)
            waiting.append(after)
        if any(waiting):
            self._add(waiting)
        self._numbers.clear()

    @classmethod
    def read(cls, path: files.StrPath, parts: Sequence[Path] = ()) -> Source:
        """The file, or the `parts` of a folder one after the other."""
        return cls(_chunks(parts or [Path(path)]), Path(path))

    def _add(self, pieces: list[str]) -> None:
        text = "".join(pieces)
        pieces.clear()
        if "\x1b" in text:
            text = _TERMINAL_COLOUR.sub("", text)
        text = _DECIMAL.sub(self._set_decimal_aside, _HEX.sub(self._set_hex_aside, text))
        self.text_chars += len(text)
        if self.text_chars > MAX_TEXT_CHARS:
            raise PimvizError(f"has more than the limit of {MAX_TEXT_CHARS:,} characters besides constants", self.path)
        if len(self.lines) + text.count("\n") >= MAX_LINES:
            raise PimvizError(f"has more than the limit of {MAX_LINES:,} lines", self.path)
        lines = text.split("\n")
        for number, line in enumerate(lines if len(text) > MAX_LINE_CHARS else (), len(self.lines) + 1):
            if len(line) > MAX_LINE_CHARS:
                raise PimvizError(f"the line is longer than the limit of {MAX_LINE_CHARS:,}", self.path, number)
        self.lines += lines

    def _handle(self, data: str) -> str:
        number = self._numbers.setdefault(data, len(self._data))
        if number == len(self._data):
            self._data.append(data)
        return f"\0{number}"

    def _set_hex_aside(self, match: re.Match[str]) -> str:
        data = match[0]
        if "\n" not in data:
            return f'"{self._handle(data)}"'
        damaged, newline, rest = data.partition("\n")  # The quote that closes it is missing.
        return f'"{self._handle(damaged)}{newline}{rest}'

    def _set_decimal_aside(self, match: re.Match[str]) -> str:
        data = match[1]
        return "dense<" + self._handle(data) + "\n" * data.count("\n") + ">"

    def data(self, text: str) -> str:
        """The data that `text` stands for, if it is a handle, bare or in quotes. Otherwise `text`."""
        match = _HANDLE.fullmatch(text.strip('"'))
        return self._data[int(match[1])] if match else text

    def digested(self, text: str) -> str:
        """The text with a short digest for each handle, so that it compares across files."""

        def digest(match: re.Match[str]) -> str:
            return "…" + hashlib.sha256(self._data[int(match[1])].encode()).hexdigest()[:12]

        return _HANDLE.sub(digest, text) if "\0" in text else text

    def shown(self, number: int) -> str:
        """Line `number`, fit to show: without constants' data, and not huge."""
        line = self.lines[number - 1]
        if "\0" in line:
            line = _HANDLE.sub("…", line)
        if len(line) > MAX_SHOWN_CHARS:
            return f"{line[: MAX_SHOWN_CHARS * 3 // 4]} … {line[-MAX_SHOWN_CHARS // 4 :]}"
        return line
