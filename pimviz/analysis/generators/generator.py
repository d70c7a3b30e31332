"""A parsed generator, and what it prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pimviz.analysis.generators.conditions import Number
from pimviz.analysis.generators.layout import Gate
from pimviz.analysis.generators.settings import Parts, read_parts
from pimviz.analysis.generators.tokens import FUNCTION_START
from pimviz.support import files
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural

MAX_BYTES = 2 << 20
"""The largest generator file. Real ones are far smaller."""

_SHOWN_CONDITIONS = 100


@dataclass(frozen=True, repr=False)
class Variants:
    """What several settings emit. The columns of `lines` and `calls` are the row numbers of `settings`."""

    settings: pd.DataFrame
    """A row per setting: a column per parameter, then `output_lines`, and `error` where it cannot be worked out."""
    lines: pd.DataFrame
    """A row per source line that can be printed: whether each setting prints it."""
    calls: pd.DataFrame
    """A row per mnemonic: how many calls to it each setting prints."""
    unreached: list[int]
    """The source lines, other than empty ones, that no setting prints."""
    complete: bool
    """False where there were too many combinations to try them all."""

    def __repr__(self) -> str:
        size = f"{plural(len(self.settings), 'setting')} × {plural(len(self.lines), 'line')}"
        return f"<Variants: {size}, {len(self.unreached):,} never printed>"


class Generator:
    """The `Generator::generate` functions of a C++ file.

    `parameters` maps each name to its `Parameter`. `undecided` has a row for each condition that stays as written:
    `line, condition, reason`.
    """

    def __init__(self, text: str, path: files.StrPath) -> None:
        self.path = Path(path)
        self._parts = read_parts(text, path)
        self.parameters = self._parts.parameters
        self.undecided = pd.DataFrame(
            [(line, one.text, one.reason) for line, one in sorted(self._parts.layout.undecided.items())],
            columns=["line", "condition", "reason"],
        )

    def __repr__(self) -> str:
        names = ", ".join(name for name, one in self.parameters.items() if one.used) or "none"
        size = f"{plural(len(self._parts.lines), 'line')}, {len(self.undecided):,} undecided"
        return f"<Generator {self.path.name}: {size}; parameters: {names}>"

    def specialize(self, /, **params: object) -> str:
        """The text for one setting."""
        stops = self._parts.stops(params)
        return "".join(piece.text + "\n" for piece in self._parts.layout.pieces if not stops[piece.gate])

    def lines(self, /, **params: object) -> pd.DataFrame:
        """A row per line of the functions, in source order, and one more for each further output line from it.

        `line` and `source` are the line. If it is printed, `output_line` and `output` say where and how, and
        `conditions` what let it through. If a condition dropped it, that is `dropped_by`, at `dropped_at_line`.
        """
        stops = self._parts.stops(params)
        rows: list[tuple[int, int | None, str | None, str | None, str | None, int | None]] = []
        dropped: dict[int, Gate] = {}
        for piece in self._parts.layout.pieces:
            if stop := stops[piece.gate]:
                dropped.setdefault(piece.line, stop)
            else:
                rows.append((piece.line, len(rows) + 1, piece.text, _conditions(piece.gate), None, None))
        for line in set(self._parts.lines).difference(row[0] for row in rows):
            stop = dropped.get(line)
            rows.append((line, None, None, None, stop.text if stop else None, stop.line if stop else None))
        rows.sort(key=lambda row: row[0])
        frame = pd.DataFrame(
            rows, columns=["line", "output_line", "output", "conditions", "dropped_by", "dropped_at_line"]
        )
        frame.insert(1, "source", [self._parts.source.lines[row[0] - 1] for row in rows])
        return frame.astype(
            {"output_line": "Int64", "dropped_at_line": "Int64", "conditions": "category", "dropped_by": "category"}
        )

    def variants(self, settings: Iterable[Mapping[str, Number]] | None = None) -> Variants:
        """Compare settings by source line. The default is every combination of the values worth trying.

        Among those, a setting that cannot be worked out (a division by zero, say) prints nothing and has an `error`.
        """
        tried, complete = self._parts.settings() if settings is None else ([dict(one) for one in settings], True)
        pieces, gate_numbers = self._parts.layout.pieces, self._parts.gate_numbers
        is_open, errors = self._parts.openings(tried, strict=settings is not None)
        printed = is_open[[gate_numbers[piece.gate] for piece in pieces]]
        lines = pd.DataFrame(printed, index=pd.Index([piece.line for piece in pieces], name="line"))
        lines = lines.groupby("line").any()
        counts: dict[str, np.ndarray] = {}
        for (name, gate), count in Counter((name, piece.gate) for piece in pieces for name in piece.calls).items():
            counts[name] = counts.get(name, 0) + count * is_open[gate_numbers[gate]]
        calls = pd.DataFrame.from_dict(counts, orient="index", columns=lines.columns).rename_axis("mnemonic")
        table = pd.DataFrame(tried, index=lines.columns).assign(
            output_lines=printed.sum(axis=0), error=pd.array(errors, dtype="string")
        )
        unreached = [
            int(line) for line in lines.index[~lines.any(axis=1)] if self._parts.source.lines[line - 1].strip()
        ]
        return Variants(table, lines, calls.sort_index(), unreached, complete)


def parts_of(generator: Generator) -> Parts:
    return generator._parts


def _conditions(gate: Gate | None) -> str:
    texts: list[str] = []
    while gate and len(texts) < _SHOWN_CONDITIONS:
        texts.append(gate.text)
        gate = gate.outer
    return "; ".join(["…"] * bool(gate) + texts[::-1])


def read_generator(path: files.StrPath) -> Generator:
    """Parse the `Generator::generate` functions of a C++ file. Nothing in it is compiled or run."""
    return Generator(files.read_text(path, MAX_BYTES), path)


def specialize(path: files.StrPath | Generator, **params: object) -> str:
    """The generator's text with its branches resolved for the given parameters. Switches default to false."""
    return (path if isinstance(path, Generator) else read_generator(path)).specialize(**params)


def is_generator(path: files.StrPath) -> bool:
    """Whether a file holds a generator function. Never raises."""
    try:
        return bool(FUNCTION_START.search(files.read_text(path, MAX_BYTES)))
    except PimvizError:
        return False
