"""The figures that papers have. Each takes a dict from name to source, or one source; figures are for one inference."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pimviz.analysis.timing import critical_path, energy
from pimviz.analysis.timing.power import STATIC, UNPLACED, power
from pimviz.plots import theme
from pimviz.plots.activities import ACTIVITIES
from pimviz.plots.paper_bars import Panel, bars, legend_height, marker, scaled
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_ns, format_pj, percent
from pimviz.workspace.compare import Source
from pimviz.workspace.layers import crossbars, layers
from pimviz.workspace.totals import Run, Runs, named_runs

MEAN = "geometric mean"

_MINOR_SHARE = 0.02
_TIME, _ENERGY, _POWER = ("ns", "µs", "ms", "s"), ("pJ", "nJ", "µJ", "mJ", "J"), ("mW", "W")
_COLOUR_OF = {"matrix": "crossbar", "vector": "vector", "network": "transfer", "transfer": "transfer"}
_COLOUR_OF |= {"local memory": "local-memory", "global memory": "global-memory", STATIC: "waiting", UNPLACED: "line"}


def _colour(part: str) -> str:
    return COLOURS[_COLOUR_OF.get(part, "front-end")]


def _by_run(runs: Runs, parts: Callable[[Run], pd.Series]) -> pd.DataFrame:
    """A row for each part, in the order in which they first appear, and a column for each run."""
    columns = {run.name: parts(run) for run in named_runs(runs)}
    order = list(dict.fromkeys(part for column in columns.values() for part in column.index))
    return pd.DataFrame({name: column.reindex(order) for name, column in columns.items()}, index=order, dtype=float)


def _sums(frame: pd.DataFrame, values: str, by: str) -> pd.Series:
    return frame[values].groupby(frame[by].astype(str), sort=False).sum()


def _largest(table: pd.DataFrame, of: str) -> str:
    """Such as "conv2 takes 58% of the energy", of the first run."""
    first = table.iloc[:, 0].fillna(0)
    where = f" in {table.columns[0]}" if len(table.columns) > 1 else ""
    return (
        f"{first.idxmax()} takes {percent(first.max() / first.sum())} of {of}{where}"
        if first.sum()
        else f"None of {of} is known"
    )


@theme.picture
def latency_and_energy(runs: Runs | Mapping[str, Mapping[str, Source]], baseline: str | None = None) -> Spec:
    """Latency and energy side by side, as multiples of those of the `baseline`, which is by default the first run.

    The geometric mean is over the other runs. Given `{network: {design: source}}`, each network is held against its
    own baseline design, and each design has a mean over the networks.
    """
    is_nested = isinstance(runs, Mapping) and bool(runs) and all(isinstance(each, Mapping) for each in runs.values())
    groups = {name: named_runs(each) for name, each in (runs if is_nested else {"": runs}).items()}  # type: ignore[union-attr,arg-type]
    names = list(dict.fromkeys(run.name for group in groups.values() for run in group))
    baseline = names[0] if baseline is None else baseline
    for name, group in groups.items():
        if baseline not in (known := [run.name for run in group]):
            raise PimvizError(
                f"there is no run {baseline!r}{f' of {name!r}' * is_nested}; there are {', '.join(known)}"
            )
    panels = []
    for title, measure in (("latency", "time_ns"), ("energy", "energy_pj")):
        rows = {name: {run.name: getattr(run, measure) for run in group} for name, group in groups.items()}
        table = pd.DataFrame.from_dict(rows, orient="index")[names]
        table = table.div(table[baseline].where(table[baseline] > 0), axis=0)
        table = table if is_nested else table.T
        counted = table if is_nested else table.drop(index=baseline)
        if len(counted) > 1:
            table.loc[MEAN] = np.exp(np.log(counted.where(counted > 0).to_numpy()).mean(axis=0))
        panels.append(Panel(f"{title}, relative", table, "×"))
    mean = "" if is_nested or len(names) < 3 else "; the mean is over the others"
    return bars(f"Latency and energy, relative to {baseline}{mean}", panels)


@theme.picture
def energy_by_component(runs: Runs) -> Spec:
    """Each run's dynamic and static energy, by the component that spends it."""
    table = _by_run(runs, lambda run: _sums(energy(run.trace), "pj", "component") / run.inferences)
    table = table[table.sum(axis=1) > 0]
    colours = list(map(_colour, table.index))
    table = table.rename(index={"matrix": "crossbar"})
    values, unit = scaled(table.T, _ENERGY, table.sum().max())
    return bars(_largest(table, "the energy").capitalize(), [Panel(f"energy ({unit})", values)], True, colours)


@theme.picture
def energy_by_layer(runs: Runs) -> Spec:
    """Each layer's dynamic energy. Static energy belongs to no layer."""
    table = _by_run(runs, lambda run: _sums(layers(run.source), "energy_pj", "layer") / run.inferences)
    table = table[table.sum(axis=1) > 0]
    values, unit = scaled(table, _ENERGY, table.max().max())
    return bars(_largest(table, "the dynamic energy"), [Panel(f"dynamic energy ({unit})", values)])


@theme.picture
def time_by_cause(runs: Runs) -> Spec:
    """Each run's critical path by cause, which adds up to its latency. Causes of under 2% are summed."""
    table = _by_run(runs, lambda run: _sums(critical_path(run.trace), "ns", "cause") / run.inferences)
    table = table.reindex([cause for cause in dict.fromkeys([*ACTIVITIES, *table.index]) if cause in table.index])
    minor = table.index[(table / table.sum()).max(axis=1) < _MINOR_SHARE]
    if len(minor) > 1:
        table.loc["other causes"] = table.loc[minor].sum()
        table = table.drop(index=minor)
    colours = [COLOURS[ACTIVITIES[cause].colour if cause in ACTIVITIES else "line"] for cause in table.index]
    table = table.rename(index={cause: activity.label for cause, activity in ACTIVITIES.items()})
    values, unit = scaled(table.T, _TIME, table.sum().max())
    headline = _largest(table, "the critical path")
    return bars(
        headline[0].upper() + headline[1:], [Panel(f"time on the critical path ({unit})", values)], True, colours
    )


@theme.picture
def crossbar_utilisation(runs: Runs) -> Spec:
    """By layer, the two utilisations of its crossbars: the share of their cells filled, and of the time busy."""
    means = {
        run.name: crossbars(run.source).groupby("layer", observed=True)[["cells_filled", "time_busy"]].mean() * 100
        for run in named_runs(runs)
    }
    order = list(dict.fromkeys(layer for each in means.values() for layer in each.index))
    panels = [
        Panel(
            f"{column.replace('_', ' ')} (%)",
            pd.DataFrame({name: each[column].rename(index=str).reindex(order) for name, each in means.items()}),
            most=100,
        )
        for column in ("cells_filled", "time_busy")
    ]
    return bars("How full and how busy each layer's crossbars are", panels)


@theme.picture
def power_over_time(runs: Runs, bins: int = 200) -> Spec:
    """A row for each run, with its power stacked by unit. The area of a row is that run's energy."""
    found = named_runs(runs)
    tables = [power(run.trace, bins).pivot_table("mw", "start_ns", "unit", observed=True) for run in found]
    units = list(dict.fromkeys([STATIC, UNPLACED, *(str(unit) for table in tables for unit in table)]))
    peak, longest = max(table.sum(axis=1).max() for table in tables), max(run.trace.length_ns for run in found)
    traces: list[Spec] = []
    axes, names = {}, []
    for row, (run, table) in enumerate(zip(found, tables, strict=True)):
        axis = str(row + 1) if row else ""
        levels, power_unit = scaled(table, _POWER, peak)
        times, time_unit = scaled(pd.DataFrame([*table.index, run.trace.length_ns]), _TIME, longest)
        for unit in (unit for unit in units if unit in table):
            name = {"matrix": "crossbar"}.get(unit, unit)
            look = marker(0 if unit in (STATIC, "matrix") else units.index(unit), _colour(unit))
            trace = {"type": "scatter", "mode": "lines", "line": {"width": 0, "shape": "hv"}, "stackgroup": f"y{axis}"}
            trace |= {
                "x": times[0].to_numpy(),
                "y": np.append(levels[unit], levels[unit].iloc[-1]),
                "yaxis": f"y{axis}",
            }
            trace |= {"fillcolor": look["color"], "fillpattern": look["pattern"], "name": name, "legendgroup": name}
            traces.append(trace | {"showlegend": all(other["name"] != name for other in traces)})
        top = 1 - row / len(found)
        axes[f"yaxis{axis}"] = {
            "domain": [max(0, top - 1 / len(found)), top - 0.2 / len(found)],
            "range": [0, 1.05 * scaled(pd.DataFrame([peak]), _POWER, peak)[0].iloc[0, 0]],  # type: ignore[operator]
            "title": {"text": power_unit},
            "showgrid": True,
            "ticklabelstandoff": 3,
        }
        spent = f"{run.name}: {format_pj(run.trace.energy_pj or 0)} in {format_ns(run.trace.length_ns)}"
        place = {"xref": "paper", "x": 0, "xanchor": "left", "yref": f"y{axis} domain", "y": 1, "yanchor": "bottom"}
        names.append({"text": theme.text(spent), "showarrow": False, "borderpad": 0, **place})
    return theme.figure(
        "Power over time",
        traces,
        height=60 + 95 * len(found) + legend_height({trace["name"] for trace in traces}),
        hovermode="x unified",
        legend={"traceorder": "normal"},
        annotations=names,
        xaxis={"title": {"text": f"time ({time_unit})"}, "tickangle": 0, "anchor": f"y{axis}"},
        **axes,
    )
