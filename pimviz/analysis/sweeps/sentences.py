"""A sweep and a ranking in words."""

from __future__ import annotations

import numpy as np
import pandas as pd

from pimviz.analysis.sweeps.grid import short_key, value_text
from pimviz.analysis.sweeps.quirks import is_too_many
from pimviz.analysis.sweeps.results import GRID_SIZE, ORIGIN, on_front, per_output, swept_keys
from pimviz.core.isa.fit import COMPILED_KEYS, MATRIX
from pimviz.support.units import format_ns, format_pj, plural

MEASURES = ("latency", "energy")

_NO_RESULT = {
    "ok": ("finishes no output", "finish no output"),
    "stuck": ("hangs", "hang"),
    "invalid": ("has an invalid chip", "have an invalid chip"),
    "failed": ("failed", "failed"),
}


def extent(frame: pd.DataFrame) -> str:
    """How many points one program has, such as "73 points (the grid has 3,600)" for a sweep that was stopped."""
    size = _grid_size(frame)
    return plural(len(frame), "point") + (f" (the grid has {size:,})" if size > len(frame) else "")


def _grid_size(frame: pd.DataFrame) -> int:
    return frame.attrs.get(ORIGIN, {}).get(GRID_SIZE, 0)


def change_text(share: float) -> str:
    """`-0.12` gives "−12%"."""
    return "" if np.isnan(share) else "0%" if share == 0 else f"{'−' if share < 0 else '+'}{_share(1 + share)}"


def varied_keys(frame: pd.DataFrame) -> list[str]:
    """The keys that tell the points apart, or all of them where none does."""
    keys = swept_keys(frame)
    return [key for key in keys if frame[key].nunique() > 1] or keys


def point_labels(frame: pd.DataFrame, keys: list[str] | None = None) -> list[str]:
    """Such as "rob_size=4, bus_width=32": of these `keys`, or of those that vary."""
    names = {key: short_key(key) for key in keys or varied_keys(frame)}
    parts = [[f"{name}={value_text(value)}" for value in frame[key].tolist()] for key, name in names.items()]
    return [", ".join(labels) for labels in zip(*parts, strict=True)] or ["the chip as it is"] * len(frame)


def _share(ratio: float) -> str:
    return f"{abs(ratio - 1):.0%}" if abs(ratio - 1) >= 0.095 else f"{abs(ratio - 1):.1%}"


def sweep_summary(frame: pd.DataFrame, own_ns: float = np.nan) -> tuple[str, str]:
    """A headline and a line of detail on one program's points. `own_ns` is its time on the chip as it is."""
    time, energy = per_output(frame)
    lost = frame["status"][np.isnan(time)].astype(str).value_counts()
    unfinished = "".join(f" {count:,} {_NO_RESULT[str(status)][count > 1]}." for status, count in lost.items())
    if np.isnan(time).all():
        return f"None of {plural(len(frame), 'point')} gave a result", next(iter(frame["cause"]), "")
    labels = point_labels(frame)
    fastest, leanest = (int(np.lexsort(order)[0]) for order in ((energy, time), (time, energy)))
    other, other_ns = ("the slowest", np.nanmax(time)) if np.isnan(own_ns) else ("at present", own_ns)
    ratio = time[fastest] / other_ns if other_ns else 1
    against = f"as long as {other}" if ratio == 1 else f"{_share(ratio)} {'less' if ratio < 1 else 'more'} than {other}"
    part = f" ({len(frame):,} of {size:,} points)" if (size := _grid_size(frame)) > len(frame) else ""
    headline = f"Fastest with {labels[fastest]}: {format_ns(time[fastest])}, {against}"
    if np.nanmax(time) == time[fastest]:
        every = f"Every point{' with a result' * bool(unfinished)}"
        headline = f"{every} takes {format_ns(time[fastest])}" + ("" if np.isnan(own_ns) else f", {against}")
    lean = "It also takes" if fastest == leanest else f"{labels[leanest]} takes"
    front = f"On the Pareto front: {on_front(frame).sum():,} of {extent(frame)}."
    cause = frame["cause"].iloc[fastest]
    warning = f" Of the fastest: {cause.replace('`', '')}" if isinstance(cause, str) and cause else ""
    return headline + part, f"{lean} the least energy, {format_pj(energy[leanest])}. {front}{unfinished}{warning}"


def doubt(key: str, cause: str) -> str:
    """Why the savings in a row of a ranking are not real, in a few words; or nothing."""
    if key.removeprefix(MATRIX) in COMPILED_KEYS:
        return "needs a recompile"
    return "a quirk of the model" if is_too_many(key, cause) else ""


def ranking_summary(ranked: pd.DataFrame) -> str:
    """A headline on one program's ranking: the step that saves most time, or else most energy.

    Smaller crossbars are no saving: the same instructions on them would leave out some of the weights. Nor are
    more converters than the model can count.
    """
    is_real = np.array([not said for said in map(doubt, ranked["key"], ranked["cause"])], bool)
    ranked, unless = ranked[is_real], "" if is_real.all() else ", except those marked"
    for measure in MEASURES:
        changes = ranked[[f"{measure}_halved", f"{measure}_doubled"]].fillna(0).to_numpy()
        if changes.size and changes.min() < 0:
            row, way = np.unravel_index(changes.argmin(), changes.shape)
            step = f"{('Halving', 'Doubling')[way]} {short_key(ranked['key'].iloc[int(row)])}"
            return f"{step} helps most: it cuts the {measure} by {_share(1 + changes.min())}"
    return "No parameter saves time or energy when it is halved or doubled" + unless
