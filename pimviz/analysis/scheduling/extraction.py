"""The task graph of a `spat` dump, by Raptor's rule."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from pimviz.analysis.scheduling.estimate import Estimator, static_bytes
from pimviz.analysis.scheduling.graph import EDGE_BYTES, TaskGraph, with_hidden_edges
from pimviz.core.dialects import Kind, table
from pimviz.core.ir import Dump, as_dump, dump_files, read_ir, sections_of
from pimviz.core.ir.model import Op, Section, Value
from pimviz.core.isa.detect import is_folder
from pimviz.core.memory.symbols import Symbols
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath
from pimviz.support.units import plural

MAX_DEPENDENCIES = 2_000_000
"""The most times that the ops of a dump may read from a task. An op that joins many tasks reads from each."""

_SLICE = "tensor.extract_slice"


class _Source(NamedTuple):
    """The tasks that an op's results come from, and the op that hides them from Raptor's rule, if one does."""

    tasks: frozenset[int] = frozenset()
    through: Op | None = None


class _Use(NamedTuple):
    """A task reads `value`. Raptor's rule sees that only where `through` is empty."""

    source: int
    target: int
    value: Value
    through: str
    line: int


def _entry_ops(section: Section) -> list[Op]:
    """The ops directly in the entry function, or those at the top where there is no function."""
    symbols = Symbols(section, table())
    holder = symbols.entry or next(iter(symbols.of_kind(Kind.MODULE)), None)
    return section.block.ops if holder is None else holder.children()


def _tasks(section: Section) -> list[Op]:
    names = {name for name, row in table().items() if row.kind is Kind.TASK}
    if not any(op.name in names for op in section.ops):
        return []
    return [op for op in _entry_ops(section) if op.name in names]


def has_tasks(dump: Dump) -> bool:
    """Whether `task_graph` would find a task."""
    return any(map(_tasks, sections_of(dump)))


def task_ops(dump: Dump) -> list[Op]:
    """The ops that `task_graph` would make tasks of, in the order of their ids."""
    return next(filter(None, map(_tasks, reversed(sections_of(dump)))), [])


def _inputs(task: Op) -> Sequence[Value]:
    """The operands that are not weights."""
    if len(segments := task.segments()) > 1 or task.generic or len(task.groups) != len(task.operands):
        return segments[-1]
    return [value for value, group in zip(task.operands, task.groups, strict=True) if not group.endswith("[")]


def _uses(dump: Dump, section: Section, tasks: list[Op]) -> Iterator[_Use]:
    """Each value that a task has from an earlier one, by whatever way."""
    ids = {task: number for number, task in enumerate(tasks)}
    sources: dict[Op | None, _Source] = {task: _Source(frozenset([number])) for task, number in ids.items()}

    def source(value: Value) -> _Source:
        return sources.get(value.op, _Source())

    dependencies = 0
    for op in _entry_ops(section):
        read = dict.fromkeys(value for inner in op.walk() for value in inner.operands)
        dependencies += sum(len(source(value).tasks) for value in read)
        if dependencies > MAX_DEPENDENCIES:
            raise PimvizError(f"has more than the limit of {MAX_DEPENDENCIES:,} dependencies", dump.path, op.line)
        if op in ids:
            inputs, operands = set(_inputs(op)), set(op.operands)
            for value in read:
                producers, hider = source(value)
                way = "" if value in inputs else "weights" if value in operands else "body"
                through, line = (hider.name, hider.line) if hider else (way, op.line)
                yield from (_Use(producer, ids[op], value, through, line) for producer in sorted(producers))
        elif op.name == _SLICE and op.operands:
            sources[op] = source(op.operands[0])
        else:
            sources[op] = _Source(frozenset().union(*(source(value).tasks for value in read)), op)


def _result_bytes(dump: Dump, task: Op) -> int:
    if unknown := [result.name for result in task.results if result.type is None]:
        raise PimvizError(f"the type of {unknown[0]} is not given, so its size is not known", dump.path, task.line)
    return sum(static_bytes(dump, result, task) for result in task.results)


def _edges(dump: Dump, section: Section, tasks: list[Op]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Raptor's edges, and the dependencies between other pairs of tasks, which it misses."""
    sent = [_result_bytes(dump, task) for task in tasks]
    seen: dict[tuple[int, int], dict[str, Any]] = {}
    missed: dict[tuple[int, int], dict[str, Any]] = {}
    for source, target, value, through, line in _uses(dump, section, tasks):
        first = {"source": source, "target": target, "bytes": sent[source], "used_bytes": 0, "through": through}
        edge = (missed if through else seen).setdefault((source, target), first | {"line": line})
        used = static_bytes(dump, value, value.op or tasks[target]) if value.type else sent[source]
        edge["used_bytes"] = min(edge["used_bytes"] + used, sent[source])
    if max(sent, default=0) >= 2**63:
        raise PimvizError(
            "its results hold more bytes than 64 bits can count", dump.path, tasks[sent.index(max(sent))].line
        )
    whole = dict.fromkeys(EDGE_BYTES, "int64")
    edges = pd.DataFrame([seen[pair] for pair in sorted(seen)], columns=EDGE_BYTES).astype(whole)
    rest = [missed[pair] for pair in sorted(missed) if pair not in seen]
    hidden = pd.DataFrame(rest, columns=[*EDGE_BYTES, "through", "line"])
    return edges, hidden.astype(whole | {"through": "category", "line": "int64"})


def _weights(
    dump: Dump, section: Section, tasks: list[Op], given: Sequence[float] | Mapping[int, float] | None
) -> tuple[list[Any], list[Op]]:
    """Each task's weight, and the loops and branches whose runs had to be guessed."""
    if given is not None and not isinstance(given, Mapping):
        if len(given) != len(tasks):
            raise PimvizError(f"there are {plural(len(tasks), 'task')}, but {plural(len(given), 'weight')}", dump.path)
        return list(given), []
    known = given or {}
    if strangers := [task for task in known if task not in range(len(tasks))]:
        raise PimvizError(
            f"`weights` names task {quote(strangers[0])}, but ids run from 0 to {len(tasks) - 1}", dump.path
        )
    estimator = Estimator(dump, section)
    weights = [known[number] if number in known else estimator.weight(task) for number, task in enumerate(tasks)]
    return weights, list(estimator.guessed)


def _dump_with_tasks(source: Dump | StrPath) -> Dump:
    """Of a workspace, the last dump that has tasks: its bufferized one has none."""
    if isinstance(source, str | PathLike) and is_folder(source):
        found = next(filter(has_tasks, map(read_ir, reversed(dump_files(source)))), None)
        if found is None:
            raise PimvizError("none of its dumps has a compute op, such as spat.compute, in its entry function", source)
        return found
    return as_dump(source)


def _doubts(tasks: list[Op], guessed: list[Op]) -> Iterator[str]:
    if unread := [task.line for task in tasks if task.problem]:
        yield f"{plural(len(unread), 'task')} could not be read in full (line {min(unread)})"
    if lines := [op.line for op in guessed]:
        yield f"{plural(len(lines), 'loop or if', 'loops or ifs')} not static, counted once (line {min(lines)})"


def task_graph(
    dump: Dump | StrPath,
    *,
    hidden_edges: bool = False,
    weights: Sequence[float] | Mapping[int, float] | None = None,
    cost_per_byte: float = 1,
) -> TaskGraph:
    """A task for each compute op directly in the entry function, with the edges that Raptor's scheduler would see.

    An input that comes from another task, directly or through slices, gives an edge. Its `bytes` are those of all
    the producer's results, of which the consumer reads `used_bytes`; it weighs `bytes * cost_per_byte`. Dependencies
    through any other op are in `hidden_edges`, and become edges too with `hidden_edges=True`.

    Task weights are an estimate unless `weights` gives them, all in order or some by id. Of a pass log, the last
    section that has tasks is taken. A task's `layer` is that of its op, or else the first that is named inside it.
    """
    if not isinstance(cost_per_byte, numbers.Real) or not 0 <= float(cost_per_byte) < math.inf:
        raise PimvizError(f"cost_per_byte is {quote(cost_per_byte)}; it must be a finite number from 0 up")
    dump = _dump_with_tasks(dump)
    section = next(filter(_tasks, reversed(sections_of(dump))), None)
    if section is None:
        raise PimvizError("has no tasks: no compute op, such as spat.compute, is in its entry function", dump.path)
    ops = _tasks(section)
    edges, hidden = _edges(dump, section, ops)
    edges.insert(2, "weight", edges["bytes"] * cost_per_byte)
    task_weights, guessed = _weights(dump, section, ops, weights)
    layers = [next((inner.layer for inner in op.walk() if inner.layer), None) for op in ops]
    tasks = pd.DataFrame(
        {
            "id": range(len(ops)),
            "weight": task_weights,
            "line": [op.line for op in ops],
            "last_line": [op.end_line for op in ops],
            "name": [op.results[0].name.partition("#")[0] if op.results else "" for op in ops],
            "layer": pd.Categorical(layers, pd.Index(list(filter(None, dict.fromkeys(layers))), dtype=str)),
        }
    )
    graph = TaskGraph(
        tasks,
        edges,
        path=dump.path,
        dump=dump,
        hidden_edges=hidden,
        summarised=sum("laneCount" in op.attributes or op.name.endswith("_batch") for op in ops),
        estimated=weights is None or len(weights) < len(ops),
        _cost_per_byte=cost_per_byte,
        _doubts=tuple(_doubts(ops, guessed)),
    )
    return with_hidden_edges(graph) if hidden_edges else graph
