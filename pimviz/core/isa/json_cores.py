"""A core's JSON array of instructions, as records."""

from __future__ import annotations

import difflib
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pimviz.core.isa.code import join_records
from pimviz.core.isa.json_stream import MAX_DECODED_BYTES, JsonStream, Spent
from pimviz.core.isa.json_values import described
from pimviz.core.isa.opcodes import FIELD_RANGES, INSTRUCTION, MAX_INSTRUCTIONS, OP_NAMES, out_of_range
from pimviz.core.isa.scanner import words
from pimviz.core.isa.scanner.instructions import VALUES, scan
from pimviz.core.isa.validation import NO_SOFTMAX, place
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import open_bytes
from pimviz.support.units import plural

MAX_ODD_INSTRUCTIONS = 200_000
"""The most instructions that may be spelled so oddly, as with escapes in their keys, that Python must read them."""

_BLOCK = 1 << 18
# What reading takes without the scanner: seconds for a byte of JSON, and the bytes of JSON in one of gzip.
_PLAIN_SECONDS_A_BYTE = 1e-7
_GZIP_RATIO = 40
_MOST_PLAIN_BYTES = MAX_DECODED_BYTES // 2  # Past this the scanner takes over, whatever the file's size promised.
_MOST_PLAIN_INSTRUCTIONS = MAX_ODD_INSTRUCTIONS // 2
_NEXT_OBJECT = re.compile(rb"[ \t\r\n]*,[ \t\r\n]*(\{[^{}]*(?:\{[^{}]*\}[^{}]*)?\})")
_OFFSET_FIELDS = ("offset_select", "offset_value")
_NOTES = {
    words.IGNORED_KEY: "Keys that are no field of an instruction are ignored",
    words.FRACTION: "Fractions are cut to whole numbers, as pimsim-nn cuts them",
    words.RESPELLED: "Other spellings of an op, which pimsim-nn refuses, are read as that op",
}


class CoreReader:
    """Reads the cores of one program, from one file or from many, and holds them to the limits together."""

    def __init__(self) -> None:
        self.instructions = 0
        self._spent = Spent()
        self._runs = 0
        self._free = np.zeros(0, INSTRUCTION)
        self._noted = np.zeros(len(_NOTES), np.int64)
        self._examples: dict[int, str] = {}
        self._scans = False
        self._seen: dict[bytes, bytes] = {}

    @contextmanager
    def open(self, path: Path) -> Iterator[JsonStream]:
        """A cursor at the start of the file."""
        with open_bytes(path) as stream:
            size = path.stat().st_size * (_GZIP_RATIO if isinstance(stream, gzip.GzipFile) else 1)
            self._scans = self._scans or scan.pays(size * _PLAIN_SECONDS_A_BYTE)
            yield JsonStream(stream, path, self._spent)

    def assumptions(self) -> list[str]:
        """What was passed over or changed so far."""
        return [
            f"{_NOTES[kind]} (in {plural(self._noted[kind], 'instruction')}; the first is {example})."
            for kind, example in sorted(self._examples.items())
        ]

    def read(self, stream: JsonStream, core: int) -> np.ndarray:
        """The array of instructions at the cursor, each op and field in range."""
        stream.place = f"core {core}"
        pieces: list[np.ndarray] = []
        first = self.instructions
        filled = 0
        if stream.peek() != b"[":
            value, offset = stream.value()
            if value is not None:  # JsonCpp, which PIMCOMP-NN uses, writes null for an array that it never added to.
                raise stream.error(f"must be an array of instructions, not {quote(value)}", offset)
        else:
            stream.take("[")
            mark = stream.take("]") if stream.peek() == b"]" else ","
            while mark == ",":
                if filled == len(self._free):
                    pieces += [self._free] if filled else []
                    self._free, filled = np.zeros(_BLOCK, INSTRUCTION), 0
                stream.place = place(core, self.instructions - first)
                filled += self._read_run(stream, self._free[filled:])
                stream.place = f"core {core}, after instruction {self.instructions - first - 1}"
                mark = stream.take(",]")
        stream.place = None
        last, self._free = self._free[:filled], self._free[filled:]
        return join_records([*pieces, last]) if pieces else last

    def _read_run(self, stream: JsonStream, code: np.ndarray) -> int:
        """Read one instruction in Python, and as many after it as can be taken faster. Gives how many in all."""
        value, offset = stream.value()
        try:
            notes = _fill(code[0], value)
        except ValueError as error:
            raise stream.error(str(error), offset) from None
        for kind, example in notes.items():
            self._noted[kind] += 1
            self._examples.setdefault(kind, f"{stream.place}: {example}")
        if self._scans or self._runs > _MOST_PLAIN_INSTRUCTIONS or self._spent.read > _MOST_PLAIN_BYTES:
            text, room = np.frombuffer(stream.text, np.uint8), np.empty(VALUES, np.int64)
            stream.at, count = scan(text, stream.at, code[1:], self._noted, room)
        else:
            if not notes:
                self._seen[stream.since(offset)] = code[:1].tobytes()
            count = self._repeats(stream, code[1:])
        count += 1
        self.instructions += count
        self._runs += 1
        if self.instructions > MAX_INSTRUCTIONS:
            raise PimvizError(f"the program has more than the limit of {MAX_INSTRUCTIONS:,} instructions", stream.path)
        if self._runs > MAX_ODD_INSTRUCTIONS:
            cause = f"more than the limit of {MAX_ODD_INSTRUCTIONS:,} instructions have escapes in a key or in the op"
            raise stream.error(f"{cause}, NaN, or deep nesting; write them plainly", offset)
        return count

    def _repeats(self, stream: JsonStream, code: np.ndarray) -> int:
        """Take the instructions that are spelled exactly as earlier ones were, which in a real program most are."""
        records: list[bytes] = []
        while len(records) < len(code) and (found := _NEXT_OBJECT.match(stream.text, stream.at)):
            if (record := self._seen.get(found[1])) is None:
                break
            records.append(record)
            stream.at = found.end()
        code[: len(records)].view(np.uint8).data[:] = b"".join(records)
        return len(records)


def _fill(record: Any, instruction: Any) -> dict[int, str]:
    """Fill the record from a decoded instruction, or raise `ValueError`. Gives an example of each thing to be noted."""
    if not isinstance(instruction, dict):
        raise ValueError(f"an instruction must be an object, not {quote(instruction)}")
    name, offset = instruction.get("op"), instruction.get("offset", {})
    record["op"] = _op_code(name)
    if not isinstance(offset, dict):
        raise ValueError(f"`offset` must be an object with `offset_select` and `offset_value`, not {quote(offset)}")
    outer = {*FIELD_RANGES} - {*_OFFSET_FIELDS} | ({"offset_value"} if name == "sld" else set())
    members = [(key, value, key in _OFFSET_FIELDS) for key, value in offset.items()]
    members += [(key, value, key in outer) for key, value in instruction.items() if key not in ("op", "offset")]
    notes = {words.RESPELLED: f"`{name}` for `{OP_NAMES[record['op']]}`"} if name in words.ALIASES else {}
    for key, value, is_field in members:
        if not is_field:
            notes.setdefault(words.IGNORED_KEY, quote(key))
            continue
        if not isinstance(value, int | float) or value != value:
            raise ValueError(f"`{key}` must be a number, not {described(value)}")
        low, high = FIELD_RANGES[key]
        if not low - 1 < value < high + 1:
            raise ValueError(out_of_range(key, value if abs(value) < 1e30 else "a huge number"))
        record[key] = int(value)
        if value != int(value):
            notes.setdefault(words.FRACTION, f"`{key}` of {value}")
    return notes


def _op_code(name: Any) -> int:
    if name is None:
        raise ValueError("the instruction has no `op`")
    if name == "vsoftmax":
        raise ValueError(NO_SOFTMAX)
    if not isinstance(name, str) or name not in words.OP_CODES:
        nearest = difflib.get_close_matches(str(name)[:20].lower(), words.OP_CODES, 1)
        raise ValueError(f"the op {quote(name)} is not known" + "".join(f"; did you mean {op!r}?" for op in nearest))
    return words.OP_CODES[name]
