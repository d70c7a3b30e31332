"""The task graph, what makes one valid, and its JSON file."""

from __future__ import annotations

import html
import json
import numbers
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.analysis.scheduling.network import Network, find_cycle, network, parents_first
from pimviz.core.ir import Dump
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath, check_version, read_json, write_text
from pimviz.support.units import plural

MAX_GRAPH_BYTES = 1 << 27
"""The largest graph file, after decompression: about a million tasks with two edges each."""

MAX_WEIGHT = 1e100
"""The heaviest task or edge. Below it, no sum of weights can overflow."""

EDGE_BYTES = ["source", "target", "bytes", "used_bytes"]

VERSION = 1

_VERSION_KEY = "pimviz_version"
_MOST_NAMED = 20
_TASK_KEYS = ("id", "weight")
_EDGE_KEYS = ("source", "target", "weight")


def _no_hidden_edges() -> pd.DataFrame:
    return pd.DataFrame(columns=[*EDGE_BYTES, "through", "line"])


@dataclass(eq=False, repr=False)
class TaskGraph:
    """`tasks` (`id, weight`) and the `edges` between them (`source, target, weight`), without a cycle.
    Each is a frame, or a dict of its columns.

    From a `dump`, the task weights are an estimate, `hidden_edges` has the dependencies that Raptor's rule misses,
    and `summarised` counts the batches that were taken as one task each.
    """

    tasks: pd.DataFrame
    edges: pd.DataFrame
    path: Path | None = field(default=None, kw_only=True)
    dump: Dump | None = field(default=None, kw_only=True)
    hidden_edges: pd.DataFrame = field(default_factory=_no_hidden_edges, kw_only=True)
    summarised: int = field(default=0, kw_only=True)
    estimated: bool = field(default=False, kw_only=True)
    _cost_per_byte: float = field(default=1, kw_only=True)
    _doubts: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        self.tasks, self.edges = (pd.DataFrame(f) if isinstance(f, dict) else f for f in (self.tasks, self.edges))
        network_of(self)

    def save(self, path: StrPath) -> None:
        """Write the JSON file that `read_graph` reads."""
        tasks, edges = self.tasks[list(_TASK_KEYS)], self.edges[list(_EDGE_KEYS)]
        content = {_VERSION_KEY: VERSION, "tasks": tasks.to_dict("records"), "edges": edges.to_dict("records")}
        write_text(path, json.dumps(content) + "\n")

    def with_weights(self, weights: Mapping[Any, float]) -> TaskGraph:
        """A copy in which the tasks of these ids have these weights."""
        rows = pd.Index(self.tasks["id"]).get_indexer(pd.Index(list(weights), dtype=object))
        if (rows < 0).any():
            raise PimvizError(f"there is no task {_name(list(weights)[rows.argmin()])}", self.path)
        column = self.tasks["weight"].to_numpy(dtype=object, copy=True)
        column[rows] = list(weights.values())
        tasks = self.tasks.assign(weight=column).infer_objects()
        return replace(self, tasks=tasks, estimated=self.estimated and len(rows) < len(tasks))

    def __repr__(self) -> str:
        return f"<TaskGraph: {'; '.join([summary(self), *notes(self)])}>"

    def _repr_html_(self) -> str:
        tables = "".join(frame.to_html(max_rows=6, index=False) for frame in (self.tasks, self.edges))
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{tables}"


def ends(graph: TaskGraph, edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The row in `tasks` of each edge's source, and of its target; -1 for an unknown id."""
    ids = pd.Index(graph.tasks["id"])
    return ids.get_indexer(pd.Index(edges["source"])), ids.get_indexer(pd.Index(edges["target"]))


def network_of(graph: TaskGraph) -> tuple[Network, np.ndarray]:
    """The network and its tasks, parents first. Checked on each use, as people edit the frames."""
    for kind, frame, keys in (("tasks", graph.tasks, _TASK_KEYS), ("edges", graph.edges, _EDGE_KEYS)):
        if missing := [key for key in keys if key not in frame]:
            raise PimvizError(f"the {kind} have no column {quote(missing[0])}", graph.path)
    ids = graph.tasks["id"]
    if len(repeated := ids[ids.duplicated()].unique()):
        raise PimvizError(f"more than one task has the id {_names(list(repeated), ', ')}", graph.path)
    source, target = ends(graph, graph.edges)
    if len(unknown := np.flatnonzero((source < 0) | (target < 0))):
        row = int(unknown[0])
        stranger = graph.edges["source" if source[row] < 0 else "target"].iloc[row]
        raise PimvizError(f"there is no task {_name(stranger)}", graph.path, place=_place(graph.edges, row))
    net = network(_weights(graph.tasks, graph.path), source, target, _weights(graph.edges, graph.path))
    if len(order := parents_first(net)) < len(ids):
        cycle = ids.iloc[find_cycle(net, order)].tolist()
        names = f"{_names(cycle, ' -> ')} -> {_name(cycle[0])}"
        raise PimvizError(f"the graph has a cycle of {plural(len(cycle), 'task')}: {names}", graph.path)
    return net, order


def with_hidden_edges(graph: TaskGraph) -> TaskGraph:
    """The graph with every dependency that Raptor's rule misses as an edge, marked `hidden`."""
    if "hidden" in graph.edges:
        return graph
    added = graph.hidden_edges[EDGE_BYTES].assign(weight=graph.hidden_edges["bytes"] * cost_per_byte_of(graph))
    edges = pd.concat([graph.edges.assign(hidden=False), added.assign(hidden=True)])
    return replace(graph, edges=edges.sort_values(["source", "target"], ignore_index=True))


def overestimated(graph: TaskGraph) -> np.ndarray:
    """Whether each edge counts more bytes than its target reads."""
    if "used_bytes" not in graph.edges:
        return np.zeros(len(graph.edges), dtype=bool)
    return (graph.edges["used_bytes"] < graph.edges["bytes"]).to_numpy()


def summary(graph: TaskGraph) -> str:
    return f"{plural(len(graph.tasks), 'task')}, {plural(len(graph.edges), 'edge')}"


def notes(graph: TaskGraph) -> list[str]:
    """What is estimated, overestimated, missed or summarised."""
    said = ["task weights are estimated"] if graph.estimated else []
    if over := int(overestimated(graph).sum()):
        said.append(f"Raptor's rule overestimates {plural(over, 'edge')}")
    if len(graph.hidden_edges):
        fate = "added here" if "hidden" in graph.edges else "which a schedule may break"
        said.append(f"Raptor's rule misses {plural(len(graph.hidden_edges), 'dependency', 'dependencies')}, {fate}")
    if graph.summarised:
        said.append(f"{plural(graph.summarised, 'batch', 'batches')} summarised as one task each")
    return [*said, *graph._doubts]


def cost_per_byte_of(graph: TaskGraph) -> float:
    return graph._cost_per_byte


def row_of(graph: TaskGraph, task: object) -> int:
    """The row in `tasks` of the task with this id."""
    rows = np.flatnonzero(np.asarray(graph.tasks["id"]) == task) if np.isscalar(task) else np.zeros(0, int)
    if not len(rows):
        raise PimvizError(f"there is no task {_name(task)}", graph.path)
    return int(rows[0])


def _name(task: object) -> str:
    return quote(task) if isinstance(task, str) else quote(task)[1:-1]


def _names(tasks: list[Any], between: str) -> str:
    more = [f"({len(tasks) - _MOST_NAMED:,} more)"] if len(tasks) > _MOST_NAMED else []
    return between.join([*map(_name, tasks[:_MOST_NAMED]), *more])


def _place(frame: pd.DataFrame, row: int) -> str:
    if "source" in frame:
        return f"the edge from task {_name(frame['source'].iloc[row])} to task {_name(frame['target'].iloc[row])}"
    return f"task {_name(frame['id'].iloc[row])}"


def _as_float(value: object) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return float(value) if is_number and abs(value) < sys.float_info.max else np.nan  # type: ignore[arg-type]


def _weights(frame: pd.DataFrame, path: StrPath | None) -> np.ndarray:
    column = frame["weight"]
    if column.dtype.kind in "iuf":
        weights = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    else:
        weights = np.array([_as_float(value) for value in column], dtype=np.float64)
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))):
        value = column.iloc[bad[0]]
        given = "missing" if value is None else f"the text {quote(value)}" if isinstance(value, str) else _name(value)
        cause = f"the weight is {given}; it must be a finite number from 0 to {MAX_WEIGHT:g}"
        raise PimvizError(cause, path, place=_place(frame, int(bad[0])))
    return weights


def _frame(entries: object, kind: str, keys: tuple[str, ...], path: StrPath) -> pd.DataFrame:
    if not isinstance(entries, list):
        raise PimvizError(f'"{kind}" must be a list of objects, each with {", ".join(keys)}', path)
    for number, entry in enumerate(entries):
        for key in keys[:-1]:
            if not isinstance(entry, dict) or key not in entry:
                raise PimvizError(f'has no "{key}"', path, place=f"{kind}[{number}]")
            if type(entry[key]) is float and entry[key].is_integer():  # As a table with a float column saves it.
                entry[key] = int(entry[key])
            if not _is_id(entry[key]):
                cause = f'"{key}" is {_name(entry[key])}; an id is an integer of up to 64 bits, or text'
                raise PimvizError(cause, path, place=f"{kind}[{number}]")
    frame = pd.DataFrame({key: pd.Series([entry.get(key) for entry in entries], dtype=object) for key in keys})
    weights = _weights(frame, path)
    is_whole = (weights == np.rint(weights)).all() and weights.sum() < 2**53
    return frame.assign(weight=weights.astype(np.int64) if is_whole else weights).infer_objects()


def _is_id(value: object) -> bool:
    if isinstance(value, str):  # JSON can spell half of a surrogate pair, which is not text.
        return value.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in value)
    return type(value) is int and -(2**63) <= value < 2**63


def read_graph(path: StrPath) -> TaskGraph:
    """Read `{"tasks": [{"id", "weight"}, …], "edges": [{"source", "target", "weight"}, …]}`.

    Ids are integers or strings, in any order. Repeated edges merge to the heaviest. A repeated or unknown id, a bad
    weight or a cycle is a `PimvizError` that names the tasks.
    """
    content = read_json(path, MAX_GRAPH_BYTES)
    if not isinstance(content, dict) or "tasks" not in content:
        raise PimvizError('is not a task graph: it needs an object with "tasks" and "edges"', path)
    check_version("task graph", content.get(_VERSION_KEY, VERSION), VERSION, path)
    if "edges" not in content and (lists := [k for k in content if k != "tasks" and isinstance(content[k], list)]):
        raise PimvizError(f'has {quote(lists[0])}, but no "edges"', path)
    tasks = _frame(content["tasks"], "tasks", _TASK_KEYS, path)
    edges = _frame(content.get("edges", []), "edges", _EDGE_KEYS, path)
    edges = edges.groupby(["source", "target"], sort=False, as_index=False).max()
    return TaskGraph(tasks, edges, path=Path(path))
