"""A table of events, from any simulator, as a trace."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.isa.opcodes import MAX_CORES, OP_NAMES, UNIT_NAMES, UNIT_OF
from pimviz.core.run_terms import GLOBAL_MEMORY, MAX_EVENTS
from pimviz.core.trace.run import EVENT_COLUMNS, NONE, Run, run_from_events
from pimviz.support.errors import PimvizError, quote

MAX_TIME_NS = 1e18
MAX_COLUMNS = 256

Fault = Callable[[int, str], PimvizError]
"""Makes the error for a cause at a position in the table."""

WHOLE_COLUMNS = [*(name for name, kind in EVENT_COLUMNS.items() if kind == "int32"), "line", "event_id"]
TIME_COLUMNS = [*(name for name in EVENT_COLUMNS if name.endswith("_ns")), "duration_ns"]
NUMBER_COLUMNS = [*WHOLE_COLUMNS, *TIME_COLUMNS, "energy_pj"]
STAMP_COLUMN = "pimviz_format"

_KNOWN = {*EVENT_COLUMNS, *NUMBER_COLUMNS, STAMP_COLUMN, "layer"}
_NS_IN = {"ps": 1e-3, "ns": 1.0, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}
_SYNONYMS = {
    "core_id": "core",
    "coreid": "core",
    "name": "op",
    "opcode": "op",
    "instruction": "op",
    "begin_ns": "start_ns",
    "stop_ns": "end_ns",
    "finish_ns": "end_ns",
    "dur_ns": "duration_ns",
}
_LEAST = {"core": 0, "peer": GLOBAL_MEMORY, "event_id": 0}
_MOST = {"bytes": 2**53}
_LINKS = ("partner", "cause_event")
_UNIT_OF_OP = {name: UNIT_NAMES[unit] for name, unit in zip(OP_NAMES, UNIT_OF, strict=True)}


def column_meanings(headings: list[str]) -> list[tuple[str, float]]:
    """For each heading, its column's name here, and the factor that turns its times into ns.

    "Start time (µs)" gives `("start_ns", 1000)`. A heading that means nothing here stays as it is.
    """
    spelled = []
    for heading in headings:
        words = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", heading).lower())
        factor = _NS_IN[words[-1]] if len(words) > 1 and words[-1] in _NS_IN else None
        name = "_".join(words if factor is None else [*(word for word in words[:-1] if word != "time"), "ns"])
        spelled.append((name, factor or 1.0))
    taken = {name for name, _ in spelled}
    meanings = []
    for heading, (name, factor) in zip(headings, spelled, strict=True):
        if name in _SYNONYMS and _SYNONYMS[name] not in taken:
            name = _SYNONYMS[name]
            taken.add(name)
        meanings.append((name, factor) if name in _KNOWN else (heading.strip(), 1.0))
    return meanings


def missing_columns(names: list[str]) -> list[str]:
    """Which of the columns that every table needs are not among these."""
    given = {*names, *(["end_ns"] if "duration_ns" in names else [])}
    return [name for name in ("core", "start_ns", "end_ns") if name not in given]


def check_columns(names: list[str], path: Path, line: int | None = None) -> None:
    """Raise a `PimvizError` unless a table with these columns can be one of events."""
    if missing := missing_columns(names):
        advice = "a time's heading ends in its unit, as in start_ns or start_us"
        needs = f"a table of events needs core, start_ns, and end_ns or duration_ns ({advice})"
        raise PimvizError(f"has no column {' or '.join(missing)}: {needs}", path, line)
    if len(names) > MAX_COLUMNS:
        raise PimvizError(f"has more than the limit of {MAX_COLUMNS} columns", path, line)
    for name in filter(None, names):
        if names.count(name) > 1:
            raise PimvizError(f"has two columns that mean {quote(name)}", path, line)


@np.errstate(over="ignore")
def scaled(times: np.ndarray, factor: float) -> np.ndarray:
    """The times in ns, without the noise that multiplying leaves in their last digits."""
    return times if factor == 1 else np.round(times * factor, 6)


def as_text(value: object) -> str:
    """The value as text that can be stored. JSON can spell half of a surrogate pair, which becomes "?"."""
    return str(value).encode(errors="replace").decode()


def too_many_events(path: Path) -> PimvizError:
    return PimvizError(f"has more than the limit of {MAX_EVENTS:,} events", path)


def foreign_trace(events: pd.DataFrame, path: Path, fault: Fault) -> Run:
    """The trace of a table whose `NUMBER_COLUMNS` are floats, NaN where a cell is empty. Changes the table."""
    if len(events) > MAX_EVENTS:
        raise too_many_events(path)
    if "end_ns" not in events:
        events["end_ns"] = (events["start_ns"] + events.pop("duration_ns")).round(6)
    _check_values(events, fault)
    if events["core"].nunique() > MAX_CORES:
        raise PimvizError(f"has more than the limit of {MAX_CORES:,} cores", path)
    if "unit" not in events and "op" in events:
        events["unit"] = events["op"].map(_UNIT_OF_OP)
    if "line" in events:
        events["line"] = events["line"].fillna(NONE).astype(np.int32)
    return run_from_events(_in_order_of_id(events), path.name)


def fits(name: str, values: np.ndarray) -> np.ndarray:
    """Whether each value can stand in this one of `NUMBER_COLUMNS`. NaN cannot."""
    least, most = _limits(name)
    return (values >= least) & (values <= most) & (name not in WHOLE_COLUMNS or values == np.floor(values))


def _limits(name: str) -> tuple[int, float]:
    return (_LEAST.get(name, NONE), _MOST.get(name, 2**31 - 1)) if name in WHOLE_COLUMNS else (0, MAX_TIME_NS)


def _check_values(events: pd.DataFrame, fault: Fault) -> None:
    def insist(good: Any, name: str, what: str) -> None:
        for position in np.flatnonzero(~np.asarray(good))[:1]:
            value = events[name].iloc[position]
            raise fault(int(position), f"`{name}` is {'empty' if value != value else f'{value:.15g}'}, but {what}")

    insist(events["core"].notna(), "core", "every event needs a core")
    for name in events.columns.intersection(NUMBER_COLUMNS):
        values = events[name].to_numpy()
        least, most = _limits(name)
        what = f"a whole number from {least} to {most:,}" if name in WHOLE_COLUMNS else f"from 0 to {most:g}"
        insist(fits(name, values) | np.isnan(values), name, f"must be {what}")
    insist(events["start_ns"].notna() | events["end_ns"].isna(), "start_ns", "the event has an end")
    insist(~(events["end_ns"] < events["start_ns"]), "end_ns", "must not be before the event's start")


def _in_order_of_id(events: pd.DataFrame) -> pd.DataFrame:
    """Undo any sorting in a spreadsheet, and turn links to an `event_id` into positions."""
    if "event_id" not in events or not events["event_id"].is_unique or events["event_id"].hasnans:
        return events
    events = events.sort_values("event_id", ignore_index=True)
    ids = pd.Index(events.pop("event_id"))
    return events.assign(**{link: ids.get_indexer(pd.Index(events[link])) for link in _LINKS if link in events})
