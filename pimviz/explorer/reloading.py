"""Carrying the selection over to a source that was read again: it stays on the same op, wherever that has moved."""

from __future__ import annotations

from typing import Any

import numpy as np

from pimviz.analysis.diff.dumps import alignment_of, diff_dumps
from pimviz.analysis.scheduling.extraction import task_ops
from pimviz.core.ir import Dump, Op, op_at
from pimviz.core.memory import HOST, unroll
from pimviz.explorer.session import Session
from pimviz.support.errors import PimvizError


def carried(selection: dict[str, Any], old: Session, new: Session) -> tuple[dict[str, Any], list[str]]:
    """The selection in `new`, and a sentence on each part of it that is gone."""
    stage = selection.get("stage", old.default_stage.name)
    places: dict[str, Any] = {key: selection[key] for key in ("line", "value", "step") if key in selection}
    rest = {key: value for key, value in selection.items() if key not in places}
    if stage not in new.stages and stage is not None:
        rest = {key: value for key, value in rest.items() if key not in ("stage", "pc", "task")}
        return rest, [f"The stage {stage} is gone, so this is {new.default_stage.name}"]
    before, after = (session.workspace.dumps.get(stage or "") for session in (old, new))
    if before is None or after is None or before is after:
        return selection, []
    of_tasks = selection.keys() & {"task", "weights"} and task_ops(before)
    if not (places or of_tasks):
        return selection, []
    pairs = dict(alignment_of(diff_dumps(before, after)).pairs)
    moved: dict[str, Any] = {}
    if "line" in places and (op := op_at(before, places["line"])) in pairs:
        assert op is not None
        moved["line"] = min(pairs[op].line + places["line"] - op.line, pairs[op].end_line)
        moved["value"] = _renamed(op, pairs[op], places.get("value"))
    elif "line" not in places:
        moved["value"] = places.get("value")
    if "step" in places:
        moved["step"] = _moved_step(before, after, pairs, selection.get("core", HOST), places["step"])
    notices = []
    if of_tasks:
        ids = {op: number for number, op in enumerate(task_ops(after))}
        renumbered = {str(number): ids.get(pairs.get(op, op)) for number, op in enumerate(of_tasks)}
        if "task" in rest:
            places["task"] = rest.pop("task")
            moved["task"] = renumbered.get(str(places["task"]))
        if isinstance(own := rest.get("weights"), list) and list(renumbered.values()) != list(ids.values()):
            own = dict(zip(renumbered, own, strict=False))
        if isinstance(own, dict):
            del rest["weights"]
            kept = {str(renumbered[task]): own[task] for task in own if renumbered.get(task) is not None}
            moved["weights"] = kept or None
            lost = [task for task in own if renumbered.get(task) is None]
            notices += [f"Own weights are dropped for what is gone: task {', '.join(lost)}"] * bool(lost)
    gone = [f"{key} {value}" for key, value in places.items() if moved.get(key) is None]
    notices += [f"What was {' and '.join(gone)} is no longer in the dump, so it is not selected"] * bool(gone)
    return rest | {key: value for key, value in moved.items() if value is not None}, notices


def _renamed(old: Op, new: Op, name: str | None) -> str | None:
    pairs = [*zip(old.results, new.results, strict=False), *zip(old.operands, new.operands, strict=False)]
    return next((after.name for before, after in pairs if before.name == name), name)


def _moved_step(before: Dump, after: Dump, pairs: dict[Op, Op], core: int, step: int) -> int | None:
    """The step of the same op in the same iteration."""
    try:
        old, new = unroll(before), unroll(after)
    except PimvizError:
        return None
    for row in np.flatnonzero((old.steps.core == core) & (old.steps.step == step)):
        op = pairs.get(old.sites[old.steps.site[row]].op)
        sites = [index for index, site in enumerate(new.sites) if site.op is op]
        same = np.isin(new.steps.site, sites) & (new.steps.iteration == old.steps.iteration[row])
        return next(iter(new.steps.step[same & (new.steps.core == core)].tolist()), None)
    return step
