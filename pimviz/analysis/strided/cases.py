"""A case is a view as one op uses it, or a view that no op touches. This finds the one that is meant.

`explorer/screens/strided/cases.js` makes the same choice in a report. A test holds the two equal.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pimviz.core.ir import Dump, cache_of, section_at
from pimviz.core.memory import HOST, NONE, Unrolled, unroll
from pimviz.core.memory.numbers import constant
from pimviz.core.memory.view_uses import ViewUse, view_uses
from pimviz.support.columns import categorical
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import plural

MANY_CORES = -2
"""In the `core` column: it differs between iterations."""

_COLUMNS = ["line", "value", "value_line", "core", "op", "position", "role", "buffer", "runs", "interest", "site"]


class Wanted(NamedTuple):
    """`line` is that of an op that uses the view, or of its definition. `operand` is a position in that op."""

    line: int | None = None
    value: str | None = None
    operand: int | None = None
    core: int | None = None
    step: int | None = None


class Cases:
    def __init__(self, unrolled: Unrolled) -> None:
        self.unrolled = unrolled
        self.uses = view_uses(unrolled)
        rows = list(map(_row, self.uses))
        columns: dict[str, Any] = {name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)}
        labels = {name: categorical(columns[name]) for name in ("value", "op", "role")}
        self.table = pd.DataFrame(columns | labels, copy=False)

    @cached_property
    def _by_site(self) -> tuple[np.ndarray, np.ndarray]:
        steps = self.unrolled.steps
        order = np.lexsort((steps.iteration, steps.site))
        return order, np.searchsorted(steps.site[order], np.arange(len(self.unrolled.sites) + 1))

    def places(self, case: int) -> tuple[np.ndarray, np.ndarray]:
        """The core and the step of each iteration. A view that no op touches has none."""
        (order, starts), site = self._by_site, self.uses[case].site
        rows = order[:0] if site is None else order[starts[site] : starts[site + 1]]
        return self.unrolled.steps.core[rows], self.unrolled.steps.step[rows]

    def choose(self, wanted: Wanted, interest: np.ndarray | None = None) -> int:
        """The best fit: by line and name first, then by step, core and operand, and then the one with most to see."""
        table = self.table
        if table.empty:
            raise PimvizError("no memref could be followed", self.unrolled.path)
        named, here, defined = (
            (table[a] == b).to_numpy()
            for a, b in (("value", wanted.value), ("line", wanted.line), ("value_line", wanted.line))
        )
        score = 10_000 * np.select([here & named, defined & named, here, defined, named], [5, 4, 3, 2, 1])
        if wanted.step is not None:
            steps = self.unrolled.steps
            at = (steps.step == wanted.step) & ((steps.core == wanted.core) | (wanted.core is None))
            score += 1000 * np.isin(table["site"], steps.site[at])
        if wanted.core is not None:
            score += 100 * table["core"].isin([wanted.core, MANY_CORES]).to_numpy()
        score += 50 * (here & (table["position"] == wanted.operand).to_numpy())
        return int(np.argmax(score + (table["interest"].to_numpy() if interest is None else interest)))

    def iteration_at(self, case: int, core: int | None, step: int | None) -> int | None:
        """The first on that core and at that step."""
        cores, steps = self.places(case)
        fits = np.flatnonzero(((cores == core) | (core is None)) & ((steps == step) | (step is None)))
        return int(fits[0]) if len(fits) else None

    def is_meant(self, case: int, line: int | None, value: str | None) -> tuple[bool, bool]:
        """Whether the line, and whether the value, is that of the case."""
        use = self.uses[case]
        return line in (None, use.line, (use.operand or use.view).value.line), value in (None, use.name)

    def find(self, wanted: Wanted, iteration: int) -> tuple[ViewUse, int]:
        """The use and its iteration, which a `core` or a `step` picks in place of the one that is given."""
        case, path = self.choose(wanted), self.unrolled.path
        use = self.uses[case]
        if not all(self.is_meant(case, wanted.line, wanted.value)):
            raise PimvizError(
                f"there is no memref {quote(wanted.value) if wanted.value else 'here'}", path, wanted.line
            )
        if use.at is not None and (wanted.core, wanted.step) != (None, None):
            if (found := self.iteration_at(case, wanted.core, wanted.step)) is None:
                raise PimvizError(f"{use.name} is not used on that core at that step", path, use.line)
            iteration = found
        if not 0 <= iteration < max(use.scope.count, 1):
            raise PimvizError(
                f"there is no iteration {iteration}: it runs {plural(use.scope.count, 'time')}", path, use.line
            )
        return use, iteration


def _row(use: ViewUse) -> tuple[object, ...]:
    view, operand, root = use.view, use.operand, use.view.root
    core = constant(use.at.core if use.at else root.core if root else HOST)
    role = (operand.position, "writes" if operand.writes else "reads") if operand else (NONE, "")
    place = (use.line, use.name, (operand or view).value.line, MANY_CORES if core is None else core)
    sight = (root.first if root else NONE, min(view.layout().runs or 0, 1 << 62), use.interest())
    return *place, use.at.op.name if use.at else "", *role, *sight, NONE if use.site is None else use.site


def cases_of(dump: Dump, line: int | None = None) -> Cases:
    """Those of the section that has the line, or else of the last section that touches memory."""
    unrolled, cache = unroll(dump, None if line is None else section_at(dump, line).index), cache_of(dump)
    key = ("view cases", unrolled.section.index)
    if key not in cache or cache[key].unrolled is not unrolled:
        cache[key] = Cases(unrolled)
    return cache[key]
