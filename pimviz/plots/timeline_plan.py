"""All of a run's timeline that no zoom or selection changes. The page is given the same."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from pimviz.analysis.timing.windows import Window
from pimviz.core.isa.layers import Layers
from pimviz.core.trace import Trace, event_layers
from pimviz.plots.lanes import cells
from pimviz.plots.run_inks import COLOURINGS, RunInks, run_inks
from pimviz.plots.run_summary import timeline_summaries
from pimviz.plots.run_tracks import RunTracks, run_tracks
from pimviz.plots.theme import NS_PER_S, Spec
from pimviz.plots.timeline_marks import AFTER_A_HANG, Tied, stuck_marks

_STRIP_ROWS, _STRIP_BINS = 44, 400
_ALL_OPEN, _ONE_OPEN = 4, 26
"""With at most so many cores, all of them are open into their units at first, or the one that matters most."""

_cache: weakref.WeakKeyDictionary[Trace, Plan] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Plan:
    whole: Window
    summaries: dict[str | None, tuple[str, str]]
    inks: RunInks
    legends: dict[str, list[int]]
    """The inks in the legend, for each colouring that the run allows."""
    strips: dict[str, Spec]
    """The cells of the strip of the whole run: by "unit", and by "layer"."""
    units: list[int]
    """The cores that are open at first."""
    layer_cores: dict[str, list[int]]
    faulty_cores: list[int]
    stuck: list[Tied]


def plan_of(trace: Trace) -> Plan:
    if trace not in _cache:
        run, layers = run_tracks(trace), event_layers(trace)
        inks = run_inks(run.activities, layers)
        whole = 0.0, (trace.length_ns or 1.0) * (1 + AFTER_A_HANG * bool(len(trace.halted)))
        faulty = trace.halted.loc[trace.halted["reason"] != "behind", "core"].tolist()
        pacer = run.orders["path" if run.explains else "busy"][:1] if len(run.cores) <= _ONE_OPEN else []
        _cache[trace] = Plan(
            whole=whole,
            summaries=timeline_summaries(trace),
            inks=inks,
            legends=_legends(run, inks, layers, bool(faulty)),
            strips={name: _strip(run, inks, name, layers, whole) for name in ["unit", *["layer"] * bool(layers)]},
            units=run.cores if len(run.cores) <= _ALL_OPEN else pacer,
            layer_cores=_layer_cores(run, layers) if layers else {},
            faulty_cores=faulty,
            stuck=stuck_marks(trace.halted, run.cores, trace.length_ns),
        )
    return _cache[trace]


def _legends(run: RunTracks, inks: RunInks, layers: Layers | None, hangs: bool) -> dict[str, list[int]]:
    of_cores = [*map(run.activities.index, run.of_cores), *[run.stuck] * hangs]
    of_path = list(map(run.activities.index, run.of_path))
    unexplained = [kind for kind in of_path if run.activities[kind].role == "unknown"]
    shown = {name: inks.tables[name][of_cores + unexplained].tolist() for name in COLOURINGS}
    shown["unit"] += inks.tables["unit"][np.unique(run.path_by_unit.kinds)].tolist()
    for name in ("cause", "path"):
        shown[name] += inks.tables["cause"][of_path].tolist()
    if layers:
        worked_for = np.flatnonzero(np.bincount(layers.codes[run.is_drawn] + 1, minlength=1)) - 1
        shown["layer"] = [ink for ink in shown["layer"] if not inks.inks[ink].works] + inks.of_layers[
            worked_for
        ].tolist()
    allowed = {"path": run.explains, "layer": bool(layers)}
    return {name: inks.legend(positions) for name, positions in shown.items() if allowed.get(name, True)}


def _strip(run: RunTracks, inks: RunInks, colouring: str, layers: Layers | None, whole: Window) -> Spec:
    """A row for each core; or for each few neighbours, where there are more cores than rows."""
    is_bar, width = np.array([ink.is_bar for ink in inks.inks]), whole[1] / _STRIP_BINS
    groups = np.array_split(run.cores, min(len(run.cores), _STRIP_ROWS)) if run.cores else []
    rows, blank, is_roomy = [], np.full(_STRIP_BINS, np.nan), 4 * len(groups) <= _STRIP_ROWS
    for group in groups:
        tracks = (inks.painted(run.core(core), colouring, layers) for core in group.tolist())
        times = sum(track.bin(whole, _STRIP_BINS, len(is_bar)) for track in tracks)
        rows += [cells(times * is_bar / (width * len(group)), 1)[0]] * (3 if is_roomy else 1) + [blank] * is_roomy
    z, dy = np.array([blank, *rows], np.float32), 1 / max(len(rows) + 1, 21 if is_roomy else 1)
    return {"z": z, "x0": width / 2 / NS_PER_S, "dx": width / NS_PER_S, "y0": 0.5 - (len(z) - 1) * dy / 2, "dy": dy}


def _layer_cores(run: RunTracks, layers: Layers) -> dict[str, list[int]]:
    cores: dict[str, list[int]] = {name: [] for name in layers.names}
    for core in run.cores:
        for code in np.flatnonzero(np.bincount(layers.codes[run.rows(core)] + 1, minlength=1)[1:]):
            cores[layers.names[code]].append(core)
    return cores
