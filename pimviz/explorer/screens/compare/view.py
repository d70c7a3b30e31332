"""Compare: what changed? This is its frame and its runs half; `compare_dumps` is the other half."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from pimviz.analysis.diff.totals import format_quantity, quantity_label
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.compare import dumps as compare_dumps
from pimviz.explorer.screens.compare import sides
from pimviz.explorer.screens.timeline import view as timeline
from pimviz.explorer.session import PROGRAM, Session, Stage
from pimviz.plots.activities import classified
from pimviz.workspace.compare import TraceDiff, WorkspaceDiff

_MOST_EMBEDDED_RUN_PAIRS = 6


@query("compare.choices")
def choices(session: Session, stage: str) -> list[tuple[str, str]]:
    """What the stage can be held against, as names and labels. The first is the most likely."""
    outside = [
        (name, f"{other.workspace.name or name} (the baseline)" if name == sides.BASELINE else name)
        for name, other in sides.others(session).items()
    ]
    names = list(session.workspace.dumps)
    position = names.index(stage) if stage in names else None
    nearest = [] if position is None else [*names[:position][::-1], *names[position + 1 :]]
    if not session.live:  # A report holds few pairs of stages, and a long log would list thousands.
        nearest = [
            name for name in nearest if name == nearest[0] or sides.STAGE + name == session.selection.get("against")
        ]
    points = [name for name in session.runs if name.partition(", lowered ")[0] not in sides.others(session)]
    own = [(PROGRAM, "the program's own run")] if points and session.workspace._has_run else []
    return [
        *outside,
        *((sides.STAGE + name, f"stage {name}") for name in nearest),
        *own,
        *zip(points, points, strict=True),
    ]


@query("compare.open")
def open_path(session: Session, path: str) -> str:
    return sides.open_other(session, path)


@query("compare.sides")
def describe(session: Session, stage: str, against: str, run: str | None = None) -> dict[str, Any]:
    """Which halves this pair has, and the names of its sides."""
    other, other_stage = sides.counterpart(session, stage, against)
    pair = sides.run_pair(session, stage, run, against)
    has_dumps = sides.has_dumps(session, stage, against)
    own = session.workspace.name or "this run"
    if other is not session:
        names = [other.workspace.name or against if against == sides.BASELINE else against, own]
    elif other_stage:
        names = [other_stage, stage]
    else:
        names = [own if name in (PROGRAM, None) else str(name) for name in (against, run)]
    return {
        "names": names,
        "dumps": has_dumps,
        "python": other_stage and f"{'ws' if other is session else other.workspace._python}.dumps[{other_stage!r}]",
        "runs": pair,
        "opensOn": "runs" if pair and (not has_dumps or pair[1] == PROGRAM) else "dumps",
        "workspaces": other is not session and bool(other.workspace.dumps and session.workspace.dumps),
    }


@query("compare.runs")
def run_changes(session: Session, a: str, b: str) -> dict[str, Any]:
    result = TraceDiff(session.trace(a), session.trace(b))
    parting = result.first_difference
    return {
        "headline": result.headline,
        "parting": parting and asdict(parting) | {"text": str(parting)},
        "totals": _total_rows(result.totals),
        "chip": result.chip.astype(str).to_dict("records"),
        "cores": result.cores,
        "stalls": _by_activity(result.stalls, "state"),
        "path": _by_activity(result.critical_path, "cause"),
        "energy": result.energy.groupby("component", observed=True)["change_pj"].sum().reset_index(),
    }


@query("compare.workspaces")
def workspace_changes(session: Session, against: str) -> dict[str, Any]:
    other = sides.others(session)[against].workspace
    result = WorkspaceDiff(other, session.workspace)
    findings = result.findings.assign(
        file=result.findings["file"].astype(str).str.rpartition("/")[2] if len(result.findings) else ""
    )
    return {"totals": _total_rows(result._static_totals), "findings": findings}


def _total_rows(totals: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "label": quantity_label(quantity),
            "a": format_quantity(quantity, a),
            "b": format_quantity(quantity, b),
            "change": change,
            "percent": percent,
        }
        for quantity, a, b, change, percent in totals.itertuples(index=False)
    ]


def _by_activity(changes: pd.DataFrame, column: str) -> dict[str, Any]:
    codes, activities = classified(changes[column])
    return {"rows": changes.assign(activity=codes), "activities": [activity._asdict() for activity in activities]}


def pair_calls(session: Session, run: str | None, against: str, stage: str | None = None) -> Iterator[Call]:
    """All that the runs half asks about a pair. With no `stage`, for the pair on any stage that has a run."""
    for name in [stage] if stage else [each.name for each in session.stages if each.name and each.run]:
        yield describe, {"stage": name, "against": against, "run": run}
        if pair := sides.run_pair(session, name, run, against):
            yield run_changes, {"a": pair[0], "b": pair[1]}
            for side in pair:
                yield from timeline.run_calls(session, side)


def _applies(session: Session, stage: Stage) -> bool:
    if stage.kind == "none":
        return False
    has_points = stage.run is not None and (session.runs or session.workspace.sweep is not None)
    has_stages = stage.kind == "dump" and len(session.workspace.dumps) > 1
    return bool(session.live or has_points or has_stages or sides.others(session))


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    """A stage against the one before it and against what came from outside; and the pair that is selected."""
    name, selection = str(stage.name), session.selection
    yield choices, {"stage": name}
    selected = stage == session.stage(selection.get("stage"))
    neighbour = [against for against, _ in choices(session, name) if against.startswith(sides.STAGE)][:1]
    wanted = [
        *sides.others(session),
        *neighbour,
        *([selection["against"]] if selected and "against" in selection else []),
    ]
    with_runs = selected or len(session.stages) <= _MOST_EMBEDDED_RUN_PAIRS
    for against in wanted:
        for run in {stage.run, selection.get("run", stage.run)}:
            calls = pair_calls(session, run, against, name)
            yield from calls if with_runs else [next(calls)]
        if sides.has_dumps(session, name, against):
            yield compare_dumps.aligned, {"stage": name, "against": against}
        if describe(session, name, against)["workspaces"]:
            yield workspace_changes, {"against": against}


SCREEN = Screen(tab="compare", script="screens/compare/compare.js", applies=_applies, embedded=_embedded)
