"""What every format saves beside the events: the totals, the cores, who is stuck, the energy and the layers."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from pimviz.core.isa.layers import LayerFacts
from pimviz.core.trace.formats.foreign import as_text
from pimviz.core.trace.formats.soundness import check_trace
from pimviz.core.trace.formats.unfinished import with_ending
from pimviz.core.trace.run import (
    CORE_COLUMNS,
    ENERGY_COLUMNS,
    STUCK_COLUMNS,
    Run,
    empty_frame,
    energy_of,
    layer_facts,
    recorded_run,
    steps_of,
)
from pimviz.support.errors import PimvizError, PimvizWarning, quote
from pimviz.support.files import check_version

VERSION = 2
"""Of all three formats."""
MISFITS = (pa.ArrowException, AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
"""What pyarrow, pandas and Python raise when a value is not of the kind that was asked for."""

_TOTALS = ("latency_ns", "energy_pj", "power_mw", "outputs", "length_ns")
_TABLES = {"cores": CORE_COLUMNS, "stuck": STUCK_COLUMNS, "_energy": ENERGY_COLUMNS}


def known_version(found: object, path: Path) -> int:
    """The version that a file states, unless this pimviz cannot read it."""
    if found != "1":
        check_version("trace", found, VERSION, path)
    return int(str(found))


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """Report a saved value that does not fit as damage to the file."""
    try:
        yield
    except PimvizError as error:
        raise error if error.file else PimvizError(f"is damaged: {error}", path) from None
    except MISFITS as error:
        raise PimvizError(f"is damaged: it does not hold what a trace holds ({quote(error)})", path) from error


def summary_of(run: Run, events: pd.DataFrame) -> dict[str, Any]:
    """As plain JSON values. `events` are those that are saved with it."""
    tables = zip(_TABLES, (run.cores, run.halted, energy_of(run)), strict=True)
    return {
        **{name: getattr(run, name) for name in (*_TOTALS, "mode", "name")},
        **{name: {column: pa.array(frame[column]).to_pylist() for column in frame} for name, frame in tables},
        "layers": [layer._asdict() for layer in layer_facts(run)],
        "event_count": len(events),
        "busy_ns": _busy_ns(events),
    }


def summary_fields(summary: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `recorded_run` that a summary gives. It raises one of `MISFITS` if it is damaged."""
    cores, halted, energy = (_frame(summary[name], kinds) for name, kinds in _TABLES.items())
    return {
        **{name: None if summary[name] is None else float(summary[name]) for name in _TOTALS},
        "outputs": pa.scalar(summary["outputs"], pa.int64()).as_py(),
        "mode": str(summary["mode"]),
        "name": as_text(summary["name"]),
        "cores": cores,
        "halted": halted,
        "energy": energy,
        "layers": tuple(map(_layer, summary.get("layers", ()))),
    }


def with_summary(run: Run, summary: dict[str, Any], path: Path) -> Run:
    """The run of a CSV or Chrome file's events, with the totals that were saved, if those are still its events."""
    with naming_damage(path):
        fields, events = summary_fields(summary), run.events
        is_same = len(events) == summary["event_count"] and events["core"].isin(fields["cores"]["core"]).all()
        if not is_same or not math.isclose(_busy_ns(events), summary["busy_ns"], rel_tol=1e-6, abs_tol=1e-3):
            warn_of_edits(path)
            return with_ending(run, path, is_own=True)
        if names := [layer.name for layer in fields["layers"][:-1]]:
            # Text keeps neither the order of the layers nor those with no event, and a cell loses its padding.
            saved = {name.strip(): name for name in names} | {name: name for name in names}
            column = events.get("layer", pd.Series(index=events.index, dtype=object)).astype("category")
            column = column.map(lambda name: saved.get(name, name), na_action="ignore").astype("category")
            events = events.assign(layer=column.cat.set_categories([*dict.fromkeys([*names, *column.cat.categories])]))
        fields["name"] = run.name
        whole = recorded_run(steps_of(run), events=events, **fields)
        check_trace(whole)
    return whole


def warn_of_edits(path: Path) -> None:
    cause = "events were taken out or changed after it was saved, so its totals are of these events, not of the run"
    warnings.warn(f"{path}: {cause}", PimvizWarning, stacklevel=2)


def _busy_ns(events: pd.DataFrame) -> float:
    """A sum that changes if times are edited."""
    return float((events["end_ns"] - events["start_ns"]).sum() + events["end_ns"].fillna(0).to_numpy().max(initial=0))


def _frame(columns: dict[str, list[Any]], kinds: dict[str, str]) -> pd.DataFrame:
    types = {name: "string" if kind in ("category", "object") else kind.lower() for name, kind in kinds.items()}
    frame = pd.DataFrame({name: pa.array(columns[name], kind).to_pylist() for name, kind in types.items()})
    return frame.astype(kinds) if len(frame) else empty_frame(kinds)


def _layer(saved: dict[str, Any]) -> LayerFacts:
    types = {"name": pa.string(), "op": pa.string(), "providers": pa.list_(pa.string()), "energy_pj": pa.float64()}
    facts = {name: pa.scalar(saved[name], types.get(name, pa.int64())).as_py() for name in LayerFacts._fields}
    return LayerFacts(**facts)._replace(name=str(facts["name"]), providers=tuple(map(str, facts["providers"])))
