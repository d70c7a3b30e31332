"""The changes between runs, as sections of the inspector. A bar has a colour only where the lanes give it that one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from pimviz.analysis.diff.headline import fate, is_finished, ratio_words, times_compare
from pimviz.analysis.diff.runs import TraceDiff, reason_of
from pimviz.analysis.diff.totals import Names, format_quantity, quantity_label
from pimviz.core.trace import UNKNOWN, Trace
from pimviz.explorer import parts as ui
from pimviz.explorer.parts import Content, Part
from pimviz.plots.activities import ACTIVITIES
from pimviz.plots.comparison_plan import Comparison, shortened, signed
from pimviz.support.units import format_ns, format_pj
from pimviz.workspace.difference import WorkspaceDiff, static_totals
from pimviz.workspace.workspace import Workspace

Change = tuple[str | None, str, float]
"""A colour of the theme or none, a label, and an amount."""

_LISTED = 6
_HEADING_LETTERS = 12
_NOISE = 1e-6
_WORDS = {"latency_ns": ("faster", "slower"), "outputs_per_s": ("lower", "higher")}
_COUNTED = ("stuck_cores", "unfinished", "errors", "warnings", "unchecked", "new_errors")


def change_bars(changes: Iterable[Change], worded: Callable[[float], str], most: int = _LISTED) -> Content:
    """Bars to the left (less) or right (more) of a middle line, the largest first."""
    listed = sorted((each for each in changes if abs(each[2]) > _NOISE), key=lambda each: -abs(each[2]))
    if len(listed) > most + 1:
        listed[most:] = [(None, f"{len(listed) - most} others", sum(change for *_, change in listed[most:]))]
    reach = max((abs(change) for *_, change in listed), default=0)
    cells = [
        [
            ui.muted(label),
            Part("changeBar", ({"colour": colour, "share": change / reach},)),
            ui.box("", signed(change, worded)),
        ]
        for colour, label, change in listed
    ]
    return ui.box("pv-changes", cells) if cells else ui.muted("No change.")


def _change_words(quantity: str, a: float, b: float, change: float) -> Content:
    """In the words of the headline."""
    if not change or np.isnan(change):
        return ui.muted("same" if change == 0 else "")
    if quantity in _COUNTED or not (a and b):
        return ui.strong(signed(change, lambda amount: format_quantity(quantity, amount)))
    return ui.strong(ratio_words(a, b, *_WORDS.get(quantity, ("less", "more"))))


def totals_table(totals: pd.DataFrame, names: Names, is_judged: bool = True) -> Content:
    rows = [
        ui.row(
            ui.muted(quantity_label(quantity)),
            format_quantity(quantity, a),
            format_quantity(quantity, b),
            _change_words(quantity, a, b, change) if is_judged or quantity in _COUNTED else "",
        )
        for quantity, a, b, change, _ in totals.itertuples(index=False)
    ]
    return ui.box(
        "pv-totals", ui.table(["", *(f"{shortened(name, _HEADING_LETTERS)}>" for name in names), "change>"], rows)
    )


def _unfinished(runs: Mapping[str, Trace]) -> Content:
    return [
        ui.section(
            ui.fault(f"{name} {fate(trace)}"),
            ui.box("pv-headless", ui.table([""], [ui.row(ui.prose(text)) for text in trace.halted["message"]], 3)),
            ui.paragraph(ui.muted("Its time and energy are not compared.")),
        )
        for name, trace in runs.items()
        if not is_finished(trace)
    ]


def total_sections(diff: TraceDiff) -> Content:
    settings = [
        ui.row(ui.box("pv-muted pv-key", key.replace("_config", ""), inline=True), f"{a} → {b}")
        for key, a, b in diff.chip.itertuples(index=False)
    ]
    reason = reason_of(diff)
    cores = sorted(reason.by_core.items(), key=lambda item: -abs(item[1])) if reason else []
    amounts = [ui.row(ui.link(f"core {core}", ui.go(core=core, half="runs")), signed(change)) for core, change in cores]
    return [
        ui.section("The runs", totals_table(diff.totals, diff.names, times_compare(diff.a, diff.b))),
        _unfinished(dict(zip(diff.names, (diff.a, diff.b), strict=True))),
        reason
        and bool(amounts)
        and ui.section(
            f"{'Waiting' if reason.doing.startswith('for ') else 'Time'} {reason.doing}",
            ui.box("pv-headless", ui.table(["", ">"], amounts, 4)),
        ),
        bool(settings) and ui.section("The chips", ui.box("pv-headless pv-totals", ui.table(["", ">"], settings, 4))),
    ]


def layer_sections(diff: TraceDiff, every: bool = False) -> Content:
    layers = diff.layers
    if layers.empty or not times_compare(diff.a, diff.b):
        return None
    measures = [("Critical path", "critical_ns", format_ns), ("Dynamic energy", "energy_pj", format_pj)]
    measures += [("Instructions", "instructions", "{:,.0f}".format)]
    return [
        ui.section(
            f"{title}, by layer",
            change_bars(
                ((None, *each) for each in zip(layers["layer"], layers[f"change_{name}"], strict=True)), worded
            ),
        )
        for title, name, worded in (measures if every else measures[:1])
        if layers[f"change_{name}"].notna().all()
    ]


def _by_cause(plan: Comparison, change: np.ndarray) -> Content:
    inks = map(plan.ink_of, range(len(change)))
    colours = [ink.colour if ink.shape == "bar" else None for ink in inks]
    return change_bars(zip(colours, (each.doing for each in plan.activities), change.tolist(), strict=True), format_ns)


def pair_sections(diff: TraceDiff, plan: Comparison | None) -> Content:
    if plan is None or not times_compare(diff.a, diff.b):
        return total_sections(diff)
    path = [
        (ACTIVITIES.get(cause), cause, change)
        for cause, change in zip(diff.critical_path["cause"], diff.critical_path["change_ns"], strict=True)
    ]
    causes = [
        (each.colour if each in plan.activities and each else None, each.label if each else cause, change)
        for each, cause, change in path
    ]
    energy = diff.energy.groupby("component", observed=True)["change_pj"].sum()
    components = [(None, {"matrix": "crossbar"}.get(str(name), str(name)), change) for name, change in energy.items()]
    together = sum(plan.changes.values(), np.zeros(len(plan.activities)))
    has_path = bool(path) and UNKNOWN not in [cause for _, cause, _ in path]
    return [
        total_sections(diff),
        has_path and ui.section("Critical path, by cause", change_bars(causes, format_ns)),
        layer_sections(diff),
        ui.section("All cores together, by cause", _by_cause(plan, together)),
        bool(components) and ui.section("Energy, by component", change_bars(components, format_pj)),
    ]


def core_sections(plan: Comparison) -> dict[int, Content]:
    """For each core, what the inspector begins with while it is selected."""
    ends = [dict(zip(trace.cores["core"], trace.cores["finish_ns"], strict=True)) for trace in plan.traces]
    spent = plan.diff.cores.set_index("core")[["a_energy_pj", "b_energy_pj"]].T.to_dict("list") if plan.diff else {}

    def steps(label: str, values: list[float], worded: Callable[[float], str]) -> tuple[str, str] | None:
        words = ["none" if np.isnan(value) else worded(value) for value in values]
        return None if np.isnan(values).all() else (label, " → ".join(words))

    def section(core: int) -> Content:
        bars = [
            [not plan.diff and ui.paragraph(ui.strong(name)), _by_cause(plan, plan.changes[side, core])]
            for side, name in enumerate(plan.names)
            if (side, core) in plan.changes
        ]
        figures = [steps("finishes at", [each.get(core, np.nan) for each in ends], format_ns)]
        figures += [steps("energy", spent.get(core, []), format_pj)]
        return ui.section(f"Core {core}{', by cause' * bool(bars)}", bars, ui.box("pv-after", ui.facts(figures)))

    return {core: section(core) for core in plan.cores}


def ranking_sections(runs: Mapping[str, Trace]) -> Content:
    """The totals of each run that finished, against those of the first such."""
    finished = {name: trace for name, trace in runs.items() if is_finished(trace)}
    base = next(iter(finished.values()), None)
    rows: dict[str, list[Part]] = {}
    for name, trace in finished.items() if base else ():
        for quantity, a, b, change, _ in TraceDiff(base or trace, trace).totals.itertuples(index=False):
            words = trace is not base and times_compare(base or trace, trace) and _change_words(quantity, a, b, change)
            rows.setdefault(quantity, []).append(ui.row(name, format_quantity(quantity, b), words or ""))
    tables = {
        quantity: ui.box("pv-headless pv-totals", ui.table(["", ">", ">"], own)) for quantity, own in rows.items()
    }
    return [_unfinished(runs), [ui.section(quantity_label(name).capitalize(), each) for name, each in tables.items()]]


def workspace_sections(a: Workspace, b: Workspace, names: Names) -> Content:
    diff = WorkspaceDiff(a, b, names)

    def finding(change: str, severity: str, rule: str, line: float, message: str) -> Part:
        title = (ui.fault if (change, severity) == ("new", "error") else ui.strong)(f"{change} {severity}")
        place = not pd.isna(line) and ui.muted(f" line {line:.0f} of {names[change == 'new']}")
        return ui.row([ui.paragraph(title, " ", ui.code(rule), place), ui.paragraph(ui.prose(message))])

    found = diff.findings[["change", "severity", "rule", "line", "message"]]
    rows = [finding(*each) for each in found.itertuples(index=False)]
    return [
        ui.section("The workspaces", totals_table(static_totals(diff), names)),
        bool(rows) and ui.section("Findings that changed", ui.box("pv-headless", ui.table([""], rows, 5))),
    ]
