"""A cursor over a JSON file that is too large to hold, or to turn into Python objects, at once."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import open_bytes

MAX_PROGRAM_BYTES = 1 << 31
"""The most JSON in one program, after decompression."""
MAX_VALUE_BYTES = 1 << 24
"""The longest that `config`, one instruction, or any other one value may be."""
MAX_DECODED_BYTES = 1 << 25
"""The most of a program that Python may have to read: all that is not a plainly spelled instruction."""
CHUNK_BYTES = 1 << 20

_BOM = b"\xef\xbb\xbf"
_NOT_SPACE = re.compile(rb"[^ \t\r\n]")
_FIRST_WINDOW = 256
_LONGEST_TOKEN = 16  # Of those that are not strings, and that give an error where they are cut short.
_DECODER = json.JSONDecoder()


@dataclass
class Spent:
    """The bytes that were read, and those that Python decoded, over all the files of one program."""

    read: int = 0
    decoded: int = 0


class JsonStream:
    """`text` is the part of the file at hand, followed by a zero byte, and `at` is the cursor in it."""

    def __init__(self, stream: BinaryIO, path: Path, spent: Spent) -> None:
        self.path = path
        self.text = b"\0"
        self.at = 0
        self.place: str | None = None
        self._stream = stream
        self._spent = spent
        self._offset = 0
        self._ended = False
        self.fill(len(_BOM))
        if self.text.startswith(_BOM):
            self.at = len(_BOM)
        if self.text.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise PimvizError("is not UTF-8 text; save it as UTF-8", path)
        if not self.peek():
            raise PimvizError("the file is empty", path)

    @property
    def left(self) -> int:
        """The bytes at hand, from the cursor on."""
        return len(self.text) - 1 - self.at

    def fill(self, wanted: int) -> None:
        """Have so many bytes at hand, or all that are left."""
        while self.left < wanted and not self._ended:
            chunk = self._stream.read(max(CHUNK_BYTES, wanted - self.left))
            self._spent.read += len(chunk)
            if self._spent.read > MAX_PROGRAM_BYTES:
                raise PimvizError(f"the program is larger than the limit of {MAX_PROGRAM_BYTES:,} bytes", self.path)
            self._ended = not chunk
            self._offset += self.at
            self.text, self.at = b"".join([self.text[self.at : -1], chunk, b"\0"]), 0

    def peek(self) -> bytes:
        """Move past spaces, and give the next byte; nothing at the end of the file."""
        start = self._offset + self.at
        while True:
            found = _NOT_SPACE.search(self.text, self.at)
            self.at = found.start() if found else self.at
            if self.left or self._ended:
                return self.text[self.at : self.at + min(1, self.left)]
            if self._offset + self.at - start > MAX_VALUE_BYTES:
                raise self.error(f"has more than the limit of {MAX_VALUE_BYTES:,} spaces in a row")
            self.fill(1)

    def take(self, marks: str) -> str:
        """Move past one of these punctuation marks, and give it."""
        mark = self.peek().decode("latin-1")
        if not mark:
            raise self.error("the file is cut off")
        if mark not in marks:
            raise self.error(f"is not valid JSON: expected {' or '.join(map(repr, marks))}, not {quote(mark)}")
        self.at += 1
        return mark

    def value(self) -> tuple[Any, int]:
        """Move past one value. Gives it, and its offset in the file."""
        value, start = self._decode()
        self._spent.decoded += self._offset + self.at - start
        if self._spent.decoded > MAX_DECODED_BYTES:
            cause = f"has more than the limit of {MAX_DECODED_BYTES:,} bytes that are not plainly spelled instructions"
            raise self.error(cause, start)
        return value, start

    def since(self, offset: int) -> bytes:
        """The text from this offset in the file, which `value` has just given, up to the cursor."""
        return self.text[offset - self._offset : self.at]

    def _decode(self) -> tuple[Any, int]:
        self.peek()
        window = _FIRST_WINDOW
        while window <= MAX_VALUE_BYTES:
            self.fill(window)
            # Latin-1 keeps a character for a byte, so that positions in the text are offsets in the file.
            text = self.text[self.at : self.at + min(window, self.left)].decode("latin-1")
            start, is_all = self._offset + self.at, len(text) < window
            try:
                value, end = _DECODER.raw_decode(text)
                if is_all or end < window - _LONGEST_TOKEN:
                    self.at += end
                    if not text[:end].isascii():
                        value = json.loads(text[:end].encode("latin-1").decode(errors="replace"))
                    return value, start
            except json.JSONDecodeError as error:
                unended = error.msg.startswith("Unterminated")
                if is_all and (unended or re.fullmatch(r"[^]},]*", text[error.pos :])):
                    raise self.error("the file is cut off", start + len(text)) from None
                if is_all or (not unended and error.pos < window - _LONGEST_TOKEN):
                    raise self.error(f"is not valid JSON: {error.msg}", start + error.pos) from None
            except (RecursionError, ValueError):
                raise self.error("holds JSON that is nested too deeply, or a number that is too long") from None
            window *= 4
        raise self.error(f"holds a value that is longer than the limit of {MAX_VALUE_BYTES:,} bytes")

    def finish(self) -> None:
        """Insist that nothing but spaces is left."""
        if self.peek():
            raise self.error("is not valid JSON: there is more text after its end")

    def error(self, cause: str, offset: int | None = None) -> PimvizError:
        """An error at this offset in the file, or at the cursor."""
        offset = self._offset + self.at if offset is None else offset
        if not self.path.is_file():  # A pipe cannot be read again.
            return PimvizError(cause, self.path, offset=offset, place=self.place)
        line, line_start, done = 1, 0, 0
        # Lines are counted only now, so that reading a sound file does not pay for it.
        with open_bytes(self.path) as stream:
            while chunk := stream.read(min(CHUNK_BYTES, offset - done)):
                if b"\n" in chunk:
                    line, line_start = line + chunk.count(b"\n"), done + chunk.rindex(b"\n") + 1
                done += len(chunk)
        return PimvizError(cause, self.path, line, column=offset - line_start + 1, place=self.place)
