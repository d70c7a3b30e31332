"""The records of a Chrome trace, put together into slices and flows by the rules of Perfetto's importer."""

from __future__ import annotations

import bisect
import collections
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from pimviz.core.isa.json_values import is_whole
from pimviz.core.trace.formats.chrome_writing import MESSAGE
from pimviz.core.trace.formats.foreign import Fault
from pimviz.support.errors import quote

TICKS_PER_US = 10**8
"""Times are whole ticks, because a float cannot hold a nanosecond of a time that counts from 1970."""

Thread = tuple[Any, Any]

_OPENING, _CLOSING, _INSTANT, _FLOW = ("B", "b"), ("E", "e"), ("i", "I", "R", "n"), ("s", "t", "f")
_TIMED = frozenset(("X", *_OPENING, *_CLOSING, *_INSTANT, *_FLOW))
_DECIMAL = re.compile(r"[-+]?[0-9]{1,24}(\.[0-9]{0,40})?([eE][-+]?[0-9]{1,2})?")
_MOST_NESTED = 1024


@dataclass(slots=True, eq=False)
class Slice:
    """`number` is its record's place in the file. Its `end` is `None` if it never ends."""

    number: int
    thread: Thread
    start: int
    end: int | None
    name: Any
    category: Any
    args: dict[str, Any]


class Flow(NamedTuple):
    """An arrow, with the `time` and `args` of the record at which it leaves."""

    source: Slice
    target: Slice
    time: int
    args: dict[str, Any]


class _Mark(NamedTuple):
    """A record that means something only with others: an end of a slice, or a point of a flow."""

    time: int
    phase: str
    thread: Thread
    record: dict[str, Any]
    piece: Slice | None = None


class Contents:
    """A file's `slices` and `flows`, the names of its threads, and a count of what is `left_out`, by cause."""

    def __init__(self, records: list[Any], fault: Fault) -> None:
        self.slices: list[Slice] = []
        self.flows: list[Flow] = []
        self.process_names: dict[Any, str] = {}
        self.thread_names: dict[Thread, str] = {}
        self.left_out: collections.Counter[str] = collections.Counter()
        self._ends: list[_Mark] = []
        self._points: list[_Mark] = []
        for number, record in enumerate(records):
            if not isinstance(record, dict):
                raise fault(number, f'must be an object with "ph", not {quote(record)}')
            if record:  # Some writers end with {} to take up the last comma.
                self._add(number, record)
        self._close_slices()
        self._follow_flows()

    def _add(self, number: int, record: dict[str, Any]) -> None:
        phase, name, args = str(record.get("ph")), record.get("name"), _args(record)
        thread = _id(record.get("pid", 0)), _id(record.get("tid", 0))
        if phase == "M":
            if name == "process_name" and "name" in args:
                self.process_names[thread[0]] = str(args["name"])
            elif name == "thread_name" and "name" in args:
                self.thread_names[thread] = str(args["name"])
        elif phase not in _TIMED:
            self.left_out[f"of phase {quote(phase)}" if "ph" in record else 'with no "ph"'] += 1
        elif (time := _ticks(record.get("ts"))) is None:
            self.left_out['whose "ts" is not a number'] += 1
        elif phase in _FLOW:
            self._points.append(_Mark(time, phase, thread, record))
        elif phase in _CLOSING:
            self._ends.append(_Mark(time, phase, thread, record))
        elif (length := _ticks(record.get("dur")) if phase == "X" else 0) is None:
            self.left_out['whose "dur" is not a number'] += 1
        elif length < 0 and length != -TICKS_PER_US:
            self.left_out['whose "dur" is negative'] += 1
        elif phase != "i" or record.get("cat") != MESSAGE:  # Our own marks of arrival are no events.
            end = None if length < 0 or phase in _OPENING else time + length
            self.slices.append(piece := Slice(number, thread, time, end, name, record.get("cat"), args))
            if phase in _OPENING:
                self._ends.append(_Mark(time, phase, thread, record, piece))
            if "bind_id" in record and ((leaves := record.get("flow_out")) or record.get("flow_in")):
                step = "f" if not leaves else "t" if record.get("flow_in") else "s"
                self._points.append(_Mark(time, step, thread, {"id": record["bind_id"], "cat": "bind_id"}, piece))

    def _close_slices(self) -> None:
        """In order of time, an end closes the latest open slice of its track, or the latest of its name."""
        stacks: dict[Any, list[Slice]] = collections.defaultdict(list)
        for time, phase, thread, record, piece in sorted(self._ends, key=lambda mark: mark.time):
            stack = stacks[thread if phase in ("B", "E") else _identity(record, thread)]
            if piece is not None:
                stack.append(piece)
                continue
            name = record.get("name")
            latest = range(len(stack) - 1, max(len(stack) - _MOST_NESTED, 0) - 1, -1)
            fitting = (at for at in latest if not name or not stack[at].name or stack[at].name == name)
            if (at := next(fitting, None)) is None:
                self.left_out["ending no open slice"] += 1
            else:
                begun = stack.pop(at)
                begun.end, begun.args = time, begun.args | _args(record)

    def _follow_flows(self) -> None:
        """A step or an end continues its flow's oldest start that has not ended, or else its last point."""
        points = sorted(self._points, key=lambda mark: (mark.time, _FLOW.index(mark.phase)))
        tracks = _tracks(self.slices if points else [])
        waiting: dict[Any, collections.deque[tuple[_Mark, Slice]]] = collections.defaultdict(collections.deque)
        last: dict[Any, tuple[_Mark, Slice]] = {}
        named: dict[Any, Any] = {}
        for mark in points:
            identity, track = _identity(mark.record, mark.thread), tracks[mark.thread]
            key = identity, str(mark.record.get("name"))
            is_inside = mark.phase != "f" or mark.record.get("bp") == "e"
            piece = mark.piece or (track.around(mark.time) if is_inside else track.after(mark.time))
            if mark.phase != "s" and key not in last:  # The format ties a flow by its id alone, whatever its names.
                key = named.get(identity, key)
            if piece is None:
                self.left_out["of a flow, but in no slice"] += 1
            elif mark.phase == "s":
                waiting[key].append((mark, piece))
                last[key], named[identity] = (mark, piece), key
            elif key not in last:
                self.left_out["of a flow that never starts"] += 1
            else:
                leaving, source = waiting[key].popleft() if waiting[key] else last[key]
                self.flows.append(Flow(source, piece, leaving.time, _args(leaving.record)))
                if mark.phase == "t":
                    waiting[key].appendleft((mark, piece))
                    last[key] = mark, piece
        unended = sum(mark.phase == "s" for marks in waiting.values() for mark, _ in marks)
        self.left_out += collections.Counter({"of a flow that never arrives": unended})


class _Track:
    """A thread's slices, by start and then from the outside in. Times must be asked for in order."""

    def __init__(self) -> None:
        self.slices: list[Slice] = []
        self._open: list[Slice] = []
        self._begun = 0

    def around(self, time: int) -> Slice | None:
        while self._begun < len(self.slices) and self.slices[self._begun].start <= time:
            self._open.append(self.slices[self._begun])
            self._begun += 1
        while self._open and (end := self._open[-1].end) is not None and end < time:
            self._open.pop()
        return self._open[-1] if self._open else None

    def after(self, time: int) -> Slice | None:
        at = bisect.bisect_left(self.slices, time, key=lambda piece: piece.start)
        return self.slices[at] if at < len(self.slices) else None


def _tracks(slices: list[Slice]) -> dict[Thread, _Track]:
    tracks: dict[Thread, _Track] = collections.defaultdict(_Track)
    for piece in sorted(slices, key=lambda piece: (piece.start, -math.inf if piece.end is None else -piece.end)):
        tracks[piece.thread].slices.append(piece)
    return tracks


def _args(record: dict[str, Any]) -> dict[str, Any]:
    return args if isinstance(args := record.get("args"), dict) else {}


def _ticks(microseconds: Any) -> int | None:
    """Of a number, or of text that spells one."""
    if type(microseconds) in (int, float) and abs(microseconds) < 1e6:
        return round(microseconds * TICKS_PER_US)
    text = str(microseconds).strip()
    return round(Decimal(text) * TICKS_PER_US) if _DECIMAL.fullmatch(text) else None


def _id(value: Any) -> int | str:
    if type(value) is int or is_whole(value, -(2**64), 2**64):
        return int(value)
    return int(value) if isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value) else str(value)


def _identity(record: dict[str, Any], thread: Thread) -> tuple[Any, ...]:
    """What ties together the records of one flow, or of one asynchronous slice. A local id is its process's own."""
    ids = ids if isinstance(ids := record.get("id2"), dict) else {}
    given = record.get("id", ids.get("global", ids.get("local")))
    number = int(given, 16) if isinstance(given, str) and re.fullmatch("0x[0-9a-fA-F]{1,16}", given) else _id(given)
    process = thread[0] if "local" in ids and "id" not in record else None
    return str(record.get("cat")), str(record.get("scope")), process, number
