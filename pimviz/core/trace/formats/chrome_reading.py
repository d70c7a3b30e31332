"""Reading Chrome trace JSON, our own or another simulator's."""

from __future__ import annotations

import bisect
import collections
import json
import math
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa.json_values import described, is_whole
from pimviz.core.isa.opcodes import UNIT_NAMES
from pimviz.core.trace.formats import foreign
from pimviz.core.trace.formats.chrome_writing import ARGUMENTS, MESSAGE, NS_PER_US, VERSION
from pimviz.core.trace.run import NONE, UNKNOWN, Run
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import check_version, read_bytes, read_json
from pimviz.support.units import plural

MAX_CHROME_BYTES = 1 << 28
"""The largest file, after decompression."""
MAX_OBJECTS = 8_000_000
"""The most objects and arrays. Each takes far more memory than its text."""

Thread = tuple[Any, Any]

_CORE_NAME = re.compile(r"\bcore[\s_#]?(\d{1,9})(?!\d)", re.IGNORECASE)
_WALL_CLOCK_US = 1e11  # More than a day: such times count from boot or from 1970, not from the start of the run.
_MOST_NESTED = 64


@dataclass(slots=True)
class _Slice:
    number: int
    thread: Thread
    start: float
    duration: float
    name: Any
    category: Any
    args: dict[str, Any]
    partner: int = NONE


def read(path: Path) -> Run:
    reader = _Reader(path)
    for number, record in enumerate(_records(path)):
        reader.add(number, record)
    if not reader.slices and not reader.process_names:
        raise PimvizError('holds no events with a time: no "ph" is "X", "B", "b" or "i"', path)
    if reader.skipped:
        counts = ", ".join(f"{count:,} of phase {quote(phase)}" for phase, count in reader.skipped.most_common(8))
        left_out = f"{plural(reader.skipped.total(), 'record')} with no place on a timeline left out: {counts}"
        warnings.warn(f"{path}: {left_out}", PimvizWarning, stacklevel=3)
    reader.bind_flows()
    return foreign.foreign_trace(
        reader.frame(), path, lambda position, cause: reader.fault(reader.slices[position].number, cause)
    )


def _records(path: Path) -> list[Any]:
    text = read_bytes(path, MAX_CHROME_BYTES)
    if text.count(b"{") + text.count(b"[") > MAX_OBJECTS:
        raise PimvizError(f"has more than the limit of {MAX_OBJECTS:,} objects and arrays", path)
    try:
        data = read_json(path, MAX_CHROME_BYTES)
    except PimvizError as error:
        if not isinstance(error.__cause__, json.JSONDecodeError):
            raise
        try:  # The format lets a bare array go without its closing bracket, for programs that write as they run.
            data = json.loads(text.rstrip().removesuffix(b",") + b"]")
        except ValueError:
            raise PimvizError(f"is cut off, or {error.cause}", path, error.line, column=error.column) from None
    if isinstance(data, dict):
        if isinstance(other := data.get("otherData"), dict):
            check_version("trace", str(_id(other.get("pimviz_format_version", VERSION))), VERSION, path)
        data = data.get("traceEvents")
    if not isinstance(data, list):
        raise PimvizError('is not a Chrome trace, which is an array of events or an object with "traceEvents"', path)
    return data


class _Reader:
    """Collects slices, whichever phases spell them, with the names of their threads and the ends of flows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.slices: list[_Slice] = []
        self.process_names: dict[Any, str] = {}
        self.thread_names: dict[Thread, str] = {}
        self.skipped: collections.Counter[str] = collections.Counter()
        self._open: dict[Any, list[_Slice]] = collections.defaultdict(list)
        self._flows: dict[str, list[tuple[float, bool, Thread, bool]]] = collections.defaultdict(list)

    def fault(self, number: int, cause: str) -> PimvizError:
        return PimvizError(cause, self.path, place=f"trace event {number}")

    def add(self, number: int, record: Any) -> None:
        if not isinstance(record, dict) or (record and "ph" not in record):
            raise self.fault(number, f'must be an object with "ph", not {quote(record)}')
        # Some writers end with {} to take up the last comma. Our own marks of arrival are no events.
        if not record or (record["ph"] == "i" and record.get("cat") == MESSAGE):
            return
        phase, name, args = str(record["ph"]), record.get("name"), record.get("args")
        args = args if isinstance(args, dict) else {}
        thread = _id(record.get("pid", 0)), _id(record.get("tid", 0))
        stack = thread if phase in ("B", "E") else None if phase == "X" else _identity(record)
        if phase == "M":
            if name == "process_name":
                self.process_names[thread[0]] = str(args.get("name"))
            elif name == "thread_name":
                self.thread_names[thread] = str(args.get("name"))
        elif phase in ("X", "B", "b", "i", "I", "n"):
            duration = math.nan if phase in ("B", "b") else self._time(number, record, "dur") if phase == "X" else 0.0
            start = self._time(number, record, "ts")
            self.slices.append(_Slice(number, thread, start, duration, name, record.get("cat"), args))
            if phase in ("B", "b"):
                self._open[stack].append(self.slices[-1])
        elif phase in ("E", "e") and self._open[stack]:
            begun = self._open[stack].pop()
            begun.duration, begun.args = self._time(number, record, "ts") - begun.start, begun.args | args
        elif phase in ("s", "f"):
            encloses = phase == "s" or record.get("bp") == "e"
            self._flows[str(stack)].append((self._time(number, record, "ts"), phase == "f", thread, encloses))
        else:
            self.skipped[phase] += 1

    def _time(self, number: int, record: dict[str, Any], key: str) -> float:
        if math.isnan(time := _number(record.get(key))):
            raise self.fault(number, f'"{key}" must be a number of microseconds, not {described(record.get(key))}')
        return time

    def bind_flows(self) -> None:
        """Make partners of the slices at the two ends of each flow."""
        threads: dict[Thread, list[tuple[float, int]]] = collections.defaultdict(list)
        for position, piece in enumerate(self.slices if self._flows else []):
            threads[piece.thread].append((piece.start, position))
        for starts in threads.values():
            starts.sort()

        def slice_at(time: float, _: bool, thread: Thread, encloses: bool) -> int | None:
            starts = threads[thread]
            if not encloses:
                following = bisect.bisect_left(starts, (time, NONE))
                return starts[following][1] if following < len(starts) else None
            before = bisect.bisect_right(starts, (time, len(self.slices)))
            for start, position in reversed(starts[max(before - _MOST_NESTED, 0) : before]):
                if not time > start + self.slices[position].duration + 1e-9:
                    return position
            return None

        for ends in self._flows.values():
            ends.sort(key=lambda end: end[:2])  # An id may be used again once its flow has ended.
            leaving, arriving = ([slice_at(*end) for end in ends if end[1] == side] for side in (False, True))
            for source, target in zip(leaving, arriving, strict=False):
                if source is not None and target is not None:
                    self.slices[source].partner, self.slices[target].partner = target, source

    def frame(self) -> pd.DataFrame:
        places = self._places()
        start, duration = (np.array([getattr(s, name) for s in self.slices], float) for name in ("start", "duration"))
        if len(start) and not 0 <= start.min() < _WALL_CLOCK_US:
            start -= start.min()
        duration[[piece.args.get("unfinished") is True for piece in self.slices]] = np.nan
        given = set().union(*(piece.args for piece in self.slices))
        columns: dict[str, Any] = {
            name: np.array([_number(piece.args.get(name, absent)) for piece in self.slices], float)
            for name, absent in ARGUMENTS.items()
            if name in given
        }
        cores = np.array([_number(s.args.get("core"), places[s.thread][0]) for s in self.slices], float)
        partners = np.array([piece.partner for piece in self.slices], int)
        peers = columns.get("peer", np.full(len(cores), NONE, float))
        columns |= {
            "core": cores,
            "op": _labels([UNKNOWN if piece.name is None else str(piece.name) for piece in self.slices]),
            "unit": _labels([self._unit(piece, places[piece.thread][1]) for piece in self.slices]),
            "start_ns": np.round(start * NS_PER_US, 5),
            "duration_ns": np.round(duration * NS_PER_US, 5),
            "partner": partners.astype(float),
            "peer": np.where((partners != NONE) & (peers == NONE), cores[partners], peers),
        }
        return pd.DataFrame(columns, copy=False)

    def _unit(self, piece: _Slice, of_thread: str | None) -> str:
        """Our own threads are named for their unit and layer, such as "matrix 2", and the category is the unit."""
        category = None if piece.category in (None, "") else str(piece.category)
        if category is not None and (category in UNIT_NAMES or of_thread is None or of_thread.startswith(category)):
            return category
        return str(piece.args.get("unit", of_thread or UNKNOWN))

    def _places(self) -> dict[Thread, tuple[int, str | None]]:
        """Each thread's core, and its name where that is of a unit within the core.

        Cores are the processes, or else the threads, of which any is named "core N". Failing that they are the
        processes, or the threads if there is just one process.
        """
        threads = list(dict.fromkeys(piece.thread for piece in self.slices))
        names = {thread: self.thread_names.get(thread, thread[1]) for thread in threads}
        units = {thread: name if isinstance(name, str) else None for thread, name in names.items()}
        processes = {pid: self.process_names.get(pid, pid) for pid, _ in threads}
        if cores := self._numbered(processes):
            return {thread: (cores[thread[0]], units[thread]) for thread in threads}
        if cores := self._numbered(names):
            return {t: (cores[t], _CORE_NAME.sub("", units[t] or "").strip(" /:.-_") or None) for t in threads}
        one_process = len(processes) == 1 and not any(unit in UNIT_NAMES for unit in units.values())
        owners = list(dict.fromkeys(thread[one_process] for thread in threads))
        numbered = all(isinstance(owner, int) and 0 <= owner < 2**31 for owner in owners)
        cores = {owner: owner if numbered else position for position, owner in enumerate(owners)}
        return {thread: (cores[thread[one_process]], None if one_process else units[thread]) for thread in threads}

    def _numbered(self, names: dict[Any, Any]) -> dict[Any, int]:
        """The core of each of these, if any is named for one. The rest, such as a host, come after the last."""
        cores = {owner: int(found[1]) for owner, name in names.items() if (found := _CORE_NAME.search(str(name)))}
        if cores and (rest := [owner for owner in names if owner not in cores]):
            first = max(cores.values()) + 1
            cores |= {owner: core for core, owner in enumerate(rest, first)}
            shown = (
                f"what is not named for a core is shown as core {first} and up, starting with {quote(names[rest[0]])}"
            )
            warnings.warn(f"{self.path}: {shown}", PimvizWarning, stacklevel=6)
        return cores


def _labels(texts: list[str]) -> pd.Categorical[str]:
    stored = {text: foreign.as_text(text) for text in set(texts)}
    return pd.Categorical([stored[text] for text in texts])


def _id(value: Any) -> int | str:
    if is_whole(value, -(2**64), 2**64):
        return int(value)
    return int(value) if isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value) else str(value)


def _identity(record: dict[str, Any]) -> str:
    """What ties together the records of one flow, or of one asynchronous slice."""
    return f"{record.get('cat')}/{record.get('id', record.get('id2'))}"


def _number(value: Any, otherwise: float = math.nan) -> float:
    try:
        number = float(value)
    except (OverflowError, TypeError, ValueError):
        return otherwise
    return number if abs(number) < 1e30 else otherwise
