"""A row for each layer: its instructions and crossbars, and its share of a run's time and energy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.timing import critical_path
from pimviz.core.isa import code_of, layers_of
from pimviz.core.isa.opcodes import OP_NAMES, UNIT_OF, Op, Unit
from pimviz.core.model import Layer
from pimviz.core.trace import NONE, Trace, event_layers, require_events, saved_layers, steps_of

NO_LAYER = "(no layer)"
"""The name of a last row, for instructions that belong to none."""

WORK = {
    "crossbar": "crossbar reads",
    "vector": "vector arithmetic",
    "copy": "local copies and fills",
    "global": "loads and stores",
    "message": "messages between cores",
    "other": "scalars and other work",
}
"""The kinds of work. The part of `critical_ns` that each takes is the column `critical_KIND_ns`."""

_WORK_OF_OP = {
    **{OP_NAMES[op]: "vector" for op in Op if UNIT_OF[op] == Unit.VECTOR},
    **{"mvmul": "crossbar", "lmv": "copy", "lldi": "copy", "ld": "global", "st": "global"},
    **dict.fromkeys(("send", "recv", "wait", "sync"), "message"),
}
_COUNTS = ("instructions", "cores", "copies", "crossbars", "cells", "reads")
_TIMES = ("start_ns", "end_ns", "critical_ns", "energy_pj")
_PARTS = tuple(f"critical_{kind}_ns" for kind in WORK)


def work_of(ops: pd.Series) -> np.ndarray:
    """For each of a column of ops, the position of its kind in `WORK`."""
    kinds = [list(WORK).index(_WORK_OF_OP.get(op, "other")) for op in [*ops.cat.categories, ""]]
    return np.array(kinds, np.int8)[ops.cat.codes.to_numpy()]


def layer_table(layers: Sequence[Layer], trace: Trace | None, crossbars: pd.DataFrame | None) -> pd.DataFrame:
    """Without a trace, or without the crossbars, the columns that come from it are missing values."""
    known = {layer.name: layer for layer in layers}
    found = None if trace is None else event_layers(trace)
    known |= {name: Layer(name) for name in [*(found.names if found else ()), NO_LAYER] if name not in known}
    names = pd.Index(list(known), dtype=str)
    columns: dict[str, Any] = dict.fromkeys(_COUNTS, pd.array([None] * len(names), "Int64"))
    columns |= dict.fromkeys([*_TIMES, *_PARTS], np.nan) | {"critical_core": columns["cores"]}
    if crossbars is not None:
        columns |= _of_crossbars(crossbars, names)
    if trace is not None and found is not None:
        columns |= _of_run(trace, names.get_indexer(pd.Index([*found.names, NO_LAYER])), found.codes, len(names))
        if steps_of(trace).empty and trace.length_ns:  # With no causes, the path is not known.
            columns |= dict.fromkeys(["critical_ns", *_PARTS], np.nan)
    if trace is not None and (saved := saved_layers(trace)):
        kept = pd.DataFrame(saved, index=[*(layer.name for layer in saved[:-1]), NO_LAYER]).reindex(names)
        lacking = [*_COUNTS[:2], *(_COUNTS[2:] if crossbars is None else ())]
        columns |= {name: _counted(kept[name]) for name in lacking} | {"energy_pj": kept["energy_pj"].to_numpy(float)}
    columns["operations"] = pd.array([layer.operations for layer in known.values()], "Int64")
    frame = pd.DataFrame({"layer": names, "op": pd.Categorical([layer.op for layer in known.values()]), **columns})
    if not frame[["instructions", "crossbars", "critical_ns"]].iloc[-1].fillna(0).any():
        frame = frame.iloc[:-1].copy()
    frame.attrs["providers"] = {layer.name: list(layer.providers) for layer in layers}
    frame.attrs["run"] = None if trace is None else "stuck" if len(trace.halted) else trace.mode
    return frame


def _counted(column: pd.Series) -> Any:
    return column.astype("Int64").array if column.hasnans else column.to_numpy(np.int64)


def _of_crossbars(crossbars: pd.DataFrame, names: pd.Index) -> dict[str, Any]:
    rows = np.append(names.get_indexer(crossbars["layer"].cat.categories), len(names) - 1)[crossbars["layer"].cat.codes]
    copies = np.zeros(len(names), np.int64)
    tiles = [rows, *(crossbars[name] for name in ("weight", "first_row", "first_column"))]
    np.maximum.at(copies, rows, crossbars.groupby(tiles, observed=True, dropna=False).cumcount().to_numpy() + 1)
    sums = {"crossbars": None, "cells": crossbars["rows"] * crossbars["columns"], "reads": crossbars["reads"]}
    return {"copies": copies} | {name: np.bincount(rows, of, len(names)).astype(np.int64) for name, of in sums.items()}


def _of_run(trace: Trace, row_of: np.ndarray, codes: np.ndarray, count: int) -> dict[str, Any]:
    """`row_of` gives the table's row for each code of a layer, and in its last place for -1."""
    events, rows = require_events(trace), row_of[codes]
    start, end = np.full((2, count), np.nan)
    np.fmin.at(start, rows, events["start_ns"].to_numpy())
    np.fmax.at(end, rows, events["end_ns"].to_numpy())
    path = critical_path(trace)
    on_path, ns = (
        np.append(rows[path["event"][path["event"] != NONE]], [count - 1] * (path["event"] == NONE).sum()),
        path["ns"],
    )
    on_path = on_path.astype(np.intp)  # Only the last row of a path can be of no event.
    parts = np.bincount(on_path * len(WORK) + work_of(path["op"]), ns, count * len(WORK)).reshape(count, -1)
    by_core = ns.groupby([on_path, path["core"].to_numpy()]).sum().sort_values(kind="stable")
    cores = {row: core for row, core in by_core.index.tolist() if core != NONE}
    energy = np.bincount(rows, events["energy_pj"].to_numpy(), count)
    return {
        **_counts(trace, row_of, rows, count),
        "start_ns": start,
        "end_ns": end,
        "critical_ns": parts.sum(axis=1).astype(float),
        "energy_pj": energy,
        **dict(zip(_PARTS, parts.T.astype(float), strict=True)),
        "critical_core": pd.array(list(map(cores.get, range(count))), "Int64"),
    }


def _counts(trace: Trace, row_of: np.ndarray, rows: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Of the program; or, where a trace file has none, of the events."""
    if trace.program is not None and (layers := layers_of(trace.program)) is not None:
        rows = rows if trace.mode == "latency" and len(rows) == len(trace.program) else row_of[layers.codes]
        edges = code_of(trace.program).starts[1:-1]
    else:
        edges = np.flatnonzero(np.diff(require_events(trace)["core"])) + 1
    by_core = np.array([np.bincount(part, minlength=count) for part in np.split(rows, edges)])
    return {"instructions": by_core.sum(axis=0), "cores": np.count_nonzero(by_core, axis=0)}
