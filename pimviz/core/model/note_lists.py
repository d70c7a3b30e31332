"""Reading each core's list of notes into `NOTE` records."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pimviz.core.isa.json_stream import JsonStream
from pimviz.core.isa.opcodes import MAX_CORES
from pimviz.core.model.kernels.records import FIELD_OF, FIELDS, KEYS, NEEDS, NOTE, OPERATION_OF, STAGE_OF, Stage
from pimviz.core.model.kernels.scanning import scan_notes
from pimviz.support.errors import PimvizError, quote

MAX_NOTES = 12_000_000
SMALL_BYTES = 1 << 23
"""Python decodes a file of up to this size sooner than the compiled scanner could be loaded."""

_FIRST_ROOM = 1 << 12
_MOST = 2**31 - 1
_ABSENT = tuple(-1 if field == "node" else 0 for field in FIELDS)


def items(stream: JsonStream, brackets: str) -> Iterator[None]:
    """Once for each item of an object or an array, with the cursor before that item."""
    stream.take(brackets[0])
    mark = stream.take(brackets[1]) if stream.peek() == brackets[1].encode() else ","
    while mark == ",":
        yield
        mark = stream.take("," + brackets[1])


def keys(stream: JsonStream) -> Iterator[str]:
    """The keys of an object, each with the cursor before its value."""
    seen = set()
    for _ in items(stream, "{}"):
        key, offset = stream.value()
        if not isinstance(key, str):
            raise stream.error("is not valid JSON: expected a key in double quotes", offset)
        if key in seen:
            raise stream.error(f"the key {quote(key)} is given twice", offset)
        seen.add(key)
        stream.take(":")
        yield key


class NoteReader:
    """`advanced` is called after each piece of the file."""

    def __init__(self, stream: JsonStream, advanced: Callable[[], None]) -> None:
        self._stream = stream
        self._advanced = advanced
        self._table = np.zeros((_FIRST_ROOM, len(FIELDS)), np.int32)
        self._count = 0
        self._starts = [0]
        stream.fill(SMALL_BYTES + 1)
        self._is_small = stream.left <= SMALL_BYTES

    def read_cores(self) -> tuple[np.ndarray, np.ndarray]:
        """Read `core_list`. Gives the records, and where each core's start and the last one's end."""
        stream = self._stream
        for core, _ in enumerate(items(stream, "[]")):
            if core >= MAX_CORES:
                raise stream.error(f"has more than the limit of {MAX_CORES:,} cores")
            if stream.peek() == b"[" and not self._is_small:
                for _ in items(stream, "[]"):
                    self._scan_some()
            else:
                notes, offset = stream.value()
                if not isinstance(notes, list | None):
                    raise stream.error(f"the notes of core {core} must be an array, or null", offset)
                self._add(notes or [])
            self._starts.append(self._count)
            self._advanced()
        self._table.resize((self._count, len(FIELDS)), refcheck=False)
        return self._table.view(NOTE).reshape(-1), np.array(self._starts, np.int64)

    def _scan_some(self) -> None:
        """One note at least. Python decodes one that is cut by the end of the piece, faulty or oddly spelled."""
        stream = self._stream
        self._make_room(1)
        stream.peek()
        text, rows = np.frombuffer(stream.text, np.uint8), self._table[self._count :]
        eights = np.ndarray(max(0, len(text) - 7), np.uint64, stream.text, strides=(1,))
        stream.at, count = scan_notes(text, eights, stream.at, rows, rows.view(np.float32))
        self._count += count
        self._advanced()
        if not count:
            self._add([stream.value()[0]])

    def _add(self, notes: list[Any]) -> None:
        rows: list[tuple[float, ...]] = []
        try:
            rows.extend(map(_record, notes))
        except ValueError as error:
            place = f"core {len(self._starts) - 1}, note {self._count + len(rows) - self._starts[-1]}"
            raise PimvizError(str(error), self._stream.path, place=place) from None
        self._make_room(len(rows))
        with np.errstate(over="ignore"):  # Noise in an `imm_value` may be past single precision.
            self._table.view(NOTE)[self._count : self._count + len(rows), 0] = np.array(rows, NOTE)
        self._count += len(rows)

    def _make_room(self, more: int) -> None:
        if (needed := self._count + more) > MAX_NOTES:
            raise self._stream.error(f"has more than the limit of {MAX_NOTES:,} notes")
        if needed > len(self._table):
            self._table.resize((needed + needed // 4, len(FIELDS)), refcheck=False)


def _record(note: Any) -> tuple[float, ...]:
    """A decoded note's fields. Raises `ValueError` if one that its operation needs is absent or unsound."""
    if not isinstance(note, dict):
        raise ValueError(f"a note must be an object, not {quote(note)}")
    given: dict[str, float] = {}
    for key, value in note.items():
        if (field := FIELD_OF.get(key)) is None:
            continue
        if field in ("operation", "stage"):
            if isinstance(value, str) and (field == "stage" or value in OPERATION_OF):
                given[field] = STAGE_OF.get(value, Stage.OTHER) if field == "stage" else OPERATION_OF[value]
        elif type(value) in (int, float) and (abs(value) <= _MOST and value % 1 == 0):
            given[field] = value
        elif field == "imm" and (value is None or type(value) in (int, float)):
            # The compiler's JSON library writes NaN as null.
            given[field] = math.nan if value is None else float(str(value))
    for field in NEEDS[int(given["operation"])] if "operation" in given else ["operation"]:
        if field not in given:
            raise ValueError(_fault(note, field))
    return tuple(map(given.get, FIELDS, _ABSENT))


def _fault(note: dict[str, Any], field: str) -> str:
    spellings = KEYS[field].split()
    if (key := next((key for key in spellings if key in note), None)) is None:
        return f"the note has no {' or '.join(f'`{key}`' for key in spellings)}"
    if note.get("operation") in ("VTANH", "VSIGMOID") and key.endswith("_address"):
        cause = "PIMCOMP-NN gives a fused Tanh or Sigmoid no addresses in the batch pipeline; compile with -p=element"
        return f"`{key}` is {quote(note[key])}: {cause}"
    kinds = {"operation": "one that the compiler writes", "stage": "text", "imm": "a number"}
    return f"`{key}` is {quote(note[key])}, which is not {kinds.get(field, 'a whole number of 32 bits')}"
