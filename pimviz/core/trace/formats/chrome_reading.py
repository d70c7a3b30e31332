"""Reading Chrome trace JSON, our own or another simulator's."""

from __future__ import annotations

import contextlib
import json
import math
import re
import warnings
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa.opcodes import UNIT_NAMES
from pimviz.core.trace.formats import foreign
from pimviz.core.trace.formats.chrome_cores import thread_places
from pimviz.core.trace.formats.chrome_records import TICKS_PER_US, Contents, Flow, Slice
from pimviz.core.trace.formats.chrome_writing import ARGUMENTS, NS_PER_US, SUMMARY_KEY, VERSION_KEY
from pimviz.core.trace.formats.summary import known_version, with_summary
from pimviz.core.trace.formats.unfinished import with_ending
from pimviz.core.trace.run import NONE, UNKNOWN, Run
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import read_bytes, read_json
from pimviz.support.units import plural

MAX_CHROME_BYTES = 1 << 28
"""The largest file, after decompression."""
MAX_OBJECTS = 8_000_000
"""The most objects and arrays. Each takes far more memory than its text."""
FLOW_UNIT = "flow"
"""The unit of a `send` that stands for a flow, where no slice does."""

_WALL_CLOCK = 10**11 * TICKS_PER_US  # More than a day: such times count from boot or from 1970, not from the start.
_STRAY_RUNS = 1000  # An event that is this many times the run's length away from it is on another clock.
_TICKS_PER_NS = TICKS_PER_US // NS_PER_US
_LONG_TIME = re.compile(rb'"ts"\s*:\s*[0-9]{10,}\.')
_LAST_COMMA = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"?)|,(?=\s*[\]}])')


def read(path: Path) -> Run:
    def fault(number: int, cause: str) -> PimvizError:
        return PimvizError(cause, path, place=f"trace event {number}")

    data = _parsed(path)
    records = data.get("traceEvents") if isinstance(data, dict) else data
    other = other if isinstance(data, dict) and isinstance(other := data.get("otherData"), dict) else {}
    version = known_version(str(other[VERSION_KEY]).removesuffix(".0"), path) if VERSION_KEY in other else None
    if not isinstance(records, list):
        raise PimvizError('is not a Chrome trace, which is an array of events or an object with "traceEvents"', path)
    contents = Contents(records, fault)
    del data, records
    counts = ", ".join(f"{count:,} {cause}" for cause, count in contents.left_out.most_common(8))
    if not contents.slices and (version is None or counts):
        why = f"its records are {counts}" if counts else 'no "ph" is "X", "B", "b" or "i"'
        raise PimvizError(f"holds no events with a time: {why}", path)
    if counts:
        _warn(path, f"{plural(contents.left_out.total(), 'record')} with no place on a timeline left out: {counts}")
    origin = 0 if version else _origin(contents, path)
    events, numbers = _events(contents, origin, path)
    run = foreign.foreign_trace(events, path, lambda position, cause: fault(numbers[position], cause))
    if version is None or version == 1:
        return with_ending(run, path, is_own=version == 1)
    return with_summary(run, other.get(SUMMARY_KEY, {}), path)


def _warn(path: Path, text: str) -> None:
    warnings.warn(f"{path}: {text}", PimvizWarning, stacklevel=3)


def _parsed(path: Path) -> Any:
    """The file's JSON. For programs that write as they run, a list may end in a comma, and a bare one stay open."""
    text = read_bytes(path, MAX_CHROME_BYTES)
    if text.count(b"{") + text.count(b"[") > MAX_OBJECTS:
        raise PimvizError(f"has more than the limit of {MAX_OBJECTS:,} objects and arrays", path)
    number = Decimal if _LONG_TIME.search(text) else float
    with contextlib.suppress(ArithmeticError, RecursionError, ValueError):
        return json.loads(text, parse_float=number)
    mended = _LAST_COMMA.sub(rb"\1", text).rstrip()
    for whole in (mended, mended.removesuffix(b",") + b"]"):
        with contextlib.suppress(ArithmeticError, RecursionError, ValueError):
            return json.loads(whole, parse_float=number)
    try:
        return read_json(path, MAX_CHROME_BYTES)
    except PimvizError as error:
        if not isinstance(error.__cause__, json.JSONDecodeError):
            raise
        raise PimvizError(f"is cut off, or {error.cause}", path, error.line, column=error.column) from None


def _origin(contents: Contents, path: Path) -> int:
    """The time that counts as 0. Slices on another clock than the rest are taken out."""
    early, late = ([each for each in contents.slices if (each.start >= _WALL_CLOCK) == side] for side in (False, True))
    if early and late:
        strays, kept = (late, early) if len(late) < len(early) else (early, late)
        first = min(piece.start for piece in kept)
        length = max(piece.end or piece.start for piece in kept) - first
        if min(abs(piece.start - first) for piece in strays) > max(_STRAY_RUNS * length, _WALL_CLOCK):
            one = f"trace event {strays[0].number}, {quote(strays[0].name)}"
            _warn(path, f"{plural(len(strays), 'stray event')} left out, days away from the rest; the first is {one}")
            contents.slices, gone = kept, set(strays)
            contents.flows = [flow for flow in contents.flows if gone.isdisjoint((flow.source, flow.target))]
    first = min(piece.start for piece in contents.slices)
    return 0 if 0 <= first < _WALL_CLOCK else first


def _events(contents: Contents, origin: int, path: Path) -> tuple[pd.DataFrame, list[int]]:
    """The table of events, and the number of each one's record."""
    slices, places = contents.slices, thread_places(contents, path)
    given = set().union(*(piece.args for piece in slices))
    columns: dict[str, Any] = {
        name: _argument(slices, name, absent, path)
        for name, absent in (ARGUMENTS | {"core": None}).items()
        if name in given or name in ("core", "peer", "bytes")
    }
    ends = (None if piece.args.get("unfinished") is True else piece.end for piece in slices)
    columns |= {
        "core": np.where(np.isnan(columns["core"]), [places[piece.thread].core for piece in slices], columns["core"]),
        "op": _labels([UNKNOWN if piece.name is None else piece.name for piece in slices]),
        "unit": _labels([_unit(piece, places[piece.thread].unit) for piece in slices]),
        "start_ns": np.array([(piece.start - origin) / _TICKS_PER_NS for piece in slices], float),
        "end_ns": np.array([math.nan if end is None else (end - origin) / _TICKS_PER_NS for end in ends], float),
        "partner": np.full(len(slices), NONE, float),
    }
    if "layer" in given:
        columns["layer"] = _labels([piece.args.get("layer") for piece in slices])
    sends = _link(columns, slices, contents.flows, origin)
    events = pd.DataFrame(columns, copy=False)
    numbers = [piece.number for piece in slices]
    if sends:
        added = pd.DataFrame(sends).assign(op="send", unit=FLOW_UNIT, end_ns=lambda frame: frame["start_ns"])
        sources = added.pop("source")
        added = added.assign(**{name: events[name].array[sources] for name in ("core", "layer") if name in events})
        events, numbers = pd.concat([events, added], ignore_index=True), numbers + [numbers[row] for row in sources]
    return events, numbers


def _link(columns: dict[str, Any], slices: list[Slice], flows: list[Flow], origin: int) -> list[dict[str, float]]:
    """Make partners of the two ends of each flow, and give the `send`s that must be added.

    An event has one partner, and a message is a `send`. So a flow to another core gets a `send` of its own, which
    takes no time, unless it is the first to leave a slice of that name.
    """
    row_of = {piece: row for row, piece in enumerate(slices if flows else [])}
    cores, partners, peers, sizes = (columns[name] for name in ("core", "partner", "peer", "bytes"))
    sent: set[int] = set()
    added = []
    for flow in flows:
        source, target = row_of[flow.source], row_of[flow.target]
        size = _number(flow.args.get("bytes"))
        size = size if foreign.fits("bytes", np.array(size)) else sizes[source if sizes[source] >= 0 else target]
        if flow.source.name == "send" and source not in sent and peers[source] in (NONE, cores[target]):
            sent.add(source)
            partners[source], peers[source] = target, cores[target]
            sizes[source] = sizes[source] if sizes[source] >= 0 else size
        elif cores[source] != cores[target]:
            time = (flow.time - origin) / _TICKS_PER_NS
            added.append({"source": source, "start_ns": time, "partner": target, "peer": cores[target], "bytes": size})
        for own, other in ((target, source), (source, target)):
            if partners[own] == NONE and not (own == target and flow.target.name == "send"):
                partners[own] = other
                peers[own] = cores[other] if peers[own] == NONE else peers[own]
    return added


def _argument(slices: list[Slice], name: str, absent: float | None, path: Path) -> np.ndarray:
    """A column from the slices' `args`. Those are the writer's own, so a value that does not fit is only not used."""
    values = np.array([_number(piece.args.get(name)) for piece in slices], float)
    fitting = foreign.fits(name, values)
    if misfits := [slices[row] for row in np.flatnonzero(~fitting) if slices[row].args.get(name) is not None]:
        first = f"{quote(misfits[0].args[name])}, in trace event {misfits[0].number}"
        _warn(path, f"args.{name} is not used in {plural(len(misfits), 'event')}, where it is no `{name}`: {first}")
    return np.where(fitting, values, math.nan if absent is None else absent)


def _unit(piece: Slice, of_thread: str | None) -> str:
    """Our own threads are named for their unit and lane, such as "matrix 2", and the category is the unit."""
    category = None if piece.category in (None, "") else str(piece.category)
    if category is not None and (category in UNIT_NAMES or of_thread is None or of_thread.startswith(category)):
        return category
    return str(piece.args.get("unit", of_thread or UNKNOWN))


def _labels(values: list[Any]) -> pd.Categorical[Any]:
    texts = [None if value is None else str(value) for value in values]
    stored = {text: text and foreign.as_text(text) for text in set(texts)}
    return pd.Categorical([stored[text] for text in texts])


def _number(value: Any) -> float:
    try:
        return math.nan if value is None or type(value) is bool else float(value)
    except (OverflowError, TypeError, ValueError):
        return math.nan
