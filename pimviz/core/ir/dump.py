"""A file of MLIR text, as objects and as frames."""

from __future__ import annotations

import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.ir.model import Op, Problem, Section, Value
from pimviz.core.ir.source import Source
from pimviz.support.columns import categorical, nullable
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural


@dataclass
class _CoreFinder:
    find: Callable[[Section], dict[Op, int]] = lambda section: {}


CORE_FINDER = _CoreFinder()
"""Gives a section's ops that are cores, with their ids. That is meaning, not syntax, so the op table sets it."""

_SHOWN_PROBLEMS = 3


@dataclass(eq=False)
class _Inside:
    """What a dump is made of. `whole` is the dump of the whole file, if this one is only a section of it."""

    source: Source
    sections: list[Section]
    whole: Dump | None = None
    cache: dict[Any, Any] = field(default_factory=dict)


class Dump:
    """The ops of a file of MLIR text, or of one of its sections. Lines count from 1 over the whole file.

    `ops`, `values`, `uses` and `sections` are frames. `problems` lists what was not understood, and `skipped_lines`
    the lines of a log that are other output.
    """

    def __init__(self, source: Source, parts: list[Section], skipped_lines: list[int], problems: list[Problem]) -> None:
        self.path: Path | None = source.path
        self.skipped_lines = sorted(skipped_lines + [line for part in parts for line in part.skipped_lines])
        self.problems = sorted(problems + [each for part in parts for each in part.problems], key=lambda p: p.line)
        self._inside = _Inside(source, parts)
        self._single: dict[int, Dump] = {}

    def line(self, number: int) -> str:
        """The text of a line, without the data of constants, and shortened if it is huge. "" outside the file."""
        source = self._inside.source
        return source.shown(number) if 0 < number <= len(source.lines) else ""

    def section(self, index: int) -> Dump:
        """One section as a dump of its own, with the same lines and row labels. -1 is the last."""
        parts = self._inside.sections
        if not -len(parts) <= index < len(parts):
            raise PimvizError(f"there is no section {index}; there are {len(parts)}, counted from 0", self.path)
        if len(parts) == 1:
            return self
        index %= len(parts)
        if index not in self._single:
            self._single[index] = Dump(self._inside.source, [parts[index]], [], [])
            _inside(self._single[index]).whole = self
        return self._single[index]

    def _frame(self, data: Any, **options: Any) -> pd.DataFrame:
        frame = pd.DataFrame(data, copy=False, **options)
        if self.path is not None:
            frame.attrs["source"] = str(self.path)
        return frame

    def _section_column(self, rows: Callable[[Section], list[Any]]) -> np.ndarray:
        return np.repeat([part.index for part in sections_of(self)], [len(rows(part)) for part in sections_of(self)])

    @property
    def ops(self) -> pd.DataFrame:
        """A row per op. `parent` is the label of the op around it, and `core` the id of the core it is or is in."""
        key = ("ops", CORE_FINDER.find)
        if key not in cache_of(self):
            cache_of(self)[key] = self._ops_frame()
        return cache_of(self)[key]

    def _ops_frame(self) -> pd.DataFrame:
        ops, first = all_ops(self), all_ops(self)[0].index
        parents = [op.block.parent for op in ops]
        layers = [op.layer for op in ops]
        cores = nullable([None] * len(ops))
        for core, number in core_ids(self).items():
            cores[core.index - first : core.index - first + sum(1 for _ in core.walk())] = number
        columns = {
            "section": self._section_column(lambda part: part.ops),
            "line": np.array([op.line for op in ops], np.int64),
            "name": categorical([op.name for op in ops]),
            "parent": nullable([parent.index if parent else None for parent in parents]),
            "core": cores,
            "end_line": np.array([op.end_line for op in ops], np.int64),
            "understood": np.array([op.problem is None for op in ops], bool),
            "layer": categorical(layers, dict.fromkeys(filter(None, layers))),
        }
        return self._frame(columns, index=pd.RangeIndex(first, first + len(ops)))

    @cached_property
    def values(self) -> pd.DataFrame:
        """A row per value. `type` is missing where the text does not tell; `op` labels the op that defines it."""
        values, first = all_values(self), sections_of(self)[0].first_value
        columns = {
            "section": self._section_column(lambda part: part.values),
            "line": np.array([value.line for value in values], np.int64),
            "name": pd.Series([value.name for value in values], dtype=str).array,
            "type": categorical([value.type.text if value.type else None for value in values]),
            "op": np.array([value.owner.index for value in values], np.int64),  # type: ignore[union-attr]
        }
        return self._frame(columns, index=pd.RangeIndex(first, first + len(values)))

    @cached_property
    def uses(self) -> pd.DataFrame:
        """A row per operand: the labels of its `op` and its `value`. An operand that nothing defines has no row."""
        labels = {value: label for label, value in enumerate(all_values(self), sections_of(self)[0].first_value)}
        flat = [
            number
            for op in all_ops(self)
            for position, value in enumerate(op.operands)
            if value in labels
            for number in (op.index, position, labels[value])
        ]
        return self._frame(np.array(flat, np.int64).reshape(-1, 3), columns=["op", "position", "value"])

    @cached_property
    def sections(self) -> pd.DataFrame:
        """A row per section: its pass, its lines, and how many ops, problems and skipped lines it has."""
        rows = [
            (p.index, p.name, p.title, p.first_line, p.last_line, len(p.ops), len(p.problems), len(p.skipped_lines))
            for p in sections_of(self)
        ]
        columns = ["section", "name", "title", "line", "last_line", "ops", "problems", "skipped_lines"]
        return self._frame(rows, columns=columns, index=[part.index for part in sections_of(self)])

    def __repr__(self) -> str:
        ops = all_ops(self)
        counts = [plural(len(ops), "op"), plural(sum(len(part.values) for part in sections_of(self)), "value")]
        if len(sections_of(self)) > 1:
            counts.insert(0, plural(len(sections_of(self)), "section"))
        if self.skipped_lines:
            counts.append(f"{plural(len(self.skipped_lines), 'line')} skipped")
        commonest = Counter(op.name for op in ops).most_common(5)
        lines = [f"Dump of {self.path.name if self.path else 'text'}: {', '.join(counts)}"]
        lines.append("  " + ", ".join(f"{name[:60]} ×{count:,}" for name, count in commonest))
        lines += [f"  line {problem.line}: {problem.message}" for problem in self.problems[:_SHOWN_PROBLEMS]]
        if len(self.problems) > _SHOWN_PROBLEMS:
            lines.append(f"  and {len(self.problems) - _SHOWN_PROBLEMS:,} more in .problems")
        return "\n".join(lines)


def _inside(dump: Dump) -> _Inside:
    return dump._inside


def sections_of(dump: Dump) -> list[Section]:
    """The dump's sections, of which there is at least one."""
    return _inside(dump).sections


def source_of(dump: Dump) -> Source:
    return _inside(dump).source


def whole_file(dump: Dump) -> Dump:
    """The dump that this one is a section of, or else itself."""
    return _inside(dump).whole or dump


def cache_of(dump: Dump) -> dict[Any, Any]:
    """Where analyses keep what they have worked out about the dump, for as long as it lives."""
    return _inside(dump).cache


def line_numbers(dump: Dump) -> range:
    """The lines from the first section's header to the last one's end."""
    return range(sections_of(dump)[0].first_line, sections_of(dump)[-1].last_line + 1)


def all_ops(dump: Dump) -> list[Op]:
    """All ops, in text order."""
    parts, cache = sections_of(dump), cache_of(dump)
    if "all ops" not in cache:
        cache["all ops"] = parts[0].ops if len(parts) == 1 else [op for part in parts for op in part.ops]
    return cache["all ops"]


def all_values(dump: Dump) -> list[Value]:
    """All values that are defined, in text order."""
    parts = sections_of(dump)
    return parts[0].values if len(parts) == 1 else [value for part in parts for value in part.values]


def section_at(dump: Dump, place: Op | int) -> Section:
    """The section that holds an op or a line, or else the nearest before it."""
    parts, line = sections_of(dump), place.line if isinstance(place, Op) else place
    return parts[max(0, bisect.bisect_right(parts, line, key=lambda part: part.first_line) - 1)]


def op_at(dump: Dump, line: int) -> Op | None:
    """The first op that begins at the line, or else the innermost whose text holds it."""
    ops = all_ops(dump)
    at = bisect.bisect_left(ops, line, key=lambda op: op.line)
    if at < len(ops) and ops[at].line == line:
        return ops[at]
    return next((op for op in (ops[at - 1], *ops[at - 1].ancestors()) if op.end_line >= line), None) if at else None


def core_ids(dump: Dump) -> dict[Op, int]:
    """Each op that is a core, with its id. A core without an id is numbered by its position in its section."""
    key, cache = ("core ids", CORE_FINDER.find), cache_of(dump)
    if key not in cache:
        cache[key] = {op: number for part in sections_of(dump) for op, number in CORE_FINDER.find(part).items()}
    return cache[key]
