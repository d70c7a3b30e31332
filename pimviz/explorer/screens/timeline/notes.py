"""What stands beside the Timeline whatever the window: the stuck cores, the totals, the layers and assumptions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pimviz.analysis.diff.headline import name_cores
from pimviz.analysis.diff.totals import format_quantity, quantity_label
from pimviz.core.sim.pimsim_report.reading import PeerReport, is_peer_report, read_peer_report
from pimviz.core.trace import NONE, Trace
from pimviz.explorer.parts import (
    Content,
    box,
    code,
    facts,
    fault,
    go,
    link,
    muted,
    paragraph,
    row,
    section,
    swatch,
    table,
)
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.timeline.runs import on_picking
from pimviz.plots.run_tracks import run_tracks
from pimviz.plots.timeline_plan import plan_of
from pimviz.support.errors import PimvizError
from pimviz.support.units import format_ns, format_pj
from pimviz.workspace.workspace import contents_of, remarks

_PRINTED_PRECISION = 1e-6


def with_code(text: str) -> Content:
    """Text in which `backticks` mark code."""
    return [code(part) if at % 2 else part for at, part in enumerate(text.split("`"))]


def stuck_section(scene: Scene, trace: Trace) -> Content:
    run, lines = run_tracks(trace), []
    for stuck, at in sorted(
        zip(trace.halted.to_dict("records"), run.stuck_rows, strict=True),
        key=lambda each: each[0]["reason"] == "behind",
    ):
        event = {} if at == NONE else run.events.iloc[at].to_dict()
        line = int(event["line"]) if scene.is_lowered and pd.notna(event.get("line")) and event["line"] > 0 else None
        picked = {"core": stuck["core"], "pc": stuck["pc"], "round": int(event.get("round", 0)) or None, "line": line}
        name = link(f"Core {stuck['core']}", go(**on_picking(scene), **picked))
        source = line and muted(" Line ", link(line, go(line=line, value=None, tab="source")), ".")
        words = with_code(stuck["message"].partition(",")[2])
        lines.append(row([name if stuck["reason"] == "behind" else fault(name), ",", words, ".", source]))
    return section("Who waits for whom", box("pv-headless", table([""], lines, limit=12))) if lines else None


def run_sections(scene: Scene, trace: Trace) -> Content:
    hangs, loops = len(trace.halted) > 0, trace.mode == "throughput"
    totals = [
        ("simulated" if loops else "latency", "none: it hangs" if hangs and not loops else format_ns(trace.length_ns))
    ]
    if loops:
        totals.append(("outputs", "it hangs" if hangs else f"{trace.outputs or 0:,}"))
    if loops and trace.outputs and not hangs:
        totals.append(("time for each", format_ns(trace.length_ns / trace.outputs)))
    if not hangs:
        totals.append(("energy", "unknown" if trace.energy_pj is None else format_pj(trace.energy_pj)))
        totals.append(("power", "unknown" if trace.power_mw is None else f"{float(f'{trace.power_mw:.3g}'):,g} mW"))
    return [section("The run", facts(totals)), list(_peer_reports(scene, trace)) if scene.is_own_run else None]


def assumed_section(scene: Scene, trace: Trace) -> Content:
    said = [text for part in (trace.program, trace.chip) if part is not None for text in part.assumptions]
    said = list(dict.fromkeys([*said, *(remarks(scene.session.workspace) if scene.is_own_run else ())]))
    return section("Assumed", [paragraph(muted(with_code(text))) for text in said]) if said else None


def layers_section(trace: Trace) -> Content:
    """The key to the colours of layers. They repeat in a large network, where the cores tell the layers apart."""
    plan = plan_of(trace)
    rows = [
        row([swatch(plan.inks.inks[ink].colour), name], muted(name_cores(cores)), click=go(layer=name))
        for (name, cores), ink in zip(plan.layer_cores.items(), plan.inks.of_layers, strict=False)
        if cores
    ]
    return section("Where each layer runs", box("pv-headless", table(["", ""], rows, limit=60))) if rows else None


def _peer_reports(scene: Scene, trace: Trace) -> Iterator[Content]:
    """Each printed report of pimsim-nn in the workspace's `reports/`, or given to the explorer, beside our run."""
    if isinstance(scene.session.subject, PeerReport):
        yield _beside(scene.session.subject, trace)
    for path in contents_of(scene.session.workspace).reports:
        try:
            if is_peer_report(path):
                yield _beside(read_peer_report(path), trace)
        except PimvizError as error:
            yield section(["pimsim-nn's report ", muted(path.name)], paragraph(f"It cannot be read: {error.cause}."))


def _beside(report: PeerReport, trace: Trace) -> Content:
    both = report.beside(trace).dropna(how="all", subset=["pimsim_nn", "pimviz"])
    totals = both[~both["figure"].str.startswith("core ")]
    totals = totals[(totals["figure"] != "stuck_cores") | totals["pimsim_nn"].gt(0) | totals["pimviz"].gt(0)]
    gap = totals["relative_difference"].abs().fillna(np.inf).max()
    if report.mode != trace.mode:
        note = f"It ran in {report.mode} mode, and this run did not."
    elif gap <= _PRINTED_PRECISION:
        note = "The totals agree."
    else:
        note = f"The totals differ{f' by up to {100 * gap:.2g}%' if np.isfinite(gap) else ''}."
    figures = [
        row(quantity_label(name), format_quantity(name, theirs), format_quantity(name, ours))
        for name, theirs, ours, _ in totals.itertuples(index=False)
    ]
    title = ["pimsim-nn's report ", muted(report.path.name)]
    return section(title, paragraph(note), table(["", "it printed>", "pimviz>"], figures))
