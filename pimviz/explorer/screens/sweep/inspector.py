"""The Sweep screen's inspector: one point, the front, and the points that gave no result."""

from __future__ import annotations

from collections.abc import Container
from functools import cached_property

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import short_key, value_text
from pimviz.analysis.sweeps.results import OK, STUCK, on_front, per_output, swept_keys
from pimviz.analysis.sweeps.sentences import change_text, point_labels, varied_keys
from pimviz.explorer import parts as ui
from pimviz.explorer.parts import Content, Patch
from pimviz.support.units import format_ns, format_pj, plural

CAVEAT = "Every chip runs the same instructions. A compiler would map the network anew for other crossbars or cores."

_LISTED = 8
_MOST_ROWS = 500


class Points:
    """One program's points. `place` selects that program, and `held` has the rows whose runs can be opened."""

    def __init__(self, frame: pd.DataFrame, own: tuple[float, float] | None, place: Patch, can_run: bool) -> None:
        self.frame, self.own, self.place, self.can_run = frame, own, place, can_run
        self.time, self.energy = per_output(frame)
        self.labels = point_labels(frame)
        self.rows = {label: row for row, label in enumerate(self.labels)}
        self.front = on_front(frame)
        self.order = np.lexsort((self.energy, self.time)).tolist()
        self.held: Container[int] = range(len(frame))
        self.compared: Container[int] = self.held
        self._settings = {key: frame[key].tolist() for key in swept_keys(frame)}
        self._outcomes = (
            (outcomes := frame[["status", "cause", "power_mw", "outputs"]])
            .astype(object)
            .where(outcomes.notna(), None)
            .to_numpy()
        )

    def run(self, row: int) -> Patch:
        """What selects a point's run."""
        return {**self.place, "changes": {key: values[row] for key, values in self._settings.items()}}

    def why_closed(self, row: int) -> str | None:
        if self._outcomes[row][0] not in (OK, STUCK):
            return "It has no run to show."
        if not self.can_run:
            return "Its program's file is gone or has changed, so it has no timeline."
        return None if row in self.held else "This report holds the runs of some points only: the front first."

    def leads(self, row: int, marked: int | None) -> Patch:
        """A click opens the point's timeline; or Compare, once another point is marked."""
        fresh = {**self.run(row), "core": None, "pc": None, "window": None}
        if self.why_closed(row):
            return {}
        if marked is None or marked == row:
            return fresh | {"tab": "timeline"}
        can_compare = not self.why_closed(marked) and row in self.compared and marked in self.compared
        return fresh | {"tab": "compare", "against": self.run(marked), "marked": None} if can_compare else {}

    def inspector(self, row: int, marked: int | None) -> Content:
        _, cause, power, outputs = self._outcomes[row]
        each = " an output" if (outputs or 0) > 1 else ""
        if np.isnan(self.time[row]):
            figures: Content = ui.paragraph(ui.fault(ui.prose(self._why_lost(row))))
        else:
            front = "On the Pareto front." if self.front[row] else "Another point is at least as good in both."
            facts = [(f"latency{each}", format_ns(self.time[row])), (f"energy{each}", format_pj(self.energy[row]))]
            figures = [ui.paragraph(front), ui.facts([*facts, ("power", f"{power:,.4g} mW") if power else None])]
            figures += [cause and ui.paragraph(ui.fault(ui.prose(cause)))]
        other = None if marked in (None, row) else marked
        closed = self.why_closed(row)
        links = [
            not closed and ui.link("Timeline", ui.go(**self.leads(row, None))),
            other is not None and self.leads(row, other) and ui.link("Compare", ui.go(**self.leads(row, other))),
            not closed
            and row in self.compared
            and row != marked
            and ui.link("Mark, to compare", ui.go(marked=self.labels[row], point=self.labels[row])),
        ]
        return [
            ui.section(self.labels[row], figures),
            self.own and self._against("the chip as it is", self.own, row),
            other is not None and self._against(self.labels[other], (self.time[other], self.energy[other]), row),
            ui.section("Show in", ui.box("pv-links", links), closed and ui.muted(closed)),
            self._lists,
            ui.paragraph(ui.muted(CAVEAT)),
        ]

    def _why_lost(self, row: int) -> str:
        status, cause, *_ = self._outcomes[row]
        return "No output is finished within `sim_time`." if status == OK else f"{status}: {cause}"

    def _against(self, name: str, other: tuple[float, float], row: int) -> Content:
        ours = (self.time[row], self.energy[row])
        changes = [change_text(a / b - 1) if b else "" for a, b in zip(ours, other, strict=True)]
        return any(changes) and ui.section(
            f"Against {name}", ui.facts(zip(("latency", "energy"), changes, strict=True))
        )

    @cached_property
    def _lists(self) -> Content:
        keys = varied_keys(self.frame)

        def listed(row: int, *cells: Content) -> ui.Part:
            values = ", ".join(value_text(self._settings[key][row]) for key in keys)
            return ui.row(values, *cells, click=ui.go(point=self.labels[row]))

        front = [row for row in self.order if self.front[row]][:_MOST_ROWS]
        lost = np.flatnonzero(np.isnan(self.time)).tolist()
        best = [listed(row, format_ns(self.time[row]), format_pj(self.energy[row])) for row in front]
        failed = [listed(row, ui.fault(ui.prose(self._why_lost(row)))) for row in lost[:_MOST_ROWS]]
        names, count = ui.muted(", ".join(map(short_key, keys))), ui.muted(plural(len(lost), "point"))
        return [
            best and ui.section(["Pareto front ", names], ui.table(["values", "latency>", "energy>"], best, _LISTED)),
            failed and ui.section(["No result ", count], ui.table(["values", "why"], failed, _LISTED)),
        ]
